"""Answers that depend on a parameter, piece by piece.

An ordinary algorithm runs over ℚ(t), taking each sign at a sample point and recording what it tested. It
would run the same way up to the nearest root of anything that it tested, so its answer holds on that cell.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from exactirl import progress
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.functions import RationalFunction, substitute, unrecorded
from exactirl.algebra.symbolic.number_fields import adjoin
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.algebra.symbolic.ranges import Range
from exactirl.algebra.symbolic.roots import Point, real_roots
from exactirl.algebra.symbolic.signs import univariate
from exactirl.errors import Undecided

MAX_CELLS = 5_000


@dataclass(frozen=True)
class Cell[Answer]:
    """An interval of the parameter, or one point, with the answer there."""

    interval: Range
    answer: Answer


def cut[Answer](
    parameters: Parameters,
    run: Callable[[Scalar], Answer],
    continued: Callable[[Answer, Point], Answer | None] | None = None,
) -> list[Cell[Answer]]:
    """Cover the domain of one parameter, in order, by open cells and points.

    `run` gets the parameter: as a function for an open cell, and as an element of ℚ or ℚ(α) for a point. It
    must work from that value afresh, as tests behind a cached result are not seen.
    `continued` may spare a run, by carrying the answer of an open cell to its upper end.
    """
    [name] = parameters.names
    pending: list[Any] = parameters.domain.parts(0)[::-1]
    found: list[Any] = []
    while pending:
        gap = pending.pop()
        if isinstance(gap, Cell) or gap.is_point:
            found.append(gap)
            continue
        if len(found) + len(pending) > MAX_CELLS:
            raise Undecided(f"the range of {name} falls into more than {MAX_CELLS:,} cells")
        sample = gap.sample()
        progress.report(f"solving near {name} = {sample}")
        with recording({name: sample}) as record:
            answer = run(parameters.variable(name))
        cell = _around(sample, gap, record.tests)
        if cell.high is not gap.high:
            pending += Range(cell.high, gap.high), Range.at(cell.high)
        pending.append(Cell(cell, answer))
        if cell.low is not gap.low:
            pending += Range.at(cell.low), Range(gap.low, cell.low)
    for k, point in enumerate(found):
        if not isinstance(point, Cell):
            progress.report(f"solving at {name} = {float(point.low):.6g}")
            with unrecorded():
                touches = k and found[k - 1].interval.high == point.low
                carried = continued(found[k - 1].answer, point.low) if continued and touches else None
                found[k] = Cell(point, run(adjoin(point.low)) if carried is None else carried)
    return found


def _around(sample: Point, gap: Range, tested: Iterable[RationalFunction]) -> Range:
    """The widest open part of `gap` that holds the numbers just above `sample`, and no zero or pole."""
    low, high, seen, bottom = gap.low, gap.high, set(), None
    for function in tested:
        # Neighbouring tests mostly share their denominator.
        parts = [function.top] if function.bottom == bottom else [function.top, bottom := function.bottom]
        for part in parts:
            polynomial = univariate(part / part.leading_coefficient()).numer()
            if (key := tuple(polynomial.coeffs())) in seen:
                continue
            seen.add(key)
            roots = real_roots(polynomial, low, high)
            low = next((root for root in reversed(roots) if root <= sample), low)
            high = next((root for root in roots if root > sample), high)
    return Range(low, high)


def merge[Answer](
    name: str, cells: Iterable[Cell[Answer]], key: Callable[[Answer], Any] = lambda answer: answer
) -> list[Cell[Answer]]:
    """Join touching cells whose answers have the same key, and keep the first open cell's answer.

    Keys are scalars or plain data, in tuples, lists and dicts. A point joins an open cell when that cell's
    key, with the point put in for the parameter, is its own.
    """

    def agree(general: Cell[Answer], other: Cell[Answer]) -> bool:
        at = {name: adjoin(other.interval.low)} if other.interval.is_point else {}
        try:
            return bool(substitute(key(general.answer), at) == key(other.answer))
        except ZeroDivisionError:
            return False

    merged: list[Cell[Answer]] = []
    with unrecorded():
        for cell in cells:
            if merged:
                last = merged[-1]
                left, right = last.interval, cell.interval
                general, other = (cell, last) if left.is_point else (last, cell)
                if left.high_closed != right.low_closed and left.high == right.low and agree(general, other):
                    joined = Range(left.low, right.high, left.low_closed, right.high_closed)
                    merged[-1] = Cell(joined, general.answer)
                    continue
            merged.append(cell)
    return merged


def piecewise[Answer](parameters: Parameters, run: Callable[[Scalar], Answer]) -> list[Cell[Answer]]:
    """Return the answers of `run` on the whole domain of one parameter, in as few cells as they allow.

    >>> line = Parameters.declare({"t": "[0, 2]"})
    >>> for cell in piecewise(line, lambda t: max(t * t, 2)):
    ...     print(cell.interval, cell.answer)
    [0, sqrt(2)] 2
    (sqrt(2), 2] t**2
    """
    return merge(parameters.names[0], cut(parameters, run))

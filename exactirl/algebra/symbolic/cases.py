"""Split the domain of any number of parameters into cases, each with one answer.

With one parameter the cases are cells, and cover the domain. With several, each run at a sample point gives a
case, whose conditions split what remains. An equation that can be solved for a parameter removes it, so that
ties such as p = 0 or g1 = g2 are cases too.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from flint import fmpq
lazy from sympy import And, Eq, Rel, Symbol, sympify

from exactirl import progress
from exactirl.algebra.scalars import Scalar, public
from exactirl.algebra.symbolic.cells import Cell, cut, merge
from exactirl.algebra.symbolic.conditions import Condition, recording
from exactirl.algebra.symbolic.functions import RationalFunction, quotient, substitute, unrecorded
from exactirl.algebra.symbolic.number_fields import adjoin
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.algebra.symbolic.ranges import Range
from exactirl.algebra.symbolic.roots import Point
from exactirl.algebra.symbolic.signs import ANY, ZERO, variables
from exactirl.errors import InputError, Undecided

MAX_CASES = 48
MAX_TRIES = 8
MAX_TERMS = 200
"""Conditions with more terms are stated as they come, and what lies outside them is not explored."""

Values = Mapping[str, Scalar]


@dataclass(frozen=True)
class Case[Answer]:
    """An answer, and where in the domain it holds.

    There the parameters in `fixed` are functions of the others. If one other is left, it lies in `interval`;
    if several are, they meet the `conditions`. `point` is one place in the case.
    """

    answer: Answer
    point: Values
    fixed: Values = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()
    interval: Range | None = None

    @property
    def is_point(self) -> bool:
        """Whether the case holds just its `point`."""
        return self.interval is not None and self.interval.is_point

    @property
    def free(self) -> list[str]:
        """The parameters that are not fixed."""
        return [name for name in self.point if name not in self.fixed]

    def statements(self, write: Callable[[Point], str] = str) -> list[str]:
        """Describe the case. `write` writes an end of the interval."""
        line = [self.interval.describe(self.free[0], write)] if self.interval else []
        return [
            *(f"{name} = {value}" for name, value in self.fixed.items()),
            *line,
            *map(str, self.conditions),
        ]

    @property
    def where(self) -> str:
        """The case in words, such as `p = 0 and 1/2 < g < 1`."""
        return " and ".join(self.statements()) or "everywhere"

    def __contains__(self, values: Values) -> bool:
        if self.interval and values[self.free[0]] not in self.interval:
            return False
        if not all(condition.holds(values) for condition in self.conditions):
            return False
        return all(substitute(value, values) == values[name] for name, value in self.fixed.items())

    def relation(self) -> Any:
        """Return the case as a SymPy condition."""
        parts = [Eq(Symbol(name), public(value)) for name, value in self.fixed.items()]
        if cell := self.interval:
            for end, side, closed in (cell.low, ">", cell.low_closed), (cell.high, "<", cell.high_closed):
                if end is not None:
                    parts.append(Rel(Symbol(self.free[0]), sympify(public(end)), side + "=" * closed))
        return And(*parts, *(condition.public() for condition in self.conditions))


class Splitter[Answer]:
    """Finds the `cases` of an algorithm, and whether they are `complete`: proved to cover the domain.

    `run` takes a value for every parameter, and must work from them afresh. `key` and `continued` are those
    of `cells.merge` and `cells.cut`.
    """

    def __init__(
        self,
        parameters: Parameters,
        run: Callable[[Values], Answer],
        key: Callable[[Answer], Any],
        continued: Callable[[Answer, Point], Answer | None] | None = None,
    ) -> None:
        self._parameters, self._run, self._key, self._continued = parameters, run, key, continued
        self.cases: list[Case[Answer]] = []
        self.complete = True
        pending: deque[tuple[Parameters, Values]] = deque([(parameters, {})])
        with unrecorded():
            while pending and len(self.cases) < MAX_CASES:
                pending += self._settle(*pending.popleft())
        self.complete &= not pending
        if not self.cases:
            raise Undecided(f"no rational point was found inside {parameters}; set one of the parameters")

    def _values(self, free: Values, fixed: Values) -> Values:
        values = {**free, **substitute(dict(fixed), free)}
        return {name: values[name] for name in self._parameters.names}

    def _settle(self, part: Parameters, fixed: Values) -> Iterator[tuple[Parameters, Values]]:
        """Find cases in one part of the domain, and yield the parts of it that remain."""
        if len(part) == 1:
            [name] = part.names
            cells = cut(part, lambda value: self._run(self._values({name: value}, fixed)), self._continued)
            self.cases += (self._on_line(name, cell, fixed) for cell in merge(name, cells, self._key))
        elif solved := _solve_an_equation(part):
            with suppress(InputError):  # nothing is left
                yield part.substituted(solved), {**substitute(dict(fixed), solved), **solved}
        elif (case := self._generic(part, fixed)) is None:
            self.complete = False
        else:
            self.cases.append(case)
            if _is_intricate(case.conditions):
                self.complete = False
                return
            for condition in case.conditions:
                for other in sorted(ANY - condition.signs) if not part.implies(condition) else ():
                    with suppress(InputError):
                        yield part.assuming(Condition(condition.function, frozenset({other}))), fixed
                part = part.assuming(condition)

    def _on_line(self, name: str, cell: Cell[Answer], fixed: Values) -> Case[Answer]:
        point = self._values({name: adjoin(cell.interval.sample())}, fixed)
        return Case(cell.answer, point, fixed, interval=cell.interval)

    def _generic(self, part: Parameters, fixed: Values) -> Case[Answer] | None:
        """Run at sample points until one is not special: it meets the conditions of its own run."""
        progress.report(f"solving case {len(self.cases) + 1}")
        special: list[Condition] = []
        fresh = (sample for sample in part.samples() if all(known.holds(sample) for known in special))
        for sample in islice(fresh, MAX_TRIES):
            with recording(sample) as record:
                answer = self._run(self._values({name: part.variable(name) for name in part.names}, fixed))
            conditions = record.conditions()
            if not (failed := [condition for condition in conditions if not condition.holds(sample)]):
                intricate = _is_intricate(conditions)
                stated = (
                    (*part.conditions, *conditions) if intricate else part.assuming(*conditions).conditions
                )
                own = tuple(each for each in stated if each not in self._parameters.conditions)
                return Case(answer, self._values(sample, fixed), fixed, own)
            special += (Condition.of(condition.function, "!=") for condition in failed)
        return None


def _is_intricate(conditions: tuple[Condition, ...]) -> bool:
    return sum(len(condition.function.top) for condition in conditions) > MAX_TERMS


def _solve_an_equation(part: Parameters) -> dict[str, Scalar]:
    """Solve an equation of the domain for a parameter in which it is linear, with a slope that is not 0."""
    for condition in part.conditions:
        top = condition.function.over(part).top
        for position in sorted(variables(top), reverse=True) if condition.signs == ZERO else ():
            slope = top.derivative(position)
            if top.degrees()[position] == 1 and 0 not in part.domain.signs(slope):
                return {part.order[position]: quotient(part, slope * part.ring.gen(position) - top, slope)}
    return {}


def assume_some_nonzero(scalars: list[Scalar]) -> bool:
    """Return whether any scalar is not 0, and record as little as will keep that true."""
    functions = [scalar for scalar in scalars if isinstance(scalar, RationalFunction)]
    if any(scalar != fmpq(0) for scalar in scalars if not isinstance(scalar, RationalFunction)):
        return True
    if not functions:
        return False
    parameters = functions[0].parameters
    if len(parameters) == 1:
        common = parameters.ring.constant(0)
        for function in functions:
            common = common.gcd(function.top)
        return bool(quotient(parameters, common, parameters.ring.constant(1)))
    simplest = sorted(functions, key=lambda function: len(function.top))[:MAX_TRIES]
    return any(0 not in function.signs() for function in simplest) or bool(simplest[0])

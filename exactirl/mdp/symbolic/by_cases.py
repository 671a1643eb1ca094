"""What all answers that depend on parameters share: their cases, and one formula put together from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from flint import fmpq
lazy from sympy import Piecewise, Rel, Symbol, sympify

from exactirl.algebra.scalars import Number, public
from exactirl.algebra.symbolic.cases import Case
from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.functions import RationalFunction, unrecorded
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.algebra.symbolic.roots import Algebraic, Point
from exactirl.derivations.conditions import typeset
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Paragraph, Part, row_limit
from exactirl.derivations.numerals import exact, exact_and_decimal, truncated
from exactirl.errors import InputError, Undecided, listed
from exactirl.mdp.symbolic.parametric import read_values

READABLE = 160
"""A longer formula is left out of summaries."""


@dataclass(frozen=True)
class Varying:
    """An answer that is not the same on the whole domain, as (where, answer) pairs. `bool` refuses it."""

    pieces: tuple[tuple[str, Any], ...]

    def __bool__(self) -> bool:
        raise Undecided(f"the answer depends on the parameters: {self}")

    def __repr__(self) -> str:
        return "; ".join(f"{answer} if {where}" for where, answer in self.pieces)


@dataclass(frozen=True, eq=False, repr=False)
class ByCases:
    """An answer for each of some disjoint `cases`. They are `complete` if they provably cover the domain."""

    parameters: Parameters
    cases: Sequence[Case]
    complete: bool

    @property
    def conditions(self) -> list[str]:
        """The domain: the range of each parameter, and further conditions."""
        return self.parameters.statements()

    @property
    def is_uniform(self) -> bool:
        """Whether one case is the whole domain."""
        return self.complete and len(self.cases) == 1

    def conditions_of(self, case: Case) -> tuple[str, ...]:
        """Return all the conditions under which the answer of a case holds."""
        return (*(self.conditions if len(self.parameters) > 1 else ()), *case.statements())

    def case(self, values: Mapping[Any, Number] | None = None, /, **named: Number) -> Case:
        """Return the case that holds a rational point."""
        point = read_values(self.parameters, {**(values or {}), **named})
        if rest := self.parameters.substituted(point):
            raise InputError(f"a point also needs a value for {listed(rest.names)}")
        for case in self.cases:
            if point in case:
                return case
        raise Undecided("no case holds this point; specialise the model to it")

    def common(self, get: Callable[[Any], Any]) -> Any:
        """Return what `get` gives for the answer of every case, or else a `Varying`."""
        first, *rest = found = [get(case.answer) for case in self.cases]
        if self.complete and all(other == first for other in rest):
            return first
        return Varying(tuple((case.where, each) for case, each in zip(self.cases, found, strict=True)))

    def formula(self, get: Callable[[Any], Any], continuous: bool = False) -> Number:
        """Return the numbers of all cases as one: a SymPy `Piecewise`, if they differ."""
        pieces = self._pieces(get, continuous)
        if len(pieces) == 1 and self.complete:
            return public(pieces[0][0])

        def condition(bound: Any) -> Any:
            if isinstance(bound, Case):
                return bound.relation()
            return bound is None or Rel(Symbol(self.parameters.names[0]), sympify(public(bound[1])), bound[0])

        return Piecewise(*((public(value), condition(bound)) for value, bound in pieces), evaluate=False)

    def formula_text(self, get: Callable[[Any], Any], continuous: bool = False) -> str:
        """Return `formula` as text that `sympify` reads, without waiting for SymPy to isolate any root."""
        pieces = self._pieces(get, continuous)
        if len(pieces) == 1 and self.complete:
            return exact(pieces[0][0])
        if len(self.parameters) > 1:
            return exact(self.formula(get))
        name = exact(self.parameters.variable(self.parameters.names[0]))
        texts = (f"({exact(value)}, {b is None or f'{name} {b[0]} {b[1]}'})" for value, b in pieces)
        return f"Piecewise({', '.join(texts)})"

    def _pieces(self, get: Callable[[Any], Any], continuous: bool) -> list[tuple[Any, Any]]:
        """Pair each value with its case or, on a line, with its upper bound; the last bound is None."""
        cases = list(self.cases)
        with unrecorded():
            if len(self.parameters) > 1:
                pieces: list[Any] = [(get(case.answer), case) for case in cases]
                same = self.complete and all(
                    _specialised(pieces[0][0], case) == value for value, case in pieces[1:]
                )
                return pieces[:1] if same else pieces
            if continuous:
                cases = [case for k, case in enumerate(cases) if not _is_a_limit(cases, k)]
            pieces = []
            for value, group in groupby(cases, lambda case: get(case.answer)):
                cell: Any = list(group)[-1].interval
                pieces.append((value, ("<=" if continuous or cell.high_closed else "<", cell.high)))
            return [*pieces[:-1], (pieces[-1][0], None)]

    def cases_json(self, describe: Callable[[Case], dict[str, Any]]) -> dict[str, Any]:
        """Return the keys that every answer by cases has."""
        cases = [{"conditions": case.statements(), **_ends(case), **describe(case)} for case in self.cases]
        return {"conditions": self.conditions, "complete": self.complete, "cases": cases}

    def explain_each(self, proof: Derivation, explain: Callable[[Case], None]) -> None:
        """Give each case a section, in which signs are taken at its point."""
        for case in (shown := few(self.cases)):
            proof.section(label(case))
            with recording({name: value for name, value in case.point.items() if isinstance(value, fmpq)}):
                explain(case)
        if more := len(self.cases) - len(shown):
            proof.say(f"… and likewise for the other {more:,} cases (--all shows them).")

    def domain(self) -> Paragraph:
        """State the domain, and whether the cases cover it."""
        gap = (
            ""
            if self.complete
            else " The cases may not cover all of it: elsewhere, set the parameters (--set)."
        )
        return Paragraph("Domain: ", typeset(self.conditions), f".{gap}")


def _specialised(value: Any, case: Case) -> Any:
    point = case.point if case.is_point else case.fixed
    try:
        return value.substitute(point) if isinstance(value, RationalFunction) else value
    except ZeroDivisionError:
        return None


def _is_a_limit(cases: list[Any], k: int) -> bool:
    """Whether a case is one point at an end of a longer one."""
    cell = cases[k].interval
    before, after = (
        (case.interval.high for case in cases[k - 1 : k]),
        (c.interval.low for c in cases[k + 1 : k + 2]),
    )
    return cell.is_point and any(end == cell.low for end in (*before, *after))


def _ends(case: Case) -> dict[str, Any]:
    if not (cell := case.interval):
        return {}
    low, high = (None if end is None else exact_and_decimal(end) for end in (cell.low, cell.high))
    return {"low": low, "high": high, "low_closed": cell.low_closed, "high_closed": cell.high_closed}


def label(case: Case) -> Part:
    """Describe a case for a table or a heading, with the first digits of any long end."""
    statements = case.statements(short_point)
    if sum(map(len, statements)) > 2 * READABLE and row_limit() is not None:
        return "near ", point_text(case), f" (--all shows the {len(statements):,} conditions)"
    return typeset(statements, " and ") or "everywhere"


def short_point(point: Point) -> str:
    """Write a number exactly if that is short, and otherwise by ten digits."""
    if isinstance(point, Algebraic) and point.polynomial.degree() > 2:
        digits, power = truncated(fmpq(*point.enclosure(96)[0].as_integer_ratio()), 10)
        return f"{digits}e{power}" if power else digits
    return str(point)


def point_text(case: Case) -> Part:
    """Write the sample point of a case."""
    return typeset(f"{name} = {short_point(public(value))}" for name, value in case.point.items())


def readable(scalar: Any) -> Part:
    """Return a number for a summary; in place of a long formula, say what it is."""
    if isinstance(scalar, RationalFunction) and row_limit() is not None:
        top, bottom = scalar.top, scalar.bottom
        if len(top) + len(bottom) > READABLE // 4 or len(str(scalar)) > READABLE:
            degree = max(top.total_degree(), bottom.total_degree())
            return f"(a formula of degree {degree}: see --all or --json)"
    return scalar


def plain_or_none(answer: Any) -> Any:
    """Return an answer for JSON, where one that varies is null."""
    return None if isinstance(answer, Varying) else answer

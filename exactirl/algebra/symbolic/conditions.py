"""Conditions on parameters, and the record of those that a run took for granted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from flint import fmpq, fmpz
lazy import sympy

from exactirl.algebra.scalars import Scalar, sign
from exactirl.algebra.symbolic.functions import RationalFunction, quotient, recorded_in, unrecorded
from exactirl.algebra.symbolic.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
    times,
)

RELATIONS = {"=": ZERO, "!=": NONZERO, ">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE}


@dataclass(frozen=True)
class Condition:
    """The statement that a function of the parameters has one of some signs."""

    function: RationalFunction
    signs: Signs

    def __post_init__(self) -> None:
        # One statement has one form: 2 − 2p ≥ 0 is p − 1 ≤ 0.
        lead = self.function.top.leading_coefficient()
        vars(self).update(function=self.function / lead, signs=times(self.signs, frozenset({sign(lead)})))

    @classmethod
    def of(cls, function: RationalFunction, relation: str) -> Condition:
        """State how a function compares with 0: `=`, `!=`, `<`, `<=`, `>` or `>=`."""
        return cls(function, RELATIONS[relation])

    def holds(self, values: Mapping[str, Scalar]) -> bool:
        """Test the condition at a point. It fails at a pole."""
        try:
            return sign(self.function.substitute(values)) in self.signs
        except ZeroDivisionError:
            return False

    def _sides(self) -> tuple[Scalar, str, Scalar]:
        """Move the negative terms across, to read `p + q <= 1`."""
        function, signs = self.function, self.signs
        left, right = function, fmpq(0)
        if function.bottom.is_one():
            parameters = function.parameters
            top = function.top * reduce(fmpz.lcm, (c.q for c in function.top.coeffs()))
            plus = parameters.ring.from_dict({exponents: c for exponents, c in top.terms() if c > 0})
            left, right = (quotient(parameters, side, function.bottom) for side in (plus, plus - top))
            if not isinstance(left, RationalFunction):
                left, right, signs = right, left, times(signs, NEGATIVE)
            if function.top.total_degree() == 1 and len(left.top) == 1 and isinstance(right, fmpq):
                left, right = left / left.top.leading_coefficient(), right / left.top.leading_coefficient()
        return left, next(relation for relation, meant in RELATIONS.items() if meant == signs), right

    def __str__(self) -> str:
        return " ".join(map(str, self._sides()))

    __repr__ = __str__

    def public(self) -> Any:
        """Return the condition as a SymPy relation."""
        left, relation, right = self._sides()
        right = (
            right.public()
            if isinstance(right, RationalFunction)
            else sympy.Rational(int(right.p), int(right.q))
        )
        return sympy.Rel(left.public(), right, "==" if relation == "=" else relation)

    _sympy_ = public


@dataclass
class Record:
    """What a run took for granted: the signs that each function it tested or divided by may have.

    With a `point`, signs are taken there (or just above it), so no test is undecided.
    """

    point: Mapping[str, fmpq] | None = None
    tests: dict[RationalFunction, Signs] = field(default_factory=dict)

    def note(self, function: RationalFunction, signs: Signs) -> None:
        """Add one test and its outcome."""
        with unrecorded():
            self.tests[function] = signs & self.tests.get(function, ANY)

    def conditions(self) -> tuple[Condition, ...]:
        """Return conditions under which the run is valid, leaving out what the domain implies."""
        merged: dict[RationalFunction, Signs] = {}
        with unrecorded():
            for function, signs in self.tests.items():
                for core, allowed in _simplified(function, signs):
                    merged[core] = allowed & merged.get(core, ANY)
        return tuple(Condition(core, signs) for core, signs in merged.items() if signs != ANY)


def _simplified(function: RationalFunction, signs: Signs) -> Iterator[tuple[RationalFunction, Signs]]:
    """Split a test into conditions on polynomials, without the factors whose sign the domain settles."""
    parameters, one = function.parameters, function.parameters.ring.constant(1)
    (scale, upper), (other, lower) = function.top.factor(), function.bottom.factor()
    known, core = frozenset({sign(scale * other)}), one
    for k, (factor, power) in enumerate(upper + lower):
        possible = parameters.domain.signs(factor)
        nonzero = 0 not in signs or k >= len(upper)
        if nonzero and 0 in possible:
            yield RationalFunction(parameters, factor, one), NONZERO
        possible = frozenset(each**power for each in (possible - ZERO if nonzero else possible))
        if possible >= NONZERO or (0 in possible and power % 2 == 0):
            core *= factor ** (2 - power % 2)
        else:
            known = times(known, possible)
    allowed = frozenset(each for each in ANY if times(known, frozenset({each})) <= signs)
    if not (1 in allowed if core.is_one() else allowed):
        yield function, signs
    elif signs != NONZERO and not core.is_one():
        yield RationalFunction(parameters, core, one), allowed


def recording(point: Mapping[str, fmpq] | None = None) -> Any:
    """Open a block that yields the `Record` of every division, zero test and comparison made inside it."""
    return recorded_in(Record(point))

"""Rational functions of declared parameters. Their zero tests and signs go to the current record."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import reduce
from math import prod
from operator import or_
from typing import Any

from flint import fmpq, fmpq_mpoly

from exactirl.algebra.scalars import RATIONAL_TYPES, FieldElement, Number, Scalar, sign
from exactirl.algebra.symbolic.formulas import quotient_expression, quotient_text
from exactirl.algebra.symbolic.number_fields import AlgebraicElement, value_at
from exactirl.algebra.symbolic.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
    sign_near,
    times,
    univariate,
    variables,
)
from exactirl.errors import Undecided, quoted
lazy from exactirl.algebra.symbolic.conditions import Record
lazy from exactirl.algebra.symbolic.parameters import Parameters


class UndecidedSign(Undecided):
    """A function has no one sign on the domain of its parameters, or none could be proved."""

    def __init__(self, function: RationalFunction) -> None:
        super().__init__(function)
        self.function = function

    def __str__(self) -> str:
        where = self.function.parameters
        return f"the answer depends on the sign of {quoted(self.function)}, which is not settled by {where}"


class RationalFunction(FieldElement):
    """A quotient of polynomials over ℚ that is not constant: in lowest terms, with a monic denominator.

    Get one from `Parameters.read` or by arithmetic; a constant result is an `fmpq`.
    """

    __slots__ = ("_hash", "bottom", "parameters", "top")

    def __init__(self, parameters: Parameters, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        self.parameters, self.top, self.bottom = parameters, top, bottom
        self._hash: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.parameters, self.top.to_dict(), self.bottom.to_dict())

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters that occur."""
        return tuple(self.parameters.order[k] for k in sorted(variables(self.top) | variables(self.bottom)))

    def over(self, parameters: Parameters) -> RationalFunction:
        """Return the same function of other parameters, among which are all that occur in it."""
        if parameters is self.parameters:
            return self
        if parameters.order == self.parameters.order:
            return RationalFunction(parameters, self.top, self.bottom)
        places = {self.parameters.order.index(name): parameters.order.index(name) for name in self.names}
        top, bottom = (p.project_to_context(parameters.ring, places) for p in (self.top, self.bottom))
        return RationalFunction(parameters, top, bottom)

    def _with(self, other: RationalFunction) -> tuple[RationalFunction, RationalFunction]:
        if other.parameters is self.parameters:
            return self, other
        both = self.parameters | other.parameters
        return self.over(both), other.over(both)

    def __add__(self, other: Scalar) -> Scalar:
        if not isinstance(other, RationalFunction):
            if (term := _rational(other)) is None:
                return NotImplemented
            return RationalFunction(self.parameters, self.top + self.bottom * term, self.bottom)
        a, b = self._with(other)
        if a.bottom == b.bottom:
            return quotient(a.parameters, a.top + b.top, a.bottom)
        shared = a.bottom.gcd(b.bottom)
        left, right = a.bottom / shared, b.bottom / shared
        top = a.top * right + b.top * left
        common = top.gcd(shared)
        return _coprime(a.parameters, top / common, left * (b.bottom / common))

    def __mul__(self, other: Scalar) -> Scalar:
        if not isinstance(other, RationalFunction):
            if (factor := _rational(other)) is None:
                return NotImplemented
            return RationalFunction(self.parameters, self.top * factor, self.bottom) if factor else fmpq(0)
        a, b = self._with(other)
        if a.bottom.is_one() and b.bottom.is_one():
            return RationalFunction(a.parameters, a.top * b.top, a.bottom)
        one, two = a.top.gcd(b.bottom), b.top.gcd(a.bottom)
        return _coprime(a.parameters, (a.top / one) * (b.top / two), (a.bottom / two) * (b.bottom / one))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.parameters, -self.top, self.bottom)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    def __truediv__(self, other: Scalar) -> Scalar:
        divisor = _rational(other)
        return self * (1 / (other if divisor is None else fmpq(divisor)))

    def __rtruediv__(self, other: Scalar) -> Scalar:
        assume_nonzero(self)
        return _coprime(self.parameters, self.bottom, self.top) * other

    def __pow__(self, exponent: int) -> Scalar:
        if exponent < 0:
            return (1 / self) ** -exponent
        return _coprime(self.parameters, self.top**exponent, self.bottom**exponent)

    def __bool__(self) -> bool:
        assume_nonzero(self)
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, RationalFunction):
            a, b = self._with(other)
            if a.top == b.top and a.bottom == b.bottom:
                return True
        elif _rational(other) is None:
            return NotImplemented
        if _record.get() is not None:
            assume_nonzero(self - other)
        return False

    def __hash__(self) -> int:
        if self._hash is None:
            top, bottom = (part(*self.parameters.fingerprint) for part in (self.top, self.bottom))
            self._hash = hash((top.p, top.q, bottom.p, bottom.q))
        return self._hash

    def cleared(self, scalars: list[Scalar]) -> tuple[list[Scalar], Scalar]:
        # The entries of a solution share most of one long denominator, and need no gcd without it.
        longest = max((x for x in scalars if isinstance(x, RationalFunction)), key=lambda x: len(x.bottom))
        parameters, common = longest.parameters, longest.bottom
        one = parameters.ring.constant(1)
        scale = _coprime(parameters, common, one)

        def scaled(scalar: Scalar) -> Scalar:
            if isinstance(scalar, RationalFunction) and scalar.parameters is parameters:
                factor, rest = divmod(common, scalar.bottom)
                if not rest:
                    return _coprime(parameters, scalar.top * factor, one)
            return scalar * scale

        return (scalars if common.is_one() else list(map(scaled, scalars))), _coprime(parameters, one, common)

    def signs(self) -> Signs:
        """Return a set that holds every sign that the function takes on its domain, away from its poles."""
        domain = self.parameters.domain
        return times(domain.signs(self.top), domain.signs(self.bottom) - ZERO)

    def _sign_is_in(self, wanted: Signs) -> bool:
        record = _record.get()
        if record is not None and record.point is not None:
            holds = self._sign_near(record.point) in wanted
            record.note(self, wanted if holds else ANY - wanted)
            return holds
        signs = self.signs()
        if signs <= wanted or not signs & wanted:
            return signs <= wanted
        return self.sign() in wanted

    def _sign_near(self, point: Mapping[str, fmpq]) -> int:
        if not all(name in point for name in self.names):
            return self._settled_sign()
        at = [point.get(name, fmpq(0)) for name in self.parameters.order]
        return sign_near(self.top, at) * sign_near(self.bottom, at)

    def _settled_sign(self) -> int:
        # A record can state the zeros as exceptions; without one they would go unmentioned.
        signs = self.signs() if _record.get() is None else self.signs() - ZERO
        if len(signs) != 1:
            raise UndecidedSign(self)
        return min(signs)

    def sign(self) -> int:
        record = _record.get()
        found = (
            self._settled_sign() if record is None or record.point is None else self._sign_near(record.point)
        )
        if record is not None:
            record.note(self, frozenset({found}))
        return found

    def __lt__(self, other: Scalar) -> bool:
        return _has_sign(self - other, NEGATIVE)

    def __le__(self, other: Scalar) -> bool:
        return _has_sign(self - other, NONPOSITIVE)

    def __gt__(self, other: Scalar) -> bool:
        return _has_sign(self - other, POSITIVE)

    def __ge__(self, other: Scalar) -> bool:
        return _has_sign(self - other, NONNEGATIVE)

    def substitute(self, values: Mapping[str, Scalar]) -> Scalar:
        """Put numbers or other functions in place of some parameters. A pole raises `ZeroDivisionError`."""
        names = self.names
        if not any(name in values for name in names):
            return self
        if all(_is_variable(values.get(name), name) for name in names):
            return self.over(reduce(or_, (values[name].parameters for name in names)))
        if len(names) == 1 and isinstance(value := values[names[0]], AlgebraicElement):
            top, bottom = (univariate(p)(value.polynomial) for p in (self.top, self.bottom))
            return value_at(top, value.root) / value_at(bottom, value.root)
        point = [
            fmpq(0)
            if name not in names
            else values[name]
            if name in values
            else self.parameters.variable(name)
            for name in self.parameters.order
        ]
        return _evaluate(self.top, point) / _evaluate(self.bottom, point)

    def __str__(self) -> str:
        return self.written(str)

    __repr__ = __str__

    def written(self, symbol: Callable[[str], str]) -> str:
        """Write the function, with `symbol` to write each name. This is far faster than SymPy's printer."""
        return quotient_text(self.top, self.bottom, list(map(symbol, self.parameters.order)))

    def public(self) -> Number:
        return quotient_expression(self.top, self.bottom, self.parameters.order)

    _sympy_ = public


def quotient(parameters: Parameters, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Scalar:
    """Return the quotient of two polynomials of `parameters.ring`."""
    if bottom.is_constant():
        return _coprime(parameters, top, bottom)
    common = top.gcd(bottom)
    return _coprime(parameters, top / common, bottom / common)


def _coprime(parameters: Parameters, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Scalar:
    if not bottom.is_one():
        lead = bottom.leading_coefficient()
        top, bottom = top / lead, bottom / lead
    if top.is_constant() and (bottom.is_one() or top.is_zero()):
        return top.leading_coefficient()
    return RationalFunction(parameters, top, bottom)


def _restore(parameters: Parameters, top: dict, bottom: dict) -> RationalFunction:
    return RationalFunction(parameters, parameters.ring.from_dict(top), parameters.ring.from_dict(bottom))


def _rational(value: Any) -> Any:
    if isinstance(value, RATIONAL_TYPES):
        return value
    return fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else None


def _is_variable(value: Scalar, name: str) -> bool:
    if not isinstance(value, RationalFunction) or name not in value.parameters.names:
        return False
    return bool(value.bottom.is_one() and value.top == value.parameters.variable(name).top)


def _has_sign(scalar: Scalar, wanted: Signs) -> bool:
    return scalar._sign_is_in(wanted) if isinstance(scalar, RationalFunction) else sign(scalar) in wanted


def _evaluate(polynomial: fmpq_mpoly, point: list[Scalar]) -> Scalar:
    numbers = list(map(_rational, point))
    if all(number is not None for number in numbers):
        return polynomial(*map(fmpq, numbers))
    terms = (
        prod((x ** int(e) for x, e in zip(point, es, strict=True) if e), start=c)
        for es, c in polynomial.terms()
    )
    return sum(terms, fmpq(0))


def substitute(thing: Any, values: Mapping[str, Scalar]) -> Any:
    """Put values in place of parameters in a scalar, or throughout nested tuples, lists and dicts."""
    if isinstance(thing, dict):
        return {key: substitute(each, values) for key, each in thing.items()}
    if type(thing) in (tuple, list):
        return type(thing)(substitute(each, values) for each in thing)
    return thing.substitute(values) if hasattr(thing, "substitute") else thing


_record: ContextVar[Record | None] = ContextVar("record", default=None)


@contextmanager
def recorded_in(record: Any) -> Iterator[Any]:
    """Open a block whose tests go to this record, or to none."""
    token = _record.set(record)
    try:
        yield record
    finally:
        _record.reset(token)


def unrecorded() -> Any:
    """Open a block whose tests do not bear on the answer, such as dropping the zeros of a sparse row."""
    return recorded_in(None)


def guide() -> Mapping[str, fmpq] | None:
    """Return the point at which signs are now being taken. An algorithm may use it to guess."""
    record = _record.get()
    return None if record is None else record.point


def assume_nonzero(scalar: Scalar) -> None:
    """Note that the answer holds only where `scalar` is not 0."""
    if isinstance(scalar, RationalFunction) and (record := _record.get()) is not None:
        record.note(scalar, NONZERO)

"""Rational numbers as users get them back. The engine itself computes with FLINT's `fmpq`."""

import numbers
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq, fmpz

DIGITS = 20


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies any registered rational as it is, which spares Python's quadratic gcd."""

    numerator: int
    denominator: int


class Rational(Fraction):
    """A `Fraction` that prints at any length.

    >>> third = Rational(1, 3)
    >>> third + 1, third == Fraction(1, 3), third.decimal(5)
    (4/3, True, '0.33333')
    """

    __slots__ = ()

    @classmethod
    def of(cls, number: fmpq | fmpz | int | Fraction) -> Rational:
        """Convert a number that is already in lowest terms."""
        terms: Any = _LowestTerms(int(number.numerator), int(number.denominator))
        return cls(terms)

    def __str__(self) -> str:
        # Python refuses to print integers past 4,300 digits; FLINT does not.
        top = str(fmpz(self.numerator))
        return top if self.denominator == 1 else f"{top}/{fmpz(self.denominator)}"

    __repr__ = __str__

    def __reduce__(self) -> tuple[Any, ...]:
        return Rational, (_LowestTerms(self.numerator, self.denominator),)

    def decimal(self, digits: int = DIGITS) -> str:
        """Return the number correctly rounded to `digits` significant digits."""
        return decimal(self, digits)


def _closed(name: str) -> Callable[..., Any]:
    inherited = getattr(Fraction, name)

    def operator(*operands: Any) -> Any:
        result = inherited(*operands)
        return Rational(result) if type(result) is Fraction else result

    return operator


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv", "pow", "neg", "pos", "abs"):
    setattr(Rational, f"__{_name}__", _closed(f"__{_name}__"))


def decimal(number: fmpq | fmpz | int | Fraction, digits: int = DIGITS) -> str:
    """Round a rational of any size to `digits` significant digits. A shorter result is exact.

    >>> decimal(fmpq(2, 3), 4), decimal(fmpq(5, 2)), decimal(100), decimal(fmpq(1, 3 * 10**400), 3)
    ('0.6667', '2.5', '100', '3.33e-401')
    """
    top, bottom = fmpz(number.numerator), fmpz(number.denominator)
    if not top:
        return "0"
    places = digits + 3 - (top.bit_length() - bottom.bit_length()) * 30103 // 100000
    whole, rest = divmod(abs(top) * fmpz(10) ** max(places, 0), bottom * fmpz(10) ** max(-places, 0))
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    # The last digit stands for the remainder, so that a near tie rounds the right way.
    unrounded = Decimal(f"{'-' * (top < 0)}{whole}{int(rest != 0)}e{-places - 1}")
    rounded = context.plus(unrounded)
    if rounded == unrounded:
        rounded = rounded.normalize(context)
    return format(rounded, "f" if -7 < rounded.adjusted() < digits else "e")


def magnitude(number: fmpq) -> int:
    """Return b with 2ᵇ⁻¹ < |number| < 2ᵇ⁺¹, unless the number is 0.

    >>> magnitude(fmpq(1000)), magnitude(fmpq(-1, 1000))
    (9, -9)
    """
    return number.numerator.bit_length() - number.denominator.bit_length()


def unit(size: fmpq, digits: int) -> fmpq:
    """Return the power of ten at which a number of this size has about so many digits."""
    return fmpq(10) ** (magnitude(size) * 30103 // 100000 - digits)


def down(number: fmpq, digits: int) -> fmpq:
    """Round down to about so many digits."""
    return (number / (step := unit(number, digits))).floor() * step


def up(number: fmpq, digits: int) -> fmpq:
    """Round up to about so many digits."""
    return -down(-number, digits)


def rational_root(square: fmpq) -> fmpq | None:
    """Return the square root of a rational if it is rational.

    >>> rational_root(fmpq(4, 9)), rational_root(fmpq(2)), rational_root(fmpq(-1))
    (2/3, None, None)
    """
    top, bottom = square.numerator, square.denominator
    return fmpq(top.isqrt(), bottom.isqrt()) if top >= 0 and top.is_square() and bottom.is_square() else None


def simplest_between(low: Any, high: Any) -> fmpq:
    """Return the fraction of least height strictly between two numbers that have a `floor()`.

    >>> simplest_between(fmpq(3, 10), fmpq(1, 2)), simplest_between(fmpq(-5), fmpq(-2))
    (1/3, -3)
    """
    if not low < high:
        raise ValueError("the interval is empty")
    # Inverting an irrational end is slow, so move it outwards to a rational, by less and less.
    unit = fmpz(1) << 32
    while not (isinstance(low, fmpq) and isinstance(high, fmpq)):
        left = low if isinstance(low, fmpq) else fmpq((low * unit).floor(), unit)
        right = high if isinstance(high, fmpq) else fmpq((high * unit).floor() + 1, unit)
        if low < (found := simplest_between(left, right)) < high:
            return found
        unit *= unit
    if high <= 0:
        return -simplest_between(-high, -low)
    if low < 0:
        return fmpq(0)
    p, q, p_before, q_before = fmpz(1), fmpz(0), fmpz(0), fmpz(1)
    while True:
        whole = low.floor()
        if high is None or whole + 1 < high:
            return fmpq((whole + 1) * p + p_before, (whole + 1) * q + q_before)
        p, q, p_before, q_before = whole * p + p_before, whole * q + q_before, p, q
        low, high = 1 / (high - whole), None if low == whole else 1 / (low - whole)

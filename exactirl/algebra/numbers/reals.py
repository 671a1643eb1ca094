"""Real numbers that need not be rational. Each can be enclosed as tightly as one likes."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq, fmpz
lazy from sympy import sympify

from exactirl.algebra.numbers.rationals import DIGITS, Rational, decimal
from exactirl.errors import Undecided

MAX_BITS = 1 << 22


class Real(ABC):
    """A real number. `str()` is exact, and `sympify` reads it back; `decimal()` has certified digits.

    Comparisons refine both sides until they part, so a subclass that can recognise equality does so in
    `rational` and `compare`.
    """

    @abstractmethod
    def ball(self) -> arb:
        """Return a ball that holds the number, and shrinks to it as FLINT's working precision grows."""

    @abstractmethod
    def __str__(self) -> str: ...

    def rational(self) -> fmpq | None:
        """Return the number itself if it is known to be rational."""
        return None

    def enclosure(self, bits: int = 64) -> tuple[Rational, Rational]:
        """Return bounds on the number that agree to `bits` significant bits."""
        if (value := self.rational()) is not None:
            return Rational.of(value), Rational.of(value)
        ball = refine(self.ball, lambda ball: ball.rel_accuracy_bits() >= bits, bits + 16)
        low, high = ends(ball)
        return Rational.of(low), Rational.of(high)

    def decimal(self, digits: int = DIGITS) -> str:
        """Return `digits` significant digits; the last is off by less than one unit."""
        low, high = (fmpq(*end.as_integer_ratio()) for end in self.enclosure(4 * digits + 32))
        return decimal((2 * low + high) / 3, digits)

    def compare(self, other: Real | fmpq) -> int:
        """Return the sign of `self − other`."""
        left, right = self.rational(), other.rational() if isinstance(other, Real) else other
        if left is not None and right is not None:
            return (left > right) - (left < right)
        gap = refine(lambda: self.ball() - ball_of(other), lambda ball: ball > 0 or ball < 0)
        return 1 if gap > 0 else -1

    def _holds(self, relation: Callable[[int, Any], bool], other: Any) -> Any:
        if isinstance(other, float | Decimal) and not Decimal(other).is_finite():
            return relation(0, other)
        if isinstance(other, int | float | Decimal | Fraction):
            other = fmpq(*other.as_integer_ratio())
        if not isinstance(other, Real | fmpq):
            return NotImplemented
        if getattr(other, "DEFERRED", False) and other is not self:  # only it can tell a tie
            return relation(0, other.compare(self))
        return relation(0 if other is self else self.compare(other), 0)

    def __eq__(self, other: object) -> bool:
        return self._holds(operator.eq, other)

    def __lt__(self, other: Any) -> bool:
        return self._holds(operator.lt, other)

    def __le__(self, other: Any) -> bool:
        return self._holds(operator.le, other)

    def __gt__(self, other: Any) -> bool:
        return self._holds(operator.gt, other)

    def __ge__(self, other: Any) -> bool:
        return self._holds(operator.ge, other)

    def __bool__(self) -> bool:
        return self != 0

    def __hash__(self) -> int:
        value = self.rational()
        return hash(float(self) if value is None else value)

    def __float__(self) -> float:
        return float(self.enclosure(96)[0])

    def __repr__(self) -> str:
        return str(self)

    def _sympy_(self) -> Any:
        return sympify(str(self))  # our own text, never a user's


def refine(compute: Callable[[], arb], enough: Callable[[arb], bool], bits: int = 64) -> arb:
    """Compute a ball at doubling precision until it is good enough."""
    limit = max(MAX_BITS, 4 * bits)
    while bits <= limit:
        with ctx.workprec(bits):
            ball = compute()
            if enough(ball):
                return ball
        bits *= 2
    raise Undecided(f"{limit:,} bits do not settle the digits or the sign of this number")


def dyadic(point: arb) -> fmpq:
    """Return a ball of radius 0 as a fraction."""
    mantissa, exponent = point.man_exp()
    return fmpq(mantissa) * fmpq(fmpz(2)) ** int(exponent)


def ends(ball: arb) -> tuple[fmpq, fmpq]:
    """Return the exact ends of a finite ball."""
    middle, radius = dyadic(ball.mid()), dyadic(ball.rad())
    return middle - radius, middle + radius


def ball_of(number: Real | fmpq | int) -> arb:
    """Enclose a real or a rational, at FLINT's working precision."""
    return number.ball() if isinstance(number, Real) else arb(number)


def within(radius: arb | fmpq) -> arb:
    """Return a ball that holds every number of at most this size."""
    return arb(0, arb(radius).upper())

"""Numbers whose digits are cheap, and whose exact form is long and waits until it is read."""

import operator
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from flint import arb, ctx, fmpq

from exactirl.algebra.numbers.enclosures import PATIENCE
from exactirl.algebra.numbers.rationals import Rational, simplest_between
from exactirl.algebra.numbers.reals import Real, ball_of, ends
from exactirl.algebra.scalars import RATIONAL_TYPES, Number, public

_SHORT_BITS = 88
"""No fraction that is printed whole has more bits than this."""

TELLING_BITS = 112
"""An enclosure this tight seldom holds a short fraction by chance."""


class Deferred(Real):
    """A number with a function for its `ball`, and one for its `exact` form: an `fmpq` or a `Real`.

    What balls do not settle, the exact form does. `radicands` gives, from the ball, the rationals under the
    roots of a form that may be irrational. Those without have + − × ÷, which wait too.

    >>> third = Deferred(lambda: arb(1) / 3, lambda: fmpq(1, 3))
    >>> shown(1 - third), shown(third * fmpq(3, 2) ** 60), 3 * third == 1
    (2/3, '≈ 1.225615624e+10', True)
    """

    DEFERRED = True

    def __init__(
        self,
        ball: Callable[[], arb],
        exact: Callable[[], Any],
        radicands: Callable[[arb], Iterable[arb]] | None = None,
    ) -> None:
        self._ball, self._exact, self._radicands = ball, exact, radicands
        self._bits, self._best = 0, arb.nan()

    @cached_property
    def exact(self) -> Any:
        number = self._exact()
        return fmpq(number.numerator, number.denominator) if isinstance(number, Rational) else number

    def ball(self) -> arb:
        if "exact" in vars(self):
            return ball_of(self.exact)
        if self._bits < ctx.prec:
            self._best, self._bits = self._ball(), ctx.prec
        return self._best

    def tight(self, bits: int = TELLING_BITS) -> arb | None:
        """Return a ball with this many significant bits, unless the number is 0 or very near it."""
        working = bits + 32
        while working < PATIENCE + 4 * bits:
            with ctx.workprec(working):
                if (ball := self.ball()).rel_accuracy_bits() >= bits:
                    return ball
            working *= 2
        return None

    def enclosure(self, bits: int = 64) -> tuple[Rational, Rational]:
        if (ball := self.tight(bits)) is not None:
            low, high = ends(ball)
            return Rational.of(low), Rational.of(high)
        return self.exact.enclosure(bits) if isinstance(self.exact, Real) else (public(self.exact),) * 2

    @cached_property
    def long(self) -> bool:
        """Whether an enclosure proves the exact form too long to read."""
        for bits in (TELLING_BITS, PATIENCE // 2):
            if (ball := self.tight(bits)) is None:
                break
            with ctx.workprec(bits + 32):
                parts = self._radicands(ball) if self._radicands else ()
                if all(short_fraction(part) is None for part in (ball, *parts)):
                    return True
        return False

    def compare(self, other: Real | fmpq) -> int:
        for bits in (64, 256, PATIENCE):
            with ctx.workprec(bits):
                gap = self.ball() - ball_of(other)
            if gap > 0 or gap < 0 or gap.is_zero():
                return (gap > 0) - (gap < 0)
        mine, theirs = self.exact, resolved(other)
        if isinstance(mine, Real):
            return mine.compare(theirs)
        return -theirs.compare(mine) if isinstance(theirs, Real) else (mine > theirs) - (mine < theirs)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolved, (self.exact,)

    def __hash__(self) -> int:
        return hash(public(self.exact))

    def __str__(self) -> str:
        return str(self.exact)

    def __add__(self, other: Any) -> Deferred:
        return _combined(operator.add, self, other)

    def __sub__(self, other: Any) -> Deferred:
        return _combined(operator.sub, self, other)

    def __rsub__(self, other: Any) -> Deferred:
        return _combined(operator.sub, other, self)

    def __mul__(self, other: Any) -> Deferred:
        return _combined(operator.mul, self, other)

    def __truediv__(self, other: Any) -> Deferred:
        return _combined(operator.truediv, self, other)

    def __rtruediv__(self, other: Any) -> Deferred:
        return _combined(operator.truediv, other, self)

    __radd__ = __add__
    __rmul__ = __mul__


def _combined(operation: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
    if not all(
        isinstance(z, RATIONAL_TYPES) or (isinstance(z, Deferred) and not z._radicands) for z in (x, y)
    ):
        return NotImplemented
    return Deferred(lambda: operation(ball_of(x), ball_of(y)), lambda: operation(resolved(x), resolved(y)))


def short_fraction(ball: arb) -> fmpq | None:
    """Return the simplest fraction in a ball, unless even that is too long to read."""
    low, high = ends(ball)
    margin = (high - low) / 8
    simplest = simplest_between(low - margin, high + margin) if margin else low
    bits = simplest.numerator.bit_length() + simplest.denominator.bit_length()
    return simplest if bits <= _SHORT_BITS else None


def resolved(number: Any) -> Any:
    """Return the exact form of a deferred number. Any other passes through."""
    return number.exact if isinstance(number, Deferred) else number


def settled(number: Any) -> Number:
    """Return a number as users get it, still deferred only if it is proved long."""
    return number if isinstance(number, Deferred) and number.long else public(resolved(number))


def shown(number: Any) -> Number | str:
    """Return a number for a summary: itself, or certified digits if it is deferred and long."""
    number = settled(number)
    return f"≈ {number.decimal(10)}" if isinstance(number, Deferred) else number

"""Real numbers and vectors that are known only through enclosures, as tight as one asks for."""

from collections.abc import Callable

from flint import arb, ctx, fmpq
lazy from sympy import Float

from exactirl.algebra.numbers.rationals import DIGITS, Rational, decimal
from exactirl.algebra.numbers.reals import Real, ball_of, dyadic, ends, refine, within
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, LimitError, Undecided

type Near = Callable[[int], Vector]
"""A real vector: given `bits`, a rational vector within 2⁻ᵇⁱᵗˢ of it in every entry."""

PATIENCE = 1024
"""Two enclosed numbers that still overlap at this many bits may be equal, and are left undecided."""

MAX_DIGITS = 100_000


def read_digits(digits: int) -> int:
    """Refuse a number of digits that cannot be given."""
    if not isinstance(digits, int) or digits < 1:
        raise InputError("digits: expected a positive whole number")
    if digits > MAX_DIGITS:
        raise LimitError(f"digits: {digits:,} is past the limit of {MAX_DIGITS:,}")
    return digits


def remembered(near: Near) -> Near:
    """Return the same real vector, keeping the best approximation so far."""
    best: dict[int, Vector] = {}

    def recall(bits: int) -> Vector:
        if bits > max(best, default=-1):
            vector = near(bits := bits + -bits % 64)
            best.clear()
            best[bits] = vector
        return best[max(best)]

    return recall


def entry_ball(near: Near, index: int) -> arb:
    """Enclose one entry, to FLINT's working precision after the point."""
    bits = ctx.prec
    value = near(bits)[index]
    with ctx.workprec(bits + abs(value).ceil().bit_length()):
        return arb(value) + arb(0, arb(2) ** -bits)


def sum_ball(terms: Vector) -> arb:
    """Enclose a sum. Adding unrelated denominators exactly would cost far more than its digits."""
    if terms.local is None:
        return arb(terms.sum())
    bits = places(terms, ctx.prec + 32)
    return arb(terms.floored(bits).sum()) + within(fmpq(len(terms), 2**bits))


def places(vector: Vector, bits: int) -> int:
    """Return how many places after the point keep about this many bits of the largest entry."""
    sizes = [top.bit_length() for top in vector.tops.tolist()]
    if vector.local is not None:
        sizes = [size - each.bit_length() for size, each in zip(sizes, vector.local, strict=True) if size]
    return max(bits + vector.bottom.bit_length() - max(sizes, default=0), 0)


class Enclosed(Real):
    """A real number with no exact text. It prints as certified digits followed by "…".

    It may be exactly 0 without anyone knowing, so near 0 it gives bounds in place of significant digits.

    >>> pi, zero = Enclosed(arb.pi), Enclosed(lambda: arb.pi().sin())
    >>> pi, pi > 3, zero.decimal(3)
    (3.1415926535897932385…, True, '0 ± 1e-103')
    """

    SMALLEST = 400
    CLOSED_FORM = False

    def __init__(self, ball: Callable[[], arb]) -> None:
        self._ball = ball

    def ball(self) -> arb:
        return self._ball()

    def enclosure(self, bits: int = 64) -> tuple[Rational, Rational]:
        """Return bounds that agree to `bits` significant bits, or are within 2^−(SMALLEST + bits) of 0."""
        if self.rational() is not None:
            return super().enclosure(bits)
        tiny = arb(2) ** -(bits + self.SMALLEST)
        ball = refine(self.ball, lambda x: x.rel_accuracy_bits() >= bits or abs(x) < tiny, bits + 16)
        if abs(ball) < tiny:
            bound = dyadic(tiny)
            return Rational.of(0 if ball >= 0 else -bound), Rational.of(0 if ball <= 0 else bound)
        low, high = ends(ball)
        return Rational.of(low), Rational.of(high)

    def decimal(self, digits: int = DIGITS) -> str:
        low, high = self.enclosure(4 * digits + 32)
        if low < high and low <= 0 <= high:
            return f"0 ± 1e-{digits + self.SMALLEST // 4}"
        return decimal((2 * low + high) / 3, digits)

    def compare(self, other: Real | fmpq) -> int:
        if self.rational() is not None and (isinstance(other, fmpq) or other.rational() is not None):
            return super().compare(other)
        for bits in (64, 256, PATIENCE):
            with ctx.workprec(bits):
                gap = self.ball() - ball_of(other)
            if gap > 0 or gap < 0:
                return 1 if gap > 0 else -1
        raise Undecided(f"the two numbers agree to about {PATIENCE:,} bits; they may be equal")

    def __float__(self) -> float:
        low, high = self.enclosure(96)
        return 0.0 if low <= 0 <= high else float(low)

    def __str__(self) -> str:
        if (value := self.rational()) is not None:
            return str(value)
        mantissa, e, exponent = (text := self.decimal()).partition("e")
        return text if "±" in text else f"{mantissa}…{e}{exponent}"

    def _sympy_(self) -> object:
        return Float(self.decimal(30).partition(" ")[0], 30)

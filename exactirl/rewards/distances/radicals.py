"""The irrational numbers that distances take: √(a ± √b), and angles with a rational squared cosine."""

from flint import arb, fmpq
lazy from sympy import acos, sqrt, sympify

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.rationals import Rational, rational_root
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.derivations.values import square_root


class NestedRoot(Real):
    """The number √(a ± √|b|), with the sign of b. `nested_root` makes it, so that a and b are unique."""

    def __init__(self, whole: fmpq, inner: fmpq) -> None:
        self.whole, self.inner = whole, inner

    def ball(self) -> arb:
        larger = self.whole + arb(abs(self.inner)).sqrt()
        # a − √|b| = (a² − |b|)/(a + √|b|) loses no digits when the two nearly cancel.
        return (arb(self.whole**2 + self.inner) / larger if self.inner < 0 else larger).sqrt()

    def compare(self, other: Real | fmpq) -> int:
        if isinstance(other, NestedRoot) and vars(self) == vars(other):
            return 0
        return super().compare(other)

    def __str__(self) -> str:
        inner = f" {'-' if self.inner < 0 else '+'} sqrt({abs(self.inner)})" if self.inner else ""
        return f"sqrt({self.whole}{inner})"


class Angle(Real):
    """The angle θ in [0, π] whose chord is sin(θ/2).

    >>> Angle(Chord(fmpq(1, 3))), Angle(Chord(fmpq(1, 4))), Angle(Chord(fmpq(-1))).decimal(6)
    (acos(sqrt(1/3)), pi/3, '3.14159')
    """

    def __init__(self, chord: Chord) -> None:
        self.chord = chord

    def rational(self) -> fmpq | None:
        return fmpq(0) if self.chord.signed_square == 1 else None

    def ball(self) -> arb:
        return 2 * arb.atan2(self.chord.ball(), Chord(-self.chord.signed_square).ball())

    def compare(self, other: Real | fmpq) -> int:
        return self.chord.compare(other.chord) if isinstance(other, Angle) else super().compare(other)

    def __str__(self) -> str:
        square = self.chord.signed_square
        if (quarters := 4 * square).denominator == 1:
            names = "pi", "5*pi/6", "3*pi/4", "2*pi/3", "pi/2", "pi/3", "pi/4", "pi/6", "0"
            return names[int(quarters.numerator) + 4]
        root = rational_root(abs(square))
        return f"acos({'-' * (square < 0)}{f'sqrt({abs(square)})' if root is None else root})"


def nested_root(whole: fmpq, inner: fmpq) -> Number:
    """Return √(a ± √|b|). Equal numbers get the same form, so that equality is decided.

    >>> nested_root(fmpq(2), fmpq(-3)), nested_root(fmpq(6), fmpq(-4)), nested_root(fmpq(1, 2), fmpq(0))
    (sqrt(2 - sqrt(3)), 2, sqrt(1/2))
    """
    if (root := rational_root(abs(inner))) is None:
        return Chord(-4 * inner) if 2 * whole == 1 and 4 * abs(inner) < 1 else NestedRoot(whole, inner)
    square = whole + (root if inner > 0 else -root)
    if (value := rational_root(square)) is not None:
        return Rational.of(value)
    return Chord((1 - 2 * square) * abs(1 - 2 * square)) if square < 1 else NestedRoot(square, fmpq(0))


def root(square: Scalar) -> Number:
    """Return the square root of a rational, or of a function of the parameters."""
    return nested_root(square, fmpq(0)) if isinstance(square, fmpq) else square_root(public(square))


def turn(first: Scalar, both: Scalar, second: Scalar, measure: str) -> Number:
    """Measure how far apart two vectors point, from ⟨x, x⟩, ⟨x, y⟩ and ⟨y, y⟩.

    `measure` is "angle", "l2" for the distance between the unit vectors, or "half" for half of that. A zero
    vector stays zero, and is at a right angle to every other.
    """
    if not (first and second):
        apart = fmpq(bool(first or second))
        return Angle(Chord(1 - apart)) if measure == "angle" else public(apart / (1 + (measure == "half")))
    square = both * both / (first * second)
    if isinstance(square, fmpq) and (isinstance(both, fmpq) or not square):
        chord = Chord(square if both > 0 else -square)
        if measure == "l2":
            return nested_root(fmpq(2), -4 * chord.signed_square)
        return Angle(chord) if measure == "angle" else chord
    # Dividing through by ⟨x, x⟩ > 0 cancels the denominator that the three share.
    cosine = sympify(public(both / first)) / sqrt(sympify(public(second / first)))
    return acos(cosine) if measure == "angle" else sqrt(2 - 2 * cosine) / (1 + (measure == "half"))


def radicands(measure: str, distance: arb) -> list[arb]:
    """Enclose the rationals under the roots of a distance: its square, and the squared cosine of a `turn`."""
    square = distance * distance
    cosine = {"half": 1 - 2 * square, "l2": 1 - square / 2, "angle": distance.cos()}.get(measure)
    return [square] if cosine is None else [square, cosine * cosine]

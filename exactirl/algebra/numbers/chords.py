"""Half the distance between two unit vectors: √((1 − cos θ)/2), where cos² θ is rational."""

from flint import arb, fmpq

from exactirl.algebra.numbers.rationals import rational_root
from exactirl.algebra.numbers.reals import Real


class Chord(Real):
    """The number √((1 − cos θ)/2), held as the signed square cos θ·|cos θ|.

    >>> Chord(fmpq(0)), Chord(fmpq(1, 4)), Chord(fmpq(-1, 3)), Chord(fmpq(1, 3)).decimal(8)
    (sqrt(1/2), 1/2, sqrt((1 + sqrt(1/3))/2), '0.45970084')
    """

    def __init__(self, signed_square: fmpq) -> None:
        self.signed_square = signed_square

    @classmethod
    def between(cls, first: fmpq, both: fmpq, second: fmpq) -> Chord:
        """Make it from ⟨x, x⟩, ⟨x, y⟩ and ⟨y, y⟩. A zero vector stays zero when it is normalised."""
        if first and second:
            return cls(both * abs(both) / (first * second))
        return cls(fmpq(1, 4) if first or second else fmpq(1))

    def square(self) -> fmpq | None:
        """Return this number's square if that is rational."""
        root = rational_root(abs(self.signed_square))
        return None if root is None else (1 - (root if self.signed_square > 0 else -root)) / 2

    def rational(self) -> fmpq | None:
        square = self.square()
        return None if square is None else rational_root(square)

    def ball(self) -> arb:
        larger = 1 + arb(abs(self.signed_square)).sqrt()
        # 1 − cos = (1 − cos²)/(1 + cos) loses no digits when the angle is tiny.
        return ((arb(1 - self.signed_square) / larger if self.signed_square > 0 else larger) / 2).sqrt()

    def compare(self, other: Real | fmpq) -> int:
        if isinstance(other, Chord):
            return (self.signed_square < other.signed_square) - (self.signed_square > other.signed_square)
        return super().compare(other)

    def __str__(self) -> str:
        if (value := self.rational()) is not None:
            return str(value)
        if (square := self.square()) is not None:
            return f"sqrt({square})"
        return f"sqrt((1 {'-' if self.signed_square > 0 else '+'} sqrt({abs(self.signed_square)}))/2)"


def chord_ball(first: arb, both: arb, second: arb) -> arb:
    """Enclose the chord from enclosures of ⟨x, x⟩, ⟨x, y⟩ and ⟨y, y⟩, for vectors that are not 0."""
    return ((1 - both / (first * second).sqrt()) / 2).sqrt()

"""The standard STARC metric (Definition 44): √((1 − cos θ)/2), with θ the angle between canonical forms."""

from dataclasses import dataclass
from functools import cached_property, total_ordering
from typing import Any

from flint import arb, fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.rationals import DIGITS
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph
from exactirl.derivations.result import Result, exact, exact_and_decimal
from exactirl.mdp.model import Model
from exactirl.rewards.distances.canonical import GramBalls, LeastSquares, least_squares
from exactirl.rewards.pair import Pair


def chord(squares: LeastSquares, first: Vector, second: Vector) -> Chord:
    """Return the distance between two expected rewards, exactly."""
    (own, both), (_, other) = squares.gram([first, second])
    return Chord.between(own, both, other)


class EnclosedChord(Real):
    """The distance between two non-trivial rewards. Its digits are cheap; its exact form waits."""

    def __init__(self, model: Model, first: Vector, second: Vector) -> None:
        self._problem = least_squares(model), first, second
        self.gram = GramBalls(*self._problem)

    @cached_property
    def exact(self) -> Chord:
        return chord(*self._problem)

    def ball(self) -> arb:
        own, both, other = self.gram.balls()
        return ((1 - both / (own * other).sqrt()) / 2).sqrt()

    def compare(self, other: Real | fmpq) -> int:
        gap = self.ball() - (other.ball() if isinstance(other, Real) else arb(other))
        if gap > 0 or gap < 0:
            return 1 if gap > 0 else -1
        return self.exact.compare(other.exact if isinstance(other, EnclosedChord) else other)

    def __str__(self) -> str:
        return str(self.exact)


@total_ordering
@dataclass(frozen=True, eq=False, repr=False)
class Distance(Result):
    """A distance between two rewards. `str()` is its exact form; it converts and compares like `value`."""

    pair: Pair
    value: Number

    def decimal(self, digits: int = DIGITS) -> str:
        """Return certified digits."""
        return self.value.decimal(digits)

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        return exact(self.value)

    __repr__ = __str__

    def _sympy_(self) -> Any:
        from sympy import sympify

        return sympify(self.value, strict=True)

    def __eq__(self, other: object) -> bool:
        return bool(self.value == (other.value if isinstance(other, Distance) else other))

    def __lt__(self, other: Any) -> bool:
        return bool(self.value < (other.value if isinstance(other, Distance) else other))

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return self != 0

    def to_json(self) -> dict[str, Any]:
        left_out = list(self.pair.model.reachable.left_out)
        return {**exact_and_decimal(self.value), "metric": "starc", "unreachable": left_out}

    def summary(self) -> Document:
        return Document(
            "STARC distance between {} and {}".format(*self.pair.names),
            [
                Paragraph("d = ", self.value),
                Paragraph("0 means the same policy order, and 1 the opposite order (Definition 44)."),
                self.pair.model.reachable.note(),
            ],
        )

    def explain(self) -> Derivation:
        from exactirl.rewards.distances.starc_explanations import explain_distance

        return explain_distance(self)


def starc(pair: Pair) -> Distance:
    """Return the standard STARC distance of a rational pair, as an exact algebraic number."""
    return Distance(pair, chord(least_squares(pair.model), *pair.expected))

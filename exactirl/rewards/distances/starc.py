"""The standard STARC metric (Definition 44): √((1 − cos θ)/2), with θ the angle between canonical forms."""

from dataclasses import dataclass
from functools import partial, total_ordering
from typing import Any

lazy from sympy import sympify

from exactirl.algebra.numbers.chords import Chord, chord_ball
from exactirl.algebra.numbers.deferred import Deferred, resolved, settled, shown
from exactirl.algebra.numbers.rationals import DIGITS
from exactirl.algebra.scalars import Number, public
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph
from exactirl.derivations.result import Result, exact, exact_and_decimal
from exactirl.mdp.model import Model
from exactirl.rewards.distances.canonical import GramBalls, LeastSquares, least_squares
from exactirl.rewards.distances.occupancies import waits
from exactirl.rewards.distances.radicals import radicands
from exactirl.rewards.pair import Pair
lazy from exactirl.rewards.distances.starc_explanations import explain_distance


def chord(squares: LeastSquares, first: Vector, second: Vector) -> Chord:
    """Return the distance between two expected rewards, exactly."""
    (own, both), (_, other) = squares.gram([first, second])
    return Chord.between(own, both, other)


class EnclosedChord(Deferred):
    """The distance between two non-trivial rewards. Its digits are cheap; its exact form waits."""

    def __init__(self, model: Model, first: Vector, second: Vector) -> None:
        squares = least_squares(model)
        self.gram = gram = GramBalls(squares, first, second)
        super().__init__(
            lambda: chord_ball(*gram.balls()),
            lambda: chord(squares, first, second),
            partial(radicands, "half"),
        )


@total_ordering
@dataclass(frozen=True, eq=False, repr=False)
class Distance(Result):
    """A distance between two rewards. `str()` is its exact form; it converts and compares like `value`.

    In a large model `number` is deferred, so that digits and comparisons need no exact form.
    """

    pair: Pair
    number: Number

    @property
    def value(self) -> Number:
        """The exact number."""
        return public(resolved(self.number))

    def decimal(self, digits: int = DIGITS) -> str:
        """Return certified digits."""
        return settled(self.number).decimal(digits)

    def __float__(self) -> float:
        return float(settled(self.number))

    def __str__(self) -> str:
        return exact(self.value)

    __repr__ = __str__

    def _sympy_(self) -> Any:
        return sympify(self.value, strict=True)

    def __eq__(self, other: object) -> bool:
        return bool(self.number == (other.number if isinstance(other, Distance) else other))

    def __lt__(self, other: Any) -> bool:
        return bool(self.number < (other.number if isinstance(other, Distance) else other))

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return self != 0

    def to_json(self) -> dict[str, Any]:
        left_out = list(self.pair.model.reachable.left_out)
        return {**exact_and_decimal(self.value), "metric": "starc", "unreachable": left_out}

    def _stated(self) -> Paragraph:
        if isinstance(number := shown(self.number), str):
            return Paragraph(f"d {number}. The digits are certified; --json has the long exact form.")
        return Paragraph("d = ", number)

    def summary(self) -> Document:
        return Document(
            "STARC distance between {} and {}".format(*self.pair.names),
            [
                self._stated(),
                Paragraph("0 means the same policy order, and 1 the opposite order (Definition 44)."),
                self.pair.model.reachable.note(),
            ],
        )

    def explain(self) -> Derivation:
        return explain_distance(self)


def starc(pair: Pair) -> Distance:
    """Return the standard STARC distance of a rational pair, as an exact algebraic number."""
    if not waits(pair.model.reachable.process, *pair.expected):
        return Distance(pair, chord(least_squares(pair.model), *pair.expected))
    if pair.alignment.oblique:
        return Distance(pair, EnclosedChord(pair.model, *pair.expected))
    return Distance(pair, Chord.between(*pair.alignment.gram()))

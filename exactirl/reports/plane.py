"""The plane that the canonical forms of two rewards span."""

from dataclasses import dataclass
from math import atan2, sqrt

import numpy as np
from flint import fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.vectors import Floats
from exactirl.errors import InputError
from exactirl.mdp.model import Model, RewardLike
from exactirl.reports.shading import require_numbers
from exactirl.rewards.distances.canonical import least_squares
from exactirl.rewards.pair import Pair


@dataclass(frozen=True)
class Plane:
    """A pair of rewards, with ⟨c₁, c₁⟩, ⟨c₁, c₂⟩ and ⟨c₂, c₂⟩ for their standard canonical forms."""

    pair: Pair
    own: fmpq
    both: fmpq
    other: fmpq

    @staticmethod
    def of(what: str, model: Model, first: RewardLike, second: RewardLike) -> "Plane":
        """Measure two rewards; if neither is named, the first and the next one with another order."""
        if first is None and second is None and len(model.rewards) > 1:
            one, *others = model.rewards
            planes = (Plane.of(what, model, one, other) for other in others)
            return next((plane for plane in planes if plane.distance != 0), None) or Plane.of(
                what, model, one, others[0]
            )
        if first is None or second is None:
            raise InputError(f"{what} needs two rewards")
        require_numbers(what, model, first, second)
        pair = Pair.of(model, first, second)
        (own, both), (_, other) = least_squares(model).gram([each.reduced() for each in pair.expected])
        return Plane(pair, own, both, other)

    @property
    def distance(self) -> Chord:
        return Chord.between(self.own, self.both, self.other)

    @property
    def angle(self) -> float:
        """The angle from c₁ to c₂, or 0 if either is 0."""
        if not (self.own and self.other):
            return 0
        square = self.both**2 / (self.own * self.other)
        return atan2(sqrt(float(1 - square)), sqrt(float(square)) * (1 if self.both > 0 else -1))

    @property
    def units(self) -> Floats:
        """The normalised forms, with the first along the x-axis. A trivial reward has 0."""
        turns = np.array([0, self.angle])
        return np.column_stack([np.cos(turns), np.sin(turns)]) * [[bool(self.own)], [bool(self.other)]]

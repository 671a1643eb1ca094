"""The plane that the canonical forms of two rewards span."""

from dataclasses import dataclass
from math import atan2
from typing import Any

import numpy as np
from flint import ctx

from exactirl.algebra.numbers.deferred import settled
from exactirl.algebra.numbers.reals import ball_of
from exactirl.algebra.vectors import Floats
from exactirl.errors import InputError
from exactirl.mdp.model import Model, RewardLike
from exactirl.reports.shading import require_numbers
from exactirl.rewards.distances.starc import starc
from exactirl.rewards.pair import Pair


@dataclass(frozen=True)
class Plane:
    """A pair of rewards with their standard distance, which in a large model may be known by its digits."""

    pair: Pair
    distance: Any

    @staticmethod
    def of(what: str, model: Model, first: RewardLike, second: RewardLike) -> Plane:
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
        return Plane(pair, settled(starc(pair).number))

    @property
    def trivial(self) -> tuple[bool, bool]:
        """Whether each canonical form is 0."""
        return self.pair.alignment.trivial

    @property
    def angle(self) -> float:
        """The angle from c₁ to c₂, or 0 if either is 0."""
        if any(self.trivial):
            return 0
        with ctx.workprec(128):  # in floats, nearly opposite rewards would be opposite
            sine = ball_of(self.distance)
            return 2 * atan2(float(sine), float((1 - sine * sine).nonnegative_part().sqrt()))

    @property
    def units(self) -> Floats:
        """The normalised forms, with the first along the x-axis. A trivial reward has 0."""
        turns = np.array([0, self.angle])
        return np.column_stack([np.cos(turns), np.sin(turns)]) * ~np.array(self.trivial)[:, None]

"""Two rewards in one model: what every comparison starts from."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactirl.algebra.scalars import Scalar, sign
from exactirl.algebra.vectors import Vector
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.policy import Policy
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.rewards.equivalence.order import Scaling, find_scaling


class Alignment(NamedTuple):
    """Which rewards are `trivial`; and if neither is, the c of either sign with r₂ = c·r₁ + MΦ, or None."""

    trivial: tuple[bool, bool]
    ratio: Scalar | None = None

    @property
    def oblique(self) -> bool:
        """Whether the canonical forms span a plane."""
        return self.ratio is None and not any(self.trivial)

    def gram(self) -> tuple[fmpq, fmpq, fmpq]:
        """Return ⟨x, x⟩, ⟨x, y⟩ and ⟨y, y⟩ of the canonical forms at length 1, if they are not oblique."""
        return fmpq(not self.trivial[0]), fmpq(sign(self.ratio or 0)), fmpq(not self.trivial[1])


@dataclass(frozen=True, eq=False)
class Pair:
    """The rewards R₁ and R₂, and what to call them."""

    model: Model
    first: Reward
    second: Reward
    names: tuple[str, str]

    @staticmethod
    def of(model: Model, first: RewardLike, second: RewardLike) -> Pair:
        names = model.reward_name(first, "R₁"), model.reward_name(second, "R₂")
        return Pair(model, model.reward(first), model.reward(second), names)

    @cached_property
    def expected(self) -> tuple[Vector, Vector]:
        """The two expected rewards, on the reachable choices."""
        model, choices = self.model, self.model.reachable.choices
        return model.expected(self.first)[choices], model.expected(self.second)[choices]

    @cached_property
    def alignment(self) -> Alignment:
        """The coincidences that digits alone could never confirm."""
        process, (first, second) = self.model.reachable.process, self.expected
        found = find_scaling(process, first, second)
        if isinstance(found, Scaling):
            trivial = Estimate(Chain.uniform(process), first).witness() is None
            return Alignment((trivial, trivial), None if trivial else found.scale)
        if None in found.pivots or found.other is not None:
            return Alignment((found.pivots[0] is None, found.pivots[1] is None))
        found = find_scaling(process, first, -second)
        return Alignment((False, False), -found.scale if isinstance(found, Scaling) else None)

    def by_state(self, values: Vector) -> ByState:
        """Extend values on the reachable states to all states, by 0."""
        layout = self.model.layout
        return ByState(layout, values.placed(self.model.reachable.live, len(layout.live)))

    def policy(self, probabilities: Vector) -> Policy:
        """Extend a policy on the reachable choices to all states, by their first actions."""
        model, part = self.model, self.model.reachable
        if not part.left_out:
            return Policy(model.layout, probabilities)
        elsewhere = np.delete(model.process.starts[:-1], part.live)
        vector = probabilities.placed(part.choices, model.layout.size)
        return Policy(model.layout, vector + Policy.taking(model.layout, elsewhere).vector)

"""The conditions that optimal actions (for some ψ) and optimal values put on the members of a class."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exactirl.algebra.indices import Mask
from exactirl.algebra.scalars import Number, public
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.classes import RewardClass
from exactirl.ambiguity.partitions import OptimalActions, OptimalValues
from exactirl.derivations.result import exact


class Inequality(NamedTuple):
    """r(state, action) + Σ potential[s]·ψ(s) stands in `relation` to `bound`, in the numbered `source`."""

    source: int
    state: str
    action: str
    potential: dict[str, Number]
    relation: str
    bound: Number

    def to_json(self) -> dict[str, Any]:
        potential = {state: exact(weight) for state, weight in self.potential.items()}
        return self._asdict() | {"potential": potential, "bound": exact(self.bound)}


class Inequalities:
    """One for each choice in each of the numbered `sources`. A bound is as long as V*, so each waits."""

    def __init__(self, rewards: RewardClass) -> None:
        self._rewards, self._choices = rewards, rewards.setting.models[0].layout.size
        # A drawn reward's optimal actions would change with the parameters.
        given = rewards.setting.reward is not None
        self.sources = [
            (number, partition)
            for number, partition in enumerate(rewards.partitions, 1)
            if isinstance(partition, OptimalActions | OptimalValues)
            and (given or partition.model.process.rational)
        ]

    def __len__(self) -> int:
        return len(self.sources) * self._choices

    @cached_property
    def _observed(self) -> list[Mask | Vector]:
        reward = self._rewards.reward
        return [
            p.seen(reward) if isinstance(p, OptimalActions) else p.values(reward) for _, p in self.sources
        ]

    def at(self, place: int) -> Inequality:
        which, choice = divmod(place, self._choices)
        (number, partition), observed = self.sources[which], self._observed[which]
        layout, row = partition.model.layout, partition.model.process.shaping.row(choice)
        if isinstance(observed, Vector):
            bound = -(Vector.of(row.values()) @ observed[np.array(list(row))])
            return Inequality(number, *layout.label(choice), {}, "≤", public(bound))
        potential = {layout.states[layout.live[k]]: public(entry) for k, entry in row.items()}
        relation = "=" if observed[choice] else "<"
        return Inequality(number, *layout.label(choice), potential, relation, public(0))

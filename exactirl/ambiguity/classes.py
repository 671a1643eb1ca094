"""The class of rewards that several sources cannot tell apart, within a subspace.

The classes of all objects but V* are convex and open in their own span, and all hold the reward itself. So
the dimension of their intersection is that of the intersection of their spans, and needs no linear program.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_
from random import Random

import numpy as np

from exactirl.ambiguity.partitions import Affine, OptimalActions, OptimalValues, Partition, Rays
from exactirl.ambiguity.settings import Setting
from exactirl.errors import InputError
from exactirl.mdp.reward import Reward
from exactirl.rewards.spaces import named as spaces
from exactirl.rewards.spaces.subspaces import Subspace

_SPREAD = 10**9
"""A generic reward is drawn with integer coordinates up to this size."""


@dataclass(frozen=True, eq=False)
class RewardClass:
    """The class of the setting's reward, or of a generic one drawn with this seed."""

    setting: Setting
    seed: int = 0

    @staticmethod
    def of(setting: Setting) -> RewardClass:
        found = RewardClass(setting)
        if setting.reward is not None:
            if setting.reward not in setting.space:
                raise InputError(f"the reward does not lie in the subspace {setting.space.name}")
        elif len(found.partitions) > 1 and found._of(Rays):
            # A special draw can only make the class larger.
            return min(found, RewardClass(setting, 1), key=lambda each: each.inner.dimension)
        return found

    @cached_property
    def partitions(self) -> list[Partition]:
        return [partition for _, partition in self.setting.sources]

    def _of(self, kind: type) -> list:
        return [partition for partition in self.partitions if isinstance(partition, kind)]

    @property
    def linear(self) -> bool:
        """Whether every class is a translate of one subspace."""
        return self._of(Affine) == self.partitions

    @cached_property
    def reward(self) -> Reward:
        """The given reward, or a draw that no order finds trivial unless it finds them all so."""
        if self.setting.reward is not None:
            return self.setting.reward
        random = Random(self.seed)
        draws = iter(lambda: self.setting.space.sample(random, _SPREAD), None)
        return next(draw for draw in draws if not any(draw in rays.invariant for rays in self._avoided))

    @cached_property
    def _avoided(self) -> list[Rays]:
        """The orders that do not find a generic reward trivial."""
        return [rays for rays in self._of(Rays) if not self.setting.space <= rays.invariant]

    def _common(self, parts: Iterable[Subspace]) -> Subspace:
        return reduce(and_, parts, self.setting.space)

    @cached_property
    def lines(self) -> Subspace:
        """What can be added to any reward, in any amount."""
        return self._common(partition.invariant for partition in self.partitions)

    @cached_property
    def _convex(self) -> Subspace:
        """The directions that all sources but V* leave."""
        if self.linear:
            return self.lines
        partitions = [p for p in self.partitions if not isinstance(p, OptimalValues)]
        if self.setting.reward is not None:
            return self._common(p.directions(self.reward) for p in partitions)
        # Finitely many cones of optimal actions cover the space, so that of a generic reward is open in it.
        return self._common(
            p.invariant.extended(lambda: self.reward) if p in self._avoided else p.invariant
            for p in partitions
            if not isinstance(p, OptimalActions)
        )

    @cached_property
    def inner(self) -> Subspace:
        """The directions in which the reward can move both ways. Without V*, they span the class."""
        return reduce(and_, map(self._piece, self._of(OptimalValues)), self._convex)

    def _piece(self, values: OptimalValues) -> Subspace:
        if self.setting.reward is not None:
            return values.directions(self.reward)
        # A tie that a generic reward has is one that the whole subspace has, so it need not be asked for.
        model = values.model
        first = model.process.best(values.seen(self.reward).astype(np.int64))
        return values.fixing(np.isin(np.arange(model.layout.size), first))

    @cached_property
    def outer(self) -> Subspace:
        """A subspace that holds the difference of any two members."""
        # V* is linear along the shapings, and is one-to-one on the rewards of the state alone.
        flat = (self._convex <= spaces.trivial(p.model, everywhere=True) for p in self._of(OptimalValues))
        return self.inner if all(flat) or self.graph == 0 else self._convex

    @cached_property
    def graph(self) -> int | None:
        """The dimension, if one V* is observed and any reward of the state alone may be added.

        Exactly one such reward restores V* after any change, so V* takes away one dimension a state.
        """
        values = self._of(OptimalValues)
        if len(values) == 1 and spaces.state(values[0].model) <= self._convex:
            return self._convex.dimension - values[0].model.process.size
        return None

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The least and the greatest that the dimension can be."""
        if self.graph is not None:
            return self.graph, self.graph
        # A generic value of V* is not taken on any piece of lower rank than the reward's own.
        return self.inner.dimension, (self.inner if self.setting.reward is None else self.outer).dimension

    @cached_property
    def shape(self) -> str:
        if self.outer.dimension == self.lines.dimension:
            return "affine space"
        if not self._of(OptimalValues):
            return "cone" if all(partition.conic for partition in self.partitions) else "polyhedron"
        whole = (
            len(self.partitions) == 1 and spaces.state_action(self.setting.models[0]) <= self.setting.space
        )
        return "union of cones" if whole else "union of polyhedra"

    @cached_property
    def identified(self) -> bool | None:
        """Whether the class is one reward, or one up to a constant where a constant changes no order."""
        if self.bounds[0] > 1:
            return False
        if not self.outer.dimension:
            return True
        models = self.setting.models
        constants = spaces.shift(models[0])
        if not all(constants <= spaces.trivial(model) for model in models):
            constants = spaces.nothing(models[0])
        return True if self.outer <= constants else None if self.inner <= constants else False

    @cached_property
    def transfer(self) -> tuple[bool | None, Reward | None]:
        """Whether all members order the target's policies alike; if not, a direction that shows it."""
        assert self.setting.target is not None
        harmless = spaces.trivial(self.setting.target)
        if (direction := self.lines.outside(harmless)) is not None:
            return False, direction
        if self.linear or self.outer <= harmless:
            return True, None
        multiples = harmless.through(self.reward)
        if (direction := self.inner.outside(multiples)) is not None:
            return False, direction
        # Every member is now c·R in the target, if the class has no other piece. It remains that c > 0.
        ray = self.shape == "cone" and self.outer.dimension == self.lines.dimension + 1
        signed = ray or any(p.conic and spaces.trivial(p.model) == harmless for p in self.partitions)
        return (True if signed and self.outer <= multiples else None), None

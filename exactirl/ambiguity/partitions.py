"""Invariance partitions Am(f) (Definition 2), by the shape of their classes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from exactirl.algebra.indices import Mask
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.relations import advantages
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimise
from exactirl.rewards.all_dynamics.verdict import order_under_all_dynamics
from exactirl.rewards.spaces.named import redistribution
from exactirl.rewards.spaces.subspaces import Subspace
from exactirl.rewards.spaces.transformations import optimal


@dataclass(frozen=True, eq=False)
class Partition(ABC):
    """`invariant` is the subspace of all X with f(R + X) = f(R) for every R."""

    model: Model
    invariant: Subspace

    conic: ClassVar[bool] = False
    """Whether positive scaling keeps every class."""

    @abstractmethod
    def same(self, first: Reward, second: Reward) -> bool:
        """Tell whether two rewards lie in one class."""

    @abstractmethod
    def directions(self, reward: Reward) -> Subspace:
        """Return the X for which R + εX stays in R's class for all small ε, of either sign."""


class Affine(Partition):
    """The classes are R + `invariant`."""

    def same(self, first: Reward, second: Reward) -> bool:
        return second - first in self.invariant

    def directions(self, reward: Reward) -> Subspace:
        return self.invariant


class Rays(Partition):
    """The classes are {cR : c > 0} + `invariant`."""

    conic = True

    def same(self, first: Reward, second: Reward) -> bool:
        return self.invariant.scale(first, second) is not None

    def directions(self, reward: Reward) -> Subspace:
        return self.invariant.through(reward)


class AllDynamicsOrder(Rays):
    """≡_Ω. Its classes are those of scaling and shaping, but for rewards that live on one choice, or that
    always favour one side of a model's single decision. `directions` is right only for the others."""

    def same(self, first: Reward, second: Reward) -> bool:
        # A shaping is equivalent to shapings alone, which holds with parameters too.
        if (first in self.invariant) != (second in self.invariant):
            return False
        return bool(order_under_all_dynamics(self.model, first, second))


@dataclass(frozen=True, eq=False)
class OptimalActions(Partition):
    """The optimal actions of all states, of the reachable ones, or of those that optimal policies visit.

    A class is the cone where, for some ψ, r + Mψ is 0 on the choices seen to be optimal and negative on the
    rest. A state that is not seen adds nothing, since raising ψ there makes all its rows negative.
    """

    scope: Literal["all", "reachable", "visited"]

    conic = True

    def seen(self, reward: Reward) -> Mask:
        """Return the optimal choices of the states in scope."""
        process, best = self.model.process, optimal(self.model, reward)
        if self.scope == "all":
            return best
        walked = process if self.scope == "reachable" else process.keeping(np.flatnonzero(best))
        starts = np.flatnonzero(self.model.initial[self.model.layout.live].nonzero())
        return best & walked.reach(starts)[process.owner]

    def same(self, first: Reward, second: Reward) -> bool:
        return bool((self.seen(first) == self.seen(second)).all())

    def directions(self, reward: Reward) -> Subspace:
        return advantages(self.model, np.flatnonzero(self.seen(reward))).named("the span of the cone")


class OptimalValues(Partition):
    """V*. A class has r + MV* ≤ 0, with an equality in each state: one cone for each deterministic policy."""

    def seen(self, reward: Reward) -> Mask:
        """Return the optimal choices, which say in which cones a reward lies."""
        return optimal(self.model, reward)

    def values(self, reward: Reward) -> Vector:
        return optimise(self.model.process, self.model.expected(reward)).values

    def same(self, first: Reward, second: Reward) -> bool:
        return self.values(first) == self.values(second)

    def directions(self, reward: Reward) -> Subspace:
        return self.fixing(self.seen(reward))

    def fixing(self, choices: Mask) -> Subspace:
        """Return the rewards whose mean is 0 at these choices."""
        return redistribution(self.model, np.flatnonzero(choices)).named("the span of R's cone")

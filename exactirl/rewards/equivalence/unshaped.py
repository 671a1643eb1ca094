"""Rewards up to potential shaping on all triples: a normal form that needs no transition function."""

from functools import cached_property
from itertools import product

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.mdp.reward import Reward
from exactirl.rewards.pair import Pair


class Unshaped:
    """Each reward as a shaping, plus a rest that is 0 from one choice to the live states."""

    def __init__(self, pair: Pair, choice: int) -> None:
        layout, gamma = pair.model.layout, pair.model.gamma
        self.potentials: list[Vector] = []
        self.rests: list[Reward] = []
        for reward in (pair.first, pair.second):
            paid = payments(reward, choice)
            here = paid[layout.state_of[choice]] / (gamma - 1)
            potential = (paid[layout.live] + Vector.full(len(layout.live), here)) / gamma
            self.potentials.append(potential)
            self.rests.append(
                reward - Reward.shaping(layout, potential.placed(layout.live, len(paid)), gamma)
            )
        self.first_support = self.rests[0].support()

    @cached_property
    def paying(self) -> Indices:
        """The choices on which either rest is not 0."""
        return np.flatnonzero(self.first_support | self.rests[1].support())

    @cached_property
    def proportion(self) -> tuple[Scalar | None, list[tuple[int, int]]]:
        """The c with rest₂ = c·rest₁ if there is one, and triples that show their rank."""
        first, second = self.rests
        if not (pivots := _paying_triple(first, self.first_support)):
            pivots = _paying_triple(second, second.support())
            return None if pivots else fmpq(1), pivots
        [(choice, arrival)] = pivots
        scale = payments(second, choice)[arrival] / payments(first, choice)[arrival]
        more = _paying_triple(left := second - first * scale, left.support())
        return None if more else scale, pivots + more

    def spread(self) -> list[tuple[int, int]]:
        """Return triples that show two choices to pay."""
        return [
            (choice, arrival)
            for choice, rest in product(self.paying[:2].tolist(), self.rests)
            for arrival in np.flatnonzero(payments(rest, choice).nonzero())[:1].tolist()
        ]


def payments(reward: Reward, choice: int) -> Vector:
    """Return what one choice pays on arrival in each state."""
    size = len(reward.layout.states)
    return reward.at(np.full(size, choice), np.arange(size))


def _paying_triple(reward: Reward, support: Mask) -> list[tuple[int, int]]:
    choices = np.flatnonzero(support)[:1].tolist()
    return [(choice, int(payments(reward, choice).nonzero().argmax())) for choice in choices]

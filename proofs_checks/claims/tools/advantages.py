"""Signs and ratios of the advantages under a policy, without the long exact values where that can be done.

Enclosures prove that a number is not 0. A ratio is guessed as a short fraction c, and proved by solving for
r₂ − c·r₁, whose values are as short as the potential. The checks must not rely on the engine's own method.
"""

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.numbers.rationals import simplest_between
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.systems import Approximation
from exactirl.algebra.vectors import Vector
from proofs_checks.claims.tools.linear import Row, plus, ratio, signs
from proofs_checks.claims.tools.packed import vector_of
from proofs_checks.claims.tools.tabular import MDP, Memory

_ROUNDS = 3
"""Each doubles the digits of the enclosures, from about 15. After these the exact values decide."""


class Advantages:
    """The advantages of mean rewards under one policy. They are 0 just for the mean of a shaping."""

    def __init__(self, mdp: MDP, policy: Row) -> None:
        self.mdp, self.policy = mdp, policy
        self.values = Memory(lambda mean: mdp.values(policy, mean))
        self._rough = Memory(
            lambda mean: Approximation(mdp.sparse_system(policy), vector_of(mdp.averaged(policy, mean)))
        )

    def exact(self, mean: Row) -> Row:
        return self.mdp.advantages(mean, self.values(mean))

    def _enclosed(self, mean: Row) -> tuple[Vector, fmpq]:
        """Return the advantages to within a radius. V is within ‖residual‖∞/(1 − γ), and counts twice."""
        found = self._rough(mean)
        radius = 2 * found.residual.bound() / (1 - self.mdp.gamma)
        return vector_of(mean) + self.mdp.steps @ found.solution, radius

    def vanish(self, mean: Row) -> bool:
        """Decide whether every advantage is 0."""
        if self.mdp.large:
            near, radius = self._enclosed(mean)
            if abs(near[near.pivot()]) > radius:
                return False
        return not any(self.exact(mean))

    def signs(self, mean: Row) -> list[int]:
        """Return the signs of the advantages. That of a sure action is 0, and needs no digits."""
        sure = np.array([chance == 1 for chance in self.policy])
        for _ in range(_ROUNDS * self.mdp.large):
            near, radius = self._enclosed(mean)
            if (sure | abs(near).at_least(2 * radius)).all():
                return (near.signs() * ~sure).tolist()
            self._rough(mean).refine()
        return signs(self.exact(mean))

    def ratio(self, first: Row, second: Row) -> Scalar | None:
        """Return the c with A₂ = c·A₁: 1 if both are 0, and None if there is none."""
        for _ in range(_ROUNDS * self.mdp.large):
            progress.report("comparing the advantages of two rewards")
            (one, error), (two, other_error) = self._enclosed(first), self._enclosed(second)
            x, y = one[pivot := one.pivot()], two[pivot]
            if abs(x) > 2 * error:
                # Only a c within `slack` of y/x fits at the pivot.
                slack = (other_error + abs(y / x) * error) / (abs(x) - error)
                rest, allowed = two - one * (y / x), other_error + abs(y / x) * error
                if abs(rest[rest.pivot()]) > allowed + slack * (one.bound() + error):
                    return None
                guess = simplest_between(y / x - slack, y / x + slack) if slack else y / x
                if self.vanish(plus(second, first, -guess)):
                    return guess
            elif self.vanish(first):
                return fmpq(1) if self.vanish(second) else None
            for mean in first, second:
                self._rough(mean).refine()
        return ratio(self.exact(first), self.exact(second))

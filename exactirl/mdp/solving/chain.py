"""The Markov chain of one policy: its values and visits, exactly or within a proved radius."""

from functools import cached_property

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.numbers.intervals import Interval
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.systems import Approximation, System
from exactirl.algebra.vectors import Vector
from exactirl.mdp.process import Process


class Chain:
    """A process under a policy. With Π the N × C matrix of the policy, I − γP is −ΠM."""

    def __init__(self, process: Process, policy: Vector | Indices) -> None:
        """`policy` is the probability of every choice, or the one choice of every state."""
        self.process, self._policy = process, policy
        if isinstance(policy, Vector):
            self.system = System(-self.mixing, process.shaping)
        else:
            self.system = System(-process.shaping.take(policy))

    @cached_property
    def mixing(self) -> Matrix:
        """The matrix Π."""
        process, policy, size = self.process, self._policy, len(self.process.owner)
        if isinstance(policy, Vector):
            return Matrix.at(process.owner, np.arange(size), policy, (process.size, size))
        return Matrix.selecting(policy, size)

    def paid(self, expected: Vector) -> Vector:
        """Return Πr, what the policy is paid in each state."""
        return self.mixing @ expected if isinstance(self._policy, Vector) else expected[self._policy]

    @staticmethod
    def uniform(process: Process) -> Chain:
        """Return the chain of the uniform policy. A rational process keeps it, with its factors."""
        known = vars(process) if process.rational else {}
        if "uniform_chain" not in known:
            known["uniform_chain"] = Chain(process, process.uniform())
        return known["uniform_chain"]

    def values(self, expected: Vector) -> Vector:
        """Return V, the solution of V = Πr + γPV."""
        return self.system.solve(self.paid(expected))

    def visits(self, initial: Vector) -> Vector:
        """Return the discounted visits d to each state, the solution of d = μ₀ + γPᵀd."""
        return self.system.T.solve(initial)

    def occupancy(self, initial: Vector) -> Vector:
        """Return the discounted number of times that each choice is made."""
        return self.mixing.T @ self.visits(initial)


class Estimate:
    """The `values` and `advantages` of a reward under a chain, each within `radius` of the truth."""

    values: Vector
    advantages: Vector
    radius: Scalar

    def __init__(self, chain: Chain, expected: Vector) -> None:
        self._process, self._expected = chain.process, expected
        self._approximation = Approximation(chain.system, chain.paid(expected))
        self._update()

    def refine(self) -> None:
        """Shrink the radius. After enough calls it is 0."""
        if self.radius:
            self._approximation.try_short(self.radius)
            self._approximation.refine()
            self._update()

    def _update(self) -> None:
        approximation, process = self._approximation, self._process
        self.values = approximation.solution
        self.advantages = self._expected + process.shaping @ self.values
        # ‖(I − γP)⁻¹‖∞ ≤ 1/(1 − γ), and ‖M‖∞ < 2.
        exact = approximation.exact
        self.radius = fmpq(0) if exact else 2 * approximation.residual.bound() / (1 - process.discount)

    def advantage(self, choice: int) -> Interval:
        return Interval(self.advantages[choice], self.radius)

    def mean_value(self, initial: Vector) -> Interval:
        """Enclose J, for a start distribution over the live states."""
        return Interval(initial @ self.values, self.radius)

    def signs(self) -> Indices:
        """Return the sign of each advantage, and 0 also where it is not yet known."""
        signs = self.advantages.signs()
        return signs * abs(self.advantages).at_least(2 * self.radius) if self.radius else signs

    def witness(self) -> int | None:
        """Return a choice whose advantage is not 0, or None if the reward is trivial."""
        while not self.advantage(pivot := self.advantages.pivot()).excludes_zero():
            if not self.radius:
                return None
            self.refine()
        return pivot

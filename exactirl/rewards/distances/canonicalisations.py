"""Canonicalisation functions (Definition 32), on the reachable choices.

Each has the form c(R)(s, a, s′) = u(s, a)·k(s, a, s′). The mean u = r + MΦ is linear in R. The *profile* k
has mean 1 under τ and does not depend on R. So every norm of c(R) is a weighted norm of u.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from flint import ctx, fmpq

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, located, needs_numbers, quoted
from exactirl.mdp.model import Model, PolicyLike, RewardLike
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.rewards.distances.canonical import LeastSquares, Projection, least_squares
from exactirl.rewards.distances.occupancies import waits


class Canonicalisation(ABC):
    """A canonicalisation c, with the weights of the L2 norm. The vectors are over the reachable choices."""

    def __init__(self, model: Model, weights: RewardLike) -> None:
        self.model, self.part, self.weighted = model, model.reachable, weights is not None
        with located("weights"):
            self.weights = Reward.constant(model.layout, 1) if weights is None else model.reward(weights)
            self.least_weight = _least(self.weights, self.part.choices) if self.weighted else fmpq(1)

    @abstractmethod
    def potential(self, expected: Vector) -> Vector:
        """Return the Φ for which r + MΦ is the mean of c(R)."""

    @abstractmethod
    def estimate(self, expected: Vector) -> Estimate | Projection:
        """Return Φ as `values` and the mean as `advantages`, each within a `radius` that can be refined."""

    @abstractmethod
    def reward(self, mean: Vector) -> Reward:
        """Return the canonical reward with this mean. It is 0 on the choices that no policy reaches."""

    @property
    @abstractmethod
    def profile(self) -> tuple[Indices, Indices | None, Vector]:
        """The choice, the next state and the value of each k that is not 0. None stands for all states."""

    @property
    @abstractmethod
    def sums(self) -> Vector:
        """Σ k over the next states."""

    @property
    @abstractmethod
    def peaks(self) -> Vector:
        """max k over the next states."""

    @property
    @abstractmethod
    def squares(self) -> Vector:
        """Σ weight·k² over the next states."""

    def inner(self, first: Form, second: Form) -> Scalar:
        """Return the inner product of two canonical forms."""
        return first.mean @ (self.squares * second.mean)


class Form:
    """The canonical form of one reward. Its parts are computed when they are needed."""

    def __init__(self, canonicalisation: Canonicalisation, reward: Reward) -> None:
        self.canonicalisation, self.part = canonicalisation, canonicalisation.part
        self.expected = canonicalisation.model.expected(reward)[self.part.choices]
        self.waits = not canonicalisation.model.parameters and waits(self.part.process, self.expected)

    @cached_property
    def potential(self) -> Vector:
        return self.canonicalisation.potential(self.expected)

    @cached_property
    def mean(self) -> Vector:
        return self.expected + self.part.process.shaping @ self.potential

    @cached_property
    def square(self) -> Scalar:
        """The square of its L2 norm."""
        return self.canonicalisation.inner(self, self)

    @cached_property
    def _estimate(self) -> Estimate | Projection:
        return self.canonicalisation.estimate(self.expected)

    @cached_property
    def _size(self) -> fmpq:
        return self.expected.bound()

    def estimate(self) -> Estimate | Projection:
        """Return the potential and the mean to FLINT's working precision, relative to the reward's size."""
        while self._estimate.radius * 2**ctx.prec > self._size:
            self._estimate.refine()
        return self._estimate


class Minimal(Canonicalisation):
    """The shortest equivalent reward in a weighted L2 norm. Its profile is proportional to τ/weight."""

    @cached_property
    def _leaning(self) -> tuple[Matrix, Vector]:
        """τ, and the entries of τ/weight."""
        chances = self.model.transitions.take(self.part.choices)
        return chances, chances.entries / self.weights.at(self.part.choices[chances.rows], chances.columns)

    @cached_property
    def problem(self) -> LeastSquares:
        if not self.weighted:
            return least_squares(self.model)
        chances, leaning = self._leaning
        weights = (chances.entries * leaning).sums(chances.starts).reciprocal()
        return LeastSquares(self.part.process, weights, self.least_weight)

    @cached_property
    def _profile(self) -> Vector:
        chances, leaning = self._leaning
        return leaning * self.squares[chances.rows]

    def potential(self, expected: Vector) -> Vector:
        return self.problem.potential(expected)

    def estimate(self, expected: Vector) -> Projection:
        return Projection(self.problem, expected)

    def reward(self, mean: Vector) -> Reward:
        chances, entries = self._leaning[0], self._profile * mean[self._leaning[0].rows]
        paid = Matrix.at(
            self.part.choices[chances.rows], chances.columns, entries, self.model.transitions.shape
        )
        return Reward.of(self.model.layout, on_triple=paid)

    @property
    def profile(self) -> tuple[Indices, Indices, Vector]:
        return self._leaning[0].rows, self._leaning[0].columns, self._profile

    @cached_property
    def sums(self) -> Vector:
        return self._profile.sums(self._leaning[0].starts)

    @cached_property
    def peaks(self) -> Vector:
        return self._profile.maxima(self._leaning[0].starts)

    @property
    def squares(self) -> Vector:
        return self.problem.weights

    def inner(self, first: Form, second: Form) -> Scalar:
        # Canonical forms are orthogonal to shapings, so one factor can stay short.
        return self.problem.inner(first.mean, second.expected)


class Levelling(Canonicalisation):
    """Value-adjusted levelling: the advantage under a policy, paid whatever the next state."""

    def __init__(self, model: Model, weights: RewardLike, policy: PolicyLike) -> None:
        super().__init__(model, weights)
        self.policy = model.policy(policy)
        self.policy_name = f"the policy {quoted(policy)}" if isinstance(policy, str) else "the given policy"
        self.chain = Chain(self.part.process, self.policy.vector[self.part.choices])

    def potential(self, expected: Vector) -> Vector:
        return self.chain.values(expected)

    def estimate(self, expected: Vector) -> Estimate:
        return Estimate(self.chain, expected)

    def reward(self, mean: Vector) -> Reward:
        return Reward.of(self.model.layout, mean.placed(self.part.choices, self.model.layout.size))

    @property
    def profile(self) -> tuple[Indices, None, Vector]:
        return np.arange(len(self.peaks)), None, self.peaks

    @cached_property
    def sums(self) -> Vector:
        return self.peaks * len(self.model.states)

    @cached_property
    def peaks(self) -> Vector:
        return Vector.full(len(self.part.choices), 1)

    @cached_property
    def squares(self) -> Vector:
        return totals(self.weights, Vector.full(len(self.model.states), 1))[self.part.choices]


def totals(reward: Reward, masses: Vector) -> Vector:
    """Return Σ mass(s′)·R(s, a, s′) for every choice."""
    shared = Vector.full(reward.layout.size, masses @ reward.on_arrival)
    return reward.on_choice * masses.sum() + shared + reward.on_triple @ masses


def _least(weights: Reward, choices: Indices) -> fmpq:
    """Return the least weight on these choices, which must be positive."""
    parts = weights.on_choice, weights.on_arrival, weights.on_triple.entries
    if not all(part.reduced().rational for part in parts):
        raise needs_numbers("a weighted norm")
    if not len(choices):
        return fmpq(1)
    # Only the listed next states, and the cheapest of the others, can hold the least weight of a choice.
    order = np.argsort(weights.on_arrival.flattened().tops).tolist()
    pairs = []
    for choice, row in zip(choices.tolist(), weights.on_triple.take(choices).dicts(), strict=True):
        other = next((state for state in order if state not in row), order[0])
        pairs += [(choice, state) for state in (*row, other)]
    values = weights.at(*np.array(pairs).T)
    place = int(values.flattened().tops.argmin())
    if values[place] <= 0:
        names = *weights.layout.label(pairs[place][0]), weights.layout.states[pairs[place][1]]
        raise InputError(f"each must be positive, but ({', '.join(map(quoted, names))}) has {values[place]}")
    return values[place]


def canonicalisation(
    model: Model, name: str, policy: PolicyLike | None = None, weights: RewardLike = None
) -> Canonicalisation:
    """Return a named canonicalisation.

    The differences between occupancy measures are orthogonal to exactly the trivial rewards, so the
    projection on them is the minimal canonicalisation of the plain L2 norm.
    """
    if name == "val":
        return Levelling(model, weights, "uniform" if policy is None else policy)
    return Minimal(model, weights)

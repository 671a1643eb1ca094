"""Optimal values and every optimal choice.

For any V, ‖V − V*‖∞ ≤ ‖TV − V‖∞ / (1 − γ). So a guessed V and its exact residual rule out the choices that
are clearly worse. Ties among the rest are settled by symmetry where there is some, and else exactly.
"""

from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.solving.reconstruction import short_fractions
from exactirl.algebra.vectors import Vector
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.greedy import Guesser
from exactirl.mdp.solving.lumping import Quotient, clusters, lump

SMALL = 128
"""Up to this many states, one exact solve costs less than ruling choices out."""

_CHEAP = 1500
"""An exact solve of this many states costs no more than a few rounds of narrowing a large model."""


class Optimum(NamedTuple):
    """V* on the live states, and which choices are optimal."""

    values: Vector
    optimal: Mask


def optimise(process: Process, expected: Vector) -> Optimum:
    """Return the exact optimal values and every optimal choice."""
    if not _worth_narrowing(process, expected):
        return iterate(process, expected)
    search = _Search(process, expected)
    search.narrow(settling=False)
    if not search.radius:
        return Optimum(search.values, search.expand(np.ones(len(search.choices), dtype=bool)))
    quotient = search.quotient()
    values, optimal = iterate(quotient.process, quotient.expected, search.policy(quotient))
    return Optimum(values[quotient.state], search.expand(optimal[quotient.choice]))


def optimal_choices(process: Process, expected: Vector) -> Mask:
    """Return every optimal choice, solving exactly only the part that open ties depend on."""
    if not _worth_narrowing(process, expected):
        return iterate(process, expected).optimal
    search = _Search(process, expected)
    search.narrow(settling=True)
    if search.settled():
        return search.expand(np.ones(len(search.choices), dtype=bool))
    quotient = search.quotient()
    optimal, needed = np.ones(len(quotient.expected), dtype=bool), _needed(quotient)
    if len(needed):
        policy = search.policy(quotient)
        policy = np.searchsorted(needed, policy[np.isin(policy, needed)])
        optimal[needed] = iterate(quotient.process.keeping(needed), quotient.expected[needed], policy).optimal
    return search.expand(optimal[quotient.choice])


def _worth_narrowing(process: Process, expected: Vector) -> bool:
    return process.size > SMALL and process.rational and expected.rational


def iterate(process: Process, expected: Vector, policy: Indices | None = None) -> Optimum:
    """Exact policy iteration. It stops when no advantage is positive, so ties cannot trap it."""
    rational = process.rational and expected.rational
    if policy is None and rational and process.size > 3:
        guesser = Guesser(process)
        guesser.values(expected.floats()[0])
        policy = guesser.policy
    if policy is None:
        policy = process.starts[:-1]
    while True:
        values = Chain(process, policy).values(expected)
        if rational and values.bottom.bit_length() < 1000:
            advantages = expected + process.shaping @ values
        else:  # those of the policy are 0, and costly to work out
            others = np.delete(np.arange(len(expected)), policy)
            advantages = (expected[others] + process.shaping.take(others) @ values).placed(
                others, len(expected)
            )
        signs = advantages.signs()
        if not (better := signs > 0).any():
            return Optimum(values, signs == 0)
        scores = np.where(better, 0.0, -1.0)
        if rational:
            scores[better] = advantages[better].floats()[0]
        policy = np.where(process.count(better) > 0, process.best(scores), policy)


def _needed(quotient: Quotient) -> Indices:
    """Return the choices of the states that can be reached from one with several candidates."""
    process = quotient.process
    return np.flatnonzero(process.reach(np.flatnonzero(np.diff(process.starts) > 1))[process.owner])


class _Search:
    """The `choices` that may be optimal, and `values` within `radius` of V*.

    Dropping choices that are not optimal leaves V* as it is, so each round works on the survivors alone.
    """

    def __init__(self, process: Process, expected: Vector) -> None:
        self.expected, self.advantages, self.choices = expected, expected, np.arange(len(expected))
        self.values, self.radius = Vector.zeros(process.size), fmpq(-1)
        self.guesser = Guesser(process)
        self._quotient: Quotient | None = None

    def settled(self) -> bool:
        return not self.radius or len(self.choices) == len(self.values)

    def narrow(self, settling: bool) -> None:
        """Go on while more digits may save more than they cost."""
        idle = 0
        for _ in range(3 + len(self.values) // 256):
            before, radius = len(self.choices), self.radius
            self._round()
            idle = idle + 1 if len(self.choices) == before else 0
            if self.settled() or 0 < radius < 16 * self.radius:
                return
            if not idle:  # while choices still drop, lumping is unlikely to settle the rest
                continue
            if self._try_short():
                return
            quotient = self.quotient()
            open_states = len(np.unique(quotient.process.owner[_needed(quotient)]))
            if open_states <= _CHEAP or (idle > 2 and not settling):
                return

    def _round(self) -> None:
        """Solve in floats for the reward shaped by the values so far, which gives their next digits."""
        process = self.guesser.process
        progress.report(f"ruling out actions: {len(self.choices) - process.size:,} still open")
        rewards, exponent = self.advantages.floats()
        self._advance(Vector.near(self.guesser.values(rewards), exponent))

    def _advance(self, step: Vector) -> None:
        process = self.guesser.process
        self.values += step
        self.advantages += process.shaping @ step
        self.radius = self.advantages.maxima(process.starts).bound() / (1 - process.discount)
        # A* differs from these advantages by M(V* − V), and ‖M‖∞ < 2.
        kept = np.flatnonzero(self.advantages.at_least(-2 * self.radius))
        if len(kept) < len(self.choices):
            self.choices, self.advantages = self.choices[kept], self.advantages[kept]
            self.guesser.keep(kept)
        self._quotient = None

    def _try_short(self) -> bool:
        """Tell whether V* is made of short fractions, as it is when most choices tie."""
        if (guess := short_fractions(self.values, self.radius)) is None:
            return False
        process, step = self.guesser.process, guess - self.values
        if (self.advantages + process.shaping @ step).maxima(process.starts).is_zero():
            self._advance(step)
        return not self.radius

    def quotient(self) -> Quotient:
        if self._quotient is None:
            # Blocks are guessed from all the digits so far: equal values differ by at most twice the radius.
            blocks = clusters(self.values, self.radius, 2 * self.radius)
            self._quotient = lump(self.guesser.process, self.expected[self.choices], blocks)
        return self._quotient

    def policy(self, quotient: Quotient) -> Indices:
        """Return the guessed policy, in the quotient."""
        policy = np.empty(quotient.process.size, dtype=np.int64)
        policy[quotient.state] = quotient.choice[self.guesser.policy]
        return policy

    def expand(self, optimal: Mask) -> Mask:
        """Return a mask over the surviving choices as one over all."""
        mask = np.zeros(len(self.expected), dtype=bool)
        mask[self.choices[optimal]] = True
        return mask

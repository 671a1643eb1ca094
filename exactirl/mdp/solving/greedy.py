"""Guess an optimal policy in floats. Nothing here decides anything."""

from contextlib import suppress
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.solving.guesses import FloatSolver, Stalled, float_solver
from exactirl.algebra.vectors import Floats
from exactirl.mdp.process import Process
from exactirl.mdp.solving.successors import Successors

_LEAST_GAP = 1e-11
_ROUNDS = 200


def _leaking(process: Process, leak: float) -> Any:
    shaping = process.shaping.guess
    return shaping - leak * Matrix.selecting(process.owner, process.size).guess if leak else shaping


class Guesser:
    """Float policy iteration that keeps its policy, and the factors, from one reward to the next."""

    def __init__(self, process: Process) -> None:
        gap = float(1 - process.discount)
        leak = _LEAST_GAP * (gap < _LEAST_GAP)  # or else floats would take the discount for 1
        self.process, self.shaping = process, Successors.of(process, leak) or _leaking(process, leak)
        self.tolerance = min(1e-15 / max(gap, _LEAST_GAP), 1e-13) + 1e-15
        self.policy: Indices | None = None
        self._solver: FloatSolver | None = None

    def keep(self, choices: Indices) -> None:
        """Go on with these choices alone; every state keeps one."""
        self.process, self.shaping = self.process.keeping(choices), self.shaping[choices]
        if self.policy is not None:
            places = np.minimum(np.searchsorted(choices, self.policy), len(choices) - 1)
            lost = choices[places] != self.policy
            self.policy = np.where(lost, self.process.starts[:-1], places)
            self._solver = None if lost.any() else self._solver

    def evaluator(self, policy: Indices) -> FloatSolver:
        """Return the map from what a policy is paid to its values."""
        rows = self.shaping[policy]
        return rows.values if isinstance(rows, Successors) else float_solver(-rows)

    def values(self, rewards: Floats) -> Floats:
        """Guess V* for rewards of size about 1, and leave a greedy policy in `policy`."""
        process, shaping = self.process, self.shaping
        values = np.zeros(process.size)
        # Sweeps of value iteration carry news across a large model for less than one factorisation costs.
        side = int(process.size**0.5)
        sweeps = max(min(side - 2, 40), side // 3)
        if self.policy is None:
            self.policy = process.best(rewards + shaping.dot(self._swept(rewards, values, 2 * sweeps)))
        with suppress(Stalled), np.errstate(all="ignore"):
            for _ in range(_ROUNDS):
                if self._solver is None:
                    self._solver = self.evaluator(self.policy)
                solved = self._solver(rewards[self.policy])
                if not np.abs(solved).max() < 1e100:
                    break
                values, advantages = solved, rewards + shaping.dot(solved)
                noise = self.tolerance * np.abs(values).max()
                if advantages.max() <= noise + np.abs(advantages[self.policy]).max():
                    break
                advantages = rewards + shaping.dot(self._swept(rewards, values, sweeps))
                best = process.best(advantages)
                better = advantages[best] > advantages[self.policy] + noise / 64
                if not better.any():
                    break
                self.policy, self._solver = np.where(better, best, self.policy), None
        return values

    def both(self, rewards: Floats, other: Floats) -> Floats:
        """Guess V*, and from the same factors the values of its policy under another reward."""
        best, policy = self.values(rewards), np.asarray(self.policy)
        return np.array([best, (self._solver or self.evaluator(policy))(other[policy])])

    def _swept(self, rewards: Floats, values: Floats, sweeps: int) -> Floats:
        starts, apply = self.process.starts, self.shaping.dot
        firsts, width = starts[:-1], starts[1]
        even = len(rewards) > 500 and width < 16 and (np.diff(starts) == width).all()
        for _ in range(sweeps):
            advantages = apply(values)
            advantages += rewards
            if even:  # much faster than a reduction over short segments
                best = advantages[::width].copy()
                for action in range(1, width):
                    np.maximum(best, advantages[action::width], out=best)
            else:
                best = np.maximum.reduceat(advantages, firsts)
            values = values + best
        return values

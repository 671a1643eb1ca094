"""The part of a model that the solvers see: no names, no terminal states, no rewards.

The *shaping matrix* M is C × N, with rows γτ(·|s,a) − e_s. For an expected reward r and any V, the vector
r + MV is the advantage under V; and shaping by Φ adds MΦ to r.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactirl.algebra.indices import Indices, Mask, owners, positions, starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector


@dataclass(frozen=True, eq=False)
class Process:
    """Live state i has the choices `starts[i]:starts[i + 1]`."""

    starts: Indices
    shaping: Matrix
    discount: Scalar

    @property
    def size(self) -> int:
        """The number of live states, N."""
        return len(self.starts) - 1

    @cached_property
    def owner(self) -> Indices:
        """The live state of each choice."""
        return owners(self.starts)

    @property
    def rational(self) -> bool:
        return self.shaping.entries.rational

    def uniform(self) -> Vector:
        """Return the probability of each choice under the uniform policy."""
        return self._uniform

    @cached_property
    def _uniform(self) -> Vector:
        counts = (self.starts[1:] - self.starts[:-1]).astype(object)
        return Vector.fractions(np.ones(self.size, dtype=object), counts)[self.owner]

    def best(self, scores: np.ndarray) -> Indices:
        """Return each state's first choice of greatest score."""
        greatest = np.maximum.reduceat(scores, self.starts[:-1])
        hits = (scores == greatest[self.owner]).nonzero()[0]
        return hits[hits.searchsorted(self.starts[:-1])]

    def count(self, choices: Mask) -> Indices:
        """Return how many of these choices each state has."""
        return np.bincount(self.owner[choices], minlength=self.size)

    def keeping(self, choices: Indices) -> Process:
        """Return the process of these choices alone. They must lead only to states that keep a choice."""
        if len(choices) == len(self.owner):
            return self
        counts = np.bincount(self.owner[choices], minlength=self.size)
        kept, shaping = np.flatnonzero(counts), self.shaping.take(choices)
        if len(kept) < self.size:
            shaping = shaping.relabelled(positions(kept, self.size), len(kept))
        return Process(starts_of(counts[kept]), shaping, self.discount)

    def reach(self, sources: Indices) -> Mask:
        """Return the states that can be reached from these, themselves included."""
        bounds, targets = self.shaping.starts[self.starts].tolist(), self.shaping.columns
        seen, queue = bytearray(self.size), sources.tolist()
        for state in queue:
            seen[state] = 1
        for state in queue:
            if len(queue) == len(seen):
                break
            for target in targets[bounds[state] : bounds[state + 1]].tolist():
                if not seen[target]:
                    seen[target] = 1
                    queue.append(target)
        return np.frombuffer(seen, dtype=bool)

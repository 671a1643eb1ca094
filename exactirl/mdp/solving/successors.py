"""The shaping matrix in floats, where no choice leads to more than one other state. It only guesses."""

from dataclasses import dataclass

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.vectors import Floats
from exactirl.mdp.process import Process


@dataclass(frozen=True, eq=False)
class Successors:
    """Row c is `weight[c]` at `successor[c]`, less `pivot[c]` at `owner[c]`."""

    owner: Indices
    pivot: Floats
    successor: Indices
    weight: Floats

    @staticmethod
    def of(process: Process, leak: float) -> Successors | None:
        """Return M less `leak` at each row's own state, or None if a row has more entries."""
        shaping, owner = process.shaping, process.owner
        if len(shaping.columns) > 2 * len(owner) or (shaping.starts[1:] - shaping.starts[:-1]).max() > 2:
            return None
        entries, firsts, lasts = (
            np.ldexp(*shaping.entries.floats()),
            shaping.starts[:-1],
            shaping.starts[1:] - 1,
        )
        own = np.where(shaping.columns[firsts] == owner, firsts, lasts)
        other = firsts + lasts - own
        return Successors(owner, leak - entries[own], shaping.columns[other], entries[other] * (other != own))

    def __getitem__(self, rows: Indices) -> Successors:
        return Successors(self.owner[rows], self.pivot[rows], self.successor[rows], self.weight[rows])

    def dot(self, values: Floats) -> Floats:
        onward, own = values.take(self.successor), values.take(self.owner)
        onward *= self.weight  # in place, since fresh memory costs more than the arithmetic
        own *= self.pivot
        onward -= own
        return onward

    def values(self, rewards: Floats) -> Floats:
        """Evaluate a policy, given its rows, by doubling the number of steps that are summed."""
        values, weight, successor = rewards / self.pivot, self.weight / self.pivot, self.successor
        left = min(weight.max(), 1 - 1e-15)
        while left > 1e-17:
            values = values + weight * values[successor]
            weight, successor, left = weight * weight[successor], successor[successor], left * left
        return values

"""Exact solves by substitution, for the unknowns that no cycle of equations depends on.

An unknown may have several equations. It then takes the greatest value that one of them gives it, which
for Bellman's equations is backward induction.
"""

import math
from collections.abc import Sequence

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.memory import fits
from exactirl.algebra.vectors import Integer, narrow

type Steps = Sequence[tuple[int, Sequence[int]]]
"""Unknowns in the order in which they are solved, each with the rows that it is solved from."""

LONGEST = 1 << 15
"""Bits of the denominator past which refinement is tried instead, since it finds a short answer early."""


def peeled(matrix: Matrix, owner: Indices, bounds: Indices) -> list[int]:
    """List the unknowns that no cycle depends on, each after those of them that it needs.

    `owner` is the unknown whose equation each entry is in; unknown i has those from `bounds[i]` on.
    """
    columns = matrix.columns
    if not np.count_nonzero(columns < owner):
        return list(range(matrix.width - 1, -1, -1))
    users = np.bincount(columns[columns != owner], minlength=matrix.width)
    order = (users == 0).nonzero()[0].tolist()
    if not order:
        return order
    waiting, places, needs = users.tolist(), bounds.tolist(), columns.data
    for unknown in order:
        for used in needs[places[unknown] : places[unknown + 1]]:
            waiting[used] = left = waiting[used] - 1
            if not left:
                order.append(used)
    return order[::-1]


class Substitution:
    """The equations `unit`·xᵢ = b + `weight`·A·x, where i is a row's own unknown, in integers.

    Each is multiplied by its row's denominator, so callers multiply b by `scales`.
    """

    def __init__(self, matrix: Matrix, owner: Indices, unit: int, weight: int) -> None:
        integers, self.scales = matrix.integer_rows
        tops, own = integers.entries.tops, (matrix.columns == owner).nonzero()[0]
        self.columns, self.bounds = matrix.columns.tolist(), matrix.starts.tolist()
        pivots = np.zeros(matrix.height, dtype=object)
        pivots[:] = self.scales.tops * unit if matrix.entries.local is not None else self.scales * unit
        pivots[matrix.rows[own]] -= tops[own] * weight
        self.entries, self.pivots, self.weight = tops.tolist(), pivots.tolist(), weight

    def sweep(
        self, steps: Steps, target: list[Integer], values: list[Integer], unit: Integer, slack: int = 0
    ) -> Steps:
        """Fill in `values`, which start at 0, in multiples of 1/`unit` and rounding down.

        Return the steps with every row that comes within `slack` of the value; with no slack, only those.
        """
        columns, entries, bounds = self.columns, self.entries, self.bounds
        pivots, weight, attained = self.pivots, self.weight, []
        best = least = 0
        for unknown, rows in steps:
            kept: list[int] = []
            for row in rows:
                total, place, end = 0, bounds[row], bounds[row + 1]
                while place < end:  # a third faster than a loop over a range
                    total += entries[place] * values[columns[place]]
                    place += 1
                total = (total * weight + target[row] * unit) // pivots[row]
                if not kept:
                    best, least, kept = total, total - slack, [row]
                elif total >= least:
                    if (lowered := total - slack) > best:
                        best, least, kept = total, lowered, [row]
                    else:
                        best = max(best, total)
                        kept.append(row)
            values[unknown] = best
            attained.append((unknown, kept))
        return attained

    def denominator(self, steps: Steps, target: list[Integer], size: int) -> Integer | None:
        """Return what the steps multiply a common denominator by, or None if that may be very long."""
        columns, entries, bounds, pivots = self.columns, self.entries, self.bounds, self.pivots
        # A path meets each depth once, so one factor for each depth is enough.
        depths, factors = [0] * size, [1]
        for unknown, rows in steps:
            depth = 0
            for row in rows:
                for used in columns[bounds[row] : bounds[row + 1]]:
                    if depths[used] > depth:
                        depth = depths[used]
            depths[unknown] = depth + 1
            if depth == len(factors):
                factors.append(1)
            for row in rows:
                if factors[depth] % (pivot := pivots[row]):
                    shared = math.gcd(pivot, target[row], *entries[bounds[row] : bounds[row + 1]])
                    factors[depth] = math.lcm(factors[depth], pivot // shared)
                    if factors[depth].bit_length() > LONGEST:
                        return None
        bits = sum(map(int.bit_length, factors))
        return narrow(math.prod(factors)) if bits <= LONGEST and fits(bits * size // 4) else None

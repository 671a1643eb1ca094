"""Exact solves by substitution, for integer systems whose unknowns have no cycle of dependence."""

import math
from itertools import pairwise

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.memory import fits
from exactirl.algebra.vectors import Objects, Vector, narrow, objects, starts_of

_LONGEST = 1 << 15
"""Bits of the denominator past which refinement is tried instead, since it finds a short answer early."""


class Triangular:
    """A matrix, and an order of its rows in which each needs only its own unknown and earlier ones."""

    def __init__(self, matrix: Matrix, levels: list[list[int]]) -> None:
        pairs = list(zip(matrix.columns.tolist(), matrix.entries.tops.tolist(), strict=True))
        self.rows = [pairs[start:end] for start, end in pairwise(matrix.starts.tolist())]
        self.pivots = matrix.entries.tops[matrix.columns == matrix.rows].tolist()
        self.order = [row for level in levels for row in level]
        # A path meets each level once, so this is a common denominator, and every division below is exact.
        self.factors = [math.lcm(*(self.pivots[row] for row in level)) for level in levels]

    @staticmethod
    def of(matrix: Matrix) -> "Triangular | None":
        """Return the matrix in this form, or None if it has a cycle or may have a very long solution."""
        across = matrix.columns != matrix.rows
        waiting = np.bincount(matrix.rows[across], minlength=matrix.height)
        level = np.flatnonzero(waiting == 0).tolist()
        if not level or matrix.height + across.sum() != len(across):
            return None
        order = matrix.columns[across].argsort()
        users = matrix.rows[across][order].tolist()
        bounds = starts_of(np.bincount(matrix.columns[across], minlength=matrix.height)).tolist()
        counts, levels = waiting.tolist(), []
        while level:
            levels.append(level)
            level = []
            for solved in levels[-1]:
                for row in users[bounds[solved] : bounds[solved + 1]]:
                    counts[row] -= 1
                    if not counts[row]:
                        level.append(row)
        if any(counts):
            return None
        found = Triangular(matrix, levels)
        bits = sum(factor.bit_length() for factor in found.factors)
        return found if bits <= _LONGEST and fits(bits * matrix.height // 4) else None

    def solve(self, target: Objects) -> Vector:
        bottom, wanted = narrow(math.prod(self.factors)), target.tolist()
        tops = [0] * len(wanted)
        for row in self.order:
            total = wanted[row] * bottom
            for column, entry in self.rows[row]:
                total -= entry * tops[column]
            tops[row] = total // self.pivots[row]
        return Vector(objects(tops), bottom)

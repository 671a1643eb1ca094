"""Systems with more equations than unknowns, and independent columns: whether they can be solved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.ranks.kernels import Kernel, dominated_rows
from exactirl.algebra.solving.systems import Approximation, System
from exactirl.algebra.vectors import Vector


class Tall:
    """The equations A·x = b, where A has independent columns. They are solved on a square set of rows."""

    def __init__(self, matrix: Matrix) -> None:
        rows = dominated_rows(matrix) if matrix.entries.rational else None
        self.matrix, self._rows = matrix, Kernel(matrix.T).pivots if rows is None else rows
        self._system, self._dominant = System(matrix.take(self._rows)), rows is not None

    def fit(self, target: Vector) -> tuple[Vector, Vector]:
        """Return x and b − A·x. Both are linear in b, and the second is 0 if there is any solution."""
        solution = self._system.solve(target[self._rows])
        return solution, target - self.matrix @ solution

    def solvable(self, target: Vector) -> bool:
        """Tell whether there is a solution. Where each column dominates a row, a few digits often do."""
        if target[self._rows].is_zero():
            return target.is_zero()
        if self._dominant and target.rational and self.matrix.width > SMALL:
            near, (norm, inverse_norm) = Approximation(self._system, target[self._rows]), self._norms
            radius = near.residual.bound() * inverse_norm
            if not (-abs(target - self.matrix @ near.solution)).at_least(-norm * radius).all():
                return False
            near.try_short(radius)
            if near.exact:
                return self.matrix @ near.solution == target
        return self.fit(target)[1].is_zero()

    @cached_property
    def _norms(self) -> tuple[fmpq, fmpq]:
        """Bounds on ‖·‖∞ of A, and of the inverse of its dominated rows (Varah, 1975)."""
        matrix, (tops, local) = self.matrix, self.matrix.aligned
        sizes = Vector(Vector(np.abs(tops)).sums(matrix.starts).tops, matrix.entries.bottom, local)
        margins = abs(matrix.lookup(self._rows, np.arange(matrix.width))) * 2 - sizes[self._rows]
        return sizes.bound(), margins.reciprocal().bound()


@dataclass(frozen=True)
class Relations:
    """The equations A·x + B·y = 0 on x, where B has independent columns.

    >>> doubles = Relations(Matrix.of([{0: 1}, {1: 1}], width=2), Matrix.of([{0: -1}, {0: -2}], width=1))
    >>> doubles.admit(Vector.of([3, 6])), doubles.admit(Vector.of([3, 5]))
    (True, False)
    """

    known: Matrix
    hidden: Matrix

    def admit(self, x: Vector) -> bool:
        """Tell whether some y completes x. That needs no basis."""
        return self._tall.solvable(self.known @ x)

    @cached_property
    def _tall(self) -> Tall:
        return Tall(self.hidden)

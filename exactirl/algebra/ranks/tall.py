"""Systems with more equations than unknowns, and independent columns: whether they can be solved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.numbers.intervals import Interval
from exactirl.algebra.ranks.kernels import Kernel, dominated_rows
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.reconstruction import short_fractions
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
        if self._by_digits(target):
            near, remainder, radius = self._roughly(target)
            if not (-abs(remainder)).at_least(-radius).all():
                return False
            near.try_short(radius / self._norms[0])
            if near.exact:
                return self.matrix @ near.solution == target
        return self.fit(target)[1].is_zero()

    def ratio(self, first: Vector, second: Vector) -> Scalar | None:
        """Return a c that makes `second` − c·`first` solvable, or None. `first` must not be solvable."""
        if self._by_digits(first, second):
            (_, one, near), (_, two, far) = self._roughly(first), self._roughly(second)
            other = (two * one[pivot := one.pivot()] - one * two[pivot]).pivot()
            (a, b), (c, d) = (
                [Interval(x[k], r) for k in (pivot, other)] for x, r in ((one, near), (two, far))
            )
            if (a * d - b * c).excludes_zero():
                return None
            if a.excludes_zero():
                guess = two[pivot] / one[pivot]
                short = short_fractions(Vector.of([guess]), 2 * (far + abs(guess) * near) / abs(one[pivot]))
                if short is not None and self.solvable(second - first * short[0]):
                    return short[0]
        (_, one), (_, two) = self.fit(first), self.fit(second)
        factor = two[pivot := one.pivot()] / one[pivot]
        return factor if two == one * factor else None

    def _by_digits(self, *targets: Vector) -> bool:
        return self._dominant and self.matrix.width > SMALL and all(target.rational for target in targets)

    def _roughly(self, target: Vector) -> tuple[Approximation, Vector, fmpq]:
        """Return the first digits of x, their remainder, and how far that can be from the one of `fit`."""
        near, (norm, inverse_norm) = Approximation(self._system, target[self._rows]), self._norms
        return near, target - self.matrix @ near.solution, near.residual.bound() * inverse_norm * norm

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
    >>> [doubles.tall.solvable(doubles.known @ Vector.of(x)) for x in ([3, 6], [3, 5])]
    [True, False]
    """

    known: Matrix
    hidden: Matrix

    @cached_property
    def tall(self) -> Tall:
        return Tall(self.hidden)

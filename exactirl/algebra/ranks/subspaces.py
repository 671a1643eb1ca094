"""The solutions of a few sparse equations in very many unknowns, held by the equations."""

from collections import defaultdict
from functools import cached_property

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.blocks import compressed
from exactirl.algebra.ranks.elimination import Echelon
from exactirl.algebra.ranks.pivoting import Row
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.functions import unrecorded


def dots(first: Matrix, second: Matrix) -> Matrix:
    """Return the dot product of each row of one matrix with each row of another, however wide they are."""
    _, (left, right) = compressed(first, second)
    return left @ right.T


def _reduced(given: Matrix) -> tuple[Echelon, list[Scalar], dict[int, Row]]:
    """Return an echelon form, its pivots, and for each dependent row a combination that is 0."""
    # Row i carries a 1 in column −1 − i, so that each row tells which combination it has become.
    echelon, divisors, relations = Echelon(), [], {}
    for i, row in enumerate(given.dicts()):
        rest = echelon.reduce(row | {-1 - i: fmpq(1)})
        if max(rest) >= 0:
            divisors.append(rest[max(rest)])
            echelon.add(rest)
        else:
            relations[i] = {-1 - tag: entry for tag, entry in rest.items()}
    return echelon, divisors, relations


class Equations:
    """The equations E·x = 0. `matrix` has the rows `kept`: those that do not follow from earlier ones.

    Each row of `relations` is a combination of the given rows that is 0. With parameters, all this holds
    wherever none of the `divisors` is 0.

    >>> equations = Equations(Matrix.of([{0: 1, 2: 2}, {0: 2, 2: 4}], width=10**9))
    >>> equations.nullity, equations.solution(0), equations.relations.dicts()
    (999999999, {0: 1, 2: -1/2}, [{0: -2, 1: 1}])
    """

    def __init__(self, given: Matrix) -> None:
        self.kept: Indices = np.arange(given.height)
        self.matrix, self.relations = given, Matrix.zeros(0, given.height)
        self.divisors: list[Scalar] = []
        # Equations that share no unknown are independent, unless one is 0.
        self._apart = given.entries.rational and bool(np.diff(np.sort(given.columns)).all())
        if not (self._apart and np.diff(given.starts).all()):
            self._apart, (self._echelon, self.divisors, relations) = False, _reduced(given)
            self.kept = np.delete(self.kept, list(relations))
            self.matrix, self.relations = given.take(self.kept), Matrix.of(relations.values(), given.height)

    @property
    def nullity(self) -> int:
        return self.matrix.width - self.matrix.height

    def is_pivot(self, column: int) -> bool:
        """Tell whether the other unknowns determine this one."""
        return column in self._pivots

    @cached_property
    def _pivots(self) -> set[int]:
        return set(
            self.matrix.columns[self.matrix.starts[1:] - 1].tolist() if self._apart else self._echelon.rows
        )

    @cached_property
    def _sorter(self) -> Indices:
        return self.matrix.columns.argsort(kind="stable")

    @cached_property
    def _by_column(self) -> dict[int, Row]:
        """The reduced echelon form, as column → pivot → entry."""
        columns: dict[int, Row] = defaultdict(dict)
        for pivot, row in self._echelon.rows.items():
            for column, entry in self._echelon.reduce({j: x for j, x in row.items() if j != pivot}).items():
                columns[column][pivot] = entry
        return dict(columns)

    def solution(self, free: int) -> Row:
        """Return the solution that is 1 at this unknown, and 0 at the others that are no pivots."""
        if not self._apart:
            return {free: fmpq(1)} | {pivot: -entry for pivot, entry in self._by_column.get(free, {}).items()}
        matrix, order = self.matrix, self._sorter
        solution: Row = {free: fmpq(1)}
        for place in order[slice(*matrix.columns.searchsorted([free, free + 1], sorter=order))]:
            last = matrix.starts[matrix.rows[place] + 1] - 1
            solution[int(matrix.columns[last])] = -matrix.entries[place] / matrix.entries[last]
        return solution

    def _implied(self, other: Equations) -> Matrix:
        """Return the combinations of these equations that agree with the other's at the pivots."""
        return dots(other.matrix, self.inverse) @ self.matrix

    def imply(self, other: Equations) -> bool:
        """Tell whether every solution satisfies the other equations."""
        return self._implied(other) == other.matrix

    def breaking(self, other: Equations) -> Indices:
        """Return unknowns whose `solution` does not satisfy the other equations, at least generically."""
        with unrecorded():
            return (other.matrix - self._implied(other)).columns

    @cached_property
    def inverse(self) -> Matrix:
        """Row k is a vector on which equation k gives 1, and the others 0."""
        if self._apart:
            matrix, last = self.matrix, self.matrix.starts[1:] - 1
            return Matrix.selecting(matrix.columns[last], matrix.width) * matrix.entries[last].reciprocal()
        return Matrix.of((self._by_column[-1 - i] for i in self.kept.tolist()), self.matrix.width)

    @cached_property
    def orthogonal(self) -> Matrix:
        """The same equations in orthogonal rows, by Gram and Schmidt."""
        done: list[tuple[Row, fmpq]] = []
        holders: dict[int, set[int]] = defaultdict(set)
        for row in self.matrix.dicts():
            for k in sorted(set().union(*(holders[j] for j in row))):
                other, square = done[k]
                share = sum((x * row.get(j, 0) for j, x in other.items()), fmpq(0)) / square
                row |= {j: row.get(j, 0) - share * x for j, x in other.items()}
            for j in row:
                holders[j].add(len(done))
            done.append((row, sum((x * x for x in row.values()), fmpq(0))))
        return Matrix.of((row for row, _ in done), self.matrix.width)

"""The exact rank and kernel of a sparse matrix, over any of the fields.

Pivots that cause no fill are taken exactly. What they leave, the *core*, is reduced modulo a prime. That
only bounds its rank from below, so unless the bound is the number of rows or of columns, kernel vectors
are found and multiplied back to bound it from above.
"""

from collections import defaultdict
from functools import cached_property
from heapq import heapify, heappop, heappush
from itertools import pairwise

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.ranks.modular import Reduction, primes
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.systems import Approximation, System
from exactirl.algebra.symbolic.functions import unrecorded
from exactirl.algebra.vectors import Indices, Vector

Row = dict[int, Scalar]

_LARGE = 4 * SMALL


class Kernel:
    """The solutions of A·x = 0. The columns `pivots` are a basis of A's columns; the others are `free`.

    With parameters, that holds wherever none of the `divisors` is 0.

    >>> kernel = Kernel(Matrix.of([{0: 1, 1: 2, 2: 3}, {0: 1, 1: 1, 2: 1}], width=3))
    >>> kernel.rank, kernel.basis.dicts()
    (2, [{0: 1, 1: -2, 2: 1}])
    """

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        whole = not matrix.entries.rational or matrix.width <= SMALL // 2
        self._lone, self._solving, rest = _lone_columns(matrix)
        self._copies = _proportional_columns(rest)
        originals = np.arange(matrix.width)
        originals[list(self._copies)] = -1
        rest = rest.relabelled(originals, matrix.width) if self._copies else rest
        self._steps, self.divisors = dict[int, Row](), list[Scalar]()
        if whole or _worth_pivoting(rest):
            self._steps, self.divisors = _eliminate(rows := rest.dicts(), whole)
            rest = Matrix.of(filter(None, rows), matrix.width)
        self._columns, [core] = compressed(rest.take(np.unique(rest.rows)))
        self._core = _Core(core)
        self._exact = np.concatenate([self._lone, np.fromiter(self._steps, np.int64)])
        self.pivots: Indices = np.union1d(self._exact, self._columns[self._core.pivots])
        self.free: Indices = np.setdiff1d(np.arange(matrix.width), self.pivots)

    @property
    def rank(self) -> int:
        return len(self.pivots)

    @property
    def evidence(self) -> str:
        """Why the rank is what it is, in words."""
        if not self._core.matrix.height:
            return "by exact elimination"
        count = len(self._exact)
        before = f"{count:,} pivots by exact elimination, and the rest " if count else ""
        return before + self._core.evidence

    @property
    def costly(self) -> bool:
        """Whether the rank came without the basis, and finding that means solving a large system."""
        core = self._core
        return "basis" not in vars(core) and _LARGE < len(core.pivots) < core.matrix.width

    @cached_property
    def basis(self) -> Matrix:
        """One row for each free column: the solution that is 1 there and 0 at the other free columns."""
        values: dict[int, Row] = {j: {j: fmpq(1)} for j in self.free.tolist()}
        inner = self._core.basis
        names = self._columns[np.setdiff1d(np.arange(inner.width), self._core.pivots)].tolist()
        for column, row in zip(self._columns.tolist(), inner.T.dicts(), strict=True):
            values[column] = {names[k]: x for k, x in row.items()}
        for pivot, row in reversed(self._steps.items()):
            values[pivot] = {}
            for column, entry in row.items():
                _subtract(values[pivot], entry, values[column])
        for copy, (original, factor) in self._copies.items():
            values[original][copy] = -factor
        width = self.matrix.width
        basis = Matrix.of((values.get(j, {}) for j in range(width)), width).T.take(self.free)
        if not len(self._lone):
            return basis
        solving = self._solving * self._solving.lookup(np.arange(len(self._lone)), self._lone).reciprocal()
        return basis - (basis @ solving.T).relabelled(self._lone, width)


def compressed(*matrices: Matrix) -> tuple[Indices, list[Matrix]]:
    """Return the columns that any of the matrices uses, and the matrices on those columns alone."""
    used = np.unique(np.concatenate([matrix.columns for matrix in matrices]))
    return used, [Matrix(m.starts, np.searchsorted(used, m.columns), m.entries, len(used)) for m in matrices]


def beside(*matrices: Matrix) -> Matrix:
    """Put matrices of one height side by side."""
    return Matrix.stacked([matrix.T for matrix in matrices]).T


def one_row(vector: Vector) -> Matrix:
    """Return a vector as a matrix of one row."""
    return Matrix.at(np.zeros(len(vector), dtype=np.int64), np.arange(len(vector)), vector, (1, len(vector)))


class Tall:
    """The equations A·x = b, where A has independent columns. They are solved on a square set of rows."""

    def __init__(self, matrix: Matrix) -> None:
        rows = _dominating(matrix) if matrix.entries.rational else None
        self.matrix, self._rows = matrix, Kernel(matrix.T).pivots if rows is None else rows
        self._system, self._dominant = System(matrix.take(self._rows)), rows is not None

    def fit(self, target: Vector) -> tuple[Vector, Vector]:
        """Return x and b − A·x. Both are linear in b, and the second is 0 if there is any solution."""
        solution = self._system.solve(target[self._rows])
        return solution, target - self.matrix @ solution

    def solvable(self, target: Vector) -> bool:
        """Tell whether there is a solution. Where each column dominates a row, a few digits often do."""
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
        sizes, width = abs(self.matrix.entries).sums(self.matrix.starts), self.matrix.width
        margins = abs(self.matrix.lookup(self._rows, np.arange(width))) * 2 - sizes[self._rows]
        return sizes.bound(), margins.reciprocal().bound()


def _subtract(row: Row, factor: Scalar, other: Row) -> None:
    # Only the pivots bear on the rank, so an entry that may vanish puts no condition on the parameters.
    with unrecorded():
        for column, entry in other.items():
            if value := row.get(column, 0) - factor * entry:
                row[column] = value
            else:
                row.pop(column, None)


def _lone_columns(matrix: Matrix) -> tuple[Indices, Matrix, Matrix]:
    """Return columns with one entry, the distinct rows that hold them, and the other rows.

    These pivots change nothing else, so a large rational matrix has them all taken at once.
    """
    if matrix.width <= _LARGE or not matrix.entries.rational:
        return np.arange(0), matrix, matrix
    alone = np.bincount(matrix.columns)[matrix.columns] == 1
    rows, first = np.unique(matrix.rows[alone], return_index=True)
    others = np.delete(np.arange(matrix.height), rows)
    return matrix.columns[alone][first], matrix.take(rows), matrix.take(others)


def _worth_pivoting(matrix: Matrix) -> bool:
    """Tell whether some pivot would make the matrix no fuller, and its rank is not plain without."""
    across, down = np.bincount(matrix.rows)[matrix.rows], np.bincount(matrix.columns)[matrix.columns]
    if not ((across - 1) * (down - 1) < across + down).any():
        return False
    return matrix.width <= _LARGE or _dominating(compressed(matrix)[1][0]) is None


def _proportional_columns(matrix: Matrix) -> dict[int, tuple[int, Scalar]]:
    """Map each column that is a multiple of an earlier one to that column and the factor."""
    patterns: dict[bytes, list[int]] = defaultdict(list)
    columns = matrix.T
    for j, (start, end) in enumerate(pairwise(columns.starts.tolist())):
        if start < end:
            patterns[columns.columns[start:end].tobytes()].append(j)
    if not (alike := [j for group in patterns.values() if len(group) > 1 for j in group]):
        return {}
    columns = columns.take(np.array(alike))
    leads = columns.entries[columns.starts[:-1]]
    keys = np.column_stack([columns.columns, (columns * leads.reciprocal()).entries.classes()])
    copies, first = {}, dict[bytes, int]()
    for k, (start, end) in enumerate(pairwise(columns.starts.tolist())):
        if (original := first.setdefault(keys[start:end].tobytes(), k)) != k:
            copies[alike[k]] = alike[original], leads[k] / leads[original]
    return copies


def _eliminate(rows: list[Row], whole: bool) -> tuple[dict[int, Row], list[Scalar]]:
    """Pivot in Markowitz's order: to the end if `whole`, and else while the matrix gets no fuller.

    Return, for each pivot column in turn, its row scaled to 1 there and without that entry; and the pivots.
    """
    holders: dict[int, set[int]] = defaultdict(set)
    for i, row in enumerate(rows):
        for column in row:
            holders[column].add(i)

    def cheapest(i: int) -> tuple[int, int, int]:
        # Dividing by a constant puts no condition on the parameters.
        row = rows[i]
        varies, count, column = min((type(x) is not fmpq, len(holders[j]), j) for j, x in row.items())
        return varies << 40 | (len(row) - 1) * (count - 1), i, column

    pending = [cheapest(i) for i, row in enumerate(rows) if row]
    heapify(pending)
    steps: dict[int, Row] = {}
    divisors = []
    while pending:
        before, i, _ = heappop(pending)
        if not (row := rows[i]):
            continue
        cost, _, pivot = now = cheapest(i)
        if cost > before:
            heappush(pending, now)
            continue
        if not whole and cost > len(row) + len(holders[pivot]) - 1:
            continue
        if len(steps) % 1024 == 1023 or cost >> 40:
            progress.report(f"eliminating: {len(steps):,} pivots")
        divisors.append(row.pop(pivot))
        rows[i], inverse = {}, 1 / divisors[-1]
        steps[pivot] = row = {column: entry * inverse for column, entry in row.items()}
        changed = holders.pop(pivot) - {i}
        for k in changed:
            _subtract(rows[k], rows[k].pop(pivot), row)
            for column in row:
                (holders[column].add if column in rows[k] else holders[column].discard)(k)
        for column in row:
            holders[column].discard(i)
            if len(holders[column]) == 1:
                changed |= holders[column]
        for k in changed:
            # A long row waits, at a cost that it may not have, rather than be searched after every pivot.
            if rows[k]:
                heappush(pending, cheapest(k) if len(rows[k]) < SMALL else (len(rows[k]), k, 0))
    return steps, divisors


class _Core:
    """A rational matrix with no zero row or column: its `pivots`, and the `evidence` that they suffice."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.pivots = matrix, np.arange(matrix.width)
        self.evidence = "because each column dominates a row of its own"
        if _dominating(matrix) is not None:
            return
        for prime in primes():
            self._reduction = Reduction(matrix, prime)
            self.pivots = self._reduction.pivots
            self.evidence = f"by a minor that is not 0 modulo {prime}"
            if len(self.pivots) == min(matrix.shape):
                return
            if self._confirmed():
                self.evidence += ", and kernel vectors confirmed exactly"
                return

    def _confirmed(self) -> bool:
        """Find the kernel on the side where it is smaller."""
        if self.matrix.height < self.matrix.width:
            return len(_Core(self.matrix.T).pivots) == len(self.pivots)
        if (basis := self._reduction.kernel()) is not None:
            self.basis = basis
        return basis is not None

    @cached_property
    def basis(self) -> Matrix:
        if len(self.pivots) == self.matrix.width:
            return Matrix.zeros(0, self.matrix.width)
        basis = self._reduction.kernel()
        assert basis is not None, "the rank is known, so the pivots span the columns"
        return basis


def _dominating(matrix: Matrix) -> Indices | None:
    """Return, if there is one for each column, a row in which it outweighs all the others together."""
    sizes = abs(matrix.entries)
    outweighs = (sizes * 2 - sizes.sums(matrix.starts)[matrix.rows]).signs() > 0
    columns, first = np.unique(matrix.columns[outweighs], return_index=True)
    return matrix.rows[outweighs][first] if len(columns) == matrix.width else None

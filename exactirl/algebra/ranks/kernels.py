"""The exact rank and kernel of a sparse matrix, over any of the fields.

Pivots that cause no fill are taken exactly. What they leave, the *core*, is reduced modulo a prime. That
only bounds its rank from below, so unless the bound is the number of rows or of columns, kernel vectors
are found and multiplied back to bound it from above.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from exactirl.algebra.indices import Indices, numbered, positions, reduce_segments
from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.ranks.blocks import ascending, compressed
from exactirl.algebra.ranks.modular import Reduction, primes
from exactirl.algebra.ranks.pivoting import Row, eliminate, substitute
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.reconstruction import random_weights
from exactirl.algebra.symbolic.functions import unrecorded
from exactirl.algebra.vectors import Vector

_LARGE, _SPARSE, _TALL = 4 * SMALL, 16, 1024


class Kernel:
    """The solutions of A·x = 0. The columns `pivots` are a basis of A's columns; the others are `free`.

    With parameters, that holds wherever none of the `divisors` is 0.

    >>> kernel = Kernel(Matrix.of([{0: 1, 1: 2, 2: 3}, {0: 1, 1: 1, 2: 1}], width=3))
    >>> kernel.rank, kernel.basis.dicts()
    (2, [{0: 1, 1: -2, 2: 1}])
    """

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        # A few columns need few pivots, which do not pay for turning very many rows into dictionaries.
        tall = matrix.entries.rational and matrix.width <= SMALL // 2 and matrix.height > _TALL
        whole = not matrix.entries.rational or matrix.width <= SMALL // 2
        self._lone, self._solving, rest = _lone_columns(matrix)
        rest = rest.integer_rows[0] if rest.entries.rational else rest
        self._copies = _proportional_columns(rest)
        if len(self._copies.columns):
            originals = np.where(np.diff(self._copies.starts), -1, np.arange(matrix.width))
            rest = rest.relabelled(originals, matrix.width)
        self._steps, self.divisors = dict[int, Row](), list[Scalar]()
        if not tall and (whole or _worth_pivoting(rest)):
            self._steps, self.divisors = eliminate(rows := rest.dicts(), whole)
            rest = Matrix.of(filter(None, rows), matrix.width)
        self._columns, [core] = compressed(rest.take(np.flatnonzero(np.diff(rest.starts))))
        self._core = _Core(core)
        self._exact = np.concatenate([self._lone, np.fromiter(self._steps, np.int64)])
        self.pivots: Indices = np.sort(np.concatenate([self._exact, self._columns[self._core.pivots]]))
        self.free: Indices = np.delete(np.arange(matrix.width), self.pivots)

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
        width, free, core = self.matrix.width, self.free, self._core
        inner, own = core.basis, np.delete(self._columns, core.pivots)
        plain = free[positions(own, width)[free] < 0]
        rows = positions(free, width)[np.concatenate([plain, own[inner.rows]])]
        columns = np.concatenate([plain, self._columns[inner.columns]])
        entries = Vector.joined([Vector.full(len(plain), 1), inner.entries])
        basis = Matrix.at(rows, columns, entries, (len(free), width))
        if self._steps:
            substitute(self._steps, values := basis.T.dicts())
            basis = Matrix.of(values, len(free)).T
        if len((copies := self._copies.take(free)).columns):
            # An original that is itself free must stay 0, so its own solution is added back.
            basis = basis - copies + copies.relabelled(positions(free, width), len(free)) @ basis
        if not len(self._lone):
            return basis
        pivots = self._solving.lookup(np.arange(len(self._lone)), self._lone)
        solved = (self._solving @ basis.T) * -pivots.reciprocal()
        return basis + solved.T.relabelled(self._lone, width)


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
    """Tell whether enough pivots would make the matrix no fuller, and its rank is not plain without."""
    across, down = np.diff(matrix.starts)[matrix.rows], np.bincount(matrix.columns)[matrix.columns]
    cheap = (across - 1) * (down - 1) < across + down
    if matrix.width <= _LARGE or not cheap.any():
        return bool(cheap.any())
    # A few pivots do not pay for turning every row into a dictionary, unless the rows are short.
    if len(cheap) > _SPARSE * matrix.width and _SPARSE * down[cheap].sum() < len(cheap):
        return False
    return dominated_rows(compressed(matrix)[1][0]) is None


def _proportional_columns(matrix: Matrix) -> Matrix:
    """Return the matrix with f at (j, k) wherever column j is found to be f times an earlier column k."""
    columns, shape = matrix.T, (matrix.width, matrix.width)
    used, data = np.flatnonzero(np.diff(columns.starts)), columns.columns.tobytes()
    patterns = numbered([data[start:end] for start, end in pairwise(ascending(columns.starts * 8).tolist())])
    if not (alike := np.bincount(patterns)[patterns] > 1).any():
        return Matrix.zeros(*shape)
    used, patterns, columns = used[alike], patterns[alike], columns.take(used[alike])
    inverses = columns.entries[columns.starts[:-1]].reciprocal()
    # A weighted sum, over the first entry, picks out the candidates in one pass.
    sums = (columns @ Vector.integers(random_weights(columns.width))) * inverses
    _, first, group = np.unique(patterns * len(used) + sums.classes(), return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[group] != np.arange(len(used)))
    originals = first[group[copies]]
    factors, theirs = inverses[originals] / inverses[copies], columns.take(originals)
    with unrecorded():
        differs = (columns.take(copies).entries - theirs.entries * factors[theirs.rows]).nonzero()
        equal = np.bincount(theirs.rows[differs], minlength=len(copies)) == 0
        return Matrix.at(used[copies[equal]], used[originals[equal]], factors[equal].reduced(), shape)


class _Core:
    """A rational matrix with no zero row or column: its `pivots`, and the `evidence` that they suffice."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.pivots = matrix, np.arange(matrix.width)
        self.evidence = "because each column dominates a row of its own"
        if dominated_rows(matrix) is not None:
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


def dominated_rows(matrix: Matrix) -> Indices | None:
    """Return, if there is one for each column, a row in which it outweighs all the others together."""
    sizes = np.abs(matrix.aligned[0])
    outweighs = sizes > (reduce_segments(np.add, sizes, matrix.starts, 0) // 2)[matrix.rows]
    columns, first = np.unique(matrix.columns[outweighs], return_index=True)
    return matrix.rows[outweighs][first] if len(columns) == matrix.width else None

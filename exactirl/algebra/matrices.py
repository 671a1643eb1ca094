"""Exact sparse matrices, stored by rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, overload

import numpy as np
from flint import fmpz_mat
lazy from scipy.sparse import csr_array

from exactirl.algebra.indices import Indices, owners, reduce_segments, starts_of
from exactirl.algebra.memory import fits, too_large
from exactirl.algebra.scalars import FieldElement, Scalar
from exactirl.algebra.vectors import Integer, Objects, Vector, narrow, objects

SMALL = 48
"""Up to this many unknowns, dense exact methods win."""

_DENSE_FLOATS = 128
"""Up to this many, dense floats cost less than SciPy's overhead, and spare its import."""

_BITS_AT_ONCE = 1 << 24
_BYTES_PER_TERM = 128


@dataclass(frozen=True, eq=False)
class Matrix:
    """Row i holds `entries[starts[i]:starts[i + 1]]` in those `columns`, in increasing order; none is 0.

    >>> a = Matrix.of([{0: 1, 1: 2}, {1: 3}], width=2)
    >>> (a.T @ a).dicts(), a @ Vector.of([1, 1])
    ([{0: 1, 1: 2}, {0: 2, 1: 13}], Vector([3, 3]))
    """

    starts: Indices
    columns: Indices
    entries: Vector
    width: int

    @staticmethod
    def at(rows: Indices, columns: Indices, entries: Vector, shape: tuple[int, int]) -> Matrix:
        """Make a matrix from entries at positions. Entries at one position add."""
        height, width = shape[0], max(shape[1], 1)
        keys = rows * width + columns
        if np.count_nonzero(keys[1:] <= keys[:-1]):
            order = keys.argsort(kind="stable")
            keys, entries = keys[order], entries[order]
            fresh = np.ones(len(keys) + 1, dtype=bool)
            np.not_equal(keys[1:], keys[:-1], out=fresh[1:-1])
            if len(starts := fresh.nonzero()[0]) <= len(keys):
                keys, entries = keys[starts[:-1]], entries.sums(starts)
        if not all(entries.tops.tolist()):
            kept = entries.nonzero()
            keys, entries = keys[kept], entries[kept]
        starts = keys.searchsorted(np.arange(0, (height + 1) * width, width))
        return Matrix(starts, keys % width, entries, shape[1])

    @staticmethod
    def of(rows: Iterable[dict[int, Scalar]], width: int) -> Matrix:
        """Make a matrix from one `{column: entry}` for each row."""
        table = list(rows)
        columns = np.array([column for row in table for column in row], dtype=np.int64)
        entries = Vector.of(entry for row in table for entry in row.values())
        return Matrix.at(
            owners(starts_of([len(row) for row in table])), columns, entries, (len(table), width)
        )

    @staticmethod
    def zeros(height: int, width: int) -> Matrix:
        return Matrix(np.zeros(height + 1, dtype=np.int64), np.arange(0), Vector.zeros(0), width)

    @staticmethod
    def selecting(columns: Indices, width: int) -> Matrix:
        """Return the matrix whose row i is the unit vector at `columns[i]`."""
        return Matrix(np.arange(len(columns) + 1), columns, Vector.full(len(columns), 1), width)

    @staticmethod
    def stacked(parts: Sequence[Matrix]) -> Matrix:
        """Put matrices of one width below each other."""
        starts = starts_of(np.concatenate([np.diff(part.starts) for part in parts]))
        columns = np.concatenate([part.columns for part in parts])
        return Matrix(starts, columns, Vector.joined([part.entries for part in parts]), parts[0].width)

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @cached_property
    def rows(self) -> Indices:
        """The row of each entry."""
        return owners(self.starts)

    @cached_property
    def T(self) -> Matrix:
        return Matrix.at(self.columns, self.rows, self.entries, (self.width, self.height))

    def row(self, index: int) -> dict[int, Scalar]:
        part = slice(self.starts[index], self.starts[index + 1])
        return dict(zip(self.columns[part].tolist(), self.entries[part], strict=True))

    def dicts(self) -> list[dict[int, Scalar]]:
        pairs = list(zip(self.columns.tolist(), self.entries, strict=True))
        return [dict(pairs[start:end]) for start, end in pairwise(self.starts.tolist())]

    def lookup(self, rows: Indices, columns: Indices) -> Vector:
        """Return the entries at these positions."""
        keys, wanted = self.rows * self.width + self.columns, rows * self.width + columns
        places = np.searchsorted(keys, wanted)
        found = np.flatnonzero(np.append(keys, -1)[places] == wanted)
        return self.entries[places[found]].placed(found, len(wanted))

    def _gather(self, rows: Indices) -> tuple[Indices, Indices]:
        """Return the boundaries, and the places of the entries, of these rows one after another."""
        firsts = self.starts[rows]
        starts = starts_of(counts := self.starts[1:][rows] - firsts)
        return starts, np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(counts)

    def take(self, rows: Indices) -> Matrix:
        """Return the matrix of these rows."""
        starts, places = self._gather(rows)
        return Matrix(starts, self.columns[places], self.entries[places], self.width)

    def relabelled(self, targets: Indices, width: int) -> Matrix:
        """Move column j to `targets[j]`. Columns that meet add, and those sent to −1 are dropped."""
        columns = targets[self.columns]
        kept = columns >= 0
        return Matrix.at(self.rows[kept], columns[kept], self.entries[kept], (self.height, width))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Matrix)
            and self.shape == other.shape
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.columns, other.columns)
            and self.entries == other.entries
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # FLINT's dense forms do not pickle.
        return Matrix, (self.starts, self.columns, self.entries, self.width)

    def __neg__(self) -> Matrix:
        return Matrix(self.starts, self.columns, -self.entries, self.width)

    def __add__(self, other: Matrix) -> Matrix:
        rows, columns = np.concatenate([self.rows, other.rows]), np.concatenate([self.columns, other.columns])
        return Matrix.at(rows, columns, Vector.joined([self.entries, other.entries]), self.shape)

    def __sub__(self, other: Matrix) -> Matrix:
        return self + -other

    def __mul__(self, factor: Vector | Scalar) -> Matrix:
        """Multiply by a scalar, or each row by its entry of a vector."""
        entries = self.entries * (factor[self.rows] if isinstance(factor, Vector) else factor)
        if factor.nonzero().all() if isinstance(factor, Vector) else factor:
            return Matrix(self.starts, self.columns, entries, self.width)
        return Matrix.at(self.rows, self.columns, entries, self.shape)

    __rmul__ = __mul__

    @overload
    def __matmul__(self, other: Vector) -> Vector: ...

    @overload
    def __matmul__(self, other: Matrix) -> Matrix: ...

    def __matmul__(self, other: Vector | Matrix) -> Vector | Matrix:
        if isinstance(other, Vector):
            return self._applied(other) if other.rational else self._applied_in_field(other)
        terms = int((other.starts[1:] - other.starts[:-1])[self.columns].sum())
        if not fits(needed := _BYTES_PER_TERM * terms):
            raise too_large(f"an exact product of matrices, with {terms:,} terms,", needed)
        starts, places = other._gather(self.columns)
        mine = owners(starts)
        products = self.entries[mine] * other.entries[places]
        return Matrix.at(self.rows[mine], other.columns[places], products, (self.height, other.width))

    @cached_property
    def aligned(self) -> tuple[Objects, Objects | None]:
        """The tops over one local denominator for each row, and those denominators."""
        return self.entries.aligned(self.starts)

    @property
    def integer_rows(self) -> tuple[Matrix, Vector | Integer]:
        """This rational matrix with each row multiplied by its denominator, and those denominators."""
        (tops, local), bottom = self.aligned, self.entries.bottom
        scales = bottom if local is None else Vector(local * bottom)
        return Matrix(self.starts, self.columns, Vector(tops), self.width), scales

    @cached_property
    def dense(self) -> tuple[fmpz_mat, Integer]:
        """This rational matrix as a dense one of integers, and their denominator."""
        dense, entries = fmpz_mat(self.height, self.width), self.entries.flattened()
        for row, column, top in zip(self.rows.data, self.columns.data, entries.tops, strict=True):
            dense[row, column] = top
        return dense, entries.bottom

    @property
    def _full(self) -> bool:
        """Whether so few entries are 0 that dense products win."""
        return self.width > SMALL and 4 * len(self.columns) > self.height * self.width > SMALL**2

    @cached_property
    def _dense_rows(self) -> fmpz_mat:
        return self.integer_rows[0].dense[0]

    def _applied_in_field(self, vector: Vector) -> Vector:
        element = next((top for top in vector.tops if isinstance(top, FieldElement)), None)
        if element is None or len(self.columns) < 2 * self.height:
            return self._applied(vector)
        tops, factor = element.cleared(vector.tops.tolist())
        return self._applied(Vector(objects(tops), vector.bottom, vector.local, False)) * factor

    def _applied(self, vector: Vector) -> Vector:
        tops, local = self.aligned
        if self._full and self.entries.rational and vector.rational and vector.local is None:
            column = self._dense_rows * fmpz_mat(self.width, 1, vector.tops.tolist())
            return Vector(
                objects(list(map(narrow, column.entries()))), self.entries.bottom * vector.bottom, local
            )
        # Products of long numbers are summed a block of rows at a time, so that few exist at once.
        blocks = 1 + len(tops) * (vector.bottom.bit_length() + 64) // _BITS_AT_ONCE
        if blocks == 1 and vector.local is None:
            totals = reduce_segments(np.add, tops * vector.tops[self.columns], self.starts, 0)
            return Vector(
                totals, self.entries.bottom * vector.bottom, local, self.entries.rational and vector.rational
            )
        entries = Vector(tops, self.entries.bottom, None, self.entries.rational)
        step = self.height // blocks + 1
        parts = []
        for first in range(0, max(self.height, 1), step):
            starts = self.starts[first : first + step + 1]
            span = slice(starts[0], starts[-1])
            parts.append((entries[span] * vector[self.columns[span]]).sums(starts - starts[0]))
        sums = parts[0] if len(parts) == 1 else Vector.joined(parts)
        if local is None:
            return sums
        return Vector(
            sums.tops, sums.bottom, local if sums.local is None else local * sums.local, sums.rational
        )

    def holding(self, values: Any) -> Any:
        """Return a NumPy array if small or full, or else SciPy's sparse one, with these entries."""
        if self._full or (self.width <= _DENSE_FLOATS and self.height <= 16 * _DENSE_FLOATS):
            dense = np.zeros(self.shape, dtype=values.dtype)
            dense[self.rows, self.columns] = values
            return dense
        return csr_array((values, self.columns, self.starts), shape=self.shape)

    @cached_property
    def guess(self) -> Any:
        """This rational matrix in floats."""
        with np.errstate(over="ignore"):
            return self.holding(np.ldexp(*self.entries.floats()))

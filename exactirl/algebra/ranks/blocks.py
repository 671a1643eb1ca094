"""Put sparse matrices together by their columns, and take them apart."""

import numpy as np

from exactirl.algebra.indices import Indices, starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector


def ascending(numbers: Indices) -> Indices:
    """Return the distinct numbers in order. `np.unique` hashes them first, which is many times slower."""
    ordered = np.sort(numbers, kind="stable")
    return ordered[np.diff(ordered, prepend=-1) > 0]


def compressed(*matrices: Matrix) -> tuple[Indices, list[Matrix]]:
    """Return the columns that any of the matrices uses, and the matrices on those columns alone."""
    used = ascending(np.concatenate([matrix.columns for matrix in matrices]))
    return used, [Matrix(m.starts, np.searchsorted(used, m.columns), m.entries, len(used)) for m in matrices]


def beside(*matrices: Matrix) -> Matrix:
    """Put matrices of one height side by side."""
    offsets = starts_of([matrix.width for matrix in matrices])
    rows = np.concatenate([matrix.rows for matrix in matrices])
    columns = np.concatenate([m.columns + offset for m, offset in zip(matrices, offsets, strict=False)])
    entries, order = Vector.joined([matrix.entries for matrix in matrices]), rows.argsort(kind="stable")
    return Matrix(np.sum([m.starts for m in matrices], 0), columns[order], entries[order], int(offsets[-1]))


def between(matrix: Matrix, start: int, stop: int | None = None) -> Matrix:
    """Return a range of a matrix's columns."""
    width, columns = (matrix.width if stop is None else stop) - start, matrix.columns - start
    kept = np.flatnonzero((columns >= 0) & (columns < width))
    return Matrix(kept.searchsorted(matrix.starts), columns[kept], matrix.entries[kept], width)


def identity(size: int) -> Matrix:
    return Matrix.selecting(np.arange(size), size)


def one_row(vector: Vector) -> Matrix:
    """Return a vector as a matrix of one row."""
    return Matrix.at(np.zeros(len(vector), dtype=np.int64), np.arange(len(vector)), vector, (1, len(vector)))

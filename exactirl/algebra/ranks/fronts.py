"""Sparse elimination modulo a prime, by Irons's frontal method.

Rows come in batches, in an order that keeps few columns open. The *front* is the reduced echelon form on the
open columns, and a row leaves it once no later batch has its pivot.

Residues are integers of size about 2¹⁹ at most, held in doubles so that products go to BLAS. Nothing is
rounded: `MAX_ENTRIES` keeps a front under 2¹⁴ rows, and so every sum under 2⁵³.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee

from exactirl import progress
from exactirl.algebra.indices import Indices, owners
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Floats
from exactirl.errors import Undecided

PRIMES_BELOW = 1 << 20

MAX_ENTRIES = 100_000_000
"""The most entries that all batches together have on their open columns, and the most of a kernel."""

FEWER_UNKNOWNS = "Fewer unknowns cost less: observe one model, or give a few `--features`"

_BATCH, _ONE_BY_ONE, _TERMS = 256, 12, 1 << 14


class _Front(NamedTuple):
    """Row k is 1 at `pivots[k]`, 0 at the other pivots, and `tail[k]` at the `others`, which are in order."""

    pivots: Indices
    others: Indices
    tail: Floats

    def opening(self, columns: Indices) -> _Front:
        others = np.union1d(self.others, np.setdiff1d(columns, self.pivots))
        tail = np.zeros((len(self.pivots), len(others)))
        tail[:, np.searchsorted(others, self.others)] = self.tail
        return _Front(self.pivots, others, tail)

    def closing(self, end: int) -> tuple[_Front, _Front]:
        """Return the rows whose pivots come before a column, and the rest, which are 0 up to there."""
        done, first = self.pivots < end, np.searchsorted(self.others, end)
        return (
            _Front(self.pivots[done], self.others, self.tail[done]),
            _Front(self.pivots[~done], self.others[first:], self.tail[~done, first:]),
        )

    def adding(self, columns: Indices, rows: Floats, prime: int) -> _Front:
        """Take in rows over all the open columns."""
        at_pivots, at_others = (rows[:, np.searchsorted(columns, part)] for part in self[:2])
        new = _echelon(self.others, _residues(at_others - at_pivots @ self.tail, prime), prime)
        at_pivots, at_others = (self.tail[:, np.searchsorted(self.others, part)] for part in new[:2])
        tail = np.vstack([_residues(at_others - at_pivots @ new.tail, prime), new.tail])
        return _Front(np.concatenate([self.pivots, new.pivots]), new.others, tail)


def _residues(integers: Floats, prime: int) -> Floats:
    return integers - np.rint(integers / prime) * prime


def _echelon(columns: Indices, rows: Floats, prime: int) -> _Front:
    rows = rows[rows.any(axis=1)]
    if len(rows) > _ONE_BY_ONE:
        half = len(rows) // 2
        return _echelon(columns, rows[:half], prime).adding(columns, rows[half:], prime)
    leads = {}
    for k in range(len(rows)):
        row = _residues(rows[k], prime)
        if entry := int(row[lead := (row != 0).argmax()]):
            leads[k], row = lead, _residues(row * pow(entry, -1, prime), prime)
            rows -= np.outer(_residues(rows[:, lead], prime), row)
            rows[k] = row
    places = list(leads.values())
    tail = _residues(np.delete(rows[list(leads)], places, axis=1), prime)
    return _Front(columns[places], np.delete(columns, places), tail)


def _row_order(matrix: Matrix) -> Indices:
    """Return the rows so that those with a column in common are close. Crowded lines have no say."""
    height, size = matrix.height, sum(matrix.shape)
    if height <= _BATCH:
        return np.arange(height)
    ends = np.array([matrix.rows, height + matrix.columns])
    ends = ends[:, (np.bincount(ends.ravel()) < 4 * size**0.5)[ends].all(axis=0)]
    order = reverse_cuthill_mckee(csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size)))
    return order[order < height].astype(np.int64)


def _require(entries: int, task: str, matrix: Matrix) -> None:
    if entries > MAX_ENTRIES:
        raise Undecided(
            f"this needs the {task} of {matrix.height:,} equations in {matrix.width:,} unknowns that have no "
            f"simple structure: {entries:,} entries, and the limit is {MAX_ENTRIES:,}. {FEWER_UNKNOWNS}"
        )


class Elimination:
    """An integer matrix in echelon form modulo a prime. Its columns are `pivots` or `free`, each in order.

    >>> found = Elimination(Matrix.of([{0: 1, 1: 2, 2: 3}, {0: 1, 1: 9, 2: 1}], width=3), 7)
    >>> found.pivots.tolist(), found.kernel().T.tolist()
    ([0, 2], [[-2, 1, 0]])
    """

    def __init__(self, matrix: Matrix, prime: int) -> None:
        self.matrix, self.prime = matrix, prime
        rows = matrix.take(_row_order(matrix))
        starts = rows.starts[[*range(0, rows.height, _BATCH), rows.height]]
        batch, count = owners(starts), len(starts) - 1
        first, last = np.full(rows.width, count), np.zeros(rows.width, dtype=np.int64)
        np.minimum.at(first, rows.columns, batch)
        np.maximum.at(last, rows.columns, batch)
        _require(int((last - first + 1).clip(0).sum()) * min(_BATCH, rows.height), "rank", matrix)
        # Columns are numbered in the order in which they close.
        self._order = last.argsort(kind="stable")
        numbers, closed = self._order.argsort()[rows.columns], np.bincount(last, minlength=count).cumsum()
        entries = _residues((rows.entries.tops % prime).astype(float), prime)
        front, self._done = _Front(np.arange(0), np.arange(0), np.zeros((0, 0))), list[_Front]()
        for k in range(count):
            progress.report(f"finding a rank: {k * _BATCH:,} of {rows.height:,} equations")
            part = slice(starts[k], starts[k + 1])
            front = front.opening(numbers[part])
            columns = np.union1d(front.pivots, front.others)
            block = np.zeros((min(_BATCH, rows.height), len(columns)))
            block[rows.rows[part] % _BATCH, np.searchsorted(columns, numbers[part])] = entries[part]
            done, front = front.adding(columns, block, prime).closing(int(closed[k]))
            self._done.append(done)
        self.pivots: Indices = np.sort(self._order[np.concatenate([done.pivots for done in self._done])])
        self.free: Indices = np.delete(np.arange(matrix.width), self.pivots)

    def kernel(self) -> Indices:
        """Return, as columns, the solutions that are 1 at one free column and 0 at the other free ones."""
        width, count, places = self.matrix.width, len(self.free), self._order.argsort()
        _require(width * count, "kernel", self.matrix)
        values = np.zeros((width, count))
        values[places[self.free], np.arange(count)] = 1
        for done in reversed(self._done):
            for start in range(0, len(done.others), _TERMS):
                part = slice(start, start + _TERMS)
                sums = values[done.pivots] - done.tail[:, part] @ values[done.others[part]]
                values[done.pivots] = _residues(sums, self.prime)
        return values[places].astype(np.int64)

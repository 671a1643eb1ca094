"""Tables given by entries with wildcards, in which the last entry that matches wins."""

from collections.abc import Sequence
from math import prod

import numpy as np

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.vectors import Vector
from exactirl.errors import LimitError
from exactirl.mdp.limits import require_room

ANY = -1


class Patterns:
    """Entry k gives `values[k]` to the cells that match row k of `index`. Other cells are 0.

    >>> table = Patterns((2, 2), np.array([[0, 1], [ANY, 1], [1, ANY]]), Vector.of([5, 7, 9]))
    >>> table.at(np.array([[0, 0], [0, 1], [1, 1]]))
    Vector([0, 7, 9])
    """

    def __init__(self, shape: Sequence[int], index: Indices, values: Vector) -> None:
        if prod(size + 1 for size in shape) >= 1 << 63:
            raise LimitError(
                f"a table of {' × '.join(f'{size:,}' for size in shape)} cells is past the limit of 2⁶³"
            )
        self.shape, self._padded = tuple(shape), tuple(size + 1 for size in shape)
        self._keys, last = np.unique(self._key(index)[::-1], return_index=True)
        self._order = len(index) - 1 - last
        self._values = Vector.joined([values, Vector.zeros(1)])
        self.index, self.values = index[self._order], values[self._order]
        """The entries that no later one repeats."""

    def _key(self, cells: Indices) -> Indices:
        return np.ravel_multi_index(tuple((cells + 1).T), self._padded)

    def _kinds(self, index: Indices) -> list[tuple[Mask, Mask]]:
        """Return each arrangement of wildcards that occurs, with the rows that have it."""
        wild = index == ANY
        codes = wild @ (1 << np.arange(index.shape[1]))
        return [(wild[row], codes == codes[row]) for row in np.unique(codes, return_index=True)[1]]

    def at(self, cells: Indices) -> Vector:
        """Return the values at these cells. A wildcard in a cell matches only a wildcard."""
        latest = np.full(len(cells), -1)
        for wild, _ in self._kinds(self.index):
            keys = self._key(np.where(wild, ANY, cells))
            found = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
            matched = np.where(self._keys[found] == keys, self._order[found], -1)
            latest = np.maximum(latest, matched)
        return self._values[latest]

    def covered(self, index: Indices) -> Indices:
        """Return the cells that some row of `index` matches, over as many leading axes as it has."""
        shape, parts = np.array(self.shape[: index.shape[1]]), [index[:0]]
        kinds = [(wild, index[rows]) for wild, rows in self._kinds(index)]
        require_room(
            transitions=sum(len(rows) * prod(shape[wild].tolist()) for wild, rows in kinds),
            noun="entries, with the wildcards written out,",
        )
        for wild, rows in kinds:
            filling = np.indices(np.where(wild, shape, 1).tolist()).reshape(len(shape), -1).T
            parts.append((np.where(wild, 0, rows)[:, None] + filling).reshape(-1, len(shape)))
        keys = np.sort(np.ravel_multi_index(tuple(np.concatenate(parts).T), shape.tolist()))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return np.stack(np.unravel_index(keys, shape.tolist()), axis=1)

    def support(self) -> tuple[Indices, Vector]:
        """Return the cells that may not be 0, and their values."""
        cells = self.covered(self.index[self.values.nonzero()])
        return cells, self.at(cells)

"""Long columns of text, in which each distinct text is held, and later converted, once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, overload

import numpy as np

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.vectors import objects


@dataclass(frozen=True, eq=False)
class Column:
    """Row k holds `texts[codes[k]]`. The texts are distinct, and some row holds each.

    >>> column = Column.of(["b", " a", "b", "a"]).mapped(str.strip)
    >>> column.texts, column.codes, column.array(len, int)
    (['b', 'a'], array([0, 1, 0, 1]), array([1, 1, 1, 1]))
    """

    texts: list[str]
    codes: Indices

    @staticmethod
    def of(rows: Iterable[str]) -> Column:
        builder = ColumnBuilder()
        builder.extend(rows)
        return builder.column()

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return iter(objects(self.texts)[self.codes].tolist())

    @overload
    def __getitem__(self, rows: int | np.integer) -> str: ...

    @overload
    def __getitem__(self, rows: Indices | Mask) -> Column: ...

    def __getitem__(self, rows: Any) -> Any:
        if not isinstance(rows, np.ndarray):
            return self.texts[self.codes[rows]]
        held = np.bincount(codes := self.codes[rows], minlength=len(self.texts)) > 0
        return Column(objects(self.texts)[held].tolist(), (held.cumsum() - 1)[codes])

    def mapped(self, function: Callable[[str], str]) -> Column:
        if (texts := list(map(function, self.texts))) == self.texts:
            return self
        changed = Column.of(texts)
        return Column(changed.texts, changed.codes[self.codes])

    def array(self, function: Callable[[str], Any], dtype: Any) -> np.ndarray:
        """Return the function's value in every row."""
        return np.fromiter(map(function, self.texts), dtype, len(self.texts))[self.codes]

    def first_rows(self) -> dict[str, int]:
        """Return the first row of each text, in the order of the rows."""
        first = np.full(len(self.texts), len(self))
        np.minimum.at(first, self.codes, np.arange(len(self)))
        first.sort()
        return dict(zip(objects(self.texts)[self.codes[first]].tolist(), first.tolist(), strict=True))


class ColumnBuilder:
    """Takes the rows of a column a few at a time, so that repeated texts need not stay in memory."""

    def __init__(self) -> None:
        self._first: dict[str, int] = {}
        self._size, self._blocks = 0, [np.arange(0)]

    def extend(self, rows: Iterable[str]) -> None:
        self._blocks.append(np.fromiter(map(self._first.setdefault, rows, count(self._size)), np.int64))
        self._size += len(self._blocks[-1])

    def column(self) -> Column:
        first = np.concatenate(self._blocks)
        return Column(list(self._first), ((first == np.arange(self._size)).cumsum() - 1)[first])

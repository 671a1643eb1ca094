"""Rows of long numbers. On a large model, putting each entry in lowest terms costs more than a solve does."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.vectors import Vector


class Packed(Sequence[Scalar]):
    """A row that reads like a list, and reduces an entry only when it is read.

    >>> Packed(Vector.of([2, 3]) / 4) == Packed(Vector.of([4, 6]) / 8), list(Packed(Vector.of([2, 3]) / 4))
    (True, [1/2, 3/4])
    """

    def __init__(self, vector: Vector) -> None:
        self.vector = vector

    def __len__(self) -> int:
        return len(self.vector)

    def __getitem__(self, where: Any) -> Any:
        return Packed(self.vector[where]) if isinstance(where, slice) else self.vector[where]

    def __iter__(self) -> Iterator[Scalar]:
        return iter(self.vector)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence) or len(self) != len(other):
            return False
        # Most unequal rows differ at once, which spares the products of a common denominator.
        return list(self[:4]) == list(other[:4]) and self.vector == vector_of(other)


def vector_of(row: Sequence[Scalar]) -> Vector:
    return row.vector if isinstance(row, Packed) else Vector.of(row)


def any_packed(*rows: Sequence[Scalar]) -> bool:
    return Packed in map(type, rows)


class Named(Mapping[str, Number]):
    """The entries of a rational vector by name, as users' numbers. A table reads only those that it shows."""

    def __init__(self, names: Sequence[str], vector: Vector) -> None:
        self.names, self.vector = names, vector

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __getitem__(self, name: str) -> Number:
        return public(self.vector[self._places[name]])

    def __repr__(self) -> str:
        return repr(dict(self))

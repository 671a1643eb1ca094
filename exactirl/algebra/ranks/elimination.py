"""Sparse Gaussian elimination over any of the fields, one row at a time."""

from heapq import heapify, heappop, heappush

from flint import fmpq

from exactirl.algebra.scalars import Scalar


class Echelon:
    """Rows in echelon form, each held under its greatest column, where its entry is 1.

    >>> equations = Echelon()  # x₁ + x₂ = 3 and x₁ − x₂ = 1, with x₀ = 1 for the constants
    >>> equations.add({0: -3, 1: 1, 2: 1}), equations.add({0: -1, 1: 1, 2: -1})
    (2, 1)
    >>> equations.solution({0: fmpq(1)})
    {0: 1, 1: 2, 2: 1}
    """

    def __init__(self) -> None:
        self.rows: dict[int, dict[int, Scalar]] = {}

    def reduce(self, row: dict[int, Scalar]) -> dict[int, Scalar]:
        """Return `row` less the combination of the held rows that clears every pivot column."""
        rest = dict(row)
        pending = [-column for column in rest if column in self.rows]
        heapify(pending)
        while pending:
            pivot = -heappop(pending)
            if factor := rest[pivot]:
                for column, entry in self.rows[pivot].items():
                    if column not in rest and column in self.rows:
                        heappush(pending, -column)
                    rest[column] = rest.get(column, 0) - factor * entry
        return {column: entry for column, entry in rest.items() if entry}

    def add(self, row: dict[int, Scalar]) -> int | None:
        """Hold one more row. Return its pivot column, or None if the others already span it."""
        if not (rest := self.reduce(row)):
            return None
        pivot = max(rest)
        inverse = fmpq(1) / rest[pivot]
        self.rows[pivot] = {column: entry * inverse for column, entry in rest.items()}
        return pivot

    def solution(self, free: dict[int, Scalar]) -> dict[int, Scalar]:
        """Return the vector that every row annihilates, given its non-pivot entries (0 where left out)."""
        values = {column: value for column, value in free.items() if column not in self.rows}
        for pivot in sorted(self.rows):
            terms = (entry * values[column] for column, entry in self.rows[pivot].items() if column in values)
            values[pivot] = -sum(terms, fmpq(0))
        return values

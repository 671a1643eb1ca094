"""Spans, kernels and solves on plain lists of scalars, over ℚ or any of the larger fields."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, nmod_mat

from exactirl.algebra.ranks.elimination import Echelon
from exactirl.algebra.scalars import RATIONAL_TYPES, Scalar, sign
from exactirl.algebra.solving.resolvent import solve_symbolic
from proofs_checks.claims.tools.packed import Packed, any_packed, vector_of
from proofs_checks.claims.tools.quadratic import dot

type Row = Any
"""A list of scalars; or, if it comes from a solve on a large model, a `Packed` one."""

_PRIME = 2**61 - 1


def plus(x: Row, y: Row, factor: Scalar = 1) -> Row:
    """Return x + factor·y."""
    if any_packed(x, y):
        return Packed(vector_of(x) + vector_of(y) * factor)
    return [a + factor * b for a, b in zip(x, y, strict=True)]


def minus(x: Row, y: Row) -> Row:
    return plus(x, y, -1) if any_packed(x, y) else [a - b for a, b in zip(x, y, strict=True)]


def times(factor: Scalar, x: Row) -> Row:
    return Packed(x.vector * factor) if any_packed(x) else [factor * a for a in x]


def picked(x: Row, places: list[int]) -> Row:
    return Packed(x.vector[np.array(places)]) if any_packed(x) else [x[place] for place in places]


def signs(x: Row) -> list[int]:
    return x.vector.signs().tolist() if any_packed(x) else list(map(sign, x))


def unit(size: int, place: int) -> Row:
    return [fmpq(int(k == place)) for k in range(size)]


def units(size: int) -> list[Row]:
    return [unit(size, place) for place in range(size)]


def transposed(rows: Iterable[Row]) -> list[Row]:
    return list(map(list, zip(*rows, strict=True)))


def products(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
    """Return the dot product of each row with each of the others."""
    if rows and others and is_rational([*rows, *others]):
        return (fmpq_mat(list(rows)) * fmpq_mat(list(others)).transpose()).tolist()
    return [[dot(row, other) for other in others] for row in rows]


def combined(weights: Row, vectors: Sequence[Row], size: int) -> Row:
    """Return the weighted sum of some vectors of one size."""
    return products([weights], transposed(vectors))[0] if vectors else [fmpq(0)] * size


def is_rational(rows: Iterable[Row]) -> bool:
    return set(map(type, chain(*rows))).issubset(RATIONAL_TYPES)


def solve(rows: list[Row], target: Row) -> Row:
    """Solve a regular square system."""
    if is_rational([*rows, target]):
        return fmpq_mat(rows).solve(fmpq_mat(len(target), 1, target)).entries()
    return solve_symbolic(list(map(_sparse, rows)), [target])[0]


def _sparse(row: Row) -> dict[int, Scalar]:
    return {place: entry for place, entry in enumerate(row) if entry}


def _echelon(rows: Sequence[Row]) -> Echelon:
    held = Echelon()
    if rows and is_rational(rows):
        # FLINT is far quicker. It pivots on the first column and `Echelon` on the last, hence the reversal.
        reduced, count = fmpq_mat([row[::-1] for row in rows]).rref()
        rows = [row[::-1] for row in reduced.tolist()[:count]]
    for row in rows:
        held.add(_sparse(row))
    return held


def rank(rows: Sequence[Row]) -> int:
    """Return the dimension of the span. With parameters, it is the rank at all but exceptional values."""
    if not (rows and is_rational(rows)):
        return len(_echelon(rows).rows)
    matrix = fmpq_mat(list(rows))
    # A rank can only fall modulo a prime, so a full one there spares the long numbers.
    least = nmod_mat(matrix.numer_denom()[0], _PRIME).rank()
    return least if least == min(len(rows), len(rows[0])) else matrix.rank()


def basis(rows: Sequence[Row]) -> list[Row]:
    """Return independent vectors with the same span."""
    return [[row.get(k, fmpq(0)) for k in range(len(rows[0]))] for row in _echelon(rows).rows.values()]


def kernel(rows: Sequence[Row], size: int) -> list[Row]:
    """Return a basis of the vectors of this size that every row annihilates.

    >>> kernel([[1, 1, 0]], 3)
    [[1, -1, 0], [0, 0, 1]]
    """
    held = _echelon(rows)
    found = (held.solution({free: fmpq(1)}) for free in range(size) if free not in held.rows)
    return [[vector.get(k, fmpq(0)) for k in range(size)] for vector in found]


def within(inner: Sequence[Row], outer: Sequence[Row]) -> bool:
    """Decide whether one span lies in another."""
    return rank([*outer, *inner]) == rank(outer)


def same_span(first: Sequence[Row], second: Sequence[Row]) -> bool:
    return rank(first) == rank(second) == rank([*first, *second])


def coordinates(vectors: Sequence[Row], target: Row) -> Row | None:
    """Return weights that combine the vectors into the target, or None if there are none.

    >>> coordinates([[1, 1], [2, 0]], [0, 1]), coordinates([[1, 1]], [0, 1])
    ([1, -1/2], None)
    """
    held = _echelon(transposed([times(-1, target), *vectors]))
    if 0 in held.rows:
        return None
    found = held.solution({0: fmpq(1)})
    return [found.get(k + 1, fmpq(0)) for k in range(len(vectors))]


def ratio(first: Row, second: Row) -> Scalar | None:
    """Return the c with second = c·first: 1 if both are 0, and None if there is none."""
    factor = next((fmpq(1) * b / a for a, b in zip(first, second, strict=True) if a), fmpq(1))
    # One entry that does not fit is mostly found at once, and spares a product with a long factor.
    fits = all(factor * a == b for a, b in islice(zip(first, second, strict=True), 8))
    return factor if fits and times(factor, first) == second else None


def projector(onto: Sequence[Row], tests: Sequence[Row]) -> Callable[[Row], Row]:
    """Return the projection on the span of `onto` that keeps the dot product with each of `tests`.

    Both are bases of one size. If they are the same, the projection is orthogonal.

    >>> projector([[1, 1]], [[1, 1]])([1, 0]), projector([[1, 1]], [[1, 0]])([1, 0])
    ([1/2, 1/2], [1, 1])
    """
    gram = products(tests, onto)
    if onto and is_rational([*onto, *tests]):
        reading, writing = fmpq_mat(gram).inv() * fmpq_mat(list(tests)), fmpq_mat(list(onto)).transpose()
    else:
        reading = writing = None

    def project(vector: Row) -> Row:
        if reading is not None and is_rational([vector]):
            return (writing * (reading * fmpq_mat(len(vector), 1, vector))).entries()
        return combined(solve(gram, products([vector], tests)[0]) if onto else [], onto, len(vector))

    return project

"""Check that rows are probability distributions, and settle those that miss 1 by rounding."""

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import FieldElement
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, quoted
from exactirl.mdp.reading.numbers import Place, Reader


def require_nonnegative(chances: Vector, place: Place) -> None:
    """Refuse a negative probability. One that depends on parameters becomes a condition on their domain."""
    for index in np.flatnonzero(chances.tops < 0) if chances.rational else range(len(chances)):
        if not isinstance(chance := chances[index], FieldElement) and chance < 0:
            raise InputError(f"{place(int(index))} is negative, {quoted(chance)}")


def stochastic(matrix: Matrix, reader: Reader, row_name: Place, column_name: Place) -> Matrix:
    """Return the matrix with every row a distribution, or raise an error that names the first bad row."""
    require_nonnegative(
        matrix.entries,
        lambda k: f"{row_name(matrix.rows[k])}: the probability of {quoted(column_name(matrix.columns[k]))}",
    )
    entries = reader.settle(matrix.entries, matrix.starts, row_name)
    return (
        matrix if entries is matrix.entries else Matrix(matrix.starts, matrix.columns, entries, matrix.width)
    )

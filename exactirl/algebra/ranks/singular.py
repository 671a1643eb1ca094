"""A lower bound on the least singular value of a matrix, from a Cholesky factor that floats guess.

For any Y, if the symmetric matrix BᵀB − YᵀY − sI has no absolute row sum above e, then BᵀB ⪰ (s − e)I.
B and Y are rounded to integers of two parts, and the products are taken in doubles. Nothing is rounded
there: the columns are checked to be so short that, by Cauchy and Schwarz, every sum is under 2⁵³.
"""

from math import isqrt
from typing import Any

import numpy as np
from flint import fmpq
lazy from scipy.sparse import csr_array, diags_array
lazy from scipy.sparse.linalg import splu

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.memory import fits

_HIGH, _LOW = 25, 14
"""Columns have lengths of up to 2^_HIGH, and entries have _LOW places after the point."""

_SHIFTS = 1 << 27, 1 << 21, 1 << 17
_BYTES_PER_ENTRY, _LONG = 256, 128
_DENSE_GAIN = 100
"""About how many times as fast as a sparse product a dense one is, term for term."""


def least_singular_value(matrix: Matrix) -> fmpq:
    """Return a σ with ‖Bx‖ ≥ σ‖x‖ for all x. It is far from the best, and 0 if floats show none.

    >>> [least_singular_value(Matrix.of([{0: 1, 1: 1}, {0: 1, 1: k}], width=2)) > 0 for k in (1, 2)]
    [False, True]
    """
    if not 0 < matrix.width <= matrix.height < 1 << 22 or not 0 < len(matrix.columns) < 1 << 2 * _LOW:
        return fmpq(0)
    progress.report(f"bounding the inverse of {matrix.width:,} equations")
    sizes, exponent = matrix.entries.floats()
    longest = np.bincount(matrix.columns, sizes * sizes).max() ** 0.5
    scale = fmpq(2) ** (_HIGH - exponent - int(np.frexp(longest)[1]))
    # Rounding down moves the scaled matrix by less than 1 in norm.
    rounded = matrix.holding((matrix.entries * scale).floored(_LOW).tops.astype(float) / 2**_LOW)
    if (mine := _products(rounded)) is None:
        return fmpq(0)
    identity = Matrix.selecting(np.arange(matrix.width), matrix.width).guess
    for shift in _SHIFTS:
        whole = mine[0] - shift * identity
        factor = _cholesky(whole + mine[1] / 2**_LOW)
        if factor is not None and (theirs := _products(factor)) is not None:
            left = whole - theirs[0] + _nearest((mine[1] - theirs[1]) / 2**_LOW)
            # The product of B's low parts can only help.
            error = int(abs(left).sum(axis=1).max()) + matrix.width + theirs[2]
            return max(isqrt(max(shift - error, 0)) - 1, 0) / scale
    return fmpq(0)


def _nearest(values: Any) -> Any:
    return np.rint(values) if isinstance(values, np.ndarray) else values.rint()


def _products(factor: Any) -> tuple[Any, Any, int] | None:
    """Round to H + L/2^_LOW. Return HᵀH, HᵀL + LᵀH, and a bound on the norm of LᵀL/4^_LOW."""
    high = _nearest(factor)
    low = _nearest((factor - high) * 2**_LOW)
    if not (high * high).sum(axis=0).max() < 2.0**51:
        return None
    mixed, down, across = _inner(high, low), *(int(abs(low).sum(axis=k).max()) for k in (0, 1))
    return _inner(high, high), mixed + mixed.T, (down * across >> 2 * _LOW) + 1


def _inner(first: Any, second: Any) -> Any:
    """Return AᵀB. Where a sparse factor has filled in, its long rows go to a dense product."""
    if isinstance(first, np.ndarray):
        return first.T @ second
    counts = np.diff(first.indptr).astype(float)
    long, short = np.flatnonzero(counts > _LONG), np.flatnonzero(counts <= _LONG)
    used = np.flatnonzero((abs(first[long]) + abs(second[long])).sum(axis=0))
    if _DENSE_GAIN * counts[long] @ counts[long] <= len(long) * len(used) ** 2:
        return first.T @ second
    block = csr_array(first[long][:, used].toarray().T @ second[long][:, used].toarray())
    placing = csr_array((np.ones(len(used)), used, np.arange(len(used) + 1)), (len(used), first.shape[1]))
    return first[short].T @ second[short] + placing.T @ block @ placing


def _cholesky(matrix: Any) -> Any:
    """Guess a Y with YᵀY = the matrix, or return None if that does not look positive definite."""
    try:
        if isinstance(matrix, np.ndarray):
            return np.linalg.cholesky(matrix).T
        factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    except np.linalg.LinAlgError, MemoryError, RuntimeError:
        return None
    if not (pivots := (upper := factors.U).diagonal()).min() > 0 or not fits(_BYTES_PER_ENTRY * upper.nnz):
        return None
    return csr_array(diags_array(pivots**-0.5) @ upper[:, factors.perm_c])

"""Float solvers. What they return is a guess, and decides nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee
lazy from scipy.sparse.linalg import bicgstab, splu

from exactirl.algebra.vectors import Floats

type FloatSolver = Callable[[Floats], Floats]


class Stalled(Exception):
    """Floats are of no use on this system. Never leaves the engine: an exact route takes over."""


def float_solver(matrix: Any, uses: int = 1) -> FloatSolver:
    """Prepare to solve a square float system, dense or sparse, for about `uses` right-hand sides."""
    if isinstance(matrix, np.ndarray):
        return _by_inverse(matrix) if uses > 4 else partial(_once, matrix)
    size = matrix.shape[0]
    if size > 200 and _fills_in(matrix):
        return _by_inverse(matrix.toarray()) if size < min(20 * uses, 4000) else _by_krylov(matrix)
    return _by_factors(matrix)


def _fills_in(matrix: Any) -> bool:
    """Tell whether the graph spreads much faster than a plane, so that its factors would be dense."""
    size = matrix.shape[0]
    place = np.empty(size, dtype=np.int64)
    pattern = abs(matrix).tocsr()
    pattern = pattern + pattern.T
    place[reverse_cuthill_mckee(pattern, symmetric_mode=True)] = np.arange(size)
    reach = place - np.minimum.reduceat(np.append(place[pattern.indices], 0), pattern.indptr[:-1])
    return pattern.nnz > 4.2 * size and reach.mean() > 5 * size**0.5


def _by_inverse(matrix: Floats) -> FloatSolver:
    return _once(matrix, np.identity(len(matrix))).dot


def _once(matrix: Any, target: Floats) -> Floats:
    try:
        return np.linalg.solve(matrix, target)
    except np.linalg.LinAlgError:
        raise Stalled from None


def _by_factors(matrix: Any) -> FloatSolver:
    try:
        # Our systems have strong diagonals, so pivots stay there and a symmetric ordering holds.
        options = {"SymmetricMode": True}
        return splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.001, relax=1, panel_size=4, options=options).solve
    except RuntimeError:
        raise Stalled from None


def _by_krylov(matrix: Any) -> FloatSolver:
    """Iterate, which is quick where the graph mixes well; factor after all if that fails."""
    factored: list[FloatSolver] = []

    def solve(target: Floats) -> Floats:
        if not factored:
            scale = np.abs(target).max() or 1.0
            # From 0, a sparse target makes the method break down.
            start = np.sin(np.arange(len(target)) ** 2.0)
            solution, _ = bicgstab(matrix, target / scale, start, rtol=1e-15, maxiter=500)
            if np.abs(matrix @ solution - target / scale).max() <= 1e-11 * (1 + np.abs(solution).max()):
                return solution * scale
            factored.append(_by_factors(matrix))
        return factored[0](target)

    return solve

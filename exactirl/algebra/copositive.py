"""Certificates about zᵀAz for z ≥ 0, for many small symmetric matrices at once.

The matrices are integers, at most a little over 2^`precision(n)` in size. Floats guess each certificate, and
64-bit integers, which the sizes keep from overflowing, check it.
"""

import numpy as np
from numpy.typing import NDArray

from exactirl.algebra.indices import Mask
from exactirl.algebra.vectors import Floats

type Integers = NDArray[np.int64]

_ROUNDS = 7
_OVERSHOOT = 1.9
_DESCENTS, _STEP, _MOMENTUM = 16, 0.5, 0.8
_FEEBLE = 10_000


def precision(size: int) -> int:
    """Return how many bits the entries may have, so that a sum of `size` products cannot overflow."""
    return (61 - size.bit_length()) // 2


def copositive(matrices: Integers) -> Mask:
    """Return which matrices are proved to have zᵀAz ≥ 0 for all z ≥ 0.

    The proof is A = LLᵀ + P + D, where P has no negative entry and D is diagonally dominant.

    >>> copositive(np.array([[[2, -1], [-1, 2]], [[1, 2], [2, 1]], [[1, -2], [-2, 1]]]) << 27).tolist()
    [True, True, False]
    """
    size = matrices.shape[-1]
    bits, diagonal = precision(size), np.arange(size)
    proved = ~_refuted(floats := matrices / 2**bits)
    factor, positive = (_rounded(guess, bits) for guess in _split(floats[proved], 2 * size / 2**bits))
    rest = ((matrices[proved] - np.maximum(positive, 0)) << bits) - factor @ factor.transpose(0, 2, 1)
    sizes = (np.abs(rest) >> bits // 2) + 1
    sizes[:, diagonal, diagonal] = 0
    others = np.maximum(sizes, sizes.transpose(0, 2, 1)).sum(axis=2)
    proved[proved.copy()] = (rest[:, diagonal, diagonal] >> bits // 2 >= others).all(axis=1)
    return proved


def _refuted(matrices: Floats) -> Mask:
    """Guess which have no proof to look for: a projected gradient descent reaches a z with zᵀAz < 0."""
    z = before = np.ones((*matrices.shape[:2], 1))
    for _ in range(_DESCENTS):
        ahead = z + _MOMENTUM * (z - before)
        before, z = z, np.maximum(ahead - _STEP * (matrices @ ahead), 0)
    return (z * (matrices @ z)).sum(axis=(1, 2)) < 0


def _split(matrices: Floats, margin: float) -> tuple[Floats, Floats]:
    """Guess L and P with A = LLᵀ + P + margin·I.

    P grows where a negative eigenvector has opposite signs, and shrinks, down to 0, where it has like ones.
    """
    factor, positive, left = np.zeros_like(matrices), np.zeros_like(matrices), np.arange(len(matrices))
    for _ in range(_ROUNDS):
        if not len(left):
            break
        values, vectors = np.linalg.eigh(matrices[left] - positive[left])
        factor[left] = vectors * np.sqrt(np.maximum(values - margin, 0))[:, None, :]
        failed = values[:, 0] < margin
        left, values, vectors = left[failed], values[failed], vectors[failed]
        short = np.maximum(2 * margin - values, 0)
        step = -(vectors * short[:, None, :]) @ vectors.transpose(0, 2, 1)
        step *= (step > 0) | (positive[left] > 0)
        # The step that would make up the shortfall, to first order. A tiny one is of no use.
        wanted, gained = (short**2).sum(axis=1), (step**2).sum(axis=(1, 2))
        useful = gained > wanted / _FEEBLE
        left = left[useful]
        step = step[useful] * (_OVERSHOOT * wanted[useful] / gained[useful])[:, None, None]
        positive[left] = np.maximum(positive[left] + step, 0)
    return factor, positive


def descents(lower: Integers, upper: Integers) -> tuple[Integers, Mask]:
    """Guess a w for each pair, and say whether Aw ≥ 0 for all lower ≤ A ≤ upper.

    If so, then zᵀAz never rises as z moves along −w, for as long as z ≥ 0.
    """
    size = lower.shape[-1]
    # The irrational shift keeps a matrix of integers from being singular.
    guess = np.linalg.solve((lower + upper) / 2 + np.eye(size) / np.pi, np.ones((len(lower), size, 1)))
    w = _rounded(guess / np.abs(guess).max(axis=1, keepdims=True), precision(size))
    least = lower @ np.maximum(w, 0) + upper @ np.minimum(w, 0)
    return w[:, :, 0], least.min(axis=(1, 2)) >= 0


def _rounded(guess: Floats, bits: int) -> Integers:
    return np.rint(np.clip(np.nan_to_num(guess), -1, 1) * 2**bits).astype(np.int64)

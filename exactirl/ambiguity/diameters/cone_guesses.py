"""Guess, in floats, two vectors that lie far apart in one of a family of simplicial cones.

The generators come in groups, and each cone leaves out one member of every group of `starts`. Nothing here
is trusted: a guess only says where exact arithmetic should look first.
"""

from typing import NamedTuple

import numpy as np

from exactirl import progress
from exactirl.algebra.indices import Indices
from exactirl.algebra.vectors import Floats

_RIDGE = 1e-12
_CLIMBS, _EFFORT = 6, 1000


class Guess(NamedTuple):
    """Two members of a cone, as x − y: their supports are disjoint. `width` grows with their angle."""

    width: float
    difference: Floats
    omitted: Indices


def widest(gram: Floats, starts: Indices, seeds: list[Indices]) -> Guess:
    """Return a wide pair, starting from the cones that omit `seeds`. The Gram matrix has a unit diagonal."""
    random, size, groups = np.random.default_rng(0), len(gram), len(starts) - 1
    gram = gram + _RIDGE * np.eye(size)

    def flatness(omitted: Indices) -> float:
        """The inverse square of the distance from 0 to the plane through the generators."""
        return float(np.linalg.solve(_without(gram, omitted), np.ones(size - groups)).sum())

    guesses, seeds = [], sorted(seeds, key=flatness)[-_CLIMBS:]
    # Random starts matter once the exact search is out of reach, and are cheap until the matrix is large.
    shakes = [0] + [1] * max(min(2 * size, _EFFORT // size) // len(seeds), 2)
    for omitted in seeds:
        progress.report("guessing a wide cone")
        best = flatness(omitted)
        for _ in range(4 * size if groups else 0):
            group, other = random.integers(groups), omitted.copy()
            other[group] = random.integers(starts[group], starts[group + 1])
            if other[group] != omitted[group] and (score := flatness(other)) > best:
                best, omitted = score, other
        guesses += [within(gram, omitted, random.standard_normal(size) * shake) for shake in shakes]
    return max(guesses, key=lambda guess: guess.width)


def _without(gram: Floats, omitted: Indices) -> Floats:
    return np.delete(np.delete(gram, omitted, 0), omitted, 1)


def within(gram: Floats, omitted: Indices, hint: Floats) -> Guess:
    """Climb from a hint to a locally widest pair in one cone. A zero hint means no preference."""
    kept = np.delete(np.arange(len(gram)), omitted)
    gram, start = _without(gram, omitted), hint[kept]
    weights = np.abs(np.linalg.solve(gram, np.ones(len(gram))))
    if not start.any():
        start = np.linalg.eigh(gram * np.outer(weights, weights))[1][:, -1]
    side, active = _cut(gram, weights, np.where(start > 0, 1, -1)), np.ones(len(gram), dtype=bool)
    best = Guess(-np.inf, np.zeros(len(hint)), omitted)
    best.difference[kept[:2]] = 1, -1
    for _ in range(24):
        if len(set(side[active].tolist())) < 2:
            break
        width, z = _top(gram, side, np.flatnonzero(active))
        if (z < 0).any():
            active &= z > 0
            continue
        if width <= best.width * (1 + 1e-12):
            break
        best = Guess(width, np.zeros(len(hint)), omitted)
        best.difference[kept] = side * z
        pulls = np.stack([-gram @ (z * (side != own)) - width * (gram @ z) for own in (1, -1)])
        side = np.where(active, _cut(gram, z, side), 1 - 2 * pulls.argmax(axis=0))
        active |= pulls.max(axis=0) > 0
    return best


def _top(gram: Floats, side: Indices, active: Indices) -> tuple[float, Floats]:
    """Maximise −2⟨x, y⟩/‖x + y‖² with no regard to signs. Return the maximum, and the coefficients."""
    halves = [active[side[active] == own] for own in (1, -1)]
    first, second = (_whitening(gram[np.ix_(half, half)]) for half in halves)
    left, cosines, right = np.linalg.svd(first.T @ gram[np.ix_(*halves)] @ second, full_matrices=False)
    z = np.zeros(len(gram))
    z[halves[0]], z[halves[1]] = first @ left[:, 0], -second @ right[0]
    return float(cosines[0] / max(1 - cosines[0], _RIDGE)), z / z[np.abs(z).argmax()]


def _whitening(gram: Floats) -> Floats:
    """Return the coefficients of an orthonormal basis, as columns."""
    sizes, axes = np.linalg.eigh(gram)
    return axes / np.sqrt(np.maximum(sizes, _RIDGE))


def _cut(gram: Floats, z: Floats, side: Indices) -> Indices:
    """Move one generator at a time to the other side, while that lowers ⟨x, y⟩."""
    side, pairs = side.copy(), gram * np.outer(z, z) * (1 - np.eye(len(z)))
    for _ in range(4 * len(z)):
        gains = -side * (pairs @ side)
        if gains.max() <= 1e-12 * np.abs(gains).max():
            break
        side[gains.argmax()] *= -1
    return side

"""Maximise J₁(π₁) − J₁(π₂) subject to J₂(π₂) ≥ J₂(π₁), with no LP solver.

The points (J₁(π₁) − J₁(π₂), J₂(π₁) − J₂(π₂)) = (x, y) fill a polygon, and we want its greatest x at y ≤ 0.
The best and the worst policy of r₁ − λr₂ give the vertex that maximises x − λy. Keep a vertex on each side
of y = 0, and take λ from the chord between them; when no vertex lies beyond the chord, it is an edge.
"""

from contextlib import suppress
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import SMALL
from exactirl.algebra.solving.guesses import Stalled, float_solver
from exactirl.algebra.vectors import Floats, Indices, Mask, Vector
from exactirl.mdp.model import Reachable
from exactirl.mdp.solving.greedy import Guesser
from exactirl.rewards.distances.norms import Range

_HALVINGS = 24


class Worst(NamedTuple):
    """The greatest loss, the range of J₁, and the λ that proves the loss greatest.

    The `policies` π₁ and π₂ attain it. Each has its `returns` J₁ and J₂.
    """

    loss: fmpq
    range: fmpq
    multiplier: fmpq
    policies: tuple[Vector, ...]
    returns: tuple[Vector, ...]


class _Point(NamedTuple):
    """Two deterministic policies, as the rows of an array, and their point of the polygon."""

    x: fmpq
    y: fmpq
    policies: Indices

    def height(self, multiplier: fmpq) -> fmpq:
        return self.x - multiplier * self.y


def _bracket(part: Reachable, first: Vector, second: Vector) -> list[fmpq]:
    """Guess short numbers on either side of the best λ, by bisection in floats on the sign of y."""
    (one, up), (two, down) = first.floats(), second.floats()
    (best, worst), initial = (Guesser(part.process), Guesser(part.process)), part.initial.floats()[0]
    known: dict[bytes, float] = {}

    def second_return(guesser: Guesser, rewards: Floats) -> float:
        guesser.values(rewards)
        policy = np.asarray(guesser.policy)
        if (key := policy.tobytes()) not in known:
            known[key] = float(initial @ float_solver(-guesser.shaping[policy])(two[policy]))
        return known[key]

    # The share t = λ/(1 + λ) stands for λ.
    low, width = 0, 1 << _HALVINGS
    with suppress(Stalled), np.errstate(all="ignore"):
        while width := width // 2:
            share = (low + width) / 2**_HALVINGS
            rewards = (1 - share) * one - share * two
            low += width * bool(second_return(best, rewards) > second_return(worst, -rewards))
    ends = (end for end in (low, low + 1) if 0 < end < 1 << _HALVINGS)
    return [fmpq(end, (1 << _HALVINGS) - end) * fmpq(2) ** (up - down) for end in ends]


class _Polygon:
    """The exact points of two rewards. `extremes` are the optimal choices behind the last vertex."""

    extremes: tuple[Mask, Mask]

    def __init__(self, part: Reachable, first: Vector, second: Vector) -> None:
        self.process, self.range, self.rewards = part.process, Range(part), (first, second)
        self._returns: dict[bytes, list[fmpq]] = {}
        # The ends of the last edge are needed again, and an occupancy is too long to keep them all.
        self._occupancy = lru_cache(4)(lambda key: self.range.occupancy(np.frombuffer(key, np.int64)))

    def returns(self, policy: Indices) -> list[fmpq]:
        if (key := policy.tobytes()) not in self._returns:
            progress.report(f"looking for the worst case: {len(self._returns):,} policies evaluated")
            occupancy = self._occupancy(key)
            self._returns[key] = [occupancy @ reward for reward in self.rewards]
        return self._returns[key]

    def point(self, policies: Indices) -> _Point:
        one, two = map(self.returns, policies)
        return _Point(one[0] - two[0], one[1] - two[1], policies)

    def vertex(self, multiplier: fmpq) -> _Point:
        self.extremes = self.range.extremes(self.rewards[0] - self.rewards[1] * multiplier)
        return self.point(np.array([self.process.best(mask) for mask in self.extremes]))

    def edge(self, start: _Point, trials: list[fmpq]) -> tuple[fmpq, _Point, _Point]:
        """Return λ and the ends of the edge that crosses y = 0, from a vertex at λ = 0 that has y > 0.

        After the trials, each chord crosses further out than the one before, and there are finitely many.
        """
        above, below = start, self.point(start.policies[::-1])
        for trial in chain(trials, repeat(None)):
            multiplier = (above.x - below.x) / (above.y - below.y) if trial is None else trial
            found = self.vertex(multiplier)
            if not found.y:
                return multiplier, found, found
            if trial is None and found.height(multiplier) == above.height(multiplier):
                break
            above, below = (found, below) if found.y > 0 else (above, found)
        return multiplier, above, below

    def neighbours(self, above: _Point, below: _Point) -> tuple[_Point, _Point]:
        """Move the ends of the last edge along it, until their policies differ in one state only."""

        def mended(point: _Point) -> _Point:
            # On the edge, a policy can be wrong only in states that it never visits.
            rows = zip(self.extremes, point.policies, strict=True)
            right = [np.where(mask[policy], policy, self.process.best(mask)) for mask, policy in rows]
            return point._replace(policies=np.array(right))

        above, below = mended(above), mended(below)
        while below.y and len(differing := np.flatnonzero(above.policies != below.policies)) > 1:
            policies, half = above.policies.copy(), differing[: len(differing) // 2]
            policies.flat[half] = below.policies.flat[half]
            middle = self.point(policies)
            above, below = (middle, below) if middle.y > 0 else (above, middle)
        return above, below

    def crossing(self, above: _Point, below: _Point) -> tuple[tuple[Vector, ...], tuple[Vector, ...]]:
        """Return the policies at y = 0 between neighbours, or at a lone point, and their returns."""
        size = len(self.rewards[0])
        policies = [Vector.full(len(policy), 1).placed(policy, size) for policy in below.policies]
        returns = [Vector.of(self.returns(policy)) for policy in below.policies]
        if above is not below and below.y:
            [(which, state)] = np.argwhere(above.policies != below.policies)
            other, own = above.policies[which], below.policies[which]
            # Occupancies and returns mix linearly, and policies do not.
            share, new, old = below.y / (below.y - above.y), int(other[state]), int(own[state])
            gained = share * self._occupancy(other.tobytes())[new]
            chance = gained / (gained + (1 - share) * self._occupancy(own.tobytes())[old])
            policies[which] += Vector.sparse(size, {new: chance, old: -chance})
            returns[which] += (Vector.of(self.returns(other)) - returns[which]) * share
        return tuple(policies), tuple(returns)


def worst_case(part: Reachable, first: Vector, second: Vector) -> Worst:
    """Solve the problem for two rational expected rewards. The policies randomise in one state at most."""
    polygon, multiplier = _Polygon(part, first, second), fmpq(0)
    start = above = below = polygon.vertex(multiplier)
    if start.x and start.y > 0:
        trials = _bracket(part, first, second) if part.process.size > SMALL else []
        multiplier, above, below = polygon.edge(start, trials)
    if not (loss := above.height(multiplier)):
        above = below = polygon.point(start.policies[[0, 0]])
    elif above is not below:
        above, below = polygon.neighbours(above, below)
    return Worst(loss, start.x, multiplier, *polygon.crossing(above, below))

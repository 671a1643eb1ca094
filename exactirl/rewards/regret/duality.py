"""Maximise J₁(π₁) − J₁(π₂) subject to J₂(π₂) ≥ J₂(π₁), with no LP solver.

The points (J₁(π₁) − J₁(π₂), J₂(π₁) − J₂(π₂)) = (x, y) fill a polygon, and we want its greatest x at y ≤ 0.
The best and the worst policy of r₁ − λr₂ give the vertex that maximises x − λy. Keep a vertex on each side
of y = 0, and take λ from the chord between them; when both maximise x − λy, the chord is an edge. So the two
policies are deterministic, but for at most one state of one of them.

That greatest x, the loss, is the least range(R₁ − λR₂) over λ ≥ 0. The polygon K is convex and holds (0, 0),
since J is linear in the occupancy measure. The range is the greatest x − λy in K, which is at least the loss.
Let f(t) be the greatest x in K with y ≤ t. It is concave, piecewise linear and never decreases, so its slope
λ just right of 0 is finite and not negative. All of K has x ≤ f(y) ≤ loss + λy, so that λ attains the loss.

In a large model the coordinates are `Deferred`, so that the same steps run on enclosures.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.numbers.deferred import TELLING_BITS, Deferred, resolved, short_fraction
from exactirl.algebra.numbers.enclosures import PATIENCE
from exactirl.algebra.numbers.reals import dyadic
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Reachable
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.rewards.distances.norms import Range
from exactirl.rewards.distances.occupancies import Occupancy, waits
from exactirl.rewards.pair import Pair
from exactirl.rewards.regret.multipliers import bracket, contenders

_ENCLOSED_ROUNDS = 48
"""Only exact chords are sure to end the search, so they take over after this many."""


class Mix(NamedTuple):
    """Policy number `which` makes the choice `new`, in place of `old`, with this `chance`."""

    which: int
    old: int
    new: int
    chance: Scalar


@dataclass(frozen=True, eq=False)
class Worst:
    """The greatest `loss`, the `range` of J₁, their ratio, and the λ that proves the loss greatest.

    π₁ and π₂ attain it. They make the `choices`, of `size`, but for one `mix`. Each has `returns` J₁ and J₂.
    """

    loss: Scalar
    range: Scalar
    share: Scalar
    multiplier: Scalar
    size: int
    choices: Indices
    mix: Mix | None
    returns: list[list[Scalar]]

    def mixed(self, chance: Scalar) -> list[Vector]:
        """Return the probabilities of π₁ and π₂, with this chance in the mix."""
        policies = [Vector.full(len(policy), 1).placed(policy, self.size) for policy in self.choices]
        if mix := self.mix:
            policies[mix.which] += Vector.sparse(self.size, {mix.new: chance, mix.old: -chance})
        return policies

    @cached_property
    def policies(self) -> list[Vector]:
        return self.mixed(self.mix and resolved(self.mix.chance))


class _Point(NamedTuple):
    """Two deterministic policies, as the rows of an array, and their point of the polygon."""

    x: Scalar
    y: Scalar
    policies: Indices


def _apart(slope: Deferred, tried: list[fmpq]) -> arb | None:
    """Enclose a slope well clear of every λ so far. For nearly equal rewards they share many digits."""
    for bits in (TELLING_BITS, PATIENCE // 2, PATIENCE):
        if (ball := slope.tight(bits)) is None:
            break
        middle, clearance = dyadic(ball.mid()), dyadic(ball.rad()) * 2**32
        if all(abs(middle - earlier) > clearance for earlier in tried):
            return ball
    return None


class _Polygon:
    """The points of two rewards. `extremes` are the optimal choices behind the last vertex."""

    extremes: tuple[Mask, ...]

    def __init__(self, part: Reachable, first: Vector, second: Vector) -> None:
        self.part, self.process, self.rewards = part, part.process, (first, second)
        self.waits = waits(part.process, first, second, part.initial)
        self._returns: dict[bytes, list[Scalar]] = {}
        # The ends of the last edge are needed again, and an occupancy is too large to keep them all.
        self._occupancy = lru_cache(6)(
            lambda key: Occupancy(Chain(part.process, np.frombuffer(key, np.int64)), part.initial)
        )

    def earned(self, policy: Indices, reward: Vector) -> Scalar:
        key, occupancy = policy.tobytes(), self._occupancy
        if not self.waits:
            return occupancy(key).exact @ reward
        number = Deferred(lambda: occupancy(key).earned(reward), lambda: occupancy(key).exact @ reward)
        if number.long:
            return number
        # A short return, as of a policy that never ends, mostly has short values where the policy goes.
        kept = policy[visited := self._visited(policy)]
        values = Chain(self.process.keeping(kept), np.arange(len(kept))).values(reward[kept])
        return self.part.initial[visited] @ values

    def _visited(self, policy: Indices) -> Mask:
        return self.process.keeping(policy).reach(np.flatnonzero(self.part.initial.nonzero()))

    def returns(self, policy: Indices) -> list[Scalar]:
        if (key := policy.tobytes()) not in self._returns:
            progress.report(f"looking for the worst case: {len(self._returns):,} policies evaluated")
            self._returns[key] = [self.earned(policy, reward) for reward in self.rewards]
        return self._returns[key]

    def point(self, policies: Indices) -> _Point:
        one, two = map(self.returns, policies)
        return _Point(one[0] - two[0], one[1] - two[1], policies)

    def vertex(self, multiplier: Scalar) -> _Point:
        self.extremes = Range(self.part).extremes(self.rewards[0] - self.rewards[1] * multiplier)
        return self.point(np.array([self.process.best(mask) for mask in self.extremes]))

    def lowest(self) -> _Point:
        """Return the point of least y among those that tie with the last vertex."""
        rows = []
        for mask, reward in zip(self.extremes, (-self.rewards[1], self.rewards[1]), strict=True):
            tied = self.process.keeping(kept := np.flatnonzero(mask))
            rows.append(
                kept[tied.best(optimal_choices(tied, reward[kept]))] if len(kept) > tied.size else kept
            )
        return self.point(np.array(rows))

    def _keep_to_extremes(self, *points: _Point) -> bool:
        """Tell whether the policies make only choices of the `extremes`, in the states that they visit."""
        return all(
            mask[policy].all() or mask[policy[self._visited(policy)]].all()
            for point in points
            for mask, policy in zip(self.extremes, point.policies, strict=True)
        )

    def _trial(
        self, slope: Deferred, above: _Point, below: _Point, tried: list[fmpq], stuck: bool
    ) -> fmpq | None:
        """Return a λ to try for a chord of this slope, or None if enclosures prove it an edge."""
        if (ball := _apart(slope, tried[:-1] if stuck else tried)) is None:
            return slope.exact
        if not slope.long:
            return short_fraction(ball) or slope.exact
        if not stuck and np.count_nonzero(above.policies != below.policies) > 1:
            return dyadic(ball.mid())
        self.extremes, lone = contenders(self.process, self.rewards, ball, above.policies)
        if not self._keep_to_extremes(above, below):
            return dyadic(ball.mid())
        # With one switch among the contenders, they all tie at one λ. The two ends do, so it is this one.
        return None if lone else slope.exact

    def edge(self, start: _Point) -> tuple[Scalar, _Point, _Point]:
        """Return λ and the ends of the edge that crosses y = 0, from a vertex at λ = 0 that has y > 0.

        After the guesses, each chord crosses further out than the one before, and there are finitely many.
        """
        above, below = start, self.point(start.policies[::-1])
        guesses, stuck = bracket(self.part, *self.rewards) if self.waits else [], False
        tried: list[fmpq] = []
        while True:
            trial = slope = guesses.pop(0) if guesses else (above.x - below.x) / (above.y - below.y)
            if isinstance(slope, Deferred):
                patient = len(tried) < _ENCLOSED_ROUNDS
                trial = self._trial(slope, above, below, tried, stuck) if patient else slope.exact
                if trial is None:
                    return slope, above, below
            tried.append(trial)
            found = self.vertex(trial)
            if not found.y:
                return trial, found, found
            if self._keep_to_extremes(above, below):
                return trial, above, below
            stuck = any(np.array_equal(found.policies, end.policies) for end in (above, below))
            above, below = (found, below) if found.y > 0 else (above, found)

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

    def crossing(self, above: _Point, below: _Point) -> tuple[Mix | None, list[list[Scalar]]]:
        """Return what moves `below` to y = 0, towards its neighbour, and the returns there."""
        returns = [self.returns(policy) for policy in below.policies]
        if above is below or not below.y:
            return None, returns
        [(which, state)] = np.argwhere(above.policies != below.policies).tolist()
        ends = below.policies[which], above.policies[which]
        old, new = (int(policy[state]) for policy in ends)
        kept, gained = (
            self.earned(policy, Vector.sparse(len(self.rewards[0]), {policy[state]: 1})) for policy in ends
        )
        # Occupancies and returns mix linearly, and policies do not.
        share = below.y / (below.y - above.y)
        returns[which] = [x + (y - x) * share for x, y in zip(*map(self.returns, ends), strict=True)]
        return Mix(which, old, new, share * gained / (share * gained + (1 - share) * kept)), returns


def worst_case(pair: Pair) -> Worst:
    """Solve the problem for a pair of rewards. The policies randomise in one state at most."""
    first, second = (expected.reduced() for expected in pair.expected)
    polygon, zero = _Polygon(pair.model.reachable, first, second), fmpq(0)
    start = above = below = polygon.vertex(zero)
    # Enclosures cannot show that a coordinate is 0, or that the polygon is flat.
    trivial, ratio = pair.alignment if polygon.waits else ((False, False), None)
    size = loss = zero if trivial[0] else start.x
    multiplier, share = zero, fmpq(bool(size))
    if ratio is not None and ratio > 0:
        multiplier, loss, share = 1 / ratio, zero, zero
    elif size and not trivial[1] and start.y > 0:
        # Chords only creep up on an upright edge, and enclosures would not see them arrive.
        if polygon.waits:
            start = above = below = polygon.lowest()
        if start.y > 0:
            multiplier, above, below = polygon.edge(start)
            loss = above.x - multiplier * above.y
            share = loss / size
    if not loss:
        above = below = polygon.point(start.policies[[0, 0]])
    elif above is not below:
        above, below = polygon.neighbours(above, below)
    return Worst(loss, size, share, multiplier, len(first), below.policies, *polygon.crossing(above, below))

"""Two policies that two rewards rank differently. The first reward never prefers the second policy.

All of it rests on the performance difference J(π′) − J(π) = Σ d^π′(s)·π′(a|s)·A^π(s,a), where d counts
discounted visits. So the rankings are proved from signs, and no return has to be computed.

The policies may have to be stochastic: with one state, the action rewards (0, 4, 5) and (0, 5, 6) rank the
deterministic policies alike, but not their mixtures.
"""

from itertools import count

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.numbers.intervals import Interval
from exactirl.algebra.numbers.rationals import simplest_between
from exactirl.algebra.scalars import Scalar, sign
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Reachable
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.rewards.equivalence.order import Difference


def separate_by_optima(part: Reachable, first: Mask, second: Mask) -> tuple[Vector, Vector] | None:
    """Return an optimal policy of each reward, if each visits a state where the other reward faults it."""
    process = part.process
    sources = np.flatnonzero(part.initial.nonzero())

    def errs(policy: Indices, optimal: Mask) -> bool:
        right = optimal[policy]
        return not (right[sources].all() and right[process.keeping(policy).reach(sources)].all())

    one, two = process.best(2 * first - (first & second)), process.best(2 * second - (first & second))
    if not (errs(one, second) and errs(two, first)):
        return None
    ones = Vector.full(process.size, 1)
    return ones.placed(one, len(first)), ones.placed(two, len(first))


def separate(part: Reachable, difference: Difference) -> tuple[Vector, Vector]:
    """Return two policies that are uniform but for one state each. Only a trivial reward ties them."""
    chain, (one, two), (pivot, second_pivot), other = difference
    uniform = chain.process.uniform()
    opposed = np.flatnonzero(one.signs() * two.signs() < 0)
    if pivot is not None and other is not None and not len(opposed):
        return _balance(part, chain, one, two, (pivot, other))
    choice = int(opposed[0]) if len(opposed) else second_pivot if pivot is None else pivot
    assert choice is not None
    gains = two.advantages[choice] < 0 if pivot is None else one.advantages[choice] > 0
    leaning = _leaning(chain, choice, fmpq(1))
    return (leaning, uniform) if gains else (uniform, leaning)


def _leaning(chain: Chain, choice: int, weight: Scalar) -> Vector:
    """Return the uniform policy, mixed in one state with `weight` of one choice."""
    process = chain.process
    uniform, state = process.uniform(), process.owner[choice]
    here = Vector.integers(process.owner == state) * uniform
    return uniform + (Vector.sparse(len(uniform), {choice: 1}) - here) * weight


def _balance(
    part: Reachable, chain: Chain, one: Estimate, two: Estimate, choices: tuple[int, int]
) -> tuple[Vector, Vector]:
    """Lean towards two choices by weights whose gains the rewards rank oppositely.

    Leaning by x gains u·A(s,a), with u = x·d/(1 − x·k). Here d and k are the return and the advantage of the
    reward that pays 1 in s. Not being parallel, the two pairs (A₁, A₂) can be combined to any signs.
    """
    process = chain.process
    states = process.owner[list(choices)]
    counters = [Estimate(chain, Vector.integers(process.owner == state)) for state in states]
    least = [fmpq(-1, max(int(np.diff(process.starts)[state]) - 1, 1)) for state in states]
    unit = Interval(fmpq(1))
    for bits in count(64, 64):
        a, b = ([estimate.advantage(choice) for choice in choices] for estimate in (one, two))
        d = [counter.mean_value(part.initial) for counter in counters]
        k = [counter.advantage(choice) for counter, choice in zip(counters, choices, strict=True)]
        if all(visits.sign() == 1 for visits in d):
            ideal = _weights([[x.middle for x in row] for row in (a, b, d, k)], least)
            for closeness in range(1, bits):
                x, y = (_short(w, low, closeness) for w, low in zip(ideal, least, strict=True))
                # The two gains u, each multiplied by both positive denominators.
                u = Interval(x) * d[0] * (unit - Interval(y) * k[1])
                v = Interval(y) * d[1] * (unit - Interval(x) * k[0])
                if (u * a[0] - v * a[1]).sign() == 1 and (u * b[0] - v * b[1]).sign() == -1:
                    return _leaning(chain, choices[0], x), _leaning(chain, choices[1], y)
        for estimate in (one, two, *counters):
            estimate.refine()
    raise AssertionError


def _weights(middles: list[list[Scalar]], least: list[fmpq]) -> list[Scalar]:
    """Return the largest weights in [least, 1] at which R₁ gains what R₂ loses, each on its own scale."""
    a, b, d, k = middles
    gain, loss, determinant = abs(a[0]) + abs(a[1]), abs(b[0]) + abs(b[1]), a[1] * b[0] - a[0] * b[1]
    wanted = [-(gain * b[i] + loss * a[i]) * sign(determinant) for i in (1, 0)]
    ends = [fmpq(1) if u > 0 else low for u, low in zip(wanted, least, strict=True)]
    rooms = [(ends[i] * d[i], (1 - ends[i] * k[i]) * u) for i, u in enumerate(wanted) if u]
    scale = min((top / bottom for top, bottom in rooms if bottom), default=0)
    return [scale * u / (d[i] + scale * u * k[i] or 1) for i, u in enumerate(wanted)]


def _short(weight: Scalar, least: fmpq, closeness: int) -> fmpq:
    """Return a short fraction in [least, 1] within a relative 2⁻ᶜˡᵒˢᵉⁿᵉˢˢ of `weight`."""
    slack = abs(weight) / 2**closeness
    if not slack:
        return fmpq(0)
    for end in (fmpq(1), least):
        if abs(weight - end) < slack:
            return end
    return max(min(simplest_between(weight - slack, weight + slack), fmpq(1)), least)

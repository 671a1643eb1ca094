"""The reward r₁ − λr₂ in a large model: a guess at the best λ, and what may be optimal near a λ."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.numbers.reals import dyadic
from exactirl.algebra.solving.guesses import Stalled
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Reachable
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.greedy import Guesser
from exactirl.mdp.solving.lumping import clusters, lump

_ROUNDS, _WHOLE = 40, 1 << 40


class _Vertex(NamedTuple):
    """The best and the worst policy of (1 − t)r₁ − tr₂, and their point. t is `share` / `_WHOLE`."""

    share: int
    policies: Indices
    x: float
    y: float


def bracket(part: Reachable, first: Vector, second: Vector) -> list[fmpq]:
    """Guess short numbers on either side of the best λ, by the chords of `duality.py` in floats."""
    (one, up), (two, down) = first.floats(), second.floats()
    best, worst, initial = Guesser(part.process), Guesser(part.process), part.initial.floats()[0]

    def vertex(share: int) -> _Vertex:
        t = share / _WHOLE
        rewards = (1 - t) * one - t * two
        span, y = (best.both(rewards, two) + worst.both(-rewards, -two)) @ initial
        return _Vertex(share, np.array([best.policy, worst.policy]), (span + t * y) / (1 - t), y)

    ends: list[_Vertex] = []
    with suppress(Stalled), np.errstate(all="ignore"):
        above = vertex(0)
        below = _Vertex(_WHOLE, above.policies[::-1], -above.x, -above.y)
        for count in range(_ROUNDS):
            progress.report(f"looking for the worst case: {count:,} multipliers guessed")
            ends, across = [above, below], above.x - below.x
            share = _WHOLE * across / (across + above.y - below.y)
            if np.count_nonzero(above.policies != below.policies) <= 1:
                break
            if not above.share + 1 <= share < below.share:
                break
            found = vertex(int(share))
            if any(np.array_equal(found.policies, end.policies) for end in ends):
                break
            above, below = (found, below) if found.y > 0 else (above, found)
    shares = (end.share for end in ends if 0 < end.share < _WHOLE)
    return [fmpq(share, _WHOLE - share) * fmpq(2) ** (up - down) for share in shares]


def contenders(
    process: Process, rewards: tuple[Vector, Vector], multiplier: arb, policies: Indices
) -> tuple[tuple[Mask, ...], bool]:
    """Return masks that hold every best choice, and every worst, of r₁ − λr₂ for the λ in a ball.

    The search starts from two `policies`. Also tell whether, once states that behave alike under both
    rewards are merged, the masks leave just one switch between two choices.
    """
    first, second = rewards
    middle = first - second * dyadic(multiplier.mid())
    slack = (dyadic(multiplier.rad()) or dyadic(multiplier.mid()) / 2**128) * second.bound()
    kinds = Vector.integers(first.classes() * len(first) + second.classes())
    masks, switches = [], 0
    for reward, policy in zip((middle, -middle), policies, strict=True):
        estimate = _nearly_optimal(process, reward, policy, slack)
        # With h = 1/(1 − γ), in units of the slack: these advantages are within 1 of the policy's, those
        # within 6h of the optimal ones at the middle, and those within 1 + 2h of the optimal ones at λ.
        width = 10 * slack / (1 - process.discount)
        masks.append(mask := estimate.advantages.at_least(-width))
        if len(kept := np.flatnonzero(mask)) > process.size:
            blocks = clusters(estimate.values, slack, width)
            merged = lump(process.keeping(kept), kinds[kept], blocks)
            switches += len(merged.expected) - merged.process.size
    return tuple(masks), switches == 1


def _nearly_optimal(process: Process, reward: Vector, policy: Indices, slack: fmpq) -> Estimate:
    """Improve a policy until its advantages, known within the slack, are all below twice that."""
    while True:
        estimate = Estimate(Chain(process, policy), reward)
        while not (better := estimate.advantages.at_least(2 * max(slack, estimate.radius))).any():
            if estimate.radius <= slack:
                return estimate
            estimate.refine()
        scores = np.where(better, estimate.advantages.floats()[0], -1.0)
        policy = np.where(process.count(better) > 0, process.best(scores), policy)

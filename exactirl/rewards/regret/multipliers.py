"""The reward r₁ − λr₂ in a large model: a guess at the best λ, and what may be optimal near a λ."""

from contextlib import suppress

import numpy as np
from flint import arb, fmpq

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.numbers.reals import dyadic
from exactirl.algebra.solving.guesses import Stalled
from exactirl.algebra.vectors import Floats, Vector
from exactirl.mdp.model import Reachable
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.greedy import Guesser
from exactirl.mdp.solving.lumping import clusters, lump

_HALVINGS = 40


def bracket(part: Reachable, first: Vector, second: Vector) -> list[fmpq]:
    """Guess short numbers on either side of the best λ, by bisection in floats on the sign of y."""
    (one, up), (two, down) = first.floats(), second.floats()
    (best, worst), initial = (Guesser(part.process), Guesser(part.process)), part.initial.floats()[0]
    known: dict[bytes, float] = {}
    sides: dict[bool, Indices] = {}

    def second_return(guesser: Guesser, rewards: Floats) -> float:
        guesser.values(rewards)
        policy = np.asarray(guesser.policy)
        if (key := policy.tobytes()) not in known:
            known[key] = float(initial @ guesser.evaluator(policy)(two[policy]))
        return known[key]

    # The share t = λ/(1 + λ) stands for λ.
    low, width = 0, 1 << _HALVINGS
    with suppress(Stalled), np.errstate(all="ignore"):
        while width := width // 2:
            progress.report(f"looking for the worst case: {len(known):,} policies guessed")
            share = (low + width) / 2**_HALVINGS
            rewards = (1 - share) * one - share * two
            above = bool(second_return(best, rewards) > second_return(worst, -rewards))
            low, sides[above] = low + width * above, np.array([best.policy, worst.policy])
            if len(sides) == 2 and np.count_nonzero(sides[True] != sides[False]) <= 1:
                break
    ends = (end for end in (low, low + max(width, 1)) if 0 < end < 1 << _HALVINGS)
    return [fmpq(end, (1 << _HALVINGS) - end) * fmpq(2) ** (up - down) for end in ends]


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

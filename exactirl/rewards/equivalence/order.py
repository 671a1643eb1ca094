"""Decide whether two rewards order policies alike (Theorem 26): whether r₂ = c·r₁ + MΦ with c > 0.

Advantages under one fixed policy forget shaping and nothing else, so the question is whether A₂ = c·A₁.
A few digits of them prove a no. A yes is guessed from the digits, and confirmed by substitution.
"""

from typing import NamedTuple

from flint import fmpq

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.reconstruction import short_fractions
from exactirl.algebra.vectors import Vector
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain, Estimate


class Scaling(NamedTuple):
    """The witness of the same order: r₂ = scale·r₁ + M·potential."""

    scale: Scalar
    potential: Vector


class Difference(NamedTuple):
    """Advantages under the uniform policy, known well enough to show that no c > 0 has A₂ = c·A₁.

    `pivots` has a choice where each reward's advantage is not 0, or None for a trivial reward. `other` is a
    choice where the ratio A₂/A₁ is not that at the first pivot, if there is one.
    """

    chain: Chain
    estimates: tuple[Estimate, Estimate]
    pivots: tuple[int | None, int | None]
    other: int | None = None


def find_scaling(process: Process, first: Vector, second: Vector) -> Scaling | Difference:
    """Relate two expected rewards on a process whose states are all reachable."""
    if (second - first).is_zero():
        return Scaling(fmpq(1), Vector.zeros(process.size))
    chain = Chain.uniform(process)
    one, two = estimates = Estimate(chain, first), Estimate(chain, second)
    pivots = pivot, _ = one.witness(), two.witness()
    if pivots == (None, None):
        return Scaling(fmpq(1), one.values - two.values)
    if pivot is None or None in pivots:
        return Difference(chain, estimates, pivots)
    while True:
        ratio = two.advantages[pivot] / one.advantages[pivot]
        gaps = two.advantages * one.advantages[pivot] - one.advantages * two.advantages[pivot]
        other = gaps.pivot()
        minor = two.advantage(other) * one.advantage(pivot) - one.advantage(other) * two.advantage(pivot)
        if minor.excludes_zero():
            return Difference(chain, estimates, pivots, other)
        if (one.advantage(pivot) * two.advantage(pivot)).sign() == -1:
            return Difference(chain, estimates, pivots)
        if not (one.radius or two.radius):
            return Scaling(ratio, one.values * ratio - two.values)
        scaling = _guess(one, two, ratio, pivot)
        if scaling and first * scaling.scale + process.shaping @ scaling.potential == second:
            return scaling
        one.refine()
        two.refine()


def _guess(one: Estimate, two: Estimate, ratio: fmpq, pivot: int) -> Scaling | None:
    """Guess short fractions for c = A₂/A₁ and Φ = c·V₁ − V₂."""
    radius = two.radius + abs(ratio) * one.radius
    scale = short_fractions(Vector.of([ratio]), 2 * radius / abs(one.advantages[pivot]))
    if scale is None or scale[0] <= 0:
        return None
    potential = short_fractions(one.values * scale[0] - two.values, 2 * radius)
    return None if potential is None else Scaling(scale[0], potential)

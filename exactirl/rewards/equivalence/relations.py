"""The relations between two rewards, from finest to coarsest, and the finest that a scaling shows."""

from enum import StrEnum

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.rewards.equivalence.order import Scaling
from exactirl.rewards.pair import Pair


class Relation(StrEnum):
    EQUAL = "equal"
    CONSTANT_SHIFT = "constant-shift"
    SHAPING = "potential-shaping"
    REDISTRIBUTION = "redistribution"
    BOTH = "shaping-and-redistribution"
    SAME_ORDER = "same-order"
    SAME_OPTIMAL_POLICIES = "same-optimal-policies"
    NONE = "none"


MEANINGS = {
    Relation.EQUAL: "are equal",
    Relation.CONSTANT_SHIFT: "differ by a constant shift",
    Relation.SHAPING: "differ by potential shaping (Definition 22)",
    Relation.REDISTRIBUTION: "differ by S′-redistribution (Definition 23)",
    Relation.BOTH: "differ by potential shaping and S′-redistribution",
    Relation.SAME_ORDER: "order all policies alike (Theorem 26)",
    Relation.SAME_OPTIMAL_POLICIES: "have the same optimal policies (Theorem 27), but not the same order",
    Relation.NONE: "have neither the same policy order nor the same optimal policies",
}


def constant_on(reward: Reward, choices: Indices) -> Scalar | None:
    """Return the one value that a reward takes on these choices, or None if it takes several."""
    value = reward.at(choices[:1], np.zeros(1, dtype=np.int64))[0] if len(choices) else 0
    return None if (reward - value).support()[choices].any() else value


def shift_on(pair: Pair, choices: Indices, potential: Vector) -> Relation:
    """Return the finest relation on these choices, where r₂ = r₁ + MΦ, with Φ over the live states."""
    model, layout, change = pair.model, pair.model.layout, pair.second - pair.first
    if potential.is_zero():
        return Relation.REDISTRIBUTION if change.support()[choices].any() else Relation.EQUAL
    if len(layout.live) == len(layout.states) and constant_on(change, choices) is not None:
        return Relation.CONSTANT_SHIFT
    shaping = Reward.shaping(layout, potential.placed(layout.live, len(layout.states)), model.gamma)
    return Relation.BOTH if (change - shaping).support()[choices].any() else Relation.SHAPING


def finest(pair: Pair, scaling: Scaling) -> tuple[Relation, Vector]:
    """Return the finest relation of a pair with the same order, and its potential over all live states.

    Those finer than the same order are about every triple, reachable or not.
    """
    model = pair.model
    potential = pair.by_state(scaling.potential).vector
    if scaling.scale != 1:
        return Relation.SAME_ORDER, potential
    if model.reachable.left_out:
        change = model.expected(pair.first) - model.expected(pair.second)
        estimate = Estimate(Chain(model.process, model.process.starts[:-1]), change)
        if estimate.witness() is not None:
            return Relation.SAME_ORDER, potential
        potential = estimate.values
    return shift_on(pair, np.arange(model.layout.size), potential), potential

"""Robustness to misspecification (Definitions 7 and 8) for the standard models, on a given MDP."""

from contextlib import suppress
from typing import Any

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.scalars import public
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.robustness.agreement import behave_alike
from exactirl.ambiguity.robustness.conditions import CRITERIA, Condition, Robustness, Witness
from exactirl.ambiguity.robustness.misspecification import (
    Agent,
    Misspecification,
    freedom,
    neutral_but_not_trivial,
    steerable_states,
)
from exactirl.ambiguity.robustness.pairs import Confusion, confusion
from exactirl.ambiguity.robustness.real_rewards import ONE, ZERO, RealReward, disputed_choice, separation
from exactirl.errors import CheckFailed, InputError, Undecided, UnknownName, located, quoted
from exactirl.mdp.behaviour.standard import BehaviourLike
from exactirl.mdp.model import Model, require_model
from exactirl.mdp.reading.numbers import read_scalar
from exactirl.mdp.reward import Reward


def _closeness(number: int, one: Agent, two: Agent, epsilon: fmpq | None) -> Condition:
    """Decide whether rewards with the same behaviour are within ε, or for None have the same optima."""
    found = confusion(one, two)
    low, high = (ZERO, ONE) if found.supremum is None else (found.supremum, found.supremum)
    if epsilon is None and found.same_optima:
        same = "rewards with the same behaviour have the same optimal actions wherever a policy can go"
        return Condition(
            number, True, found.reason if high == 0 else same, found.reference, None, (low, high)
        )
    if epsilon and found.measure:
        low, high = found.measure()
    if epsilon is not None and high <= public(epsilon):
        return Condition(number, True, found.reason, found.reference, None, (low, high))
    witness, broken = _search(found, one.judge, epsilon)
    if witness and not behave_alike(one, two, witness.first, witness.second):
        raise CheckFailed("the two rewards of a witness are not proved to give the same behaviour")
    holds = False if broken or (epsilon is not None and low > public(epsilon)) else None
    if witness and low is not high and float(witness.distance) > float(low):
        low = witness.distance
    witness = witness if broken or holds is None else None
    return Condition(number, holds, found.reason, found.reference, witness, (low, high))


def _search(found: Confusion, judge: Model, epsilon: fmpq | None) -> tuple[Witness | None, bool]:
    """Return a pair that is too far apart and True, or else the furthest pair and False."""
    furthest = None
    for tried, (first, second) in enumerate(found.pairs(bool(epsilon))):
        progress.report(f"trying witness {tried + 1}")
        if epsilon is None:
            if disputed := disputed_choice(judge, first, second):
                label = (*judge.layout.label(disputed[0]), disputed[1] + 1)
                return Witness(first, second, separation(judge, first, second), label), True
            continue
        with suppress(Undecided):
            witness = Witness(first, second, separation(judge, first, second))
            if witness.distance > epsilon:
                return witness, True
            if furthest is None or float(witness.distance) > float(furthest.distance):
                furthest = witness
    return furthest, False


def _costly(model: Model, state: int | None = None) -> tuple[Reward, str]:
    """Return the reward that is −1 at a live state's second action, or the first such; and name that."""
    starts = model.process.starts
    choice = int(starts[np.argmax(np.diff(starts) > 1) if state is None else state]) + 1
    words = "{1} in {0}".format(*map(quoted, model.layout.label(choice)))
    return Reward.of(model.layout, Vector.sparse(model.layout.size, {choice: -1})), words


def _image(setting: Misspecification) -> Condition:
    """Decide condition 2."""
    f, g = setting.assumed, setting.actual
    if not f.behaviour.soft:
        return Condition(
            2, True, "any non-empty sets of actions are the optimal ones of some reward", "Theorem 47"
        )
    if g.behaviour.soft or not freedom(g.model.process):
        return Condition(
            2, True, "g takes every action, and f gives each such policy to some reward", "Section 6.1"
        )
    reward, choice = _costly(g.model)
    reason = f"if {choice} costs 1 and all else is free, g never takes it, but f takes every action"
    return Condition(2, False, reason, "Section 6.1", reward=reward)


def _distinctness(setting: Misspecification) -> Condition:
    """Decide condition 4. Advantages depend on the environment only through its neutral rewards."""
    f, g, reference = setting.assumed, setting.actual, "Theorems 45 to 47"
    mine, theirs, process = f.behaviour, g.behaviour, g.model.process
    if not freedom(process):
        return Condition(4, False, "no state has two actions, so there is only one policy", "Section 2.1")
    likely = _costly(g.model)[0]
    if mine.soft != theirs.soft:
        reason = "only one of them always takes every action"
    elif spot := neutral_but_not_trivial(f.model, g.model, everywhere=True):
        reason, likely = "f ignores a change of reward that g responds to", spot
    elif mine.temperature != theirs.temperature:
        reason = "they favour a better action by different odds"
    elif mine.kind != theirs.kind and (state := next(steerable_states(process), None)) is not None:
        reason, likely = "only one of them values the entropy of later states", _costly(g.model, state)[0]
    else:
        reason = "they give every reward the same behaviour on this MDP, so nothing is misspecified"
        return Condition(4, False, reason, reference)
    tried = (RealReward.of(None, likely * size) for size in (1, -1, 0))
    telling = next((reward.shift for reward in tried if behave_alike(f, g, reward, reward) is False), None)
    return Condition(4, True, reason, reference, reward=telling)


def robustness(
    model: Model,
    assumed: BehaviourLike = "boltzmann",
    actual: BehaviourLike | None = None,
    *,
    assumed_model: Model | None = None,
    assumed_discount: Any = None,
    judged_in: Model | str = "actual",
    criterion: str | None = None,
    epsilon: Any = None,
) -> Robustness:
    """Decide whether a learner with the `assumed` behaviour is robust to data from the `actual` one.

    `model` is the actual environment. The learner believes in `assumed_model` and `assumed_discount`, where
    given. Rewards are judged in the "actual" environment, the "assumed" one, or another model: by `criterion`
    ("order", the default, or "optimal-policy"), or by a STARC distance of at most `epsilon`.
    """
    require_model(model)
    if criterion is not None and epsilon is not None:
        raise InputError("give either a criterion or epsilon, not both")
    if criterion is not None and criterion not in CRITERIA:
        raise UnknownName("criterion", criterion, CRITERIA)
    if epsilon is not None:
        with located("epsilon"):
            if not isinstance(epsilon := read_scalar(epsilon), fmpq) or epsilon < 0:
                raise InputError(f"{quoted(epsilon)} is not a number that is at least 0")
    setting = Misspecification.of(model, assumed, actual, assumed_model, assumed_discount, judged_in)
    f, g = setting.assumed, setting.actual
    # The same order is a distance of 0 (Proposition 9).
    allowed = epsilon if epsilon is not None else None if criterion == "optimal-policy" else fmpq(0)
    conditions = (
        _closeness(1, f, g, allowed),
        _image(setting),
        _closeness(3, f, f, allowed),
        _distinctness(setting),
    )
    return Robustness(
        setting, "starc" if epsilon is not None else criterion or "order", public(epsilon), conditions
    )

"""Robustness to misspecification (Definitions 7 and 8) for the standard models, on a given MDP."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, public
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.inverse.members import shown, written
from exactirl.ambiguity.robustness.misspecification import (
    Agent,
    Misspecification,
    freedom,
    neutral_but_not_trivial,
    steerable_states,
)
from exactirl.ambiguity.robustness.pairs import Confusion, behave_alike, confusion
from exactirl.ambiguity.robustness.real_rewards import ONE, ZERO, RealReward, disputed_choice, separation
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Bullets, Document, Heading, Paragraph, Part
from exactirl.derivations.result import Result, exact
from exactirl.errors import CheckFailed, InputError, Undecided, UnknownName, located, quoted
from exactirl.mdp.behaviour.standard import BehaviourLike
from exactirl.mdp.model import Model
from exactirl.mdp.reading.numbers import read_scalar
from exactirl.mdp.reward import Reward

CRITERIA = {"order": "ORD", "optimal-policy": "OPT"}


@dataclass(frozen=True)
class Witness:
    """R₁ under f and R₂ under g (in condition 3, under f) give the same behaviour, yet are `distance` apart.

    `disputed` is a state, an action, and the one reward (1 or 2) for which it is optimal; OPT needs it.
    """

    first: RealReward
    second: RealReward
    distance: Real
    disputed: tuple[str, str, int] | None = None

    def describe(self) -> Part:
        if self.disputed is None:
            return "their STARC distance is ", shown(self.distance)
        state, action, which = self.disputed
        return f"{quoted(action)} is optimal in {quoted(state)} under R{'₁₂'[which - 1]} alone"

    def to_json(self) -> dict[str, Any]:
        disputed = self.disputed and dict(zip(("state", "action", "optimal_for"), self.disputed, strict=True))
        rewards = {"first": self.first.to_json(), "second": self.second.to_json()}
        return rewards | {"distance": written(self.distance), "disputed": disputed}


@dataclass(frozen=True)
class Condition:
    """One of the four conditions. `holds` is None if it is undecided.

    In conditions 1 and 3, the least ε that would do lies within `bounds`, and `witness` is a pair that breaks
    the condition, or if that is undecided the furthest pair found. In condition 2, `reward` is one whose
    behaviour f never shows; in condition 4, one on which f and g differ.
    """

    number: int
    holds: bool | None
    reason: str
    reference: str = ""
    witness: Witness | None = None
    bounds: tuple[Real, Real] | None = None
    reward: Reward | None = None

    @property
    def supremum(self) -> Real | None:
        """The least ε for which the condition holds, where that is known."""
        return self.bounds[0] if self.bounds and self.bounds[0] is self.bounds[1] else None

    def outcome(self, measured: bool) -> Part:
        """Say whether it holds and why; and if distances are `measured`, for which ε."""
        word = {True: "holds", False: "fails", None: "is undecided"}[self.holds]
        if not (measured and self.bounds):
            return f"{word}: {self.reason}."
        low, high = map(shown, self.bounds)
        least = ("between ", low, " and ", high) if self.supremum is None else low
        link = ", although" if self.holds and self.bounds[1] != 0 else ":"
        return f"{word}{link} {self.reason}. The least ε for which it holds is ", least, "."

    def to_json(self) -> dict[str, Any]:
        return {
            "condition": self.number,
            "holds": self.holds,
            "reason": self.reason,
            "least_epsilon": self.bounds
            and dict(zip(("at_least", "at_most"), map(written, self.bounds), strict=True)),
            "witness": self.witness and self.witness.to_json(),
            "reward": self.reward and self.reward.to_json(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Result):
    """Whether f is robust to misspecification with g. `criterion` is "order", "optimal-policy" or "starc"."""

    setting: Misspecification
    criterion: str
    epsilon: Number | None
    conditions: tuple[Condition, ...]

    @property
    def failures(self) -> tuple[Condition, ...]:
        return tuple(condition for condition in self.conditions if condition.holds is False)

    @property
    def robust(self) -> bool | None:
        """True, False, or None if no condition fails but one is undecided."""
        return False if self.failures else all(condition.holds for condition in self.conditions) or None

    def __bool__(self) -> bool:
        if self.robust is None:
            raise Undecided("robustness is undecided here; see `conditions`")
        return self.robust

    def __repr__(self) -> str:
        return f"<Robustness: {self.robust}, failing conditions {[c.number for c in self.failures]}>"

    @property
    def exit_status(self) -> int:
        return Undecided.exit_status if self.robust is None else 0

    def verdict(self) -> Part:
        robust = f"{CRITERIA.get(self.criterion, 'ε')}-robust to misspecification with g"
        lead = {True: "f is ", False: "f is not ", None: "It is undecided whether f is "}[self.robust]
        return lead, robust, None if self.epsilon is None else (", for ε = ", self.epsilon), "."

    def demand(self, number: int) -> str:
        """State one of the conditions."""
        alike = {"order": "order policies alike", "optimal-policy": "have the same optimal policies"}
        close = alike.get(self.criterion, "are within ε")
        return (
            f"rewards with f(R₁) = g(R₂) {close}",
            "f can explain whatever g does",
            f"rewards with f(R₁) = f(R₂) {close}",
            "f and g differ",
        )[number - 1]

    def summary(self) -> Document:
        lines = (
            (f"Condition {c.number} ({self.demand(c.number)}) ", c.outcome(self.epsilon is not None))
            for c in self.conditions
        )
        blocks: list[Any] = [Paragraph(self.verdict()), self.setting.describe(), Bullets(lines)]
        if condition := next((condition for condition in self.failures if condition.witness), None):
            witness, other = condition.witness, "g" if condition.number == 1 else "f"
            assert witness is not None
            blocks += [
                Heading(f"Witness against condition {condition.number}"),
                Paragraph(f"f(R₁) = {other}(R₂), but ", witness.describe(), ". R₁ is:"),
                *witness.first.summary().blocks,
                Paragraph("R₂ is:"),
                *witness.second.summary().blocks,
            ]
        return Document("Robustness to misspecification", [*blocks, self.setting.judge.reachable.note()])

    def to_json(self) -> dict[str, Any]:
        return {
            "robust": self.robust,
            "criterion": self.criterion,
            "epsilon": None if self.epsilon is None else exact(self.epsilon),
            "failing": [condition.number for condition in self.failures],
            "conditions": [condition.to_json() for condition in self.conditions],
        } | self.setting.to_json()

    def explain(self) -> Derivation:
        from exactirl.ambiguity.robustness.explanations import explain_robustness

        return explain_robustness(self)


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
        raise CheckFailed("the two rewards of a witness do not give the same behaviour")
    holds = False if broken or (epsilon is not None and low > public(epsilon)) else None
    if witness and low is not high and float(witness.distance) > float(low):
        low = witness.distance
    return Condition(
        number,
        holds,
        found.reason,
        found.reference,
        witness if broken or holds is None else None,
        (low, high),
    )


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
    telling = next((reward.shift for reward in tried if not behave_alike(f, g, reward, reward)), None)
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

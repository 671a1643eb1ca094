"""The four conditions of Definitions 7 and 8 as an answer: their outcomes and their witnesses."""

from dataclasses import dataclass
from typing import Any

from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number
from exactirl.ambiguity.inverse.members import shown, written
from exactirl.ambiguity.robustness.misspecification import (
    Misspecification,
)
from exactirl.ambiguity.robustness.real_rewards import RealReward
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Bullets, Document, Heading, Paragraph, Part
from exactirl.derivations.result import Result, exact
from exactirl.errors import Undecided, quoted
from exactirl.mdp.reward import Reward
lazy from exactirl.ambiguity.robustness.explanations import explain_robustness

CRITERIA = {"order": "ORD", "optimal-policy": "OPT"}


@dataclass(frozen=True)
class Witness:
    """R₁ under f and R₂ under g (in condition 3, under f) give the same behaviour, yet are `distance` apart.

    `disputed` is a state, an action, and the one reward (1 or 2) for which it is optimal; OPT needs it.
    For MCE the rewards hold logarithms, and `first.rounded(30)` is a rational one within 10⁻³⁰. In a large
    model they have only the digits that ε needs, and a summary prints long numbers as certified digits.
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
        return explain_robustness(self)

"""The answer on ≡_Ω: its reason, its witness, and how they are shown."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from exactirl import progress
from exactirl.algebra.scalars import Number
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Table
from exactirl.derivations.result import Result, exact
from exactirl.derivations.statements import require
from exactirl.errors import Undecided, quoted
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model
from exactirl.rewards.all_dynamics import dominance
from exactirl.rewards.equivalence.comparison import Comparison, compare_pair
from exactirl.rewards.pair import Pair
lazy from exactirl.rewards.all_dynamics.explanations import explain_all_dynamics


class Reason(StrEnum):
    ONE_POLICY = "no-decision"
    SCALING = "scaling-and-shaping"
    ONE_CHOICE = "one-choice"
    DOMINANCE = "dominant-action"
    COUNTEREXAMPLE = "counterexample"
    LIMIT = "limit"
    PARAMETERS = "parameters"


_VERDICTS = {Reason.COUNTEREXAMPLE: "no", Reason.LIMIT: "undecided", Reason.PARAMETERS: "undecided"}


@dataclass(frozen=True, eq=False, repr=False)
class AllDynamics(Result):
    """Whether R₁ ≡_Ω R₂, and why. `bool()` gives the verdict, and raises `Undecided` if there is none.

    With the reason `SCALING`, R₂ = `scale`·R₁ + the shaping by `potentials[0]`. With `ONE_CHOICE`, Rᵢ is the
    shaping by `potentials[i]`, plus `payments[i]` on `choice`. With `DOMINANCE`, `choice` is never the worse
    of the model's two alternatives; `margins` shows it, unless every deterministic τ was tried.
    """

    pair: Pair
    reason: Reason
    scale: Number | None = None
    potentials: tuple[ByState, ...] = ()
    choice: int | None = None
    payments: tuple[Vector, ...] = ()
    margins: tuple[dominance.Margin, ...] = ()
    separating: Callable[[], Model] | None = field(default=None, kw_only=True)

    @property
    def verdict(self) -> str:
        """One of "yes", "no" and "undecided"."""
        return _VERDICTS.get(self.reason, "yes")

    def __bool__(self) -> bool:
        if self.verdict == "undecided":
            raise Undecided(self._why_undecided())
        return self.verdict == "yes"

    @property
    def exit_status(self) -> int:
        return Undecided.exit_status if self.verdict == "undecided" else 0

    @cached_property
    def counterexample(self) -> Comparison | None:
        """For a no: the comparison under a transition function that separates the rewards."""
        if self.separating is None:
            return None
        progress.report("looking for a transition function that separates the rewards")
        pair = self.pair
        rewards = dict(zip(pair.names, (pair.first, pair.second), strict=True))
        model = replace(self.separating(), rewards=rewards, policies={}, parameters=None, notes=(), grid=None)
        found = compare_pair(replace(pair, model=model))
        require(not found.same_order, "the transition function separates the rewards")
        return found

    @cached_property
    def model(self) -> Model | None:
        """For a no: the separating model, with both rewards and the policies "first" and "second"."""
        if (found := self.counterexample) is None or found.policies is None:
            return None
        return found.pair.model.with_policies(first=found.policies[0], second=found.policies[1])

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {"verdict": self.verdict, "reason": self.reason.value}
        layout = self.pair.model.layout
        if self.scale is not None:
            answer["scale"] = exact(self.scale)
        if self.potentials:
            answer["potentials"] = [potential.to_json() for potential in self.potentials]
        if self.choice is not None:
            answer["state"], answer["action"] = layout.label(self.choice)
        if self.payments:
            answer["payments"] = [
                dict(zip(layout.states, u.mapped(exact), strict=True)) for u in self.payments
            ]
        if self.margins:
            answer["margins"] = [dict(zip(m._fields, map(exact, m), strict=True)) for m in self.margins]
        if (model := self.model) is not None:
            transitions: dict[str, dict[str, dict[str, str]]] = {state: {} for state in layout.states}
            for (state, action), row in zip(layout.labels(), model.transitions.dicts(), strict=True):
                transitions[state][action] = {layout.states[to]: exact(p) for to, p in row.items()}
            answer["transitions"] = transitions
            answer["policies"] = [policy.to_json() for policy in model.policies.values()]
        return answer

    def summary(self) -> Document:
        return Document("{} and {} under every transition function".format(*self.pair.names), self.witness())

    def headline(self) -> Paragraph:
        """Return the verdict and its reason in a sentence or two."""
        first, second = self.pair.names
        if self.verdict == "undecided":
            return Paragraph(f"Undecided: {self._why_undecided()}.")
        if self.verdict == "no":
            return Paragraph("Under some transition function they order policies differently.")
        why = f"up to shaping, {second} is a positive multiple of {first} on every triple, possible or not"
        if self.reason == Reason.ONE_POLICY:
            why = "no episode has a decision to make"
        elif self.choice is not None:
            where = "action {1} in state {0}".format(*map(quoted, self.pair.model.layout.label(self.choice)))
            why = (
                f"up to shaping, both pay only for {where}, and their means there always have the same sign"
                if self.reason == Reason.ONE_CHOICE
                else f"in the only decision, neither ever ranks {where} last, and they tie together"
            )
        return Paragraph(f"They order policies alike under every transition function: {why}.")

    def _why_undecided(self) -> str:
        if self.reason == Reason.PARAMETERS:
            return "the discount, the start or a reward has parameters; give them values (--set)"
        return (
            "the model has a single decision, which is coNP-hard to settle, and more than "
            f"{dominance.MAX_DETERMINISTIC:,} deterministic transition functions"
        )

    def witness(self) -> list[Block]:
        """Return the blocks that show why the verdict holds."""
        names, states = self.pair.names, self.pair.model.states
        blocks: list[Block] = [self.headline()]
        if self.scale is not None:
            blocks.append(Paragraph(f"{names[1]} = ", self.scale, f" · {names[0]} + γΦ(s′) − Φ(s)."))
            blocks.append(Table(["state", "Φ"], self.potentials[0].items(), total=len(states)))
        if self.payments:
            header = [
                "state",
                *(f"{word} {name}" for word in ("Φ of", "paid on arrival by") for name in names),
            ]
            rows = zip(states, *(phi.values() for phi in self.potentials), *self.payments, strict=True)
            blocks.append(Table(header, rows, total=len(states)))
        if self.margins:
            header = ["reward", "least value with it", "greatest value without it"]
            blocks.append(Table(header, ((name, *m) for name, m in zip(names, self.margins, strict=True))))
        if found := self.counterexample:
            blocks += [transition_table(found.pair.model), *found.order_witness()]
        return blocks

    def explain(self) -> Derivation:
        return explain_all_dynamics(self)


def transition_table(model: Model) -> Table:
    """Tabulate τ. If most choices lead surely to one state, the caption says so in their place."""
    tau, layout = model.transitions, model.layout
    sure = np.diff(tau.starts)[tau.rows] == 1
    hub = int(np.bincount(tau.columns[sure], minlength=1).argmax())
    usual = sure & (tau.columns == hub)
    brief = layout.size < 2 * usual.sum() < 2 * layout.size
    places = np.flatnonzero(~(usual & brief)).tolist()
    rows = ((*layout.label(tau.rows[k]), layout.states[tau.columns[k]], tau.entries[k]) for k in places)
    caption = f"Every other action leads to state {quoted(layout.states[hub])}" if brief else ""
    return Table(["state", "action", "next state", "probability"], rows, caption, len(places))

"""Solve a model: the optimal values, and every optimal action."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.mdp.layout import ActionSets, ByState
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.policy import Policy
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.evaluation import Conditional, Valuation, may_be_symbolic
from exactirl.mdp.solving.induction import Induction
from exactirl.mdp.solving.optimality import optimal_choices, optimise
from exactirl.mdp.solving.paths import Paths
lazy from exactirl.mdp.solving.explanations import explain_solution
lazy from exactirl.mdp.symbolic.regions import solve_by_cases


@dataclass(frozen=True, eq=False, repr=False)
class OptimalActions(Conditional, ActionSets):
    """State → every optimal action, ties included. A terminal state has none."""

    model: Model
    reward: Reward
    name: str

    @cached_property
    def policy(self) -> Policy:
        """The deterministic policy that takes the first optimal action of each state."""
        return Policy.taking(self.layout, self.model.process.best(self.mask))

    def describe(self, state: str) -> str:
        """Return a state's optimal actions as a table cell."""
        return ", ".join(self[state]) or "(terminal)"

    def ties(self) -> Paragraph | None:
        count = int((self.model.process.count(self.mask) > 1).sum())
        states = "1 state has" if count == 1 else f"{count:,} states have"
        return Paragraph(f"{states} exactly tied optimal actions.") if count else None

    def to_json(self) -> dict[str, Any]:
        return {"optimal_actions": dict(self)} | super().to_json()

    def summary(self) -> Document:
        rows = ((state, self.describe(state)) for state in self)
        return Document(
            f"Optimal actions under the reward {self.name}",
            [self.domain(), Table(["state", "optimal actions"], rows, total=len(self)), self.ties()],
        )

    def explain(self) -> Derivation:
        return solve(self.model, self.reward).explain()


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Valuation):
    """V*, Q*, A*, the optimal return and every optimal action."""

    optimal_actions: OptimalActions

    @property
    def policy(self) -> Policy:
        """The deterministic policy that takes the first optimal action of each state."""
        return self.optimal_actions.policy

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | self.optimal_actions.to_json()

    def summary(self) -> Document:
        rows = ((s, self.values.scalar(s), self.optimal_actions.describe(s)) for s in self.values)
        return Document(
            f"Optimal values under the reward {self.name}",
            [
                self.domain(),
                Paragraph("Discount γ = ", self.model.gamma),
                Paragraph("Optimal return J* = ", self.scalar_return),
                Table(["state", "V*", "optimal actions"], rows, total=len(self.values)),
                self.optimal_actions.ties(),
            ],
        )

    def explain(self) -> Derivation:
        return explain_solution(self)


def _by_cases(model: Model, reward: RewardLike, expected: Vector) -> Any:
    if not may_be_symbolic(model, expected):
        return None
    return solve_by_cases(model, reward)


def _induction(model: Model, expected: Vector) -> Induction | Paths | None:
    return None if may_be_symbolic(model, expected) else Induction.of(model, expected)


def solve(model: Model, reward: RewardLike = None) -> Solution:
    """Return the exact optimal values and every optimal action, at every state.

    If the optimal actions depend on the model's parameters, the answer is that of `regions`.
    """
    require_model(model)
    paid, name = model.reward(reward), model.reward_name(reward)
    if (symbolic := _by_cases(model, reward, expected := model.expected(paid))) is not None:
        return symbolic
    induction = _induction(model, expected)
    values, optimal = (induction and induction.optimum()) or optimise(model.process, expected)
    actions = OptimalActions(model.layout, optimal, model, paid, name)
    return Solution(model, paid, name, ByState(model.layout, values), actions)


def optimal_actions(model: Model, reward: RewardLike = None) -> OptimalActions:
    """Return every optimal action. The answer is exact, but needs only a few digits of the values."""
    require_model(model)
    paid = model.reward(reward)
    if (symbolic := _by_cases(model, reward, expected := model.expected(paid))) is not None:
        return symbolic.optimal_actions
    induction = _induction(model, expected)
    if induction is None or (optimal := induction.optimal()) is None:
        optimal = optimal_choices(model.process, expected)
    return OptimalActions(model.layout, optimal, model, paid, model.reward_name(reward))

"""The values, advantages, return and occupancy measure of a policy."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Result, exact
from exactirl.mdp.layout import ByChoice, ByState
from exactirl.mdp.model import Model, PolicyLike, RewardLike, require_model
from exactirl.mdp.policy import Policy
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain
lazy from exactirl.derivations.conditions import typeset
lazy from exactirl.mdp.solving.explanations import explain_evaluation
lazy from exactirl.mdp.symbolic.parametric import focused


@dataclass(frozen=True, eq=False, repr=False)
class Conditional(Result):
    """An answer that holds wherever the parameters meet its `conditions`. A rational model has none."""

    conditions: tuple[str, ...] = field(default=(), kw_only=True)

    def domain(self) -> Paragraph | None:
        """State the conditions."""
        if not self.conditions:
            return None
        return Paragraph("This holds wherever ", typeset(self.conditions), ".")

    def to_json(self) -> dict[str, Any]:
        return {"conditions": list(self.conditions)} if self.conditions else {}


def may_be_symbolic(model: Model, *vectors: Vector) -> bool:
    """Say cheaply whether parameters may occur, so that rational work need not load their machinery."""
    return bool(model.parameters) or not all(vector.rational for vector in vectors)


@dataclass(frozen=True, eq=False, repr=False)
class Valuation(Conditional):
    """The values V of a reward, and what follows from them."""

    model: Model
    reward: Reward
    name: str
    values: ByState

    @cached_property
    def advantages(self) -> ByChoice:
        """A(s, a) = Q(s, a) − V(s)."""
        model = self.model
        return ByChoice(
            model.layout, model.expected(self.reward) + model.process.shaping @ self.values.vector
        )

    @cached_property
    def q(self) -> ByChoice:
        """Q(s, a) = r(s, a) + γ E V(s′)."""
        return ByChoice(
            self.model.layout, self.advantages.vector + self.values.vector[self.model.process.owner]
        )

    @cached_property
    def scalar_return(self) -> Scalar:
        return self.model.initial[self.model.layout.live] @ self.values.vector

    @cached_property
    def expected_return(self) -> Number:
        """J, the mean of V over the start distribution."""
        return public(self.scalar_return)

    def to_json(self) -> dict[str, Any]:
        return {"values": self.values.to_json(), "return": exact(self.expected_return)} | super().to_json()

    def choice_table(self, star: str = "", **more: ByChoice) -> Table:
        """Tabulate Q and A, and further columns."""
        layout, columns = self.model.layout, [self.q, self.advantages, *more.values()]

        def rows() -> Iterator[list[Any]]:
            for choice, label in enumerate(layout.labels()):
                yield [*label, *(column.vector[choice] for column in columns)]

        return Table(["state", "action", f"Q{star}", f"A{star}", *more], rows(), total=layout.size)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Valuation):
    """V, Q, A, J and the occupancy measure of one policy under one reward."""

    policy: Policy
    chain: Chain

    @cached_property
    def occupancy(self) -> ByChoice:
        """The discounted number of times that each action is taken in each state."""
        return _occupancy(self.model, self.chain)

    def to_json(self) -> dict[str, Any]:
        tables = {"q": self.q, "advantages": self.advantages, "occupancy": self.occupancy}
        return super().to_json() | {key: table.to_json() for key, table in tables.items()}

    def summary(self) -> Document:
        return Document(
            f"A policy under the reward {self.name}",
            [
                self.domain(),
                Paragraph("Return J = ", self.scalar_return),
                Table(
                    ["state", "V"], ((s, self.values.scalar(s)) for s in self.values), total=len(self.values)
                ),
                self.choice_table(occupancy=self.occupancy),
            ],
        )

    def explain(self) -> Derivation:
        return explain_evaluation(self)


def evaluate(model: Model, policy: PolicyLike = "uniform", reward: RewardLike = None) -> Evaluation:
    """Evaluate a policy exactly, at every state."""
    require_model(model)
    chosen, paid = model.policy(policy), model.reward(reward)
    expected, conditions = model.expected(paid), tuple[str, ...]()
    if may_be_symbolic(model, expected, chosen.vector):
        focus = focused(model, [paid], [chosen])
        conditions = tuple(focus.parameters.statements()) if focus and focus.parameters else ()
    chain = Chain(model.process, chosen.vector)
    values = ByState(model.layout, chain.values(expected))
    return Evaluation(model, paid, model.reward_name(reward), values, chosen, chain, conditions=conditions)


def occupancy(model: Model, policy: PolicyLike = "uniform") -> ByChoice:
    """Return η(s, a) = Σₜ γᵗ P(Sₜ = s, Aₜ = a). The paper's η(s, a, s′) is η(s, a)·τ(s′ | s, a)."""
    require_model(model)
    return _occupancy(model, Chain(model.process, model.policy(policy).vector))


def _occupancy(model: Model, chain: Chain) -> ByChoice:
    return ByChoice(model.layout, chain.occupancy(model.initial[model.layout.live]))

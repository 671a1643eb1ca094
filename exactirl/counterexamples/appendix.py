"""The examples of appendices A.7 and B.2."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from flint import fmpq

from exactirl.algebra.vectors import Vector
from exactirl.counterexamples import environments
from exactirl.counterexamples.alike import SameBehaviour
from exactirl.counterexamples.directions import on_triples
from exactirl.counterexamples.facts import Fact
from exactirl.counterexamples.opposed import Opposite
from exactirl.counterexamples.result import Counterexample, listing
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part, Table
from exactirl.derivations.statements import eq
from exactirl.derivations.terms import sym
from exactirl.mdp import examples
from exactirl.mdp.model import Model, validated
from exactirl.rewards.all_dynamics.answer import AllDynamics
from exactirl.rewards.all_dynamics.verdict import order_under_all_dynamics
from exactirl.rewards.spaces.named import shaping, span
from exactirl.rewards.spaces.views import derive_dimension


@dataclass(frozen=True, eq=False)
class SameOrderAlways(Fact):
    """The two rewards order policies alike under every transition function."""

    @cached_property
    def answer(self) -> AllDynamics:
        return order_under_all_dynamics(self.model, *self.rewards.values())

    def holds(self) -> bool:
        return self.answer.verdict == "yes"

    def sentence(self) -> Part:
        return f"{self.both} order policies alike under every transition function."

    def derive(self, proof: Derivation) -> None:
        proof.section("The order is the same under all dynamics")
        proof.extend(self.answer.explain())


@dataclass(frozen=True, eq=False)
class NotScaledShaping(Fact):
    """No c > 0 makes R₂ − c·R₁ a shaping."""

    def holds(self) -> bool:
        return shaping(self.model).scale(*self.rewards.values()) is None

    def sentence(self) -> Part:
        return f"{self.both} do not differ by shaping and positive linear scaling."

    def derive(self, proof: Derivation) -> None:
        shapings = shaping(self.model)
        total = shapings + span(self.model, {"R₁": self.pair.first, "R₂": self.pair.second}).named("⟨R₁, R₂⟩")
        proof.section("Scaling and shaping do not relate them")
        derive_dimension(proof, total)
        added = total.dimension - shapings.dimension
        why = (
            "Each reward adds a dimension to the shapings. "
            if added == 2
            else "R₁ is no shaping, and R₂ is −R₁, so only a negative scale relates them. "
        )
        proof.step((why, self.sentence()), reference="Proposition 86")


@dataclass(frozen=True, eq=False)
class OneState(Fact):
    """The model has one state, and so only one transition function."""

    def holds(self) -> bool:
        return len(self.model.states) == 1

    def sentence(self) -> Part:
        return "There is one state, so there is one transition function, and no S′-redistribution but 0."

    def derive(self, proof: Derivation) -> None:
        proof.step(self.sentence(), reference="Theorem 26")


def unscaled(model: Model) -> Counterexample:
    """Pay two positive amounts for one action, in two different proportions."""
    heading = "One order under all dynamics, without scaling and shaping", "Appendix A.7", {"given": model}
    if (states := len(model.states)) == 1:
        conclusion = "There is no counterexample: rewards with the same order differ by scaling and shaping."
        return Counterexample(*heading, [OneState("given", model, {})], conclusion)
    if model.layout.size == 1:  # one policy: any two rewards have the same order
        first = on_triples(model, 0, {0: 1, 1: 1})
        second = -first
    else:
        ones = dict.fromkeys(range(states), fmpq(1))
        first, second = (on_triples(model, 0, ones | {state: fmpq(1, 2)}) for state in (1, 0))
    rewards = {"first": first, "second": second}
    return Counterexample(
        *heading,
        [SameOrderAlways("given", model, rewards), NotScaledShaping("given", model, rewards)],
        "R₁ and R₂ order policies alike under every transition function, but do not differ by shaping and "
        "positive scaling. So that relation is strictly coarser than ORD*.",
        rewards,
        listing(rewards),
    )


def _reversed(
    title: str, source: Model, target: Model, potential: Vector, construction: list[Any]
) -> Counterexample:
    rewards = {"first": target.rewards["R1"], "second": target.rewards["R2"]}
    return Counterexample(
        title,
        "Appendix B.2",
        {"source": source, "target": target},
        [SameBehaviour("source", source, rewards, potential), Opposite.of("target", target, rewards)],
        "R₁ and R₂ give the same behaviour in the source environment, and order policies oppositely in the "
        "target environment.",
        rewards,
        construction,
    )


def tori() -> Counterexample:
    """Return the two rewards that agree on a slippery torus and are opposite on a sure one."""
    source, target = examples.slippery_torus(), examples.torus()
    schemas = (
        (
            name,
            *(
                reward("4", "up", 3 * row + column)
                for reward in target.rewards.values()
                for column in range(3)
            ),
        )
        for row, name in enumerate(("up", "level", "down"))
    )
    header = ["move", *(f"{name} {side}" for name in ("R₁", "R₂") for side in ("left", "level", "right"))]
    story = (
        "The states are the cells of a 3 × 3 torus, numbered row by row. In the target environment each "
        "move is sure; in the source it may slip diagonally, with probability 1/3 to each side. The "
        "rewards depend only on the move that is made."
    )
    zero = Vector.zeros(source.process.size)
    return _reversed("Slipping hides a reversal", source, target, zero, [story, Table(header, schemas)])


def detours() -> Counterexample:
    """Return the detour that is worth 1 under one discount and −1 under any other."""
    model = environments.varied(examples.detour(), "discount")[0]
    assert model.parameters
    model = validated(replace(model, parameters=model.parameters.assuming("gamma1 != gamma2")))
    one, two = (environments.variable(model, name) for name in ("gamma1", "gamma2"))
    moved = 2 / (two - one)
    model = model.with_rewards(
        R2={
            "s0": {"detour": {"s1": 1 + one * moved}},
            "s1": {"detour": {"s2": -moved}, "direct": {"s2": -moved}},
        }
    )
    rewards = {"first": model.rewards["R1"], "second": model.rewards["R2"]}
    story = (
        "The second reward moves an amount X between the two steps of the detour, where ",
        eq(sym("X"), moved),
        ".",
    )
    potential = Vector.sparse(3, {1: -moved})
    return _reversed(
        "A discount hides a reversal",
        model,
        model.with_discount("gamma2"),
        potential,
        [story, *listing(rewards)],
    )

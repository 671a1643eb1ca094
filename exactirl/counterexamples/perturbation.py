"""Opposite rewards whose policies are as close as one likes (Theorems 72 and 84).

Policies are compared in the L2 norm, by a bound that holds for both Boltzmann and MCE behaviour.
"""

from dataclasses import dataclass
from itertools import count
from math import isqrt
from typing import Any

import numpy as np
from flint import fmpq

from exactirl.algebra.numbers.rationals import simplest_between
from exactirl.algebra.scalars import Scalar
from exactirl.counterexamples.alike import FewAlternatives
from exactirl.counterexamples.directions import cancelling, on_triples
from exactirl.counterexamples.facts import Fact, at_choice
from exactirl.counterexamples.opposed import Opposite
from exactirl.counterexamples.optimality import alternatives, costing
from exactirl.counterexamples.result import Counterexample, listing
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part
from exactirl.derivations.result import exact
from exactirl.derivations.statements import chain, eq
from exactirl.derivations.terms import max_over, norm, num, sym, total
from exactirl.mdp.behaviour.standard import Behaviour
from exactirl.mdp.letters import a, s
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward


def _root(model: Model) -> int:
    """Return ⌈√C⌉."""
    return isqrt(model.layout.size - 1) + 1


def _allowance(model: Model, behaviour: Behaviour, delta: Scalar) -> Scalar:
    """Return half of the gap between expected rewards that keeps their policies within δ."""
    return delta * (1 - model.gamma) * behaviour.temperature / _root(model)


@dataclass(frozen=True, eq=False)
class PoliciesWithin(Fact):
    """The two rewards' policies are within `delta` in the L2 norm, as their means differ by at most `gap`."""

    behaviour: Behaviour
    delta: Scalar
    gap: Scalar

    def holds(self) -> bool:
        change = self.model.expected(self.pair.first - self.pair.second)
        small = all(-self.gap <= entry <= self.gap for entry in change[change.nonzero()])
        return small and self.gap <= 2 * _allowance(self.model, self.behaviour, self.delta)

    def sentence(self) -> Part:
        return (
            "The ",
            self.behaviour.describe(),
            f" policies of {self.both} are within ",
            self.delta,
            " in the L2 norm.",
        )

    def witness(self) -> dict[str, Any]:
        return {"behaviour": self.behaviour.to_json(), "delta": exact(self.delta), "gap": exact(self.gap)}

    def derive(self, proof: Derivation) -> None:
        model, soft = self.model, self.behaviour.kind == "mce"
        gap, gamma, root = sym("m", value=self.gap), sym("γ", value=model.gamma), sym("n", value=_root(model))
        weight = sym("α" if soft else "β", value=self.behaviour.parameter)
        r, q, pi = ([sym(name, sub=index) for index in (1, 2)] for name in "rQπ")
        proof.section("The policies are close")
        proof.step(
            "The expected rewards differ little.",
            chain(max_over((s, a), abs(r[0](s, a) - r[1](s, a))), "≤", gap, "=", self.gap),
        )
        proof.step(
            f"The {'soft' if soft else 'optimal'} Bellman operator is a γ-contraction, so its fixed points "
            "differ little too.",
            chain(abs(q[0](s, a) - q[1](s, a)), "≤", gap / (1 - gamma)),
        )
        bound = root * gap / (2 * weight * (1 - gamma)) if soft else weight * root * gap / (2 * (1 - gamma))
        proof.step(
            (
                f"The policy is the softmax of {'Q/α' if soft else 'βQ'}. A softmax at least halves L2 "
                f"distances, and there are {model.layout.size:,} state-action pairs, which is at most n² "
                "for ",
                eq(root, root.value),
                ".",
            ),
            chain(
                norm(pi[0] - pi[1]),
                "≤",
                bound,
                "=",
                bound.value,
                *(["≤", self.delta] if bound.value != num(self.delta).value else []),
            ),
            reference="Section 3.5",
        )


@dataclass(frozen=True, eq=False)
class OnSphere(Fact):
    """Each reward has the L2 norm `radius`, over all triples. They pay on single triples only."""

    radius: fmpq

    def holds(self) -> bool:
        return all(
            reward.on_choice.is_zero()
            and reward.on_arrival.is_zero()
            and reward.on_triple.entries @ reward.on_triple.entries == self.radius**2
            for reward in self.rewards.values()
        )

    def sentence(self) -> Part:
        return f"{self.both} both have the L2 norm ", self.radius, "."

    def witness(self) -> dict[str, Any]:
        return {"radius": exact(self.radius)}

    def derive(self, proof: Derivation) -> None:
        proof.section("The rewards lie on the sphere")
        sums = (total(num(x) ** 2 for x in reward.on_triple.entries) for reward in self.rewards.values())
        proof.step("Add the squares of each reward's entries.", *(eq(each, self.radius**2) for each in sums))


_TITLE = "Close policies, opposite rewards"


def _none(model: Model, reference: str) -> Counterexample:
    conclusion = "There is no counterexample: any two rewards have the STARC distance 0."
    return Counterexample(
        _TITLE, reference, {"given": model}, [FewAlternatives("given", model, {}, 0)], conclusion
    )


def _conclusion(behaviour: Behaviour, delta: Scalar, where: str = "") -> Part:
    return (
        "R₁ and R₂ have the STARC distance 1, yet their policies are within ",
        delta,
        f" of each other. So{where} ",
        behaviour.describe(),
        " behaviour is not ε/δ-separating for any ε < 1.",
    )


def near_zero(model: Model, behaviour: Behaviour, delta: Scalar) -> Counterexample:
    """Pay a small amount for one action, or charge it."""
    if not (spare := alternatives(model)):
        return _none(model, "Theorem 72")
    size = _allowance(model, behaviour, delta)
    rewards = {"first": costing(model, {spare[0]: -size}), "second": costing(model, {spare[0]: size})}
    return Counterexample(
        _TITLE,
        "Theorem 72",
        {"given": model},
        [
            Opposite.of("given", model, rewards),
            PoliciesWithin("given", model, rewards, behaviour, delta, 2 * size),
        ],
        _conclusion(behaviour, delta),
        rewards,
        ["Let R₁ be the reward below, and let R₂ = −R₁.", rewards["first"]],
        f"a small payment for {at_choice(model, spare[0])}",
    )


def _ballast(model: Model, spare: int) -> Reward:
    """Return a short trivial reward: a redistribution at another choice; with one state, a constant."""
    moves, states = model.transitions, len(model.states)
    if states == 1:
        return sum(
            (on_triples(model, c, {0: 1}) for c in range(1, model.layout.size)), on_triples(model, 0, {0: 1})
        )
    widths = np.diff(moves.starts)
    choice = min((c for c in range(model.layout.size) if c != spare), key=widths.__getitem__)
    row = moves.row(choice)
    return on_triples(model, choice, cancelling(row, min(range(states), key=row.__contains__), max(row)))


def _inner(one: Reward, other: Reward) -> fmpq:
    places = one.on_triple
    return places.entries @ other.at(places.rows, places.columns)


def on_a_sphere(model: Model, behaviour: Behaviour, delta: fmpq, radius: fmpq) -> Counterexample:
    """Take a rational point of the sphere near a trivial reward K, and its mirror image in the line of K.

    Let E pay 1 on one triple. Reflected along nE − K it stays a unit vector, and nears K as n nears ‖K‖.
    """
    if not (spare := alternatives(model)):
        return _none(model, "Theorem 84")
    unit, ballast = (
        on_triples(model, spare[0], {min(model.transitions.row(spare[0])): 1}),
        _ballast(model, spare[0]),
    )
    square, allowed = _inner(ballast, ballast), 2 * _allowance(model, behaviour, delta)
    for bits in count(1):
        below = fmpq((square * 4**bits - 1).floor().isqrt(), 2**bits)
        length = simplest_between(below - fmpq(1, 2**bits), below)
        mirror = unit * length - ballast
        first = (unit - mirror * (2 * _inner(mirror, unit) / _inner(mirror, mirror))) * radius
        second = ballast * (2 * _inner(ballast, first) / square) - first
        if (gap := max(abs(model.expected(first - second)))) <= allowed:
            break
    rewards = {"first": first, "second": second}
    return Counterexample(
        _TITLE,
        "Theorem 84",
        {"given": model},
        [
            OnSphere("given", model, rewards, radius),
            Opposite.of("given", model, rewards),
            PoliciesWithin("given", model, rewards, behaviour, delta, gap),
        ],
        _conclusion(behaviour, delta, " even among rewards of one norm,"),
        rewards,
        listing(rewards),
    )

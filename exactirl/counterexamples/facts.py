"""What counterexamples assert about behaviour and order. Each fact is checked apart from its construction."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.functions import RationalFunction, quotient
from exactirl.algebra.vectors import Indices, Vector
from exactirl.ambiguity.inverse.members import is_neutral
from exactirl.ambiguity.robustness.misspecification import freedom, neutral_but_not_trivial
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part, Table
from exactirl.derivations.result import exact
from exactirl.derivations.statements import Chain as Statement
from exactirl.derivations.statements import chain, eq, worked
from exactirl.derivations.terms import Symbol, brackets, num, sum_over, sym
from exactirl.derivations.writers.base import plain
from exactirl.errors import quoted
from exactirl.mdp.layout import ByState
from exactirl.mdp.letters import Letters, a, s, s_next, tau
from exactirl.mdp.model import Model
from exactirl.mdp.process import Process
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.symbolic.by_cases import readable
from exactirl.rewards.distances.starc import EnclosedChord, starc
from exactirl.rewards.pair import Pair
from exactirl.rewards.spaces.named import trivial
from exactirl.rewards.spaces.views import derive_dimension

INDICES = {"first": 1, "second": 2, "true": 0}
"""The subscript of R that stands for each named reward."""


def letter(name: str) -> str:
    return "R" + "₀₁₂"[INDICES[name]]


def named(name: str) -> str:
    """Quote a state's or an action's name, with marks that also look right in print."""
    return f"‘{quoted(name)[1:-1]}’"


def at_choice(model: Model, choice: int) -> str:
    """Name a state and an action."""
    return "{1} in {0}".format(*map(named, model.layout.label(choice)))


@dataclass(frozen=True, eq=False)
class Fact(ABC):
    """A statement about some named `rewards` in a `model`. `role` names the model among the environments."""

    role: str
    model: Model
    rewards: Mapping[str, Reward]

    @abstractmethod
    def holds(self) -> bool:
        """Check the statement."""

    @abstractmethod
    def sentence(self) -> Part:
        """State it."""

    @abstractmethod
    def derive(self, proof: Derivation) -> None:
        """Add the steps that show it."""

    def witness(self) -> dict[str, Any]:
        """Return the further keys of its JSON."""
        return {}

    def to_json(self) -> dict[str, Any]:
        kind = re.sub(r"(?<=.)(?=[A-Z])", "-", type(self).__name__).lower()
        about = {"fact": kind, "environment": self.role, "rewards": list(self.rewards)}
        return about | {"statement": plain(self.sentence())} | self.witness()

    @property
    def pair(self) -> Pair:
        first, second = self.rewards.values()
        one, two = map(letter, self.rewards)
        return Pair(self.model, first, second, (one, two))

    def letters(self) -> Letters:
        """Return the model's terms. A discount that is a parameter keeps its own letter."""
        letters = Letters(self.model)
        if str(self.model.gamma).isidentifier():
            letters.gamma = num(self.model.gamma)  # type: ignore[assignment]
        return letters

    def _state_discount(self, proof: Derivation) -> None:
        gamma = self.letters().gamma
        stated = eq(gamma, self.model.gamma) if isinstance(gamma, Symbol) else gamma
        proof.say(f"{self.there}, the discount is ", stated, ".")

    @property
    def both(self) -> str:
        return " and ".join(map(letter, self.rewards))

    @property
    def there(self) -> str:
        return "In this environment" if self.role == "given" else f"In the {self.role} environment"


@dataclass(frozen=True, eq=False)
class SameBehaviour(Fact):
    """r₁ − r₂ = MΦ at every choice, with Φ the `potential` on the live states."""

    potential: Vector

    def holds(self) -> bool:
        first, second = map(self.model.expected, self.rewards.values())
        return first - second == self.model.process.shaping @ self.potential

    def sentence(self) -> Part:
        by = "S′-redistribution" if self.potential.is_zero() else "shaping and S′-redistribution"
        return (
            f"{self.there}, {self.both} differ by {by}, so they have the same Boltzmann, MCE and optimal "
            "policies."
        )

    def witness(self) -> dict[str, Any]:
        return {"potential": ByState(self.model.layout, self.potential).to_json()}

    def derive(self, proof: Derivation) -> None:
        model, letters, difference = self.model, self.letters(), self.pair.first - self.pair.second
        one, two = (sym("R", sub=INDICES[name], values=reward) for name, reward in self.rewards.items())
        phi, shaped = letters.by_state("Φ", self.potential), not self.potential.is_zero()
        touched = difference.support() | (model.process.shaping @ self.potential).nonzero()
        gap = letters.by_choice("Δ", model.expected(difference))

        def averaged(choice: int) -> Statement:
            label, row = model.layout.label(choice), model.transitions.row(choice)
            mean = letters.mean(row, lambda to: num(difference(*label, to)))
            shaping = [letters.onward(phi, choice) - phi(label[0])] if shaped else []
            return eq(gap(*label), mean, gap(*label).value, *shaping)

        proof.section(f"{self.both} give the same behaviour")
        self._state_discount(proof)
        if shaped:
            states = letters.live(np.flatnonzero(self.potential.nonzero()))
            proof.step(
                "Take this potential, which is 0 at all other states.", letters.state_table(states, phi)
            )
        mean = sum_over(s_next, tau * brackets(one(s, a, s_next) - two(s, a, s_next)))
        proof.each(
            (
                "The difference of the rewards has ",
                "the mean of the shaping by Φ." if shaped else "mean 0.",
                " At the pairs that are not listed, both sides are 0." * (not touched.all()),
            ),
            np.flatnonzero(touched).tolist(),
            averaged,
            eq(gap(s, a), mean, letters.onward(phi) - phi(s) if shaped else 0),
            noun="pairs",
            reference="Definitions 22 and 23",
        )
        proof.step(
            "Such a change leaves the optimal and the soft advantages as they are, and the standard models "
            "of behaviour depend on those alone.",
            reference="Theorems 45 to 47",
        )


def _shaped(process: Process, values: Vector) -> Vector:
    """Return MV. Symbolic values share a long denominator, and adding them is far cheaper without it."""
    if not (functions := [value for value in values if isinstance(value, RationalFunction)]):
        return process.shaping @ values
    longest = max(functions, key=lambda function: len(function.bottom))
    scale = quotient(longest.parameters, longest.bottom, longest.parameters.ring.constant(1))
    return (process.shaping @ (values * scale)) / scale


class Baseline(NamedTuple):
    """A deterministic `policy` (one choice for each state) and some rewards' `values` under it.

    All are numbered within the reachable part.
    """

    policy: Indices
    values: tuple[Vector, ...]

    @staticmethod
    def of(model: Model, *rewards: Reward, potential: Vector | None = None) -> "Baseline":
        """Avoid what the first reward pays beyond the shaping by `potential`, which often spares a solve."""
        part, process = model.reachable, model.reachable.process
        guess = Vector.zeros(process.size) if potential is None else -potential[part.live]
        rests = [model.expected(reward)[part.choices] + process.shaping @ guess for reward in rewards]
        policy = process.best(1 - rests[0].nonzero().astype(int))
        return Baseline(
            policy,
            tuple(guess if r[policy].is_zero() else guess + Chain(process, policy).values(r) for r in rests),
        )

    def advantages(self, model: Model, *rewards: Reward) -> list[Vector]:
        part = model.reachable
        return [
            model.expected(reward)[part.choices] + _shaped(part.process, values)
            for reward, values in zip(rewards, self.values, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class _ByAdvantages(Fact):
    """A fact that the advantages under one `baseline` show, at some reachable `choices`."""

    baseline: Baseline
    choices: tuple[int, ...]

    @cached_property
    def advantages(self) -> list[Vector]:
        return self.baseline.advantages(self.model, *self.rewards.values())

    def _are_values(self) -> bool:
        policy, process = self.baseline.policy, self.model.reachable.process
        whole = np.array_equal(process.owner[policy], np.arange(process.size))
        return whole and all(advantages[policy].is_zero() for advantages in self.advantages)

    def _labels(self, choices: Any) -> list[tuple[str, str]]:
        return [self.model.layout.label(choice) for choice in self.model.reachable.choices[list(choices)]]

    def witness(self) -> dict[str, Any]:
        return {
            "baseline": dict(self._labels(self.baseline.policy)),
            "advantages": [
                {"state": state, "action": action}
                | {
                    name: exact(each[choice])
                    for name, each in zip(self.rewards, self.advantages, strict=True)
                }
                for choice, (state, action) in zip(self.choices, self._labels(self.choices), strict=True)
            ],
        }

    def _derive_advantages(self, proof: Derivation, count: int) -> list[Symbol]:
        """Add the values of the first `count` rewards under the baseline, and their advantages."""
        model, part, letters = self.model, self.model.reachable, self.letters()
        found = []
        for k, (name, reward) in enumerate(list(self.rewards.items())[:count]):
            index = INDICES[name]
            r = letters.expected_reward(proof, reward, index, part.choices)
            values = self.baseline.values[k].placed(part.live, model.process.size)
            v = letters.by_state("V", values, sub=index)
            gain = letters.by_choice(
                "A", self.advantages[k].placed(part.choices, model.layout.size), sub=index
            )
            taken = part.choices[self.baseline.policy].tolist()
            labels = map(model.layout.label, taken)
            proof.step(
                ("Let π be this policy. " * (k == 0), "Its values under ", letter(name), " are as follows."),
                Table(
                    ["state", "action of π", v(s)], ([*x, v(x[0]).value] for x in labels), total=len(taken)
                ),
            )
            proof.each(
                "They solve the Bellman equations of π, which have one solution.",
                taken,
                lambda choice, r=r, v=v: letters.lookahead(None, r, v, choice).then(  # type: ignore[misc]
                    "=", v(model.layout.label(choice)[0])
                ),
                noun="states",
                reference="Equation 1",
            )
            proof.each(
                "The advantage is the gain from leaving π for one step, here in a state that can be reached.",
                part.choices[list(self.choices)].tolist(),
                lambda choice, r=r, v=v, gain=gain: worked(  # type: ignore[misc]
                    gain(*(label := model.layout.label(choice))),
                    r(*label) + letters.onward(v, choice) - v(label[0]),
                ),
            )
            found.append(gain)
        return found


@dataclass(frozen=True, eq=False)
class Opposite(_ByAdvantages):
    """A₂ = −A₁ at every reachable choice, and A₁ is not 0 at `choices[0]`: the STARC distance is 1."""

    @staticmethod
    def of(role: str, model: Model, rewards: Mapping[str, Reward]) -> "Opposite":
        baseline = Baseline.of(model, *rewards.values())
        choice = int(baseline.advantages(model, *rewards.values())[0].nonzero().argmax())
        return Opposite(role, model, rewards, baseline, (choice,))

    def holds(self) -> bool:
        one, two = self.advantages
        return self._are_values() and (one + two).is_zero() and bool(one[self.choices[0]])

    def sentence(self) -> Part:
        where = at_choice(self.model, self.model.reachable.choices[self.choices[0]])
        return (
            f"{self.there}, {self.both} order all policies oppositely, and their STARC distance is 1. Their "
            f"advantages are opposite, and under R₁ that of {where} is ",
            readable(self.advantages[0][self.choices[0]]),
            ", which is not 0.",
        )

    def derive(self, proof: Derivation) -> None:
        proof.section(f"{self.both} order policies oppositely")
        self._state_discount(proof)
        negated = not (self.pair.first + self.pair.second).support().any()
        gains, [label] = self._derive_advantages(proof, 1 if negated else 2), self._labels(self.choices)
        proof.step(
            "A trivial reward has no advantage but 0 where a policy can go, so R₁ is not trivial.",
            chain(gains[0](*label), "≠", 0),
            reference="Theorem 26",
        )
        why = (
            "R₂ is −R₁"
            if negated
            else "The advantages are opposite at every such pair, so R₁ + R₂ is trivial"
        )
        proof.step(
            f"{why}. Hence R₂ reverses the order of R₁, no policy is optimal for both, and their canonical "
            "forms point in opposite directions.",
            eq(sym("d")(sym("R", sub=1), sym("R", sub=2)), 1),
            reference="Definition 44",
        )


@dataclass(frozen=True, eq=False)
class DifferentOrder(_ByAdvantages):
    """The two rewards' advantages at two `choices` are not proportional."""

    def _minor(self) -> Scalar:
        (one, two), (here, there) = self.advantages, self.choices
        return one[here] * two[there] - one[there] * two[here]

    def holds(self) -> bool:
        return self._are_values() and bool(self._minor())

    def sentence(self) -> Part:
        return f"{self.both} order policies differently, since their advantages are not proportional."

    def derive(self, proof: Derivation) -> None:
        proof.section(f"{self.both} order policies differently")
        self._state_discount(proof)
        (one, two), (here, there) = self._derive_advantages(proof, 2), self._labels(self.choices)
        proof.step(
            "Rewards with the same order differ by scaling, shaping and S′-redistribution, so their "
            "advantages are proportional. These are not.",
            worked(one(*here) * two(*there) - one(*there) * two(*here)).then("≠", 0),
            reference="Theorem 26",
        )


@dataclass(frozen=True, eq=False)
class Apart(Fact):
    """The standard STARC distance of the two rewards is at least `bound`."""

    bound: fmpq

    @cached_property
    def distance(self) -> Real:
        expected = self.pair.expected
        own, other = (fmpq(not is_neutral(self.model.reachable.process, each)) for each in expected)
        return EnclosedChord(self.model, *expected) if own and other else Chord.between(own, fmpq(0), other)

    def holds(self) -> bool:
        return self.distance >= self.bound

    def sentence(self) -> Part:
        return (
            f"{self.there}, the STARC distance of {self.both} is about {self.distance.decimal(12)}, and so "
            "at least ",
            self.bound,
            ".",
        )

    def witness(self) -> dict[str, Any]:
        return {"at_least": exact(self.bound), "decimal": self.distance.decimal()}

    def derive(self, proof: Derivation) -> None:
        proof.section(f"{self.both} are far apart")
        measured = starc(self.pair)
        proof.say(f"{self.there}, work out the STARC distance.")
        proof.add(measured.explain())
        proof.step("That is far enough.", chain(sym("d", value=measured.value), "≥", self.bound))


@dataclass(frozen=True, eq=False)
class NoBlindSpot(Fact):
    """Every shaping and S′-redistribution of `model` is trivial in `other`, whose role is `other_role`."""

    other_role: str
    other: Model

    def holds(self) -> bool:
        return neutral_but_not_trivial(self.model, self.other) is None

    def sentence(self) -> Part:
        return (
            f"Every reward that the {self.role} environment cannot tell from 0 is trivial in the "
            f"{self.other_role} environment: {self._cause()}."
        )

    def _cause(self) -> str:
        model, other = self.model, self.other
        if not freedom(other.reachable.process):
            return "no state that can be reached there has two actions"
        choices = other.reachable.choices
        if model.transitions.take(choices) != other.transitions.take(choices):
            return "the transitions differ only where no policy can change the number of visits"
        if model.gamma == other.gamma:
            return "they have the same discount, and the same transitions wherever a policy can go"
        return "the discounts differ, but no policy can change the number of visits to any state with actions"

    def witness(self) -> dict[str, Any]:
        return {"trivial_in": self.other_role}

    def derive(self, proof: Derivation) -> None:
        unseen = trivial(self.model, everywhere=True).named(f"shaping and redistribution ({self.role})")
        harmless = trivial(self.other).named(f"trivial ({self.other_role})")
        proof.section(f"What the {self.role} environment hides is harmless")
        derive_dimension(proof, total := harmless + unseen)
        proof.step(
            ("The sum is no larger than its first part. ", self.sentence()),
            eq(sym("n", sub="sum", value=total.dimension), harmless.dimension),
            reference="Theorems 26 and 45",
        )


@dataclass(frozen=True, eq=False)
class FewAlternatives(Fact):
    """The reachable states have at most `most` actions beyond their first, in all."""

    most: int

    def holds(self) -> bool:
        return freedom(self.model.reachable.process) <= self.most

    def sentence(self) -> Part:
        if freedom(self.model.reachable.process):
            return "One state that can be reached has two actions, and every other has at most one."
        return "No state that can be reached has two actions, so every reward is trivial."

    def derive(self, proof: Derivation) -> None:
        process = self.model.reachable.process
        count = sym("C", value=len(process.owner)) - sym("N", value=process.size)
        proof.step(
            (
                "Up to trivial ones, the rewards have C − N dimensions, for the N states with actions that "
                "can be reached and their C state-action pairs. ",
                self.sentence(),
            ),
            worked(count).then("≤", self.most),
            reference="Appendix B.1",
        )

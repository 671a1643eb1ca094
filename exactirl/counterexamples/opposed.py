"""Facts that two rewards order policies differently, or are far apart."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices
from exactirl.algebra.numbers.deferred import Deferred, settled
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.counterexamples.facts import INDICES, Fact, at_choice, letter
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part, Table
from exactirl.derivations.result import exact
from exactirl.derivations.statements import chain, eq, worked
from exactirl.derivations.terms import Symbol, sym
from exactirl.mdp.letters import s
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.symbolic.by_cases import readable
from exactirl.rewards.distances.starc import Distance, starc


class Baseline(NamedTuple):
    """A deterministic `policy` (one choice for each state) and some rewards' `values` under it.

    All are numbered within the reachable part.
    """

    policy: Indices
    values: tuple[Vector, ...]

    @staticmethod
    def of(model: Model, *rewards: Reward, potential: Vector | None = None) -> Baseline:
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
            model.expected(reward)[part.choices] + part.process.shaping @ values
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
    def of(role: str, model: Model, rewards: Mapping[str, Reward]) -> Opposite:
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
    def distance(self) -> Distance:
        return starc(self.pair)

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
        if isinstance(settled(self.distance.number), Deferred):
            how = " The digits are certified by enclosures; `distance --explain` has the long exact form."
            proof.step((self.sentence(), how), reference="Definition 44")
            return
        proof.say(f"{self.there}, work out the STARC distance.")
        proof.add(self.distance.explain())
        proof.step("That is far enough.", chain(sym("d", value=self.distance.value), "≥", self.bound))

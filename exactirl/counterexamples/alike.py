"""Facts that an environment cannot tell two rewards apart, or hides nothing that matters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.robustness.misspecification import freedom, neutral_but_not_trivial
from exactirl.counterexamples.facts import INDICES, Fact
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part
from exactirl.derivations.statements import Chain as Statement
from exactirl.derivations.statements import eq, worked
from exactirl.derivations.terms import brackets, num, sum_over, sym
from exactirl.mdp.layout import ByState
from exactirl.mdp.letters import a, s, s_next, tau
from exactirl.mdp.model import Model
from exactirl.rewards.spaces.named import trivial
from exactirl.rewards.spaces.views import derive_dimension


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
        one, two = (
            sym("R", sub=INDICES[name], values=reward.scalar) for name, reward in self.rewards.items()
        )
        phi, shaped = letters.by_state("Φ", self.potential), not self.potential.is_zero()
        touched = difference.support() | (model.process.shaping @ self.potential).nonzero()
        gap = letters.by_choice("Δ", model.expected(difference))

        def averaged(choice: int) -> Statement:
            label, row = model.layout.label(choice), model.transitions.row(choice)
            mean = letters.mean(row, lambda to: num(difference.scalar(*label, to)))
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

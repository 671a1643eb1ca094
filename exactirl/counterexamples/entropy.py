"""An MCE policy that favours a suboptimal action, as section 6.1 says that it may.

Its probabilities are enclosed by ball arithmetic.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain as joined
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.ambiguity.robustness.misspecification import is_steerable, steerable_states
from exactirl.counterexamples.facts import Fact, at_choice, named
from exactirl.counterexamples.optimality import charged, costing
from exactirl.counterexamples.result import Counterexample, listing
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part
from exactirl.errors import Undecided
from exactirl.mdp.behaviour.standard import Behaviour, SoftPolicy, policy
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimal_choices

MOST_TRIED = 20
"""How many states are tried as the one whose entropy is worth steering for."""


@dataclass(frozen=True, eq=False)
class Favoured(Fact):
    """The MCE policy takes `choice` more often than any optimal one there, as `bits` of log π show."""

    behaviour: Behaviour
    choice: int
    bits: int

    @cached_property
    def policy(self) -> SoftPolicy:
        return policy(self.model, self.rewards["first"], self.behaviour)

    @cached_property
    def rival(self) -> int:
        """The likeliest optimal choice of that state."""
        process, logarithms = self.model.process, self.policy.logarithms(self.bits)
        optimal = optimal_choices(process, self.model.expected(self.rewards["first"]))
        rivals = np.flatnonzero(optimal & (process.owner == process.owner[self.choice])).tolist()
        return max(rivals, key=lambda choice: logarithms[choice])

    def holds(self) -> bool:
        logarithms = self.policy.logarithms(self.bits)
        return logarithms[self.choice] - logarithms[self.rival] > fmpq(2, 2**self.bits)

    def _chances(self) -> list[tuple[str, str]]:
        """Return the two actions, with enough digits of their probabilities to tell them apart."""
        labels, digits = [self.model.layout.label(choice) for choice in (self.choice, self.rival)], 6
        while len({self.policy[state][action].decimal(digits)[:-2] for state, action in labels}) == 1:
            digits *= 2
        return [(action, self.policy[state][action].decimal(digits)) for state, action in labels]

    def sentence(self) -> Part:
        (_, mine), (rival, theirs) = self._chances()
        return (
            "The ",
            self.behaviour.describe(),
            f" policy takes {at_choice(self.model, self.choice)} with probability about {mine}. The "
            f"likeliest optimal action there is {named(rival)}, with about {theirs}.",
        )

    def witness(self) -> dict[str, Any]:
        state, action = self.model.layout.label(self.choice)
        about = {"behaviour": self.behaviour.to_json(), "state": state, "action": action}
        return about | {"probabilities": dict(self._chances())}

    def derive(self, proof: Derivation) -> None:
        proof.add(self.policy.explain())
        proof.step(self.sentence(), reference="Section 2.2")


@dataclass(frozen=True, eq=False)
class Unsteerable(Fact):
    """No policy changes the discounted visits to a reachable state that has several actions."""

    def holds(self) -> bool:
        return not is_steerable(self.model.reachable.process)

    def sentence(self) -> Part:
        return "No policy changes the discounted number of visits to any state that has several actions."

    def derive(self, proof: Derivation) -> None:
        proof.step(
            ("For each such state, the reward for being in it has no advantage but 0. ", self.sentence()),
            reference="Theorem 26",
        )
        proof.step(
            "The entropy bonus is a reward for being in those states, so it changes no advantage.",
            reference="Section 2.2",
        )


def _tilt(model: Model, behaviour: Behaviour, base: Reward, bits: int) -> Favoured | None:
    """Charge a little for the actions that MCE prefers among those that `base` ties, if it prefers any."""
    process, choices = model.process, model.reachable.choices
    logarithms = policy(model, base, behaviour).logarithms(bits)
    spreads = logarithms.maxima(process.starts) + (-logarithms).maxima(process.starts)
    tied = np.setdiff1d(process.owner[choices], process.owner[base.support()]).tolist()
    state = max(tied, key=lambda state: spreads[state], default=None)
    if state is None or (spread := spreads[state]) < fmpq(2**16, 2**bits):
        return None
    here = range(process.starts[state], process.starts[state + 1])
    best = max(here, key=lambda choice: logarithms[choice])
    preferred = [choice for choice in here if logarithms[best] - logarithms[choice] < spread / 2]
    cost = fmpq(1, 10 ** len(str((1 / spread).floor())))
    while cost * 2**bits > 1:
        reward = base + costing(model, dict.fromkeys(preferred, cost * behaviour.temperature))
        if (fact := Favoured("given", model, {"first": reward}, behaviour, best, bits)).holds():
            return fact
        cost /= 10
    return None


def favoured(model: Model, behaviour: Behaviour) -> Counterexample:
    """Make a state with more entropy worth going to, and charge a little for going there."""
    heading, part = ("MCE favours a suboptimal action", "Section 6.1", {"given": model}), model.reachable
    if (steady := Unsteerable("given", model, {})).holds():
        conclusion = (
            "There is no counterexample: wherever a policy can go, the MCE policy is a Boltzmann policy."
        )
        return Counterexample(*heading, [steady], conclusion)
    for bits in (64, 1024):
        # With no reward, states may differ in entropy already. If not, a charge lowers that of one.
        charges = (
            {part.choices[part.process.starts[state] + 1]: behaviour.temperature}
            for state in islice(steerable_states(part.process), MOST_TRIED)
        )
        for tried, costs in enumerate(joined([{}], charges), 1):
            progress.report(f"trying reward {tried}")
            if fact := _tilt(model, behaviour, costing(model, costs), bits):
                return Counterexample(
                    *heading,
                    [*charged(model, fact.rewards), fact],
                    f"Under R₁, {at_choice(model, fact.choice)} is not optimal, yet the MCE policy takes it "
                    "more often than any action that is. It leads to states where the policy has more "
                    "entropy.",
                    fact.rewards,
                    listing(fact.rewards),
                )
    raise Undecided("visits can be steered, but none of the rewards tried made the MCE policy prefer that")

"""What the derivations about a pair of rewards share."""

from collections.abc import Sequence

from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Table
from exactirl.derivations.terms import Symbol
from exactirl.mdp.letters import Letters
from exactirl.mdp.model import Model
from exactirl.mdp.policy import Policy
from exactirl.rewards.pair import Pair

SPOT_CHECKED = 500
"""The identity between returns is tried on the uniform policy for at most this many live states."""


class Reached(Letters):
    """A model's quantities as terms, with the `states` and `choices` of its reachable `part`."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.part = model.reachable
        self.states, self.choices = self.live(self.part.live), self.part.choices.tolist()

    def on_reachable(self, letter: str, values: Vector, index: int | None = None) -> Symbol:
        """Return a function of a state and an action, from its values on the reachable choices."""
        return self.by_choice(letter, values.placed(self.part.choices, self.layout.size), sub=index)

    def policy_table(self, names: Sequence[Symbol], policies: Sequence[Policy]) -> Table:
        """Tabulate policies on the reachable states."""
        rows = ([state, *(policy.describe(state) for policy in policies)] for state in self.states)
        return Table(["state", *names], rows, total=len(self.states))


class Argument(Reached):
    """A derivation about two rewards, on the reachable part of their model."""

    def __init__(self, title: str, pair: Pair) -> None:
        super().__init__(pair.model)
        self.pair, self.rewards = pair, {1: pair.first, 2: pair.second}
        self.proof = Derivation(title.format(*pair.names))
        self.proof.add(self.setting(dict(zip(("R₁", "R₂"), pair.names, strict=True))), self.part.note())

    def expected_rewards(self) -> dict[int, Symbol]:
        return {i: self.expected_reward(self.proof, R, i, self.part.choices) for i, R in self.rewards.items()}

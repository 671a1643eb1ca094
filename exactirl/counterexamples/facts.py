"""A fact that a counterexample asserts. Each is checked apart from its construction."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part
from exactirl.derivations.statements import eq
from exactirl.derivations.terms import Symbol, num
from exactirl.derivations.writers.base import plain
from exactirl.errors import quoted
from exactirl.mdp.letters import Letters
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.rewards.pair import Pair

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

"""Apply transformations to a reward, and say what they kept."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np

from exactirl.algebra.scalars import Number
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Bullets, Document, Paragraph, Table
from exactirl.derivations.result import Result
from exactirl.errors import InputError, UnknownName, located, quoted
from exactirl.mdp.layout import ByChoice
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reward import Reward
from exactirl.rewards.equivalence.comparison import compare
from exactirl.rewards.spaces.named import subspace
from exactirl.rewards.spaces.transformations import Transformation, transformations


@dataclass(frozen=True, eq=False, repr=False)
class Transformed(Result):
    """A new `reward`, and the `model` that holds it under `name`: save that to keep it."""

    model: Model
    name: str
    original: Reward
    transformation: Transformation

    @property
    def reward(self) -> Reward:
        return self.model.rewards[self.name]

    @cached_property
    def comparison(self) -> Any:
        """How the new reward compares with the original."""
        return compare(self.model, self.original, self.name)

    def _kept(self) -> dict[str, Any]:
        return {key: getattr(self.comparison, key) for key in ("same_order", "same_optimal_policies")}

    def to_json(self) -> dict[str, Any]:
        means = ByChoice(self.model.layout, self.model.expected(self.name))
        kept = {key: value if isinstance(value, bool) else None for key, value in self._kept().items()}
        return {"name": self.name, "expected": means.to_json(), **kept}

    def summary(self) -> Document:
        order, optimal = (value if isinstance(value, bool) else str(value) for value in self._kept().values())
        return Document(
            f"{self.name}, made from {self.model.reward_name(self.original)}",
            [
                Bullets(move.words for move in self.transformation.moves),
                Paragraph("Same policy order: ", order, ". Same optimal policies: ", optimal, "."),
                *self.reward.summary().blocks,
            ],
        )

    def explain(self) -> Derivation:
        proof, model, moves = Derivation(f"How {self.name} arises"), self.model, self.transformation.moves
        stages = list(accumulate(moves, lambda reward, move: move.apply(reward), initial=self.original))
        means = [model.expected(stage) for stage in stages]
        for move, before, after in zip(moves, means, means[1:], strict=False):
            changed = np.flatnonzero((after - before).nonzero())
            rows = ((*model.layout.label(choice), before[choice], after[choice]) for choice in changed)
            table = Table(["state", "action", "mean before", "mean after"], rows, total=len(changed))
            proof.step(("Next, ", move.words, "."), table if len(changed) else Paragraph("No mean changes."))
        proof.add(self.comparison.explain())
        return proof


def _potential(text: str) -> dict[str, Number]:
    pairs = [part.rpartition(":") for part in text.split(",")]
    if not all(state.strip() for state, _, _ in pairs):
        raise InputError("a potential is written STATE:VALUE,STATE:VALUE")
    potential = {state.strip(): value for state, _, value in pairs}
    if len(potential) < len(pairs):
        raise InputError("the potential names a state twice")
    return potential


def _step(model: Model, text: str, random: Random) -> Transformation:
    name, equals, value = (part.strip() for part in text.partition("="))
    makers = {
        "scaling": lambda: Transformation.scaling(model, value),
        "shift": lambda: Transformation.shift(model, value),
        "shaping": lambda: Transformation.shaping(model, _potential(value)),
        "add": lambda: Transformation.adding(model, value, value),
        "project": lambda: Transformation.projection(model, subspace(model, value)),
    }
    with located(f"step {quoted(text)}"):
        if not equals:
            return transformations(model, name).sample(random)
        if name not in makers:
            raise UnknownName("step with a value", name, makers)
        return makers[name]()


def transform(
    model: Model, reward: RewardLike, *steps: str | Transformation, seed: int = 0, name: str = "transformed"
) -> Transformed:
    """Apply steps to a reward, in order.

    A step is a `Transformation`, the name of a set to draw one from, or one of `scaling=2`, `shift=-1`,
    `shaping=STATE:VALUE,…`, `add=REWARD` and `project=SUBSPACE`.
    """
    require_model(model)
    if name in model.rewards:
        raise InputError(f"the model already has a reward named {quoted(name)}; choose another (--name)")
    original, random, whole = model.reward(reward), Random(seed), Transformation(model, ())
    for step in steps:
        whole = (step if isinstance(step, Transformation) else _step(model, str(step), random)) @ whole
    return Transformed(model.with_rewards({name: whole(original)}), name, original, whole)

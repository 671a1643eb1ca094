"""Reward transformations (section 3.4): single maps, and the sets that ⊙ composes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import matmul
from random import Random
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Mask
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.vectors import Vector
from exactirl.derivations.document import Bullets, Document, Paragraph, Part
from exactirl.derivations.result import Displayed
from exactirl.errors import InputError, Undecided, UnknownName, located, quoted
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.tables import read_by_state
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.rewards.spaces import named as spaces
from exactirl.rewards.spaces.subspaces import Subspace
from exactirl.rewards.spaces.views import in_brief

SCALING, OPTIMALITY = "scaling", "optimality-preserving"


class Move(NamedTuple):
    """One map of rewards, and what it does in words."""

    words: Part
    apply: Callable[[Reward], Reward]


@dataclass(frozen=True, eq=False, repr=False)
class Transformation(Displayed):
    """A map of a model's rewards: call it on one. `s @ t` applies t, and then s."""

    model: Model
    moves: tuple[Move, ...]

    def __call__(self, reward: RewardLike = None) -> Reward:
        return reduce(lambda image, move: move.apply(image), self.moves, self.model.reward(reward))

    def __matmul__(self, first: Transformation) -> Transformation:
        self.model.layout.require_same(first.model.layout, "one transformation")
        return Transformation(first.model, first.moves + self.moves)

    def summary(self) -> Document:
        return Document("Transformation", [Bullets(move.words for move in self.moves)])

    @staticmethod
    def adding(model: Model, reward: RewardLike, name: str = "a reward") -> Transformation:
        """R ↦ R + X."""
        added = model.reward(reward)
        return Transformation(model, (Move((f"add {name}: ", in_brief(added)), lambda given: given + added),))

    @staticmethod
    def shaping(model: Model, potential: Mapping[Any, Number]) -> Transformation:
        """R ↦ R + γΦ(s′) − Φ(s). States that are left out have Φ = 0, as terminal states must."""
        return Transformation.adding(model, _shaping(model, potential), "a shaping")

    @staticmethod
    def shift(model: Model, constant: Number) -> Transformation:
        """R ↦ R + c."""
        value = Reader(model.parameters).number(constant)
        return Transformation(model, (Move(("shift by ", value), lambda given: given + value),))

    @staticmethod
    def scaling(model: Model, factor: Number) -> Transformation:
        """R ↦ c·R, for c > 0."""
        value = _positive(model, factor)
        return Transformation(model, (Move(("scale by ", value), lambda given: given * value),))

    @staticmethod
    def projection(model: Model, space: Subspace) -> Transformation:
        """R ↦ the nearest member of a subspace."""
        return Transformation(model, (Move(f"project on {space.name}", space.project),))

    @staticmethod
    def optimality_preserving(
        model: Model, values: Mapping[Any, Number], gaps: Number | RewardLike = 1
    ) -> Transformation:
        """R ↦ the reward with R's optimal actions and V* = `values`, whose other actions lose `gaps`.

        `gaps` is a positive number, or a reward whose mean is positive at every choice (Definition 24).
        """
        if isinstance(gaps, Mapping | Reward) or (isinstance(gaps, str) and gaps in model.rewards):
            losses = model.expected(gaps)
        else:
            losses = Vector.full(model.layout.size, _positive(model, gaps))
        if not (losses.signs() > 0).all():
            place = "state {}, action {}".format(*map(quoted, model.layout.label(losses.signs().argmin())))
            raise InputError(f"the gap at {place} is not positive")
        level = -_shaping(model, values)

        def apply(given: Reward) -> Reward:
            return level - Reward.of(model.layout, losses * Vector.integers(~optimal(model, given)))

        return Transformation(model, (Move("keep the optimal actions, under new values and gaps", apply),))


def optimal(model: Model, reward: Reward) -> Mask:
    """Return the optimal choices of every state."""
    return optimal_choices(model.process, model.expected(reward))


def _positive(model: Model, number: Number) -> Scalar:
    if not (value := Reader(model.parameters).number(number)) > 0:
        raise InputError(f"{quoted(number)} is not positive")
    return value


def _shaping(model: Model, potential: Mapping[Any, Number]) -> Reward:
    with located("potential"):
        values = read_by_state(potential, model.layout, Reader(model.parameters))
        if len(ending := np.flatnonzero(values.nonzero() & (model.layout.position < 0))):
            raise InputError(f"state {quoted(model.states[ending[0]])} is terminal, so its value must be 0")
    return Reward.shaping(model.layout, values, model.gamma)


@dataclass(frozen=True, eq=False, repr=False)
class Transformations(Displayed):
    """A set of transformations: adding members of `space`, and perhaps scaling or keeping optimality.

    `s @ t` is s ⊙ t, the set of all compositions (Definition 25).
    """

    model: Model
    names: tuple[str, ...]
    space: Subspace

    def __matmul__(self, other: Transformations) -> Transformations:
        if OPTIMALITY in other.names and other.model.process.shaping != self.model.process.shaping:
            if OPTIMALITY in self.names:
                raise InputError("optimality-preserving maps of two environments cannot be composed")
            return other @ self
        parts = [each.space for each in (self, other) if each.space.dimension] or [self.space]
        space = sum(parts[1:], parts[0])
        return Transformations(self.model, tuple(dict.fromkeys(self.names + other.names)), space)

    def sample(self, seed: int | Random = 0) -> Transformation:
        """Return a seeded random member."""
        random, model = seed if isinstance(seed, Random) else Random(seed), self.model
        maps, space = [], self.space
        if OPTIMALITY in self.names:
            values = {model.states[state]: random.randint(-9, 9) for state in model.layout.live}
            gaps = Reward.of(model.layout, Vector.of(random.randint(1, 9) for _ in range(model.layout.size)))
            maps.append(Transformation.optimality_preserving(model, values, gaps))
            space += spaces.redistribution(model)
        if SCALING in self.names:
            maps.append(Transformation.scaling(model, fmpq(random.randint(1, 9), random.randint(1, 9))))
        if space.dimension:
            name = space.name.removeprefix("zero + ")
            maps.append(Transformation.adding(model, space.sample(random), f"a member of {name}"))
        return Transformation(model, tuple(move for each in maps for move in each.moves))

    def relates(self, first: RewardLike, second: RewardLike) -> bool:
        """Tell whether some member takes one reward to the other.

        For optimality-preserving maps together with a subspace that changes optimal actions, this raises
        `Undecided` if neither part alone relates the two.
        """
        model = self.model
        one, two = model.reward(first), model.reward(second)
        if OPTIMALITY not in self.names:
            return (
                self.space.scale(one, two) is not None if SCALING in self.names else two - one in self.space
            )
        if (optimal(model, one) == optimal(model, two)).all() or self.space.scale(one, two) is not None:
            return True
        if self.space <= spaces.trivial(model, everywhere=True):
            return False
        raise Undecided(f"{self.space.name} changes optimal actions, so this set has no known description")

    def summary(self) -> Document:
        return Document(
            f"Transformations: {' ⊙ '.join(self.names)}",
            [
                Paragraph("Any change that keeps every state's optimal actions.")
                if OPTIMALITY in self.names
                else None,
                Paragraph("Multiplying by any c > 0.") if SCALING in self.names else None,
                Paragraph("Adding any member of this subspace.") if self.space.dimension else None,
                *(self.space.summary().blocks if self.space.dimension else ()),
            ],
        )


def transformations(model: Model, first: str | Subspace, *more: str | Subspace) -> Transformations:
    """Return the ⊙ of some sets: subspaces or their names, "scaling", and "optimality-preserving"."""
    require_model(model)

    def single(given: str | Subspace) -> Transformations:
        if isinstance(given, Subspace):
            model.layout.require_same(given.layout, "the model", "the subspace")
            return Transformations(model, (given.name,), given)
        if given in (SCALING, OPTIMALITY):
            return Transformations(model, (given,), spaces.nothing(model))
        if "+" not in str(given) and given not in spaces.SPACES:
            raise UnknownName("transformation", given, [SCALING, OPTIMALITY, *spaces.SPACES])
        return single(spaces.subspace(model, given))

    return reduce(matmul, map(single, (first, *more)))

"""What a question about ambiguity is asked of, and how it is answered over the domain of the parameters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from exactirl.algebra.scalars import Number
from exactirl.algebra.symbolic.functions import assume_nonzero
from exactirl.ambiguity.objects import ObjectLike, RewardObject, find_objects
from exactirl.ambiguity.partitions import Partition
from exactirl.errors import InputError
from exactirl.mdp.model import Model, PolicyLike, RewardLike
from exactirl.mdp.policy import Policy
from exactirl.mdp.reward import Reward
from exactirl.rewards.spaces import named as spaces
from exactirl.rewards.spaces.subspaces import Subspace
lazy from exactirl.algebra.symbolic.cases import Splitter
lazy from exactirl.ambiguity.casewise import Casewise
lazy from exactirl.mdp.symbolic.parametric import focused, substituted


@dataclass(frozen=True, eq=False)
class Setting:
    """Each of the `objects` is observed in each of the `models`, for a reward that lies in `space`."""

    models: tuple[Model, ...]
    objects: tuple[RewardObject, ...]
    policy: Policy
    target: Model | None = None
    within: str | Subspace = "all"
    features: dict[str, Reward] | None = None
    reward: Reward | None = None

    @staticmethod
    def of(
        models: Model | Iterable[Model],
        observe: ObjectLike | Iterable[ObjectLike],
        policy: PolicyLike = "uniform",
        target: Model | None = None,
        within: str | Subspace = "all",
        features: Any = None,
        reward: RewardLike = None,
        discounts: Iterable[Number] = (),
    ) -> Setting:
        """Check the arguments, and read names and tables in the first model."""
        given = [models] if isinstance(models, Model | str) else list(models)
        if not given or not all(isinstance(model, Model) for model in [*given, target or given[0]]):
            raise InputError("expected one or more models, as `exactirl.load` returns them")
        several = isinstance(discounts, Iterable) and not isinstance(discounts, str)
        first, each = given[0], list(discounts) if several else [discounts]
        for number, model in enumerate(given[1:], 2):
            first.layout.require_same(model.layout, "model 1", f"model {number}")
        if target:
            first.layout.require_same(target.layout, "the model", "the target")
        if isinstance(within, Subspace):
            first.layout.require_same(within.layout, "the model", "the subspace")
        return Setting(
            tuple(model.with_discount(discount) for model in given for discount in each) or tuple(given),
            find_objects(first, observe),
            first.policy(policy),
            target,
            within,
            None if features is None else spaces.labelled(first, features),
            None if reward is None else first.reward(reward),
        )

    @cached_property
    def sources(self) -> list[tuple[RewardObject, Partition]]:
        found = []
        for number, model in enumerate(self.models, 1):
            where, shared = f", {number}" * (len(self.models) > 1), dict[Any, Subspace]()
            for each in self.objects:
                # Many objects have the same equations.
                if each.weights or each.kernel not in shared:
                    shared[each.kernel] = each.invariant(model, self.policy)
                found.append((each, each.partition(model, self.policy, where, shared[each.kernel])))
        return found

    @cached_property
    def space(self) -> Subspace:
        model = self.models[0]
        space = self.within if isinstance(self.within, Subspace) else spaces.subspace(model, self.within)
        return space if self.features is None else space & spaces.span(model, self.features)

    def answer(self, run: Callable[[Setting], Any]) -> Any:
        """Return `run(self)`; if that depends on parameters, its answer on each case of their domain."""
        if not any(model.parameters for model in self._environments) and not self._has_symbols():
            return run(self)
        found = (focused(model, self._rewards, [self.policy]) for model in self._environments)
        if not (domains := [model.parameters for model in found if model and model.parameters]):
            return run(self)
        if isinstance(space := self.within, Subspace) and not _is_rational(space):
            raise InputError("a subspace that depends on parameters must be given by name or by features")
        parameters = domains[0]
        for domain in domains[1:]:
            parameters |= domain
        split = Splitter(parameters, lambda values: run(self._at(values)), lambda answer: answer.verdict)
        return Casewise(parameters, split.cases, split.complete)

    @property
    def _environments(self) -> list[Model]:
        return [*self.models, *([self.target] if self.target else [])]

    @property
    def _rewards(self) -> list[Reward]:
        weights = [reward for each in self.objects for reward in each.weights]
        return [*weights, *(self.features or {}).values(), *([self.reward] if self.reward else [])]

    def _has_symbols(self) -> bool:
        parts = (part for r in self._rewards for part in (r.on_choice, r.on_arrival, r.on_triple.entries))
        return not all(part.rational for part in parts)

    def _at(self, values: Any) -> Setting:
        """Put values in for the parameters."""
        rewards = {str(k): reward for k, reward in enumerate(self._rewards)}
        models = [
            substituted(replace(model, rewards=rewards, policies={"π": self.policy}), values)
            for model in self._environments
        ]
        for model in models:
            # What is possible, and what is reachable, changes where a probability vanishes.
            for chance in spaces.symbolic_chances(model):
                assume_nonzero(chance)
        carried = iter(models[0].rewards.values())
        objects = tuple(replace(o, weights=tuple(next(carried) for _ in o.weights)) for o in self.objects)
        features = self.features and {name: next(carried) for name in self.features}
        target = models.pop() if self.target else None
        policy = models[0].policies["π"]
        return Setting(tuple(models), objects, policy, target, self.within, features, next(carried, None))


def _is_rational(space: Subspace) -> bool:
    return space.generators.entries.rational and (
        not space.equations or space.equations.matrix.entries.rational
    )

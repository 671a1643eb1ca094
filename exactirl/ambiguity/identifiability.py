"""What some data can never tell about the reward, and whether that matters in another environment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactirl.algebra.scalars import Number
from exactirl.ambiguity.classes import RewardClass
from exactirl.ambiguity.inequalities import Inequalities, Inequality
from exactirl.ambiguity.objects import ObjectLike
from exactirl.ambiguity.partitions import OptimalActions, OptimalValues
from exactirl.ambiguity.settings import Setting
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document
from exactirl.derivations.result import Result
from exactirl.mdp.layout import ActionSets
from exactirl.mdp.model import Model, PolicyLike, RewardLike
from exactirl.mdp.reward import Reward
from exactirl.rewards.spaces.subspaces import Subspace
lazy from exactirl.ambiguity.class_views import explain_ambiguity, headline, summarise


@dataclass(frozen=True, eq=False, repr=False)
class Ambiguity(Result):
    """A class of rewards that the observed objects do not tell apart. `reward in answer` is membership.

    `dimension`, `identified` and `transfers` are None where they are undecided, which needs V* or a cone.
    """

    rewards: RewardClass
    verdict: dict[str, Any]

    @property
    def dimension(self) -> int | None:
        return self.verdict["dimension"]

    @property
    def shape(self) -> str:
        """An affine space, a cone or a union of cones; cut by other conditions, a polyhedron or a union."""
        return self.verdict["shape"]

    @property
    def identified(self) -> bool | None:
        """Whether the reward is fixed exactly, or up to a constant that changes no policy order."""
        return self.verdict["identified"]

    @property
    def transfers(self) -> bool | None:
        """Whether all rewards of the class order the target's policies alike."""
        return self.verdict.get("transfers")

    @property
    def direction(self) -> Reward | None:
        """A direction inside the class that changes the target's order of policies."""
        return self.rewards.transfer[1] if self.rewards.setting.target else None

    @property
    def reward(self) -> Reward:
        """The reward whose class this is: the given one, or the generic one that was drawn."""
        return self.rewards.reward

    @property
    def space(self) -> Subspace:
        """The directions of the class. For a union, those of the piece that holds the reward."""
        return self.rewards.inner

    @cached_property
    def inequalities(self) -> list[Inequality]:
        """The conditions that optimal actions (for some ψ) and optimal values put on a member."""
        found = Inequalities(self.rewards)
        return list(map(found.at, range(len(found))))

    def __contains__(self, reward: RewardLike) -> bool:
        setting = self.rewards.setting
        other = setting.models[0].reward(reward)
        return other in setting.space and all(p.same(self.reward, other) for p in self.rewards.partitions)

    @property
    def headline(self) -> str:
        return headline(self)

    @property
    def exit_status(self) -> int:
        return 3 if self.dimension is None or self.verdict.get("transfers", True) is None else 0

    def to_json(self) -> dict[str, Any]:
        setting, direction = self.rewards.setting, self.direction
        answer = self.verdict | {
            "invariances": {each.name: each.invariances for each in setting.objects},
            "within": setting.space.name,
            "within_dimension": setting.space.dimension,
            "generic": setting.reward is None,
            "unreachable": list(setting.models[0].reachable.left_out),
        }
        if setting.target:
            answer["direction"] = direction and direction.to_json()
        if self.inequalities:
            answer["inequalities"] = [row.to_json() for row in self.inequalities]
        return answer

    def summary(self) -> Document:
        return summarise(self)

    def explain(self) -> Derivation:
        return explain_ambiguity(self)


def _identify(setting: Setting) -> Ambiguity:
    rewards = RewardClass.of(setting)
    low, high = rewards.bounds
    verdict: dict[str, Any] = {
        "dimension": low if low == high else None,
        **({} if low == high else {"dimension_bounds": [low, high]}),
        "shape": rewards.shape,
        "identified": rewards.identified,
    }
    if setting.reward is not None:
        # The inequalities change with these, so a range of a parameter is split where they do.
        seen = (
            p.seen(setting.reward)
            for p in rewards.partitions
            if isinstance(p, OptimalActions | OptimalValues)
        )
        if tables := [dict(ActionSets(setting.models[0].layout, mask)) for mask in seen]:
            verdict["optimal_actions"] = tables
    return Ambiguity(rewards, verdict | ({"transfers": rewards.transfer[0]} if setting.target else {}))


def ambiguity_of(
    models: Model | Iterable[Model],
    observe: ObjectLike | Iterable[ObjectLike],
    within: str | Subspace = "all",
    *,
    features: Iterable[RewardLike] | Mapping[str, RewardLike] | None = None,
    reward: RewardLike = None,
    discounts: Iterable[Number] = (),
    target: Model | None = None,
    policy: PolicyLike = "uniform",
) -> Ambiguity:
    """Return the class of `reward`, or of a generic one, when each object is observed in each model.

    Rewards lie `within` a subspace, and in the span of any `features`. With `discounts`, each model has an
    expert for each. `policy` is the π of Q^π, V^π and A^π. With parameters, the answer is the generic one,
    and also has `conditions` and `special` cases.

    >>> from exactirl.mdp.examples import example
    >>> ambiguity_of(example("random"), "boltzmann", "state-action", discounts=["1/2", "9/10"]).dimension
    1
    """
    return Setting.of(models, observe, policy, target, within, features, reward, discounts).answer(_identify)

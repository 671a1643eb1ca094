"""For one true reward: the rewards that a misspecified learner could learn, and how far off they are."""

from dataclasses import dataclass, replace
from typing import Any

from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.inverse.inference import Inference, explanations
from exactirl.ambiguity.inverse.members import Advantage, Observation, is_neutral, shown, written
from exactirl.ambiguity.robustness.distance_range import Extremes, Unseen, to_affine_space, to_cone
from exactirl.ambiguity.robustness.misspecification import Misspecification, is_steerable
from exactirl.ambiguity.robustness.real_rewards import RealReward, separation
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Result
from exactirl.errors import needs_numbers
from exactirl.mdp.behaviour.boltzmann import optimal_advantages
from exactirl.mdp.behaviour.standard import Behaviour, BehaviourLike, SoftPolicy, policy
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.solution import OptimalActions
from exactirl.rewards.spaces.named import trivial
lazy from exactirl.ambiguity.robustness.explanations import explain_learnable


@dataclass(frozen=True, eq=False, repr=False)
class Learnable(Result):
    """The `rewards` R_H with f(R_H) = g(R), and their `least` and `greatest` STARC distance from the true R.

    These are an infimum and a supremum. The `representative` is the member whose values are all 0, and is
    `distance` from R. All four are None if f cannot explain what g does.
    """

    setting: Misspecification
    reward: Reward
    name: str
    rewards: Inference
    extremes: Extremes | None = None
    distance: Real | None = None

    @property
    def representative(self) -> Advantage | None:
        return self.rewards.simplest

    @property
    def least(self) -> Real | None:
        return self.extremes.least if self.extremes else None

    @property
    def greatest(self) -> Real | None:
        return self.extremes.greatest if self.extremes else None

    @property
    def representative_name(self) -> str:
        names = {"optimal": "unit penalty", "boltzmann": "advantage", "mce": "soft advantage"}
        return names[self.setting.assumed.behaviour.kind]

    def __repr__(self) -> str:
        least, greatest = map(shown, (self.least, self.greatest))
        return f"<Learnable: {self.rewards.shape}, at distances from {least} to {greatest}>"

    def distances(self) -> Table:
        names = "least (an infimum)", "greatest (a supremum)", f"the {self.representative_name} reward"
        numbers = map(shown, (self.least, self.greatest, self.distance))
        return Table(
            ["over the class", f"STARC distance from {self.name}"], zip(names, numbers, strict=True), total=3
        )

    def summary(self) -> Document:
        blocks: list[Any] = [self.setting.describe(), Paragraph(self.rewards.verdict())]
        if self.representative is not None:
            blocks += [
                self.distances(),
                Paragraph(self.rewards.membership()),
                self.representative.table(f"{self.representative_name} reward"),
                self.setting.judge.reachable.note(),
            ]
        return Document(f"What could be learnt when the true reward is {self.name}", blocks)

    def to_json(self) -> dict[str, Any]:
        numbers = {"least": self.least, "greatest": self.greatest, "distance": self.distance}
        answer = {name: None if number is None else written(number) for name, number in numbers.items()}
        named = {"representative": self.representative_name if self.rewards else None}
        return answer | named | {"class": self.rewards.to_json()} | self.setting.to_json()

    def explain(self) -> Derivation:
        return explain_learnable(self)


def _observed(model: Model, acted: SoftPolicy | OptimalActions) -> Observation:
    """Return what an agent does, with rational logits whenever it is known to have them."""
    if isinstance(acted, SoftPolicy) and acted.boltzmann is None:
        layout, process, expected = model.layout, model.process, model.expected(acted.reward)
        bonus = Observation.softmax(layout, Vector.zeros(layout.size)).simplest(acted.behaviour).vector
        assert bonus is not None
        if not is_steerable(process) or (is_neutral(process, expected) and is_neutral(process, bonus)):
            return Observation.softmax(
                layout, optimal_advantages(process, expected) / acted.behaviour.temperature
            )
    return Observation.of(model, acted)


def _stand_in(
    setting: Misspecification, truth: RealReward, rewards: Inference, unseen: Unseen | None = None
) -> RealReward:
    """Return the representative, or a rational reward that stands for it.

    That is a positive multiple of it, up to a trivial reward, or one in `unseen` if that is given.
    """
    f, g, judge, seen = setting.assumed, setting.actual, setting.judge, rewards.observation
    if f.behaviour.soft:
        # A Boltzmann and an MCE explanation of one policy differ by a function of the state.
        alike = unseen.spans_entropy() if unseen else not is_steerable(judge.reachable.process)
        # The truth differs from g's own explanation by what g ignores.
        hidden = not g.blind_spot or (
            unseen and trivial(g.model, True) <= trivial(f.model, True) + trivial(judge)
        )
        if g.behaviour.soft and hidden and (alike or f.behaviour.kind == g.behaviour.kind):
            return truth
        if alike and seen.logarithms is None:
            return RealReward.of(seen.simplest(Behaviour.of("boltzmann")))
    return RealReward.of(rewards.simplest)


def learnable(
    model: Model,
    reward: RewardLike = None,
    assumed: BehaviourLike = "boltzmann",
    actual: BehaviourLike | None = None,
    *,
    assumed_model: Model | None = None,
    assumed_discount: Any = None,
    judged_in: Model | str = "actual",
) -> Learnable:
    """Return what a learner could learn from an agent with this reward. The rest is as in `robustness`."""
    require_model(model)
    setting = Misspecification.of(model, assumed, actual, assumed_model, assumed_discount, judged_in)
    f, g, judge, paid = setting.assumed, setting.actual, setting.judge, model.reward(reward)
    if not all(one.expected(paid).rational for one in (model, judge)):
        raise needs_numbers("the true reward")
    observation = _observed(model, acted := policy(model, paid, g.behaviour))
    rewards = explanations(f.model, observation, f.behaviour, acted)
    result = Learnable(setting, paid, model.reward_name(reward), rewards)
    if not rewards:
        return result

    truth, choices = RealReward.of(None, paid), judge.reachable.choices
    named = _stand_in(setting, truth, rewards)
    distance, expected = separation(judge, truth, named), truth.near(judge, 0)
    distance.enclosure()  # if it is undecided, say so now
    if not f.behaviour.soft:
        inside = not (g.behaviour.soft or g.blind_spot)
        extremes = to_cone(Unseen(f), expected, ~observation.taken[choices], inside)
    elif f.blind_spot:
        unseen = Unseen(f)
        point = named if named.rational else _stand_in(setting, truth, rewards, unseen)
        extremes = to_affine_space(unseen, expected, point)
    else:
        extremes = Extremes(distance, distance)
    return replace(result, extremes=extremes, distance=distance)

"""Inverse reinforcement learning, solved whole: every reward that explains an observed policy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from exactirl.ambiguity.inverse.members import Advantage, Observation, is_neutral
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Part
from exactirl.derivations.result import Result
from exactirl.errors import InputError, Undecided, listed, needs_numbers, quoted
from exactirl.mdp.behaviour.standard import Behaviour, BehaviourLike, SoftPolicy
from exactirl.mdp.layout import ActionSets
from exactirl.mdp.model import Model, PolicyLike, RewardLike, require_model
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.rewards.spaces.named import trivial
from exactirl.rewards.spaces.subspaces import Subspace
lazy from exactirl.ambiguity.inverse.explanations import explain_inference


@dataclass(frozen=True, eq=False, repr=False)
class Inference(Result):
    """The rewards whose behaviour is the observed one. `reward in inference` decides membership.

    An affine space is `simplest` + `directions`. A cone is `directions`, less a positive amount at each of
    the `penalised` choices. `simplest` is None when no reward explains the policy.
    """

    model: Model
    behaviour: Behaviour
    observation: Observation
    simplest: Advantage | None
    source: SoftPolicy | None = None

    def __bool__(self) -> bool:
        return self.simplest is not None

    @cached_property
    def untaken(self) -> list[tuple[str, str]]:
        """The choices that the policy never makes."""
        return list(map(self.model.layout.label, np.flatnonzero(~self.observation.taken)))

    @property
    def penalised(self) -> list[tuple[str, str]]:
        """The choices whose rewards, negated, generate the cone."""
        return [] if self.behaviour.soft else self.untaken

    @property
    def shape(self) -> str:
        return "empty" if not self else "cone" if self.penalised else "affine space"

    @cached_property
    def directions(self) -> Subspace:
        """Shaping and S′-redistribution: what may be added to any member."""
        return trivial(self.model, everywhere=True).named("shaping + redistribution")

    @property
    def dimension(self) -> int | None:
        """The dimension of the set among all functions of (s, a, s′)."""
        return self.directions.dimension + len(self.penalised) if self else None

    def __contains__(self, reward: RewardLike) -> bool:
        process, expected, simplest = self.model.process, self.model.expected(reward), self.simplest
        if simplest is None:
            return False
        if not (process.rational and expected.rational):
            raise needs_numbers("testing a reward")
        if not self.behaviour.soft:
            return bool((optimal_choices(process, expected) == self.observation.taken).all())
        source = self.source
        if (
            source
            and source.behaviour.kind == self.behaviour.kind
            and same_dynamics(source.model, self.model)
        ):
            scale = self.behaviour.temperature / source.behaviour.temperature
            return is_neutral(process, expected - self.model.expected(source.reward) * scale)
        chain = Chain(process, process.starts[:-1])
        for bits in (64, 512):
            # An error of δ in a reward moves no advantage by more than 2δ/(1 − γ).
            gaps = Estimate(chain, expected - simplest.near(bits))
            pivot, noise = gaps.witness(), fmpq(2, 2**bits) / (1 - process.discount)
            if pivot is not None and abs(gaps.advantages[pivot]) > noise + gaps.radius:
                return False
            if simplest.vector is not None:
                return is_neutral(process, expected - simplest.vector)
        raise Undecided("the reward explains the policy to hundreds of bits, but neither has a closed form")

    def verdict(self) -> Part:
        if not self:
            state, action = map(quoted, self.untaken[0])
            return (
                f"No reward explains the policy. It never takes {action} in {state}, and ",
                self.behaviour.describe(),
                " behaviour takes every action.",
            )
        return (
            "Under ",
            self.behaviour.describe(),
            f" behaviour, the rewards that explain the policy form {'a' if self.penalised else 'an'} "
            f"{self.shape} of dimension {self.dimension:,}, among the {self.directions.frame.triples:,} "
            "dimensions of all rewards.",
        )

    def membership(self) -> str:
        """Describe the set in words."""
        if not self.penalised:
            return "They are the reward below, plus any potential shaping and any S′-redistribution."
        return (
            "They are the reward below, with any negative number in place of each −1, plus any potential "
            "shaping and any S′-redistribution. These make exactly the observed actions optimal. Allow 0 "
            "as well to get every reward for which the policy is merely one of the optimal policies."
        )

    def summary(self) -> Document:
        blocks: list[Any] = [Paragraph(self.verdict())]
        if self.simplest is not None:
            blocks += [Paragraph(self.membership()), self.simplest.table("simplest reward")]
        return Document("Rewards that explain the policy", blocks)

    def to_json(self) -> dict[str, Any]:
        return {
            "behaviour": self.behaviour.to_json(),
            "shape": self.shape,
            "dimension": self.dimension,
            "simplest": None if self.simplest is None else self.simplest.to_json(),
            "directions": self.directions.name if self else None,
            "untaken": list(map(list, self.untaken)),
        }

    def explain(self) -> Derivation:
        return explain_inference(self)


def same_dynamics(one: Model, other: Model) -> bool:
    """Tell whether two models of one layout have the same τ and γ."""
    return one is other or (one.gamma == other.gamma and one.transitions == other.transitions)


def explanations(model: Model, observation: Observation, behaviour: Behaviour, source: object) -> Inference:
    """Return the rewards that explain an observation. Its `source` helps if it is a `SoftPolicy`."""
    source = source if isinstance(source, SoftPolicy) else None
    possible = not behaviour.soft or observation.taken.all()
    return Inference(
        model, behaviour, observation, observation.simplest(behaviour) if possible else None, source
    )


def infer(
    model: Model,
    policy: PolicyLike | SoftPolicy | ActionSets | None = None,
    behaviour: BehaviourLike | None = None,
    *,
    beta: Any = None,
    alpha: Any = None,
) -> Inference:
    """Return every reward that explains a policy, which is observed at every state.

    The policy is a name, a table, what `policy` returned, or None for the model's only one. Optimal behaviour
    is read off the actions taken, whatever their probabilities (Section 3.5).
    """
    require_model(model)
    kind = Behaviour.of(behaviour, beta, alpha)
    if policy is None:
        if len(model.policies) != 1:
            raise InputError(
                f"the model has several policies; name one of {listed(model.policies)} (--policy)"
                if model.policies
                else "the model has no policy: list one under `policies`, or give --policies FILE"
            )
        [policy] = model.policies
    return explanations(model, Observation.of(model, policy), kind, policy)

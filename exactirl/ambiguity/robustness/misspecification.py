"""The setting of Definitions 7 and 8: a learner assumes f, and the data come from g.

Each standard model sees a reward only through its advantage, so it is blind to exactly the *neutral* rewards
of its environment: shaping and S′-redistribution. Rewards are judged in one environment, where the *trivial*
ones do not matter. A neutral reward that is not trivial is a *blind spot*.

Across kinds, an optimal agent is seen to choose uniformly among its optimal actions, and a learner that
assumes optimality looks only at which actions are taken.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.diameters.optimal import is_numeric, optimal_policy_diameter
from exactirl.ambiguity.diameters.widest_class import OptimalDiameter
from exactirl.ambiguity.inverse.inference import same_dynamics
from exactirl.ambiguity.inverse.members import is_neutral
from exactirl.derivations.document import Paragraph, Part
from exactirl.derivations.result import exact
from exactirl.errors import InputError, located, needs_numbers, quoted
from exactirl.mdp.behaviour.standard import Behaviour, BehaviourLike
from exactirl.mdp.model import Model
from exactirl.mdp.process import Process
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.rewards.spaces.named import trivial


@dataclass(frozen=True, eq=False)
class Agent:
    """A behavioural model: a kind of behaviour in an environment. `letter` is f or g."""

    letter: str
    behaviour: Behaviour
    model: Model
    judge: Model

    @cached_property
    def blind_spot(self) -> Reward | None:
        """A reward that this agent takes for 0, and that is not trivial where rewards are judged."""
        return neutral_but_not_trivial(self.model, self.judge)

    @cached_property
    def diameter(self) -> OptimalDiameter:
        """The upper diameter of Am(o*) where rewards are judged: the E of Proposition 67."""
        return optimal_policy_diameter(self.judge)

    def to_json(self) -> dict[str, str]:
        return self.behaviour.to_json() | {"discount": exact(self.model.gamma)}


def neutral_but_not_trivial(model: Model, other: Model, everywhere: bool = False) -> Reward | None:
    """Return a shaping and redistribution in one environment that separates policies in another."""
    if same_dynamics(model, other):
        return None
    neutral, part = trivial(model, everywhere=True), other.reachable
    process, choices = (other.process, slice(None)) if everywhere else (part.process, part.choices)
    # A few digits usually show that one of the first shapings will do, which spares finding a rank.
    early = (
        shaping
        for shaping in islice(neutral.basis.values(), 3)
        if not is_neutral(process, other.expected(shaping)[choices])
    )
    return next(early, None) or neutral.outside(trivial(other, everywhere))


def steerable_states(process: Process) -> Iterator[int]:
    """Yield the states with several actions whose discounted visits depend on the policy.

    The entropy bonus is a reward for being in such a state. Without any, MCE is Boltzmann rationality.
    """
    if process.shaping == process.shaping.take(process.starts[process.owner]):
        return
    chain = Chain(process, process.starts[:-1])
    for state in np.flatnonzero(np.diff(process.starts) > 1).tolist():
        progress.report(f"testing whether visits can be steered: state {state + 1:,} of {process.size:,}")
        if Estimate(chain, Vector.integers(process.owner == state)).witness() is not None:
            yield state


def is_steerable(process: Process) -> bool:
    return next(steerable_states(process), None) is not None


def freedom(process: Process) -> int:
    """Return C − N, the dimension of the rewards up to trivial ones."""
    return len(process.owner) - process.size


@dataclass(frozen=True, eq=False)
class Misspecification:
    """The `assumed` model f, the `actual` model g, and the environment where rewards are judged."""

    assumed: Agent
    actual: Agent

    @property
    def judge(self) -> Model:
        return self.actual.judge

    @staticmethod
    def of(
        model: Model,
        assumed: BehaviourLike,
        actual: BehaviourLike | None,
        assumed_model: Model | None,
        assumed_discount: Any,
        judged_in: Model | str,
    ) -> Misspecification:
        with located("assumed behaviour"):
            f = Behaviour.of(assumed)
        with located("actual behaviour"):
            g = f if actual is None else Behaviour.of(actual)
        believed = _environment(model, model if assumed_model is None else assumed_model, "the assumed model")
        if assumed_discount is not None:
            with located("assumed discount"):
                gamma = Reader().discount(assumed_discount)
                if not (isinstance(gamma, fmpq) and 0 < gamma < 1):
                    raise InputError(f"{quoted(assumed_discount)} is not strictly between 0 and 1")
            believed = believed.with_discount(gamma)
        named: dict[Any, Model] = {"actual": model, "assumed": believed}
        judge = named.get(judged_in, judged_in) if isinstance(judged_in, str) else judged_in
        judge = _environment(model, judge, "the model to judge in")
        if not all(map(is_numeric, (model, believed, judge))):
            raise needs_numbers("robustness")
        return Misspecification(Agent("f", f, believed, judge), Agent("g", g, model, judge))

    def _words(self, agent: Agent) -> Part:
        other = "" if agent.model.transitions == self.actual.model.transitions else " and other transitions"
        return agent.behaviour.describe(), " behaviour with γ = ", agent.model.gamma, other, ". "

    def describe(self) -> Paragraph:
        f, g, judge = self.assumed, self.actual, self.judge
        where = "the actual" if judge is g.model else "the assumed" if judge is f.model else "a third"
        return Paragraph(
            ("The learner assumes f: ", self._words(f)),
            ("The data come from g: ", self._words(g)),
            f"Rewards are judged in {where} environment.",
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "assumed": self.assumed.to_json(),
            "actual": self.actual.to_json(),
            "unreachable": list(self.judge.reachable.left_out),
        }


def _environment(model: Model, other: Any, role: str) -> Model:
    if not isinstance(other, Model):
        raise InputError(f"{role} must be a Model, such as `exactirl.load` returns")
    model.layout.require_same(other.layout, "the model", role)
    return other

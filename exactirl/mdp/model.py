"""A finite MDP with any number of named rewards and policies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import FieldElement, Number, Scalar, public
from exactirl.algebra.vectors import Vector
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Displayed
from exactirl.errors import InputError, NoDiscount, UnknownName, counted, listed, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.policy import Policy
from exactirl.mdp.process import Process
from exactirl.mdp.reading.arrays import ActionAxis, policy_from_array, reward_from_array
from exactirl.mdp.reading.distributions import stochastic
from exactirl.mdp.reading.entries import choice_name
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.tables import read_policy, read_reward
from exactirl.mdp.reward import Reward
lazy from exactirl.algebra.symbolic.parameters import Parameters
lazy from exactirl.mdp.symbolic.parametric import on_its_domain

type RewardLike = str | Reward | Mapping[Any, Any] | None
"""A reward's name, a reward, a table as in a model file, an array, or None for the model's only reward."""

type PolicyLike = str | Policy | Mapping[Any, Any]
"""A policy's name, "uniform", a policy, a table as in a model file, or an array."""


@dataclass(frozen=True, eq=False)
class Reachable:
    """The part of a model that some policy visits: its `live` states (of N) and `choices` (of C)."""

    process: Process
    live: Indices
    choices: Indices
    initial: Vector
    left_out: tuple[str, ...]

    def note(self) -> Paragraph | None:
        """Name the states that were left out, if any."""
        if not (count := len(self.left_out)):
            return None
        states = "1 state" if count == 1 else f"{count:,} states"
        return Paragraph(f"Left out: {states} that no policy reaches ({listed(self.left_out, 6)}).")


@dataclass(frozen=True, eq=False, repr=False)
class Model(Displayed):
    """An MDP. `exactirl.load` makes one from a file, from plain data or from an environment.

    `transitions` is C × S, and `initial` is over the S states; both hold the engine's own scalars, as does
    `gamma`. `notes` says what loading changed. `grid` is the height and width of a gridworld whose states
    are its cells, row by row.
    """

    layout: Layout
    transitions: Matrix
    gamma: Scalar
    initial: Vector
    rewards: Mapping[str, Reward] = field(default_factory=dict)
    policies: Mapping[str, Policy] = field(default_factory=dict)
    parameters: Parameters | None = None
    notes: tuple[str, ...] = ()
    grid: tuple[int, int] | None = None

    @property
    def states(self) -> tuple[str, ...]:
        return self.layout.states

    @property
    def discount(self) -> Number:
        return public(self.gamma)

    def actions(self, state: object) -> tuple[str, ...]:
        """Return the actions of a named state; a terminal state has none."""
        return self.layout.actions[self.layout.state(state)]

    def successors(self, state: object, action: object) -> dict[str, Number]:
        """Return the distribution of the next state."""
        row = self.transitions.row(self.layout.choice(self.layout.state(state), action))
        return {self.states[column]: public(chance) for column, chance in row.items()}

    @cached_property
    def process(self) -> Process:
        layout, transitions = self.layout, self.transitions
        rows = np.concatenate([transitions.rows, np.arange(layout.size)])
        columns = layout.position[np.concatenate([transitions.columns, layout.state_of])]
        # Each row keeps one denominator, which every product with it needs.
        (tops, local), bottom = transitions.aligned, transitions.entries.bottom
        moves = Vector(tops, bottom, None, transitions.entries.rational) * self.gamma
        ones = np.ones(layout.size, dtype=object) if local is None else local
        tops, local = (
            np.concatenate([moves.tops, ones * -moves.bottom]),
            None if local is None else local[rows],
        )
        entries = Vector(tops, moves.bottom, local, moves.rational)
        if len(layout.live) < len(layout.states):
            live = columns >= 0
            rows, columns, entries = rows[live], columns[live], entries[live]
        shaping = Matrix.at(rows, columns, entries, (layout.size, len(layout.live)))
        return Process(layout.live_offsets, shaping, self.gamma)

    @cached_property
    def reachable(self) -> Reachable:
        layout, process, initial = self.layout, self.process, self.initial[self.layout.live]
        reached = process.reach(initial.nonzero().nonzero()[0])
        live, choices = reached.nonzero()[0], reached[process.owner].nonzero()[0]
        left_out = tuple(self.states[state] for state in layout.live[~reached].tolist())
        return Reachable(process.keeping(choices), live, choices, initial[live], left_out)

    def reward(self, reward: RewardLike = None) -> Reward:
        """Return the reward that a name, a table or None stands for."""
        if isinstance(reward, Reward):
            self.layout.require_same(reward.layout, "the model", "the reward")
            return reward
        if hasattr(reward, "shape") or isinstance(reward, list):
            return reward_from_array(reward, ActionAxis(self.layout), Reader(self.parameters))
        if isinstance(reward, Mapping):
            return read_reward(reward, self.layout, self.gamma, Reader(self.parameters), self.reward)
        if reward is None and len(self.rewards) != 1:
            raise InputError(
                f"the model has several rewards; name one of {listed(self.rewards)} (--reward)"
                if self.rewards
                else "the model has no reward"
            )
        if not isinstance(reward, str | None):
            raise InputError(f"a reward is a name, a Reward or a table, not a {type(reward).__name__}")
        if (name := self.reward_name(reward)) not in self.rewards:
            raise UnknownName("reward", name, self.rewards)
        return self.rewards[name]

    def reward_name(self, reward: RewardLike, otherwise: str = "R") -> str:
        """Return what to call a reward in an answer."""
        if isinstance(reward, str):
            return reward
        return next(
            (name for name, known in self.rewards.items() if reward is None or reward is known), otherwise
        )

    def expected(self, reward: RewardLike = None) -> Vector:
        """Return the expected reward r(s, a) of every choice."""
        return self.reward(reward).mean(self.transitions)

    def policy(self, policy: PolicyLike) -> Policy:
        """Return the policy that a name or a table stands for."""
        if isinstance(policy, Policy):
            self.layout.require_same(policy.layout, "the model", "the policy")
            return policy
        if hasattr(policy, "shape") or isinstance(policy, list):
            return policy_from_array(policy, ActionAxis(self.layout), Reader(self.parameters))
        if not isinstance(policy, str):
            return read_policy(policy, self.layout, Reader(self.parameters))
        if policy in self.policies:
            return self.policies[policy]
        if policy != "uniform":
            raise UnknownName("policy", policy, [*self.policies, "uniform"])
        return Policy(self.layout, self.process.uniform())

    def with_rewards(self, rewards: Mapping[str, RewardLike] | None = None, /, **named: RewardLike) -> Model:
        """Return the model with more named rewards, or with some replaced."""
        model = self._sharing(rewards=(known := dict(self.rewards)))
        for name, reward in {**(rewards or {}), **named}.items():
            with located(f"reward {quoted(name)}"):
                known[name] = model.reward(reward)
        return validated(model)

    def with_policies(
        self, policies: Mapping[str, PolicyLike] | None = None, /, **named: PolicyLike
    ) -> Model:
        """Return the model with more named policies, or with some replaced."""
        more = {name: self.policy(policy) for name, policy in {**(policies or {}), **named}.items()}
        return validated(self._sharing(policies={**self.policies, **more}))

    def with_discount(self, discount: Number) -> Model:
        """Return the model with another discount. Its rewards stay the same functions."""
        return validated(replace(self, gamma=read_discount(discount, Reader(self.parameters), advice="")))

    def _sharing(self, **changes: Any) -> Model:
        """Change what the dynamics do not depend on, and keep the work done on them."""
        model = replace(self, **changes)
        vars(model).update(
            {name: vars(self)[name] for name in ("process", "reachable") if name in vars(self)}
        )
        return model

    def __eq__(self, other: object) -> bool:
        parts = "layout", "gamma", "transitions", "initial", "rewards", "policies", "parameters", "grid"
        return isinstance(other, Model) and all(getattr(self, part) == getattr(other, part) for part in parts)

    def __repr__(self) -> str:
        sizes = f"{counted(len(self.states), 'state')}, {counted(self.layout.size, 'choice')}"
        return f"<Model: {sizes}, rewards {list(self.rewards)}>"

    def summary(self) -> Document:
        layout, transitions = self.layout, self.transitions
        terminal = [state for state, actions in zip(self.states, layout.actions, strict=True) if not actions]
        starts = np.flatnonzero(self.initial.nonzero())

        def row(place: int) -> list[Any]:
            choice, arrival = transitions.rows[place : place + 1], transitions.columns[place : place + 1]
            paid = [reward.at(choice, arrival)[0] for reward in self.rewards.values()]
            return [*layout.label(choice[0]), self.states[arrival[0]], transitions.entries[place], *paid]

        count = len(transitions.columns)
        return Document(
            "Model",
            [
                Paragraph(
                    f"States: {len(self.states):,}. Choices: {layout.size:,}. Discount: ", self.gamma, "."
                ),
                Paragraph(f"Parameters: {self.parameters}.") if self.parameters else None,
                Paragraph(f"Starts in {listed(self.states[state] for state in starts)}."),
                Paragraph(f"Ends in {listed(terminal)}.") if terminal else None,
                Paragraph(f"Policies: {listed(self.policies)}.") if self.policies else None,
                Table(
                    ["state", "action", "next state", "probability", *self.rewards],
                    map(row, range(count)),
                    total=count,
                ),
            ],
        )


def require_model(model: object) -> None:
    """Refuse what is given in place of a model, which is most often its file's name."""
    if not isinstance(model, Model):
        source = quoted(model) if isinstance(model, str) else "source"
        raise InputError(
            f"expected a model, but found a {type(model).__name__}; exactirl.load({source}) makes one"
        )


def read_discount(discount: Any, reader: Reader, advice: str = " (--discount sets another)") -> Scalar:
    """Read a discount, and refuse one outside (0, 1)."""
    if discount is None:
        raise NoDiscount("there is no discount: give one, such as --discount 0.9")
    with located("discount"):
        gamma = reader.discount(discount)
        if not isinstance(gamma, FieldElement) and not 0 < gamma < 1:
            raise InputError(f"{quoted(discount)} is not strictly between 0 and 1{advice}")
    return gamma


def assemble(
    layout: Layout, transitions: Matrix, discount: Any, initial: Vector | None, reader: Reader, **rest: Any
) -> Model:
    """Check and settle what a reader has read, and make the model. Every reader ends here.

    `initial` is uniform when None. `rest` are further fields of the model; read its rewards first, so that
    the notes cover them.
    """
    if not layout.size:
        raise InputError("the model needs at least one state that has an action")

    size, state_name = len(layout.states), layout.states.__getitem__
    transitions = stochastic(transitions, reader, partial(choice_name, layout), state_name)
    if initial is None:
        initial = Vector.full(size, 1) / size
    row = Matrix.at(np.zeros(size, dtype=np.int64), np.arange(size), initial, (1, size))
    row = stochastic(row, reader, lambda _: "initial", state_name)
    gamma, notes = read_discount(discount, reader), (*rest.pop("notes", ()), *reader.notes())
    initial = row.entries.placed(row.columns, size)
    return validated(
        Model(layout, transitions, gamma, initial, parameters=reader.parameters, notes=notes, **rest)
    )


def validated(model: Model) -> Model:
    """Return the model; with parameters, on the domain where it is an MDP."""
    if not model.parameters:
        return model
    return on_its_domain(model)

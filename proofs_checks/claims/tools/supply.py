"""The models and rewards that a check runs on: seeded small ones, or the user's own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from random import Random
from typing import Any

import numpy as np
from flint import fmpq

from exactirl.algebra.vectors import Vector
from exactirl.errors import LimitError, Undecided, counted, listed
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.symbolic.parametric import specialise
from proofs_checks.claims.run import Run
from proofs_checks.claims.tools.advantages import Advantages
from proofs_checks.claims.tools.deviations import Unlisted, survey
from proofs_checks.claims.tools.linear import Row, minus, plus, times
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices

FEW_TRIPLES = 60
"""Up to this many triples, whole subspaces of rewards are compared, and not only some of their members."""

MAX_RANKED = 120
"""The most rows of a dense rank or projection."""

MAX_TRIPLES = 1_500
MAX_LISTED = 20_000
MAX_CHOICES = 12_000
MAX_SYMBOLIC = {1: (16, 64), 2: (6, 18), 3: (4, 12), 4: (3, 9), 5: (3, 6), 6: (3, 6)}
"""The most states and choices for work with rational functions, by the number of parameters."""

_SMALL = 0, 0, 0, 1, 1, -1, 2, -3, fmpq(1, 2), fmpq(-2, 3)
_DISCOUNTS = fmpq(1, 2), fmpq(9, 10), fmpq(1, 3), fmpq(99, 100)
_SHAPES = (1, 3), (2, 2), (3, 2), (1, 2), (2, 3), (2, 1), (1, 1), (3, 3), (4, 2), (1, 4), (5, 2), (4, 3)


def small_numbers(random: Random, count: int) -> Row:
    """Draw from so few numbers that ties are common."""
    return [fmpq(1) * random.choice(_SMALL) for _ in range(count)]


def distribution(random: Random, size: int, positive: bool = False) -> Row:
    weights = [random.choice((1, 2, 3) if positive else (0, 0, 1, 2)) for _ in range(size)]
    weights[random.randrange(size)] += 1
    return [fmpq(weight, sum(weights)) for weight in weights]


def random_policy(random: Random, mdp: MDP, positive: bool = False) -> Row:
    return [p for state in mdp.live for p in distribution(random, len(mdp.choices[state]), positive)]


def cheap_policy(random: Random, mdp: MDP, positive: bool = False) -> Row:
    """Draw a policy; in a large model a deterministic one, whose values are several times shorter."""
    if mdp.large:
        return mdp.taking(random.choice(own) for own in mdp.choices if own)
    return random_policy(random, mdp, positive)


def random_potential(random: Random, mdp: MDP) -> Row:
    return [x * bool(own) for x, own in zip(small_numbers(random, mdp.size), mdp.choices, strict=True)]


def random_mdp(random: Random, states: int, actions: int) -> MDP:
    """Draw an MDP in which every state is reachable, as the paper assumes. Many moves are impossible."""
    while True:
        tau = [[distribution(random, states) for _ in range(actions)] for _ in range(states)]
        mdp = MDP.of(tau, random.choice(_DISCOUNTS), distribution(random, states))
        if len(mdp.reached()) == states:
            return mdp


def disguised(random: Random, mdp: MDP, reward: Row) -> Row:
    """Add a random shaping and a random redistribution."""
    noise = small_numbers(random, mdp.triples)
    redistribution = minus(noise, mdp.lifted(mdp.mean(noise)))
    return plus(plus(reward, redistribution), mdp.shaping(random_potential(random, mdp)))


def random_rewards(random: Random, mdp: MDP) -> dict[str, Row]:
    """Draw R and a stranger to it, and derive the relatives on which theorems are most easily wrong."""
    reward, zero = small_numbers(random, mdp.triples), [fmpq(0)] * mdp.triples
    nudge = mdp.lifted(times(fmpq(1, 100), small_numbers(random, len(mdp.tau))))
    return {
        "R": reward,
        "rescaled": disguised(random, mdp, times(fmpq(random.randint(2, 9), 4), reward)),
        "opposite": disguised(random, mdp, times(-1, reward)),
        "nudged": plus(reward, nudge),
        "other": mdp.lifted(small_numbers(random, len(mdp.tau))),
        "trivial": disguised(random, mdp, zero),
        "zero": zero,
    }


@dataclass(frozen=True, eq=False)
class Case:
    """The engine's `model` with its named rewards. `mdp`, `means` and `rewards` are on its reachable states.

    `where` is empty, or says at which values of the user's parameters the model was taken.
    """

    model: Model
    where: str = ""

    @staticmethod
    def of(mdp: MDP, rewards: dict[str, Row]) -> Case:
        return Case(mdp.model(rewards))

    @cached_property
    def whole(self) -> MDP:
        """The model with its unreachable states."""
        model = self.model
        return MDP(model.layout, model.transitions.dicts(), model.gamma, list(model.initial))

    @cached_property
    def states(self) -> list[int]:
        """The model's numbers of the reachable states."""
        return sorted(self.whole.reached())

    @cached_property
    def choices(self) -> list[int]:
        """The model's numbers of their choices."""
        return [choice for state in self.states for choice in self.whole.choices[state]]

    @cached_property
    def mdp(self) -> MDP:
        return self.whole.restricted(self.states)

    @cached_property
    def vertices(self) -> Vertices:
        return Vertices(self.mdp)

    @cached_property
    def survey(self) -> Vertices | Unlisted:
        return survey(self.mdp)

    @cached_property
    def means(self) -> dict[str, Row]:
        """The expected reward of each choice, by the reward's name."""
        return {name: self.mean(reward) for name, reward in self.model.rewards.items()}

    def mean(self, reward: Reward) -> Row:
        """List the expectation of one of the engine's rewards over the reachable choices."""
        return list(self.model.expected(reward)[np.array(self.choices, dtype=np.int64)])

    @cached_property
    def levelling(self) -> Advantages:
        """Shapes a mean so that it is 0 at every state's first action. Just one shaping does."""
        return Advantages(self.mdp, self.mdp.first)

    @cached_property
    def rewards(self) -> dict[str, Row]:
        """The rewards over all triples, by name."""
        self.require_triples()
        return self.tables()

    def require_triples(self) -> None:
        """Refuse a model that is too large for linear algebra over its triples."""
        limit("triples (s, a, s′)", self.mdp.triples, MAX_TRIPLES)
        limit("state-action pairs", len(self.choices), MAX_RANKED)

    def tables(self) -> dict[str, Row]:
        """Return `rewards` up to a larger size, for a check whose work is linear in the triples."""
        return {name: self.tabulated(reward) for name, reward in self.model.rewards.items()}

    def tabulated(self, reward: Reward) -> Row:
        """List one of the engine's rewards over the triples."""
        limit("triples (s, a, s′)", self.mdp.triples, MAX_LISTED)
        choices, states = self.choices, self.states
        return list(reward.at(np.repeat(choices, len(states)), np.tile(states, len(choices))))

    def at(self, text: str) -> str:
        """Add to a sentence the values of the parameters, if there are any."""
        return f"{text.removesuffix('.')} (at {self.where})" if self.where else text

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Yield the names of each two rewards, once."""
        return combinations(self.model.rewards, 2)


def named(pair: tuple[str, ...]) -> str:
    return " and ".join(pair)


def limit(things: str, count: int, most: int, unless: str = "") -> None:
    """Refuse a model that is too large for a check, before the work starts."""
    if count > most:
        raise LimitError(f"the model has {count:,} {things}, and this check takes at most {most:,}{unless}")


def cases(run: Run, count: int = 7, least_actions: int = 1) -> list[Case]:
    """Return rational cases, and set the run's scope.

    They are the user's model, at sample values of its parameters if it has any; or else one fixed model and
    `count` seeded ones, six times as many and larger in a thorough run.
    """
    if run.model is not None:
        return _users_cases(run, least_actions)
    shapes = [shape for shape in _SHAPES[: run.size(7, None)] if shape[1] >= least_actions]
    shapes = [shapes[k % len(shapes)] for k in range(run.size(count, 6 * count))]
    states, actions = map(max, zip((2, 2), *shapes, strict=True))
    run.scope = f"{len(shapes) + 1} models of up to {states} states and {actions} actions"
    drawn = (random_mdp(run.random, *shape) for shape in shapes)
    return [fixed_case(), *(Case.of(mdp, random_rewards(run.random, mdp)) for mdp in drawn)]


def fixed_case() -> Case:
    """Return a case with no accidents, on which a false variant fails whatever the seed."""
    half, third = fmpq(1, 2), fmpq(1, 3)
    mdp = MDP.of([[[1, 0], [half, half]], [[third, 2 * third], [0, 1]]], half, [1, 0])
    reward, zero = mdp.lifted([1, 0, 0, 2]), [fmpq(0)] * mdp.triples
    neutral = plus(mdp.shaping([1, 3]), mdp.redistributions[1], 4)
    rewards = {
        "R": reward,
        "rescaled": plus(neutral, reward, 2),
        "opposite": plus(neutral, reward, -1),
        "nudged": plus(reward, mdp.lifted([0, 0, fmpq(1, 10), 0])),
        "other": mdp.lifted([0, 1, 0, 1]),
        "trivial": neutral,
        "zero": zero,
    }
    return Case.of(mdp, rewards)


def users_case(run: Run) -> Case:
    """Return the user's model as it is, parameters included, with rewards added where there are too few."""
    model: Any = run.model
    limit("state-action pairs", model.layout.size, MAX_CHOICES)
    layout, rewards = model.layout, dict(islice(model.rewards.items(), run.size(6, 24)))
    if not rewards:
        rewards["random"] = Reward.of(layout, Vector.of(small_numbers(run.random, layout.size)))
    name, first = next(iter(rewards.items()))
    if len(rewards) < 2:
        steps = Vector.integers((layout.position % 3 + 1) * (layout.position >= 0))
        rewards[f"2·{name}, shaped"] = 2 * first + Reward.shaping(layout, steps, model.gamma)
        rewards[f"−{name}"] = -first
    return Case(replace(model, rewards=rewards))


def _rewards(names: list[str]) -> str:
    return f"the reward{'s' * (len(names) > 1)} {listed(names)}"


def _users_cases(run: Run, least_actions: int) -> list[Case]:
    model: Any = run.model
    case = users_case(run)
    found, given = [case], [name for name in case.model.rewards if name in model.rewards]
    notes = [
        f"{_rewards(given)}{f' (of {len(model.rewards):,})' * (len(given) < len(model.rewards))}"
    ] * bool(given)
    if added := [name for name in case.model.rewards if name not in given]:
        notes.append(f"{_rewards(added)} added for this check")
    left_out = len(model.states) - len(case.states)
    less = f" (less {counted(left_out, 'unreachable state')})" * bool(left_out)
    run.scope = f"your model{less}, with {' and '.join(notes)}"
    if model.parameters:
        if not (points := list(islice(model.parameters.samples(), run.size(3, 8)))):
            raise Undecided(f"no rational values of the parameters were found with {model.parameters}")
        places = [", ".join(f"{name} = {value}" for name, value in point.items()) for point in points]
        found = [Case(specialise(case.model, point), at) for point, at in zip(points, places, strict=True)]
        run.scope += f"; at {' and at '.join(places)}"
    found = [case for case in found if case.mdp.tau]
    run.require(found, "a reachable state has an action")
    found = [case for case in found if max(map(len, case.mdp.choices)) >= least_actions]
    run.require(found, f"a reachable state has at least {least_actions} actions")
    return found


def symbolic_case(run: Run) -> Case | None:
    """Return the user's model with its parameters left in, if it has some and is small enough for that."""
    model = run.model
    if model is None or not model.parameters:
        return None
    states, choices = MAX_SYMBOLIC.get(len(model.parameters), (0, 0))
    case = users_case(run)
    return case if case.mdp.size <= states and 0 < len(case.choices) <= choices else None


def meeting(run: Run, found: list[Case], met: Callable[[Case], object], hypothesis: str) -> list[Case]:
    """Keep the cases that meet a hypothesis. The user's model must."""
    kept = list(filter(met, found))
    run.require(kept, hypothesis)
    if len(kept) < len(found):
        run.scope += f"; of these, the {len(kept)} in which {hypothesis}"
    return kept


def one_way() -> MDP:
    """Return the MDP whose start s0 can stay or leave for s1, from where there is no way back."""
    return MDP.of([[[1, 0], [0, 1]], [[0, 1], [0, 1]]], fmpq(1, 2), [1, 0])

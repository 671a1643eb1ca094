"""A few states and choices of a layout, among which transition functions can be tried cheaply.

Rewards that order policies differently in an excerpt do so in the whole, once the excerpt's transitions are
completed in any way: Theorem 26's equation would restrict to the excerpt.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count
from random import Random

import numpy as np
from flint import fmpq

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.mdp.layout import Layout
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.rewards.equivalence.order import Scaling, find_scaling
from exactirl.rewards.pair import Pair

type Row = dict[int, fmpq]
"""A distribution over an excerpt's states."""


def mixed(first: Row, second: Row, weight: fmpq) -> Row:
    """Return the distribution that follows `second` with probability `weight`, and else `first`."""
    row = {t: (1 - weight) * first.get(t, 0) + weight * second.get(t, 0) for t in first | second}
    return {state: chance for state, chance in row.items() if chance}


class Excerpt:
    """These states and choices, with the first two choices of each state. One state is a live start."""

    def __init__(self, pair: Pair, states: Iterable[int], choices: Iterable[int]) -> None:
        self.pair, layout, named = pair, pair.model.layout, set(choices)
        self.states = np.array(sorted({*states, *layout.state_of[list(named)].tolist()}))
        for state in self.states.tolist():
            named.update(range(layout.offsets[state], layout.offsets[state + 1])[:2])
        self.choices = np.array(sorted(named))
        owners = layout.state_of[self.choices]
        self.layout = Layout(
            tuple(layout.states[state] for state in self.states),
            tuple(tuple(layout.label(c)[1] for c in self.choices[owners == state]) for state in self.states),
        )
        self.starts = self.layout.live[pair.model.initial[self.states[self.layout.live]].nonzero()]

    @cached_property
    def rewards(self) -> tuple[Reward, ...]:
        """The two rewards, cut down to the excerpt."""
        shape = len(self.choices), len(self.states)
        rows, columns = np.indices(shape).reshape(2, -1)
        paid = (r.at(self.choices[rows], self.states[columns]) for r in (self.pair.first, self.pair.second))
        return tuple(Reward.of(self.layout, on_triple=Matrix.at(rows, columns, x, shape)) for x in paid)

    def separates(self, rows: list[Row]) -> bool:
        """Tell whether the rewards order policies differently under these transitions."""
        size = len(self.states)
        initial = Vector.sparse(size, dict.fromkeys(self.starts.tolist(), fmpq(1, len(self.starts))))
        model = Model(self.layout, Matrix.of(rows, size), self.pair.model.gamma, initial)
        expected = Pair.of(model, *self.rewards).expected
        return not isinstance(find_scaling(model.reachable.process, *expected), Scaling)

    def draw(self, random: Random, successors: int, heaviest: int) -> list[Row]:
        """Return random transitions, with whole weights on this many successors of each choice."""
        size, rows = len(self.states), []
        for _ in self.choices:
            drawn = random.sample(range(size), min(successors, size))
            weights = {state: random.randint(1, heaviest) for state in sorted(drawn)}
            rows.append({state: fmpq(weight, sum(weights.values())) for state, weight in weights.items()})
        return rows

    def draws(self) -> Iterator[list[Row]]:
        """Yield seeded transitions without end: deterministic ones first, and in the end generic ones."""
        random = Random(0)
        return (self.draw(random, 1 + turn // 8, 1 + turn // 16) for turn in count())

    def completed(self, rows: list[Row]) -> Model:
        """Return the whole model with these transitions; every other choice leads to one start state."""
        model, inner = self.pair.model, Matrix.of(rows, len(self.states))
        others = np.delete(np.arange(model.layout.size), self.choices)
        arrivals = np.full(len(others), self.states[self.starts[0]])
        transitions = Matrix.at(
            np.concatenate([self.choices[inner.rows], others]),
            np.concatenate([self.states[inner.columns], arrivals]),
            Vector.joined([inner.entries, Vector.full(len(others), 1)]),
            model.transitions.shape,
        )
        return replace(model, transitions=transitions)

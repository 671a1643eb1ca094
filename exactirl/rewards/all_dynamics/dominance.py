"""The same order under every τ, when the whole model has one decision between two actions: C = N + 1.

The order is then the sign of f(τ) = det[M r], which is affine in each row of τ. Deciding this case is
coNP-hard, so it has a limit; docs/appendix/order-under-all-dynamics.md has the proofs (Theorems B and C).
"""

from collections.abc import Iterator
from itertools import count, pairwise, permutations, product
from random import Random
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from exactirl import progress
from exactirl.algebra.indices import starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import sign
from exactirl.mdp.model import Model
from exactirl.mdp.process import Process
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimal_choices, optimise
from exactirl.rewards.all_dynamics.excerpts import Excerpt, Row, mixed

MAX_DETERMINISTIC = 20_000
"""The deterministic transition functions are enumerated if there are at most this many."""

MAX_BOUNDED = 100_000
"""Values are bounded over all transition functions if N·S is at most this."""

_SAMPLED = 400


class Margin(NamedTuple):
    """Under every τ, the value of always taking one action is at least `floor`, and the other's `ceiling`
    or less."""

    floor: fmpq
    ceiling: fmpq


def decision(model: Model) -> int:
    """Return the first choice of the one state that has two."""
    return int(np.flatnonzero(np.diff(model.layout.state_of) == 0)[0])


def enumerable(model: Model) -> bool:
    """Tell whether every deterministic transition function can be tried."""
    return len(model.states) ** min(model.layout.size, 64) <= MAX_DETERMINISTIC


def margins(model: Model, rewards: tuple[Reward, Reward]) -> tuple[int, list[Margin]] | None:
    """Return a choice whose worst value beats the other's best under each reward, with those values."""
    if len(model.layout.live) * len(model.states) > MAX_BOUNDED:
        return None
    first = decision(model)
    for better, worse in permutations((first, first + 1)):
        found = [Margin(-_best(model, -r, worse), _best(model, r, better)) for r in rewards]
        if all(floor > ceiling for floor, ceiling in found):
            return better, found
    return None


def favourite(excerpt: Excerpt) -> int:
    """Return the choice that the first reward prefers when every transition is equally likely."""
    model = excerpt.completed(excerpt.draw(Random(0), len(excerpt.states), 1))
    first = decision(model)
    return first if optimal_choices(model.process, model.expected(excerpt.pair.first))[first] else first + 1


def _best(model: Model, reward: Reward, never: int) -> fmpq:
    """Return the deciding state's greatest value over all τ, in the MDP whose actions are the successors."""
    layout, size, live = model.layout, len(model.states), len(model.layout.live)
    owners, arrivals = np.indices((live, size)).reshape(2, -1)
    onward = Matrix.selecting(arrivals, size).relabelled(layout.position, live)
    shaping = onward * model.gamma - Matrix.selecting(owners, live)
    paid = reward.at(np.delete(np.arange(layout.size), never)[owners], arrivals)
    values = optimise(Process(starts_of([size] * live), shaping, model.gamma), paid).values
    states = layout.state_of[never]
    return values[layout.position[states]]


class Determinants:
    """The two functions f on an excerpt that has one decision."""

    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt, layout, size = excerpt, excerpt.layout, len(excerpt.states)
        choices, arrivals = np.indices((layout.size, size)).reshape(2, -1)
        steps = Matrix.selecting(arrivals, size) * excerpt.pair.model.gamma
        steps = (steps - Matrix.selecting(layout.state_of[choices], size)).dicts()
        shapings = [[step.get(state, 0) for state in layout.live.tolist()] for step in steps]
        self._rows = [
            [[*row, paid] for row, paid in zip(shapings, reward.at(choices, arrivals), strict=True)]
            for reward in excerpt.rewards
        ]

    def value(self, which: int, rows: list[Row]) -> fmpq:
        """Return f(τ) for the first reward (0) or the second (1)."""
        table, size = self._rows[which], len(self.excerpt.states)

        def mean(choice: int, row: Row) -> list[fmpq]:
            lines = [table[choice * size + state] for state in row]
            if len(lines) == 1:
                return lines[0]
            return (fmpq_mat([list(row.values())]) * fmpq_mat(lines)).entries()

        return fmpq_mat([mean(choice, row) for choice, row in enumerate(rows)]).det()

    def signs(self, rows: list[Row]) -> tuple[int, int]:
        return sign(self.value(0, rows)), sign(self.value(1, rows))

    def counterexample(self, complete: bool) -> list[Row] | None:
        """Return transitions that separate the rewards. If the search is `complete`, None means none do.

        The rewards must be independent up to shaping, and must not live on one choice.
        """
        excerpt, random, size = self.excerpt, Random(0), len(self.excerpt.states)
        if complete:
            vertices = map(list, product([{t: fmpq(1)} for t in range(size)], repeat=len(excerpt.choices)))
        else:
            vertices = map(list, (excerpt.draw(random, 1, 1) for _ in range(_SAMPLED)))
        progress.report("trying deterministic transition functions")
        seen: list[dict[int, list[Row]]] = [{}, {}]
        for vertex in vertices:
            signs = self.signs(vertex)
            if signs[0] != signs[1]:
                for rows in self._leading_to_decision(vertex, complete):
                    if len(set(self.signs(rows))) > 1 and excerpt.separates(rows):
                        return rows
            for which, known in enumerate(seen):
                known.setdefault(signs[which], vertex)
                if 1 in known and -1 in known:
                    return self._crossing(which, known[1], known[-1])
        return None

    def _leading_to_decision(self, vertex: list[Row], every_path: bool) -> Iterator[list[Row]]:
        """Yield a deterministic τ, and its mixtures with paths from a start to the deciding state."""
        layout, starts = self.excerpt.layout, self.excerpt.starts.tolist()
        goal = int(np.diff(layout.offsets).argmax())
        others = [state for state in layout.live.tolist() if state != goal]
        yield vertex
        for length in range(1, len(others) + 1 if every_path else 2):
            for path in (path for path in permutations(others, length) if path[0] in starts):
                rows = list(vertex)
                for state, onward in pairwise([*path, goal]):
                    choice = layout.offsets[state]
                    rows[choice] = mixed(rows[choice], {onward: fmpq(1)}, fmpq(1, 2))
                yield rows

    def _crossing(self, which: int, above: list[Row], below: list[Row]) -> list[Row]:
        """Walk from near one τ to near another, a row at a time, to where one f is 0 and the other is not."""
        excerpt, random = self.excerpt, Random(0)

        def near(vertex: list[Row], turn: int) -> list[Row]:
            noise = excerpt.draw(random, len(excerpt.states), 1 + turn)
            return [mixed(*rows, fmpq(1, 2**turn)) for rows in zip(vertex, noise, strict=True)]

        for turn in count():
            start, end = near(above, turn), near(below, turn)
            walk = [[*end[:changed], *start[changed:]] for changed in range(len(start) + 1)]
            for choice, (before, after) in enumerate(pairwise(self.value(which, rows) for rows in walk)):
                if before * after < 0:
                    rows = list(walk[choice])
                    rows[choice] = mixed(start[choice], end[choice], before / (before - after))
                    if excerpt.separates(rows):
                        return rows
        raise AssertionError

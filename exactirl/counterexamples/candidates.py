"""Small models with rewards, as the search makes them: all the simplest, random ones, and simpler ones.

As in the paper, every state has the same actions and can be reached. The start is state 0.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product
from math import comb
from random import Random
from typing import NamedTuple

from exactirl.mdp.model import Model
from exactirl.mdp.reading.structure import model_from_data

type Row = tuple[Fraction, ...]
"""One number for each next state."""
type Rows = tuple[Row, ...]
"""One row for each state and action, state by state."""

ZERO, HALF, ONE = Fraction(0), Fraction(1, 2), Fraction(1)
DISCOUNTS = tuple(map(Fraction, ("1/2", "1/3", "2/3", "3/4", "1/10", "9/10", "99/100")))
PAYMENTS = tuple(
    map(Fraction, ["0", "0", "0", "1", "1", "-1", "-1", "2", "-2", "3", "5", "-10", "1/2", "-1/3"])
)
ORDER = "states, actions, possible transitions, non-zero reward entries, denominators, numerators"


class Candidate(NamedTuple):
    discount: Fraction
    moves: Rows
    rewards: tuple[Rows, ...]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of states and of actions."""
        return len(self.moves[0]), len(self.moves) // len(self.moves[0])

    def size(self) -> tuple[int, ...]:
        """Return its place in the `ORDER`. A payment that ignores the next state is one entry."""
        chances = [chance for row in self.moves for chance in row if chance]
        paid = [
            x for rows in self.rewards for row in rows for x in (row if len(set(row)) > 1 else row[:1]) if x
        ]
        numbers = [self.discount, *chances, *paid]
        heights = sum(x.denominator for x in numbers), sum(abs(x.numerator) for x in numbers)
        return *self.shape, len(chances), len(paid), *heights, sum(x < 0 for x in paid)

    def model(self) -> Model:
        """Return it as a model, with the rewards R1, R2, …"""
        tables = {f"R{k}": _table(rows, True) for k, rows in enumerate(self.rewards, 1)}
        return _dynamics(self.discount, self.moves).with_rewards(tables)


def _table(rows: Rows, paying: bool) -> dict[str, dict[str, object]]:
    states = len(rows[0])
    table: dict[str, dict[str, object]] = {}
    for choice, row in enumerate(rows):
        state, action = divmod(choice, len(rows) // states)
        if any(row):
            entry = row[0] if paying and len(set(row)) == 1 else {f"s{t}": x for t, x in enumerate(row) if x}
            table.setdefault(f"s{state}", {})[f"a{action}"] = entry
    return table


@lru_cache(maxsize=64)
def _dynamics(discount: Fraction, moves: Rows) -> Model:
    return model_from_data({"discount": discount, "initial": "s0", "transitions": _table(moves, False)})


def connected(moves: Rows) -> bool:
    """Tell whether every state can be reached."""
    return not _dynamics(HALF, moves).reachable.left_out


def sure(states: int, target: int) -> Row:
    return tuple(ONE if state == target else ZERO for state in range(states))


class Block(NamedTuple):
    """The candidates of one shape with sure moves, γ = 1/2, and this many `entries` ±1 in their rewards."""

    states: int
    actions: int
    entries: int

    def bound(self, rewards: int) -> int:
        """Bound their number, by counting the models that are not connected too."""
        choices = self.states * self.actions
        return self.states**choices * comb(choices * rewards, self.entries) * 2**self.entries

    def candidates(self, rewards: int) -> Iterator[Candidate]:
        states, choices = self.states, self.states * self.actions
        for moves in filter(connected, product([sure(states, t) for t in range(states)], repeat=choices)):
            for places in combinations(range(choices * rewards), self.entries):
                for signs in product((ONE, -ONE), repeat=self.entries):
                    paid = dict(zip(places, signs, strict=True))
                    rows = [(paid.get(place, ZERO),) * states for place in range(choices * rewards)]
                    tables = (tuple(rows[k * choices : (k + 1) * choices]) for k in range(rewards))
                    yield Candidate(HALF, moves, tuple(tables))


def blocks(states: int, actions: int, rewards: int, budget: int) -> list[Block]:
    """Return as many whole blocks as the budget allows, the simplest first."""
    costed = []
    for shape in product(range(1, states + 1), range(1, actions + 1)):
        total = 0
        for entries in range(shape[0] * shape[1] * rewards + 1):
            total += (block := Block(*shape, entries)).bound(rewards)
            # Zero rewards alone say little, so they wait their turn with the first entry.
            costed.append((total if entries else total + Block(*shape, 1).bound(rewards), block))
    chosen = []
    for _, block in sorted(costed):
        if (budget := budget - block.bound(rewards)) < 0:
            break
        chosen.append(block)
    return sorted(chosen)


def normalised(weights: Sequence[Fraction | int]) -> Row:
    total = sum(weights)
    return tuple(Fraction(weight) / total for weight in weights)


def drawn(random: Random, most_states: int, most_actions: int, rewards: int) -> Candidate:
    """Draw a candidate. It leans to ties, and to rewards that are made from the first."""
    states, actions = (max(random.randint(1, most) for _ in range(2)) for most in (most_states, most_actions))
    discount, choices = random.choice(DISCOUNTS), range(states * actions)
    weights = [[0] * states for _ in choices]
    for state in range(1, states):  # an earlier state leads to each
        weights[random.randrange(state * actions)][state] = 1
    for row in weights:
        for _ in range(random.choice((0, 1, 3)) or not any(row)):
            row[random.randrange(states)] += random.randint(1, 3)

    def numbers() -> Row:
        return tuple(random.choices(PAYMENTS, k=states))

    def fresh() -> Rows:
        by_arrival = random.random() < 1 / 3
        return tuple(numbers() if by_arrival else numbers()[:1] * states for _ in choices)

    def relative(rows: Rows) -> Rows:
        scale, potential = random.choice((1, 1, 2, HALF, -1)), random.choice((numbers(), (ZERO,) * states))
        nudged = random.choice((None, random.choice(choices)))
        return tuple(
            tuple(
                scale * x + discount * potential[t] - potential[c // actions] - (c == nudged)
                for t, x in enumerate(row)
            )
            for c, row in enumerate(rows)
        )

    first = fresh()
    others = (random.choice((fresh(), relative(first))) for _ in range(rewards - 1))
    return Candidate(discount, tuple(map(normalised, weights)), (first, *others)[:rewards])

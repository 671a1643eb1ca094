"""The models and rewards that a certificate is about.

A *choice* is a state with one of its actions, and a state with none is terminal. M has the row
γτ(·|s,a) − e_s for each choice, without the columns of terminal states. The *gain* of a choice is its entry
of r + MV, for an expected reward r and any V.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

from .reading import Node, Number, shown

Row = dict[int, Number]
Whole = tuple[int, dict[int, int]]


def cleared(row: Row) -> Whole:
    """Return a positive integer, and the row times it, which is whole. Zeros are dropped."""
    scale = lcm(*(x.denominator for x in row.values()))
    return scale, {j: x.numerator * (scale // x.denominator) for j, x in row.items() if x}


def dot(pairs: Iterable[tuple[Number, Number]]) -> Fraction:
    """Return Σ xy. It cancels once, where adding fractions would at every term."""
    terms = [(x.numerator * y.numerator, x.denominator * y.denominator) for x, y in pairs]
    scale = lcm(*[bottom for _, bottom in terms])
    return Fraction(sum(top * (scale // bottom) for top, bottom in terms), scale)


class Values(NamedTuple):
    """A function of the state: `tops` / `bottom`. Sharing the long denominator spares every long gcd."""

    tops: list[Number]
    bottom: int


class Layout:
    """The states and actions, which all models and rewards of a certificate share."""

    def __init__(self, states: Node, actions: Node) -> None:
        self.numbers = states.names()
        self.states = list(self.numbers)
        self.choices: list[dict[str, int]] = []
        self.owner: list[int] = []
        for state, names in enumerate(actions.items(len(self.states))):
            self.choices.append({name: len(self.owner) + k for name, k in names.names().items()})
            self.owner += [state] * len(self.choices[state])
        self.live = [state for state, choices in enumerate(self.choices) if choices]
        if not self.live:
            actions.refuse("no state has an action")

    def label(self, choice: int) -> str:
        state = self.owner[choice]
        action = next(name for name, number in self.choices[state].items() if number == choice)
        return f"{action!r} in {self.states[state]!r}"

    def row(self, node: Node) -> Row:
        """Read state → number. States that are left out have 0, and zeros are dropped."""
        row = {Node(key, node, key).among(self.numbers): x.number() for key, x in node.entries().items()}
        return {state: x for state, x in row.items() if x}

    def values(self, node: Node) -> Values:
        numerators, denominator = node.fields("numerators", "denominator")
        tops, bottom = [top.number() for top in numerators.items(len(self.states))], denominator.number()
        if not isinstance(bottom, int) or bottom <= 0:
            denominator.refuse("expected a positive integer")
        ends = (top for top, choices in zip(tops, self.choices, strict=True) if not choices)
        node.require(not any(ends), "it is not 0 at a terminal state")
        return Values(tops, bottom)

    def action_set(self, node: Node) -> set[int]:
        rows = zip(node.items(len(self.states)), self.choices, strict=True)
        return {name.among(choices) for names, choices in rows for name in names.items()}

    def policy(self, node: Node) -> list[Number]:
        chances = [chance.number() for chance in node.items(len(self.owner))]
        for state in self.live:
            _distribution(node, {c: chances[c] for c in self.choices[state].values()})
        return chances


def _distribution(node: Node, row: Row) -> Whole:
    """Require that a row is a distribution, and return it cleared."""
    scale, whole = cleared(row)
    node.require(min(whole.values(), default=0) >= 0, "a probability is negative")
    node.require(sum(whole.values()) == scale, "the probabilities do not sum to 1")
    return scale, whole


class Reward:
    """R(s, a, s′) = on_choice(s, a) + on_arrival(s′) + on_triple(s, a, s′)."""

    def __init__(self, name: str, layout: Layout, node: Node) -> None:
        on_choice, on_arrival, on_triple = node.fields("on_choice", "on_arrival", "on_triple")
        self.name, self.on_arrival = repr(name), layout.row(on_arrival)
        self.on_choice = [x.number() for x in on_choice.items(len(layout.owner))]
        self.on_triple = [layout.row(row) for row in on_triple.items(len(layout.owner))]

    def at(self, choice: int, state: int) -> Number:
        return self.on_choice[choice] + self.on_arrival.get(state, 0) + self.on_triple[choice].get(state, 0)


class Model:
    """An MDP. `reachable` has the choices of the states that some policy visits."""

    def __init__(self, name: str, layout: Layout, node: Node) -> None:
        discount, initial, transitions = node.fields("discount", "initial", "transitions")
        self.name, self.layout, self.discount = repr(name), layout, discount.number()
        discount.require(0 < self.discount < 1, "it is not strictly between 0 and 1")
        self.initial, rows = layout.row(initial), transitions.items(len(layout.owner))
        _distribution(initial, self.initial)
        self.transitions = [layout.row(row) for row in rows]
        self.shaping = list(
            map(
                self._shaping,
                layout.owner,
                map(_distribution, rows, self.transitions, strict=True),
                strict=True,
            )
        )
        self.every, queue, seen = range(len(layout.owner)), list(self.initial), set(self.initial)
        for state in queue:
            fresh = {t for c in layout.choices[state].values() for t in self.transitions[c]} - seen
            seen |= fresh
            queue += fresh
        self.reachable = [choice for choice in self.every if layout.owner[choice] in seen]

    def _shaping(self, own: int, onward: Whole) -> Whole:
        """Return a positive integer, and the row of M times it."""
        (scale, chances), (top, bottom) = onward, self.discount.as_integer_ratio()
        row = {t: top * x for t, x in chances.items() if self.layout.choices[t]}
        return scale * bottom, row | {own: row.get(own, 0) - scale * bottom}

    def __str__(self) -> str:
        layout, starts = self.layout, [repr(self.layout.states[state]) for state in self.initial]
        return (
            f"The model {self.name} has {len(layout.states):,} states "
            f"({len(layout.states) - len(layout.live):,} terminal), {len(self.every):,} state-action pairs "
            f"({len(self.reachable):,} reachable) and the discount {shown(self.discount)}. "
            f"It starts in {', '.join(starts[:3])}{', …' * (len(starts) > 3)}."
        )

    def mean(self, reward: Reward) -> list[Number]:
        """Return the expected reward r of every choice."""
        means = []
        for u, e, row in zip(reward.on_choice, reward.on_triple, self.transitions, strict=True):
            paid = [(p, part[t]) for part in (reward.on_arrival, e) for t, p in row.items() if t in part]
            means.append(dot([(1, u), *paid]) if paid else u)
        return means

    def gains(self, mean: Sequence[Number], values: Values, choices: Iterable[int]) -> Row:
        """Return the gains of these choices, times the denominator of the values."""
        found: Row = {}
        for choice in choices:
            (scale, row), r = self.shaping[choice], mean[choice]
            onward = sum(x * values.tops[state] for state, x in row.items())
            top = r.numerator * scale * values.bottom + r.denominator * onward
            found[choice] = Fraction(top, scale * r.denominator) if top else 0
        return found

    def by_state(self, row: dict[int, Any]) -> Iterable[list[Any]]:
        """Group what belongs to choices by their state."""
        groups: dict[int, list[Any]] = {}
        for choice, x in row.items():
            groups.setdefault(self.layout.owner[choice], []).append(x)
        return groups.values()

    def start(self, values: Values) -> Fraction:
        """Return μ₀·V, times the denominator of the values."""
        return dot((chance, values.tops[state]) for state, chance in self.initial.items())


class Context(NamedTuple):
    """What facts refer to. `optimal` has the optimal choices that earlier facts have shown."""

    layout: Layout
    models: dict[str, Model]
    rewards: dict[str, Reward]
    optimal: dict[tuple[Model, Reward], set[int]]

    def pair(self, node: Node) -> list[Reward]:
        return [name.among(self.rewards) for name in node.items(2)]

    def optimal_choices(self, model: Model, node: Node) -> set[int]:
        key = model, node.among(self.rewards)
        node.require(key in self.optimal, "no earlier fact shows its optimal actions in this model")
        return self.optimal[key]

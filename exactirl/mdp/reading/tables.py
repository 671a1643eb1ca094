"""Rewards and policies from nested tables, as a model file states them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Indices, Vector
from exactirl.errors import InputError, LimitError, UnknownName, at, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.distributions import stochastic
from exactirl.mdp.reading.literals import MAX_DIGITS
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reward import ANY_OTHER, Reward

KEYWORDS = ("copy_of", "scale_by", "shape_by", "shift_by", "on_arrival")


def named(table: Any, shape: str) -> dict[str, Any]:
    """Return a table with its keys as names. An empty entry is an empty table."""
    if table is None:
        return {}
    if not _is_table(table):
        found = quoted(table) if isinstance(table, str | int | float) else f"a {type(table).__name__}"
        raise InputError(f"expected a table of {shape}, but found {found}")
    names = dict(zip(map(str, table), table.values(), strict=True))
    if len(names) < len(table):
        require_distinct(list(map(str, table)), "name")
    return names


def require_distinct(names: Sequence[str], kind: str) -> None:
    if len(set(names)) < len(names):
        raise InputError(f"the {kind} {quoted(Counter(names).most_common(1)[0][0])} is given twice")


def choice_name(layout: Layout, choice: int) -> str:
    """Name a choice in a message."""
    return "state {}, action {}".format(*map(quoted, layout.label(choice)))


def choice_finder(layout: Layout) -> Callable[[int, Any], int]:
    """Return `layout.choice` in a form that stays fast for many calls, and for states with many actions."""
    offsets, tables = layout.offsets.tolist(), dict[int, dict[str, int]]()

    def find(state: int, action: Any) -> int:
        if (table := tables.get(id(actions := layout.actions[state]))) is None:
            table = tables[id(actions)] = dict(zip(actions, count()))
        place = table.get(str(action))
        return layout.choice(state, action) if place is None else offsets[state] + place

    return find


class Listing:
    """The entries of a sparse table, gathered as they were given so that they can be read in bulk."""

    def __init__(self) -> None:
        self.rows: list[int] = []
        self.columns: list[int] = []
        self.values: list[Any] = []

    def add(self, row: int, columns: Iterable[int], values: Collection[Any]) -> None:
        self.rows += [row] * len(values)
        self.columns += columns
        self.values += values

    def add_states(self, row: int, table: dict[str, Any], layout: Layout) -> None:
        """Add state → value as a row."""
        try:
            self.add(row, map(layout.numbers.__getitem__, table), table.values())
        except KeyError as error:
            raise UnknownName("state", error.args[0], layout.states) from None

    def read(self, reader: Reader, shape: tuple[int, int], place: Callable[[int, int], str]) -> Matrix:
        """Return the matrix. `place` names a row and a column."""
        return Matrix.at(*self.positions(), self.numbers(reader, place), shape)

    def positions(self) -> tuple[Indices, Indices]:
        return np.array(self.rows, dtype=np.int64), np.array(self.columns, dtype=np.int64)

    def numbers(self, reader: Reader, place: Callable[[int, int], str]) -> Vector:
        return reader.numbers(self.values, lambda k: place(self.rows[k], self.columns[k]))


def triple_name(layout: Layout, choice: int, arrival: int) -> str:
    return f"{choice_name(layout, choice)}, next state {quoted(layout.states[arrival])}"


def read_by_state(table: Any, layout: Layout, reader: Reader) -> Vector:
    """Read state → number, as a vector over all states."""
    listing = Listing()
    listing.add_states(0, named(table, "state: number"), layout)
    values = listing.numbers(reader, lambda _, state: f"at {quoted(layout.states[state])}")
    return values.placed(listing.positions()[1], len(layout.states))


def read_reward(
    table: Any, layout: Layout, discount: Scalar, reader: Reader, lookup: Callable[[str], Reward]
) -> Reward:
    """Read scale_by·(copy_of + the entries by state + on_arrival) + the shaping + shift_by."""
    entries = named(table, "state: reward")
    given = {keyword: entries.pop(keyword) for keyword in KEYWORDS if keyword in entries}
    reward = _read_entries(entries, layout, reader)
    for keyword in ("on_arrival", "copy_of", "scale_by", "shape_by", "shift_by"):
        if keyword not in given:
            continue
        with located(keyword):
            value = given[keyword]
            if keyword == "on_arrival":
                reward += Reward.of(layout, on_arrival=read_by_state(value, layout, reader))
            elif keyword == "copy_of":
                if not isinstance(value, str | int):
                    raise InputError("expected the name of another reward")
                reward += lookup(str(value))
            elif keyword == "scale_by":
                reward *= reader.number(value)
                _require_short(reward)
            elif keyword == "shape_by":
                reward += Reward.shaping(layout, read_by_state(value, layout, reader), discount)
            else:
                reward += reader.number(value)
    return reward


def _require_short(reward: Reward) -> None:
    """Stop a chain of scaled copies whose numbers grow without end."""
    for part in (reward.on_choice, reward.on_arrival, reward.on_triple.entries):
        longest = max(abs(part.tops).max(initial=0) if part.rational else 0, part.bottom)
        if longest.bit_length() * 3 // 10 > 2 * MAX_DIGITS:
            raise LimitError(f"the scaled numbers are past the limit of {MAX_DIGITS:,} digits")


def _read_entries(entries: dict[str, Any], layout: Layout, reader: Reader) -> Reward:
    by_state, by_choice, by_triple, find = {}, {}, Listing(), choice_finder(layout)
    for name, actions in entries.items():
        if (state := layout.numbers.get(name)) is None:
            raise UnknownName("state", name, (*layout.states[:1000], *KEYWORDS))
        if not _is_table(actions):
            by_state[name] = actions
            continue
        action = None
        try:
            for action, paid in named(actions, "action: reward").items():
                choice = find(state, action)
                if not _is_table(paid):
                    by_choice[choice] = paid
                    continue
                arrivals = named(paid, "next state: reward")
                if ANY_OTHER in arrivals:
                    by_choice[choice] = arrivals.pop(ANY_OTHER)
                by_triple.add_states(choice, arrivals, layout)
        except InputError as error:
            known = action in layout.actions[state]
            raise at(f"state {quoted(name)}" + f", action {quoted(action)}" * known, error) from None
    on_state, choices = read_by_state(by_state, layout, reader), np.array(list(by_choice), dtype=np.int64)
    for state in np.flatnonzero(on_state.nonzero() & (layout.position < 0))[:1]:
        raise InputError(
            f"state {quoted(layout.states[state])} is terminal, so no step starts there; "
            f"to pay for reaching it, write on_arrival: {{{quoted(layout.states[state])}: …}}"
        )
    base = reader.numbers(list(by_choice.values()), lambda k: choice_name(layout, choices[k]))
    base, (rows, columns) = base.placed(choices, layout.size), by_triple.positions()
    extra = by_triple.numbers(reader, partial(triple_name, layout)) - base[rows]
    triples = Matrix.at(rows, columns, extra, (layout.size, len(layout.states)))
    return Reward.of(layout, base + on_state[layout.state_of], on_triple=triples)


def _is_table(value: Any) -> bool:
    # The test for an abstract class is slow, so the usual types are settled first.
    return type(value) is dict or (type(value) is not str and isinstance(value, Mapping))


def read_policy(table: Any, layout: Layout, reader: Reader) -> Policy:
    """Read state → action, or state → action → probability. A state with one action may be left out."""
    listing, find = Listing(), choice_finder(layout)
    for name, taken in named(table, "state: action").items():
        state = layout.state(name)
        try:
            if isinstance(taken, list | tuple | set):
                raise InputError("expected an action, or action: probability")
            row = named(taken, "") if taken is None or _is_table(taken) else {str(taken): 1}
            listing.add(state, [find(state, action) for action in row], row.values())
        except InputError as error:
            raise at(f"state {quoted(name)}", error) from None
    chances = listing.numbers(reader, lambda _, choice: choice_name(layout, choice))
    return completed_policy(listing.positions()[1], chances, layout, reader)


def completed_policy(choices: Indices, chances: Vector, layout: Layout, reader: Reader) -> Policy:
    """Make a policy from the probabilities of some choices. A state with one action may be left out."""
    left_out = np.setdiff1d(layout.live, layout.state_of[choices])
    for state in left_out[np.diff(layout.offsets)[left_out] > 1][:1]:
        raise InputError(f"the policy does not say what to do in state {quoted(layout.states[state])}")
    choices = np.concatenate([choices, layout.offsets[left_out]])
    chances, rows = Vector.joined([chances, Vector.full(len(left_out), 1)]), layout.state_of[choices]
    matrix = Matrix.at(layout.position[rows], choices, chances, (len(layout.live), layout.size))
    return settled_policy(matrix, layout, reader)


def settled_policy(rows: Matrix, layout: Layout, reader: Reader) -> Policy:
    """Make a policy from an N × C matrix of probabilities, under the rule for rounded rows."""
    rows = stochastic(
        rows,
        reader,
        lambda row: f"state {quoted(layout.states[layout.live[row]])}",
        lambda choice: layout.label(choice)[1],
    )
    return Policy(layout, rows.entries.placed(rows.columns, layout.size))

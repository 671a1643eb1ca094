"""Rewards and policies from nested tables, as a model file states them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, LimitError, UnknownName, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.distributions import stochastic
from exactirl.mdp.reading.entries import (
    Entries,
    choice_name,
    choices_named,
    entries_of,
    named,
    state_name,
    states_named,
)
from exactirl.mdp.reading.literals import MAX_DIGITS
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reward import ANY_OTHER, Reward

KEYWORDS = ("copy_of", "scale_by", "shape_by", "shift_by", "on_arrival")


def read_triples(entries: Entries, layout: Layout, reader: Reader) -> tuple[Indices, Vector]:
    """Return the next states and the numbers of entries that belong to choices."""
    choices = entries.owner
    arrivals = states_named(layout, entries.names, lambda k: choice_name(layout, choices[k]))
    return arrivals, reader.numbers(
        entries.values,
        lambda k: f"{choice_name(layout, choices[k])}, next state {quoted(entries.names[k])}",
    )


def read_by_state(table: Any, layout: Layout, reader: Reader) -> Vector:
    """Read state → number, as a vector over all states."""
    names = list(entries := named(table, "state: number"))
    states = states_named(layout, names)
    values = reader.numbers(list(entries.values()), lambda k: f"at {quoted(names[k])}")
    return values.placed(states, len(layout.states))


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
    for name in entries:
        if name not in layout.numbers:
            raise UnknownName("state", name, (*layout.states[:1000], *KEYWORDS))
    states = Entries(states_named(layout, list(entries)), list(entries), list(entries.values()))
    whole, nested = _by_depth(states)
    on_state = read_by_state(dict(zip(whole.names, whole.values, strict=True)), layout, reader)
    for state in np.flatnonzero(on_state.nonzero() & (layout.position < 0))[:1].tolist():
        raise InputError(
            f"{state_name(layout, state)} is terminal, so no step starts there; "
            f"to pay for reaching it, write on_arrival: {{{quoted(layout.states[state])}: …}}"
        )
    whole, nested = _by_depth(_by_choice(nested.values, nested.owner, layout))
    choices, paid, triples = whole.owner, whole.values, Matrix.zeros(layout.size, len(layout.states))
    if nested.values:
        arrivals = entries_of(nested.values, nested.owner, "next state: reward", partial(choice_name, layout))
        other = np.fromiter(map(ANY_OTHER.__eq__, arrivals.names), bool, len(arrivals.names))
        others, arrivals = arrivals.keeping(other), arrivals.keeping(~other)
        choices, paid = np.concatenate([choices, others.owner]), paid + others.values
    base = reader.numbers(paid, lambda k: choice_name(layout, choices[k])).placed(choices, layout.size)
    if nested.values:
        columns, values = read_triples(arrivals, layout, reader)
        triples = Matrix.at(arrivals.owner, columns, values - base[arrivals.owner], triples.shape)
    return Reward.of(layout, base + on_state[layout.state_of], on_triple=triples)


def _by_depth(entries: Entries) -> tuple[Entries, Entries]:
    """Part the entries that hold a value from those that hold a further table."""
    kinds = list(map(type, entries.values))
    tables = {kind for kind in set(kinds) if issubclass(kind, Mapping)}
    nested = np.fromiter(map(tables.__contains__, kinds), bool, len(kinds))
    return entries.keeping(~nested), entries.keeping(nested)


def _by_choice(tables: Sequence[Any], states: Indices, layout: Layout) -> Entries:
    """Join the tables by action of these states. Each entry then belongs to its choice."""
    owner, names, values = entries_of(tables, states, "action: value", partial(state_name, layout))
    return Entries(choices_named(layout, owner, names, lambda k: state_name(layout, owner[k])), names, values)


def read_policy(table: Any, layout: Layout, reader: Reader) -> Policy:
    """Read state → action, or state → action → probability. A state with one action may be left out."""
    entries = named(table, "state: action")
    states, rows = states_named(layout, list(entries)), []
    for name, taken in entries.items():
        if isinstance(taken, list | tuple | set):
            raise InputError(f"state {quoted(name)}: expected an action, or action: probability")
        rows.append(taken if taken is None or isinstance(taken, Mapping) else {str(taken): 1})
    choices, _, given = _by_choice(rows, states, layout)
    chances = reader.numbers(given, lambda k: choice_name(layout, choices[k]))
    return completed_policy(choices, chances, layout, reader)


def completed_policy(choices: Indices, chances: Vector, layout: Layout, reader: Reader) -> Policy:
    """Make a policy from the probabilities of some choices. A state with one action may be left out."""
    left_out = np.setdiff1d(layout.live, layout.state_of[choices])
    for state in left_out[np.diff(layout.offsets)[left_out] > 1][:1]:
        raise InputError(f"the policy does not say what to do in {state_name(layout, state)}")
    choices = np.concatenate([choices, layout.offsets[left_out]])
    chances, rows = Vector.joined([chances, Vector.full(len(left_out), 1)]), layout.state_of[choices]
    matrix = Matrix.at(layout.position[rows], choices, chances, (len(layout.live), layout.size))
    return settled_policy(matrix, layout, reader)


def settled_policy(rows: Matrix, layout: Layout, reader: Reader) -> Policy:
    """Make a policy from an N × C matrix of probabilities, under the rule for rounded rows."""
    rows = stochastic(
        rows,
        reader,
        lambda row: state_name(layout, layout.live[row]),
        lambda choice: layout.label(choice)[1],
    )
    return Policy(layout, rows.entries.placed(rows.columns, layout.size))

"""Rewards and policies from nested tables, as a model file states them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, compress, count, repeat
from typing import Any, NamedTuple

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Indices, Mask, Vector, starts_of
from exactirl.errors import InputError, LimitError, UnknownName, at, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.distributions import stochastic
from exactirl.mdp.reading.literals import MAX_DIGITS
from exactirl.mdp.reading.numbers import Place, Reader
from exactirl.mdp.reward import ANY_OTHER, Reward

KEYWORDS = ("copy_of", "scale_by", "shape_by", "shift_by", "on_arrival")


def named(table: Any, shape: str) -> dict[str, Any]:
    """Return a table with its keys as names. An empty entry is an empty table."""
    if table is None:
        return {}
    if not isinstance(table, Mapping):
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


def layout_of(
    states: tuple[str, ...],
    counts: Indices,
    labels: Sequence[str],
    rename: Callable[[tuple[str, ...]], tuple[str, ...]] = tuple,
) -> Layout:
    """Make a layout from each state's number of choices, and the labels of all the choices in order.

    States with the same labels share one tuple of names, which `rename` makes.
    """
    bounds = starts_of(counts).tolist()
    return Layout(
        states, tuple(map(cache(rename), map(tuple(labels).__getitem__, map(slice, bounds, bounds[1:]))))
    )


class Entries(NamedTuple):
    """The entries of many tables, one after another. Nested tables are read a level at a time."""

    owner: Indices
    names: list[str]
    values: list[Any]

    def keeping(self, kept: Mask) -> "Entries":
        flags = kept.tolist()
        return Entries(
            self.owner[kept], list(compress(self.names, flags)), list(compress(self.values, flags))
        )


def entries_of(tables: Sequence[Any], owners: Indices, shape: str, place: Place) -> Entries:
    """Join tables, each of which belongs to one of the `owners`. `place` names an owner."""
    names: list[Any] = list(chain.from_iterable(tables)) if set(map(type, tables)) <= {dict} else [None]
    if (kinds := set(map(type, names))) == {int}:
        names = list(map(str, names))
    elif kinds - {str}:
        checked: list[dict[str, Any]] = []
        try:
            for table in tables:
                checked.append(named(table, shape))
        except InputError as error:
            raise at(place(owners[len(checked)]), error) from None
        tables, names = checked, list(chain.from_iterable(checked))
    values = list(chain.from_iterable(map(dict.values, tables)))
    return Entries(owners.repeat(np.fromiter(map(len, tables), np.int64, len(tables))), names, values)


def states_named(layout: Layout, names: Sequence[str], place: Place | None = None) -> Indices:
    """Return the numbers of these states."""
    try:
        return np.fromiter(map(layout.numbers.__getitem__, names), np.int64, len(names))
    except KeyError as error:
        unknown = UnknownName("state", name := error.args[0], layout.states)
        raise (at(place(names.index(name)), unknown) if place else unknown) from None


def choices_named(layout: Layout, states: Indices, names: Sequence[str], place: Place) -> Indices:
    """Return the choice of each named action in its state."""
    numbering = cache(lambda actions: dict(zip(actions, count())))
    tables = map(list(map(numbering, layout.actions)).__getitem__, states.tolist())
    within = np.fromiter(map(dict.get, tables, names, repeat(-1)), np.int64, len(names))
    for index in np.flatnonzero(within < 0)[:1]:
        with located(place(index)):
            layout.choice(states[index], names[index])
    return layout.offsets[states] + within


def state_name(layout: Layout, state: int) -> str:
    return f"state {quoted(layout.states[state])}"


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
    for state in np.flatnonzero(on_state.nonzero() & (layout.position < 0))[:1]:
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

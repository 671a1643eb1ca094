"""Tables by name, read in bulk: their entries, and the numbers of the states and choices that they name."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain, compress, count, repeat
from typing import Any, NamedTuple

import numpy as np

from exactirl.algebra.indices import Indices, Mask, starts_of
from exactirl.errors import InputError, UnknownName, at, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.reading.numbers import Place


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


def numerals(count: int) -> tuple[str, ...]:
    """Return the names 0, 1, …"""
    require_room(count)
    return tuple(map(str, range(count)))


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
        states,
        tuple(
            map(
                cache(rename),
                map(tuple(labels).__getitem__, map(slice, bounds[:-1], bounds[1:], strict=True)),
            )
        ),
    )


class Entries(NamedTuple):
    """The entries of many tables, one after another. Nested tables are read a level at a time."""

    owner: Indices
    names: list[str]
    values: list[Any]

    def keeping(self, kept: Mask) -> Entries:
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
    for index in np.flatnonzero(within < 0)[:1].tolist():
        with located(place(index)):
            layout.choice(states[index], names[index])
    return layout.offsets[states] + within


def state_name(layout: Layout, state: int) -> str:
    return f"state {quoted(layout.states[state])}"

"""The names of a model's states and actions, and how they are numbered.

There are S states, N of them *live* (not terminal), and C *choices* (a state with one of its actions).
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from exactirl.algebra.indices import Indices, Mask, owners, positions, starts_of
from exactirl.algebra.lowest_terms import written
from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.vectors import Vector
from exactirl.derivations.document import Document, Table, row_limit
from exactirl.derivations.result import exact
from exactirl.errors import InputError, UnknownName, quoted

_CHARACTERS = 100_000


@dataclass(frozen=True)
class Layout:
    """The states, and for each its actions. A state with none is terminal."""

    states: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]

    @cached_property
    def offsets(self) -> Indices:
        """State s has the choices `offsets[s]:offsets[s + 1]`."""
        return starts_of(list(map(len, self.actions)))

    @cached_property
    def size(self) -> int:
        """The number of choices, C."""
        return int(self.offsets[-1])

    @cached_property
    def state_of(self) -> Indices:
        """The state of each choice."""
        return owners(self.offsets)

    @cached_property
    def live(self) -> Indices:
        """The states that are not terminal."""
        return np.flatnonzero(np.diff(self.offsets))

    @cached_property
    def live_offsets(self) -> Indices:
        """`offsets`, for the live states alone."""
        return np.append(self.offsets[self.live], self.size)

    @cached_property
    def position(self) -> Indices:
        """Each state's place among the live ones, or −1 if it is terminal."""
        return positions(self.live, len(self.states))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.states, range(len(self.states)), strict=True))

    def state(self, name: object) -> int:
        """Return the number of a named state."""
        if (number := self.numbers.get(str(name))) is None:
            raise UnknownName("state", name, self.states)
        return number

    def choice(self, state: int, action: object) -> int:
        """Return the number of the choice of a named action in a numbered state."""
        if not (actions := self.actions[state]):
            raise InputError(f"state {quoted(self.states[state])} is terminal, so it has no actions")
        if str(action) not in actions:
            raise UnknownName("action", action, actions)
        return int(self.offsets[state]) + actions.index(str(action))

    def label(self, choice: int | np.integer) -> tuple[str, str]:
        """Return the names of a choice's state and action."""
        state = self.state_of[choice]
        return self.states[state], self.actions[state][choice - self.offsets[state]]

    def labels(self) -> Iterator[tuple[str, str]]:
        """Yield the names of every choice, in order."""
        for state, actions in zip(self.states, self.actions, strict=True):
            yield from ((state, action) for action in actions)

    def require_same(self, other: Layout, mine: str = "one", theirs: str = "the other") -> None:
        """Raise an error that names the first difference, if the two layouts differ."""
        if self is other or self == other:
            return

        def differ(place: str, *names: str | None) -> InputError:
            left, right = ("missing" if name is None else quoted(name) for name in names)
            return InputError(f"{place} is {left} in {mine}, but {right} in {theirs}")

        for place, (state, twin) in enumerate(zip_longest(self.states, other.states)):
            if state != twin:
                raise differ(f"state number {place + 1}", state, twin)
        for state, actions, twins in zip(self.states, self.actions, other.actions, strict=True):
            for place, pair in enumerate(zip_longest(actions, twins)):
                if pair[0] != pair[1]:
                    raise differ(f"action number {place + 1} of state {quoted(state)}", *pair)


class ByName[Entry](Mapping[str, Entry]):
    """A read-only table by state. Entries are converted when they are asked for."""

    layout: Layout

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout.states)

    def __len__(self) -> int:
        return len(self.layout.states)

    def __repr__(self) -> str:
        """Print as a dictionary. Exact values can fill gigabytes, so stop early unless `showing` all."""
        entries, room = list[str](), math.inf if row_limit() is None else _CHARACTERS
        for state, entry in self.items():
            if room < 0:
                entries.append(f"… and {len(self) - len(entries):,} more")
                break
            entries.append(f"{state!r}: {entry!r}")
            room -= len(entries[-1])
        return "{" + ", ".join(entries) + "}"

    def _table(self) -> Table:
        return Table(["state", "value"], self.items(), total=len(self))

    def _repr_html_(self) -> str:
        return Document("", [self._table()])._repr_html_()

    def _repr_markdown_(self) -> str:
        return Document("", [self._table()])._repr_markdown_()


@dataclass(frozen=True, eq=False, repr=False)
class ByState(ByName[Number]):
    """State → number, from a `vector` over the live states; terminal states have 0."""

    layout: Layout
    vector: Vector

    def __getitem__(self, state: str) -> Number:
        return public(self.scalar(state))

    def scalar(self, state: str) -> Scalar:
        """Return a state's number as the engine has it, which prints without SymPy."""
        place = self.layout.position[self.layout.state(state)]
        return self.vector[place] if place >= 0 else 0

    def to_json(self) -> dict[str, str]:
        everywhere = self.vector.placed(self.layout.live, len(self))
        return dict(zip(self, written(everywhere, exact), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class ByChoice(ByName[dict[str, Number]]):
    """State → action → number, from a `vector` over the choices."""

    layout: Layout
    vector: Vector

    def __getitem__(self, state: str) -> dict[str, Number]:
        number = self.layout.state(state)
        first = self.layout.offsets[number]
        return {
            action: public(self.vector[first + k]) for k, action in enumerate(self.layout.actions[number])
        }

    def _table(self) -> Table:
        rows = ((*label, self.vector[choice]) for choice, label in enumerate(self.layout.labels()))
        return Table(["state", "action", "value"], rows, total=self.layout.size)

    def to_json(self) -> dict[str, dict[str, str]]:
        strings = iter(written(self.vector, exact))
        rows = zip(self, self.layout.actions, strict=True)
        return {state: {action: next(strings) for action in actions} for state, actions in rows}


@dataclass(frozen=True, eq=False, repr=False)
class ActionSets(ByName[list[str]]):
    """State → some of its actions, from a `mask` over the choices."""

    layout: Layout
    mask: Mask

    def __getitem__(self, state: str) -> list[str]:
        number = self.layout.state(state)
        first = self.layout.offsets[number]
        return [action for k, action in enumerate(self.layout.actions[number]) if self.mask[first + k]]

    def _table(self) -> Table:
        return Table(["state", "actions"], ((s, ", ".join(self[s])) for s in self), total=len(self))

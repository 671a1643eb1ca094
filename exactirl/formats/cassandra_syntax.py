"""The grammar of Cassandra's files: a stream of words, with the action first in every entry."""

import re
from collections.abc import Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, at, counted, quoted
from exactirl.formats.listings import read_count, read_numbers, starting_in
from exactirl.formats.patterns import ANY, Patterns
from exactirl.formats.slices import Text
from exactirl.mdp.limits import require_room
from exactirl.mdp.reading.distributions import stochastic
from exactirl.mdp.reading.entries import numerals, require_distinct
from exactirl.mdp.reading.numbers import Reader

_AXES = {
    "T": ("actions", "states", "states"),
    "O": ("actions", "states", "observations"),
    "R": ("actions", "states", "states", "observations"),
}


_STARTS = ("start", "start include", "start exclude")


_KEYS = ("discount", "values", "states", "actions", "observations", *_STARTS, *_AXES)


class _Entries:
    """The entries of one table, in blocks. Each row is an entry's indices, and the word that orders it."""

    def __init__(self, axes: int) -> None:
        self.written = [np.zeros((0, axes + 1), dtype=np.int64)]
        """Those whose value is their word."""
        self.implied = self.written.copy()
        self.values = [Vector.zeros(0)]
        """Those of the implied entries."""
        self.rows: dict[tuple[int, ...], list[list[int]]] = {}
        """The indices and the first word of each row or matrix of numbers, by its shape."""
        self.fills: dict[int, list[list[int]]] = {}
        """The indices and the word of each entry that fills its cells with 1/n, by n; or with 0, under 0."""
        self.postponed: dict[tuple[int, ...], int] = {}
        """The last `identity` of each action, and the last `reset` of each action and state."""

    def add(self, columns: Sequence[Any], words: Any, values: Vector | None = None) -> None:
        block = np.empty((len(words if values is None else values), len(columns) + 1), dtype=np.int64)
        for place, column in enumerate([*columns, words]):
            block[:, place] = column
        if values is None:
            self.written.append(block)
        else:
            self.implied.append(block)
            self.values.append(values)


class ParsedFile:
    """A parsed file. An MDP is read as if it had one observation."""

    def __init__(self, text: str) -> None:
        # The last entry ends as every other does, at a keyword and a colon. No file has the word # by now.
        self.words = words = Text(re.sub(r"#.*", "", text).replace(":", " : ") + " # :").words()
        self.colon, self.line = words.begin_with(":"), words.line
        self.colons = np.flatnonzero(self.colon)
        self.reader, self.entries = Reader(), {key: _Entries(len(axes)) for key, axes in _AXES.items()}
        self.names: dict[str, tuple[str, ...]] = {"observations": ("0",)}
        self.numbers: dict[str, dict[str, int]] = {"observations": {"0": 0, "*": ANY}}
        self.discount: str | None = None
        self.initial: Vector | None = None
        self.costs = self.observed = False
        skips: dict[int, int] | None = None
        given, position, end = set[str](), 0, len(words) - 2
        while position < end:
            first = position
            try:
                key, position = self._key(position)
                if key in _AXES or key in _STARTS:
                    self._require_names()
                if key in _AXES:
                    skips = self._single_entries(first) if skips is None else skips
                    position = skips.get(first) or self._entry(key, position)
                elif key.split()[0] in given:
                    raise InputError(f"{key} is given twice")
                elif given & _AXES.keys() and key not in ("discount", "values"):
                    raise InputError(f"{key} must come before the entries T, O and R")
                else:
                    self._setting(key, position, position := self._run(position))
                given.add(key.split()[0])
            except InputError as error:
                placed = str(error).startswith("line ")
                raise error if placed else at(self.line(first), error) from None
        self._require_names()

    def _key(self, position: int) -> tuple[str, int]:
        length = 1 + (self.words[position] == "start" and not self.colon[position + 1])
        key = " ".join(self.words[position + k] for k in range(length)).removesuffix(" #")
        if not self.colon[position + length]:
            raise InputError(f"expected a keyword and a colon, such as 'states:', but found {quoted(key)}")
        if key not in _KEYS:
            raise UnknownName("keyword", key, _KEYS)
        return key, position + length + 1

    def _run(self, position: int) -> int:
        """Return where the words from here on end: at the keyword before the next colon."""
        end = max(int(self.colons[self.colons.searchsorted(position)]) - 1, position)
        return end - (end > position and f"{self.words[end - 1]} {self.words[end]}" in _STARTS)

    def _require_names(self) -> None:
        for kind in ("states", "actions"):
            if kind not in self.names:
                raise InputError(f"'{kind}:' is missing; it comes before the start and the entries")

    def _setting(self, key: str, first: int, end: int) -> None:
        if not (words := self.words[first:end].tolist()):
            raise InputError(f"nothing follows '{key}:'")
        if key in _STARTS:
            self.initial = self._start(key, words, first)
        elif key == "discount":
            self.discount = " ".join(words)
        elif key == "values":
            if (kind := " ".join(words)).lower().removesuffix("s") not in ("reward", "cost"):
                raise UnknownName("kind of values", kind, ("reward", "cost"))
            self.costs = kind.lower().startswith("cost")
        else:
            counted = len(words) == 1 and not words[0][0].isalpha()
            count = read_count(words[0], key) if counted else len(words)
            other = len(self.names.get({"states": "actions", "actions": "states"}.get(key, ""), "."))
            require_room(transitions=count * other, noun="pairs of a state and an action")
            if not count:
                raise InputError(f"there must be some {key}")
            self.names[key] = names = numerals(count) if counted else tuple(words)
            require_distinct(names, "name")
            self.numbers[key] = (
                {"*": ANY} if counted else dict(zip(names, range(count), strict=True)) | {"*": ANY}
            )
            self.observed |= key == "observations"

    def _lookup(self, kind: str, word: str) -> int:
        """Return the number of a state, action or observation, given by name or by number; −2 if none."""
        if (number := self.numbers[kind].get(word)) is not None:
            return number
        return int(word) if word.isdecimal() and len(word) < 10 and int(word) < len(self.names[kind]) else -2

    def _number(self, kind: str, word: str) -> int:
        if (number := self._lookup(kind, word)) < ANY:
            raise UnknownName(kind.removesuffix("s"), word, self.names[kind])
        return number

    def _start(self, key: str, words: list[str], first: int) -> Vector:
        size = len(self.names["states"])
        if key == "start" and words == ["uniform"]:
            return starting_in(np.arange(size), size)
        one_state = len(words) == 1 and words[0].isdecimal() and (size > 1 or words[0] == "0")
        if key == "start" and not one_state and not words[0][0].isalpha():
            if len(words) != size:
                raise InputError(f"expected {size:,} start probabilities, but found {len(words):,}")
            return read_numbers(self.words[first : first + size], self.reader)
        chosen = [self._number("states", word) for word in words]
        states = np.arange(size) if ANY in chosen else np.array(chosen)
        if key == "start exclude" and not len(states := np.setdiff1d(np.arange(size), states)):
            raise InputError("every state is excluded")
        return starting_in(states, size)

    def _single_entries(self, position: int) -> dict[int, int]:
        """Read in bulk the sound entries of one number, such as `T: a : s : t 0.5`, which fill large files.

        Return where each run of them ends, by where it starts.
        """
        words, colons = self.words, self.colons[self.colons > position]
        # An entry's colons are two words apart, and one number and a keyword stand before the next entry's.
        gaps = np.diff(colons)
        last = np.flatnonzero(gaps != 2)
        first = np.append(0, last + 1)[:-1]
        single = gaps[last] == 4
        first, last = first[single], last[single]
        heads, counts, values = colons[first] - 1, last - first + 1, colons[last] + 2
        taken, keys = np.zeros(len(heads), dtype=bool), words[heads]
        for key, count in (("T", 3), ("R", 4), *([("O", 3)] if self.observed else [("R", 3)])):
            rows = np.flatnonzero((counts == count) & keys.equal(key))
            index = np.full((len(_AXES[key]), len(rows)), ANY)
            for axis, kind in enumerate(_AXES[key][:count]):
                given = words[heads[rows] + 2 + 2 * axis].column()
                index[axis] = given.array(partial(self._lookup, kind), np.int64)
            taken[rows] = sound = (index >= ANY).all(axis=0)
            self.entries[key].add(list(index[:, sound]), values[rows[sound]])
        starts, ends = heads[taken], values[taken] + 1
        apart = np.flatnonzero(starts[1:] != ends[:-1])
        return dict(zip([*starts[:1], *starts[apart + 1]], [*ends[apart], *ends[-1:]], strict=True))

    def _entry(self, key: str, position: int) -> int:
        """Read the indices and the values of one T, O or R entry, and return where it ends."""
        words, axes, index, entries = self.words, _AXES[key], list[int](), self.entries[key]
        if key == "O" and not self.observed:
            raise InputError("there is an entry O, but no 'observations:'")
        for kind in axes:
            index.append(self._number(kind, words[position].removeprefix("#")))
            position += 2
            if not self.colon[position - 1]:
                break
        else:
            raise InputError(f"{key} takes at most {len(axes)} indices")
        first, end = position - 1, self._run(position - 1)
        progress.report(f"reading the entries {key}")
        shape = [len(self.names[kind]) for kind in axes[len(index) :]]
        if key != "R" and shape and end == first + 1 and words[first] in ("uniform", "identity", "reset"):
            self._named_rows(entries, words[first], index, shape, first)
        elif end - first != prod(shape):
            given = " ".join(words[first:end][:12].tolist())
            raise InputError(
                f"this {key} entry needs {counted(prod(shape), 'number')}, but has "
                + (f"{end - first:,}: {quoted(given)}" if given else "none")
            )
        else:
            entries.rows.setdefault(tuple(shape), []).append([*index, first])
        return end

    def _named_rows(
        self, entries: _Entries, word: str, index: list[int], shape: list[int], first: int
    ) -> None:
        size, whole = len(self.names["states"]), index + [ANY] * len(shape)
        if word == "uniform" or (word == "reset" and self.initial is None and shape == [size]):
            entries.fills.setdefault(shape[-1], []).append([*whole, first])
            return
        entries.fills.setdefault(0, []).append([*whole, first - 1])
        if shape != ([size] if word == "reset" else [size, size]):
            raise InputError(
                f"{word} stands for a {'row' if word == 'reset' else 'square matrix'} over the states"
            )
        entries.postponed[tuple(index)] = first

    def _write_out(self, entries: _Entries) -> None:
        """Turn rows, matrices, `identity` and `reset` into entries of one number, leaving out the zeros."""
        for count, listed in entries.fills.items():
            *index, first = np.array(listed).T
            entries.add(index, first, Vector.full(len(first), count and fmpq(1, count)))
        for shape, listed in entries.rows.items():
            *index, first = np.array(listed).T
            if prod(shape) > 1:
                entries.add([*index, *[ANY] * len(shape)], first - 1, Vector.zeros(len(first)))
            given = self.words[(first[:, None] + np.arange(prod(shape))).ravel()]
            zero = (given.equal("0") | given.equal("0.0")) & (prod(shape) > 1)
            row, place = np.divmod(np.flatnonzero(~zero), prod(shape))
            # An axis of one cell stays a wildcard, so that the rewards of an MDP need no observation.
            cells = np.unravel_index(place, shape) if shape else ()
            rest = (ANY if size == 1 else cell for size, cell in zip(shape, cells, strict=True))
            entries.add([*(column[row] for column in index), *rest], first[row] + place)
        diagonal = np.arange(len(self.names["states"]))
        start = Vector.zeros(0) if self.initial is None else self.initial
        states = np.flatnonzero(start.nonzero())
        for length, columns, values in (
            (1, [diagonal, diagonal], Vector.full(len(diagonal), 1)),
            (2, [states], start[states]),
        ):
            listed = [[*given, word] for given, word in entries.postponed.items() if len(given) == length]
            if listed:
                require_room(transitions=len(listed) * len(values))
                row, place = np.divmod(np.arange(len(listed) * len(values)), len(values))
                *index, first = np.array(listed)[row].T
                entries.add([*index, *(column[place] for column in columns)], first, values[place])

    def table(self, key: str) -> Patterns:
        entries, shape = self.entries[key], [len(self.names[kind]) for kind in _AXES[key]]
        self._write_out(entries)
        written = np.concatenate(entries.written)
        values = Vector.joined([read_numbers(self.words[written[:, -1]], self.reader), *entries.values])
        table = np.concatenate([written, *entries.implied])
        if key == "R" and not self.observed:
            table[:, 3] = ANY
        order = table[:, -1].argsort(kind="stable")
        return Patterns(shape, table[order, :-1], values[order])

    def observations(self) -> Matrix:
        """Return O, with one row for each action and next state."""
        actions, states, seen = (self.names[kind] for kind in _AXES["O"])
        (cells, chances), size = self.table("O").support(), len(states)
        matrix = Matrix.at(
            cells[:, 0] * size + cells[:, 1], cells[:, 2], chances, (len(actions) * size, len(seen))
        )

        def row_name(row: int) -> str:
            return f"O, action {quoted(actions[row // size])}, next state {quoted(states[row % size])}"

        return stochastic(matrix, self.reader, row_name, seen.__getitem__)

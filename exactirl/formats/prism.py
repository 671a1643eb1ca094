"""PRISM's explicit files: a .tra file with the labels and rewards beside it, or all in one .pexp file.

Storm's dialect of them has the model's type in place of the counts, and no counts in its reward files.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Indices, Vector, starts_of
from exactirl.errors import InputError, at, located, quoted
from exactirl.formats.files import read_text, reading
from exactirl.formats.listings import (
    INTERVALS,
    UNDERLYING,
    Explicit,
    counted,
    on_lines,
    read_count,
    read_indices,
    require_count,
    require_once,
    reward_names,
    summed,
)
from exactirl.mdp.limits import MAX_STATES, MAX_TRANSITIONS, require_room
from exactirl.mdp.model import Model
from exactirl.mdp.reading.numbers import Reader

_TITLE = re.compile(r"#\s*(Transitions|Labels|States|Observations|State rewards|Transition rewards)\b")
_REWARD = re.compile(r'#\s*Reward structure\W*?(?:"(.*)")?$')
_ENDINGS = {
    ".tra": "Transitions",
    ".lab": "Labels",
    ".srew": "State rewards",
    ".trew": "Transition rewards",
    ".state.rew": "State rewards",
    ".trans.rew": "Transition rewards",
}


@dataclass
class _Section:
    """One file, or one part of a joined file. The two parts of a reward have the same `reward` key."""

    kind: str
    file: str
    title: str = ""
    reward: tuple[str, str] = ("", "")
    numbers: list[int] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def take_first(self) -> list[str]:
        if not self.lines:
            raise InputError(f"there are no {self.kind.lower()}")
        self.numbers.pop(0)
        return self.lines.pop(0).split()

    def columns(self, least: int, most: int, form: str) -> list[list[str]]:
        """Split every line into `most` words, of which those after `least` may be missing."""
        words: list[str] = []
        for index, line in counted(self.lines, 0):
            if not least <= len(row := line.split()) <= most or "[" in line:
                cause = INTERVALS if "[" in line else f"expected {form}, but found {quoted(line)}"
                raise InputError(f"line {self.numbers[index]}: {cause}")
            words += row
            words += [""] * (most - len(row))
        return [words[k::most] for k in range(most)]


def _sections(text: str, kind: str, file: str = "", key: str = "") -> list[_Section]:
    """Split a file at its titles. Lines above any title are of the given kind."""
    sections, name, seen = [_Section(kind, file, reward=("", key))], "", dict[tuple[str, str], int]()
    for number, line in counted(text.split("\n")):
        if not (line := line.strip()):
            continue
        if line[0] != "#" or line in ("#DECLARATION", "#END"):
            sections[-1].numbers.append(number)
            sections[-1].lines.append(line)
        elif match := _REWARD.match(line):
            name = match[1] or ""
            sections.append(_Section(kind, file, reward=(name, key)))
        elif match := _TITLE.match(line):
            # In a joined file, the k-th unnamed state rewards go with the k-th unnamed transition rewards.
            seen[match[1], name] = earlier = seen.get((match[1], name), -1) + 1
            sections.append(_Section(match[1], file, line, (name, f"{key}/{earlier or ''}".rstrip("/"))))
    return [section for section in sections if section.lines]


def _companions(path: Path) -> Iterator[_Section]:
    """Yield the sections of the files beside m.tra: m.lab, m.srew, m1.trew, m.cost.trans.rew and the like."""
    pattern = re.compile(
        re.escape(path.stem)
        + r"(?:(?=\.lab$)|(\d*)(?=\.[st]rew$)|(\.[^.]+|)(?=\.(?:state|trans)\.rew$))(.*)",
        re.IGNORECASE,
    )
    with reading(path):
        matches = [match for other in path.parent.iterdir() if (match := pattern.fullmatch(other.name))]
    for match in sorted(matches, key=lambda match: (len(match[1] or ""), match[0])):
        key = match[1] or match[2] or ""
        if any(path.with_stem(path.stem + key[: k + 1]).exists() for k in range(len(key))):
            continue  # it belongs to that other model
        with located(match[0]):
            sections = _sections(
                read_text(path.with_name(match[0])), _ENDINGS[match[3].lower()], match[0], key
            )
        for section in sections:
            section.reward = section.reward[0] or (match[2] or "")[1:], section.reward[1]
            yield section


def read_prism(path: Path, discount: Any) -> Model:
    sections, reader = _sections(read_text(path), "Transitions"), Reader()
    if [section.kind for section in sections].count("Transitions") != 1:
        raise InputError("expected one list of transitions")
    if path.suffix.lower() == ".tra":
        sections += _companions(path)
    model = _Transitions(next(section for section in sections if section.kind == "Transitions"), reader)
    parts: dict[tuple[str, str], dict[str, Any]] = {}
    for section in sections:
        try:
            if section.kind == "Labels":
                model.starts = _initial(section, model.size) or model.starts
            elif section.kind.endswith("rewards"):
                require_room(transitions=len(parts) * model.size, noun="reward entries")
                read = model.state_rewards if section.kind == "State rewards" else model.transition_rewards
                parts.setdefault(section.reward, {})[section.kind] = read(section, reader)
        except InputError as error:
            raise at(section.file or section.kind.lower(), error) from None
    nothing = Vector.zeros(model.matrix.height), Matrix.zeros(*model.matrix.shape)
    rewards = {
        name: (part.get("State rewards", Vector.zeros(model.size)), *part.get("Transition rewards", nothing))
        for name, part in zip(reward_names([name for name, _ in parts]), parts.values(), strict=True)
    }
    return Explicit(model.counts, model.labels, model.matrix, model.starts, rewards).model(discount, reader)


def _initial(section: _Section, size: int) -> list[int]:
    """Return the states that carry the label init."""
    first = section.take_first()
    label = "init" if first == ["#DECLARATION"] else dict(w.partition("=")[::-2] for w in first).get('"init"')
    if label is None and not all("=" in word for word in first[:1]):
        raise InputError('expected the names of the labels first, such as 0="init"')
    body = section.lines.index("#END") + 1 if "#END" in section.lines else 0
    rows = zip(section.numbers, (line.replace(":", " ").split() for line in section.lines), strict=True)
    marked = {number: words[0] for number, words in islice(rows, body, None) if label in words[1:]}
    return read_indices(list(marked.values()), size, "a state", on_lines(list(marked))).tolist()


class _Transitions:
    """The .tra section, which the rewards must then fit."""

    def __init__(self, section: _Section, reader: Reader) -> None:
        header = section.take_first()
        self.counted = not header[0].isalpha()
        declared = re.search(r"\((\w+)\)", section.title)
        kind = header[0].upper() if not self.counted else declared[1].upper() if declared else ""
        if kind not in ("", "MDP", "DTMC", "POMDP"):
            why = INTERVALS if kind[0] == "I" else "only MDPs, POMDPs and discrete-time chains are read"
            raise InputError(f"the model's type is {quoted(kind)}: {why}")
        if self.counted and not 2 <= len(header) <= 4:
            raise InputError(
                f"expected the numbers of states, choices and transitions, not {quoted(' '.join(header))}"
            )
        self.chain, observed = len(header) == 2 if self.counted else kind == "DTMC", len(header) == 4
        nouns = ("states", "transitions") if self.chain else ("states", "choices", "transitions")
        claimed = {
            noun: read_count(text, noun) for noun, text in zip(nouns, header, strict=False) if self.counted
        }
        bound, self.starts = claimed.get("states", MAX_STATES), list[int]()
        if observed:
            reader.remark(UNDERLYING)
        while observed and section.lines and section.lines[0].startswith("- "):
            place = on_lines(section.numbers[:1])
            self.starts += read_indices([*section.take_first(), ""][2:3], bound, "a state", place).tolist()
        if section.lines and ":" in "".join(section.lines[0].split()[1:2]):
            _one_per_line(section, self.chain)
        least = 3 if self.chain else 4 + observed
        form = "state, next state, probability" if self.chain else "state, choice, next state, probability"
        columns, place = section.columns(least, least + 1, form), on_lines(section.numbers)
        states, local, arrivals = self._indices(columns, bound, section)
        self.size = bound if self.counted else int(np.append(states, arrivals).max(initial=-1)) + 1
        self.counts = np.zeros(self.size, dtype=np.int64)
        np.maximum.at(self.counts, states, local + 1)
        require_room(transitions=int(self.counts.sum()), noun="choices")
        self.offsets = starts_of(self.counts)
        choices, labels = self.offsets[states] + local, np.array(columns[-1], dtype=object)
        require_count(claimed.get("transitions"), len(choices), "transitions")
        require_count(claimed.get("choices"), int(self.offsets[-1]), "choices")
        names = np.full(self.offsets[-1], "", dtype=object)
        if not self.chain:
            names[choices] = labels
            for index in np.flatnonzero(names[choices] != labels)[:1]:
                raise InputError(f"{place(index)}: the lines of this choice name different actions")
        self.labels: list[str] = names.tolist()
        chances = reader.numbers(columns[2 if self.chain else 3], place)
        self.matrix = summed(choices, arrivals, chances, (len(names), self.size), place)

    def _indices(
        self, columns: list[list[str]], size: int, section: _Section
    ) -> tuple[Indices, Indices, Indices]:
        """Return the states, the choices within them and the next states."""
        place = on_lines(section.numbers)
        states = read_indices(columns[0], size, "a state", place)
        local = 0 * states if self.chain else read_indices(columns[1], MAX_TRANSITIONS, "a choice", place)
        return states, local, read_indices(columns[1 if self.chain else 2], size, "a state", place)

    def _entries(self, section: _Section, width: int, form: str) -> list[list[str]]:
        """Return the columns of a reward section, after checking its header."""
        if self.counted and not section.file.lower().endswith(".rew"):
            header = section.take_first()
            if (size := read_count(header[0], "states")) != self.size:
                raise InputError(f"it is for {size:,} states, but the model has {self.size:,}")
            require_count(read_count(header[-1], "rewards"), len(section.lines), "rewards")
        return section.columns(width, width, form)

    def state_rewards(self, section: _Section, reader: Reader) -> Vector:
        columns, place = self._entries(section, 2, "state, reward"), on_lines(section.numbers)
        states = read_indices(columns[0], self.size, "a state", place)
        require_once(states, place)
        return reader.numbers(columns[1], place).placed(states, self.size)

    def transition_rewards(self, section: _Section, reader: Reader) -> tuple[Vector, Matrix]:
        """PRISM repeats an action's reward for each next state. Only values that differ depend on it."""
        form = "state, next state, reward" if self.chain else "state, choice, next state, reward"
        columns, place, matrix = (
            self._entries(section, 4 - self.chain, form),
            on_lines(section.numbers),
            self.matrix,
        )
        states, local, arrivals = self._indices(columns, self.size, section)
        choices = self.offsets[states] + local
        for index in np.flatnonzero(
            (local >= self.counts[states]) | ~matrix.lookup(choices, arrivals).nonzero()
        )[:1]:
            raise InputError(
                f"{place(index)}: the model has no such transition; is this from another export?"
            )
        require_once(choices * self.size + arrivals, place)
        paid = Matrix.at(choices, arrivals, reader.numbers(columns[-1], place), matrix.shape)
        paid_each = paid.lookup(matrix.rows, matrix.columns)
        most = paid_each.maxima(matrix.starts)
        even = ~(most[matrix.rows] - paid_each).sums(matrix.starts).nonzero()
        return most * Vector.integers(even), paid * Vector.integers(~even)


def _one_per_line(section: _Section, chain: bool) -> None:
    """Rewrite the row form, which has one line for each choice, as one line for each transition."""
    numbers, lines, taken = list[int](), list[str](), dict[str, int]()
    for number, line in zip(section.numbers, section.lines, strict=True):
        state, *words = line.split()
        label = words.pop() if words and ":" not in words[-1] else ""
        taken[state] = choice = taken.get(state, -1) + 1
        for word in words or [""]:
            chance, _, arrival = word.partition(":")
            if not (chance and arrival):
                cause = INTERVALS if "[" in line else f"expected probability:state, but found {quoted(word)}"
                raise InputError(f"line {number}: {cause}")
            numbers.append(number)
            lines.append(f"{state} {'' if chain else choice} {arrival} {chance} {label}")
    section.numbers, section.lines = numbers, lines

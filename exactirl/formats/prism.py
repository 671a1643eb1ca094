"""PRISM's explicit files: a .tra file with the labels and rewards beside it, or all in one .pexp file.

Storm's dialect of them has the model's type in place of the counts, and no counts in its reward files. So
it may skip no state number after the last state that has a choice. Where there are counts they are checked,
and every reward must lie on a transition of the model.

A .tra file may be in line or row form. The state and transition rewards of one structure add, and a
transition reward that differs between the next states of a choice is kept as R(s, a, s′).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from exactirl import progress
from exactirl.algebra.indices import Indices, starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector, objects
from exactirl.errors import InputError, at, located, quoted
from exactirl.formats.files import read_text, reading
from exactirl.formats.listings import (
    INTERVALS,
    UNDERLYING,
    Explicit,
    read_count,
    read_indices,
    read_numbers,
    require_count,
    require_once,
    reward_names,
    summed,
)
from exactirl.formats.slices import Slices, Text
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
    title: str
    reward: tuple[str, str]
    lines: Slices

    def take_first(self) -> list[str]:
        if not len(self.lines):
            raise InputError(f"there are no {self.kind.lower()}")
        first, self.lines = self.lines[0], self.lines[1:]
        return first.split()

    def columns(self, least: int, most: int, form: str) -> list[Slices]:
        """Split every line into `most` words, of which those after `least` may be missing."""
        lines = self.lines
        counts, (interval, _) = lines.word_counts(), lines.find("[")
        for k in np.flatnonzero((counts < least) | (counts > most) | interval)[:1]:
            cause = INTERVALS if interval[k] else f"expected {form}, but found {quoted(lines[k])}"
            raise InputError(f"{lines.line(k)}: {cause}")
        progress.report(f"reading {len(lines):,} lines of {self.kind.lower()}")
        return list(map(lines.word, range(most)))


def _sections(text: str, kind: str, file: str = "", key: str = "") -> list[_Section]:
    """Split a file at its titles. Lines above any title are of the given kind."""
    lines, name, seen = Text(text).lines(), "", dict[tuple[str, str], int]()
    remarks = np.flatnonzero(lines.begin_with("#"))
    remarks = remarks[~(lines[remarks].equal("#DECLARATION") | lines[remarks].equal("#END"))]
    heads, starts = [(kind, "", ("", key))], [0]
    for above, line in enumerate(lines[remarks].tolist()):
        if match := _REWARD.match(line):
            heads.append((kind, "", (name := match[1] or "", key)))
        elif match := _TITLE.match(line):
            # In a joined file, the k-th unnamed state rewards go with the k-th unnamed transition rewards.
            seen[match[1], name] = earlier = seen.get((match[1], name), -1) + 1
            heads.append((match[1], line, (name, f"{key}/{earlier or ''}".rstrip("/"))))
        starts += [int(remarks[above]) - above] * bool(match)
    body = lines[np.delete(np.arange(len(lines)), remarks)]
    return [
        _Section(kind, file, title, reward, body[start:end])
        for (kind, title, reward), (start, end) in zip(heads, pairwise([*starts, len(body)]), strict=True)
        if start < end
    ]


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
    body = section.lines[np.flatnonzero(section.lines.equal("#END"))[:1].sum() :]
    state = body.partition(":")[0].word(0)
    labels = Slices(body.text, state.ends, body.ends).column()
    marked = labels.array(lambda text: label in text.replace(":", " ").split(), bool)
    return read_indices(state[marked], size, "a state").tolist()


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
            count = np.append(section.lines.word(0).equal("-"), False).argmin()
            self.starts = read_indices(section.lines[:count].word(2), bound, "a state").tolist()
            section.lines = section.lines[count:]
        if section.lines[:1].word(1).find(":")[0].any():
            states, local, arrivals, given, actions = _by_rows(section.lines, bound, self.chain)
        else:
            least = 3 if self.chain else 4 + observed
            form = (
                "state, next state, probability" if self.chain else "state, choice, next state, probability"
            )
            columns = section.columns(least, least + 1, form)
            states, local, arrivals = self._indices(columns, bound)
            given, actions = columns[2 if self.chain else 3], columns[-1]
        self.size = bound if self.counted else _size(states, arrivals, given)
        self.counts = np.zeros(self.size, dtype=np.int64)
        np.maximum.at(self.counts, states, local + 1)
        require_room(transitions=int(self.counts.sum()), noun="choices")
        self.offsets = starts_of(self.counts)
        choices = self.offsets[states] + local
        require_count(claimed.get("transitions"), len(choices), "transitions")
        require_count(claimed.get("choices"), int(self.offsets[-1]), "choices")
        labels = actions.column()
        codes = np.full(self.offsets[-1], -1)
        if not self.chain:
            codes[choices] = labels.codes
            for index in np.flatnonzero(codes[choices] != labels.codes)[:1]:
                raise InputError(f"{given.line(index)}: the lines of this choice name different actions")
        self.labels: list[str] = objects([*labels.texts, ""])[codes].tolist()
        self.matrix = summed(
            choices, arrivals, read_numbers(given, reader), (len(codes), self.size), given.line
        )

    def _indices(self, columns: list[Slices], size: int) -> tuple[Indices, Indices, Indices]:
        """Return the states, the choices within them and the next states."""
        states = read_indices(columns[0], size, "a state")
        local = 0 * states if self.chain else read_indices(columns[1], MAX_TRANSITIONS, "a choice")
        return states, local, read_indices(columns[1 if self.chain else 2], size, "a state")

    def _entries(self, section: _Section, width: int, form: str) -> list[Slices]:
        """Return the columns of a reward section, after checking its header."""
        if self.counted and not section.file.lower().endswith(".rew"):
            header = section.take_first()
            if (size := read_count(header[0], "states")) != self.size:
                raise InputError(f"it is for {size:,} states, but the model has {self.size:,}")
            require_count(read_count(header[-1], "rewards"), len(section.lines), "rewards")
        return section.columns(width, width, form)

    def state_rewards(self, section: _Section, reader: Reader) -> Vector:
        columns = self._entries(section, 2, "state, reward")
        states = read_indices(columns[0], self.size, "a state")
        require_once(states, section.lines.line)
        return read_numbers(columns[1], reader).placed(states, self.size)

    def transition_rewards(self, section: _Section, reader: Reader) -> tuple[Vector, Matrix]:
        """PRISM repeats an action's reward for each next state. Only values that differ depend on it."""
        form = "state, next state, reward" if self.chain else "state, choice, next state, reward"
        columns = self._entries(section, 4 - self.chain, form)
        states, local, arrivals = self._indices(columns, self.size)
        matrix, keys = self.matrix, (self.offsets[states] + local) * self.size + arrivals
        known = matrix.rows * self.size + matrix.columns
        places = known.searchsorted(keys)
        for index in np.flatnonzero((local >= self.counts[states]) | (np.append(known, -1)[places] != keys))[
            :1
        ]:
            raise InputError(
                f"{section.lines.line(index)}: the model has no such transition; is this from another export?"
            )
        require_once(places, section.lines.line)
        paid = read_numbers(columns[-1], reader).placed(places, len(known))
        filled = np.flatnonzero(np.diff(matrix.starts))
        first = paid[matrix.starts[filled]].placed(filled, matrix.height)
        even = np.bincount(matrix.rows[(paid - first[matrix.rows]).nonzero()], minlength=matrix.height) == 0
        varying = ~even[matrix.rows]
        by_triple = Matrix.at(matrix.rows[varying], matrix.columns[varying], paid[varying], matrix.shape)
        return first[even].placed(np.flatnonzero(even), matrix.height), by_triple


def _size(states: Indices, arrivals: Indices, lines: Slices) -> int:
    """Count the states of a file that gives no count. A gap before the last would hide a mistyped number."""
    used = np.bincount(np.concatenate([states, arrivals])) > 0
    last = states.max(initial=-1)
    for gap in last + 1 + np.flatnonzero(~used[last + 1 :])[:1]:
        index = np.argmax(arrivals > gap)
        raise InputError(
            f"{lines.line(index)}: state {arrivals[index]} has no choice, and no line names state {gap}; "
            "if it is no slip, put the numbers of states, choices and transitions in place of the type"
        )
    return len(used)


def _by_rows(lines: Slices, size: int, chain: bool) -> tuple[Indices, Indices, Indices, Slices, Slices]:
    """Read the row form: a line is a state, then probability:state for each transition, then any action.

    Return the state, the choice within it, the next state, the probability and the action of each.
    """
    states, last = read_indices(lines.word(0), size, "a state"), lines.word_counts() - 1
    named = (last > 1) & ~lines.word(last).find(":")[0]
    actions = lines.word(last + ~named)
    pairs, row = Slices(lines.text, lines.word(0).ends, actions.starts).split()
    chances, _, arrivals = pairs.partition(":")
    for words in (pairs[~(chances.filled() & arrivals.filled())], lines[last == 0].word(1)):
        if len(words):
            cause = (
                INTERVALS if "[" in words[0] else f"expected probability:state, but found {quoted(words[0])}"
            )
            raise InputError(f"{words.line(0)}: {cause}")
    order, local = states.argsort(kind="stable"), np.zeros_like(states)
    if not chain:
        local[order] = np.arange(len(states)) - states[order].searchsorted(states[order])
    return states[row], local[row], read_indices(arrivals, size, "a state"), chances, actions[row]

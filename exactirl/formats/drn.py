"""Read Storm's DRN files, in which a step pays the reward of its state plus that of its action."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, at, located, quoted
from exactirl.formats.listings import (
    INTERVALS,
    UNDERLYING,
    Explicit,
    read_count,
    read_indices,
    require_count,
    reward_names,
    summed,
)
from exactirl.formats.slices import Slices, Text
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model
from exactirl.mdp.reading.columns import Column
from exactirl.mdp.reading.numbers import Reader
lazy from exactirl.algebra.symbolic.parameters import Parameters

END = "__END__"
"""Storm needs an action in every state. A terminal state goes out with a loop of this name."""

_KEYS = (
    "type",
    "value_type",
    "parameters",
    "placeholders",
    "reward_models",
    "nr_states",
    "nr_choices",
    "model",
)
_QUOTED = re.compile(r'"[^"]*"')
_STATE_WITH_QUOTES = re.compile(r'^[^\S\n]*state[^\S\n][^"\n]*".*', re.MULTILINE)


def read_drn(text: str, discount: Any) -> Model:
    header, above = _header(text)
    kind = " ".join(header["type"]).upper()
    if kind in ("CTMC", "MA", "MARKOV AUTOMATON"):
        raise InputError(f"a {header['type'][0]} runs in continuous time, so it is not an MDP")
    if kind not in ("MDP", "DTMC", "POMDP"):
        raise at("@type", UnknownName("type", kind, ("MDP", "DTMC", "POMDP")))
    if "interval" in " ".join(header.get("value_type", ())).lower():
        raise InputError(f"@value_type: {INTERVALS}")
    size, claimed = (
        read_count(" ".join(header[f"nr_{noun}"]), noun) if f"nr_{noun}" in header else None
        for noun in ("states", "choices")
    )
    body = _Body(_lines_below(text, above))
    shape = len(body.labels), len(body.counts)
    require_count(size, shape[1], "states")
    require_count(claimed, shape[0] + body.ends, "choices")
    pairs = (line.partition(":") for line in header.get("placeholders", ()))
    placeholders = {name.strip(): value.strip() for name, _, value in pairs}

    def filled_in(column: Column) -> Column:
        return column.mapped(lambda text: placeholders.get(text, text)) if placeholders else column

    values, place = filled_in(body.values.column()), body.values.line
    reader = _reader(" ".join(header.get("parameters", ())).split(), values.texts)
    if kind == "POMDP":
        reader.remark(UNDERLYING)
    targets = read_indices(body.targets, shape[1], "a state")
    transitions = summed(body.choices, targets, reader.numbers(values, place), shape, place)
    widths = [np.where(part.filled(), part.count(",") + 1, 0) for part in body.brackets]
    names = _reward_labels(
        " ".join(header.get("reward_models", ())), int(np.concatenate(widths).max(initial=0))
    )
    require_room(transitions=len(names) * sum(shape), noun="reward entries")

    def paid(brackets: Slices, found: Indices) -> Iterator[Vector]:
        given, rest = np.flatnonzero(found), brackets[found > 0]
        for k in given[found[given] != len(names)][:1]:
            raise InputError(
                f"{brackets.line(k)}: expected a reward for each of {len(names)}, but found {found[k]}"
            )
        for cells in rest.fields(",", len(names)):
            yield reader.numbers(filled_in(cells.strip().column()), cells.line).placed(given, len(found))

    rewards = {
        name: (on_state, on_choice, Matrix.zeros(*shape))
        for name, on_state, on_choice in zip(
            reward_names(names), *map(paid, body.brackets, widths, strict=True), strict=True
        )
    }
    return Explicit(body.counts, body.labels, transitions, body.starts, rewards).model(discount, reader)


def _header(text: str) -> tuple[dict[str, list[str]], int]:
    """Return the lines that follow each key, and the number of the line of @model."""
    header: dict[str, list[str]] = {}
    key, number = None, 0
    for number, match in enumerate(re.finditer(r"^.*", text, re.MULTILINE), 1):
        if not (line := match[0].strip()) or line.startswith("//"):
            continue
        if line.startswith("@"):
            key, _, line = (part.strip() for part in line[1:].partition(":"))
            if key not in _KEYS:
                raise at(f"line {number}", UnknownName("key", f"@{key}", (f"@{known}" for known in _KEYS)))
            if key in header:
                raise InputError(f"line {number}: @{key} is given twice")
            header[key] = []
        elif key is None:
            raise InputError(f"line {number}: expected a key such as @type, but found {quoted(line)}")
        elif key == "reward_models":
            line = match[0]
        if key == "model":
            break
        header[key] += [line] * bool(line)
    for key in ("type", "nr_states", "model"):
        if key not in header:
            raise InputError(f"there is no @{key}")
    return header, number


def _lines_below(text: str, above: int) -> Slices:
    """Return the lines of the model, without remarks, and without quoted labels, which may hold anything."""

    def unquoted(line: re.Match[str]) -> str:
        return _QUOTED.sub(lambda label: "init" * (label[0] == '"init"'), line[0])

    body = "".join(text.split("\n", above)[above:])
    body = _STATE_WITH_QUOTES.sub(unquoted, body) if '"' in body else body
    lines = Text("\n" * above + body).lines()
    return lines[~lines.startswith("//")]


def _reward_labels(line: str, width: int) -> list[str]:
    """Storm writes a space after every name, so an unnamed reward shows only as a space."""
    named, spaced = line.split(), line.removesuffix(" ").split(" ")
    return [""] * width if not named else spaced if len(named) < width == len(spaced) else named


def _reader(names: list[str], chances: list[str]) -> Reader:
    """The file gives no ranges. A parameter that is itself a probability gets [0, 1], any other ℝ."""
    if not names:
        return Reader()
    alone = {re.sub(r"[()\s]", "", text).removesuffix("/1") for text in chances}
    with located("@parameters"):
        return Reader(
            Parameters.declare({name: "[0, 1]" if name in alone else "(-oo, oo)" for name in names})
        )


def _refuse(lines: Slices, wrong: Mask, cause: str) -> None:
    """Raise an error at the first wrong line. A `{}` in the cause stands for that line."""
    for k in np.flatnonzero(wrong)[:1]:
        raise InputError(f"{lines.line(k)}: {cause.format(quoted(lines[k]))}")


def _bracketed(lines: Slices) -> tuple[Slices, Slices, Slices]:
    """Return what follows the keyword: before the brackets, within them and after them."""
    before, opened, rest = lines.rest(1).partition("[")
    inside, closed, after = rest.partition("]", last=True)
    _refuse(lines, opened & ~closed, "the [ is not closed")
    _refuse(lines, inside.find("[")[0], "rewards given as intervals describe a set of MDPs, not one")
    return before, inside.strip(), after


class _Body:
    """What follows @model. The loops that stand for no action are left out, and counted as `ends`."""

    def __init__(self, lines: Slices) -> None:
        progress.report(f"reading {len(lines):,} lines")
        step = lines.begin_with("0123456789")
        heads, under = lines[~step], np.cumsum(~step)[step] - 1
        state, action = (heads.word(0).equal(word) for word in ("state", "action"))
        end = action & heads.rest(1).equal(END)
        _refuse(heads, ~state & ~action, "expected state, action or a transition, but found {}")
        _refuse(heads[:1], action[:1], "an action must follow a state")
        _refuse(steps := lines[step], ~np.append(action, False)[under], "a transition must follow an action")
        action &= ~end
        steps, self.choices = steps[action[under]], action.cumsum()[under[action[under]]] - 1
        self.ends = int(end.sum())
        self.counts = np.bincount(state.cumsum()[action] - 1, minlength=state.sum())
        self.targets, self.values = (part.strip() for part in steps.partition(":")[::2])
        _refuse(steps, self.values.find("[")[0], INTERVALS)
        self.brackets = self._states(heads[state]), self._actions(heads[action])

    def _states(self, lines: Slices) -> Slices:
        before, inside, after = _bracketed(lines)
        for k in np.flatnonzero(before.word(0).wholes() != np.arange(len(lines)))[:1]:
            raise InputError(f"{lines.line(k)}: expected state {k}, but found {quoted(lines[k])}")
        labelled = (part.split() for part in (before, after))
        self.starts = np.concatenate([owner[words.equal("init")] for words, owner in labelled])
        return inside

    def _actions(self, lines: Slices) -> Slices:
        before, inside, after = _bracketed(lines)
        labels = before.column()
        if after.filled().any():
            labels = Column.of(map(" ".join, zip(labels, after.column(), strict=True)))
        labels = labels.mapped(lambda label: " ".join(label.split()))
        self.labels = list(labels.mapped(lambda label: "" if label == "__NOLABEL__" else label))
        return inside

"""Storm's DRN files, in which a step pays the reward of its state plus that of its action."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector, owners
from exactirl.errors import InputError, UnknownName, at, located, quoted
from exactirl.formats.listings import (
    INTERVALS,
    UNDERLYING,
    Explicit,
    counted,
    distinct_names,
    on_lines,
    read_count,
    read_indices,
    require_count,
    reward_names,
    summed,
)
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model
from exactirl.mdp.reading.numbers import Reader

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
Lines = Iterator[tuple[int, str]]


def read_drn(text: str, discount: Any) -> Model:
    lines = counted(text.split("\n"))
    header = _header(lines)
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
    body = _Body()
    body.read(lines)
    require_count(size, len(body.states.lines), "states")
    require_count(claimed, len(body.labels) + body.ends, "choices")
    pairs = (line.partition(":") for line in header.get("placeholders", ()))
    placeholders = {name.strip(): value.strip() for name, _, value in pairs}
    values = [placeholders.get(value, value) for value in body.values] if placeholders else body.values
    reader = _reader(" ".join(header.get("parameters", ())).split(), values)
    if kind == "POMDP":
        reader.remark(UNDERLYING)
    shape, place = (len(body.labels), len(body.states.lines)), on_lines(body.lines)
    targets = read_indices(body.targets, shape[1], "a state", place)
    choices = owners(np.array([*body.actions.firsts, len(values)]))
    transitions = summed(choices, targets, reader.numbers(values, place), shape, place)
    names = _reward_labels(
        " ".join(header.get("reward_models", ())), max(body.states.width(), body.actions.width())
    )
    count = len(names)
    require_room(transitions=count * sum(shape), noun="reward entries")
    paid = zip(
        *(part.rewards(count, placeholders, reader) for part in (body.states, body.actions)), strict=True
    )
    rewards = {
        name: (on_state, on_choice, Matrix.zeros(*shape))
        for name, (on_state, on_choice) in zip(reward_names(names), paid, strict=True)
    }
    counts = np.diff([*body.states.firsts, shape[0]])
    return Explicit(counts, body.labels, transitions, body.starts, rewards).model(discount, reader)


def _header(lines: Lines) -> dict[str, list[str]]:
    """Return the lines that follow each key, up to @model."""
    header: dict[str, list[str]] = {}
    key = None
    for number, typed in lines:
        if not (line := typed.strip()) or line.startswith("//"):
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
            line = typed
        if key == "model":
            break
        header[key] += [line] * bool(line)
    for key in ("type", "nr_states", "model"):
        if key not in header:
            raise InputError(f"there is no @{key}")
    return header


def _reward_labels(line: str, width: int) -> list[str]:
    """Storm writes a space after every name, so an unnamed reward shows only as a space."""
    named, spaced = line.split(), line.removesuffix(" ").split(" ")
    return [""] * width if not named else spaced if len(named) < width == len(spaced) else named


def _reader(names: list[str], chances: list[str]) -> Reader:
    """The file gives no ranges. A parameter that is itself a probability gets [0, 1], any other ℝ."""
    if not names:
        return Reader()
    from exactirl.algebra.symbolic.parameters import Parameters

    alone = {re.sub(r"[()\s]", "", text).removesuffix("/1") for text in set(chances)}
    with located("@parameters"):
        return Reader(
            Parameters.declare({name: "[0, 1]" if name in alone else "(-oo, oo)" for name in names})
        )


@dataclass
class _Owners:
    """States or actions: the line of each, the index of the first thing under it, and its rewards as text."""

    lines: list[int] = field(default_factory=list)
    firsts: list[int] = field(default_factory=list)
    brackets: list[str] = field(default_factory=list)

    def add(self, number: int, first: int, text: str) -> list[str]:
        """Record one from the rest of its line, and return the words outside its brackets."""
        before, opened, rest = text.partition("[")
        inside, closed, after = rest.rpartition("]")
        if opened and not closed:
            raise InputError("the [ is not closed")
        if "[" in inside:
            raise InputError("rewards given as intervals describe a set of MDPs, not one")
        self.lines.append(number)
        self.firsts.append(first)
        self.brackets.append(inside)
        return f"{before} {after}".split()

    def width(self) -> int:
        return max((text.count(",") + 1 for text in set(self.brackets) if text.strip()), default=0)

    def rewards(self, count: int, placeholders: dict[str, str], reader: Reader) -> list[Vector]:
        cells = {}
        for text in dict.fromkeys(self.brackets):
            parts = [part.strip() for part in text.split(",")] if text.strip() else ["0"] * count
            if len(parts) != count:
                line = self.lines[self.brackets.index(text)]
                raise InputError(
                    f"line {line}: expected a reward for each of {count}, but found {len(parts)}"
                )
            cells[text] = [placeholders.get(part, part) for part in parts]
        place = on_lines(self.lines)
        return [reader.numbers([cells[text][k] for text in self.brackets], place) for k in range(count)]


class _Body:
    """What follows @model."""

    def __init__(self) -> None:
        self.states, self.actions, self.ends = _Owners(), _Owners(), 0
        self.starts: list[int] = []
        self.labels: list[str] = []
        self.lines: list[int] = []
        self.targets: list[str] = []
        self.values: list[str] = []

    def read(self, lines: Lines) -> None:
        under = ""
        for number, line in lines:
            if not (line := line.strip()) or line.startswith("//"):
                continue
            try:
                if not line[0].isdigit():
                    under = self._heading(number, line)
                elif under == "action":
                    target, _, value = line.partition(":")
                    if "[" in value:
                        raise InputError(INTERVALS)
                    self.lines.append(number)
                    self.targets.append(target.rstrip())
                    self.values.append(value.lstrip())
                elif under != END:
                    raise InputError("a transition must follow an action")
            except InputError as error:
                raise at(f"line {number}", error) from None

    def _heading(self, number: int, line: str) -> str:
        word, rest, *_ = *line.split(maxsplit=1), ""
        state = len(self.states.lines)
        if word == "state":
            rest = _QUOTED.sub(lambda label: "init" * (label[0] == '"init"'), rest) if '"' in rest else rest
            words = self.states.add(number, len(self.labels), rest)
            if words[:1] != [str(state)]:
                raise InputError(f"expected state {state}, but found {quoted(line)}")
            self.starts += [state] * ("init" in words)
        elif word != "action":
            raise InputError(f"expected state, action or a transition, but found {quoted(line)}")
        elif not state:
            raise InputError("an action must follow a state")
        elif rest == END:
            self.ends += 1
            return END
        else:
            label = " ".join(self.actions.add(number, len(self.values), rest))
            self.labels.append("" if label == "__NOLABEL__" else label)
        return word


def _word(name: str) -> str:
    return re.sub(r"[^!-~]|[][\"]", "_", name).replace("__", "_").lstrip("@/")


def as_drn(model: Model) -> str:
    """Return the model as a DRN file, with expected rewards."""
    layout, transitions = model.layout, model.transitions

    def texts(vector: Vector) -> list[str]:
        return vector.mapped(lambda number: str(number).replace("**", "^"))

    chances, paid = texts(transitions.entries), [texts(model.expected(name)) for name in model.rewards]
    brackets = [f" [{', '.join(row)}]" for row in zip(*paid, strict=True)] or [""] * layout.size
    parameters = model.parameters.names if model.parameters else ()
    lines = [
        f"// Written by exactirl. The discount was {model.gamma}.",
        "@type: MDP",
        f"@value_type: {'parametric' if parameters else 'rational'}",
        f"@parameters\n{' '.join(parameters)}",
        f"@reward_models\n{' '.join(reward_names(list(map(_word, model.rewards))))}",
        f"@nr_states\n{len(layout.states)}",
        f"@nr_choices\n{layout.size + len(layout.states) - len(layout.live)}",
        "@model",
    ]
    steps = [f"\t\t{to} : {p}" for to, p in zip(transitions.columns.tolist(), chances, strict=True)]
    starts, offsets, initial = transitions.starts.tolist(), layout.offsets.tolist(), model.initial.nonzero()
    words = {actions: distinct_names(tuple(map(_word, actions))) for actions in set(layout.actions)}
    for state, (name, actions) in enumerate(zip(layout.states, layout.actions, strict=True)):
        lines.append(f"state {state}{' init' * bool(initial[state])}{' end' * (not actions)}")
        if name != str(state):
            lines.append(f"// {json.dumps(name)}")
        for choice, action in enumerate(words[actions], offsets[state]):
            lines += f"\taction {action}{brackets[choice]}", *steps[starts[choice] : starts[choice + 1]]
        if not actions:
            lines.append(f"\taction {END}\n\t\t{state} : 1")
    return "\n".join(lines) + "\n"


def lost_in_drn(model: Model) -> list[str]:
    """Name what the model has and a DRN file cannot hold."""
    starts = model.initial[model.initial.nonzero()]
    parts = {
        "the discount": True,
        "how rewards depend on the next state (their means are kept)": any(
            len(r.on_triple.columns) or not r.on_arrival.is_zero() for r in model.rewards.values()
        ),
        "the unequal probabilities of the initial states": starts.classes().any(),
        "the ranges of the parameters": model.parameters,
        "the policies": model.policies,
    }
    return [part for part, present in parts.items() if present]

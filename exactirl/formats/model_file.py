"""Write the model file, in YAML or JSON, so that it reads back equal."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from exactirl.algebra.lowest_terms import written
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector, objects
from exactirl.mdp.model import Model
from exactirl.mdp.reading.structure import VERSION, require_no_keywords

_PLAIN = re.compile(r"(?!null$)-?\w[\w./-]*", re.ASCII)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def _rows(matrix: Matrix, names: tuple[str, ...]) -> Iterator[dict[str, str]]:
    pairs = zip(objects(names)[matrix.columns].tolist(), written(matrix.entries, str), strict=True)
    return (dict(islice(pairs, count)) for count in np.diff(matrix.starts).tolist())


def _nonzero(vector: Vector, names: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in zip(names, written(vector, str), strict=True) if value != "0"}


def model_data(model: Model) -> dict[str, Any]:
    """Return the structure of the model's file, with numbers as text."""
    layout, parameters = model.layout, model.parameters
    require_no_keywords(layout.numbers)
    rows = _rows(model.transitions, layout.states)
    states = zip(layout.states, layout.actions, strict=True)
    data = {
        "version": VERSION,
        "parameters": parameters and parameters.declaration(),
        "assume": parameters and list(map(str, parameters.conditions)),
        "discount": str(model.gamma),
        "initial": _nonzero(model.initial, layout.states),
        "grid": model.grid and list(model.grid),
        "transitions": {state: {action: next(rows) for action in actions} for state, actions in states},
        "rewards": {name: reward.table(str) for name, reward in model.rewards.items()},
        "policies": {name: policy.table(str) for name, policy in model.policies.items()},
    }
    return {key: value for key, value in data.items() if value}


def as_json(model: Model) -> str:
    """Write one line for each state. With `indent`, the json module would not use its C encoder."""
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode

    def spread(value: Any, levels: int, indent: str) -> str:
        if levels <= 0 or not value or type(value) is not dict:
            return encode(value)
        lines = []
        for key, inner in value.items():
            below = 1 if (indent, key) == ("", "transitions") else levels - 1
            lines.append(f"{indent} {encode(key)}: {spread(inner, below, indent + ' ')}")
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"

    return spread(model_data(model), 3, "") + "\n"


def as_yaml(model: Model) -> str:
    """Write one line for each innermost table. PyYAML's emitter is many times slower than the solver."""
    scalar, key = cache(_scalar), cache(_key)

    def flow(value: Any) -> str:
        if type(value) is dict:
            return "{" + ", ".join([f"{key(name)}: {scalar(inner)}" for name, inner in value.items()]) + "}"
        return "[" + ", ".join(map(scalar, value)) + "]" if type(value) is list else scalar(value)

    def block(table: dict[str, Any], indent: str) -> Iterator[str]:
        for name, value in table.items():
            if type(value) is dict and (len(value) > 12 or dict in map(type, value.values())):
                yield f"{indent}{key(name, indent)}:\n"
                yield from block(value, indent + "  ")
            else:
                yield f"{indent}{key(name, indent)}: {flow(value)}\n"

    return "".join(block(model_data(model), ""))


def _key(name: str, indent: str | None = None) -> str:
    """YAML needs a `?` before a key of more than 1,024 characters."""
    text = _scalar(name)
    return text if len(text) < 250 else f"? {text} " if indent is None else f"? {text}\n{indent}"


def _scalar(value: str | int) -> str:
    if _PLAIN.fullmatch(text := str(value)):
        return text
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))

"""Write the model file, in YAML or JSON, so that it reads back equal."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Model
from exactirl.mdp.reading.structure import VERSION, require_no_keywords

_PLAIN = re.compile(r"(?!null$)-?\w[\w./-]*", re.ASCII)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def _rows(matrix: Matrix, names: tuple[str, ...]) -> Iterator[dict[str, str]]:
    pairs = list(
        zip((names[column] for column in matrix.columns.tolist()), matrix.entries.mapped(str), strict=True)
    )
    return (dict(pairs[start:end]) for start, end in pairwise(matrix.starts.tolist()))


def _nonzero(vector: Vector, names: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in zip(names, vector.mapped(str), strict=True) if value != "0"}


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
    return json.dumps(model_data(model), ensure_ascii=False, indent=1) + "\n"


def as_yaml(model: Model) -> str:
    return "".join(_block(model_data(model), ""))


def _block(table: dict[str, Any], indent: str) -> Iterator[str]:
    """Write one line for each innermost table. PyYAML's emitter is many times slower than the solver."""
    for key, value in table.items():
        nested = isinstance(value, dict) and (
            any(isinstance(inner, dict) for inner in value.values()) or len(value) > 12
        )
        if nested:
            yield f"{indent}{_key(key, indent)}:\n"
            yield from _block(value, indent + "  ")
        else:
            yield f"{indent}{_key(key, indent)}: {_flow(value)}\n"


def _key(name: str, indent: str | None = None) -> str:
    """YAML needs a `?` before a key of more than 1,024 characters."""
    text = _flow(name)
    return text if len(text) < 250 else f"? {text} " if indent is None else f"? {text}\n{indent}"


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)}: {_flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if _PLAIN.fullmatch(text := str(value)):
        return text
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))

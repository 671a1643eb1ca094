"""Rewards and policies from a file or an array of their own, added to any model."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from exactirl.errors import InputError, listed, located, quoted
from exactirl.formats.files import read_text
from exactirl.formats.sources import SHEETS, read_model_tree
from exactirl.mdp.model import Model, require_model, validated
from exactirl.mdp.reading.arrays import ActionAxis, action_first, policy_from_array, reward_from_array
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.structure import read_policies, read_rewards, sections
lazy from exactirl.formats.arrays import split_names
lazy from exactirl.formats.numpy_files import read_arrays
lazy from exactirl.formats.sheets import read_sheet
lazy from exactirl.formats.tabular import policies_from_sheet, rewards_from_sheet


def load_rewards(model: Model, source: Any, name: str | None = None, *, layout: str | None = None) -> Model:
    """Return the model with the rewards of a .csv, .tsv, .npy, .npz, .yaml or .json file, or of an array.

    They are called as in the file, or else after it. `name` renames the only one, or picks one of several,
    and only then may a reward of the model be replaced. One with entries only at terminal states is refused.

    >>> from exactirl.mdp.examples import example
    >>> load_rewards(example("detour"), [0.1, 0, 2], "learnt").rewards["learnt"]("s0", "direct", "s2")
    1/10
    """
    require_model(model)
    reader, first = Reader(model.parameters), action_first(layout)

    def from_sheet(sheet: Any, _: str) -> dict[str, Any]:
        return rewards_from_sheet(sheet, model.layout, reader)

    readers = _Readers(
        lambda array: reward_from_array(array, ActionAxis(model.layout), reader, first),
        lambda tables: read_rewards(tables, model.layout, model.gamma, reader, model.rewards),
        from_sheet,
    )
    return _extended(model, "rewards", source, name, readers, reader)


def load_policies(model: Model, source: Any, name: str | None = None) -> Model:
    """Return the model with the policies of a file or an array, which are named as in `load_rewards`."""
    require_model(model)
    reader = Reader(model.parameters)

    def from_sheet(sheet: Any, otherwise: str) -> dict[str, Any]:
        return policies_from_sheet(sheet, model.layout, reader, otherwise)

    readers = _Readers(
        lambda array: policy_from_array(array, ActionAxis(model.layout), reader),
        lambda tables: read_policies(tables, model.layout, reader),
        from_sheet,
    )
    return _extended(model, "policies", source, name, readers, reader)


class _Readers(NamedTuple):
    array: Callable[[Any], Any]
    tables: Callable[[Any], dict[str, Any]]
    sheet: Callable[[Any, str], dict[str, Any]]


def _extended(
    model: Model, kind: str, source: Any, name: str | None, read: _Readers, reader: Reader
) -> Model:
    known = getattr(model, kind)
    if isinstance(source, str | os.PathLike):
        with located(os.fspath(source)):
            found = _chosen(_from_file(Path(source), kind, model, read), kind, name, known)
    elif name is None:
        raise InputError(f"{kind} that come from no file need a name")
    else:
        table = isinstance(source, Mapping) and not hasattr(source, "tocoo")
        found = read.tables({name: source}) if table else {name: read.array(source)}
    notes = (*model.notes, *(f"{listed(found, 3)}: {note}" for note in reader.notes()))
    changes: dict[str, Any] = {kind: {**known, **found}, "notes": notes}
    return validated(replace(model, **changes))


def _from_file(path: Path, kind: str, model: Model, read: _Readers) -> dict[str, Any]:
    if (ending := path.suffix.lower()) in SHEETS:
        return read.sheet(read_sheet(read_text(path)), path.stem)
    if ending in (".npy", ".npz"):
        prefix = "reward_" if kind == "rewards" else "policy_"
        roles, rewards, policies = split_names(read_arrays(path, prefix + path.stem))
        arrays, found = rewards if kind == "rewards" else policies or ({} if roles else rewards), {}
        for name, array in arrays.items():
            with located(f"array {quoted(name)}"):
                found[name] = read.array(array)
        return found
    tree = read_model_tree(path)
    if isinstance(tree, list):
        return {path.stem: read.array(tree)}
    headed = isinstance(tree, Mapping) and kind in map(str.lower, tree) and kind not in model.layout.numbers
    return read.tables(sections(tree)[kind] if headed else {path.stem: tree})


def _chosen(found: dict[str, Any], kind: str, name: str | None, known: Mapping[str, Any]) -> dict[str, Any]:
    if not found:
        raise InputError(f"the file holds no {kind}")
    if name is None:
        for taken in found.keys() & known.keys():
            raise InputError(
                f"the model already has {quoted(taken)} among its {kind}; name this one: --{kind} NAME=FILE"
            )
        return found
    if len(found) > 1 and name not in found:
        raise InputError(f"the file holds several {kind}, so {quoted(name)} must be one of {listed(found)}")
    return {name: found[name] if name in found else next(iter(found.values()))}

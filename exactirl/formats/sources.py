"""Load a model from wherever it is, and save one. Each reader is imported when it is needed."""

import gc
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from exactirl.errors import InputError, UnknownName, located
from exactirl.formats.files import read_text, write_text
from exactirl.mdp.model import Model, require_model
from exactirl.mdp.reading.structure import model_from_data
lazy from exactirl.formats.array_output import to_arrays
lazy from exactirl.formats.arrays import from_named_arrays
lazy from exactirl.formats.cassandra import read_cassandra
lazy from exactirl.formats.drn import read_drn
lazy from exactirl.formats.drn_output import as_drn, lost_in_drn
lazy from exactirl.formats.gym import from_environment, make
lazy from exactirl.formats.model_file import as_json, as_yaml
lazy from exactirl.formats.numpy_files import read_arrays, write_npz
lazy from exactirl.formats.prism import read_prism
lazy from exactirl.formats.sheets import read_sheet
lazy from exactirl.formats.tabular import model_from_sheet
lazy from exactirl.formats.trees import read_tree
lazy from exactirl.mdp.examples import EXAMPLES, example

MODEL_FILES = (".yaml", ".yml", ".json")
SHEETS = (".csv", ".tsv")

_STATE_OPTIONS = ("initial", "terminal")
_ADVICE = {
    (".xlsx", ".xls", ".ods"): "save the sheet as CSV",
    (
        ".pkl",
        ".pickle",
        ".pt",
    ): "pickles are never read, since they can run code; save the arrays with numpy.savez",
    (".mat",): "read it with scipy.io.loadmat, and pass the arrays to exactirl.from_arrays",
    (".prism", ".nm", ".pm", ".jani"): "build it with Storm or PRISM, and export a .drn or .tra file",
    (".lab", ".srew", ".trew", ".sta", ".rew"): "give the .tra file, and this one is read with it",
    (".gz", ".xz", ".zip"): "unpack it first",
}


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the search for cycles, which would go over millions of new lists and tables again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@uncollected()
def load(source: Any, discount: Any = None, *, layout: str | None = None, **options: Any) -> Model:
    """Load a model from a file, `example:NAME`, `gym:ID`, plain data, arrays or an environment.

    `discount` sets or overrides the discount. `layout` says how arrays are laid out, "pymdptoolbox" or
    "seals". `options` go to the example, the environment or the format.
    """
    if isinstance(source, str | os.PathLike):
        with located(name := os.fspath(source)):
            return _load_named(name, discount, layout, options)
    if arrays := _arrays(source):
        return from_named_arrays(arrays, discount, layout=layout, **_only(options, *_STATE_OPTIONS))
    _only(options)
    if isinstance(source, Model):
        return source if discount is None else source.with_discount(discount)
    if isinstance(source, Mapping):
        return model_from_data(source, discount)
    if any(hasattr(source, part) for part in ("unwrapped", "P", "transition_matrix")):
        return from_environment(source, discount)
    raise InputError(f"cannot load a model from a {type(source).__name__}; for arrays, use from_arrays")


def _arrays(source: Any) -> Mapping[str, Any] | None:
    """Return arrays by name, if the source is such a table or the pair (P, R)."""
    if isinstance(source, tuple) and len(source) == 2:
        return dict(zip("PR", source, strict=True))
    for key in ("transitions", "transition_matrix", "P", "T") if isinstance(source, Mapping) else ():
        if key in source and (hasattr(source[key], "shape") or isinstance(source[key], list | tuple)):
            return source
    return None


def _only(options: dict[str, Any], *known: str) -> dict[str, Any]:
    for option in options:
        if option not in known:
            raise UnknownName(
                "option", option, known, "γ is called 'discount'" if option == "gamma" else None
            )
    return options


def _meant(name: str) -> str | None:
    """Return the source that a missing file's name stands for, had its ending or its prefix been right."""
    for ending in MODEL_FILES:
        if os.path.isfile(other := os.path.splitext(name)[0] + ending):
            return other
    if (bare := re.sub(r"^(examples|gymnasium)[:/]", "", name)).lower() in EXAMPLES:
        return f"example:{bare.lower()}"
    return f"gym:{bare}" if re.fullmatch(r"\w+-v\d+", bare) else None


def _load_named(name: str, discount: Any, layout: str | None, options: dict[str, Any]) -> Model:
    scheme, _, rest = name.partition(":")
    if scheme == "example":
        return example(rest, **options, **({} if discount is None else {"discount": discount}))
    if scheme == "gym":
        return from_environment(make(rest, **options), discount)
    if not os.path.exists(name) and (meant := _meant(name)):
        raise InputError(f"cannot read the file: there is none; did you mean {meant}?")
    path = Path(name)
    if (ending := path.suffix.lower()) in (".npz", ".npy"):
        _only(options, *_STATE_OPTIONS)
        return from_named_arrays(read_arrays(path, "transitions"), discount, layout=layout, **options)
    if ending in SHEETS:
        _only(options, *_STATE_OPTIONS)
        return model_from_sheet(read_sheet(read_text(path)), discount, **options)
    _only(options)
    if ending in (".mdp", ".pomdp"):
        return read_cassandra(read_text(path), discount)
    if ending == ".drn":
        return read_drn(read_text(path), discount)
    if ending in (".tra", ".pexp"):
        return read_prism(path, discount)
    return model_from_data(read_model_tree(path), discount)


def read_model_tree(path: Path) -> Any:
    """Read YAML or JSON, unless the ending names a format that is known not to be read."""
    ending = path.suffix.lower()
    for endings, advice in _ADVICE.items():
        if ending in endings:
            raise InputError(f"a {ending} file is not read: {advice}")
    tree = read_tree(path)
    if ending not in MODEL_FILES and not isinstance(tree, Mapping):
        raise InputError("it is not a model file, and its ending names no other format, as .csv or .drn does")
    return tree


@uncollected()
def save(model: Model, path: str | os.PathLike[str], layout: str | None = None) -> tuple[str, ...]:
    """Write a model whole or not at all, in the format that the ending names: .yaml, .json, .drn or .npz.

    Return notes on what the format could not hold. A model file holds everything.
    """
    require_model(model)
    ending = Path(path).suffix.lower()
    if ending in MODEL_FILES:
        write_text(path, (as_json if ending == ".json" else as_yaml)(model))
        return ()
    if ending == ".drn":
        write_text(path, as_drn(model))
        return (f"A DRN file does not hold {'; nor '.join(lost_in_drn(model))}.",)
    if ending == ".npz":
        write_npz(path, to_arrays(model, layout or "seals"))
        return ("Numbers were rounded to floats.",)
    raise InputError(f"cannot write {path}: the ending must be .yaml, .json, .drn or .npz")

"""NumPy's .npy and .npz files. Nothing in them is unpickled."""

import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
lazy from scipy.sparse import load_npz

from exactirl.errors import InputError, located, quoted
from exactirl.formats.files import reading, require_bytes, writing
from exactirl.mdp.limits import require_room

_DAMAGE = (
    ValueError,
    TypeError,
    SyntaxError,
    TokenError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def _as(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"not {kind}: {quoted(error)}") from None


def _array(file: IO[bytes], size: int) -> np.ndarray:
    """Read an array, once its header is known to claim no more than the `size` bytes that there are."""
    header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise InputError(
            "it holds pickled Python objects, which are never read; save plain arrays of numbers, "
            "or pass the objects to exactirl.from_arrays"
        )
    if prod(shape) * max(dtype.itemsize, 1) > size:
        raise InputError(f"its header claims the shape {quoted(shape)}, but there are only {size:,} bytes")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def read_arrays(path: Path, name: str) -> dict[str, Any]:
    """Return the arrays by name. That of an .npy file, or of `scipy.sparse.save_npz`, is called `name`."""
    if path.suffix.lower() == ".npy":
        with reading(path), _as("an .npy file"), path.open("rb") as file:
            return {name: _array(file, path.stat().st_size)}
    arrays = {}
    with reading(path), _as("an .npz file"), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        require_bytes(sum(member.file_size for member in members))
        if len({member.header_offset for member in members}) < len(members):
            raise zipfile.BadZipFile("two of its arrays start at one place")
        for member in members:
            key = member.filename.removesuffix(".npy")
            with located(f"array {quoted(key)}"), archive.open(member) as part:
                arrays[key] = _array(part, member.file_size)
        return {name: _sparse(path, arrays)} if arrays.keys() >= {"format", "shape", "data"} else arrays


def _sparse(path: Path, arrays: Mapping[str, np.ndarray]) -> Any:
    require_room(transitions=int(arrays["shape"].max()), noun="rows or columns")
    try:
        matrix = load_npz(path)
    except KeyError:
        raise InputError("a part of the sparse matrix is missing") from None
    # SciPy's compiled code trusts the indices.
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def write_npz(path: str | os.PathLike[str], arrays: Mapping[str, Any]) -> None:
    with writing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)

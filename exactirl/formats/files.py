"""Read files, and write them whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from secrets import token_hex

from exactirl.errors import InputError, LimitError

MAX_BYTES = 4_000_000_000

_used: ContextVar[dict[str, str]] = ContextVar("used")
_held: ContextVar[dict[Path, Path]] = ContextVar("held")


@contextmanager
def protecting() -> Iterator[None]:
    """Within the block, refuse to write over a file that the block has read or written."""
    token = _used.set({})
    try:
        yield
    finally:
        _used.reset(token)


def require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{size:,} bytes are past the limit of {MAX_BYTES:,}")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse what is too large or is no file, and turn a failure to read it into an input error."""
    try:
        status = path.stat()
        if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
            raise InputError("cannot read the file: it is a device")
        require_bytes(status.st_size)
        _used.get({})[os.path.realpath(path)] = "reads"
        yield
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror or error}") from None


def read_text(path: Path) -> str:
    """Read a UTF-8 file, with or without a byte-order mark."""
    try:
        with reading(path):
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


@contextmanager
def all_or_none() -> Iterator[None]:
    """Keep the files that the block writes out of their places until the whole block has ended well."""
    held: dict[Path, Path] = {}
    token = _held.set(held)
    try:
        yield
        for target, scratch in held.items():
            try:
                scratch.replace(target)
            except OSError as error:
                raise InputError(f"cannot write {target}: {error.strerror}") from None
    finally:
        _held.reset(token)
        for scratch in held.values():
            scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended well."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{token_hex(4)}{target.suffix}"
    try:
        if use := _used.get({}).get(str(target)):
            raise InputError(f"cannot write {path}: that would overwrite a file that this command {use}")
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        if (held := _held.get(None)) is None:
            scratch.replace(target)
        else:
            held[target] = scratch
        _used.get({})[str(target)] = "has just written"
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    except UnicodeEncodeError:
        raise InputError(f"cannot write {path}: a name is not valid Unicode") from None
    finally:
        if _held.get({}).get(target) != scratch and os.path.exists(scratch):
            scratch.unlink()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with writing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")

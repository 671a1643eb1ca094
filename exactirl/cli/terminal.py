"""Messages and progress, on standard error."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import click

from exactirl.derivations.characters import printable

_ERASE = "\r\x1b[K"
_waiting: ContextVar[list[str]] = ContextVar("waiting")


def clear() -> None:
    """Remove the progress line, if one may be showing."""
    if sys.stderr.isatty():
        click.echo(_ERASE, err=True, nl=False)


def say(message: str) -> None:
    """Print one line to standard error, with any control characters of users' text made harmless."""
    clear()
    click.echo(printable(message), err=True)


def announce(message: str) -> None:
    """Say something about a written file, once it is in its place."""
    if (waiting := _waiting.get(None)) is None:
        say(message)
    else:
        waiting.append(message)


@contextmanager
def announcing_afterwards() -> Iterator[None]:
    """Hold back the block's announcements, and drop them if it fails."""
    waiting: list[str] = []
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    for message in waiting:
        say(message)


class ProgressLine:
    """Shows what long work is doing: in place on a terminal, and now and then in a log."""

    def __enter__(self) -> ProgressLine:
        self._start = time.monotonic()
        self._next = self._start + (0.7 if sys.stderr.isatty() else 3)
        return self

    def __exit__(self, *_: object) -> None:
        clear()

    def show(self, activity: str) -> None:
        if (now := time.monotonic()) < self._next:
            return
        line = printable(f"[{now - self._start:.0f} s] {activity}")
        if sys.stderr.isatty():
            click.echo(_ERASE + line[: shutil.get_terminal_size().columns - 1], err=True, nl=False)
        else:
            say(line)
        self._next = now + (0.1 if sys.stderr.isatty() else 5)

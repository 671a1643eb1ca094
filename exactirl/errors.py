"""The one family of exceptions, and the wording that their messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice

SET_VALUES = "give each parameter a value with --set NAME=VALUE"


class ExactIRLError(Exception):
    """The base of every error that exactirl raises on purpose."""

    exit_status = 2


class InputError(ExactIRLError, ValueError):
    """The input is wrong. The message names the place and the cause."""


class LimitError(InputError):
    """The input is past a stated limit of size or nesting."""


class NoDiscount(InputError):
    """The source of a model has no discount, and none was given."""


class UnknownName(InputError, KeyError):
    """No state, action, reward, key or the like has this name. `advice` replaces the guess at a name."""

    def __init__(self, kind: str, name: object, known: Iterable[str] = (), advice: str | None = None) -> None:
        super().__init__(kind, name, list(islice(known, 2000)), advice)

    def __str__(self) -> str:
        kind, name, known, advice = self.args
        folded = {other.casefold(): other for other in known}
        if advice:
            hint = advice
        elif close := get_close_matches(str(name).casefold()[:200], folded, n=1):
            hint = f"did you mean {quoted(folded[close[0]])}?"
        elif known:
            hint = f"choose from {listed(known, 24 if len(known) <= 24 else 12)}"
        else:
            hint = "there is none to choose from"
        return f"unknown {kind} {quoted(name)}; {hint}"


class Undecided(ExactIRLError):
    """The question is sound, but has no answer within the limits."""

    exit_status = 3


class CheckFailed(ExactIRLError):
    """An exact re-check of a claim, a step or a certificate came out false."""

    exit_status = 1


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise at(place, error) from None


def at(place: str, error: InputError) -> InputError:
    """Return `error` with `place` in front of its message."""
    return (type(error) if isinstance(error, LimitError | NoDiscount) else InputError)(f"{place}: {error}")


def needs_numbers(task: str) -> InputError:
    """Return the refusal of a task that has no symbolic answer."""
    return InputError(f"{task} needs numbers: {SET_VALUES}")


def quoted(name: object) -> str:
    """Quote users' text for a message: control characters escaped, and long text cut."""
    text = str(name)
    return repr(text if len(text) <= 60 else text[:57] + "…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote the first few names, and count the rest."""
    every = list(names)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + rest

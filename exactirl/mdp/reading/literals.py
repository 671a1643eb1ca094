"""Numbers as text: integers, decimals, percentages and quotients, exact as typed."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask, starts_of
from exactirl.algebra.vectors import Objects, Vector, objects
from exactirl.errors import InputError, LimitError, quoted
from exactirl.mdp.reading.columns import Column

MAX_DIGITS = 1_000_000
MAX_EXPONENT = 100_000
MAX_EXPANDED = 100_000_000
"""The sum of a model's exponents from 1,000 up: a few characters stand for that many digits."""

_BLOCK = 1 << 16
_SHORT = 600
"""Python's `int` reads this many digits under any setting, and FLINT reads more of them faster."""

_TO_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)
_TO_INTEGERS = bytes.maketrans(b"eE/,", b"    ")
_DECIMAL = re.compile(r"([-+]?+)(?=\.?\d)(\d*+)\.?+(\d*+)(?:[eE]([-+]?\d++))?", re.ASCII)
_LARGE_EXPONENT = re.compile(r"[eE][-+]?+0*+(\d{4,6})\b", re.ASCII)


def parse_rational(text: str) -> fmpq | None:
    """Read an integer, a decimal, a percentage or a quotient of two such. Return None for other text.

    >>> [parse_rational(text) for text in ("-1e-3", " 2 / 6", "12.5%", "two")]
    [-1/1000, 1/3, 1/8, None]
    """
    terms = parse_terms(text)
    return None if terms is None else fmpq(*terms)


def parse_terms(text: str) -> tuple[int, int] | None:
    """Return a numerator and a positive denominator, not in lowest terms."""
    if terms := _decimal_terms(text):
        return terms
    text = text.strip().replace("−", "-")
    top, slash, bottom = text.removesuffix("%").partition("/")
    above, below = _decimal_terms(top.strip()), _decimal_terms(bottom.strip()) if slash else (1, 1)
    if above is None or below is None:
        return None
    if not below[0]:
        raise InputError(f"{quoted(text)} divides by zero")
    sign = -1 if below[0] < 0 else 1
    return sign * above[0] * below[1], sign * below[0] * above[1] * (100 if text.endswith("%") else 1)


def _decimal_terms(text: str) -> tuple[int, int] | None:
    if not (match := _DECIMAL.fullmatch(text)):
        return None
    sign, whole, places, exponent = match.groups()
    if len(digits := whole + places) > MAX_DIGITS:
        raise LimitError(f"a number of {len(digits):,} digits is past the limit of {MAX_DIGITS:,}")
    shift = -len(places)
    if exponent:
        if len(exponent) > 12 or abs(int(exponent)) > MAX_EXPONENT:
            raise LimitError(f"the exponent of {quoted(text)} is past the limit of ±{MAX_EXPONENT:,}")
        shift += int(exponent)
    top = int(digits) if len(digits) < _SHORT else int(fmpz(digits))
    top = -top if sign == "-" else top
    return (top * _ten_to(shift), 1) if shift > 0 else (top, _ten_to(-shift))


@lru_cache(maxsize=512)
def _ten_to(exponent: int) -> int:
    return int(fmpz(10) ** exponent)


def in_blocks(numbers: Any) -> Iterator[Any]:
    """Yield slices of a long list of numbers, and report progress between them."""
    for start in range(0, len(numbers), _BLOCK):
        if start:
            progress.report(f"reading numbers: {start:,} of {len(numbers):,}")
        yield numbers[start : start + _BLOCK]


def plain_terms(texts: Sequence[str]) -> tuple[Mask, Objects, Objects]:
    """Read at once the texts that are short decimals or p/q. Return which those are, and their terms.

    The grammar is applied once to each *shape*, which is a text with its digits set to 0.

    >>> [part.tolist() for part in plain_terms(["-1.5e2", "5%", ".25", "1/3"])]
    [[True, False, True, True], [-150, 25, 1], [1, 100, 3]]
    """
    if (joined := ",".join(texts)).count(",") >= len(texts):
        joined = ",".join(text.replace(",", "?") for text in texts)
    shapes = Column.of(joined.encode("ascii", "replace").translate(_TO_SHAPE).decode().split(","))
    plain, places, raised, divided = np.array(list(map(_form, shapes.texts)))[shapes.codes].T
    if not (plain := plain > 0).all():
        joined = ",".join(compress(texts, plain.tolist()))
    places, raised, divided = places[plain], raised[plain] > 0, divided[plain] > 0
    integers = objects(list(map(int, joined.encode().translate(_TO_INTEGERS, b".").split())))
    bounds = starts_of(1 + raised + divided)
    shifts = -places
    shifts[raised] += integers[bounds[:-1][raised] + 1].astype(np.int64)
    tops, bottoms = _shifted(integers[bounds[:-1]], shifts)
    bottoms[divided] *= integers[bounds[1:][divided] - 1]
    plain[plain] = finite = bottoms.astype(bool)
    return plain, tops[finite], bottoms[finite]


def _form(shape: str) -> tuple[bool, int, bool, bool]:
    """Say whether a shape is plain, its decimal places, and whether it has an exponent and a divisor."""
    top, slash, bottom = shape.partition("/")
    match = _DECIMAL.fullmatch(top) if len(shape) < _SHORT and (bottom.isdigit() or not slash) else None
    if not match or (match[4] or "").count("0") > 3:
        return False, 0, False, False
    return True, len(match[3]), bool(match[4]), bool(slash)


def _shifted(tops: Objects, shifts: Indices) -> tuple[Objects, Objects]:
    """Return the terms of each `tops[k] * 10**shifts[k]`."""
    tens, up = objects([10**k for k in range(np.abs(shifts).max(initial=0) + 1)]), shifts > 0
    tops[up] *= tens[shifts[up]]
    return tops, tens[(-shifts).clip(min=0)]


def printed_floats(values: np.ndarray) -> tuple[Vector, Indices]:
    """Return the shortest decimals of finite floats of up to 64 bits, and how many digits each has.

    >>> printed_floats(np.array([-0.25, 3e-7, 1e16]))
    (Vector([-1/4, 3/10000000, 10000000000000000]), array([2, 1, 1]))
    """
    tops, shifts = np.concatenate([_printed(block) for block in in_blocks(values)], axis=1)
    while (round_ := (tops % 10 == 0) & (tops > 0)).any():
        tops, shifts = np.where(round_, tops // 10, tops), shifts + round_
    terms = _shifted(np.where(values < 0, -tops, tops).astype(object), shifts)
    return Vector.fractions(*terms), np.searchsorted(10 ** np.arange(18), tops, side="right")


def _printed(values: np.ndarray) -> Indices:
    """Print floats, and read all their digits and all their exponents at once, a column at a time."""
    texts = np.array(
        list(map(repr, values.tolist()) if values.itemsize == 8 else map(str, values)), dtype=bytes
    )
    tops, places, exponents = np.zeros((3, len(values)), dtype=np.int64)
    past_point, past_e, negative = np.zeros((3, len(values)), dtype=bool)
    for column in texts.view(np.uint8).reshape(len(values), -1).T.copy():
        digit = column - np.uint8(ord("0"))
        leading = (digit < 10) & ~past_e
        tops = np.where(leading, 10 * tops + digit, tops)
        exponents = np.where((digit < 10) & past_e, 10 * exponents + digit, exponents)
        places += leading & past_point
        negative |= past_e & (column == ord("-"))
        past_point |= column == ord(".")
        past_e |= column == ord("e")
    return np.stack([tops, np.where(negative, -exponents, exponents) - places])


def expansion(text: str) -> int:
    """Return the sum of the large exponents in a text, without reading the numbers."""
    return sum(exponent for exponent in map(int, _LARGE_EXPONENT.findall(text)) if exponent <= MAX_EXPONENT)

"""Find the short fractions that floats and rounded decimals stand for.

In bulk, floats only pick out the few numbers that may have one; each of those is then tested exactly.
"""

from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from exactirl.algebra.indices import Indices, Mask, owners
from exactirl.algebra.numbers.rationals import simplest_between
from exactirl.algebra.vectors import Objects, Vector, objects

SHORT = 10**6
"""The greatest denominator of a short reading."""

FLOAT_ODDS, _ROW_ODDS = 1000, 5


def short_reading(value: fmpq, tolerance: fmpq, odds: int) -> fmpq:
    """Return the fraction within `tolerance` if it is so short that chance gives one 1 time in `odds`."""
    reading = simplest_between(value - tolerance, value + tolerance)
    bottom = reading.denominator
    return reading if bottom <= SHORT and bottom**2 * tolerance * odds <= 1 else value


def may_be_short(values: Any, least: Any, most: Any, odds: int) -> Mask:
    """Guess, erring towards yes, which of these non-negative floats have a short reading.

    Each tolerance lies between `least` and `most`. A short reading is a convergent of the continued
    fraction by nearest integers.
    """
    found, places = np.zeros(len(values), dtype=bool), np.arange(len(values))
    rest, before, bottom = values, np.zeros(len(values)), np.ones(len(values))
    with np.errstate(all="ignore"):
        longest = 1.01 * np.minimum(SHORT, (odds * least) ** -0.5)
        slack = 1.1 * most + 1e-15 * values
        while len(places):
            short, scaled = np.abs(bottom) <= longest[places], values[places] * bottom
            near = np.abs(scaled - np.rint(scaled)) <= slack[places] * np.abs(bottom)
            found[places[short & near]] = True
            going = np.flatnonzero(short & ~near)
            places, rest, before, bottom = places[going], rest[going], before[going], bottom[going]
            rest = 1 / (rest - np.rint(rest))
            before, bottom = bottom, np.rint(rest) * bottom + before
    return found


@cache
def typed_digits(kind: Any) -> int:
    """A float that prints with more digits than this was made by arithmetic, and by no author."""
    return np.finfo(kind).precision - 2


def _decimal_form(value: fmpq) -> tuple[int, int] | None:
    """Return the number of significant digits and of places, for a decimal of up to 60 places."""
    scaled, rest = divmod(abs(value.numerator) * fmpz(10) ** 60, value.denominator)
    digits = str(scaled)
    return None if rest else (len(digits.rstrip("0")), 60 - len(digits) + len(digits.rstrip("0")))


def _unrounded(chance: fmpq, miss: fmpq) -> fmpq:
    """Return the short fraction that a long decimal was rounded from, if there is one."""
    form = _decimal_form(chance)
    if form is None or form[0] < 4:
        return chance
    return short_reading(chance, max(fmpq(1, 10 ** form[1]), miss) * fmpq(101, 100), _ROW_ODDS) or chance


def roundings(chances: Vector, misses: Vector, owner: Indices) -> tuple[Indices, Vector]:
    """Return the places of the probabilities that `_unrounded` may change, and what it makes of them."""
    guesses, least = np.ldexp(*chances.floats()), np.ldexp(*misses.floats())[owner]
    last_place = np.full(len(guesses), 1e-15)
    for places in range(14, 3, -1):
        scaled = guesses * 10.0**places
        last_place[np.abs(scaled - np.rint(scaled)) <= 1e-15 * scaled] = 10.0**-places
    picked = np.flatnonzero(may_be_short(guesses, least, np.maximum(least, last_place), _ROW_ODDS))
    chances, misses = chances[picked], misses[owner[picked]]
    keys = chances.classes() * len(picked) + misses.classes()
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    return picked, Vector.of(map(_unrounded, chances[first], misses[first], strict=True))[same]


def normalised(weights: Objects, starts: Indices) -> Vector:
    """Divide each row of integers by its sum."""
    tops, rows = objects(list(map(int, weights.tolist()))), owners(starts)
    tops //= np.gcd.reduceat(tops, starts[:-1])[rows]
    totals = np.add.reduceat(tops, starts[:-1])
    scales = Vector.fractions(np.ones(len(totals), dtype=object), totals)[rows]
    return Vector(tops * scales.tops, scales.bottom, scales.local)

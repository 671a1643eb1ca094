"""Guess fractions from their leading bits, by continued fractions. Callers confirm the guess exactly."""

import numpy as np
from flint import fmpq, fmpz

from exactirl.algebra.indices import Indices
from exactirl.algebra.numbers.rationals import magnitude
from exactirl.algebra.vectors import Integer, Objects, Vector, narrow

_WINDOW = 400
_MARGIN = 12


class Convergents:
    """The continued fraction of one number, carried on as more of its bits arrive.

    >>> Convergents().denominator((355 << 80) // 113, 80, 1)
    113
    """

    def __init__(self) -> None:
        self._tops, self._bottoms = (fmpz(1), fmpz(0)), (fmpz(0), fmpz(1))

    def denominator(self, top: Integer, bits: int, error: Integer) -> fmpz | None:
        """Return the denominator of a fraction within `error / 2**bits` of `top / 2**bits`.

        Every number has such fractions; only one far shorter than chance allows is returned.
        """
        (p0, p1), (q0, q1) = self._tops, self._bottoms
        e0, e1 = q0 * top - (p0 << bits), q1 * top - (p1 << bits)
        floor = fmpz(1) << (bits + error.bit_length()) // 2 + _MARGIN
        while abs(e1) >= floor:
            # Lehmer's method: Euclid's steps on the leading bits, applied to the long numbers at once.
            shift = max(min(e0.bit_length(), e1.bit_length()) - _WINDOW, 0)
            x, y = int(e0 >> shift), int(e1 >> shift)
            stop = min(max(int(floor >> shift), 1 << _WINDOW // 2 + 8 if shift else 1), abs(y))
            a, b, c, d = 1, 0, 0, 1
            while abs(y) >= stop:
                quotient, rest = divmod(x, y)
                x, y, a, b, c, d = y, rest, c, d, a - quotient * c, b - quotient * d
            e0, e1, p0, p1 = a * e0 + b * e1, c * e0 + d * e1, a * p0 + b * p1, c * p0 + d * p1
            q0, q1 = a * q0 + b * q1, c * q0 + d * q1
        self._tops, self._bottoms = (p0, p1), (q0, q1)
        return abs(q1) if abs(e1) <= abs(q1) * error < floor >> _MARGIN else None


def random_weights(size: int) -> Indices:
    """Return small fixed weights. A combination with them has nearly the vector's whole denominator."""
    return (np.arange(1, size + 1) ** 2 * 2654435761 >> 13) % 127 + 1


def over_denominator(tops: Objects, bits: int, error: Integer, denominator: fmpz) -> Vector | None:
    """Guess the fractions near `tops / 2**bits`, whose common denominator is a small multiple of this one."""
    spare = bits - denominator.bit_length() - error.bit_length()
    if spare < _MARGIN:
        return None
    # Each product is kept to `spare` bits after the point, where it is off by less than 2.
    products = np.fromiter(((denominator * top) >> (bits - spare) for top in tops), object, len(tops))
    parts, factor = products & ((fmpz(1) << spare) - 1), fmpz(1)
    for part in parts:
        if (part * factor + 2 * factor) % (fmpz(1) << spare) > 4 * factor:
            missing = Convergents().denominator(part * factor, spare, 2 * factor)
            if missing is None:
                return None
            factor *= missing
    whole = ((products if factor == 1 else products * factor) + (fmpz(1) << spare - 1)) >> spare
    bottom = narrow(denominator * factor)
    return Vector(np.frompyfunc(int, 1, 1)(whole) if type(bottom) is int else whole, bottom)


def short_fractions(near: Vector, radius: fmpq) -> Vector | None:
    """Guess a vector of short fractions within `radius` of `near`. With radius 0, that is `near`.

    >>> short_fractions(Vector.of([fmpq(1, 3), fmpq(-2, 7)]).floored(90), fmpq(1, 2**90))
    Vector([1/3, -2/7])
    """
    if not radius:
        return near
    bits = 2 - magnitude(radius)
    if bits < 2 * _MARGIN:
        return None
    tops, weights, error = near.floored(bits).tops, random_weights(len(near)), 16
    denominator = Convergents().denominator(tops @ weights.astype(object), bits, error * int(weights.sum()))
    return None if denominator is None else over_denominator(tops, bits, error, denominator)

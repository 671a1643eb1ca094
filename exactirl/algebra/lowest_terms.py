"""Write a vector's entries in lowest terms, without a long gcd for each."""

import math
from collections.abc import Callable
from functools import cache

from flint import fmpq, fmpz

from exactirl import progress
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Integer, Vector

_LONG = 2048
_BLOCK = 64


def written(vector: Vector, write: Callable[[Scalar], str]) -> list[str]:
    """Return each entry as `write` gives it, which for a fraction must be p/q.

    >>> written(Vector.of([6, 3**2000, 5 * 3**2001]) / 3**2001, str)[1:]
    ['1/3', '5']
    """
    if not vector.rational:
        return vector.mapped(write)
    if vector.local is not None or vector.bottom.bit_length() < _LONG:
        return _each_reduced(vector)
    bottom, strings = fmpz(vector.bottom), {0: "0"}

    @cache
    def ending(shared: fmpz) -> str:
        return "" if shared == bottom else f"/{bottom // shared}"

    distinct = [top for top in dict.fromkeys(vector.tops.tolist()) if top]
    for start in range(0, len(distinct), _BLOCK):
        progress.report(f"reducing fractions: {start:,} of {len(distinct):,}")
        block, product = distinct[start : start + _BLOCK], fmpz(1)
        for top in block:
            product = product * top % bottom
        # What any entry shares with the denominator divides this, which is mostly short.
        common = product.gcd(bottom)
        for top in block:
            shared = common.gcd(top)
            strings[top] = f"{top // shared}{ending(shared)}"
    return [strings[top] for top in vector.tops.tolist()]


def _each_reduced(vector: Vector) -> list[str]:
    @cache
    def text(top: Integer, bottom: Integer) -> str:
        if top.bit_length() > _LONG or bottom.bit_length() > _LONG:  # too long for Python's gcd and str
            return str(fmpq(top, bottom))
        shared = math.gcd(top, bottom)
        return str(top // shared) if shared == bottom else f"{top // shared}/{bottom // shared}"

    bottoms = [vector.bottom] * len(vector) if vector.local is None else vector.local * vector.bottom
    return list(map(text, vector.tops, bottoms))

"""Write a vector's entries in lowest terms, without a long gcd for each."""

import math
from collections.abc import Callable
from functools import cache

from flint import fmpq, fmpz

from exactirl import progress
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Integer, Vector, objects

_LONG = 2048
_BLOCK = 128


def written(vector: Vector, write: Callable[[Scalar], str]) -> list[str]:
    """Return each entry as `write` gives it, which for a fraction must be p/q.

    >>> written(Vector.of([6, 3**2000, 5 * 3**2001]) / 3**2001, str)[1:]
    ['1/3', '5']
    """
    if not vector.rational:
        return vector.mapped(write)
    if vector.local is not None or vector.bottom.bit_length() < _LONG:
        return _each_reduced(vector)
    whole, strings = fmpz(vector.bottom), {0: "0"}

    @cache
    def ending(cancelled: fmpz) -> str:
        return "" if cancelled == whole else f"/{whole // cancelled}"

    distinct = [top for top in dict.fromkeys(vector.tops.tolist()) if top]
    for start in range(0, len(distinct), _BLOCK):
        progress.report(f"reducing fractions: {start:,} of {len(distinct):,}")
        block = Vector(objects(keys := distinct[start : start + _BLOCK]), whole)
        if whole.gcd(sum(keys)).bit_length() > _LONG // 2:  # neighbours may need little of the denominator
            block = block.reduced()
        bottom, spare, product = fmpz(block.bottom), whole // block.bottom, fmpz(1)
        for top in block.tops:
            product = product * top % bottom
        # What any entry shares with the denominator divides this, which is mostly short.
        common = product.gcd(bottom)
        for key, top in zip(keys, block.tops, strict=True):
            shared = common.gcd(top)
            strings[key] = f"{top // shared}{ending(spare * shared)}"
    return [strings[top] for top in vector.tops.tolist()]


def _each_reduced(vector: Vector) -> list[str]:
    @cache
    def text(top: Integer, bottom: Integer) -> str:
        if top.bit_length() > _LONG or bottom.bit_length() > _LONG:  # too long for Python's gcd and str
            return str(fmpq(top, bottom))
        shared = math.gcd(top, bottom)
        return str(top // shared) if shared == bottom else f"{top // shared}/{bottom // shared}"

    bottoms = [vector.bottom] * len(vector) if vector.local is None else vector.local * vector.bottom
    return list(map(text, vector.tops, bottoms, strict=True))

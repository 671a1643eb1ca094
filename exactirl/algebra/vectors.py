"""Exact vectors, held as numerators over a shared denominator: a gcd per entry costs more than a solve."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask, numbered, reduce_segments
from exactirl.algebra.scalars import RATIONAL_TYPES, Scalar, sign

type Floats = NDArray[np.float64]
type Objects = NDArray[np.object_]
type Integer = Any
"""An `int` or an `fmpz`."""


class Vector:
    """An immutable vector whose entry i is `tops[i] / (bottom * local[i])`, not in lowest terms.

    `local` is None unless the denominators are so unrelated that a common one would be far longer than
    each. Over ℚ (`rational`) the tops are integers; over a larger field they are its elements.
    `*` and `/` take a scalar, or another vector entry by entry; `@` is the dot product.

    >>> x = Vector.of([fmpq(1, 2), 3])
    >>> 2 * x - x * x, x @ x
    (Vector([3/4, -3]), 37/4)
    """

    __slots__ = ("bottom", "local", "rational", "tops")

    def __init__(
        self, tops: Objects, bottom: Integer = 1, local: Objects | None = None, rational: bool = True
    ) -> None:
        self.tops, self.bottom, self.local, self.rational = tops, bottom, local, rational

    @staticmethod
    def of(scalars: Iterable[Scalar]) -> Vector:
        """Make a vector of integers, `fmpq`s or field elements."""
        entries = list(scalars)
        if not set(map(type, entries)).issubset(RATIONAL_TYPES):
            return Vector(objects(entries), rational=False)
        tops = objects([int(entry.numerator) for entry in entries])
        return Vector.fractions(tops, objects([int(entry.denominator) for entry in entries]))

    @staticmethod
    def fractions(tops: Objects, bottoms: Objects) -> Vector:
        """Make a vector from integer numerators and positive denominators."""
        counts = Counter(bottoms.tolist())
        if len(counts) == 1:
            return Vector(tops, narrow(bottoms[0]))
        budget = 128 + 2 * sum(bottom.bit_length() * n for bottom, n in counts.items()) // max(len(tops), 1)
        common = fmpz(1)
        for bottom in counts:
            common = common.lcm(bottom)
            if common.bit_length() > budget:
                return Vector(tops, 1, bottoms)
        return Vector(tops * (narrow(common) // bottoms), narrow(common))

    @staticmethod
    def integers(values: NDArray[Any]) -> Vector:
        """Make a vector from a NumPy array of integers or booleans."""
        return Vector(values.astype(np.int64).astype(object))

    @staticmethod
    def zeros(size: int) -> Vector:
        return Vector(np.zeros(size, dtype=object))

    @staticmethod
    def full(size: int, scalar: Scalar) -> Vector:
        tops, rational = np.empty(size, dtype=object), isinstance(scalar, RATIONAL_TYPES)
        tops.fill(narrow(scalar.numerator) if rational else scalar)
        return Vector(tops, narrow(scalar.denominator) if rational else 1, None, rational)

    @staticmethod
    def sparse(size: int, entries: dict[int, Scalar]) -> Vector:
        """Make a vector that is 0 but for the given entries."""
        return Vector.of(entries.values()).placed(np.fromiter(entries, np.int64, len(entries)), size)

    @staticmethod
    def near(guess: Floats, exponent: int = 0) -> Vector:
        """Round `guess * 2**exponent` to 62 bits of its largest entry."""
        shift = 62 - math.frexp(np.abs(guess).max(initial=0))[1]
        return Vector.integers(np.rint(np.ldexp(guess, shift))) * fmpq(2) ** (exponent - shift)

    @staticmethod
    def joined(parts: Sequence[Vector]) -> Vector:
        """Concatenate vectors."""
        bottom = parts[0].bottom
        for part in parts:
            bottom = bottom if part.bottom == bottom else narrow(fmpz(bottom).lcm(part.bottom))
        tops = np.concatenate([_scaled(part.tops, bottom // part.bottom) for part in parts])
        ragged = any(part.local is not None for part in parts)
        local = np.concatenate([part._locals() for part in parts]) if ragged else None
        return Vector(tops, bottom, local, all(part.rational for part in parts))

    def __len__(self) -> int:
        return len(self.tops)

    @overload
    def __getitem__(self, where: int | np.integer) -> Scalar: ...

    @overload
    def __getitem__(self, where: Indices | Mask | slice) -> Vector: ...

    def __getitem__(self, where: Any) -> Any:
        local = None if self.local is None else self.local[where]
        if type(where) is np.ndarray or type(where) is slice:
            return Vector(self.tops[where], self.bottom, local, self.rational)
        bottom = self.bottom if local is None else self.bottom * local
        return fmpq(self.tops[where], bottom) if self.rational else self.tops[where] / fmpq(bottom)

    def __iter__(self) -> Iterator[Scalar]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"Vector({list(self)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vector) and len(self) == len(other) and (self - other).is_zero()

    def __neg__(self) -> Vector:
        return Vector(-self.tops, self.bottom, self.local, self.rational)

    def __abs__(self) -> Vector:
        return Vector(np.abs(self.tops), self.bottom, self.local, self.rational)

    def __add__(self, other: Vector) -> Vector:
        return self._combined(other, np.add)

    def __sub__(self, other: Vector) -> Vector:
        return self._combined(other, np.subtract)

    def _combined(self, other: Vector, operation: np.ufunc) -> Vector:
        left, right, bottom, local = self.tops, other.tops, self.bottom, self.local
        if bottom != other.bottom:
            shared = narrow(fmpz(bottom).gcd(other.bottom))
            left, right = _scaled(left, other.bottom // shared), _scaled(right, bottom // shared)
            bottom = bottom // shared * other.bottom
        if other.local is None:
            right = right if local is None else right * local
        elif local is None:
            left, local = left * other.local, other.local
        elif not np.array_equal(local, other.local):
            common = np.gcd(local, other.local)
            missing = other.local // common
            left, right, local = left * missing, right * (local // common), local * missing
        return Vector(operation(left, right), bottom, local, self.rational and other.rational)

    def __mul__(self, other: Vector | Scalar) -> Vector:
        if isinstance(other, Vector):
            ragged = self.local is not None or other.local is not None
            local = self._locals() * other._locals() if ragged else None
            rational = self.rational and other.rational
            return Vector(self.tops * other.tops, self.bottom * other.bottom, local, rational)
        if isinstance(other, RATIONAL_TYPES):
            tops = _scaled(self.tops, narrow(other.numerator))
            return Vector(tops, self.bottom * narrow(other.denominator), self.local, self.rational)
        return Vector(self.tops * other, self.bottom, self.local, False)

    __rmul__ = __mul__

    def __truediv__(self, other: Vector | Scalar) -> Vector:
        return self * (other.reciprocal() if isinstance(other, Vector) else fmpq(1) / other)

    def __matmul__(self, other: Vector) -> Scalar:
        if self.local is None and other.local is None and self.rational and other.rational:
            return fmpq(self.tops.dot(other.tops), self.bottom * other.bottom)
        return (self * other).sum()

    def reciprocal(self) -> Vector:
        if not self.rational:
            return Vector.of(1 / entry for entry in self)
        if not self.nonzero().all():
            raise ZeroDivisionError("an entry is 0")
        tops = self.signs().astype(object) * self._locals() * self.bottom
        return Vector.fractions(tops, np.abs(self.tops))

    def _locals(self) -> Objects:
        return np.ones(len(self), dtype=object) if self.local is None else self.local

    def nonzero(self) -> Mask:
        return self.tops.astype(bool)

    def is_zero(self) -> bool:
        return not any(self.tops.tolist())

    def signs(self) -> Indices:
        if self.rational:
            return (self.tops > 0).astype(np.int64) - (self.tops < 0)
        return np.fromiter(map(sign, self.tops), np.int64, len(self))

    def at_least(self, bound: fmpq) -> Mask:
        """Return which entries of a rational vector are at least `bound`."""
        scaled = bound * self.bottom
        if self.local is None:
            return self.tops >= narrow(scaled.ceil())
        return self.tops * narrow(scaled.denominator) >= self.local * narrow(scaled.numerator)

    def classes(self) -> Indices:
        """Number the entries 0, 1, … so that equal entries get equal numbers."""
        if self.local is None:
            return numbered(self.tops.tolist())
        if not self.rational:
            return numbered(list(self))
        shared = np.gcd(self.tops, self.local)  # pairs of integers hash far faster than fractions
        return numbered(
            list(zip((self.tops // shared).tolist(), (self.local // shared).tolist(), strict=True))
        )

    def mapped(self, function: Callable[[Scalar], Any]) -> list[Any]:
        """Apply a function to every entry. Each distinct one is put in lowest terms once."""
        _, first, place = np.unique(self.classes(), return_index=True, return_inverse=True)
        images: list[Any] = []
        for index in first.tolist():
            if len(images) % 256 == 255:
                progress.report(f"reducing fractions: {len(images):,} of {len(first):,}")
            images.append(function(self[index]))
        return objects(images)[place].tolist()

    def sum(self) -> Scalar:
        if self.local is None:
            return self.sums(np.array([0, len(self)]))[0]
        groups: dict[Integer, Scalar] = defaultdict(int)
        for top, local in zip(self.tops.tolist(), self.local.tolist(), strict=True):
            groups[local] += top
        # Adding in pairs keeps the cost near-linear when the denominators multiply.
        terms = [top / fmpq(local) for local, top in groups.items()] or [fmpq(0)]
        while len(terms) > 1:
            terms = [sum(terms[index : index + 2]) for index in range(0, len(terms), 2)]
        return terms[0] / self.bottom

    def sums(self, starts: Indices) -> Vector:
        """Return the sum of each segment `starts[k]:starts[k + 1]`; an empty one gives 0."""
        return self._by_segment(np.add, starts)

    def maxima(self, starts: Indices) -> Vector:
        """Return the greatest entry of each segment; an empty one gives 0."""
        return self._by_segment(np.maximum, starts)

    def _by_segment(self, operation: np.ufunc, starts: Indices) -> Vector:
        tops, local = self.aligned(starts)
        return Vector(reduce_segments(operation, tops, starts, 0), self.bottom, local, self.rational)

    def aligned(self, starts: Indices) -> tuple[Objects, Objects | None]:
        """Return tops over one local denominator for each segment, and those denominators."""
        if self.local is None:
            return self.tops, None
        counts = starts[1:] - starts[:-1]
        if counts.all() and np.array_equal((local := self.local[starts[:-1]]).repeat(counts), self.local):
            return self.tops, local
        local = reduce_segments(np.lcm, self.local, starts, 1)
        return self.tops * (local.repeat(counts) // self.local), local

    def placed(self, indices: Indices, size: int) -> Vector:
        """Return a vector of `size` zeros with these entries at distinct `indices`."""
        tops, local = np.zeros(size, dtype=object), None
        tops[indices] = self.tops
        if self.local is not None:
            local = np.ones(size, dtype=object)
            local[indices] = self.local
        return Vector(tops, self.bottom, local, self.rational)

    def reduced(self) -> Vector:
        """Return the same vector with common factors cancelled."""
        if not self.rational:
            return Vector.of(self)
        if self.local is not None:
            shared = np.gcd(self.tops, self.local)
            return Vector.fractions(self.tops // shared, self.local // shared) / self.bottom
        common, rest = fmpz(self.bottom), self.tops
        while len(rest):  # the sum mostly shares no more than all do, so one round is usual
            if (common := common.gcd(rest[0])) == 1 or (common := common.gcd(rest.sum())) == 1:
                return self
            rest = rest[(rest % narrow(common)).astype(bool)]
        return Vector(self.tops // narrow(common), narrow(self.bottom // common))

    def flattened(self) -> Vector:
        """Return the same vector over one denominator, however long."""
        if self.local is None:
            return self
        common = math.lcm(*set(self.local.tolist()))
        return Vector(self.tops * (common // self.local), self.bottom * narrow(common), None, self.rational)

    def floored(self, bits: int) -> Vector:
        """Round every entry of a rational vector down to a multiple of 2⁻ᵇⁱᵗˢ."""
        bottoms = self.bottom if self.local is None else self.local * self.bottom
        return Vector((self.tops << bits) // bottoms, 1 << bits)

    def _coarse(self) -> Vector:
        """Drop the local denominators, at a relative error of 2⁻⁶⁴ towards −∞."""
        if self.local is None:
            return self
        bits = self.local.max(initial=1).bit_length() + 64
        return Vector((self.tops << bits) // self.local, self.bottom << bits)

    def bound(self) -> fmpq:
        """Return a short number that is at least every |entry| of a rational vector, and barely more."""
        coarse = self._coarse()
        top = _largest(coarse.tops)
        shift = 64 + coarse.bottom.bit_length() - top.bit_length()
        if self.local is not None and top:
            top += 1
        return _ceiling(top, coarse.bottom, shift)

    def floats(self) -> tuple[Floats, int]:
        """Guess a rational vector as `(f, e)`, meaning `f * 2**e`, with the largest |f| near 1."""
        try:
            coarse, tops, excess = self, self.tops.astype(float), 0
            if self.local is not None:
                tops /= self.local.astype(float)
        except OverflowError:
            coarse = self._coarse()
            excess = max(_largest(coarse.tops).bit_length() - 1000, 0)
            tops = (coarse.tops >> excess).astype(float)
        top_bits, bottom_bits = math.frexp(np.abs(tops).max(initial=0))[1], coarse.bottom.bit_length()
        bottom = int((coarse.bottom << 64) >> bottom_bits) / 2.0**64
        return np.ldexp(tops, -top_bits) / bottom, top_bits + excess - bottom_bits

    def pivot(self) -> int:
        """Return the place of a non-zero entry if there is one; over ℚ, about the largest."""
        return int((np.abs(self.floats()[0]) if self.rational else self.nonzero()).argmax())


def objects(items: Sequence[Any]) -> Objects:
    """Put Python objects in an array without letting NumPy look inside them."""
    return np.fromiter(items, dtype=object, count=len(items))


def narrow(integer: Integer) -> Integer:
    """Pick the faster type: Python's integers win when short, and FLINT's when long."""
    return int(integer) if integer.bit_length() < 1024 else fmpz(integer)


def _scaled(tops: Objects, factor: Integer) -> Objects:
    return tops if factor == 1 else tops * factor


def _largest(tops: Objects) -> Integer:
    return max(tops.max(initial=0), -tops.min(initial=0))


def _ceiling(top: Integer, bottom: Integer, bits: int) -> fmpq:
    """Round `top / bottom` up to a multiple of 2⁻ᵇⁱᵗˢ."""
    return -(-(top << max(bits, 0)) // (bottom << max(-bits, 0))) / fmpq(2) ** bits

"""Real roots of polynomials over ℚ, isolated by Descartes' rule of signs and held exactly."""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt
from typing import Any

from flint import arb, ctx, fmpq, fmpq_poly, fmpz, fmpz_poly

from exactirl.algebra.numbers.rationals import simplest_between
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import sign
from exactirl.algebra.symbolic.formulas import power_text, sum_text
from exactirl.errors import Undecided

type Point = Any
"""A real algebraic number: an `fmpq`, or an `Algebraic` if it is irrational."""

MAX_WORK = 500_000_000
"""Bits that the bisection for one polynomial may go through."""

_SHIFT, _ZERO = fmpz_poly([1, 1]), fmpz(0)
_GRID = 1 << 28


class Algebraic(Real):
    """An irrational algebraic number. Equality and order are exact.

    >>> real_roots(fmpz_poly([-1, 1, 1]), fmpq(0)) + real_roots(fmpz_poly([-1, -1, 0, 1]))
    [(-1 + sqrt(5))/2, CRootOf(x**3 - x - 1, 0)]
    """

    def __init__(self, polynomial: fmpz_poly, low: fmpq, high: fmpq) -> None:
        """Take the only root between the bounds. The polynomial is one that FLINT's `factor` gave."""
        self.polynomial = polynomial
        self._bounds = low, high
        self.sign_below = sign(polynomial(low))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.polynomial.coeffs(), *self._bounds)

    def bounds(self, bits: int) -> tuple[fmpq, fmpq]:
        """Return rationals on either side, at most 2^−bits apart, by quadratic interval refinement."""
        low, high = self._bounds
        at, grid, width = self.polynomial, 1, fmpq(1, 1 << bits)
        while high - low > width:
            # The secant picks one of 2^grid parts. While it picks well, the digits double.
            grid = min(grid, ((high - low) / width).ceil().bit_length())
            step, start = (high - low) / (1 << grid), at(low)
            left = low + step * (start * (1 << grid) / (start - at(high))).floor()
            if sign(at(left)) != self.sign_below:
                high, grid = left, max(1, grid // 2)
            elif sign(at(left + step)) == self.sign_below:
                low, grid = left + step, max(1, grid // 2)
            else:
                low, high, grid = left, left + step, 2 * grid
        self._bounds = low, high
        return low, high

    def ball(self) -> arb:
        low, high = self.bounds(ctx.prec)
        return arb(low).union(arb(high))

    def compare(self, other: Real | fmpq) -> int:
        if isinstance(other, Real) and (value := other.rational()) is not None:
            other = value
        low, high = self._bounds
        if isinstance(other, fmpq):
            if low < other < high:
                return sign(self.polynomial(other)) * self.sign_below
            return 1 if other <= low else -1
        if other.compare(low) <= 0:
            return 1
        if other.compare(high) >= 0:
            return -1
        return 0 if _is_root(other, self.polynomial) else super().compare(other)

    @cached_property
    def index(self) -> int:
        """The number of smaller real roots of the minimal polynomial."""
        found = _isolate(self.polynomial, -(fmpq(2) ** _root_bits(self.polynomial)), _outer(self, 1))
        return sum(self > Algebraic(self.polynomial, *bounds) for bounds in found)

    def __str__(self) -> str:
        return self._text

    def _sympy_(self) -> Any:
        return self._expression

    @cached_property
    def _expression(self) -> Any:
        return super()._sympy_()

    @cached_property
    def _text(self) -> str:
        coefficients = self.polynomial.coeffs()
        degree, last = len(coefficients) - 1, coefficients[-1]
        if degree == 2:
            return _quadratic(self.polynomial, larger=self.sign_below < 0)
        if not any(coefficients[1:-1]):
            base = abs(fmpq(coefficients[0], last))
            return f"{'-' * (self < 0)}{base if base.q == 1 else f'({base})'}**(1/{degree})"
        terms = [(c, power_text("x", k)) for k, c in enumerate(coefficients) if c]
        return f"CRootOf({sum_text(terms[::-1])}, {self.index})"


def _restore(coefficients: list[fmpz], low: fmpq, high: fmpq) -> Algebraic:
    return Algebraic(fmpz_poly(coefficients), low, high)


def _is_root(number: Real, polynomial: fmpz_poly) -> bool:
    return isinstance(number, Algebraic) and number.polynomial == polynomial


def _quadratic(polynomial: fmpz_poly, larger: bool) -> str:
    c, b, a = polynomial.coeffs()
    outside, inside = fmpz(1), b * b - 4 * a * c
    for factor in range(2, min(isqrt(int(inside)), 1000) + 1):
        while inside % factor**2 == 0:
            outside, inside = outside * factor, inside // factor**2
    common = outside.gcd(b).gcd(2 * a)
    terms = [(-b // common, ""), ((outside if larger else -outside) // common, f"sqrt({inside})")]
    top, bottom = sum_text(terms if b else terms[1:]), 2 * a // common
    return top if bottom == 1 else f"({top})/{bottom}" if b else f"{top}/{bottom}"


def real_roots(polynomial: fmpz_poly, low: Point = None, high: Point = None) -> list[Point]:
    """Return the distinct roots strictly between `low` and `high` (`None` is infinite), in order."""
    if polynomial.degree() < 1:
        return []
    reach = fmpq(2) ** _root_bits(polynomial)
    left = -reach if low is None else _outer(low, -1)
    right = reach if high is None else _outer(high, 1)
    if left >= right or not _unit_changes(_on_unit_interval(polynomial, left, right)):
        return []
    roots: list[Point] = []
    for factor, _ in polynomial.factor()[1]:
        if factor.degree() == 1:
            roots.append(fmpq(-factor[0], factor[1]))
        else:
            roots += (Algebraic(factor, *bounds) for bounds in _isolate(factor, left, right))
    return sorted(root for root in roots if (low is None or low < root) and (high is None or root < high))


def _root_bits(polynomial: fmpz_poly) -> int:
    """Every root is smaller than 2 to this power, by Fujiwara's bound."""
    last, *rest = (c.bit_length() for c in reversed(polynomial.coeffs()))
    return 2 + max(0, *((bits - last + 1) // k for k, bits in enumerate(rest, 1)))


def _outer(point: Point, side: int) -> fmpq:
    """A short rational at the point, or just to one side of it."""
    if not isinstance(point, Algebraic):
        return fmpq(point)
    low, high = point.bounds(20)
    return fmpq((low * 2**20).floor() if side < 0 else (high * 2**20).ceil(), 2**20)


def _on_unit_interval(polynomial: fmpz_poly, low: fmpq, high: fmpq) -> fmpz_poly:
    return fmpq_poly(polynomial)(fmpq_poly([low, high - low])).numer()


def sign_changes(polynomial: fmpz_poly) -> int:
    """Return Descartes' bound on the number of positive roots. It is exact when it is 0 or 1."""
    signs = bytes([c > _ZERO for c in polynomial.coeffs() if c])
    return signs.count(b"\0\1") + signs.count(b"\1\0")


def _unit_changes(polynomial: fmpz_poly) -> int:
    """The same bound for the roots in (0, 1)."""
    return sign_changes(fmpz_poly(polynomial.coeffs()[::-1])(_SHIFT))


def _isolate(irreducible: fmpz_poly, low: fmpq, high: fmpq) -> Iterator[tuple[fmpq, fmpq]]:
    pending = [(_on_unit_interval(irreducible, low, high), low, high)]
    work = 0
    while pending:
        scaled, low, high = pending.pop()
        work += scaled.degree() * scaled.height_bits()
        if work > MAX_WORK:
            raise Undecided(
                f"the roots of a polynomial of degree {scaled.degree()} lie too close to separate"
            )
        changes = _unit_changes(scaled)
        if changes == 1:
            yield low, high
        elif changes:
            degree, middle = scaled.degree(), (low + high) / 2
            half = fmpz_poly([c << (degree - k) for k, c in enumerate(scaled.coeffs())])
            pending += (half(_SHIFT), middle, high), (half, low, middle)


def grid_place(point: Point) -> int:
    """Return the number of the step that holds a point, in a fine grid on [0, 1)."""
    low = point.bounds(_GRID.bit_length())[0] if isinstance(point, Algebraic) else point
    place = int((low * _GRID).floor())
    return place + (point >= fmpq(place + 1, _GRID))


def next_root(polynomial: fmpz_poly, changes: int, point: Point, place: int) -> Iterator[tuple[int, Point]]:
    """Close in on the first root in (`point`, 1), for as long as the caller cares, by steps of the grid.

    Yield (k, None) when it is not before step k, and at last (k, root) if there is one. The polynomial is
    negative just above the point, whose `grid_place` is `place`. Descartes' bound for (0, 1) is `changes`.
    """
    left, width = 0, _GRID
    while left < _GRID:
        if left + width > place:
            if left > place:
                yield left, None
            low, high = fmpq(left, _GRID), fmpq(left + width, _GRID)
            if width == 1:
                roots = [low] * (not polynomial(low)) + real_roots(polynomial, low, high)
                if later := [root for root in roots if root > point]:
                    yield left, later[0]
                    return
            else:
                count = changes if width == _GRID else _unit_changes(_on_unit_interval(polynomial, low, high))
                end = polynomial(high)
                if not polynomial(low) or count > 1 or (count and not end):
                    width //= 2
                    continue
                while count and end > 0 and width > 1:  # one simple root, so values show its half
                    width //= 2
                    if polynomial(fmpq(left + width, _GRID)) <= 0:
                        left += width
                        if left > place:
                            yield left, None
                if width == 1:
                    continue
        left += width
        width = left & -left


def between(low: Point, high: Point) -> fmpq:
    """Return a short fraction strictly between two points, of which `low` is the smaller."""
    bits = 32
    while True:
        left = low.bounds(bits)[1] if isinstance(low, Algebraic) else low
        right = high.bounds(bits)[0] if isinstance(high, Algebraic) else high
        if left is None:
            left = fmpq(-1) if right is None else -abs(right) - 2
        if right is None:
            right = abs(left) + 2
        if left < right:
            return simplest_between(left, right)
        bits *= 2

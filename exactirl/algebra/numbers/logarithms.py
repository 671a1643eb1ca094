"""Rational combinations of 1 and logarithms of positive rationals, with decidable equality.

Logarithms of pairwise coprime integers above 1 are independent over ℚ, and by Lindemann's theorem no
non-zero combination of them is rational. Greatest common divisors give such a base: nothing is factored.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import arb, fmpq, fmpz

from exactirl.algebra.numbers.reals import Real
from exactirl.errors import InputError, LimitError

MAX_POWER_BITS = 1 << 24


class LogSum(Real):
    """The number `constant` + Σ q·log n over the `terms` {n: q}, for integers n > 1.

    Sums, differences and rational multiples stay exact, and so do all comparisons.

    >>> x = log(fmpq(3, 4)) / 2 + 1
    >>> x, x.decimal(6), log(6) - log(2) == log(3), (2 * log(fmpq(2, 3))).exp()
    (1 + log(3/4)/2, '0.856159', True, 4/9)
    """

    def __init__(self, constant: fmpq | int = 0, terms: Mapping[fmpz, fmpq] | None = None) -> None:
        self.constant = fmpq(constant)
        self.terms = {n: q for n, q in (terms or {}).items() if q and n != 1}

    @cached_property
    def independent(self) -> dict[fmpz, fmpq]:
        """The terms over a coprime base. There are none exactly when the number is rational."""
        return over_coprime_base(self.terms.items())

    def rational(self) -> fmpq | None:
        return None if self.independent else self.constant

    def ball(self) -> arb:
        return sum((arb(n).log() * q for n, q in self.independent.items()), arb(self.constant))

    def compare(self, other: Real | fmpq) -> int:
        return (self - other).compare(fmpq(0)) if isinstance(other, LogSum) else super().compare(other)

    def exp(self) -> fmpq | None:
        """Return e to this power if that is rational, and else None."""
        if self.constant:
            return None
        if sum(abs(q) * n.bit_length() for n, q in self.independent.items()) > MAX_POWER_BITS:
            raise LimitError(f"the exponential of this number is past the limit of {MAX_POWER_BITS:,} bits")
        product = fmpq(1)
        for n, q in self.independent.items():
            if q.denominator > n.bit_length() or (root := n.root(int(q.denominator))) ** q.denominator != n:
                return None
            product *= fmpq(root) ** int(q.numerator)
        return product

    def __add__(self, other: Any) -> LogSum:
        if not isinstance(other, LogSum):
            shift = _fraction(other)
            return NotImplemented if shift is None else LogSum(self.constant + shift, self.terms)
        terms = self.terms | {n: self.terms.get(n, 0) + q for n, q in other.terms.items()}
        return LogSum(self.constant + other.constant, terms)

    def __mul__(self, other: Any) -> LogSum:
        if (factor := _fraction(other)) is None:
            return NotImplemented
        return LogSum(self.constant * factor, {n: q * factor for n, q in self.terms.items()})

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> LogSum:
        divisor = _fraction(other)
        return NotImplemented if divisor is None else self * (1 / divisor)

    def __neg__(self) -> LogSum:
        return self * -1

    def __abs__(self) -> LogSum:
        return -self if self < 0 else self

    def __sub__(self, other: Any) -> LogSum:
        return self + -other

    def __rsub__(self, other: Any) -> LogSum:
        return -self + other

    def __str__(self) -> str:
        # Terms whose coefficients agree up to sign share one logarithm, as in log(3/4).
        arguments: dict[fmpq, fmpq] = {}
        for n, q in sorted(self.terms.items() if self.independent else ()):
            arguments[abs(q)] = arguments.get(abs(q), 1) * (fmpq(n) if q > 0 else fmpq(1, n))
        parts = [str(self.constant)] if self.constant or not arguments else []
        for q, argument in arguments.items():
            before = "" if q.numerator == 1 else f"{q.numerator}*"
            after = "" if q.denominator == 1 else f"/{q.denominator}"
            if argument.numerator == 1:
                before, argument = f"-{before}", 1 / argument
            parts.append(f"{before}log({argument}){after}")
        return " + ".join(parts).replace("+ -", "- ")


def log(number: fmpq | fmpz | int | Fraction) -> LogSum:
    """Return the natural logarithm of a positive rational."""
    value = _fraction(number)
    if value is None or value <= 0:
        raise InputError("only a positive rational has an exact logarithm")
    return LogSum(0, {value.numerator: fmpq(1)} | {value.denominator: fmpq(-1)})


def over_coprime_base(terms: Iterable[tuple[fmpz, fmpq]]) -> dict[fmpz, fmpq]:
    """Rewrite Σ q·log n over pairwise coprime integers, without the terms that vanish.

    >>> sorted(over_coprime_base([(fmpz(12), fmpq(1)), (fmpz(18), fmpq(-2))]).items())
    [(3, -3)]
    """
    base: dict[fmpz, fmpq] = {}
    pending = list(terms)
    while pending:
        n, q = pending.pop()
        if n == 1 or not q:
            continue
        m = next((m for m in base if m.gcd(n) != 1), None)
        if m is None:
            base[n] = q
            continue
        shared, p = m.gcd(n), base.pop(m)
        (m_rest, j), (n_rest, k) = _remove(m, shared), _remove(n, shared)
        pending += [(m_rest, p), (n_rest, q), (shared, j * p + k * q)]
    return base


def coordinates(numbers: Iterable[LogSum | fmpq]) -> list[list[fmpq]]:
    """Return the numbers' rational parts, and then their coefficients on each of some independent logarithms.

    A linear equation with rational coefficients holds of the numbers exactly when it holds of every row.

    >>> coordinates([log(4) + 1, log(2), fmpq(3)])
    [[1, 0, 3], [2, 1, 0]]
    """
    sums = [LogSum() + number for number in numbers]
    integers = {n for number in sums for n in number.terms}
    rows = [[number.constant for number in sums]]
    for factor in over_coprime_base((n, fmpq(1)) for n in integers):
        powers = {n: _remove(n, factor)[1] for n in integers}
        rows.append([sum((q * powers[n] for n, q in number.terms.items()), fmpq(0)) for number in sums])
    return rows


def _remove(n: fmpz, factor: fmpz) -> tuple[fmpz, int]:
    """Divide by a factor as often as it goes, by squaring; return what is left, and the count."""
    if n % factor:
        return n, 0
    rest, count = _remove(n // factor, factor * factor)
    return (rest, 2 * count + 1) if rest % factor else (rest // factor, 2 * count + 2)


def _fraction(number: Any) -> fmpq | None:
    if isinstance(number, fmpq | fmpz | int | Fraction):
        return fmpq(number.numerator, number.denominator)
    return number.rational() if isinstance(number, Real) else None

"""The exact arithmetic that checks a step: any scalars, their square roots, and matrices of these.

A matrix is a tuple of rows. A value that is not known is None.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import count
from typing import Any

from flint import fmpq, fmpz
lazy from sympy import sympify

from exactirl.algebra.numbers.rationals import rational_root
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import sign as scalar_sign
from exactirl.algebra.symbolic.number_fields import AlgebraicElement
from exactirl.derivations.numerals import exact, is_sympy
from exactirl.errors import CheckFailed, Undecided

type Value = Any
type Operation = Callable[[Any, Any], Any]

_levels = count(1)


class Surd:
    """a + b√d, where a, b and d hold only roots that were taken earlier, at a lower `level`.

    d may be a square in disguise, so equality is decided by squaring and never by comparing a and b.
    """

    def __init__(self, a: Value, b: Value, d: Value, level: int) -> None:
        self.a, self.b, self.d, self.level = a, b, d, level

    def norm(self) -> Value:
        """Return a² − b²d."""
        return subtract(multiply(self.a, self.a), multiply(multiply(self.b, self.b), self.d))


def _split(x: Value, y: Value) -> tuple[Surd, Value, Value, Value, Value]:
    """Write both numbers over the latest root that either holds."""
    top = max((z for z in (x, y) if isinstance(z, Surd)), key=lambda z: z.level)
    (a, b), (c, e) = ((z.a, z.b) if getattr(z, "level", 0) == top.level else (z, fmpq(0)) for z in (x, y))
    return top, a, b, c, e


def _over(root: Surd, a: Value, b: Value) -> Value:
    return a if not isinstance(b, Surd) and is_zero(b) else Surd(a, b, root.d, root.level)


def _scalar(operation: Operation, x: Value, y: Value) -> Value:
    if is_sympy(x) or is_sympy(y):
        x, y = (
            z if is_sympy(z) else z.public() if hasattr(z, "public") else sympify(exact(z)) for z in (x, y)
        )
    return operation(x, y)


def _entrywise(operation: Operation, x: Value, y: Value) -> Value:
    if not (isinstance(x, tuple) and isinstance(y, tuple) and list(map(len, x)) == list(map(len, y))):
        raise CheckFailed("a step adds or compares things of different shapes")
    return tuple(tuple(map(operation, left, right, strict=True)) for left, right in zip(x, y, strict=True))


def add(x: Value, y: Value) -> Value:
    if isinstance(x, tuple) or isinstance(y, tuple):
        return _entrywise(add, x, y)
    if isinstance(x, Surd) or isinstance(y, Surd):
        root, a, b, c, e = _split(x, y)
        return _over(root, add(a, c), add(b, e))
    return _scalar(operator.add, x, y)


def total(*terms: Value) -> Value:
    """Return the sum. Fractions are cancelled once, at the end: with long ones, that is all the cost."""
    if len(terms) < 3 or not all(isinstance(term, fmpq) for term in terms):
        return reduce(add, terms) if terms else fmpq(0)
    top, bottom = fmpz(0), fmpz(1)
    for term in terms:
        shared = bottom.gcd(own := term.denominator)
        missing = own // shared
        top, bottom = top * missing + term.numerator * (bottom // shared), bottom * missing
    return fmpq(top, bottom)


def negate(x: Value) -> Value:
    return multiply(fmpq(-1), x)


def subtract(x: Value, y: Value) -> Value:
    return add(x, negate(y))


def inner(xs: Any, ys: Any) -> Value:
    """Return Σ xy."""
    return total(*(multiply(x, y) for x, y in zip(xs, ys, strict=True)))


def multiply(x: Value, y: Value) -> Value:
    if isinstance(x, tuple) and isinstance(y, tuple):
        return tuple(tuple(inner(row, column) for column in zip(*y, strict=True)) for row in x)
    if isinstance(x, tuple):
        x, y = y, x
    if isinstance(y, tuple):
        return tuple(tuple(multiply(x, entry) for entry in row) for row in y)
    if isinstance(x, Surd) or isinstance(y, Surd):
        root, a, b, c, e = _split(x, y)
        return _over(root, inner((a, multiply(b, e)), (c, root.d)), inner((a, b), (e, c)))
    return _scalar(operator.mul, x, y)


def invert(x: Value) -> Value:
    if is_zero(x):
        raise CheckFailed("a step divides by zero")
    if not isinstance(x, Surd):
        return _scalar(operator.truediv, fmpq(1), x)
    if is_zero(norm := x.norm()):  # then b√d = a
        return invert(add(x.a, x.a))
    return multiply(_over(x, x.a, negate(x.b)), invert(norm))


def power(x: Value, exponent: fmpq) -> Value:
    """Raise to an integer power, or half of one."""
    if exponent.denominator == 2:
        return power(square_root(x), 2 * exponent)
    if exponent < 0:
        return power(invert(x), -exponent)
    if exponent == 0:
        return fmpq(1)
    half = power(x, fmpq(exponent.numerator // 2))
    return multiply(multiply(half, half), x) if exponent.numerator % 2 else multiply(half, half)


def square_root(x: Value) -> Value:
    if isinstance(x, fmpq) and (root := rational_root(x)) is not None:
        return root
    if is_sympy(x):
        return x ** _scalar(operator.truediv, x**0, fmpq(2))
    with suppress(Undecided):  # with parameters, a root is meant where it exists
        if sign(x) < 0:
            raise CheckFailed("a step takes the square root of a negative number")
        if is_zero(x):
            return fmpq(0)
    return Surd(fmpq(0), fmpq(1), x, next(_levels))


def is_zero(x: Value) -> bool:
    """Decide identity with 0. Unlike `sign`, this needs no order on the parameters if it can do without."""
    if isinstance(x, tuple):
        return all(map(is_zero, x))
    if isinstance(x, Surd):
        return is_zero(x.norm()) and sign(multiply(x.a, x.b)) <= 0
    if is_sympy(x):
        return bool(x.cancel() == 0 or x.equals(0))
    return not x


def sign(x: Value) -> int:
    if isinstance(x, Surd):
        a, b = sign(x.a), sign(x.b)
        return (a or b) if a * b >= 0 else a * sign(x.norm())
    if not is_sympy(x):
        return scalar_sign(x)
    if is_zero(x):
        return 0
    x = x.factor()
    if not (x.is_positive or x.is_negative):
        raise Undecided(f"the sign of {exact(x)[:200]} is not settled")
    return 1 if x.is_positive else -1


_ORDERS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}
RELATIONS = ("=", "≠", *_ORDERS)


def holds(x: Value, relation: str, y: Value) -> bool:
    """Decide one of the `RELATIONS`. Matrices are ordered entry by entry."""
    if relation == "≠":
        return not holds(x, "=", y)
    if isinstance(x, tuple) or isinstance(y, tuple):
        return all(map(all, _entrywise(lambda a, b: holds(a, relation, b), x, y)))
    if isinstance(x, Real) or isinstance(y, Real):
        x, y = (z.public() if isinstance(z, AlgebraicElement) else z for z in (x, y))
        if not (isinstance(x, Real | fmpq) and isinstance(y, Real | fmpq)):
            raise Undecided("a real number can be compared only with a rational or another real number")
        return bool(_ORDERS.get(relation, operator.eq)(x, y))
    gap = subtract(x, y)
    return is_zero(gap) if relation == "=" else _ORDERS[relation](sign(gap), 0)

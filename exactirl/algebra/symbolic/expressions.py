"""Reading arithmetic in the parameters. Text is parsed here, and is never evaluated as Python."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial, reduce
from math import comb, isfinite, prod
from numbers import Rational
from typing import Any

from flint import fmpq, fmpz

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.functions import RationalFunction
from exactirl.errors import InputError, LimitError, located, quoted

MAX_DEPTH = 50
MAX_DEGREE = 1_000
MAX_TERMS = 50_000
MAX_BITS = 400_000
MAX_TOTAL_BITS = 4_000_000
"""Of all the coefficients of one polynomial."""
MAX_WORK = 10_000_000
"""Machine words in all the intermediate results of one expression together."""

NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|Symbol\('(?P<symbol>{NAME})'\)|(?P<name>{NAME})|(?P<other>\*\*|\S)|(?P<end>$))"
)
_SPELLINGS = {"−": "-", "×": "*", "·": "*", "÷": "/", "^": "**"}
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ALLOWED = "only + - * / and whole powers are allowed"


def shortest_decimal(value: float) -> fmpq:
    """Read a float as the decimal that it prints as."""
    if not isfinite(value):
        raise InputError(f"{value} is not a finite number")
    return fmpq(*Decimal(repr(value)).as_integer_ratio())


def read_expression(value: Any, variable: Callable[[str], Scalar], floats: Callable[[float], fmpq]) -> Scalar:
    """Read text, a SymPy expression or a number. `variable` gives the scalar for a name, or refuses it."""
    if isinstance(value, str):
        with located(f"in {quoted(value)}"):
            return _Parser(value, variable).whole()
    arithmetic = _Arithmetic()

    def walk(node: Any, depth: int) -> Scalar:
        _check_depth(depth)
        if isinstance(node, float) or getattr(node, "is_Float", False):
            return floats(float(node))
        if isinstance(node, Rational | fmpq | fmpz) and not isinstance(node, bool):
            return fmpq(int(node.numerator), int(node.denominator))
        if getattr(node, "is_Symbol", False):
            return variable(node.name)
        if not any(getattr(node, kind, False) for kind in ("is_Add", "is_Mul", "is_Pow")):
            raise InputError(f"{type(node).__name__} is not a number or a rational function; {_ALLOWED}")
        combine = arithmetic.power if node.is_Pow else partial(arithmetic.apply, "+" if node.is_Add else "*")
        return reduce(combine, (walk(part, depth + 1) for part in node.args))

    return walk(value, 0)


class _Arithmetic:
    """Field operations that bound the size of their result before they compute it."""

    def __init__(self) -> None:
        self.work = 0

    def apply(self, symbol: str, left: Scalar, right: Scalar) -> Scalar:
        if symbol == "/" and not right:
            raise InputError("division by zero")
        a, b = _Size(left), _Size(right)
        if symbol in "+-" and a.polynomial and b.polynomial:
            degrees = {
                name: max(a.degrees.get(name, 0), b.degrees.get(name, 0)) for name in a.degrees | b.degrees
            }
            self._spend(degrees, max(a.total, b.total), a.terms + b.terms, max(a.bits, b.bits))
        else:
            degrees = {
                name: a.degrees.get(name, 0) + b.degrees.get(name, 0) for name in a.degrees | b.degrees
            }
            # Cancelling can make a sparse polynomial dense, as in (1 − g⁹)/(1 − g).
            sparse = not (a.total and b.total) or (symbol == "*" and a.polynomial and b.polynomial)
            self._spend(degrees, a.total + b.total, a.terms * b.terms if sparse else None, a.bits + b.bits)
        return _OPERATIONS[symbol](left, right)

    def power(self, base: Scalar, exponent: Scalar) -> Scalar:
        if not isinstance(exponent, fmpq) or exponent.q != 1:
            raise InputError(f"the exponent {quoted(exponent)} is not a whole number; {_ALLOWED}")
        if abs(exponent) > MAX_BITS:
            raise LimitError(f"the exponent {quoted(exponent)} is too large")
        if exponent < 0 and not base:
            raise InputError("division by zero")
        size, times = _Size(base), abs(int(exponent.p))
        degrees = {name: degree * times for name, degree in size.degrees.items()}
        terms = comb(size.terms + min(times, MAX_DEGREE) - 1, size.terms - 1)
        self._spend(degrees, size.total * times, terms, (size.bits + (size.terms - 1).bit_length()) * times)
        return base ** int(exponent.p)

    def _spend(self, degrees: dict[str, int], total: int, terms: int | None, bits: int) -> None:
        if total > MAX_DEGREE:
            raise LimitError(f"the degree would pass the limit of {MAX_DEGREE:,}")
        dense = min(prod(degree + 1 for degree in degrees.values()), comb(total + len(degrees), total))
        terms = dense if terms is None else min(terms, dense)
        if terms > MAX_TERMS:
            raise LimitError(f"multiplied out, this could pass the limit of {MAX_TERMS:,} terms")
        if bits > MAX_BITS:
            raise LimitError(f"a number would pass the limit of {MAX_BITS:,} bits")
        self.work += 200 + terms * (8 + bits // 64)
        if self.work > MAX_WORK or terms * bits > MAX_TOTAL_BITS:
            raise LimitError("the expression is too large to multiply out")


class _Size:
    def __init__(self, scalar: Scalar) -> None:
        self.degrees: dict[str, int] = {}
        self.total, self.terms, self.polynomial = 0, 1, True
        if not isinstance(scalar, RationalFunction):
            self.bits = scalar.height_bits()
            return
        top, bottom = scalar.top, scalar.bottom
        highest = map(max, top.degrees(), bottom.degrees(), strict=True)
        self.degrees = {n: int(d) for n, d in zip(scalar.parameters.order, highest, strict=True) if d}
        self.total = int(max(top.total_degree(), bottom.total_degree()))
        self.terms, self.polynomial = max(len(top), len(bottom)), bottom.is_one()
        coefficients = top.coeffs() + bottom.coeffs()
        common = reduce(fmpz.lcm, (c.q for c in coefficients))
        self.bits = max(common.bit_length(), (max(map(abs, coefficients)) * common).height_bits())


class _Parser:
    """Recursive descent, with Python's precedence."""

    def __init__(self, text: str, variable: Callable[[str], Scalar]) -> None:
        self.tokens, self.variable = _TOKEN.finditer(text.rstrip()), variable
        self.arithmetic = _Arithmetic()
        self.kind = self.token = ""
        self.advance()

    def advance(self) -> str:
        taken, match = self.token, next(self.tokens)
        self.kind = str(match.lastgroup)
        self.token, self.column = (
            _SPELLINGS.get(match[self.kind], match[self.kind]),
            match.start(self.kind) + 1,
        )
        return taken

    def whole(self) -> Scalar:
        value = self.sum(0)
        if self.kind != "end":
            raise self.unexpected("an operator")
        return value

    def sum(self, depth: int) -> Scalar:
        value = self.product(depth)
        while self.token in ("+", "-"):
            value = self.arithmetic.apply(self.advance(), value, self.product(depth))
        return value

    def product(self, depth: int) -> Scalar:
        value = self.signed(depth)
        while self.token in ("*", "/"):
            value = self.arithmetic.apply(self.advance(), value, self.signed(depth))
        return value

    def signed(self, depth: int) -> Scalar:
        _check_depth(depth)
        if self.token in ("+", "-"):
            return self.arithmetic.apply(self.advance(), fmpq(0), self.signed(depth + 1))
        base = self.atom(depth)
        if self.token != "**":
            return base
        self.advance()
        return self.arithmetic.power(base, self.signed(depth + 1))

    def atom(self, depth: int) -> Scalar:
        if self.kind == "number":
            digits, _, exponent = self.advance().lower().partition("e")
            whole, _, decimals = digits.partition(".")
            shift = fmpq(fmpz(exponent.lstrip("+") or 0) - len(decimals))
            number = fmpq(fmpz(whole + decimals))
            return (
                self.arithmetic.apply("*", number, self.arithmetic.power(fmpq(10), shift))
                if shift
                else number
            )
        if self.kind in ("name", "symbol"):
            name = self.advance()
            if self.token == "(":
                raise InputError(
                    f"{quoted(name)} is used as a function; {_ALLOWED}, and a product needs its *"
                )
            return self.variable(name)
        if self.token != "(":
            raise self.unexpected("a number, a parameter or '('")
        self.advance()
        value = self.sum(depth + 1)
        if self.token != ")":
            raise self.unexpected("an operator or ')'")
        self.advance()
        return value

    def unexpected(self, wanted: str) -> InputError:
        found = "the end" if self.kind == "end" else f"{quoted(self.token)} at column {self.column}"
        hint = "; write a product with *" if self.kind in ("name", "symbol") or self.token == "(" else ""
        return InputError(f"expected {wanted}, but found {found}{hint}")


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitError(f"the expression is nested more than {MAX_DEPTH} deep")

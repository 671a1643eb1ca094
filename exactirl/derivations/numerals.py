"""Exact numbers written out: whole for programs, and abridged for people."""

import builtins
import keyword
import re
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import cache
from typing import Any

from flint import fmpq, fmpz
lazy import sympy
lazy from sympy.printing.str import StrPrinter

from exactirl.algebra.numbers.rationals import DIGITS, decimal
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import RATIONAL_TYPES, Number, public

SHORT_BITS = 84
SHOWN_DIGITS = 10


def as_rational(number: Number) -> fmpq | None:
    """Return a number of any kind as an `fmpq`, or None if it is not known to be rational."""
    if isinstance(number, RATIONAL_TYPES):
        return fmpq(number)
    if isinstance(number, Fraction):
        return fmpq(number.numerator, number.denominator)
    if is_function(number):
        return None
    number = public(number)
    if isinstance(number, Real):
        return number.rational()
    if is_sympy(number):
        return fmpq(int(number.p), int(number.q)) if number.is_Rational else None
    if isinstance(number, Fraction):
        return as_rational(number)
    raise TypeError(f"{type(number).__name__} is not an exact number")


def is_sympy(number: object) -> bool:
    """Recognise a SymPy expression without importing SymPy."""
    return hasattr(number, "free_symbols")


def is_function(number: object) -> bool:
    """Recognise a function of the parameters, which is never constant, and writes itself without SymPy."""
    return hasattr(number, "written")


def exact(number: Number) -> str:
    """Write a number whole, so that `sympify` reads it back.

    >>> from sympy import Symbol
    >>> exact(fmpq(-7, 2)), exact(1 - Symbol("gamma") * Symbol("p"))
    ('-7/2', "-Symbol('gamma')*p + 1")
    """
    if isinstance(number, RATIONAL_TYPES):
        return str(fmpq(number))
    if is_function(number):
        return number.written(_sympy_symbol)
    number = public(number)
    if is_sympy(number):
        return _printer()().doprint(number)
    if not isinstance(number, Fraction | Real):
        raise TypeError(f"{type(number).__name__} is not an exact number")
    return str(number)


def as_python(number: Number) -> str:
    """Write a number as `exact` does, but leave bare the names that only SymPy would misread."""
    return number.written(_symbol) if is_function(number) else exact(number)


def _symbol(name: str, taken: bool = False) -> str:
    bare = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not (
        taken or keyword.iskeyword(name) or name == "oo"
    )
    return name if bare else f"Symbol({name!r})"


@cache
def _sympy_symbol(name: str) -> str:
    return _symbol(name, hasattr(sympy, name) or hasattr(builtins, name))


@cache
def _printer() -> Any:
    class Printer(StrPrinter):
        def _print_Symbol(self, symbol: Any) -> str:
            return _sympy_symbol(symbol.name)

        def _print_Rational(self, number: Any) -> str:
            return str(as_rational(number))

        _print_Integer = _print_Rational

    return Printer


def rounded(number: Number, digits: int = DIGITS) -> str | None:
    """Return certified significant digits of a number, or None if it depends on a parameter."""
    if (value := as_rational(number)) is not None:
        return decimal(value, digits)
    if is_function(number):
        return None
    number = public(number)
    if isinstance(number, Real):
        return number.decimal(digits)
    return None if number.free_symbols else str(number.evalf(digits, strict=True))


def exact_and_decimal(number: Number) -> dict[str, str | None]:
    """Return the JSON form of a number. One that depends on a parameter has no decimal.

    >>> exact_and_decimal(fmpq(1, 3))
    {'exact': '1/3', 'decimal': '0.33333333333333333333'}
    """
    return {"exact": exact(number), "decimal": rounded(number)}


def is_short(value: fmpq) -> bool:
    """Say whether a fraction is short enough to read."""
    return value.numerator.bit_length() + value.denominator.bit_length() <= SHORT_BITS


def abridged(value: fmpq) -> str:
    """Write a fraction, with only the first and last digits of its parts if it is long.

    >>> abridged(fmpq(-22, 7)), abridged(fmpq(-(3**100), 7))
    ('-22/7', '-5153…2001/7')
    """
    if is_short(value):
        return str(value)
    top = "-" * (value < 0) + _ends(abs(value.numerator))
    return top if value.denominator == 1 else f"{top}/{_ends(value.denominator)}"


def _ends(whole: fmpz) -> str:
    if whole < 10**12:
        return str(whole)
    head = whole // fmpz(10) ** (whole.bit_length() * 30102 // 100000 - 6)
    return f"{str(head)[:4]}…{int(whole % 10**4):04}"


def abridged_text(text: str) -> str:
    """Cut the long integers in the exact text of a number, as `abridged` does."""
    return re.sub(r"(\d{4})\d{13,}(\d{4})", r"\1…\2", text)


def truncated(value: fmpq, digits: int = 7) -> tuple[str, int]:
    """Return the leading digits of a fraction, with "…" if more follow, and their power of ten.

    >>> truncated(fmpq(2, 3)), truncated(fmpq(1, 10**60)), truncated(1 - fmpq(1, 10**30))
    (('0.6666666…', 0), ('1', -60), ('0.9999999…', 0))
    """
    near = Decimal(decimal(value, digits))
    shown = fmpq(*near.as_integer_ratio())
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    if abs(shown) > abs(value):
        near = context.next_toward(near, 0)
    power = 0 if -5 < near.adjusted() < digits else near.adjusted()
    return f"{context.scaleb(near, -power):f}{'…' * (shown != value)}", power


def beside(number: Number, in_table: bool = False) -> str:
    """Return the decimal to print after a number, with its sign of equality, where one helps.

    >>> beside(fmpq(9, 10)), beside(fmpq(81, 40), True), beside(fmpq(100, 19), True)
    ('', ' = 2.025', ' ≈ 5.263157895')
    """
    value = as_rational(number)
    if value is not None and is_short(value):
        plain = value.denominator == 1 or abs(value.numerator) < value.denominator <= 10
        if plain or (not in_table and value.denominator <= 100 and abs(value.numerator) <= 1000):
            return ""
    digits = rounded(number, SHOWN_DIGITS)
    if digits is None:
        return ""
    whole = value is not None and fmpq(*Decimal(digits).as_integer_ratio()) == value
    return f" {'=' if whole else '≈'} {digits}"

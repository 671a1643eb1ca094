"""The kinds of term: how each is evaluated, and how it is written in any notation."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import cache, cached_property, reduce
from itertools import pairwise
from typing import Any

from flint import fmpq

from exactirl.algebra.scalars import Number
from exactirl.derivations import numerals, values
from exactirl.derivations.characters import printable
from exactirl.derivations.document import row_limit
from exactirl.derivations.notation import BREAK, PLAIN, Notation, unbroken
from exactirl.derivations.values import Value
lazy from exactirl.derivations.terms.irrationals import Irrational

# How tightly a written term holds together.
RELATION, SUM, RATIO, PRODUCT, POWER, ATOM = range(6)
Written = tuple[str, int]

WIDEST_PIECE = 32  # no line ends inside a term this short
MOST_ITEMS = 12  # a longer total, list or matrix shows only its ends


class Term(ABC):
    """An expression. Build one with + − * / ** from other terms and exact numbers."""

    parts: tuple[Term, ...] = ()

    @cached_property
    def value(self) -> Value:
        """The exact value, or None if some symbol has none."""
        known = [part.value for part in self.parts]
        return None if any(value is None for value in known) else self._evaluate(*known)

    def _evaluate(self, *known: Value) -> Value:
        return None

    @abstractmethod
    def _write(self, notation: Notation) -> Written: ...

    def write(self, notation: Notation, at_least: int = RELATION) -> str:
        """Write the term, in brackets if it holds together less tightly than `at_least`."""
        text, tightness = self._write(notation)
        if len(self._plain) <= WIDEST_PIECE:
            text = unbroken(text)
        return text if tightness >= at_least else notation.fence("(", text, ")")

    def filled(self) -> Term:
        """Return the term with every symbol that has a value replaced by it."""
        other = copy(self)
        vars(other).pop("_plain", None)
        other.parts = tuple(part.filled() for part in self.parts)
        return other

    def _unsigned(self) -> Term | None:
        """Return x if the term is written −x."""
        return None

    def __str__(self) -> str:
        return self._plain

    __repr__ = __str__

    @cached_property
    def _plain(self) -> str:
        return unbroken(self._write(PLAIN)[0])

    def __add__(self, other: Any) -> Term:
        return Sum(self, other)

    def __radd__(self, other: Any) -> Term:
        return Sum(other, self)

    def __sub__(self, other: Any) -> Term:
        return Sum(self, Negative(other))

    def __rsub__(self, other: Any) -> Term:
        return Sum(other, Negative(self))

    def __mul__(self, other: Any) -> Term:
        return Product(self, other)

    def __rmul__(self, other: Any) -> Term:
        return Product(other, self)

    def __truediv__(self, other: Any) -> Term:
        return Quotient(self, other)

    def __rtruediv__(self, other: Any) -> Term:
        return Quotient(other, self)

    def __pow__(self, other: Any) -> Term:
        return Power(self, other)

    def __neg__(self) -> Term:
        return Negative(self)

    def __abs__(self) -> Term:
        return Fenced("||", [self], lambda x: values.negate(x) if values.sign(x) < 0 else x)


def num(number: Number) -> Term:
    """Return an exact number as a term. A term passes through, and a `str` is a name."""
    if isinstance(number, Term):
        return number
    if isinstance(number, str):
        return Name(number)
    if isinstance(number, tuple):
        return Matrix(number) if len(number[0]) > 1 else vector(row[0] for row in number)
    if isinstance(number, values.Surd):
        root = sqrt(number.d)
        part = root if isinstance(number.b, fmpq) and number.b == 1 else num(number.b) * root
        return part if values.is_zero(number.a) else num(number.a) + part
    value = numerals.as_rational(number)
    if value is not None:
        return Numeral(value)
    return Irrational(number)


class Compound(Term):
    def __init__(self, *parts: Any) -> None:
        self.parts = tuple(map(num, parts))


class Name(Term):
    """Literal upright text, such as the name of a state."""

    def __init__(self, text: str) -> None:
        self.text = printable(text)

    def _write(self, notation: Notation) -> Written:
        pieces = [self.text[start : start + 24] for start in range(0, len(self.text), 24)]
        return BREAK.join(map(notation.name, pieces or [""])), ATOM


class Mark(Term):
    """A sign that stands for what is left out, or digits with a gap in them."""

    def __init__(self, text: str) -> None:
        self.text = text

    def _write(self, notation: Notation) -> Written:
        return (notation.digits if self.text[0].isdigit() else notation.mark)(self.text), ATOM


def ends(parts: Iterable[Term], gap: str = "…") -> list[Term]:
    every = list(parts)
    if len(every) <= MOST_ITEMS or row_limit() is None:
        return every
    return [*every[: MOST_ITEMS // 2], Mark(gap), every[-1]]


def _listed(notation: Notation, parts: Iterable[Term]) -> str:
    return notation.comma().join(part.write(notation) for part in ends(parts))


class Numeral(Term):
    """A rational number. A long one is written by its leading digits."""

    def __init__(self, value: fmpq) -> None:
        self.value = value

    def _unsigned(self) -> Term | None:
        return Numeral(-self.value) if self.value < 0 else None

    def _write(self, notation: Notation) -> Written:
        if positive := self._unsigned():
            return Negative(positive)._write(notation)
        if not numerals.is_short(self.value):
            digits, exponent = numerals.truncated(self.value)
            if not exponent:
                return notation.digits(digits), ATOM
            scale = Power(10, exponent)
            return (scale if digits == "1" else Mark(digits) * scale)._write(notation)
        if self.value.denominator == 1:
            return notation.digits(str(self.value)), ATOM
        return Quotient(self.value.numerator, self.value.denominator)._write(notation)


class Symbol(Term):
    """A letter with scripts and arguments, which may stand for a value. See `sym`."""

    def __init__(
        self,
        letter: str,
        *arguments: Any,
        sub: Any = None,
        sup: Any = None,
        value: Any = None,
        values: Mapping[Any, Any] | Callable[..., Any] | None = None,
        given: bool = False,
    ) -> None:
        self.letter, self.arguments = printable(letter), tuple(map(num, arguments))
        self.sub, self.sup = (sym(s) if isinstance(s, str) else s for s in (sub, sup))
        self.stands_for, self.given = None if value is None else num(value), given
        # Looking up an entry of a vector puts it in lowest terms, which is costly if it is long.
        self.table = cache(values) if callable(values) else values

    def __call__(self, *arguments: Any, value: Any = None) -> Symbol:
        """Apply the symbol to names, terms or numbers. Names are looked up in its `values`."""
        if value is None and self.table is not None and not any(isinstance(a, Term) for a in arguments):
            table: Any = self.table
            value = table(*arguments) if callable(table) else reduce(lambda t, a: t[a], arguments, table)
        return sym(self.letter, *arguments, sub=self.sub, sup=self.sup, value=value, given=self.given)

    @cached_property
    def value(self) -> Value:
        return None if self.stands_for is None else self.stands_for.value

    def filled(self) -> Term:
        return self if self.stands_for is None else self.stands_for

    def _write(self, notation: Notation) -> Written:
        letter = self.letter.rstrip("′") or self.letter
        primes = notation.mark("′") * (len(self.letter) - len(letter))
        sub, sup = ("" if script is None else num(script).write(notation) for script in (self.sub, self.sup))
        text = notation.scripts(notation.letter(letter), sub, primes + sup)
        if not self.arguments:
            return text, POWER if primes or sup else ATOM
        if self.given:
            first, *rest = self.arguments
            inside = first.write(notation) + notation.infix("|") + _listed(notation, rest)
        else:
            inside = _listed(notation, self.arguments)
        return text + notation.fence("(", inside, ")"), ATOM


sym = Symbol


class Negative(Compound):
    def _evaluate(self, *known: Value) -> Value:
        return values.negate(*known)

    def _unsigned(self) -> Term:
        return self.parts[0]

    def _write(self, notation: Notation) -> Written:
        return notation.mark("−") + self.parts[0].write(notation, RATIO), SUM


class Sum(Compound):
    def __add__(self, other: Any) -> Term:
        return type(self)(*self.parts, other)

    def __sub__(self, other: Any) -> Term:
        return type(self)(*self.parts, Negative(other))

    def _evaluate(self, *known: Value) -> Value:
        return values.total(*known)

    def _shown(self) -> Iterable[Term]:
        return self.parts

    def _write(self, notation: Notation) -> Written:
        first, *rest = self._shown()
        text = first.write(notation, RATIO if isinstance(first, Sum) else SUM)
        for part in rest:
            unsigned = part._unsigned()
            text += notation.infix("−" if unsigned else "+") + (unsigned or part).write(notation, RATIO)
        return text, SUM


class Product(Compound):
    def __mul__(self, other: Any) -> Term:
        return Product(*self.parts, other)

    def _evaluate(self, *known: Value) -> Value:
        return reduce(values.multiply, known)

    def _unsigned(self) -> Term | None:
        first = self.parts[0]._unsigned()
        return first and Product(first, *self.parts[1:])

    def _write(self, notation: Notation) -> Written:
        if positive := self._unsigned():
            return Negative(positive)._write(notation)
        text = self.parts[0].write(notation, PRODUCT)
        for left, right in pairwise(self.parts):
            lead = right.parts[0] if isinstance(right, Power) else right
            lettered = isinstance(lead, Root) or (isinstance(lead, Symbol) and len(lead.letter) == 1)
            bare = isinstance(left, Symbol) and len(left.letter) == 1 and not left.arguments
            if lettered and (bare or isinstance(left, Numeral)) and re.fullmatch(r"[^\W_]+", str(left)):
                between = ""
            elif isinstance(lead, Symbol | Indexed | Matrix) and (
                notation.stacked or isinstance(lead, Indexed)
            ):
                between = notation.thin_space + BREAK
            else:
                between = notation.times()
            if left is self.parts[0] and len(str(left)) <= 7:  # a short coefficient stays with its factor
                between = unbroken(between)
            last_sum = isinstance(right, Indexed) and right is self.parts[-1]
            text += between + right.write(notation, RATIO if last_sum else PRODUCT)
        return text, RATIO if isinstance(self.parts[-1], Indexed) else PRODUCT


def _boxed(notation: Notation, *parts: Term) -> bool:
    return notation.stacked and all(len(str(part)) <= notation.widest_box for part in parts)


class Quotient(Compound):
    def _evaluate(self, *known: Value) -> Value:
        return values.multiply(known[0], values.invert(known[1]))

    def _unsigned(self) -> Term | None:
        top = self.parts[0]._unsigned()
        return top and Quotient(top, self.parts[1])

    def _write(self, notation: Notation) -> Written:
        top, bottom = self.parts
        if positive := self._unsigned():
            return Negative(positive)._write(notation)
        if _boxed(notation, top, bottom):
            return notation.fraction(top.write(notation), bottom.write(notation)), PRODUCT
        slash = notation.mark("/") + BREAK * (len(str(top)) > 24)
        return top.write(notation, PRODUCT) + slash + bottom.write(notation, POWER), RATIO


class Power(Compound):
    def _evaluate(self, *known: Value) -> Value:
        base, exponent = known
        return values.power(base, exponent) if isinstance(exponent, fmpq) and exponent.q <= 2 else None

    def _write(self, notation: Notation) -> Written:
        base, exponent = self.parts
        return notation.scripts(base.write(notation, ATOM), "", exponent.write(notation)), POWER


class Root(Compound):
    def _evaluate(self, *known: Value) -> Value:
        return values.square_root(*known)

    def _write(self, notation: Notation) -> Written:
        (body,) = self.parts
        if _boxed(notation, body):
            return notation.root(body.write(notation)), POWER
        return notation.mark("√") + body.write(notation, ATOM), POWER


class Fenced(Compound):
    """A list between two fences, perhaps after a word: |x|, ⟨x, y⟩, max{x, y}."""

    def __init__(self, fences: str, parts: Iterable[Any], rule: Callable[..., Value], word: str = "") -> None:
        super().__init__(*parts)
        self.fences, self.rule, self.word = fences, rule, word

    def _evaluate(self, *known: Value) -> Value:
        return self.rule(*known)

    def _write(self, notation: Notation) -> Written:
        word = notation.name(self.word) if self.word else ""
        return word + notation.fence(self.fences[0], _listed(notation, self.parts), self.fences[1]), ATOM


class Indexed(Term):
    """An operator with an index under it, as in Σₐ or maxₐ. It has a value only if it is given one."""

    def __init__(self, sign: str, index: Any, body: Any, value: Any = None) -> None:
        self.sign, self.body = sign, num(body)
        indices = index if isinstance(index, tuple) else (index,)
        self.index = [sym(part) if isinstance(part, str) else part for part in indices]
        self.stands_for = None if value is None else num(value)
        self.value = self.stands_for and self.stands_for.value

    def filled(self) -> Term:
        return self.stands_for.filled() if self.stands_for else self

    def _write(self, notation: Notation) -> Written:
        index = notation.mark(",").join(part.write(notation) for part in self.index)
        return notation.under(self.sign, index) + self.body.write(notation, RATIO), RATIO


class Matrix(Compound):
    def __init__(self, rows: Iterable[Iterable[Any]]) -> None:
        listed = [list(row) for row in rows]
        super().__init__(*(entry for row in listed for entry in row))
        self.columns = len(listed[0])

    def _rows(self, entries: tuple[Any, ...]) -> tuple[tuple[Any, ...], ...]:
        return tuple(entries[start : start + self.columns] for start in range(0, len(entries), self.columns))

    def _evaluate(self, *known: Value) -> Value:
        return self._rows(known)

    def _write(self, notation: Notation) -> Written:
        rows = self._rows(self.parts)
        if notation.stacked and max(len(rows), self.columns) <= 10:
            widths = [max(len(str(entry)) for entry in column) + 2 for column in zip(*rows, strict=True)]
            if sum(widths) <= notation.widest_box + 12:
                return notation.grid([[entry.write(notation) for entry in row] for row in rows]), ATOM
        if self.columns == 1:
            return vector(self.parts)._write(notation)
        return Fenced("[]", map(vector, rows), unknown)._write(notation)


def unknown(*known: Value) -> None:
    return None


def sqrt(term: Any) -> Term:
    """Return the square root."""
    return Root(term)


def vector(entries: Iterable[Any]) -> Term:
    """Return (x, y, …), written in a line. In a product it is a column."""
    return Fenced("()", entries, lambda *known: tuple((entry,) for entry in known))

"""Numbers coming in: the one rule, for every reader, on what a typed or rounded number stands for.

Text is exact as typed. A binary float, and a row of probabilities that misses 1 by rounding, stand for what
their author meant. That is a *short* fraction: its denominator is at most 10⁶, and so small that about one
random float in 1,000 would have such a neighbour. A discount is never taken for 1.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from operator import mul
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from exactirl import progress
from exactirl.algebra.indices import Indices, numbered, owners, starts_of
from exactirl.algebra.numbers.rationals import decimal
from exactirl.algebra.scalars import FieldElement, Scalar
from exactirl.algebra.vectors import Objects, Vector, objects
from exactirl.errors import InputError, LimitError, at, located, quoted
from exactirl.mdp.reading.columns import Column
from exactirl.mdp.reading.literals import (
    MAX_EXPANDED,
    expansion,
    in_blocks,
    parse_rational,
    parse_terms,
    plain_terms,
    printed_floats,
)
from exactirl.mdp.reading.rounding import (
    FLOAT_ODDS,
    may_be_short,
    normalised,
    roundings,
    short_reading,
    typed_digits,
)
lazy from exactirl.algebra.symbolic.parameters import Parameters

ROW_TOLERANCE = fmpq(1, 10**4)
ULPS = 8

type Place = Callable[[int], str]
"""Says where the number or the row with this index was found."""

_FEW = 16
_LONG = 256
"""Whether to share a denominator of more bits depends on how often each number occurs."""


def read_scalar(value: Any) -> Scalar:
    """Read one number outside any model. Symbols in it get their ranges from the model that uses it."""
    if symbols := getattr(value, "free_symbols", None):
        return Reader(Parameters.declare(dict.fromkeys(sorted(symbols, key=str), "(-oo, oo)"))).number(value)
    return Reader().number(value)


def _apart(terms: Sequence[Any]) -> tuple[Objects, Objects]:
    return objects([top for top, _ in terms]), objects([bottom for _, bottom in terms])


def _tidied(vector: Vector) -> Vector:
    """Cancel what a shared denominator no longer needs. Separate ones are not worth a gcd each."""
    return vector.reduced() if vector.local is None else vector


def _joined(first: Vector, second: Vector) -> Vector:
    """Join two vectors. Entries with denominators of their own are not lengthened by a shared one."""
    if second.local is not None and first.local is None and first.rational:
        first = Vector(first.tops, 1, np.full(len(first), first.bottom, dtype=object))
    return Vector.joined([first, second])


def _replaced(vector: Vector, places: Indices, entries: Vector) -> Vector:
    """Return the vector with other entries at these places."""
    kept = np.ones(len(vector), dtype=bool)
    kept[places] = False
    order = np.cumsum(kept) - 1
    order[places] = np.arange(len(vector) - len(places), len(vector))
    return _joined(_tidied(vector[kept]), entries)[order]


def _refusal(total: Scalar, symbolic: bool) -> InputError:
    if symbolic:
        return InputError(f"the probabilities sum to {quoted(total)}, which is not identically 1")
    short = total.height_bits() < 40 and total.denominator > 1
    shown = f"{total} ({decimal(total, 6)})" if short else decimal(total, 6)
    return InputError(f"the probabilities sum to {shown}, not 1")


@dataclass
class _Changes:
    """How many numbers were changed in one way, and by how much at most."""

    count: int = 0
    most: fmpq = field(default_factory=fmpq)

    def record(self, change: fmpq, count: int = 1) -> None:
        self.count, self.most = self.count + count, max(self.most, abs(change))

    def note(self, one: str, many: str, what: str) -> list[str]:
        if not self.count:
            return []
        subject = f"1 {one} was" if self.count == 1 else f"{self.count:,} {many} were"
        most = decimal(self.most * fmpq(106, 100), 2)  # so that two digits never round it down
        return [f"{subject} {what}; no number moved by more than {most}."]


class Reader:
    """Reads the numbers of one model, and remembers what it changed.

    >>> reader = Reader()
    >>> reader.number(0.1 + 0.2), reader.number("0.30000000000000004"), reader.number(0.123456789)
    (3/10, 7500000000000001/25000000000000000, 123456789/1000000000)
    >>> reader.settle(reader.numbers(["0.333333"] * 3, str), np.array([0, 3]), str)
    Vector([1/3, 1/3, 1/3])
    """

    def __init__(self, parameters: Parameters | None = None) -> None:
        self.parameters = parameters
        self._known: dict[tuple[type, Any], Scalar] = {}
        self._expanded = 0
        self._remarks: list[str] = []
        self._snapped, self._simplified, self._rescaled = _Changes(), _Changes(), _Changes()

    def number(self, value: Any) -> Scalar:
        """Read a number given as text, or as any of Python's, NumPy's, FLINT's or SymPy's types."""
        if isinstance(value, str | float | np.floating):
            key = type(value), value
            if (number := self._known.get(key)) is None:
                number = self._text(value) if isinstance(value, str) else self._float(value)
                self._known[key] = number
            return number
        if isinstance(value, fmpq | FieldElement):
            return value
        if isinstance(value, int | np.integer | fmpz | np.bool_):
            return fmpq(int(value))
        if isinstance(value, Fraction) or getattr(value, "is_Rational", False):
            return fmpq(int(value.numerator), int(value.denominator))
        if isinstance(value, Decimal):
            return self._text(str(value))
        if hasattr(value, "free_symbols"):
            return self._expression(value)
        found = (
            "nothing"
            if value is None
            else f"a {'table' if hasattr(value, 'items') else type(value).__name__}"
        )
        raise InputError(f"expected a number, but found {found}")

    def _text(self, text: str) -> Scalar:
        number = parse_rational(text)
        return self._expression(text) if number is None else number

    def _expression(self, value: Any) -> Scalar:
        if getattr(value, "is_Float", False):
            return self._float(float(value))
        if self.parameters is not None:
            return self.parameters.read(value, self._float)
        if not str(value).strip():
            raise InputError("expected a number, but found nothing")
        symbolic = re.search(r"[^\W\d]", str(value))
        raise InputError(
            f"{quoted(value)} is not a number: write an integer, a decimal with a point, or p/q"
            + (" (symbols must be declared under `parameters`)" if symbolic else "")
        )

    def _float(self, value: Any) -> fmpq:
        if (printed := parse_rational(text := str(value))) is None:
            raise InputError(f"{value} is not a finite number")
        if len(text.partition("e")[0].replace(".", "").strip("-0")) <= typed_digits(np.dtype(type(value))):
            return printed
        # Halved, because the spacing above the greatest float is infinite.
        tolerance = 2 * ULPS * fmpq(*np.spacing(abs(value) / 2).as_integer_ratio())
        if (reading := short_reading(printed, tolerance, FLOAT_ODDS)) != printed:
            self._snapped.record(reading - printed)
        return reading

    def discount(self, value: Any) -> Scalar:
        """Read a discount. A float just under 1 is not taken for 1."""
        return self.number(
            str(value) if isinstance(value, float | np.floating) and value > 1 - 1e-5 else value
        )

    def numbers(self, values: Sequence[Any] | np.ndarray | Column, place: Place) -> Vector:
        """Read a list, a flat array or a column as `number` would, each distinct value once."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            for index in np.flatnonzero(~np.isfinite(values))[:1].tolist():
                with located(place(index)):
                    self.number(values[index])
            return self.floats(values)
        try:
            if isinstance(values, Column):
                return self._texts(values)
            return self._mixed(values.tolist() if isinstance(values, np.ndarray) else values)
        except InputError:
            if self._expanded <= MAX_EXPANDED:
                for index, value in enumerate(values):
                    try:
                        if not (isinstance(value, str) and parse_terms(value)):
                            self.number(value)
                    except InputError as error:
                        raise at(place(index), error) from None
            raise

    def _mixed(self, values: Sequence[Any]) -> Vector:
        if not (kinds := list(dict.fromkeys(map(type, values)))):
            return Vector.zeros(0)
        if len(values) < _FEW:
            self._expand(sum(expansion(value) for value in values if type(value) is str))
            return Vector.of(map(self.number, values))
        if kinds == [str]:
            return self._texts(Column.of(values))
        if len(kinds) > 1:
            groups, every = numbered(list(map(type, values))), objects(values)
            parts = [self._mixed(every[groups == group].tolist()) for group in range(len(kinds))]
            return Vector.joined(parts)[np.argsort(np.argsort(groups, kind="stable"))]
        if issubclass(kinds[0], float | np.floating):
            return self.floats(np.array(values))
        if kinds[0] in (int, Fraction):
            return _tidied(Vector.fractions(*_apart([value.as_integer_ratio() for value in values])))
        return Vector.of(map(self.number, values))

    def _expand(self, digits: int) -> None:
        self._expanded += digits
        if self._expanded > MAX_EXPANDED:
            raise LimitError(f"the large exponents stand for more than the limit of {MAX_EXPANDED:,} digits")

    def _texts(self, column: Column) -> Vector:
        texts, codes = column.texts, column.codes
        plain, tops, bottoms = np.zeros(len(texts), dtype=bool), objects([]), objects([])
        if len(texts) >= 4 * _FEW:
            plain, tops, bottoms = map(np.concatenate, zip(*map(plain_terms, in_blocks(texts)), strict=True))
        if not plain.all():
            others, repeats = objects(texts)[~plain].tolist(), np.bincount(codes)[~plain].tolist()
            self._expand(sum(map(mul, map(expansion, others), repeats, strict=True)))
            terms = [terms for block in in_blocks(others) for terms in map(parse_terms, block)]
            if None in terms:
                return Vector.of(map(self.number, texts))[codes]
            tops, bottoms = map(np.concatenate, zip((tops, bottoms), _apart(terms), strict=True))
            codes = np.argsort(np.argsort(~plain, kind="stable"))[codes]
        if (read := Vector.fractions(tops, bottoms)).bottom.bit_length() > _LONG:
            return _tidied(Vector.fractions(tops[codes], bottoms[codes]))
        return _tidied(read)[codes]

    def floats(self, values: np.ndarray) -> Vector:
        """Read a flat array of floats or integers as `number` would, each distinct value once."""
        distinct, places = np.unique(values, return_inverse=True)
        if values.dtype.kind != "f":
            return Vector(objects(list(map(int, distinct.tolist()))))[places]
        if len(distinct) < _FEW or values.itemsize > 8 or not np.isfinite(distinct).all():
            return Vector.of(map(self.number, distinct))[places]
        tolerances = 2 * ULPS * np.spacing(np.abs(distinct) / 2).astype(float)
        picked = np.flatnonzero(
            may_be_short(np.abs(distinct).astype(float), tolerances, tolerances, FLOAT_ODDS)
        )
        printed, digits = printed_floats(distinct)
        picked = picked[digits[picked] > typed_digits(values.dtype)]
        return _replaced(printed, picked, Vector.of(map(self.number, distinct[picked])))[places]

    def settle(self, entries: Vector, starts: Indices, place: Place) -> Vector:
        """Return the distributions that rows of non-negative numbers stand for, or refuse a bad row."""
        weights, local = entries.aligned(starts)
        totals = Vector(Vector(weights).sums(starts).tops, entries.bottom, local, entries.rational)
        misses = totals - Vector.full(len(totals), 1)
        if not (missed := misses.nonzero()).any():
            return entries
        rows, places = np.flatnonzero(missed), np.flatnonzero(missed[owners(starts)])
        chances, misses, starts = entries[places], misses[rows], starts_of(np.diff(starts)[rows])
        owner, weights = owners(starts), weights[places]
        if not entries.rational:
            for row, chance in zip(owner, chances, strict=True):
                if isinstance(chance, FieldElement):
                    raise at(place(rows[row]), _refusal(misses[row] + 1, symbolic=True))
            chances, misses = Vector.of(chances), Vector.of(misses)
            weights, _ = chances.aligned(starts)
        for row in np.flatnonzero(~(-abs(misses)).at_least(-ROW_TOLERANCE))[:1]:
            raise at(place(int(rows[row])), _refusal(misses[row] + 1, symbolic=False))
        progress.report(f"settling {len(rows):,} rounded rows")
        picked, readings = roundings(chances, abs(misses), owner)
        moves, by_row = readings - chances[picked], starts_of(np.bincount(owner[picked], minlength=len(rows)))
        failed = (misses + moves.sums(by_row)).nonzero()
        kept, rescaled = ~failed[owner[picked]], failed[owner]
        self._simplified.record(moves[kept].bound(), int((~failed).sum()))
        self._rescaled.record(misses[failed].bound(), int(failed.sum()))
        settled = normalised(weights[rescaled], starts_of(np.diff(starts)[failed]))
        changed = np.concatenate([places[picked[kept]], places[rescaled]])
        return _replaced(entries, changed, _joined(_tidied(readings[kept]), settled))

    def remark(self, note: str) -> None:
        """Add a note on something else that loading changed or assumed."""
        self._remarks.append(note)

    def notes(self) -> tuple[str, ...]:
        """Say what was changed, and by how much at most."""
        row, rows = (f"{noun} of probabilities that missed 1 by rounding" for noun in ("row", "rows"))
        return (
            *self._remarks,
            *self._snapped.note("distinct float", "distinct floats", "read as the nearest short fraction"),
            *self._simplified.note(row, rows, "read as short fractions"),
            *self._rescaled.note(row, rows, "rescaled to sum to 1"),
        )

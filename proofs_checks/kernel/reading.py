"""Strict reading of JSON, and the two ways to fail. Every message names its place in the file.

Names are printed through `repr`, which spells out whatever could steer a terminal.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NoReturn

Number = int | Fraction

LONGEST = 500_000
"""The most characters in one number."""

# Python reads hexadecimal digits in linear time, and decimal ones in quadratic time.
_DIGITS = "(0x[0-9a-f]+|[1-9][0-9]{0,99}|0)"
_NUMBER = re.compile(f"(-?){_DIGITS}(?:/{_DIGITS})?")
DECIMALS = Context(prec=30, Emin=MIN_EMIN, Emax=MAX_EMAX)
"""For display only: no check uses it."""


class Malformed(Exception):
    """The file is not a certificate."""


class Rejected(Exception):
    """The file is a certificate, but one of its conditions is false."""


def _quoted(name: str) -> str:
    """Quote text for an error. Statements never cut a name, or two might look the same."""
    return repr(name if len(name) <= 80 else name[:79] + "…")


def decimal(number: Number, divisor: int = 1) -> Decimal:
    """Round number / divisor, from the leading bits alone."""
    top, bottom = number.numerator, number.denominator * divisor
    up, down = max(top.bit_length() - 128, 0), max(bottom.bit_length() - 128, 0)
    return DECIMALS.multiply(DECIMALS.divide(top >> up, bottom >> down), DECIMALS.power(2, up - down))


def shown(number: Number, divisor: int = 1) -> str:
    """Write number / divisor: exactly if that is short."""
    short = max(abs(number.numerator), number.denominator, divisor).bit_length() < 2000
    if (short or not number) and len(text := str(Fraction(number, divisor))) <= 40:
        return text
    return f"about {decimal(number, divisor):.15g}"


@lru_cache(maxsize=4096)
def _number(text: str) -> Number | None:
    if len(text) > LONGEST or not (found := _NUMBER.fullmatch(text)):
        return None
    top, bottom = int(found[1] + found[2], 0), int(found[3] or "1", 0)
    return top if bottom == 1 else Fraction(top, bottom) if bottom else None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Malformed(f"the key {_quoted(key)} appears twice in one object")
    return table


def _index(text: str) -> int:
    if len(text) > 15 or not text.isdigit():
        raise Malformed(f"{_quoted(text)} is not an index; in a certificate, numbers are written as strings")
    return int(text)


class Node:
    """A value in the file, with the way to it."""

    __slots__ = ("key", "parent", "value")

    def __init__(self, value: Any, parent: Node | None = None, key: str | int = "") -> None:
        self.value, self.parent, self.key = value, parent, key

    @staticmethod
    def parse(data: bytes) -> Node:
        hooks: dict[str, Any] = dict.fromkeys(["parse_int", "parse_float", "parse_constant"], _index)
        try:
            return Node(json.loads(data.decode("utf-8-sig"), object_pairs_hook=_object, **hooks))
        except ValueError as error:
            raise Malformed(f"this is not JSON in UTF-8: {error}") from None
        except RecursionError:
            raise Malformed("this is nested more deeply than any certificate") from None

    def __str__(self) -> str:
        if self.parent is None:
            return "certificate"
        return f"{self.parent}[{_quoted(self.key) if isinstance(self.key, str) else self.key}]"

    def refuse(self, cause: str) -> NoReturn:
        raise Malformed(f"{self}: {cause}")

    def require(self, condition: object, otherwise: str) -> None:
        if not condition:
            raise Rejected(f"{self}: {otherwise}")

    def _typed(self, kind: type, name: str) -> Any:
        return self.value if type(self.value) is kind else self.refuse(f"expected {name}")

    def text(self) -> str:
        return self._typed(str, "a string")

    def flag(self) -> bool:
        return self._typed(bool, "true or false")

    def index(self, limit: int = 10**15) -> int:
        index = self._typed(int, "an index")
        return index if index < limit else self.refuse(f"expected an index below {limit}")

    def number(self) -> Number:
        if (number := _number(self._typed(str, "a number in a string"))) is None:
            self.refuse(f'expected a number such as "-3/4" or "0x1f", of at most {LONGEST:,} characters')
        return number

    def among[Entry](self, known: Mapping[str, Entry]) -> Entry:
        """Return what this name stands for."""
        return known[name] if (name := self.text()) in known else self.refuse(f"{_quoted(name)} is unknown")

    def items(self, count: int | None = None) -> list[Node]:
        values = self._typed(list, "a list")
        if count not in (None, len(values)):
            self.refuse(f"expected {count} entries, not {len(values)}")
        return [Node(value, self, place) for place, value in enumerate(values)]

    def names(self) -> dict[str, int]:
        """Return the place of each name in a list of distinct ones."""
        places = {item.text(): place for place, item in enumerate(self.items())}
        return places if len(places) == len(self.value) else self.refuse("a name appears twice")

    def entries(self) -> dict[str, Node]:
        return {key: Node(value, self, key) for key, value in self._typed(dict, "an object").items()}

    def fields(self, *keys: str) -> list[Node]:
        """Return the values of an object that has these keys and no others."""
        entries = self.entries()
        if odd := entries.keys() ^ set(keys):
            self.refuse(f"the key {_quoted(min(odd))} is {'missing' if min(odd) in keys else 'unknown'}")
        return [entries[key] for key in keys]

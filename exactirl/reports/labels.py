"""The text in pictures: users' names, exact numbers, and the room that they take."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from flint import fmpq
lazy from matplotlib import rcParams
lazy from matplotlib.font_manager import FontProperties, findfont, get_font
lazy from matplotlib.textpath import text_to_path

from exactirl.algebra.numbers.deferred import Deferred, settled
from exactirl.algebra.scalars import Number
from exactirl.derivations.characters import printable
from exactirl.derivations.numerals import as_rational, exact, rounded
from exactirl.derivations.terms import num

ROUNDED = "Numbers are exact unless marked ≈."
_LINE = 1.25


def _fonts() -> tuple[str, ...]:
    return tuple(findfont(FontProperties(family=[family])) for family in rcParams["font.family"])


@cache
def _glyphs(fonts: tuple[str, ...]) -> frozenset[int]:
    return frozenset(code for font in fonts for code in get_font(font).get_charmap())


def name(text: str, room: int = 28) -> str:
    """Return a user's name on one line. A long one loses its middle, and what no font has is spelt out."""
    if not (text := printable(text)).isascii():
        glyphs = _glyphs(_fonts())
        text = "".join(each if ord(each) in glyphs else f"[U+{ord(each):04X}]" for each in text)
    return text if len(text) <= room else f"{text[: room - room // 3 - 1]}…{text[-(room // 3) :]}"


def cited(text: str) -> str:
    """Return a name for use inside a sentence."""
    return f"‘{name(text)}’"


def number(value: Number, room: int = 11, digits: int = 4) -> str:
    """Write a number exactly if that takes at most `room` characters, and else rounded, after "≈".

    >>> number(fmpq(-2, 3)), number(fmpq(1234567, 10**6)), number(fmpq(2**60, 3**40))
    ('−2/3', '1.234567', '≈ 0.09483')
    """
    forms: list[str]
    if isinstance(value := settled(value), Deferred):
        forms = []
    elif (fraction := as_rational(value)) is None:
        if rounded(value, digits) is None:
            return name(str(num(value)), 40)
        forms = [str(num(value))] if len(exact(value)) < 4 * room else []
    elif fraction.height_bits() > 8 * room:
        forms = []
    else:
        long = Decimal(str(rounded(fraction, room))).normalize()
        forms = [str(fraction), *[f"{long:f}"] * (fmpq(*long.as_integer_ratio()) == fraction)]
    fitting = (form for form in forms if len(form) <= room and "…" not in form)
    return next(fitting, f"≈ {rounded(value, digits)}").replace("-", "−")


def equation(left: str, value: Number, room: int = 24) -> str:
    """Write what something equals, with a decimal after an exact form that is hard to size up.

    >>> equation("x", fmpq(1, 2)), equation("x", fmpq(100, 19)), equation("x", fmpq(2**99, 3**62))
    ('x = 1/2', 'x = 100/19 ≈ 5.263', 'x ≈ 1.661')
    """
    if (text := number(value, room)).startswith("≈"):
        return f"{left} {text}"
    plain = re.fullmatch(r"−?([\d.]+|\d\d?/\d\d?)", text) or rounded(value, 4) is None
    if plain:
        return f"{left} = {text}"
    decimal = str(rounded(value, 4))
    whole = as_rational(value) == fmpq(*Decimal(decimal).as_integer_ratio())
    return f"{left} = {text} {'=' if whole else '≈'} {decimal.replace('-', '−')}"


def extent(text: str, size: float, weight: Any = "normal") -> tuple[float, float]:
    """Return the width and height of some lines of text, in points."""
    font, lines = FontProperties(size=size, weight=weight), text.split("\n")
    width = max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
    return width, len(lines) * size * _LINE


def wrapped(text: str, width: float, size: float, weight: str = "normal") -> str:
    """Break text at its spaces into lines of like length, each of at most this many points."""
    words = [(word, extent(word, size, weight)[0] + size * 0.35) for word in text.split(" ")]

    def filled(room: float) -> list[str]:
        lines, used = list[str](), room
        for word, length in words:
            if used + length > room:
                lines, used = [*lines, word], length
            else:
                lines[-1], used = f"{lines[-1]} {word}", used + length
        return lines

    fewest = min((filled(width * share / 20) for share in range(10, 21)), key=len)
    return "\n".join(fewest)

"""CSV and TSV files as people save them: columns found by their headings, under any title."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import compress, islice
from unicodedata import normalize

import numpy as np

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, LimitError, listed, quoted
from exactirl.mdp.limits import require_room
from exactirl.mdp.reading.columns import Column, ColumnBuilder
from exactirl.mdp.reading.entries import require_distinct
from exactirl.mdp.reading.literals import MAX_DIGITS
from exactirl.mdp.reading.numbers import Reader

STATE, ACTION, NEXT, CHANCE = "state", "action", "next state", "probability"
HEADINGS = {
    STATE: ("state", "fromstate", "currentstate", "sourcestate", "from", "source", "s"),
    ACTION: ("action", "a"),
    NEXT: (
        *("nextstate", "tostate", "newstate", "targetstate", "statenext", "state'", "successor"),
        *("next", "to", "target", "s'", "snext", "nexts", "sprime"),
    ),
    CHANCE: ("probability", "transitionprobability", "prob", "p"),
}
"""The spellings of each heading, the clearest first, without case, spaces and punctuation."""

MAX_TITLE_LINES = 100
_BLOCK = 1024
_PROSE = ("comment", "note", "remark", "description")
_NUMERIC = re.compile(r"[\d.,%eE+−\s-]+")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([,.]\d{3})+%?")


@dataclass(frozen=True)
class Sheet:
    """The cells of the columns in `HEADINGS` (`keys`) and of the others (`values`), and each row's line."""

    keys: dict[str, Column]
    values: dict[str, Column]
    lines: Indices
    decimal_comma: bool

    def line(self, row: int | np.integer) -> str:
        return f"line {self.lines[row]}"

    def require(self, *headings: str) -> None:
        for heading in headings:
            if heading not in self.keys:
                raise InputError(
                    f"no column is headed {heading!r}; there are {listed([*self.keys, *self.values])}"
                )

    def rows(self, chosen: Mask) -> Sheet:
        keys, values = (
            {name: cells[chosen] for name, cells in part.items()} for part in (self.keys, self.values)
        )
        return Sheet(keys, values, self.lines[chosen], self.decimal_comma)

    def numbers(self, heading: str, reader: Reader) -> Vector:
        """Read a column of numbers. An empty cell is 0, except for a probability."""
        cells = self.keys[heading] if heading in self.keys else self.values[heading].mapped(_or_zero)
        if self.decimal_comma:
            cells = cells.mapped(lambda cell: cell.replace(",", "."))
        return reader.numbers(cells, lambda row: f"{self.line(row)}, column {quoted(heading)}")


def _or_zero(cell: str) -> str:
    return cell or "0"


def read_sheet(text: str) -> Sheet:
    """Read a table. Accents are composed, so that names that look the same are the same."""
    text = normalize("NFC", text)
    # The default limit on a cell is less than our limit on digits.
    usual = csv.field_size_limit(2 * MAX_DIGITS + 100)
    try:
        delimiter, above = _header(text)
        lines, headings, columns = _cells(text, delimiter, above)
    finally:
        csv.field_size_limit(usual)
    require_distinct([heading for heading in headings if heading], "heading")
    roles, keys, values = _roles(headings), {}, {}
    for number, (heading, cells) in enumerate(zip(headings, columns, strict=True)):
        if number in roles:
            keys[roles[number]] = cells
        elif _folded(heading).removesuffix("s") in _PROSE:
            continue
        elif heading and not heading.startswith("Unnamed: "):
            values[heading] = cells
        elif any(cells.texts) and number:  # an unnamed first column is the index that pandas and R write
            raise InputError(f"column {number + 1} has no heading")
    for heading in values:
        missing = {spellings[0]: role for role, spellings in HEADINGS.items() if role not in keys}
        for close in get_close_matches(_folded(heading)[:50], missing, n=1, cutoff=0.8):
            raise InputError(f"unknown heading {quoted(heading)}; did you mean {missing[close]!r}?")
    numeric = [cells for heading, cells in keys.items() if heading == CHANCE] + list(values.values())
    return Sheet(keys, values, lines, _decimal_comma(numeric, lines, delimiter))


def _folded(heading: str) -> str:
    return re.sub(r"[^\w']|_", "", heading.casefold().replace("′", "'").replace("’", "'"))


def _roles(headings: Sequence[str]) -> dict[int, str]:
    folded, roles = list(map(_folded, headings)), {}
    for role, spellings in HEADINGS.items():
        for spelling in [spelling for spelling in spellings if spelling in folded][:1]:
            roles[folded.index(spelling)] = role
    if CHANCE in roles.values():
        return roles
    # Outside a table of transitions, these are more likely the names of rewards.
    return {column: role for column, role in roles.items() if folded[column] not in ("source", "target")}


def _header(text: str) -> tuple[str, int]:
    """Return the delimiter, and the number of lines above the headings."""
    best, found = (0, False), None
    for above, line in enumerate(islice(io.StringIO(text[: 1 << 20]), MAX_TITLE_LINES)):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            roles = set(_roles(cells).values())
            if (score := (len(roles), len(cells) > 1)) > best and score[1] and roles:
                best, found = score, (delimiter, above)
        if best[0] > 1:
            break
    if found is None:
        raise InputError(
            "found no headings such as state, action, next state, probability, "
            "separated by commas, semicolons or tabs"
        )
    return found


def _cells(text: str, delimiter: str, above: int) -> tuple[Indices, list[str], list[Column]]:
    """Return the line of every row that is not blank, the headings and the columns."""
    source = islice(io.StringIO(text), above, None)
    rows = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    try:
        headings = [heading.strip() for heading in next(rows)]
        while not headings[-1]:
            headings.pop()
        require_room(transitions=len(headings) * text.count("\n") - len(text), noun="cells in short rows")
        builders, kept, done = [ColumnBuilder() for _ in headings], [], above + rows.line_num
        while block := list(islice(rows, _BLOCK)):
            lines = done + np.arange(1, len(block) + 1)
            if lines[-1] < (done := above + rows.line_num):  # a quoted cell holds a line break
                lines = np.minimum(lines + np.cumsum(["".join(row).count("\n") for row in block]), done)
            progress.report(f"reading line {done:,}")
            block, lines = _squared(block, lines, len(headings), delimiter)
            kept += [lines] * bool(block)
            for builder, cells in zip(builders, zip(*block, strict=True), strict=False):
                builder.extend(cells)
    except csv.Error as error:
        raise LimitError(f"line {above + rows.line_num}: {error}") from None
    if not kept:
        raise InputError("there are no rows under the headings")
    return np.concatenate(kept), headings, [builder.column().mapped(str.strip) for builder in builders]


def _squared(
    rows: list[list[str]], lines: Indices, width: int, delimiter: str
) -> tuple[list[list[str]], Indices]:
    """Give every row `width` cells, and drop the blank rows and the remarks."""
    kept = np.ones(len(rows), dtype=bool)
    for k in [k for k, row in enumerate(rows) if len(row) != width or not row[-1]]:
        filled = list(filter(str.strip, row := rows[k]))
        if not filled or (len(filled) == 1 and filled[0].startswith("#")):
            kept[k] = False
        elif "".join(row[width:]).strip():
            raise InputError(
                f"line {lines[k]} has more cells than the {width} headings"
                + "; a decimal comma needs quotes round the number" * (delimiter == ",")
            )
        else:
            rows[k] = row[:width] + [""] * (width - len(row))
    return list(compress(rows, kept.tolist())), lines[kept]


def _decimal_comma(columns: Sequence[Column], lines: Indices, delimiter: str) -> bool:
    """Tell whether numbers are written with a decimal comma, or refuse to guess."""

    def having(mark: str) -> set[str]:
        cells = (*column.texts for column in columns if mark in "".join(column.texts))
        return {cell for cell in cells if mark in cell and _NUMERIC.fullmatch(cell)}

    def first(found: set[str]) -> str:
        places = (pair for column in columns for pair in column.first_rows().items())
        row, cell = min((row, cell) for cell, row in places if cell in found)
        return f"line {lines[row]} has {quoted(cell)}"

    commas = having(",")
    points = having(".") if commas or delimiter == ";" else set()
    if commas and points:
        raise InputError(
            f"{first(commas)} and {first(points)}: use one decimal mark, and no thousands separators"
        )
    if (marked := commas or points) and all(map(_GROUPED.fullmatch, marked)):
        raise InputError(
            f"{first(marked)}, whose separator may mark decimals or thousands: add a final 0, or leave it out"
        )
    return bool(commas)

"""What the writers share: the walk over blocks and parts, and the cutting of what is too wide."""

import re
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from exactirl.derivations import numerals
from exactirl.derivations.characters import printable
from exactirl.derivations.document import Block, Document, Figure, Paragraph, Part, Table
from exactirl.derivations.notation import BREAK, Notation
from exactirl.derivations.statements import Chain
from exactirl.derivations.terms import Term, num

LONGEST_REAL = 90
SOURCE = (
    "Numbered results are those of Skalse and Abate, “Partial Identifiability and Misspecification in "
    "Inverse Reinforcement Learning”."
)


def atoms(part: Part, in_table: bool = False) -> Iterator[str | Term]:
    """Flatten a part into printable text and terms. Numbers are abridged, with their decimals."""
    if isinstance(part, tuple | list):
        for inner in part:
            yield from atoms(inner)
    elif isinstance(part, str):
        yield printable(part)
    elif isinstance(part, Term):
        yield part
    elif isinstance(part, bool):
        yield "yes" if part else "no"
    elif part is not None:
        value = numerals.as_rational(part)  # once: it costs a long gcd
        decimal = numerals.beside(part if value is None else value, in_table)
        if value is not None:
            yield numerals.abridged(value)
        elif decimal and ("…" in (text := str(num(part))) or len(text) > LONGEST_REAL):
            text = numerals.abridged_text(numerals.exact(part))
            yield text if len(text) <= LONGEST_REAL else text[: LONGEST_REAL // 2] + "…"
        else:
            yield num(part)
        yield decimal


def plain(part: Part, in_table: bool = False) -> str:
    """Write a part as one line of text."""
    return "".join(map(str, atoms(part, in_table)))


def sides(term: Any, notation: Notation, width: int) -> tuple[str, list[str]]:
    """Return a left side, perhaps empty, and the lines to align after it. A short chain is one line."""
    term = num(term)
    if not isinstance(term, Chain) or len(str(term)) <= width:
        return "", [term.write(notation)]
    first, *rest = term.sides(notation)
    left, lines = (first, []) if len(str(term.parts[0])) <= width // 3 else ("", [first])
    for part, side in zip(term.parts[1:], rest, strict=True):
        if lines and len(str(part)) <= width // 6:  # too short for a line of its own
            lines[-1] += side
        else:
            lines.append(side)
    return left, lines


def wrapped(written: str, width: int, length: Callable[[str], int] = len) -> list[str]:
    """Fill lines with mathematics, ending them only where its notation allows."""
    lines, used = [""], 0
    for piece in written.split(BREAK):
        if used and used + length(piece) > width:
            lines.append("")
            used = 0
        lines[-1] += piece
        used += length(piece)
    return lines


def panels(table: Table, widths: list[int], room: int, narrowest: int) -> Iterator[dict[int, int]]:
    """Share `room` among columns. Those that do not fit go to further panels, which repeat the labels."""
    labels = [0, 1] if len(widths) > 2 and all(isinstance(row[1], str) for row in table.rows) else [0]
    groups = [labels.copy()]
    for column in range(len(labels), len(widths)):
        if groups[-1] != labels and sum(min(widths[c], narrowest) + 2 for c in [*groups[-1], column]) > room:
            groups.append(labels.copy())
        groups[-1].append(column)
    for group in groups:
        cap = room
        while cap > 1 and sum(min(widths[c], cap) + 2 for c in group) > room + 2:
            cap -= 1
        yield {column: min(widths[column], cap) for column in group}


def plain_cells(table: Table) -> list[list[str]]:
    """Write the header and the rows as text."""
    return [[plain(cell, True) for cell in row] for row in (table.header, *table.rows)]


def data_address(figure: Figure) -> str:
    """Return the picture as an address. As an image it can run no script and fetch nothing."""
    return "data:image/svg+xml;base64," + b64encode(figure.svg.encode()).decode()


class BaseWriter(ABC):
    """A writer has a method for each kind of block, named after it."""

    @abstractmethod
    def literal(self, text: str) -> str:
        """Escape text."""

    @abstractmethod
    def document(self, document: Document) -> str:
        """Write a document for inclusion in another."""

    def page(self, document: Document) -> str:
        """Write a document that stands alone."""
        return self.document(document)

    def source(self, written: str) -> str:
        """Say whose results a text cites by number: it will be read by people who did not make it."""
        cites = re.search(r"(Theorem|Proposition|Lemma|Corollary|Definition|Equation|Section)s? \d", written)
        return self.blocks([Paragraph(SOURCE)]) if cites and "Skalse and Abate" not in written else ""

    def term(self, term: Term) -> str:
        """Write a term within a line of text."""
        return self.literal(str(term))

    def inline(self, part: Part, in_table: bool = False) -> str:
        """Write a part."""
        written, text = "", ""
        for atom in atoms(part, in_table):
            if isinstance(atom, str):
                text += atom
            else:
                written, text = written + self.literal(text) + self.term(atom), ""
        return written + self.literal(text)

    def blocks(self, blocks: Iterable[Block], between: str = "\n\n") -> str:
        """Write blocks one after another."""
        return between.join(filter(None, (getattr(self, type(b).__name__.lower())(b) for b in blocks)))

"""What an answer says, apart from the format it is shown in.

A part is a `str` (always literal text), an exact number, a `Term`, a `bool`, or a tuple of parts. Parts
follow one another with nothing put between them.
"""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import Any

from exactirl.errors import UnknownName, counted

type Part = Any
type Block = Any
"""One of the classes below, or anything with an `as_block()` that returns one."""

FORMATS = ("text", "markdown", "latex", "latex-fragment", "html", "html-fragment")

_row_limit: ContextVar[int | None] = ContextVar("row_limit", default=40)


@contextmanager
def showing(rows: int | None = None) -> Iterator[None]:
    """Let the tables made inside keep this many rows; None keeps them all."""
    token = _row_limit.set(rows)
    try:
        yield
    finally:
        _row_limit.reset(token)


def row_limit() -> int | None:
    """Return the number of rows that a table made now would keep."""
    return _row_limit.get()


def _freeze(block: object, **fields: Any) -> None:
    vars(block).update(fields)


def _blocks(blocks: Iterable[Block]) -> tuple[Block, ...]:
    return tuple(b.as_block() if hasattr(b, "as_block") else b for b in blocks if b is not None)


@dataclass(frozen=True, init=False)
class Paragraph:
    """Running text."""

    parts: tuple[Part, ...]

    def __init__(self, *parts: Part) -> None:
        _freeze(self, parts=parts)


@dataclass(frozen=True, init=False)
class Heading:
    """The title of what follows. A `chapter` stands above the others, and HTML lists it at the top."""

    parts: tuple[Part, ...]
    chapter: bool

    def __init__(self, *parts: Part, chapter: bool = False) -> None:
        _freeze(self, parts=parts, chapter=chapter)


@dataclass(frozen=True)
class Bullets:
    """A list, each of whose items is a part."""

    items: Iterable[Part]

    def __post_init__(self) -> None:
        _freeze(self, items=tuple(self.items))


@dataclass(frozen=True, init=False)
class Table:
    """The first rows of a table. `rows` may be lazy: give its length as `total`, and the rest is not read."""

    header: tuple[Part, ...]
    rows: tuple[tuple[Part, ...], ...]
    caption: Part
    total: int

    def __init__(
        self,
        header: Iterable[Part],
        rows: Iterable[Iterable[Part]],
        caption: Part = "",
        total: int | None = None,
    ) -> None:
        rest = iter(rows)
        kept = tuple(map(tuple, islice(rest, row_limit())))
        if total is None:
            total = len(rows) if isinstance(rows, Sized) else len(kept) + sum(1 for _ in rest)
        _freeze(self, header=tuple(header), rows=kept, caption=caption, total=total)

    @property
    def left_out(self) -> str:
        """The sentence that counts the rows not shown, if there are any."""
        more = self.total - len(self.rows)
        return f"… and {counted(more, 'more row')} (--all shows them)" if more > 0 else ""


@dataclass(frozen=True)
class Formula:
    """A term on a line of its own."""

    term: Any


@dataclass(frozen=True)
class Fold:
    """Blocks under a title, closed at first where the format can fold."""

    title: Part
    blocks: Iterable[Block]

    def __post_init__(self) -> None:
        _freeze(self, blocks=_blocks(self.blocks))


@dataclass(frozen=True)
class Numbered:
    """A numbered step: its reason, the result that it rests on, and the blocks that it states."""

    number: int
    reason: Part
    reference: str
    blocks: Iterable[Block]

    def __post_init__(self) -> None:
        _freeze(self, blocks=_blocks(self.blocks))


@dataclass(frozen=True)
class Figure:
    """An SVG picture. Text and LaTeX show only its caption."""

    svg: str
    caption: Part


@dataclass(frozen=True)
class Document:
    """A title, which may be empty, and blocks. A block that is None is dropped."""

    title: Part
    blocks: Iterable[Block]

    def __post_init__(self) -> None:
        _freeze(self, blocks=_blocks(self.blocks))

    def render(self, format: str = "text") -> str:
        """Write the document in one of the `FORMATS`."""
        if format not in FORMATS:
            raise UnknownName("format", format, FORMATS, "did you mean 'latex'?" if format == "tex" else None)
        language, _, fragment = format.partition("-")
        writer = import_module(f"exactirl.derivations.writers.{language}").Writer()
        return writer.document(self) if fragment else writer.page(self)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html-fragment")

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

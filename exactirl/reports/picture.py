"""A finished picture, and the style in which every picture is drawn and written."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

lazy import matplotlib.style
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.backends.backend_svg import RendererSVG
lazy from matplotlib.figure import Figure as Drawing
lazy from matplotlib.transforms import Bbox

from exactirl.derivations.document import Document, Figure
from exactirl.derivations.result import Displayed
from exactirl.errors import InputError, UnknownName, quoted
from exactirl.formats.files import writing
from exactirl.reports.labels import wrapped

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, RED, GREEN, _, AMBER, _ = COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
)
INK, GREY, PALE = "#222222", "#666666", "#eaf2f8"

# Without dates, one picture is always the same bytes.
_METADATA: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_DPI, _MOST_PIXELS = 200, 5000


def style() -> AbstractContextManager[Any]:
    """Use matplotlib's defaults with the user's fonts, and read no text as TeX."""
    fonts = {key: matplotlib.rcParams[key] for key in ("font.sans-serif", "font.serif")}
    own = {
        "font.family": [*matplotlib.rcParams["font.family"], "DejaVu Sans"],
        "font.size": 13,
        "text.color": INK,
        "text.parse_math": False,
        "svg.hashsalt": "exactirl",
        "pdf.fonttype": 42,
    }
    return matplotlib.style.context(["default", fonts | own])


def new_figure(width: float, height: float) -> Any:
    """Return a matplotlib figure of this size in points, which pyplot knows nothing of."""
    return FigureCanvasAgg(Drawing((width / 72, height / 72), dpi=72)).figure


def format_of(path: str | os.PathLike[str]) -> str:
    """Return the picture format that the ending of a file's name asks for."""
    if (ending := Path(path).suffix[1:].lower()) not in _METADATA:
        raise InputError(f"a picture's file must end in .svg, .pdf or .png, and {quoted(path)} does not")
    return ending


@dataclass(frozen=True, eq=False, repr=False)
class Picture(Displayed):
    """A matplotlib `figure`, with a `title` to go above it and a `note` on how to read it."""

    figure: Any
    title: str
    note: str

    def render(self, format: str = "svg", captioned: bool = True) -> bytes:
        """Return the picture as "svg", "pdf" or "png", with or without its title and note."""
        if format not in _METADATA:
            raise UnknownName("picture format", format, _METADATA)
        with style():
            # Left to crop the picture itself, matplotlib would lay out all its text twice more.
            self.figure.set_dpi(72)  # the unit of an SVG
            ruler, written = RendererSVG(1, 1, StringIO()), BytesIO()
            box = self.figure.get_tightbbox(ruler)
            captions = self._captions(box) if captioned else []
            try:
                inches = self.figure.dpi_scale_trans.inverted()
                around = (each.get_window_extent(ruler).transformed(inches) for each in captions)
                self.figure.savefig(
                    written,
                    format=format,
                    dpi=min(_DPI, _MOST_PIXELS / max(box.size)),
                    bbox_inches=Bbox.union([box, *around]).padded(0.15),
                    metadata=_METADATA[format],
                )
            finally:
                for caption in captions:
                    caption.remove()
        return written.getvalue()

    def _captions(self, box: Any) -> list[Any]:
        width, (across, up) = max(box.width * 72, 480), self.figure.get_size_inches()
        middle, write = (box.x0 + box.width / 2) / across, self.figure.text
        title, note = wrapped(self.title, width, 18), wrapped(self.note, width, 11.5)
        return [
            write(middle, (box.y1 + 0.2) / up, title, size=18, ha="center", va="bottom"),
            write(middle, (box.y0 - 0.2) / up, note, size=11.5, ha="center", va="top", color=GREY),
        ]

    def save(self, path: str | os.PathLike[str], captioned: bool = True) -> None:
        """Write the picture in the format that the file's ending names."""
        data = self.render(format_of(path), captioned)
        with writing(path) as scratch:
            scratch.write_bytes(data)

    @cached_property
    def _block(self) -> Figure:
        return Figure(self.render("svg", captioned=False).decode(), f"{self.title}. {self.note}")

    def as_block(self) -> Figure:
        """Return the picture as a part of a document."""
        return self._block

    def summary(self) -> Document:
        return Document("", [self])

    def _repr_png_(self) -> bytes:
        return self.render("png")

    def __repr__(self) -> str:
        return f"<Picture: {self.title}>"

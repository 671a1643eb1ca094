"""A drawing surface measured in points, which keeps labels off what is already drawn."""

from collections.abc import Iterable
from typing import Any

import numpy as np
lazy from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, PathPatch
lazy from matplotlib.path import Path

from exactirl.algebra.vectors import Floats
from exactirl.reports.labels import extent
from exactirl.reports.picture import INK, new_figure

_COMPASS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


class Sheet:
    """Text and shapes share one scale. The picture is cropped to the origin and what is drawn."""

    def __init__(self) -> None:
        self.figure = new_figure(1, 1)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 1))
        self.axes.set_axis_off()
        self._boxes, self._dots = np.zeros((0, 4)), np.zeros((0, 2))

    def add(self, patch: Any) -> None:
        patch.set_clip_on(False)
        self.axes.add_artist(patch)

    def occupy(self, centre: Any, size: Any) -> None:
        """Keep later labels out of a rectangle."""
        self._boxes = np.vstack([self._boxes, [*centre, *size]])

    def right(self) -> float:
        """Return where everything drawn so far ends."""
        return self.figure.get_tightbbox().x1 * 72

    def box(self, centre: Any, size: Any, rounding: float, **looks: Any) -> None:
        """Draw a rectangle with round corners."""
        corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
        shape = f"round,pad=0,rounding_size={rounding}"
        self.add(FancyBboxPatch(corner, size[0], size[1], shape, zorder=3, **looks))
        self.occupy(centre, size)

    def line(self, points: Any, arrow: bool = False, avoided: bool = True, **looks: Any) -> None:
        """Draw a line through some points, perhaps with an arrowhead at the last."""
        path = Path(points := np.asarray(points, dtype=float))
        looks = {"color": INK, "lw": 1.3, **looks}
        if arrow:
            head = 12 + 3 * looks["lw"]
            self.add(FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=head, **looks))
        else:
            self.add(PathPatch(path, fill=False, **looks))
        if avoided:
            along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
            steps = np.arange(0, along[-1], 3)
            dots = np.transpose([np.interp(steps, along, each) for each in points.T])
            self._dots = np.vstack([self._dots, dots])

    def dot(self, at: Any, radius: float, colour: str) -> None:
        self.box(at, (2 * radius, 2 * radius), radius, color=colour)

    def text(self, at: Any, text: str, size: float = 13, **looks: Any) -> None:
        self.axes.text(*at, text, size=size, **{"ha": "center", "va": "center", "zorder": 4} | looks)

    def label(self, centres: Iterable[Any], text: str, size: float = 13, **looks: Any) -> None:
        """Write text on a white ground, at the first of these places where it covers least."""
        places, room = np.array(list(centres)), np.add(extent(text, size), (4, 0))
        gaps = abs(places[:, None] - self._boxes[:, :2])
        reach = (room + self._boxes[:, 2:]) / 2
        overlap = (reach - gaps).clip(0).prod(axis=2).sum(axis=1)
        crossed = (np.abs(places[:, None] - self._dots) < room / 2).all(axis=2).sum(axis=1)
        best = places[np.argmin(overlap + 4 * crossed)]
        ground = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none", "alpha": 0.9}
        self.text(best, text, size, bbox=ground, **looks)
        self.occupy(best, room)

    def annotate(
        self, at: Floats, towards: Any, text: str, size: float = 13, clear: Any = 0, **looks: Any
    ) -> None:
        """Write text beside a point, `clear` of it by some more points, and if possible on a given side."""
        sides = _COMPASS[np.argsort(-(_COMPASS @ towards) / np.hypot(*_COMPASS.T), kind="stable")]
        half = np.divide(extent(text, size), 2) + clear
        self.label((at + side * (half + gap) for gap in (9, 20) for side in sides), text, size, **looks)

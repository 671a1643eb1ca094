"""The STARC distance as half a chord of the unit circle (Definition 44)."""

from math import cos, degrees

import numpy as np
from flint import fmpq

from exactirl.algebra.numbers.deferred import Deferred
from exactirl.mdp.model import Model, RewardLike
from exactirl.reports.labels import cited, equation, name
from exactirl.reports.picture import BLUE, GREEN, GREY, INK, RED, Picture
from exactirl.reports.plane import Plane
from exactirl.reports.sheet import Sheet

_RADIUS = 170
# By Niven's theorem these are the only whole numbers of degrees, up to 90, whose cos² is rational.
_WHOLE_DEGREES = {fmpq(1): 0, fmpq(3, 4): 30, fmpq(1, 2): 45, fmpq(1, 4): 60, fmpq(0): 90}


def _arc(radius: float, angle: float) -> np.ndarray:
    turns = np.linspace(0, angle, 90)
    return radius * np.column_stack([np.cos(turns), np.sin(turns)])


def _angle_lines(plane: Plane) -> list[str]:
    degree, cosine = f"θ ≈ {degrees(plane.angle):.4g}°", f"cos θ ≈ {cos(plane.angle):.4g}".replace("-", "−")
    if isinstance(plane.distance, Deferred):
        return [degree, cosine]
    signed = plane.distance.signed_square
    if (whole := _WHOLE_DEGREES.get(abs(signed))) is None:
        lines = [degree]
    else:
        lines = [f"θ = {whole if signed > 0 else 180 - whole}°"]
    if (square := plane.distance.square()) is not None:
        return [*lines, equation("cos θ", 1 - 2 * square)]
    if (squared := equation("cos² θ", abs(signed))).startswith("cos² θ ="):
        return [*lines, squared]
    return [*lines, cosine]


def angle(model: Model, first: RewardLike = None, second: RewardLike = None) -> Picture:
    """Draw two canonicalised and normalised rewards, with the angle and the chord between them."""
    plane, sheet = Plane.of("the picture of the angle", model, first, second), Sheet()
    tips, names = _RADIUS * plane.units, list(map(name, plane.pair.names))
    sheet.line(_arc(_RADIUS, np.pi), color="#bbbbbb")
    sheet.line([(-_RADIUS, 0), (_RADIUS, 0)], color="#bbbbbb", ls=":")
    for tip, colour, width in zip(tips, (BLUE, RED), (4.5 if not plane.distance else 2.5, 2.5), strict=True):
        if tip.any():
            sheet.line([(0, 0), tip], arrow=True, color=colour, lw=width, zorder=2)
    sheet.dot((0, 0), 3.5, INK)
    if plane.distance != 0:
        # A chord along the diameter would hide the arrows.
        chord = tips - (0, 16 * (plane.angle > 3 or any(plane.trivial)))
        sheet.line(chord, color=GREEN, lw=2.5, ls=(0, (3, 1.5)))
    if plane.angle:
        sheet.line(arc := _arc(38, plane.angle), color=GREY)
        bisector = arc[45] / 38
        sheet.label([*(bisector * reach for reach in (52, 70, 90)), (44, -14)], "θ", 16)
    for tip, text, colour in zip(tips, names, (BLUE, RED), strict=True):
        side = tip if tip.any() else (-1, 1)
        sheet.annotate(tip, side, f"s({text}){' = 0' * (not tip.any())}", 16, color=colour)
    if plane.distance != 0:
        middle = chord.mean(axis=0)
        sheet.annotate(middle, -middle if plane.angle < 0.7 else middle, "2d", 16, clear=-5, color=GREEN)
    if not any(plane.trivial):
        lines = [",    ".join(_angle_lines(plane)), equation("d = sin(θ/2)", plane.distance, 34)]
    else:
        lines = ["A trivial reward has the canonical form 0.", equation("d", plane.distance)]
    sheet.text((0, -52), "\n".join(lines), 16, va="top", linespacing=1.6)
    note = (
        "s(R) is R without its shaping and S′-redistribution, scaled to length 1. The distance d is half the "
        "chord: 0 for the same order of policies, and 1 for the opposite order (Definition 44)."
    )
    return Picture(
        sheet.figure, "STARC distance between {} and {}".format(*map(cited, plane.pair.names)), note
    )

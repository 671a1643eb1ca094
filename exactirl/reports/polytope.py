"""The polytope of occupancy measures, with the level sets of two rewards and the pair of worst regret.

J is linear in the occupancy measure, with the canonical form as its gradient. So the polytope is seen in
the plane of the two canonical forms, where a point is fixed by its two returns.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import Any

import numpy as np
from flint import fmpq
lazy from matplotlib.patches import Polygon

from exactirl import progress
from exactirl.algebra.vectors import Floats
from exactirl.derivations.numerals import as_rational
from exactirl.errors import InputError, LimitError
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.reports.labels import ROUNDED, cited, equation, name, number
from exactirl.reports.picture import BLUE, GREEN, INK, RED, Picture
from exactirl.reports.plane import Plane
from exactirl.reports.sheet import Sheet
from exactirl.rewards.distances.canonical import least_squares
from exactirl.rewards.pair import Pair
from exactirl.rewards.regret.worst_case import regret

MAX_STATES, MAX_CORNERS, LABELLED_CORNERS = 500, 80, 8
_SIZE = np.array([480, 340])

Returns = tuple[fmpq, fmpq]


def _cross(a: Returns, b: Returns, c: Returns) -> fmpq:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def corners(pair: Pair) -> tuple[list[Returns], bool]:
    """Return the corners of the polygon of all (J₁, J₂), anticlockwise, and whether none is missing.

    The best policy in the direction of a chord's normal is a new corner, unless the chord is an edge.
    """
    part, (first, second) = pair.model.reachable, (each.reduced() for each in pair.expected)

    def furthest(x: fmpq, y: fmpq) -> Returns:
        best = part.process.best(optimal_choices(part.process, first * x + second * y))
        occupancy = Chain(part.process, best).occupancy(part.initial)
        return occupancy @ first, occupancy @ second

    def beyond(a: Returns, b: Returns) -> Returns:
        """A short direction near the normal mostly finds a corner too, and for far less."""
        normal = b[1] - a[1], a[0] - b[0]
        size = max(map(abs, normal)) or 1
        new = furthest(*(fmpq((x / size * 2**30).floor()) for x in normal))
        return new if _cross(a, new, b) > 0 else furthest(*normal)

    right, left = (furthest(fmpq(x), fmpq(0)) for x in (1, -1))
    if right[0] == left[0]:
        right, left = (furthest(fmpq(0), fmpq(y)) for y in (1, -1))
    after, chords = {right: left, left: right}, [(fmpq(0), right, left), (fmpq(0), left, right)]
    while chords and len(after) < MAX_CORNERS:
        progress.report(f"outlining the polytope: {len(after)} corners")
        _, a, b = heappop(chords)
        new = beyond(a, b)
        if (gain := _cross(a, new, b)) > 0:
            after[a], after[new] = new, b
            heappush(chords, (-gain, a, new))
            heappush(chords, (-gain, new, b))
    ring = [right]
    while after[ring[-1]] != right:
        ring.append(after[ring[-1]])
    if len(ring) > 2:  # a tie may have given a point inside an edge
        ring = [
            b for a, b, c in zip([ring[-1], *ring], ring, [*ring[1:], right], strict=False) if _cross(a, b, c)
        ]
    return ring, not chords


def _positions(plane: Plane, points: Sequence[Returns]) -> tuple[Floats, Floats]:
    """Return points by their orthonormal coordinates in the plane, and the scale of each axis.

    The two scales are equal, unless that would make the polygon a sliver.
    """
    (own, both), (_, other) = least_squares(plane.pair.model).gram([r.reduced() for r in plane.pair.expected])
    moves = [(x - points[0][0], y - points[0][1]) for x, y in points]
    if own:
        rest = other - both**2 / own
        parts = [[(x, own), (y - x * both / own, rest)] for x, y in moves]
    else:
        parts = [[(y, other), (fmpq(0), other)] for _, y in moves]
    squares = [[x * abs(x) / square if x else x for x, square in row] for row in parts]
    largest = max(abs(square) for row in squares for square in row)
    signed = np.array([[float(square / largest) for square in row] for row in squares])
    found = np.sign(signed) * np.sqrt(np.abs(signed))
    found -= (found.max(axis=0) + found.min(axis=0)) / 2
    shares = np.ptp(found, axis=0) / _SIZE
    scales = 1 / (shares if 0 < shares.min() < shares.max() / 5 else shares.max().repeat(2))
    return found * scales, scales


def _level(sheet: Sheet, through: Floats, unit: Floats, half: Floats, **looks: Any) -> None:
    """Draw the line through a point that is normal to `unit`, as far as it lies in the frame."""
    along = np.array([-unit[1], unit[0]])
    moving = np.abs(along) > 1e-9
    frame = np.array([-half, half]) - through
    limits = frame[:, moving] / along[moving]
    limits.sort(axis=0)
    ends = np.outer([limits[0].max(), limits[1].min()], along)
    sheet.line(through + ends, avoided=False, **looks)


def polytope(model: Model, first: RewardLike = None, second: RewardLike = None) -> Picture:
    """Draw all policies as a polygon, and the move that loses most under R₁ while R₂ does not fall."""
    part = model.reachable.process
    if part.size > MAX_STATES:
        raise LimitError(f"the polytope is drawn for up to {MAX_STATES} reachable states, not {part.size:,}")
    plane = Plane.of("the picture of the polytope", model, first, second)
    if all(plane.trivial):
        raise InputError(
            "both rewards are trivial, so all policies are one point and there is nothing to draw"
        )
    pair, sheet = plane.pair, Sheet()
    (ring, complete), worst = corners(pair), regret(model, pair.first, pair.second)
    moved: list[Any] = [tuple(map(as_rational, each)) for each in zip(*worst.returns, strict=True)]
    (*outline, start, stop), scales = _positions(plane, [*ring, *moved])
    units = [slope / (np.hypot(*slope) or 1) for slope in plane.units / scales]
    half = np.maximum(np.abs(outline).max(axis=0) + 30, 70)

    sheet.add(Polygon(outline, fc="#eeeeee", ec="none", zorder=0))
    for unit, colour in zip(units, (BLUE, RED), strict=True):
        heights = np.array(outline) @ unit
        low, high = outline[heights.argmin()], outline[heights.argmax()]
        for share in np.linspace(0, 1, 7) if unit.any() else ():
            dashes = "-" if colour == BLUE else (0, (5, 3))
            _level(sheet, low + share * (high - low), unit, half, color=colour, lw=0.9, alpha=0.45, ls=dashes)
    sheet.line([*outline, outline[0]], lw=1.8)
    for point in outline:
        sheet.dot(point, 3 if len(ring) <= 24 else 1.5, INK)
    if worst.loss:
        sheet.line(
            [start, stop - 7 * (stop - start) / max(np.hypot(*(stop - start)), 7)],
            arrow=True,
            color=GREEN,
            lw=3,
        )
        for point in start, stop:
            sheet.dot(point, 5.5, GREEN)
        for point, other, text in (start, stop, "π₁"), (stop, start, "π₂"):
            sheet.annotate(point, point - other + np.array([0, 1]), text, 17, color=GREEN, weight="bold")
    labelled = len(ring) <= LABELLED_CORNERS
    for point, returns in zip(outline, ring, strict=True) if labelled else ():
        sheet.annotate(
            point, point + np.array([0, 1]), "({}, {})".format(*(number(x, 9) for x in returns)), 12
        )

    names, left = list(map(name, pair.names)), sheet.right() + 24
    hub = np.array([left + 75, 62])
    for unit, colour, text in zip(units, (BLUE, RED), ("J₁", "J₂"), strict=True):
        if unit.any():
            sheet.line([hub, hub + 52 * unit], arrow=True, color=colour, lw=3.5 if colour == BLUE else 2)
            sheet.annotate(hub + 52 * unit, unit, text, 14, clear=-4, color=colour)
    lines = [
        (f"J₁: {names[0]}" + " (trivial)" * plane.trivial[0], BLUE),
        (f"J₂: {names[1]}" + " (trivial)" * plane.trivial[1], RED),
        *(
            (f"{policy} at ({number(returns[0])}, {number(returns[1])})", GREEN)
            for policy, returns in zip(("π₁", "π₂"), moved, strict=True)
            if worst.loss
        ),
        (equation("loss of J₁", worst.loss, 12), INK),
        (equation("range of J₁", worst.range, 12), INK),
        (equation("regret", worst.regret, 12), INK),
    ]
    for row, (text, colour) in enumerate(lines):
        sheet.text((left, 26 - 23 * row), text, 14, ha="left", color=colour)

    dimension = len(part.owner) - part.size
    shadow = dimension > min(len(ring) - 1, 2)
    notes = [
        f"The polytope has dimension {dimension:,}, and this is its shadow on the plane of the two rewards."
        * shadow,
        "Corners are deterministic policies" + (", at (J₁, J₂)." if labelled else "."),
        f"The outline is cut to {len(ring)} corners." * (not complete),
        "It is stretched to fill the frame." * bool(scales[0] != scales[1]),
        "Thin lines are level sets.",
        "The move from π₁ to π₂ loses the most J₁ without lowering J₂."
        if worst.loss
        else "No move loses J₁ without lowering J₂.",
        ROUNDED,
    ]
    title = "Occupancy measures, and the regret under {} of following {}".format(*map(cited, pair.names))
    return Picture(sheet.figure, title, " ".join(filter(None, notes)))

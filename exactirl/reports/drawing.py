"""The kinds of picture, by name."""

import inspect
from collections.abc import Callable
from typing import Any

from exactirl import progress
from exactirl.ambiguity.lattice import lattice
from exactirl.ambiguity.objects import ObjectLike
from exactirl.errors import InputError, LimitError, UnknownName, quoted
from exactirl.mdp.model import Model, PolicyLike, require_model
from exactirl.reports.angle import angle
from exactirl.reports.curves import curves
from exactirl.reports.graph import graph
from exactirl.reports.grid import grid
from exactirl.reports.hasse import hasse
from exactirl.reports.heatmap import heatmap
from exactirl.reports.picture import Picture, style
from exactirl.reports.polytope import polytope


def _lattice(model: Model, *objects: ObjectLike, policy: PolicyLike = "uniform") -> Picture:
    return hasse(lattice(model, objects or None, policy))


KINDS: dict[str, Callable[..., Picture]] = {
    "graph": graph,
    "grid": grid,
    "lattice": _lattice,
    "polytope": polytope,
    "angle": angle,
    "values": curves,
    "heatmap": heatmap,
}


def draw(kind: str, model: Model, *subjects: Any, **options: Any) -> Picture:
    """Return a picture of a model. `subjects` are rewards, or the objects of a lattice.

    The kinds are graph, grid, lattice, polytope, angle, values and heatmap. The options are `policy` for a
    lattice, `states` for values and `metric` for a heat map. By default a picture takes the first reward,
    and an angle or a polytope also the next one with another order.

    - In a graph, the actions of a state that do the same share a box, and a reward that depends on the next
      state is on the arrow.
    - In a grid, left, right, up and down point that way, and any other action the way it moves on average.
      One that does not move is written by name.
    - A polytope is seen in the plane of the two canonical forms, where the level sets meet at the STARC
      angle. A sliver is stretched, and the note says so.
    - Values that grow without bound as γ nears 1 are multiplied by 1 − γ. An infinite range is cut off
      beyond the last breakpoint.
    - With parameters, a graph shows them as symbols, a lattice is the generic one, and values take one.
    - Names are never read as TeX, and long ones lose their middle. The font is matplotlib's `font.family`,
      and a character that it lacks is written by its code point.

    >>> from exactirl.mdp.examples import example
    >>> draw("angle", example("torus"), "R1", "R2")
    <Picture: STARC distance between ‘R1’ and ‘R2’>
    """
    if not isinstance(kind, str):
        raise InputError('give a kind and then a model, as in draw("graph", model)')
    require_model(model)
    if kind not in KINDS:
        raise UnknownName("kind of picture", kind, KINDS)
    signature = inspect.signature(KINDS[kind])
    for option in options.keys() - signature.parameters:
        takes = [name for name, each in signature.parameters.items() if each.kind is each.KEYWORD_ONLY]
        advice = f"; it takes {', '.join(takes)}" if takes else ""
        raise InputError(f"the picture {quoted(kind)} has no option {quoted(option)}{advice}")
    try:
        signature.bind(model, *subjects, **options)
    except TypeError:
        raise InputError(f"the picture {quoted(kind)} does not take {len(subjects)} rewards") from None
    progress.report(f"drawing the {kind}")
    try:
        with style():
            return KINDS[kind](model, *subjects, **options)
    except OverflowError:
        raise LimitError("the numbers are too large to draw to scale; scale the reward down") from None

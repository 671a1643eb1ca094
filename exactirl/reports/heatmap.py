"""The distances between a model's rewards, as a heat map."""

from dataclasses import replace

import numpy as np

from exactirl.algebra.numbers.deferred import settled
from exactirl.errors import InputError, LimitError
from exactirl.mdp.model import Model, RewardLike
from exactirl.reports.labels import ROUNDED, name, number
from exactirl.reports.picture import Picture, new_figure
from exactirl.reports.shading import colour_scale, require_numbers
from exactirl.rewards.distances.matrix import distance_matrix
from exactirl.rewards.distances.metrics import Metric, MetricLike

MAX_REWARDS, NUMBERED_REWARDS = 50, 12


def heatmap(model: Model, *rewards: RewardLike, metric: MetricLike = "starc") -> Picture:
    """Draw the distances between some rewards, or between all."""
    chosen = {
        model.reward_name(r, f"R{k}"): model.reward(r) for k, r in enumerate(rewards or model.rewards, 1)
    }
    if (count := len(chosen)) < 2:
        raise InputError(f"a heat map needs two rewards or more, and has {count}")
    if count > MAX_REWARDS:
        raise LimitError(
            f"a heat map is legible up to {MAX_REWARDS} rewards, not {count:,}; name those to draw"
        )
    require_numbers("a heat map", model, *chosen.values())
    matrix = distance_matrix(replace(model, rewards=chosen), metric)
    values = [[settled(matrix[x, y].number) for y in chosen] for x in chosen]
    shades = np.array([[np.nan if value is None else float(value) for value in row] for row in values])
    numbered, kind = count <= NUMBERED_REWARDS, Metric.of(metric)
    side = max(300, count * (76 if numbered else 20))
    figure = new_figure(side, side)
    axes = figure.add_axes((0, 0, 1, 1), facecolor="#d9d9d9")
    # Where the metric is bounded by 1, one colour means one distance in every picture.
    scale = colour_scale([*shades[~np.isnan(shades)], float(kind.standard or kind.pearson)])
    edges = np.arange(count + 1) - 0.5
    mesh = axes.pcolormesh(edges, edges, shades, edgecolors="#cccccc", linewidth=0.5, **scale)
    names = list(map(name, chosen))
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(count), names, **(slanted if max(map(len, names)) * 8 > side / count else {}))
    axes.set_yticks(range(count), names)
    axes.invert_yaxis()
    axes.tick_params(length=0, pad=6)
    figure.colorbar(mesh, cax=axes.inset_axes((1 + 14 / side, 0, 14 / side, 1)))
    for row, column in np.ndindex(shades.shape) if numbered else ():
        value = values[row][column]
        axes.text(column, row, "undefined" if value is None else number(value, 8), ha="center", va="center")
    notes = [
        "0 means the same order of policies, and 1 the opposite order." * kind.standard,
        ROUNDED if numbered else f"Past {NUMBERED_REWARDS} rewards, colours stand for the numbers.",
        "Grey distances are undefined." * bool(np.isnan(shades).any()),
    ]
    return Picture(figure, f"{kind.title} between rewards", " ".join(filter(None, notes)))

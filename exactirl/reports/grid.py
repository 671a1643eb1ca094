"""A gridworld's rewards, and its optimal values and actions with their ties."""

from typing import Any

import numpy as np
lazy from matplotlib.collections import PolyCollection

from exactirl.algebra.indices import Indices
from exactirl.algebra.numbers.deferred import Deferred
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, LimitError
from exactirl.mdp.examples import MOVES
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.solution import OptimalActions, optimal_actions
from exactirl.reports.labels import ROUNDED, cited, equation, name, number
from exactirl.reports.picture import INK, Picture, new_figure
from exactirl.reports.shading import colour_scale, require_numbers
from exactirl.rewards.distances.occupancies import Occupancy

MAX_SIDE, NUMBERED_SIDE = 100, 12
_TERMINAL, _TIED = "#d9d9d9", "#b0108c"

_ARROWS = "↖↑↗", "←·→", "↙↓↘"

Step = tuple[int, int]


def headings(model: Model) -> dict[str, Step]:
    """Return the step in rows and columns of each action that has one: by its name, or else by its drift."""
    layout, transitions, (_, width) = model.layout, model.transitions, model.grid or (0, 0)
    actions = np.array([action for _, action in layout.labels()])[transitions.rows]
    before, after = np.divmod(layout.state_of[transitions.rows], width), np.divmod(transitions.columns, width)
    steps = np.subtract(after, before)
    # A longer step is a jump, or wraps round an edge.
    flow = steps * (np.abs(steps).max(axis=0) <= 1) * transitions.entries.floats()[0]
    found: dict[str, Step] = {}
    for action in dict.fromkeys(actions.tolist()):
        drift = flow[:, actions == action].sum(axis=1)
        down, across = (
            (np.sign(drift) * (np.abs(drift) > max(np.abs(drift).max() / 2, 1e-9))).astype(int).tolist()
        )
        if (step := MOVES.get(action.lower(), (down, across))) != (0, 0) and step not in found.values():
            found[action] = step
    return found


def _by_cell(values: Vector, cells: Indices) -> dict[int, Scalar] | None:
    """Return the value of each cell, if all values that belong to one cell are equal."""
    known, first, which = np.unique(cells, return_index=True, return_inverse=True)
    return dict(zip(known.tolist(), values[first], strict=True)) if values[first][which] == values else None


class _Panel:
    """One copy of the grid. Cell (row, column) has its middle at x = column, y = row."""

    def __init__(self, axes: Any, model: Model, cell: float, title: str) -> None:
        self.axes, self.model, self.cell = axes, model, cell
        self.height, self.width = model.grid or (0, 0)
        self.numbered = max(self.height, self.width) <= NUMBERED_SIDE
        axes.set(xlim=(-0.5, self.width - 0.5), ylim=(self.height - 0.5, -0.5), xticks=[], yticks=[])
        axes.set_title(title, size=min(15, cell * self.width / 16))
        axes.set_facecolor(_TERMINAL)

    def middle(self, state: int) -> Any:
        return np.array(divmod(state, self.width)[::-1], dtype=float)

    def fill(self, shapes: list[Any], values: list[Scalar]) -> None:
        shades = [float(value) for value in values]
        looks = {"edgecolors": "#999999", "linewidths": min(self.cell / 80, 0.7), **colour_scale(shades)}
        shown = self.axes.add_collection(
            PolyCollection(shapes, array=shades, rasterized=not self.numbered, **looks)
        )
        if not self.numbered:
            bar = self.axes.inset_axes(
                (0.15, -24 / (self.cell * self.height), 0.7, 12 / (self.cell * self.height))
            )
            self.axes.figure.colorbar(shown, cax=bar, orientation="horizontal").ax.tick_params(labelsize=10)

    def fill_cells(self, values: dict[int, Scalar], drop: float = 0) -> None:
        square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
        self.fill([self.middle(state) + square for state in values], list(values.values()))
        for state, value in values.items() if self.numbered else ():
            self.write(self.middle(state) + np.array([0, drop]), number(value, 9, 3), 0.16)

    def write(self, at: Any, text: str, size: float, **looks: Any) -> None:
        # Text inside a cell need not be measured to crop the picture.
        looks = {"ha": "center", "va": "center", "in_layout": False} | looks
        if text:
            self.axes.text(*at, text.replace("≈ ", "≈"), size=size * self.cell, **looks)

    def name_cells(self) -> None:
        starts = self.model.initial.nonzero()
        for state, text in enumerate(self.model.states if self.numbered else ()):
            role = (
                "end"
                if not self.model.layout.actions[state]
                else "start" * bool(starts[state] and not starts.all())
            )
            self.write(self.middle(state) - 0.47, name(text, 6), 0.1, ha="left", va="top")
            self.write(
                self.middle(state) + np.array([0.47, -0.47]),
                role,
                0.1,
                ha="right",
                va="top",
                style="italic",
            )


def _draw_rewards(axes: Any, solution: OptimalActions, steps: dict[str, Step], cell: float) -> None:
    model = solution.model
    layout, transitions, expected = model.layout, model.transitions, model.expected(solution.reward)
    paid = solution.reward.at(transitions.rows, transitions.columns)
    for title, values in (
        ("Reward on arrival", _by_cell(paid, transitions.columns)),
        ("Expected reward in each cell", _by_cell(expected, layout.state_of)),
    ):
        if values is not None:
            (panel := _Panel(axes, model, cell, title)).fill_cells(values)
            return panel.name_cells()

    if max(model.grid or ()) > NUMBERED_SIDE:
        greatest = dict(zip(layout.live.tolist(), expected.maxima(model.process.starts), strict=True))
        return _Panel(axes, model, cell, "Greatest expected reward in each cell").fill_cells(greatest)
    panel, labels = _Panel(axes, model, cell, "Expected reward of each action"), list(layout.labels())
    compass = all(steps.get(action) in MOVES.values() for _, action in labels)
    shapes = []
    for choice, (state, (_, action)) in enumerate(zip(layout.state_of.tolist(), labels, strict=True)):
        value = number(expected[choice], 7, 3)
        if compass:
            out = np.array(steps[action][::-1]) / 2
            across = out[::-1]
            left = out + across
            right = out - across
            shape, text = np.stack([np.zeros(2), left, right]), ""
            upright = not out[0] or len(value) <= 4
            at, looks = out * (0.64 if upright else 0.72), {"size": 0.115, "rotation": 0 if upright else 90}
        else:
            count, text = len(layout.actions[state]), f"{name(action, 6)}: "
            top, bottom = (choice - layout.offsets[state] + np.arange(2)) / count - 0.5
            shape = np.array([(-0.5, top), (0.5, top), (0.5, bottom), (-0.5, bottom)])
            at, looks = shape.mean(axis=0), {"size": min(0.11, 0.7 / count)}
        shapes.append(panel.middle(state) + shape)
        panel.write(panel.middle(state) + at, text + value, **looks)
    return panel.fill(shapes, list(expected))


def _draw_optimum(
    axes: Any, solution: OptimalActions, values: Vector, steps: dict[str, Step], cell: float
) -> None:
    model = solution.model
    panel, arrows = _Panel(axes, model, cell, "V* and every optimal action"), []
    panel.fill_cells(dict(zip(model.layout.live.tolist(), values, strict=True)), 0.36)
    panel.name_cells()
    lift, reach = (np.array([0, -0.07]), 0.29) if panel.numbered else (np.zeros(2), 0.47)
    for state in model.layout.live.tolist():
        best, hub = solution[model.states[state]], panel.middle(state) + lift
        colour = _TIED if len(best) > 1 else INK
        ways = [reach * np.array(steps[action][::-1]) for action in best if action in steps]
        # A lone arrow is centred, and tied ones fan out.
        arrows += [
            (*(hub - way * 0.7), *(way * 1.4), colour) if len(best) == 1 else (*hub, *way, colour)
            for way in ways
        ]
        if others := [action for action in best if action not in steps]:
            text, size = (name(", ".join(others), 12), 0.13) if panel.numbered else ("•", 0.6)
            panel.write(
                hub, text, size, color=colour, bbox={"fc": "white", "ec": "none", "pad": 1} if ways else None
            )
    if arrows:
        *numbers, colours = zip(*arrows, strict=True)
        shaft = {"units": "xy", "width": 0.035 if panel.numbered else 0.08, "headaxislength": 2.7}
        axes.quiver(
            *numbers,
            color=colours,
            angles="xy",
            scale_units="xy",
            scale=1,
            headwidth=3.6,
            headlength=3,
            **shaft,
        )


def _optimum(solution: OptimalActions, numbered: bool) -> tuple[Vector, Number]:
    """Return V* and J*. Where only colours show V*, a few digits of it do, and J* waits too."""
    model, process = solution.model, solution.model.process
    chain, expected = Chain(process, process.best(solution.mask)), model.expected(solution.reward)
    initial = model.initial[model.layout.live]
    if numbered:
        return (values := chain.values(expected)), initial @ values
    visits = Occupancy(chain, initial)
    best = Deferred(lambda: visits.earned(expected), lambda: visits.exact @ expected)
    return Estimate(chain, expected).values, best


def grid(model: Model, reward: RewardLike = None) -> Picture:
    """Draw a gridworld twice: with a reward, and with the optimal values and actions under it."""
    if model.grid is None:
        raise InputError(
            "the model is no gridworld: a model file says that it is one with `grid: [rows, columns]`"
        )
    height, width = model.grid
    if max(height, width) > MAX_SIDE:
        raise LimitError(
            f"a grid is legible up to {MAX_SIDE} cells a side, and this one is {height} × {width}"
        )
    reward = next(iter(model.rewards), None) if reward is None else reward
    require_numbers("the picture of a grid", model, reward)
    solution, steps = optimal_actions(model, reward), headings(model)
    numbered = max(height, width) <= NUMBERED_SIDE
    values, best = _optimum(solution, numbered)
    cell = min(max(400 / max(height, width), 64), 110) if numbered else max(460 / max(height, width), 8)
    across, up, stacked = cell * width, cell * height, width >= 2 * height
    gap = 46 + 40 * (not numbered) if stacked else 28
    whole = (across, 2 * up + gap) if stacked else (2 * across + gap, up)
    figure, (w, h) = new_figure(*whole), (across / whole[0], up / whole[1])
    _draw_rewards(figure.add_axes((0, 1 - h, w, h)), solution, steps, cell)
    _draw_optimum(figure.add_axes((1 - w, 0, w, h)), solution, values, steps, cell)
    tied = (model.process.count(solution.mask) > 1).any()
    inferred = [
        f"{name(a, 10)} {_ARROWS[down + 1][across + 1]}"
        for a, (down, across) in steps.items()
        if a.lower() not in MOVES
    ]
    notes = [
        f"{equation('J*', best)}.",
        f"The actions are {', '.join(inferred)}." * bool(inferred),
        "Actions in purple are exactly tied." if tied else "No optimal actions are tied.",
        ROUNDED if numbered else f"Past {NUMBERED_SIDE} cells a side, colours stand for the numbers.",
    ]
    title = f"The reward {cited(solution.name)}, with {equation('γ', model.gamma)}"
    return Picture(figure, title, " ".join(filter(None, notes)))

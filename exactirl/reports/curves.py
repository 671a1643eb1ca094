"""Optimal values against a parameter, with the exact points where the optimal actions change."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpq

from exactirl.algebra.scalars import Scalar, public
from exactirl.algebra.symbolic.functions import substitute
from exactirl.algebra.symbolic.roots import Algebraic
from exactirl.derivations.numerals import as_rational
from exactirl.errors import InputError, LimitError, listed
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.symbolic.parametric import focused
from exactirl.mdp.symbolic.regions import Regions, regions
from exactirl.reports.labels import cited, equation, name
from exactirl.reports.picture import COLOURS, GREY, Picture, new_figure

MAX_STATES, LISTED_BREAKPOINTS = 36, 8
_WIDTH, _HEIGHT = 480, 330


def _ends(case: Any) -> list[Any]:
    return [end for end in (case.interval.low, case.interval.high) if end is not None]


def _window(found: Regions) -> tuple[float, float]:
    """Return the part of the domain to draw. An infinite end is cut off beyond the last breakpoint."""
    cells: list[Any] = [case.interval for case in found.cases]
    ends = [float(end) for case in found.cases for end in _ends(case)] or [0]
    margin = (max(ends) - min(ends)) / 2 or max(abs(ends[0]), 1)
    return min(ends) - margin * (cells[0].low is None), max(ends) + margin * (cells[-1].high is None)


def _sampled(formula: Scalar, parameter: str, points: Sequence[float]) -> list[float]:
    """Evaluate in fractions, since a long formula loses every digit in floats. A pole is a gap."""

    def at(point: float) -> float:
        try:
            return float(substitute(formula, {parameter: fmpq(*point.as_integer_ratio())}))
        except ZeroDivisionError:
            return np.nan

    return list(map(at, points))


def _changes(found: Regions, point: Any) -> str:
    """Say how the optimal actions differ on the two sides of a breakpoint, or else at it."""
    touching = (case for case in found.cases if point in map(public, _ends(case)))
    near = [case.answer.optimal_actions for case in touching]
    before, after = near[0], next((each for each in near[::-1] if (each.mask != near[0].mask).any()), near[0])
    states = [state for state in before if before[state] != after[state]]
    lines = [
        f"in {name(s, 14)}: {name(before.describe(s), 18)} → {name(after.describe(s), 18)}"
        for s in states[:2]
    ]
    return "; ".join(lines) + f"; {len(states) - 2} more" * (len(states) > 2)


def _default_states(found: Regions) -> list[int]:
    """Take start states first, and then those whose optimal actions change."""
    model, masks = found.model, [case.answer.optimal_actions.mask for case in found.cases]
    starts, varying = model.initial.nonzero(), set(model.layout.state_of[np.any(masks != masks[0], axis=0)])
    return sorted(model.layout.live.tolist(), key=lambda s: (not starts[s], s not in varying))[: len(COLOURS)]


def curves(model: Model, reward: RewardLike = None, *, states: Sequence[str] = ()) -> Picture:
    """Draw V* against the model's one parameter; if it has none, against the discount."""
    if (size := model.process.size) > MAX_STATES:
        raise LimitError(f"values against a parameter are drawn for up to {MAX_STATES} states, not {size:,}")
    reward = next(iter(model.rewards), None) if reward is None else reward
    focus = focused(model, [model.reward(reward)])
    if focus and focus.parameters and len(names := focus.parameters.names) > 1:
        raise InputError(f"the values depend on {listed(names)}: fix all but one with --set NAME=VALUE")
    if len(chosen := [states] if isinstance(states, str) else list(states)) > len(COLOURS):
        raise LimitError(f"the values of at most {len(COLOURS)} states are drawn together")
    numbers, found = list(map(model.layout.state, chosen)), regions(model, reward)
    numbers = numbers or _default_states(found)
    [parameter], (low, high) = found.parameters.names, _window(found)
    letter, layout = name(parameter) if focus else "γ", model.layout

    pieces: list[Any] = []
    for case in found.cases:
        cell: Any = case.interval
        if not case.is_point:
            ends = (
                low if cell.low is None else float(cell.low),
                high if cell.high is None else float(cell.high),
            )
            points = np.linspace(*ends, 3 + int(160 * (ends[1] - ends[0]) / (high - low))).tolist()
            pieces.append((points, case.answer.values.vector.placed(layout.live, len(layout.states))))
    if not pieces:
        raise InputError(f"the domain of {listed([parameter])} has no interval to draw")

    def traced(scale: Scalar) -> np.ndarray:
        return np.hstack(
            [
                [
                    [*points, np.nan],
                    *([*_sampled(values[k] * scale, parameter, points), np.nan] for k in numbers),
                ]
                for points, values in pieces
            ]
        )

    def unbounded(table: np.ndarray) -> bool:
        return bool((np.isnan(table[1:]) & ~np.isnan(table[0])).any())

    table, label, gamma = traced(1), "V*", found.model.gamma
    if unbounded(table) and as_rational(gamma) is None:
        table, label = traced(1 - gamma), "(1 − γ)·V*"
    figure = new_figure(_WIDTH, _HEIGHT)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low, high), xlabel=letter, ylabel=label)
    axes.spines[["top", "right"]].set_visible(False)
    for k, (row, colour) in enumerate(zip(table[1:], COLOURS, strict=False)):
        axes.plot(
            table[0], row, color=colour, lw=2.6 if k == 0 else 1.8, ls=("-", "--", "-.")[k % 3], zorder=9 - k
        )
    if unbounded(table):
        bottom, top = np.nanpercentile(table[1:], [4, 96])
        axes.set_ylim(bottom - (top - bottom) / 10 - 1e-9, top + (top - bottom) / 10 + 1e-9)
    axes.legend(
        axes.get_lines(),
        [name(layout.states[k], 14) for k in numbers],
        title="state",
        loc="upper center",
        bbox_to_anchor=(0.5, -0.14),
        ncols=len(numbers) if sum(len(layout.states[k]) for k in numbers) < 20 else 3,
        frameon=False,
        columnspacing=1.2,
    )
    _mark_breakpoints(axes, found, letter)
    notes = [
        "Dotted lines are the exact points where the optimal actions change."
        if found.breakpoints
        else "The optimal actions are the same throughout.",
        "The factor 1 − γ keeps the values finite." * (label != "V*"),
        f"{len(numbers)} of the {size} states are drawn." * (not chosen and len(numbers) < size),
    ]
    title = f"Optimal values under the reward {cited(found.name)}, against {letter}"
    return Picture(figure, title, " ".join(filter(None, notes)))


def _breakpoint(letter: str, point: Any) -> str:
    text = equation(letter, point)
    if isinstance(point, Algebraic) and not text.startswith(f"{letter} ="):
        return f"{text}, a root of degree {point.polynomial.degree()}"
    return text


def _mark_breakpoints(axes: Any, found: Regions, letter: str) -> None:
    """Number the breakpoints above the plot, and list them beside it."""
    (low, high), ends = axes.get_xlim(), list[float]()
    for count, point in enumerate(found.breakpoints, 1):
        axes.axvline(x := float(point), color=GREY, ls=":", lw=1.3, zorder=1)
        if count > LISTED_BREAKPOINTS:
            continue
        along = (x - low) / (high - low) * _WIDTH
        level = next((k for k, end in enumerate(ends) if along - end > 22), len(ends))
        ends[level : level + 1] = [along]
        ring = {
            "size": 11,
            "ha": "center",
            "va": "center",
            "bbox": {"boxstyle": "circle,pad=0.25", "fc": "white", "ec": GREY},
        }
        top = _HEIGHT - 10 - 42 * (count - 1)
        axes.annotate(str(count), (along, _HEIGHT + 12 + 21 * level), xycoords="axes points", **ring)
        axes.annotate(str(count), (_WIDTH + 30, top), xycoords="axes points", **ring)
        for text, drop, looks in (
            (_breakpoint(letter, point), 0, {}),
            (_changes(found, point), 17, {"size": 11, "color": GREY}),
        ):
            axes.annotate(text, (_WIDTH + 46, top - drop), xycoords="axes points", va="center", **looks)
    if (more := len(found.breakpoints) - LISTED_BREAKPOINTS) > 0:
        text = f"… and {more:,} more "
        axes.annotate(text, (_WIDTH + 46, top - 42), xycoords="axes points", size=11, color=GREY)

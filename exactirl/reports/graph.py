"""An MDP as a graph of states and actions."""

from typing import Any, NamedTuple

import numpy as np

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Floats
from exactirl.errors import LimitError
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.reports.labels import ROUNDED, cited, equation, extent, name, number
from exactirl.reports.picture import BLUE, GREY, INK, PALE, RED, Picture
from exactirl.reports.placement import on_grid
from exactirl.reports.sheet import Sheet
from exactirl.rewards.conditions import symbolic

MAX_STATES, MAX_TRANSITIONS = 16, 48


class _Action(NamedTuple):
    """The actions of one state that do the same. An outcome is a next state, its chance and its reward."""

    state: int
    names: list[str]
    outcomes: list[tuple[int, Scalar, Scalar]]
    optimal: bool

    @property
    def steady(self) -> bool:
        """Whether the reward is the same for all next states."""
        return all(paid == self.outcomes[0][2] for *_, paid in self.outcomes)

    @property
    def text(self) -> str:
        return name(", ".join(self.names), 20) + _reward_text(self.outcomes[0][2], "\n") * self.steady


def _reward_text(paid: Scalar, before: str) -> str:
    if paid == 0:
        return ""
    return f"{before}R {text}" if (text := number(paid)).startswith("≈") else f"{before}R = {text}"


def _actions(model: Model, reward: RewardLike, paying: bool) -> list[_Action]:
    layout, transitions, actions = model.layout, model.transitions, list[_Action]()
    table = model.reward(reward if paying else {})
    paid, expected = table.at(transitions.rows, transitions.columns), model.expected(table)
    solvable = paying and not symbolic(model, expected)
    best = (
        optimal_choices(model.process, expected.reduced()) if solvable else np.zeros(layout.size, dtype=bool)
    )
    for choice, state in enumerate(layout.state_of.tolist()):
        row = range(*transitions.starts[choice : choice + 2])
        outcomes = [(int(transitions.columns[k]), transitions.entries[k], paid[k]) for k in row]
        twin = next((each for each in actions if (each.state, each.outcomes) == (state, outcomes)), None)
        if twin is None:
            actions.append(twin := _Action(state, [], outcomes, bool(best[choice])))
        twin.names.append(layout.label(choice)[1])
    return actions


def _curve(start: Floats, stop: Floats, bend: float, sizes: Floats) -> Floats:
    """Return points of an arc between two nodes, without those inside either."""
    t, step = np.linspace(0, 1, 120)[:, None], stop - start
    points = start + t * step + 4 * t * (1 - t) * bend * np.array([-step[1], step[0]]) / np.hypot(*step)
    radius = sizes[1].min() / 2
    beyond = (np.abs(points - stop) - (sizes[1] / 2 - radius)).clip(0)
    return points[
        (np.abs(points - start) > sizes[0] / 2 - 4).any(axis=1) & (np.hypot(*beyond.T) > radius + 1)
    ]


def graph(model: Model, reward: RewardLike = None) -> Picture:
    """Draw states, actions and transitions, with a reward (by default the first) and its optimal actions."""
    count, size = len(model.states), len(model.transitions.columns)
    if count > MAX_STATES or size > MAX_TRANSITIONS:
        advice = "draw it as a grid" if model.grid else "`show` gives it as tables"
        raise LimitError(
            f"a graph is legible up to {MAX_STATES} states and {MAX_TRANSITIONS} transitions, and this model "
            f"has {count:,} and {size:,}; {advice}"
        )
    reward = next(iter(model.rewards), None) if reward is None else reward
    actions = _actions(model, reward, reward is not None)
    starts = np.flatnonzero(model.initial.nonzero()).tolist()
    texts = [*(name(state, 20) for state in model.states), *(action.text for action in actions)]
    sizes = np.array(
        [
            (max(extent(text, 15)[0] + 24, 46), 46) if node < count else np.add(extent(text, 12), (12, 8))
            for node, text in enumerate(texts)
        ]
    )
    arrows = [
        (node, after, number(chance) * (chance != 1) + _reward_text(paid, "\n") * (not action.steady))
        for node, action in enumerate(actions, count)
        for after, chance, paid in action.outcomes
    ]
    stems = [(action.state, node) for node, action in enumerate(actions, count)]
    widest = max(extent(text, 11)[0] for *_, text in arrows)
    pitch = np.array([max(sizes[:, 0].max() + widest + 30, 115), 105])
    places = on_grid(len(texts), [*stems, *(arrow[:2] for arrow in arrows)], starts[0]) * pitch

    sheet = Sheet()
    for node, text in enumerate(texts):
        if node < count:
            sheet.box(places[node], sizes[node], 23, fc=PALE, ec=INK, lw=1.5)
            if not model.layout.actions[node]:
                sheet.box(places[node], sizes[node] - 8, 19, fill=False, ec=INK)
        else:
            best = actions[node - count].optimal
            sheet.box(places[node], sizes[node], 3, fc="white", ec=RED if best else GREY, lw=1 + 1.4 * best)
        sheet.text(places[node], text, 15 if node < count else 12)
    for (state, node), action in zip(stems, actions, strict=True):
        looks: dict[str, Any] = {"color": RED, "lw": 2.4} if action.optimal else {"color": GREY}
        sheet.line(places[[state, node]], **looks)
    curves = [_curve(places[a], places[b], 24 * ((b, a) in stems), sizes[[a, b]]) for a, b, _ in arrows]
    for curve in curves:
        sheet.line(curve[np.linspace(0, len(curve) - 1, 14).astype(int)], arrow=True, color=BLUE)
    for curve, (*_, text) in zip(curves, arrows, strict=True):
        if text:
            shares = np.array([0.42, 0.5, 0.34, 0.58, 0.26, 0.66, 0.18, 0.74])
            sheet.label(curve[(shares * len(curve)).astype(int)], text.strip(), 11, color=BLUE)
    uniform = count > 1 and all(chance == model.initial[0] for chance in model.initial)
    for state in () if uniform else starts:
        text = "start" if len(starts) == 1 else f"start {number(model.initial[state])}"
        sheet.annotate(
            places[state], (-0.3, 1), text, 11, clear=sizes[state] / 2 - 6, color=GREY, style="italic"
        )

    notes = [
        "Boxes are actions, and arrows show their probabilities unless these are 1.",
        "The start is uniform." * uniform,
        "Rewards that are not shown are 0." * (reward is not None),
        "Optimal actions are in bold orange." * any(action.optimal for action in actions),
        "A double ring ends the episode." * (len(model.layout.live) < count),
        ROUNDED * any("≈" in text for text in [*texts, *(arrow[2] for arrow in arrows)]),
    ]
    paying = "" if reward is None else f" under the reward {cited(model.reward_name(reward))}"
    return Picture(
        sheet.figure, f"The MDP{paying}, with {equation('γ', model.gamma)}", " ".join(filter(None, notes))
    )

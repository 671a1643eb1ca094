"""Models, rewards and policies from tables with one row for each transition, choice or state."""

from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, listed, located, quoted
from exactirl.formats.listings import merged, require_once
from exactirl.formats.sheets import ACTION, CHANCE, NEXT, STATE, Sheet
from exactirl.formats.slips import (
    ANY_END,
    require_clear_ends,
    require_listed_ends,
    require_usual_actions,
    require_whole_states,
)
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, assemble
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.arrays import payable
from exactirl.mdp.reading.entries import choices_named, layout_of, states_named
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.structure import read_initial
from exactirl.mdp.reading.tables import completed_policy
from exactirl.mdp.reward import Reward

_NOT_REWARDS = {
    **dict.fromkeys(
        ("done", "terminated", "terminal", "truncated"),
        "to end the episode, lead to a state that has no rows of its own",
    ),
    **dict.fromkeys(("discount", "gamma"), "give it with --discount"),
    "initial": "give it with -o initial=STATE",
}


def model_from_sheet(sheet: Sheet, discount: Any, initial: Any = None, terminal: Any = None) -> Model:
    """Read a table of transitions. A state is terminal if it has no rows, or one that names only it.

    `terminal` lists all the next states that have no rows, or is `ANY_END` to take them as they come.
    """
    sheet.require(STATE, ACTION, NEXT, CHANCE)
    for heading in sheet.values:
        if advice := _NOT_REWARDS.get(heading.lower()):
            raise InputError(f"the column {quoted(heading)} would be read as a reward; {advice}")
    reader, known = Reader(), sheet.keys[STATE].first_rows()
    sheet = _without_declarations(sheet)
    _require_filled(sheet, STATE, ACTION, NEXT)
    ends = {name: row for name, row in sheet.keys[NEXT].first_rows().items() if name not in known}
    names, actions = Layout((*known, *ends), ()), sheet.keys[ACTION]
    require_room(len(names.states))
    states, arrivals = _states(sheet, STATE, names), _states(sheet, NEXT, names)
    if terminal is None and ends:
        require_clear_ends(sheet, ends, names, arrivals)
        reader.remark(f"States with no rows of their own are terminal: {listed(ends, 6)}.")
    elif terminal is not None and not (isinstance(terminal, str) and terminal == ANY_END):
        require_listed_ends(sheet, ends, names, terminal)
    _, first, pair = np.unique(states * len(actions) + actions.codes, return_index=True, return_inverse=True)
    order = np.lexsort((first, states[first]))
    counts = np.bincount(states[first], minlength=len(names.states))
    layout = layout_of(names.states, counts, list(actions[first[order]]))
    require_whole_states(sheet, layout, arrivals)
    require_usual_actions(sheet, layout, states)
    chances, paid = (
        sheet.numbers(CHANCE, reader),
        {name: sheet.numbers(name, reader) for name in sheet.values},
    )
    transitions, rewards = merged(layout, np.argsort(order)[pair], arrivals, chances, paid, sheet.line)
    return assemble(
        layout, transitions, discount, read_initial(initial, layout, reader), reader, rewards=rewards
    )


def _without_declarations(sheet: Sheet) -> Sheet:
    """Drop the rows that only name a terminal state."""
    if all(sheet.keys[ACTION].texts):
        return sheet
    others = [cells for heading, cells in (sheet.keys | sheet.values).items() if heading != STATE]
    rest = sheet.rows(filled := np.any([cells.array(bool, bool) for cells in others], axis=0))
    reached, left = set(rest.keys[NEXT].texts), set(rest.keys[STATE].texts)
    for row in np.flatnonzero(~filled):
        if (name := sheet.keys[STATE][row]) in left or name not in reached:
            why = "it has actions" if name in left else "no row leads to it"
            raise InputError(
                f"{sheet.line(row)}: {quoted(name)} stands alone, as a terminal state does, but {why}"
            )
    return rest


def _require_filled(sheet: Sheet, *headings: str) -> None:
    for heading in headings:
        if not all((cells := sheet.keys[heading]).texts):
            raise InputError(f"{sheet.line(cells.first_rows()[''])}: the {heading} is missing")


def _composed(layout: Layout) -> Layout:
    """Return the layout with its names as a table has them."""
    compose = cache(lambda names: tuple(normalize("NFC", name) for name in names))
    return Layout(compose(layout.states), tuple(map(compose, layout.actions)))


def _states(sheet: Sheet, heading: str, layout: Layout) -> Indices:
    cells = sheet.keys[heading]
    return states_named(layout, cells.texts, lambda k: sheet.line(np.argmax(cells.codes == k)))[cells.codes]


def _choices(sheet: Sheet, layout: Layout) -> Indices:
    """Return the choice of each row, or −1 at a terminal state."""
    layout = _composed(layout)
    states = _states(sheet, STATE, layout)
    rows = np.flatnonzero(layout.position[states] >= 0)
    choices = np.full(len(states), -1)
    names = list(sheet.keys[ACTION][rows])
    choices[rows] = choices_named(layout, states[rows], names, lambda k: sheet.line(rows[k]))
    return choices


def _require_once(sheet: Sheet) -> None:
    columns = [cells for heading, cells in sheet.keys.items() if heading != CHANCE]
    keys = np.ravel_multi_index([cells.codes for cells in columns], [len(cells.texts) for cells in columns])
    require_once(keys, sheet.line)


def rewards_from_sheet(sheet: Sheet, layout: Layout, reader: Reader) -> dict[str, Reward]:
    """Read one reward from each column of numbers. The other columns say what the rewards depend on."""
    given, size = set(sheet.keys), len(layout.states)
    if given not in ({STATE}, {NEXT}, {STATE, ACTION}, {STATE, ACTION, NEXT}) or not sheet.values:
        raise InputError(
            "expected the columns state; or state, action; or state, action, next state; or next state; "
            f"and then one for each reward. There are {listed([*sheet.keys, *sheet.values])}"
        )
    _require_filled(sheet, *sheet.keys)
    _require_once(sheet)
    require_room(transitions=len(sheet.values) * layout.size, noun="reward entries")
    states = _states(sheet, NEXT if NEXT in given else STATE, _composed(layout))
    places = (
        _choices(sheet, layout) if ACTION in given else states if NEXT in given else layout.position[states]
    )

    def reward(values: Vector) -> Reward:
        kept = payable(places, values, reader)
        if ACTION not in given:
            by_state = values.placed(states, size)
            return Reward.of(layout, *((None, by_state) if NEXT in given else (by_state[layout.state_of],)))
        if NEXT not in given:
            return Reward.of(layout, values[kept].placed(places[kept], layout.size))
        return Reward.of(
            layout, on_triple=Matrix.at(places[kept], states[kept], values[kept], (layout.size, size))
        )

    return {name: reward(sheet.numbers(name, reader)) for name in sheet.values}


def policies_from_sheet(sheet: Sheet, layout: Layout, reader: Reader, name: str) -> dict[str, Policy]:
    """Read one policy from each column of probabilities, or with no such column the listed actions."""
    sheet.require(STATE, ACTION)
    if NEXT in sheet.keys:
        raise InputError("a policy has no column for the next state")
    _require_filled(sheet, STATE)
    _require_once(sheet)
    require_room(transitions=len(sheet.values) * layout.size, noun="policy entries")
    choices = _choices(sheet, layout)
    columns = {heading: sheet.numbers(heading, reader) for heading in sheet.values}
    if CHANCE in sheet.keys or not columns:
        columns[name] = (
            sheet.numbers(CHANCE, reader) if CHANCE in sheet.keys else Vector.full(len(choices), 1)
        )
    policies = {}
    for heading, chances in columns.items():
        with located(f"policy {quoted(heading)}"):
            policies[heading] = completed_policy(choices[choices >= 0], chances[choices >= 0], layout, reader)
    return policies

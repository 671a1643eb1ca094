"""Models, rewards and policies from tables with one row for each transition, choice or state."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Indices, Vector, numbered
from exactirl.errors import InputError, UnknownName, at, listed, located, quoted
from exactirl.formats.listings import layout_of, merged, on_lines, require_once
from exactirl.formats.sheets import ACTION, CHANCE, NEXT, STATE, Sheet
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, assemble
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.arrays import payable
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.structure import read_initial
from exactirl.mdp.reading.tables import choice_finder, completed_policy
from exactirl.mdp.reward import Reward

_NOT_REWARDS = {
    **dict.fromkeys(
        ("done", "terminated", "terminal", "truncated"),
        "to end the episode, lead to a state that has no rows of its own",
    ),
    **dict.fromkeys(("discount", "gamma"), "give it with --discount"),
    "initial": "give it with -o initial=STATE",
}


def model_from_sheet(sheet: Sheet, discount: Any, initial: Any = None) -> Model:
    """Read a table of transitions. A state is terminal if it has no rows, or one that names only it."""
    sheet.require(STATE, ACTION, NEXT, CHANCE)
    for heading in sheet.values:
        if advice := _NOT_REWARDS.get(heading.lower()):
            raise InputError(f"the column {quoted(heading)} would be read as a reward; {advice}")
    reader, known = Reader(), dict.fromkeys(sheet.keys[STATE])
    sheet = _without_declarations(sheet)
    _require_filled(sheet, STATE, ACTION, NEXT)
    ends = [name for name in dict.fromkeys(sheet.keys[NEXT]) if name not in known]
    _require_spelling(sheet, ends, known)
    if ends:
        reader.remark(f"States with no rows of their own are terminal: {listed(ends, 6)}.")
    names, actions = Layout((*known, *ends), ()), sheet.keys[ACTION]
    require_room(len(names.states))
    states = _states(sheet, STATE, names)
    _, first, pair = np.unique(
        states * len(actions) + numbered(actions), return_index=True, return_inverse=True
    )
    order = np.lexsort((first, states[first]))
    counts = np.bincount(states[first], minlength=len(names.states))
    layout = layout_of(names.states, counts, [actions[row] for row in first[order].tolist()])
    chances, paid = (
        sheet.numbers(CHANCE, reader),
        {name: sheet.numbers(name, reader) for name in sheet.values},
    )
    choices, arrivals = np.argsort(order)[pair], _states(sheet, NEXT, names)
    transitions, rewards = merged(layout, choices, arrivals, chances, paid, on_lines(sheet.lines))
    return assemble(
        layout, transitions, discount, read_initial(initial, layout, reader), reader, rewards=rewards
    )


def _without_declarations(sheet: Sheet) -> Sheet:
    """Drop the rows that only name a terminal state."""
    if all(sheet.keys[ACTION]):
        return sheet
    others = [cells for heading, cells in (sheet.keys | sheet.values).items() if heading != STATE]
    filled = list(map(any, zip(*others, strict=True)))
    rest = sheet.rows([row for row, kept in enumerate(filled) if kept])
    reached, left = set(rest.keys[NEXT]), set(rest.keys[STATE])
    for kept, name, line in zip(filled, sheet.keys[STATE], sheet.lines, strict=True):
        if not kept and (name in left or name not in reached):
            why = "it has actions" if name in left else "no row leads to it"
            raise InputError(f"line {line}: {quoted(name)} stands alone, as a terminal state does, but {why}")
    return rest


def _require_filled(sheet: Sheet, *headings: str) -> None:
    for heading in headings:
        if not all(cells := sheet.keys.get(heading, [])):
            raise InputError(f"line {sheet.lines[cells.index('')]}: the {heading} is missing")


def _slips(name: str) -> Iterator[str]:
    """Yield forms that two names share if they differ by case, punctuation, zeros or one slip in a word."""
    plain = re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"\.0*$", "", name.casefold()))
    yield (plain := re.sub(r"(?<=[^\W\d])[\W_]|[\s_]", "", plain))
    letters = [k for k, character in enumerate(plain) if character.isalpha()]
    if 3 <= len(letters) <= 40:
        yield from (plain[:k] + plain[k + 1 :] for k in letters)


def _lookalikes(odd: Collection[str], others: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs of an odd name and another of which it may be a misspelling."""
    forms = {form: name for name in odd for form in _slips(name)}
    return (
        (forms[form], other) for other in (others if odd else ()) for form in forms.keys() & _slips(other)
    )


def _require_spelling(sheet: Sheet, ends: Collection[str], known: Collection[str]) -> None:
    """A misspelt next state would be terminal, and a misspelt state would take another's action."""

    def misspelt(heading: str, name: str, meant: str, remedy: str) -> InputError:
        return InputError(
            f"line {sheet.lines[sheet.keys[heading].index(name)]}: unknown state {quoted(name)}; "
            f"did you mean {quoted(meant)}? If not, add a row that {remedy}"
        )

    for name, meant in _lookalikes(ends, known):
        raise misspelt(NEXT, name, meant, "holds only its name, to make it terminal")
    entered, actions = dict.fromkeys(sheet.keys[NEXT]), defaultdict[str, set[str]](set)
    if pairs := list(_lookalikes([name for name in known if name not in entered], entered)):
        for state, action in zip(sheet.keys[STATE], sheet.keys[ACTION], strict=True):
            actions[state].add(action)
    for name, meant in pairs:
        if actions[meant] and actions[name].isdisjoint(actions[meant]):
            raise misspelt(STATE, name, meant, "leads to it with probability 0")


def _composed(layout: Layout) -> Layout:
    """Return the layout with its names as a table has them."""
    compose = cache(lambda names: tuple(normalize("NFC", name) for name in names))
    return Layout(compose(layout.states), tuple(map(compose, layout.actions)))


def _states(sheet: Sheet, heading: str, layout: Layout) -> Indices:
    cells = sheet.keys[heading]
    for name in dict.fromkeys(cells):
        if name not in layout.numbers:
            with located(f"line {sheet.lines[cells.index(name)]}"):
                layout.state(name)
    return np.fromiter(map(layout.numbers.__getitem__, cells), np.int64, len(cells))


def _choices(sheet: Sheet, layout: Layout) -> Indices:
    """Return the choice of each row, or −1 at a terminal state."""
    layout = _composed(layout)
    find, choices = choice_finder(layout), list[int]()
    try:
        for state, action in zip(_states(sheet, STATE, layout).tolist(), sheet.keys[ACTION], strict=True):
            choices.append(find(state, action) if layout.actions[state] else -1)
    except UnknownName as error:
        raise at(f"line {sheet.lines[len(choices)]}", error) from None
    return np.array(choices, dtype=np.int64)


def _require_once(sheet: Sheet) -> None:
    keys = (cells for heading, cells in sheet.keys.items() if heading != CHANCE)
    require_once(numbered(list(zip(*keys, strict=True))), on_lines(sheet.lines))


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

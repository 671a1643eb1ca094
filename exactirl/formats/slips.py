"""A table declares a state or an action by using its name. Refuse the names that look mistyped.

- A next state with no rows that respells another state: `S3`, `s03`, `s1O`, `strat`.
- One that is a slip away from another, and is written once or leaves a gap in the numbering: `s33` or `d3`
  beside `s0` … `s9`. The next number in a sequence passes, unless it is the only end that is written once,
  and doubles a key (`s11`) or is a slip away from a state that nothing enters.
- A state that no row leads to, and that seems to have taken another's actions.
- An action that is written once, where other states spell it otherwise: `Stay`, `sty`.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.vectors import objects
from exactirl.errors import InputError, UnknownName, at, located, quoted
from exactirl.formats.sheets import ACTION, STATE, Sheet
from exactirl.formats.spelling import doubled, in_sequence, lookalikes, renumbered, respelt, slipped
from exactirl.mdp.layout import Layout
from exactirl.mdp.reading.entries import states_named

ANY_END = "any"
"""The value of the option `terminal` that takes every next state with no rows for an end."""


def require_clear_ends(sheet: Sheet, ends: dict[str, int], names: Layout, arrivals: Indices) -> None:
    """Refuse a next state with no rows that may be a mistyped name, which would silently end the episode.

    A slip makes a name that is written once, or that breaks the numbering. The next number in a sequence is
    how real ends are named, so it takes more to doubt that: a doubled key, or a state that nothing enters.
    """
    known, uses = names.states[: -len(ends)], np.bincount(arrivals)
    once = [name for name in ends if uses[names.numbers[name]] == 1]
    follows, lone = in_sequence(ends, known), once * (len(once) == 1)
    words = [name for name in once if name not in follows]
    orphans, entered = (objects(names.states)[mask].tolist() for mask in (uses == 0, uses > 0))
    astray = [name for name, fits in in_sequence(orphans, entered).items() if not fits]
    for name, meant in chain(
        lookalikes(ends, known, respelt),
        lookalikes(lone, known, doubled),
        lookalikes(lone, (name for name in orphans if name != known[0]), slipped),
        lookalikes(ends, astray, slipped),
        lookalikes([*words, *(name for name in follows if not follows[name])], known, slipped),
        lookalikes([name for name in once if follows.get(name) is False], known, renumbered),
        lookalikes(words, ends, respelt),
    ):
        raise InputError(
            f"{sheet.line(ends[name])}: unknown state {quoted(name)}; did you mean {quoted(meant)}? If it "
            f"ends the episode, add a row that holds only its name, or list all such states with "
            f"-o terminal=NAME,NAME (terminal={ANY_END} takes them unchecked)"
        )


def require_listed_ends(sheet: Sheet, ends: dict[str, int], names: Layout, terminal: Any) -> None:
    given = [normalize("NFC", str(name).strip()) for name in _items(terminal, names)]
    with located("terminal"):
        states_named(names, given)
        for name in sorted(set(given).intersection(sheet.keys[STATE].texts))[:1]:
            raise InputError(f"{quoted(name)} has actions")
    for name in sorted(ends.keys() - given, key=ends.__getitem__)[:1]:
        others = (other for other in names.states if other not in ends or other in given)
        raise at(sheet.line(ends[name]), UnknownName("state", name, others))


def _items(given: Any, names: Layout) -> Iterable[Any]:
    if not isinstance(given, str):
        return given if isinstance(given, Iterable) else [given]
    return [given] if given in names.numbers else filter(None, given.split(","))


def require_whole_states(sheet: Sheet, layout: Layout, arrivals: Indices) -> None:
    """Refuse a state that no row leads to, if it seems to be a mistyped name that took another's actions."""
    entered, counts = np.bincount(arrivals, minlength=len(layout.states)) > 0, np.diff(layout.offsets)
    names, lacking = objects(layout.states), (counts > 0) & (counts < len(sheet.keys[ACTION].texts))
    if not (odd := names[lacking & ~entered].tolist()):
        return
    actions = dict[str, frozenset[str]](
        zip(layout.states, map(cache(frozenset), layout.actions), strict=True)
    )
    if frozenset.intersection(*{actions[name] for name in names[lacking]}):
        return
    usual = set(actions.values())
    follows = in_sequence(odd, names[entered]) | {names[0]: True}
    slips = lookalikes([name for name in odd if not follows.get(name)], names[lacking], slipped)
    for name, meant in chain(
        lookalikes(odd, names[lacking & entered], respelt),
        (pair for pair in slips if actions[pair[0]] | actions[pair[1]] in usual),
    ):
        if actions[name].isdisjoint(actions[meant]):
            raise InputError(
                f"{sheet.line(sheet.keys[STATE].first_rows()[name])}: unknown state {quoted(name)}; did "
                f"you mean {quoted(meant)}? If not, add a row that leads to it with probability 0"
            )


def require_usual_actions(sheet: Sheet, layout: Layout, states: Indices) -> None:
    """Refuse an action that is written once, where other states have the same actions spelt otherwise."""
    cells = sheet.keys[ACTION]
    if not (once := objects(cells.texts)[np.bincount(cells.codes) == 1].tolist()):
        return
    rows, usual = cells.first_rows(), Counter(map(frozenset, layout.actions))
    for name, meant in lookalikes(once, sorted(set(cells.texts).difference(once)), respelt):
        own = frozenset(layout.actions[states[rows[name]]])
        if meant not in own and usual[own - {name} | {meant}] > 1:
            raise InputError(
                f"{sheet.line(rows[name])}: unknown action {quoted(name)}; did you mean {quoted(meant)}? "
                "If not, repeat its row with probability 0"
            )

"""Gymnasium environments that publish their table `P`, such as FrozenLake, CliffWalking and Taxi.

Repeated next states add up, and their reward is the weighted mean.
"""

import inspect
import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, located, quoted
from exactirl.formats.listings import merged
from exactirl.mdp.layout import Layout
from exactirl.mdp.model import Model, assemble
from exactirl.mdp.reading.literals import parse_rational
from exactirl.mdp.reading.numbers import Reader
lazy from exactirl.formats.arrays import from_tabular

_TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
Table = dict[int, dict[int, list[tuple[Any, int, Any, bool]]]]


def make(identifier: str, /, **options: Any) -> Any:
    """Make a registered environment."""
    try:
        import gymnasium
    except ImportError:
        raise InputError("Gymnasium is not installed: pip install gymnasium") from None
    if ":" in identifier:
        raise InputError(
            "an id with a colon would import a module; make the environment in Python and load that"
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            if options:
                creator = gymnasium.spec(identifier).entry_point
                creator = (
                    creator if callable(creator) else gymnasium.envs.registration.load_env_creator(creator)
                )
                options = _typed(options, inspect.signature(creator).parameters)
            return gymnasium.make(identifier, **options)
    except InputError:
        raise
    except (gymnasium.error.Error, ImportError, TypeError, ValueError, LookupError, AssertionError) as error:
        raise InputError(f"Gymnasium cannot make it: {error}") from None


def _typed(options: dict[str, Any], known: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """Give options that were typed as text the types that the environment takes: to it, "false" is true."""
    typed, any_name = {}, any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    for name, value in options.items():
        if name not in known and not any_name:
            raise UnknownName("option", name, known)
        with located(name):
            default = known[name].default if name in known else None
            typed[name] = _value(name, value, default) if isinstance(value, str) else value
    return typed


def _value(name: str, text: str, default: Any) -> Any:
    if isinstance(default, bool) or text.lower() in ("true", "false"):
        if text.lower() not in _TRUTHS:
            raise InputError(f"expected true or false, but found {quoted(text)}")
        return _TRUTHS[text.lower()]
    if name == "desc":
        rows = re.split(r"[\s,;/'\"]+", text.strip("[]()'\" ").upper())
        if len(set(map(len, rows))) > 1 or set("".join(rows)) - set("SFHG") or "S" not in "".join(rows):
            raise InputError("expected rows of one length, of the letters S, F, H and G, such as SFF,HFG")
        return rows
    numbers: list[Any] = [parse_rational(part) for part in text.strip("[]()").split(",")]
    if None in numbers:
        return text
    if any(abs(number) > 10**300 for number in numbers):
        raise InputError(f"{quoted(text)} is too large")
    plain = tuple(int(x.p) if x.q == 1 else int(x.p) / int(x.q) for x in numbers)
    return plain if "," in text else plain[0]


def from_environment(environment: Any, discount: Any) -> Model:
    """Read an environment's table. A transition marked `terminated` leads to a terminal state."""
    core = getattr(environment, "unwrapped", environment)
    if hasattr(core, "transition_matrix"):
        return from_tabular(core, discount)
    if not hasattr(core, "P"):
        raise InputError("the environment has no table of transitions, P")
    if getattr(core, "fickle_passenger", False):
        raise InputError(
            "with fickle_passenger the table P is not the dynamics: step() moves the destination"
        )
    reader, table = Reader(), _table(core.P)
    start = getattr(core, "initial_state_distrib", None)
    start = np.ones(len(table)) / len(table) if start is None else np.asarray(start)
    if start.shape != (len(table),):
        raise InputError(
            f"initial_state_distrib has the shape {start.shape}, but P has {len(table):,} states"
        )
    ends, twins = _episode_ends(table, np.flatnonzero(start).tolist())
    names = (*map(str, table), *(f"{state} (end)" for state in twins))
    actions = (
        *(() if state in ends else tuple(map(str, row)) for state, row in table.items()),
        *[()] * len(twins),
    )
    layout = Layout(names, actions)
    steps = [
        (choice, twins.get(to, to) if end else to, chance, paid)
        for choice, (state, action) in enumerate((s, a) for s in table if s not in ends for a in table[s])
        for chance, to, paid, end in table[state][action]
    ]
    choices, arrivals = (np.array([step[k] for step in steps], dtype=np.int64) for k in (0, 1))

    def place(step: int) -> str:
        return "P[{}][{}]".format(*layout.label(choices[step]))

    chances, paid = (reader.numbers([step[k] for step in steps], place) for k in (2, 3))
    transitions, rewards = merged(layout, choices, arrivals, chances, {"reward": paid}, place)
    initial = Vector.joined(
        [reader.numbers(start, lambda _: "initial_state_distrib"), Vector.zeros(len(twins))]
    )
    shape = getattr(core, "shape", None) or (getattr(core, "nrow", 0), getattr(core, "ncol", 0))
    grid = (int(shape[0]), int(shape[1])) if len(shape) == 2 and shape[0] * shape[1] == len(names) else None
    return assemble(layout, transitions, discount, initial, reader, rewards=rewards, grid=grid)


def _table(given: Any) -> Table:
    """Return P with plain integers, and without the entries of probability 0."""
    try:
        table = {
            state: {
                action: [(p, int(to), paid, bool(end)) for p, to, paid, end in given[state][action] if p]
                for action in (
                    map(int, given[state]) if hasattr(given[state], "keys") else range(len(given[state]))
                )
            }
            for state in range(len(given))
        }
    except TypeError, ValueError, LookupError:
        raise InputError(
            "P[s][a] must list (probability, next state, reward, terminated) for s = 0, 1, …"
        ) from None
    for state, row in table.items():
        for action, entries in row.items():
            if any(to not in table for _, to, _, _ in entries):
                raise InputError(f"P[{state}][{action}] leads to a state that P does not have")
    return table


def _episode_ends(table: Table, sources: list[int]) -> tuple[set[int], dict[int, int]]:
    """Return the states that become terminal, and a terminal twin for each end that episodes act in."""
    acted, queue = set(sources), list(sources)
    for state in queue:
        fresh = {to for entries in table[state].values() for _, to, _, end in entries if not end} - acted
        acted |= fresh
        queue += fresh
    targets = {to for row in table.values() for entries in row.values() for _, to, _, end in entries if end}
    return targets - acted, {state: len(table) + k for k, state in enumerate(sorted(targets & acted))}

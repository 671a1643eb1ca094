"""A model from plain data: the structure of a model file, as dictionaries."""

import re
from collections.abc import Container, Mapping
from functools import partial
from typing import Any

import numpy as np

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, assemble, read_discount
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.entries import choice_name, entries_of, layout_of, named, state_name
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.tables import KEYWORDS, read_by_state, read_policy, read_reward, read_triples
from exactirl.mdp.reward import ANY_OTHER, Reward
lazy from exactirl.algebra.symbolic.parameters import Parameters

_NAMES = (str, int, np.integer)

VERSION = 1
KEYS = (
    "version",
    "parameters",
    "assume",
    "discount",
    "initial",
    "grid",
    "transitions",
    "rewards",
    "policies",
)
_ADVICE = {
    key: advice
    for keys, advice in {
        "gamma γ discount_factor": "did you mean 'discount'?",
        "start start_state initial_state mu0 mu_0 s0": "did you mean 'initial'?",
        "dynamics tau τ p t": "did you mean 'transitions'?",
        "r": "did you mean 'rewards'?",
        "states actions": "leave it out: states and actions are those that 'transitions' lists",
        "terminal terminals": "a terminal state is one with no actions under 'transitions', as in done: {}",
    }.items()
    for key in keys.split()
}


def model_from_data(data: Any, discount: Any = None) -> Model:
    """Make a model from the structure of a model file. `discount` overrides the one stated."""
    parts = sections(data)
    if "transitions" not in parts:
        raise InputError("there is no key 'transitions'")
    reader = _reader(parts)
    gamma = read_discount(parts.get("discount") if discount is None else discount, reader)
    with located("transitions"):
        layout, transitions = _transitions(parts["transitions"], reader)
    initial = read_initial(parts.get("initial"), layout, reader)
    policies = read_policies(parts.get("policies"), layout, reader)
    rewards, grid = (
        read_rewards(parts.get("rewards"), layout, gamma, reader, {}),
        _grid(parts.get("grid"), layout),
    )
    return assemble(
        layout, transitions, gamma, initial, reader, rewards=rewards, policies=policies, grid=grid
    )


def sections(data: Any) -> dict[str, Any]:
    """Return the sections of a model file by their keys, and refuse an unknown key or version."""
    parts = {}
    for key, value in named(data, "keys such as discount, transitions and rewards").items():
        if (plain := key.strip().lower()) in parts:
            raise InputError(f"the key {quoted(key)} is given twice")
        parts[plain] = value
    if str(version := parts.get("version", VERSION)).removesuffix(".0") != str(VERSION):
        raise InputError(
            f"the file has format version {quoted(version)}; this release reads version {VERSION}"
        )
    for key in parts:
        if key not in KEYS:
            raise UnknownName("key", key, KEYS, _ADVICE.get(key))
    return parts


def _reader(parts: dict[str, Any]) -> Reader:
    if not (parts.get("parameters") or parts.get("assume")):
        return Reader()
    parameters = Parameters.declare(parts.get("parameters") or {})
    assumed = parts.get("assume") or []
    with located("assume"):
        return Reader(parameters.assuming(*(assumed if isinstance(assumed, list | tuple) else [assumed])))


def _transitions(table: Any, reader: Reader) -> tuple[Layout, Matrix]:
    states = named(table, "state: action: next state: probability")
    require_room(size := len(states))
    require_no_keywords(states)
    names = Layout(tuple(states), ())
    owner, labels, rows = entries_of(
        list(states.values()), np.arange(size), "action: next state: probability", partial(state_name, names)
    )
    layout = layout_of(names.states, np.bincount(owner, minlength=size), labels)
    progress.report(f"reading the transitions of {layout.size:,} choices")
    rows = [row if type(row) is dict else _distribution(row) for row in rows]
    entries = entries_of(rows, np.arange(layout.size), "state: probability", partial(choice_name, layout))
    try:
        arrivals, chances = read_triples(entries, layout, reader)
    except InputError as error:
        for name in entries.names:
            if name not in states:
                raise InputError(f"{error} ({_why_unknown(name, states)})") from None
        raise
    return layout, Matrix.at(entries.owner, arrivals, chances, (layout.size, size))


def _why_unknown(name: str, states: Container[str]) -> str:
    """Give the likeliest reason why a next state is not among the states."""
    if name.partition(":")[0] in states:
        return "YAML needs a space after the colon"
    if re.fullmatch(r"\d*[./]\d+%?|\d+%", name):
        return "the order is state: action: next state: probability, even with one action"
    return "every state needs its own entry, which is {} if the episode ends there"


def require_no_keywords(states: Container[str]) -> None:
    for keyword in (*KEYWORDS, ANY_OTHER):
        if keyword in states:
            raise InputError(f"a state cannot be called {quoted(keyword)}, which is a keyword in rewards")


def _distribution(row: Any) -> Any:
    """One state's name stands for probability 1."""
    return {str(row): "1"} if isinstance(row, _NAMES) else row


def read_initial(table: Any, layout: Layout, reader: Reader) -> Vector | None:
    """Read one state's name, or state → probability."""
    with located("initial"):
        return None if table is None else read_by_state(_distribution(table), layout, reader)


def read_policies(section: Any, layout: Layout, reader: Reader) -> dict[str, Policy]:
    """Read name → policy."""
    policies = {}
    with located("policies"):
        tables = named(section, "name: policy")
    require_room(transitions=len(tables) * layout.size, noun="policy entries")
    for name, table in tables.items():
        with located(f"policy {quoted(name)}"):
            policies[name] = read_policy(table, layout, reader)
    return policies


def read_rewards(
    section: Any, layout: Layout, gamma: Scalar, reader: Reader, earlier: Mapping[str, Reward]
) -> dict[str, Reward]:
    """Read name → reward, each after the one that it copies, which may be among the `earlier` ones."""
    with located("rewards"):
        tables = named(section, "name: reward")
    require_room(transitions=len(tables) * layout.size, noun="reward entries")
    done: dict[str, Reward] = {}

    def lookup(name: str) -> Reward:
        if name in done or name in earlier:
            return done[name] if name in done else earlier[name]
        if name in tables:
            raise InputError(f"{quoted(name)} is in the end a copy of this reward")
        raise UnknownName("reward", name, [*earlier, *tables])

    for wanted in tables:
        pending: dict[str, None] = {}
        name: str | None = wanted
        while name in tables and name not in done and name not in pending:
            assert name is not None
            pending[name] = None
            copied = tables[name].get("copy_of") if isinstance(tables[name], Mapping) else None
            name = str(copied) if isinstance(copied, str | int) else None
        for name in reversed(pending):
            with located(f"reward {quoted(name)}"):
                done[name] = read_reward(tables[name], layout, gamma, reader, lookup)
    return {name: done[name] for name in tables}


def _grid(shape: Any, layout: Layout) -> tuple[int, int] | None:
    if shape is None:
        return None
    if (
        isinstance(shape, list | tuple)
        and len(shape) == 2
        and all(str(side)[:9].isdecimal() for side in shape)
    ):
        height, width = (int(str(side)[:9]) for side in shape)
        if height * width == len(layout.states):
            return height, width
    raise InputError(f"grid: expected [rows, columns], whose product is the {len(layout.states):,} states")

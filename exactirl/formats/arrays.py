"""Models from arrays, in the layout of pymdptoolbox or of seals and imitation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import compress
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Number
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, listed, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, assemble
from exactirl.mdp.reading.arrays import (
    ActionAxis,
    Cells,
    action_first,
    ambiguous,
    is_stack,
    policy_from_array,
    read_cells,
    reward_from_array,
)
from exactirl.mdp.reading.entries import layout_of, numerals, require_distinct
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.structure import read_initial

ROLES = {
    **dict.fromkeys(("transitions", "transition_matrix", "p", "t"), "transitions"),
    **dict.fromkeys(("initial", "initial_state_dist", "initial_state_distrib", "start"), "initial"),
    **dict.fromkeys(("discount", "gamma"), "discount"),
    **dict.fromkeys(("terminal", "terminals", "terminal_states"), "terminal"),
    **{key: key for key in ("available", "states", "actions", "layout", "horizon", "observation_matrix")},
}
"""The names of arrays that are not rewards, and what each holds."""


def from_arrays(
    transitions: Any,
    rewards: Any = None,
    discount: Number = None,
    *,
    layout: str | None = None,
    initial: Any = None,
    terminal: Any = None,
    available: Any = None,
    states: Sequence[Any] | None = None,
    actions: Sequence[Any] | None = None,
    policies: Mapping[str, Any] | None = None,
) -> Model:
    """Make a model from arrays, dense or sparse. `rewards` is one array, or several by name.

    `layout` is "pymdptoolbox" or "seals", and is needed when the shapes fit both. `initial` is a state or a
    distribution. `terminal` lists or masks states, and `available` masks [state, action].

    >>> from_arrays([[[0.06, 0.94], [0, 1]]], [1, 0], 0.9).successors(0, 0)
    {'0': 3/50, '1': 47/50}
    """
    reader, first = Reader(), action_first(layout)
    with located("transitions"):
        cells, first = _state_first(transitions, reader, first)
    size, width, _ = cells.shape
    require_room(size, size * width, "pairs of a state and an action")
    state_names, action_names = _names(states, size, "states"), _names(actions, width, "actions")
    offered = _offered(available, terminal, state_names, width)
    labels = list(compress(action_names * size, offered.ravel().tolist()))
    names = layout_of(state_names, offered.sum(axis=1), labels)
    axis = ActionAxis(names, action_names)
    pairs = cells.index[0] * width + cells.index[1]
    kept, choices = offered.ravel()[pairs], (offered.cumsum() - 1)[pairs]
    matrix = Matrix.at(choices[kept], cells.index[2][kept], cells.values[kept], (names.size, size))
    if not names.size:
        raise InputError("the model needs at least one state that has an action")
    if not isinstance(rewards, Mapping) or hasattr(rewards, "tocoo"):
        rewards = {} if rewards is None else {"reward": rewards}
    paid, taken = {}, {}
    for name, array in rewards.items():
        with located(f"reward {quoted(name)}"):
            paid[str(name)] = reward_from_array(array, axis, reader, first)
    for name, array in (policies or {}).items():
        with located(f"policy {quoted(name)}"):
            taken[str(name)] = policy_from_array(array, axis, reader)
    return assemble(
        names, matrix, discount, _initial(initial, names, reader), reader, rewards=paid, policies=taken
    )


def _state_first(transitions: Any, reader: Reader, first: bool | None) -> tuple[Cells, bool | None]:
    """Return the transitions as [state, action, next state], and whether the action came first."""
    cells = read_cells(transitions, reader)
    shape, size = cells.shape, cells.shape[-1]
    if len(shape) == 2 and size and shape[0] and shape[0] % size == 0:
        width, (rows, arrivals) = shape[0] // size, cells.index
        if first is None and width > 1 < size:
            raise ambiguous(shape)
        states, columns = np.divmod(rows, size)[::-1] if first else np.divmod(rows, width)
        return Cells((size, width, size), (states, columns, arrivals), cells.values), first
    fits = [way for way in (False, True) if len(shape) == 3 and shape[way] == size and all(shape)]
    if not fits:
        raise InputError(f"the shape {shape} is none of (A, S, S), (S, A, S) and (S·A, S)")
    if first is None:
        # Only pymdptoolbox keeps a list of sparse matrices.
        if len(fits) == 2 and size > 1 and not (is_stack(transitions) and hasattr(transitions[0], "tocoo")):
            raise ambiguous(shape)
        first = fits[-1]
    elif first not in fits:
        raise InputError(
            f"the shape {shape} is not {'(A, S, S)' if first else '(S, A, S)'}, as the layout says"
        )
    return cells.swapped() if first else cells, first


def _names(given: Any, count: int, kind: str) -> tuple[str, ...]:
    if given is None:
        return numerals(count)
    if getattr(given, "ndim", 1) != 1 or not hasattr(given, "__len__") or len(given) != count:
        raise InputError(f"{kind}: expected a list of {count:,} names")
    require_distinct(names := tuple(map(str, given)), kind.removesuffix("s"))
    return names


def _offered(available: Any, terminal: Any, states: tuple[str, ...], width: int) -> Mask:
    shape = len(states), width
    if available is not None and np.shape(available) != shape:
        raise InputError(f"available: the shape is {np.shape(available)}, not {shape}")
    offered = np.ones(shape, dtype=bool) if available is None else np.array(available, dtype=bool)
    if terminal is not None:
        with located("terminal"):
            offered[_chosen(terminal, states)] = False
    return offered


def _chosen(given: Any, states: tuple[str, ...]) -> Indices | Mask:
    """Read some states: a mask, their numbers or their names."""
    chosen = np.asarray(given.split(",") if isinstance(given, str) else given).ravel()
    if chosen.dtype == bool and len(chosen) == len(states):
        return chosen
    require_room(len(chosen))
    named = chosen.dtype.kind == "U"
    known = Layout(states if named else numerals(len(states)), ())
    numbers = np.array([known.state(state) for state in chosen.tolist()], dtype=np.int64)
    if len(set(numbers.tolist())) < len(numbers):
        raise InputError("a state is listed twice; a mask must hold booleans, not 0 and 1")
    return numbers


def _initial(initial: Any, layout: Layout, reader: Reader) -> Vector | None:
    if isinstance(initial, int | np.integer) and 0 <= initial < len(layout.states):
        initial = layout.states[initial]
    if initial is None or isinstance(initial, str | int | np.integer | Mapping):
        return read_initial(initial, layout, reader)
    with located("initial"):
        cells = read_cells(initial, reader)
        if cells.shape != (len(layout.states),):
            raise InputError(f"the shape is {cells.shape}, not {(len(layout.states),)}")
    return cells.vector()


def split_names(arrays: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Sort named arrays into those that have a role, the rewards and the policies."""
    roles, rewards, policies = dict[str, Any](), dict[str, Any](), dict[str, Any]()
    for key, array in arrays.items():
        plain, (kind, _, name) = str(key).lower(), str(key).partition("_")
        if plain in ROLES:
            group, name = roles, ROLES[plain]
        elif plain in ("r", "reward", "rewards", "reward_matrix"):
            group, name = rewards, "reward"
        elif kind in ("reward", "policy"):
            group, name = rewards if kind == "reward" else policies, name if "_" in key else kind
        elif get_close_matches(plain[:50], ROLES, cutoff=0.75) or getattr(array, "ndim", 1) == 0:
            raise UnknownName("array", key, ROLES)
        else:
            group, name = rewards, str(key)
        if name in group:
            raise InputError(f"two arrays stand for {quoted(name)}; the second is {quoted(key)}")
        group[name] = array[()] if isinstance(array, np.ndarray) and not array.ndim else array
    return roles, rewards, policies


def from_named_arrays(arrays: Mapping[str, Any], discount: Number, **given: Any) -> Model:
    """Make a model from arrays by name, as in an .npz file. What is `given` overrides them."""
    roles, rewards, policies = split_names(arrays)
    if "transitions" not in roles:
        raise InputError(f"no array is called 'transitions' or 'P'; there are {listed(arrays) or 'none'}")
    if "transition_matrix" in arrays:
        roles = {"layout": "seals", "initial": 0} | {k: v for k, v in roles.items() if v is not None}
    notes = []
    if (horizon := roles.pop("horizon", None)) is not None:
        notes.append(f"The horizon, {quoted(horizon)}, is not used: the discount takes its place.")
    if roles.pop("observation_matrix", None) is not None:
        notes.append("The observations are not used: this is the underlying MDP.")
    roles |= {key: value for key, value in {**given, "discount": discount}.items() if value is not None}
    model = from_arrays(rewards=rewards, policies=policies, **roles)
    return replace(model, notes=(*notes, *model.notes))


def from_tabular(environment: Any, discount: Number) -> Model:
    """Read a tabular environment of seals. Its `terminal` method knows ends that the arrays do not show."""
    keys = "transition_matrix", "reward_matrix", "initial_state_dist", "horizon"
    arrays = {key: value for key in keys if (value := getattr(environment, key, None)) is not None}
    if ends := getattr(environment, "terminal", None):
        arrays["terminal"] = [bool(ends(state, 0)) for state in range(len(environment.transition_matrix))]
    return from_named_arrays(arrays, discount)

"""A model as arrays of floats, for other solvers."""

from itertools import repeat
from operator import truediv
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, LimitError, listed
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, require_model
from exactirl.mdp.reading.arrays import (
    ActionAxis,
    action_first,
)
from exactirl.mdp.reward import Reward

MAX_CELLS = 200_000_000
"""Of all the dense arrays of one model that goes out."""


def to_arrays(model: Model, layout: str = "seals", sparse: bool = False) -> dict[str, Any]:
    """Return the model as arrays of floats by name, which `load` reads back.

    An action that a state lacks repeats its first one, and a terminal state loops and pays 0, so values stay
    as they are; `available` marks the real actions. With `sparse`, the transitions are one sparse matrix for
    each action (pymdptoolbox) or one of shape (S·A, S), and the rewards are the expected ones.

    >>> from exactirl import from_arrays
    >>> to_arrays(from_arrays([[[0, 1], [0, 1]]], [3, 0], 0.9), "pymdptoolbox")["reward_reward"].tolist()
    [[3.0], [0.0]]
    """
    require_model(model)
    if model.parameters:
        raise InputError(
            f"arrays cannot hold parameters: give {listed(model.parameters.names)} values (--set)"
        )
    names, first, axis = model.layout, action_first(layout), ActionAxis(model.layout)
    size, width = len(names.states), len(axis.names)
    require_room(size, size * width, "pairs of a state and an action")
    full = [name for name, reward in model.rewards.items() if not sparse and _looks_ahead(reward)]
    if not sparse and (cells := size * width * size * (1 + len(full))) > MAX_CELLS:
        raise LimitError(
            f"dense arrays would have {cells:,} cells, past the limit of {MAX_CELLS:,}; "
            "write a .drn file, or call to_arrays(model, sparse=True)"
        )
    # Row `names.size + k` stands for the loop of the k-th terminal state.
    ends = np.flatnonzero(names.position < 0)
    source = names.offsets[:-1, None].repeat(width, axis=1)
    source[ends] = names.size + np.arange(len(ends))[:, None]
    source[names.state_of, axis.column] = np.arange(names.size)
    available = np.zeros((size, width), dtype=bool)
    available[names.state_of, axis.column] = True

    def spread(matrix: Matrix, at_ends: Matrix) -> Any:
        rows = Matrix.stacked([matrix, at_ends]).take((source.T if first else source).ravel())
        held = csr_array((_floats(rows.entries), rows.columns, rows.starts), shape=rows.shape)
        if not sparse:
            return held.toarray().reshape((width, size, size) if first else (size, width, size))
        return [held[k * size : (k + 1) * size] for k in range(width)] if first else held

    def paid(name: str, reward: Reward) -> Any:
        if name not in full:
            return np.append(_floats(model.expected(reward)), np.zeros(len(ends)))[source]
        rows, columns = np.divmod(np.arange(names.size * size), size)
        every = Matrix.at(rows, columns, reward.at(rows, columns), (names.size, size))
        return spread(every, Matrix.zeros(len(ends), size))

    def taken(chances: Vector) -> Any:
        table = np.append(_floats(chances), np.zeros(len(ends)))[source] * available
        table[ends, 0] = 1
        return table

    return {
        "layout": "pymdptoolbox" if first else "seals",
        "transitions": spread(model.transitions, Matrix.selecting(ends, size)),
        "discount": float(np.clip(float(model.discount), *np.nextafter([0, 1], 0.5))),  # never 0 or 1
        "initial": _floats(model.initial),
        "available": available,
        "states": np.array(names.states),
        "actions": np.array(axis.names),
        **{f"reward_{name}": paid(name, reward) for name, reward in model.rewards.items()},
        **{f"policy_{name}": taken(policy.vector) for name, policy in model.policies.items()},
    }


def _looks_ahead(reward: Reward) -> bool:
    return bool(len(reward.on_triple.columns)) or not reward.on_arrival.is_zero()


def _floats(vector: Vector) -> np.ndarray:
    """Round every entry to the nearest float."""
    bottoms = repeat(vector.bottom, len(vector)) if vector.local is None else vector.local * vector.bottom
    try:
        return np.fromiter(
            map(truediv, map(int, vector.tops), map(int, bottoms), strict=True), float, len(vector)
        )
    except OverflowError:
        raise InputError("a number is too large for a float") from None

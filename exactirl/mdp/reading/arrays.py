"""Rewards and policies from arrays, dense or sparse.

An axis of states follows the model's order. So does an axis of actions, unless they are named by numbers.
pymdptoolbox puts the action first in arrays of three axes, and seals and imitation put the state first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.tables import settled_policy
from exactirl.mdp.reward import Reward

_ACTION_FIRST = {"pymdptoolbox": True, "seals": False, "mdptoolbox": True, "imitation": False}


def action_first(layout: str | None) -> bool | None:
    """Tell whether a named layout of arrays puts the action first; None if none is named."""
    if layout is not None and str(layout).lower() not in _ACTION_FIRST:
        raise UnknownName("layout", layout, _ACTION_FIRST)
    return None if layout is None else _ACTION_FIRST[str(layout).lower()]


def ambiguous(shape: tuple[int, ...]) -> InputError:
    return InputError(
        f"the shape {shape} fits both layouts: say which with --layout (layout= in Python), "
        "pymdptoolbox for [action, state, next state] or seals for [state, action, next state]"
    )


@dataclass(frozen=True)
class Cells:
    """The entries of an array that are not 0. Those at one position add."""

    shape: tuple[int, ...]
    index: tuple[Indices, ...]
    values: Vector

    def swapped(self) -> Cells:
        """Exchange the first two of three axes."""
        (first, second, last), index = self.shape, self.index
        return Cells((second, first, last), (index[1], index[0], index[2]), self.values)

    def vector(self) -> Vector:
        """Return the entries along the last axis of an array whose other axes have length 1."""
        size, places = self.shape[-1], self.index[-1]
        row = Matrix.at(np.zeros_like(places), places, self.values, (1, size))
        return row.entries.placed(row.columns, size)


def is_stack(array: Any) -> bool:
    """Tell whether this is a list of matrices, each dense or sparse."""
    listed = isinstance(array, list | tuple) or (isinstance(array, np.ndarray) and array.dtype == object)
    return listed and getattr(array, "ndim", 1) == 1 and len(array) > 0 and getattr(array[0], "ndim", 0) == 2


def read_cells(array: Any, reader: Reader, above: tuple[int, ...] = ()) -> Cells:
    """Read an array, a sparse array, nested lists or a list of matrices."""
    if is_stack(array) and not above:
        return _stacked([read_cells(part, reader, (number,)) for number, part in enumerate(array)])
    if hasattr(array, "tocoo"):
        sparse = array.tocoo()
        shape, index, values = sparse.shape, sparse.coords, sparse.data
    else:
        dense = _dense(array)
        if not 1 <= dense.ndim <= 3:
            raise InputError(f"expected an array of 1, 2 or 3 axes, but found {dense.ndim}")
        filled = dense != 0 if dense.dtype.kind in "biuf" else np.ones(dense.shape, dtype=bool)
        require_room(transitions=int(np.count_nonzero(filled)), noun="entries")
        shape, index, values = dense.shape, np.nonzero(filled), dense[filled]
    require_room(transitions=len(values), noun="entries")
    numbers = reader.numbers(values, lambda k: f"at {[*above, *(int(axis[k]) for axis in index)]}")
    kept = numbers.nonzero()
    return Cells(tuple(map(int, shape)), tuple(axis[kept].astype(np.int64) for axis in index), numbers[kept])


def _dense(array: Any) -> np.ndarray:
    """Lists keep their own numbers: NumPy would round a long integer that stands beside a float."""
    own = isinstance(array, list | tuple) and not (array and isinstance(array[0], np.ndarray | np.floating))
    try:
        return np.asarray(array, dtype=object if own else None)
    except ValueError:
        raise InputError("its rows differ in length") from None


def _stacked(parts: Sequence[Cells]) -> Cells:
    for number, part in enumerate(parts):
        if part.shape != parts[0].shape:
            raise InputError(f"matrix {number} has the shape {part.shape}, but matrix 0 has {parts[0].shape}")
    first = np.arange(len(parts)).repeat([len(part.values) for part in parts])
    others = map(np.concatenate, zip(*(part.index for part in parts), strict=True))
    return Cells((len(parts), *parts[0].shape), (first, *others), Vector.joined([p.values for p in parts]))


class ActionAxis:
    """All the action names of a model in one order, and for each choice its `column` in that order."""

    def __init__(self, layout: Layout, names: Sequence[str] | None = None) -> None:
        if names is None:
            names = list(dict.fromkeys(chain.from_iterable(dict.fromkeys(layout.actions))))
            if all(name.isdecimal() for name in names):
                names.sort(key=lambda name: (len(name), name))
        numbers = {name: number for number, name in enumerate(names)}
        self.layout, self.names = layout, tuple(names)
        self.column = np.fromiter(map(numbers.get, chain.from_iterable(layout.actions)), np.int64)

    def choices(self, states: Indices, columns: Indices) -> Indices:
        """Return the choice of each state and column, or −1 where the state lacks that action."""
        keys, wanted = (
            self.layout.state_of * len(self.names) + self.column,
            states * len(self.names) + columns,
        )
        order = keys.argsort(kind="stable")
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        return np.where(keys[found] == wanted, found, -1)


def payable(places: Indices, values: Vector, reader: Reader) -> Mask:
    """Return which entries of a reward have a place. The others (−1) belong to no step, and are dropped."""
    kept, paid = places >= 0, values.nonzero()
    if dropped := int((paid & ~kept).sum()):
        if not (paid & kept).any():
            raise InputError(
                "it pays only where no step starts, as in a terminal state; to pay for reaching a state, "
                "give an array of shape (1, 1, S), or a table by next state"
            )
        reader.remark(
            f"Reward entries for terminal states or absent actions were dropped ({dropped:,} of them): "
            "no step starts there."
        )
    return kept


def reward_from_array(array: Any, axis: ActionAxis, reader: Reader, first: bool | None = None) -> Reward:
    """Read R(s), R(s, a), R(s′) or R(s, a, s′), by its shape. `first` says whether the action comes first."""
    cells, layout = read_cells(array, reader), axis.layout
    size, width = len(layout.states), len(axis.names)
    if cells.shape in ((size,), (size, 1)):
        payable(layout.position[cells.index[0]], cells.values, reader)
        return Reward.of(layout, Cells((size,), cells.index[:1], cells.values).vector()[layout.state_of])
    if cells.shape == (1, 1, size):
        return Reward.of(layout, on_arrival=cells.vector())
    if cells.shape == (width, size, size):
        if size == width and first is None:
            raise ambiguous(cells.shape)
        cells = cells.swapped() if first or size != width else cells
    elif cells.shape not in ((size, width), (size, width, size)):
        raise InputError(
            f"the shape {cells.shape} does not fit {size:,} states and {width:,} actions: expected "
            f"{(size,)}, {(size, width)}, {(size, width, size)} or {(width, size, size)}"
        )
    choices = axis.choices(*cells.index[:2])
    kept = payable(choices, cells.values, reader)
    if len(cells.shape) == 2:
        return Reward.of(layout, Cells((layout.size,), (choices[kept],), cells.values[kept]).vector())
    triples = Matrix.at(choices[kept], cells.index[2][kept], cells.values[kept], (layout.size, size))
    return Reward.of(layout, on_triple=triples)


def policy_from_array(array: Any, axis: ActionAxis, reader: Reader) -> Policy:
    """Read an action's number for each state, or probabilities [state, action]. Ends are skipped."""
    cells, layout = read_cells(array, reader), axis.layout
    size, width = len(layout.states), len(axis.names)
    if cells.shape == (size, width):
        choices = axis.choices(*cells.index)
        rows, kept = layout.position[cells.index[0]], choices >= 0
        matrix = Matrix.at(rows[kept], choices[kept], cells.values[kept], (len(layout.live), layout.size))
        return settled_policy(matrix, layout, reader)
    if cells.shape != (size,):
        raise InputError(
            f"the shape {cells.shape} does not fit {size:,} states and {width:,} actions: expected "
            f"{(size,)} for actions, or {(size, width)} for probabilities"
        )
    taken, numbers = cells.vector()[layout.live], {str(number): number for number in range(width)}
    columns = np.array(taken.mapped(lambda number: numbers.get(str(number), -1)))
    choices = np.where(columns < 0, -1, axis.choices(layout.live, columns))
    for row in np.flatnonzero(choices < 0)[:1]:
        raise InputError(f"state {quoted(layout.states[layout.live[row]])} has no action number {taken[row]}")
    return Policy.taking(layout, choices)

"""Arrays of indices, and the consecutive segments that they cut an array into."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Indices = NDArray[np.int64]


type Mask = NDArray[np.bool_]


def numbered(keys: Sequence[Hashable]) -> Indices:
    """Number the distinct keys in order of first appearance."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))


def starts_of(counts: Sequence[int] | Indices) -> Indices:
    """Return the boundaries of consecutive segments with these lengths."""
    starts = np.zeros(len(counts) + 1, dtype=np.int64)
    np.add.accumulate(counts, out=starts[1:], dtype=np.int64)
    return starts


def owners(starts: Indices) -> Indices:
    """Return the segment that each position lies in."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def positions(chosen: Indices, size: int) -> Indices:
    """Return each number's place in `chosen`, or −1."""
    places = np.full(size, -1)
    places[chosen] = np.arange(len(chosen))
    return places


def reduce_segments(operation: np.ufunc, values: NDArray[Any], starts: Indices, empty: Any) -> NDArray[Any]:
    """Reduce each segment; NumPy's own `reduceat` mistreats the empty ones."""
    filled = starts[1:] > starts[:-1]
    if np.count_nonzero(filled) == len(filled):
        return operation.reduceat(values, starts[:-1])
    result = np.full(len(filled), empty, dtype=values.dtype)
    result[filled] = operation.reduceat(values, starts[:-1][filled])
    return result

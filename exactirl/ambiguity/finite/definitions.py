"""Definitions 2, 3, 6, 7 and 8 on a finite set of rewards.

The rewards are the points 0, …, n − 1. A reward object is a table: its value at each point. A partition is
a table too, of class labels, and a pseudometric is a square matrix.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

type Table = Sequence[Hashable]
type Distances = Sequence[Sequence[Any]]


class Breach(NamedTuple):
    """A condition of Definition 7 or 8 that fails, and the points that show it.

    1: f(first) = g(second), yet they are apart. 2: g(point) is no value of f. 3: f merges two points that
    are apart. 4: f = g, with no point.
    """

    condition: int
    points: tuple[int, ...]


def fibres(f: Table) -> dict[Hashable, list[int]]:
    """Return Am(f): the points that share each value.

    >>> fibres("xyx")
    {'x': [0, 2], 'y': [1]}
    """
    found: dict[Hashable, list[int]] = {}
    for point, value in enumerate(f):
        found.setdefault(value, []).append(point)
    return found


def merged(f: Table, g: Table) -> tuple[int, int] | None:
    """Return two points that f merges and g tells apart, if there are any."""
    first: dict[Hashable, int] = {}
    for point, value in enumerate(f):
        if g[first.setdefault(value, point)] != g[point]:
            return first[value], point
    return None


def refines(f: Table, g: Table) -> bool:
    """Decide Am(f) ⪯ Am(g)."""
    return merged(f, g) is None


def class_diameters(f: Table, distances: Distances) -> list[Any]:
    """Return the diameter of each class of Am(f). The greatest is the upper diameter, the least the lower."""
    return [
        max((distances[i][j] for i, j in combinations(cell, 2)), default=0) for cell in fibres(f).values()
    ]


def partition_breaches(f: Table, g: Table, partition: Table) -> Iterator[Breach]:
    """Yield one breach of each condition of Definition 7 that fails, in linear time."""
    # Two points of a fibre in different classes are enough: no class holds both.
    samples: dict[Hashable, list[int]] = {}
    for point, value in enumerate(f):
        sample = samples.setdefault(value, [point])
        if len(sample) == 1 and partition[point] != partition[sample[0]]:
            sample.append(point)
    confused = (
        (i, j) for j, value in enumerate(g) for i in samples.get(value, ()) if partition[i] != partition[j]
    )
    yield from _breaches(f, g, confused, (tuple(sample) for sample in samples.values() if len(sample) == 2))


def metric_breaches(f: Table, g: Table, distances: Distances, epsilon: Any) -> Iterator[Breach]:
    """Yield one breach of each condition of Definition 8 that fails.

    >>> list(metric_breaches("xyy", "yyy", [[0, 1, 2], [1, 0, 1], [2, 1, 0]], 1))
    [Breach(condition=1, points=(2, 0))]
    """
    cells = fibres(f)
    confused = (
        (i, j) for j, value in enumerate(g) for i in cells.get(value, ()) if distances[i][j] > epsilon
    )
    wide = ((i, j) for cell in cells.values() for i, j in combinations(cell, 2) if distances[i][j] > epsilon)
    yield from _breaches(f, g, confused, wide)


def _breaches(
    f: Table, g: Table, confused: Iterator[tuple[int, ...]], wide: Iterator[tuple[int, ...]]
) -> Iterator[Breach]:
    if pair := next(confused, None):
        yield Breach(1, pair)
    image = set(f)
    if not image.issuperset(g):
        yield Breach(2, (next(point for point, value in enumerate(g) if value not in image),))
    if pair := next(wide, None):
        yield Breach(3, pair)
    if tuple(f) == tuple(g):
        yield Breach(4, ())


def partition_robust(f: Table, g: Table, partition: Table) -> bool:
    """Decide whether f is P-robust to misspecification with g."""
    return next(partition_breaches(f, g, partition), None) is None


def metric_robust(f: Table, g: Table, distances: Distances, epsilon: Any) -> bool:
    """Decide whether f is ε-robust to misspecification with g."""
    return next(metric_breaches(f, g, distances, epsilon), None) is None

"""Every structure on a few points that stand in for reward space.

The names of a table's values never matter, so tables come once up to renaming them. Nor do the names of
the points: where everything else is listed in full, one structure may come once up to renumbering them.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, permutations, product
from typing import Any

from exactirl.ambiguity.finite.definitions import Distances, Table, fibres
from proofs_checks.claims.run import Run

type Map = tuple[int, ...]
type Matrix = tuple[tuple[int, ...], ...]

DISTANCES = range(4)
"""The values that the listed pseudometrics take, and so the thresholds ε that differ."""


@cache
def _tables(points: int, named: int) -> tuple[Map, ...]:
    """Return all tables, up to renaming the values other than 0, …, named − 1."""
    if not points:
        return ((),)
    return tuple(
        (value, *rest) for value in range(named + 1) for rest in _tables(points - 1, max(named, value + 1))
    )


def partitions(points: int) -> tuple[Map, ...]:
    """Return all partitions, which are also all reward objects up to renaming their values.

    >>> partitions(3)
    ((0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1), (0, 1, 2))
    """
    return _tables(points, 0)


def partition_shapes(points: int) -> list[Map]:
    """Return all partitions up to renumbering the points."""
    shapes: dict[Map, Map] = {}
    for partition in partitions(points):
        shapes.setdefault(tuple(sorted(map(len, fibres(partition).values()))), partition)
    return list(shapes.values())


def partners(f: Map) -> tuple[Map, ...]:
    """Return all g into the same space as f, up to renaming the values that f does not take."""
    return _tables(len(f), max(f) + 1)


def pairs(points: int) -> Iterator[tuple[Map, Map]]:
    """Yield all pairs of reward objects into one space."""
    return ((f, g) for f in partitions(points) for g in partners(f))


def maps(points: int, values: Iterable[int] | None = None) -> Iterator[Map]:
    """Yield all maps from the points to `values`, or to the points themselves."""
    return product(range(points) if values is None else values, repeat=points)


def subsets(points: int) -> Iterator[Map]:
    """Yield all sets of points but the empty one."""
    return (subset for size in range(1, points + 1) for subset in combinations(range(points), size))


def sections(f: Table) -> Iterator[dict[Hashable, int]]:
    """Yield all ways to pick one point for each value of f: its inductive biases."""
    cells = fibres(f)
    return (dict(zip(cells, picked, strict=True)) for picked in product(*cells.values()))


@cache
def pseudometrics(points: int) -> tuple[Matrix, ...]:
    """Return all pseudometrics with values in `DISTANCES`, up to renumbering the points."""
    edges = list(combinations(range(points), 2))
    orders = list(permutations(range(points)))
    seen: set[Matrix] = set()
    found = []
    for lengths in product(DISTANCES, repeat=len(edges)):
        length = dict(zip(edges, lengths, strict=True))
        d = tuple(tuple(length.get((min(i, j), max(i, j)), 0) for j in range(points)) for i in range(points))
        if d not in seen and all(d[i][k] <= d[i][j] + d[j][k] for i, j, k in permutations(range(points), 3)):
            found.append(d)
            seen.update(submatrix(d, order) for order in orders)
    return tuple(found)


def metric_settings(points: int) -> Iterator[tuple[Matrix, int]]:
    """Yield every listed pseudometric with every threshold up to its largest value."""
    return ((d, epsilon) for d in pseudometrics(points) for epsilon in range(max(map(max, d)) + 1))


def line(*positions: Any) -> Distances:
    """Return the distances between points on a line."""
    return [[abs(x - y) for y in positions] for x in positions]


def compose(outer: Sequence[Any], inner: Iterable[int]) -> tuple[Any, ...]:
    """Return outer∘inner. With a set of points for `inner`, this restricts `outer` to it."""
    return tuple([outer[point] for point in inner])


def submatrix(distances: Distances, points: Sequence[int]) -> Matrix:
    """Restrict a pseudometric to some points, in their order."""
    return tuple(compose(distances[point], points) for point in points)


def searched(run: Run, points: int, what: str) -> int:
    """Record the scope of a search, and return its number of points: one more if it is thorough."""
    points = run.size(points, points + 1)
    metrics = f" with distances 0 to {DISTANCES[-1]}" if "pseudometric" in what else ""
    run.scope = f"all {what}{metrics}, on {points} points"
    run.legend = (
        "Rewards are numbered from 0. A map is the list of its values on them, a partition the list of their "
        f"classes{', and d the matrix of their distances' if metrics else ''}."
    )
    return points

"""Ambiguity and robustness for users' own tables over finitely many named rewards."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from math import comb
from typing import Any

from exactirl import progress
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, public
from exactirl.ambiguity.finite import definitions as finite
from exactirl.ambiguity.finite.results import FailedCondition, FiniteAmbiguity, FiniteRobustness, Values
from exactirl.errors import InputError, LimitError, UnknownName, at, located, quoted
from exactirl.mdp.reading.numbers import read_scalar

MAX_PAIRS = 1_000_000
"""The most pairs of rewards whose distance is read."""

type Distance = Callable[[Any, Any], Any] | Mapping[tuple[Any, Any], Any]


def finite_robustness(
    f: Values,
    g: Values,
    *,
    partition: Values | None = None,
    distance: Distance | None = None,
    epsilon: Any = None,
) -> FiniteRobustness:
    """Decide Definition 7 (give `partition`) or Definition 8 (give `distance` and `epsilon`).

    `f`, `g` and `partition` map each reward's name to a value or a class label. `distance` is a function of
    two names, or a table with each pair of names in either order. Only rewards that share a value are
    measured, and the triangle inequality is not used.

    >>> f, g = {"a": "x", "b": "y", "c": "y"}, {"a": "y", "b": "y", "c": "y"}
    >>> finite_robustness(f, g, partition={"a": 0, "b": 1, "c": 1}).failures
    (FailedCondition(condition=1, rewards=('b', 'a'), distance=None),)
    """
    if (partition is None) == (distance is None) or (distance is None) != (epsilon is None):
        raise InputError("give either `partition`, or both `distance` and `epsilon`")
    names = _names(f)
    f_table, g_table = _table("f", f, names), _table("g", g, names)
    if distance is None:
        distances = None
        breaches = finite.partition_breaches(f_table, g_table, _table("partition", partition, names))
    else:
        with located("epsilon"):
            epsilon = _length(epsilon)
        distances = _distances(distance, names, f_table, g_table)
        breaches = finite.metric_breaches(f_table, g_table, distances, epsilon)
    failures = tuple(
        FailedCondition(
            condition,
            tuple(names[point] for point in points),
            distances[points[0]][points[1]] if distances and len(points) == 2 else None,
        )
        for condition, points in breaches
    )
    return FiniteRobustness(failures, epsilon, dict(f), dict(g))


def finite_ambiguity(
    f: Values, *, partition: Values | None = None, distance: Distance | None = None
) -> FiniteAmbiguity:
    """Find Am(f), whether it refines `partition` (which may be another reward object), and its diameters.

    >>> finite_ambiguity({0: "x", 1: "y", 3: "y"}, distance=lambda a, b: abs(a - b)).upper
    2
    """
    names = _names(f)
    table = _table("f", f, names)
    pair = None if partition is None else finite.merged(table, _table("partition", partition, names))
    diameters = (
        None if distance is None else finite.class_diameters(table, _distances(distance, names, table))
    )
    return FiniteAmbiguity(
        tuple(tuple(names[point] for point in cell) for cell in finite.fibres(table).values()),
        None if partition is None else pair is None,
        pair and (names[pair[0]], names[pair[1]]),
        None if diameters is None else tuple(map(public, diameters)),
    )


def _names(f: Values) -> list[Any]:
    if not isinstance(f, Mapping) or not f:
        raise InputError("f: expected a table from at least one reward's name to its value")
    return list(f)


def _table(label: str, values: Values | None, names: Sequence[Any]) -> list[Hashable]:
    with located(label):
        if not isinstance(values, Mapping):
            raise InputError("expected a table from each reward's name to its value")
        known = set(names)
        for name in values:
            if name not in known:
                raise UnknownName("reward", name, map(str, names))
        for name in names:
            if name not in values:
                raise InputError(f"reward {quoted(name)} has no value")
            try:
                hash(values[name])
            except TypeError:
                raise InputError(
                    f"the value of {quoted(name)} is mutable; use a tuple or a frozenset"
                ) from None
        return [values[name] for name in names]


def _length(value: Any) -> Number:
    length = value if isinstance(value, Real) else public(read_scalar(value))
    if length < 0:
        raise InputError(f"{length} is negative")
    return length


class _Row:
    """The distances from one reward, read when they are needed: each may cost a whole computation."""

    def __init__(self, distance: Distance, names: Sequence[Any], point: int) -> None:
        self.distance, self.names, self.point = distance, names, point

    def __getitem__(self, other: int) -> Number:
        if other == self.point:
            return 0
        pair = self.names[self.point], self.names[other]
        if callable(self.distance):
            given = [self.distance(*pair)]
        else:
            given = [self.distance[key] for key in (pair, pair[::-1]) if key in self.distance]
        try:
            lengths = list(map(_length, given))
            if not lengths:
                raise InputError("it is not given")
            if len(lengths) == 2 and lengths[0] != lengths[1]:
                raise InputError(f"it is {lengths[0]} one way and {lengths[1]} the other")
        except InputError as error:
            raise at(f"distance between {quoted(pair[0])} and {quoted(pair[1])}", error) from None
        return lengths[0]


def _distances(distance: Distance, names: Sequence[Any], f: finite.Table, g: finite.Table = ()) -> list[Any]:
    if not callable(distance) and not isinstance(distance, Mapping):
        raise InputError("distance: expected a function of two names, or a table from pairs of names")
    sizes = Counter(f)
    pairs = sum(comb(size, 2) for size in sizes.values()) + sum(sizes[value] for value in g)
    if pairs > MAX_PAIRS:
        raise LimitError(
            f"distance: {pairs:,} pairs of rewards share a value, past the limit of {MAX_PAIRS:,}"
        )
    progress.report(f"measuring up to {pairs:,} pairs of rewards")
    return [_Row(distance, names, point) for point in range(len(names))]

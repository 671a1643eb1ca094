"""Ambiguity and robustness for users' own tables over finitely many named rewards."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any, TypeAlias

from exactirl import progress
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, public
from exactirl.ambiguity.finite import definitions as finite
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Bullets, Document, Paragraph, Part, Table
from exactirl.derivations.result import Result, exact, exact_and_decimal
from exactirl.derivations.statements import chain
from exactirl.derivations.terms import sym
from exactirl.errors import InputError, LimitError, UnknownName, at, located, quoted
from exactirl.mdp.reading.numbers import read_scalar

MAX_PAIRS = 1_000_000
"""The most pairs of rewards whose distance is read."""

Values: TypeAlias = Mapping[Any, Hashable]
Distance: TypeAlias = Callable[[Any, Any], Any] | Mapping[tuple[Any, Any], Any]


@dataclass(frozen=True)
class FailedCondition:
    """A condition of Definition 7 or 8 that fails, with the rewards that show it, and their distance."""

    condition: int
    rewards: tuple[Any, ...]
    distance: Number | None = None


@dataclass(frozen=True)
class FiniteRobustness(Result):
    """Whether f is robust to misspecification with g. `epsilon` is None for a partition."""

    failures: tuple[FailedCondition, ...]
    epsilon: Number | None
    f: Values
    g: Values

    @property
    def robust(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.robust

    def _verdict(self) -> Part:
        verdict = f"f is {'' if self.robust else 'not '}{'P' if self.epsilon is None else 'ε'}-robust"
        threshold = None if self.epsilon is None else (", for ε = ", self.epsilon)
        return verdict, " to misspecification with g", threshold, "."

    def _conditions(self) -> Iterator[tuple[Part, FailedCondition | None]]:
        close = "in one class of P" if self.epsilon is None else "within ε"
        failures = {failure.condition: failure for failure in self.failures}
        demands = (
            f"rewards with f(R₁) = g(R₂) are {close}",
            "every value of g is a value of f",
            f"rewards that f merges are {close}",
            "f and g differ somewhere",
        )
        for number, demand in enumerate(demands, 1):
            failure = failures.get(number)
            outcome = ("fails: ", self._witness(failure), ".") if failure else "holds."
            yield (f"Condition {number} ({demand}) ", outcome), failure

    def _witness(self, failure: FailedCondition) -> Part:
        if failure.condition == 4:
            return "f = g, so nothing is misspecified"
        first, last = failure.rewards[0], failure.rewards[-1]
        if failure.condition == 2:
            return f"f never takes the value g({first}) = {self.g[first]}"
        apart = "in different classes" if failure.distance is None else (failure.distance, " apart")
        other = "g" if failure.condition == 1 else "f"
        return f"f({first}) = {other}({last}) = {self.f[first]}, but they are ", apart

    def summary(self) -> Document:
        failing = [text for text, failure in self._conditions() if failure]
        return Document("", [Paragraph(self._verdict()), Bullets(failing) if failing else None])

    def to_json(self) -> dict[str, Any]:
        return {
            "robust": self.robust,
            "epsilon": None if self.epsilon is None else exact(self.epsilon),
            "failures": [
                {
                    "condition": failure.condition,
                    "rewards": list(map(str, failure.rewards)),
                    "distance": None if failure.distance is None else exact_and_decimal(failure.distance),
                }
                for failure in self.failures
            ],
        }

    def explain(self) -> Derivation:
        steps = Derivation("Robustness on a finite set of rewards")
        rows = ((str(name), str(value), str(self.g[name])) for name, value in self.f.items())
        steps.add(Table(("reward", "f", "g"), rows, total=len(self.f)))
        for text, failure in self._conditions():
            gaps = []
            if failure and failure.distance is not None:
                gap = sym("d")(*map(str, failure.rewards), value=failure.distance)
                gaps.append(chain(gap, "=", failure.distance, ">", self.epsilon))
            steps.step(text, *gaps, reference=f"Definition {7 if self.epsilon is None else 8}")
        steps.say(self._verdict())
        return steps


@dataclass(frozen=True)
class FiniteAmbiguity(Result):
    """The classes of Am(f), whether they refine a partition, and their diameters; None where not asked.

    `merged` is a pair of rewards that f merges and the partition tells apart.
    """

    classes: tuple[tuple[Any, ...], ...]
    refines: bool | None
    merged: tuple[Any, Any] | None
    diameters: tuple[Number, ...] | None

    @property
    def upper(self) -> Number | None:
        return self.diameters and max(self.diameters)

    @property
    def lower(self) -> Number | None:
        return self.diameters and min(self.diameters)

    def _findings(self) -> Iterator[tuple[Part, str]]:
        yield f"Am(f) has {len(self.classes):,} class{'es' * (len(self.classes) > 1)}.", "Definition 2"
        if self.merged:
            first, second = self.merged
            yield f"It does not refine P: f merges {first} and {second}, which P tells apart.", "Definition 3"
        elif self.refines:
            yield "It refines P: each class lies in one class of P.", "Definition 3"
        if self.diameters:
            yield ("Its upper diameter is ", self.upper, ", and its lower ", self.lower, "."), "Definition 6"

    def _table(self) -> Table:
        names = (", ".join(map(str, cell)) for cell in self.classes)
        if self.diameters:
            return Table(
                ("class", "diameter"), zip(names, self.diameters, strict=True), total=len(self.classes)
            )
        return Table(("class",), zip(names), total=len(self.classes))

    def summary(self) -> Document:
        return Document("", [*(Paragraph(text) for text, _ in self._findings()), self._table()])

    def to_json(self) -> dict[str, Any]:
        return {
            "classes": [list(map(str, cell)) for cell in self.classes],
            "refines": self.refines,
            "merged": self.merged and list(map(str, self.merged)),
            "upper": self.diameters and exact_and_decimal(self.upper),
            "lower": self.diameters and exact_and_decimal(self.lower),
        }

    def explain(self) -> Derivation:
        steps = Derivation("Ambiguity on a finite set of rewards", [self._table()])
        for text, reference in self._findings():
            steps.step(text, reference=reference)
        return steps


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

"""Answers about finitely many named rewards, and how they show."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from exactirl.algebra.scalars import Number
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Bullets, Document, Paragraph, Part, Table
from exactirl.derivations.result import Result, exact, exact_and_decimal
from exactirl.derivations.statements import chain
from exactirl.derivations.terms import sym

type Values = Mapping[Any, Hashable]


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

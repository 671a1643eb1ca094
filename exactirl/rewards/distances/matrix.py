"""The distances between all of a model's rewards."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from typing import Any

from exactirl import progress
from exactirl.algebra.numbers.deferred import settled
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.numerals import rounded
from exactirl.derivations.result import Result
from exactirl.errors import InputError
from exactirl.mdp.model import Model, require_model
from exactirl.mdp.solving.evaluation import may_be_symbolic
from exactirl.rewards.conditions import proviso
from exactirl.rewards.distances.distance import (
    Measurement,
    Ruler,
    measure,
    measured,
    ruler_of,
    setting,
    setting_json,
)
from exactirl.rewards.distances.metrics import MetricLike
from exactirl.rewards.pair import Pair

_DIGITS = 6


@dataclass(frozen=True, eq=False, repr=False)
class DistanceMatrix(Result):
    """Exact distances between the named rewards. `matrix["a", "b"]` is one of them."""

    ruler: Ruler
    names: tuple[str, ...]
    entries: Mapping[frozenset[str], Measurement]

    def __getitem__(self, names: tuple[str, str]) -> Measurement:
        for name in names:
            self.ruler.model.reward(name)
        return self.entries[frozenset(names)]

    def to_json(self) -> dict[str, Any]:
        cells = {names: entry.cell() for names, entry in self.entries.items()}
        table = {x: {y: cells[frozenset((x, y))] for y in self.names} for x in self.names}
        return {"rewards": list(self.names), "distances": table, **setting_json(self.ruler)}

    def summary(self) -> Document:
        def cell(entry: Measurement) -> Any:
            return "undefined" if entry.undefined else rounded(settled(entry.number), _DIGITS) or entry.value

        rows = ([x, *(cell(self[x, y]) for y in self.names)] for x in self.names)
        reasons = [reason for name in self.names if (reason := self[name, name].undefined)]
        conditions = {
            str(condition): None for entry in self.entries.values() for condition in entry.conditions
        }
        caption = f"To {_DIGITS} significant digits (--json has them exactly)"
        return Document(
            f"{self.ruler.metric.title} between all rewards",
            [
                Table(["reward", *self.names], rows, caption, len(self.names)),
                *(Paragraph(f"Undefined: {reason}.") for reason in reasons),
                proviso(self.ruler.model, tuple(conditions)),
                *setting(self.ruler),
            ],
        )

    def explain(self) -> Derivation:
        pairs = list(combinations(self.names, 2)) or [(self.names[0], self.names[0])]
        proof = Derivation(f"{self.ruler.metric.title} between all rewards")
        proof.add(*(self[x, y].explain() for x, y in few(pairs)))
        if more := len(pairs) - len(few(pairs)):
            proof.say(f"… and likewise for the other {more:,} pairs (--all shows them).")
        return proof


def distance_matrix(model: Model, metric: MetricLike = "starc") -> DistanceMatrix:
    """Return the distance between every two of a model's rewards. Each is canonicalised once.

    >>> from exactirl.mdp.examples import example
    >>> distance_matrix(example("frozenlake"))["goal", "shaped"]
    0
    """
    require_model(model)
    if not model.rewards:
        raise InputError("the model has no reward")
    ruler, entries = ruler_of(model, metric), {}
    forms = {name: ruler.form(reward) for name, reward in model.rewards.items()}
    pairs = list(combinations_with_replacement(forms, 2))
    for done, (x, y) in enumerate(pairs):
        progress.report(f"measuring distances: {done:,} of {len(pairs):,}")
        pair = Pair.of(model, x, y)
        # A formula must see its own sign tests, so with parameters nothing is shared between pairs.
        fresh = may_be_symbolic(model, *pair.expected)
        entries[frozenset((x, y))] = (
            measure(pair, metric) if fresh else measured(ruler, pair, forms[x], forms[y])
        )
    return DistanceMatrix(ruler, tuple(forms), entries)

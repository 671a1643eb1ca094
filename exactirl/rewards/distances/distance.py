"""The distance between two rewards, under a chosen metric."""

from dataclasses import dataclass
from typing import Any

from exactirl.algebra.numbers.deferred import settled
from exactirl.algebra.numbers.rationals import DIGITS
from exactirl.algebra.scalars import Number
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Bullets, Document, Paragraph
from exactirl.derivations.numerals import rounded
from exactirl.derivations.result import exact, exact_and_decimal
from exactirl.errors import InputError, needs_numbers, quoted
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.solving.evaluation import may_be_symbolic
from exactirl.rewards.conditions import proviso, statements, stating
from exactirl.rewards.distances.digits import deferred
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.metrics import Metric, MetricLike
from exactirl.rewards.distances.pearson import Dard, Epic, Pearson
from exactirl.rewards.distances.starc import Distance, starc
from exactirl.rewards.pair import Pair
lazy from exactirl.rewards.distances.metric_explanations import explain_measurement
lazy from exactirl.rewards.distances.pearson_explanations import explain_pearson
lazy from exactirl.rewards.distances.piecewise import distance_piecewise

type Ruler = Starc | Pearson
"""A metric on one model: `form` prepares a reward, and `between` measures two forms."""


def ruler_of(model: Model, metric: MetricLike) -> Ruler:
    chosen = Metric.of(metric)
    return {"epic": Epic, "dard": Dard}.get(chosen.name, Starc)(model, chosen)


@dataclass(frozen=True, eq=False, repr=False)
class Measurement(Distance):
    """A distance under any metric. Where it does not exist, `value` is None and `undefined` says why.

    With parameters, `value` is a SymPy expression that holds under the `conditions`.
    """

    ruler: Ruler
    forms: tuple[Any, Any]
    conditions: tuple[Any, ...]

    @property
    def undefined(self) -> str | None:
        if self.number is not None:
            return None
        flat = dict.fromkeys(
            name for name, form in zip(self.pair.names, self.forms, strict=True) if not form.variance
        )
        return (
            f"the canonical form of {' and of '.join(map(quoted, flat))} is constant where the coverage "
            "reads it, so its variance is 0 and there is no correlation"
        )

    def _defined(self) -> Number:
        if self.number is None:
            raise InputError(f"the {self.ruler.metric.title} is undefined: {self.undefined}")
        return self.number

    def decimal(self, digits: int = DIGITS) -> str:
        if (text := rounded(settled(self._defined()), digits)) is None:
            raise needs_numbers("a decimal")
        return text

    def __float__(self) -> float:
        return float(self.decimal())

    def __lt__(self, other: Any) -> bool:
        return bool(self._defined() < (other.number if isinstance(other, Distance) else other))

    def __str__(self) -> str:
        return "undefined" if self.value is None else exact(self.value)

    __repr__ = __str__

    def cell(self) -> dict[str, Any]:
        """Return the JSON of the number alone."""
        if self.value is None:
            return {"exact": None, "decimal": None, "undefined": self.undefined}
        where = statements(self.pair.model, self.conditions)
        return {**exact_and_decimal(self.value), **({"conditions": where} if where else {})}

    def to_json(self) -> dict[str, Any]:
        return self.cell() | setting_json(self.ruler)

    def summary(self) -> Document:
        return Document(
            "{} between {} and {}".format(self.ruler.metric.title, *self.pair.names),
            [
                Paragraph(f"Undefined: {self.undefined}.") if self.undefined else self._stated(),
                proviso(self.pair.model, self.conditions),
                *setting(self.ruler),
            ],
        )

    def explain(self) -> Derivation:
        with stating():
            if isinstance(self.ruler, Pearson):
                return explain_pearson(self, self.ruler)
            return explain_measurement(self, self.ruler)


def setting(ruler: Ruler) -> list[Any]:
    """Return the blocks that name a metric's conventions, and the states that it leaves out."""
    lines = [f"{name[0].upper()}{name[1:]}: {text}." for name, text in ruler.conventions.items()]
    return [Bullets(lines), None if ruler.metric.pearson else ruler.model.reachable.note()]


def setting_json(ruler: Ruler) -> dict[str, Any]:
    left_out = {} if ruler.metric.pearson else {"unreachable": list(ruler.model.reachable.left_out)}
    return {"metric": ruler.metric.name, "conventions": ruler.conventions, **left_out}


def measured(ruler: Ruler, pair: Pair, first: Any, second: Any) -> Measurement:
    """Measure a pair, from the forms of its rewards."""
    if isinstance(ruler, Starc) and first.waits and second.waits:
        return Measurement(pair, deferred(ruler, first, second, pair.alignment), ruler, (first, second), ())
    with stating(None if isinstance(ruler, Epic) else pair.model) as conditions:
        value = ruler.between(first, second)
    return Measurement(pair, value, ruler, (first, second), tuple(conditions))


def measure(pair: Pair, metric: MetricLike) -> Measurement:
    """Measure a pair under any metric. With parameters, the answer is one formula and its conditions."""
    ruler = ruler_of(pair.model, metric)
    return measured(ruler, pair, ruler.form(pair.first), ruler.form(pair.second))


def distance(model: Model, first: RewardLike, second: RewardLike, metric: MetricLike = "starc") -> Distance:
    """Return the exact distance between two rewards: by default the standard STARC one (Definition 44).

    >>> from exactirl.mdp.examples import example
    >>> [distance(example("torus"), "R1", "R2", metric) for metric in ("starc", "range", "angle")]
    [1, 2, pi]
    """
    require_model(model)
    pair = Pair.of(model, first, second)
    if not Metric.of(metric).standard:
        return measure(pair, metric)
    if may_be_symbolic(model, *pair.expected):
        return distance_piecewise(pair)
    return starc(pair)

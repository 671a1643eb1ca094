"""Worst-case regret (Definition 28), and hackability (Skalse, Howe, Krasheninnikov and Krueger, 2022)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactirl.algebra.numbers.rationals import Rational
from exactirl.algebra.scalars import public
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Table
from exactirl.derivations.result import Result, exact
from exactirl.errors import needs_numbers
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.policy import Policy
from exactirl.rewards.conditions import symbolic
from exactirl.rewards.distances.distance import Measurement, measured
from exactirl.rewards.distances.metrics import MetricLike
from exactirl.rewards.equivalence.comparison import compare_pair
from exactirl.rewards.pair import Pair
from exactirl.rewards.regret.constants import Constants, regret_constants
from exactirl.rewards.regret.duality import worst_case


@dataclass(frozen=True, eq=False, repr=False)
class Regret(Result):
    """The most that R₁ can lose in a move from π₁ to a π₂ that is at least as good under R₂.

    The `policies` π₁ and π₂ attain the `loss`. No two lose more, since it equals the range of J under
    R₁ − `multiplier`·R₂. `regret` is the loss as a share of `range`, that of J₁; it is 0 if R₁ is trivial.
    `returns` has J(π₁) and J(π₂) under R₁, then under R₂. `constants` are those of the metric that was asked
    for, if any.
    """

    pair: Pair
    regret: Rational
    loss: Rational
    range: Rational
    multiplier: Rational
    policies: tuple[Policy, Policy]
    returns: tuple[tuple[Rational, ...], ...]
    constants: Constants | None

    def __float__(self) -> float:
        return float(self.regret)

    @cached_property
    def hack(self) -> tuple[Policy, Policy] | None:
        """Two policies such that R₁ strictly prefers the first and R₂ the second, if there are any."""
        if not self.loss:
            return None
        comparison = compare_pair(self.pair)
        return None if any(comparison.trivial or ()) else comparison.policies

    @property
    def hackable(self) -> bool:
        """Whether some change of policy raises J₂ and lowers J₁."""
        return self.hack is not None

    @cached_property
    def distance(self) -> Measurement | None:
        """The distance under the metric of `constants`."""
        if self.constants is None:
            return None
        ruler, pair = self.constants.ruler, self.pair
        return measured(ruler, pair, ruler.form(pair.first), ruler.form(pair.second))

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {
            "regret": exact(self.regret),
            "decimal": self.regret.decimal(),
            "policies": [policy.to_json() for policy in self.policies],
            **{key: exact(getattr(self, key)) for key in ("loss", "range", "multiplier")},
            "hackable": self.hackable,
            "hack": self.hack and [policy.to_json() for policy in self.hack],
            "unreachable": list(self.pair.model.reachable.left_out),
        }
        if self.constants and self.distance is not None:
            answer["bound"] = self.constants.to_json() | {"distance": self.distance.cell()}
        return answer

    def summary(self) -> Document:
        first, second = self.pair.names
        rows: list[tuple[Any, Any]] = [
            ("regret, as a share of the range", self.regret),
            (f"loss under {first}", self.loss),
            (f"range of J under {first}", self.range),
            ("hackable", self.hackable),
        ]
        if self.constants and self.distance is not None:
            rows += [
                (f"{self.constants.ruler.metric.title}, d", self.distance.value),
                ("soundness: regret ≤ U·d, with U", self.constants.soundness),
                ("completeness: loss ≥ L·range·d, with L", self.constants.completeness),
            ]
        return Document(
            f"Worst-case regret under {first} of following {second}",
            [Table(["quantity", "value"], rows), *self._witness(), self.pair.model.reachable.note()],
        )

    def _witness(self) -> list[Block]:
        first, second = self.pair.names
        if not self.range:
            return [Paragraph(f"{first} is trivial: all policies tie, so nothing can be lost.")]
        if not self.loss:
            return [Paragraph("The rewards order all policies alike, so nothing can be lost.")]
        (one, two), states = self.policies, self.pair.model.states
        differing = one.differences(two)
        actions = ((states[s], one.describe(states[s]), two.describe(states[s])) for s in differing)
        returns = [(name, *row) for name, row in zip(self.pair.names, self.returns, strict=True)]
        return [
            Paragraph(f"The worst move is from π₁ to π₂, which is at least as good under {second}."),
            Table(["reward", "J(π₁)", "J(π₂)"], returns),
            Table(["state", "π₁", "π₂"], actions, "Where they differ", len(differing)),
            Paragraph(
                f"Hackable: some move raises {second} and lowers {first} (--explain shows one)."
                if self.hackable
                else f"Not hackable: {second} is trivial, so no move raises it."
            ),
        ]

    def explain(self) -> Derivation:
        from exactirl.rewards.regret.explanations import explain_regret

        return explain_regret(self)


def regret(model: Model, first: RewardLike, second: RewardLike, metric: MetricLike | None = None) -> Regret:
    """Return the exact worst-case regret under the first reward of following the second.

    With a STARC `metric`, the result also has the distance, and the constants that bound regret by it.
    With a parameter, it is a `PiecewiseRegret`.

    >>> from exactirl.mdp.examples import example
    >>> found = regret(example("torus"), "R1", "R2")
    >>> found.regret, found.loss, found.hackable
    (1, 20, True)
    """
    pair = Pair.of(model, first, second)
    if symbolic(model, *pair.expected):
        if metric is not None:
            raise needs_numbers("a bound on regret")
        from exactirl.rewards.regret.piecewise import regret_piecewise

        return regret_piecewise(pair)
    return regret_of(pair, None if metric is None else regret_constants(model, metric))


def regret_of(pair: Pair, constants: Constants | None = None) -> Regret:
    """Return the regret of a pair whose numbers are rational or algebraic."""
    worst = worst_case(pair.model.reachable, *(expected.reduced() for expected in pair.expected))
    share, loss, size, multiplier = map(public, (worst.loss / (worst.range or 1), *worst[:3]))
    one, two = map(pair.policy, worst.policies)
    returns = tuple(tuple(map(public, row)) for row in zip(*worst.returns, strict=True))
    return Regret(pair, share, loss, size, multiplier, (one, two), returns, constants)

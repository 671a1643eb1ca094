"""Worst-case regret (Definition 28), and hackability (Skalse, Howe, Krasheninnikov and Krueger, 2022).

Over all policies, two rewards are hackable just when neither is trivial and their orders differ.
"""

from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

from flint import fmpq

from exactirl.algebra.numbers.deferred import resolved, settled, shown
from exactirl.algebra.numbers.rationals import DIGITS, Rational
from exactirl.algebra.scalars import public
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Table
from exactirl.derivations.result import Result, exact
from exactirl.errors import needs_numbers
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.policy import Policy
from exactirl.rewards.conditions import symbolic
from exactirl.rewards.distances.distance import Measurement, measured
from exactirl.rewards.distances.metrics import MetricLike
from exactirl.rewards.equivalence.comparison import compare_pair
from exactirl.rewards.pair import Pair
from exactirl.rewards.regret.constants import Constants, regret_constants
from exactirl.rewards.regret.duality import Worst, worst_case
lazy from exactirl.rewards.regret.explanations import explain_regret
lazy from exactirl.rewards.regret.piecewise import regret_piecewise


@dataclass(frozen=True, eq=False, repr=False)
class Regret(Result):
    """The most that R₁ can lose in a move from π₁ to a π₂ that is at least as good under R₂.

    The `policies` π₁ and π₂ attain the `loss`. No two lose more, since it equals the range of J under
    R₁ − `multiplier`·R₂. `regret` is the loss as a share of `range`, that of J₁; it is 0 if R₁ is trivial.
    `returns` has J(π₁) and J(π₂) under R₁, then under R₂. `constants` are those of the metric that was asked
    for, if any. In a large model each exact number is worked out when it is read; the summary, `decimal` and
    `float` need none.
    """

    pair: Pair
    worst: Worst
    constants: Constants | None

    @cached_property
    def regret(self) -> Rational:
        return public(resolved(self.worst.share))

    @cached_property
    def loss(self) -> Rational:
        return public(resolved(self.worst.loss))

    @cached_property
    def range(self) -> Rational:
        return public(resolved(self.worst.range))

    @cached_property
    def multiplier(self) -> Rational:
        return public(resolved(self.worst.multiplier))

    @cached_property
    def policies(self) -> tuple[Policy, Policy]:
        one, two = map(self.pair.policy, self.worst.policies)
        return one, two

    @cached_property
    def returns(self) -> tuple[tuple[Rational, ...], ...]:
        return tuple(tuple(public(resolved(j)) for j in row) for row in zip(*self.worst.returns, strict=True))

    def decimal(self, digits: int = DIGITS) -> str:
        """Return certified digits of the regret."""
        return settled(self.worst.share).decimal(digits)

    def __float__(self) -> float:
        return float(settled(self.worst.share))

    @cached_property
    def hack(self) -> tuple[Policy, Policy] | None:
        """Two policies such that R₁ strictly prefers the first and R₂ the second, if there are any."""
        return compare_pair(self.pair).policies if self.hackable else None

    @property
    def hackable(self) -> bool:
        """Whether some change of policy raises J₂ and lowers J₁."""
        return bool(self.worst.loss) and not any(self.pair.alignment.trivial)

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
            ("regret, as a share of the range", shown(self.worst.share)),
            (f"loss under {first}", shown(self.worst.loss)),
            (f"range of J under {first}", shown(self.worst.range)),
            ("hackable", self.hackable),
        ]
        if self.constants and self.distance is not None:
            rows += [
                (f"{self.constants.ruler.metric.title}, d", shown(self.distance.number)),
                ("soundness: regret ≤ U·d, with U", self.constants.soundness),
                ("completeness: loss ≥ L·range·d, with L", self.constants.completeness),
            ]
        waiting = any(isinstance(value, str) for _, value in rows)
        caption = "The digits are certified; --json has the long exact numbers" * waiting
        return Document(
            f"Worst-case regret under {first} of following {second}",
            [Table(["quantity", "value"], rows, caption), *self._witness(), self.pair.model.reachable.note()],
        )

    def _witness(self) -> list[Block]:
        first, second = self.pair.names
        if not self.worst.range:
            return [Paragraph(f"{first} is trivial: all policies tie, so nothing can be lost.")]
        if not self.worst.loss:
            return [Paragraph("The rewards order all policies alike, so nothing can be lost.")]
        returns = zip(self.pair.names, *(map(shown, row) for row in self.worst.returns), strict=True)
        return [
            Paragraph(f"The worst move is from π₁ to π₂, which is at least as good under {second}."),
            Table(["reward", "J(π₁)", "J(π₂)"], returns),
            self._differences(),
            Paragraph(
                f"Hackable: some move raises {second} and lowers {first} (--explain shows one)."
                if self.hackable
                else f"Not hackable: {second} is trivial, so no move raises it."
            ),
        ]

    def _differences(self) -> Table:
        model, mix = self.pair.model, self.worst.mix
        # Any chance between 0 and 1 gives the same table, but for its own cell.
        policies, cells = list(map(self.pair.policy, self.worst.mixed(fmpq(1, 2)))), {}
        if mix:
            ways = sorted([(mix.old, 1 - mix.chance), (mix.new, mix.chance)], key=itemgetter(0))
            (state, one), (_, two) = (model.layout.label(model.reachable.choices[c]) for c, _ in ways)
            cells[mix.which, state] = (one, ": ", shown(ways[0][1]), ", ", two, ": ", shown(ways[1][1]))
        differing = [model.states[state] for state in policies[0].differences(policies[1])]
        rows = (
            [state, *(cells.get((k, state)) or policy.describe(state) for k, policy in enumerate(policies))]
            for state in differing
        )
        return Table(["state", "π₁", "π₂"], rows, "Where they differ", len(differing))

    def explain(self) -> Derivation:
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
    require_model(model)
    pair = Pair.of(model, first, second)
    if symbolic(model, *pair.expected):
        if metric is not None:
            raise needs_numbers("a bound on regret")
        return regret_piecewise(pair)
    return regret_of(pair, None if metric is None else regret_constants(model, metric))


def regret_of(pair: Pair, constants: Constants | None = None) -> Regret:
    """Return the regret of a pair whose numbers are rational or algebraic."""
    return Regret(pair, worst_case(pair), constants)

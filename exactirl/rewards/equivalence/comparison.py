"""Compare two rewards: the finest relation that holds, with its witness."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import SMALL
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, public
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Table
from exactirl.derivations.result import exact
from exactirl.derivations.writers.base import plain
from exactirl.errors import quoted
from exactirl.mdp.layout import ActionSets, ByState
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.policy import Policy
from exactirl.mdp.solving.evaluation import Conditional, evaluate, may_be_symbolic
from exactirl.mdp.solving.optimality import optimal_choices, optimise
from exactirl.rewards.distances.canonical import GramBalls, least_squares
from exactirl.rewards.distances.starc import EnclosedChord, chord
from exactirl.rewards.equivalence import remarks
from exactirl.rewards.equivalence.order import Scaling, find_scaling
from exactirl.rewards.equivalence.relations import MEANINGS, Relation, finest, shift_on
from exactirl.rewards.equivalence.separation import separate, separate_by_optima
from exactirl.rewards.pair import Pair
lazy from exactirl.rewards.all_dynamics.answer import AllDynamics
lazy from exactirl.rewards.all_dynamics.verdict import decide
lazy from exactirl.rewards.equivalence.explanations import explain_comparison
lazy from exactirl.rewards.equivalence.piecewise import compare_piecewise

SHOWN_EXACTLY = 2000
"""Past this many states, long exact values that the verdict does not need are left until asked for."""

RETURNS_SHOWN = 128
"""Past this many, so are the two policies' returns, which cost several times the verdict."""

_LEFT = "not computed"


@dataclass(frozen=True)
class Disagreement:
    """A reachable state, and its optimal actions under each reward."""

    state: str
    first: list[str]
    second: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Conditional):
    """How R₂ relates to R₁ on the reachable part of a model.

    With the same order, R₂ = `scale`·R₁ + γΦ(s′) − Φ(s) in expectation, where Φ is `potential`. Otherwise the
    rewards rank the two `policies` differently: R₁ prefers the first and R₂ the second, but a `trivial` one
    ties them. Then either `psi` shows the same optimal policies, or `disagreement` shows that they differ.
    """

    pair: Pair
    relation: Relation
    scale: Number | None = None
    potential: ByState | None = None
    policies: tuple[Policy, Policy] | None = None
    disagreement: Disagreement | None = None
    trivial: tuple[bool, bool] | None = None

    @property
    def same_order(self) -> bool:
        return self.policies is None

    @property
    def same_optimal_policies(self) -> bool:
        return self.disagreement is None

    @cached_property
    def starc(self) -> Real:
        """The standard STARC distance. Its digits are certified without the exact form."""
        if self.trivial is None or any(self.trivial):
            return Chord(fmpq(1) if self.same_order else fmpq(1, 4))
        if self.pair.model.reachable.process.size <= SMALL:
            return chord(least_squares(self.pair.model), *self.pair.expected)
        progress.report("enclosing the STARC distance")
        return EnclosedChord(self.pair.model, *self.pair.expected)

    @cached_property
    def all_dynamics(self) -> AllDynamics:
        """Whether the order is the same under every transition function (≡_Ω), with the reason."""
        return decide(self.pair, self)

    @property
    def _everywhere(self) -> str:
        """The verdict on ≡_Ω, unless it would slow a large comparison down."""
        if not self.same_order:
            return "no"
        return self.all_dynamics.verdict if len(self.pair.model.states) <= SHOWN_EXACTLY else _LEFT

    @cached_property
    def psi(self) -> ByState | None:
        """The ψ of Definition 24, which is V* under R₂, if the optimal policies are the same."""
        if not self.same_optimal_policies:
            return None
        return self.pair.by_state(optimise(self.pair.model.reachable.process, self.pair.expected[1]).values)

    @cached_property
    def returns(self) -> tuple[tuple[Number, ...], ...]:
        """The exact returns of the two policies: under R₁, then under R₂."""
        pair = self.pair
        return tuple(
            tuple(evaluate(pair.model, policy, reward).expected_return for policy in self.policies or ())
            for reward in (pair.first, pair.second)
        )

    @cached_property
    def _remarks(self) -> list[Paragraph]:
        pair, part = self.pair, self.pair.model.reachable
        if self.potential is not None:
            if self.relation != Relation.SAME_ORDER or self.scale != 1:
                return []
            there = MEANINGS[shift_on(pair, part.choices, self.potential.vector)]
            return [Paragraph(f"On the reachable choices they {there}.")]
        found = [remarks.constant_shift(pair) or remarks.terminal_potential(pair)]
        if part.process.rational and all(expected.rational for expected in pair.expected):
            starc = self.starc
            gram = starc.gram if isinstance(starc, EnclosedChord) else None
            found.append(remarks.rounding(gram or GramBalls(least_squares(pair.model), *pair.expected)))
        return [remark for remark in found if remark]

    @property
    def remarks(self) -> list[str]:
        """Near misses worth knowing: float rounding, a potential at a terminal state, a constant shift."""
        return [plain(remark.parts) for remark in self._remarks]

    @property
    def _small(self) -> bool:
        return self.pair.model.reachable.process.size <= SHOWN_EXACTLY

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {
            "relation": self.relation.value,
            "same_order": self.same_order,
            "same_optimal_policies": self.same_optimal_policies,
            "starc": self.starc.decimal(),
        }
        answer |= super().to_json()
        if self.potential is not None:
            answer |= {"scale": exact(self.scale), "potential": self.potential.to_json()}
        if self.policies:
            answer["policies"] = [policy.to_json() for policy in self.policies]
        if self.disagreement:
            answer["disagreement"] = vars(self.disagreement)
        elif self.policies and self._small and self.psi is not None:
            answer["psi"] = self.psi.to_json()
        decided = self.same_order and self._everywhere != _LEFT
        answer["all_dynamics"] = self.all_dynamics.to_json() if decided else {"verdict": self._everywhere}
        return answer | {"remarks": self.remarks, "unreachable": list(self.pair.model.reachable.left_out)}

    def summary(self) -> Document:
        first, second = self.pair.names
        verdicts = [
            ("same policy order", self.same_order),
            ("same order under every τ", self._everywhere),
            ("same optimal policies", self.same_optimal_policies),
            (
                "STARC distance",
                f"≈ {self.starc.decimal(15)}" if self.starc.rational() is None else self.starc,
            ),
        ]
        return Document(
            f"{first} compared with {second}",
            [
                self.domain(),
                Paragraph(f"The rewards {MEANINGS[self.relation]}."),
                Table(["question", "answer"], verdicts),
                *self._remarks,
                *self.witness(),
                self._elsewhere() if self.same_order else None,
                self.pair.model.reachable.note(),
            ],
        )

    def _elsewhere(self) -> Paragraph:
        if self._everywhere == _LEFT:
            return Paragraph("On a model this large, --all-dynamics decides the order under every τ.")
        more = " --all-dynamics shows one, with two such policies." * (self._everywhere == "no")
        return Paragraph(*self.all_dynamics.headline().parts, more)

    def witness(self) -> list[Block]:
        """Return the blocks that show why the verdict holds."""
        first, second = self.pair.names
        if self.potential is not None:
            everywhere = self.relation in (Relation.EQUAL, Relation.CONSTANT_SHIFT, Relation.SHAPING)
            where = "On every transition" if everywhere else "In expectation"
            scale = ("(", self.scale, ")") if getattr(self.scale, "is_Add", False) else (self.scale,)
            scaled = first if self.scale == 1 else (*scale, f" · {first}")
            if self.potential.vector.is_zero():
                return [Paragraph(f"{where}, {second} = ", scaled, ".")]
            return [
                Paragraph(f"{where}, {second} = ", scaled, " + γΦ(s′) − Φ(s), with this potential:"),
                Table(["state", "Φ"], self.potential.items(), total=len(self.potential)),
            ]
        return [*self._optimality_witness(), *self.order_witness()]

    def _optimality_witness(self) -> list[Block]:
        first, second = self.pair.names
        if found := self.disagreement:
            return [
                Paragraph(
                    f"In state {quoted(found.state)} the optimal actions are {', '.join(found.first)} "
                    f"under {first}, but {', '.join(found.second)} under {second}."
                )
            ]
        rule = f"E[{second} + γψ(s′)] ≤ ψ(s), with equality just at the actions optimal for {first}"
        psi = self.psi if self._small else None
        return [
            Paragraph(f"With ψ the optimal values of {second}: {rule} (Definition 24)."),
            None if psi is None else Table(["state", "ψ"], psi.items(), total=len(psi)),
        ]

    def order_witness(self) -> list[Block]:
        """Return the blocks that show two policies ranked differently."""
        assert self.policies and self.trivial
        (one, two), names, states = self.policies, self.pair.names, self.pair.model.states
        views = [
            f"{name} is trivial (all policies tie)" if trivial else f"{name} prefers {policy}"
            for name, trivial, policy in zip(names, self.trivial, ("π₁", "π₂"), strict=True)
        ]
        differing = one.differences(two)
        rows = ((states[s], one.describe(states[s]), two.describe(states[s])) for s in differing)
        caption = "Where the two policies differ"
        shown = self.pair.model.reachable.process.size <= RETURNS_SHOWN
        returns = [(name, *row) for name, row in zip(names, self.returns, strict=True)] if shown else []
        return [
            Paragraph("Two policies are ranked differently: {}, and {}.".format(*views)),
            Table(["reward", "J(π₁)", "J(π₂)"], returns) if returns else None,
            Table(["state", "π₁", "π₂"], rows, caption, len(differing)),
        ]

    def explain(self) -> Derivation:
        return explain_comparison(self)


def compare(model: Model, first: RewardLike, second: RewardLike) -> Comparison:
    """Return the finest relation between two rewards, with its witness and their STARC distance.

    With parameters the answer is a `PiecewiseComparison`, unless one scale and potential serve everywhere.
    """
    require_model(model)
    pair = Pair.of(model, first, second)
    if may_be_symbolic(model, *pair.expected):
        return compare_piecewise(pair)
    return compare_pair(pair)


def compare_pair(pair: Pair) -> Comparison:
    """Compare over any field in which the signs that arise are decided."""
    part = pair.model.reachable
    progress.report("looking for a scale and a potential")
    found = find_scaling(part.process, *pair.expected)
    if isinstance(found, Scaling):
        relation, potential = finest(pair, found)
        return Comparison(pair, relation, public(found.scale), ByState(pair.model.layout, potential))
    optima = [optimal_choices(part.process, expected) for expected in pair.expected]
    one, two = separate_by_optima(part, *optima) or separate(part, found)
    disagreement = None
    if len(differing := part.choices[optima[0] != optima[1]]):
        layout = pair.model.layout
        state, masks = layout.label(differing[0])[0], np.zeros((2, layout.size), dtype=bool)
        masks[:, part.choices] = optima
        disagreement = Disagreement(state, *(ActionSets(layout, mask)[state] for mask in masks))
    return Comparison(
        pair,
        Relation.NONE if disagreement else Relation.SAME_OPTIMAL_POLICIES,
        policies=(pair.policy(one), pair.policy(two)),
        disagreement=disagreement,
        trivial=(found.pivots[0] is None, found.pivots[1] is None),
    )

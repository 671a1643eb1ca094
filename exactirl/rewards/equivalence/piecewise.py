"""Compare two rewards over the whole domain of a model's parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactirl.algebra.numbers.rationals import Rational
from exactirl.algebra.scalars import Number, Scalar, public, sign
from exactirl.algebra.symbolic.cases import Case, Splitter, assume_some_nonzero
from exactirl.algebra.symbolic.conditions import Condition, recording
from exactirl.algebra.symbolic.functions import RationalFunction, guide
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Block, Document, Heading, Paragraph, Table
from exactirl.derivations.numerals import exact
from exactirl.derivations.result import Result
from exactirl.derivations.statements import chain, eq
from exactirl.derivations.terms import num, sym
from exactirl.mdp.layout import ByState
from exactirl.mdp.symbolic.by_cases import ByCases, label, plain_or_none, point_text
from exactirl.mdp.symbolic.optimum import optimum_in_case
from exactirl.rewards.distances.piecewise import distance_piecewise
from exactirl.rewards.equivalence.comparison import Comparison, compare_pair
from exactirl.rewards.equivalence.order import Difference, Scaling, find_scaling
from exactirl.rewards.equivalence.relations import finest
from exactirl.rewards.pair import Pair
from exactirl.rewards.parametric_pairs import focused_pair, substituted_pair


@dataclass(frozen=True, eq=False)
class Verdict:
    """How two rewards compare on one case, with what shows it on the whole of that case."""

    pair: Pair
    found: Scaling | Difference
    same_optimal_policies: bool

    @property
    def same_order(self) -> bool:
        return isinstance(self.found, Scaling)

    @property
    def starc(self) -> Rational | None:
        """The STARC distance, if the order is the same or opposite, or a reward is trivial."""
        if isinstance(self.found, Scaling):
            return Rational(0)
        return (
            Rational(1, 2) if None in self.found.pivots else Rational(1) if self.found.other is None else None
        )

    def key(self) -> tuple[Any, ...]:
        witness = [self.found.scale, *self.found.potential] if isinstance(self.found, Scaling) else None
        return witness, self.same_optimal_policies, self.starc


def _gaps(found: Difference) -> list[Scalar]:
    """Numbers that are not all 0, and so rule out the same order: advantages, or 2 × 2 minors of them."""
    (one, two), (pivot, second_pivot) = (each.advantages for each in found.estimates), found.pivots
    if pivot is None or second_pivot is None:
        return list(two if pivot is None else one)
    return list(one) if found.other is None else list(two * one[pivot] - one * two[pivot])


def _verdict(pair: Pair) -> Verdict:
    process = pair.model.reachable.process
    # The search tests much that does not matter, so only its outcome is recorded.
    with recording(guide()):
        found = find_scaling(process, *pair.expected)
    if isinstance(found, Scaling):
        sign(found.scale)
        return Verdict(pair, found, True)
    assume_some_nonzero(_gaps(found))
    if (pivot := found.pivots[0]) is not None and None not in found.pivots and found.other is None:
        sign(found.estimates[1].advantages[pivot] / found.estimates[0].advantages[pivot])
    first, second = (optimum_in_case(process, expected).optimal for expected in pair.expected)
    return Verdict(pair, found, bool((first == second).all()))


@dataclass(frozen=True, eq=False, repr=False)
class PiecewiseComparison(ByCases, Result):
    """The `Verdict` of each case. Where cases disagree, `same_order` and the like are a `Varying`."""

    pair: Pair

    @property
    def same_order(self) -> Any:
        return self.common(lambda verdict: verdict.same_order)

    @property
    def same_optimal_policies(self) -> Any:
        return self.common(lambda verdict: verdict.same_optimal_policies)

    @cached_property
    def starc(self) -> Number:
        """The standard STARC distance, as a formula."""
        return distance_piecewise(self.pair).value

    def witness(self, case: Case) -> Comparison:
        """Return a scale and potential for all of a case, or two policies that differ at its point."""
        if case.answer.same_order:
            return _same_order(case.answer.pair, case.answer.found, self.conditions_of(case))
        return compare_pair(substituted_pair(self.pair, case.point))

    def _scaling(self, formula: Callable[..., Any]) -> tuple[Any, dict[str, Any] | None]:
        """Put the scales and the potentials of all cases together, if the order is the same in all."""
        if self.same_order is not True:
            return None, None
        potentials: dict[Verdict, Any] = {case.answer: self.witness(case).potential for case in self.cases}

        def potential(state: str) -> Any:
            return formula(lambda verdict: potentials[verdict][state])

        return formula(lambda verdict: verdict.found.scale), {s: potential(s) for s in self.pair.model.states}

    @property
    def scale(self) -> Number | None:
        """The scale c, piecewise, if the order is the same on the whole domain."""
        return self._scaling(self.formula)[0]

    @property
    def potential(self) -> dict[str, Number] | None:
        """State → Φ, piecewise, if the order is the same on the whole domain."""
        return self._scaling(self.formula)[1]

    def _case_json(self, case: Case) -> dict[str, Any]:
        verdict, witness = case.answer, self.witness(case)
        answer = {
            "same_order": verdict.same_order,
            "same_optimal_policies": verdict.same_optimal_policies,
            "starc": None if verdict.starc is None else verdict.starc.decimal(),
            "unreachable": list(verdict.pair.model.reachable.left_out),
        }
        if witness.potential is not None:
            return answer | {"scale": exact(witness.scale), "potential": witness.potential.to_json()}
        policies = [policy.to_json() for policy in witness.policies or ()]
        return answer | {"policies": policies, "at": {name: exact(x) for name, x in case.point.items()}}

    def to_json(self) -> dict[str, Any]:
        split = self.cases_json(self._case_json)
        distance = plain_or_none(self.common(lambda verdict: verdict.starc))
        answer = {
            "same_order": plain_or_none(self.same_order),
            "same_optimal_policies": plain_or_none(self.same_optimal_policies),
            "starc": None if distance is None else distance.decimal(),
        }
        if answer["same_order"]:
            answer["scale"], answer["potential"] = self._scaling(self.formula_text)
        elif negative := [case for case in split["cases"] if "policies" in case]:
            answer |= {key: negative[0][key] for key in ("policies", "at")}
        return answer | split

    def summary(self) -> Document:
        rows = (
            (label(case), case.answer.same_order, case.answer.same_optimal_policies) for case in self.cases
        )
        blocks: list[Block] = [
            self.domain(),
            Table(["where", "same policy order", "same optimal policies"], rows, total=len(self.cases)),
        ]
        for case in (shown := few(self.cases)):
            witness = self.witness(case)
            varies = not case.answer.same_order and not case.is_point
            blocks += [
                Heading(label(case)),
                Paragraph("For example, at ", point_text(case), ":") if varies else None,
                *witness.witness(),
                witness.pair.model.reachable.note(),
            ]
        if more := len(self.cases) - len(shown):
            blocks.append(Paragraph(f"… and the witnesses of {more:,} more cases (--all shows them)."))
        return Document("{} compared with {}".format(*self.pair.names), blocks)

    def explain(self) -> Derivation:
        proof = Derivation("Where {} and {} order policies alike".format(*self.pair.names))
        proof.add(self.domain())
        proof.say(
            "Advantages under the uniform policy forget shaping and nothing else. So the order is the same "
            "just where A₂ = c·A₁ for some c > 0 (Theorem 26). Signs are checked at one point of each case, "
            "whose bounds keep them from changing."
        )
        self.explain_each(proof, lambda case: _explain_verdict(proof, case.answer))
        return proof


def _explain_verdict(proof: Derivation, verdict: Verdict) -> None:
    pair, found = verdict.pair, verdict.found
    part, layout = pair.model.reachable, pair.model.layout
    if isinstance(found, Scaling):
        scale, shaping = sym("c", value=found.scale), part.process.shaping @ found.potential

        def fits(k: int) -> Any:
            one, two = (
                sym("r", sub=j + 1)(*layout.label(part.choices[k]), value=pair.expected[j][k]) for j in (0, 1)
            )
            return eq(two, scale * one + num(shaping[k]), num(pair.expected[1][k]))

        proof.step("The scale is positive.", chain(scale, "=", num(found.scale), ">", 0))
        proof.each("What remains is the shaping γ·EΦ(s′) − Φ(s).", range(len(shaping)), fits, noun="choices")
        return

    def advantage(j: int, k: int) -> Any:
        return sym("A", sub=j + 1)(*layout.label(part.choices[k]), value=found.estimates[j].advantages[k])

    pivot, gaps = found.pivots[0], _gaps(found)
    k = next(k for k, gap in enumerate(gaps) if gap)
    if pivot is None or None in found.pivots:
        live = int(pivot is None)
        reason, term = (
            f"{pair.names[1 - live]} is trivial, and {pair.names[live]} is not.",
            advantage(live, k),
        )
    elif found.other is None:
        ratio = advantage(1, k) / advantage(0, k)
        proof.step("A₂ is a negative multiple of A₁.", chain(ratio, "=", num(ratio.value), "<", 0))
        return
    else:
        reason = "A₂ is no multiple of A₁: the minors of this kind have no common zero in the case."
        term = advantage(1, k) * advantage(0, pivot) - advantage(0, k) * advantage(1, pivot)
    proof.step(reason, chain(term, "=", num(gaps[k]), "≠", 0))
    same = "the same" if verdict.same_optimal_policies else "different"
    proof.say(f"Solving both rewards on this case gives {same} optimal policies.")


def compare_piecewise(pair: Pair) -> Any:
    """Compare on every case. One scale and potential for the whole domain give a plain `Comparison`."""
    if (focus := focused_pair(pair)) is None:
        return compare_pair(pair)
    parameters: Any = focus.model.parameters
    found = Splitter(parameters, lambda values: _verdict(substituted_pair(focus, values)), Verdict.key)
    for case in found.cases:
        if isinstance(scaling := case.answer.found, Scaling) and not (case.fixed or case.is_point):
            # An identity on the generic model holds at its special values too, so long as c stays positive.
            scale = scaling.scale
            if not isinstance(scale, RationalFunction) or parameters.implies(Condition.of(scale, ">")):
                return _same_order(focus, scaling, tuple(parameters.statements()))
    return PiecewiseComparison(parameters, found.cases, found.complete, focus)


def _same_order(pair: Pair, scaling: Scaling, conditions: tuple[str, ...]) -> Comparison:
    relation, potential = finest(pair, scaling)
    witness = public(scaling.scale), ByState(pair.model.layout, potential)
    return Comparison(pair, relation, *witness, conditions=conditions)

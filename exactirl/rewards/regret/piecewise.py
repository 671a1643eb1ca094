"""Worst-case regret over the whole range of a parameter."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.symbolic.cases import Case, Splitter, Values
from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.functions import guide, substitute
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.numerals import exact, rounded
from exactirl.derivations.result import Result
from exactirl.derivations.statements import eq
from exactirl.derivations.terms import sym
from exactirl.errors import InputError, listed, needs_numbers
from exactirl.mdp.symbolic.by_cases import ByCases, label, point_text, readable
from exactirl.mdp.symbolic.optimum import optimum_in_case
from exactirl.rewards.pair import Pair
from exactirl.rewards.parametric_pairs import focused_pair, substituted_pair
from exactirl.rewards.regret.duality import worst_case
from exactirl.rewards.regret.worst_case import Regret, regret_of

MAX_CHOICES = 16
"""Breakpoints grow in number and in degree with the model, and each is solved over its own number field."""


@dataclass(frozen=True, eq=False, repr=False)
class PiecewiseRegret(ByCases, Result):
    """The answer of each case is the regret there, as a share of the range."""

    pair: Pair

    @cached_property
    def regret(self) -> Number:
        """One formula, piecewise where it must be."""
        return self.formula(lambda share: share)

    def witness(self, case: Case) -> Regret:
        """Return the regret at the point of a case, with two policies that attain it there."""
        return regret_of(substituted_pair(self.pair, case.point))

    @property
    def _title(self) -> str:
        return "Worst-case regret under {} of following {}".format(*self.pair.names)

    def _case_json(self, case: Case) -> dict[str, Any]:
        return {
            "regret": exact(case.answer),
            "policies": [policy.to_json() for policy in self.witness(case).policies],
            "at": {name: exact(value) for name, value in case.point.items()},
        }

    def to_json(self) -> dict[str, Any]:
        split = self.cases_json(self._case_json)
        first = next((case for case in split["cases"] if case["regret"] != "0"), split["cases"][0])
        return {
            "regret": self.formula_text(lambda share: share),
            "decimal": rounded(self.cases[0].answer) if self.is_uniform else None,
            **{key: first[key] for key in ("policies", "at")},
            **split,
        }

    def summary(self) -> Document:
        rows = ((label(case), readable(case.answer)) for case in self.cases)
        return Document(
            self._title,
            [
                self.domain(),
                Table(["where", "regret, as a share of the range"], rows, total=len(self.cases)),
                Paragraph(
                    "--explain and --json give two policies that attain it, at one point of each case."
                ),
            ],
        )

    def explain(self) -> Derivation:
        proof = Derivation(self._title)
        proof.add(self.domain())
        proof.say(
            "The exact search for the worst move ran with the parameter as a symbol, and afresh wherever a "
            "sign in its proof changes. Each formula is checked here at one point of its case."
        )

        def explain(case: Case) -> None:
            witness = self.witness(case)
            proof.say("The regret is ", readable(case.answer), ". Take ", point_text(case), ".")
            proof.add(witness.explain())
            agrees = eq(sym("regret", value=witness.regret), substitute(case.answer, case.point))
            proof.step("That is the value of the formula.", agrees)

        self.explain_each(proof, explain)
        return proof


def _share(pair: Pair, values: Values) -> Scalar:
    """Return the regret on one case, and record just the signs that prove it."""
    special = substituted_pair(pair, values)
    part, (first, second) = special.model.reachable, special.expected
    with recording(guide()):
        worst = worst_case(special)
    # The policies exist, R₂ allows the move, and λ ≥ 0 bounds every move by the range of R₁ − λR₂.
    allowed = worst.returns[1][1] - worst.returns[0][1]
    Vector.joined([*worst.policies, Vector.of([allowed, worst.multiplier, worst.range])]).signs()
    for reward in (first, first - second * worst.multiplier):
        for signed in (reward, -reward):
            optimum_in_case(part.process, signed)
    return worst.share


def regret_piecewise(pair: Pair) -> Any:
    """Return the regret as a formula in one parameter, with its special values."""
    if (focus := focused_pair(pair)) is None:
        return regret_of(pair)

    parameters: Any = focus.model.parameters
    if len(parameters) > 1:
        raise InputError(
            f"the regret depends on {listed(parameters.names)}: fix all but one with --set NAME=VALUE"
        )
    if len(focus.model.reachable.choices) > MAX_CHOICES:
        raise needs_numbers(f"past {MAX_CHOICES} reachable pairs of a state and an action, regret")
    found = Splitter(parameters, lambda values: _share(focus, values), lambda answer: answer)
    return PiecewiseRegret(parameters, found.cases, found.complete, focus)

"""The standard STARC distance over the whole domain of a model's parameters."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from exactirl.algebra.numbers.rationals import DIGITS
from exactirl.algebra.symbolic.cases import Case, Splitter, assume_some_nonzero
from exactirl.algebra.symbolic.cosines import Cosine
from exactirl.algebra.symbolic.functions import unrecorded
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph
from exactirl.derivations.numerals import exact_and_decimal, rounded
from exactirl.errors import InputError
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.symbolic.by_cases import ByCases, label, readable
from exactirl.rewards.distances.canonical import least_squares
from exactirl.rewards.distances.starc import Distance, starc
from exactirl.rewards.pair import Pair
from exactirl.rewards.parametric_pairs import focused_pair, substituted_pair
lazy from exactirl.rewards.distances.starc_explanations import explain_starc


class Angle(NamedTuple):
    """The two rewards on one case, and the cosine of the angle between their canonical forms."""

    pair: Pair
    cosine: Cosine


def _angle(pair: Pair) -> Angle:
    process = pair.model.reachable.process
    with unrecorded():
        (own, both), (_, other) = least_squares(pair.model).gram(pair.expected)
        uniform = Chain.uniform(process)
        advantages = [list(Estimate(uniform, expected).advantages) for expected in pair.expected]
    # A canonical form is 0 just where all advantages are, and they are the simpler functions.
    for each in advantages:
        assume_some_nonzero(each)
    return Angle(pair, Cosine.between(own, both, other))


@dataclass(frozen=True, eq=False, repr=False)
class PiecewiseDistance(Distance, ByCases):
    """The standard STARC distance on each case. `value` is one formula, piecewise where it must be."""

    def _number(self) -> Distance:
        if rounded(self.value) is None:
            raise InputError(
                f"the distance depends on {', '.join(self.parameters.names)}; specialise the model"
            )
        return self

    def decimal(self, digits: int = DIGITS) -> str:
        return str(rounded(self._number().value, digits))

    def __float__(self) -> float:
        return float(self._number().value)

    def __str__(self) -> str:
        return self.formula_text(lambda angle: angle.cosine.chord)

    __repr__ = __str__

    def to_json(self) -> dict[str, Any]:
        def describe(case: Case) -> dict[str, Any]:
            return exact_and_decimal(case.answer.cosine.chord)

        return {"exact": str(self), "decimal": rounded(self.value), "metric": "starc"} | self.cases_json(
            describe
        )

    def summary(self) -> Document:
        blocks: list[Block] = [self.domain()]
        for case in self.cases:
            cosine, where = case.answer.cosine, "" if self.is_uniform else ("Where ", label(case), ": ")
            parts = [readable(cosine.factor), readable(cosine.radicand)]
            if all(not isinstance(part, str) for part in parts):
                blocks.append(Paragraph(where, "d = ", cosine.chord))
            else:
                blocks.append(
                    Paragraph(where, "d = √((1 − a/√b)/2), with a = ", parts[0], " and b = ", parts[1])
                )
        blocks.append(Paragraph("0 means the same policy order, and 1 the opposite order (Definition 44)."))
        return Document("STARC distance between {} and {}".format(*self.pair.names), blocks)

    def explain(self) -> Derivation:
        proof = Derivation("STARC distance between {} and {}".format(*self.pair.names))
        proof.add(self.domain())

        def explain(case: Case) -> None:
            proof.extend(explain_starc(case.answer.pair))
            proof.say("That is, d = ", case.answer.cosine.chord, ".")

        self.explain_each(proof, explain)
        return proof


def distance_piecewise(pair: Pair) -> Distance:
    """Return the standard STARC distance as a formula in the parameters, with its special values."""
    if (focus := focused_pair(pair)) is None:
        return starc(pair)
    parameters: Any = focus.model.parameters
    found = Splitter(
        parameters, lambda values: _angle(substituted_pair(focus, values)), lambda angle: angle.cosine
    )
    split = parameters, found.cases, found.complete
    return PiecewiseDistance(*split, focus, ByCases(*split).formula(lambda angle: angle.cosine.chord))

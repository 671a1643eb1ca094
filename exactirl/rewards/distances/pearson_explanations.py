"""The derivation of EPIC and DARD."""

from typing import Any

from exactirl.algebra.numbers.deferred import resolved
from exactirl.algebra.scalars import Scalar
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Table
from exactirl.derivations.numerals import is_sympy
from exactirl.derivations.statements import Chain, eq, worked
from exactirl.derivations.terms import (
    Term,
    sqrt,
    sym,
)
from exactirl.mdp.letters import Letters, a, s, s_next
from exactirl.rewards.conditions import proviso
from exactirl.rewards.distances.distance import Measurement, setting
from exactirl.rewards.distances.metric_explanations import distance_line
from exactirl.rewards.distances.pearson import Centred, Epic, Pearson


def explain_pearson(result: Measurement, ruler: Pearson) -> Derivation:
    """Derive the distance from the two transformed rewards and their moments."""
    pair, model, letters = result.pair, ruler.model, Letters(ruler.model)
    forms: dict[int, Centred] = dict(enumerate(result.forms, 1))
    proof = Derivation("{} between {} and {}".format(ruler.metric.title, *pair.names))
    proof.add(
        letters.setting(dict(zip(("R₁", "R₂"), pair.names, strict=True))),
        *setting(ruler),
        proviso(pair.model, result.conditions),
    )
    R, gamma, E, A, onto = sym("R"), letters.gamma, sym("E"), sym("A"), sym("S′")
    proof.section("Canonicalise")
    if isinstance(ruler, Epic):
        psi, live = sym("ψ"), model.layout.live
        rewards = enumerate((pair.first, pair.second), 1)
        means = (letters.by_state("ψ", ruler.averages(reward)[live], sub=i) for i, reward in rewards)
        proof.step(
            "Average each reward over the moves from a state.",
            eq(psi(s), E(R(s, A, onto))),
            letters.state_table(letters.live(), *means),
        )
        change = gamma * psi(s_next) - psi(s) - gamma * E(psi(sym("S")))
    else:
        change = E(gamma * R(s_next, A, sym("S″")) - R(s, A, onto) - gamma * R(onto, A, sym("S″")))
    chances = model.transitions

    def row(place: int) -> list[Any]:
        at = chances.rows[place : place + 1], chances.columns[place : place + 1]
        rewards = pair.first, pair.second, forms[1].reward, forms[2].reward
        return [
            *model.layout.label(at[0][0]),
            model.states[at[1][0]],
            *(reward.at(*at)[0] for reward in rewards),
        ]

    count = len(chances.columns)
    proof.step(
        "Add means of R that cancel any shaping in it.",
        eq(sym("C")(s, a, s_next), R(s, a, s_next) + change),
        Table(
            ["state", "action", "next state", "R₁", "R₂", "C₁", "C₂"],
            map(row, range(count)),
            "The possible transitions",
            count,
        ),
    )
    C = {i: sym("C", sub=i) for i in forms}

    def spread(i: int, j: int, value: Scalar) -> tuple[Term, Chain]:
        left = (
            sym("Var", C[i], value=resolved(value))
            if i == j
            else sym("Cov", C[i], C[j], value=resolved(value))
        )
        moment = E(
            C[i] ** 2 if i == j else C[i] * C[j],
            value=resolved(ruler.moment(forms[i].reward, forms[j].reward)),
        )
        one, two = (E(C[k], value=resolved(forms[k].mean)) for k in (i, j))
        return left, worked(left, moment - (one**2 if i == j else one * two))

    proof.section("Normalise")
    (own, first), (other, second) = (spread(i, i, form.variance) for i, form in forms.items())
    proof.step("Take the variances under the coverage.", first, second)
    if result.value is None:
        proof.say(f"So the distance is undefined: {result.undefined}.")
        return proof
    proof.section("Measure")
    both, line = spread(1, 2, ruler.covariance(*result.forms))
    ratio = both / sqrt(own * other)
    rho = sym("ρ", value=ratio.filled())
    proof.step(
        "Take the Pearson correlation.",
        line,
        eq(sym("ρ"), ratio, *[ratio.filled()] * (not is_sympy(result.value))),
    )
    proof.step("Turn it into a distance.", distance_line(sqrt((1 - rho) / 2), result.value))
    return proof

"""The derivation of the diameter of Am(o*), or of its bounds."""

from exactirl.algebra.scalars import public
from exactirl.algebra.symbolic.roots import Algebraic
from exactirl.ambiguity.diameters.angles import Angle
from exactirl.ambiguity.diameters.optimal import spread
from exactirl.ambiguity.diameters.widest_class import OptimalDiameter
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Table
from exactirl.derivations.numerals import rounded
from exactirl.derivations.statements import chain, eq, require
from exactirl.derivations.terms import matrix, num, sqrt, sym
from exactirl.mdp.letters import weighted
from exactirl.rewards.distances.canonical import least_squares

PAGE = "optimal-policy-diameter.md"

diameter, mu = sym("D"), sym("μ")


def explain_optimal_diameter(result: OptimalDiameter) -> Derivation:
    """Go from the class to its cone, to the widest angle in it, and to two rewards."""
    proof = Derivation(result.summary().title)
    proof.step(
        "Shaping by V* leaves the advantages. So, up to trivial rewards, a class holds just the rewards that "
        "are 0 on its optimal actions and negative on the others: an open cone, with one generator g(s, a), "
        "the canonical form of a unit penalty, for each reachable action that is not optimal.",
        reference=f"Lemma 1 of {PAGE}",
    )
    if not result.observed:
        proof.step("A class with ties is a face of one without, so only deterministic policies matter.")
    if result.attained:
        proof.step("With at most one generator, the members are positive multiples.", eq(diameter, 0))
        return proof
    if result.angle is None:
        _bounds(proof, result)
    else:
        _widest(proof, result, result.angle)
    require(result.reached < result.at_most, "the two rewards are less far apart than the diameter")
    proof.step(
        "Move the two extreme penalties slightly into the open cone, and round them.", *result.witness()
    )
    proof.add(result.headline(), result.model.reachable.note())
    return proof


def _widest(proof: Derivation, result: OptimalDiameter, angle: Angle) -> None:
    model, both = result.model, (*angle.first, *angle.second)
    rows = [
        (
            side,
            *model.layout.label(model.reachable.choices[place]),
            "≈ " + str(rounded(public(size / top), 9)),
        )
        for side, extreme in zip("IJ", result.extremes, strict=True)
        for top in [max(extreme.values())]
        for place, size in extreme.items()
    ]
    proof.step(
        "The widest pair x, y combines two disjoint sets of generators, I and J. Every other choice of them "
        "was excluded by an integer certificate or an exact eigenvalue (the search is not shown)."
        if angle.obtuse
        else "No two generators make an obtuse angle, so the widest pair is a pair of generators.",
        Table(["set", "state", "action", "coefficient"], rows),
        reference=f"Theorem 2 of {PAGE}",
    )
    proof.step("These are their inner products.", eq(sym("G"), matrix(angle.block(both, both).tolist())))
    if angle.obtuse:
        require(angle.feasible, "the eigenvector is positive")
        constant, *higher = angle.polynomial.coeffs()
        powers = reversed(list(enumerate(higher, 1)))
        proof.step(
            "Each of x and y points against the other's projection on its own span. So μ = cos² θ is the "
            "greatest eigenvalue of T, the product of the two projections; it is simple, and x, y > 0.",
            eq(sym("T"), matrix(angle.round_trip.tolist())),
            eq(weighted((c, mu**k if k > 1 else mu) for k, c in powers) + num(constant), 0),
        )
    square = sym("μ", value=None if isinstance(angle.square, Algebraic) else angle.square)
    cosine = -sqrt(square) if angle.obtuse else sqrt(square)
    proof.step(
        "The distance is half the chord between the two unit vectors.",
        eq(square, num(angle.square)),
        eq(diameter, sqrt((1 - cosine) / 2), num(angle.chord)).approximately(angle.chord),
        reference="Definition 44",
    )


def _bounds(proof: Derivation, result: OptimalDiameter) -> None:
    bound = sym("B", value=spread(least_squares(result.model)))
    general = 1 - 1 / (2 * bound**2)
    decisive = public(general.value) <= result.at_most
    proof.step(
        "A flow that is orthogonal to all shapings keeps the sum of two unit vectors of a cone away from 0.",
        eq(bound, bound.value),
        chain(diameter, "≤", general, *(("≤", result.at_most) if decisive else ())),
        reference=f"Lemma 4 of {PAGE}",
    )
    if not decisive:
        proof.step(
            "For this one cone, an integer certificate of copositivity gives more.",
            chain(diameter, "≤", result.at_most),
            reference=f"Lemma 3 of {PAGE}",
        )
    require(result.reached > result.at_least, "the two rewards reach the lower bound")
    proof.step(
        "Any two members bound it from below; local search found these.",
        chain(result.at_least, "≤", diameter),
    )

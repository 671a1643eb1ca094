"""Derivations of worst-case regret, and of the constants that bound it by a distance."""

from functools import partial
from typing import Any

from flint import fmpq

from exactirl.algebra.numbers.rationals import down
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Table
from exactirl.derivations.numerals import as_rational
from exactirl.derivations.statements import chain, eq, worked
from exactirl.derivations.terms import Symbol, Term, brackets, num, sum_over, sym
from exactirl.mdp.letters import a, s
from exactirl.mdp.policy import Policy
from exactirl.mdp.solving.chain import Chain
from exactirl.rewards.argument import Argument
from exactirl.rewards.bounds import Bounds, TooCoarse, by_bounds
from exactirl.rewards.distances.canonicalisations import Levelling
from exactirl.rewards.distances.distance import measure
from exactirl.rewards.distances.metric_explanations import returns_range
from exactirl.rewards.regret.constants import ABOVE_PI, Constants, regret_constants
from exactirl.rewards.regret.worst_case import Regret

_R1, _R2, _LAMBDA = sym("R", sub=1), sym("R", sub=2), sym("λ")
_HACKABLE = "The move from σ₁ to σ₂ lowers J₁ and raises J₂, so the pair is hackable."


def _range(reward: Term, value: Any = None) -> Symbol:
    return sym("range", reward, value=value)


def _returns(
    argument: Argument, policies: tuple[Policy, Policy], letter: str
) -> tuple[Table, list[list[Symbol]]]:
    """Return a table of two policies, and their returns, evaluated afresh: by reward, then by policy."""
    part, names = argument.part, [sym(letter, sub=k) for k in (1, 2)]
    occupancies = [Chain(part.process, p.vector[part.choices]).occupancy(part.initial) for p in policies]
    return argument.policy_table(names, policies), [
        [sym("J", name, sub=i, value=eta @ reward) for name, eta in zip(names, occupancies, strict=True)]
        for i, reward in enumerate(argument.pair.expected, 1)
    ]


def _weak_duality(proof: Derivation) -> None:
    proof.section("No two policies lose more")
    one, two = sym("π"), sym("π′")
    fall, rise = sym("J", one, sub=1) - sym("J", two, sub=1), sym("J", two, sub=2) - sym("J", one, sub=2)
    proof.step(
        "If R₂ allows the move from π to π′, and λ ≥ 0, then the bracket is not negative. The sum is a "
        "difference between two returns of the one reward R₁ − λR₂.",
        chain(fall, "≤", fall + _LAMBDA * brackets(rise), "≤", _range(_R1 - _LAMBDA * _R2)),
    )


def _regret_by_bounds(result: Regret, bounds: Bounds) -> None:
    proof, worst, digits, (first, second) = bounds.proof, result.worst, bounds.digits, result.pair.expected
    assert result.hack

    def short(number: Any) -> fmpq:
        return down(
            as_rational(number.enclosure(4 * digits)[0]) if isinstance(number, Real) else number, digits
        )

    def spread(reward: Term, r: Symbol, expected: Vector) -> tuple[fmpq, fmpq]:
        """Add the bounds on a range."""
        negated = bounds.on_reachable("n", -expected)
        best = bounds.enclose(greatest := sym("J", reward, sup="*"), r, expected)
        proof.step("The worst policy is the best for the negative.", eq(negated(s, a), -r(s, a)))
        least = bounds.enclose(opposite := sym("J", -reward, sup="*"), negated, -expected)
        low, high = num(best.low) + least.low, num(best.high) + least.high
        proof.step(
            "The range is max J − min J.",
            chain(
                low.value, "=", low, "≤", _range(reward), "=", greatest + opposite, "≤", high, "=", high.value
            ),
            reference="Proposition 43",
        )
        return low.value, high.value

    narrowest, widest = spread(_R1, bounds.r[1], first)
    proof.section("Two policies lose nearly this much")
    # A little less of the new action makes R₂ prefer π₂ strictly, which bounds can show.
    chance = worst.mix and short(short(worst.mix.chance) * (1 - fmpq(1, 10 ** (2 * digits // 3))))
    (j11, j12), (j21, j22) = bounds.returns(tuple(map(result.pair.policy, worst.mixed(chance))), "π")
    loss, fall = sym("loss"), num(j11[1].low) - j12[1].high
    proof.step(
        "R₂ allows the move from π₁ to π₂, and R₁ loses by it.",
        bounds.less(j21, j22),
        chain(loss, "≥", j11[0] - j12[0], "≥", fall, "=", fall.value),
        reference="Definition 28",
    )
    _weak_duality(proof)
    multiplier = sym("λ", value=short(worst.multiplier))
    mixed = first - second * multiplier.value
    r = bounds.on_reachable("r", mixed)
    proof.step(
        "Take this λ.",
        eq(multiplier, multiplier.value).then("≥", 0),
        eq(r(s, a), bounds.r[1](s, a) - _LAMBDA * bounds.r[2](s, a)),
    )
    _, most = spread(_R1 - _LAMBDA * _R2, r, mixed)
    if min(narrowest, fall.value) <= 0:
        raise TooCoarse
    low, high, share = num(fall.value) / widest, num(most) / narrowest, sym("regret")
    proof.step(
        "Divide the bounds on the loss by those on the range.",
        chain(low.value, "=", low, "≤", share, "=", loss / _range(_R1), "≤", high, "=", high.value),
        reference="Definition 28",
    )
    bounds.conclude(share, worst.share, low.value, high.value)
    proof.section("Hackability")
    bounds.opposed(result.hack, "σ", _HACKABLE)


def explain_regret(result: Regret) -> Derivation:
    """Derive the regret from both sides: two policies attain it, and one λ shows that none do worse."""
    title = "Worst-case regret under {} of following {}"
    if bounded := by_bounds(title, result.pair, result.worst.share, partial(_regret_by_bounds, result)):
        return bounded
    argument = Argument(title, result.pair)
    proof, part, (first, second) = argument.proof, argument.part, result.pair.expected
    argument.expected_rewards()
    size, loss, share = (
        _range(_R1, result.range),
        sym("loss", value=result.loss),
        sym("regret", value=result.regret),
    )
    proof.step(
        "Solve the MDP for R₁ and for −R₁.", returns_range(size, part, first, 1), reference="Proposition 43"
    )
    if not result.range:
        proof.step("R₁ is trivial, so no move loses anything.", eq(share, 0), reference="Definition 28")
        return proof

    proof.section("Two policies lose this much")
    table, ((j11, j12), (j21, j22)) = _returns(argument, result.policies, "π")
    proof.step("Take these two policies.", table)
    proof.step(
        "R₂ allows the move from π₁ to π₂, and R₁ loses by it.",
        chain(j22, "=", j22.value, "≥", j21.value, "=", j21),
        worked(loss, j11 - j12),
        reference="Definition 28",
    )

    _weak_duality(proof)
    multiplier = sym("λ", value=result.multiplier)
    mixed = first - second * as_rational(result.multiplier)
    proof.step(
        "Take this λ, and solve the MDP for R₁ − λR₂ and for its negative. The bound is the loss above.",
        eq(multiplier, result.multiplier).then("≥", 0),
        returns_range(_range(_R1 - _LAMBDA * _R2), part, mixed).then("=", loss),
    )
    proof.step(
        "So that loss is the greatest.",
        worked(share, loss / size).approximately(result.regret),
        reference="Definition 28",
    )

    proof.section("Hackability")
    if result.hack:
        table, ((j11, j12), (j21, j22)) = _returns(argument, result.hack, "σ")
        proof.step(
            _HACKABLE,
            table,
            chain(j12, "=", j12.value, "<", j11.value, "=", j11),
            chain(j22, "=", j22.value, ">", j21.value, "=", j21),
        )
    elif result.loss:
        proof.step(
            "No move raises J₂, so the pair is not hackable.", returns_range(_range(_R2, 0), part, second, 2)
        )
    else:
        proof.say("No move that R₂ allows lowers J₁, so the pair is not hackable.")

    proof.section("The regret bound")
    constants = result.constants or regret_constants(result.pair.model, "range")
    distance = measure(result.pair, "range") if result.distance is None else result.distance
    d, L, U = (
        sym("d", value=distance.value),
        sym("L", value=constants.completeness),
        sym("U", value=constants.soundness),
    )
    # An angle can be compared with a rational, but not multiplied.
    proof.step(
        f"Let d be the {constants.ruler.metric.title}, with the constants L and U that are derived below. "
        "Regret lies between L·d and U·d.",
        eq(L, L.value), eq(U, U.value), eq(d, distance.value).approximately(distance.value),
        chain((share / U).value, "=", share / U, "≤", d, "≤", share / L, "=", (share / L).value),
        reference="Theorems 36 and 37",
    )  # fmt: skip
    proof.add(constants.explain(), distance.explain())
    return proof


def explain_constants(result: Constants) -> Derivation:
    """Derive U and L from the duality, and from bounds on the range by the metric's norms."""
    ruler, proof = result.ruler, Derivation(f"The constants of the {result.ruler.metric.title}")
    one, two, share, d = sym("s", sub=1), sym("s", sub=2), sym("regret"), sym("d")
    U, L, gap = sym("U", value=result.soundness), sym("L", value=result.completeness), one - _LAMBDA * two
    proof.step(
        "Let s₁ ≠ 0 and s₂ be the normalised canonical forms. By linear programming duality, for some λ ≥ 0 "
        "the following holds, and no other λ ≥ 0 makes the right side smaller.",
        eq(share, _range(gap) / _range(one)),
    )
    if ruler.by_range:
        proof.step(
            "Here range(s₁) = 1. Compare with λ = 1.",
            chain(share, "≤", _range(one - two), "=", d),
            eq(U, 1),
            reference="Theorem 36",
        )
        proof.step(
            "Use the triangle inequality twice. If s₂ = 0, then d and the regret are both 1.",
            chain(abs(1 - _LAMBDA), "=", abs(_range(one) - _range(_LAMBDA * two)), "≤", _range(gap)),
            chain(d, "≤", _range(gap) + abs(1 - _LAMBDA), "≤", 2 * share),
            eq(L, fmpq(1, 2)),
            reference="Theorem 37",
        )
        return proof
    m = sym("m", value=result.rarest)
    proof.step(
        "The uniform policy makes each reachable choice that has an alternative at least m times, "
        "discounted. It falls short of the optimum by Σ η·|A*|, and that is at most the range.",
        eq(m, m.value),
        chain(sum_over((s, a), abs(sym("A", sup="*")(s, a))), "≤", _range(sym("R")) / m),
    )
    least, most, low, high = (
        sym(letter, sub=sub, value=value)
        for sub, sandwich in (("n", result.normaliser), ("p", result.measure))
        for letter, value in zip("ab", sandwich, strict=True)
    )
    c, k = sym("c"), sym("κ", value=fmpq(1, 1 + ruler.halved))
    bound = (
        "each of its entries is at most max |A*|/(1 − γ) in size"
        if isinstance(ruler.canonicalisation, Levelling)
        else "it is no longer than the shortest reward with mean A*"
    )
    proof.step(
        f"R has the canonical form c of its optimal advantages A*, so {bound}. Conversely, the range is at "
        "most 2/(1 − γ) times the largest entry of c. For the normalising norm n and the measuring norm p "
        "(both L2 for an angle), that gives these bounds, rounded outwards.",
        chain(least * sym("n", c), "≤", _range(c), "≤", most * sym("n", c)),
        chain(low * sym("p", c), "≤", _range(c), "≤", high * sym("p", c)),
        *(eq(term, term.value) for term in (least, most, low, high)),
    )
    if ruler.measure == "angle":
        sound, complete = high / low, low / (ABOVE_PI * high)
        why = "The chord p(s₁ − s₂) is at most the angle.", "The angle is at most π/2 < 11/7 times the chord"
    else:
        longest = 1 if ruler.norm == ruler.measure else most / low
        sound, complete = high / (k * least), 1 / (k * most * (1 / low + longest / least))
        why = (
            f"The distance is κ·p(s₁ − s₂), with κ = {k.value}.",
            "The distance is at most κ·p(s₁ − λs₂) + κ·|1 − λ|·p(s₂)",
        )
    proof.step(
        f"Compare with λ = 1. {why[0]}", worked(sound).then("≤", U).then("=", U.value), reference="Theorem 36"
    )
    proof.step(
        f"{why[1]}, and |1 − λ| ≤ n(s₁ − λs₂) by the triangle inequality.",
        worked(complete).then("≥", L).then("=", L.value),
        reference="Theorem 37",
    )
    return proof

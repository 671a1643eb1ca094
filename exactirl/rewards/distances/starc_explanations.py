"""The derivation of the standard STARC distance: canonicalise, normalise, measure."""

from functools import partial

import numpy as np
from flint import fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.rationals import down, up
from exactirl.algebra.scalars import Number
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.numerals import as_rational
from exactirl.derivations.statements import Chain, chain, eq, require, worked
from exactirl.derivations.terms import Symbol, Term, dot, max_over, norm, num, sqrt, sum_over, sym, total
from exactirl.mdp.letters import a, s, s_next, summed, tau, weighted
from exactirl.rewards.argument import Argument
from exactirl.rewards.bounds import Bounds, TooCoarse, by_bounds
from exactirl.rewards.distances.canonical import Projection, least_squares
from exactirl.rewards.distances.starc import Distance
from exactirl.rewards.pair import Pair

_TITLE = "STARC distance between {} and {}"


def explain_distance(result: Distance) -> Derivation:
    """Derive the standard STARC distance: canonicalise, normalise, measure."""
    bounded = by_bounds(_TITLE, result.pair, result.number, partial(_distance_by_bounds, result))
    return bounded or explain_starc(result.pair, result.value)


def _distance_by_bounds(result: Distance, bounds: Bounds) -> None:
    proof, squares, digits = bounds.proof, least_squares(bounds.model), bounds.digits
    _introduce(proof)
    w = _weights(bounds, squares.weights)
    _shaping(bounds, w)
    means, errors, size = {}, {}, sym("N", value=squares.process.size)
    for i, expected in enumerate(result.pair.expected, 1):
        potential = bounds.rounded(Projection(squares, expected), expected)
        means[i] = expected + squares.process.shaping @ potential
        residual, u = squares.adjoint @ means[i], bounds.on_reachable("u", means[i], i)
        phi, delta = (
            bounds.by_state(letter, result.pair.by_state(vector).vector, sub=i)
            for letter, vector in (("Φ", potential), ("δ", residual))
        )
        rho, label = bounds.ceiling(residual, i), bounds.layout.label(first := bounds.choices[0])
        error = size * rho / (1 - bounds.gamma)
        errors[i] = sym("ε", sub=i, value=error.value)
        proof.step(
            "Shape by this rounded potential. δ is the right side of the equation less the left. With x the "
            "error of Φ, that of u has the squared length Σ δ·x. As w ≥ 1, no entry of x exceeds that length "
            "over 1 − γ. So in N states, u is within ε of the canonical form.",
            bounds.state_table(bounds.states, phi, delta),
            worked(u(*label), bounds.r[i](*label) + bounds.onward(phi, first) - phi(label[0])),
            chain(max_over(s, abs(delta(s))), "≤", rho, "=", rho.value),
            worked(errors[i], error),
        )
    proof.section("Measure")
    lines, ends = [], {}
    for i, j in ((1, 1), (1, 2), (2, 2)):
        mean = sym("m", sub=10 * i + j, value=squares.inner(means[i], means[j]))
        below, above = mean - errors[i] * errors[j], mean + errors[i] * errors[j]
        low, high = ends[i, j] = down(below.value, digits), up(above.value, digits)
        lines += [
            eq(mean, sum_over((s, a), w(s, a) * sym("u", s, a, sub=i) * sym("u", s, a, sub=j)), mean.value),
            chain(low, "≤", below, "≤", sym("g", sub=10 * i + j), "≤", above, "≤", high),
        ]
    proof.step(
        "Let g be the inner products of the canonical forms. The errors are shapings, and so are orthogonal "
        "to those forms. Only the product of two errors is left.",
        *lines,
    )
    # The cosine is greatest with its numerator high, over a small denominator if that is positive.
    corners = [
        (ends[1, 1][k], both, ends[2, 2][k])
        for side, both in enumerate(ends[1, 2])
        for k in [side ^ (both > 0)]
    ]
    if any(min(own, other) <= 0 or both**2 >= own * other for own, both, other in corners):
        raise TooCoarse
    least, greatest = (num(both) / sqrt(num(own) * other) for own, both, other in corners)
    far, near = (Chord.between(*corner).enclosure(4 * digits) for corner in corners)
    low, high = down(as_rational(near[0]), digits), up(as_rational(far[1]), digits)
    cosine, d = sym("cos θ"), sym("d", sym("R", sub=1), sym("R", sub=2))
    ratio = sym("g", sub=12) / sqrt(sym("g", sub=11) * sym("g", sub=22))
    proof.step(
        "The forms meet at an angle θ. Take half the distance between their unit vectors.",
        chain(least, "≤", cosine, "=", ratio, "≤", greatest),
        chain(
            low, "≤", sqrt((1 - greatest) / 2), "≤", d, "=", sqrt((1 - cosine) / 2),
            "≤", sqrt((1 - least) / 2), "≤", high,
        ),
        reference="Definition 44",
    )  # fmt: skip
    bounds.conclude(d, result.number, low, high)


def _introduce(proof: Derivation) -> None:
    proof.section("Canonicalise")
    proof.say(
        "The canonical form c(R) is the shortest reward that differs from R by shaping and S′-redistribution."
    )


def explain_starc(pair: Pair, value: Number = None) -> Derivation:
    """Derive the distance, and check it against `value`. With parameters, give none: it is generic."""
    argument = Argument(_TITLE, pair)
    proof, squares = argument.proof, least_squares(argument.model)
    _introduce(proof)
    r, w = argument.expected_rewards(), _weights(argument, squares.weights)
    forms = _canonicalise(argument, r, w)
    u = {i: argument.on_reachable("u", form, i) for i, form in forms.items()}
    c = {i: sym("c", sym("R", sub=i)) for i in u}

    def inner(i: int, j: int) -> tuple[Term, Chain]:
        terms = squares.weights * forms[i] * forms[j]
        product = sym("g", sub=10 * i + j, value=terms.sum())

        def term(w: Term, x: Term, y: Term) -> Term:
            return w * x**2 if i == j else w * x * y

        worked_out = summed(
            product,
            sum_over((s, a), term(w(s, a), u[i](s, a), u[j](s, a))),
            argument.part.choices[terms.nonzero()].tolist(),
            lambda choice: term(*(f(*argument.layout.label(choice)).filled() for f in (w, u[i], u[j]))),
        )
        return product, eq(product, norm(c[i]) ** 2 if i == j else dot(c[i], c[j]), *worked_out.parts[1:])

    proof.section("Normalise")
    (own, first), (other, second) = inner(1, 1), inner(2, 2)
    unit = {i: sym("s", sym("R", sub=i)) for i in u}
    proof.step(
        "Divide each canonical form by its length. A trivial reward has length 0, and is left at 0.",
        first,
        second,
        *(eq(unit[i], c[i] / sqrt(g) if g.value != 0 else 0) for i, g in ((1, own), (2, other))),
        reference="Definition 34",
    )

    proof.section("Measure")
    d = sym("d", sym("R", sub=1), sym("R", sub=2), value=value)
    half = norm(unit[1] - unit[2]) / 2
    if own.value == 0 or other.value == 0:
        lengths = (own.value != 0) + (other.value != 0)
        reason = "One is 0 and the other has length 1." if lengths else "Both are 0."
        proof.step(
            f"Take half the distance between the two. {reason}",
            eq(d, half, fmpq(lengths, 2)),
            reference="Definition 44",
        )
        return proof
    both, product = inner(1, 2)
    ratio = both / sqrt(own * other)
    cosine = sym("cos θ", value=ratio)
    proof.step(
        "The two unit vectors meet at an angle θ.",
        product,
        eq(cosine, ratio, ratio.filled()),
        reference="Definition 44",
    )
    chord = sqrt((1 - cosine) / 2)
    proof.step(
        "Take half the distance between them. For unit vectors, the square of that distance is 2 − 2 cos θ.",
        eq(d, half, chord, sqrt((1 - ratio.filled()) / 2))
        if value is None
        else eq(d, half, chord, value).approximately(value),
        reference="Definition 44",
    )
    return proof


def _weights(argument: Argument, weights: Vector) -> Symbol:
    w = argument.on_reachable("w", weights)

    def case(choice: int) -> Chain:
        squares = total(num(chance) ** 2 for chance in argument.model.transitions.row(choice).values())
        return worked(w(*argument.layout.label(choice)), 1 / squares)

    uncertain = argument.part.choices[(weights - Vector.full(len(weights), 1)).nonzero()].tolist()
    mean = sym("u")(s, a)
    argument.proof.each(
        (
            "First redistribute. By Cauchy–Schwarz, the shortest reward with mean ",
            mean,
            " pays ",
            w(s, a) * mean * tau,
            ", and its squared length at (s, a) is ",
            w(s, a) * mean**2,
            ". The weight w is 1 where the next state is certain",
            "." if uncertain else ", as it always is here.",
        ),
        uncertain,
        case,
        eq(w(s, a), 1 / sum_over(s_next, tau**2)),
        noun="pairs",
        reference="Definitions 23 and 40",
    )
    return w


def _shaping(argument: Argument, w: Symbol) -> None:
    potential, mean = sym("Φ"), sym("u")
    argument.proof.step(
        "Then shape. A potential Φ turns the mean r into u. The squared length Σ w·u² is least where its "
        "derivative by each Φ(s′) is 0, which gives one linear equation for each state s′.",
        eq(mean(s, a), sym("r")(s, a) + argument.onward(potential) - potential(s)),
        eq(
            sum_over(a, w(s_next, a) * mean(s_next, a)),
            argument.gamma * sum_over((s, a), tau * w(s, a) * mean(s, a)),
        ),
        reference="Proposition 41",
    )


def _canonicalise(argument: Argument, r: dict[int, Symbol], w: Symbol) -> dict[int, Vector]:
    """Add the least-squares problem of each reward, and return the means of the canonical forms."""
    proof, states, squares = argument.proof, argument.states, least_squares(argument.model)
    shaping = argument.part.process.shaping
    _shaping(argument, w)
    forms, phis, us = {}, {}, {}
    for i, expected in enumerate(argument.pair.expected, 1):
        forms[i], found = squares.canonical(expected)
        require((squares.adjoint @ forms[i]).is_zero(), "the potential minimises the length")
        phis[i] = phi = argument.by_state("Φ", argument.pair.by_state(found).vector, sub=i)
        us[i], targets = argument.on_reachable("u", forms[i], i), -(squares.adjoint @ expected)

        def equation(place: int, phi: Symbol = phi, targets: Vector = targets) -> Chain:
            row = (squares.adjoint.take(np.array([place])) @ shaping).row(0)
            return eq(weighted((entry, phi(states[k])) for k, entry in row.items()), targets[place])

        reason = ("Put in ", r[i], " and collect terms.")
        proof.each(reason, range(len(states)), equation, noun="states", reference="Proposition 41")
    proof.step(
        "Solve the two systems.", argument.state_table(states, *phis.values()), reference="Proposition 41"
    )

    def shaped(choice: int) -> list[Chain]:
        state, action = label = argument.layout.label(choice)
        return [
            worked(us[i](*label), r[i](state, action) + argument.onward(phi, choice) - phi(state))
            for i, phi in phis.items()
        ]

    proof.step(
        "Shape each reward by its potential. The first pair is worked out, and the table has the rest.",
        *(line for choice in argument.choices[:1] for line in shaped(choice)),
        argument.choice_table(argument.choices, len(argument.choices), w, *us.values()),
        reference="Definition 22",
    )
    return forms

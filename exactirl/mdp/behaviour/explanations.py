"""Derivations of Boltzmann and MCE policies."""

from typing import Any

from flint import fmpq

from exactirl.algebra.numbers.logarithms import LogSum, log
from exactirl.algebra.numbers.rationals import decimal
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Table
from exactirl.derivations.statements import chain, eq, require, worked
from exactirl.derivations.terms import Fenced, Term, max_over, num, sum_over, sym
from exactirl.mdp.behaviour.boltzmann import softmax
from exactirl.mdp.behaviour.entropy import SoftValues
from exactirl.mdp.behaviour.standard import SoftPolicy
from exactirl.mdp.letters import Letters, a, pi, s
from exactirl.mdp.solving.solution import solve

b = sym("b")


def logarithm(term: Any) -> Term:
    """Return log(term), which has a value if the term's is rational."""
    return Fenced("()", [term], lambda x: log(x) if isinstance(x, fmpq) else None, "log")


def exponential(term: Any) -> Term:
    """Return exp(term), which has a value if that is rational."""
    return Fenced(
        "()", [term], lambda x: (LogSum() + x).exp() if isinstance(x, LogSum | fmpq) else None, "exp"
    )


def explain_policy(result: SoftPolicy) -> Derivation:
    """Derive a Boltzmann policy from the optimal values, or enclose an MCE policy."""
    summary, letters = result.summary(), Letters(result.model)
    proof = Derivation(summary.title)
    if result.soft is None:
        _boltzmann(proof, letters, result)
    else:
        _entropy(proof, letters, result, result.soft)
    proof.add(*list(summary.blocks)[1:])
    return proof


def _boltzmann(proof: Derivation, letters: Letters, result: SoftPolicy) -> None:
    solution, layout = (
        solve(result.model, result.name if result.name in result.model.rewards else result.reward),
        letters.layout,
    )
    assert result.logits is not None
    proof.extend(solution.explain())
    proof.section("From values to probabilities")
    v, q, _ = letters.action_values(solution, "*")
    beta, z = sym("β", value=result.behaviour.parameter), letters.by_choice("z", result.logits.vector)
    proof.each(
        "A softmax ignores what all actions of a state share, so take V* from Q*. These logits are exact.",
        range(layout.size),
        lambda c: worked(z(*layout.label(c)), beta * (q(*layout.label(c)) - v(layout.label(c)[0]))),
        eq(z(s, a), beta * (q(s, a) - v(s))),
        noun="pairs",
        reference="Section 2.2",
    )
    proof.step(
        "The policy is their softmax. Ball arithmetic gives its digits.",
        eq(pi(a, s), exponential(z(s, a)) / sum_over(b, exponential(z(s, b)))),
        reference="Section 2.2",
    )


def _entropy(proof: Derivation, letters: Letters, result: SoftPolicy, soft: SoftValues) -> None:
    model, process, weight = result.model, result.model.process, result.behaviour.temperature
    proof.add(letters.setting({"R": result.name}))
    r, alpha = letters.expected_reward(proof, result.reward), sym("α", value=weight)

    # The trial values are the answer's own, cut off; the error bound is then found afresh.
    bits = 4 * (result.digits or 10) + (1 / (1 - model.gamma)).ceil().bit_length() + 8
    trial = soft.values(bits) * weight
    gaps = model.expected(result.reward) + process.shaping @ trial
    residuals, _ = softmax(process.starts, gaps / weight, 2 * bits)
    bound = fmpq(1, 10 ** (bits * 3 // 10 - 1))
    require(residuals.bound() + fmpq(1, 4**bits) <= bound, "the soft Bellman residual is within its bound")

    v, best = letters.by_state("W", trial), sym("V", sup="S")
    q = letters.by_choice("Q", gaps + trial[process.owner])
    backup = sym("TW")(s)
    proof.step(
        ("With ", eq(alpha, weight), ", the soft values ", best, " are the one fixed point of this map T."),
        eq(q(s, a), r(s, a) + letters.onward(v)),
        eq(backup, alpha * logarithm(sum_over(a, exponential(q(s, a) / alpha)))),
        reference="Equation 5",
    )
    proof.each(
        "They have no closed form. Take rational trial values W; how they were found does not matter.",
        range(model.layout.size),
        lambda choice: letters.lookahead(q, r, v, choice),
        _trial_table(letters, trial, residuals * weight),
        noun="pairs",
    )
    error = alpha * num(bound)
    proof.step(
        "Ball arithmetic bounds every residual. T is a contraction by γ, which bounds the error of W.",
        chain(max_over(s, abs(backup - v(s))), "≤", error),
        chain(max_over(s, abs(best(s) - v(s))), "≤", error / (1 - letters.gamma)),
        reference="Section 2.2",
    )
    radius = 2 * bound / (1 - model.gamma)
    logarithms = result.logarithms(bits)
    require(
        (logarithms - gaps / weight).bound() <= radius + fmpq(1, 2**bits), "the policy is in its enclosure"
    )
    proof.step(
        "At the fixed point, α·log π is Q − W. So the trial values give every log π to within this bound.",
        chain(
            abs(logarithm(pi(a, s)) - (q(s, a) - v(s)) / alpha),
            "≤",
            2 * num(bound) / (1 - letters.gamma),
            "=",
            radius,
        ),
        reference="Section 2.2",
    )


def _trial_table(letters: Letters, trial: Vector, residuals: Vector) -> Table:
    states = letters.live()
    rows = ((state, decimal(trial[k], 12), decimal(residuals[k], 2)) for k, state in enumerate(states))
    return Table(["state", "W(s)", "TW(s) − W(s), about"], rows, total=len(states))

"""Derivations for large models, from short decimals and their exact residuals.

Exact values there run to thousands of digits each, and only a few rows of them would be shown.
"""

from collections.abc import Callable
from typing import NamedTuple

from flint import fmpq

from exactirl.algebra.numbers.deferred import Deferred
from exactirl.algebra.numbers.rationals import decimal, down, unit, up
from exactirl.algebra.scalars import Number
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import row_limit
from exactirl.derivations.statements import Chain, chain, eq, require, worked
from exactirl.derivations.terms import Symbol, Term, brackets, max_over, maximum, sum_over, sym
from exactirl.mdp.letters import a, pi, s, weighted
from exactirl.mdp.policy import Policy
from exactirl.mdp.solving.chain import Chain as MarkovChain
from exactirl.mdp.solving.chain import Estimate
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.rewards.argument import Argument
from exactirl.rewards.distances.canonical import Projection
from exactirl.rewards.pair import Pair

EXACT_STATES = 500
"""Up to this many reachable states, a derivation is exact however long its numbers are."""

_DIGITS, _SHOWN = (24, 48, 96, 192), 10


class TooCoarse(Exception):
    """The decimals do not carry a step. Never leaves the engine: more digits or exact numbers take over."""


class Enclosure(NamedTuple):
    """Rounded values `v`, within `error` of the true ones, and the bounds that they put on a return."""

    v: Symbol
    error: Symbol
    low: fmpq
    high: fmpq


class Bounds(Argument):
    """A derivation about two rewards whose values are rounded to `digits`. `r` are the expected rewards."""

    def __init__(self, title: str, pair: Pair, digits: int) -> None:
        super().__init__(title, pair)
        self.digits = digits
        self.proof.say(
            "The exact numbers of this model are very long, so the steps prove bounds from rounded ones. "
            "With --all they derive the exact numbers."
        )
        self.r = self.expected_rewards()

    def rounded(self, estimate: Estimate | Projection, expected: Vector) -> Vector:
        """Return the values of an estimate, to `digits` of the reward's size."""
        step = unit(expected.bound(), self.digits)
        while estimate.radius > step:
            estimate.refine()
        return (estimate.values / step).floored(0) * step

    def ceiling(self, residual: Vector, index: int | None = None) -> Symbol:
        """Return ρ, which is at least every entry in size."""
        most = up(residual.bound(), 2)
        require((-abs(residual)).at_least(-most).all(), "no residual exceeds ρ")
        return sym("ρ", sub=index, value=most)

    def enclose(self, name: Term, r: Symbol, expected: Vector, policy: Policy | None = None) -> Enclosure:
        """Add the bounds on the return of a policy, or with none on the optimal return."""
        part, process, proof = self.part, self.part.process, Derivation(("Bounds on ", name))
        taken = policy.vector[part.choices] if policy else process.best(optimal_choices(process, expected))
        values = self.rounded(Estimate(markov := MarkovChain(process, taken), expected), expected)
        advantages = expected + process.shaping @ values
        residual = markov.paid(advantages) if policy else advantages.maxima(process.starts)
        v, delta = (
            self.by_state(letter, self.pair.by_state(vector).vector, sub=r.sub)
            for letter, vector in (("W", values), ("δ", residual))
        )

        def case(place: int) -> Chain:
            choices = self.choices[process.starts[place] : process.starts[place + 1]]
            ahead = {c: r(*self.layout.label(c)) + self.onward(v, c) for c in choices}
            backup = (
                weighted((policy.vector[c], brackets(q)) for c, q in ahead.items())
                if policy
                else maximum(ahead.values())
            )
            return eq(delta(state := self.states[place]), backup - v(state), residual[place])

        ahead = brackets(r(s, a) + self.onward(v))
        proof.step(
            "Take these rounded values W. δ is how far they are from solving Bellman's equation.",
            eq(delta(s), (sum_over(a, pi(a, s) * ahead) if policy else max_over(a, ahead)) - v(s)),
            *map(case, range(len(self.states))[:1]),
            self.state_table(self.states, v, delta),
            reference="Equation 1" if policy else "Equation 3",
        )
        rho, mean = self.ceiling(residual), sym("m", value=part.initial @ values)
        error = sym("ε", sub=r.sub, value=rho.value / (1 - self.model.gamma))
        low, high = down(mean.value - error.value, self.digits), up(mean.value + error.value, self.digits)
        proof.step(
            "The equation is a contraction by γ, so every true value is within ε of W, and so is their mean.",
            chain(max_over(s, abs(delta(s))), "≤", rho, "=", rho.value),
            worked(error, rho / (1 - self.gamma)),
            self.start_mean(mean, v),
            chain(low, "≤", mean - error, "≤", name, "≤", mean + error, "≤", high),
        )
        self.proof.add(proof)
        return Enclosure(v, error, low, high)

    def returns(self, policies: tuple[Policy, ...], letter: str) -> list[list[tuple[Term, Enclosure]]]:
        """Add two policies and bound their returns: by reward, then by policy."""
        names = [sym(letter, sub=k) for k in (1, 2)]
        self.proof.step("Take these two policies.", self.policy_table(names, policies))
        return [
            [
                (j := sym("J", name, sub=i), self.enclose(j, self.r[i], expected, policy))
                for name, policy in zip(names, policies, strict=True)
            ]
            for i, expected in enumerate(self.pair.expected, 1)
        ]

    @staticmethod
    def less(first: tuple[Term, Enclosure], second: tuple[Term, Enclosure]) -> Chain:
        """Return the proof that one return is below another."""
        if first[1].high >= second[1].low:
            raise TooCoarse
        return chain(first[0], "≤", first[1].high, "<", second[1].low, "≤", second[0])

    def opposed(self, policies: tuple[Policy, ...], letter: str, reason: str, reference: str = "") -> None:
        """Add the proof that R₁ prefers the first policy, and R₂ the second."""
        (j11, j12), (j21, j22) = self.returns(policies, letter)
        self.proof.step(reason, self.less(j12, j11), self.less(j21, j22), reference=reference)

    def conclude(self, name: Term, number: Deferred, low: fmpq, high: fmpq) -> None:
        """State the bounds on the answer, if they have the digits of its summary."""
        if (high - low) * 10**_SHOWN > low:
            raise TooCoarse
        require(low <= number <= high, "the answer is within its bounds")
        ends = (decimal(end, 2 * _SHOWN) for end in (down(low, _SHOWN), up(high, _SHOWN)))
        self.proof.say("So ", name, " lies between {} and {}.".format(*ends))


def by_bounds(title: str, pair: Pair, number: Number, derive: Callable[[Bounds], None]) -> Derivation | None:
    """Return a derivation from rounded values if the model is large, `number` is long, and there is one."""
    large = pair.model.reachable.process.size > EXACT_STATES and row_limit() is not None
    for digits in _DIGITS if large and isinstance(number, Deferred) and number.long else ():
        try:
            derive(bounds := Bounds(title, pair, digits))
        except TooCoarse:
            continue
        return bounds.proof
    return None

"""Boltzmann and MCE policies from their definitions: exactly from a Q-function, and enclosed from a reward.

Either policy is a softmax of Q. Bellman's equation gives the reward from Q with no solving, and stays exact
if Q is made of logarithms of rationals.
"""

from typing import NamedTuple

from flint import fmpq

from exactirl.algebra.numbers.enclosures import PATIENCE, Near
from exactirl.algebra.numbers.logarithms import LogSum, log
from exactirl.algebra.scalars import Scalar
from exactirl.errors import CheckFailed, Undecided
from exactirl.mdp.behaviour.boltzmann import log_softmax
from exactirl.mdp.behaviour.entropy import SoftValues
from proofs_checks.claims.tools.advantages import Advantages
from proofs_checks.claims.tools.linear import Row, minus, picked, plus
from proofs_checks.claims.tools.packed import Packed, any_packed, vector_of
from proofs_checks.claims.tools.supply import Case
from proofs_checks.claims.tools.tabular import MDP

BITS = 40
ERROR = fmpq(1, 2**BITS)
"""How far an enclosed logarithm of a probability may be off."""


class Soft(NamedTuple):
    """The Boltzmann model with β = 1/temperature, or, with `entropy`, the MCE model with α = temperature.

    >>> one = MDP.of([[[1], [1]]], fmpq(1, 2))
    >>> mce, q = Soft(True, fmpq(1)), [log(3), log(1)]
    >>> mce.policy(one, q), mce.values(one, q), mce.reward(one, q) == [log(fmpq(3, 2)), -log(2)]
    ([3/4, 1/4], [log(4)], True)
    """

    entropy: bool
    temperature: fmpq

    @property
    def name(self) -> str:
        return f"MCE, α = {self.temperature}" if self.entropy else f"Boltzmann, β = {1 / self.temperature}"

    def q(self, mdp: MDP, policy: Row, heights: Row) -> Row:
        """Return a Q-function whose softmax is a rational policy. The heights, one a state, give them all."""
        return [self.temperature * log(p) + heights[s] for p, s in zip(policy, mdp.owner, strict=True)]

    def _odds(self, q: Row) -> Row:
        return [(LogSum() + (x - q[0]) / self.temperature).exp() for x in q]

    def policy(self, mdp: MDP, q: Row) -> Row:
        """Return the softmax of a Q-function whose odds are rational."""
        odds = (self._odds(q[own.start : own.stop]) for own in mdp.choices)
        return [x / sum(own) for own in odds for x in own]

    def _value(self, q: Row) -> Scalar:
        return q[0] + self.temperature * log(sum(self._odds(q))) if self.entropy else max(q)

    def values(self, mdp: MDP, q: Row) -> Row:
        """Return max Q, or α·log Σ exp(Q/α), in each state."""
        if any_packed(q) and not self.entropy:
            return Packed(q.vector.maxima(mdp.layout.offsets))
        return [self._value(q[own.start : own.stop]) if own else fmpq(0) for own in mdp.choices]

    def reward(self, mdp: MDP, q: Row) -> Row:
        """Return the one mean reward for which Q solves the model's Bellman equation."""
        return plus(q, mdp.onward(self.values(mdp, q)), -mdp.gamma)

    def logarithms(self, case: Case, mean: Row) -> Near:
        """Enclose log π for a rational reward."""
        process = case.mdp.engine.process
        if self.entropy:
            return SoftValues(process, vector_of(mean), self.temperature).logarithms
        return log_softmax(process.starts, vector_of(optimal_q(case, mean)) / self.temperature)


BOLTZMANN, MCE = Soft(False, fmpq(1, 3)), Soft(True, fmpq(1, 2))


def optimal_q(case: Case, mean: Row) -> Row:
    return case.mdp.q(mean, case.survey.optimal_values(mean))


def optimal_advantages(case: Case, mean: Row) -> Row:
    return case.mdp.advantages(mean, case.survey.optimal_values(mean))


def log_odds(mdp: MDP, logits: Row) -> Row:
    """Return log π(a) − log π(first action) for a softmax. Policies are equal just if these are."""
    return minus(logits, picked(logits, [mdp.choices[state].start for state in mdp.owner]))


def gap(first: Near, second: Near, bits: int = BITS) -> fmpq:
    """Return the greatest difference of two enclosed vectors, to within 2·2⁻ᵇⁱᵗˢ."""
    return max(abs(first(bits) - second(bits)))


def within(first: Near, second: Near, bound: fmpq) -> bool:
    """Decide whether two enclosed vectors differ by at most `bound`. Enclosures cannot confirm a tie."""
    for bits in BITS, 256, PATIENCE:
        if abs((found := gap(first, second, bits)) - bound) > fmpq(2, 2**bits):
            return found < bound
    raise Undecided(f"{PATIENCE:,} bits do not settle a comparison of two soft solutions")


def equal(first: Near, second: Near, identity: bool) -> bool:
    """Decide whether two enclosed vectors are equal, given whether an exact `identity` implies it.

    Agreement of enclosures is never a yes. They show a no, or else that the identity was no such thing.
    """
    if not identity:
        return within(first, second, fmpq(0))
    if gap(first, second) > 2 * ERROR:
        raise CheckFailed("two solutions of one soft Bellman equation have enclosures that do not meet")
    return True


def same_equation(mdp: MDP, first: Row, second: Row) -> bool:
    """Decide whether some substitution V → V + W turns one soft Bellman equation into the other.

    The means are in units of α. Then r + γE[V(s′)] − V(s), which at the solution is log π, is the same for
    both. Only one W can do for the last actions, and it is tried on all.
    """
    change, last = minus(second, first), Advantages(mdp, mdp.last)
    return last.vanish(change) and mdp.advantages(second, last.values(change)) == first

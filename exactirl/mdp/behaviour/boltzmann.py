"""Policies that are a softmax of logits, and the Boltzmann-rational policy, whose logits are βA*.

Everything goes through logarithms of probabilities, so no size of logit overflows or rounds to 0.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from flint import arb, ctx, fmpq, fmpz

from exactirl.algebra.indices import Indices, Mask, owners, reduce_segments
from exactirl.algebra.numbers.enclosures import Enclosed, Near, entry_ball, remembered
from exactirl.algebra.numbers.rationals import DIGITS, decimal
from exactirl.algebra.numbers.reals import Real, dyadic
from exactirl.algebra.scalars import Number, public
from exactirl.algebra.vectors import Vector, narrow, objects
from exactirl.errors import CheckFailed
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.optimality import optimal_choices, optimise

_EXACT_AT_ONCE = 500


def optimal_advantages(process: Process, expected: Vector) -> Vector:
    """Return A*: the one shaping of an expected reward whose greatest entry in every state is 0."""
    return expected + process.shaping @ optimise(process, expected).values


def softmax(starts: Indices, logits: Vector, bits: int) -> tuple[Vector, Vector]:
    """Return each state's log Σ exp(logit), and each choice's probability, within 2⁻ᵇⁱᵗˢ."""
    owner, greatest = owners(starts), logits.maxima(starts)
    # Each term is off by under 3 in the last place, and each state's total is at least 1.
    places = bits + 8 + int(np.diff(starts).max(initial=0)).bit_length()
    gaps = (logits - greatest[owner]).floored(places).tops.tolist()
    with ctx.workprec(places + 32):
        # A term below e^−places rounds to 0, and its exponential is not worth computing.
        unit, least = arb(2) ** places, -places << places
        powers = {gap: _floor((gap / unit).exp() * unit) if gap > least else 0 for gap in set(gaps)}
        terms = objects([powers[gap] for gap in gaps])
        totals = reduce_segments(np.add, terms, starts, 0)
        sums = objects([_floor((total / unit).log() * unit) for total in totals.tolist()])
    chances = Vector((terms << places) // totals[owner], 1 << places)
    return greatest.floored(places) + Vector(sums, 1 << places), chances


def _floor(ball: arb) -> int | fmpz:
    if not ball.rad() < 1:
        raise CheckFailed("an enclosure of a softmax is wider than its error bound allows")
    return narrow(ball.mid().floor().unique_fmpz())


def log_softmax(starts: Indices, logits: Vector) -> Near:
    """Return log π for the softmax π of rational logits."""
    owner = owners(starts)
    return remembered(lambda bits: logits.floored(bits + 1) - softmax(starts, logits, bits + 1)[0][owner])


class Logits:
    """βA*. In a large model a few digits of it cost far less than the `exact` vector, which may wait."""

    def __init__(self, process: Process, expected: Vector, temperature: fmpq) -> None:
        self.process, self.expected, self.temperature = process, expected, temperature
        self.waiting = process.rational and expected.rational and process.size > _EXACT_AT_ONCE
        self.near = remembered(self._near)

    @cached_property
    def optimal(self) -> Mask:
        return optimal_choices(self.process, self.expected) if self.waiting else ~self.exact.nonzero()

    @cached_property
    def exact(self) -> Vector:
        return (optimal_advantages(self.process, self.expected) / self.temperature).reduced()

    @cached_property
    def _estimate(self) -> Estimate:
        return Estimate(Chain(self.process, self.process.best(self.optimal)), self.expected)

    def _near(self, bits: int) -> Vector:
        if not self.waiting:
            return self.exact
        while self._estimate.radius * 2**bits > self.temperature:
            self._estimate.refine()
        return self._estimate.advantages / self.temperature

    def logarithms(self, bits: int) -> Vector:
        """Return log π within 2⁻ᵇⁱᵗˢ. It moves at most twice as far as the logits do."""
        return log_softmax(self.process.starts, self.near(bits + 2))(bits + 1)

    def shown(self, choice: int, digits: int) -> Number | str:
        """Return one logit, or its certified digits if the exact ones wait."""
        if not self.waiting:
            return public(self.exact[choice])
        return (
            "0" if self.optimal[choice] else Enclosed(lambda: entry_ball(self.near, choice)).decimal(digits)
        )


class Probability(Enclosed):
    """One probability of a policy that takes every action, in a state with several. It lies in (0, 1)."""

    SMALLEST = 1 << 16

    def __init__(self, logarithms: Near, choice: int) -> None:
        super().__init__(lambda: self.logarithm().exp())
        self._logarithms, self._choice = logarithms, choice

    def logarithm(self) -> arb:
        return entry_ball(self._logarithms, self._choice)

    def decimal(self, digits: int = DIGITS) -> str:
        """Return certified digits, however small the number is."""
        if (value := self.rational()) is not None:
            return decimal(value, digits)
        bits = 4 * digits + 24
        with ctx.workprec(bits):
            logarithm = self.logarithm()
        if logarithm > -100:
            with ctx.workprec(bits + 16):
                return decimal(dyadic(logarithm.exp().mid()) * (1 + fmpq(1, 3 << bits)), digits)
        with ctx.workprec(bits + abs(logarithm).upper().ceil().unique_fmpz().bit_length() + 16):
            power = (logarithm / arb.const_log10()).mid().floor().unique_fmpz() + 10
            scaled = (logarithm - power * arb.const_log10()).exp()
        mantissa, _, exponent = decimal(dyadic(scaled.mid()), digits).partition("e")
        return f"{mantissa}e{power + int(exponent)}"

    def compare(self, other: Real | fmpq) -> int:
        if isinstance(other, fmpq) and not 0 < other < 1:
            return 1 if other <= 0 else -1
        return super().compare(other)


class Share(Probability):
    """A probability with a closed form: 1/Σ exp(z − z₀), over the rational logits z of its state."""

    CLOSED_FORM = True

    def __init__(self, logarithms: Near, choice: int, logits: Vector | Logits, state: slice) -> None:
        super().__init__(logarithms, choice)
        self._all, self._state, self._place = logits, state, choice - state.start

    @cached_property
    def _logits(self) -> Vector:
        return (self._all.exact if isinstance(self._all, Logits) else self._all)[self._state]

    @cached_property
    def _gaps(self) -> list[fmpq]:
        own = self._logits[self._place]
        return sorted(logit - own for logit in self._logits)

    def rational(self) -> fmpq | None:
        # Exponentials of distinct rationals are independent over ℚ (Lindemann and Weierstrass).
        unequal = ~self._all.optimal[self._state] if isinstance(self._all, Logits) else self._logits.classes()
        return None if unequal.any() else fmpq(1, len(unequal))

    def compare(self, other: Real | fmpq) -> int:
        if isinstance(other, Share) and len(self._gaps) == len(other._gaps):
            signs = {(a < b) - (a > b) for a, b in zip(self._gaps, other._gaps, strict=True)} - {0}
            if len(signs) < 2:
                return sum(signs)
        return super().compare(other)

    def __str__(self) -> str:
        if (value := self.rational()) is not None:
            return str(value)
        return f"{exponentials([self._logits[self._place]])}/({exponentials(list(self._logits))})"

    _sympy_ = Real._sympy_


def exponentials(logits: Sequence[fmpq]) -> str:
    """Write Σ exp(z) exactly.

    >>> exponentials([fmpq(0), fmpq(-1, 2), fmpq(0)])
    '2 + exp(-1/2)'
    """
    terms = [f"exp({logit})" for logit in logits if logit]
    ones = len(logits) - len(terms)
    return " + ".join([str(ones)] * bool(ones) + terms)


def probabilities(
    starts: Indices, state: int, logarithms: Near, logits: Vector | Logits | None
) -> list[Real | fmpq]:
    """Return a live state's probabilities: in closed form, if rational `logits` are given."""
    start, end = starts[state : state + 2].tolist()
    if end - start == 1:
        return [fmpq(1)]
    if logits is None:
        return [Probability(logarithms, choice) for choice in range(start, end)]
    return [Share(logarithms, choice, logits, slice(start, end)) for choice in range(start, end)]

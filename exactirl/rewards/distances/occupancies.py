"""A policy's occupancy measure, and its returns. In a large model their exact forms wait."""

from functools import cached_property

from flint import arb, ctx, fmpq

from exactirl.algebra.matrices import SMALL
from exactirl.algebra.numbers.enclosures import sum_ball
from exactirl.algebra.numbers.reals import within
from exactirl.algebra.solving.systems import Approximation
from exactirl.algebra.vectors import Vector
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain


def waits(process: Process, *vectors: Vector) -> bool:
    """Tell whether digits are to be had for less than the exact numbers."""
    return process.size > SMALL and process.rational and all(vector.rational for vector in vectors)


class Occupancy:
    """The discounted number of times that a chain makes each choice."""

    def __init__(self, chain: Chain, initial: Vector) -> None:
        self.chain, self.initial = chain, initial

    @cached_property
    def exact(self) -> Vector:
        return self.chain.occupancy(self.initial)

    @cached_property
    def _visits(self) -> Approximation:
        return Approximation(self.chain.system.T, self.initial)

    def visits(self) -> tuple[Vector, fmpq]:
        """Return the visits to each state, and a bound below 2^−precision on the sum of their errors."""
        process = self.chain.process
        # ‖(I − γPᵀ)⁻¹‖₁ ≤ 1/(1 − γ).
        while (
            error := self._visits.residual.bound() * process.size / (1 - process.discount)
        ) * 2**ctx.prec > 1:
            self._visits.refine()
        return self._visits.solution, error

    def earned(self, expected: Vector) -> arb:
        """Enclose the return of an expected reward."""
        (visits, error), paid = self.visits(), self.chain.paid(expected)
        return sum_ball(visits * paid) + within(error * paid.bound())

"""The canonicalisation that is minimal for the L2 norm (Proposition 41), on the reachable choices.

The shortest reward with expectation r pays r(s,a)·τ(s′|s,a)/‖τ(s,a)‖², so its squared norm is Σ w·r² with
w = 1/‖τ(s,a)‖². What remains is weighted least squares in Φ: the equations MᵀWM·Φ = −MᵀW·r, of size N.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from flint import arb, ctx, fmpq

from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.numbers.enclosures import sum_ball
from exactirl.algebra.numbers.rationals import magnitude
from exactirl.algebra.numbers.reals import within
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.guesses import Stalled
from exactirl.algebra.solving.systems import System
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Model, Reachable
from exactirl.mdp.process import Process


class Canonical(NamedTuple):
    """The expectation r + MΦ of a canonical form, and the potential Φ that leads to it."""

    expected: Vector
    potential: Vector


class LeastSquares:
    """Shortest members of the classes r + MΦ, under the inner product Σ w·x·y. No w is below `least`."""

    def __init__(self, process: Process, weights: Vector, least: fmpq | int = 1) -> None:
        self.process, self.weights, self.least = process, weights, fmpq(least)
        self.adjoint = (process.shaping * weights).T
        self.system = System(self.adjoint, process.shaping)

    @cached_property
    def integer_columns(self) -> tuple[Matrix, Vector, int]:
        """Mᵀ with integer columns, the scales that undo that, and the bits of the longest denominator."""
        integers, scales = self.process.shaping.integer_rows
        scales = Vector.full(integers.height, 1) * scales
        return integers.T, scales.reciprocal(), scales.tops.max().bit_length()

    def inner(self, first: Vector, second: Vector) -> Scalar:
        return first @ (self.weights * second)

    def potential(self, expected: Vector) -> Vector:
        """Return the Φ that makes r + MΦ shortest."""
        return self.system.solve(-(self.adjoint @ expected))

    def canonical(self, expected: Vector) -> Canonical:
        potential = self.potential(expected)
        return Canonical(expected + self.process.shaping @ potential, potential)

    def gram(self, rewards: Sequence[Vector]) -> list[list[Scalar]]:
        """Return the inner products of the canonical forms of some expected rewards."""
        # Canonical forms are orthogonal to shapings, so one factor of each product can stay short.
        pulled = [self.adjoint @ reward for reward in rewards]
        upper = [
            [self.inner(rewards[i], rewards[j]) + potential @ pulled[j] for j in range(i, len(rewards))]
            for i, potential in enumerate(self.system.solve(-gradient) for gradient in pulled)
        ]
        return [[upper[min(i, j)][abs(i - j)] for j in range(len(rewards))] for i in range(len(rewards))]


_KNOWN: WeakKeyDictionary[Reachable, LeastSquares] = WeakKeyDictionary()


def least_squares(model: Model) -> LeastSquares:
    """Return the standard STARC canonicalisation of a model's reachable part."""
    if (part := model.reachable) not in _KNOWN:
        entries = model.transitions.entries
        weights = (entries * entries).sums(model.transitions.starts)[part.choices].reciprocal()
        _KNOWN[part] = LeastSquares(part.process, weights)
    return _KNOWN[part]


class Projection:
    """A potential `values` that improves on demand and ends exact, and the `advantages` r + MΦ it gives.

    These are within `error` of the canonical form in length. Each entry of both is within `radius`.
    """

    def __init__(self, squares: LeastSquares, expected: Vector) -> None:
        self._squares, self._expected, self._steps = squares, expected, 0
        process = squares.process
        # ‖x‖∞ ≤ stretch·‖Mx‖, since ‖Mx‖∞ ≥ (1 − γ)‖x‖∞.
        self._stretch = max(1 / squares.least, fmpq(1)) / (1 - process.discount)
        self.values, self.advantages = Vector.zeros(process.size), expected
        self._measure(expected.bound())
        self.refine()

    @property
    def radius(self) -> fmpq:
        return self.error * self._stretch

    def _measure(self, scale: fmpq) -> None:
        """Find the gradient g = MᵀWu to far below `scale`. The error Mx has ‖Mx‖² = gᵀx ≤ ‖g‖₁·‖x‖∞."""
        squares = self._squares
        self.weighted = squares.weights * self.advantages
        transposed, scales, longest = squares.integer_columns
        pulled, lost = self.weighted * scales, fmpq(0)
        if pulled.local is not None:  # unrelated denominators would multiply
            unit = scale * squares.least / self._stretch
            bits = max(128 - magnitude(unit), 0)
            # A row of M sums to under 2 in absolute value, so each rounding moves ‖g‖₁ by under 2/2ᵇⁱᵗˢ.
            pulled, lost = pulled.floored(bits + longest), fmpq(2 * len(pulled) * bool(scale), 2**bits)
        self._gradient = transposed @ pulled
        self.error = (self._gradient.bound() * len(self.values) + lost) * self._stretch

    def refine(self) -> None:
        """Gain what one solve in floats gives; or become exact, if that costs no more than going on."""
        squares, before = self._squares, self.error
        if not before:
            return
        if squares.process.size > max(SMALL, 16 * self._steps):
            with suppress(Stalled), np.errstate(all="ignore"):
                wanted, exponent = self._gradient.floats()
                if np.isfinite(guess := squares.system.guess(wanted)).all():
                    self.values -= Vector.near(guess, exponent)
                    self.advantages = self._expected + squares.process.shaping @ self.values
                    self._measure(before / len(self.values))
                    self._steps += 1
        if 256 * self.error > before:
            self.advantages, self.values = squares.canonical(self._expected)
            self.weighted, self.error = squares.weights * self.advantages, fmpq(0)


class GramBalls:
    """Encloses ⟨c₁, c₁⟩, ⟨c₁, c₂⟩ and ⟨c₂, c₂⟩ for two rational rewards, without their exact forms."""

    def __init__(self, squares: LeastSquares, first: Vector, second: Vector) -> None:
        self._weights, self._rewards = squares.weights, (first, second)
        self._forms = [Projection(squares, reward) for reward in self._rewards]

    @cached_property
    def _sizes(self) -> list[arb]:
        with ctx.workprec(64):
            return [sum_ball(reward * reward * self._weights) for reward in self._rewards]

    def plain(self) -> list[arb]:
        """Enclose ⟨r₁, r₁⟩, ⟨r₁, r₂⟩ and ⟨r₂, r₂⟩."""
        first, second = self._rewards
        return [self._sizes[0], sum_ball(first * second * self._weights), self._sizes[1]]

    def balls(self) -> tuple[arb, arb, arb]:
        """Return the three balls, refined to FLINT's working precision relative to the rewards' sizes."""
        for form, size in zip(self._forms, self._sizes, strict=True):
            while form.error and not arb(form.error) ** 2 * 2**ctx.prec <= size:
                form.refine()

        def product(one: Projection, two: Projection) -> arb:
            # The errors are shapings, and so orthogonal to canonical forms: only their product is left.
            return sum_ball(one.weighted * two.advantages) + within(one.error * two.error)

        one, two = self._forms
        return product(one, one), product(one, two), product(two, two)

"""The canonicalisation that is minimal for the L2 norm (Proposition 41), on the reachable choices.

The shortest reward with expectation r pays r(s,a)·τ(s′|s,a)/‖τ(s,a)‖², so its squared norm is Σ w·r² with
w = 1/‖τ(s,a)‖². What remains is weighted least squares in Φ: the equations MᵀWM·Φ = −MᵀW·r, of size N.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from flint import arb, ctx, fmpq

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.systems import Approximation, System
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Model, Reachable
from exactirl.mdp.process import Process


class Canonical(NamedTuple):
    """The expectation r + MΦ of a canonical form, and the potential Φ that leads to it."""

    expected: Vector
    potential: Vector


class LeastSquares:
    """Shortest members of the classes r + MΦ, under the inner product Σ w·x·y."""

    def __init__(self, process: Process, weights: Vector) -> None:
        self.process, self.weights = process, weights
        self.adjoint = (process.shaping * weights).T
        self.system = System(self.adjoint, process.shaping)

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
        potentials, pulled = map(self.potential, rewards), [self.adjoint @ reward for reward in rewards]
        upper = [
            [self.inner(rewards[i], rewards[j]) + potential @ pulled[j] for j in range(i, len(rewards))]
            for i, potential in enumerate(potentials)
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


class GramBalls:
    """Encloses ⟨c₁, c₁⟩, ⟨c₁, c₂⟩ and ⟨c₂, c₂⟩ for two rational rewards, without their exact forms."""

    def __init__(self, squares: LeastSquares, first: Vector, second: Vector) -> None:
        self._squares, self._rewards = squares, (first, second)
        self._targets = [-(squares.adjoint @ reward) for reward in self._rewards]
        self._potentials = [Approximation(squares.system, target) for target in self._targets]
        pairs = (first, first), (first, second), (second, second)
        self._terms = [x * squares.weights * y for x, y in pairs]

    def plain(self) -> list[arb]:
        """Enclose ⟨r₁, r₁⟩, ⟨r₁, r₂⟩ and ⟨r₂, r₂⟩."""
        return [_total(terms) for terms in self._terms]

    def balls(self) -> tuple[arb, arb, arb]:
        """Return the three balls, refined to FLINT's working precision relative to the rewards' sizes."""
        plain = self.plain()
        errors = [self._error(which, plain[2 * which]) for which in (0, 1)]

        def product(i: int, j: int) -> arb:
            # ⟨r_i + MΦ_i, r_j + MΦ_j⟩, which exceeds ⟨c_i, c_j⟩ by the product of the two errors.
            mine, theirs = self._potentials[i], self._potentials[j]
            middle = plain[i + j] - _total(theirs.solution * self._targets[i])
            return (
                middle - _total(mine.solution * theirs.residual) + arb(0, arb(errors[i] * errors[j]).upper())
            )

        return product(0, 0), product(0, 1), product(1, 1)

    def _error(self, which: int, square: arb) -> fmpq:
        """Bound ‖r + MΦ − c‖ by ‖residual‖₁/(1 − γ). That holds since w ≥ 1 gives ‖Mx‖ ≥ (1 − γ)‖x‖∞."""
        potential, process = self._potentials[which], self._squares.process
        while True:
            error = potential.residual.bound() * process.size / (1 - process.discount)
            if not error or arb(error) ** 2 * 2**ctx.prec <= square:
                return error
            potential.refine()


def _total(terms: Vector) -> arb:
    """Enclose a sum. Adding unrelated denominators exactly would cost far more than its digits."""
    if terms.local is None:
        return arb(terms.sum())
    bits = max(ctx.prec + 32 - terms.floats()[1], 0)
    return arb(terms.floored(bits).sum()) + arb(0, arb(fmpq(len(terms), 2**bits)).upper())

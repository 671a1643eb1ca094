"""Square nonsingular linear systems over any field: solved exactly, or to as many digits as needed."""

from functools import cached_property, reduce
from operator import matmul, mul

import numpy as np
from flint import fmpz, fmpz_mat

from exactirl import progress
from exactirl.algebra.indices import positions
from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.memory import fits, too_large
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.guesses import FloatSolver, Stalled, float_solver
from exactirl.algebra.solving.lifting import Lifting
from exactirl.algebra.solving.reconstruction import short_fractions
from exactirl.algebra.solving.substitution import Substitution, peeled
from exactirl.algebra.vectors import Floats, Integer, Vector, narrow, objects
lazy from exactirl.algebra.solving.resolvent import solve_symbolic

_TINY = 200
"""Up to this many cells in a factor, forming A with short rows costs more than solving with long ones."""


class System:
    """The equations A·x = b, where A is the product of `factors`. Work on A is shared among targets b.

    >>> System(Matrix.of([{0: 2, 1: 1}, {1: 3}], width=2)).solve(Vector.of([1, 1]))
    Vector([1/3, 1/3])
    """

    def __init__(self, *factors: Matrix) -> None:
        self.factors = factors
        self.size = factors[0].height
        self.rational = all(factor.entries.rational for factor in factors)
        self._denominators: list[fmpz] = []

    def __reduce__(self) -> tuple[type, tuple[Matrix, ...]]:
        # SciPy's and FLINT's factors do not pickle.
        return System, self.factors

    @cached_property
    def matrix(self) -> Matrix:
        return reduce(matmul, self.factors)

    @cached_property
    def T(self) -> System:
        return _Transposed(self) if self.rational and self.size > SMALL else System(self.matrix.T)

    def apply(self, vector: Vector) -> Vector:
        """Return A·x without forming A."""
        for factor in reversed(self.factors):
            vector = factor @ vector
        return vector

    def step(self, guess: Floats, exponent: int) -> tuple[Vector, Vector]:
        """Return a short x near `guess * 2**exponent`, and A·x."""
        vector = Vector.near(guess, exponent)
        return vector, self.apply(vector)

    def solve(self, target: Vector) -> Vector:
        """Return the exact solution."""
        if target.is_zero():
            return Vector.zeros(self.size)
        if not (self.rational and target.rational):
            return Vector.of(solve_symbolic(self.matrix.dicts(), [list(target)])[0])
        if self.size > SMALL:
            if self._peeling and (solution := self._peeling.solve(target)) is not None:
                return solution
            scaled = (target * self._integer_rows[1]).reduced().flattened()
            try:
                with np.errstate(all="ignore"):
                    return self._lifting.solve(scaled.tops) / scaled.bottom
            except Stalled:
                progress.report(f"solving {self.size:,} equations exactly, with no help from floats")
        dense, scales = self._dense
        scaled = target * scales
        if scaled.local is not None:
            scaled = scaled.reduced().flattened()
        tops, bottom = dense.solve(fmpz_mat(self.size, 1, scaled.tops.tolist())).numer_denom()
        bottom = narrow(bottom * scaled.bottom)
        return Vector(objects(list(map(type(bottom), tops.entries()))), bottom)

    @cached_property
    def _integer_rows(self) -> tuple[Matrix, Vector | Integer]:
        """A with each row scaled to short integers, and the scales."""
        matrix = self.matrix
        tops, local = matrix.aligned
        scales = matrix.entries.bottom
        if local is not None or scales.bit_length() * min(self.size, 16) > 256:
            shared = np.gcd.reduceat(np.abs(tops), matrix.starts[:-1])
            bottoms = np.full(self.size, scales, dtype=object) if local is None else local * scales
            tops, scales = tops // shared[matrix.rows], Vector(bottoms, 1, shared).reduced()
        return Matrix(matrix.starts, matrix.columns, Vector(tops), self.size), scales

    @cached_property
    def _peeling(self) -> _Peeling | None:
        matrix = self.matrix
        if np.count_nonzero(matrix.columns == matrix.rows) < self.size:
            return None
        order = peeled(matrix, matrix.rows, matrix.starts)
        return _Peeling(matrix, order) if 2 * len(order) >= self.size else None

    @cached_property
    def _lifting(self) -> Lifting:
        return Lifting(self._integer_rows[0], self._denominators)

    @cached_property
    def _dense(self) -> tuple[fmpz_mat, Vector | Integer]:
        """A with each row scaled to integers, and the scales."""
        if self.size * self.factors[0].width <= _TINY:
            matrices, bottoms = zip(*(factor.dense for factor in self.factors), strict=True)
            return reduce(mul, matrices), reduce(mul, bottoms)
        if not fits(needed := 64 * self.size**2):
            raise too_large(f"a dense solve of {self.size:,} ill-conditioned equations", needed)
        matrix, scales = self._integer_rows
        return matrix.dense[0], scales

    @cached_property
    def guess(self) -> FloatSolver:
        return float_solver(reduce(matmul, [factor.guess for factor in self.factors]), uses=8)


class _Transposed(System):
    """If B = DA has integer rows, then Aᵀx = b is Bᵀy = b with x = Dy.

    A row of Aᵀ mixes the denominators of many rows of A, and so would be far longer than a row of Bᵀ.
    """

    def __init__(self, system: System) -> None:
        super().__init__(system.matrix.T)
        self._system = system

    @cached_property
    def _scaled(self) -> tuple[System, Vector] | None:
        integers, scales = self._system._integer_rows
        largest = abs(integers.entries).maxima(integers.starts).tops
        bits = np.array([top.bit_length() for top in largest])
        if bits.max() > 2 * bits.mean() + 16:
            return None
        # Floats need the columns of Bᵀ to be of one size.
        padding = Vector(1 << (bits.max() - bits).astype(object))
        system = System((integers * padding).T)
        system._denominators = self._system._denominators
        return system, padding * scales

    def step(self, guess: Floats, exponent: int) -> tuple[Vector, Vector]:
        if self._scaled is None:
            return super().step(guess, exponent)
        system, scales = self._scaled
        sizes, shift = scales.floats()
        vector, image = system.step(guess / sizes, exponent - shift)
        return vector * scales, image

    def solve(self, target: Vector) -> Vector:
        if self._scaled is None or not target.rational:
            return super().solve(target)
        system, scales = self._scaled
        return system.solve(target) * scales


class _Peeling:
    """A system that substitution solves, in this order, once the `core` of other unknowns is known."""

    def __init__(self, matrix: Matrix, order: list[int]) -> None:
        self.equations = Substitution(matrix, matrix.rows, unit=0, weight=-1)
        self.steps = [(unknown, (unknown,)) for unknown in order]
        self.core = core = (positions(np.array(order), matrix.width) < 0).nonzero()[0]
        if len(core):
            self.system = System(matrix.take(core).relabelled(positions(core, matrix.width), len(core)))

    def solve(self, target: Vector) -> Vector | None:
        scaled = (target * self.equations.scales).reduced().flattened()
        totals, values, bottom = scaled.tops.tolist(), [0] * len(target), 1
        if (factor := self.equations.denominator(self.steps, totals, len(target))) is None:
            return None
        if len(self.core):
            known = self.system.solve(target[self.core] * scaled.bottom)
            values, bottom = (known * factor).placed(self.core, len(target)).tops.tolist(), known.bottom
        self.equations.sweep(self.steps, totals, values, narrow(bottom * factor))
        return Vector(objects(values), narrow(bottom * factor * scaled.bottom))


class Approximation:
    """A solution of a system that improves on demand, and ends exact.

    `residual` is always exactly b − A·`solution`; callers turn it into a bound on the error. Small systems,
    and those over a larger field, are exact from the start.
    """

    def __init__(self, system: System, target: Vector) -> None:
        self.system, self.solution, self.residual = system, Vector.zeros(system.size), target
        self._target, self._steps = target, 0
        self.refine()

    @property
    def exact(self) -> bool:
        return self.residual.is_zero()

    def refine(self) -> None:
        """About double the number of correct digits."""
        system = self.system
        if system.rational and self._target.rational and self._worth_guessing():
            try:
                with np.errstate(all="ignore"):
                    for _ in range(max(self._steps, 1)):
                        self._step()
                return
            except Stalled:
                pass
        self.solution, self.residual = system.solve(self._target), Vector.zeros(system.size)

    def _worth_guessing(self) -> bool:
        """Past some number of steps, the exact solution costs no more than going on."""
        return self.system.size > SMALL and self._steps < self.system.size / 32

    def _step(self) -> None:
        if self.exact:
            return
        wanted, exponent = self.residual.floats()
        guess = self.system.guess(wanted)
        if not np.isfinite(guess).all():
            raise Stalled
        step, image = self.system.step(guess, exponent)
        residual = self.residual - image
        if 256 * residual.bound() > self.residual.bound():
            raise Stalled
        self.solution, self.residual, self._steps = self.solution + step, residual, self._steps + 1

    def try_short(self, radius: Scalar) -> None:
        """Become exact if the solution, known to lie within `radius`, is made of short fractions."""
        guess = short_fractions(self.solution, radius)
        if guess is not None and self.system.apply(guess) == self._target:
            self.solution, self.residual = guess, Vector.zeros(self.system.size)

"""Square nonsingular linear systems over any field: solved exactly, or to as many digits as needed."""

from functools import cached_property, reduce
from operator import matmul

import numpy as np
from flint import fmpz_mat

from exactirl import progress
from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.memory import fits, too_large
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.guesses import FloatSolver, Stalled, float_solver
from exactirl.algebra.solving.lifting import Lifting
from exactirl.algebra.solving.reconstruction import short_fractions
from exactirl.algebra.solving.triangular import Triangular
from exactirl.algebra.vectors import Integer, Objects, Vector, narrow, objects


class System:
    """The equations A·x = b, where A is the product of `factors`. Work on A is shared among targets b.

    >>> System(Matrix.of([{0: 2, 1: 1}, {1: 3}], width=2)).solve(Vector.of([1, 1]))
    Vector([1/3, 1/3])
    """

    def __init__(self, *factors: Matrix) -> None:
        self.factors = factors
        self.size = factors[0].height
        self.rational = all(factor.entries.rational for factor in factors)

    @cached_property
    def matrix(self) -> Matrix:
        return reduce(matmul, self.factors)

    @cached_property
    def T(self) -> "System":
        return System(self.matrix.T)

    def apply(self, vector: Vector) -> Vector:
        """Return A·x without forming A."""
        for factor in reversed(self.factors):
            vector = factor @ vector
        return vector

    def solve(self, target: Vector) -> Vector:
        """Return the exact solution."""
        if target.is_zero():
            return Vector.zeros(self.size)
        if not (self.rational and target.rational):
            from exactirl.algebra.solving.resolvent import solve_symbolic

            return Vector.of(solve_symbolic(self.matrix.dicts(), [list(target)])[0])
        scaled = target * self._integer_rows[1]
        scaled = scaled.reduced().flattened() if self.size > SMALL or scaled.local is not None else scaled
        return self._solve_integers(scaled.tops) / scaled.bottom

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
    def _triangular(self) -> Triangular | None:
        return Triangular.of(self._integer_rows[0])

    @cached_property
    def _lifting(self) -> Lifting:
        return Lifting(self._integer_rows[0])

    def _solve_integers(self, target: Objects) -> Vector:
        if self.size > SMALL:
            if self._triangular:
                return self._triangular.solve(target)
            try:
                with np.errstate(all="ignore"):
                    return self._lifting.solve(target)
            except Stalled:
                progress.report(f"solving {self.size:,} equations exactly, with no help from floats")
        tops, bottom = self._dense.solve(fmpz_mat(self.size, 1, target.tolist())).numer_denom()
        return Vector(objects([narrow(top) for top in tops.entries()]), narrow(bottom))

    @cached_property
    def _dense(self) -> fmpz_mat:
        matrix = self._integer_rows[0]
        if not fits(needed := 64 * self.size**2):
            raise too_large(f"a dense solve of {self.size:,} ill-conditioned equations", needed)
        dense = np.zeros(matrix.shape, dtype=object)
        dense[matrix.rows, matrix.columns] = matrix.entries.tops
        return fmpz_mat(dense.tolist())

    @cached_property
    def guess(self) -> FloatSolver:
        return float_solver(reduce(matmul, [factor.guess for factor in self.factors]), uses=8)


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
        step = Vector.near(guess, exponent)
        residual = self.residual - self.system.apply(step)
        if 256 * residual.bound() > self.residual.bound():
            raise Stalled
        self.solution, self.residual, self._steps = self.solution + step, residual, self._steps + 1

    def try_short(self, radius: Scalar) -> None:
        """Become exact if the solution, known to lie within `radius`, is made of short fractions."""
        guess = short_fractions(self.solution, radius)
        if guess is not None and self.system.apply(guess) == self._target:
            self.solution, self.residual = guess, Vector.zeros(self.system.size)

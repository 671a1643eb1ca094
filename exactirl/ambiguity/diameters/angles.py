"""The widest angle between the spans of two sets of generators, exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import arb, fmpq, fmpq_mat, fmpq_poly

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Scalar, sign
from exactirl.algebra.symbolic.number_fields import value_at
from exactirl.algebra.symbolic.roots import Algebraic, Point, real_roots


class ObtuseChord(Real):
    """The number √((1 + √μ)/2), for an irrational algebraic μ = cos² θ."""

    def __init__(self, square: Algebraic) -> None:
        self.square = square

    def ball(self) -> arb:
        return ((1 + self.square.ball().sqrt()) / 2).sqrt()

    def compare(self, other: Real | fmpq) -> int:
        return self.square.compare(other.square) if isinstance(other, ObtuseChord) else super().compare(other)

    def __str__(self) -> str:
        return f"sqrt((1 + sqrt({self.square}))/2)"


@dataclass(frozen=True, eq=False)
class Angle:
    """The widest angle θ between the spans of two disjoint sets of generators, I and J."""

    gram: list[list[fmpq]]
    first: tuple[int, ...]
    second: tuple[int, ...]

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
        return fmpq_mat([[self.gram[i][j] for j in columns] for i in rows])

    @cached_property
    def opposite(self) -> fmpq_mat:
        """The map from x to the projection of −x on the span of J, in coefficients."""
        return -self.block(self.second, self.second).solve(self.block(self.second, self.first))

    @cached_property
    def round_trip(self) -> fmpq_mat:
        """T = G_II⁻¹ G_IJ G_JJ⁻¹ G_JI."""
        return -self.block(self.first, self.first).solve(self.block(self.first, self.second) * self.opposite)

    @cached_property
    def polynomial(self) -> fmpq_poly:
        return self.round_trip.charpoly()

    @cached_property
    def square(self) -> Point:
        """μ = cos² θ, the greatest eigenvalue of T."""
        return real_roots(self.polynomial.numer(), fmpq(-1), fmpq(1))[-1]

    @cached_property
    def coefficients(self) -> tuple[list[Scalar], list[Scalar]]:
        """Those of x and y, in ℚ(μ). They are 0 if μ is a repeated eigenvalue."""
        size = len(self.first)
        start = self.block(self.first, self.first).solve(fmpq_mat(size, 1, [1] * size))
        # Horner's rule for χ(T)/(T − μ), which kills every other eigenvector: one column for each power of μ.
        columns = [start]
        for power in range(size - 1, 0, -1):
            columns.append(self.round_trip * columns[-1] + start * self.polynomial[power])
        x = fmpq_mat([column.entries() for column in reversed(columns)]).transpose()

        def at_square(matrix: fmpq_mat) -> list[Scalar]:
            if isinstance(self.square, Algebraic):
                return [value_at(row, self.square) for row in matrix.tolist()]
            return [fmpq_poly(row)(self.square) for row in matrix.tolist()]

        return at_square(x), at_square(self.opposite * x)

    @property
    def feasible(self) -> bool:
        """Whether μ is simple, and x and y are positive combinations."""
        return all(sign(entry) > 0 for side in self.coefficients for entry in side)

    @property
    def obtuse(self) -> bool:
        """False only for two generators whose inner product is not negative; θ is then their own angle."""
        return len(self.first) + len(self.second) > 2 or self.gram[self.first[0]][self.second[0]] < 0

    @property
    def extremes(self) -> tuple[list[Scalar], list[Scalar]]:
        """The positive coefficients of x and y, for a feasible angle or one between two generators."""
        return self.coefficients if self.obtuse else ([fmpq(1)], [fmpq(1)])

    @cached_property
    def chord(self) -> Real:
        """√((1 − cos θ)/2)."""
        if isinstance(self.square, Algebraic):
            return ObtuseChord(self.square)
        return Chord(-self.square if self.obtuse else self.square)

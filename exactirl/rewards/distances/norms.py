"""The norms whose unit balls are polytopes: L1, L∞ and the range of J (Proposition 43).

Each is the greatest of finitely many linear functions, and `face(x)` is one that attains it at x.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

from flint import arb, ctx, fmpq

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.numbers.rationals import rational_root
from exactirl.algebra.numbers.reals import dyadic
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Reachable
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.optimality import optimal_choices

type Face = Callable[[Vector], Scalar]


class Norm(ABC):
    """A norm of vectors over the reachable choices."""

    @abstractmethod
    def face(self, vector: Vector) -> Face:
        """Return a linear function that is nowhere above the norm, and equals it at this vector."""

    def __call__(self, vector: Vector) -> Scalar:
        return self.face(vector)(vector)

    def face_at_root(self, first: Vector, second: Vector, square: fmpq) -> Face:
        """Return the face at first − √square·second.

        Along that line the norm is convex, with rational corners. So a face that attains it on both sides of
        an irrational point attains it there too, and some bracket is narrow enough to have one.
        """
        if (root := rational_root(square)) is not None:
            return self.face(first - second * root)
        bits = 64
        while True:
            with ctx.workprec(bits):
                ball = arb(square).sqrt()
                low, high = (first - second * dyadic(end) for end in (ball.lower(), ball.upper()))
            face = self.face(low)
            if face(high) == self(high):
                return face
            bits *= 2


class Sum(Norm):
    """Σ weight·|x|."""

    def __init__(self, weights: Vector) -> None:
        self.weights = weights

    def face(self, vector: Vector) -> Face:
        return (self.weights * Vector.integers(vector.signs())).__matmul__


class Peak(Norm):
    """max weight·|x|."""

    def __init__(self, weights: Vector) -> None:
        self.weights = weights

    def face(self, vector: Vector) -> Face:
        if vector.is_zero():
            return lambda other: fmpq(0)
        sizes = abs(vector) * self.weights
        place = int(sizes.flattened().tops.argmax())
        slope = self.weights[place] * (1 if vector[place] >= 0 else -1)
        return lambda other: slope * other[place]


class Range(Norm):
    """max J − min J. It is 0 on shapings, so it is a norm of canonical forms, whichever they are."""

    def __init__(self, part: Reachable) -> None:
        self.part = part

    def extremes(self, expected: Vector) -> tuple[Mask, Mask]:
        """Return the choices of the best policies, and those of the worst."""
        return optimal_choices(self.part.process, expected), optimal_choices(self.part.process, -expected)

    def occupancy(self, policy: Indices) -> Vector:
        """Return the occupancy measure of a deterministic policy."""
        return Chain(self.part.process, policy).occupancy(self.part.initial)

    def face(self, vector: Vector) -> Face:
        best, worst = (self.occupancy(self.part.process.best(mask)) for mask in self.extremes(vector))
        return lambda other: best @ other - worst @ other

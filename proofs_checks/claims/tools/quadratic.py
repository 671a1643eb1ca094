"""Lengths, angles and quadratic forms over ℚ, with no square roots."""

from collections.abc import Iterable
from random import Random

from flint import fmpq, fmpq_mat

from exactirl.algebra.numbers.rationals import simplest_between
from exactirl.algebra.scalars import Scalar


def dot(x: Iterable[Scalar], y: Iterable[Scalar]) -> Scalar:
    return sum((a * b for a, b in zip(x, y, strict=True)), fmpq(0))


def signed_square(x: Scalar) -> Scalar:
    """Return x·|x|, which orders numbers as x does."""
    return x * abs(x)


def identity(size: int) -> fmpq_mat:
    return fmpq_mat([[int(i == j) for j in range(size)] for i in range(size)])


def positive_semidefinite(matrix: fmpq_mat) -> bool:
    """Decide for a symmetric M whether M ⪰ 0: then, and only then, no coefficient of det(xI + M) is negative.

    >>> positive_semidefinite(fmpq_mat([[1, 1], [1, 1]])), positive_semidefinite(fmpq_mat([[1, 2], [2, 1]]))
    (True, False)
    """
    return all(coefficient >= 0 for coefficient in (-matrix).charpoly().coeffs())


def eigenvalue_bounds(gram: fmpq_mat) -> tuple[fmpq, fmpq]:
    """Enclose the eigenvalues of a positive definite matrix, to within a fifth at either end.

    >>> eigenvalue_bounds(fmpq_mat([[5, 0], [0, 5]]))[0] <= 5
    True
    """
    if not positive_semidefinite(gram) or not gram.det():
        raise ValueError("the matrix is not positive definite")
    one = identity(gram.nrows())
    low = high = max(gram[i, i] for i in range(gram.nrows()))
    while not positive_semidefinite(gram - low * one):
        low = simplest_between(low * 4 / 5, low * 9 / 10)
    while not positive_semidefinite(high * one - gram):
        high = simplest_between(high * 11 / 10, high * 6 / 5)
    return low, high


def unit_vector(random: Random, size: int) -> list[fmpq]:
    """Return a rational point of the unit sphere, by stereographic projection."""
    point = [fmpq(random.randint(-6, 6), random.randint(1, 4)) for _ in range(size - 1)]
    square = dot(point, point)
    return [x / (square + 1) for x in (*(2 * x for x in point), square - 1)]

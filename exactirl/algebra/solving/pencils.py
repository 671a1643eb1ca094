"""Systems (tS − W)x = b over ℤ[t], where S is a positive diagonal matrix and W a sparse one of integers.

Each row keeps its own scale. One scale for all would make the coefficients up to N times longer.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from math import prod

import numpy as np
from flint import fmpz, fmpz_poly, nmod_mat

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Objects, Vector


@cache
def _prime_below(bound: int) -> int:
    return next(k for k in range(bound - 1, 1, -1) if fmpz(k).is_prime())


def determinant(scales: Objects, matrix: Matrix) -> fmpz_poly:
    """Return det(tS − W), from the characteristic polynomial of S⁻¹W modulo enough primes.

    >>> determinant(np.array([2, 3], dtype=object), Matrix.of([{1: 1}, {0: 5}], width=2))
    6*x^2 + (-5)
    """
    size, lead = matrix.height, int(prod(scales))
    # No coefficient exceeds the product of the rows' absolute sums.
    bound = 2 * prod(scales + abs(matrix.entries).sums(matrix.starts).tops)
    found, modulus, prime = fmpz_poly(), 1, 1 << 60
    while modulus <= bound:
        if not lead % (prime := _prime_below(prime)):
            continue
        progress.report(f"expanding a determinant: {modulus.bit_length():,} of {bound.bit_length():,} bits")
        image, inverses = nmod_mat(size, size, prime), [pow(int(scale), -1, prime) for scale in scales]
        for i, j, entry in zip(matrix.rows.data, matrix.columns.data, matrix.entries.tops, strict=True):
            image[i, j] = entry * inverses[i]
        known = image.charpoly() * lead
        step = (known - type(known)(found, prime)) * pow(modulus, -1, prime)
        found, modulus = found + fmpz_poly(list(map(int, step.coeffs()))) * modulus, modulus * prime
    return fmpz_poly([c - modulus if 2 * c > modulus else c for c in found.coeffs()])


def divided(scales: Objects, matrix: Matrix, sides: Sequence[fmpz_poly]) -> list[fmpz_poly]:
    """Return the x with (tS − W)x = b, which must lie in ℤ[t]. From the top down, Sxₖ₋₁ = Wxₖ + bₖ."""
    table = np.empty((max(map(len, sides)) + 1, len(sides)), dtype=object)
    table.fill(fmpz(0))
    for i, side in enumerate(sides):
        table[: len(side), i] = side.coeffs()
    for k in range(len(table) - 2, 0, -1):
        table[k] = (table[k] + (matrix @ Vector(table[k + 1])).tops) // scales
    return list(map(fmpz_poly, table[1:].T.tolist()))


def blocks(successors: Sequence[Sequence[int]], sources: Iterator[int]) -> list[list[int]]:
    """Return the strong components that the sources reach, each after all that it reaches (Tarjan).

    >>> blocks([[1], [0, 2], [], [0]], iter([0]))
    [[2], [0, 1]]
    """
    found: list[list[int]] = []
    stack: list[int] = []
    lowest: dict[int, int] = {-1: -1}
    path = [(-1, -1, sources)]
    while path:
        node, place, rest = path[-1]
        for other in rest:
            if other not in lowest:
                lowest[other] = len(stack)
                path.append((other, len(stack), iter(successors[other])))
                stack.append(other)
                break
            lowest[node] = min(lowest[node], lowest[other])
        else:
            path.pop()
            if path and lowest[node] == place:
                found.append(stack[place:])
                lowest |= dict.fromkeys(stack[place:], len(successors))
                del stack[place:]
            elif path:
                lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
    return found

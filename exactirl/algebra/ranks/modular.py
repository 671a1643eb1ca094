"""A rational matrix reduced modulo a prime: a lower bound on its rank, and a guide to its kernel."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile
from math import isqrt

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from exactirl import progress
from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.fronts import FEWER_UNKNOWNS, PRIMES_BELOW, Elimination
from exactirl.algebra.solving.systems import System
from exactirl.algebra.vectors import Vector
from exactirl.errors import Undecided

MAX_DENSE = 4_000
"""The most equations that are solved densely, as they are for more than a few columns."""

_FEW, _MODULI = 16, 3


def primes(below: int = PRIMES_BELOW) -> Iterator[int]:
    """Yield the odd primes below a number, from the top."""
    return (n for n in range(below - 1, 2, -1) if fmpz(n).is_prime())


class Reduction:
    """The `pivots` are columns that are independent modulo the prime, and so over ℚ."""

    def __init__(self, matrix: Matrix, prime: int) -> None:
        self.matrix = matrix.integer_rows[0]
        self.prime, self._found = prime, Elimination(self.matrix, prime)
        self.pivots, self._free = self._found.pivots, self._found.free

    def kernel(self) -> Matrix | None:
        """Return an exact kernel vector for each other column, or None if the rank over ℚ is greater."""
        for basis in chain(self._short(), self._solved()):
            if not len((self.matrix @ basis.T).columns):
                return basis
        return None

    def _short(self) -> Iterator[Matrix]:
        """Guess that the kernel is made of short fractions, from its residues modulo more and more primes."""
        residues, modulus = self._found.kernel(), self.prime
        for prime in islice(primes(self.prime), _MODULI):
            if (basis := _fractions(residues.T, modulus)) is not None:
                yield basis
            if modulus * prime >> 62:
                return
            if np.array_equal((other := Elimination(self.matrix, prime)).pivots, self.pivots):
                steps = (other.kernel() - residues) % prime * pow(modulus, -1, prime) % prime
                residues, modulus = residues + steps * modulus, modulus * prime

    def _solved(self) -> Iterator[Matrix]:
        """Solve for each other column, on rows where the pivots are independent."""
        if len(self._free) > _FEW and len(self.pivots) > MAX_DENSE:
            raise Undecided(
                f"this needs {len(self._free):,} exact solutions of {len(self.pivots):,} equations, and the "
                f"limit is {MAX_DENSE:,} equations. {FEWER_UNKNOWNS}"
            )
        rows = Reduction(self.matrix.T.take(self.pivots), self.prime).pivots
        columns, pivots = self.matrix.take(rows).T, self.pivots.tolist()
        square, targets = columns.take(self.pivots).T, columns.take(self._free)
        if targets.height <= _FEW:
            system = System(square)
            solutions = [system.solve(Vector.sparse(len(rows), target)) for target in targets.dicts()]
        else:
            progress.report(f"solving {len(rows):,} equations exactly, {targets.height:,} times")
            solutions = _dense(square).solve(_dense(targets.T)).transpose().tolist()
        weights = Matrix.of((dict(zip(pivots, each, strict=True)) for each in solutions), self.matrix.width)
        yield Matrix.selecting(self._free, self.matrix.width) - weights


def _dense(matrix: Matrix) -> fmpz_mat:
    dense = fmpz_mat(*matrix.shape)
    places = zip(matrix.rows.tolist(), matrix.columns.tolist(), strict=True)
    for place, top in zip(places, matrix.entries.tops.tolist(), strict=True):
        dense[place] = top
    return dense


def _fractions(residues: Indices, modulus: int) -> Matrix | None:
    """Return the matrix of short fractions with these residues, if there is one."""
    rows, columns = residues.nonzero()
    distinct, places = np.unique(residues[rows, columns] % modulus, return_inverse=True)
    found = list(takewhile(bool, (_fraction(int(residue), modulus) for residue in distinct)))
    if len(found) < len(distinct):
        return None
    return Matrix.at(rows, columns, Vector.of(found)[places], residues.shape)


def _fraction(residue: int, modulus: int) -> fmpq | None:
    """Return the fraction with this residue, if there is one far shorter than chance allows.

    >>> _fraction(-2 * pow(3, -1, 2**31 - 1) % (2**31 - 1), 2**31 - 1)
    -2/3
    """
    bound, (r0, r1), (t0, t1) = isqrt(modulus) >> 2, (modulus, residue), (0, 1)
    while r1 > bound:
        quotient = r0 // r1
        r0, r1, t0, t1 = r1, r0 - quotient * r1, t1, t0 - quotient * t1
    return fmpq(r1, t1) if abs(t1) <= bound else None

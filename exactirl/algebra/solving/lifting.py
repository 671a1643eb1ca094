"""Exact sparse solves by numeric-symbolic refinement (Wan, 2006).

Floats guess the next digit, in base 2ᵏ, of every unknown; the residual is updated in integers. When the
digits suggest fractions, those are multiplied back. Only that last check is trusted.
"""

import math
from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np
from flint import fmpz

from exactirl import progress
from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.memory import fits, too_large
from exactirl.algebra.solving.guesses import Stalled, float_solver
from exactirl.algebra.solving.reconstruction import Convergents, over_denominator, random_weights
from exactirl.algebra.solving.residuals import WORD_AND_FLOAT, InPieces, InWords
from exactirl.algebra.vectors import Floats, Objects, Vector, objects

_TRIAL_BYTES = 1 << 27
"""An answer that may not fit in memory is still tried this far, since it may be short."""

_SPARE = 512


class Lifting:
    """A nonsingular integer matrix, factored once in floats. Raises `Stalled` if that gives no digits."""

    def __init__(self, matrix: Matrix, denominators: list[fmpz]) -> None:
        """`denominators` holds the longest found so far, if any. Solutions mostly share it."""
        self.denominators = denominators
        self.matrix, tops, firsts = matrix, matrix.entries.tops, matrix.starts[:-1]
        norms = np.add.reduceat(np.abs(tops), firsts).tolist()
        self.row_bits = np.array([norm.bit_length() for norm in norms])
        self.determinant_bits = sum(math.log2(int(norm)) for norm in norms)
        self.floats = matrix.holding(_scaled(tops, self.row_bits[matrix.rows]))
        self.solver = float_solver(self.floats, uses=int(self.determinant_bits) // 20)
        probe = (random_weights(matrix.height) - 64.3) / 63.7
        error = np.abs(self.solver(self.floats @ probe) - probe).max()
        if not error < 2.0**-11:
            raise Stalled
        self.bits = min(int(-math.log2(error + 2.0**-60) - 3) // 8 * 8, 40)
        if self.row_bits.max() + 32 <= WORD_AND_FLOAT < self.row_bits.max() + self.bits:
            self.bits = 32

    def solve(self, target: Objects) -> Vector:
        """Return x with `matrix @ x == target`, for a target of integers."""
        while self.bits:
            try:
                return self._solve(target)
            except Stalled:
                self.bits -= 8
        raise Stalled

    def _solve(self, target: Objects) -> Vector:
        size, limbs = len(target), _split(target, self.bits)
        # By Hadamard's bound, this many digits determine the answer.
        enough = 2 * (len(limbs) + int(self.determinant_bits + 128) // self.bits) + 8
        needed = 16 * size * enough
        allowed = enough if fits(needed) else max(_TRIAL_BYTES // (8 * size), len(limbs) + 8)
        weights, convergents = random_weights(size), Convergents()
        error, spare, earlier = 4096 * int(weights.sum()), 160, self.denominators.copy()
        source, digits, mixture = self._digits(limbs), list[Indices](), 0
        while len(digits) < allowed:
            done = f"{len(digits) * self.bits:,} bits of at most {enough * self.bits:,}"
            progress.report(f"solving {size:,} equations exactly: {done}")
            fresh = [next(source) for _ in range(max(len(digits) // 12, len(limbs) + 3 - len(digits), 3))]
            digits += fresh
            block = np.array(fresh)
            # Two halves, so that the weighted sums stay within 64 bits.
            for high, low in zip(
                ((block >> 28) @ weights).tolist(), ((block & (1 << 28) - 1) @ weights).tolist(), strict=True
            ):
                mixture = (mixture << self.bits) + ((high << 28) + low)
            point = (len(digits) - len(limbs)) * self.bits
            denominator = convergents.denominator(mixture, point, error)
            if denominator is None and earlier and (excess := point - earlier[0].bit_length() - _SPARE) > 0:
                # With the denominator known but for a short factor, half the digits are enough.
                found = over_denominator(objects([mixture >> excess]), point - excess, error, earlier.pop())
                denominator = fmpz(found.bottom) if found else None
            if denominator is None:
                continue
            used = digits[: len(limbs) + (denominator.bit_length() + spare) // self.bits + 1]
            point = (len(used) - len(limbs)) * self.bits
            solution = over_denominator(_join(used, self.bits), point, 4096, denominator)
            if solution is not None and self.matrix @ solution == Vector(target):
                self.denominators[:] = [max([fmpz(solution.bottom), *self.denominators])]
                return solution
            spare *= 4
        if allowed < enough:
            raise too_large(f"the exact solution of {size:,} equations", needed)
        raise Stalled

    def _digits(self, limbs: Indices) -> Iterator[Indices]:
        """Yield the solution's digits, most significant first, bringing down one limb of the target each."""
        kept = (
            InWords(self.matrix, self.floats, self.row_bits, self.bits)
            if self.row_bits.max() + self.bits <= WORD_AND_FLOAT
            else InPieces(self.matrix, self.row_bits, self.bits)
        )
        base, unit = 2.0**self.bits, np.ldexp(1.0, -self.row_bits)
        residual: Floats = np.zeros(self.matrix.height)
        for limb in chain(limbs, repeat(None)):
            wanted = residual * base
            if limb is not None:
                wanted += limb * unit
            guess = np.rint(self.solver(wanted))
            if not guess.dot(guess) < 2.0**118:
                raise Stalled
            digit = guess.astype(np.int64)
            residual = kept.update(0 if limb is None else limb, digit, wanted)
            yield digit


def _scaled(integers: Objects, bits: Indices) -> Floats:
    """Return `integers / 2**bits` in floats."""
    excess = np.maximum(bits - 200, 0)
    return np.ldexp((integers >> excess if excess.any() else integers).astype(float), excess - bits)


def _split(integers: Objects, bits: int) -> Indices:
    """Return the signed digits of integers in base 2ᵇⁱᵗˢ: one row per place, most significant first."""
    sizes = np.abs(integers)
    count, width = sizes.max().bit_length() // bits + 1, bits // 8
    data = b"".join(int(size).to_bytes(count * width, "little") for size in sizes)
    padded = np.zeros((len(integers), count, 8), dtype=np.uint8)
    padded[:, :, :width] = np.frombuffer(data, np.uint8).reshape(len(integers), count, width)
    signs = np.where(integers < 0, -1, 1)
    return padded.view("<i8")[:, ::-1, 0].T * signs


def _join(digits: list[Indices], bits: int) -> Objects:
    """Return the integers with these digits, which may be negative or exceed the base."""
    places = np.empty((len(digits) + 64 // bits + 1, len(digits[0])), dtype="<i8")
    carry: Indices = np.zeros_like(digits[0])
    for place, digit in zip(places, chain(reversed(digits), repeat(carry)), strict=False):
        place[:] = carry + digit
        carry = place >> bits
    low_bytes = np.dtype({"names": ["low"], "formats": [f"V{bits // 8}"], "itemsize": 8})
    rows = np.ascontiguousarray(places.view(low_bytes)["low"].T)
    return objects([int.from_bytes(row.tobytes(), "little", signed=True) for row in rows])

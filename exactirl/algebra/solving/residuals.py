"""The residual of a refinement, r ← 2ᵏ·r + limb − A·digit, kept in machine words.

The residual is about as long as a row of A, although the terms that cancel in it are longer, so it is kept
modulo a power of two. An overflow could only spoil a guess: the solution is checked in the end.
"""

import numpy as np
lazy from scipy.sparse import csr_array

from exactirl.algebra.indices import Indices, owners, starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Floats

WORD_AND_FLOAT = 112
"""The bits of a row and a digit together that one word can serve, with a float for the part that wraps."""


class InWords:
    """One word for each row. `floats` is A with row i divided by 2 to the power `row_bits[i]`."""

    def __init__(self, matrix: Matrix, floats: Floats, row_bits: Indices, bits: int) -> None:
        self.words = matrix.holding((matrix.entries.tops & (1 << 64) - 1).astype(np.uint64).view(np.int64))
        self.floats, self.bits, self.unit = floats, bits, np.ldexp(1.0, -row_bits)
        self.residual = np.zeros(matrix.height, dtype=np.int64)
        self.period = self.unit * 2.0**64 if row_bits.max() > 58 else None

    def update(self, limb: Indices | int, digit: Indices, wanted: Floats) -> Floats:
        """Return the new residual, on the scale of `floats`."""
        self.residual = (self.residual << self.bits) + limb - self.words @ digit
        scaled = self.residual * self.unit
        if self.period is not None:  # floats tell how many times it has wrapped
            scaled += np.rint((wanted - self.floats @ digit - scaled) / self.period) * self.period
        return scaled


class InPieces:
    """Each row in as many 16-bit pieces as it needs, least significant first, with lazy carries."""

    def __init__(self, matrix: Matrix, row_bits: Indices, bits: int) -> None:
        lengths = np.maximum(row_bits // 16 + 2, 7)
        starts = starts_of(lengths)
        sizes = [int(size) for size in np.abs(matrix.entries.tops)]
        counts = [size.bit_length() // 16 + 1 for size in sizes]
        data = b"".join(size.to_bytes(2 * count, "little") for size, count in zip(sizes, counts, strict=True))
        entry = owners(firsts := starts_of(counts))
        places = starts[matrix.rows[entry]] + np.arange(len(entry)) - firsts[entry]
        values = np.frombuffer(data, "<u2") * matrix.entries.signs()[entry]
        self.pieces = csr_array((values, (places, matrix.columns[entry])), shape=(starts[-1], matrix.width))
        self.residual, self.firsts, self.bits = np.zeros(starts[-1], dtype=np.int64), starts[:-1], bits
        self.vacated = self.firsts + np.arange(bits // 16)[:, None]
        self.leading, self.unit = (
            starts[1:] - np.arange(1, 8)[:, None],
            np.ldexp(1.0, 16 * (lengths - 4) - row_bits),
        )

    def update(self, limb: Indices | int, digit: Indices, wanted: Floats) -> Floats:
        """Return the new residual, with row i divided by 2 to the power `row_bits[i]`."""
        residual = np.roll(self.residual, self.bits // 16) << self.bits % 16
        residual[self.vacated] = 0
        residual[self.firsts] += limb
        residual -= self.pieces @ digit
        for _ in range(2):
            carries = residual[:-1] >> 16
            carries[self.firsts[1:] - 1] = 0
            residual &= 0xFFFF
            residual[1:] += carries
        self.residual, leading = residual, residual[self.leading]
        return (_WHOLE @ leading[:4] + _FRACTION @ leading[4:]) * self.unit


_WHOLE = 1 << np.array([48, 32, 16, 0])
_FRACTION = 2.0 ** np.array([-16, -32, -48])

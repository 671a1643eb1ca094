"""The advantages of a policy as polynomials in the interest rate ρ = 1/γ − 1.

With X = γV, a policy's values solve ((1 + ρ)I − P)X = r, and an advantage is r + τX − (1 + ρ)X(s). The
discounts in (0, 1) are the positive ρ, so Descartes' rule applies to the coefficients as they stand.
Only the states that the wanted advantages depend on are solved, one strong component at a time.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from math import prod

import numpy as np
from flint import fmpz, fmpz_poly

from exactirl.algebra.indices import Indices, starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.solving import pencils
from exactirl.algebra.vectors import Objects, Vector, objects
from exactirl.mdp.model import Model

_GROWTH = fmpz_poly([1, 1])


class Advantages:
    """A model with rational transitions and rewards. Each choice's row is scaled to short integers."""

    def __init__(self, model: Model, expected: Vector) -> None:
        layout = model.layout
        whole, _ = model.transitions.integer_rows
        tops = whole.entries.tops // np.gcd.reduceat(whole.entries.tops, whole.starts[:-1])[whole.rows]
        scales = Vector(tops).sums(whole.starts)
        moves = Matrix(whole.starts, whole.columns, Vector(tops), whole.width)
        moves = moves.relabelled(layout.position, len(layout.live))
        columns, weights = moves.columns.tolist(), list(map(fmpz, moves.entries.tops))
        self.targets = [columns[start:end] for start, end in pairwise(moves.starts.tolist())]
        self._weights = [weights[start:end] for start, end in pairwise(moves.starts.tolist())]
        self._scales = list(map(fmpz, scales.tops))
        self._paid = list(map(fmpz, (expected * scales).reduced().flattened().tops))
        self.owner: list[int] = layout.position[layout.state_of].tolist()
        self._determinants: dict[tuple[int, ...], fmpz_poly] = {}

    def numerators(
        self, policy: Indices, choices: list[int], charge: Callable[[int, int], None]
    ) -> Iterable[tuple[int, fmpz_poly]]:
        """Yield each choice with its advantage, times a polynomial that is positive for all ρ > 0.

        First `charge` is told the estimated work and bytes.
        """
        taken, owner, targets = policy.tolist(), self.owner, self.targets
        sources = (*(owner[c], *targets[c]) for c in choices)
        blocks: list[tuple[int, ...]] = []
        below: list[set[int]] = []
        place: dict[int, int] = {}
        for states in pencils.blocks([targets[c] for c in taken], sources):
            block = tuple(sorted(taken[s] for s in states))
            lower = {place[j] for c in block for j in targets[c] if j in place}
            if lower or any(self._paid[c] for c in block):  # the other states are worth 0
                place |= dict.fromkeys(states, len(blocks))
                blocks.append(block)
                below.append(lower)
        charge(*self._cost(blocks, below, choices))
        bottoms: list[fmpz_poly] = []
        for block, lower in zip(blocks, below, strict=True):
            bottoms.append(self._determinant(block) * _lcm(bottoms[k] for k in lower))
        bottom = _lcm(bottoms[k] for k in set(range(len(blocks))).difference(*below))
        del bottoms
        tops: dict[int, fmpz_poly] = {}

        def gain(choice: int) -> fmpz_poly:
            """r + τX over the states that are solved so far."""
            total = bottom * self._paid[choice]
            for target, weight in zip(targets[choice], self._weights[choice], strict=True):
                if target in tops:
                    total += tops[target] if weight == 1 else tops[target] * weight
            return total

        for block in blocks:
            if len(block) == 1:
                tops[owner[block[0]]] = gain(block[0]) // self._determinant(block)
            else:
                solved = pencils.divided(*self._pencil(block), list(map(gain, block)))
                tops.update(zip((owner[c] for c in block), solved, strict=True))
        state, value = -1, bottom
        for choice in choices:
            if owner[choice] != state:
                value = tops.get(state := owner[choice], fmpz_poly()) * _GROWTH
            yield choice, gain(choice) - value * self._scales[choice]

    def _inner(self, block: tuple[int, ...]) -> list[dict[int, fmpz]]:
        """The moves of a component's choices that stay in it."""
        place = {self.owner[c]: k for k, c in enumerate(block)}
        pairs = (zip(self.targets[c], self._weights[c], strict=True) for c in block)
        return [{place[j]: weight for j, weight in row if j in place} for row in pairs]

    def _pencil(self, block: tuple[int, ...]) -> tuple[Objects, Matrix]:
        """Write a component's equations as ρS − W."""
        scales, rows = [self._scales[c] for c in block], self._inner(block)
        rows = [dict(sorted((row | {k: row.get(k, 0) - scales[k]}).items())) for k, row in enumerate(rows)]
        columns, entries = np.array([*row for row in rows]), objects([*row.values() for row in rows])
        return objects(scales), Matrix(starts_of(list(map(len, rows))), columns, Vector(entries), len(rows))

    def _determinant(self, block: tuple[int, ...]) -> fmpz_poly:
        if block not in self._determinants:
            if all(len(row) <= 1 for row in self._inner(block)):  # one cycle, or none
                around = prod(sum(row.values()) for row in self._inner(block))
                found = _GROWTH ** len(block) * prod(self._scales[c] for c in block) - around
            else:
                found = pencils.determinant(*self._pencil(block))
            self._determinants[block] = found
        return self._determinants[block]

    def _cost(
        self, blocks: list[tuple[int, ...]], below: list[set[int]], choices: list[int]
    ) -> tuple[int, int]:
        """Estimate the work, in words handled, from the degree and the digits along the longest path."""
        degrees, lengths, expanding = [0] * len(blocks), [0] * len(blocks), 0
        for k, (block, lower) in enumerate(zip(blocks, below, strict=True)):
            size, bits = len(block), sum(self._scales[c].bit_length() for c in block)
            degrees[k] = size + max(map(degrees.__getitem__, lower), default=0)
            lengths[k] = bits + max(map(lengths.__getitem__, lower), default=0)
            if size > 1 and block not in self._determinants and sum(map(len, self._inner(block))) > size:
                expanding += size**3 * (1 + bits // 60) // 8
        rows = [*block for block in blocks] + choices
        words = max(degrees, default=0) * (8 + max(lengths, default=0) // 64)
        return expanding + words * sum(2 + len(self.targets[c]) for c in rows), 8 * words * len(rows)


def _lcm(polynomials: Iterable[fmpz_poly]) -> fmpz_poly:
    found, *rest = sorted(polynomials, key=len, reverse=True) or [fmpz_poly(1)]
    for polynomial in rest:
        if found % polynomial:
            found *= polynomial // found.gcd(polynomial)
    return found


def in_discount(polynomial: fmpz_poly) -> fmpz_poly:
    """Return a polynomial in γ with the same signs on (0, 1), and no root at 0 or 1."""
    power = next(k for k in range(len(polynomial)) if polynomial[k])
    shifted = polynomial.right_shift(power)(fmpz_poly([-1, 1]))
    return fmpz_poly(shifted.coeffs()[::-1])

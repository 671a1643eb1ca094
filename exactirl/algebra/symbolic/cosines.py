"""The cosine of the angle between two vectors whose inner products depend on parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq
lazy from sympy import sqrt, sympify

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.scalars import Number, Scalar, public, sign
from exactirl.algebra.symbolic.functions import RationalFunction, quotient, substitute, unrecorded
from exactirl.algebra.symbolic.signs import ZERO


@dataclass(frozen=True, eq=False)
class Cosine:
    """The number `factor`/√`radicand`."""

    factor: Scalar
    radicand: Scalar = 1

    @classmethod
    def between(cls, first: Scalar, both: Scalar, second: Scalar) -> Cosine:
        """Make it from ⟨x, x⟩, ⟨x, y⟩ and ⟨y, y⟩. The caller records that x and y do not vanish.

        A zero vector gets the cosine that gives its distance, as in `Chord.between`.
        """
        with unrecorded():
            if not (first and second):
                return cls(fmpq(1, 2) if first or second else fmpq(1))
            if not both:
                return cls(fmpq(0))
            factor, radicand = both / first, second / first
        if not isinstance(radicand, RationalFunction):
            return cls(factor, radicand)
        parameters = radicand.parameters
        for polynomial, side in (radicand.top, 1), (radicand.bottom, -1):
            for part, power in polynomial.factor_squarefree()[1]:
                base, half = quotient(parameters, part, parameters.ring.constant(1)), side * int(power) // 2
                # A square leaves the root as |base|, so an odd power of it needs a sign.
                if half % 2 and len(parameters) > 1 and len(base.signs() - ZERO) > 1 and power == 1:
                    continue
                size = sign(base) * base if half % 2 else base
                with unrecorded():
                    factor, radicand = factor / size**half, radicand / base ** (2 * half)
        return cls(factor, radicand)

    @property
    def constant(self) -> bool:
        """Whether no parameter occurs."""
        return not any(isinstance(part, RationalFunction) for part in (self.factor, self.radicand))

    def _signed_square(self) -> Scalar:
        return self.factor * abs(self.factor) / self.radicand

    def substitute(self, values: Mapping[str, Scalar]) -> Cosine:
        """Put values in for the parameters."""
        return Cosine(*substitute((self.factor, self.radicand), values))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Cosine):
            return NotImplemented
        if self.constant and other.constant:
            return bool(self._signed_square() == other._signed_square())
        return (self.factor, self.radicand) == (other.factor, other.radicand)

    @cached_property
    def chord(self) -> Number:
        """The number √((1 − cos θ)/2), as users get it."""
        if self.constant and isinstance(square := self._signed_square(), fmpq):
            return Chord(square)
        factor, radicand = (sympify(public(part)) for part in (self.factor, self.radicand))
        side = -1 if factor.could_extract_minus_sign() else 1
        return sqrt((1 - side * (side * factor / sqrt(radicand))) / 2)

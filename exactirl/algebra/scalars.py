"""The scalars that every algorithm is written over: ℚ, and ordered fields that extend it."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpz

from exactirl.algebra.numbers.rationals import Rational

type Scalar = Any
"""An `fmpq` or a `FieldElement`. Integers mix with both."""

type Number = Any
"""What users get back: a `Rational`, a `Real`, or a SymPy expression."""

RATIONAL_TYPES = (fmpq, int, fmpz)


class FieldElement(ABC):
    """An element of an ordered field larger than ℚ.

    Subclasses add + − × ÷ and unary minus (mixing on either side with `int`, `fmpz` and `fmpq`), and
    `==`, `hash` and `bool` that agree with those of an equal rational. Equality is identity in the
    field; order is about values, so `sign` raises `Undecided` where it is not one thing.
    """

    __slots__ = ()

    @abstractmethod
    def sign(self) -> int:
        """Return −1, 0 or 1."""

    @abstractmethod
    def public(self) -> Number:
        """Return the number in the form that users get back."""

    def cleared(self, scalars: list[Scalar]) -> tuple[list[Scalar], Scalar]:
        """Take a factor out of some scalars of this field, so that what is left is cheaper to add."""
        return scalars, 1

    def __lt__(self: Any, other: Scalar) -> bool:
        return sign(self - other) < 0

    def __le__(self: Any, other: Scalar) -> bool:
        return sign(self - other) <= 0

    def __gt__(self: Any, other: Scalar) -> bool:
        return sign(self - other) > 0

    def __ge__(self: Any, other: Scalar) -> bool:
        return sign(self - other) >= 0

    def __abs__(self: Any) -> Scalar:
        return -self if self < 0 else self


def sign(scalar: Scalar) -> int:
    """Return −1, 0 or 1."""
    return scalar.sign() if isinstance(scalar, FieldElement) else (scalar > 0) - (scalar < 0)


def public(scalar: Scalar) -> Number:
    """Convert one of the engine's scalars for users. Any other value passes through."""
    if isinstance(scalar, RATIONAL_TYPES) or type(scalar) is Fraction:
        return Rational.of(scalar)
    return scalar.public() if isinstance(scalar, FieldElement) else scalar

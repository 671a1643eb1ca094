"""Intervals with exact ends in any ordered field. With radius 0, their arithmetic is the field's."""

from dataclasses import dataclass

from exactirl.algebra.scalars import Scalar, sign


@dataclass(frozen=True, slots=True)
class Interval:
    """The numbers within `radius` of `middle`.

    >>> (Interval(3, 1) * Interval(-2)).sign(), (Interval(3, 1) - Interval(2, 1)).sign()
    (-1, None)
    """

    middle: Scalar
    radius: Scalar = 0

    def __add__(self, other: Interval) -> Interval:
        return Interval(self.middle + other.middle, self.radius + other.radius)

    def __sub__(self, other: Interval) -> Interval:
        return Interval(self.middle - other.middle, self.radius + other.radius)

    def __mul__(self, other: Interval) -> Interval:
        if not (self.radius or other.radius):
            return Interval(self.middle * other.middle)
        spread = abs(self.middle) * other.radius + self.radius * (abs(other.middle) + other.radius)
        return Interval(self.middle * other.middle, spread)

    def excludes_zero(self) -> bool:
        return abs(self.middle) > self.radius if self.radius else bool(self.middle)

    def sign(self) -> int | None:
        """Return the sign that all the numbers share, or None."""
        return sign(self.middle) if not self.radius or self.excludes_zero() else None

"""Intervals of the real line with exact ends: the ranges of parameters, and the cells cut from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from exactirl.algebra.symbolic.roots import Point, between


@dataclass(frozen=True)
class Range:
    """The numbers between two ends. An end that is `None` is infinite, and open."""

    low: Point
    high: Point
    low_closed: bool = False
    high_closed: bool = False

    @classmethod
    def at(cls, point: Point) -> Range:
        """Return the range that holds one point."""
        return cls(point, point, True, True)

    @property
    def is_point(self) -> bool:
        """Whether the range holds exactly one number."""
        return self.low_closed and self.high_closed and self.low == self.high

    @property
    def is_empty(self) -> bool:
        """Whether the range holds no number."""
        return self.low is not None and self.high is not None and self.low >= self.high and not self.is_point

    def __contains__(self, point: Point) -> bool:
        above = self.low is None or (point >= self.low if self.low_closed else point > self.low)
        return above and (
            self.high is None or (point <= self.high if self.high_closed else point < self.high)
        )

    def __and__(self, other: Range) -> Range:
        low = max((each.low for each in (self, other) if each.low is not None), default=None)
        high = min((each.high for each in (self, other) if each.high is not None), default=None)
        return Range(low, high, *(end is not None and end in self and end in other for end in (low, high)))

    def sample(self) -> Point:
        """Return a short fraction inside, or the only point."""
        return self.low if self.is_point else between(self.low, self.high)

    def split(self, points: Iterable[Point] = ()) -> list[Range]:
        """Cut at increasing inner points. Every part is a single point or is open, and they come in order."""
        if self.is_point:
            return [self]
        parts = [Range.at(self.low)] * self.low_closed
        for low, high in pairwise([self.low, *points, self.high]):
            parts += Range(low, high), Range.at(high)
        return parts if self.high_closed else parts[:-1]

    def describe(self, name: str, write: Callable[[Point], str] = str) -> str:
        """Write the range as a statement about a variable, such as `0 < g <= 1/2`."""
        if self.is_point:
            return f"{name} = {write(self.low)}"
        if self.high is None:
            return f"any {name}" if self.low is None else f"{name} >{'=' * self.low_closed} {write(self.low)}"
        below = "" if self.low is None else f"{write(self.low)} <{'=' * self.low_closed} "
        return f"{below}{name} <{'=' * self.high_closed} {write(self.high)}"

    def __str__(self) -> str:
        low, high = "-oo" if self.low is None else self.low, "oo" if self.high is None else self.high
        return f"{'[' if self.low_closed else '('}{low}, {high}{']' if self.high_closed else ')'}"

"""Backward induction where every choice has one successor, so that a value is the return of one path."""

from typing import NamedTuple

import numpy as np

from exactirl.algebra.indices import Mask
from exactirl.algebra.memory import fits
from exactirl.algebra.vectors import Integer, Vector, narrow, objects
from exactirl.mdp.model import Model
from exactirl.mdp.solving.optimality import Optimum

_LONGEST = 6000
"""Bits of the denominator past which it pays to rule choices out in fixed point first."""


class Paths(NamedTuple):
    """Where paths are short, one exact sweep of all the choices gives the optimum."""

    found: Optimum

    @staticmethod
    def of(model: Model, expected: Vector, order: list[int]) -> Paths | None:
        """Solve a model of that kind. `order` has each state after its other successors."""
        layout, columns = model.layout, model.transitions.columns
        if len(columns) > layout.size or expected.local is not None:
            return None
        top, bottom = int(model.gamma.numerator), int(model.gamma.denominator)
        firsts, successors = layout.offsets.tolist(), columns.tolist()
        steps = _longest(order, firsts, successors, _LONGEST // bottom.bit_length())
        if steps is None or not fits(steps * bottom.bit_length() * layout.size // 4):
            return None
        staying = (columns == layout.state_of).nonzero()[0].tolist()
        unit = bottom**steps * (bottom - top if staying else 1)
        returns = (expected.tops * unit).tolist()
        for choice in staying:  # for ever, if at all
            returns[choice] = returns[choice] * bottom // (bottom - top)
        values: list[Integer] = [0] * len(order)
        discounted = values.copy()
        for state in order:
            best = None
            for choice in range(firsts[state], firsts[state + 1]):
                returns[choice] = total = returns[choice] + discounted[successors[choice]]
                if best is None or total > best:
                    best = total
            if best:
                values[state], discounted[state] = best, best * top // bottom
        tops = objects(values)
        optimal = np.equal(objects(returns), tops[layout.state_of])
        return Paths(Optimum(Vector(tops[layout.live], narrow(unit * expected.bottom)), optimal))

    def optimum(self) -> Optimum:
        return self.found

    def optimal(self) -> Mask:
        return self.found.optimal


def _longest(order: list[int], firsts: list[int], successors: list[int], most: int) -> int | None:
    """Return the steps of the longest path that never stays, or None if they pass `most`."""
    visited = [0] * len(order)
    for state in order:
        steps = 0
        for successor in successors[firsts[state] : firsts[state + 1]]:
            if visited[successor] > steps:
                steps = visited[successor]
        if steps > most:
            return None
        visited[state] = steps + 1
    return max(visited) - 1

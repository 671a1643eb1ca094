"""Follow the optimal actions as the discount rises: the parametric simplex method.

A policy stays optimal up to the first root of one of its advantages. There, policy iteration among the tied
choices, with signs taken just above the root, gives the next policy. Only the advantages that lead to a
changed state are worked out again. Each closes in on its next root only while no other may come sooner, so
that little but the breakpoints is ever factored.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from heapq import heapify, heappop, heappush

import numpy as np
from flint import fmpq, fmpz_poly

from exactirl import progress
from exactirl.algebra.indices import Mask
from exactirl.algebra.memory import fits
from exactirl.algebra.symbolic.cells import Cell
from exactirl.algebra.symbolic.ranges import Range
from exactirl.algebra.symbolic.roots import Point, between, grid_place, next_root, sign_changes
from exactirl.algebra.symbolic.signs import sign_above
from exactirl.algebra.vectors import Vector
from exactirl.errors import Undecided
from exactirl.mdp.model import Model
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.mdp.symbolic.interest import Advantages, in_discount

MAX_WORK = 10**10
"""Machine words that the polynomials of one sweep may go through."""

_REVIEW = 200
"""After this part of the limit, and now and then from there on, a sweep counts the breakpoints ahead."""

_FEW, _COUNTABLE = 16, 256
"""So few breakpoints are never declined, and more than so many are not worth counting."""

_Ahead = tuple[int, bool, int, Point, Iterator[tuple[int, Point]]]
"""The first step of the grid where an advantage may vanish, whether it does, its choice, root and search."""


class TooDense(Exception):
    """Dense polynomials are too long, but the cells may be few, and their formulas sparse or reducible."""


class Sweep:
    """The cells of the discount of a model whose transitions and `expected` rewards are rational."""

    def __init__(self, model: Model, expected: Vector) -> None:
        self._model, self._expected, self._advantages = model, expected, Advantages(model, expected)
        self._process = replace(model, gamma=fmpq(1, 2)).process
        self._users: list[list[int]] = [[] for _ in range(self._process.size)]
        for choice, targets in enumerate(self._advantages.targets):
            for state in {self._advantages.owner[choice], *targets}:
                self._users[state].append(choice)
        self._work, self._solves, self._passed, self._review = 0, 0, 0, MAX_WORK // _REVIEW

    def cells(self, part: Range) -> Iterator[Cell[Mask]]:
        """Cut an open interval where the optimal choices change, or give those of one point."""
        self._point, self._end, everything = part.low, part.high, np.ones(len(self._expected), dtype=bool)
        self._policy = self._process.best(self._optimal_at(between(part.low, fmpq(1))))
        self._optimal = everything.copy()
        self._queue: list[_Ahead] = []
        tied = self._settle(everything, set(range(len(everything))))
        if part.is_point:
            yield Cell(part, tied)
            return
        while (found := self._next()) and found[0] < part.high:
            (point, choices), tied = found, self._optimal.copy()
            yield Cell(Range(self._point, point), tied.copy())
            self._point, tied[choices] = point, True
            yield Cell(Range.at(point), tied)
            self._passed += 1
            self._settle(tied, set(choices))
        yield Cell(Range(self._point, part.high), self._optimal)

    def _optimal_at(self, discount: fmpq) -> Mask:
        return optimal_choices(replace(self._model, gamma=discount).process, self._expected)

    def _settle(self, candidates: Mask, stale: set[int]) -> Mask:
        """Make the policy optimal just above the point, and return which choices are optimal at it."""
        progress.report(f"solving above the discount {float(self._point):.6g}")
        policy, owner, tied = self._policy, self._advantages.owner, candidates.copy()
        changed, rising = set(stale), dict[int, tuple[fmpz_poly, int]]()
        while stale:
            switches, wanted = dict[int, int](), sorted(stale.difference(policy.tolist()))
            for choice, top in self._advantages.numerators(policy, wanted, self._charge):
                self._optimal[choice], changes = not top, sign_changes(top)
                rising.pop(choice, None)
                if not top:
                    continue
                # Most have no root, or one at which they fall. The leading term rules near γ = 0.
                first = 1 if top.leading_coefficient() > 0 else -1
                spent, side, tied[choice] = changes == (first > 0), first if candidates[choice] else -1, False
                if (unknown := candidates[choice] and changes and self._point > 0) or not spent:
                    top = in_discount(top)
                if unknown:
                    side, tied[choice] = sign_above(top, self._point)
                if side > 0:
                    switches[owner[choice]] = choice
                elif not spent:
                    rising[choice] = top, changes
            policy[list(switches)] = list(switches.values())
            changed |= (stale := self._leading_to(list(switches)))
        tied[policy] = self._optimal[policy] = True
        self._queue = [entry for entry in self._queue if entry[2] not in changed]
        start = grid_place(self._point)
        for choice, (top, changes) in rising.items():
            self._queue.append((start, False, choice, None, next_root(top, changes, self._point, start)))
        heapify(self._queue)
        return tied | self._optimal

    def _leading_to(self, states: list[int]) -> set[int]:
        """Return the choices whose advantages depend on what the policy does in these states."""
        found, seen, taken = set[int](), set(states), self._policy.tolist()
        for state in states:
            found.update(self._users[state])
            for choice in self._users[state]:
                if taken[earlier := self._advantages.owner[choice]] == choice and earlier not in seen:
                    seen.add(earlier)
                    states.append(earlier)
        return found

    def _next(self) -> tuple[Point, list[int]] | None:
        """Return the least root above the point, and the choices whose advantages vanish there."""
        queue, close = self._queue, list[_Ahead]()
        while queue and (not close or queue[0][0] == close[0][0]):
            _, exact, choice, _, steps = entry = heappop(queue)
            if exact:
                close.append(entry)
            elif step := next(steps, None):
                heappush(queue, (step[0], step[1] is not None, choice, step[1], steps))
        if not close:
            return None
        queue += close
        least = min(entry[3] for entry in close)
        return least, [entry[2] for entry in close if entry[3] == least]

    def _charge(self, work: int, memory: int) -> None:
        self._work, self._solves = self._work + work, self._solves + 1
        too_dense = work > MAX_WORK // _FEW or not fits(memory)
        if self._work > self._review or too_dense:
            self._review = min(2 * self._work, self._work + MAX_WORK // _FEW)
            affordable = max((MAX_WORK - self._work) * self._solves // self._work, _FEW)
            if affordable <= _COUNTABLE and self._changes_more_often_than(affordable):
                raise Undecided(
                    f"the optimal actions of these {self._process.size:,} states change too often, at roots "
                    "of too high a degree; solve at single discounts (solve --discount, or --set)"
                )
        # With next to no breakpoints, the sweep saves less than formulas in lowest terms may.
        lone = self._passed <= 2 and work > MAX_WORK // _REVIEW
        if too_dense or (lone and not self._changes_more_often_than(2)):
            raise TooDense

    def _changes_more_often_than(self, count: int) -> bool:
        """Tell whether bisection at rational discounts finds so many breakpoints in what is left."""
        low, high = (
            fmpq(round(1024 * float(end)) + k, 1024) for end, k in ((self._point, 1), (self._end, -1))
        )
        if low >= high:
            return False
        first, last = map(self._optimal_at, (low, high))
        if np.count_nonzero(first != last) <= count:
            return False
        gaps = deque([(low, first, high, last)])
        for _ in range(2 * count):
            if len(gaps) > count:
                break
            progress.report(f"counting breakpoints: {len(gaps):,} so far")
            low, first, high, last = gaps.popleft()
            at = self._optimal_at(middle := between((2 * low + high) / 3, (low + 2 * high) / 3))
            gaps += (g for g in ((low, first, middle, at), (middle, at, high, last)) if (g[1] != g[3]).any())
        return len(gaps) > count

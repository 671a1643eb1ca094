"""The widest angle within a family of simplicial cones, exactly, from their generators' Gram matrix.

docs/appendix/optimal-policy-diameter.md proves the formula (Theorem 2) and the pruning (Lemma 3).
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from exactirl import progress
from exactirl.algebra import copositive
from exactirl.algebra.copositive import Integers
from exactirl.algebra.indices import Indices, owners
from exactirl.algebra.numbers.reals import dyadic
from exactirl.algebra.symbolic.roots import Algebraic
from exactirl.algebra.vectors import Floats
from exactirl.ambiguity.diameters import cone_guesses
from exactirl.ambiguity.diameters.angles import Angle

MAX_GENERATORS = 40
MAX_WORK = 20_000_000
"""The matrix entries that a search may test. An exact eigenvalue counts as `_EXACT` times its matrix."""

_REVIEW, _SAMPLED, _HOPELESS = 40, 32, 10
"""After 1/40 of the limit, a search is sampled at 32 nodes a level, and ends if it needs 10 limits."""

_EXACT = 20
_BATCH = 1 << 18
ABSENT, FIRST, SECOND, OPEN = range(4)


class _Nodes(NamedTuple):
    """Nodes of the search. Each has a row of its cone's generators, and a row of their labels."""

    generators: Indices
    labels: Any

    def at(self, which: Any) -> _Nodes:
        return _Nodes(self.generators[which], self.labels[which])


class OutOfWork(Exception):
    """The search has used up `MAX_WORK`, or is all but sure to."""


class Cones:
    """The cones that leave out one generator of each group in `starts`; with no groups, there is one."""

    def __init__(self, gram: list[list[fmpq]], starts: Indices) -> None:
        self.gram, self.starts, self.work = gram, starts, 0
        self.size = len(gram) - len(starts) + 1
        self.improved: Angle | None = None
        """The widest angle that a search has found beyond the guess, even if it then ran out of work."""
        self.count = prod(np.diff(starts).tolist())
        self._bits = copositive.precision(self.size)
        # Each generator is scaled to a length of just under 1; `_scaled` is the floor of 2^bits·G.
        with ctx.workprec(64):
            self.scales = [dyadic(arb(row[i]).rsqrt().lower()) for i, row in enumerate(gram)]
        unit = [
            [x * a * b for x, b in zip(row, self.scales, strict=True)]
            for row, a in zip(gram, self.scales, strict=True)
        ]
        self.floats: Floats = np.array([[float(x) for x in row] for row in unit])
        self._scaled = np.array([[int((x * 2**self._bits).floor()) for x in row] for row in unit])

    def widest_generators(self) -> Angle:
        """Return the widest angle between two generators of one cone."""
        group, lengths, gram = owners(self.starts).tolist(), np.diff(self.starts), self.gram
        pairs = combinations(range(len(gram)), 2)
        together = (
            p for p in pairs if not (group and group[p[0]] == group[p[1]] and lengths[group[p[0]]] == 2)
        )
        i, j = min(
            together, key=lambda p: (x := gram[p[0]][p[1]]) * abs(x) / (gram[p[0]][p[0]] * gram[p[1]][p[1]])
        )
        return Angle(gram, (i,), (j,))

    def widest(self, guess: cone_guesses.Guess) -> Angle | None:
        """Return the widest angle in any of the cones, or None past the limits."""
        best = self.widest_generators()
        if not best.obtuse:
            return best
        if self.size > MAX_GENERATORS or self.count * self.size**2 > MAX_WORK:
            return None
        try:
            best = self._better(best, guess.difference) or best
            while wider := self._search(best):
                # Pruning holds for one threshold only, so the search starts again.
                hint = np.zeros(len(self.gram))
                hint[list(wider.first)], hint[list(wider.second)] = 1, -1
                climbed = cone_guesses.within(self.floats, self.omitted(wider), hint)
                best = self.improved = self._better(wider, climbed.difference) or wider
        except OutOfWork:
            return None
        return best

    def omitted(self, angle: Angle) -> Indices:
        """Return what a cone that holds an angle's generators leaves out."""
        used = {*angle.first, *angle.second}
        groups = map(range, self.starts[:-1], self.starts[1:], strict=True)
        return np.array([next(i for i in group if i not in used) for group in groups], dtype=np.int64)

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise OutOfWork

    def _angle(self, first: Indices, second: Indices) -> Angle:
        self._spend(_EXACT * (len(first) + len(second)) ** 2)
        return Angle(self.gram, *sorted((tuple(first.tolist()), tuple(second.tolist())), key=len))

    def _better(self, best: Angle, difference: Floats) -> Angle | None:
        angle = self._angle(np.flatnonzero(difference > 1e-9), np.flatnonzero(difference < -1e-9))
        return angle if angle.first and angle.square > best.square and angle.feasible else None

    def _roots(self) -> Indices:
        """Return the generators of each cone."""
        omitted = np.array(
            list(product(*map(range, self.starts[:-1], self.starts[1:], strict=True))), dtype=np.int64
        )
        kept = np.ones((self.count, len(self.gram)), dtype=bool)
        np.put_along_axis(kept, omitted, False, axis=1)
        return np.nonzero(kept)[1].reshape(self.count, self.size)

    def _tables(self, threshold: int) -> tuple[Integers, Integers]:
        """Bound A's entries from below and above, for σ within 2 of `threshold`/2^bits.

        A has G where two generators are on different sides, and σG where they are on one side.
        """
        apart, together = self._scaled, self._scaled * threshold >> self._bits
        lower = [0 * apart, together - 3, apart, np.minimum(apart, together - 3)]
        upper = [0 * apart, together + 4, apart + 1, np.maximum(apart + 1, together + 4)]
        return np.stack(lower), np.stack(upper)

    def _matrices(self, table: Integers, generators: Indices, labels: Any) -> Integers:
        kinds = _KINDS[labels[:, :, None], labels[:, None, :]]
        matrices, diagonal = (
            table[kinds, generators[:, :, None], generators[:, None, :]],
            np.arange(self.size),
        )
        own = table[1, generators, generators]
        matrices[:, diagonal, diagonal] = np.where(labels == ABSENT, 1 << self._bits, own)
        return matrices

    def cosine_bound(self) -> fmpq:
        """Return a σ such that no cosine is below −σ, without any branching."""
        generators, (low, high) = self._roots(), (0, 1 << self._bits)
        labels = np.full(generators.shape, OPEN)
        while high - low > 1 + ((1 << self._bits) - high >> 8):
            middle = (low + high) // 2
            proved = copositive.copositive(self._matrices(self._tables(middle)[0], generators, labels))
            low, high = (low, middle) if proved.all() else (middle, high)
        return fmpq(high, 1 << self._bits)

    def _search(self, best: Angle) -> Angle | None:
        """Return a feasible angle that is wider than `best`, or prove that there is none."""
        with ctx.workprec(128):
            square = best.square.ball() if isinstance(best.square, Algebraic) else arb(best.square)
            threshold = int(dyadic((square.nonnegative_part().sqrt() * 2**self._bits).mid()).floor())
        branch, roots = partial(self._branch, best, self._tables(threshold)), self._roots()
        start = _Nodes(roots, np.full(roots.shape, OPEN, dtype=np.int8))
        pending, seen, most = [start], set[bytes](), _BATCH // self.size**2
        review = self.work + MAX_WORK // _REVIEW
        while pending:
            if self.work > review:
                review = MAX_WORK
                if wider := self._sample(branch, start):
                    return wider
            if len((nodes := pending.pop()).labels) > most:
                pending.append(nodes.at(slice(most, None)))
            if isinstance(found := branch(nodes.at(slice(most)), seen), Angle):
                return found
            pending += [found] * bool(len(found.labels))
        return None

    def _sample(self, branch: Callable[..., Angle | _Nodes], nodes: _Nodes) -> Angle | None:
        """Give up if a random part of the search shows that the whole is far past the limit (Knuth, 1975).

        This can only turn an exact answer into bounds. A wider angle that turns up on the way is returned.
        """
        random, seen, weight, estimate = np.random.default_rng(0), set[bytes](), 1.0, 0.0
        while count := len(nodes.labels):
            estimate += weight * count * self.size**2
            if estimate > _HOPELESS * MAX_WORK:
                raise OutOfWork
            weight *= count / min(count, _SAMPLED)
            if isinstance(found := branch(nodes.at(random.permutation(count)[:_SAMPLED]), seen), Angle):
                return found
            nodes = found
        return None

    def _branch(
        self, best: Angle, tables: tuple[Integers, Integers], nodes: _Nodes, seen: set[bytes]
    ) -> Angle | _Nodes:
        """Return a wider angle that one of the nodes has, or else the children of those that remain."""
        self._spend(nodes.labels.size * self.size)
        progress.report(f"pruning cones: {100 * self.work // MAX_WORK}% of the limit")
        least = self._matrices(tables[0], *nodes)
        alive = ~copositive.copositive(least)
        generators, labels = nodes.at(alive)
        w, descends = copositive.descents(least[alive], self._matrices(tables[1], generators, labels))
        drops, whole = (w > 0) & (labels != ABSENT), (labels != OPEN).all(axis=1)
        descends &= drops.any(axis=1) & (whole | (drops.sum(axis=1) <= 2))
        for node in np.flatnonzero(whole & ~descends):
            angle = self._angle(*(generators[node][labels[node] == side] for side in (FIRST, SECOND)))
            if angle.first and angle.polynomial != best.polynomial and angle.square > best.square:
                if angle.feasible:
                    return angle
                descends[node], drops[node] = True, labels[node] != ABSENT
        parents, changed = _children(labels, drops & descends[:, None], ~(whole | descends), w)
        children = _Nodes(generators[parents], changed)
        return children.at(list(self._unseen(*children, seen)))

    def _unseen(self, generators: Indices, labels: Any, seen: set[bytes]) -> Iterator[int]:
        """Yield the nodes that are new. Cones share faces, and so nodes that lack a generator can recur."""
        everywhere = np.zeros((len(labels), len(self.gram)), dtype=np.int8)
        np.put_along_axis(everywhere, generators, labels, axis=1)
        for node, lacking in enumerate((labels == ABSENT).any(axis=1).tolist()):
            if not lacking:
                yield node
            elif (key := everywhere[node].tobytes()) not in seen:
                seen.add(key)
                yield node


_KINDS = np.array([[0, 0, 0, 0], [0, 1, 2, 3], [0, 2, 1, 3], [0, 3, 3, 3]], dtype=np.int8)
"""By the labels of two generators: 0 if one is absent, 1 if together, 2 if apart, 3 if not yet known."""


def _children(labels: Any, drops: Any, splits: Any, weights: Integers) -> tuple[Indices, Any]:
    """Drop each of some generators in turn, or give the heaviest open one each side. Name the parents."""
    dropping, dropped = np.nonzero(drops)
    heaviest, first = np.where(labels == OPEN, np.abs(weights), -1).argmax(axis=1), np.flatnonzero(splits)
    # Until some generator has a side, the two sides are alike.
    second = first[np.isin(labels[first], (FIRST, SECOND)).any(axis=1)]
    parents = np.concatenate([dropping, first, second])
    children, places = labels[parents], np.concatenate([dropped, heaviest[first], heaviest[second]])
    children[np.arange(len(parents)), places] = np.repeat(
        (ABSENT, FIRST, SECOND), list(map(len, (dropping, first, second)))
    )
    return parents, children

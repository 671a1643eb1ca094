"""The least and greatest STARC distance from one reward to a whole class of rewards.

Up to trivial rewards, what a learner cannot see is a subspace W. A class is a point plus W, or W plus a cone.
The nearest direction in it is the projection of the truth, and the furthest that of its negative.

In a large model the exact projections are long, and wait. A bound on the least singular value of a basis of W
turns the gradient at a rough projection into a bound on its error, and so gives certified digits.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from flint import arb, ctx, fmpq

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask, positions
from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.deferred import Deferred
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.ranks.blocks import beside
from exactirl.algebra.ranks.kernels import Kernel
from exactirl.algebra.ranks.singular import least_singular_value
from exactirl.algebra.solving.systems import Approximation, System
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.inverse.members import is_neutral, rational_parts
from exactirl.ambiguity.robustness.misspecification import Agent, steerable_states
from exactirl.ambiguity.robustness.real_rewards import (
    HALF,
    ONE,
    ZERO,
    EnclosedDistance,
    RealReward,
    norm_error,
)
from exactirl.errors import Undecided
from exactirl.mdp.process import Process
from exactirl.rewards.distances.canonical import GramBalls, LeastSquares, least_squares
from exactirl.rewards.distances.radicals import radicands

_ROUNDS = 200


@dataclass(frozen=True)
class Extremes:
    """The infimum and supremum of the distance, and what they come from.

    `square` is ‖c(R)‖². `towards` and `against` are the squared lengths of the projections of c(R) and −c(R)
    on the class's directions, where those are rational. If they are long they wait, and `exactly` finds them.
    """

    least: Real
    greatest: Real
    square: fmpq | None = None
    towards: fmpq | None = None
    against: fmpq | None = None
    exactly: Callable[[], Extremes] | None = None


class Unseen:
    """The expected rewards, on the judge's reachable choices, that are trivial or that an agent ignores.

    They are the span of `columns`, plus anything at the `free` choices, whose transitions it has wrong.
    """

    def __init__(self, agent: Agent) -> None:
        self.judge, part = agent.judge, agent.judge.reachable
        self.squares, process = least_squares(agent.judge), part.process
        self.blind = agent.blind_spot is not None
        mine, theirs = agent.model.transitions, agent.judge.transitions
        self.free = np.zeros(len(part.choices), dtype=bool)
        if mine is not theirs:
            self.free = np.diff((mine - theirs).starts)[part.choices] > 0
        self.columns = process.shaping
        if agent.model.gamma != agent.judge.gamma:
            # Shapings for two discounts span the same as one of them and the functions of the state.
            self.columns = beside(process.shaping, Matrix.selecting(process.owner, process.size))

    def _independent(self, rows: Indices) -> Indices:
        """Return a basis of the columns, as they are on these rows."""
        process = self.squares.process
        shaping, size = process.shaping.take(rows), process.size
        states, first, place = np.unique(process.owner[rows], return_index=True, return_inverse=True)
        if not len(rows) or self.columns.width == len(states):  # I − γP is invertible
            return states
        if self.columns.width == size:
            return Kernel(shaping).pivots
        # Up to functions of the state, only the differences between a state's rows are left.
        return np.concatenate([Kernel(shaping - shaping.take(first[place])).pivots, size + states])

    def _basis(self, rows: Mask) -> tuple[Indices, Matrix]:
        """Return which columns are a basis on these rows, and that basis."""
        pivots, kept = self._independent(np.flatnonzero(rows)), self.columns.take(np.flatnonzero(rows))
        return pivots, kept.relabelled(positions(pivots, kept.width), len(pivots))

    @cached_property
    def _basis_all(self) -> tuple[Indices, Matrix]:
        return self._basis(~self.free)

    def _fit(self, rows: Mask, exactly: bool = True) -> Callable[[Vector], Vector]:
        """Return the map from a vector to the weights of the columns that fit it best on these rows."""
        pivots, basis = self._basis_all if (rows != self.free).all() else self._basis(rows)
        if not len(pivots):
            return lambda target: Vector.zeros(self.columns.width)
        adjoint = (basis * self.squares.weights[rows]).T
        system = System(adjoint, basis)
        solve = system.solve if exactly else lambda target: Approximation(system, target).solution
        return lambda target: solve(adjoint @ target[rows]).placed(pivots, self.columns.width)

    @cached_property
    def _fit_all(self) -> Callable[[Vector], Vector]:
        return self._fit(~self.free)

    def residual(self, target: Vector) -> Vector:
        """Return the part of a vector that is orthogonal to the space."""
        if (basis := self._basis_all[1]).width == basis.height:
            return Vector.zeros(len(target))
        return (target - self.columns @ self._fit_all(target)) * Vector.integers(~self.free)

    def residual_balls(self, first: Vector, second: Vector) -> GramBalls | None:
        """Enclose the inner products of two residuals, unless exact ones cost less, or no bound is found."""
        rows, basis = ~self.free, self._basis_all[1]
        if not SMALL < basis.width < basis.height or not (least := least_singular_value(basis)):
            return None
        # Projections ask of M only that its rows sum to under 2 in size, and that ‖Mx‖ ≥ (1 − γ)‖x‖∞.
        process = Process(np.arange(basis.width + 1), basis * fmpq(1, 2), 1 - least / 2)
        return GramBalls(LeastSquares(process, self.squares.weights[rows]), first[rows], second[rows])

    def spans(self, vectors: Iterable[Vector]) -> bool:
        return all(self.residual(vector).is_zero() for vector in vectors)

    def spans_entropy(self) -> bool:
        """Tell whether the space holds every reward for being in a state with several actions."""
        process = self.squares.process
        if self.columns.width > process.size:
            return True
        return self.spans(Vector.integers(process.owner == state) for state in steerable_states(process))

    def gap(self, target: Vector, penalised: Mask) -> fmpq:
        """Return the squared distance to the space plus the vectors that are negative where `penalised`.

        A penalised row counts only while the residual is positive there. This is Newton's method on that
        convex function: guess which rows count, solve, and stop when the signs bear the guess out. The
        solves are rough until they all but do, and exact after that.
        """
        always, maybe, rest = ~self.free & ~penalised, ~self.free & penalised, target

        def counted(residual: Vector) -> Mask:
            return always | (maybe & (residual.signs() > 0))

        def pull(residual: Vector, step: Vector) -> fmpq:
            return self.squares.inner(residual * Vector.integers(counted(residual)), step)

        exactly = self.squares.process.size <= SMALL
        for done in range(_ROUNDS):
            progress.report(f"projecting on a cone: round {done + 1}")
            rows = counted(rest)
            weights = self._fit(rows, exactly)(rest)
            solved = rest - self.columns @ weights
            misjudged = solved[rows != counted(solved)]
            if exactly and misjudged.is_zero():
                return self.squares.inner(solved * Vector.integers(rows), target)
            exactly = exactly or done > _ROUNDS // 4 or misjudged.bound() * 2**32 <= target.bound()
            if weights.is_zero():
                continue
            size = weights.bound()
            step = self.columns @ ((weights / size).floored(64 + 2 * done) * size)
            low, high = fmpq(0), fmpq(1)
            for _ in range(0 if pull(rest - step, step) >= 0 else 12 + done):
                middle = (low + high) / 2
                low, high = (middle, high) if pull(rest - step * middle, step) > 0 else (low, middle)
            rest = rest - step * high
        raise Undecided(f"{_ROUNDS} rounds do not settle the projection on the cone of rewards")


def _with_trivial(extremes: Extremes) -> Extremes:
    """Account for a trivial member, which is at distance 1/2 from the truth."""
    return replace(extremes, least=min(extremes.least, HALF), greatest=max(extremes.greatest, HALF))


def _from_trivial(some: bool, every: bool) -> Extremes:
    """Return the distances from a trivial truth to a class of which some or every member is trivial."""
    return Extremes(ZERO if some else HALF, ZERO if every else HALF, fmpq(0))


def to_affine_space(unseen: Unseen, truth: Vector, point: RealReward) -> Extremes:
    """Return the distances from an expected reward to `point` + W, for W ≠ 0."""
    process, beyond = unseen.squares.process, cache(lambda: unseen.residual(truth))
    exactly = cache(lambda: _exactly(unseen, truth, beyond(), point))
    if process.size > SMALL:
        if point.rational and (found := _by_digits(unseen, truth, point.near(unseen.judge, 0), exactly)):
            return found
        if beyond().is_zero() and not is_neutral(process, truth):
            return Extremes(ZERO, ONE, exactly=exactly)
    return exactly()


def _by_digits(
    unseen: Unseen, truth: Vector, offset: Vector, exactly: Callable[[], Extremes]
) -> Extremes | None:
    """Return the distances with their exact forms waiting, if balls show that nothing is degenerate."""
    # The offset is mostly the truth, and a vector of zeros costs nothing.
    if (residuals := unseen.residual_balls(truth, offset - truth)) is None:
        return None

    def products() -> tuple[arb, arb, arb]:
        own, mixed, other = residuals.balls()
        return own, own + mixed, own + 2 * mixed + other

    with ctx.workprec(64):
        beyond, _, length = products()
    if not (beyond > 0 and length > 0):
        return None
    canonical = GramBalls(unseen.squares, truth, Vector.zeros(len(truth)))

    def ball(sign: int) -> arb:
        square, (beyond, both, length) = canonical.balls()[0], products()
        share = (sign * both).max(0)
        cosine = (1 - (beyond - share * share / length) / square).nonnegative_part().sqrt()
        return ((1 - sign * cosine) / 2).nonnegative_part().sqrt()

    least = Deferred(partial(ball, 1), lambda: exactly().least, partial(radicands, "half"))
    greatest = Deferred(partial(ball, -1), lambda: exactly().greatest, partial(radicands, "half"))
    return Extremes(ZERO if offset == truth else least, greatest, exactly=exactly)


def _exactly(unseen: Unseen, truth: Vector, beyond: Vector, point: RealReward) -> Extremes:
    judge, inner = unseen.judge, unseen.squares.inner
    [[square]] = unseen.squares.gram([truth])
    within = square - inner(beyond, truth)
    if square and within == square:
        return Extremes(ZERO, ONE, square, square, square)
    if point.rational or (
        (exact := point.exactly(judge)) is not None and unseen.spans(rational_parts(exact))
    ):
        offset = point.near(judge, 0) * int(point.rational)
        length = inner(beyond if offset == truth else unseen.residual(offset), offset)
        both = inner(beyond, offset)
        if not square:
            return _from_trivial(not length, False)
        # The point's own direction helps on one side only: its multiples in the class are positive.
        towards, against = (within + (both**2 / length if both * sign > 0 else 0) for sign in (1, -1))
        extremes = Extremes(Chord(towards / square), Chord(-against / square), square, towards, against)
        return extremes if length else _with_trivial(extremes)

    def cosine(sign: int) -> arb:
        offset, error = point.near(judge, ctx.prec), norm_error(judge)
        length = arb(inner(unseen.residual(offset), offset)).sqrt() + error
        both = arb(inner(beyond, offset)) + error * arb(square - within).sqrt()
        share = (sign * both / length).max(0) if length > 0 else arb.nan()
        return (
            sign * ((within + share * share) / (square or 1)).nonnegative_part().sqrt()
            if length > 0
            else share
        )

    least, greatest = EnclosedDistance(lambda: cosine(1)), EnclosedDistance(lambda: cosine(-1))
    least.enclosure()  # shows that no member is trivial, or else is undecided
    return Extremes(least, greatest, square) if square else _from_trivial(False, False)


def _least_overlap(squares: LeastSquares, canonical: Vector, rays: Indices) -> fmpq:
    """Return the least squared length of a canonical form's projection on one of the rays."""
    weights = squares.weights[rays]
    # A unit reward's canonical form has a squared length of at most w, so most rays need no solve.
    floors, found = weights * canonical[rays] * canonical[rays], list[fmpq]()
    waiting = floors.floats()[0].argsort()
    while len(waiting):
        progress.report(f"measuring the edges of the cone: {len(waiting):,} still open")
        [[length]] = squares.gram([Vector.sparse(len(canonical), {rays[first := waiting[0]]: 1})])
        found.append(floors[first] * weights[first] / length)
        waiting = waiting[1:][~floors[waiting[1:]].at_least(min(found))]
    return min(found)


def to_cone(unseen: Unseen, truth: Vector, penalised: Mask, inside: bool) -> Extremes:
    """Return the distances to W plus the rewards that are negative where `penalised`, and else 0.

    `inside` says that the truth is known to be a member.
    """
    squares, rays = unseen.squares, np.flatnonzero(penalised & ~unseen.free).tolist()
    only_trivial = not (unseen.blind or rays)

    def some_trivial() -> bool:
        return not rays or (unseen.blind and not unseen.gap(Vector.integers(penalised), penalised))

    canonical = squares.canonical(truth).expected
    if not (square := squares.inner(canonical, truth)):
        return _from_trivial(some_trivial(), only_trivial)
    if only_trivial:
        return Extremes(HALF, HALF, square, fmpq(0), fmpq(0))
    towards = square if inside else square - unseen.gap(truth, penalised)
    against = square - unseen.gap(-truth, penalised)

    def best(projection: fmpq) -> fmpq:
        """Return the greatest cos·|cos| to ±R. If no member makes an acute angle, an edge does best."""
        if projection or unseen.blind:
            return projection / square
        return -_least_overlap(squares, canonical, np.array(rays)) / square

    extremes = Extremes(Chord(best(towards)), Chord(-best(against)), square, towards, against)
    return _with_trivial(extremes) if extremes.least > HALF and some_trivial() else extremes

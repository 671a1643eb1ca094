"""How far apart two rewards with the same optimal actions can be, under the standard STARC metric.

Up to trivial rewards, a class of Am(o*) is the open cone on the canonical forms of −e(s, a), over its
non-optimal choices. docs/appendix/optimal-policy-diameter.md has the theorems and their proofs.
"""

from functools import partial

import numpy as np
from flint import fmpq, fmpz
lazy from scipy.linalg import cho_factor, cho_solve
lazy from scipy.sparse import csr_array, diags_array

from exactirl import progress
from exactirl.algebra.indices import Indices, Mask, starts_of
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.rationals import Rational
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Floats, Vector
from exactirl.ambiguity.diameters import cone_guesses
from exactirl.ambiguity.diameters.cone_angles import Cones
from exactirl.ambiguity.diameters.widest_class import OptimalDiameter, rational_ends
from exactirl.errors import InputError
from exactirl.mdp.layout import ActionSets
from exactirl.mdp.model import Model, PolicyLike, require_model
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.mdp.symbolic.by_cases import ByCases
from exactirl.rewards.distances.canonical import LeastSquares, least_squares
from exactirl.rewards.distances.starc import EnclosedChord

_EXACT_GRAM = 160, 4_000_000
"""The exact Gram matrix is made for so many generators, if their square times N is at most the second."""

_GOALS = 32
_GUESSED, _NEAR, _RINGS = 400, 3000, 16
"""A larger model's lower bound draws on so many generators, and so many states within so many steps."""


def is_numeric(model: Model) -> bool:
    """Tell whether the discount, the transitions and the start are free of parameters."""
    return model.process.rational and model.transitions.entries.rational and model.initial.rational


def optimal_policy_diameter(model: Model, observed: ActionSets | PolicyLike | None = None) -> OptimalDiameter:
    """Return the upper diameter of Am(o*), or the diameter of the class with the `observed` optimal actions.

    A policy stands for the actions that it takes. Past the limits the answer holds proved bounds.
    """
    require_model(model)
    if not is_numeric(model):
        raise InputError(
            "this diameter needs numbers for the discount, transitions and start (--set gives them)"
        )
    part, process = model.reachable, model.reachable.process
    if observed is None:
        optimal = np.isin(np.arange(model.layout.size), model.process.starts)
        counts = np.diff(process.starts)
        pool, starts = np.flatnonzero(counts[process.owner] > 1), starts_of(counts[counts > 1])
    else:
        optimal = _observed(model, observed)
        pool, starts = np.flatnonzero(~optimal[part.choices]), starts_of([])
    answer = partial(OptimalDiameter, model, observed is not None)
    if len(pool) - len(starts) < 1:
        zero = Chord(fmpq(1))
        return answer(ActionSets(model.layout, optimal), zero, zero, zero)

    def actions(taken: Indices) -> ActionSets:
        mask = optimal.copy()
        mask[part.choices[pool]] = np.isin(pool, taken)
        return ActionSets(model.layout, mask)

    squares, at_most, none = least_squares(model), fmpq(1), np.arange(0)
    reached: Real | None = None
    if len(pool) <= _EXACT_GRAM[0] and len(pool) ** 2 * process.size <= _EXACT_GRAM[1]:
        progress.report("making the Gram matrix of the generators")
        cones = Cones(squares.gram([Vector.sparse(len(part.choices), {c: 1}) for c in pool.tolist()]), starts)
        goals = pool[:: 1 + len(pool) // _GOALS].tolist() if observed is None else []
        seeds = [np.flatnonzero(np.isin(pool, _heading_for(process, goal))) for goal in goals] or [none]
        guess = cone_guesses.widest(cones.floats, starts, seeds)
        angle = cones.widest(guess)
        if found := angle or cones.improved:
            sides = zip((found.first, found.second), found.extremes, strict=True)
            extremes = tuple(dict(zip(pool[list(side)].tolist(), x, strict=True)) for side, x in sides)
            taken = pool[cones.omitted(found)]
        else:
            taken, extremes = pool[guess.omitted], _penalties(guess, cones.scales, pool)
        if angle:
            return answer(actions(taken), angle.chord, angle.chord, angle.chord, extremes, angle)
        if observed is not None:
            at_most = rational_ends(Chord(-(cones.cosine_bound() ** 2)))[1]
        reached = cones.improved.chord if cones.improved else None
    else:
        taken, sample = _sample(process, pool) if observed is None else (none, pool[:_GUESSED])
        gram, scales = _guessed_gram(squares, sample)
        extremes = _penalties(cone_guesses.widest(gram, starts_of([]), [none]), scales, sample)
    reached = reached or EnclosedChord(model, *(Vector.sparse(len(part.choices), x) for x in extremes))
    at_most = min(at_most, 1 - 1 / (2 * spread(squares) ** 2))
    return answer(
        actions(taken), None, _rounded(rational_ends(reached)[0], -1), _rounded(at_most, 1), extremes
    )


def _heading_for(process: Process, goal: int) -> Indices:
    """Return a policy that makes one choice as often as it can. Such policies tend to have wide classes."""
    return process.best(optimal_choices(process, Vector.sparse(len(process.owner), {goal: 1})))


def _observed(model: Model, observed: ActionSets | PolicyLike) -> Mask:
    if isinstance(observed, ByCases):
        raise InputError("the optimal actions depend on parameters; give them values (--set)")
    if not isinstance(observed, ActionSets):
        return model.policy(observed).vector.nonzero()
    model.layout.require_same(observed.layout, "the model", "the observed actions")
    return observed.mask


def _sample(process: Process, pool: Indices) -> tuple[Indices, Indices]:
    """Choose a policy that heads for a choice that stays put, and the generators that it loses most by."""
    staying = process.shaping.lookup(pool, process.owner[pool]).floats()[0]
    policy = _heading_for(process, goal := int(pool[staying.argmax()]))
    advantages = Estimate(Chain(process, policy), Vector.sparse(len(process.owner), {goal: 1})).advantages
    others = np.setdiff1d(pool, policy)
    return policy, others[advantages[others].floats()[0].argsort(kind="stable")[:_GUESSED]]


def _guessed_gram(squares: LeastSquares, pool: Indices) -> tuple[Floats, list[fmpq]]:
    """Guess the Gram matrix of some generators, scaled to a unit diagonal, and those scales."""
    roots = np.sqrt(np.ldexp(*squares.weights.floats()))
    shaping = diags_array(roots) @ csr_array(squares.process.shaping.guess)
    # Potentials far from the generators barely shorten them, so all far states share one.
    sizes = abs(shaping)
    nearness = sizes[pool].sum(axis=0)
    near = min(5 * int(np.count_nonzero(nearness)), _NEAR)
    for _ in range(_RINGS if len(nearness) > near else 0):
        nearness += sizes.T @ (sizes @ nearness) / (4 * sizes.sum(axis=0).max())
    groups = np.minimum(np.argsort(-nearness).argsort(), near)
    shaping = shaping @ csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
    dense = shaping.nnz > np.prod(shaping.shape) // 16
    normal = (full := shaping.toarray()).T @ full if dense else (shaping.T @ shaping).toarray()
    normal += np.diag(1e-12 * (1 + normal.diagonal()))
    rows = shaping[pool].toarray()
    gram = np.eye(len(pool)) - rows @ cho_solve(cho_factor(normal, check_finite=False), rows.T)
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-12))
    return gram / np.outer(lengths, lengths), list(Vector.near(1 / (lengths * roots[pool])))


def _penalties(guess: cone_guesses.Guess, scales: list[fmpq], pool: Indices) -> tuple[dict[int, Scalar], ...]:
    """Return the guessed pair as two exact members of the closed cone."""
    sizes = Vector.near(guess.difference) * Vector.of(scales)
    return tuple(
        {int(pool[i]): abs(sizes[i]) for i in np.flatnonzero(sizes.signs() == side)} for side in (1, -1)
    )


def spread(squares: LeastSquares) -> fmpq:
    """Return a B such that, in any class, two unit vectors have a sum of length at least 2/B (Lemma 4)."""
    process = squares.process
    roots = Vector.of(squares.weights.mapped(lambda weight: fmpq((256 * weight).floor().isqrt() + 1, 16)))
    inflow = abs(process.shaping.T @ roots).sum()
    return fmpq(17, 16) * (fmpz(len(roots)).isqrt() + 1) + inflow / (1 - process.discount)


def _rounded(bound: fmpq, direction: int) -> Rational:
    """Move a number below 1 to a short decimal, keeping three or four digits of its gap to 1."""
    unit = fmpz(10) ** (2 + len(str((1 / (1 - bound)).floor())))
    return Rational.of(max(direction * fmpq((direction * bound * unit).floor() + 1, unit), fmpq(0)))

"""How far apart two rewards with the same optimal actions can be, under the standard STARC metric.

Up to trivial rewards, a class of Am(o*) is the open cone on the canonical forms of −e(s, a), over its
non-optimal choices. docs/optimal-policy-diameter.md has the theorems and their proofs.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpz

from exactirl import progress
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.rationals import Rational, decimal
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.solving.guesses import float_solver
from exactirl.algebra.vectors import Floats, Indices, Mask, Vector, starts_of
from exactirl.ambiguity.diameters import cone_guesses
from exactirl.ambiguity.diameters.cone_angles import MAX_GENERATORS, MAX_WORK, Angle, Cones
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Table
from exactirl.derivations.result import Result, exact_and_decimal
from exactirl.derivations.statements import require
from exactirl.errors import InputError, Undecided
from exactirl.mdp.layout import ActionSets, ByChoice
from exactirl.mdp.model import Model, PolicyLike
from exactirl.mdp.process import Process
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.mdp.symbolic.by_cases import ByCases
from exactirl.rewards.distances.canonical import LeastSquares, least_squares
from exactirl.rewards.distances.starc import EnclosedChord

TOLERANCE = fmpq(1, 10**6)
"""The two rewards that come with an exact diameter are closer to it than this."""

_EXACT_GRAM = 160, 4_000_000
"""The exact Gram matrix is made for so many generators, if their square times N is at most the second."""

_GOALS = 32
_GUESSED = 400
"""A larger model's lower bound draws on this many generators."""


class Example(NamedTuple):
    """Two rewards of one class, and their distance."""

    rewards: tuple[Reward, Reward]
    distance: Real


@dataclass(frozen=True, eq=False, repr=False)
class OptimalDiameter(Result):
    """The diameter of one class of Am(o*) if it was `observed`, and else the upper diameter.

    It is `value`. Past the limits that is None, and the diameter lies between `at_least` and `at_most`. The
    `extremes` are two penalties on the reachable choices, on the boundary of the class of `optimal`.
    """

    model: Model
    observed: bool
    optimal: ActionSets
    value: Real | None
    at_least: Real | Rational
    at_most: Real | Rational
    extremes: tuple[dict[int, Scalar], ...] = ()
    angle: Angle | None = None

    @property
    def exact(self) -> bool:
        return self.value is not None

    @property
    def attained(self) -> bool:
        """Whether two rewards of one class are exactly this far apart, which they are only at 0."""
        return not self.extremes

    @property
    def exit_status(self) -> int:
        return 0 if self.exact else Undecided.exit_status

    @cached_property
    def example(self) -> Example:
        """Two whole-number rewards with the `optimal` actions, nearly `value`, or `at_least`, apart."""
        return self.within(TOLERANCE * self.exact)

    def within(self, tolerance: fmpq) -> Example:
        """Return two such rewards that fall short of `at_least` by less than a tolerance."""
        model, others, part = self.model, Vector.integers(~self.optimal.mask), self.model.reachable
        if not self.extremes:
            return Example(
                (Reward.of(model.layout, -others), Reward.of(model.layout, others * -2)), Chord(fmpq(1))
            )
        wanted, digits = _ends(self.at_least, 64 + tolerance.height_bits())[0] - tolerance, 1
        while True:
            progress.report("rounding the extreme rewards")
            one, two = (-others - _whole(model, extreme, digits) for extreme in self.extremes)
            if (distance := EnclosedChord(model, one[part.choices], two[part.choices])) > wanted:
                break
            digits += 1 + digits // 8
        for paid in (one, two):
            require(
                (optimal_choices(model.process, paid) == self.optimal.mask).all(), "the optimal actions agree"
            )
        return Example((Reward.of(model.layout, one), Reward.of(model.layout, two)), distance)

    @property
    def rewards(self) -> tuple[Reward, Reward]:
        return self.example.rewards

    @property
    def reached(self) -> Real:
        """The distance between the two `rewards`."""
        return self.example.distance

    def to_json(self) -> dict[str, Any]:
        return extent_json(self.at_least, self.at_most) | self.witness_json()

    def witness_json(self) -> dict[str, Any]:
        return {
            "attained": self.attained,
            "optimal_actions": dict(self.optimal),
            "rewards": [ByChoice(self.model.layout, reward.on_choice).to_json() for reward in self.rewards],
            "reached": self.reached.decimal(),
        }

    def summary(self) -> Document:
        title = (
            "The diameter of the class of these optimal actions"
            if self.observed
            else "The upper diameter of Am(o*)"
        )
        return Document(title, [self.headline(), *self.witness(), self.model.reachable.note()])

    def headline(self) -> Paragraph:
        """Return the diameter, or its bounds, in words."""
        given = "these" if self.observed else "the"
        lead = f"Given only {given} optimal actions, the learnt reward may be this far from the true one: "
        if self.value is not None:
            return Paragraph(lead, self.value, ".")
        low, high = (decimal(bound, len(str(bound))) for bound in (self.at_least, self.at_most))
        return Paragraph(
            f"{lead}between {low} and {high}. These are proved bounds, not the value: the search stops at "
            f"{MAX_GENERATORS} non-optimal actions in a class, or after testing {MAX_WORK:,} matrix entries."
        )

    def witness(self) -> list[Block]:
        """Return the blocks that show two rewards about as far apart."""
        if self.attained:
            return [Paragraph("At most one reachable action is not optimal, so the policy order is known.")]
        layout, (one, two) = self.model.layout, self.rewards
        rows = (
            (*label, bool(self.optimal.mask[choice]), one.on_choice[choice], two.on_choice[choice])
            for choice, label in enumerate(layout.labels())
        )
        return [
            Paragraph(
                "The diameter is approached, and never attained. "
                f"These two rewards have the same optimal actions, and are {self.reached.decimal(9)} apart:"
            ),
            Table(["state", "action", "optimal", "R₁", "R₂"], rows, total=layout.size),
        ]

    def explain(self) -> Derivation:
        from exactirl.ambiguity.diameters.explanations import explain_optimal_diameter

        return explain_optimal_diameter(self)


def extent_json(low: Number, high: Number) -> dict[str, Any]:
    """Return the JSON form of a number that lies between two bounds, which are equal if it is known."""
    if low == high:
        return exact_and_decimal(low)
    return {
        "exact": None,
        "decimal": None,
        "at_least": exact_and_decimal(low),
        "at_most": exact_and_decimal(high),
    }


def is_numeric(model: Model) -> bool:
    """Tell whether the discount, the transitions and the start are free of parameters."""
    return model.process.rational and model.transitions.entries.rational and model.initial.rational


def _whole(model: Model, extreme: dict[int, Scalar], digits: int) -> Vector:
    """Scale a penalty to at most 10^digits, and round each entry up to a whole number, less 1."""
    factor, choices = 10**digits / max(extreme.values()), model.reachable.choices
    rounded = {int(choices[place]): -(-size * factor).floor() - 1 for place, size in extreme.items()}
    return Vector.sparse(model.layout.size, rounded)


def optimal_policy_diameter(model: Model, observed: ActionSets | PolicyLike | None = None) -> OptimalDiameter:
    """Return the upper diameter of Am(o*), or the diameter of the class with the `observed` optimal actions.

    A policy stands for the actions that it takes. Past the limits the answer holds proved bounds.
    """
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
        goals = pool[:: 1 + len(pool) // _GOALS] if observed is None else none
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
            at_most = _ends(Chord(-(cones.cosine_bound() ** 2)))[1]
        reached = cones.improved.chord if cones.improved else None
    else:
        taken, sample = _sample(process, pool) if observed is None else (none, pool[:_GUESSED])
        gram, scales = _guessed_gram(squares, sample)
        extremes = _penalties(cone_guesses.widest(gram, starts_of([]), [none]), scales, sample)
    reached = reached or EnclosedChord(model, *(Vector.sparse(len(part.choices), x) for x in extremes))
    at_most = min(at_most, 1 - 1 / (2 * spread(squares) ** 2))
    return answer(actions(taken), None, _rounded(_ends(reached)[0], -1), _rounded(at_most, 1), extremes)


def _ends(number: Real | Rational, bits: int = 64) -> list[fmpq]:
    ends = [number] if isinstance(number, Rational) else number.enclosure(bits)
    return [fmpq(end.numerator, end.denominator) for end in ends]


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
    from scipy.sparse import csc_array, diags_array

    roots = np.sqrt(np.ldexp(*squares.weights.floats()))
    shaping = diags_array(roots) @ csc_array(squares.process.shaping.guess)
    normal, rows = shaping.T @ shaping, shaping[pool].toarray()
    solver = float_solver((normal + diags_array(1e-12 * (1 + normal.diagonal()))).tocsr(), uses=len(pool))
    solved = np.array([solver(row) for row in rows]).T
    gram = np.eye(len(pool)) - rows @ solved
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

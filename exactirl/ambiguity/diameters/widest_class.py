"""The diameter of a class of Am(o*), or bounds on it, and two rewards that are about so far apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import SMALL
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.rationals import Rational, decimal
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.diameters.angles import Angle
from exactirl.ambiguity.diameters.cone_angles import MAX_GENERATORS, MAX_WORK
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Table
from exactirl.derivations.result import Result, exact_and_decimal
from exactirl.derivations.statements import require
from exactirl.errors import Undecided
from exactirl.mdp.layout import ActionSets, ByChoice
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.rewards.distances.starc import EnclosedChord
lazy from exactirl.ambiguity.diameters.explanations import explain_optimal_diameter

TOLERANCE = fmpq(1, 10**6)
"""The two rewards that come with an exact diameter are closer to it than this."""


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
        wanted, digits = rational_ends(self.at_least, 64 + tolerance.height_bits())[0] - tolerance, 1
        if part.process.size > SMALL:  # each try costs two solves, so start where one is likely to do
            digits = len(str(model.layout.size)) // 2 + len(str((1 / (1 - wanted)).floor())) + 3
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
            f"{MAX_GENERATORS} non-optimal actions in a class, or past {MAX_WORK:,} matrix entries."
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


def _whole(model: Model, extreme: dict[int, Scalar], digits: int) -> Vector:
    """Scale a penalty to at most 10^digits, and round each entry up to a whole number, less 1."""
    factor, choices = 10**digits / max(extreme.values()), model.reachable.choices
    rounded = {int(choices[place]): -(-size * factor).floor() - 1 for place, size in extreme.items()}
    return Vector.sparse(model.layout.size, rounded)


def rational_ends(number: Real | Rational, bits: int = 64) -> list[fmpq]:
    ends = [number] if isinstance(number, Rational) else number.enclosure(bits)
    return [fmpq(end.numerator, end.denominator) for end in ends]

"""Rewards that may be irrational, as the inverse of an MCE policy is: their distances and optimal actions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.enclosures import Enclosed
from exactirl.algebra.numbers.rationals import DIGITS
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.inverse.members import Advantage, is_neutral
from exactirl.derivations.document import Document, Paragraph
from exactirl.derivations.result import Displayed
from exactirl.errors import Undecided
from exactirl.mdp.behaviour.boltzmann import optimal_advantages
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.rewards.distances.canonical import GramBalls, least_squares
from exactirl.rewards.distances.occupancies import waits
from exactirl.rewards.distances.starc import EnclosedChord, chord
from exactirl.rewards.equivalence.order import Scaling, find_scaling

ZERO, HALF, ONE = Chord(fmpq(1)), Chord(fmpq(1, 4)), Chord(fmpq(-1))


@dataclass(frozen=True, eq=False, repr=False)
class RealReward(Displayed):
    """R(s, a, s′) = base(s, a) + shift(s, a, s′). The shift is rational; the base need not be."""

    base: Advantage
    shift: Reward

    @staticmethod
    def of(base: Advantage | None, shift: Reward | None = None) -> RealReward:
        """Make it from either part, or both."""
        if base is None:
            assert shift is not None
            return RealReward(Advantage.of(shift.layout, Vector.zeros(shift.layout.size)), shift)
        return RealReward(base, Reward.of(base.layout) if shift is None else shift)

    @property
    def rational(self) -> bool:
        return self.base.rational

    def rounded(self, places: int = DIGITS) -> Reward:
        """Return a reward for use elsewhere: this one if it is rational, and else one within 10⁻ᵖˡᵃᶜᵉˢ."""
        return self.base.rounded(places) + self.shift

    def near(self, model: Model, bits: int) -> Vector:
        """Return the expected reward on a model's reachable choices, within 2⁻ᵇⁱᵗˢ; exactly, if rational."""
        return (self.base.near(bits) + model.expected(self.shift))[model.reachable.choices]

    def exactly(self, model: Model) -> Vector | None:
        """Return the expected reward on a model's reachable choices, if it is made of `LogSum`s at worst."""
        vector = self.base.vector
        return None if vector is None else (vector + model.expected(self.shift))[model.reachable.choices]

    def known_trivial(self, model: Model) -> bool:
        """Tell whether the reward has an exact form, and that form is trivial."""
        return (expected := self.exactly(model)) is not None and is_neutral(model.reachable.process, expected)

    def to_json(self) -> dict[str, Any]:
        if self.rational:
            return {"rational": self.rounded().to_json(), "plus": None}
        return {"rational": self.shift.to_json(), "plus": self.base.to_json()}

    def summary(self) -> Document:
        if self.rational:
            return self.rounded().summary()
        more = [Paragraph("plus"), *self.shift.summary().blocks] if self.shift.support().any() else []
        return Document("", [self.base.table(), *more])


class EnclosedDistance(Enclosed):
    """√((1 − cos θ)/2), from a function that encloses the cosine, or gives NaN while a vector may be 0."""

    SMALLEST = 0
    GIVE_UP = 2048

    def __init__(self, cosine: Callable[[], arb]) -> None:
        @cache
        def at(bits: int) -> arb:
            with ctx.workprec(bits):
                if (value := cosine()).is_finite():
                    return ((1 - value) / 2).nonnegative_part().sqrt()
            if bits > self.GIVE_UP:
                raise Undecided(f"{self.GIVE_UP:,} bits do not tell the reward from a trivial one")
            return arb(fmpq(1, 2), fmpq(1, 2))

        def ball() -> arb:
            # Each ball costs solves, and one of 160 bits serves a comparison, a float and the printed digits.
            return at(ctx.prec + -ctx.prec % 160)

        super().__init__(ball)


def norm_error(model: Model) -> arb:
    """Enclose the change in a canonical form's length when no entry moves by more than 2^−precision."""
    return arb(0, (arb(least_squares(model).weights.sum()).sqrt() * arb(2) ** -ctx.prec).upper())


def separation(model: Model, first: RealReward, second: RealReward) -> Real:
    """Return the standard STARC distance: exactly if both rewards are rational, or one is trivial."""
    squares, pair = least_squares(model), (first, second)
    flat = [reward.known_trivial(model) for reward in pair]
    if any(flat) and all(reward.base.vector is not None for reward in pair):
        return Chord.between(fmpq(not flat[0]), fmpq(0), fmpq(not flat[1]))
    if first.rational and second.rational:
        one, two = (reward.near(model, 0) for reward in pair)
        for sign in (-1, 1):
            if isinstance(find_scaling(squares.process, one * sign, two), Scaling):
                return Chord(fmpq(sign))
        return EnclosedChord(model, one, two) if waits(squares.process) else chord(squares, one, two)

    def cosine() -> arb:
        gram = GramBalls(squares, *(reward.near(model, ctx.prec) for reward in pair))
        error = norm_error(model)
        own, both, other = gram.balls()
        lengths = [square.nonnegative_part().sqrt() + error for square in (own, other)]
        if any(flat):
            return arb(fmpq(1, 2)) if lengths[flat[0]] > 0 else arb.nan()
        return (both + error * (lengths[0] + lengths[1] + 3 * error)) / (lengths[0] * lengths[1])

    distance = EnclosedDistance(cosine)
    return HALF if any(flat) and distance.enclosure()[0] > 0 else distance


def disputed_choice(model: Model, first: RealReward, second: RealReward) -> tuple[int, int] | None:
    """Return a reachable choice that is optimal for one reward alone, and which (0 or 1) that is.

    None means that there is none, or for irrational rewards that none was found.
    """
    part, process = model.reachable, model.reachable.process

    def optimal(reward: RealReward, bits: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the choices that are surely optimal, and those that may be."""
        if reward.rational:
            return (mask := optimal_choices(process, reward.near(model, 0))), mask
        if reward.known_trivial(model):
            return (mask := np.ones(len(part.choices), dtype=bool)), mask
        # An error of δ in a reward moves no advantage by more than 2δ/(1 − γ).
        advantages = optimal_advantages(process, reward.near(model, bits))
        possible = advantages.at_least(-fmpq(2, 2**bits) / (1 - process.discount))
        return possible & (process.count(possible) == 1)[process.owner], possible

    horizon = (1 / (1 - process.discount)).ceil().bit_length()
    for bits in (64 + horizon, 512 + 4 * horizon)[: 1 if first.rational and second.rational else 2]:
        sets = optimal(first, bits), optimal(second, bits)
        for which in (0, 1):
            if len(found := np.flatnonzero(sets[which][0] & ~sets[1 - which][1])):
                return int(part.choices[found[0]]), which
    return None

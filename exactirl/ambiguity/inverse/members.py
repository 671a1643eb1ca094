"""Observed behaviour, and the simplest reward that explains it.

Up to shaping and S′-redistribution, every reward equals exactly one function of state and action whose
(soft) optimal values are all 0: its (soft) advantage. That function can be read off the policy, whatever
the transitions and the discount are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from exactirl.algebra.indices import Indices, Mask, owners
from exactirl.algebra.numbers import deferred
from exactirl.algebra.numbers.enclosures import Enclosed, Near, entry_ball, read_digits, remembered
from exactirl.algebra.numbers.logarithms import LogSum, coordinates, log
from exactirl.algebra.numbers.rationals import DIGITS
from exactirl.algebra.numbers.reals import Real, dyadic
from exactirl.algebra.scalars import Number, public
from exactirl.algebra.vectors import Vector
from exactirl.derivations.document import Document, Part, Table
from exactirl.derivations.numerals import as_rational
from exactirl.derivations.result import Displayed, exact, exact_and_decimal
from exactirl.errors import needs_numbers
from exactirl.mdp.behaviour.boltzmann import Logits, exponentials, log_softmax
from exactirl.mdp.behaviour.standard import Behaviour, SoftPolicy
from exactirl.mdp.layout import ActionSets, ByName, Layout
from exactirl.mdp.model import Model, PolicyLike
from exactirl.mdp.process import Process
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate


class LogShare(Enclosed):
    """The number weight·(z − log Σ exp(logits)), for rational logits that are not all equal."""

    CLOSED_FORM = True

    def __init__(self, ball: Callable[[], arb], weight: fmpq, own: fmpq, logits: Vector) -> None:
        super().__init__(ball)
        self._weight, self._own, self._logits = weight, own, logits

    def __str__(self) -> str:
        text = f"{f'{self._own} - ' if self._own else '-'}log({exponentials(list(self._logits))})"
        return text if self._weight == 1 else f"{self._weight}*({text})"

    _sympy_ = Real._sympy_


def _has_text(number: Number) -> bool:
    return not isinstance(number, Enclosed) or number.CLOSED_FORM


def shown(number: Number) -> Part:
    """Return a number as a part of a document: by its digits, if it has no exact text or that is long."""
    return deferred.shown(number) if _has_text(number) else str(number)


def written(number: Number) -> dict[str, str | None]:
    """Return the JSON form of a number. One with no exact text has bounds in its place."""
    if _has_text(number):
        return exact_and_decimal(number)
    low, high = map(exact, number.enclosure(72))
    return {"exact": None, "decimal": number.decimal().partition(" ")[0], "low": low, "high": high}


@dataclass(frozen=True, eq=False, repr=False)
class Advantage(Displayed, ByName[dict[str, Number]]):
    """State → action → reward, whatever the next state. The numbers need not be rational.

    `near` encloses them, and is exact if they are `rational`. `find` makes the `vector` of them, if they are
    all rationals or `LogSum`s. If they were made as α·log softmax(z) for rational logits z, `softmax` is
    (α, z). Where the exact numbers are long and wait, `digits` shows one without them.
    """

    layout: Layout
    near: Near
    entry: Callable[[int], Number]
    find: Callable[[], Vector | None] = lambda: None
    rational: bool = False
    softmax: tuple[fmpq, Vector] | None = None
    digits: Callable[[int], Part] | None = None

    @staticmethod
    def of(layout: Layout, vector: Vector) -> Advantage:
        """Make it from rationals or `LogSum`s."""
        if not vector.rational and None not in (fractions := list(map(as_rational, vector))):
            vector = Vector.of(fractions)

        def near(bits: int) -> Vector:
            return vector if vector.rational else Vector.of(_near(number, bits) for number in vector)

        return Advantage(
            layout, remembered(near), lambda k: public(vector[k]), lambda: vector, vector.rational
        )

    @property
    def vector(self) -> Vector | None:
        return self.find()

    def __getitem__(self, state: str) -> dict[str, Number]:
        number = self.layout.state(state)
        first = int(self.layout.offsets[number])
        return {action: self.entry(first + k) for k, action in enumerate(self.layout.actions[number])}

    def rounded(self, places: int = DIGITS) -> Reward:
        """Return a reward for use elsewhere: this one if it is rational, and else one within 10⁻ᵖˡᵃᶜᵉˢ."""
        unit, near = 10 ** read_digits(places), self.near(4 * places + 2)
        if not self.rational:
            near = (near * unit + Vector.full(len(near), fmpq(1, 2))).floored(0) / unit
        return Reward.of(self.layout, near)

    def to_json(self) -> dict[str, Any]:
        return {state: {action: written(x) for action, x in row.items()} for state, row in self.items()}

    def table(self, heading: str = "reward") -> Table:
        cell = self.digits or (lambda choice: shown(self.entry(choice)))
        rows = ((*label, cell(choice)) for choice, label in enumerate(self.layout.labels()))
        return Table(["state", "action", heading], rows, total=self.layout.size)

    def summary(self) -> Document:
        return Document("", [self.table()])


def _near(number: Real | fmpq, bits: int) -> fmpq:
    if not isinstance(number, Real):
        return number
    precision = bits + 32
    while True:
        with ctx.workprec(precision):
            if (ball := number.ball()).rad() < arb(2) ** -bits:
                return dyadic(ball.mid())
        precision *= 2


@dataclass(frozen=True, eq=False)
class Observation:
    """A policy as data: the actions `taken`, and at most one of four accounts of their probabilities.

    `chances` are rational; `logits` are rational, with greatest entry 0 in each state; `logarithms` encloses
    log π; `waiting` are logits that are long, and not all 0. With none, the policy is uniform on the
    actions taken.
    """

    layout: Layout
    taken: Mask
    chances: Vector | None = None
    logits: Vector | None = None
    logarithms: Near | None = None
    waiting: Logits | None = None

    @staticmethod
    def of(model: Model, policy: PolicyLike | SoftPolicy | ActionSets) -> Observation:
        layout = model.layout
        if isinstance(policy, ActionSets):
            layout.require_same(policy.layout, "the model", "the policy")
            return Observation(layout, policy.mask)
        if not isinstance(policy, SoftPolicy):
            if not (chances := model.policy(policy).vector).rational:
                raise needs_numbers("the policy depends on parameters, and inference")
            return Observation(layout, chances.nonzero(), chances)
        layout.require_same(policy.model.layout, "the model", "the policy")
        every, logits = np.ones(layout.size, dtype=bool), policy.boltzmann
        if logits and logits.waiting and not logits.optimal.all():
            return Observation(layout, every, waiting=logits)
        if policy.logits is None:
            return Observation(layout, every, logarithms=policy.logarithms)
        if not policy.logits.vector.rational:
            raise needs_numbers("the policy depends on parameters, and inference")
        return Observation.softmax(layout, policy.logits.vector)

    @staticmethod
    def softmax(layout: Layout, logits: Vector) -> Observation:
        return Observation(layout, np.ones(layout.size, dtype=bool), logits=logits)

    @cached_property
    def starts(self) -> Indices:
        return np.unique(self.layout.offsets)

    def simplest(self, behaviour: Behaviour) -> Advantage:
        """Return the explanation whose values are all 0. A soft behaviour needs every action to be taken."""
        if self.waiting and behaviour.soft:
            return self._deferred(self.waiting, behaviour)
        found = self._read_off(behaviour)
        if behaviour.kind == "mce" and self.logits is not None:
            return replace(found, softmax=(behaviour.temperature, self.logits))
        return found

    def _deferred(self, logits: Logits, behaviour: Behaviour) -> Advantage:
        """Return an explanation that finds the exact logits only if one of its exact numbers is read."""
        exact = cache(lambda: Observation.softmax(self.layout, logits.exact).simplest(behaviour))
        boltzmann, starts = behaviour.kind == "boltzmann", self.starts
        near = self._enclosed(logits.logarithms, behaviour.temperature, boltzmann).near
        zero = logits.optimal if boltzmann else (np.diff(starts) == 1)[owners(starts)]

        def digits(choice: int) -> Part:
            return 0 if zero[choice] else f"≈ {Enclosed(lambda: entry_ball(near, choice)).decimal(10)}"

        found = Advantage(self.layout, near, lambda choice: exact().entry(choice), digits=digits)
        if not boltzmann:
            return found
        return replace(
            found, near=lambda bits: exact().near(bits), find=lambda: exact().vector, rational=True
        )

    def _read_off(self, behaviour: Behaviour) -> Advantage:
        layout, weight, starts = self.layout, behaviour.temperature, self.starts
        owner, boltzmann = owners(starts), behaviour.kind == "boltzmann"
        if not behaviour.soft:
            return Advantage.of(layout, -Vector.integers(~self.taken))
        if self.logarithms is not None:
            return self._enclosed(self.logarithms, weight, boltzmann)
        if self.logits is not None and boltzmann:
            return Advantage.of(layout, self.logits * weight)
        if self.logits is not None and not self.logits.is_zero():
            return self._enclosed(log_softmax(starts, self.logits), weight, boltzmann)
        chances = (
            Vector.integers(np.diff(starts)).reciprocal()[owner] if self.chances is None else self.chances
        )
        odds = chances / chances.maxima(starts)[owner] if boltzmann else chances
        return Advantage.of(layout, Vector.of(odds.mapped(lambda ratio: log(ratio) * weight)))

    def _enclosed(self, logarithms: Near, weight: fmpq, from_greatest: bool) -> Advantage:
        """Return weight·log π, or that less its greatest value in each state."""
        starts, owner, extra = self.starts, owners(self.starts), 1 + weight.ceil().bit_length()

        @remembered
        def near(bits: int) -> Vector:
            close = logarithms(bits + extra)
            return (close - close.maxima(starts)[owner] if from_greatest else close) * weight

        def entry(choice: int) -> Number:
            start, end = starts[owner[choice] : owner[choice] + 2].tolist()
            own = None if self.logits is None else self.logits[start:end]
            if end - start == 1 or (own is not None and own.is_zero()):
                return log(end - start) * -weight or public(0)
            if own is not None:
                return LogShare(lambda: entry_ball(near, choice), weight, own[choice - start], own)
            contenders = near(64)[start:end].at_least(-fmpq(1, 2**63))
            if from_greatest and np.flatnonzero(contenders).tolist() == [choice - start]:
                return public(0)
            return Enclosed(lambda: entry_ball(near, choice))

        return Advantage(self.layout, near, entry)


def rational_parts(vector: Vector) -> list[Vector]:
    """Split a vector that may hold `LogSum`s: it lies in a rational subspace exactly when every part does."""
    logarithmic = any(isinstance(entry, LogSum) for entry in vector.tops)
    return list(map(Vector.of, coordinates(vector))) if logarithmic else [vector]


def is_neutral(process: Process, expected: Vector) -> bool:
    """Tell whether an expected reward is a shaping MΦ. Its entries may be `LogSum`s."""
    if expected.is_zero():
        return True
    chain = Chain(process, process.starts[:-1])
    return all(Estimate(chain, part).witness() is None for part in rational_parts(expected))

"""Rewards: functions on all triples (s, a, s′), the impossible ones included."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.lowest_terms import written
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.vectors import Vector
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Displayed, exact
from exactirl.mdp.layout import Layout
from exactirl.mdp.reading.numbers import read_scalar

ANY_OTHER = "any_other"


@dataclass(frozen=True, eq=False, repr=False)
class Reward(Displayed):
    """R(s, a, s′) = on_choice(s, a) + on_arrival(s′) + on_triple(s, a, s′).

    The form is closed under sums, scaling and shaping, and never needs C × S numbers. A reward belongs to a
    layout, not to one transition function, so it can be carried to another environment.
    """

    layout: Layout
    on_choice: Vector
    on_arrival: Vector
    on_triple: Matrix

    @staticmethod
    def of(
        layout: Layout,
        on_choice: Vector | None = None,
        on_arrival: Vector | None = None,
        on_triple: Matrix | None = None,
    ) -> Reward:
        """Make a reward from any of its three parts."""
        states = len(layout.states)
        return Reward(
            layout,
            Vector.zeros(layout.size) if on_choice is None else on_choice,
            Vector.zeros(states) if on_arrival is None else on_arrival,
            Matrix.zeros(layout.size, states) if on_triple is None else on_triple,
        )

    @staticmethod
    def constant(layout: Layout, value: Scalar) -> Reward:
        return Reward.of(layout, Vector.full(layout.size, value))

    @staticmethod
    def shaping(layout: Layout, potential: Vector, discount: Scalar) -> Reward:
        """Return γΦ(s′) − Φ(s), for a potential over all S states."""
        return Reward.of(layout, -potential[layout.state_of], potential * discount)

    def __call__(self, state: object, action: object, next_state: object) -> Number:
        """Return R(s, a, s′), by names."""
        return public(self.scalar(state, action, next_state))

    def scalar(self, state: object, action: object, next_state: object) -> Scalar:
        """Return the same as the engine has it, which prints without SymPy."""
        choice = self.layout.choice(self.layout.state(state), action)
        return self.at(np.array([choice]), np.array([self.layout.state(next_state)]))[0]

    def at(self, choices: Indices, arrivals: Indices) -> Vector:
        """Return R at these pairs of a choice and a next state."""
        return self.on_choice[choices] + self.on_arrival[arrivals] + self.on_triple.lookup(choices, arrivals)

    def mean(self, transitions: Matrix) -> Vector:
        """Return the expected reward r(s, a) of each choice."""
        mean, triples = self.on_choice, self.on_triple
        if not self.on_arrival.is_zero():
            mean = mean + transitions @ self.on_arrival
        if len(triples.columns):
            mean = mean + (transitions.lookup(triples.rows, triples.columns) * triples.entries).sums(
                triples.starts
            )
        return mean

    def support(self) -> Mask:
        """Return the choices on which R is not 0 for some next state."""
        size, states, triples = self.layout.size, len(self.layout.states), self.on_triple
        classes = Vector.joined([-self.on_choice, self.on_arrival]).classes()
        wanted, offered = classes[:size], classes[size:]
        # Count the next states where R vanishes: first as if there were no exceptions, then mend that.
        zeros = np.bincount(offered, minlength=size + states)[wanted]
        np.subtract.at(zeros, triples.rows, wanted[triples.rows] == offered[triples.columns])
        np.add.at(zeros, triples.rows, ~self.at(triples.rows, triples.columns).nonzero())
        return zeros < states

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Reward) and self.layout == other.layout and not (self - other).support().any()
        )

    def __add__(self, other: Reward | Number) -> Reward:
        if not isinstance(other, Reward):
            return self + Reward.constant(self.layout, read_scalar(other))
        self.layout.require_same(other.layout, "one reward")
        return Reward(
            self.layout,
            self.on_choice + other.on_choice,
            self.on_arrival + other.on_arrival,
            self.on_triple + other.on_triple,
        )

    def __mul__(self, factor: Number) -> Reward:
        scale = read_scalar(factor)
        return Reward(self.layout, self.on_choice * scale, self.on_arrival * scale, self.on_triple * scale)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Reward:
        return self * -1

    def __sub__(self, other: Reward | Number) -> Reward:
        return self + -(other if isinstance(other, Reward) else read_scalar(other))

    def __truediv__(self, divisor: Number) -> Reward:
        return self * (1 / read_scalar(divisor))

    def table(self, write: Callable[[Scalar], str]) -> dict[str, Any]:
        """Return the reward as a model file states it, with one entry for each of its terms."""
        layout, triples = self.layout, self.on_triple
        arrivals = [layout.states[state] for state in triples.columns.tolist()]
        paid = list(
            zip(arrivals, written(triples.entries + self.on_choice[triples.rows], write), strict=True)
        )
        rows = (dict(paid[start:end]) for start, end in pairwise(triples.starts.tolist()))
        table: dict[str, Any] = {}
        for (state, action), base, row in zip(
            layout.labels(), written(self.on_choice, write), rows, strict=True
        ):
            if row:
                table.setdefault(state, {})[action] = row if base == "0" else {ANY_OTHER: base, **row}
            elif base != "0":
                table.setdefault(state, {})[action] = base
        named = zip(layout.states, written(self.on_arrival, write), strict=True)
        arrival = {state: value for state, value in named if value != "0"}
        return table | ({"on_arrival": arrival} if arrival else {})

    def to_json(self) -> dict[str, Any]:
        return self.table(exact)

    def terms(self) -> Iterator[tuple[Scalar, tuple[str | None, ...]]]:
        """Yield the non-zero terms that add up to R, each with its (s, a, s′), where None stands for any."""
        layout, triples = self.layout, self.on_triple
        for state in np.flatnonzero(self.on_arrival.nonzero()):
            yield self.on_arrival[state], (None, None, layout.states[state])
        for choice in np.flatnonzero(self.on_choice.nonzero()):
            yield self.on_choice[choice], (*layout.label(choice), None)
        for choice, state, value in zip(triples.rows, triples.columns, triples.entries, strict=True):
            yield value, (*layout.label(choice), layout.states[state])

    def __repr__(self) -> str:
        return f"<Reward on {len(self.layout.states):,} states>"

    def summary(self) -> Document:
        parts = self.on_arrival, self.on_choice, self.on_triple.entries
        if not (count := sum(int(part.nonzero().sum()) for part in parts)):
            return Document("", [Paragraph("The reward is 0 everywhere.")])
        rows = (
            [*("(any)" if name is None else name for name in place), value] for value, place in self.terms()
        )
        caption = "R(s, a, s′) is the sum of the rows that match"
        return Document("", [Table(["state", "action", "next state", "reward"], rows, caption, count)])

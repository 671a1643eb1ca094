"""Rewards as rows of a sparse matrix, so that linear algebra on them needs no C × S numbers.

A triple (choice c, next state t) has the number c·S + t. A *linear form* is a row over those C·S numbers.
A reward u(c) + v(t) + exceptions is a row over C·S + C + S columns: the exceptions, then u, then v.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.blocks import ascending, beside, compressed, one_row
from exactirl.algebra.ranks.subspaces import dots
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.systems import System
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError
from exactirl.mdp.layout import Layout
from exactirl.mdp.reward import Reward


@dataclass(frozen=True)
class Frame:
    """The numbering of a layout's triples and of the terms of its rewards."""

    layout: Layout

    @property
    def states(self) -> int:
        return len(self.layout.states)

    @property
    def triples(self) -> int:
        """The dimension of the space of all rewards."""
        return self.layout.size * self.states

    @property
    def width(self) -> int:
        return self.triples + self.layout.size + self.states

    def triple(self, state: object, action: object, next_state: object) -> int:
        """Return the number of a named triple."""
        layout = self.layout
        return layout.choice(layout.state(state), action) * self.states + layout.state(next_state)

    def label(self, triple: int) -> tuple[str, str, str]:
        choice, arrival = divmod(triple, self.states)
        return *self.layout.label(choice), self.layout.states[arrival]

    def numbers(self, table: Matrix) -> Indices:
        """Return the triples at which a C × S matrix has entries."""
        return table.rows * self.states + table.columns

    def forms(self, table: Matrix) -> Matrix:
        """Return, for each choice, the form that weighs its triples by its row of a C × S matrix."""
        forms = Matrix(table.starts, self.numbers(table), table.entries, self.triples)
        vars(forms)["aligned"] = table.aligned  # the rows' denominators are the same, and cost a pass each
        return forms

    def on_triples(self, rows: Matrix) -> Matrix:
        """Read rows over the triples as rewards."""
        return self._moved(rows, 0)

    def on_choices(self, rows: Matrix) -> Matrix:
        """Read rows over the choices as rewards."""
        return self._moved(rows, self.triples)

    def on_arrivals(self, rows: Matrix) -> Matrix:
        """Read rows over the next states as rewards."""
        return self._moved(rows, self.triples + self.layout.size)

    def _moved(self, rows: Matrix, offset: int) -> Matrix:
        return Matrix(rows.starts, rows.columns + offset, rows.entries, self.width)

    def _checked(self, reward: Reward) -> Reward:
        if not isinstance(reward, Reward):
            raise InputError(f"expected a Reward, such as model.reward(…), not a {type(reward).__name__}")
        self.layout.require_same(reward.layout, "the subspace", "the reward")
        return reward

    def rows(self, rewards: Iterable[Reward]) -> Matrix:
        rows = [Matrix.zeros(0, self.width)]
        for reward in map(self._checked, rewards):
            table = reward.on_triple
            exceptions = Matrix(
                np.array([0, len(table.columns)]), self.numbers(table), table.entries, self.width
            )
            plain = one_row(Vector.joined([reward.on_choice, reward.on_arrival]))
            rows.append(exceptions + self.on_choices(plain))
        return Matrix.stacked(rows)

    def reward(self, row: Matrix) -> Reward:
        """Return the reward that a matrix of one row stands for."""
        size, plain = self.layout.size, row.columns >= self.triples
        terms = row.entries[plain].placed(row.columns[plain] - self.triples, size + self.states)
        choices, arrivals = np.divmod(row.columns[~plain], self.states)
        exceptions = Matrix.at(choices, arrivals, row.entries[~plain], (size, self.states))
        return Reward(self.layout, terms[:size], terms[size:], exceptions)

    def read(self, forms: Matrix, rewards: Matrix) -> Matrix:
        """Return the value of each form (by row) at each reward (by column)."""
        used, [terms] = compressed(rewards)
        (entries, scales), parts, shape = _by_row(forms), [], (forms.height, len(used))
        choices, arrivals = np.divmod(forms.columns, self.states)
        for term in (forms.columns, self.triples + choices, self.triples + self.layout.size + arrivals):
            places = used.searchsorted(term)
            if len(found := np.flatnonzero(np.append(used, -1)[places] == term)):
                parts.append(Matrix.at(forms.rows[found], places[found], entries[found], shape) @ terms.T)
        return reduce(add, parts) * scales if parts else Matrix.zeros(forms.height, rewards.height)

    def values(self, forms: Matrix, reward: Reward) -> Vector:
        """Return the value of each form at one reward."""
        (entries, scales), table = _by_row(forms), self._checked(reward).on_triple
        choices, arrivals = np.divmod(forms.columns, self.states)
        # The parts are added after they are summed, so that their denominators meet once a row.
        paid = [table.lookup(choices, arrivals)] if len(table.columns) else []
        terms = (reward.on_choice, choices), (reward.on_arrival, arrivals)
        paid += [part[places] for part, places in terms if not part.is_zero()]
        return (
            sum(((entries * part).sums(forms.starts) for part in paid), Vector.zeros(forms.height)) * scales
        )

    def _exceptions(self, rewards: Matrix) -> Indices:
        return ascending(rewards.columns[rewards.columns < self.triples])

    def probes(self, rewards: Matrix) -> Matrix:
        """Return forms that read single triples, and all vanish on no combination of these rewards but 0.

        Off the exceptions a combination is u(c) + v(t). If that vanishes on a spanning forest of the graph
        that joins choices to next states by the other triples, it vanishes on them all.
        """
        listed = self._exceptions(rewards).tolist()
        barred, states = set(listed), self.states
        unseen = [list(range(self.layout.size)), list(range(states))]
        while unseen[0] and unseen[1]:
            queue = [(0, unseen[0].pop())]
            for side, node in queue:
                others, unseen[1 - side] = unseen[1 - side], []
                for other in others:
                    if (triple := other * states + node if side else node * states + other) in barred:
                        unseen[1 - side].append(other)
                    else:
                        listed.append(triple)
                        queue.append((1 - side, other))
        return Matrix.selecting(np.array(listed, dtype=np.int64), self.triples)

    def nearest(self, rewards: Matrix, target: Matrix) -> Vector:
        """Return the combination of independent rewards that is nearest to a target, over all triples."""
        size, states, count = self.layout.size, self.states, rewards.height
        both = Matrix.stacked([rewards, target])
        terms = self.triples + np.arange(size + states)
        plain = dots(Matrix.selecting(terms, self.width), both)
        # Σ(u + v)(u′ + v′) is S·u·u′ + C·v·v′ + Σu·Σv′ + Σv·Σu′. The two sums become unknowns of their own,
        # which keeps the equations sparse; the exceptions then replace their terms.
        gram = plain.T @ (plain * Vector.integers(np.repeat([states, size], [size, states])))
        listed = Matrix.selecting(self._exceptions(both), self.triples)
        whole = self.read(listed, both)
        before = whole - dots(self.on_triples(listed), both)
        gram = gram + whole.T @ whole - before.T @ before
        sums = Matrix.selecting(np.repeat([0, 1], [size, states]), 2).T @ plain
        unknowns = np.arange(count)
        left = Matrix.stacked([gram.take(unknowns), sums]).T
        right = Matrix.stacked([sums.T.take(unknowns), -Matrix.selecting(np.array([1, 0]), 2)])
        system = System(beside(left.take(unknowns).T, right))
        return system.solve(Vector.sparse(count + 2, left.row(count)))[:count]


def _by_row(forms: Matrix) -> tuple[Vector, Vector | Scalar]:
    """Split the entries into numerators and each row's factor, so that sums within a row need no lcm."""
    (tops, local), unit = forms.aligned, fmpq(1, forms.entries.bottom)
    scales = unit if local is None else Vector(np.ones_like(local), forms.entries.bottom, local)
    return Vector(tops, rational=forms.entries.rational), scales

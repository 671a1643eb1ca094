"""EPIC (Gleave et al., 2021) and DARD (Wulfe et al., 2022): √((1 − ρ)/2), with ρ a Pearson correlation.

Both remove shaping from a reward without solving anything, and then correlate under a coverage distribution.
Neither looks at the start distribution, so unreachable states count. An action is drawn uniformly from
those of its state. The definitions have no terminal states; ours keep both invariant under shaping, by
leaving out the draws that lead out of one. Both also ignore positive scaling, and a constant shift if no
state is terminal.

The coverage draws s and a uniformly. EPIC draws s′ uniformly too, or from τ if its coverage is "transitions",
and its S and S′ are uniform and independent. DARD draws s′ from τ, and uses one A in all three places;
drawing them separately gives other numbers. The formulas are those of HumanCompatibleAI/evaluating-rewards
for EPIC, and of lucyfarnik/starc for DARD.
"""

from abc import ABC, abstractmethod
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.indices import Indices, numbered, owners, starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.numbers.chords import Chord, chord_ball
from exactirl.algebra.numbers.deferred import Deferred, resolved
from exactirl.algebra.numbers.enclosures import sum_ball
from exactirl.algebra.numbers.reals import ball_of
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.rewards.distances.canonicalisations import totals
from exactirl.rewards.distances.metrics import Metric
from exactirl.rewards.distances.occupancies import waits
from exactirl.rewards.distances.radicals import radicands, turn

_TERMS = 1 << 18


class Centred(NamedTuple):
    """C(R), and its mean and variance under the coverage."""

    reward: Reward
    mean: Scalar
    variance: Scalar


class Pearson(ABC):
    """A Pearson distance on one model. The coverage draws a live state, an action, and a next state."""

    def __init__(self, model: Model, metric: Metric, uniform: bool) -> None:
        self.model, self.metric, self.layout, self.uniform = model, metric, model.layout, uniform
        self.masses, self.live = model.process.uniform() / len(self.layout.live), self.layout.position >= 0

    @abstractmethod
    def canonical(self, reward: Reward) -> Reward:
        """Return C(R), which is right wherever the coverage reads it."""

    @property
    def conventions(self) -> dict[str, str]:
        """The distributions, in words."""
        arrival = "every state, possible or not" if self.uniform else "τ"
        return {
            "coverage": f"s uniform on the states that have actions, a uniform, and s′ from {arrival}",
            "actions": "uniform on those of the state",
        }

    def moment(self, first: Reward, second: Reward) -> Scalar:
        """Return the mean of the product of two rewards under the coverage."""
        if not self.uniform:
            chances = self.model.transitions
            at = chances.rows, chances.columns
            return self._total(self.masses[chances.rows] * chances.entries * first.at(*at) * second.at(*at))
        # The sum over s′ of (u + v + e)·R₂ has one closed form for each of the three parts of R₁.
        ones, listed = Vector.full(len(self.live), 1), first.on_triple
        sums = first.on_choice * totals(second, ones) + totals(second, first.on_arrival)
        sums += (listed.entries * second.at(listed.rows, listed.columns)).sums(listed.starts)
        return self._total(self.masses * sums) / len(ones)

    def _total(self, terms: Vector) -> Scalar:
        """Add terms up. In a large model, a sum of unrelated denominators is long, and waits."""
        if terms.local is None or self.model.parameters or not waits(self.model.process, terms):
            return terms.sum()
        return Deferred(lambda: sum_ball(terms), terms.sum)

    def form(self, reward: Reward) -> Centred:
        canonical = self.canonical(reward)
        mean = self.moment(Reward.constant(self.layout, 1), canonical)
        return Centred(canonical, mean, self.moment(canonical, canonical) - mean * mean)

    def covariance(self, first: Centred, second: Centred) -> Scalar:
        return self.moment(first.reward, second.reward) - first.mean * second.mean

    def between(self, first: Centred, second: Centred) -> Number | None:
        """Return the distance, or None if a variance is 0."""
        if not (first.variance and second.variance):
            return None
        gram = first.variance, self.covariance(first, second), second.variance
        if not any(isinstance(entry, Deferred) for entry in gram):
            return turn(*gram, "half")
        if first is second:
            return Chord(fmpq(1))
        return Deferred(
            lambda: chord_ball(*map(ball_of, gram)),
            lambda: Chord.between(*map(resolved, gram)),
            partial(radicands, "half"),
        )


class Epic(Pearson):
    """C(R)(s, a, s′) = R(s, a, s′) + E[γR(s′, A, S′) − R(s, A, S′) − γR(S, A, S′)], with S and S′ from D_S.

    A terminal state stays where it is and pays 0. No reward leads from it to another state, so D_S has to lie
    on the terminal states if there are any.
    """

    def __init__(self, model: Model, metric: Metric) -> None:
        super().__init__(model, metric, metric.coverage != "transitions")
        drawn = self.live if self.live.all() else ~self.live
        self.states = Vector.integers(drawn) / int(drawn.sum())

    @property
    def conventions(self) -> dict[str, str]:
        where = "all states" if self.live.all() else "the terminal states, so that shaping is ignored"
        return {**super().conventions, "S and S′": f"uniform on {where}"}

    def averages(self, reward: Reward) -> Vector:
        """Return ψ(s) = E R(s, A, S′) for every state."""
        return (self.model.process.uniform() * totals(reward, self.states)).sums(self.layout.offsets)

    def canonical(self, reward: Reward) -> Reward:
        potential, gamma = self.averages(reward), self.model.gamma
        offset = Reward.constant(self.layout, -gamma * (self.states @ potential))
        return reward + Reward.shaping(self.layout, potential, gamma) + offset


class Dard(Pearson):
    """C(R)(s, a, s′) = R(s, a, s′) + E[γR(s′, A, S″) − R(s, A, S′) − γR(S′, A, S″)].

    A is drawn in s, S′ from τ(s, A), and S″ from τ(s′, A). A state with other actions than s draws its own in
    place of A. A terminal state stays where it is and pays 0. No reward leads from it to another state, so
    for a live s′ the mean is taken given that S′ is live.
    """

    def __init__(self, model: Model, metric: Metric) -> None:
        super().__init__(model, metric, uniform=False)
        layout = self.layout
        self.menus, self.counts = numbered(list(map(frozenset, layout.actions))), np.diff(layout.offsets)
        # A state's choices in the order of their names, so that equal menus list theirs alike.
        self.by_name = np.lexsort((numbered([action for _, action in layout.labels()]), layout.state_of))
        self.rank = self.by_name.argsort() - layout.offsets[layout.state_of]

    @property
    def conventions(self) -> dict[str, str]:
        drawn = "from τ(s, A) and τ(s′, A), with one action A for both"
        if len({frozenset(actions) for actions in self.layout.actions if actions}) > 1:
            drawn += "; a state with other actions than s draws its own"
        if not self.live.all():
            drawn += "; S′ is terminal only if s′ is, so that shaping is ignored"
        return {**super().conventions, "S′ and S″": drawn}

    def _echoes(self, choices: Indices, states: Indices) -> Matrix:
        """Return, row by row, the chance of each choice in a state when A was drawn as a given choice."""
        alike = self.menus[states] == self.menus[self.layout.state_of[choices]]
        counts = np.where(alike, 1, self.counts[states])
        rows = owners(starts := starts_of(counts))
        ranks = np.where(alike[rows], self.rank[choices][rows], np.arange(len(rows)) - starts[rows])
        chances = Vector.fractions(np.ones(len(rows), dtype=object), counts[rows].astype(object))
        columns = self.by_name[self.layout.offsets[states][rows] + ranks]
        return Matrix.at(rows, columns, chances, (len(states), self.layout.size))

    @cached_property
    def _draws(self) -> tuple[Matrix, Matrix, Matrix]:
        """The chances of (S′, A) after each choice; the s′ that its state can reach; and (s′, A) for each."""
        chances, layout = self.model.transitions, self.layout
        echoes = self._echoes(chances.rows, chances.columns) * chances.entries
        payers = Matrix.at(chances.rows[echoes.rows], echoes.columns, echoes.entries, (layout.size,) * 2)
        ones, shape = Vector.full(len(chances.rows), 1), (len(self.live),) * 2
        pairs = Matrix.at(layout.state_of[chances.rows], chances.columns, ones, shape).take(layout.state_of)
        return payers, pairs, self._echoes(pairs.rows, pairs.columns)

    def _listed(self, listed: Matrix) -> Vector:
        """Return E e(S′, A, S″) for each of the pairs, where e is the part of a reward that is listed."""
        chances, (payers, pairs, movers) = self.model.transitions, self._draws
        width = max(int(np.diff(chances.starts).max() * np.diff(movers.starts).max()), 1)
        parts, step = [], max(_TERMS // width, 1)
        for start in range(0, movers.height, step):
            progress.report(f"transforming a reward for DARD: pair {start:,} of {movers.height:,}")
            block = np.arange(start, min(start + step, movers.height))
            choices, arrivals = pairs.rows[block], pairs.columns[block]
            paid = payers.take(np.arange(choices[0], choices[-1] + 1)) @ listed
            ended = np.flatnonzero(~self.live[arrivals])
            staying = Matrix.at(ended, arrivals[ended], Vector.full(len(ended), 1), (len(block), pairs.width))
            last = movers.take(block) @ chances + staying
            terms = last.entries * paid.lookup(choices[last.rows] - choices[0], last.columns)
            parts.append(terms.sums(last.starts))
        return Vector.joined(parts)

    def canonical(self, reward: Reward) -> Reward:
        # R = u(s, a) + v(s′) + e(s, a, s′). Only e ties S′ to S″; the other means are taken one at a time.
        chances, layout, (payers, pairs, movers) = self.model.transitions, self.layout, self._draws
        live, paid = Vector.integers(self.live), chances.entries * reward.at(chances.rows, chances.columns)
        ending = (paid * Vector.integers(~self.live[chances.columns])).sums(chances.starts)
        means, staying, ended = paid.sums(chances.starts), chances @ live, Vector.integers(~self.live)
        choices, arrivals = pairs.rows, pairs.columns
        ahead = movers @ (means - chances @ reward.on_arrival) - (ended * reward.on_arrival)[arrivals]
        onward = staying[choices] * ahead - (payers @ reward.on_choice)[choices]
        if len(reward.on_triple.columns):
            onward -= self._listed(reward.on_triple)
        terms = onward * self.model.gamma - means[choices] + ending[choices] * live[arrivals]
        sums = Matrix.at(layout.state_of[choices], arrivals, terms, (len(self.live),) * 2)
        states, arrivals = layout.state_of[chances.rows], chances.columns
        masses = staying.sums(layout.offsets)[states] * live[arrivals]
        masses += Vector.integers(self.counts[states] * ~self.live[arrivals])
        changes = Matrix.at(chances.rows, arrivals, sums.lookup(states, arrivals) / masses, chances.shape)
        return reward + Reward.of(layout, on_triple=changes)

"""EPIC (Gleave et al., 2021) and DARD (Wulfe et al., 2022): √((1 − ρ)/2), with ρ a Pearson correlation.

Both remove shaping from a reward without solving anything, and then correlate under a coverage distribution.
Neither looks at the start distribution, so unreachable states count. An action is drawn uniformly from
those of its state. The definitions have no terminal states; ours keep both invariant under shaping.
"""

from abc import ABC, abstractmethod
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.numbers.chords import Chord, chord_ball
from exactirl.algebra.numbers.deferred import Deferred, resolved
from exactirl.algebra.numbers.enclosures import sum_ball
from exactirl.algebra.numbers.reals import ball_of
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.vectors import Vector, numbered
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.rewards.distances.canonicalisations import totals
from exactirl.rewards.distances.metrics import Metric
from exactirl.rewards.distances.occupancies import waits
from exactirl.rewards.distances.radicals import radicands, turn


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
        self.rows = model.transitions.dicts()
        self.menus = numbered([frozenset(actions) for actions in self.layout.actions]).tolist()
        spans = pairwise(self.layout.offsets.tolist())
        self.choices = [
            dict(zip(names, range(*span), strict=True))
            for names, span in zip(self.layout.actions, spans, strict=True)
        ]

    @property
    def conventions(self) -> dict[str, str]:
        drawn = "from τ(s, A) and τ(s′, A), with one action A for both"
        if len({frozenset(actions) for actions in self.layout.actions if actions}) > 1:
            drawn += "; a state with other actions than s draws its own"
        if not self.live.all():
            drawn += "; S′ is terminal only if s′ is, so that shaping is ignored"
        return {**super().conventions, "S′ and S″": drawn}

    def _echo(self, state: int, action: str, other: int) -> dict[int, fmpq]:
        """Return the chance of each choice in `other`, when `action` was drawn in `state`."""
        there = self.choices[other]
        if self.menus[other] == self.menus[state]:
            return {there[action]: fmpq(1)}
        return {choice: fmpq(1, len(there)) for choice in there.values()}

    def canonical(self, reward: Reward) -> Reward:
        # R = u(s, a) + v(s′) + e(s, a, s′). Only e ties S′ to S″; the other means are taken one at a time.
        chances, gamma, rows = self.model.transitions, self.model.gamma, self.rows
        live, paid = Vector.integers(self.live), chances.entries * reward.at(chances.rows, chances.columns)
        means, staying = paid.sums(chances.starts), list(chances @ live)
        every, going_on = list(means), list((paid * live[chances.columns]).sums(chances.starts))
        u, v, e = list(reward.on_choice), list(reward.on_arrival), reward.on_triple.dicts()
        ahead = list(means - chances @ reward.on_arrival)

        @lru_cache(maxsize=1 << 18)
        def borrowed(payer: int, mover: int) -> Scalar:
            return sum(e[payer][to] * rows[mover][to] for to in e[payer].keys() & rows[mover].keys())

        changes: list[dict[int, Scalar]] = []
        for state, choices in enumerate(self.choices):
            progress.report(f"transforming a reward for DARD: state {state:,} of {len(self.choices):,}")
            sums: dict[int, Scalar] = {to: fmpq(0) for choice in choices.values() for to in rows[choice]}
            for action, choice in choices.items():
                payers = [
                    (k, p * q)
                    for x, p in rows[choice].items()
                    for k, q in self._echo(state, action, x).items()
                ]
                flat, listing = sum(p * u[k] for k, p in payers), [(k, p) for k, p in payers if e[k]]
                for to in sums:
                    if movers := self._echo(state, action, to).items():
                        first, rest = going_on[choice], 0
                        for m, q in movers:
                            lent = sum(p * borrowed(k, m) for k, p in listing) if listing else 0
                            rest += q * (staying[choice] * ahead[m] - lent)
                    else:
                        first = every[choice]
                        rest = -staying[choice] * v[to] - sum(p * e[k].get(to, 0) for k, p in listing)
                    sums[to] += gamma * (rest - flat) - first
            mass = sum(staying[choice] for choice in choices.values())
            changes += (
                {to: sums[to] / (mass if self.live[to] else len(choices)) for to in rows[choice]}
                for choice in choices.values()
            )
        return reward + Reward.of(self.layout, on_triple=Matrix.of(changes, chances.width))

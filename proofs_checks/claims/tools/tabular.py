"""An MDP as plain lists, with the paper's definitions worked out by linear solves.

Nothing here uses the engine's MDP algorithms, or a theorem of the paper. A *reward* R lists R(s, a, s′) by
choice, then by s′; its *mean* r and a *policy* are lists over the choices; values and potentials are lists
over the states. A terminal state has no choices, and its value and potential are 0.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.systems import System
from exactirl.algebra.vectors import Vector
from exactirl.mdp.layout import Layout
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from proofs_checks.claims.tools.linear import Row, minus, picked, plus, solve, transposed, unit, units
from proofs_checks.claims.tools.packed import Named, Packed, any_packed, vector_of
from proofs_checks.claims.tools.quadratic import dot


class Memory:
    """A function of rows that keeps its answers. Rows are compared, as hashing fractions is slow."""

    def __init__(self, function: Callable[[Row], Any]) -> None:
        self._function, self._known = function, list[tuple[Row, Any]]()

    def __call__(self, row: Row) -> Any:
        for known, answer in self._known:
            if known is row or known == row:
                return answer
        self._known.append((row, answer := self._function(row)))
        return answer


@dataclass(frozen=True, eq=False)
class MDP:
    """`tau` has next state → probability for each choice. `dataclasses.replace` changes τ, γ or μ₀.

    >>> swap = MDP.of([[[0, 1]], [[1, 0]]], fmpq(1, 2), [1, 0])
    >>> swap.values(swap.uniform, [1, 0]), swap.occupancy(swap.uniform)
    ([4/3, 2/3], [4/3, 2/3])
    """

    layout: Layout
    tau: list[dict[int, Scalar]]
    gamma: Scalar
    initial: Row

    @staticmethod
    def of(tau: list[list[Row]], gamma: Scalar, initial: Row | None = None) -> MDP:
        """Make the states s0, s1, … and actions a0, a1, … from `tau[s][a][s′]`. μ₀ is uniform by default."""
        names = tuple(f"s{state}" for state in range(len(tau)))
        layout = Layout(names, tuple(tuple(f"a{k}" for k in range(len(rows))) for rows in tau))
        rows = [{t: p * fmpq(1) for t, p in enumerate(row) if p} for rows in tau for row in rows]
        return MDP(layout, rows, gamma, initial or [fmpq(1, len(tau))] * len(tau))

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.layout.states)

    @property
    def large(self) -> bool:
        """Whether solves are sparse, and give `Packed` rows."""
        return self.size > SMALL

    @property
    def triples(self) -> int:
        """The dimension of the space of rewards."""
        return len(self.tau) * self.size

    @property
    def freedom(self) -> int:
        """|S|(|A| − 1), or what that becomes with uneven actions and terminal states."""
        return len(self.tau) - len(self.live)

    @cached_property
    def choices(self) -> list[range]:
        """The choices of each state."""
        return [range(*ends) for ends in pairwise(self.layout.offsets.tolist())]

    @cached_property
    def owner(self) -> list[int]:
        """The state of each choice."""
        return self.layout.state_of.tolist()

    @cached_property
    def live(self) -> list[int]:
        """The states that are not terminal."""
        return self.layout.live.tolist()

    def reached(self, policy: Row | None = None) -> set[int]:
        """Return the states that a policy visits; by default, that some policy visits."""
        queue = [state for state, chance in enumerate(self.initial) if chance]
        seen = set(queue)
        for state in queue:
            fresh = {
                t for k in self.choices[state] if policy is None or policy[k] for t in self.tau[k]
            } - seen
            seen |= fresh
            queue += fresh
        return seen

    def restricted(self, states: list[int]) -> MDP:
        """Keep only some states, which no transition leaves."""
        layout, place = self.layout, {state: k for k, state in enumerate(states)}
        return replace(
            self,
            layout=Layout(tuple(layout.states[s] for s in states), tuple(layout.actions[s] for s in states)),
            tau=[{place[t]: p for t, p in self.tau[k].items()} for s in states for k in self.choices[s]],
            initial=[self.initial[s] for s in states],
        )

    @cached_property
    def uniform(self) -> Row:
        return [fmpq(1, len(self.choices[state])) for state in self.owner]

    @cached_property
    def policy_count(self) -> int:
        """The number of deterministic policies."""
        return prod(len(self.choices[state]) for state in self.live)

    def taking(self, choices: Iterable[int]) -> Row:
        """Return the policy that makes these choices, one in each live state."""
        taken = set(choices)
        return [fmpq(int(k in taken)) for k in range(len(self.tau))]

    @cached_property
    def first(self) -> Row:
        """The policy that takes each state's first action."""
        return self.taking(own[0] for own in self.choices if own)

    @cached_property
    def last(self) -> Row:
        return self.taking(own[-1] for own in self.choices if own)

    def deterministic(self) -> Iterator[Row]:
        return map(self.taking, product(*(self.choices[state] for state in self.live)))

    def deviating(self, policy: Row, choice: int) -> Row:
        """Return the policy that makes this choice in its state, and is otherwise unchanged."""
        own = self.choices[self.owner[choice]]
        return [*policy[: own.start], *unit(len(own), choice - own.start), *policy[own.stop :]]

    def tabulated(self, paid: Callable[[int, int], Scalar]) -> Row:
        """Return the reward that pays `paid(choice, next state)`."""
        return [paid(choice, arrival) for choice in range(len(self.tau)) for arrival in range(self.size)]

    def mean(self, reward: Row) -> Row:
        size = self.size
        return [dot(row.values(), (reward[k * size + t] for t in row)) for k, row in enumerate(self.tau)]

    def lifted(self, mean: Row) -> Row:
        """Return the reward with this mean that ignores the next state."""
        return [paid for paid in mean for _ in range(self.size)]

    def onward(self, values: Row) -> Row:
        """Return E[V(s′)] after each choice."""
        if any_packed(values):
            return Packed(self._moves @ values.vector)
        return [dot(row.values(), (values[t] for t in row)) for row in self.tau]

    def here(self, values: Row) -> Row:
        """Return V(s) at each choice."""
        return picked(values, self.owner)

    def at_start(self, values: Row) -> Scalar:
        """Return the mean under μ₀."""
        return Vector.of(self.initial) @ values.vector if any_packed(values) else dot(self.initial, values)

    def shaping(self, potential: Row) -> Row:
        """Return the reward γΦ(s′) − Φ(s) of Definition 22."""
        return self.tabulated(lambda choice, t: self.gamma * potential[t] - potential[self.owner[choice]])

    @cached_property
    def shapings(self) -> list[Row]:
        """The shaping by each live state's indicator."""
        return [self.shaping(unit(self.size, state)) for state in self.live]

    @cached_property
    def redistributions(self) -> list[Row]:
        """A basis of the rewards whose mean is 0 (Definition 23)."""
        found = []
        for choice, row in enumerate(self.tau):
            first, likely = choice * self.size, next(iter(row))
            for other in set(range(self.size)) - {likely}:
                found.append(reward := [fmpq(0)] * self.triples)
                reward[first + other], reward[first + likely] = row[likely], -row.get(other, fmpq(0))
        return found

    @property
    def neutral(self) -> list[Row]:
        """Vectors that span K, the sums of a shaping and a redistribution."""
        return self.shapings + self.redistributions

    def are_neutral(self, rewards: Iterable[Row]) -> bool:
        """Decide whether these rewards lie in K: whether their means are those of shapings.

        Just one shaping cancels a mean at the first actions, so it must cancel it everywhere.
        """
        means = map(self.mean, rewards)
        return not any(any(self.advantages(mean, self.values(self.first, mean))) for mean in means)

    def system(self, policy: Row) -> list[Row]:
        """Return I − γP, where P is the chain of a policy."""
        rows = units(self.size)
        for choice, chance in enumerate(policy):
            if chance:
                for arrival, p in self.tau[choice].items():
                    rows[self.owner[choice]][arrival] -= self.gamma * chance * p
        return rows

    def averaged(self, policy: Row, by_choice: Row) -> Row:
        """Average over each state's choices under a policy."""
        if any_packed(by_choice):
            return Packed((vector_of(policy) * by_choice.vector).sums(self.layout.offsets))
        return [dot(policy[own.start : own.stop], by_choice[own.start : own.stop]) for own in self.choices]

    @cached_property
    def _moves(self) -> Matrix:
        return Matrix.of(self.tau, self.size)

    @cached_property
    def steps(self) -> Matrix:
        """The sparse matrix that takes V to γE[V(s′)] − V(s), for a model too large for dense work."""
        return self._moves * self.gamma - Matrix.selecting(self.layout.state_of, self.size)

    @cached_property
    def sparse_system(self) -> Callable[[Row], System]:
        """Gives I − γP for a policy. Its factors serve every reward."""
        return Memory(self._sparse_system)

    def _sparse_system(self, policy: Row) -> System:
        shape, ends = (self.size, len(policy)), Vector.integers(self.layout.position < 0)
        mixing = Matrix.at(self.layout.state_of, np.arange(len(policy)), Vector.of(policy), shape)
        return System(Matrix.selecting(np.arange(self.size), self.size) * ends - mixing @ self.steps)

    def values(self, policy: Row, mean: Row) -> Row:
        paid = self.averaged(policy, mean)
        if self.large:
            return Packed(self.sparse_system(policy).solve(vector_of(paid)))
        return solve(self.system(policy), paid)

    def q(self, mean: Row, values: Row) -> Row:
        return plus(mean, self.onward(values), self.gamma)

    def advantages(self, mean: Row, values: Row) -> Row:
        """Return r + γE[V(s′)] − V(s), which is also the mean after shaping by V."""
        if any_packed(mean, values):
            return Packed(vector_of(mean) + self.steps @ vector_of(values))
        return minus(self.q(mean, values), self.here(values))

    def returns(self, policy: Row, mean: Row) -> Scalar:
        """Return J."""
        return self.at_start(self.values(policy, mean))

    def visits(self, policy: Row) -> Row:
        """Return the discounted number of visits to each state."""
        if self.large:
            return Packed(self.sparse_system(policy).T.solve(Vector.of(self.initial)))
        return solve(transposed(self.system(policy)), self.initial)

    def occupancy(self, policy: Row) -> Row:
        """Return the discounted number of times that each choice is made."""
        visits = self.here(self.visits(policy))
        if self.large:
            return Packed(visits.vector * Vector.of(policy))
        return [count * chance for count, chance in zip(visits, policy, strict=True)]

    def spread(self, occupancy: Row) -> Row:
        """Return the paper's η, over the triples."""
        return self.tabulated(lambda choice, t: occupancy[choice] * self.tau[choice].get(t, 0))

    def by_state(self, values: Iterable[Any]) -> Mapping[str, Any]:
        """Name the entries, for `Run.show`."""
        return _named(self.layout.states, values)

    def by_choice(self, values: Iterable[Any]) -> Mapping[str, Any]:
        return _named(list(map(", ".join, self.layout.labels())), values)

    def by_triple(self, values: Iterable[Any]) -> dict[str, Any]:
        names = (f"{s}, {a} → {t}" for s, a in self.layout.labels() for t in self.layout.states)
        return dict(zip(names, values, strict=True))

    def actions(self, choices: Iterable[Any]) -> dict[str, str]:
        """Name, state by state, the choices that a mask or a policy does not set to 0."""
        taken: dict[str, list[str]] = {}
        for (state, action), wanted in zip(self.layout.labels(), choices, strict=True):
            taken.setdefault(state, []).extend([action] * bool(wanted))
        return {state: ", ".join(names) for state, names in taken.items()}

    def described(self) -> dict[str, Any]:
        """Return γ, μ₀ and τ, for `Run.show`."""
        rows = ({self.layout.states[t]: p for t, p in row.items()} for row in self.tau)
        return {"γ": self.gamma, "μ₀": self.by_state(self.initial), "τ": self.by_choice(rows)}

    def model(self, rewards: Mapping[str, Row]) -> Model:
        """Return the same rational MDP as the engine's model, with named rewards."""

        def converted(reward: Row) -> Reward:
            rows = (dict(enumerate(reward[k : k + self.size])) for k in range(0, self.triples, self.size))
            return Reward.of(self.layout, on_triple=Matrix.of(rows, self.size))

        named = {name: converted(reward) for name, reward in rewards.items()}
        return Model(self.layout, self._moves, self.gamma, Vector.of(self.initial), named)

    @cached_property
    def engine(self) -> Model:
        """The engine's model with no rewards."""
        return self.model({})


def _named(names: Sequence[str], values: Iterable[Any]) -> Mapping[str, Any]:
    return (
        Named(names, values.vector) if isinstance(values, Packed) else dict(zip(names, values, strict=True))
    )

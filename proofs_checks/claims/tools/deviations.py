"""What J shows on a model with too many policies to list. No theorem about shaping is used.

The uniform policy visits every state, so the policies that leave it in one state each span D. Two linear
functions order a convex set alike just if, on the directions that it spans, one is a positive multiple of
the other.
"""

from functools import cached_property

from exactirl import progress
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving.systems import System
from exactirl.algebra.vectors import Vector
from exactirl.errors import CheckFailed, LimitError
from exactirl.mdp.process import Process
from exactirl.mdp.solving.optimality import optimise
from proofs_checks.claims.tools.linear import Row, times
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Policies, Vertices, enumerable

MAX_STATES, MAX_SOLVED = 64, 300


class Deviations(Policies):
    """The uniform policy, and those that take one sure action in one state and are otherwise uniform.

    On a large model `policies` has only a few. A deviation gains its advantage times its visits to the state.
    Those visits are positive and free of the reward, so the advantages stand in for the gains, once that
    formula has been confirmed at the few.
    """

    def __init__(self, mdp: MDP) -> None:
        every = [choice for own in mdp.choices if len(own) > 1 for choice in own]
        self.complete = mdp.size <= MAX_STATES and len(every) <= MAX_SOLVED
        self.choices = every if self.complete else every[:: len(every) // 3 + 1]
        super().__init__(mdp, [mdp.uniform, *(mdp.deviating(mdp.uniform, choice) for choice in self.choices)])
        self.method = f"J at the uniform policy and at the {len(every):,} policies that leave it in one state"
        if not self.complete:
            self.method += f" (from advantages, confirmed by solving for {len(self.choices)} of them)"
        self._gains: dict[tuple[Scalar, ...], Vector] = {}

    def name(self, place: int) -> str:
        if not place:
            return "uniform"
        return "{1} in {0}".format(*self.mdp.layout.label(self.choices[place - 1]))

    def require_complete(self) -> None:
        if not self.complete:
            raise LimitError(
                f"this check spans all occupancy measures, on at most {MAX_STATES} states and {MAX_SOLVED} "
                "state-action pairs; the model has more"
            )

    @cached_property
    def directions(self) -> list[Row]:
        self.require_complete()
        return super().directions

    @cached_property
    def _uniform(self) -> System:
        return self.mdp.sparse_system(self.mdp.uniform)

    @cached_property
    def _occupancies(self) -> list[Vector]:
        """The occupancies over one denominator each: lowest terms would cost more than solving does."""
        mdp = self.mdp
        visits = (mdp.sparse_system(policy).T.solve(Vector.of(mdp.initial)) for policy in self.policies)
        return [
            each[mdp.layout.state_of] * Vector.of(policy)
            for each, policy in zip(visits, self.policies, strict=True)
        ]

    def returns(self, mean: Row) -> Row:
        if self.complete:
            return super().returns(mean)
        return list(map(Vector.of(mean).__matmul__, self._occupancies))

    def gains(self, mean: Row) -> Row:
        """Return what each deviation gains, perhaps times a positive number that is free of the reward."""
        return list(self._gained(mean))

    def _gained(self, mean: Row) -> Vector:
        if (key := tuple(mean)) not in self._gains:
            progress.report("evaluating the policies that leave the uniform one")
            solved = super().gains(mean)
            self._gains[key] = Vector.of(solved) if self.complete else self._advantages(mean, solved)
        return self._gains[key]

    def _advantages(self, mean: Row, solved: Row) -> Vector:
        mdp = self.mdp
        values = self._uniform.solve(Vector.of(mdp.averaged(mdp.uniform, mean)))
        advantages = Vector.of(mean) + mdp.steps @ values
        for choice, occupancy, gain in zip(self.choices, self._occupancies[1:], solved[1:], strict=True):
            if gain != occupancy[choice] * advantages[choice] or not occupancy[choice]:
                raise CheckFailed("a deviation does not gain its advantage times its visits")
        return advantages

    def same_order(self, first: Row, second: Row) -> bool:
        one, two = self._gained(first), self._gained(second)
        if one.is_zero():
            return two.is_zero()
        scale = two[pivot := one.pivot()] / one[pivot]
        return two == one * scale and scale > 0

    @cached_property
    def _process(self) -> Process:
        return self.mdp.model({}).process

    def _optimum(self, mean: Row) -> tuple[Row, Row]:
        """Return V* and A*. The engine proposes V*, and Bellman's equation confirms it."""
        mdp = self.mdp
        values = list(optimise(self._process, Vector.of(mean)).values.placed(mdp.layout.live, mdp.size))
        advantages = mdp.advantages(mean, values)
        best = (advantages[own.start : own.stop] for own in mdp.choices if own)
        if any(advantage > 0 for advantage in advantages) or any(map(all, best)):
            raise CheckFailed("the engine's optimal values do not satisfy Bellman's equation")
        return values, advantages

    def optimal_values(self, mean: Row) -> Row:
        return self._optimum(mean)[0]

    def optimal_choices(self, mean: Row) -> tuple[bool, ...]:
        return tuple(not advantage for advantage in self._optimum(mean)[1])

    def range(self, mean: Row) -> Scalar:
        """Return max J − min J."""
        return sum(dot(self.mdp.initial, self.optimal_values(times(sign, mean))) for sign in (1, -1))


def survey(mdp: MDP) -> Vertices | Deviations:
    """Return the most direct view of the policies of an MDP whose states are all reachable."""
    return Vertices(mdp) if enumerable(mdp) else Deviations(mdp)

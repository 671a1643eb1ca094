"""What J shows on a model with too many policies to list. No theorem about shaping is used.

The uniform policy visits every state, so the policies that leave it in one state each span D. Two linear
functions order a convex set alike just if, on the directions that it spans, one is a positive multiple of
the other.
"""

from exactirl.algebra.scalars import Scalar
from exactirl.errors import CheckFailed, LimitError
from exactirl.mdp.solving.optimality import optimal_choices
from proofs_checks.claims.tools.advantages import Advantages
from proofs_checks.claims.tools.linear import Row, times
from proofs_checks.claims.tools.packed import vector_of
from proofs_checks.claims.tools.tabular import MDP, Memory
from proofs_checks.claims.tools.vertices import Policies, Vertices, enumerable

MAX_STATES, MAX_SOLVED = 64, 300


def _open_choices(mdp: MDP) -> list[int]:
    return [choice for own in mdp.choices if len(own) > 1 for choice in own]


def _solvable(mdp: MDP) -> bool:
    return mdp.size <= MAX_STATES and len(_open_choices(mdp)) <= MAX_SOLVED


def _too_many() -> LimitError:
    return LimitError(
        f"this check spans all occupancy measures, on at most {MAX_STATES} states and {MAX_SOLVED} "
        "state-action pairs; the model has more"
    )


class Unlisted(Policies):
    """Some of the policies, by their `names`. The engine proposes the best of all, which is confirmed."""

    def __init__(self, mdp: MDP, policies: list[Row], names: list[str], method: str) -> None:
        super().__init__(mdp, policies)
        self.name, self.method, self._optimum = names.__getitem__, method, Memory(self._confirmed)

    def same_order(self, first: Row, second: Row) -> bool:
        return (slope := self.slope(first, second)) is not None and slope > 0

    def _confirmed(self, mean: Row) -> tuple[Advantages, tuple[bool, ...]]:
        """Return an optimal policy's advantages and the choices at which they are 0. None is positive."""
        mdp, process = self.mdp, self.mdp.engine.process
        proposed = process.best(optimal_choices(process, vector_of(mean)))
        gaps = (best := Advantages(mdp, mdp.taking(proposed.tolist()))).signs(mean)
        if max(gaps) > 0:
            raise CheckFailed("the engine's optimal policy does not satisfy Bellman's equation")
        return best, tuple(not gap for gap in gaps)

    def optimal_values(self, mean: Row) -> Row:
        return self._optimum(mean)[0].values(mean)

    def optimal_choices(self, mean: Row) -> tuple[bool, ...]:
        return self._optimum(mean)[1]

    def range(self, mean: Row) -> Scalar:
        """Return max J − min J."""
        return sum(self.mdp.at_start(self.optimal_values(times(sign, mean))) for sign in (1, -1))


class Deviations(Unlisted):
    """The uniform policy, and all that take one sure action in one state and are otherwise uniform."""

    def __init__(self, mdp: MDP) -> None:
        if not _solvable(mdp):
            raise _too_many()
        choices = _open_choices(mdp)
        super().__init__(
            mdp,
            [mdp.uniform, *(mdp.deviating(mdp.uniform, choice) for choice in choices)],
            ["uniform", *("{1} in {0}".format(*mdp.layout.label(choice)) for choice in choices)],
            f"J at the uniform policy and at the {len(choices):,} policies that leave it in one state",
        )


class Sample(Unlisted):
    """Two deterministic policies of a model that is too large for a solve at each deviation.

    A deviation gains its advantage times its visits to the state. Those visits are positive and free of the
    reward, so the advantages under the uniform policy stand in for the gains.
    """

    def __init__(self, mdp: MDP) -> None:
        method = (
            f"the gains in J of the {len(_open_choices(mdp)):,} policies that leave the uniform one in one "
            "state, each of which is an advantage times a number of visits"
        )
        super().__init__(mdp, [mdp.first, mdp.last], ["first actions", "last actions"], method)
        self._advantages = Advantages(mdp, mdp.uniform)

    @property
    def directions(self) -> list[Row]:
        raise _too_many()

    def slope(self, first: Row, second: Row) -> Scalar | None:
        return self._advantages.ratio(first, second)

    def trivial(self, mean: Row) -> bool:
        return self._advantages.vanish(mean)


def survey(mdp: MDP) -> Vertices | Unlisted:
    """Return the most direct view of the policies of an MDP whose states are all reachable."""
    return Vertices(mdp) if enumerable(mdp) else Deviations(mdp) if _solvable(mdp) else Sample(mdp)

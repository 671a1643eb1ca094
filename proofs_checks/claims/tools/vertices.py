"""What J at the deterministic policies shows. No theorem about shaping or canonical forms is used.

Every occupancy measure is a mixture of those of the deterministic policies, and J is linear in it.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import groupby, pairwise

from flint import fmpq, fmpq_mat

from exactirl.algebra.scalars import Scalar
from exactirl.errors import LimitError
from proofs_checks.claims.tools.linear import Row, basis, is_rational, minus, projector, ratio, transposed
from proofs_checks.claims.tools.packed import vector_of
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.tabular import MDP

MAX_POLICIES = 256
MAX_STATES = 40

type Point = tuple[fmpq, fmpq]


def enumerable(mdp: MDP) -> bool:
    return mdp.size <= MAX_STATES and mdp.policy_count <= MAX_POLICIES


class Policies:
    """Some policies of an MDP, and their mixtures. Rewards are given by their means."""

    def __init__(self, mdp: MDP, policies: list[Row]) -> None:
        self.mdp, self.policies = mdp, policies

    @cached_property
    def occupancies(self) -> list[Row]:
        """Each policy's occupancy of the choices."""
        return list(map(self.mdp.occupancy, self.policies))

    @cached_property
    def measures(self) -> list[Row]:
        """Each policy's η, over the triples."""
        return list(map(self.mdp.spread, self.occupancies))

    @cached_property
    def directions(self) -> list[Row]:
        """A basis of the span of the differences between the measures. For all of Ω, that span is D."""
        first = self.occupancies[0]
        return list(map(self.mdp.spread, basis([minus(other, first) for other in self.occupancies])))

    @cached_property
    def projection(self) -> Callable[[Row], Row]:
        """The orthogonal projection of a reward, over the triples, on the directions."""
        return projector(self.directions, self.directions)

    @cached_property
    def _matrix(self) -> fmpq_mat | None:
        return fmpq_mat(self.occupancies) if is_rational(self.occupancies) else None

    def returns(self, mean: Row) -> Row:
        """Return J at each policy."""
        if self.mdp.large:
            paid = vector_of(mean)
            return [occupancy.vector @ paid for occupancy in self.occupancies]
        if self._matrix is not None and is_rational([mean]):
            return (self._matrix * fmpq_mat(len(mean), 1, mean)).entries()
        return [dot(occupancy, mean) for occupancy in self.occupancies]

    def gains(self, mean: Row) -> Row:
        """Return how much more each policy earns than the first."""
        returns = self.returns(mean)
        return [value - returns[0] for value in returns]

    def slope(self, first: Row, second: Row) -> Scalar | None:
        """Return the c with J₂ = c·J₁ + constant: 1 if both are constant, and None if there is none."""
        return ratio(self.gains(first), self.gains(second))

    def trivial(self, mean: Row) -> bool:
        """Decide whether all policies have the same J."""
        return not any(self.gains(mean))

    def regret(self, first: Row, second: Row) -> fmpq:
        """Return the greatest J₁(π₁) − J₁(π₂) over the mixtures with J₂(π₂) ≥ J₂(π₁)."""
        return worst_regret(self.returns(first), self.returns(second))


class Vertices(Policies):
    """The deterministic policies of a small MDP. Their mixtures are worth what all policies are.

    >>> three = Vertices(MDP.of([[[1], [1], [1]]], fmpq(1, 2)))
    >>> three.returns([0, 1, 3]), three.regret([0, 1, 3], [0, 2, 3]), three.same_order([0, 1, 3], [5, 7, 11])
    ([0, 2, 6], 2, True)
    """

    def __init__(self, mdp: MDP) -> None:
        if not enumerable(mdp):
            raise LimitError(
                f"this check goes through every deterministic policy, and takes at most {MAX_POLICIES} of "
                f"them on {MAX_STATES} states; the model has more"
            )
        super().__init__(mdp, list(mdp.deterministic()))
        self.method = f"J at all {len(self.policies):,} deterministic policies"

    def name(self, place: int) -> str:
        """Name a policy by its actions, state by state."""
        return " ".join(self.mdp.actions(self.policies[place]).values())

    def range(self, mean: Row) -> Scalar:
        """Return max J − min J, which is 0 just for a trivial reward."""
        returns = self.returns(mean)
        return max(returns) - min(returns)

    def same_order(self, first: Row, second: Row) -> bool:
        """Decide ORD, over all policies, stochastic ones included."""
        return not self.regret(first, second) and not self.regret(second, first)

    def optimal_values(self, mean: Row) -> Row:
        """Return V*, the best value of each state over all policies."""
        return list(map(max, transposed(self.mdp.values(policy, mean) for policy in self.policies)))

    def optimal_choices(self, mean: Row) -> tuple[bool, ...]:
        """Return which choices are made by a policy that is best from every state."""
        every = [self.mdp.values(policy, mean) for policy in self.policies]
        best = list(map(max, transposed(every)))
        optimal = (policy for policy, values in zip(self.policies, every, strict=True) if values == best)
        return tuple(map(any, transposed(optimal)))


def worst_regret(first: Row, second: Row) -> fmpq:
    """Return the most by which one lottery beats another in `first`, without beating it in `second`."""
    corners = hull(zip(first, second, strict=True))
    moves = hull((a - c, b - d) for a, b in corners for c, d in corners)
    crossings = (a + (c - a) * b / (b - d) for (a, b), (c, d) in pairwise([*moves, moves[0]]) if b * d < 0)
    return max(fmpq(0), *(a for a, b in moves if b <= 0), *crossings)


def hull(points: Iterable[Point]) -> list[Point]:
    """Return the corners of a convex hull in the plane, in turn."""
    ordered = [point for point, _ in groupby(sorted(points))]

    def side(run: Iterable[Point]) -> list[Point]:
        kept: list[Point] = []
        for x, y in run:
            while len(kept) > 1:
                (a, b), (c, d) = kept[-2:]
                if (c - a) * (y - b) > (d - b) * (x - a):
                    break
                kept.pop()
            kept.append((x, y))
        return kept[:-1]

    return side(ordered) + side(reversed(ordered)) or ordered

"""Solve for the shaping, the scale or the ψ that relates two rewards, one policy's equations at a time."""

from typing import NamedTuple

from exactirl.algebra.scalars import Scalar
from proofs_checks.claims.tools.linear import Row, minus, ratio, times
from proofs_checks.claims.tools.tabular import MDP


class Levelled(NamedTuple):
    """A mean reward after the one shaping that makes it 0 at every state's first action."""

    mean: Row
    potential: Row


def levelled(mdp: MDP, mean: Row) -> Levelled:
    potential = mdp.values(mdp.first, mean)
    return Levelled(mdp.advantages(mean, potential), potential)


def transformation(first: Levelled, second: Levelled) -> tuple[Scalar, Row] | None:
    """Solve r₂ = c·r₁ + γE[Φ(s′)] − Φ(s). The first actions fix Φ for each c, and the others then fix c."""
    scale = ratio(first.mean, second.mean)
    return None if scale is None else (scale, minus(times(scale, first.potential), second.potential))


def preserving_values(mdp: MDP, optimal: tuple[bool, ...], mean: Row) -> tuple[Row, Row]:
    """Return the one ψ that can meet Definition 24, and E[R₂ + γψ(s′)] − ψ(s) for it.

    Equality at one optimal action of each state leaves no freedom.
    """
    psi = mdp.values(mdp.taking(next(k for k in own if optimal[k]) for own in mdp.choices if own), mean)
    return psi, mdp.advantages(mean, psi)

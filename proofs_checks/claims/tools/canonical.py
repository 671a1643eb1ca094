"""Canonicalisations and norms, written out from their definitions over the triples of a small MDP."""

from collections.abc import Callable

from exactirl.algebra.scalars import Scalar
from proofs_checks.claims.tools.linear import Row, projector
from proofs_checks.claims.tools.supply import Case
from proofs_checks.claims.tools.tabular import MDP

type Map = Callable[[Row], Row]


def levelling(mdp: MDP, policy: Row) -> Map:
    """Return VAL (Proposition 39)."""

    def val(reward: Row) -> Row:
        mean = mdp.mean(reward)
        return mdp.lifted(mdp.advantages(mean, mdp.values(policy, mean)))

    return val


def shortening(directions: list[Row], weights: Row) -> Map:
    """Return the projection along the annihilator of D that is orthogonal for the inner product Σ w·x·y."""
    return projector([[x / w for x, w in zip(row, weights, strict=True)] for row in directions], directions)


def canonicalisations(case: Case) -> dict[str, Map]:
    """Return VAL for the uniform policy, and the projection on D."""
    case.require_triples()
    return {"VAL": levelling(case.mdp, case.mdp.uniform), "projection": case.survey.projection}


def norms(case: Case) -> dict[str, Callable[[Row], Scalar]]:
    """Return the norms whose values are rational."""
    return {
        "L1": lambda reward: sum(map(abs, reward)),
        "L∞": lambda reward: max(map(abs, reward)),
        "range": lambda reward: case.survey.range(case.mdp.mean(reward)),
    }

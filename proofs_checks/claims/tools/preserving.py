"""Definition 24, solved for ψ."""

from proofs_checks.claims.run import Run
from proofs_checks.claims.tools.linear import Row, signs
from proofs_checks.claims.tools.tabular import MDP


def preserving_values(run: Run, mdp: MDP, optimal: tuple[bool, ...], mean: Row) -> Row | None:
    """Return the ψ that leaves no gap at the optimal actions and a loss at the others, if there is one.

    Equality at one optimal action of each state leaves no freedom. The false variant allows further ties.
    """
    psi = mdp.values(mdp.taking(next(k for k in own if optimal[k]) for own in mdp.choices if own), mean)
    gaps = zip(signs(mdp.advantages(mean, psi)), optimal, strict=True)
    return psi if all(gap == 0 if best else run.vary(gap < 0, gap <= 0) for gap, best in gaps) else None

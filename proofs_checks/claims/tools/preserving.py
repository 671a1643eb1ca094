"""Definition 24, solved for ψ."""

from proofs_checks.claims.run import Run
from proofs_checks.claims.tools.advantages import Advantages
from proofs_checks.claims.tools.linear import Row
from proofs_checks.claims.tools.tabular import MDP


def preserving(run: Run, mdp: MDP, optimal: tuple[bool, ...], mean: Row) -> Advantages | None:
    """If some ψ leaves no gap at the optimal actions and a loss at the others, return a policy with values ψ.

    Equality at one optimal action of each state leaves no freedom. The false variant allows further ties.
    """
    taken = Advantages(mdp, mdp.taking(next(k for k in own if optimal[k]) for own in mdp.choices if own))
    gaps = zip(taken.signs(mean), optimal, strict=True)
    return taken if all(gap == 0 if best else run.vary(gap < 0, gap <= 0) for gap, best in gaps) else None

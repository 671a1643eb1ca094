"""Where an identity is checked: at symbols for everything, or in the user's model."""

from typing import NamedTuple

from proofs_checks.claims.run import Run
from proofs_checks.claims.tools.linear import Row
from proofs_checks.claims.tools.supply import (
    cases,
    cheap_policy,
    random_policy,
    random_potential,
    symbolic_case,
)
from proofs_checks.claims.tools.symbols import generic_models
from proofs_checks.claims.tools.tabular import MDP


class Setting(NamedTuple):
    """An MDP with a policy, the mean of a reward, and a potential."""

    mdp: MDP
    policy: Row
    mean: Row
    potential: Row


def settings(run: Run, positive: bool = False) -> list[Setting]:
    """Return the settings of a run, and set its scope. The user's parameters stay symbols if they can.

    The policy takes every action, unless the model is large and `positive` does not insist.
    """
    if run.model is None:
        return [Setting(g.mdp, g.policy, g.mdp.mean(g.reward), g.potential) for g in generic_models(run)]
    found = cases(run)
    run.scope += "; a seeded policy and potential"
    if symbolic := symbolic_case(run):
        found.insert(0, symbolic)
        run.scope += "; also with the parameters as symbols"
    elif found[0].where:
        run.legend = f"values are shown at {found[0].where}"
    return [
        Setting(
            case.mdp,
            (random_policy if positive else cheap_policy)(run.random, case.mdp, positive=True),
            next(iter(case.means.values())),
            random_potential(run.random, case.mdp),
        )
        for case in found
    ]

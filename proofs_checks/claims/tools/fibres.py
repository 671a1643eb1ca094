"""What the checks of "this object determines the reward up to these transformations" share."""

from collections.abc import Callable, Iterable
from itertools import combinations, islice

from flint import fmpq

from proofs_checks.claims.run import Run
from proofs_checks.claims.tools.linear import Row
from proofs_checks.claims.tools.supply import MAX_CHOICES, Case, cases, limit, named
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices

MAX_MODEST = 5_000


def modest_cases(run: Run, count: int = 4, least_actions: int = 1) -> list[Case]:
    """Return cases that are small enough to be solved for many rewards."""
    found = cases(run, count, least_actions)
    most = run.size(MAX_MODEST, MAX_CHOICES)
    limit("state-action pairs", len(found[0].choices), most, run.size(" without --thorough", ""))
    return found


def staircase(mdp: MDP) -> Row:
    """Return a potential that is positive in every live state, and not constant."""
    return [fmpq(state % 3 + 1) * bool(own) for state, own in enumerate(mdp.choices)]


def relatives(case: Case) -> dict[str, Row]:
    """Return the case's mean rewards and a shaping of the first, so that some two are equivalent."""
    name, mean = next(iter(case.means.items()))
    return case.means | {f"{name} + shaping": case.mdp.advantages(mean, staircase(case.mdp))}


def leading(run: Run, case: Case) -> dict[str, Row]:
    """Return the first few mean rewards, for a check that works hard on each."""
    return dict(islice(case.means.items(), run.size(3, None) if run.model is None else None))


def penalties(pattern: Iterable[object]) -> Row:
    """Return the mean reward that pays 0 at the choices of a pattern, and −1 at the others."""
    return [fmpq(0 if chosen else -1) for chosen in pattern]


def decisive(mdp: MDP) -> Row:
    """Return a mean reward under which only each state's first action is optimal."""
    return penalties(mdp.first)


def both_sides(
    run: Run, names: Iterable[str], sides: Callable[[str, str], tuple[bool, bool]], left: str, right: str
) -> dict[str, dict[str, bool]]:
    """Expect the two sides of an equivalence to agree on each two rewards, and return them as a table."""
    table: dict[str, dict[str, bool]] = {left: {}, right: {}}
    for pair in combinations(names, 2):
        one, other = table[left][named(pair)], table[right][named(pair)] = sides(*pair)
        run.expect(one == other, f"{left} just if {right}", rewards=pair)
    return table


def refute_with_one_action(run: Run, sentence: str) -> None:
    """Refute a promise of two rewards that are told apart: with one action, D = {0} and all policies tie."""
    if run.model is None:
        policies = Vertices(MDP.of([[[1]]], fmpq(1, 2)))
        sizes = {"policies": len(policies.policies), "dimension of D": len(policies.directions)}
        run.printed(policies.directions, f"With one state and one action, {sentence}.", **sizes)

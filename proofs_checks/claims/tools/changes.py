"""A model with another τ or γ, and a reward that one of the two hides and the other feels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from random import Random

from flint import fmpq

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.errors import CheckFailed
from exactirl.mdp.reward import Reward
from proofs_checks.claims.tools.linear import coordinates, minus, signs, unit
from proofs_checks.claims.tools.supply import FEW_TRIPLES, Case
from proofs_checks.claims.tools.tabular import MDP

Sparse = Mapping[int, Scalar]


def fork(mdp: MDP) -> tuple[int, int] | None:
    """Return two choices of one state with different chances of some live state, unless τ is trivial."""
    live = set(mdp.live)
    rows = [{state: p for state, p in row.items() if state in live} for row in mdp.tau]
    return next(((own[0], k) for own in mdp.choices for k in own if rows[k] != rows[own[0]]), None)


def controllable(case: Case) -> Iterator[int]:
    """Yield live states whose visits depend on the policy: at least one, unless τ is trivial.

    If the fork changed the visits to no state that its sides enter unequally, it would change none at all.
    Those states come first, since they need no long solve; then the others that its sides visit unequally.
    """
    if (choices := fork(mdp := case.mdp)) is None:
        return
    one, other = (mdp.tau[choice] for choice in choices)
    near = [state for state in sorted({*one, *other}) if one.get(state) != other.get(state)]
    yield from (state for state in near if not case.survey.trivial(mdp.here(unit(mdp.size, state))))
    gaps = signs(minus(*(mdp.visits(mdp.deviating(mdp.uniform, choice)) for choice in choices)))
    yield from (state for state in mdp.live if gaps[state] and state not in near)


def with_other_tau(random: Random, case: Case, share: fmpq, everywhere: bool = False) -> Case:
    """Divert a share of the probability of one choice, or of all in a small model, to a seeded state."""
    mdp, tau = case.mdp, list(case.whole.tau)
    free = [case.choices[k] for own in mdp.choices if len(own) > 1 for k in own]
    for choice in free if everywhere and mdp.triples <= FEW_TRIPLES else [random.choice(free)]:
        target = random.choice([state for state in case.states if tau[choice].get(state) != 1])
        tau[choice] = row = {state: p * (1 - share) for state, p in tau[choice].items()}
        row[target] = row.get(target, 0) + share
    return Case(replace(case.model, transitions=Matrix.of(tau, case.whole.size)), case.where)


def with_other_gamma(case: Case, gamma: fmpq) -> Case:
    return Case(replace(case.model, gamma=gamma), case.where)


def steering(first: Sparse, second: Sparse, target: Scalar) -> dict[int, Scalar] | None:
    """Return payments by next state with mean 0 under one distribution and `target` under another, if any.

    >>> steering({0: fmpq(1)}, {0: fmpq(1, 2), 1: fmpq(1, 2)}, 1), steering({0: fmpq(1)}, {0: fmpq(1)}, 1)
    ({1: 2}, None)
    """
    states = sorted({*first, *second})
    found = coordinates([[first.get(s, 0), second.get(s, 0)] for s in states], [fmpq(0), target])
    return None if found is None else {state: x for state, x in zip(states, found, strict=True) if x}


def differing(one: Case, other: Case) -> list[int]:
    """Return the model's numbers of the reachable choices at which two transition functions differ."""
    return [choice for choice in one.choices if one.whole.tau[choice] != other.whole.tau[choice]]


def redistribution(seen: Case, felt: Case, targets: Sparse) -> Reward:
    """Return a reward whose mean is 0 in one model, and in the other is the target at each given choice."""
    rows: list[dict[int, Scalar]] = [{} for _ in seen.whole.tau]
    for choice, target in targets.items():
        if (row := steering(seen.whole.tau[choice], felt.whole.tau[choice], target)) is None:
            raise CheckFailed("no redistribution has the wanted mean under the other transition function")
        rows[choice] = row
    return Reward.of(seen.model.layout, on_triple=Matrix.of(rows, seen.whole.size))


def blind_spot(seen: Case, felt: Case) -> tuple[Reward, dict[str, object]]:
    """Return a redistribution of one model if τ differs, or else a shaping of it.

    The reward is meant to matter in the other model. It comes with a description, for `Run.show`.
    """
    layout = seen.model.layout
    if choices := differing(seen, felt):
        reward, choice = redistribution(seen, felt, {choices[0]: fmpq(1)}), choices[0]
        rows = {"τ where it is hidden": seen.whole.tau[choice], "τ where it is felt": felt.whole.tau[choice]}
        states = sorted({state for row in rows.values() for state in row})
        table = {name: {layout.states[s]: row.get(s, 0) for s in states} for name, row in rows.items()}
        paid = {layout.states[s]: reward(*layout.label(choice), layout.states[s]) for s in states}
        return reward, {"R† pays only after": ", ".join(layout.label(choice)), **table, "R†": paid}
    if (place := next(controllable(felt), None)) is None:
        raise CheckFailed("τ is non-trivial, and yet no state was found to be controllable")
    state = seen.states[place]
    reward = Reward.shaping(layout, Vector.of(unit(seen.whole.size, state)), seen.mdp.gamma)
    return reward, {
        "R† shapes by the indicator of": layout.states[state],
        "γ where it is hidden": seen.mdp.gamma,
        "γ where it is felt": felt.mdp.gamma,
    }

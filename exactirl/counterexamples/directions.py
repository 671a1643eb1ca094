"""The sparsest rewards that one environment cannot tell from 0, and that are not trivial in another.

Such rewards are spanned by the shaping for each state, and by one redistribution for each choice whose
transitions differ. So if there is one at all, there is one among these.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.functions import assume_nonzero, unrecorded
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.robustness.misspecification import neutral_but_not_trivial
from exactirl.counterexamples.facts import at_choice, named
from exactirl.counterexamples.opposed import Baseline, Opposite
from exactirl.counterexamples.result import possible
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward

_BEFORE_THE_RANK = 3
"""After this many harmless candidates, one rank says whether to go on."""


@dataclass(frozen=True)
class Direction:
    """A reward whose mean in the first environment is the shaping by `potential`."""

    reward: Reward
    potential: Vector
    recipe: str
    description: str

    def introduce(self, name: str, role: str) -> str:
        return f"The {role} environment cannot tell {name} from 0. {self.description}."


def on_triples(model: Model, choice: int, paid: dict[int, Scalar]) -> Reward:
    """Return the reward that pays only at one choice, by next state."""
    columns, shape = np.array(list(paid)), model.transitions.shape
    entries = Matrix.at(np.full(len(paid), choice), columns, Vector.of(paid.values()), shape)
    return Reward.of(model.layout, on_triple=entries)


def cancelling(row: dict[int, Scalar], gain: int, loss: int) -> dict[int, Scalar]:
    """Return payments at two next states whose mean is 0; over ℚ, in the least integers."""
    if gain not in row:
        return {gain: fmpq(1)}
    up, down = row[loss], row[gain]
    if isinstance(up, fmpq) and isinstance(down, fmpq):
        up, down = fmpq((up / down).numerator), fmpq((up / down).denominator)
    return {gain: up, loss: -down}


def _redistributions(source: Model, target: Model) -> Iterator[Direction]:
    """Yield one for each reachable choice that differs: first those with one entry and an alternative."""
    if source.transitions is target.transitions:
        return
    part, change = target.reachable, target.transitions - source.transitions
    differs = np.diff(change.starts)[part.choices] > 0
    novel = change.rows[~source.transitions.lookup(change.rows, change.columns).nonzero()]
    forced = (np.diff(part.process.starts) == 1)[part.process.owner]
    order = np.lexsort((~np.isin(part.choices, novel), forced))
    for choice in part.choices[order[differs[order]]].tolist():
        old, new = source.transitions.row(choice), target.transitions.row(choice)
        pairs = [(state, state) for state in new if state not in old] or [
            (gain, loss) for gain in list(old)[:1] for loss in list(old)[1:]
        ]
        for gain, loss in pairs:
            paid = cancelling(old, gain, loss)
            if sum(new.get(state, 0) * value for state, value in paid.items()):
                states = " and ".join(named(source.states[state]) for state in paid)
                how = (
                    "It pays on one transition, which that environment never makes"
                    if len(paid) == 1
                    else "It pays on two outcomes of one action, by amounts that cancel in that environment"
                )
                recipe = f"a payment for reaching {states} by {at_choice(source, choice)}"
                yield Direction(
                    on_triples(source, choice, paid), Vector.zeros(source.process.size), recipe, how
                )
                break


def _shapings(source: Model, target: Model) -> Iterator[Direction]:
    """Yield one for each live state, on the possible transitions: first those that a policy can avoid."""
    layout, places = source.layout, possible(source.transitions, target.transitions)
    part, states = target.reachable, len(source.states)
    moves = target.transitions.take(part.choices)
    routes, counts = np.unique(part.process.owner[moves.rows] * states + moves.columns, return_counts=True)
    forced = routes[counts == np.diff(part.process.starts)[routes // states]] % states
    avoidable = np.isin(layout.live, moves.columns) & ~np.isin(layout.live, forced)
    origins = layout.state_of[places.rows]
    ends = np.concatenate([origins, places.columns[places.columns != origins]])
    for place in np.lexsort((np.bincount(ends, minlength=states)[layout.live], ~avoidable)).tolist():
        state = int(layout.live[place])
        near = np.flatnonzero((origins == state) | (places.columns == state))
        rows, columns = places.rows[near], places.columns[near]
        whole = Reward.shaping(layout, Vector.sparse(states, {state: 1}), source.gamma)
        reward = Reward.of(layout, on_triple=Matrix.at(rows, columns, whole.at(rows, columns), places.shape))
        how = (
            "It is the shaping, with that environment's discount, by a potential of 1 at "
            f"{named(source.states[state])}. It is kept to the possible transitions; shaping the others too "
            "would change nothing below"
        )
        recipe = f"shaping at {named(source.states[state])}"
        yield Direction(reward, Vector.sparse(len(layout.live), {place: 1}), recipe, how)


def blind_spot(source: Model, target: Model, role: str) -> tuple[Direction, Opposite] | None:
    """Return a D that `source` takes for 0, and the fact that D and −D are opposite in `target`."""
    with unrecorded():
        found = _first_that_matters(source, target)
    if found is None:
        return None
    direction, baseline, advantages = found
    with unrecorded():
        places = np.flatnonzero(advantages.nonzero()).tolist()
    choice = places[0] if advantages.rational else min(places, key=lambda k: len(str(advantages[k])))
    assume_nonzero(advantages[choice])
    rewards, [values] = {"first": direction.reward, "second": -direction.reward}, baseline.values
    seen = at_choice(target, target.reachable.choices[choice])
    return (
        replace(direction, recipe=f"{direction.recipe}, which changes the advantage of {seen}"),
        Opposite(role, target, rewards, Baseline(baseline.policy, (values, -values)), (choice,)),
    )


def _first_that_matters(source: Model, target: Model) -> tuple[Direction, Baseline, Vector] | None:
    for tried, direction in enumerate(chain(_redistributions(source, target), _shapings(source, target))):
        progress.report(f"trying direction {tried + 1:,}")
        if tried == _BEFORE_THE_RANK and neutral_but_not_trivial(source, target) is None:
            break
        baseline = Baseline.of(target, direction.reward, potential=direction.potential)
        [advantages] = baseline.advantages(target, direction.reward)
        if not advantages.is_zero():
            return direction, baseline, advantages
    return None

"""Decide ≡_Ω of appendix A.7: whether two rewards order policies alike under every transition function.

The states, their actions, the discount and the start stay fixed.
docs/appendix/order-under-all-dynamics.md has the theorems and their proofs.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain, combinations, product

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar, public, sign
from exactirl.algebra.vectors import Vector
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reward import Reward
from exactirl.rewards.all_dynamics import dominance
from exactirl.rewards.all_dynamics.answer import AllDynamics, Reason
from exactirl.rewards.all_dynamics.excerpts import Excerpt, Row, mixed
from exactirl.rewards.equivalence.comparison import Comparison, compare_pair
from exactirl.rewards.equivalence.unshaped import Unshaped, payments
from exactirl.rewards.pair import Pair


def live_starts(model: Model) -> Indices:
    """Return the states that are not terminal, and in which an episode may start."""
    return model.layout.live[model.initial[model.layout.live].nonzero()]


def decisions(model: Model) -> int:
    """Return how many independent comparisons of actions some τ can bring about: C − N, or 0."""
    return model.layout.size - len(model.layout.live) if len(live_starts(model)) else 0


def dead_ends(model: Model, choice: int) -> Mask:
    """Return the set Z: if the choice leads only into it, then no episode ever meets a decision."""
    layout, state = model.layout, int(model.layout.state_of[choice])
    ends = (layout.position < 0) | (np.arange(len(layout.states)) == state)
    return ends & (len(layout.actions[state]) == 1 and live_starts(model).tolist() == [state])


def order_under_all_dynamics(model: Model, first: RewardLike, second: RewardLike) -> AllDynamics:
    """Decide whether two rewards order policies alike under every transition function.

    The verdict takes time linear in the rewards' description, unless the model has a single decision. A
    counterexample is made when it is first asked for.
    """
    require_model(model)
    return decide(Pair.of(model, first, second))


def decide(pair: Pair, known: Comparison | None = None) -> AllDynamics:
    """Decide ≡_Ω for a pair, whose comparison in its own model may be `known`."""
    model, layout = pair.model, pair.model.layout
    if known and not known.same_order and not model.parameters:
        return AllDynamics(pair, Reason.COUNTEREXAMPLE, separating=lambda: model)
    if not (spare := decisions(model)):
        return AllDynamics(pair, Reason.ONE_POLICY)
    forms = [Unshaped(pair, 0)]
    scale, triples = forms[0].proportion
    if isinstance(scale, fmpq) and scale > 0:
        potential = ByState(layout, forms[0].potentials[1] - forms[0].potentials[0] * scale)
        return AllDynamics(pair, Reason.SCALING, public(scale), (potential,))
    forms.append(Unshaped(pair, 1))
    # Every excerpt keeps a start, and as much of the model's freedom as the theorems ask for.
    states = live_starts(model)[:2].tolist()
    choices = (1 + np.flatnonzero(np.diff(layout.state_of) == 0)[:2]).tolist()
    for form in forms:
        if len(form.paying) == 1:
            return _on_one_choice(pair, form, states, choices)
    if not _rational(pair):
        return AllDynamics(pair, Reason.PARAMETERS)

    def excerpt() -> Excerpt:
        shown = [*triples, *forms[0].spread(), *forms[1].spread()]
        return Excerpt(pair, [*states, *(t for _, t in shown)], [0, 1, *choices, *(c for c, _ in shown)])

    if spare == 1 and len(triples) == 2:
        return _on_one_decision(pair, excerpt())
    return AllDynamics(pair, Reason.COUNTEREXAMPLE, separating=lambda: _search(excerpt(), {}))


def _rational(pair: Pair) -> bool:
    """Tell whether all that ≡_Ω depends on is free of parameters."""
    parts = [x for r in (pair.first, pair.second) for x in (r.on_choice, r.on_arrival, r.on_triple.entries)]
    return isinstance(pair.model.gamma, fmpq) and all(x.rational for x in (pair.model.initial, *parts))


def _search(excerpt: Excerpt, fixed: dict[int, Row]) -> Model:
    """Draw transitions until they separate the rewards, which all do outside a polynomial's zeros."""
    draws = ([fixed.get(choice, row) for choice, row in enumerate(rows)] for rows in excerpt.draws())
    return excerpt.completed(next(filter(excerpt.separates, draws)))


def _on_one_choice(pair: Pair, form: Unshaped, states: list[int], choices: list[int]) -> AllDynamics:
    """Settle rewards that are shapings but for one choice, and are not positive multiples (Lemma 3)."""
    choice = int(form.paying[0])
    paid, dead = tuple(payments(rest, choice).reduced() for rest in form.rests), dead_ends(pair.model, choice)
    if not all(u.rational for u in paid):
        return AllDynamics(pair, Reason.PARAMETERS)
    one, two = (u.signs() for u in paid)
    one_sign = len({*one[one != 0].tolist(), *two[two != 0].tolist()}) == 1 and one.any() and two.any()
    if one_sign and ((one == two).all() or dead[one * two == 0].all()):
        potentials = tuple(ByState(pair.model.layout, potential) for potential in form.potentials)
        return AllDynamics(pair, Reason.ONE_CHOICE, None, potentials, choice, paid)
    if not _rational(pair):
        return AllDynamics(pair, Reason.PARAMETERS)

    def separating() -> Model:
        kinds = np.unique(2 * (3 * one + two) + dead, return_index=True)[1].tolist()
        excerpt = Excerpt(pair, [*states, *kinds, *(t for _, t in form.proportion[1])], [choice, *choices])
        first, second = (list(u[excerpt.states]) for u in paid)
        row = next(
            row
            for row in _corners(first, second)
            if len({sign(sum(p * u[t] for t, p in row.items())) for u in (first, second)}) > 1
            and not dead[excerpt.states[list(row)]].all()
        )
        return _search(excerpt, {excerpt.choices.tolist().index(choice): row})

    return AllDynamics(pair, Reason.COUNTEREXAMPLE, separating=separating)


def _corners(*vectors: list[fmpq]) -> Iterator[Row]:
    """Yield the corners of the simplex, those of its cuts where a mean is 0, and then their midpoints."""
    sure = [{state: fmpq(1)} for state in range(len(vectors[0]))]
    cuts = [
        mixed(sure[i], sure[j], u[i] / (u[i] - u[j]))
        for u, (i, j) in product(vectors, combinations(range(len(sure)), 2))
        if u[i] * u[j] < 0
    ]
    return chain(sure, cuts, (mixed(*ends, fmpq(1, 2)) for ends in combinations(sure + cuts, 2)))


def _on_one_decision(pair: Pair, excerpt: Excerpt) -> AllDynamics:
    """Settle independent rewards that do not live on one choice, when C = N + 1 (Theorem B)."""
    model = pair.model
    if found := dominance.margins(model, (pair.first, pair.second)):
        return AllDynamics(pair, Reason.DOMINANCE, choice=found[0], margins=tuple(found[1]))
    if complete := dominance.enumerable(model):
        excerpt = Excerpt(pair, range(len(model.states)), ())
    determinants = dominance.Determinants(excerpt)
    if rows := determinants.counterexample(complete):
        return AllDynamics(pair, Reason.COUNTEREXAMPLE, separating=partial(excerpt.completed, rows))
    if complete:
        return AllDynamics(pair, Reason.DOMINANCE, choice=dominance.favourite(excerpt))
    if model.transitions.entries.rational and not compare_pair(pair).same_order:
        return AllDynamics(pair, Reason.COUNTEREXAMPLE, separating=lambda: model)
    return AllDynamics(pair, Reason.LIMIT)


def paying_on(model: Model, choice: int, row: dict[int, Scalar]) -> Reward:
    """Return the reward that pays only on one choice: 1, plus `row` on arrival in some states."""
    layout, columns = model.layout, np.array(list(row), dtype=np.int64)
    extra = Matrix.at(np.full(len(row), choice), columns, Vector.of(row.values()), model.transitions.shape)
    return Reward.of(layout, Vector.sparse(layout.size, {choice: 1}), on_triple=extra)

"""Which facts certify which answer."""

from functools import singledispatch
from itertools import combinations
from typing import Any

from flint import fmpq

from exactirl.algebra.scalars import Number
from exactirl.ambiguity.identifiability import Ambiguity
from exactirl.ambiguity.objects import OBJECTS
from exactirl.ambiguity.partitions import OptimalActions as Cone
from exactirl.counterexamples import alike, opposed
from exactirl.counterexamples.facts import Fact
from exactirl.counterexamples.optimality import OptimalSet
from exactirl.counterexamples.result import Counterexample, Family
from exactirl.derivations.writers.base import plain
from exactirl.errors import InputError, listed, quoted
from exactirl.formats.certificates import ranks, witnesses
from exactirl.formats.certificates.draft import Draft, needs_numbers
from exactirl.formats.certificates.witnesses import PairFacts, about_one
from exactirl.mdp.model import Model
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.mdp.solving.solution import OptimalActions, Solution
from exactirl.mdp.symbolic.by_cases import ByCases
from exactirl.rewards.distances.distance import Measurement
from exactirl.rewards.distances.matrix import DistanceMatrix
from exactirl.rewards.distances.starc import Distance, starc
from exactirl.rewards.equivalence.comparison import Comparison, compare_pair
from exactirl.rewards.equivalence.relations import Relation
from exactirl.rewards.pair import Pair
from exactirl.rewards.regret.worst_case import Regret
from exactirl.rewards.spaces.named import trivial

_SCOPES = {Relation.SAME_ORDER: "reachable", Relation.REDISTRIBUTION: "choices", Relation.BOTH: "choices"}

_CONDITIONS = {
    "reward": "zero",
    **dict.fromkeys(["fragment-return", "fragment-comparisons"], "impossible"),
    **dict.fromkeys(["q-optimal", "q-policy", "q-soft"], "redistribution"),
    **dict.fromkeys(["boltzmann", "mce", "advantage-optimal", "advantage-policy"], "shaping"),
    **dict.fromkeys(["boltzmann-trajectories", "mce-trajectories"], "trivial"),
    "evaluation": "no-return",
    "order": "multiple",
    "optimal-policy": "optimal",
    "opt": "optimal-reachable",
}
"""For each object, what the directions of a class are."""

_SPACES = ("all", "state-action", "state", "next-state")


def _rational(value: Number) -> fmpq:
    return fmpq(value.numerator, value.denominator)


@singledispatch
def add_facts(result: Any, draft: Draft) -> None:
    """Add the facts that certify an answer, or refuse it."""
    raise InputError(
        f"this answer ({type(result).__name__}) has no certificate; there are ones for optimal values "
        "and actions, comparisons in one model, distances, regret, ambiguity and counterexamples"
    )


def drafted(result: Any) -> Draft:
    symbolic = isinstance(result, ByCases) or getattr(result, "conditions", None)
    if symbolic and not isinstance(result, Counterexample | Family):
        raise needs_numbers()
    add_facts(result, draft := Draft())
    return draft


@add_facts.register
def _solution(result: Solution, draft: Draft) -> None:
    about = about_one(draft, result.model, result.reward, result.name)
    witnesses.optimal_values(draft, result.model, about, result.values.vector, result.optimal_actions.mask)


@add_facts.register
def _actions(result: OptimalActions, draft: Draft) -> None:
    about = about_one(draft, result.model, result.reward, result.name)
    witnesses.optimal_actions(draft, result.model, about, result.model.expected(result.reward), result.mask)


@add_facts.register
def _comparison(result: Comparison, draft: Draft) -> None:
    pair = PairFacts.of(draft, result.pair)
    if result.policies is None:
        assert result.potential is not None
        pair.scaling(
            _rational(result.scale), result.potential.vector, _SCOPES.get(result.relation, "triples")
        )
    else:
        pair.different_order(result.policies)
        pair.same_optimal_actions(result.same_optimal_policies)
        draft.omitted.append("The STARC distance, which `distance` certifies.")


@add_facts.register
def _distance(result: Distance, draft: Draft) -> None:
    pair = PairFacts.of(draft, result.pair)
    if not isinstance(result, Measurement):
        pair.starc(result.value)
    elif (metric := result.ruler.metric).standard:
        pair.starc(starc(result.pair).value)
    elif not metric.pearson and metric.parts[1:] == ("range", "range"):
        pair.range_distance(_rational(result.value))
    else:
        weighted = " with weights" * (metric.weights is not None)
        raise InputError(
            f"certificates are for the metrics 'starc' and 'range', not {quoted(metric.name)}{weighted}"
        )


@add_facts.register
def _matrix(result: DistanceMatrix, draft: Draft) -> None:
    for names in list(combinations(result.names, 2)) or [(result.names[0], result.names[0])]:
        add_facts(result[names], draft)


@add_facts.register
def _regret(result: Regret, draft: Draft) -> None:
    pair = PairFacts.of(draft, result.pair)
    pair.regret(_rational(result.regret), result.policies, _rational(result.multiplier))
    if result.hack:
        pair.different_order(result.hack)
    if result.constants:
        draft.omitted.append("The distance, and the bounds on regret that come from it.")


def _trivial_too(
    draft: Draft, within: Any, conditions: list[Any], model: Model, role: str, found: int
) -> None:
    """Add the dimension of the part of a space that is trivial in a model."""
    ranks.dimension(draft, within, [*conditions, {"model": draft.model(model, role), "is": "trivial"}], found)


@add_facts.register
def _ambiguity(result: Ambiguity, draft: Draft) -> None:
    setting = result.rewards.setting
    models, first = setting.models, setting.models[0]
    for each in setting.objects:
        if each.name not in _CONDITIONS or each != OBJECTS[each.name]:
            raise InputError(f"{quoted(each.name)} has no certificate; these have: {listed(_CONDITIONS, 20)}")
    if setting.within not in (_SPACES if setting.features is None else _SPACES[:1]):
        raise InputError(f"certificates are for features alone, or for one of the spaces {listed(_SPACES)}")
    roles = [draft.model(m, f"model {k}" if models[1:] else "model") for k, m in enumerate(models, 1)]
    within: Any = setting.within
    if setting.features is not None:
        within = [draft.reward(first, r, first.reward_name(r, name)) for name, r in setting.features.items()]
    conditions = []
    for k, (each, partition) in enumerate(setting.sources):
        model, role, kind = partition.model, roles[k // len(setting.objects)], _CONDITIONS[each.name]
        about = {"model": role}
        if partition.conic:
            name = "generic" if setting.reward is None else first.reward_name(setting.reward)
            about["reward"] = draft.reward(first, result.reward, name)
        if isinstance(partition, Cone):
            expected = model.expected(result.reward)
            witnesses.optimal_actions(draft, model, about, expected, optimal_choices(model.process, expected))
        conditions.append(about | {"is": kind})
    assert result.dimension is not None, "only V* leaves it open"
    ranks.dimension(draft, within, conditions, result.dimension)
    if setting.target and result.rewards.linear:
        harmless = (result.space & trivial(setting.target)).dimension
        _trivial_too(draft, within, conditions, setting.target, "target", harmless)
    elif setting.target:
        draft.omitted.append("Whether the class transfers to the target.")


@add_facts.register(Counterexample)
@add_facts.register(Family)
def _counterexample(result: Counterexample | Family, draft: Draft) -> None:
    if not any(type(fact) in _add_fact.registry for fact in result.facts):
        raise InputError("this kind of counterexample has no certificate")
    if result.conditions:
        raise InputError(
            "certificates are for rational models, and this counterexample has parameters; give a rational "
            "MODEL and any --target-discount, or --save it and certify `compare` there with --set"
        )
    for fact in result.facts:
        _add_fact(fact, draft)


@singledispatch
def _add_fact(fact: Fact, draft: Draft) -> None:
    draft.omitted.append(plain(fact.sentence()))


def _pair(fact: Fact, draft: Draft) -> PairFacts:
    (one, first), (two, second) = fact.rewards.items()
    return PairFacts.of(draft, Pair(fact.model, first, second, (one, two)), fact.role)


@_add_fact.register
def _same_behaviour(fact: alike.SameBehaviour, draft: Draft) -> None:
    _pair(fact, draft).scaling(fmpq(1), -fact.potential, "choices")


@_add_fact.register(opposed.DifferentOrder)
@_add_fact.register(opposed.Opposite)
def _different_order(fact: opposed.DifferentOrder | opposed.Opposite, draft: Draft) -> None:
    pair = _pair(fact, draft)
    if isinstance(fact, opposed.Opposite):
        one, two = fact.baseline.values
        pair.scaling(fmpq(-1), pair.pair.by_state(-one - two).vector, "reachable")
    policies = compare_pair(pair.pair).policies
    assert policies is not None, "the fact has been checked"
    pair.different_order(policies)


@_add_fact.register
def _apart(fact: opposed.Apart, draft: Draft) -> None:
    _pair(fact, draft).starc(fact.distance.value, fact.bound)


@_add_fact.register
def _optimal_set(fact: OptimalSet, draft: Draft) -> None:
    [(name, reward)] = fact.rewards.items()
    about = about_one(draft, fact.model, reward, name, fact.role)
    witnesses.optimal_actions(draft, fact.model, about, fact.model.expected(reward), fact.mask)


@_add_fact.register
def _no_blind_spot(fact: alike.NoBlindSpot, draft: Draft) -> None:
    # A space lies in another exactly when meeting it loses no dimension.
    unseen = [{"model": draft.model(fact.model, fact.role), "is": "shaping"}]
    ranks.dimension(draft, "all", unseen, found := trivial(fact.model, everywhere=True).dimension)
    _trivial_too(draft, "all", unseen, fact.other, fact.other_role, found)


@_add_fact.register
def _few_alternatives(fact: alike.FewAlternatives, draft: Draft) -> None:
    _trivial_too(draft, "all", [], fact.model, fact.role, trivial(fact.model).dimension)

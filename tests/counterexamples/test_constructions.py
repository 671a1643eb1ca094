"""Each construction against brute force from the definitions, and against the rest of the engine."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.vectors import Vector
from exactirl.counterexamples.environments import bandit
from exactirl.counterexamples.kinds import KINDS, counterexample
from exactirl.counterexamples.result import Family
from exactirl.errors import CheckFailed, InputError, Undecided
from exactirl.mdp.symbolic.parametric import specialise
from tests import strategies
from tests.brute import Brute, dot, echelon


def tables(found, **values):
    """The rewards of the JSON, as full tables of fractions."""
    answer = found.to_json()

    def number(text):
        return Fraction(str(sympy.sympify(text).subs(values))) if values else Fraction(text)

    return [
        {
            s: {a: {t: number(x) for t, x in row.items()} for a, row in rows.items()}
            for s, rows in answer[name].items()
        }
        for name in found.rewards
    ]


def advantages(brute, reward):
    best = brute.optimal_values(reward)
    return [brute.q(reward, best, s, a) - best[s] for s, a in brute.choices]


def opposite(brute, first, second):
    one, two = brute.canonical(first), brute.canonical(second)
    return dot(one, two) < 0 and len(echelon([one, two])) == 1


@st.composite
def two_environments(draw):
    source = draw(strategies.dynamics(states=3))
    names = list(source["transitions"])
    moves = {
        s: {
            a: draw(strategies.distributions(names)) if draw(st.integers(0, 5)) == 5 else row
            for a, row in rows.items()
        }
        for s, rows in source["transitions"].items()
    }
    discount = draw(st.just(source["discount"]) | strategies.DISCOUNTS)
    return source, source | {"transitions": moves, "discount": discount}


def hides_something(source, target):
    """Whether a generator of shaping and redistribution separates two deterministic policies."""
    tau, brute = source["transitions"], Brute(target)
    shapings = [lambda s, a, t, u=u: source["discount"] * (t == u) - (s == u) for u in tau if tau[u]]
    moved = [
        lambda s, a, t, c=c, u=u: ((s, a) == c) * ((t == u) - tau[s][a].get(u, 0))
        for c, u in product(brute.choices, tau)
    ]
    vectors = (brute.vector(strategies.tabulated(source, each)) for each in shapings + moved)
    return any(dot(vector, direction) for vector in vectors for direction in brute.directions)


@given(two_environments())
@settings(max_examples=80)
def test_transfer_exists_exactly_when_something_hidden_matters(pair):
    found = counterexample("transfer", *map(exactirl.load, pair))
    assert found.exists == hides_something(*pair)
    assert found.explain().checks
    if found:
        source, target = map(Brute, pair)
        first, second = tables(found)
        assert advantages(source, first) == advantages(source, second)
        assert opposite(target, first, second)


@given(two_environments(), st.data())
@settings(max_examples=20)
def test_two_rewards_look_like_the_true_one_and_are_nearly_opposite(pair, data):
    truth = data.draw(strategies.rewards(pair[0]))
    found = counterexample("transfer", *map(exactirl.load, pair), reward=truth, epsilon="1/1000")
    if found:
        source, target = map(Brute, pair)
        first, second, _ = tables(found)
        assert advantages(source, first) == advantages(source, second) == advantages(source, truth)
        one, two = target.canonical(first), target.canonical(second)
        cosine = 1 - 2 * Fraction(999, 1000) ** 2
        assert dot(one, two) < 0
        assert dot(one, two) ** 2 >= cosine**2 * dot(one, one) * dot(two, two)
        assert found.explain().checks


@given(two_environments(), st.booleans())
@settings(max_examples=25)
def test_the_named_condition_is_one_that_robustness_finds_broken(pair, in_assumed):
    assumed, actual = map(exactirl.load, pair)
    judge = assumed if in_assumed else actual
    found = counterexample("misspecified", assumed, actual, judge)
    verdict = exactirl.robustness(actual, assumed_model=assumed, judged_in=judge, epsilon="49/100")
    failing = {condition.number for condition in verdict.failures} - {4}
    assert found.details["condition"] in failing if found else not failing


@pytest.mark.parametrize(
    ("vary", "values", "tie"),
    [
        ("discount", {"gamma1": "1/3", "gamma2": "4/5"}, {"gamma1", "gamma2"}),
        ("discount", {"gamma1": "99/100", "gamma2": "1/7"}, {"gamma1", "gamma2"}),
        ("dynamics", {"gamma": "1/2", "p1": "1/3", "p2": "1/4"}, {"p1", "p2"}),
    ],
)
def test_one_formula_serves_wherever_the_environments_differ(vary, values, tie):
    family = counterexample("transfer", vary=vary)
    assert set(family.conditions[-1].split(" != ")) == tie
    assert [case.answer.exists for case in family.special] == [False]
    source, target = (specialise(family.model(role), values) for role in ("source", "target"))
    assert exactirl.policy(source, "first").logits == exactirl.policy(source, "second").logits
    assert exactirl.distance(target, "first", "second") == 1


def test_a_value_at_which_the_formula_fails_is_solved_afresh():
    def leaving(stay, also):
        moves = {"a": {"s": stay, "t": f"1 - {stay}" if stay == "p" else "1/2"}, "b": also}
        return exactirl.load(
            {"parameters": {"p": "(0, 1)"}, "discount": "1/2", "transitions": {"s": moves, "t": {}}}
        )

    halves = {"s": "1/2", "t": "1/2"}
    family = counterexample("transfer", leaving("1/2", halves), leaving("p", {"s": "1/3", "t": "2/3"}))
    [special] = family.special
    assert special.where == "p = 1/2"
    assert "‘b’" in special.answer.recipe
    assert "p != 1/2" in family.conditions


@given(strategies.dynamics(states=3))
@settings(max_examples=30)
def test_order_and_selection(data):
    model, brute = exactirl.load(data), Brute(data)
    order, selection = counterexample("order", model), counterexample("selection", model, select="last")
    assert order.exists == (len(brute.directions) > 1)
    assert selection.exists == bool(brute.directions)
    assert order.explain().steps
    assert selection.explain().steps
    if order:
        first, second = tables(order)
        assert brute.optimal_actions(first) == brute.optimal_actions(second)
        assert not brute.same_order(first, second)
    if selection:
        one, two = map(brute.optimal_actions, tables(selection))
        assert all(one[s][-1:] == two[s][-1:] for s in one)
        assert any(one[s] != two[s] for s in brute.reachable)


def test_a_users_selection_may_drop_an_action_at_one_pattern_only():
    def select(model, reward):
        optimal = exactirl.optimal_actions(model, reward)["s0"]
        return {"s0": ["a2"] if optimal == ["a1", "a2"] else optimal}

    found = counterexample("selection", model := bandit(3, "1/2"), select=select)
    assert [exactirl.optimal_actions(model, r)["s0"] for r in found.rewards.values()] == [
        ["a1", "a2"],
        ["a2"],
    ]
    with pytest.raises(Undecided, match="7 patterns"):
        counterexample("selection", model, select=exactirl.optimal_actions)
    with pytest.raises(InputError, match="not optimal"):
        counterexample("selection", model, select=lambda model, reward: {"s0": ["a0", "a1", "a2"]})


def soft_policy(brute, reward, entropy):
    """Boltzmann (β = 1) or MCE (α = 1) by value iteration in floats."""
    values = dict.fromkeys(brute.states, 0.0)
    for _ in range(200):
        q = {s: {a: float(brute.q(reward, values, s, a)) for a in brute.tau[s]} for s in brute.states}
        sums = {s: math.log(sum(map(math.exp, row.values())) or 1) for s, row in q.items()}
        values = sums if entropy else {s: max(row.values(), default=0.0) for s, row in q.items()}
    return {(s, a): math.exp(q[s][a] - sums[s]) for s, a in brute.choices}


QUICK = strategies.dynamics(states=3).map(lambda data: data | {"discount": Fraction(2, 3)})


@given(QUICK, st.sampled_from(["perturbation", "sphere"]), st.sampled_from(["boltzmann", "mce"]))
@settings(max_examples=25)
def test_close_policies_with_opposite_rewards(data, kind, behaviour):
    brute, options = Brute(data), {"radius": "7/3"} if kind == "sphere" else {}
    found = counterexample(kind, exactirl.load(data), delta="1/50", behaviour=behaviour, **options)
    assert found.exists == bool(brute.directions)
    assert found.explain().checks
    if found:
        rewards = tables(found)
        assert opposite(brute, *rewards)
        assert 0 < math.dist(*(soft_policy(brute, r, behaviour == "mce").values() for r in rewards)) < 1 / 50
        if options:
            assert {dot(brute.vector(r), brute.vector(r)) for r in rewards} == {Fraction(49, 9)}


@given(QUICK)
@settings(max_examples=40)
def test_mce_favours_a_suboptimal_action_when_a_choice_can_be_steered_for(data):
    brute, found = Brute(data), counterexample("mce", exactirl.load(data))
    visits = (
        strategies.tabulated(data, lambda s, a, t, u=u: int(s == u))
        for u in brute.tau
        if len(brute.tau[u]) > 1
    )
    assert found.exists == any(any(brute.canonical(reward)) for reward in visits)
    if found:
        [reward] = tables(found)
        chances, optimal = soft_policy(brute, reward, True), brute.optimal_actions(reward)
        assert any(
            max(brute.tau[s], key=lambda a: chances[s, a]) not in optimal[s]
            for s in brute.reachable
            if optimal[s]
        )


@pytest.mark.parametrize(
    ("kind", "failing"),
    [("proposition-16", []), ("proposition-18", []), ("proposition-19", [1]), ("appendix-a1", [3])],
)
def test_finite_witnesses_against_the_definition(kind, failing):
    found = counterexample(kind, epsilon="1/3")
    points = [table["s0"]["a0"]["s0"] for table in tables(found)]
    f, g = (dict(zip(points, found.to_json()["tables"][name], strict=True)) for name in "fg")
    far = [(x, y) for x, y in product(points, points) if abs(x - y) > Fraction(1, 3)]
    broken = [
        any(f[x] == g[y] for x, y in far),
        not set(g.values()) <= set(f.values()),
        any(f[x] == f[y] for x, y in far),
        f == g,
    ]
    assert [number for number, fails in enumerate(broken, 1) if fails] == failing


def test_the_detour_is_reversed_at_any_other_discount():
    found = counterexample("appendix-b2-discount")
    values = {"gamma1": "1/2", "gamma2": "3/4"}
    source, target = (specialise(found.model(role), values) for role in found.environments)
    assert target.rewards["second"] == exactirl.load("example:detour").rewards["R2"]
    assert [exactirl.distance(model, "first", "second") for model in (source, target)] == [0, 1]


@given(strategies.dynamics(states=3))
@settings(max_examples=15)
def test_one_order_under_all_dynamics_needs_two_states(data):
    found = counterexample("appendix-a7", exactirl.load(data))
    assert found.exists == (len(data["transitions"]) > 1)
    assert found.explain().steps
    assert not found or Brute(data).same_order(*tables(found))


def test_no_smaller_model_has_one():
    assert not counterexample("transfer", bandit(3, "1/2"))
    assert not counterexample("mce", bandit(3, "1/2"))
    assert not counterexample("order", bandit(2))
    assert not counterexample("perturbation", bandit(1))


@pytest.mark.parametrize("kind", KINDS)
def test_every_fact_is_rejected_for_some_wrong_reward(kind):
    found = counterexample(kind)
    found = found.generic.answer if isinstance(found, Family) else found

    def wrong(fact):
        layout, unit = fact.model.layout, getattr(fact, "epsilon", 1)
        nudges = [exactirl.Reward.of(layout, Vector.sparse(layout.size, {k: -100 * unit})) for k in (0, 1)]
        for name, reward in fact.rewards.items():
            for other in (*(reward + nudge for nudge in nudges), 0 * reward, *fact.rewards.values()):
                yield replace(fact, rewards={**fact.rewards, name: other})

    def rejected(fact):
        try:
            replace(found, facts=[fact])
        except CheckFailed, Undecided:
            return True
        return False

    assert all(any(map(rejected, wrong(fact))) for fact in found.facts)


@pytest.mark.parametrize(
    ("vary", "own", "condition"), [("dynamics", "p", "p1"), ("discount", "gamma1", "gamma3")]
)
def test_what_is_varied_gets_a_name_that_the_model_leaves_free(vary, own, condition):
    moves = {"stay": "s", "go": {"t": own, "s": f"1 - {own}"}}
    model = exactirl.load(
        {"parameters": {own: "(0, 1)"}, "discount": "1/2", "transitions": {"s": moves, "t": {"stay": "t"}}}
    )
    family = counterexample("transfer", model, vary=vary)
    assert family.exists and condition in " ".join(family.conditions)
    assert family.model("source").successors("s", "go") == model.successors("s", "go")

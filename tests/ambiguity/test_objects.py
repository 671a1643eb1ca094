from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl import distance, load, specialise
from exactirl.ambiguity.diameters.diameter import diameter
from exactirl.ambiguity.identifiability import ambiguity_of
from exactirl.ambiguity.objects import OBJECTS, linear_object
from exactirl.cli.observing import OBJECTS_HELP
from exactirl.errors import InputError
from exactirl.rewards.equivalence.comparison import compare
from exactirl.rewards.spaces.named import subspace
from tests import strategies
from tests.ambiguity.dense import Dense, bandit, kernel, meet, two_models
from tests.ambiguity.values import Objects
from tests.brute import echelon

TWO_STATES = {
    "parameters": {"g1": "(0, 1)", "g2": "(0, 1)", "p": "[0, 1]"},
    "discount": "g1",
    "initial": "a",
    "transitions": {
        "a": {"stay": {"a": 1}, "go": {"b": "p", "a": "1 - p"}},
        "b": {"stay": {"b": 1}, "go": {"a": 1}},
    },
}


@settings(max_examples=10)
@given(strategies.dynamics(states=3))
def test_linear_objects_have_the_kernels_of_their_definitions(data):
    model, dense = load(data), Objects(data)
    for name, forms in dense.forms().items():
        if name in OBJECTS:
            answer, expected = ambiguity_of(model, name), echelon(kernel(forms, len(dense.triples)))
            assert (answer.dimension, answer.shape) == (len(expected), "affine space"), name
            assert echelon(dense.rows(answer.space)) == expected, name


@settings(max_examples=10)
@given(strategies.models(states=3), st.sampled_from(list(OBJECTS)))
def test_classes_hold_exactly_the_rewards_with_one_value(data, moved):
    data |= {"discount": Fraction(1, 2)}
    model, dense = load(data), Objects(data)
    answers = {name: ambiguity_of(model, name, reward="R1") for name in OBJECTS}
    first = model.reward("R1")
    near = first + answers[moved].space.sample(1) / 1000
    for second in (near, 2 * first + answers[moved].rewards.lines.sample(2)):
        joined = dense.joined(dense.flat(first), dense.flat(second))
        assert {name for name, answer in answers.items() if second in answer} == joined & set(OBJECTS)
    assert first + answers[moved].space.sample(3) / 10**9 in answers[moved]


@settings(max_examples=15)
@given(
    strategies.models(states=3), st.sampled_from(["order", "optimal-policy", "opt", "optimal-trajectories"])
)
def test_a_cone_has_no_direction_beyond_its_span(data, name):
    model = load(data)
    answer, whole = ambiguity_of(model, name, reward="R1"), subspace(model, "all")
    if (step := whole.outside(answer.space)) is not None:
        assert model.reward("R1") + step / 10**9 not in answer
    assert ambiguity_of(model, name).dimension >= answer.dimension
    assert answer.explain().checks


@settings(max_examples=15)
@given(two_models(), st.sampled_from(["all", "state-action", "state", "next-state"]))
def test_two_experts_and_transfer_agree_with_dense_bases(pair, within):
    (one, two), (first, second) = map(Dense, pair), map(load, pair)
    width = len(one.triples)
    seen = [each.space("shaping") + each.space("redistribution") for each in (one, two)]
    alone = meet(one.space(within), seen[0], width)
    both = meet(alone, seen[1], width)
    answer = ambiguity_of([first, second], "mce", within)
    assert answer.dimension == len(both)
    if all(pair[0]["transitions"].values()):
        assert answer.identified == (both == [[1] * width])
    moved = ambiguity_of(first, "boltzmann", within, target=second)
    assert moved.transfers == (echelon(alone + two.space("trivial")) == two.space("trivial"))
    if not moved.transfers:
        assert moved.direction in moved.space
        assert not two.same_order(*(one.nested(one.flat(sign * moved.direction)) for sign in (1, -1)))
    assert moved.explain().checks


@settings(max_examples=20)
@given(two_models(), st.sampled_from(["order", "order-star", "optimal-policy", "v-optimal"]), st.booleans())
def test_transfer_of_a_given_reward(pair, name, features):
    first, second = map(load, pair)
    answer = ambiguity_of(
        first, name, features=["R1", "R2"] if features else None, reward="R1", target=second
    )
    reward = first.reward("R1")
    if answer.transfers is False:
        steps = (reward + answer.direction * size for size in (Fraction(1, 10**200), 10**200, -(10**200)))
        assert any(step in answer and not compare(second, reward, step).same_order for step in steps)
    elif answer.transfers:
        steps = (reward + answer.space.sample(seed) for seed in range(3))
        assert all(compare(second, reward, step).same_order for step in steps if step in answer)


def test_two_discounts_meet_the_rank_test_of_rolland():
    model = load("example:random", states=6)
    answer = ambiguity_of(model, "mce", "state-action", discounts=["1/2", "9/10"])
    assert (answer.space.origin.kernel.rank, answer.dimension, answer.identified) == (2 * 6 - 1, 1, True)
    assert ambiguity_of(model, "mce", "state-action", discounts="1/2").dimension == 6
    ending = ambiguity_of(load("example:frozenlake"), "mce", "state-action", discounts=["1/2", "9/10"])
    assert (ending.dimension, ending.identified) == (0, True)


def test_optimal_values_give_a_union_of_cones():
    model = load("example:detour")
    answer = ambiguity_of(model, "v-optimal", reward="R1")
    assert (answer.shape, answer.dimension) == ("union of cones", 18 - 3)
    assert {"s0": {"direct": 1}} in answer
    assert ambiguity_of(model, "v-optimal", "state").identified
    assert ambiguity_of(model, ["v-optimal", "boltzmann"], reward="R1").space == subspace(
        model, "redistribution"
    )
    open_question = ambiguity_of(model, "v-optimal", features=["R1", "R2"], reward="R1")
    assert (open_question.dimension, open_question.exit_status) == (None, 3)


def test_linear_objects_of_users():
    model = load("example:torus").with_rewards(one={"shift_by": 1})
    total = ambiguity_of(model, linear_object(["one", {"shift_by": 2}, "R1"]))
    assert total.dimension == 36 * 9 - 2
    assert model.reward({"0": 1, "1": -1}) in ambiguity_of(model, "expected:one").space
    assert model.reward({"0": {"left": {"4": 1}}}) in ambiguity_of(model, "expected:one").space
    assert model.reward({"0": {"left": {"4": 1}}}) not in ambiguity_of(model, "weighted:one").space


def test_the_rank_drops_where_the_discounts_meet():
    answer = ambiguity_of(load(TWO_STATES), "boltzmann", "state-action", discounts=["g1", "g2"])
    assert (answer.dimension, answer.complete) == (1, True)
    assert answer.case(g1="1/2", g2="1/2", p="1/3").answer.dimension == 2
    assert answer.case(g1="1/2", g2="1/3", p=0).answer.dimension == 1
    line = ambiguity_of(load(TWO_STATES | {"discount": "1/2"}), "evaluation")
    assert (line.dimension, [(case.where, case.answer.dimension) for case in line.special]) == (
        5,
        [("p = 0", 6)],
    )
    assert line.explain().checks


def test_diameters():
    model, other = load("example:slippery-torus"), load("example:torus")

    def both(name, **options):
        answer = diameter(model, name, **options)
        return answer.upper, answer.lower

    assert both("boltzmann") == both("order") == both("return") == (0, 0)
    assert diameter(bandit(1), "optimal-policy").upper == 0
    assert both("v-policy") == both("v-optimal") == (1, 1)
    assert both("mce", target=other) == both("mce", target=model.with_discount("1/2")) == (1, 1)
    assert both("q-optimal", target=model.with_discount("1/2")) == (0, 0)


def test_commands(cli):
    assert all(name in OBJECTS_HELP for name in OBJECTS)
    result = cli("ambiguity", "example:slippery-torus", "example:torus", "--observe", "mce", "--json")
    assert result.json["dimension"] == 36 * 7 + 2 * 9
    result = cli("diameter", "example:detour", "--observe", "mce", "--target-discount", "0.6", "--json")
    assert (result.status, result.json["lower"]["exact"]) == (0, "1")
    result = cli("ambiguity", "example:torus", "example:detour", "--observe", "mce")
    assert (result.status, "state number 1 is '0' in model 1, but 's0' in model 2" in result.err) == (2, True)
    with pytest.raises(InputError, match="does not lie in the subspace state"):
        ambiguity_of(load("example:detour"), "order", "state", reward="R1")


@settings(max_examples=15)
@given(strategies.dynamics())
def test_the_kernels_are_the_named_transformations(data):
    model = load(data)
    for names, kept in [
        ("q-policy q-optimal q-soft", "redistribution"),
        ("boltzmann mce advantage-policy advantage-optimal", "shaping + redistribution"),
        ("evaluation", "centred-shaping + redistribution + unreachable"),
        ("boltzmann-trajectories mce-trajectories", "shaping + redistribution + unreachable"),
    ]:
        assert all(ambiguity_of(model, name).space == subspace(model, kept) for name in names.split())


def test_diameters_are_approached_by_members():
    model = load("example:detour")
    far = diameter(model, "v-policy").direction * 10**6
    assert distance(model, model.reward("R1") + far, model.reward("R1") - far) > Fraction(999, 1000)
    small = Fraction(-1, 10**9)
    first, second = ({s: {"detour": -1 if s == big else small} for s in model.states} for big in ("s0", "s2"))
    assert second in ambiguity_of(model, "optimal-policy", reward=first)
    bound = diameter(model, "optimal-policy").extents[0].low
    assert float(bound) >= float(distance(model, first, second)) - 1e-6


def test_a_subspace_states_its_conditions():
    model = load(TWO_STATES)
    common = subspace(model, "shaping") & subspace(model.with_discount("g2"), "shaping")
    assert (common.dimension, subspace(model, "shaping").conditions) == (1, [])
    assert {"g1 != g2", "g2 != g1"} & set(common.conditions)
    assert "p != 0" in subspace(model, "impossible").conditions


def test_a_cone_is_split_where_its_inequalities_change():
    model = specialise(load(TWO_STATES), p="1/2")
    answer = ambiguity_of(model, "optimal-policy", reward={"b": 1, "a": {"stay": "1/2"}})
    assert (answer.dimension, answer.conditions) == (8, ["0 < g1 < 2/3"])
    assert [case.answer.dimension for case in answer.special] == [7, 8]
    assert [row.action for row in answer.inequalities if row.relation == "="] == ["stay", "stay"]

from fractions import Fraction
from itertools import permutations
from random import Random

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactirl
from exactirl import load
from exactirl.errors import InputError
from exactirl.rewards.spaces.named import SPACES, span, subspace
from tests import strategies
from tests.ambiguity.dense import Dense, meet, project, two_models
from tests.benchmarks.families import FAMILIES, with_relatives
from tests.brute import echelon

NAMES = st.sampled_from(list(SPACES))


@settings(max_examples=10)
@given(strategies.dynamics(states=3))
def test_named_subspaces_have_the_bases_of_their_definitions(data):
    model, dense = load(data), Dense(data)
    for name in SPACES:
        rows = dense.rows(space := subspace(model, name))
        assert echelon(rows) == dense.space(name), name
        assert len(rows) == space.dimension == len(echelon(rows)), name


@settings(max_examples=30)
@given(two_models(), st.lists(NAMES, min_size=4, max_size=4), st.booleans())
def test_operations_agree_with_dense_bases(pair, names, features):
    model, dense = load(pair[0]), Dense(pair[0])
    first = subspace(model, names[0]) + (span(model, ["R1", "R2"]) if features else subspace(model, names[1]))
    second = subspace(load(pair[1]), f"{names[2]} + {names[3]}")
    one, two = echelon(dense.rows(first)), echelon(dense.rows(second))
    assert two == echelon(Dense(pair[1]).space(names[2]) + Dense(pair[1]).space(names[3]))
    total, common = echelon(one + two), meet(one, two, len(dense.triples))
    for space, expected in ((first + second, total), (first & second, common)):
        assert (echelon(dense.rows(space)), space.dimension) == (expected, len(expected))
        reward, member = model.reward("R2"), space.sample(1)
        assert (reward in space) == (echelon([*expected, dense.vector("R2")]) == expected)
        assert dense.flat(space.project(reward)) == project(expected, dense.vector("R2"))
        assert echelon([*expected, dense.flat(member)]) == expected
        assert space.member(space.coordinates(member)) == member
    assert (first <= second, first == second) == (total == two, one == two)
    witness = first.outside(second)
    assert total == two if witness is None else witness in first and witness not in second


def test_membership_of_a_large_model_gives_the_potential():
    model = load("example:gridworld", size=12)
    space, goal = subspace(model, "shaping + redistribution"), model.reward("goal")
    assert space.coordinates(model.reward("shaped") - 2 * goal)["Φ(0)"] == Fraction(-22, 10)
    assert goal not in space
    assert space.dimension == 4 * 143 * 143 + 143


def test_subspaces_of_different_models_name_the_first_difference():
    with pytest.raises(InputError, match="state number 1 is '0' in one subspace, but 's0' in the other"):
        subspace(load("example:torus"), "shift") + subspace(load("example:detour"), "shift")


@pytest.mark.parametrize("size", [1, fmpq(1, 10**40)])
def test_digits_decide_membership_only_when_they_can(size):
    model = load("example:random", states=60)
    space = subspace(model, "shaping + redistribution")
    member = space.member({f"Φ({state})": Fraction(1, k + 2) for k, state in enumerate(model.states)})
    assert member in space
    assert member + model.reward("first") * size not in space
    trivial, first, other = subspace(model, "trivial"), model.reward("first"), model.reward("second")
    assert trivial.scale(first, member + first * size) == size
    assert trivial.scale(first, member + first + other * size) is trivial.scale(first, -first * size) is None


def test_containment_in_a_large_model_agrees_with_the_rank_of_the_sum():
    model = load("example:gridworld", size=8)
    names = ["shift", "shaping", "impossible", "redistribution", "trivial", "shaping + impossible"]
    spaces = [subspace(model, name) for name in names] + [subspace(model.with_discount("1/2"), "trivial")]
    for first, second in permutations(spaces, 2):
        assert (first <= second) == ((first + second).dimension == second.dimension), (first, second)
    for name in ("state", "next-state", "shaping"):
        first, second = subspace(model, name), spaces[-1]
        common = first & second
        assert common.dimension == first.dimension + second.dimension - (first + second).dimension
        assert common.sample() in first and common.sample() in second and common.explain().checks


def test_a_few_features_of_a_large_model_span_what_they_should():
    model = with_relatives(FAMILIES["banded"](300))
    one, two, three = model.rewards.values()
    space = exactirl.span(model, [one, two, one * "1/3" - two * 10**30, one * 0])
    assert (space.dimension, one + two in space, three in space) == (2, True, False)
    assert exactirl.span(model, [one, two, three]).dimension == 3


@pytest.mark.parametrize("size", [0, 1, 9, 10**30])
def test_a_sample_has_the_draws_of_randint(size):
    model, random = FAMILIES["banded"](5), Random(size)
    drawn = exactirl.subspace(model, "state-action").sample(size, size)
    assert list(drawn.on_choice) == [random.randint(-size, size) for _ in range(model.layout.size)]

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl import load
from exactirl.errors import InputError
from exactirl.mdp.solving.solution import solve
from exactirl.rewards.spaces.transformations import Transformation, transformations
from exactirl.rewards.spaces.transformed import transform
from tests import strategies
from tests.ambiguity.dense import Dense


@settings(max_examples=20)
@given(strategies.models(states=3), st.integers(0, 9))
def test_the_sets_are_those_of_theorems_26_and_27(data, seed):
    model, dense = load(data), Dense(data)
    order = transformations(model, "shaping", "scaling") @ transformations(
        model, "redistribution", "unreachable"
    )
    optimal = transformations(model, "optimality-preserving")
    assert order.relates("R1", "R2") == dense.same_order("R1", "R2")
    assert optimal.relates("R1", "R2") == (dense.optimal_actions("R1") == dense.optimal_actions("R2"))
    ordered, kept = (dense.nested(dense.flat(each.sample(seed)("R1"))) for each in (order, optimal))
    assert dense.same_order("R1", ordered)
    assert dense.optimal_actions("R1") == dense.optimal_actions(kept)


def test_maps_compose_from_right_to_left():
    model = load("example:detour")
    double, shaped = Transformation.scaling(model, 2), Transformation.shaping(model, {"s1": 5})
    assert (double @ shaped)("R1")("s0", "detour", "s1") == 7
    assert (shaped @ double)("R1")("s0", "detour", "s1") == Fraction(9, 2)
    kept = Transformation.optimality_preserving(model, {"s0": 3, "s2": -1}, gaps=2)("R1")
    assert dict(solve(model, kept).values) == {"s0": 3, "s1": 0, "s2": -1}
    named = model.with_rewards(two={"shift_by": 2})
    assert Transformation.optimality_preserving(named, {"s0": 3, "s2": -1}, gaps="two")("R1") == kept


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("scaling=0", "not positive"),
        ("shaping=5:1", "terminal"),
        ("shaping=1", "STATE:VALUE"),
        ("shapin", "did you mean 'shaping'"),
        ("trivial=1", "unknown step"),
    ],
)
def test_bad_steps_are_named(step, message):
    with pytest.raises(InputError, match=message):
        transform(load("example:frozenlake"), "goal", step)


def test_a_saved_reward_reads_back(cli, tmp_path):
    steps, path = ("shaping", "scaling=3", "redistribution"), str(tmp_path / "lake.yaml")
    assert cli("transform", "example:frozenlake", *steps, "--reward", "goal", "--save", path, "--json").json[
        "same_order"
    ]
    result = transform(load("example:frozenlake"), "goal", *steps)
    assert load(path).reward("transformed") == result.reward
    assert result.explain().checks
    assert cli("compare", path, "goal", "transformed", "--json").json["scale"] == "3"

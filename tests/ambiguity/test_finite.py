"""Definitions 3, 6, 7 and 8 on finite tables, against a literal reading of their quantifiers."""

import json
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactirl.ambiguity.finite.tables import finite_ambiguity, finite_robustness
from exactirl.errors import InputError, LimitError

rewards = st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=6)


def columns(rows):
    return [{f"r{index}": value for index, value in enumerate(column)} for column in zip(*rows, strict=True)]


def failing(f, g, close):
    pairs = list(product(f, repeat=2))
    holds = [
        all(close(a, b) for a, b in pairs if f[a] == g[b]),
        all(any(f[a] == g[b] for a in f) for b in g),
        all(close(a, b) for a, b in pairs if f[a] == f[b]),
        any(f[a] != g[a] for a in f),
    ]
    return [number for number, met in enumerate(holds, 1) if not met]


def assert_agrees(result, f, g, close):
    assert [failure.condition for failure in result.failures] == failing(f, g, close)
    assert bool(result) == result.to_json()["robust"] == (not result.failures)
    for failure in result.failures:
        if failure.condition == 2:
            assert g[failure.rewards[0]] not in f.values()
        elif failure.condition != 4:
            a, b = failure.rewards
            assert f[a] == (g if failure.condition == 1 else f)[b] and not close(a, b)
    assert len(result.explain().steps) == 4


@given(rewards)
def test_partition_robustness(rows):
    f, g, P = columns(rows)
    assert_agrees(finite_robustness(f, g, partition=P), f, g, lambda a, b: P[a] == P[b])


@given(rewards, st.integers(0, 3))
def test_metric_robustness(rows, epsilon):
    f, g, x = columns(rows)
    result = finite_robustness(f, g, distance=lambda a, b: abs(x[a] - x[b]), epsilon=epsilon)
    assert_agrees(result, f, g, lambda a, b: abs(x[a] - x[b]) <= epsilon)


@given(rewards)
def test_ambiguity(rows):
    f, P, x = columns(rows)
    result = finite_ambiguity(f, partition=P, distance=lambda a, b: abs(x[a] - x[b]))
    cells = {tuple(b for b in f if f[b] == f[a]) for a in f}
    widths = [max(x[a] for a in cell) - min(x[a] for a in cell) for cell in cells]
    assert (set(result.classes), result.upper, result.lower) == (cells, max(widths), min(widths))
    assert result.refines == all(P[a] == P[b] for cell in cells for a in cell for b in cell)
    if not result.refines:
        a, b = result.merged
        assert f[a] == f[b] and P[a] != P[b]
    assert json.loads(json.dumps(result.to_json()))["upper"]["exact"] == str(max(widths))
    assert len(result.explain().steps) == 3


def test_floats_stand_for_what_was_meant():
    f, g = {"a": 0, "b": 1}, {"a": 1, "b": 0}
    assert finite_robustness(f, g, distance={("b", "a"): 0.1 + 0.2}, epsilon="0.3")
    result = finite_robustness(f, g, distance={("a", "b"): "1/3"}, epsilon=0.3)
    assert result.failures[0].distance == Fraction(1, 3)
    assert "f(b) = g(a) = 1, but they are 1/3 apart" in " ".join(str(result).split())
    assert result.explain().checks == 2


TWO = {"a": 0, "b": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give either"),
        ({"partition": TWO, "epsilon": 1}, "give either"),
        ({"distance": {("a", "b"): 1}}, "give either"),
        ({"partition": {"a": 0}}, "partition: reward 'b' has no value"),
        ({"partition": {**TWO, "c": 0}}, "partition: unknown reward 'c'"),
        ({"partition": [["a"], ["b"]]}, "partition: expected a table"),
        ({"partition": TWO, "f": {}}, "f: expected a table"),
        ({"partition": TWO, "g": {"a": ([],), "b": 0}}, "g: the value of 'a' is mutable"),
        ({"distance": {}, "epsilon": 1}, "between 'b' and 'a': it is not given"),
        ({"distance": [[0, 1], [1, 0]], "epsilon": 1}, "distance: expected a function"),
        ({"distance": {("a", "b"): 1, ("b", "a"): 2}, "epsilon": 1}, "2 one way and 1 the other"),
        ({"distance": {("a", "b"): -1}, "epsilon": 1}, "-1 is negative"),
        ({"distance": {("a", "b"): 1}, "epsilon": "small"}, "epsilon: 'small' is not a number"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        finite_robustness(**{"f": TWO, "g": {"a": 1, "b": 0}, **arguments})


def test_only_distances_limit_the_size():
    f = dict.fromkeys(range(20_000), "x")
    assert [failure.condition for failure in finite_robustness(f, f, partition=f).failures] == [4]
    with pytest.raises(LimitError):
        finite_ambiguity(f, distance=lambda a, b: 0)


def test_only_rewards_that_share_a_value_are_measured():
    f = {"a": 0, "b": 0, "c": 1}
    assert finite_ambiguity(f, distance={("a", "b"): 2}).diameters == (2, 0)

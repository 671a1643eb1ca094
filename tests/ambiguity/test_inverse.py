from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.numbers.logarithms import log
from exactirl.ambiguity.inverse.inference import infer
from exactirl.errors import InputError
from exactirl.mdp.behaviour.standard import policy
from exactirl.mdp.examples import example
from tests import strategies
from tests.brute import Brute
from tests.soft import behave, close, real, tabled

SOFT = st.sampled_from([("boltzmann", "beta"), ("mce", "alpha")])


@st.composite
def positive_policies(draw, data):
    weights = {s: {a: draw(st.integers(1, 4)) for a in row} for s, row in data["transitions"].items() if row}
    return {s: {a: Fraction(w, sum(row.values())) for a, w in row.items()} for s, row in weights.items()}


@settings(max_examples=15)
@given(st.data(), strategies.dynamics(), SOFT)
def test_every_member_gives_back_the_policy(draw, data, soft):
    observed, model = draw.draw(positive_policies(data)), exactirl.load(data)
    result = infer(model, observed, soft[0], **{soft[1]: 3})
    member = result.simplest.rounded(80) + result.directions.sample(1)
    wanted = {s: {a: real(p) for a, p in row.items()} for s, row in observed.items()}
    assert close(wanted, behave(data, tabled(data, member), soft[0], 3))
    if soft[0] == "boltzmann":
        assert (member in result) == all(len(set(row.values())) == 1 for row in observed.values())
    assert result.explain().checks


@settings(max_examples=15)
@given(strategies.models(), SOFT, SOFT)
def test_soft_policies_are_inverted_under_either_model(data, actual, assumed):
    model = exactirl.load(data)
    result = infer(model, policy(model, "R1", actual[0], **{actual[1]: 2}), assumed[0])
    wanted = behave(data, "R1", actual[0], 2)
    assert close(wanted, behave(data, tabled(data, result.simplest.rounded(80)), assumed[0]))
    assert result.to_json()["shape"] == "affine space"
    assert result.explain().render()


@settings(max_examples=30)
@given(strategies.models(), st.sampled_from(["optimal", "boltzmann", "mce"]))
def test_membership_is_having_the_same_behaviour(data, kind):
    model = exactirl.load(data)
    result = infer(model, policy(model, "R1", kind), kind)
    assert "R1" in result
    first, second = (behave(data, name, kind) for name in ("R1", "R2"))
    if ("R2" in result) or kind != "mce":  # MCE is solved to fewer digits than the least nudge has
        assert ("R2" in result) == close(first, second, 40 if kind == "mce" else 100)


@settings(max_examples=20)
@given(st.data(), strategies.dynamics())
def test_the_cone_of_a_policy(draw, data):
    observed, brute = draw.draw(strategies.policies(data)), Brute(data)
    result = infer(exactirl.load(data), observed, "optimal")
    optimal = brute.optimal_actions(tabled(data, result.simplest.rounded() + result.directions.sample(2)))
    assert all(set(optimal[state]) == set(row) for state, row in observed.items())
    # Each tie between taken actions is one equation.
    assert result.dimension == len(brute.triples) - sum(len(row) - 1 for row in observed.values())
    assert bool(infer(result.model, observed, "mce")) == (result.shape == "affine space")
    assert result.explain().checks


def test_logarithms_are_exact():
    model = example("detour")
    observed = {"s0": {"detour": "3/4", "direct": "1/4"}} | {
        s: {"detour": "1/2", "direct": "1/2"} for s in ("s1", "s2")
    }
    assert infer(model, observed, beta=2).simplest["s0"] == {"detour": 0, "direct": -log(3) / 2}
    assert infer(model, observed, "mce").simplest["s0"]["detour"] == log(3) - log(4)
    # With two actions everywhere, the entropy bonus is a constant, so rational rewards explain uniformity.
    assert model.reward({}) in infer(model, "uniform", "mce")
    assert model.reward({}) not in infer(model, observed, "mce")
    number = infer(model, policy(model, "R1"), alpha=2).simplest["s0"]["direct"]
    assert sympy.sympify(number) == 2 * (-1 - sympy.log(1 + sympy.exp(-1)))


def test_the_answer_holds_for_every_value_of_a_parameter():
    data = {
        "parameters": {"g": "(0, 1)", "p": "(0, 1)"},
        "discount": "g",
        "transitions": {"s": {"a": {"s": "p", "t": "1 - p"}, "b": {"s": 1}}, "t": {}},
    }
    model = exactirl.load(data)
    result = infer(model, {"s": {"a": "1/3", "b": "2/3"}})
    assert (result.dimension, result.simplest["s"]["a"]) == (3, -log(2))
    assert result.explain().checks
    with pytest.raises(InputError, match="--set"):
        infer(model, {"s": {"a": "p", "b": "1 - p"}})


@pytest.mark.parametrize("kind", ["boltzmann", "mce"])
def test_long_logits_wait_and_give_the_same_rewards(monkeypatch, kind):
    model = example("gridworld", size=8)
    plain = infer(model, policy(model, "goal"), kind).simplest
    monkeypatch.setattr("exactirl.mdp.behaviour.boltzmann._EXACT_AT_ONCE", 0)
    waiting = infer(model, acted := policy(model, "goal"), kind).simplest
    printed = [float(str(row[2]).lstrip("≈")) for row in waiting.table().rows]
    assert "exact" not in vars(acted.boltzmann)
    assert printed == pytest.approx([float(plain.entry(k)) for k in range(len(printed))])
    assert list(map(str, waiting["9"].values())) == list(map(str, plain["9"].values()))
    assert waiting.rational == plain.rational


def test_the_command(cli):
    answer = cli("infer", "example:detour", "--policy", "uniform", "--alpha", "2", "--json").json
    assert (answer["dimension"], answer["simplest"]["s0"]["direct"]["exact"]) == (15, "-2*log(2)")
    run = cli("infer", "example:detour")
    assert run.status == 2
    assert "--polic" in run.err

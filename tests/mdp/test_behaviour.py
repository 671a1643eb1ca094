from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.errors import InputError, Undecided
from exactirl.mdp.behaviour.standard import policy
from exactirl.mdp.examples import example
from tests import strategies
from tests.soft import behave, close, mp, soft_solution

PARAMETERS = st.sampled_from([1, Fraction(1, 3), 7, Fraction(1, 10**9), 10**9])
BANDIT = {
    "discount": "1/2",
    "transitions": {"s": {"a": {"s": 1}, "b": {"s": 1}}},
    "rewards": {"R": {"s": {"a": 1}}},
}


def digits(result, count=30):
    return {state: result.decimals(state, count) for state in result}


@given(strategies.models(), PARAMETERS)
def test_boltzmann_policies_follow_the_definition(data, beta):
    result = policy(exactirl.load(data), "R1", "boltzmann", beta=beta)
    assert close(digits(result), behave(data, "R1", "boltzmann", beta))


@given(strategies.models(), PARAMETERS)
def test_mce_policies_maximise_the_regularised_objective(data, alpha):
    result = policy(exactirl.load(data), "R1", "mce", alpha=alpha)
    chances, values = soft_solution(data, "R1", alpha)
    assert close(digits(result), chances)
    for state, value in values.items():
        assert float(result.soft_values[state]) == pytest.approx(float(value), rel=1e-12, abs=1e-40)


@settings(max_examples=15)
@given(strategies.models(), st.sampled_from(["boltzmann,beta=3", "mce,alpha=1/7"]))
def test_derivations_check(data, behaviour):
    assert policy(exactirl.load(data), "R1", behaviour).explain().checks


@pytest.mark.parametrize("behaviour", ["boltzmann,beta=1e30", "mce,alpha=1e-30"])
def test_extreme_parameters_neither_overflow_nor_vanish(behaviour):
    result = policy(exactirl.load(BANDIT), None, behaviour)
    best, worst = result["s"].values()
    assert close({"s": {"b": worst.decimal(30)}}, {"s": {"b": mp.exp(-(10**30))}}, 28)
    assert 0 < worst < best < 1
    assert (float(best), float(worst)) == (1, 0)


def test_a_thousand_digits():
    for behaviour in ("boltzmann", "mce"):
        chance = policy(exactirl.load(BANDIT), None, behaviour)["s"]["a"]
        assert chance.decimal(1000) == str((1 / (1 + sympy.exp(-1))).evalf(1000))


@pytest.mark.parametrize(("family", "options"), [("gridworld", {"size": 20}), ("random", {"states": 100})])
def test_large_models_agree_with_float_soft_value_iteration(family, options):
    model = example(family, **options)
    name, process = next(iter(model.rewards)), model.process
    paid, values = np.array(list(map(float, model.expected(name)))) * 2, np.zeros(process.size)
    for _ in range(1200):
        logits = paid + process.shaping.guess @ values
        values += np.logaddexp.reduceat(logits, process.starts[:-1])
    result = policy(model, name, alpha="1/2")
    found = [float(chance) for row in result.values() for chance in row.values()]
    assert found == pytest.approx(np.exp(logits), rel=1e-9)


def test_ties_are_exact_for_boltzmann_and_undecided_for_mce():
    model = example("detour")
    chances = policy(model, "R1", beta=2)
    assert chances["s1"]["detour"] == Fraction(1, 2)
    assert chances["s0"]["detour"] == policy(model, 2 * model.reward("R1"))["s0"]["detour"]
    assert sympy.sympify(chances["s0"]["detour"]) == 1 / (1 + sympy.exp(-2))
    with pytest.raises(Undecided):
        assert policy(model, "R1", "mce")["s1"]["detour"] == Fraction(1, 2)


def test_parameters_give_a_formula_or_a_refusal():
    data = BANDIT | {
        "parameters": {"x": "(0, 1)"},
        "rewards": {"R": {"s": {"a": "x"}}, "S": {"s": {"a": "x - 1/2"}}},
    }
    model = exactirl.load(data)
    chance = policy(model, "R", beta=2)["s"]["a"]
    assert float(chance.subs(*chance.free_symbols, 0.5)) == pytest.approx(1 / (1 + np.exp(-1)))
    assert "exp" in policy(model, "R").explain().render()
    for reward, behaviour in (("S", "boltzmann"), ("R", "mce")):
        with pytest.raises(InputError, match="--set"):
            policy(model, reward, behaviour)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--beta", "0"], "beta: '0' is not a positive number"),
        (["--behaviour", "mce", "--beta", "2"], "takes alpha=NUMBER"),
        (["--behaviour", "optimal", "--alpha", "2"], "takes no parameter"),
        (["--behaviour", "boltzman"], "did you mean 'boltzmann'"),
        (["--behaviour", "boltzmann,beta=1", "--beta", "2"], "given twice"),
        (["--digits", "0"], "positive whole number"),
    ],
)
def test_bad_options(cli, options, message):
    run = cli("policy", "example:detour", "--reward", "R1", *options)
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize("reward", ["goal", "terrain"])
def test_enclosed_logits_give_the_policy_of_the_exact_ones(monkeypatch, reward):
    model = exactirl.example("gridworld", size=12)
    eager = exactirl.policy(model, reward, beta=7)
    monkeypatch.setattr("exactirl.mdp.behaviour.boltzmann._EXACT_AT_ONCE", 0)
    lazy = exactirl.policy(model, reward, beta=7)
    assert "--json has those as fractions" in str(lazy)
    assert [lazy.decimals(state, 30) for state in lazy] == [eager.decimals(state, 30) for state in eager]
    assert "exact" not in vars(lazy.boltzmann)
    assert lazy.logits == eager.logits
    assert str(lazy["0"]) == str(eager["0"])

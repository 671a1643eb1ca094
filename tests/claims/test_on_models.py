"""The claims on users' models: what they show, what they decline, and that a wrong engine is caught."""

import json
import pickle
import sys
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import pytest
from flint import fmpq
from hypothesis import given, settings

from exactirl.algebra.vectors import Vector
from exactirl.errors import Undecided
from exactirl.mdp.behaviour.entropy import SoftValues
from exactirl.mdp.behaviour.standard import policy
from exactirl.mdp.examples import example
from exactirl.mdp.reading.structure import model_from_data
from exactirl.mdp.solving.solution import optimal_actions, solve
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.equivalence.comparison import compare
from exactirl.rewards.regret.worst_case import regret
from proofs_checks.claims import Run, views
from proofs_checks.claims.registry import claims, find
from proofs_checks.claims.tools import deviations, regrets, soft, supply, tabular, vertices
from proofs_checks.claims.topics import optimal_policies, policy_order, soft_policies, value_functions
from tests import strategies
from tests.benchmarks.families import FAMILIES, with_relatives

ON_MODEL = [claim for claim in claims() if claim.on_model]
DETOUR = {
    "parameters": {"g": "(0, 1)"},
    "discount": "g",
    "initial": "s0",
    "transitions": {
        "s0": {"detour": "s1", "direct": "s2"},
        "s1": {"go": "s2"},
        "s2": {"go": "end"},
        "end": {},
        "lost": {"go": "s0"},
    },
    "rewards": {"R1": {"s0": {"detour": 1}}, "R2": {"s0": {"detour": 5}, "s1": {"go": -8}}},
}
SYMBOLIC = {
    "parameters": {"g": "(0, 1)", "p": "(0, 1)"},
    "discount": "g",
    "initial": "s",
    "transitions": {
        "s": {"stay": "s", "try": {"s": "1 - p", "t": "p"}},
        "t": {"stay": "t", "quit": "end"},
        "end": {},
        "lost": {"go": "s"},
    },
    "rewards": {"R1": {"t": {"stay": 1}}, "R2": {"t": {"quit": "p"}}, "R3": {"t": {"stay": 2}}},
}
BANDIT = {
    "discount": "1/2",
    "transitions": {"s": {"a": "s", "b": "s"}},
    "rewards": {"R1": {"s": {"a": 1}}, "R2": {"s": {"a": 3, "b": 2}}, "R3": {"s": {"a": 2}}},
}


def finding(name, model):
    return Run(find(name), model=model).finding()


def column(found, title):
    return next(shown.values[title] for shown in found.shown if title in shown.values)


@settings(max_examples=12)
@given(strategies.models(states=3))
def test_no_claim_fails_on_an_awkward_model(data):
    model = model_from_data(data)
    for claim in ON_MODEL:
        found = Run(claim, model=model).finding()
        assert found.verdict in ("holds", "not-applicable") and not found.undecided, (claim.id, found.reason)


@pytest.mark.parametrize("claim", ON_MODEL, ids=lambda claim: claim.id)
def test_every_claim_holds_on_a_symbolic_model_and_shows_numbers(claim):
    found = Run(claim, model=model_from_data(SYMBOLIC)).finding()
    assert found.verdict == ("not-applicable" if claim.id == "remark-trivial-tau" else "holds"), found.reason
    assert found.verdict != "holds" or (found.shown and "less 1 unreachable state" in found.scope)


def test_the_methods_for_large_models_reach_the_same_verdicts_and_travel_between_processes(monkeypatch):
    model = with_relatives(FAMILIES["banded"](3))
    listed = [Run(claim, model=model).finding().verdict for claim in ON_MODEL]
    for module, limit in (tabular, "SMALL"), (vertices, "MAX_STATES"), (deviations, "MAX_STATES"):
        monkeypatch.setattr(module, limit, 0)
    for name, module in list(sys.modules.items()):  # a large model has too many triples to list
        if name.startswith("proofs_checks") and hasattr(module, "FEW_TRIPLES"):
            monkeypatch.setattr(module, "FEW_TRIPLES", 0)
    monkeypatch.setattr(supply, "MAX_TRIPLES", 0)
    for claim, verdict in zip(ON_MODEL, listed, strict=True):
        found = pickle.loads(pickle.dumps(Run(claim, model=model).finding()))
        assert found.verdict == verdict or "the model has" in found.reason, (claim.id, found.reason)
        assert json.dumps(views.finding_json(found)) and str(views.derivation(found, True))


def test_a_long_potential_is_whole_in_json():
    model = with_relatives(FAMILIES["banded"](70))
    psi = column(found := finding("27", model), "ψ for reward and shaped")
    written = views.finding_json(found)["shown"][-1]["values"]["ψ for reward and shaped"]
    assert psi == dict(solve(model, "shaped").values) and written == {state: str(psi[state]) for state in psi}


def test_theorem_26_finds_where_the_order_changes():
    found = finding("26", model_from_data(DETOUR))
    assert str(column(found, "c")["R1 and R2"]) == "5 - 8*g"
    assert column(found, "0 < g < 5/8") == {"R1 and R2": True}
    assert column(found, "5/8 <= g < 1") == {"R1 and R2": False}


@pytest.mark.parametrize("model", [example("frozenlake"), example("gridworld", size=9)], ids=["16", "81"])
def test_theorem_26_past_enumeration(model):
    found = finding("26", model)
    assert found.verdict == "holds"
    assert [pair for pair, same in column(found, "same order by J").items() if same] == ["goal and shaped"]
    assert column(found, "c")["goal and shaped"] == 2


def test_rewards_are_supplied_and_named_where_there_are_none():
    found = finding("26", replace(example("detour"), rewards={}))
    assert found.verdict == "holds" and "added for this check" in found.scope


def test_a_model_without_a_decision_is_not_applicable():
    model = model_from_data(
        {"discount": "1/2", "initial": "end", "transitions": {"s": {"a": "end"}, "end": {}}}
    )
    found = finding("26", model)
    assert found.verdict == "not-applicable" and "a reachable state has an action" in found.reason


@pytest.mark.parametrize("name", ["45", "46"])
def test_a_shift_keeps_a_soft_policy_and_a_scaling_does_not(name):
    same = column(finding(name, model_from_data(BANDIT)), "same policy")
    assert (same["R1 and R2"], same["R1 and R3"]) == (True, False)


def test_policies_that_differ_past_the_first_bits_are_told_apart():
    rewards = {"R1": {"s": {"a": 1}}, "R2": {"s": {"a": 1 + Fraction(1, 10**40)}}}
    found = finding("46", model_from_data(BANDIT | {"rewards": rewards}))
    assert found.verdict == "holds" and column(found, "same policy")["R1 and R2"] is False


@pytest.mark.parametrize("name", ["46", "59", "110"])
def test_policies_that_agree_to_every_bit_tried_are_not_called_equal(name):
    paid = {"R1": [0, 1, 2], "R2": [0, 1, 2 + Fraction(1, 10**400)]}
    rewards = {reward: {"s": dict(zip("abc", row, strict=True))} for reward, row in paid.items()}
    data = {"discount": "1/2", "transitions": {"s": dict.fromkeys("abc", "s")}, "rewards": rewards}
    assert finding(name, model_from_data(data)).undecided


def test_enclosures_confirm_no_equality_and_no_bound_that_they_only_touch():
    zero, tiny = (lambda bits, x=x: Vector.of([x]) for x in (fmpq(0), fmpq(1, 2**100)))
    assert not soft.equal(zero, tiny, identity=False)
    assert soft.within(zero, tiny, fmpq(1, 2**99)) and not soft.within(zero, tiny, fmpq(1, 2**101))
    with pytest.raises(Undecided):
        soft.equal(zero, zero, identity=False)


@pytest.mark.parametrize(
    ("name", "hypothesis"),
    [
        ("49", "some state has three actions"),
        ("52", "two states are reachable"),
        ("54", "τ is non-trivial"),
        ("remark-mce-not-in-f", "τ is non-trivial"),
    ],
)
def test_a_missing_hypothesis_is_named(name, hypothesis):
    found = finding(name, model_from_data(BANDIT))
    assert found.verdict == "not-applicable" and hypothesis in found.reason


@pytest.mark.parametrize(
    ("name", "side", "count"), [("42", 12, "82,368 triples"), ("46", 60, "state-action")]
)
def test_a_model_past_a_limit_is_undecided(name, side, count):
    found = finding(name, example("gridworld", size=side))
    assert found.undecided and count in found.reason


def _squared(process, mean, alpha):
    return SoftValues(process, mean * mean, alpha)


def _idle(*arguments):
    found = regret(*arguments)
    return SimpleNamespace(policies=found.policies[:1] * 2, multiplier=found.multiplier)


@pytest.mark.parametrize(
    ("names", "module", "function", "wrong"),
    [
        ("26 27", policy_order, "compare", lambda model, first, _: compare(model, first, first)),
        (
            "30 36 38 53 65",
            regrets,
            "distance",
            lambda model, one, _, metric: distance(model, one, one, metric),
        ),
        ("36", regrets, "regret", _idle),
        ("45", soft_policies, "behaviour", lambda model, name, beta: policy(model, name, beta=2 * beta)),
        ("46 59", soft, "SoftValues", _squared),
        ("47", optimal_policies, "optimal_actions", lambda model, _: optimal_actions(model, "goal")),
        ("88", value_functions, "SoftValues", _squared),
    ],
)
def test_a_wrong_engine_is_caught(monkeypatch, names, module, function, wrong):
    monkeypatch.setattr(module, function, wrong)
    assert {finding(name, example("frozenlake")).verdict for name in names.split()} == {"failed"}

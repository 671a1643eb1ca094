"""The claims about orders, shaping and metrics, on users' models and against an engine that is wrong."""

from dataclasses import replace

import pytest
from hypothesis import given, settings

from exactirl.mdp.examples import example
from exactirl.mdp.reading.structure import model_from_data
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.equivalence.comparison import compare
from exactirl.rewards.regret.worst_case import regret
from proofs_checks.claims import Run
from proofs_checks.claims.registry import claims, find
from proofs_checks.claims.tools import regrets
from proofs_checks.claims.topics import policy_order
from tests import strategies

TOPICS = "policy_order", "occupancy", "shaping", "canonicalisation", "starc_metrics"
ON_MODEL = [c for c in claims() if c.on_model and c.check.__module__.rpartition(".")[2] in TOPICS]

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


def finding(name, model):
    return Run(find(name), model=model).finding()


def column(found, title):
    return next(shown.values[title] for shown in found.shown if title in shown.values)


@settings(max_examples=25)
@given(strategies.models(states=3))
def test_no_claim_fails_on_an_awkward_model(data):
    model = model_from_data(data)
    for claim in ON_MODEL:
        found = Run(claim, model=model).finding()
        assert found.verdict in ("holds", "not-applicable") and not found.undecided, (claim.id, found.reason)


@pytest.mark.parametrize("claim", ON_MODEL, ids=lambda claim: claim.id)
def test_every_claim_holds_on_a_symbolic_model_and_shows_numbers(claim):
    found = Run(claim, model=model_from_data(DETOUR)).finding()
    assert found.verdict == "holds", found.reason
    assert found.shown and "less 1 unreachable state" in found.scope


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


def test_a_model_past_a_limit_is_undecided():
    found = finding("42", example("gridworld", size=12))
    assert found.undecided and "82,368 triples" in found.reason


@pytest.mark.parametrize("name", ["26", "27"])
def test_a_wrong_comparison_is_caught(monkeypatch, name):
    monkeypatch.setattr(policy_order, "compare", lambda model, first, _: compare(model, first, first))
    assert finding(name, example("frozenlake")).verdict == "failed"


@pytest.mark.parametrize("name", ["30", "36", "38", "65"])
def test_a_wrong_distance_is_caught(monkeypatch, name):
    monkeypatch.setattr(regrets, "distance", lambda model, first, _: distance(model, first, first))
    assert finding(name, example("frozenlake")).verdict == "failed"


def test_a_regret_that_is_not_the_worst_is_caught(monkeypatch):
    def idle(*arguments):
        found = regret(*arguments)
        return replace(found, policies=found.policies[:1] * 2)

    monkeypatch.setattr(regrets, "regret", idle)
    assert finding("36", example("frozenlake")).verdict == "failed"

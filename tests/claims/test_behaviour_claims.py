"""The claims about behaviour and transfer, on users' models and against an engine that is wrong."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import mpmath
import pytest
from flint import fmpq
from hypothesis import given, settings

from exactirl.mdp.behaviour.entropy import SoftValues
from exactirl.mdp.behaviour.standard import policy
from exactirl.mdp.examples import example
from exactirl.mdp.reading.structure import model_from_data
from exactirl.mdp.solving.solution import optimal_actions
from exactirl.rewards.distances.distance import distance
from proofs_checks.claims import Run
from proofs_checks.claims.registry import claims
from proofs_checks.claims.tools import regrets, soft
from proofs_checks.claims.tools.supply import random_mdp, random_policy, random_potential
from proofs_checks.claims.topics import optimal_policies, soft_policies
from tests import strategies
from tests.claims.test_order_claims import column, finding

TOPICS = "value_functions", "soft_policies", "optimal_policies", "continuity", "transfer", "transfer_examples"
ON_MODEL = [c for c in claims() if c.on_model and c.check.__module__.rpartition(".")[2] in TOPICS]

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
    "rewards": {"R1": {"t": {"stay": 1}}, "R2": {"t": {"quit": "p"}}},
}
BANDIT = {
    "discount": "1/2",
    "transitions": {"s": {"a": "s", "b": "s"}},
    "rewards": {"R1": {"s": {"a": 1}}, "R2": {"s": {"a": 3, "b": 2}}, "R3": {"s": {"a": 2}}},
}


@settings(max_examples=20)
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


@pytest.mark.parametrize("name", ["45", "46"])
def test_a_shift_keeps_a_soft_policy_and_a_scaling_does_not(name):
    same = column(finding(name, model_from_data(BANDIT)), "same policy")
    assert (same["R1 and R2"], same["R1 and R3"]) == (True, False)


def test_policies_that_differ_past_the_first_bits_are_told_apart():
    rewards = {"R1": {"s": {"a": 1}}, "R2": {"s": {"a": 1 + Fraction(1, 10**40)}}}
    found = finding("46", model_from_data(BANDIT | {"rewards": rewards}))
    assert found.verdict == "holds" and column(found, "same policy")["R1 and R2"] is False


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


def test_a_model_past_a_limit_is_undecided():
    found = finding("46", example("gridworld", size=30))
    assert found.undecided and "state-action pairs" in found.reason


@pytest.mark.parametrize("model", [soft.BOLTZMANN, soft.MCE], ids=lambda model: model.name)
def test_value_iteration_finds_the_policy_that_a_reward_was_made_for(model):
    random = Random(0)
    mdp = replace(random_mdp(random, 3, 3), gamma=fmpq(1, 2))
    wanted = random_policy(random, mdp, positive=True)
    mean = list(map(float, model.reward(mdp, model.q(mdp, wanted, random_potential(random, mdp)))))
    heat, values = float(model.temperature), [0.0] * 3
    for _ in range(60):
        q = [
            r + sum(float(p) * values[t] for t, p in row.items()) / 2
            for r, row in zip(mean, mdp.tau, strict=True)
        ]
        powers = [[mpmath.exp(q[k] / heat) for k in own] for own in mdp.choices]
        values = [heat * mpmath.log((sum if model.entropy else max)(own)) for own in powers]
    assert [float(x / sum(own)) for own in powers for x in own] == pytest.approx(list(map(float, wanted)))


@pytest.mark.parametrize(
    ("name", "module", "function", "wrong"),
    [
        ("45", soft_policies, "behaviour", lambda model, name, beta: policy(model, name, beta=2 * beta)),
        ("46", soft, "SoftValues", lambda process, mean, alpha: SoftValues(process, mean * mean, alpha)),
        ("47", optimal_policies, "optimal_actions", lambda model, _: optimal_actions(model, "goal")),
        ("53", regrets, "distance", lambda model, first, _, metric: distance(model, first, first, metric)),
    ],
)
def test_a_wrong_engine_is_caught(monkeypatch, name, module, function, wrong):
    monkeypatch.setattr(module, function, wrong)
    assert finding(name, example("frozenlake")).verdict == "failed"

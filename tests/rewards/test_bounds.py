"""Derivations of large models, which prove bounds from rounded values."""

import re
from fractions import Fraction
from unittest.mock import patch

import pytest
from hypothesis import given, settings

import exactirl
from exactirl.algebra.numbers.deferred import Deferred
from exactirl.algebra.solving.systems import System
from exactirl.derivations.document import showing
from exactirl.rewards import bounds
from exactirl.rewards.distances import occupancies
from exactirl.rewards.equivalence import comparison, explanations
from tests import strategies
from tests.benchmarks.families import FAMILIES, with_relatives
from tests.brute import Brute

QUESTIONS = exactirl.distance, exactirl.regret, exactirl.compare


def stated(derivation):
    found = re.search(r"lies between (\d\S*) and (\S+)\.(?:\s|$)", " ".join(str(derivation).split()))
    return found and tuple(map(Fraction, found.groups()))


@given(strategies.models(states=3))
@settings(max_examples=30)
def test_the_bounds_hold_the_exact_numbers_of_small_models(data):
    brute, model, enclosed = Brute(data), exactirl.load(data), []
    exact = exactirl.distance(model, "R1", "R2"), exactirl.regret(model, "R1", "R2").regret
    original = bounds.Bounds.enclose

    def enclose(self, name, r, expected, policy=None):
        found = original(self, name, r, expected, policy)
        enclosed.append((str(r), policy, found))
        return found

    with (
        patch.object(bounds, "EXACT_STATES", 0),
        patch.object(occupancies, "SMALL", 0),
        patch.object(comparison, "SMALL", 0),
        patch.object(Deferred, "long", property(lambda number: number.tight() is not None)),
        patch.object(bounds.Bounds, "enclose", enclose),
    ):
        *numbers, _ = (stated(question(model, "R1", "R2").explain()) for question in QUESTIONS)
    for ends, number in zip(numbers, exact, strict=True):
        assert ends is None or ends[0] <= number <= ends[1]
    for letter, policy, found in enclosed:
        if reward := {"r₁": "R1", "r₂": "R2"}.get(letter):
            truth = max(brute.returns(reward, each) for each in ([policy] if policy else brute.deterministic))
            assert Fraction(str(found.low)) <= truth <= Fraction(str(found.high))


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_large_model_is_derived_without_an_exact_solve(question):
    model = with_relatives(FAMILIES["banded"](510))
    found = question(
        model, "reward", model.reward("reward") - 900 * (model.reward("noisy") - model.reward("reward"))
    )
    with patch.object(System, "solve", side_effect=AssertionError("an exact solve")):
        derivation = found.explain()
    assert derivation.checks > 40 and "\\le" in derivation.render("latex")
    if question is not exactirl.compare:
        low, high = stated(derivation)
        assert low < float(found) < high < low * (1 + Fraction(1, 10**8))


def test_all_rows_mean_the_exact_derivation():
    found = exactirl.distance(with_relatives(FAMILIES["deterministic"](60)), "reward", "noisy")
    with patch.object(bounds, "EXACT_STATES", 0):
        assert stated(found.explain())
        with showing():
            assert not stated(found.explain())


def test_only_the_reward_with_a_tie_is_solved_exactly():
    found = exactirl.compare(with_relatives(FAMILIES["symmetric grid"](100)), "reward", "noisy")
    assert len(found.disagreement.first) > len(found.disagreement.second) == 1
    with (
        patch.object(bounds, "EXACT_STATES", 0),
        patch.object(explanations, "solve", wraps=exactirl.solve) as solve,
    ):
        text = " ".join(str(found.explain()).split())
    assert [call.args[1] for call in solve.call_args_list] == [found.pair.first]
    assert "Bounds cannot show a tie" in text and "under the other reward" in text

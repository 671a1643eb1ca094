"""Distances and regret of large models, whose digits come from enclosures and whose exact forms wait."""

import math
import pickle
from decimal import Decimal
from fractions import Fraction
from unittest.mock import patch

import pytest
import sympy
from flint import arb, ctx, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.deferred import Deferred, resolved
from exactirl.algebra.numbers.reals import Real, ball_of
from exactirl.algebra.solving import systems
from exactirl.algebra.solving.systems import System
from exactirl.derivations.numerals import as_rational
from exactirl.rewards.distances import canonical, occupancies
from exactirl.rewards.distances.canonical import Projection, least_squares
from exactirl.rewards.distances.digits import mean_at
from exactirl.rewards.regret.duality import _Polygon
from exactirl.rewards.regret.multipliers import bracket
from tests import strategies
from tests.benchmarks.families import FAMILIES, with_relatives
from tests.brute import Brute

METRICS = ["starc", "angle", "range", "val-l1-l2", "minimal-l2-linf", "minimal-linf-range", "val-range-l1"]


def all_deferred():
    return patch.object(occupancies, "SMALL", 0)


def no_exact_solves():
    return patch.object(System, "solve", side_effect=AssertionError("an exact solve"))


def assert_enclosed(number):
    """The balls are taken before the exact form is known, at a precision low enough to show their radii."""
    with ctx.workprec(20):
        coarse = number.ball()
    fine = number.tight()
    with ctx.workprec(4000):
        truth = ball_of(number.exact)
    assert coarse.contains(truth) and fine.contains(truth)


@given(strategies.models(states=3), st.sampled_from([*METRICS, "val-l1-l1", "minimal-l2-l2"]))
def test_deferred_distances_are_the_exact_ones(data, metric):
    model = exactirl.load(data)
    expected = exactirl.distance(model, "R1", "R2", metric)
    with all_deferred():
        found = exactirl.distance(model, "R1", "R2", metric)
        assert float(found) == pytest.approx(float(expected), rel=1e-15)
        assert expected == found == expected and hash(found) == hash(expected)
        assert found.to_json() == expected.to_json()


@given(strategies.models(states=3), st.sampled_from([*METRICS, "minimal-l1-l1"]))
def test_enclosures_from_float_guesses_hold_the_exact_numbers_of_small_models(data, metric):
    model = exactirl.load(data)
    expected = exactirl.distance(model, "R1", "R2", metric).value
    form, rarest = exactirl.canonical_form(model, "R2").form, exactirl.regret_constants(model).rarest
    with all_deferred(), patch.object(canonical, "SMALL", 0), patch.object(systems, "SMALL", 0):
        found = exactirl.distance(model, "R1", "R2", metric).number
        rough = exactirl.canonical_form(model, "R2")
        entries = [mean_at(rough.form, k) for k in range(len(form.mean))]
        with ctx.workprec(20):
            balls = [ball_of(number) for number in (*entries, found) if isinstance(number, Deferred)]
        assert rough.trivial == form.mean.is_zero() and found == expected
        assert abs(exactirl.regret_constants(model).rarest - rarest) < rarest / 100
    with ctx.workprec(4000):
        for ball, truth in zip(balls, (*form.mean, expected), strict=False):
            assert ball.contains(ball_of(truth) if isinstance(truth, Real) else arb(as_rational(truth)))


@given(strategies.models(states=3))
@settings(max_examples=50)
def test_deferred_regret_is_the_exact_one_and_its_policies_attain_it(data):
    brute, model = Brute(data), exactirl.load(data)
    expected = exactirl.regret(model, "R1", "R2")
    # Without guesses the search has to take its own chords, and short slopes would spare it the proof.
    with (
        all_deferred(),
        patch("exactirl.rewards.regret.duality.bracket", lambda *_: []),
        patch.object(Deferred, "long", True),
    ):
        found = exactirl.regret(model, "R1", "R2")
    assert (found.regret, found.loss, found.range) == (expected.regret, expected.loss, expected.range)
    (j11, j12), (j21, j22) = ([brute.returns(r, p) for p in found.policies] for r in ("R1", "R2"))
    assert j11 - j12 == found.loss and j22 >= j21 and found.returns == ((j11, j12), (j21, j22))
    dual = [brute.returns("R1", p) - found.multiplier * brute.returns("R2", p) for p in brute.deterministic]
    assert max(dual) - min(dual) == found.loss and found.hackable == expected.hackable


@pytest.mark.parametrize(
    "family, metrics",
    [
        ("17 digits", ["starc", "val-range-l1", "dard"]),
        ("discount 0.9999", [*METRICS, exactirl.Metric("minimal-l2-l1", weights="light")]),
    ],
)
def test_enclosures_hold_the_exact_numbers(family, metrics):
    model = with_relatives(FAMILIES[family](50 if family == "17 digits" else 64))
    model = model.with_rewards(light=model.reward("noisy") * 0 + Fraction(1, 900))
    for metric in metrics:
        assert_enclosed(exactirl.distance(model, "shaped", "noisy", metric).number)
    worst = exactirl.regret(model, "noisy", "shaped").worst
    for number in (worst.share, worst.multiplier, worst.mix.chance):
        assert_enclosed(number)


@pytest.mark.parametrize("family", ["banded", "17 digits"])
def test_a_projection_is_within_its_radius_at_every_step(family):
    model = FAMILIES[family](60)
    squares, expected = least_squares(model), model.expected("reward")
    near, (mean, potential), steps = Projection(squares, expected), squares.canonical(expected), 0
    while near.error:
        gap = near.advantages - mean
        assert 0 < squares.inner(gap, gap) <= near.error**2
        assert max(gap.bound(), (near.values - potential).bound()) <= near.radius
        near.refine()
        steps += 1
    assert steps > 1 and near.advantages == mean


def test_summaries_need_no_exact_solve_and_print_coincidences_exactly():
    model = with_relatives(FAMILIES["banded"](400))
    flat = model.reward("shaped") - model.reward("reward") * "3/7"
    model = model.with_rewards(opposite=-1 * model.reward("shaped"), flat=flat)
    with no_exact_solves():
        assert "d ≈ 0.00" in str(exactirl.distance(model, "reward", "noisy").summary())
        found = exactirl.regret(model, "reward", "noisy", "range")
        assert f"≈ {found.decimal(10)}" in str(found) and 0 < float(found) <= found.distance
        assert "certified" in str(exactirl.canonical_form(model, "reward"))
        assert exactirl.regret_constants(model).soundness > 1
        for other, distances in [
            ("shaped", ["0", "0", "0"]),
            ("opposite", ["1", "pi", "2"]),
            ("flat", ["1/2", "pi/2", "1"]),
        ]:
            assert [str(exactirl.distance(model, "reward", other, name)) for name in METRICS[:3]] == distances
    assert [exactirl.regret(model, "reward", other).regret for other in ("shaped", "opposite", "flat")] == [
        0,
        1,
        1,
    ]


def test_mirror_states_switch_together_without_an_exact_solve():
    model = exactirl.example("gridworld", size=14)
    mirrored = {str(k): Fraction((k // 14) * (k % 14) % 7, 100) for k in range(14**2 - 1)}
    stripes = {str(k): Fraction((k // 14 + k % 14) % 5, 100) for k in range(14**2 - 1)}
    rewards = model.reward("goal") - model.reward(mirrored), model.reward("goal") - model.reward(stripes)
    with patch.object(occupancies.Occupancy, "exact", None):
        found = exactirl.regret(model, *rewards)
        assert "≈" in str(found) and found.worst.mix
    assert found.regret.decimal(15) == found.decimal(15) and found.explain().checks


def test_short_answers_of_long_forms_are_printed_exactly():
    # Two copies of one model share nothing, so rewards in different copies are at a right angle.
    half = FAMILIES["banded"](30)
    rows = half.transitions.dicts()
    transitions = {}
    for copy in "xy":
        for (state, action), row in zip(half.layout.labels(), rows, strict=True):
            transitions.setdefault(copy + state, {})[action] = {f"{copy}{k}": str(p) for k, p in row.items()}
    model = exactirl.load({"discount": "19/20", "transitions": transitions})
    found = exactirl.distance(model, {"x3": {"a0": 1}}, {"y7": {"a1": 1}})
    assert isinstance(found.number, Deferred) and "d = √(1/2)" in str(found.summary())
    assert Chord(fmpq(0)) == found.number and exactirl.distance(model, {"x3": 1}, {"y7": 1}, "angle") < 2


def test_what_balls_cannot_settle_the_exact_form_does():
    tiny = Deferred(lambda: arb(1) / 3 - arb(1) / 3, lambda: fmpq(1, 3**5000))
    assert not tiny.long and (1 + Deferred(lambda: arb(3) ** -100, lambda: fmpq(1, 3**100))).long
    assert tiny > 0 and tiny.decimal(3) == "2.48e-2386" and resolved(1 / tiny) == 3**5000


@pytest.mark.parametrize("discount, scale", [(1 - Fraction(1, 10**30), 1), ("1/2", Fraction(1, 10**400))])
def test_what_floats_cannot_hold_gives_the_same_answers_and_they_pickle(discount, scale):
    model = with_relatives(FAMILIES["deterministic"](60).with_discount(discount))
    rewards = model.reward("shaped") * scale, model.reward("noisy") / scale
    for question in (exactirl.distance, exactirl.regret):
        with patch.object(occupancies, "SMALL", 100):
            expected = question(model, *rewards)
        found = question(model, *rewards)
        assert found.decimal(15) == expected.decimal(15) == pickle.loads(pickle.dumps(found)).decimal(15)


@pytest.mark.parametrize("metric", ["starc", "range"])
def test_a_distance_compares_with_all_that_a_fraction_does(metric):
    found = exactirl.distance(with_relatives(FAMILIES["deterministic"](60)), "reward", "noisy", metric)
    assert isinstance(found.number, Deferred)
    assert -math.inf < found < math.inf and found != math.nan and 0 < found < Decimal("0.5")


def test_an_enclosed_root_leaves_arithmetic_to_sympy():
    found = exactirl.compare(with_relatives(FAMILIES["acyclic, deterministic"](250)), "reward", "noisy").starc
    assert isinstance(found, Deferred)
    with pytest.raises(TypeError):
        found + 1
    root = Deferred(lambda: arb(0.5).sqrt(), lambda: Chord(fmpq(0)), lambda ball: [ball * ball])
    assert root * sympy.Integer(2) == sympy.sqrt(2)


def test_a_policy_with_a_parameter_gives_the_same_conditions_at_any_size():
    model = exactirl.load(
        {
            "discount": "1/2",
            "parameters": {"p": "[0, 1]"},
            "transitions": {"s": {"a": {"s": 1}, "b": {"t": 1}}, "t": {"a": {"s": 1}}},
            "rewards": {"R1": {"s": {"a": 1}}, "R2": {"t": 1, "s": {"a": 2}}},
            "policies": {"mixed": {"s": {"a": "p", "b": "1 - p"}, "t": "a"}},
        }
    )

    def answers():
        found = exactirl.distance(model, "R1", "R2", exactirl.Metric("val-l2-l2", policy="mixed"))
        return found.to_json(), exactirl.canonical_form(model, "R1", "val", "mixed").to_json()

    expected = answers()
    with all_deferred():
        assert answers() == expected


def test_nearly_equal_rewards_need_few_vertices():
    model = with_relatives(FAMILIES["banded"](50))
    rewards = model.reward("reward"), model.reward("shaped") + model.reward("noisy") * Fraction(1, 10**60)
    with patch.object(occupancies, "SMALL", 100):
        expected = exactirl.regret(model, *rewards).regret
    with patch.object(_Polygon, "vertex", autospec=True, side_effect=_Polygon.vertex) as vertex:
        assert exactirl.regret(model, *rewards).regret == expected
    assert vertex.call_count < 20


@pytest.mark.parametrize("family", ["deterministic", "acyclic", "acyclic, shuffled"])
def test_a_short_least_occupancy_is_solved_from_the_few_states_before_it(family):
    model, sizes, solve = FAMILIES[family](300), [], System.solve
    with patch.object(occupancies, "SMALL", 300):
        expected = exactirl.regret_constants(model)
    with patch.object(System, "solve", lambda self, target: sizes.append(self.size) or solve(self, target)):
        found = exactirl.regret_constants(model)
    assert found.rarest == expected.rarest and 0 < max(sizes) < 30


@pytest.mark.parametrize("family", ["banded", "random", "deterministic", "slippery grid"])
def test_the_guessed_multipliers_lie_on_either_side_of_the_best(family):
    found = exactirl.regret(model := with_relatives(FAMILIES[family](100)), "reward", "noisy")
    low, high = map(float, bracket(model.reachable, *found.pair.expected))
    assert low - 1e-9 < float(found.multiplier) < high + 1e-9 < low + 0.01

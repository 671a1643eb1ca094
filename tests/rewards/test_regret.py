from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.sparse import csr_array

import exactirl
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.distances.metrics import Metric
from exactirl.rewards.regret.constants import regret_constants
from exactirl.rewards.regret.worst_case import regret
from tests import strategies
from tests.brute import Brute


def greatest_loss(brute):
    """An LP over mixtures of pairs of vertices has one constraint, so two pairs attain its optimum."""
    returns = {(brute.returns("R1", p), brute.returns("R2", p)) for p in brute.deterministic}
    moves = {(x - u, y - v) for (x, y), (u, v) in product(returns, repeat=2) if x >= u or y <= v}
    allowed, barred = [m for m in moves if m[1] <= 0], [m for m in moves if m[1] > 0]
    mixed = ((x * -v + u * y) / (y - v) for (x, y), (u, v) in product(barred, allowed))
    size = max(x for x, _ in returns) - min(x for x, _ in returns)
    return max([*(x for x, _ in allowed), *mixed]), size, any(x > 0 > y for x, y in moves)


@given(strategies.models(states=3))
@settings(max_examples=80)
def test_regret_is_the_optimum_over_mixtures_and_its_policies_attain_it(data):
    brute, found = Brute(data), regret(exactirl.load(data), "R1", "R2")
    loss, size, opposed = greatest_loss(brute)
    assert (found.loss, found.range, found.regret) == (loss, size, loss / size if size else 0)
    one, two = found.policies
    assert brute.returns("R2", two) >= brute.returns("R2", one)
    assert brute.returns("R1", one) - brute.returns("R1", two) == loss
    assert found.returns == tuple((brute.returns(r, one), brute.returns(r, two)) for r in ("R1", "R2"))
    assert sum(len(row) > 1 for policy in found.policies for row in policy.values()) <= 1
    dual = [brute.returns("R1", p) - found.multiplier * brute.returns("R2", p) for p in brute.deterministic]
    assert found.multiplier >= 0 and max(dual) - min(dual) == loss
    trivial = [len({brute.returns(r, p) for p in brute.deterministic}) == 1 for r in ("R1", "R2")]
    assert found.hackable == (not any(trivial) and not brute.same_order("R1", "R2")) >= opposed
    if found.hackable:
        one, two = found.hack
        assert brute.returns("R1", one) > brute.returns("R1", two)
        assert brute.returns("R2", one) < brute.returns("R2", two)


@pytest.mark.parametrize(
    "name, options, rewards",
    [
        ("random", {"states": 90, "actions": 3}, ("first", "second")),
        ("gridworld", {"size": 10}, ("terrain", "goal")),
        ("gridworld", {"size": 10}, ("goal", "shaped")),
    ],
)
def test_larger_models_agree_with_a_float_lp_over_occupancies(name, options, rewards):
    model = exactirl.example(name, **options)
    one, two = (np.array([float(x) for x in model.expected(reward)]) for reward in rewards)
    flow = -csr_array(model.process.shaping.guess).toarray().T
    start = [float(x) for x in model.initial[model.layout.live]]
    best = linprog(np.r_[-one, one], [np.r_[two, -two]], [0], np.kron(np.eye(2), flow), start * 2)
    found = regret(model, *rewards)
    assert float(found.loss) == pytest.approx(-best.fun, abs=1e-5)
    (j11, j12), (j21, j22) = (
        [exactirl.evaluate(model, policy, reward).expected_return for policy in found.policies]
        for reward in rewards
    )
    assert j11 - j12 == found.loss and j22 >= j21


def test_a_nudge_that_floats_cannot_see():
    model = exactirl.example("gridworld", size=9)
    nudged = model.reward("shaped") + model.reward({"0": {"down": Fraction(1, 10**60)}})
    found = regret(model, "goal", nudged)
    assert 0 < found.regret < Fraction(1, 10**55) and found.hackable
    assert found.regret <= distance(model, "goal", nudged, "range").value <= 2 * found.regret


NORMS = ["l1", "l2", "linf", "range"]
NAMES = ["starc", *map("-".join, product(["minimal", "val"], NORMS, [*NORMS, "angle"]))]


@given(strategies.models(states=3), st.lists(st.sampled_from(NAMES), min_size=3, max_size=3), st.data())
def test_the_constants_bound_regret_on_both_sides(data, names, draw):
    model = exactirl.load(data)
    weights = strategies.tabulated(data, lambda *_: draw.draw(st.sampled_from([1, 50, Fraction(1, 50)])))
    found = regret(model, "R1", "R2")
    for metric in [
        *names,
        "range",
        Metric("starc", weights=weights),
        Metric("minimal-linf-l1", weights=weights),
    ]:
        constants, d = regret_constants(model, metric), distance(model, "R1", "R2", metric)
        assert 0 < constants.completeness < constants.soundness
        assert (
            not found.range
            or found.regret / constants.soundness <= d <= found.regret / constants.completeness
        )


@given(strategies.models(states=3), st.sampled_from([None, *NAMES]))
@settings(max_examples=20)
def test_the_derivation_checks_its_steps(data, metric):
    found = regret(exactirl.load(data), "R1", "R2", metric)
    assert found.explain().checks >= 2 and "regret" in found.explain().render() and "hackable" in str(found)


def test_the_command(cli):
    answer = cli("regret", "example:torus", "R1", "R2", "--metric", "range", "--json").json
    assert (answer["regret"], answer["loss"], answer["hackable"]) == ("1", "20", True)
    assert [policy["0"] for policy in answer["policies"]] == [{"right": "1"}, {"left": "1"}]
    assert (answer["bound"]["completeness"], answer["bound"]["distance"]["exact"]) == ("1/2", "2")
    for words, cause in [(("--metric", "epic"), "no STARC metric"), (("--policy", "uniform"), "--metric")]:
        refused = cli("regret", "example:torus", "R1", "R2", *words)
        assert refused.status == 2 and cause in refused.err

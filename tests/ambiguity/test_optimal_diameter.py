"""The diameter of Am(o*), against searches that know only the definitions."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import exactirl
from exactirl.algebra import copositive
from exactirl.ambiguity.diameters import cone_angles, cone_guesses
from exactirl.ambiguity.diameters import optimal as optimal_diameter
from exactirl.ambiguity.diameters.angles import Angle
from exactirl.ambiguity.diameters.optimal import optimal_policy_diameter
from tests import strategies
from tests.ambiguity.dense import bandit
from tests.brute import Brute, dot


def generators(brute, optimal):
    """The canonical forms of unit penalties on the reachable actions that are not optimal, at unit length."""
    others = [(s, a) for s, a in brute.choices if s in brute.reachable and a not in optimal[s]]
    tables = (strategies.tabulated(brute.data, lambda s, a, _, c=c: -((s, a) == c)) for c in others)
    rows = [[float(x) for x in brute.canonical(table)] for table in tables]
    return np.array([row / np.linalg.norm(row) for row in rows])


def by_descent(rows):
    """The greatest distance that numerical descent finds from several starts."""
    if len(rows) < 2:
        return 0

    def cosine(point):
        x, y = point.reshape(2, -1) @ rows
        a, b = np.linalg.norm(x), np.linalg.norm(y)
        value = x @ y / a / b
        return value, np.concatenate([rows @ (y / b - value * x / a) / a, rows @ (x / a - value * y / b) / b])

    units = np.eye(len(rows))
    starts = [np.concatenate([one, two]) + 0.01 for one, two in combinations(units, 2)]
    least = min(
        minimize(cosine, start, jac=True, bounds=[(1e-9, 1)] * len(start), tol=1e-13).fun for start in starts
    )
    return ((1 - least) / 2) ** 0.5


def check_rewards(brute, result):
    tables = [strategies.tabulated(brute.data, reward) for reward in result.rewards]
    assert all(brute.optimal_actions(table) == dict(result.optimal) for table in tables)
    x, y = map(brute.canonical, tables)
    cosine = float(dot(x, y)) / float(dot(x, x) * dot(y, y)) ** 0.5 if any(x) else 1
    assert (1 - cosine) / 2 == pytest.approx(float(result.reached) ** 2, abs=1e-9)


@pytest.mark.parametrize(
    ("actions", "cosine"), [(2, "1"), (3, "-1/2"), (4, "-1/sqrt(3)"), (5, "-2/3"), (9, "-4/5")]
)
def test_one_state(actions, cosine):
    result = optimal_policy_diameter(bandit(actions))
    assert sympy.simplify(1 - 2 * sympy.sympify(result.to_json()["exact"]) ** 2 - sympy.sympify(cosine)) == 0
    assert result.attained == (actions == 2) and result.exit_status == 0
    whole = exactirl.diameter(bandit(actions), "optimal-policy") if actions < 5 else None
    assert not whole or (whole.upper, whole.lower) == (result.value, 0)


@settings(max_examples=20)
@given(strategies.dynamics(states=3), st.data())
def test_one_class_with_ties(data, draw):
    brute, observed = Brute(data), draw.draw(strategies.policies(data))
    result = optimal_policy_diameter(exactirl.load(data), observed)
    check_rewards(brute, result)
    assert float(result.value) == pytest.approx(by_descent(generators(brute, observed)), abs=2e-5)
    assert 0 <= float(result.value) - float(result.reached) <= 1e-6
    assert result.explain().render()


@settings(max_examples=10)
@given(strategies.dynamics(states=3))
def test_the_upper_diameter(data):
    brute = Brute(data)
    assume(2 < len(brute.deterministic) <= 9)
    result = optimal_policy_diameter(exactirl.load(data))
    check_rewards(brute, result)
    widest = max(by_descent(generators(brute, policy)) for policy in brute.deterministic)
    assert float(result.value) == pytest.approx(widest, abs=2e-5)


def useless(gram, omitted, hint):
    return cone_guesses.Guess(0, np.zeros(len(gram)), omitted)


def unpruned(angle):
    """The widest feasible angle among all pairs of disjoint sets, in one cone."""
    places = range(len(angle.gram))
    splits = (
        [tuple(i for i in places if sides[i] == side) for side in (1, 2)]
        for sides in product(range(3), repeat=len(places))
    )
    angles = [Angle(angle.gram, *split) for split in splits if () < split[0] < split[1]]
    return max(angle.square for angle in angles if angle.feasible)


@pytest.mark.parametrize(
    ("seed", "discount"), [(0, "1/2"), (1, "99/100"), (2, 1 - Fraction(1, 10**30)), (3, "9/10")]
)
def test_pruning_loses_nothing_even_from_a_useless_guess(seed, discount, monkeypatch):
    model = exactirl.example(
        "random", states=3, actions=3, successors=1 + seed % 2, seed=seed, discount=discount
    )
    upper = optimal_policy_diameter(model)
    monkeypatch.setattr(cone_guesses, "within", useless)
    assert optimal_policy_diameter(model).value == upper.value
    one = optimal_policy_diameter(model, upper.optimal)
    assert one.value == upper.value and one.angle.square == unpruned(one.angle)


def test_certificates_are_never_given_to_a_matrix_with_a_negative_value(monkeypatch):
    monkeypatch.setattr(copositive, "_refuted", lambda matrices: np.zeros(len(matrices), dtype=bool))
    random = np.random.default_rng(0)
    z = random.integers(0, 3, (300, 5, 1))
    z[:, 0] = 1
    roots = random.integers(-(2**11), 2**11, (300, 5, 5))
    matrices = roots @ roots.transpose(0, 2, 1)
    assert copositive.copositive(matrices + (np.eye(5, dtype=np.int64) << 8)).all()
    matrices[:, 0, 0] -= (z.transpose(0, 2, 1) @ matrices @ z)[:, 0, 0] + 1
    assert not copositive.copositive(matrices).any()


@pytest.mark.parametrize("limit", ["search", "gram"])
@pytest.mark.parametrize("observed", [False, True])
def test_bounds_enclose_the_value(limit, observed, monkeypatch):
    model = exactirl.example("gridworld", size=2)
    actions = exactirl.optimal_actions(model, "terrain") if observed else None
    value = optimal_policy_diameter(model, actions).value
    monkeypatch.setattr(cone_angles, "MAX_WORK", 1)
    if limit == "gram":
        monkeypatch.setattr(optimal_diameter, "_EXACT_GRAM", (0, 0))
    result = optimal_policy_diameter(model, actions)
    assert result.value is None and result.exit_status == 3 and result.to_json()["exact"] is None
    assert result.at_least < result.reached < value < result.at_most < 1
    assert "proved bounds" in result.explain().render()


def test_a_search_that_runs_out_keeps_what_it_found(monkeypatch):
    model = exactirl.example("random", states=3, actions=3, successors=1)
    value = optimal_policy_diameter(model).value
    monkeypatch.setattr(cone_guesses, "within", useless)
    search, turns = cone_angles.Cones._search, iter([False, True])

    def twice(cones, best):
        cones.work += cone_angles.MAX_WORK * next(turns)
        return search(cones, best)

    monkeypatch.setattr(cone_angles.Cones, "_search", twice)
    result = optimal_policy_diameter(model)
    assert not result.exact and Fraction(7, 8) < result.at_least < result.reached < value < result.at_most


def test_the_bounds_on_a_grid_of_25_states_are_close():
    result = optimal_policy_diameter(model := exactirl.example("gridworld", size=5))
    assert Fraction(998, 1000) < result.at_least < result.at_most < 1
    assert exactirl.distance(model, *result.rewards) > result.at_least
    assert exactirl.compare(model, *result.rewards).same_optimal_policies


def test_a_hopeless_search_ends_early(monkeypatch):
    model, spent, spend = exactirl.example("frozenlake"), [], cone_angles.Cones._spend
    monkeypatch.setattr(cone_angles.Cones, "_spend", lambda cones, x: (spent.append(x), spend(cones, x)))
    result = optimal_policy_diameter(model, exactirl.optimal_actions(model, "goal"))
    assert Fraction(985, 1000) < result.at_least < result.at_most < Fraction(992, 1000)
    assert sum(spent) < cone_angles.MAX_WORK // 10


def test_a_search_that_is_sampled_still_ends_exact(monkeypatch):
    model = exactirl.example("random", states=3, actions=3, seed=1)
    value = optimal_policy_diameter(model).value
    monkeypatch.setattr(cone_angles, "_REVIEW", 10**9)
    monkeypatch.setattr(cone_guesses, "within", useless)
    assert optimal_policy_diameter(model).value == value


def test_parameters_are_refused():
    data = {"discount": "g", "parameters": {"g": "(0, 1)"}, "transitions": {"s": {"a": {"s": 1}}}}
    with pytest.raises(exactirl.InputError, match="--set"):
        optimal_policy_diameter(exactirl.load(data))


@pytest.mark.parametrize("gap", [Fraction(1, 100), Fraction(1, 10**25)])
def test_it_is_the_threshold_of_proposition_67(gap):
    low, high = (value := optimal_policy_diameter(model := bandit(4)).value).enclosure(200)
    below, above = (
        exactirl.robustness(model, "optimal", "optimal", epsilon=e).conditions[2] for e in (low - gap, high)
    )
    assert below.holds is False and low - gap < below.witness.distance < value
    assert above.holds and above.supremum == value


def test_the_command(cli):
    model, asked = exactirl.example("detour"), ("diameter", "example:detour", "--observe", "optimal-policy")
    answer, one = cli(*asked, "--json").json, cli(*asked, "--reward", "R1", "--json").json
    assert (answer["upper"]["exact"], answer["lower"]["exact"]) == (
        str(optimal_policy_diameter(model).value),
        "0",
    )
    reached = exactirl.distance(model, *answer["widest_class"]["rewards"])
    assert 0 < float(answer["upper"]["decimal"]) - float(reached) < 1e-6
    assert one["optimal_actions"] == dict(exactirl.optimal_actions(model, "R1"))
    assert cli(*asked, "--observed", "uniform", "--json").json["exact"] == "0"
    assert cli(*asked, "--reward", "R1", "--observed", "uniform").status == 2
    bounded = cli("diameter", "example:frozenlake", "--observe", "optimal-policy", "--json")
    assert (bounded.status, bounded.json["upper"]["exact"]) == (3, None)
    assert float(bounded.json["upper"]["at_least"]["decimal"]) > 0.99


def test_the_bounds_on_one_class_of_that_grid_are_close():
    grid = exactirl.example("gridworld", size=5)
    result = optimal_policy_diameter(grid, exactirl.optimal_actions(grid, "goal"))
    assert result.value is None and Fraction(82, 100) < result.at_least < result.at_most < Fraction(89, 100)

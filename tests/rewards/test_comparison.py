from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings

import exactirl
from exactirl.algebra.solving import systems
from exactirl.rewards.equivalence import comparison
from tests import strategies
from tests.brute import Brute, dot, echelon


def sign(x):
    return (x > 0) - (x < 0)


def finest_by_definition(brute):
    change = [y - x for x, y in zip(brute.vector("R1"), brute.vector("R2"), strict=True)]
    live = [s for s in brute.states if brute.tau[s]]
    shapings = [[brute.gamma * (t == u) - (s == u) for s, _, t in brute.triples] for u in live]

    def means(vector):
        weighted = dict(zip(brute.triples, vector, strict=True))
        return [sum(p * weighted[s, a, t] for t, p in brute.tau[s][a].items()) for s, a in brute.choices]

    def spanned(vector, basis):
        return len(echelon([*basis, vector])) == len(echelon(basis))

    best = [brute.optimal_actions(reward) for reward in ("R1", "R2")]
    tests = {
        "equal": not any(change),
        "constant-shift": len(set(change)) == 1 and live == brute.states,
        "potential-shaping": spanned(change, shapings),
        "redistribution": not any(means(change)),
        "shaping-and-redistribution": spanned(means(change), [means(shaping) for shaping in shapings]),
        "same-order": brute.same_order("R1", "R2"),
        "same-optimal-policies": all(best[0][s] == best[1][s] for s in brute.reachable),
        "none": True,
    }
    return next(name for name, holds in tests.items() if holds)


def assert_witnessed(brute, found):
    choices = [(s, a) for s, a in brute.choices if s in brute.reachable]
    if found.same_order:
        assert found.scale > 0
        for s, a in choices:
            shaping = brute.gamma * sum(p * found.potential[t] for t, p in brute.tau[s][a].items())
            expected = found.scale * brute.mean("R1", s, a) + shaping - found.potential[s]
            assert brute.mean("R2", s, a) == expected
        return
    for policy in found.policies:
        assert all(
            sum(row.values()) == 1 and min(row.values()) > 0 for s, row in policy.items() if brute.tau[s]
        )
    gains = [brute.returns(r, found.policies[0]) - brute.returns(r, found.policies[1]) for r in ("R1", "R2")]
    assert found.trivial == tuple(not any(brute.canonical(r)) for r in ("R1", "R2"))
    assert [sign(gain) for gain in gains] == [1 - found.trivial[0], found.trivial[1] - 1]
    best = brute.optimal_actions("R1")
    if found.same_optimal_policies:
        for s, a in choices:
            assert sign(brute.q("R2", found.psi, s, a) - found.psi[s]) == (0 if a in best[s] else -1)
    else:
        state = found.disagreement.state
        assert state in brute.reachable
        assert best[state] == found.disagreement.first != found.disagreement.second
        assert brute.optimal_actions("R2")[state] == found.disagreement.second


def assert_compares(data):
    brute, model = Brute(data), exactirl.load(data)
    found = exactirl.compare(model, "R1", "R2")
    assert found.relation == finest_by_definition(brute)
    assert_witnessed(brute, found)
    x, y = brute.canonical("R1"), brute.canonical("R2")
    units = [
        sympy.Matrix(v) / (sympy.sqrt(sympy.Rational(dot(v, v)), evaluate=False) if any(v) else 1)
        for v in (x, y)
    ]
    truth = ((units[0].evalf(400) - units[1].evalf(400)).norm() / 2).evalf(400)
    exact = exactirl.distance(model, "R1", "R2")
    assert (exact == 0) == found.same_order
    for digits in (exact.decimal(), found.starc.decimal()):
        assert abs(sympy.Float(digits, 50) - truth) <= truth / 10**18 + sympy.Float("1e-300")
    assert str(found) and found.to_json()["same_order"] == found.same_order


@settings(max_examples=2 * settings().max_examples)
@given(strategies.models())
def test_compare_agrees_with_the_definitions(data):
    assert_compares(data)


@given(strategies.models())
def test_the_route_for_large_models_agrees_on_small_ones(data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(systems.Approximation, "_worth_guessing", lambda self: self._steps < 8)
        patch.setattr(comparison, "SMALL", 0)
        assert_compares(data)


def bandit(**rewards):
    size = len(next(iter(rewards.values())))
    tables = {name: {"s": dict(enumerate(paid))} for name, paid in rewards.items()}
    return exactirl.load(
        {"discount": 0.9, "transitions": {"s": dict.fromkeys(range(size), "s")}, "rewards": tables}
    )


def test_the_same_ranking_of_actions_is_not_the_same_order():
    found = exactirl.compare(bandit(one=(0, 4, 5), two=(0, 5, 6)), "one", "two")
    (a, b), (c, d) = found.returns
    assert found.relation == "same-optimal-policies" and a > b and c < d


def test_the_exact_distance_reads_back():
    found = exactirl.distance(bandit(one=(1, 0, 0), two=(3, 1, 0)), "one", "two")
    assert sympy.simplify(sympy.sympify(str(found)) ** 2 - (1 - 5 / sympy.sqrt(28)) / 2) == 0
    assert float(found) == pytest.approx(float(sympy.sympify(found)))


def test_appendix_b2():
    assert exactirl.compare(exactirl.load("example:slippery-torus"), "R1", "R2").relation == "redistribution"
    assert exactirl.distance(exactirl.example("torus", size=4), "R1", "R2") == 1
    assert exactirl.distance(exactirl.example("detour"), "R1", "R2") == 0
    for x, expected in [(1, 0), (4, Fraction(1, 2)), (8, 1)]:
        assert exactirl.distance(exactirl.example("detour", x=x, discount="3/4"), "R1", "R2") == expected


@pytest.mark.parametrize("size", [4, 12])
def test_remarks_name_the_near_miss(size):
    model = exactirl.example("gridworld", size=size)
    last = size * size - 1

    def remarks(**table):
        found = exactirl.compare(model, "terrain", {"copy_of": "terrain", **table})
        assert not found.same_order
        return " ".join(found.remarks)

    assert "constant -1/3" in remarks(shift_by="-1/3")
    assert f"scale 2 and a potential that is not 0 at a terminal state: at '{last}' it is 7" in remarks(
        scale_by=2, shape_by={0: 1, last: 7}
    )
    assert "64-bit" in remarks(**{"1": {"up": "1e-17"}})
    assert "32-bit" in remarks(**{"1": {"up": "1e-9"}})
    assert not remarks(**{"1": {"up": "1e-3"}})
    for nudge in ("1e-17", "-1e-17"):  # all but trivial, and so no rounding of the other reward
        assert not remarks(scale_by=0, shape_by={0: 1}, **{"1": {"up": nudge}})


def test_a_large_model_gets_a_short_witness_and_a_tiny_difference_is_seen():
    model = exactirl.example("gridworld", size=12)
    found = exactirl.compare(model, "goal", "shaped")
    assert (found.scale, found.potential["0"]) == (2, Fraction(-22, 10))
    nudged = {"copy_of": "terrain", "scale_by": "0.1234567890123", "11": {"up": "-1e-60"}}
    found = exactirl.compare(model, "terrain", nudged)
    (a, b), (c, d) = found.returns
    assert found.relation == "same-optimal-policies" and a > b and c < d
    assert found.starc.decimal() == exactirl.distance(model, "terrain", nudged).decimal()


def test_a_terminal_potential_is_not_blamed_when_any_two_rewards_would_fit():
    transitions = {
        "s": {"walk": {"s": "1/2", "t": "1/2"}, "jump": {"t": "9/10", "end": "1/10"}},
        "t": {"stay": "t"},
        "end": {},
    }
    rewards = {"one": {"t": 1, "s": {"jump": {"end": -5}}}, "two": {"t": "9/10", "s": {"walk": -1}}}
    model = exactirl.load({"discount": "9/10", "transitions": transitions, "rewards": rewards})
    assert exactirl.compare(model, "one", "two").remarks == []
    assert (
        "'end' it is 9"
        in exactirl.compare(model, "one", {"copy_of": "one", "shape_by": {"end": 9}}).remarks[0]
    )


def test_a_terminal_potential_is_found_in_a_table_of_expected_rewards():
    lake = exactirl.load("example:frozenlake")
    means = exactirl.Reward.of(lake.layout, lake.expected("careless"))
    assert "at '5' it is -2/5" in exactirl.compare(lake, "goal", means).remarks[0]


def test_digits_agree_with_the_exact_distance_when_denominators_are_unrelated():
    def row(s, k):
        chance = Fraction(10**6, 2 * 10**6 + 7 * s + k)
        return {(s + k) % 50: chance, (s + 5) % 50: 1 - chance}

    transitions = {s: {k: row(s, k) for k in (1, 2)} for s in range(50)}
    model = exactirl.load({"discount": "9/10", "transitions": transitions})
    first = {"on_arrival": {s: s % 7 for s in range(50)}}
    for second in (first | {"3": {1: "1e-30"}}, {"3": {1: 1}}):
        assert (
            exactirl.compare(model, first, second).starc.decimal()
            == exactirl.distance(model, first, second).decimal()
        )

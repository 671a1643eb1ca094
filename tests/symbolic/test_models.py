"""Parametric models end to end, against brute force on the same data with values put in."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.scalars import public
from exactirl.errors import Undecided
from exactirl.mdp.reading.structure import model_from_data
from exactirl.mdp.symbolic.parametric import specialise
from tests import strategies
from tests.brute import Brute, dot
from tests.cli.odd_models import discounted_by

G, P, Q = sympy.symbols("g p q")
RANGES = {G: "(0, 1)", P: "[0, 1]", Q: "[-1, 1]"}
POINTS = {
    G: [sympy.Rational(*x) for x in [(1, 2), (1, 3), (2, 3), (9, 10), (1, 50)]],
    P: [sympy.Rational(*x) for x in [(0, 1), (1, 1), (1, 2), (1, 3), (3, 4)]],
    Q: [sympy.Rational(*x) for x in [(0, 1), (1, 1), (-1, 1), (1, 2), (-1, 3)]],
}


@st.composite
def models(draw, symbols):
    """g is the discount, p sends some actions astray, and q is in some rewards."""
    data = draw(strategies.models(states=3, actions=2))
    data["discount"] = G if G in symbols else Fraction(1, 2)
    choices = [(s, a) for s, row in data["transitions"].items() for a in row]
    some = st.lists(st.sampled_from(choices), min_size=1, max_size=3, unique=True)
    for s, a in draw(some) if P in symbols else ():
        row = {t: chance * (1 - P) for t, chance in data["transitions"][s][a].items()}
        astray = draw(st.sampled_from(list(data["transitions"])))
        data["transitions"][s][a] = row | {astray: row.get(astray, 0) + P}
    for s, a in draw(some) if Q in symbols else ():
        table, term = (
            data["rewards"][draw(st.sampled_from(["R1", "R2"]))],
            draw(st.sampled_from([Q, -Q, Q * Q])),
        )
        table[s][a] = {t: value + term for t, value in table[s][a].items()}
    return data | {"parameters": {symbol: RANGES[symbol] for symbol in symbols}}


def brute(data, point):
    def put(thing):
        if isinstance(thing, dict):
            return {key: put(value) for key, value in thing.items()}
        return Fraction(str(sympy.sympify(thing).subs(point)))

    plain = {key: put(data[key]) for key in ("discount", "initial", "transitions", "rewards")}
    for actions in plain["transitions"].values():
        for action, row in actions.items():
            actions[action] = {t: chance for t, chance in row.items() if chance}
    return Brute(plain)


def points(symbols, result=None):
    """Fixed points, and every rational point that the answer itself singles out."""
    found = [{s: POINTS[s][(k * (j + 1)) % 5] for j, s in enumerate(symbols)} for k in range(5)]
    for case in getattr(result, "cases", ()):
        own = {sympy.Symbol(name): sympy.sympify(public(value)) for name, value in case.point.items()}
        if all(value.is_Rational for value in own.values()):
            found.append(found[0] | own)
    return found


def within(result, point):
    """The case that holds a point, or None if the cases are not complete and miss it."""
    try:
        return result.case({s: x for s, x in point.items() if s.name in result.parameters.names})
    except Undecided:
        assert not result.complete and len(result.parameters) > 1
        return None


def at(formula, point):
    return sympy.sympify(formula).subs(point)


few = settings(phases=[Phase.generate])  # shrinking these takes minutes
KINDS = pytest.mark.parametrize("symbols", [[G], [P], [Q], [G, P], [P, Q]], ids=str)


@KINDS
@settings(few, max_examples=6)
@given(data=st.data())
def test_solving_agrees_with_brute_force(symbols, data):
    data = data.draw(models(symbols))
    result = exactirl.solve(model_from_data(data), "R1")
    written = result.to_json()["values"]
    for point in points(symbols, result):
        expected, solution = brute(data, point), result
        if hasattr(result, "cases"):
            if (case := within(result, point)) is None:
                continue
            solution = case.answer
        assert dict(solution.optimal_actions) == expected.optimal_actions("R1")
        for state, value in expected.optimal_values("R1").items():
            assert at(result.values[state], point) == at(solution.values[state], point) == value
            assert at(written[state], point) == value
    assert str(result) and result.explain().checks


@KINDS
@settings(few, max_examples=6)
@given(data=st.data())
def test_comparing_agrees_with_brute_force(symbols, data):
    data = data.draw(models(symbols))
    result = exactirl.compare(model_from_data(data), "R1", "R2")
    for point in points(symbols, result):
        expected, verdict, witness = brute(data, point), result, result
        if hasattr(result, "cases"):
            if (case := within(result, point)) is None:
                continue
            verdict, witness = case.answer, result.witness(case)
        assert verdict.same_order == expected.same_order("R1", "R2")
        one, two = map(expected.optimal_actions, ("R1", "R2"))
        assert verdict.same_optimal_policies == all(one[s] == two[s] for s in expected.reachable)
        if verdict.same_order:
            scale, potential = (
                at(witness.scale, point),
                {s: at(x, point) for s, x in witness.potential.items()},
            )
            assert scale > 0
            for s, a in expected.choices:
                shaped = (
                    expected.q("R1", potential, s, a) - potential[s] + (scale - 1) * expected.mean("R1", s, a)
                )
                assert s not in expected.reachable or shaped == expected.mean("R2", s, a)
    assert str(result) and result.to_json() and result.explain().checks


@KINDS
@settings(few, max_examples=5)
@given(data=st.data())
def test_distance_agrees_with_brute_force(symbols, data):
    data = data.draw(models(symbols))
    result = exactirl.distance(model_from_data(data), "R1", "R2")
    written = sympy.sympify(result.to_json()["exact"])
    for point in points(symbols, result):
        if hasattr(result, "cases") and within(result, point) is None:
            continue
        one, two = map(brute(data, point).canonical, ("R1", "R2"))
        norms = dot(one, one) * dot(two, two)
        cosine = dot(one, two) / norms**0.5 if norms else 0.5 if any(one + two) else 1
        for formula in (result.value, written):
            assert float(at(formula, point)) ** 2 == pytest.approx((1 - cosine) / 2, abs=1e-12)
    assert str(result.summary()) and result.explain().checks


@settings(few, max_examples=6)
@given(models([G, P, Q]))
def test_evaluation_and_specialising_agree_with_brute_force(data):
    model = model_from_data(data)
    result = exactirl.evaluate(model, "uniform", "R2")
    for point in points([G, P, Q]):
        expected, special = brute(data, point), specialise(model, point)
        values = expected.values("R2", dict(result.policy))
        assert special.parameters is None
        assert {s: at(x, point) for s, x in result.values.items()} == values
        assert dict(exactirl.evaluate(special, "uniform", "R2").values) == values
        visits = dict(zip(expected.triples, expected.occupancy(dict(result.policy)), strict=True))
        for s, a in expected.choices:
            assert at(result.occupancy[s][a], point) == sum(visits[s, a, t] for t in expected.states)


@pytest.mark.parametrize("symbols", [[G], [P], [Q]], ids=str)
@settings(few, max_examples=4)
@given(data=st.data())
def test_regret_agrees_with_that_of_the_specialised_model(symbols, data):
    model = model_from_data(data.draw(models(symbols)))
    result = exactirl.regret(model, "R1", "R2")
    written = result.to_json()["regret"]
    for point in points(symbols, result):
        expected = exactirl.regret(specialise(model, point), "R1", "R2").regret
        share = public(within(result, point).answer) if hasattr(result, "cases") else result.regret
        assert at(share, point) == expected
        if point in points(symbols):  # SymPy cannot place a point that is 10⁻⁶⁰ from a breakpoint
            assert at(result.regret, point) == at(written, point) == expected
    assert str(result) and result.explain()


def test_regret_jumps_where_a_reward_is_trivial():
    found = exactirl.regret(exactirl.load(discounted_by("g")), "A", "B")
    shares = [(case.where, case.answer) for case in found.cases]
    assert shares == [("0 < g < 2/3", 0), ("2/3 <= g < sqrt(2)/2", 1), ("sqrt(2)/2 <= g < 1", 0)]


def test_regret_by_cases_is_refused_on_a_large_model():
    lake = exactirl.parametrise(exactirl.example("frozenlake"), {"g": "(0, 1)"}, discount="g")
    with pytest.raises(exactirl.InputError, match="past 16"):
        exactirl.regret(lake, "goal", "careless")

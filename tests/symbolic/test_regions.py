"""Breakpoints, domains and special values on models whose answers are known."""

import pickle
from fractions import Fraction

import pytest
import sympy
from flint import fmpq

import exactirl
from exactirl import parametrise, regions, specialise
from exactirl.algebra.symbolic.functions import substitute
from exactirl.errors import InputError, Undecided
from tests.reports.models import INVEST

G, P, Q = sympy.symbols("g p q")
GAMBLE = {
    "parameters": {"g": "(0, 1)", "p": "[0, 1]", "q": "[0, 1]"},
    "discount": "g",
    "initial": "start",
    "transitions": {
        "start": {"safe": "end", "risky": {"win": "p", "end": "q", "start": "1 - p - q"}},
        "win": {"go": "end"},
        "end": {},
    },
    "rewards": {"pay": {"win": 1}, "other": {"start": {"safe": "1/2"}, "win": 1}},
}


def load(data, **changes):
    return exactirl.load(data | changes)


def test_a_tie_at_an_irrational_discount():
    result = exactirl.solve(load(INVEST), "pay")
    assert list(map(sympy.sympify, result.breakpoints)) == [sympy.sqrt(2) / 2]
    assert [case.answer.optimal_actions["start"] for case in result.cases] == [
        ["cash"],
        ["cash", "invest"],
        ["invest"],
    ]
    assert str(result.cases[1].answer.values["wait"]) == "sqrt(2)"
    assert result.values["wait"] == 2 * G and result.optimal_actions["wait"] == ["go"]
    assert result.blackwell["start"] == ["invest"]
    with pytest.raises(Undecided, match="depends"):
        bool(result.optimal_actions["start"])


@pytest.mark.parametrize(
    "changes",
    [
        {"parameters": {"g": "[0, 1/2]"}},
        {"parameters": {"g": "(0, 1)"}, "discount": "1 - g"},
        {"parameters": {"g": "(0, oo)"}, "discount": "1/(1 + g)"},
        {"parameters": {"g": "(0, oo)"}, "discount": "g/(1 + g)"},
        {"parameters": {}, "discount": "1/10"},
    ],
)
def test_the_blackwell_policy_is_the_same_however_the_discount_is_written(changes):
    assert regions(load(INVEST, **changes), "pay").blackwell["start"] == ["invest"]


def test_breakpoints_of_high_degree_agree_with_the_rational_solver():
    model = exactirl.example("gridworld", size=3, width=4)
    result = regions(model, "terrain")
    assert max(point.polynomial.degree() for point in result.breakpoints if hasattr(point, "polynomial")) > 4
    for before, point, after in zip(result.cases[::2], result.cases[1::2], result.cases[2::2], strict=False):
        low, high = (
            point.interval.low.bounds(200)
            if point.interval.low.__class__ is not fmpq
            else [point.interval.low] * 2
        )
        tiny = fmpq(1, 10**70)
        sides = [exactirl.solve(model.with_discount(g), "terrain") for g in (low - tiny, high + tiny)]
        assert [dict(side.optimal_actions) for side in sides] == [
            dict(case.answer.optimal_actions) for case in (before, after)
        ]
        for state, actions in point.answer.optimal_actions.items():
            close = [a for a, gap in sides[0].advantages[state].items() if gap > -Fraction(1, 10**50)]
            assert actions == close
        assert substitute(before.answer.values.vector[0], {"g": low - tiny}) == sides[0].values.vector[0]
    last = result.to_json()["cases"][-2]
    assert float(last["decimals"]["0"]) == pytest.approx(float(sides[0].values["0"]), rel=1e-14)
    assert dict(result.blackwell) == dict(exactirl.optimal_actions(model.with_discount(1 - tiny), "terrain"))


def test_a_tie_that_does_not_change_the_policy_is_a_breakpoint():
    rewards = {"pay": {"start": {"invest": "(g**5 + g - 1)**2"}}}
    result = regions(load(INVEST, rewards=rewards))
    assert [str(point) for point in result.breakpoints] == ["CRootOf(x**3 + x**2 - 1, 0)"]
    assert [len(case.answer.optimal_actions["start"]) for case in result.cases] == [1, 2, 1]


def test_the_order_flips_between_two_breakpoints():
    result = exactirl.compare(load(INVEST), "pay", "other")
    assert [(case.where, case.answer.same_order) for case in result.cases] == [
        ("0 < g < 2/3", True),
        ("g = 2/3", False),
        ("2/3 < g < sqrt(2)/2", False),
        ("g = sqrt(2)/2", False),
        ("sqrt(2)/2 < g < 1", True),
    ]
    assert [result.starc.subs(G, g) for g in map(sympy.S, ("1/2", "2/3", "7/10", "sqrt(2)/2", "9/10"))] == [
        0,
        sympy.S.Half,
        1,
        sympy.S.Half,
        0,
    ]


def test_shaping_for_one_discount_is_harmless_at_that_discount_alone():
    model = parametrise(exactirl.example("random", states=3), {"g": "(0, 1)"}, discount="g")
    result = exactirl.compare(model, "first", "shaped")
    assert [case.where for case in result.cases if case.answer.same_order] == ["g = 9/10"]
    assert exactirl.distance(model, "first", "shaped").value.subs(G, sympy.Rational(9, 10)) == 0


def test_two_discounts_give_the_same_order_just_where_they_are_equal():
    data = {
        "parameters": {"g1": "(0, 1)", "g2": "(0, 1)"},
        "discount": "g1",
        "transitions": {"a": {"stay": "a", "move": "b"}, "b": {"stay": "b"}},
        "rewards": {"zero": {}, "shaping": {"a": {"stay": "g2 - 1", "move": -1}}},
    }
    result = exactirl.compare(exactirl.load(data), "zero", "shaping")
    assert result.complete and [case.where for case in result.cases if case.answer.same_order] == [
        "g2 = g1 and 0 < g1 < 1"
    ]


def test_with_several_parameters_a_tie_is_a_case():
    result = exactirl.solve(load(GAMBLE), "pay")
    assert result.complete and "p + q <= 1" in result.conditions
    assert {case.where: case.answer.optimal_actions["start"] for case in result.cases} == {
        "p != 0": ["risky"],
        "p = 0": ["safe", "risky"],
    }
    assert exactirl.solve(load(GAMBLE), "other").complete


def test_one_answer_for_the_whole_domain_is_plain_and_states_it():
    model = specialise(load(GAMBLE), p="1/2", q="1/2")
    result = exactirl.solve(model, "other")
    assert result.values["start"] == Fraction(1, 2) and result.to_json()["conditions"] == ["0 < g < 1"]
    scaled = exactirl.compare(load(INVEST), "pay", {"start": {"cash": 1 + G}, "later": 2 + 2 * G})
    assert scaled.same_order is True and scaled.scale == 1 + G and "0 < g < 1" in str(scaled)
    assert scaled.explain().checks


def test_a_scale_that_fails_only_where_both_rewards_are_trivial():
    first, second = ({"start": {"cash": (2 * G - 1) ** power}} for power in (1, 3))
    result = exactirl.compare(load(INVEST), first, second)
    assert result.same_order is True
    assert [result.scale.subs(G, sympy.Rational(k, 4)) for k in (1, 2, 3)] == [
        sympy.S(1) / 4,
        1,
        sympy.S(1) / 4,
    ]
    assert sympy.sympify(result.to_json()["scale"]).subs(G, sympy.S.Half) == 1
    assert exactirl.compare(load(GAMBLE), "pay", {"win": "1 + q"}).scale == 1 + Q


def test_the_domain_is_narrowed_to_where_the_model_is_an_mdp(tmp_path):
    model = load(
        GAMBLE, parameters=dict.fromkeys("gpq", "(-oo, oo)"), rewards={"pay": {"win": "1/(2*p - 1)"}}
    )
    assert set(map(str, model.parameters.conditions)) == {
        *("g > 0", "g < 1", "p >= 0", "q >= 0", "p + q <= 1", "p != 1/2")
    }
    exactirl.save(model, tmp_path / "model.yaml")
    assert exactirl.load(tmp_path / "model.yaml") == model == pickle.loads(pickle.dumps(model))


def test_a_pole_is_left_out_of_the_cells():
    result = regions(load(INVEST, rewards={"pay": {"start": {"cash": "1/(2*g - 1)"}}}))
    assert [case.where for case in result.cases] == ["0 < g < 1/2", "1/2 < g < 1"]
    assert result.breakpoints == [Fraction(1, 2)]


def test_a_symbolic_policy_adds_its_conditions():
    model = parametrise(specialise(load(INVEST), g="1/2"), {"p": "(-1, 1)"})
    result = exactirl.evaluate(
        model, {"start": {"cash": P, "invest": 1 - P}, "wait": "go", "later": "go"}, "pay"
    )
    assert result.expected_return == (1 + P) / 2 and result.conditions == ("-1 < p < 1", "p >= 0")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters": {"g": "(0, 1)", "p": "(1/2, 1]", "q": "[1/2, 1]"}}, "no values of the parameters"),
        ({"discount": "1 + g"}, "discount: no values"),
        ({"discount": "gamma"}, "unknown parameter 'gamma'"),
        ({"transitions": {"start": {"a": {"start": "p", "win": "q"}}, "win": {}}, "rewards": {}}, "sum to"),
    ],
)
def test_bad_models(changes, message):
    with pytest.raises(InputError, match=message):
        load(GAMBLE, **changes)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"g": 1}, "needs 0 < g < 1"),
        ({"p": "2/3", "q": "1/2"}, r"needs p \+ q <= 1"),
        ({"r": 0}, "unknown parameter"),
        ({"p": "q", "q": "p"}, "itself being set"),
        ({"p": "1 + g"}, "no values"),
    ],
)
def test_bad_values(values, message):
    with pytest.raises(InputError, match=message):
        specialise(load(GAMBLE), values)


def test_specialising_in_part_keeps_the_rest_of_the_domain():
    model = specialise(load(GAMBLE), {Q: 2 * P})
    assert str(model.parameters) == "0 < g < 1, 0 <= p <= 1, p <= 1/3"
    assert model.successors("start", "risky") == {"start": 1 - 3 * P, "win": P, "end": 2 * P}
    assert specialise(model, p=0).successors("start", "risky") == {"start": 1}


def test_the_command_line(cli, tmp_path):
    exactirl.save(load(INVEST), path := tmp_path / "invest.yaml")
    assert cli("regions", path, "--reward", "pay", "--json").json["breakpoints"] == [
        {"exact": "sqrt(2)/2", "decimal": "0.70710678118654752440"}
    ]
    assert cli("solve", path, "--reward", "pay", "--set", "g=3/4", "--json").json["return"] == "9/8"
    assert cli("solve", path, "--reward", "pay", "--set", "g=2").status == 2
    for style in ("text", "markdown", "latex", "html"):
        for command in (["regions", path, "--reward", "pay"], ["compare", path, "pay", "other"]):
            assert cli(*command, "--explain", style).status == 0


def test_a_name_that_sympy_knows_is_written_as_a_symbol():
    model = load(INVEST, parameters={"gamma": "(0, 1)"}, discount="gamma")
    written = sympy.sympify(exactirl.solve(model, "pay").to_json()["return"])
    assert written.subs(sympy.Symbol("gamma"), sympy.Rational(3, 4)) == sympy.Rational(9, 8)


def test_rewards_can_be_scaled_by_symbols():
    model = load(INVEST)
    assert exactirl.compare(model, "pay", model.reward("pay") * (2 - G)).scale == 2 - G
    with pytest.raises(InputError, match="unknown parameter 'p'"):
        exactirl.solve(model, model.reward("pay") * P)


def test_conditions_are_typeset_like_the_numbers_beside_them():
    model = load(INVEST, parameters={"lambda": "(0, 9/10]"}, discount="lambda")
    for result in (regions(model, "pay"), exactirl.compare(model, "pay", "other")):
        assert "√2/2 < λ ≤ 9/10" in str(result) and "sqrt" not in str(result)
        assert r"$\frac{\sqrt{2}}{2}" in result.summary().render("latex")
    assert result.cases[-1].where == "sqrt(2)/2 < lambda <= 9/10"

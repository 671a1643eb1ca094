"""The sweep over the discount, against the general splitter, rational solves and brute force."""

import pickle
from fractions import Fraction
from itertools import product

import pytest
from flint import fmpq, fmpq_mat, fmpz_mat, fmpz_poly
from hypothesis import given
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.solving import pencils
from exactirl.algebra.symbolic.functions import substitute
from exactirl.algebra.symbolic.roots import between, grid_place, next_root, real_roots
from exactirl.algebra.vectors import objects
from exactirl.errors import Undecided
from exactirl.mdp.symbolic import case_solutions, sweep
from tests.benchmarks.families import FAMILIES

DOMAINS = [
    {},
    {"parameters": {"g": "[1/4, 1/2]"}},
    {"parameters": {"g": "[1/2, 1/2]"}},
    {"assume": ["g != 1/2"]},
    {"assume": ["2*g**2 >= 1"]},
    {"assume": ["g**5 + 2*g <= 2"]},
]


@st.composite
def models(draw, most=6):
    states = [f"s{k}" for k in range(draw(st.integers(1, most)))]
    moves = st.lists(st.sampled_from([*states, "end"]), min_size=1, max_size=draw(st.integers(1, 3)))
    transitions = {
        s: dict(zip("abc", draw(st.lists(moves, min_size=1, max_size=3)), strict=False)) for s in states
    }
    paid = st.integers(draw(st.integers(-2, 0)), draw(st.integers(0, 4)))
    return {
        "parameters": {"g": "(0, 1)"},
        "discount": "g",
        "transitions": {"end": {}}
        | {
            s: {a: {t: Fraction(ts.count(t), len(ts)) for t in ts} for a, ts in row.items()}
            for s, row in transitions.items()
        },
        "initial": "s0",
        "rewards": {"pay": {s: {a: draw(paid) for a in row} for s, row in transitions.items()}},
    }


def by_the_splitter(model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(case_solutions, "_swept", lambda *_: None)
        return exactirl.regions(model)


@given(models(), st.sampled_from(DOMAINS))
def test_the_sweep_gives_the_answer_of_the_general_splitter(data, domain):
    model = exactirl.load(data | domain)
    found, general = exactirl.regions(model), by_the_splitter(model)
    assert found.to_json() == general.to_json()
    assert [c.answer.conditions for c in found.cases] == [c.answer.conditions for c in general.cases]


@given(models(most=3))
def test_the_values_of_each_rational_case_are_the_best_of_all_policies(data):
    states = [s for s, row in data["transitions"].items() if row]
    for case in exactirl.regions(exactirl.load(data)).cases:
        if not isinstance(g := case.point["g"], fmpq):
            continue
        values = []
        for policy in product(*(data["transitions"][s] for s in states)):
            rows = [data["transitions"][s][a] for s, a in zip(states, policy, strict=True)]
            system = [
                [int(s == t) - g * fmpq(*row.get(t, 0).as_integer_ratio()) for t in states]
                for s, row in zip(states, rows, strict=True)
            ]
            paid = [[data["rewards"]["pay"][s][a]] for s, a in zip(states, policy, strict=True)]
            values.append(fmpq_mat(system).solve(fmpq_mat(paid)).entries())
        best = [max(column) for column in zip(*values, strict=True)]
        assert [substitute(value, case.point) for value in case.answer.values.vector] == best


@pytest.mark.parametrize("family", FAMILIES)
def test_both_ends_of_every_cell_agree_with_the_rational_solver(family):
    model, tiny = FAMILIES[family](16), fmpq(1, 2**200)
    for case in exactirl.regions(model).cases:
        if not case.is_point:
            low, high = (
                e if isinstance(e, fmpq) else e.bounds(240)[0]
                for e in (case.interval.low, case.interval.high)
            )
            for discount in (low + tiny, high - tiny):
                there = exactirl.optimal_actions(model.with_discount(discount))
                assert dict(there) == dict(case.answer.optimal_actions)


@given(
    st.lists(
        st.sampled_from([(-1, 2), (-3, 4), (-1, 3), (-1, 0, 2), (1, -5, 5), (-(2**39) - 1, 2**40)]),
        max_size=5,
    )
)
def test_each_root_leads_to_the_next(factors):
    polynomial = fmpz_poly(1)
    for factor in factors:
        polynomial *= fmpz_poly(list(factor))
    points = [fmpq(0), *real_roots(polynomial, fmpq(0), fmpq(1))]
    for point, after in zip(points, [*points[1:], None], strict=True):
        side = polynomial(between(point, after or fmpq(1)))
        falling = polynomial * (-1 if side > 0 else 1)
        steps = list(next_root(falling, polynomial.degree(), point, grid_place(point)))
        assert [root for _, root in steps if root is not None] == [after] * (after is not None)
        assert after is None or all(place <= grid_place(after) for place, _ in steps)


@given(st.data(), st.integers(1, 5), st.sampled_from([3, 10**30]))
def test_a_pencil_has_the_determinant_and_adjugate_of_its_values(data, size, reach):
    row = st.lists(st.integers(-reach, reach), min_size=size, max_size=size)
    rows, side = data.draw(st.lists(row, min_size=size, max_size=size)), data.draw(row)
    scales = objects([1 + abs(x) for x in data.draw(row)])
    matrix = Matrix.of([dict(enumerate(each)) for each in rows], size)
    determinant = pencils.determinant(scales, matrix)
    tops = pencils.divided(scales, matrix, [determinant * b for b in side])
    for t in range(size + 1):
        at = fmpz_mat([[t * scales[i] * (i == j) - rows[i][j] for j in range(size)] for i in range(size)])
        assert determinant(t) == at.det()
        assert (at * fmpz_mat([[top(t)] for top in tops])).entries() == [at.det() * b for b in side]


def test_values_that_were_not_yet_asked_for_survive_pickling():
    found = exactirl.regions(FAMILIES["banded"](8))
    assert pickle.loads(pickle.dumps(found)).to_json() == found.to_json()


def test_a_hopeless_sweep_is_declined_and_says_what_to_ask(monkeypatch):
    monkeypatch.setattr(sweep, "MAX_WORK", 10**6)
    with pytest.raises(Undecided, match="solve at single discounts"):
        exactirl.regions(FAMILIES["deterministic"](100))


def test_a_long_ring_has_its_one_breakpoint():
    states = [f"s{k}" for k in range(800)]
    ring = {s: {"go": t, "quit": "end"} for s, t in zip(states, states[1:] + states[:1], strict=True)}
    pay = {s: {"go": 1, "quit": 3} for s in states}
    model = exactirl.load({"discount": "1/2", "transitions": ring | {"end": {}}, "rewards": {"pay": pay}})
    assert exactirl.regions(model).breakpoints == [Fraction(2, 3)]


def test_a_large_model_with_few_breakpoints_goes_to_the_splitter(monkeypatch):
    model = FAMILIES["random"](5)
    expected = exactirl.regions(model).to_json()
    monkeypatch.setattr(sweep, "MAX_WORK", 1)
    assert exactirl.regions(model).to_json() == expected

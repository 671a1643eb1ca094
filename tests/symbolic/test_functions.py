"""Rational functions against SymPy, and their signs against their values at many points."""

import pickle
from itertools import product

import pytest
import sympy
from flint import fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from exactirl.algebra.scalars import public, sign
from exactirl.algebra.symbolic.conditions import Condition, recording
from exactirl.algebra.symbolic.functions import RationalFunction, UndecidedSign, unrecorded
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.errors import InputError

quick = settings(max_examples=60)

BOX = Parameters.declare({"p": "[0, 1]", "q": "(0, 1]", "x": "[-1, oo)"})
SIMPLEX = BOX.assuming("p + q <= 1")
ORDERED = BOX.assuming("p < q", "x*x <= 4*q")
GRID = [
    dict(zip("pqx", (fmpq(p, 4), fmpq(q, 4), fmpq(x, 2)), strict=True))
    for p, q, x in product(range(5), range(1, 5), (-2, -1, 0, 1, 2, 9))
]


def formulas(operators="+-*/"):
    leaves = st.sampled_from(["p", "q", "x", "1", "2", "(1/2)", "(1 - p)", "(1 - p - q)", "(q - p)"])
    return st.recursive(
        leaves,
        lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from(operators), inner),
        max_leaves=7,
    )


def read(parameters, text):
    try:
        return parameters.read(text)
    except InputError as error:
        assume("division by zero" not in str(error))
        raise


@quick
@given(formulas())
def test_arithmetic_agrees_with_sympy_and_every_form_reads_back(text):
    function = read(BOX, text)
    shown = sympy.sympify(public(function))
    assert sympy.cancel(shown - sympy.sympify(text)) == 0
    assert shown == sympy.sympify(str(shown)) or sympy.cancel(shown - sympy.sympify(str(shown))) == 0
    for copy in (BOX.read(str(function)), BOX.read(shown), pickle.loads(pickle.dumps(function))):
        assert copy == function and hash(copy) == hash(function)


@quick
@given(formulas("+-*"))
def test_polynomials_are_built_in_sympys_own_order(text):
    shown = sympy.sympify(public(BOX.read(f"({text}) * (p + 3*q*x)**2 - 7")))
    for node in sympy.preorder_traversal(shown):
        assert not node.args or node == node.func(*node.args)


@settings(quick, max_examples=150)
@given(formulas("++-**"), st.sampled_from([BOX, SIMPLEX, ORDERED]))
def test_no_sign_that_occurs_is_ruled_out(text, parameters):
    function = parameters.read(text)
    assume(isinstance(function, RationalFunction))
    inside = [at for at in GRID if all(condition.holds(at) for condition in parameters.conditions)]
    assert {sign(function.substitute(at)) for at in inside} <= function.signs()


@pytest.mark.parametrize(
    ("parameters", "text", "signs"),
    [
        (BOX, "p*(1 - p)", {0, 1}),
        (BOX, "q**2 - q + 1/4", {0, 1}),
        (BOX, "q**2 - q + 1/4 + 1e-40", {1}),
        (BOX, "q**2 - q + 1/4 - 1e-40", {-1, 0, 1}),
        (BOX, "1 - p*q", {0, 1}),
        (BOX, "q + p*(x + 1)", {1}),
        (BOX, "p**2 - p*q + q**2 + 1/10", {1}),
        (BOX, "1 - p - q", {-1, 0, 1}),
        (SIMPLEX, "1 - p", {1}),
        (SIMPLEX, "1 - p*q - q", {0, 1}),
        (SIMPLEX, "(1 - p - q)*(x + 1) + q*q", {1}),
        (ORDERED, "q*q - p*p*p", {1}),
    ],
)
def test_signs_that_must_be_found(parameters, text, signs):
    assert parameters.read(text).signs() == signs


def test_a_weak_inequality_is_decided_where_the_sign_is_not():
    p = BOX.read("p")
    assert p >= 0 and not p > 1 and abs(-1 - p) == 1 + p
    with pytest.raises(UndecidedSign) as caught:
        p.sign()
    assert caught.value.function == p


def test_separate_declarations_mix():
    first, second = (Parameters.declare({name: "(0, 1)", "p": "[0, 1]"}) for name in ("g2", "g1"))
    total = first.read("g2*p") - second.read("g1*p")
    assert str(total) == "p*(g2 - g1)"
    assert total + second.read("g1*p") == first.read("g2*p")
    assert hash(total + second.read("g1*p")) == hash(first.read("g2*p"))
    assert total.substitute({"g1": first.read("g2")}) == 0
    with pytest.raises(InputError, match="no value in common"):
        first.read("p") + Parameters.declare({"p": "(1, 2)"}).read("p")


def test_a_record_states_only_what_the_domain_leaves_open():
    p, q = BOX.read("p"), BOX.read("q")
    with recording() as record:
        assert 1 / (q * (p - q) ** 2) != 0 and p > 0 and 2 - p > 0
        with unrecorded():
            assert q != fmpq(1, 3)
    assert set(map(str, record.conditions())) == {"p != q", "p != 0"}


@quick
@given(formulas(), st.sampled_from(GRID), st.sampled_from(["__lt__", "__le__", "__gt__", "__ge__"]))
def test_a_comparison_comes_out_the_same_wherever_its_conditions_hold(text, sample, relation):
    function = read(BOX, text)
    assume(isinstance(function, RationalFunction) and sample["p"] != 1 and sample["q"] != 1)
    with recording(sample) as record:
        outcome = getattr(function, relation)(0)
    conditions = record.conditions()
    for at in GRID:
        if all(condition.holds(at) for condition in conditions):
            assert getattr(function.substitute(at), relation)(0) == outcome


@pytest.mark.parametrize("text", ["p + q <= 1", "p != q", "p > 1/3", "p*q < 1/2", "x**2 >= 2*p", "p = q"])
def test_conditions_read_back(text):
    [condition] = BOX.assuming(text).conditions
    for again in (str(condition), condition.public(), condition):
        [copy] = BOX.assuming(again).conditions
        assert [copy.holds(at) for at in GRID] == [condition.holds(at) for at in GRID]
    assert [condition.holds(at) for at in GRID] == [
        bool(condition.public().subs({name: public(value) for name, value in at.items()})) for at in GRID
    ]


@pytest.mark.parametrize(
    "conditions",
    [
        ["p + q < 0"],
        ["p + q <= 0"],
        ["p < q", "q < x", "x < p"],
        ["p*p > 1"],
        ["p*q > 1"],
        ["2 < 1"],
        ["p > q", "p = q"],
    ],
)
def test_an_empty_domain_is_refused(conditions):
    with pytest.raises(InputError, match=r"no values|never holds"):
        BOX.assuming(*conditions)


@pytest.mark.parametrize("conditions", [["p + q >= 2"], ["p*q >= 1"], ["x*x = 2"], ["0 < p < 1e-50"]])
def test_a_thin_domain_is_kept(conditions):
    assert BOX.assuming(*conditions).conditions


def test_what_the_ranges_imply_is_not_stated():
    assert BOX.assuming("p + q <= 2", Condition.of(BOX.read("q"), ">")) is BOX


def test_declarations_read_back():
    parameters = Parameters.declare({"γ": "[0,1)", "p": [0.1, "1/2"], "x": "(-inf, ∞)", "y": "( −2 , oo )"})
    assert parameters.declaration() == {"γ": "[0, 1)", "p": "[1/10, 1/2]", "x": "(-oo, oo)", "y": "(-2, oo)"}
    assert Parameters.declare(parameters.declaration()) == parameters


@pytest.mark.parametrize(
    "declaration",
    [
        ["g"],
        {"g": "(1, 0)"},
        {"g": "[1, 1)"},
        {"g": "(oo, 1)"},
        {"g": "0..1"},
        {"g": None},
        {"g": [0, 1, 2]},
        {"g": [[0], 1]},
        {"g": [None, 1]},
        {"g": "(0, h)"},
        {"2g": "(0, 1)"},
        {"a b": "(0, 1)"},
        {f"p{k}": "(0, 1)" for k in range(65)},
    ],
)
def test_bad_declarations(declaration):
    with pytest.raises(InputError, match="parameter"):
        Parameters.declare(declaration)

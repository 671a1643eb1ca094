"""Algebraic numbers, their fields and the cells between them, against SymPy and against plain rationals."""

import math
import pickle

import pytest
import sympy
from flint import fmpq, fmpz_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl.algebra.numbers.rationals import simplest_between
from exactirl.algebra.scalars import public, sign
from exactirl.algebra.symbolic.cells import piecewise
from exactirl.algebra.symbolic.functions import substitute
from exactirl.algebra.symbolic.number_fields import adjoin
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.algebra.symbolic.roots import between, real_roots

quick = settings(max_examples=30)
polynomials = (
    st.lists(st.integers(-6, 6), min_size=2, max_size=5).map(fmpz_poly).filter(lambda p: p.degree() > 0)
)
X = fmpz_poly([0, 1])


@quick
@given(polynomials, polynomials)
def test_roots_are_those_of_sympy(first, second):
    polynomial = first * first * second
    expected = (
        sympy.Poly([int(c) for c in polynomial.coeffs()[::-1]], sympy.Symbol("x")).sqf_part().real_roots()
    )
    roots = real_roots(polynomial)
    assert [float(root) for root in roots] == pytest.approx([float(root) for root in expected], abs=1e-12)
    assert [float(sympy.sympify(str(root))) for root in roots] == pytest.approx(
        list(map(float, roots)), abs=1e-12
    )
    assert real_roots(polynomial, *roots[:1], *roots[1:][-1:]) == roots[1:-1]
    assert pickle.loads(pickle.dumps(roots)) == roots


@pytest.mark.parametrize(
    ("polynomial", "texts"),
    [
        (X**2 - 8, ["-2*sqrt(2)", "2*sqrt(2)"]),
        (2 * X**2 - 1, ["-sqrt(2)/2", "sqrt(2)/2"]),
        (X**2 - X - 1, ["(1 - sqrt(5))/2", "(1 + sqrt(5))/2"]),
        (10 * X**3 + 1, ["-(1/10)**(1/3)"]),
        (X**5 - X - 1, ["CRootOf(x**5 - x - 1, 0)"]),
    ],
)
def test_short_roots_are_radicals(polynomial, texts):
    assert list(map(str, real_roots(polynomial))) == texts


def test_roots_that_no_float_separates():
    low, high = real_roots(X**20 - 2 * (1000 * X - 1) ** 2, fmpq(0), fmpq(1))
    assert float(low) == float(high) and low < between(low, high) < high and low != high
    assert low == real_roots((X**20 - 2 * (1000 * X - 1) ** 2) * (X - 7))[1]


def test_digits():
    assert real_roots(X**2 - 2)[1].decimal(400).replace(".", "")[:399] == str(math.isqrt(2 * 10**796))


@quick
@given(polynomials, polynomials)
def test_the_field_of_a_root_agrees_with_floats(top, bottom):
    alpha = adjoin(real_roots(X**5 - 4 * X + 2)[1])

    def value(at):
        first, second = (sum(int(c) * at**k for k, c in enumerate(p.coeffs())) for p in (top, bottom))
        return (first - 2) / (3 * second + at / 7)

    exact, near = value(alpha), value(float(alpha))
    assert float(public(exact)) == pytest.approx(near) and sign(exact) == sign(near)
    assert exact.floor() == math.floor(near) and exact * (1 / exact) == 1


def test_elements_know_their_minimal_polynomial():
    alpha = adjoin(real_roots(X**4 - 10 * X**2 + 1)[-1])
    assert str((alpha**3 - 9 * alpha) / 2) == "sqrt(2)"
    assert (alpha**3 - 9 * alpha) / 2 == adjoin(real_roots(X**2 - 2)[1])
    assert simplest_between(alpha, alpha + fmpq(1, 100)) == fmpq(41, 13)
    # An end that hugs a short fraction from the wrong side must not let that fraction in.
    tiny = alpha / 10**30
    assert simplest_between(fmpq(1, 2) + tiny, fmpq(1) - tiny) == fmpq(2, 3)


def cells(declared, run, *conditions):
    line = Parameters.declare({"t": declared}).assuming(*conditions)
    return [(str(cell.interval), str(cell.answer)) for cell in piecewise(line, run)]


def test_an_exception_at_one_point_is_found():
    assert cells("[-2, 2)", lambda t: t**3 - 2 * t == 0) == [
        ("[-2, -sqrt(2))", "False"),
        ("[-sqrt(2), -sqrt(2)]", "True"),
        ("(-sqrt(2), 0)", "False"),
        ("[0, 0]", "True"),
        ("(0, sqrt(2))", "False"),
        ("[sqrt(2), sqrt(2)]", "True"),
        ("(sqrt(2), 2)", "False"),
    ]


def test_tests_that_do_not_matter_leave_no_cut():
    assert cells("(-oo, oo)", lambda t: abs(t * t - 3) ** 2) == [("(-oo, oo)", "(3 - t**2)**2")]
    assert cells("[1, 1]", lambda t: t + 1) == [("[1, 1]", "2")]


def test_cells_stay_inside_the_domain():
    assert cells("[0, 3]", lambda t: 1, "t != 1", "t*t <= 5") == [("[0, 1)", "1"), ("(1, sqrt(5)]", "1")]


@quick
@given(st.lists(polynomials, min_size=2, max_size=4))
def test_cells_agree_with_a_run_at_every_point(curves):
    def run(t):
        values = [sum((int(c) * t**k for k, c in enumerate(curve.coeffs())), fmpq(0)) for curve in curves]
        return max(values), [value == max(values) for value in values], values[0] and 1 / values[0]

    found = piecewise(Parameters.declare({"t": "[-2, 2]"}), run)
    for point in [fmpq(k, 6) for k in range(-12, 13)] + [cell.interval.low for cell in found]:
        [cell] = [cell for cell in found if point in cell.interval]
        assert substitute(cell.answer, {"t": adjoin(point)}) == run(adjoin(point))

import operator
import re
from fractions import Fraction

import pytest
import sympy
from flint import arb, fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from exactirl.algebra.numbers.reals import Real
from exactirl.derivations.statements import chain, eq, worked
from exactirl.derivations.terms import dot, matrix, maximum, minimum, norm, num, sqrt, sym, total, vector
from exactirl.errors import CheckFailed

quick = settings(derandomize=True, deadline=None, max_examples=200)
OPERATORS = st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv])


def trees(leaves):
    """Pairs of a term and the same expression in SymPy."""

    def grow(inner):
        return (
            st.builds(lambda f, x, y: (f(x[0], y[0]), f(x[1], y[1])), OPERATORS, inner, inner.filter(nonzero))
            | inner.map(lambda x: (-x[0], -x[1]))
            | inner.map(lambda x: (x[0] ** 2, x[1] ** 2))
        )

    return st.recursive(leaves, grow, max_leaves=6)


def nonzero(pair):
    return abs(pair[1].evalf(30)) > 1e-20


rationals = st.fractions(-4, 4, max_denominator=3).map(lambda x: (num(x), sympy.Rational(x)))
roots = st.sampled_from([2, 3, 6, 8]).map(lambda n: (sqrt(n), sympy.sqrt(n)))


@quick
@given(trees(rationals))
def test_what_is_printed_has_the_value_that_is_checked(pair):
    term, expected = pair
    text = str(term).translate(str.maketrans({"−": "-", "·": "*", "²": "**2"}))
    assume("…" not in text and re.fullmatch(r"[-+*/() \d]+", text))
    assert sympy.sympify(text) == expected
    assert term.value == fmpq(expected.p, expected.q)


@settings(quick, max_examples=60)
@given(trees(rationals | roots), trees(rationals | roots))
def test_square_roots_are_ordered_as_their_digits_are(x, y):
    gap = (x[1] - y[1]).evalf(60)
    true = "=" if abs(gap) < 1e-45 else "<" if gap < 0 else ">"
    assert chain(x[0], true, y[0]).checks == 1
    for false in {"<", "=", ">"} - {true}:
        with pytest.raises(CheckFailed):
            chain(x[0], false, y[0])


def test_roots_in_disguise():
    assert eq(sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2)).checks == 1
    assert eq(1 / (sqrt(8) + 2 * sqrt(2)), sqrt(2) / 8).checks == 1
    assert eq((sqrt(6) - sqrt(2)) / 4, sqrt((1 - sqrt(3) / 2) / 2)).checks == 1


@pytest.mark.parametrize(
    "links",
    [
        (sqrt(2), "=", -sqrt(2)),
        (sqrt(2), "=", sqrt(2) + fmpq(1, 10**200)),
        (1, "<", 1),
        (1, "≠", Fraction(1)),
        (1, "=", sym("x"), "=", 2),
        (1, "≤", sym("x"), "<", 1),
        (vector([1, 2]), "=", vector([1, 2, 0])),
        (vector([1, 2]), "≤", vector([2, 1])),
        (1 / (sqrt(8) - 2 * sqrt(2)), "=", 0),
        (sqrt(1 - sqrt(2)), "=", 0),
        (num(sympy.Symbol("p")) * 2, "=", sympy.Symbol("p")),
    ],
)
def test_a_false_statement_cannot_be_made(links):
    with pytest.raises(CheckFailed):
        chain(*links)


def test_nothing_is_counted_as_checked_that_was_not():
    assert eq(sym("x"), 2).checks == 0
    assert chain(1, "≤", sym("x"), "≥", 5).checks == 0


def test_a_long_total_is_abridged_but_summed_whole():
    statement = eq(total(range(1, 1001)), 500500)
    assert (str(statement), statement.checks) == ("1 + 2 + 3 + 4 + 5 + 6 + ⋯ + 1000 = 500500", 1)


def test_vectors_and_extremes():
    v = sym("v", value=vector([3, 4]))
    assert str(worked(matrix([[1, 2], [0, 1]]) * v)).endswith("= (11, 4)")
    assert [t.value for t in (norm(v), dot(v, v), maximum([1, sqrt(2), 2]), minimum([1, abs(num(-3))]))] == [
        5,
        25,
        2,
        1,
    ]


def test_symbols_are_checked_as_identities():
    g = sym("γ", value=sympy.Symbol("gamma"))
    assert str(worked(1 + g / (1 - g), 1 / (1 - g))) == "1 + γ/(1 − γ) = 1/(1 − γ)"


class Written(Real):
    def __init__(self, text, ball):
        self.text, self._ball = text, ball

    def ball(self):
        return self._ball()

    def __str__(self):
        return self.text


def test_real_numbers():
    half_root = Written("sqrt(2)/2", lambda: arb(2).sqrt() / 2)
    assert str(eq(sqrt(fmpq(1, 2)), half_root).approximately(half_root)) == "√(1/2) = √2/2 ≈ 0.7071067812"
    logarithm = Written("log(2)", lambda: arb(2).log())
    assert chain(fmpq(69, 100), "<", logarithm, "<", fmpq(7, 10)).checks == 2
    with pytest.raises(CheckFailed):
        chain(logarithm, ">", 1)


@quick
@given(st.lists(st.fractions(), max_size=8))
def test_a_total_of_fractions_is_their_sum(fractions):
    expected = sum(fractions, Fraction(0))
    assert total(fractions).value == fmpq(expected.numerator, expected.denominator)

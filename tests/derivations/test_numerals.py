import re
from fractions import Fraction

import pytest
import sympy
from flint import fmpq, fmpz
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl.algebra.numbers.rationals import Rational
from exactirl.derivations.numerals import abridged, exact, exact_and_decimal, truncated

quick = settings(derandomize=True, deadline=None, max_examples=100)
long_integers = st.builds(
    lambda a, k, b: a * 10**k + b, st.integers(1, 10**6), st.integers(30, 900), st.integers(-9, 9)
)


@pytest.mark.parametrize(
    "name", ["p", "gamma", "lambda", "S", "E", "I", "pi", "N", "beta", "max", "γ", "a b", "x'"]
)
def test_sympify_reads_any_parameter_back(name):
    expression = (1 - sympy.Symbol(name)) ** 2 / (3 + sympy.Symbol(name))
    assert sympy.sympify(exact(expression)) == expression


def test_numbers_of_any_length_are_written_whole():
    huge = fmpq(fmpz(10) ** 6000 + 1, 3)
    text = "1" + "0" * 5999 + "1/3"
    assert exact(huge) == exact(Rational.of(huge)) == exact(Fraction(10**6000 + 1, 3)) == text
    assert exact(sympy.Rational(10**6000 + 1, 3)) == text
    assert text.removesuffix("/3") in exact(sympy.Integer(10**6000 + 1) * sympy.Symbol("p"))


def test_a_float_is_refused():
    with pytest.raises(TypeError):
        exact(0.1)


def test_decimals_of_sympy_numbers():
    assert exact_and_decimal(sympy.sqrt(2))["decimal"] == "1.4142135623730950488"
    assert exact_and_decimal(sympy.Symbol("p")) == {"exact": "p", "decimal": None}


@quick
@given(long_integers)
def test_an_abridged_integer_has_its_true_ends(number):
    assert abridged(fmpq(-number)) == f"-{str(number)[:4]}…{str(number)[-4:]}"


@quick
@given(long_integers, long_integers)
def test_leading_digits_are_cut_and_never_rounded_up(top, bottom):
    digits, power = truncated(fmpq(top, bottom))
    shown, value = Fraction(re.sub("…", "", digits)) * Fraction(10) ** power, Fraction(top, bottom)
    assert shown <= value < shown * (1 + Fraction(1, 10**6))
    assert digits.endswith("…") == (shown != value)

import math
import pickle
from decimal import Context, Decimal
from fractions import Fraction

import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from exactirl import Rational
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.rationals import decimal, simplest_between


def test_a_rational_mixes_with_pythons_numbers_and_sympys():
    half = Rational.of(fmpq(1, 2))
    assert half == Fraction(1, 2) == 0.5 and hash(half) == hash(Fraction(1, 2))
    assert (1 - half, Fraction(1, 3) * half, float(half)) == (half, Fraction(1, 6), 0.5)
    assert sympy.sympify(half) == sympy.Rational(1, 2)


def test_a_long_rational_prints_and_pickles():
    long = 1 + Rational(1, 10**5000)
    assert str(long) == f"1{'0' * 4999}1/1{'0' * 5000}"
    assert pickle.loads(pickle.dumps(long)) == long


@given(st.fractions(), st.integers(-400, 400), st.integers(1, 25))
def test_decimals_are_correctly_rounded(fraction, exponent, digits):
    number = fraction * Fraction(10) ** exponent
    assert Decimal(decimal(number, digits)) == Context(prec=digits).divide(*number.as_integer_ratio())


@given(st.fractions(-5, 5, max_denominator=30), st.fractions(Fraction(1, 30), 2, max_denominator=30))
def test_the_simplest_fraction_is_the_first_found_by_search(low, width):
    found = simplest_between(*(fmpq(*end.as_integer_ratio()) for end in (low, low + width)))
    inside = (
        Fraction(p, q)
        for q in range(1, 99)
        for p in sorted(range(-7 * q, 7 * q + 1), key=abs)
        if low < Fraction(p, q) < low + width
    )
    assert Rational.of(found) == next(inside)


@given(st.fractions(-1, 1, max_denominator=50))
def test_a_chord_is_the_sine_of_half_the_angle(signed_square):
    chord = Chord(fmpq(*signed_square.as_integer_ratio()))
    angle = math.acos(math.copysign(abs(signed_square) ** 0.5, signed_square))
    assert math.isclose(float(chord), math.sin(angle / 2), abs_tol=1e-12)
    assert math.isclose(sympy.sympify(str(chord)), float(chord))
    assert (chord < Fraction(1, 2)) == (signed_square > Fraction(1, 4))


def test_a_tiny_chord_keeps_its_digits():
    assert Chord(1 - fmpq(4, 10**200)).decimal(15) == "1.00000000000000e-100"

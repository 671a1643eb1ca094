import pickle
from fractions import Fraction

import pytest
import sympy
from flint import fmpq, fmpz
from hypothesis import given
from hypothesis import strategies as st

from exactirl.algebra.numbers.logarithms import LogSum, coordinates, log
from exactirl.errors import InputError, LimitError

WEIGHTS = st.sampled_from([Fraction(k, 2) for k in range(-4, 5)])
ARGUMENTS = st.builds(Fraction, *[st.sampled_from([1, 2, 3, 4, 6, 8, 9, 12, 18, 35])] * 2)
TERMS = st.lists(st.tuples(WEIGHTS, ARGUMENTS), max_size=4)


def summed(terms):
    return sum((weight * log(argument) for weight, argument in terms), LogSum())


def by_primes(terms):
    powers = {}
    for weight, argument in terms:
        for prime, power in sympy.factorrat(sympy.Rational(argument)).items():
            powers[prime] = powers.get(prime, 0) + weight * int(power)
    return {prime: power for prime, power in powers.items() if power}


@given(TERMS, TERMS)
def test_equality_order_and_exponentials_agree_with_factoring(first, second):
    x, y = summed(first), summed(second)
    assert (x == y) == (by_primes(first) == by_primes(second))
    # Twice each weight is whole, so e^(2x) is a fraction.
    squares = [sympy.prod(sympy.Rational(n) ** int(2 * q) for q, n in terms) for terms in (first, second)]
    assert (x < y) == bool(squares[0] < squares[1])
    assert str((2 * x).exp()) == str(squares[0])
    assert (x.exp() is not None) == all(power.denominator == 1 for power in by_primes(first).values())
    assert float(sympy.sympify(str(x + Fraction(1, 3)))) == pytest.approx(float(x) + 1 / 3)
    rows = coordinates([x, y])
    assert (x == y) == all(left == right for left, right in rows)


def test_huge_numbers_are_compared_without_factoring():
    p, q, r = (fmpz(2) ** k - 1 for k in (4423, 9689, 9941))
    assert log(p * q) + log(fmpq(r, q)) == log(p * r)
    assert log(p * q + 1) > log(p) + log(q)
    assert log(fmpz(6) ** 100_000) == 100_000 * (log(2) + log(3))


def test_a_rational_sum_behaves_as_one():
    half = log(4) - 2 * log(2) + Fraction(1, 2)
    assert (half, str(half), hash(half)) == (Fraction(1, 2), "1/2", hash(Fraction(1, 2)))
    assert pickle.loads(pickle.dumps(1 - log(3) / 2)) == 1 + log(Fraction(1, 9)) / 4


def test_refusals():
    with pytest.raises(InputError, match="positive rational"):
        log(0)
    with pytest.raises(LimitError):
        (log(2) * 10**12).exp()
    with pytest.raises(TypeError):
        log(2) * log(3)

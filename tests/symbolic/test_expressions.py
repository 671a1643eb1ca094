"""The parser: Python's own arithmetic on what it accepts, and a clear refusal of everything else."""

from fractions import Fraction

import pytest
import sympy
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.errors import InputError, LimitError

PARAMETERS = Parameters.declare(dict.fromkeys(["gamma", "lambda", "γ", "p", "q", "r", "E"], "(0, 1)"))
read = PARAMETERS.read
P = read("p")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2**2", -4),
        ("2**-1", fmpq(1, 2)),
        ("2^3^2", 512),
        ("1/2/2", fmpq(1, 4)),
        ("1 - 2 - 3", -4),
        ("- -3", 3),
        (".5 + 1. + 2.5e-1 + 1E+1", fmpq(47, 4)),
        ("0.333333", fmpq(333333, 10**6)),
        ("007", 7),
        ("1 − 2 × p", 1 - 2 * P),
        ("\t1 -\n p ", 1 - P),
        ("p**(4/2)", P * P),
        ("p**0", 1),
        ("Symbol('gamma') - gamma + lambda/lambda + γ*0", 1),
        ("1" + "0" * 5000, fmpq(10) ** 5000),
        ("+".join(["p"] * 3000), 3000 * P),
    ],
    ids=lambda each: str(each)[:20],
)
def test_values(text, value):
    assert read(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gama", "did you mean 'gamma'"),
        ("sqrt(p)", "'sqrt' is used as a function"),
        ("p**(1/2)", "not a whole number"),
        ("2**p", "not a whole number"),
        ("2p", "write a product with"),
        ("(1-p)(1+p)", "write a product with"),
        ("1/(p - p)", "division by zero"),
        ("0**-1", "division by zero"),
        ("(p", "found the end"),
        ("", "found the end"),
        ("p)", "column 2"),
        ("0,5", "column 2"),
        ("p // 2", "column 4"),
        ("p.numerator", "column 2"),
        ("print('x')", "used as a function"),
        ("p²", "unknown parameter"),
        ("٣", "column 1"),
        ("1\0", "column 2"),
        ("nan", "unknown parameter"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "p**1000000",
        "1e999999999",
        "1e-" + "9" * 5000,
        "((p**100)**100)**100",
        "((9**999)**999)**999",
        "(p + q + r + gamma + 1)**200",
        "(1 - p**300)*(1 - q**300)*(1 - r**300)/((1 - p)*(1 - q)*(1 - r))",
        "*".join(["(1 + p)**900"] * 50),
        "+".join(["(1 + p + q)**200"] * 500),
        "((q + 1e-300)**100)**3",
        "(p*(3 - 99999999999999999999) + 1e-300 - 1/7)**300",
        "(" * 10_000 + "p" + ")" * 10_000,
        "-" * 10_000 + "p",
        "p**" * 10_000 + "1",
    ],
    ids=lambda text: text[:24],
)
def test_blow_ups_are_refused(text):
    with pytest.raises(LimitError):
        read(text)


def test_sympy_expressions_and_numbers():
    p = sympy.Symbol("p", positive=True)
    assert read((1 - p**2) / (1 + p) + 0.25) == fmpq(5, 4) - P
    assert (read(Fraction(1, 3)), read(0.1), read(sympy.Rational(2, 7))) == (
        fmpq(1, 3),
        fmpq(1, 10),
        fmpq(2, 7),
    )
    for wrong in (
        sympy.exp(p),
        sympy.sqrt(p),
        sympy.pi,
        sympy.oo,
        p**10**9,
        sympy.Symbol("z"),
        p > 0,
        None,
        [1],
        True,
    ):
        with pytest.raises(InputError):
            read(wrong)
    for wrong in (float("nan"), float("inf"), sympy.eye(2)):
        with pytest.raises(InputError):
            read(wrong)


TOKENS = [*"pq()()+-*/^.e 0129", "**", "1/2", "99999", "1e9", "Symbol('p')", "−", "γ", "_", "'"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS) | st.characters(), max_size=12).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        value = read(text)
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert read(str(value)) == value

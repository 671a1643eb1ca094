"""Polynomials and their quotients written out: as text that the parser reads back, and for SymPy."""

from collections.abc import Sequence
from functools import cmp_to_key, lru_cache
from math import prod
from typing import Any

from flint import fmpq, fmpq_mpoly
lazy import sympy
lazy from sympy import Add, Basic, Integer, Mul, Symbol

from exactirl.algebra.scalars import sign

MAX_FACTORED_TERMS = 24
"""Nobody reads a longer polynomial, so it is not worth factoring."""

Factors = list[tuple[fmpq_mpoly, int]]


def power_text(base: str, exponent: int) -> str:
    """Write a power; the empty text stands for 1."""
    return "" if not exponent else base if exponent == 1 else f"{base}**{exponent}"


def sum_text(terms: list[tuple[Any, str]]) -> str:
    """Write a sum of non-zero coefficients times monomials."""
    text = "".join(
        (" - " if c < 0 else " + ") + (word if abs(c) == 1 and word else f"{abs(c)}*{word}".rstrip("*"))
        for c, word in terms
    )
    return "-" * (terms[0][0] < 0) + text[3:]


def polynomial_text(polynomial: fmpq_mpoly, names: Sequence[str]) -> str:
    """Write a polynomial from its lowest term up, but from the top down if that avoids a leading minus."""
    terms = [
        (c, "*".join(filter(None, map(power_text, names, es, strict=True))))
        for es, c in _ascending(polynomial)
    ]
    return sum_text(terms[::-1] if terms[0][0] < 0 < terms[-1][0] else terms)


def quotient_text(top: fmpq_mpoly, bottom: fmpq_mpoly, names: Sequence[str]) -> str:
    """Write a quotient in lowest terms, with a monic denominator."""
    scale, factors = _factored(top, bottom)
    if len(factors) == 1 and factors[0][1] == 1 and scale.q == 1:
        return polynomial_text(top, names)
    above, below = [str(abs(scale.p))] * (abs(scale.p) != 1), [str(scale.q)] * (scale.q != 1)
    for factor, power in factors:
        text = polynomial_text(factor, names)
        (above if power > 0 else below).append(
            power_text(f"({text})" if len(factor) > 1 else text, abs(power))
        )
    divisor = "" if not below else f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})"
    return "-" * (scale < 0) + ("*".join(above) or "1") + divisor


def quotient_expression(top: fmpq_mpoly, bottom: fmpq_mpoly, names: tuple[str, ...]) -> Any:
    """Return a quotient as a SymPy expression, in plain symbols with these names."""
    scale, factors = _factored(top, bottom)
    powers = (
        _expression(tuple(zip(map(int, factor.coeffs()), factor.monoms(), strict=True)), names) ** power
        for factor, power in factors
    )
    return sympy.Mul(sympy.Rational(int(scale.p), int(scale.q)), *powers)


@lru_cache(maxsize=16)
def _expression(terms: tuple[tuple[int, tuple[int, ...]], ...], names: tuple[str, ...]) -> Any:
    """Build a polynomial in SymPy's own order. Having SymPy evaluate it gives the same, but slowly."""
    constant, others = [], []
    for coefficient, exponents in sorted(terms):  # nearly the final order
        if any(exponents):
            factors = (Integer(coefficient),) * (coefficient != 1) + _monomial(exponents, names)
            others.append(Mul._from_args(factors, is_commutative=True))
        else:
            constant.append(Integer(coefficient))
    return Add._from_args((*constant, *sorted(others, key=cmp_to_key(Basic.compare))), is_commutative=True)


@lru_cache(maxsize=4096)
def _monomial(exponents: tuple[int, ...], names: tuple[str, ...]) -> tuple[Any, ...]:
    return Mul.make_args(Mul(*(Symbol(name) ** int(k) for name, k in zip(names, exponents, strict=True))))


def _factored(top: fmpq_mpoly, bottom: fmpq_mpoly) -> tuple[fmpq, Factors]:
    """Return a short form: a number times powers of polynomials with integer coefficients."""
    (above, upper), (below, lower) = _short_factors(top), _short_factors(bottom)
    scale, factors = above / below, upper + [(factor, -power) for factor, power in lower]
    for k, (factor, power) in enumerate(factors):
        if scale < 0 and power % 2 and min(factor.coeffs()) < 0 < power:
            scale, factors[k] = -scale, (-factor, power)
    return scale, factors


def _short_factors(polynomial: fmpq_mpoly) -> tuple[fmpq, Factors]:
    """Factor unless that is longer, as for 1 − g⁹. Each factor's lowest term is positive, as in 1 − g."""
    short = len(polynomial) <= MAX_FACTORED_TERMS and polynomial.total_degree() <= 2 * MAX_FACTORED_TERMS
    scale, factors = polynomial.factor() if short else polynomial.factor_squarefree()
    if sum(len(factor) for factor, _ in factors if len(factor) > 1) > len(polynomial) + 1:
        rest = prod(factor**power for factor, power in factors if len(factor) > 1)
        factors = [*(each for each in factors if len(each[0]) == 1), (rest, 1)]
    oriented = []
    for factor, power in sorted(factors, key=lambda each: (len(each[0]), [-k for k in each[0].monomial(0)])):
        side = sign(_ascending(factor)[0][1])
        scale *= side**power
        oriented.append((side * factor, int(power)))
    return scale, oriented


def _ascending(polynomial: fmpq_mpoly) -> list[tuple[tuple[int, ...], fmpq]]:
    return sorted(polynomial.terms(), key=lambda term: sum(term[0]))

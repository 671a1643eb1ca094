"""The symbolic solver, against its defining equation and SymPy's determinant."""

import pytest
import sympy
from flint import fmpq, fmpz_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl.algebra.solving.resolvent import solve_symbolic
from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.number_fields import adjoin
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.algebra.symbolic.roots import real_roots

PARAMETERS = Parameters.declare({"g": "(0, 1)", "p": "[0, 1]"})
G, P = map(PARAMETERS.read, "gp")
ALPHA = adjoin(real_roots(fmpz_poly([-1, -1, 0, 1]))[0])
POOLS = {
    "affine": ([0, 1, G, 1 - G, G / 3, fmpq(-1, 2)], [0, 1, P, G * P, 1 / (2 - P)]),
    "general": ([0, 0, 1, G * P, 1 - P, G * G, 1 / (1 + G)], [0, 1, P, 1 / G]),
    "algebraic": ([0, 1, ALPHA, ALPHA**2, 2 - ALPHA], [0, 1, ALPHA]),
    "rational": ([0, 1, 2, fmpq(1, 3)], [P, 0, 1]),
}


def determinant(rows):
    if not rows:
        return 1
    minors = ([row[:k] + row[k + 1 :] for row in rows[1:]] for k in range(len(rows)))
    return sum((-1) ** k * rows[0][k] * determinant(minor) for k, minor in enumerate(minors))


@pytest.mark.parametrize("kind", POOLS)
@settings(max_examples=30)
@given(st.randoms(use_true_random=False), st.integers(1, 5))
def test_solutions_solve(kind, random, size):
    entries, targets = POOLS[kind]
    dense = [[random.choice(entries) for _ in range(size)] for _ in range(size)]
    rows = [{k: entry for k, entry in enumerate(row) if entry} for row in dense]
    columns = [[random.choice(targets) for _ in range(size)] for _ in range(2)]
    if not determinant(dense):
        with pytest.raises(ZeroDivisionError):
            solve_symbolic(rows, columns)
        return
    for x, column in zip(solve_symbolic(rows, columns), columns, strict=True):
        assert [sum(entry * x[k] for k, entry in row.items()) for row in rows] == column


def test_a_chain_agrees_with_sympy():
    chain = sympy.Matrix([[1, 2, 1, 0], [0, 0, 4, 0], [2, 0, 1, 1], [0, 0, 0, 4]]) / 4
    system, reward = sympy.eye(4) - sympy.Symbol("g") * chain, [1, -2, 0, 3]
    rows = [dict(enumerate(map(PARAMETERS.read, row))) for row in system.tolist()]
    [values] = solve_symbolic(rows, [reward])
    assert values == [PARAMETERS.read(value) for value in system.LUsolve(sympy.Matrix(reward))]


def test_only_the_determinant_is_assumed():
    with recording() as record:
        solve_symbolic([{0: P, 1: G}, {0: 1, 1: 1}], [[1, 0]])
    assert list(map(str, record.conditions())) == ["g != p"]

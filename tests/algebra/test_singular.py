"""The bound on the least singular value, against definiteness in exact arithmetic and against LAPACK."""

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks import singular
from exactirl.algebra.ranks.singular import least_singular_value
from exactirl.algebra.vectors import Vector


@given(st.data(), st.integers(1, 4), st.integers(0, 40), st.sampled_from([-900, 0, 30]))
def test_the_bound_holds_for_columns_that_are_nearly_dependent(data, width, nearness, power):
    row = st.lists(st.integers(-3, 3), min_size=width, max_size=width)
    rows = data.draw(st.lists(row, min_size=width, max_size=6))
    rows = [[x * fmpq(3) ** power for x in [*r[:-1], sum(r[:-1]) + fmpq(r[-1], 2**nearness)]] for r in rows]
    bound = least_singular_value(Matrix.of([dict(enumerate(r)) for r in rows], width))
    gram = (fmpq_mat(rows).transpose() * fmpq_mat(rows)).tolist()
    shifted = [[x - bound**2 * (i == j) for j, x in enumerate(r)] for i, r in enumerate(gram)]
    assert not bound or all(fmpq_mat([r[:k] for r in shifted[:k]]).det() > 0 for k in range(1, width + 1))
    assert bound or nearness > 4 or not fmpq_mat(gram).det()


def sparse(width):
    random, rows = np.random.default_rng(width), np.arange(3 * width).repeat(6)
    entries = Vector.integers(random.integers(-9, 10, len(rows))) / 7
    return Matrix.at(rows, random.integers(0, width, len(rows)), entries, (3 * width, width))


@pytest.mark.parametrize("width", [140, 400])
def test_a_sparse_matrix_has_a_bound_unless_a_column_repeats(width):
    matrix = sparse(width)
    assert 0 < float(least_singular_value(matrix)) < np.linalg.svd(matrix.guess.toarray())[1].min()
    assert least_singular_value(matrix.T.take(np.arange(-1, width) % width).T) == 0


def test_a_wrong_factor_shows_nothing(monkeypatch):
    guess = singular._cholesky
    monkeypatch.setattr(singular, "_cholesky", lambda matrix: guess(matrix) * 1.001)
    assert least_singular_value(sparse(140)) == 0

from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st

from exactirl import Undecided, example
from exactirl.algebra import memory
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.elimination import Echelon
from exactirl.algebra.solving import guesses, lifting
from exactirl.algebra.solving.reconstruction import short_fractions
from exactirl.algebra.solving.systems import System
from exactirl.algebra.vectors import Vector
from tests.brute import echelon

# Long unrelated denominators force the local form.
SCALARS = st.builds(
    fmpq,
    st.sampled_from([0, 0, 1, -1, 5, -(10**400)]) | st.integers(),
    st.sampled_from([1, 1, 2, 3, 7**90, 11**80, 13**70, 17**60]),
)


def lists(size):
    return st.lists(SCALARS, min_size=size, max_size=size)


@given(lists(9), lists(9), SCALARS)
def test_vectors_compute_entry_by_entry(xs, ys, c):
    x, y, starts = Vector.of(xs), Vector.of(ys), np.array([0, 0, 4, 5, 9, 9])
    assert list(x + c * y) == [a + c * b for a, b in zip(xs, ys, strict=True)]
    assert list((x * y - x).reduced().flattened()) == [a * b - a for a, b in zip(xs, ys, strict=True)]
    assert x @ y == sum(a * b for a, b in zip(xs, ys, strict=True))
    assert list(x.sums(starts)) == [0, sum(xs[:4]), xs[4], sum(xs[5:]), 0]
    assert list(x.maxima(starts)) == [0, max(xs[:4]), xs[4], max(xs[5:]), 0]
    assert list(Vector.joined([x, y])) == xs + ys
    assert list(x.at_least(c)) == [a >= c for a in xs]
    assert [len(set(x.classes())), x.mapped(str)] == [len(set(xs)), [str(a) for a in xs]]
    assert max(map(abs, xs)) <= x.bound() <= max(map(abs, xs)) * fmpq(1001, 1000)
    guess, exponent = x.floats()
    assert (x - Vector.near(guess, exponent)).bound() <= x.bound() / 2**50


@given(lists(12), lists(12), lists(4))
def test_matrices_agree_with_dense_ones(xs, ys, vs):
    def sparse(dense):
        return Matrix.of((dict(enumerate(row)) for row in dense.tolist()), dense.ncols())

    a, b = fmpq_mat(3, 4, xs), fmpq_mat(4, 3, ys)
    assert sparse(a) @ sparse(b) == sparse(a * b)
    assert sparse(a).T + sparse(b) * 2 == sparse(a.transpose() + b * 2)
    assert list(sparse(a) @ Vector.of(vs)) == (a * fmpq_mat(4, 1, vs)).entries()


@pytest.mark.parametrize("digits", [0, 40])
def test_a_full_matrix_agrees_with_flint(digits):
    rows = [[fmpq((i * j) % 5 - 1, 10**digits + i) + 9 * (i == j) for j in range(60)] for i in range(60)]
    matrix, xs = Matrix.of((dict(enumerate(row)) for row in rows), 60), [fmpq(k**300, 7) for k in range(60)]
    assert list(matrix @ Vector.of(xs)) == (fmpq_mat(rows) * fmpq_mat(60, 1, xs)).entries()
    assert System(matrix).solve(matrix @ Vector.of(xs)) == Vector.of(xs)


def test_a_product_too_large_for_memory_is_declined(monkeypatch):
    monkeypatch.setattr(memory, "_available", lambda: 0)
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    with pytest.raises(Undecided, match="with 8 terms"):
        Matrix.of([{0: 1, 1: 2}] * 2, 2) @ Matrix.of([{0: 1, 1: 2}] * 2, 2)


@given(st.lists(st.lists(st.integers(-1, 2), min_size=5, max_size=5), max_size=6))
def test_elimination_finds_the_rank_and_the_kernel(rows):
    found = Echelon()
    for row in rows:
        found.add(dict(enumerate(row)))
    assert len(found.rows) == len(echelon(rows))
    kernel = found.solution({column: fmpq(column + 1) for column in range(5)})
    assert all(sum(entry * kernel[column] for column, entry in enumerate(row)) == 0 for row in rows)


def dominant(size, digits, margin, seed=0):
    """A sparse matrix whose diagonal exceeds the rest of each row by the share `margin`."""
    random, rows = np.random.default_rng(seed), []
    for index in range(size):
        row = {
            int(k): -(int(random.integers(1, 9)) * 10**digits + index) for k in random.integers(0, size, 3)
        }
        row.pop(index, None)
        rows.append(row | {index: (1 - sum(row.values())) * (1 + margin)})
    return Matrix.of(rows, size)


@pytest.mark.parametrize("digits", [0, 16, 22, 40])
@pytest.mark.parametrize("margin", [fmpq(1, 10), fmpq(1, 10**7), fmpq(1, 10**30)])
def test_sparse_solves_agree_with_flint(digits, margin):
    matrix = dominant(66, digits, margin)
    target = [fmpq((-7) ** (index % 50), 1 + index % 3) for index in range(66)]
    dense = fmpq_mat([[row.get(column, 0) for column in range(66)] for row in matrix.dicts()])
    assert list(System(matrix).solve(Vector.of(target))) == dense.solve(fmpq_mat(66, 1, target)).entries()


@pytest.mark.parametrize("digits", [0, 17])
@pytest.mark.parametrize("odd", [1, fmpq(1, 3**900)])
def test_later_targets_and_the_transpose_agree_with_flint(digits, odd):
    scales = Vector.of([odd, *(fmpq(k, 10**digits + k * k) for k in range(1, 66))])
    matrix = dominant(66, digits, fmpq(1, 10)) * scales + Matrix.of([{0: odd * odd}, *[{}] * 65], 66)
    dense = fmpq_mat([[row.get(column, 0) for column in range(66)] for row in matrix.dicts()])
    system = System(matrix)
    for target in [1, *[0] * 65], [fmpq(k, 7) for k in range(66)], list(matrix @ Vector.of(range(66))):
        column = fmpq_mat(66, 1, target)
        assert list(system.solve(Vector.of(target))) == dense.solve(column).entries()
        assert list(system.T.solve(Vector.of(target))) == dense.transpose().solve(column).entries()


@pytest.mark.parametrize("digits", [0, 17, 23, 60])
def test_a_well_conditioned_system_needs_no_dense_solve(digits, monkeypatch):
    monkeypatch.delattr(System, "_dense")
    matrix, target = dominant(70, digits, fmpq(1, 10)), Vector.of(range(70))
    assert matrix @ System(matrix).solve(target) == target


def test_an_answer_too_long_for_memory_is_declined_but_a_short_one_is_given(monkeypatch):
    monkeypatch.setattr(memory, "_available", lambda: 0)
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(lifting, "_TRIAL_BYTES", 0)
    matrix, short = dominant(300, 0, fmpq(1, 10)), Vector.of(fmpq(k, 7) for k in range(300))
    assert System(matrix).solve(matrix @ short) == short
    with pytest.raises(Undecided, match="--actions-only"):
        System(matrix).solve(short)


@given(st.lists(st.fractions(max_denominator=10**6), min_size=1, max_size=6))
def test_fractions_are_recovered_from_their_leading_bits(fractions):
    truth = Vector.of(fmpq(*Fraction(x).as_integer_ratio()) for x in fractions)
    assert short_fractions(truth.floored(400), fmpq(1, 2**400)) == truth


@pytest.mark.parametrize("reach", [1, 40])
def test_a_system_without_cycles_is_solved_by_substitution(reach, monkeypatch):
    monkeypatch.delattr(System, "_lifting")
    rows = [
        {k * 7 % 80: 2 + k % 5, **({(k - reach) * 7 % 80: fmpq(-1, 3)} if k >= reach else {})}
        for k in range(80)
    ]
    matrix = Matrix.of(sorted(rows, key=lambda row: next(iter(row))), 80)
    assert matrix @ System(matrix).solve(Vector.of(range(80))) == Vector.of(range(80))


def test_only_the_cycles_of_a_system_are_solved_together(monkeypatch):
    monkeypatch.delattr(System, "_lifting")
    successors = [*range(1, 5), 0, 6, 5, *(k * k % (k - 1) + k // 3 for k in range(7, 90))]
    matrix = Matrix.of(({k: fmpq(k + 3, 2), to: fmpq(-1, k + 1)} for k, to in enumerate(successors)), 90)
    target = Vector.of(fmpq(k - 9, k % 4 + 1) for k in range(90))
    assert matrix @ System(matrix).solve(target) == target


@pytest.mark.parametrize("normal", [False, True])
def test_a_well_mixed_model_is_guessed_without_dense_factors(normal, monkeypatch):
    monkeypatch.delattr(guesses, "_by_factors")
    process = example("random", states=1500, actions=4, successors=5).process
    shaping, target = process.shaping.guess, np.eye(1, process.size)[0]
    matrix = (4 * shaping.T @ shaping).tocsr() if normal else -shaping[process.starts[:-1]]
    assert np.abs(matrix @ guesses.float_solver(matrix)(target) - target).max() < 1e-10

"""Ranks and kernels, against FLINT's dense matrices and planted vectors."""

from random import Random

import pytest
from flint import fmpq, fmpq_mat, nmod_mat

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.fronts import Elimination
from exactirl.algebra.ranks.kernels import Kernel
from exactirl.algebra.ranks.modular import primes
from exactirl.errors import Undecided


@pytest.mark.parametrize(
    ("height", "width", "rank"), [(50, 40, 37), (40, 60, 40), (45, 70, 20), (70, 45, 20)]
)
def test_kernels_with_long_entries(height, width, rank):
    random = Random(rank)
    left, right = (
        fmpq_mat(m, n, [fmpq(random.randint(-9, 9), random.randint(1, 3)) for _ in range(m * n)])
        for m, n in ((height, rank), (rank, width))
    )
    matrix = Matrix.of((dict(enumerate(row)) for row in (left * right).tolist()), width)
    kernel = Kernel(matrix)
    assert kernel.rank == (left * right).rank() == rank
    assert kernel.basis.T.take(kernel.free) == Matrix.of([{k: 1} for k in range(width - rank)], width - rank)
    assert matrix @ kernel.basis.T == Matrix.zeros(height, width - rank)


def test_a_multiple_of_a_free_column_is_0_at_the_other_free_columns():
    kernel = Kernel(Matrix.of([{0: 1, 1: 1, 2: 2, 4: 3}, {0: 1, 3: 1}, {1: 1, 2: 2, 3: -1, 4: 3}], 5))
    assert kernel.basis.T.take(kernel.free) == Matrix.of([{k: 1} for k in range(3)], 3)
    assert kernel.matrix @ kernel.basis.T == Matrix.zeros(3, 3)


def test_a_rank_that_drops_modulo_the_prime_is_not_believed():
    random = Random(0)
    rows = [{j: random.randint(1, 9) for j in range(40)} for _ in range(39)]
    rows.append({j: rows[0][j] + rows[1][j] + next(primes()) * (j == 0) for j in range(40)})
    assert Kernel(Matrix.of(rows, 40)).rank == 40


@pytest.mark.parametrize(("height", "width", "reach"), [(700, 300, 4), (300, 420, 30), (600, 280, 280)])
def test_frontal_elimination_agrees_with_the_dense_one(height, width, reach):
    random, prime = Random(reach), next(primes())
    starts = (random.randrange(width) for _ in range(height))
    rows = [
        {(start + random.randrange(reach)) % width: random.randint(-(10**20), 10**20) for _ in range(3)}
        for start in starts
    ]
    rows = [{j: x for j, x in row.items() if j % 50} | {7: k, 8: 3 * k} for k, row in enumerate(rows)]
    dense = nmod_mat([[row.get(j, 0) for j in range(width)] for row in rows], prime)
    found = Elimination(Matrix.of(rows, width), prime)
    kernel = nmod_mat(found.kernel().tolist(), prime)
    assert len(found.pivots) == dense.rank() == width - kernel.rank()
    assert not dense * kernel


@pytest.mark.parametrize("factor", [fmpq(2, 3), fmpq(10**5, 7), fmpq(10**8 + 7, 3), fmpq(10**30, 7)])
def test_a_large_kernel_has_its_planted_vector(factor):
    random = Random(1)
    rows = [{(k + j) % 250: random.randint(1, 9) for j in range(6)} for k in range(600)]
    rows = [row | {250: row.get(3, 0) * factor + row.get(120, 0)} for row in rows]
    rows += [{0: 1, 3: 2, 251 + k: 5} for k in range(3)]
    kernel = Kernel(Matrix.of(rows, 254))
    [vector] = kernel.basis.dicts()
    planted = {3: factor, 120: 1, 250: -1} | dict.fromkeys([251, 252, 253], -2 * factor / 5)
    assert {j: x / vector[120] for j, x in vector.items()} == planted
    assert vector[kernel.free[0]] == 1


def test_a_rank_past_the_limit_is_declined(monkeypatch):
    monkeypatch.setattr("exactirl.algebra.ranks.fronts.MAX_ENTRIES", 99)
    with pytest.raises(Undecided, match="100 entries, and the limit is 99"):
        Elimination(Matrix.of([dict.fromkeys(range(10), 1)] * 10, 10), 7)

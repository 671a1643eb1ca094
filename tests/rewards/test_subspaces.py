from fractions import Fraction
from itertools import permutations
from random import Random

import pytest
from flint import fmpq, fmpq_mat, nmod_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl import load
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.fronts import Elimination
from exactirl.algebra.ranks.kernels import Kernel
from exactirl.algebra.ranks.modular import primes
from exactirl.errors import InputError, Undecided
from exactirl.rewards.spaces.named import SPACES, span, subspace
from tests import strategies
from tests.ambiguity.dense import Dense, meet, project, two_models
from tests.brute import echelon

NAMES = st.sampled_from(list(SPACES))


@settings(max_examples=10)
@given(strategies.dynamics(states=3))
def test_named_subspaces_have_the_bases_of_their_definitions(data):
    model, dense = load(data), Dense(data)
    for name in SPACES:
        rows = dense.rows(space := subspace(model, name))
        assert echelon(rows) == dense.space(name), name
        assert len(rows) == space.dimension == len(echelon(rows)), name


@settings(max_examples=50)
@given(two_models(), st.lists(NAMES, min_size=4, max_size=4), st.booleans())
def test_operations_agree_with_dense_bases(pair, names, features):
    model, dense = load(pair[0]), Dense(pair[0])
    first = subspace(model, names[0]) + (span(model, ["R1", "R2"]) if features else subspace(model, names[1]))
    second = subspace(load(pair[1]), f"{names[2]} + {names[3]}")
    one, two = echelon(dense.rows(first)), echelon(dense.rows(second))
    assert two == echelon(Dense(pair[1]).space(names[2]) + Dense(pair[1]).space(names[3]))
    total, common = echelon(one + two), meet(one, two, len(dense.triples))
    for space, expected in ((first + second, total), (first & second, common)):
        assert (echelon(dense.rows(space)), space.dimension) == (expected, len(expected))
        reward, member = model.reward("R2"), space.sample(1)
        assert (reward in space) == (echelon([*expected, dense.vector("R2")]) == expected)
        assert dense.flat(space.project(reward)) == project(expected, dense.vector("R2"))
        assert echelon([*expected, dense.flat(member)]) == expected
        assert space.member(space.coordinates(member)) == member
    assert (first <= second, first == second) == (total == two, one == two)
    witness = first.outside(second)
    assert total == two if witness is None else witness in first and witness not in second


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


def test_membership_of_a_large_model_gives_the_potential():
    model = load("example:gridworld", size=12)
    space, goal = subspace(model, "shaping + redistribution"), model.reward("goal")
    assert space.coordinates(model.reward("shaped") - 2 * goal)["Φ(0)"] == Fraction(-22, 10)
    assert goal not in space
    assert space.dimension == 4 * 143 * 143 + 143


def test_subspaces_of_different_models_name_the_first_difference():
    with pytest.raises(InputError, match="state number 1 is '0' in one subspace, but 's0' in the other"):
        subspace(load("example:torus"), "shift") + subspace(load("example:detour"), "shift")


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


@pytest.mark.parametrize("size", [1, fmpq(1, 10**40)])
def test_digits_decide_membership_only_when_they_can(size):
    model = load("example:random", states=60)
    space = subspace(model, "shaping + redistribution")
    member = space.member({f"Φ({state})": Fraction(1, k + 2) for k, state in enumerate(model.states)})
    assert member in space
    assert member + model.reward("first") * size not in space
    trivial, first, other = subspace(model, "trivial"), model.reward("first"), model.reward("second")
    assert trivial.scale(first, member + first * size) == size
    assert trivial.scale(first, member + first + other * size) is trivial.scale(first, -first * size) is None


def test_containment_in_a_large_model_agrees_with_the_rank_of_the_sum():
    model = load("example:gridworld", size=8)
    names = ["shift", "shaping", "impossible", "redistribution", "trivial", "shaping + impossible"]
    spaces = [subspace(model, name) for name in names] + [subspace(model.with_discount("1/2"), "trivial")]
    for first, second in permutations(spaces, 2):
        assert (first <= second) == ((first + second).dimension == second.dimension), (first, second)

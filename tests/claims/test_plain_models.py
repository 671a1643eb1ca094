"""The tools behind the checks on MDPs, against the definitions worked out in `Fraction`s."""

from dataclasses import replace
from fractions import Fraction
from itertools import permutations
from random import Random

import mpmath
import pytest
from flint import fmpq
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import linprog

from exactirl.mdp.examples import example
from exactirl.mdp.reading.structure import model_from_data
from proofs_checks.claims.tools import soft, tabular
from proofs_checks.claims.tools.deviations import Deviations, Sample
from proofs_checks.claims.tools.lassos import random_lasso, trajectory_returns
from proofs_checks.claims.tools.linear import (
    coordinates,
    kernel,
    plus,
    products,
    rank,
    same_span,
    times,
    unit,
)
from proofs_checks.claims.tools.supply import Case, random_mdp, random_policy, random_potential, small_numbers
from proofs_checks.claims.tools.symbols import Generic
from proofs_checks.claims.tools.vertices import worst_regret
from tests import strategies
from tests.brute import Brute, echelon

NAMES = "R1", "R2"
ROWS = st.lists(st.lists(st.integers(-2, 2), min_size=4, max_size=4), min_size=1, max_size=5)


def fraction(number):
    return Fraction(int(number.p), int(number.q))


@given(ROWS)
def test_ranks_kernels_and_coordinates(rows):
    assert rank(rows) == len(echelon(rows)) == 4 - rank(found := kernel(rows, 4))
    assert not any(x for row in products(rows, found) for x in row)
    target, *others = rows
    weights = coordinates(others, target)
    assert (weights is None) == (len(echelon(rows)) > len(echelon(others)))
    if weights is not None:
        assert [sum(w * row[k] for w, row in zip(weights, others, strict=True)) for k in range(4)] == target


@given(strategies.models(states=3))
def test_both_surveys_agree_with_the_definitions(data):
    case, brute = Case(model_from_data(data)), Brute(data)
    assume(case.choices)
    assert list(case.mdp.layout.states) == brute.reachable
    for survey in case.vertices, Deviations(case.mdp):
        assert survey.same_order(*case.means.values()) == brute.same_order(*NAMES)
        assert len(survey.directions) == len(brute.directions)
        for name, mean in case.means.items():
            returns = [brute.returns(name, policy) for policy in brute.deterministic]
            assert fraction(survey.range(mean)) == max(returns) - min(returns)
            best = brute.optimal_actions(name)
            wanted = {state: ", ".join(best[state]) for state in brute.reachable if best[state]}
            assert case.mdp.actions(survey.optimal_choices(mean)) == wanted


@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=1, max_size=6))
def test_regret_is_the_optimum_of_the_linear_program(points):
    first, second = map(list, zip(*points, strict=True))
    ones, zeros = [1] * len(points), [0] * len(points)
    best = linprog(
        [-x for x in first] + first,
        A_ub=[second + [-y for y in second]],
        b_ub=[0],
        A_eq=[ones + zeros, zeros + ones],
        b_eq=[1, 1],
    )
    found = worst_regret(list(map(fmpq, first)), list(map(fmpq, second)))
    assert float(found) == pytest.approx(-best.fun, abs=1e-9)


def test_the_methods_for_large_models_agree_with_the_dense_ones(monkeypatch):
    def answers():
        case = Case(example("frozenlake"))
        policy, mean = random_policy(Random(0), case.mdp), case.means["goal"]
        values = case.mdp.values(policy, mean)
        rows = values, case.mdp.advantages(mean, values), case.mdp.q(mean, values), case.mdp.occupancy(policy)
        return list(map(list, rows)), case.mdp.returns(policy, mean), case.survey.range(mean)

    dense = answers()
    monkeypatch.setattr(tabular, "SMALL", 0)
    assert answers() == dense


@pytest.mark.parametrize("discount", ["1/2", "9999/10000"])
def test_enclosed_advantages_give_the_slopes_that_every_deviation_shows(discount):
    case = Case(example("gridworld", size=7, discount=discount))
    mdp, mean, zero = case.mdp, case.means["terrain"], [fmpq(0)] * len(case.choices)
    shaped = [mdp.advantages(r, random_potential(Random(0), mdp)) for r in (mean, zero)]
    nudged = [plus(mean, unit(len(mean), 5), fmpq(1, 10**k)) for k in (1, 14, 30, 200)]
    means = [mean, *shaped, *nudged, zero, times(fmpq(-3, 7), mean), times(fmpq(3**200, 2**317), mean)]
    listed, sample = Deviations(mdp), Sample(mdp)
    assert mdp.large and list(map(sample.trivial, means)) == list(map(listed.trivial, means))
    for pair in (pair for other in means for pair in permutations([mean, other])):
        assert sample.slope(*pair) == listed.slope(*pair)


@pytest.mark.parametrize("seed", range(10))
def test_the_return_of_a_lasso_is_the_limit_of_its_partial_sums(seed):
    random = Random(seed)
    mdp = random_mdp(random, 3, 2)
    lasso, reward = random_lasso(random, mdp, 0), small_numbers(random, mdp.triples)
    steps = lasso.stem + lasso.loop * 2000
    assert [mdp.owner[choice] for choice, _ in steps] == [0] + [end for _, end in steps[:-1]]
    partial = sum(float(mdp.gamma) ** t * float(reward[k * 3 + end]) for t, (k, end) in enumerate(steps))
    assert float(trajectory_returns([lasso.weights(mdp)], reward)[0]) == pytest.approx(partial, abs=1e-5)


def test_symbols_are_independent():
    generic = Generic(2, 2)
    assert len(generic.parameters) == 1 + 4 + 1 + 2 + 8 + 2
    assert len({*generic.reward, *generic.policy, *generic.potential}) == 14
    assert same_span(generic.mdp.redistributions, kernel(_mean_forms(generic.mdp), 8))


def _mean_forms(mdp):
    return [mdp.spread([int(k == choice) for k in range(4)]) for choice in range(4)]


@pytest.mark.parametrize("model", [soft.BOLTZMANN, soft.MCE], ids=lambda model: model.name)
def test_value_iteration_finds_the_policy_that_a_reward_was_made_for(model):
    random = Random(0)
    mdp = replace(random_mdp(random, 3, 3), gamma=fmpq(1, 2))
    wanted = random_policy(random, mdp, positive=True)
    mean = list(map(float, model.reward(mdp, model.q(mdp, wanted, random_potential(random, mdp)))))
    heat, values = float(model.temperature), [0.0] * 3
    for _ in range(60):
        q = [
            r + sum(float(p) * values[t] for t, p in row.items()) / 2
            for r, row in zip(mean, mdp.tau, strict=True)
        ]
        powers = [[mpmath.exp(q[k] / heat) for k in own] for own in mdp.choices]
        values = [heat * mpmath.log((sum if model.entropy else max)(own)) for own in powers]
    assert [float(x / sum(own)) for own in powers for x in own] == pytest.approx(list(map(float, wanted)))

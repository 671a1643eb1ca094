import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.solving import substitution, systems
from exactirl.mdp.solving import induction, optimality, paths
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.greedy import Guesser
from exactirl.mdp.solving.induction import Induction
from tests import strategies
from tests.benchmarks.families import FAMILIES
from tests.brute import Brute


@given(strategies.models())
def test_solve_agrees_with_enumerating_the_policies(data):
    brute, model = Brute(data), exactirl.load(data)
    solution, best = exactirl.solve(model, "R2"), brute.optimal_values("R2")
    assert solution.values == best
    assert solution.optimal_actions == exactirl.optimal_actions(model, "R2") == brute.optimal_actions("R2")
    assert solution.expected_return == max(brute.returns("R2", policy) for policy in brute.deterministic)
    for s, a in brute.choices:
        assert solution.q[s][a] == brute.q("R2", best, s, a) == solution.advantages[s][a] + best[s]


@given(st.data())
def test_evaluation_agrees_with_the_definitions(draw):
    data = draw.draw(strategies.models())
    brute, policy = Brute(data), draw.draw(strategies.policies(data))
    found = exactirl.evaluate(exactirl.load(data), policy, "R1")
    assert found.values == brute.values("R1", policy)
    assert found.expected_return == brute.returns("R1", policy)
    spread = [found.occupancy[s][a] * brute.tau[s][a].get(t, 0) for s, a, t in brute.triples]
    assert spread == brute.occupancy(policy)


@given(strategies.models(states=5))
def test_the_route_for_large_models_agrees_on_small_ones(data):
    brute, model = Brute(data), exactirl.load(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimality, "SMALL", 0)
        patch.setattr(Induction, "of", lambda *_: None)
        solution = exactirl.solve(model, "R2")
        assert solution.values == brute.optimal_values("R2")
        assert (
            solution.optimal_actions == exactirl.optimal_actions(model, "R2") == brute.optimal_actions("R2")
        )


@given(strategies.shaped_models(acyclic=True))
def test_backward_induction_alone_solves_an_acyclic_model(data):
    brute, model = Brute(data), exactirl.load(data)
    solution = exactirl.solve(model)
    assert "process" not in vars(model)
    assert solution.values == brute.optimal_values("R")
    assert solution.optimal_actions == exactirl.optimal_actions(model) == brute.optimal_actions("R")


@given(strategies.shaped_models(acyclic=True, deterministic=True), st.sampled_from([0, 8, 6000]))
def test_the_best_paths_of_a_deterministic_acyclic_model_agree_with_enumeration(data, longest):
    brute, model = Brute(data), exactirl.load(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paths, "_LONGEST", longest)
        solution, actions = exactirl.solve(model), exactirl.optimal_actions(model)
    assert solution.values == brute.optimal_values("R")
    assert solution.optimal_actions == actions == brute.optimal_actions("R")


@given(strategies.shaped_models(acyclic=False), st.sampled_from([0, 128]))
def test_models_with_one_successor_agree_with_enumeration(data, small):
    brute, model = Brute(data), exactirl.load(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimality, "SMALL", small)
        patch.setattr(systems, "SMALL", small)
        solution = exactirl.solve(model)
    assert solution.values == brute.optimal_values("R")
    assert solution.optimal_actions == brute.optimal_actions("R")


@given(strategies.shaped_models(acyclic=False))
def test_the_guess_by_doubling_is_near_the_values(data):
    model = exactirl.load(data | {"discount": "9/10"})
    guess = Guesser(model.process).values(np.ldexp(*model.expected().floats()))
    assert guess == pytest.approx([float(v) for v in exactirl.solve(model).values.vector], abs=1e-9)


def assert_solves_bellman(model, reward):
    """V* is the only solution of the Bellman equation; check it with Fractions."""
    solution, paid = exactirl.solve(model, reward), model.reward(reward)
    values, actions = dict(solution.values), exactirl.optimal_actions(model, reward)
    for s in model.states:
        q = {
            a: sum(
                p * (paid(s, a, t) + model.discount * values[t]) for t, p in model.successors(s, a).items()
            )
            for a in model.actions(s)
        }
        assert values[s] == max(q.values(), default=0)
        assert actions[s] == solution.optimal_actions[s] == [a for a in q if q[a] == values[s]]


@pytest.mark.parametrize("discount", ["19/20", "9999/10000", "1/1000", 1 - Fraction(1, 10**30)])
@pytest.mark.parametrize(
    ("name", "options", "reward"),
    [
        ("gridworld", {"size": 12}, "goal"),
        ("gridworld", {"size": 12, "slip": 0}, "shaped"),
        ("gridworld", {"size": 4, "width": 18}, "terrain"),
        ("random", {"states": 70, "actions": 2}, "first"),
        ("torus", {"size": 9}, "R2"),
    ],
)
def test_sparse_models_solve_the_bellman_equation(name, options, reward, discount):
    assert_solves_bellman(exactirl.example(name, discount=discount, **options), reward)


def ring(size, chance, reward):
    """Two actions step round a ring, or stay."""
    transitions = {
        s: {
            "a": {(s + 1) % size: chance(s), s: 1 - chance(s)},
            "b": {(s + 3) % size: "1/2", (s - 1) % size: "1/2"},
        }
        for s in range(size)
    }
    rewards = {"r": {s: {"a": reward(s), "b": 1} for s in range(size)}}
    return exactirl.load({"discount": "9/10", "transitions": transitions, "rewards": rewards})


@pytest.mark.parametrize("longest", [0, 1 << 15])
@pytest.mark.parametrize("paid", [lambda s: Fraction(1, 7**40 + s), lambda s: s == 59, lambda s: s % 3])
def test_a_finite_horizon_with_unrelated_denominators_and_ties(paid, longest, monkeypatch):
    monkeypatch.setattr(substitution, "LONGEST", longest)
    monkeypatch.setattr(induction, "LONGEST", longest)

    def step(s):
        return {s + 1: Fraction(s + 1, 10**17 + s), min(s + 2, 60): 1 - Fraction(s + 1, 10**17 + s)}

    transitions = {s: {"a": step(s), "b": step(s), "c": {s: "1/2", 60: "1/2"}} for s in range(59)}
    rewards = {"r": {s: {"a": int(s == 59) + paid(s) * 1, "b": paid(s) * 1} for s in range(60)}}
    transitions |= {59: {"a": {60: 1}, "b": {60: 1}}, 60: {}}
    assert_solves_bellman(
        exactirl.load({"discount": "1/3", "transitions": transitions, "rewards": rewards}), "r"
    )


def test_entries_of_500_digits():
    def chance(s):
        return Fraction(10**499 + s, 3 * 10**499 + 7) if s < 3 else Fraction(1, 3)

    assert_solves_bellman(ring(70, chance, lambda s: Fraction(7**590 + s, 7**590) * (s % 3)), "r")


@pytest.mark.parametrize("digits", [17, 25])
def test_entries_born_as_floats(digits):
    random = np.random.default_rng(digits)
    chances = [
        Fraction(int(x * 10**17) * 10 ** (digits - 17) + 1, 10**digits + k)
        for k, x in enumerate(random.random(70))
    ]
    assert_solves_bellman(ring(70, chances.__getitem__, lambda s: random.random() * 2), "r")


@pytest.mark.parametrize("size", [5, 140])
def test_an_advantage_of_ten_to_the_minus_sixty_is_seen(size):
    model = ring(size, lambda s: Fraction(1, 3), lambda s: 1 + Fraction(s % 3 - 1, 10**60) * (s < 3))
    assert_solves_bellman(model, "r")
    assert exactirl.optimal_actions(model)["2"] == ["a"]


def test_a_trivial_reward_ties_everywhere_in_a_large_model():
    model = exactirl.example("gridworld", size=45)
    trivial = model.reward("shaped") - 2 * model.reward("goal")
    assert exactirl.optimal_actions(model, trivial).mask.all()
    assert exactirl.solve(model, trivial).values["0"] == Fraction(88, 10)


def test_frozen_lake_has_the_published_value_and_its_one_tie():
    solution = exactirl.solve(exactirl.load("example:frozenlake"), "goal")
    assert solution.expected_return.decimal(5) == "0.068891"
    assert {s: a for s, a in solution.optimal_actions.items() if len(a) > 1} == {"6": ["left", "right"]}


@pytest.mark.parametrize(("states", "successors"), [(5, 2), (140, 3), (60, 50)])
def test_answers_and_their_model_pickle_after_use(states, successors):
    model = exactirl.example("random", states=states, actions=2, successors=successors)
    found = exactirl.evaluate(model, "uniform", "shaped")
    for answer in found, exactirl.solve(model, "first"), exactirl.compare(model, "first", "second"):
        text = str(answer)
        assert str(pickle.loads(pickle.dumps(answer))) == text
    assert pickle.loads(pickle.dumps(model)) == model


def test_long_values_are_written_in_lowest_terms():
    solution = exactirl.solve(exactirl.example("gridworld", size=20), "terrain")
    assert solution.to_json()["values"] == {state: str(value) for state, value in solution.values.items()}


def test_values_print_as_a_dictionary_that_stops_early_only_if_it_is_huge():
    values = exactirl.solve(exactirl.example("frozenlake"), "goal").values
    assert repr(values) == repr(dict(values))
    values = exactirl.solve(exactirl.example("gridworld", size=20), "terrain").values
    whole, (start, _, end) = repr(dict(values)), repr(values).partition("… and ")
    assert whole.startswith(start) and len(start) < len(whole) / 2
    assert end == f"{400 - start.count(': ')} more}}"
    with exactirl.showing():
        assert repr(values) == whole


@pytest.mark.parametrize("family", ["dense", "17 digits", "acyclic", "discount 0.9999"])
def test_visits_are_approached_with_an_exact_and_shrinking_residual(family):
    model = FAMILIES[family](100)
    chain, initial = Chain.uniform(model.process), model.initial[model.layout.live]
    near, before = systems.Approximation(chain.system.T, initial), initial.bound()
    for _ in range(2):
        assert not near.exact and near.residual.bound() < before / 2**20
        assert near.residual == initial - chain.system.matrix.T @ near.solution
        before = near.residual.bound()
        near.refine()

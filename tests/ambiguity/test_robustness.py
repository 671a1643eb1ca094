"""Verdicts and distances, against the definitions: dense linear algebra, and policies solved in mpmath."""

from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls

import exactirl
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.robustness.agreement import behave_alike
from exactirl.ambiguity.robustness.distance_range import Unseen, to_affine_space
from exactirl.ambiguity.robustness.learnt import learnable
from exactirl.ambiguity.robustness.misspecification import Misspecification
from exactirl.ambiguity.robustness.real_rewards import RealReward
from exactirl.ambiguity.robustness.verdict import robustness
from exactirl.errors import InputError, Undecided
from exactirl.mdp.examples import example
from exactirl.mdp.reward import Reward
from tests import strategies
from tests.ambiguity.dense import bandit, kernel
from tests.benchmarks.families import FAMILIES
from tests.brute import Brute, dot
from tests.soft import behave, close, mp, tabled

KINDS = st.sampled_from(
    [("optimal", 1), ("boltzmann", 1), ("boltzmann", 2), ("mce", 1), ("mce", Fraction(1, 2))]
)
DISCOUNTS = st.sampled_from([Fraction(1, 2), Fraction(9, 10), Fraction(1, 3)])


@st.composite
def variants(draw, data):
    """The same environment, or one with another discount or a changed row."""
    transitions = {s: dict(row) for s, row in data["transitions"].items()}
    if draw(st.sampled_from([False, False, True])):
        state, action = draw(st.sampled_from(Brute(data).choices))
        transitions[state][action] = draw(strategies.distributions(list(transitions)))
    return data | {"transitions": transitions, "discount": draw(st.just(data["discount"]) | DISCOUNTS)}


@st.composite
def cases(draw):
    actual = draw(strategies.dynamics(3)) | {"discount": draw(DISCOUNTS)}
    assumed = draw(variants(actual))
    judge = draw(st.sampled_from([actual, actual, assumed]) | variants(actual))
    f = draw(KINDS)
    return Case((assumed, *f), (actual, *draw(st.just(f) | KINDS)), judge)


class Case:
    """f and g are (data, kind, parameter)."""

    def __init__(self, f, g, judge):
        self.f, self.g, self.judge = f, g, Brute(judge)

    def __repr__(self):
        return f"Case({self.f}, {self.g}, {self.judge.data})"

    def ask(self, function, *reward, **options):
        def spelt(kind, parameter):
            return (
                kind + {"optimal": "", "boltzmann": f",beta={parameter}", "mce": f",alpha={parameter}"}[kind]
            )

        believed, actual, judge = map(exactirl.load, (self.f[0], self.g[0], self.judge.data))
        kinds = spelt(*self.f[1:]), spelt(*self.g[1:])
        return function(actual, *reward, *kinds, assumed_model=believed, judged_in=judge, **options)

    def seen(self, agent, table):
        """An agent's policy as f reads it."""
        policy = behave(agent[0], table, *agent[1:])
        if self.f[1] != "optimal":
            return policy
        return {s: {a: int(p > 0) for a, p in row.items()} for s, row in policy.items()}

    def table(self, vector):
        values = dict(zip(self.judge.triples, vector, strict=True))
        return strategies.tabulated(self.judge.data, lambda *triple: values[triple])

    def neutral(self, agent):
        """A basis of the rewards under which all policies tie from every state."""
        brute = Brute(agent[0] | {"initial": dict.fromkeys(self.judge.states, 1)})
        return kernel(brute.directions, len(brute.triples))

    def member(self, agent, policy, random):
        """A random reward that explains a policy as f reads it, or None."""
        if agent[1] != "optimal" and not all(p for row in policy.values() for p in row.values()):
            return None

        def paid(s, a):
            if agent[1] == "optimal":
                return 0 if policy[s][a] else -random.choice([1, 5, 100])
            chance = policy[s][a] / (max(policy[s].values()) if agent[1] == "boltzmann" else 1)
            return Fraction(int(mp.nint(mp.log(chance) * 10**45)), 10**45) * Fraction(agent[2]) ** (
                1 if agent[1] == "mce" else -1
            )

        base, basis = {choice: paid(*choice) for choice in self.judge.choices}, self.neutral(agent)
        size = random.choice([0, 1, 30])
        weights = [size * random.randint(-3, 3) for _ in basis]
        return self.table(
            base[s, a] + dot(weights, [row[k] for row in basis])
            for k, (s, a, _) in enumerate(self.judge.triples)
        )

    def canonical(self, table):
        return np.array(self.judge.canonical(table), dtype=float)

    def distance(self, first, second):
        units = [
            x / norm if (norm := np.linalg.norm(x)) > 1e-30 else 0 * x
            for x in map(self.canonical, (first, second))
        ]
        return np.linalg.norm(units[0] - units[1]) / 2

    def optima(self, table):
        brute = self.judge
        best = brute.optimal_values(table)
        return [
            (s, a)
            for s, a in brute.choices
            if s in brute.reachable and best[s] - brute.q(table, best, s, a) < 1e-30
        ]

    def rewards(self, random):
        yield self.table([0] * len(self.judge.triples))
        for _ in range(3):
            yield self.table([random.randint(-2, 2) for _ in self.judge.triples])
        for agent in (self.f, self.g):
            basis = self.neutral(agent)
            weights = [random.randint(-99, 99) for _ in basis]
            yield self.table(dot(weights, column) for column in zip(*basis, strict=True))


@settings(max_examples=24)
@given(
    cases(), st.sampled_from(["order", "optimal-policy", Fraction(1, 4), Fraction(3, 5), Fraction(99, 100)])
)
def test_each_condition_against_the_definition(case, measure):
    result = case.ask(robustness, **{"criterion" if isinstance(measure, str) else "epsilon": measure})
    random, (one, image, three, distinct) = Random(0), result.conditions

    def near(first, second):
        if measure == "optimal-policy":
            return case.optima(first) == case.optima(second)
        return case.distance(first, second) <= (0 if measure == "order" else measure) + 1e-9

    for condition, other in ((one, case.g), (three, case.f)):
        assert condition.holds is not None or not isinstance(measure, str)
        if condition.holds is False:
            witness = condition.witness
            first, second = (
                tabled(case.f[0], reward.rounded(60)) for reward in (witness.first, witness.second)
            )
            assert close(case.seen(case.f, first), case.seen(other, second))
            assert not near(first, second)
            assert float(witness.distance) == pytest.approx(case.distance(first, second), abs=1e-7)
        for truth in case.rewards(random) if condition.holds else ():
            learnt = case.member(case.f, case.seen(other, truth), random)
            assert learnt is None or near(learnt, truth)
    if not image.holds:
        assert case.member(case.f, case.seen(case.g, tabled(case.f[0], image.reward)), random) is None
    pairs = [(case.seen(case.f, truth), case.seen(case.g, truth)) for truth in case.rewards(random)]
    penalty = case.table(-(a != "a0") for _, a, _ in case.judge.triples)
    pairs.append((case.seen(case.f, penalty), case.seen(case.g, penalty)))
    assert distinct.holds == (not all(close(*pair) for pair in pairs))
    if distinct.holds:
        telling = tabled(case.f[0], distinct.reward)
        assert not close(case.seen(case.f, telling), case.seen(case.g, telling))
    assert not image.holds or all(case.member(case.f, seen, random) for _, seen in pairs[-2:])
    assert str(result) and result.to_json() and result.explain().render()


@settings(max_examples=30)
@given(st.data(), cases())
def test_least_and_greatest_distance_against_dense_projection(draw, case):
    truth, random = draw.draw(strategies.rewards(case.g[0])), Random(1)
    result, seen = case.ask(learnable, truth), case.seen(case.g, truth)
    assert str(result) and result.to_json() and result.explain().render()
    if case.member(case.f, seen, random) is None:
        assert (result.rewards.shape, result.least) == ("empty", None)
        return
    named = tabled(case.f[0], result.representative.rounded(60))
    assert close(case.seen(case.f, named), seen)
    assert float(result.distance) == pytest.approx(case.distance(named, truth), abs=1e-7)
    least, greatest = float(result.least), float(result.greatest)
    for _ in range(4):
        assert least - 1e-7 <= case.distance(case.member(case.f, seen, random), truth) <= greatest + 1e-7

    rays = [case.table(sign * x for x in row) for row in case.neutral(case.f) for sign in (1, -1)]
    if case.f[1] == "optimal":
        rays += [
            case.table(-((s, a) == choice) for s, a, _ in case.judge.triples)
            for choice in result.rewards.penalised
        ]
    else:
        rays.append(named)
    cone, target = (
        [x / norm for x in map(case.canonical, rays) if (norm := np.linalg.norm(x)) > 1e-30],
        case.canonical(truth),
    )
    if cone and target.any():
        for sign, found in ((1, least), (-1, greatest)):
            unit = sign * target / np.linalg.norm(target)
            fitted = nnls(np.array(cone).T, unit)[0] @ cone
            cosine = np.linalg.norm(fitted) if np.linalg.norm(fitted) > 1e-7 else max(cone @ unit)
            expected = np.sqrt(max(1 - sign * cosine, 0) / 2)
            assert found == pytest.approx(expected, abs=1e-6) or (found == 0.5 < expected and sign == 1)


def failing(*arguments, **options):
    return [condition.number for condition in robustness(*arguments, **options).failures]


def test_the_theorems_on_the_detour():
    model = example("detour")
    assert robustness(model, "boltzmann", "boltzmann,beta=5")  # Theorem 57
    assert robustness(model, "mce,alpha=2", "mce", epsilon=0)  # Theorem 59
    assert failing(model, "optimal", "boltzmann", criterion="optimal-policy") == [1]  # Theorem 58
    assert failing(model, "boltzmann", "optimal") == [2]
    for kind, where in product(
        ("optimal", "boltzmann", "mce"), ("actual", "assumed", model.with_discount("1/3"))
    ):
        assert 1 in failing(
            model, kind, assumed_discount="0.500001", judged_in=where, epsilon="0.999999"
        )  # Theorem 74


def test_degenerate_models_leave_nothing_misspecified():
    assert failing(bandit(1), "optimal", "mce") == [4]
    assert failing(bandit(2), "optimal", assumed_discount="0.9") == [4]
    assert failing(bandit(3), "optimal", assumed_discount="0.9") == [1, 3, 4]
    assert failing(bandit(3), "boltzmann,beta=2", "mce,alpha=1/2") == [4]
    assert failing(bandit(3), "boltzmann,beta=2", "mce", assumed_discount="0.1") == []


@pytest.mark.parametrize("discount", ["1/10", "1/2"])
def test_the_bound_between_boltzmann_and_mce_covers_every_reward_tried(discount):
    model, random = example("detour").with_discount(discount), Random(2)
    result = robustness(model, "mce", "boltzmann", epsilon="1/2")
    assert result.robust
    for size in (10, 100, 10**4) * 8:
        truth = {
            s: {a: Fraction(random.choice([0, 3, -10, 40]), size) for a in model.actions(s)}
            for s in model.states
        }
        assert float(learnable(model, truth, "mce", "boltzmann").distance) <= float(
            result.conditions[0].bounds[1]
        )


def test_an_open_question_is_undecided():
    result = robustness(example("detour"), "boltzmann", "mce", epsilon="0.118")
    assert (result.robust, result.exit_status) == (None, 3)
    with pytest.raises(Undecided):
        bool(result)


@pytest.mark.parametrize("kinds", list(product(("optimal", "boltzmann", "mce"), repeat=2)))
def test_a_false_witness_is_caught(kinds):
    model = example("detour")
    setting = robustness(model, *kinds).setting
    rewards = RealReward.of(None, model.reward("R1")), RealReward.of(None, -model.reward("R1"))
    assert behave_alike(setting.assumed, setting.actual, *rewards) is False


def test_mce_policies_that_agree_to_many_digits_are_not_called_equal():
    model = example("detour")
    result = robustness(model, "mce", "boltzmann")
    f, g, witness = result.setting.assumed, result.setting.actual, result.conditions[0].witness
    assert behave_alike(f, g, witness.first, witness.second) is True
    nudged = RealReward.of(witness.first.base, model.reward("R1") / 10**60)
    assert behave_alike(f, g, nudged, witness.second) is None
    first, second = (RealReward.of(None, model.reward("R1") * x) for x in (1, 1 + Fraction(1, 10**60)))
    assert behave_alike(f, f, first, second) is False


@pytest.mark.parametrize("kinds", list(product(("optimal", "boltzmann", "mce"), repeat=2)))
def test_a_model_that_ends_at_once(kinds):
    transitions = {"s": {"a": {"s": 1}, "b": {"end": 1}}, "end": {}}
    model = exactirl.load({"discount": "1/2", "initial": "end", "transitions": transitions})
    result = robustness(model, *kinds, assumed_discount="1/3")
    assert result.conditions[0].holds and result.explain().checks
    learnt = learnable(model, {"s": 1}, *kinds, assumed_discount="1/3")
    assert learnt.greatest == (0 if learnt.rewards else None)


def test_a_class_of_irrational_rewards_may_hold_a_trivial_one():
    # The entropy bonus of s is a constant less a reward in t, whose transitions the learner has wrong.
    def model(after):
        choice = {"stay": {"s": 1}, "go": {"t": 1}}
        return exactirl.load({"discount": "1/2", "transitions": {"s": choice, "t": {"on": {after: 1}}}})

    learnt = learnable(model("s"), {}, "mce", "optimal", assumed_model=model("t"))
    assert (learnt.least, learnt.distance, learnt.greatest) == (0, Fraction(1, 2), Fraction(1, 2))


def test_a_right_model_judged_elsewhere_can_learn_the_truth_or_its_opposite():
    model = example("detour")
    learnt = learnable(model, "R1", "mce", judged_in=model.with_discount("1/3"))
    assert (learnt.least, learnt.greatest) == (0, 1)
    assert "R1" in learnt.rewards
    lake = example("frozenlake")
    assert learnable(lake, "goal", "mce", judged_in=lake.with_discount("1/3")).least == 0


def test_refusals():
    with pytest.raises(InputError, match="action number 3 of state 's'"):
        robustness(bandit(2), assumed_model=bandit(3))
    with pytest.raises(InputError, match="--set"):
        robustness(
            exactirl.load(
                {"parameters": {"g": "(0, 1)"}, "discount": "g", "transitions": {"s": {"a": {"s": 1}}}}
            )
        )
    with pytest.raises(InputError, match=r"assumed discount: .* between 0 and 1$"):
        robustness(bandit(2), assumed_discount=1)
    with pytest.raises(InputError, match="epsilon"):
        robustness(bandit(2), epsilon=-1)


def test_tables_from_the_command_line(cli, tmp_path):
    path = tmp_path / "tables.yaml"
    path.write_text("f: {a: x, b: y}\ng: {a: y, b: y}\npartition: {a: 1, b: 2}\ndistance: {a: {b: 0.25}}\n")
    assert cli("robustness", "--tables", path, "--json").json["failures"][0]["rewards"] == ["b", "a"]
    assert cli("robustness", "--tables", path, "--epsilon", "1/4", "--json").json["robust"]
    assert not cli("robustness", "--tables", path, "--epsilon", "1/5", "--json").json["robust"]
    for text, message in (
        ("[1]", "expected a table"),
        ("f: {a: [1]}", "one word"),
        ("f: {a: x}\nh: 1", "unknown key"),
    ):
        path.write_text(text)
        run = cli("robustness", "--tables", path)
        assert (run.status, message in run.err) == (2, True)


@pytest.mark.parametrize("kind", ["boltzmann", "mce"])
@pytest.mark.parametrize("epsilon", [0, Fraction(9, 10), 1 - Fraction(1, 10**20)])
def test_a_large_model_gets_a_witness_no_longer_than_epsilon_needs(kind, epsilon):
    model = exactirl.example("gridworld", size=12)
    witness = robustness(model, kind, assumed_discount="1/2", epsilon=epsilon).conditions[0].witness
    first, second = witness.first.rounded(40), witness.second.rounded(40)
    assert exactirl.distance(model, first, second) > epsilon
    assert all(len(str(value)) < 120 for value, _ in second.terms())


def test_rough_steps_end_at_the_exact_projection_on_a_cone(monkeypatch):
    model = exactirl.example("gridworld", size=8)
    rough = learnable(model, "terrain", "optimal").extremes
    monkeypatch.setattr("exactirl.ambiguity.robustness.distance_range.SMALL", 64)
    assert learnable(model, "terrain", "optimal").extremes.against == rough.against > 0


def test_the_furthest_member_is_an_edge_if_none_makes_an_obtuse_angle():
    model = exactirl.example("gridworld", size=4)
    learnt = learnable(model, "goal", "optimal")
    edges = (exactirl.distance(model, "goal", {s: {a: -1}}).value for s, a in learnt.rewards.penalised)
    assert (learnt.extremes.against, learnt.greatest) == (0, max(edges))


@pytest.mark.parametrize("family", ["banded", "acyclic", "dense", "deterministic", "slippery grid"])
@pytest.mark.parametrize("actual", ["boltzmann", "boltzmann,beta=3"])
def test_the_digits_of_a_large_class_are_those_of_its_exact_distances(family, actual, monkeypatch):
    model = FAMILIES[family](58)
    found = learnable(model, "reward", "boltzmann", actual, assumed_discount="1/2")
    digits = [number.decimal(40) for number in (found.least, found.greatest)]
    assert found.extremes.exactly.cache_info().misses == 0
    monkeypatch.setattr("exactirl.ambiguity.robustness.distance_range.SMALL", 1000)
    exact = learnable(model, "reward", "boltzmann", actual, assumed_discount="1/2")
    assert digits == [number.decimal(40) for number in (exact.least, exact.greatest)]
    assert found.to_json() == exact.to_json()


@pytest.mark.parametrize("seed", range(3))
def test_digits_hold_for_a_point_that_is_not_the_truth(seed):
    model, random = FAMILIES["banded"](52), np.random.default_rng(seed)
    unseen = Unseen(Misspecification.of(model, "boltzmann", None, None, "1/2", "actual").assumed)
    truth, offset = (Vector.integers(random.integers(-9, 9, model.layout.size)) for _ in range(2))
    point = RealReward.of(None, Reward.of(model.layout, offset))
    found = to_affine_space(unseen, truth[model.reachable.choices], point)
    digits = found.least.decimal(40), found.greatest.decimal(40)
    assert digits == (found.exactly().least.decimal(40), found.exactly().greatest.decimal(40))

"""≡_Ω against the definitions: every no is re-checked, and every yes is tried under many τ."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise, product
from random import Random

import pytest

import exactirl
from exactirl.rewards.all_dynamics.verdict import order_under_all_dynamics, paying_on
from tests.brute import Brute
from tests.strategies import tabulated

HALF = Fraction(1, 2)


def skeleton(actions, starts=("s0",), discount=HALF):
    """States with these numbers of actions, all of which lead to s0."""
    transitions = {f"s{k}": {f"a{j}": {"s0": 1} for j in range(count)} for k, count in enumerate(actions)}
    return {
        "discount": discount,
        "initial": dict.fromkeys(starts, Fraction(1, len(starts))),
        "transitions": transitions,
    }


def paying(data, first, second):
    """The data with two rewards, each a mapping from (state, action, next state)."""
    tables = (tabulated(data, lambda *triple, paid=paid: paid.get(triple, 0)) for paid in (first, second))
    return data | {"rewards": dict(zip(("R1", "R2"), tables, strict=True))}


def decided(data):
    return order_under_all_dynamics(exactirl.load(data), "R1", "R2")


def fractions(table):
    return {key: fractions(x) if isinstance(x, dict) else Fraction(x) for key, x in table.items()}


def check_no(data, answer):
    brute = Brute(data | {"transitions": fractions(answer["transitions"])})
    assert all(
        sum(row.values()) == 1 and min(row.values()) > 0 for s in brute.tau.values() for row in s.values()
    )
    one, two = map(fractions, answer["policies"])
    gaps = [brute.returns(reward, one) - brute.returns(reward, two) for reward in ("R1", "R2")]
    assert len({(gap > 0) - (gap < 0) for gap in gaps}) == 2


def check_yes(data, random, trials):
    states = list(data["transitions"])

    def row():
        weights = Counter(random.choices(states, k=random.choice([1, 1, 1, 2, 3])))
        return {state: Fraction(weight, weights.total()) for state, weight in weights.items()}

    for _ in range(trials):
        tau = {s: {a: row() for a in actions} for s, actions in data["transitions"].items()}
        assert Brute(data | {"transitions": tau}).same_order("R1", "R2"), (data, tau)


def drawn(random):
    """Shaped rewards that are proportional, live on one choice, favour one action, or are sparse."""
    shapes = (
        [2],
        [3],
        [2, 0],
        [2, 1],
        [1, 2],
        [1, 2, 0],
        [2, 2],
        [1, 3],
        [1, 3, 0],
        [1, 1, 2],
        [1, 1],
        [2, 0, 2],
    )
    shape = random.choice(shapes)
    starts = random.choice([["s0"], ["s0"], sorted({"s0", f"s{len(shape) - 1}"}), [f"s{len(shape) - 1}"]])
    data = skeleton(shape, starts, random.choice([HALF, Fraction(9, 10)]))
    triples, kind = Brute(data).triples, random.choice(["scaled", "choice", "choice", "favoured", "sparse"])
    chosen, values = (
        random.choice(triples)[:2],
        random.choice([[0, 1, 2], [0, -1, -3], [1, 2], [-1, 0, 1, 2]]),
    )

    def bare():
        paid = {
            triple: random.choice(values) for triple in triples if triple[:2] == chosen and kind != "sparse"
        }
        if kind == "favoured":
            paid = {triple: 20 * size for triple, size in paid.items()}
        return paid | {random.choice(triples): random.choice(values) for _ in range(2 * (kind != "choice"))}

    def shaped(paid):
        phi = {s: random.randint(-1, 1) * bool(actions) for s, actions in data["transitions"].items()}
        return {(s, a, t): paid.get((s, a, t), 0) + data["discount"] * phi[t] - phi[s] for s, a, t in triples}

    first, scale = bare(), random.choice([2, 1, 0, -1])
    second = {triple: scale * size for triple, size in first.items()} if kind == "scaled" else bare()
    return paying(data, shaped(first), shaped(second))


def test_verdicts_agree_with_the_definition():
    random, reasons = Random(1), Counter()
    for _ in range(200):
        result = decided(data := drawn(random))
        reasons[result.reason] += 1
        if result:
            check_yes(data, random, 12)
        else:
            check_no(data, result.to_json())
        if reasons[result.reason] < 6:
            assert str(result.headline().parts[0])[:20] in result.explain().render()
    assert set(reasons) == {
        "no-decision",
        "scaling-and-shaping",
        "one-choice",
        "dominant-action",
        "counterexample",
    }


def test_the_papers_example():
    first = {("s0", "a0", "s0"): 1, ("s0", "a0", "s1"): HALF}
    second = {("s0", "a0", "s0"): HALF, ("s0", "a0", "s1"): 1}
    answer = decided(paying(skeleton([2, 2]), first, second)).to_json()
    assert (answer["verdict"], answer["reason"], answer["state"], answer["action"]) == (
        "yes",
        "one-choice",
        "s0",
        "a0",
    )


@pytest.mark.parametrize(
    ("actions", "starts", "same"),
    [([1, 3], ["s0"], True), ([1, 3], ["s0", "s1"], False), ([2, 2], ["s0"], False)],
)
def test_supports_may_differ_only_where_no_decision_follows(actions, starts, same):
    first = {("s0", "a0", "s1"): 1}
    result = decided(data := paying(skeleton(actions, starts), first, first | {("s0", "a0", "s0"): 1}))
    assert bool(result) == same
    check_yes(data, Random(0), 60) if same else check_no(data, result.to_json())


def test_a_difference_that_only_a_mixture_brings_within_reach():
    data = skeleton([1, 2])
    triples = Brute(data).triples
    rewards = (dict(zip(triples, paid, strict=True)) for paid in ([0, 1, -1, 0, 1, 1], [-1, 0, 0, 1, 2, 2]))
    data = paying(data, *rewards)
    for one, two, three in product([{"s0": 1}, {"s1": 1}], repeat=3):
        tau = {"s0": {"a0": one}, "s1": {"a0": two, "a1": three}}
        assert Brute(data | {"transitions": tau}).same_order("R1", "R2")
    check_no(data, decided(data).to_json())


def formula_model(clauses):
    """Theorem C: the rewards are equivalent just when no assignment satisfies the clauses."""
    count = max(abs(literal) for clause in clauses for literal in clause)
    red, blue = [("start", "b", "x1")], [("start", "a", "c0")]
    for variable, value in product(range(1, count + 1), (1, -1)):
        falsified = [
            f"{-value * variable}@{k}" for k, clause in enumerate(clauses) if -value * variable in clause
        ]
        path = [f"x{variable}", *falsified, f"x{variable + 1}"]
        red += [(state, "a", onward) for state, onward in pairwise(path)]
    for k, clause in enumerate(clauses):
        for literal in clause:
            blue += [(f"c{k}", "a", f"{literal}@{k}"), (f"{literal}@{k}", "a", f"c{k + 1}")]
    red.append((f"x{count + 1}", "a", f"x{count + 1}"))
    blue.append((f"c{len(clauses)}", "a", f"c{len(clauses)}"))
    states = dict.fromkeys(state for state, _, _ in red + blue)
    transitions = {s: {a: {s: 1} for a in ("ab" if s == "start" else "a")} for s in states}
    second = {("start", "a", to): 1 for to in states}
    first = Counter(dict.fromkeys(second, 4))
    first.update(dict.fromkeys(red, 1))
    first.subtract(dict.fromkeys(blue, 1))
    return paying({"discount": HALF, "initial": {"start": 1}, "transitions": transitions}, first, second)


def test_the_hard_case_is_left_undecided():
    result = decided(formula_model([[1], [-1]]))
    assert (result.verdict, result.exit_status) == ("undecided", 3)
    with pytest.raises(exactirl.Undecided, match="coNP-hard"):
        bool(result)


def test_a_satisfying_assignment_is_a_separating_transition_function():
    data = formula_model([[1], [1, -2]])
    steps = {"x1": "x2", "x2": "-2@1", "-2@1": "x3", "c0": "1@0", "1@0": "c1", "c1": "1@1", "1@1": "c2"}
    tau = {s: {"a": {steps.get(s, s): 1}} for s in data["transitions"]} | {
        "start": {"a": {"c0": 1}, "b": {"x1": 1}}
    }
    assert Brute(data).same_order("R1", "R2")
    assert decided(data | {"transitions": tau}).verdict == "no"
    assert not Brute(data | {"transitions": tau}).same_order("R1", "R2")


@pytest.mark.parametrize(("bonus", "same"), [(50, True), (0, False)])
def test_one_decision_past_enumeration(bonus, same):
    data = skeleton([1] * 11 + [2])
    random, triples = Random(2), Brute(data).triples
    rewards = ({t: random.randint(-3, 3) + bonus * (t[1] == "a1") for t in triples} for _ in range(2))
    result = decided(data := paying(data, *rewards))
    assert bool(result) == same
    check_yes(data, random, 5) if same else check_no(data, result.to_json())


def test_a_large_model_has_a_sparse_counterexample_that_can_be_saved(tmp_path):
    model = exactirl.example("gridworld", size=12)
    mean = exactirl.Reward.of(model.layout, model.expected("goal"))
    assert order_under_all_dynamics(model, "goal", "shaped").scale == 2
    found = order_under_all_dynamics(model.with_rewards(mean=mean), "goal", "mean").model
    assert len(found.transitions.columns) < 2 * model.layout.size
    exactirl.save(found, tmp_path / "other.yaml")
    again = exactirl.load(tmp_path / "other.yaml")
    gaps = [
        exactirl.evaluate(again, "first", name).expected_return
        - exactirl.evaluate(again, "second", name).expected_return
        for name in ("goal", "mean")
    ]
    assert gaps[0] >= 0 >= gaps[1] and gaps[0] != gaps[1]


def test_its_place_in_the_lattice():
    found = exactirl.lattice(exactirl.example("random"))
    assert {("order-star", "order-all-dynamics"), ("order-all-dynamics", "order")} <= set(found.edges)
    assert found.node("order-all-dynamics") == ["order-all-dynamics"]
    assert {"order-star", "order"} < set(
        exactirl.lattice(exactirl.load(skeleton([3]))).node("order-all-dynamics")
    )


def test_it_need_not_fix_the_optimal_actions_of_unreachable_states():
    data = skeleton([1, 3])
    data["transitions"]["s1"]["a0"] = {"s1": 1}
    for start, refines in ("s0", False), ("s1", True):
        found = exactirl.lattice(exactirl.load(data | {"initial": start}))
        answer = found.refines("order-all-dynamics", "optimal-policy")
        assert (bool(answer), answer.witness is None) == (refines, refines)
    single = exactirl.load(skeleton([1, 2]))
    assert not any("order-all-dynamics" in node for node in exactirl.lattice(single).nodes)
    with pytest.raises(exactirl.Undecided, match="unreachable"):
        exactirl.lattice(single, ["order-all-dynamics", "optimal-policy"]).to_json()


def test_parameters_in_the_transitions_do_not_matter():
    data = paying(skeleton([2, 2]), {("s0", "a0", "s0"): 1}, {("s1", "a0", "s0"): 1}) | {
        "parameters": {"p": "(0, 1)"}
    }
    data["transitions"]["s0"]["a0"] = {"s0": "p", "s1": "1 - p"}
    check_no(data, decided(data).to_json())
    assert decided(data | {"discount": "p"}).verdict == "undecided"
    model = exactirl.load(data | {"discount": "p"})
    assert order_under_all_dynamics(model, "R1", model.reward("R1") * 3 + 1).scale == 3
    assert (
        order_under_all_dynamics(model, paying_on(model, 0, {}), paying_on(model, 0, {0: 1})).reason
        == "one-choice"
    )


def test_compare_has_the_verdict(cli, tmp_path, monkeypatch):
    first = {("s0", "a0", "s0"): 1}
    data = paying(skeleton([2, 2]), first, first | {("s0", "a0", "s1"): 1})
    exactirl.save(exactirl.load(data), path := tmp_path / "model.yaml")
    answer = cli("compare", path, "R1", "R2", "--json").json
    assert answer["same_order"] and answer["all_dynamics"]["verdict"] == "no"
    check_no(data, answer["all_dynamics"])
    assert (
        cli("compare", path, "R1", "R2", "--all-dynamics", "--save", other := tmp_path / "other.yaml").status
        == 0
    )
    assert cli("compare", other, "R1", "R2", "--json").json["all_dynamics"] == {"verdict": "no"}
    monkeypatch.setattr("exactirl.rewards.equivalence.comparison.SHOWN_EXACTLY", 1)
    large = exactirl.compare(exactirl.load(data), "R1", "R2")
    assert large.to_json()["all_dynamics"] == {"verdict": "not computed"} and "--all-dynamics" in str(large)
    assert "all_dynamics" not in vars(large) and not large.all_dynamics
    exactirl.save(exactirl.load(formula_model([[1], [-1]])), path)
    assert cli("compare", path, "R1", "R2", "--all-dynamics").status == 3

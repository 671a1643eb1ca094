from fractions import Fraction
from itertools import product

import pytest
import sympy
from flint import arb, ctx, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.mdp.symbolic.parametric import specialise
from exactirl.rewards.distances.canonical_forms import canonical_form
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.distances.matrix import distance_matrix
from exactirl.rewards.distances.metrics import Metric
from tests import strategies
from tests.brute import Brute, dot, linear_solve

NORMS = ["l1", "l2", "linf", "range"]
WEIGHTS = st.sampled_from([1, 1, 2, Fraction(1, 3)])


def ball(number):
    return number.ball() if hasattr(number, "ball") else arb(fmpq(number.numerator, number.denominator))


def canonical(brute, reward, method, policy, weights):
    """c(R) on every triple, from its definition."""
    if method == "val":
        v = brute.values(reward, policy)
        return [(brute.q(reward, v, s, a) - v[s]) * (s in brute.reachable) for s, a, _ in brute.triples]
    if weights is None:
        return brute.canonical(reward)
    # The shortest reward with the same differences of returns lies in the span of direction/weight.
    basis = [[x / w for x, w in zip(row, brute.vector(weights), strict=True)] for row in brute.directions]
    gram = [[dot(x, y) for y in basis] for x in brute.directions]
    factors = linear_solve(gram, [dot(x, brute.vector(reward)) for x in brute.directions])
    return [dot(factors, [row[k] for row in basis]) for k in range(len(brute.triples))]


def length(name, vector, weights, occupancies):
    if name == "l2":
        return (
            sum(w * abs(x) * abs(x) for w, x in zip(weights, vector, strict=True)).nonnegative_part().sqrt()
        )
    if name == "range":
        returns = [dot(eta, vector) for eta in occupancies]
        return max(j.mid() for j in returns) - min(j.mid() for j in returns)
    return sum(map(abs, vector)) if name == "l1" else max(abs(x).mid() for x in vector)


@given(strategies.models(states=3), st.sampled_from(["minimal", "occupancy", "val"]), st.data())
def test_the_family_agrees_with_its_definitions(data, method, draw):
    brute, model = Brute(data), exactirl.load(data)
    policy = draw.draw(strategies.policies(data)) if method == "val" else None
    weighted = method != "occupancy" and draw.draw(st.booleans())
    weights = strategies.tabulated(data, lambda *_: draw.draw(WEIGHTS)) if weighted else None
    forms = [canonical(brute, name, method, policy, weights) for name in ("R1", "R2")]
    found = canonical_form(model, "R1", method, policy, weights)
    assert [found.reward(*triple) for triple in brute.triples] == forms[0]
    assert found.trivial == (not any(forms[0]))
    with ctx.workprec(2000):
        w = list(map(ball, brute.vector(weights))) if weighted else [1] * len(brute.triples)
        etas = [list(map(ball, brute.occupancy(p))) for p in brute.deterministic]
        for norm, measure in product(NORMS, [*NORMS, "angle"]):
            sizes = [length("l2" if measure == "angle" else norm, list(map(ball, c)), w, etas) for c in forms]
            one, two = ([ball(x) / n if x else arb(0) for x in c] for c, n in zip(forms, sizes, strict=True))
            gap = [x - y for x, y in zip(one, two, strict=True)]
            if measure == "angle":
                expected = 2 * arb.atan2(
                    length("l2", gap, w, etas),
                    length("l2", [x + y for x, y in zip(one, two, strict=True)], w, etas),
                )
            else:
                expected = length(measure, gap, w, etas)
            uses = {method, norm, measure} & {"minimal", "l2", "angle"} and {norm, measure} != {"range"}
            d = distance(
                model, "R1", "R2", Metric(f"{method}-{norm}-{measure}", policy, weights if uses else None)
            )
            assert abs(ball(d.value).mid() - expected.mid()) < arb(10) ** -120, (norm, measure)
            assert (d == 0) == brute.same_order("R1", "R2") if norm == measure else d >= 0


def pearson(masses, one, two):
    """Return ρ·|ρ|, or None."""
    one, two = ([x - dot(masses, c) for x in c] for c in (one, two))
    own, both, other = (
        sum(map(lambda p, x, y: p * x * y, masses, u, v, strict=True))
        for u, v in [(one, one), (one, two), (two, two)]
    )
    return both * abs(both) / (own * other) if own and other else None


def epic(brute, table):
    tau, gamma = brute.tau, brute.gamma
    drawn = [s for s in tau if not tau[s]] or brute.states

    def mean(s):
        return sum(Fraction(table[s][a][t], len(tau[s]) * len(drawn)) for a in tau[s] for t in drawn)

    offset = Fraction(sum(map(mean, drawn)), len(drawn))
    return [table[s][a][t] + gamma * mean(t) - mean(s) - gamma * offset for s, a, t in brute.triples]


def dard(brute, table):
    tau, gamma = brute.tau, brute.gamma

    def actions(state, drawn_in, a):
        return [a] if set(tau[state]) == set(tau[drawn_in]) else list(tau[state]) or [None]

    def paid(s, a, t):
        return table[s][a][t] if a else 0

    def draws(s, t):
        for b, row in tau[s].items():
            for (x, p), c in product(row.items(), movers := actions(t, s, b)):
                for (y, q), d in product((tau[t][c] if c else {t: 1}).items(), payers := actions(x, s, b)):
                    if tau[x] or not tau[t]:
                        change = gamma * paid(t, c, y) - paid(s, b, x) - gamma * paid(x, d, y)
                        yield p * q / (len(movers) * len(payers)), change

    def transformed(s, a, t):
        chances, changes = zip(*draws(s, t), strict=True)
        return table[s][a][t] + dot(chances, changes) / sum(chances)

    return [transformed(s, a, t) if t in tau[s][a] else 0 for s, a, t in brute.triples]


@given(strategies.models(), st.data())
def test_epic_and_dard_agree_with_their_definitions_and_ignore_shaping(data, draw):
    brute, model = Brute(data), exactirl.load(data)
    potential = {s: draw.draw(strategies.SMALL) * bool(row) for s, row in brute.tau.items()}
    paid, live = data["rewards"]["R1"], sum(map(bool, brute.tau.values()))
    shaped = strategies.tabulated(
        data, lambda s, a, t: 3 * paid[s][a][t] + brute.gamma * potential[t] - potential[s]
    )
    for metric, transform in [
        (Metric("epic"), epic),
        (Metric("epic", coverage="transitions"), epic),
        (Metric("dard"), dard),
    ]:
        uniform = transform is epic and not metric.coverage
        masses = [
            Fraction(
                Fraction(1, len(brute.states)) if uniform else brute.tau[s][a].get(t, 0),
                live * len(brute.tau[s]),
            )
            for s, a, t in brute.triples
        ]
        expected = pearson(masses, *(transform(brute, data["rewards"][name]) for name in ("R1", "R2")))
        found = distance(model, "R1", "R2", metric)
        assert (found.undefined is not None) == (expected is None)
        if expected is not None:
            assert Fraction(str(found.value.signed_square)) == expected
            assert distance(model, shaped, "R2", metric) == found


def test_epic_and_dard_see_redistribution_and_starc_does_not():
    model = exactirl.example("slippery-torus")
    assert distance(model, "R1", "R2") == 0
    assert distance(model, "R1", "R2", "epic") > 0 and distance(model, "R1", "R2", "dard") > 0
    assert distance(model, "R1", model.reward("R1") + 7, "epic") == 0


def test_an_undefined_distance_says_why():
    model = exactirl.example("torus")
    found = distance(model.with_rewards(flat=0 * model.reward("R1") + 3), "R1", "flat", "epic")
    assert found.to_json()["exact"] is None and "'flat'" in found.undefined and "'R1'" not in found.undefined
    assert "variance is 0" in found.explain().render() and str(found) == "undefined"
    with pytest.raises(exactirl.InputError, match="variance is 0"):
        float(found)


NAMES = ["starc", "epic", "dard", *map("-".join, product(["occupancy", "val"], NORMS, [*NORMS, "angle"]))]


@pytest.mark.parametrize("name", NAMES[:3] + NAMES[3::3])
def test_the_matrix_has_every_pair_and_sympy_reads_it(name):
    model = exactirl.example("random", states=2, seed=1)
    matrix = distance_matrix(model, name)
    cells = matrix.to_json()["distances"]
    assert cells["shaped"]["first"]["exact"] == cells["second"]["second"]["exact"] == "0"
    assert matrix["second", "shaped"] == distance(model, "first", "second", name) > 0
    cell = cells["first"]["second"]
    assert abs(sympy.sympify(cell["exact"]).evalf(30) / sympy.Float(cell["decimal"], 30) - 1) < 1e-18


@given(strategies.models(states=3), st.sampled_from(NAMES))
@settings(max_examples=40)
def test_derivations_check_their_steps(data, name):
    model = exactirl.load(data)
    assert "Normalise" in distance_matrix(model, name).explain().render()
    assert "mean" in canonical_form(model, "R2", "val" if "val" in name else "minimal").explain().render()


PARAMETRIC = {
    "parameters": {"g": "(0, 1)", "p": "[0, 1]"},
    "discount": "g",
    "initial": "a",
    "transitions": {
        "a": {"stay": {"a": 1}, "go": {"a": "1 - p", "b": "p"}},
        "b": {"stay": {"b": 1}, "go": {"a": 1}},
    },
    "rewards": {"R1": {"b": 1}, "R2": {"a": {"go": 1}}},
}


@pytest.mark.parametrize("name", ["starc", "epic", "dard", "angle", "val-l2-l2", "val-l1-l1"])
def test_formulas_specialise_to_the_numbers(name):
    model, point = exactirl.load(PARAMETRIC), {"g": "2/3", "p": "1/5"}
    found = distance(model, "R1", "R2", name)
    there = sympy.sympify(found.to_json()["exact"]).subs({k: sympy.Rational(v) for k, v in point.items()})
    assert float(there) == pytest.approx(float(distance(specialise(model, point), "R1", "R2", name)))
    assert name in ("starc", "epic") or "p ≠ 0" in str(found.summary())
    assert found.explain().steps


def test_a_symbolic_canonical_form_and_refusals():
    model, point = exactirl.load(PARAMETRIC), {"g": "2/3", "p": "1/5"}
    found = canonical_form(model, "R1")
    assert (
        specialise(found.added("c"), point).reward("c")
        == canonical_form(specialise(model, point), "R1").reward
    )
    assert "p != 0" in found.to_json()["conditions"] and found.explain().checks
    undecided = model.with_rewards(R2={"a": {"go": "2*p - 1"}})
    for name in ("val-l2-l1", "val-l1-l1", "range"):
        with pytest.raises(exactirl.ExactIRLError, match="--set"):
            distance(undecided, "R1", "R2", name)


def test_each_formula_of_a_matrix_has_its_own_conditions():
    data = PARAMETRIC | {"transitions": {"a": {x: {"a": 1} for x in "xyz"}}}
    model = exactirl.load(data | {"rewards": {"R1": {"a": {"x": "p"}}, "R2": {"a": {"y": 1}}}})
    cell = distance_matrix(model, "val-l1-l2").to_json()["distances"]["R1"]["R2"]
    assert cell["conditions"][-1] == "p != 0" and cell["exact"] == str(
        distance(specialise(model, {"p": 1}), "R1", "R2", "val-l1-l2")
    )


def test_a_saved_canonical_form_is_at_distance_0(cli, tmp_path):
    path = tmp_path / "lake.yaml"
    table = cli("canonical", "example:frozenlake", "--reward", "goal", "--save", path, "--json").json[
        "reward"
    ]
    model = exactirl.load(path)
    assert (
        model.reward(table)
        == model.reward("goal-canonical")
        == canonical_form(model, "goal-canonical").reward
    )
    assert cli("distance", path, "--json").json["distances"]["shaped"]["goal-canonical"]["exact"] == "0"
    again = cli("canonical", path, "--reward", "goal", "--save", path)
    assert again.status == 2 and "already has" in again.err


@pytest.mark.parametrize(
    "words, cause",
    [
        ("R1", "name two rewards"),
        ("R1 R2 --metric epik", "did you mean 'epic'"),
        ("R1 R2 --metric val-l3-l2", "unknown norm 'l3'"),
        ("R1 R2 --policy uniform", "belongs to VAL"),
        ("R1 R2 --metric val-l1-l1 --weights R1", "does not use"),
        ("R1 R2 --weights R1", "must be positive, but ('0', 'left', '2') has -1"),
        ("R1 R2 --metric dard --coverage uniform", "only 'epic'"),
        ("R1 R2 --metric epic --coverage all", "unknown coverage"),
    ],
)
def test_bad_options_name_their_cause(cli, words, cause):
    refused = cli("distance", "example:torus", *words.split())
    assert refused.status == 2 and cause in refused.err


@given(strategies.models())
def test_dard_ignores_the_order_of_actions_and_the_size_of_its_blocks(data):
    rows = {s: dict(reversed(row.items())) if s == "s1" else row for s, row in data["transitions"].items()}
    expected = distance(exactirl.load(data), "R1", "R2", "dard").value
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("exactirl.rewards.distances.pearson._TERMS", 5)
        assert distance(exactirl.load(data | {"transitions": rows}), "R1", "R2", "dard").value == expected

from dataclasses import replace

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.vectors import Vector
from exactirl.derivations.document import FORMATS, showing
from exactirl.derivations.statements import Chain
from exactirl.errors import CheckFailed
from exactirl.mdp.layout import ByState
from exactirl.rewards.distances.starc_explanations import explain_starc
from exactirl.rewards.pair import Pair
from tests import strategies
from tests.derivations.reader import NAMES, needs_latex, typeset

WALK = {
    "discount": "9/10",
    "initial": "start",
    "transitions": {
        "start": {"walk": {"start": "1/2", "goal": "1/2"}, "jump": {"goal": "9/10", "pit": "1/10"}},
        "goal": {"rest": {"goal": 1}, "stay": {"goal": 1}},
        "pit": {},
    },
    "rewards": {
        "designed": {"goal": {"stay": 1}, "start": {"walk": "-1/10", "jump": {"pit": -5}}},
        "timid": {"goal": {"stay": 1}, "start": {"jump": -3}},
        "bold": {"goal": {"stay": 1}, "start": {"walk": -1, "jump": {"pit": -10}}},
    },
}


def results(model, first, second):
    return [
        exactirl.solve(model, first),
        exactirl.evaluate(model, "uniform", first),
        exactirl.compare(model, first, second),
        exactirl.distance(model, first, second),
    ]


def stated(derivation):
    """What the derivation says each left side comes to."""
    chains = (c for step in derivation.steps for c in step.statements if isinstance(c, Chain))
    return {str(c.parts[0]): c.parts[0].value for c in chains if c.checks}


def test_the_bellman_system_is_the_one_written_by_hand():
    text = exactirl.solve(exactirl.load(WALK), "designed").explain().render()
    assert "V^π(start) = −1/10 + (9/10)·((1/2)·V^π(start) + (1/2)·V^π(goal))" in text
    assert "Q^π(goal, stay) = r(goal, stay) + γV^π(goal) = 1 + (9/10)·0 = 1 > V^π(goal)" in text
    assert "J* = Σₛ μ₀(s)·V*(s) = V*(start) = 8" in text


@settings(max_examples=50)
@given(strategies.models(), st.sampled_from(FORMATS))
def test_every_answer_is_derived_with_its_own_numbers(data, format):
    solution, evaluation, comparison, _ = answers = results(exactirl.load(data), "R1", "R2")
    derivations = [answer.explain() for answer in answers]
    for derivation in derivations:
        assert derivation.checks and all(step.reason and step.reference for step in derivation.steps)
        assert "checked exactly" in derivation.render(format)
    assert str(stated(derivations[0])["J*"]) == str(solution.expected_return)
    assert str(stated(derivations[1])["J(π)"]) == str(evaluation.expected_return)
    if not comparison.same_order:
        found = stated(derivations[2])
        shown = [[str(found[f"J{i}(π{k})"]) for k in "₁₂"] for i in "₁₂"]
        assert shown == [list(map(str, row)) for row in comparison.returns]


def nudged(table):
    """The same values, but for the last, which no abridged derivation writes out."""
    size = len(table.vector)
    return ByState(table.layout, table.vector + Vector.sparse(size, {size - 1: 1}) / 10**40)


def test_a_wrong_answer_cannot_be_explained():
    grid, walk = exactirl.example("gridworld", size=6), exactirl.load(WALK)
    solution, evaluation, comparison, distance = results(grid, "goal", "shaped")
    uniform = replace(solution, values=evaluation.values)
    different, alike = exactirl.compare(walk, "designed", "bold"), exactirl.compare(walk, "designed", "timid")
    assert (different.relation, alike.relation) == ("none", "same-optimal-policies")
    forgeries = [
        uniform,
        replace(solution, values=nudged(solution.values)),
        replace(evaluation, values=nudged(evaluation.values)),
        replace(comparison, potential=nudged(comparison.potential)),
        replace(comparison, scale=3),
        replace(comparison, relation=type(comparison.relation).SHAPING),
        replace(different, policies=different.policies[::-1]),
        replace(different, disagreement=None),
        replace(alike, disagreement=different.disagreement),
        replace(distance, number=Chord(distance.value.signed_square / 2)),
        replace(
            exactirl.distance(walk, "designed", "bold"), number=exactirl.distance(walk, "bold", "timid").value
        ),
    ]
    for forgery in forgeries:
        with pytest.raises(CheckFailed):
            forgery.explain()


def test_a_large_model_is_abridged_unless_all_is_asked_for():
    lengths = []
    for size in (8, 16):
        model = exactirl.example("gridworld", size=size)
        lengths.append([len(str(r.explain()).splitlines()) for r in results(model, "goal", "terrain")])
    assert all(large < 1.2 * small for small, large in zip(*lengths, strict=True))
    with showing():
        whole = exactirl.solve(exactirl.example("gridworld", size=8), "goal").explain()
    assert {f"V^π({state})" for state in range(63)} <= stated(whole).keys()


@needs_latex
def test_derivations_compile_whatever_the_names(tmp_path):
    transitions = {
        name: {NAMES[0]: {NAMES[k - 1]: 1}, NAMES[2]: {name: "1/3", NAMES[k - 2]: "2/3"}}
        for k, name in enumerate(NAMES)
    }
    rewards = {NAMES[1]: {NAMES[3]: 1}, NAMES[2]: {NAMES[4]: 1}}
    awkward = exactirl.load({"discount": "9/10", "transitions": transitions, "rewards": rewards})
    answers = [*results(awkward, *rewards), *results(exactirl.example("frozenlake"), "goal", "shaped")]
    first, *rest = (answer.explain() for answer in answers)
    symbolic = exactirl.load(WALK | {"parameters": {"gamma": "(0, 1)"}, "discount": "gamma"})
    first.add(*rest, explain_starc(Pair.of(symbolic, "designed", "bold")))
    assert r"\input{x}" in typeset(first.render("latex"), tmp_path)


def test_symbols_are_carried_through():
    model = exactirl.load(WALK | {"parameters": {"gamma": "(0, 1)"}, "discount": "gamma"})
    gamma = model.gamma
    derivation = exactirl.evaluate(model, {"start": "jump", "goal": "stay"}, "timid").explain()
    assert stated(derivation)["J(π)"] == -3 + 9 * gamma / (10 * (1 - gamma))
    assert "The discount is γ. Throughout, 0 < gamma < 1." in str(derivation)
    generic = stated(explain_starc(Pair.of(model, "designed", "bold")))
    at_a_point = stated(exactirl.distance(exactirl.load(WALK), "designed", "bold").explain())
    for product in ("g₁₁", "g₁₂", "g₂₂"):
        assert generic[product].substitute({"gamma": fmpq(9, 10)}) == at_a_point[product]

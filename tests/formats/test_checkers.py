"""The files of the model checkers Storm and PRISM."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings

from exactirl import InputError, load, save, solve
from tests import strategies

DRN = """\
// Two rewards; the start is not state 0.
@type: MDP
@parameters

@reward_models
time fuel\x20
@nr_states
3
@nr_choices
4
@model
state 0 [1, 0] "not init [x]"
\taction wait
\t\t0 : 1
state 1 init [2, 0]
//[s=1]
  action go [0, 1/2]
    0 : 0.25
    2 : 3/4
  action go [1, 0]
    2 : 1
state 2 {7}
\taction __NOLABEL__ [0, 0]
\t\t2 : 1
"""
PRISM = {
    "m.tra": "# Transitions (MDP)\n3 4 5\n0 0 0 1 wait\n1 0 2 3/4 go \n1 0 0 .25 go\n1 1 2 1 go\n2 0 2 1\n",
    "m.lab": '# Labels\n0="deadlock" 1="init"\n1: 1\n2: 0\n',
    "m1.srew": '# Reward structure "time"\n# State rewards\n3 2\n0 1\n1 2\n',
    "m1.trew": '# Reward structure "time"\n# Transition rewards\n3 4 1\n1 1 2 1\n',
    "m2.trew": '# Reward structure: "fuel"\n# Transition rewards\n3 4 2\n1 0 0 0.5\n1 0 2 0.5\n',
}
STORM = {
    "m.tra": "mdp\n" + PRISM["m.tra"].split("\n", 2)[2],
    "m.lab": "#DECLARATION\ninit goal\n#END\n1 init\n2 goal\n",
    "m.time.state.rew": "0 1\n1 2\n",
    "m.time.trans.rew": "1 1 2 1\n",
    "m.fuel.trans.rew": "1 0 0 0.5\n1 0 2 0.5\n",
}
ROWS = PRISM | {"m.tra": "3 4 5\n0 1:0 wait\n1 0.25:0 0.75:2 go\n1 1:2 go\n2 1:2\n"}
JOINED = {"m.pexp": "\n".join(PRISM.values()) + "\n# States\n(s)\n0:(0)\n"}
SAME = {
    "initial": 1,
    "transitions": {0: {"wait": 0}, 1: {"go#0": {0: "1/4", 2: "3/4"}, "go#1": 2}, 2: {0: 2}},
    "rewards": {"time": {0: 1, 1: {"go#0": 2, "go#1": 3}}, "fuel": {1: {"go#0": "1/2"}}},
}


@pytest.fixture
def loaded(written):
    """Save several files, and load the first."""
    return lambda files: load(next(iter([written(*file) for file in files.items()])), "1/2")


@pytest.mark.parametrize("files", [{"m.drn": DRN}, PRISM, STORM, ROWS, JOINED])
def test_every_form_gives_the_same_model(loaded, files):
    assert loaded(files) == load(SAME, "1/2")


def test_a_parametric_file_with_placeholders(loaded):
    text = DRN.replace("@parameters\n", "@parameters\np c\n@placeholders\n$0 : (-1 * (p+(-1)))/(1)")
    model = loaded({"m.drn": text.replace("0.25", "(p)/(1)").replace("3/4", "$0").replace("1/2", "c^2")})
    p, c = sympy.symbols("p c")
    assert model.successors(1, "go#0") == {"0": p, "2": 1 - p} and model.reward("fuel")(1, "go#0", 0) == c**2
    assert model.parameters.declaration()["p"] == "[0, 1]"


def test_an_unnamed_reward_and_several_starts(loaded):
    head = "@type: DTMC\n@reward_models\n \n@nr_states\n2\n@model\n"
    model = loaded({"m.drn": head + "state 0 [4] init\naction 0\n1 : 1\nstate 1 init\naction 0\n1 : 1\n"})
    assert solve(model, "reward").to_json()["return"] == "2"


def test_an_unnamed_reward_among_named_ones(loaded):
    model = loaded({"m.drn": DRN.replace("time fuel", " fuel")})
    assert dict(model.rewards) == dict(
        zip(("reward", "fuel"), load(SAME, "1/2").rewards.values(), strict=True)
    )


def test_prism_chains_pomdps_and_deadlocks(loaded):
    chain = loaded({"c.tra": "3 2\n0 1 0.5\n0 2 0.5 a\n", "c.srew": "3 1\n1 4\n", "c.trew": "3 1\n0 2 6\n"})
    assert dict(solve(chain).values) == {"0": 5, "1": 8, "2": 0} and chain.actions(2) == ()
    assert (chain.reward()(0, 0, 2), chain.reward()(0, 0, 1)) == (6, 0)
    hidden = loaded({"p.tra": "2 2 2 2\n- - 1 - 0\n0 0 0 1 1 stay\n1 0 0 1 1\n"})
    assert list(hidden.initial) == [0, 1] and hidden.actions(0) == ("stay",) and "POMDP" in hidden.notes[0]


def test_without_counts_a_state_number_past_a_gap_is_refused(loaded):
    assert loaded({"m.tra": "mdp\n0 0 1 1\n1 0 2 1\n"}).actions(2) == ()
    with pytest.raises(InputError, match="line 3: state 11 has no choice, and no line names state 2"):
        loaded({"m.tra": "mdp\n0 0 1 1\n1 0 11 1\n"})
    assert len(loaded({"m.tra": "12 2 2\n0 0 1 1\n1 0 11 1\n"}).states) == 12


def test_the_rewards_of_a_numbered_neighbour_are_left_to_it(loaded):
    assert list(loaded(PRISM | {"m2.tra": "", "m21.srew": "3 0"}).rewards) == ["time"]


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("m.drn", "MDP", "CTMC", "continuous time"),
        ("m.drn", "0.25", "[0.2, 0.3]", "line 18: probabilities given as intervals"),
        ("m.drn", "@nr_states", "@nr_state", "line 7: unknown key '@nr_state'; did you mean '@nr_states'?"),
        ("m.drn", "\n3\n", "\n4\n", "the header promises 4 states, but there are 3"),
        ("m.drn", "state 2", "state 3", "line 22: expected state 2"),
        ("m.drn", "0 : 0.25", "3 : 0.25", "line 18: expected a state below 3, but found '3'"),
        ("m.drn", "0.25", "p", "line 18: 'p' is not a number"),
        ("m.drn", "[0, 1/2]", "[1]", "line 17: expected a reward for each of 2, but found 1"),
        ("m.drn", "\taction wait\n", "", "line 13: a transition must follow an action"),
        ("m.drn", "3/4", "1/2", "state '1', action 'go#0': the probabilities sum to 3/4"),
        ("m.tra", "(MDP)", "(CTMC)", "the model's type is 'CTMC'"),
        ("m.tra", ".25", "[0.2,0.3]", "line 5: probabilities given as intervals"),
        ("m.tra", "2 0 2 1\n", "", "the header promises 5 transitions, but there are 4"),
        ("m.tra", "2 0 2 1", "2 0 2", "line 7: expected state, choice, next state, probability"),
        ("m.tra", ".25 go", ".25 stop", "name different actions"),
        ("m.lab", "1: 1", "7: 1", "m.lab: line 3: expected a state below 3"),
        ("m1.srew", "3 2", "4 2", "m1.srew: it is for 4 states, but the model has 3"),
        ("m1.srew", "1 2\n", "0 2\n", "m1.srew: line 5 repeats the entry of line 4"),
        ("m1.trew", "1 1 2 1", "1 1 0 1", "m1.trew: line 4: the model has no such transition"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(loaded, name, old, new, said):
    files = {"m.drn": DRN} if name == "m.drn" else PRISM
    assert old in files[name]
    with pytest.raises(InputError) as caught:
        loaded(files | {name: files[name].replace(old, new)})
    assert said in str(caught.value)


@settings(max_examples=15)
@given(strategies.models(states=3))
def test_a_written_drn_file_keeps_the_dynamics_and_the_expected_rewards(tmp_path, data):
    save(model := load(data), tmp_path / "m.drn")
    again = load(tmp_path / "m.drn", model.discount)
    assert again.transitions == model.transitions and again.layout.actions == model.layout.actions
    assert (again.initial.nonzero() == model.initial.nonzero()).all()
    assert all(again.expected(name) == model.expected(name) for name in model.rewards)


def test_awkward_names_do_not_break_a_written_drn_file(tmp_path):
    names = ["a b", "a_b", "", "[1]", "@model", "// é", "__END__", "x\nstate 9"]
    rewards = {name: {name: Fraction(k)} for k, name in enumerate(names)}
    model = load(
        {"transitions": {name: dict.fromkeys(names, name) for name in names}, "rewards": rewards}, 0.5
    )
    assert "discount" in save(model, tmp_path / "m.drn")[0]
    again = load(tmp_path / "m.drn", 0.5)
    assert list(map(again.expected, again.rewards)) == list(map(model.expected, names))

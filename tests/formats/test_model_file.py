"""The model file: what it means, that it reads back equal, and how bad ones are refused."""

import gc
import json
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl import InputError, example, load, save
from exactirl.formats.files import writing
from exactirl.mdp.reading.tables import KEYWORDS
from exactirl.mdp.reward import ANY_OTHER
from tests import strategies

KEPT = Path(__file__).with_name("version1.yaml")
GOOD = """\
discount: 9/10
initial: start
transitions:
  start:
    walk: {start: 1/2, goal: 0.5}
    jump: {goal: 9/10, pit: 1/10}
  goal: {stay: {goal: 1}}
  pit: {}
rewards:
  designed:
    goal: 1
    start: {walk: -1/10, jump: {pit: -5}}
"""
AWKWARD = [
    *("", " ", "no", "null", "~", "<<", "1", "1.0", "01", "-", "- a", "a: b", "a #b", "*a", "&a", "!a"),
    *("? a", "---", "{a}", "[0, 1]", "a\nb", "\x1b[2J", *"'\"\\\t\x00\x85\u2028\ufeffé😀"),
    *("x" * 2000, "é" * 249, "😀" * 300, "transitions", "uniform"),
]
NAMES = (st.sampled_from(AWKWARD) | st.text(max_size=4)).filter(
    lambda name: name not in (*KEYWORDS, ANY_OTHER)
)


def renamed(tree, names):
    if not isinstance(tree, dict):
        return tree
    return {names.get(key, key): renamed(value, names) for key, value in tree.items()}


def assert_reads_back(model, folder):
    for name in ("m.yaml", "m.json"):
        save(model, folder / name)
        again = load(folder / name)
        assert again == model and list(again.rewards) == list(model.rewards) and not again.notes


@settings(max_examples=20)
@given(st.data(), strategies.models(states=3), st.lists(NAMES, min_size=10, max_size=10, unique=True))
def test_any_model_reads_back_equal(tmp_path, draws, data, names):
    data["policies"] = {"P": draws.draw(strategies.policies(data))}
    old = "s0", "s1", "s2", "s3", "a0", "a1", "a2", "R1", "R2", "P"
    assert_reads_back(load(renamed(data, dict(zip(old, names, strict=True)))), tmp_path)


def test_every_awkward_name_reads_back(tmp_path):
    table = {name: {name: {name: 1}} for name in AWKWARD}
    assert_reads_back(load({"discount": 0.5, "transitions": table, "rewards": {"<<": table}}), tmp_path)


@settings(max_examples=8)
@given(strategies.models(states=3), st.sampled_from(["g", "gamma", "γ", "E", "lambda", "null"]))
def test_a_parametric_model_reads_back_equal(tmp_path, data, name):
    data |= {"parameters": {name: "(0, 1)", "p": "[0, 2]"}, "discount": f"{name}", "assume": f"p != {name}"}
    data["transitions"]["s0"]["new"] = {"s0": "p / (1 + p)", "end": "1 / (1 + p)"}
    data["transitions"]["end"] = {}
    data["rewards"]["R3"] = {"copy_of": "R1", "scale_by": f"1 / (p - 1) - {name}**2", "shape_by": {"s0": "p"}}
    assert_reads_back(load(data), tmp_path)


@pytest.mark.parametrize("name", ["frozenlake", "gridworld", "random", "torus", "detour"])
def test_the_examples_read_back_equal(name, tmp_path):
    assert_reads_back(example(name), tmp_path)


def test_a_file_of_version_1_still_opens_and_means_the_same(tmp_path):
    model, (p, q) = load(KEPT), sympy.symbols("p q")
    designed, copied = model.rewards["designed"], model.rewards["copied"]
    assert (model.states, model.grid, model.discount) == (
        ("home", "café", "no", "pit"),
        (2, 2),
        Fraction(9, 10),
    )
    assert model.successors("home", "leap") == {"café": p, "no": q, "pit": 1 - p - q}
    assert model.successors("café", "walk") == {"home": Fraction(1, 2), "café": Fraction(1, 2)}
    assert [designed("home", "leap", to) for to in model.states] == [2, 2, 5, -5]
    assert [designed("café", "rest", "pit"), designed("home", "walk", "home")] == [1, Fraction(-1, 10)]
    assert [copied("home", "leap", "no"), copied("café", "walk", "home")] == [10 - 10 - 1, 2 + 9 - 1]
    assert model.policies["bold"]["no"] == {"only": 1} and "p + q <= 1" in str(model.parameters)
    assert_reads_back(model, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("goal: 0.5", "goal: 0.6", "state 'start', action 'walk': the probabilities sum to 11/10"),
        ("9/10, pit: 1/10", "11/10, pit: -1/10", "action 'jump': the probability of 'pit' is negative"),
        ("{stay: {goal: 1}}", "{stay: {}}", "state 'goal', action 'stay': the probabilities sum to 0"),
        ("goal: 0.5", "gaol: 0.5", "action 'walk': unknown state 'gaol'; did you mean 'goal'?"),
        (
            "walk: -1/10",
            "wlak: -1/10",
            "reward 'designed': state 'start': unknown action 'wlak'; did you mean",
        ),
        ("initial: start", "initial: Start", "initial: unknown state 'Start'; did you mean 'start'?"),
        ("initial: start", "initial: {start: 0.5}", "initial: the probabilities sum to 1/2"),
        ("rewards:", "reward:", "unknown key 'reward'; did you mean 'rewards'?"),
        ("    goal: 1\n", "    on_arival: {goal: 1}\n", "did you mean 'on_arrival'?"),
        ("    goal: 1\n", "    pit: 1\n", "state 'pit' is terminal"),
        ("    goal: 1\n", "    copy_of: designed\n", "'designed' is in the end a copy of this reward"),
        ("    goal: 1\n", "    copy_of: desinged\n", "did you mean 'designed'?"),
        ("    goal: 1\n", "    goal: 0,5\n", "at 'goal': '0,5' is not a number"),
        ("    goal: 1\n", "    goal:\n", "at 'goal': expected a number, but found nothing"),
        ("pit: -5", "pit: five", "action 'jump', next state 'pit': 'five' is not a number"),
        ("  pit: {}", "  pit: {}\n  goal: {}", "line 9: the key 'goal' is given twice"),
        ("discount: 9/10", "discount: 1", "discount: '1' is not strictly between 0 and 1"),
        ("discount: 9/10", "discount: 0", "discount: '0' is not strictly between 0 and 1"),
        ("discount: 9/10", "", "there is no discount"),
        ("discount: 9/10", "version: 2", "format version '2'; this release reads version 1"),
        ("discount: 9/10", "discount: !!python/name:os.getcwd ''", "line 1: the tag"),
        (
            "discount: 9/10",
            "discount: 9/10\npolicies: {mine: {}}",
            "does not say what to do in state 'start'",
        ),
        ("  goal: {stay", "\tgoal: {stay", "line 7, column 1: not YAML"),
        ("{stay: {goal: 1}}", "[stay]", "state 'goal': expected a table"),
        (GOOD, "", "the file is empty"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, written, old, new, said):
    assert old in GOOD
    done = cli("solve", path := written("m.yaml", GOOD.replace(old, new)))
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert done.err.startswith(f"error: {path}: ") and said in done.err


def test_files_that_cannot_be_read_are_named(cli, written, tmp_path):
    for path, said in (
        (tmp_path / "absent.yaml", "No such file"),
        (tmp_path, "Is a directory"),
        (written("m.yaml", GOOD.encode("utf-16")), "line 1 is not UTF-8"),
        (written("m.json", '{"discount": 1, "discount": 2}'), "the key 'discount' is given twice"),
        (written("n.json", '{"discount": 1,}'), "line 1, column 15: not JSON"),
        (written("m.pkl", b"\x80\x04"), "pickles are never read"),
        (written("m.txt", "state,action"), "its ending names no other format"),
    ):
        done = cli("show", path)
        assert done.status == 2 and done.err.startswith(f"error: {path}: ") and said in done.err


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GOOD,
        GOOD.replace("\n", "\r\n"),
        "---\n# Title\n\n" + GOOD.replace("discount: 9/10", "Discount : '90 %'") + "...\n",
        GOOD.replace("pit: {}", "pit:").replace("{goal: 1}}", "goal}"),
        GOOD.replace("{goal: 9/10, pit: 1/10}", "{<<: {goal: 0.9, pit: 1}, pit: 1e-1}"),
    ],
)
def test_ordinary_variation_gives_the_same_model(written, text):
    assert load(written("varied.yaml", text)) == load(written("clean.yaml", GOOD))


def test_show_gives_the_model_and_what_is_unreachable(cli, written):
    path = written("m.yaml", GOOD.replace("initial: start", "initial: goal"))
    shown = cli("show", path, "--json").json
    assert [shown[key] for key in ("states", "choices", "transitions")] == [3, 3, 5]
    assert (shown["terminal"], shown["unreachable"]) == (["pit"], ["start"])
    assert load(written("again.json", json.dumps(shown["model"]))) == load(path)
    assert "1 state that no policy reaches" in cli("show", path).out
    assert "9/10 + 1/10 = 1" in cli("show", path, "--explain", "text").out


def test_set_gives_parameters_their_values(cli):
    shown = cli("show", KEPT, "--set", "p=1/4", "--set", "q=0.5", "--json").json
    assert shown["model"]["transitions"]["home"]["leap"] == {"café": "1/4", "no": "1/2", "pit": "1/4"}
    assert cli("show", KEPT, "--set", "p=1", "--set", "q=0.5").status == 2
    assert "unknown parameter 'r'" in cli("show", KEPT, "--set", "r=1").err


def test_the_cycle_collector_is_left_as_it_was(written, refusal):
    refusal("m.yaml", "")
    assert gc.isenabled()
    gc.disable()
    try:
        load(written("m.yaml", GOOD))
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_a_file_is_written_whole_or_not_at_all(written, tmp_path):
    path = written("m.yaml", GOOD)
    with pytest.raises(KeyboardInterrupt), writing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    unwritable = load({"discount": 0.5, "transitions": {"\ud800": {"a": "\ud800"}}})
    for model, target in (
        (unwritable, path),
        (load(path), tmp_path / "no" / "m.yaml"),
        (load(path), "m.doc"),
    ):
        with pytest.raises(InputError, match="cannot write"):
            save(model, target)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == GOOD

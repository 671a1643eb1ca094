"""What a user in a hurry types. Each slip gets a message that says what to type instead."""

import inspect
from pathlib import Path

import pytest

import exactirl
from exactirl.mdp.examples import EXAMPLES

ROBOT = """\
discount: 0.95
transitions:
  dock: {charge: dock, move: {lab: 0.8, dock: 0.2}}
  lab: {work: lab, back: dock}
rewards: {real: {lab: 2}, proxy: {dock: 1}}
"""
FUNCTIONS = {name: each for name in exactirl.__all__ if inspect.isfunction(each := getattr(exactirl, name))}


@pytest.fixture(autouse=True)
def _robot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("robot.yaml").write_text(ROBOT, encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("show robot", "did you mean robot.yaml?"),
        ("show robot.yml", "did you mean robot.yaml?"),
        ("show FrozenLake", "did you mean example:frozenlake?"),
        ("show Taxi-v4", "did you mean gym:Taxi-v4?"),
        ("check 26 robot.yaml", "write --model robot.yaml"),
        ("check example:detour", "write --model example:detour"),
        ("check STARC", "these mention it: 'proposition-35', 'theorem-36'"),
        ("solve robot.yaml --rewards real", "the model already has 'real'"),
        ("report robot.yaml -o robot.html", "-o is not for output"),
        ("counterexample theorem-54", "the kind for that result is 'transfer'"),
        ("counterexample x", "'appendix-b2-discount'\n"),
        ("help", "'verify'\n"),
    ],
)
def test_a_slip_on_the_command_line(cli, line, advice):
    done = cli(*line.split())
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert advice in done.err


@pytest.mark.parametrize(
    ("line", "cause", "example"),
    [
        ("solve robot.yaml real", "got unexpected extra argument", "--reward goal"),
        ("ambiguity robot.yaml", "missing option '--observe'", "--observe boltzmann"),
        ("draw graph robot.yaml -o robot.png", "missing argument 'OUTPUT'", "goal lake.pdf"),
    ],
)
def test_a_wrong_command_line_is_shown_right_ones(cli, line, cause, example):
    done = cli(*line.split())
    assert (done.status, done.out) == (2, "")
    assert done.err.startswith(f"error: {cause}") and example in done.err


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("discount", "gamma", "did you mean 'discount'?"),
        ("rewards", "start: dock\nrewards", "did you mean 'initial'?"),
        ("rewards", "states: [dock, lab]\nrewards", "leave it out"),
        ("work: lab", "work: done", "unknown state 'done'.*every state needs its own entry"),
        ("lab: 0.8", "lab:0.8", "a space after the colon"),
        ("{work: lab, back: dock}", "{lab: 0.5, dock: 0.5}", "even with one action"),
        ("  lab: {work", "# é\n\tlab: {work", "line 5, column 1: not YAML: indent with spaces"),
        ("rewards", "parameters: {p: (0, 1), q: (0, 1)}\nrewards", "put quotes round a range"),
    ],
)
def test_a_slip_in_a_model_file(old, new, advice):
    Path("robot.yaml").write_text(ROBOT.replace(old, new), encoding="utf-8")
    with pytest.raises(exactirl.InputError, match=advice):
        exactirl.load("robot.yaml")


def test_the_help_has_every_example_and_a_model_that_loads(cli):
    text = cli("--help").out
    assert all(name in text for name in EXAMPLES)
    Path("mine.yaml").write_text(text.partition("like this:")[2].partition("\n\n")[0], encoding="utf-8")
    assert cli("distance", "mine.yaml", "designed", "learnt").status == 0


@pytest.mark.parametrize(
    "name", [name for name, each in FUNCTIONS.items() if "model" in inspect.signature(each).parameters]
)
def test_a_file_name_in_place_of_a_model(name):
    parameters = inspect.signature(FUNCTIONS[name]).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    with pytest.raises(exactirl.InputError, match=r"exactirl\.load"):
        FUNCTIONS[name](
            *("robot.yaml" if each == "model" else "real" for each in needed),
            **({} if "model" in needed else {"model": "robot.yaml"}),
        )


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda model: exactirl.check(26, model), "model=model"),
        (lambda model: exactirl.counterexample(model, "transfer"), "a kind and then"),
        (lambda model: exactirl.counterexample("transfer", model=model), "a kind and then"),
        (lambda model: exactirl.draw("values", model, state="lab"), "it takes states"),
        (lambda model: exactirl.show(model).explain().render("tex"), "did you mean 'latex'"),
        (lambda _: exactirl.load("robot.yaml", gamma=0.9), "γ is called 'discount'"),
    ],
)
def test_a_slip_in_python(call, advice):
    with pytest.raises(exactirl.InputError, match=advice):
        call(exactirl.load("robot.yaml"))


def test_evaluate_has_the_default_of_its_command(cli):
    expected = cli("evaluate", "robot.yaml", "--reward", "real", "--json").json
    assert exactirl.evaluate(exactirl.load("robot.yaml"), reward="real").to_json() == expected


def test_a_discount_that_becomes_a_symbol_is_not_dropped_in_silence(cli):
    line = "counterexample", "transfer", "robot.yaml", "--discount", "0.9"
    assert "both discounts are symbols" in cli(*line).err
    assert "note" not in cli(*line, "--target-discount", "0.5").err


def test_an_answer_shows_itself_at_the_prompt():
    assert repr(exactirl.load("robot.yaml").rewards["real"]) == "<Reward on 2 states>"
    assert "same policy order" in repr(exactirl.compare(exactirl.load("robot.yaml"), "real", "proxy"))


def test_a_table_of_policies_says_how_to_read_its_rows(cli):
    assert "the actions taken in dock, lab." in cli("check", "26", "--model", "robot.yaml").out

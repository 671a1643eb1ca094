import subprocess
import sys

import pytest
import sympy

from exactirl import progress
from exactirl.cli import terminal
from exactirl.cli.main import exactirl

COMMANDS = exactirl.list_commands(None)


def test_solve_json(cli):
    answer = cli("solve", "example:frozenlake", "--reward", "goal", "--json").json
    assert answer["return"] == answer["values"]["0"] == "4348890/63127201"
    assert answer["optimal_actions"]["6"] == ["left", "right"] and answer["optimal_actions"]["5"] == []
    brief = cli("solve", "example:frozenlake", "--reward", "goal", "--actions-only", "--json").json
    assert brief == {"optimal_actions": answer["optimal_actions"]}


def test_compare_json_has_the_witness_of_a_yes_and_of_a_no(cli):
    yes = cli("compare", "example:frozenlake", "goal", "shaped", "--json").json
    assert (yes["same_order"], yes["scale"], yes["potential"]["0"], yes["starc"]) == (True, "2", "-3/5", "0")
    no = cli("compare", "example:frozenlake", "goal", "hurried", "--json")
    assert (no.status, no.json["same_order"], no.json["same_optimal_policies"]) == (0, False, False)
    assert [policy["0"] for policy in no.json["policies"]] == [{"left": "1"}, {"down": "1"}]
    exact = cli("distance", "example:frozenlake", "goal", "hurried", "--json").json
    assert exact["decimal"] == no.json["starc"]
    assert abs(sympy.sympify(exact["exact"]).evalf(30) - sympy.Float(exact["decimal"], 30)) < 1e-19


def test_long_tables_are_cut_unless_all_is_asked_for(cli):
    arguments = "solve", "example:gridworld", "-o", "size=8", "--reward", "goal"
    assert "24 more rows" in cli(*arguments).out
    assert "(terminal)" in cli(*arguments, "--all").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sovle x", "did you mean 'solve'?"),
        ("solve example:frozenlake", "name one of 'goal', 'shaped'"),
        ("solve example:frozenlake --reward gaol", "unknown reward 'gaol'; did you mean 'goal'?"),
        ("solve example:lake", "unknown example 'lake'"),
        ("solve example:gridworld -o sise=3", "did you mean 'size'?"),
        ("solve example:gridworld -o size=1e9", "limit"),
        ("solve example:torus --discount 1", "discount: '1' is not strictly between 0 and 1"),
        ("solve missing.yaml", "missing.yaml: cannot read the file"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(cli, arguments, message):
    done = cli(*arguments.split())
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(cli, command):
    assert f"  exactirl {command}" in cli(command, "--help").out


def test_progress_goes_to_standard_error_once_work_is_long(capsys):
    with terminal.ProgressLine() as line, progress.listening(line.show):
        progress.report("too early")
        line._next = 0
        progress.report("working")
    assert capsys.readouterr() == ("", "[0 s] working\n")


@pytest.mark.parametrize(
    "line",
    [
        "compare example:frozenlake goal hurried",
        "solve symbolic.yaml --explain text",
        "evaluate symbolic.yaml",
        "regions example:detour --reward R1",
        "counterexample transfer --explain latex",
    ],
)
def test_a_small_command_loads_no_heavy_library(line, tmp_path):
    (tmp_path / "symbolic.yaml").write_text(
        "{parameters: {gamma: '(0, 1)'}, discount: gamma, transitions: {s: {a: s}}, rewards: {R: {s: 1}}}"
    )
    script = (
        "import sys; from exactirl.cli.main import run;"
        f"assert run({line.split()}) == 0;"
        "sys.exit(' '.join({'sympy', 'networkx', 'matplotlib', 'scipy'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")

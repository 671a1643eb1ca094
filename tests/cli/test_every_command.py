"""Every command, on odd models and with wrong arguments: an answer in its stated form, or one message."""

import json
import re
import shlex
from itertools import product
from pathlib import Path

import pytest
import sympy

from exactirl.cli.main import exactirl
from exactirl.errors import LimitError
from exactirl.mdp.solving.solution import Solution
from tests.cli.odd_models import PAID, PARAMETRIC, RATIONAL, discounted_by, model

MODELS = RATIONAL | PARAMETRIC
QUESTIONS = {
    "show M": "states",
    "solve M --reward A": "values optimal_actions return",
    "solve M --reward A --actions-only": "optimal_actions",
    "evaluate M --reward A": "values return",
    "regions M --reward A": "breakpoints",
    "compare M A B": "same_order same_optimal_policies starc",
    "distance M A B": "exact decimal metric",
    "distance M A B --metric epic": "exact decimal metric",
    "distance M --metric dard": "distances",
    "canonical M --reward A": "reward potential",
    "transform M shaping scaling=2 --reward A": "same_order",
    "infer M --policy uniform": "dimension",
    "ambiguity M --observe boltzmann --within state": "dimension shape",
    "ambiguity M --observe optimal --reward A": "dimension shape",
    "diameter M --observe mce --target-discount 1/3": "upper lower",
    "lattice M reward mce order": "nodes edges",
    "counterexample transfer M": "exists first second",
    "counterexample order M": "exists first second",
    "check 26 --model M": "claims",
}
FOR_NUMBERS = {
    "compare M A B --all-dynamics": "verdict",
    "regret M A B": "regret policies",
    "distance M A B --metric range": "exact decimal",
    "policy M --reward A": "policy",
    "policy M --reward A --behaviour mce": "policy",
    "robustness M --assumed-discount 1/3": "robust",
    "robustness M --actual mce --reward A": "least greatest",
}
STYLES = "text", "markdown", "latex", "html"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a line in an empty folder, where NAME.json is the odd model of that name."""
    monkeypatch.chdir(tmp_path)

    def invoke(line):
        for name in re.findall(r"([\w-]+)\.json", line):
            if name in MODELS:
                Path(f"{name}.json").write_text(json.dumps(MODELS[name]), encoding="utf-8")
        done = cli(*shlex.split(line))
        done.err = re.sub(r"(?m)^\[\d+ s\].*\n", "", done.err)
        return done

    return invoke


def check_numbers(tree):
    """No number is a float, and each short exact one reads back as its decimal, or else as a formula."""
    assert not isinstance(tree, float)
    if isinstance(tree, dict) and tree.get("exact") and len(tree["exact"]) < 400:
        value = sympy.sympify(tree["exact"])
        if tree["decimal"] is None:
            assert {symbol.name for symbol in value.free_symbols} <= {"gamma", "lambda", "S", "E", "g", "p"}
        else:
            assert abs(value.evalf(30, maxn=500) - sympy.Float(tree["decimal"], 30)) <= abs(value) / 10**15
    for part in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        check_numbers(part)


# Each model meets every question once. What is printed takes turns, to keep this quick.
@pytest.mark.parametrize(("turn", "name"), list(enumerate(MODELS)))
def test_every_question_has_an_answer(run, turn, name):
    questions = QUESTIONS | (FOR_NUMBERS if name in RATIONAL else {})
    for k, (question, keys) in enumerate(questions.items(), turn):
        output = ["--json", "", "--json", f"--explain {STYLES[k // 4 % 4]}"][k % 4]
        done = run(line := f"{question.replace('M', f'{name}.json')} {output}")
        if name == "no-reward" and re.search(r" A\b|distance", question):
            assert (done.status, done.out) == (2, ""), line
            continue
        assert (done.status, done.err) == (0, "") and done.out and "\x1b" not in done.out, line
        if output == "--json":
            assert set(keys.split()) <= done.json.keys(), line
            check_numbers(done.json)


@pytest.mark.parametrize("name", ["gamma", "lambda", "S", "E"])
def test_a_parameter_may_have_a_name_that_sympy_knows(run, name):
    for question, key, value in ("solve M --reward A", "return", "9/8"), ("distance M A B", "exact", "0"):
        written = run(f"{question.replace('M', f'{name}.json')} --json").json[key]
        assert sympy.sympify(written).subs(sympy.Symbol(name), sympy.S("3/4")) == sympy.S(value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare plain.json A C", "unknown reward 'C'"),
        ("policy plain.json --reward A --beta -1", "beta: '-1' is not a positive"),
        ("robustness plain.json --epsilon -1", "epsilon: '-1'"),
        ("counterexample perturbation --delta -1", "delta: '-1'"),
        ("ambiguity plain.json ragged.json --observe mce", "4 is missing in model 1, but 'isle' in model 2"),
        (
            "diameter plain.json --observe mce --target-discount 2",
            "target: discount: '2' is not strictly between 0 and 1\n",
        ),
        ("ambiguity plain.json gamma.json --observe mce --set gama=1/2", "did you mean 'gamma'?"),
        ("robustness --tables plain.json --discount 1/2", "need a MODEL"),
        ("compare plain.json A B --save x.yaml", "--all-dynamics"),
        ("robustness gamma.json", "needs numbers"),
        ("counterexample search --predicate none.py", "error: none.py: cannot read the file"),
    ],
)
def test_wrong_arguments_give_one_message(run, line, message):
    done = run(line)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and message in done.err


WRITERS = [
    "convert plain.json",
    "canonical plain.json --reward A --save",
    "transform plain.json shaping --reward A --save",
    "compare plain.json A B --all-dynamics --save",
    "counterexample order plain.json --save",
    "solve plain.json --reward A --certificate",
    "lattice plain.json mce --dot",
]


@pytest.mark.parametrize(
    ("writer", "output"), list(product(WRITERS, ["./plain.json", "link.json", "none/x.json", "''"]))
)
def test_an_output_that_is_the_input_or_cannot_be_written_is_refused(run, writer, output):
    Path("link.json").symlink_to("plain.json")
    done = run(f"{writer} {output}")
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert json.loads(Path("plain.json").read_text(encoding="utf-8")) == MODELS["plain"]


@pytest.mark.parametrize(
    "line",
    [
        "counterexample proposition-16 --save old.yaml --certificate new.json",
        "counterexample order plain.json --save old.yaml --certificate none/new.json",
        "counterexample transfer --save old.yaml --save new.txt",
        "lattice plain.json mce --dot old.yaml --graphml none/new",
        "lattice plain.json mce --dot new --graphml new",
    ],
)
def test_a_command_that_cannot_write_one_file_writes_none(run, line):
    Path("old.yaml").write_text("kept")
    before = {*Path().iterdir(), Path("plain.json")}
    done = run(line)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert set(Path().iterdir()) <= before and Path("old.yaml").read_text() == "kept"


def test_an_answer_that_cannot_be_shown_leaves_no_file(run, monkeypatch):
    def refuse(_):
        raise LimitError("too long")

    monkeypatch.setattr(Solution, "explain", refuse)
    done = run("solve plain.json --reward A --certificate new.json --explain")
    assert done.status and "wrote" not in done.err and not Path("new.json").exists()


def test_two_outputs_cannot_be_one_file_but_a_later_command_may_replace_it(run):
    assert "has just written" in run("lattice plain.json mce --dot x --graphml x").err
    assert run("lattice plain.json mce --graphml x").err == "wrote x\n"


@pytest.mark.parametrize("writer", WRITERS[:5])
def test_every_save_says_what_its_format_lost(run, writer):
    assert run(f"{writer} x.drn").err.startswith("note: A DRN file does not hold the discount")


def test_set_serves_the_models_that_have_the_parameter(run):
    Path("free.json").write_text(json.dumps(model(discount="g", parameters={"g": "(0, 1)"})))
    for value, same in ("9/10", True), ("1/2", False):
        rest = f"--set g={value} --json"
        assert run(f"counterexample transfer plain.json free.json {rest}").json["exists"] != same
        assert run(f"ambiguity plain.json --observe mce --target free.json {rest}").json["transfers"] == same
        assert (3 in run(f"robustness plain.json --assumed-model free.json {rest}").json["failing"]) != same


def test_regions_needs_a_discount_only_where_it_matters(run):
    def regions(**changes):
        Path("open.json").write_text(
            json.dumps({k: v for k, v in model(**changes).items() if k != "discount"})
        )
        return run("regions open.json --reward A --json")

    assert regions().json == run("regions plain.json --reward A --json").json
    assert "no discount" in regions(rewards={"A": {"shape_by": {"goal": 1}}}).err
    assert "no discount" in regions(rewards={"A": {"goal": "x"}}, parameters={"x": "[0, 1]"}).err


def test_a_discount_that_rounds_to_one_stays_below_it_in_arrays(run):
    assert run("convert patient.json x.npz").status == run("show x.npz").status == 0


def test_derivations_hold_at_an_irrational_breakpoint_and_where_a_root_may_vanish(run):
    paid = {"A": {"start": {"cash": "g"}, "later": "2*g"}}
    Path("root.json").write_text(json.dumps(discounted_by("g") | {"rewards": paid}))
    assert "g = √2/2" in run("regions root.json --explain").out
    assert run("distance gamma.json --explain").status == 0


FILES = {
    "mine.yaml": json.dumps(
        model(
            rewards={"designed": PAID["A"], "learnt": PAID["B"]},
            policies={"expert": {"start": "walk", "goal": "stay"}},
        )
    ),
    "seen.yaml": "{start: {walk: 1/3, jump: 2/3}, goal: {stay: 1/2, back: 1/2}}",
    "slippery.yaml": json.dumps(PARAMETRIC["two"] | {"rewards": {"A": {"win": 1}}}),
    "tables.yaml": "{f: {a: x, b: y}, g: {a: y, b: x}, partition: {a: 1, b: 1}}",
    "tiger.pomdp": "discount: 0.9\nvalues: reward\nstates: 2\nactions: 1\nobservations: 1\nT: 0\nidentity\n",
    "robot.tra": "1 1 1\n0 0 0 1\n",
}
"""What the examples take to be the user's own files."""

SLOW = re.compile(r"gym:|size=300|^(check( --report|$| section)|draw|report|lattice example:frozenlake)")


@pytest.mark.parametrize("name", exactirl.list_commands(None))
def test_the_examples_in_help_work(run, name):
    for path, text in FILES.items():
        Path(path).write_text(text, encoding="utf-8")
    examples = re.findall(r"(?m)^ +exactirl (.*)$", run(f"{name} --help").out)
    assert examples
    for line in examples:
        if SLOW.search(line):
            first, *rest = shlex.split(line)
            exactirl.get_command(None, first).make_context(first, rest)  # at least the options exist
        else:
            done = run(line)
            assert done.status == 0, f"{line}\n{done.err}"

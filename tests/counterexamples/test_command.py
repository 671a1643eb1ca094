import shutil
import subprocess

import pytest

import exactirl
from exactirl.counterexamples.kinds import KINDS, counterexample


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_listed_answers_and_saves(cli, tmp_path, kind):
    assert f"  {kind} " in cli("counterexample", "--help").out
    done = cli(
        "counterexample", kind, "--json", "--explain", "text", "--save", path := tmp_path / "saved.yaml"
    )
    assert (done.status, done.json["exists"]) == (0, True)
    assert "Conclusion" in done.json["explanation"]
    assert exactirl.load(path) == counterexample(kind).model()


def test_transfer_gives_every_triple_and_saves_both_environments(cli, tmp_path):
    paths = tmp_path / "one.yaml", tmp_path / "two.json"
    arguments = "transfer", "example:frozenlake", "--target-discount", "0.91", "--json"
    answer = cli("counterexample", *arguments, "--save", paths[0], "--save", paths[1]).json
    assert {len(row) for rows in answer["first"].values() for row in rows.values()} == {16}
    source, target = map(exactirl.load, paths)
    assert source.reward(answer["second"]) == source.rewards["second"]
    assert [exactirl.distance(model, "first", "second") for model in (source, target)] == [0, 1]


def test_a_table_too_large_for_json_is_refused_and_nothing_is_saved(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("exactirl.counterexamples.result.MOST_ENTRIES", 44 * 16 - 1)
    line = "counterexample transfer example:frozenlake --target-discount 0.91 --reward goal --json --all"
    done = cli(*line.split(), "--save", path := tmp_path / "saved.yaml")
    assert done.status == 2 and "704 entries" in done.err and not path.exists()


def test_having_none_is_an_answer(cli, tmp_path):
    path = tmp_path / "none.yaml"
    done = cli("counterexample", "transfer", "example:detour", "example:detour", "--json", "--save", path)
    assert (done.status, done.json["exists"], done.json["first"]) == (0, False, None)
    assert not path.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("transfre", "did you mean 'transfer'"),
        ("transfer example:detour example:torus", "model 2"),
        ("transfer example:detour --reward R1", "second model"),
        ("transfer example:detour example:detour --vary dynamics", "--vary"),
        ("transfer --vary colour", "unknown"),
        ("transfer --epsilon 0", "epsilon"),
        ("transfer --discount 0.9", "need a MODEL"),
        ("order --delta 1/2", "no option 'delta'"),
        ("proposition-16 example:detour", "takes no model"),
        ("perturbation --behaviour optimal", "not continuous"),
        ("selection --select middle", "unknown rule"),
        ("order --save a.yaml --save b.yaml", "2 times"),
        ("search", "--predicate"),
    ],
)
def test_bad_input_is_named(cli, arguments, message):
    done = cli("counterexample", *arguments.split())
    assert done.status == 2
    assert message in done.err


def test_search_runs_the_named_file(cli, tmp_path):
    path, saved = tmp_path / "mine.py", tmp_path / "found.yaml"
    path.write_text("def conjecture(model):\n    return len(model.states) < 2\n")
    done = cli("counterexample", "search", "--predicate", path, "--json", "--save", saved)
    assert exactirl.load(done.json["model"]) == exactirl.load(saved)
    for source, message in [
        ("def conjecture(m):\n    return 1 / 0", "ZeroDivision"),
        ("x = (", "Syntax"),
        ("", "no function"),
    ]:
        path.write_text(source)
        done = cli("counterexample", "search", "--predicate", path)
        assert done.status == 2
        assert message in done.err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    proof = counterexample("transfer").explain()
    for kind in KINDS:
        proof.extend(counterexample(kind).explain())
    (tmp_path / "all.tex").write_text(proof.render("latex"), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "all.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0

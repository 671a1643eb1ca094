"""The `check` command, as a script sees it."""

import pytest

from proofs_checks.claims import checking
from proofs_checks.claims.registry import claims
from proofs_checks.claims.run import Run


def test_json_keys(cli):
    done = cli("check", "Lemma", "17", "thm82", "71", "--json")
    assert done.status == 0
    assert [(claim["id"], claim["verdict"], claim["evidence"]) for claim in done.json["claims"]] == [
        ("lemma-17", "holds", "exhaustive search"),
        ("theorem-82", "erratum", "exhaustive search"),
        ("theorem-71", "needs-hypothesis", "exhaustive search"),
    ]


def test_a_failed_check_exits_with_1(cli, monkeypatch):
    monkeypatch.setattr(checking, "Run", lambda claim, **options: Run(claim, **options, false=True))
    done = cli("check", "17")
    assert done.status == 1 and "The check fails on this case" in done.out


def test_list_checks_nothing(cli, monkeypatch):
    monkeypatch.delattr(checking, "Run")
    assert [claim["id"] for claim in cli("check", "--list", "--json").json["claims"]] == [
        c.id for c in claims()
    ]
    assert "lemma-4 " not in cli("check", "--list", "A.5").out


def test_a_claim_that_takes_no_model_says_so(cli):
    done = cli("check", "4", "--model", "example:detour")
    assert done.status == 0 and "take no model: lemma-4" in done.out


def test_explain(cli):
    assert cli("check", "81", "--explain", "latex").out.startswith("\\documentclass")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["theorem-4"], "is Lemma 4"),
        (["4", "--jobs", "0"], "at least 1"),
        (["4", "--seed", "x"], "--seed"),
        (["4", "--discount", "1/2"], "need --model"),
        (["4", "--model", "absent.yaml"], "absent.yaml"),
    ],
)
def test_bad_input(cli, arguments, message):
    done = cli("check", *arguments)
    assert (done.status, done.out) == (2, "") and message in done.err


def test_findings_count_their_verdicts():
    assert repr(checking.check("theorem-83", "3.2")) == "<3 claims: 2 holds, 1 erratum, 0 failed>"

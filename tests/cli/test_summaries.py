"""What the commands print for people, on small models whose answers are known."""

import doctest
from pathlib import Path

import pytest

FILES = {
    "commute.yaml": """
discount: 1/2
initial: home
transitions: {home: {walk: park, drive: work}, park: {rest: park, leave: work}, work: {}}
rewards: {hurry: {on_arrival: {work: 1}}}
policies: {seen: {home: {walk: 1/4, drive: 3/4}, park: {rest: 1/2, leave: 1/2}}}
""",
    "invest.yaml": """
parameters: {g: "(0, 1)"}
discount: g
initial: start
transitions: {start: {cash: end, invest: wait}, wait: {go: later}, later: {go: end}, end: {}}
rewards: {pay: {start: {cash: 1}, later: 2}}
""",
    "gamble.yaml": """
parameters: {p: "[0, 1]", q: "[0, 1]"}
discount: 1/2
transitions: {start: {risky: {win: p, end: q, start: 1 - p - q}}, win: {go: end}, end: {}}
rewards: {pay: {win: 1}}
""",
    "two.yaml": """
parameters: {g1: "(0, 1)", g2: "(0, 1)"}
discount: g1
transitions: {a: {stay: a, go: b}, b: {stay: b, go: a}}
""",
    "tables.yaml": """
f: {a: left, b: right, c: right}
g: {a: right, b: right, c: right}
partition: {a: 1, b: 2, c: 2}
""",
    "trip.csv": "state,action,next state,probability,pay\nstart,jump,goal,90%,0\nstart,jump,pit,10%,-20\n",
    "machine.pomdp": """
discount: 0.5
values: cost
states: good worn
actions: run mend
observations: quiet loud
T: run
0.9 0.1
0.0 1.0
T: mend : * : good 1
O: * identity
R: run : * : * : loud 8
R: mend : * : * : * 1
""",
}

PRINTED = {
    "show example:frozenlake": "States: 16. Choices: 44. Discount: 9/10",
    "solve trip.csv --discount 0.9": "States with no rows of their own are terminal: 'goal', 'pit'",
    "solve machine.pomdp --json": 'their negative. {"values": {"good": "-34/21", "worn": "-38/21"}',
    "solve example:gridworld -o size=60 --reward goal --actions-only": "59 states have exactly tied",
    "solve gamble.yaml --set p=2/3 --set q=1/2": "is outside the domain, which needs p + q <= 1",
    "regions invest.yaml": "√2/2 ≈ 0.7071067812...close enough to 1: start: invest; wait: go; later: go",
    "compare example:frozenlake goal careless": "not 0 at a terminal state: at '5' it is -2/5",
    "distance example:frozenlake": "To 6 significant digits...careless 0.162863 0.162863 0 0.455653",
    "regret example:frozenlake goal careless": "3357855/56232647...4348890/63127201...hackable yes",
    "policy commute.yaml --beta 2": "logit βA*...home walk 0.2689414214 -1 home drive 0.7310585786 0",
    "infer commute.yaml --beta 2": "dimension 10, among the 12...home walk −log(3)/2 ≈ -0.5493061443",
    "ambiguity two.yaml --observe mce --within state-action --discounts g1,g2": (
        "g₂ ≠ g₁: Each class is an affine space of dimension 1...g₂ = g₁ an affine space of dimension 2"
    ),
    "robustness example:frozenlake --reward goal --actual mce,alpha=1/100 --assumed boltzmann,beta=100": (
        "least (an infimum) 0.021433027149603993442… greatest (a supremum) 0.021433027149603993442…"
    ),
    "robustness --tables tables.yaml": "f is not P-robust...fails: f(b) = g(a) = right",
    "counterexample transfer": "γ₂ = γ₁ there is none",
    "counterexample transfer --vary dynamics": "p₂ = p₁ there is none",
    "counterexample transfer example:frozenlake --vary discount": "Suppose that 0 < γ₁ < 1, 0 < γ₂ < 1",
    "counterexample transfer example:frozenlake --target-discount 0.91 --reward goal": "where x = 500",
}


@pytest.mark.parametrize("line", PRINTED)
def test_a_summary_states_the_answer(line, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    done = cli(*line.split())
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(f"...{PRINTED[line]}...", done.err + done.out, flags)


def test_a_report_takes_the_title_that_it_is_given(cli, tmp_path):
    page = tmp_path / "detour.html"
    assert cli("report", "example:detour", page, "--reward", "R2", "--title", "The detour").status == 0
    assert "<title>The detour</title>" in page.read_text(encoding="utf-8")

"""Tables of transitions, and rewards and policies from files of their own."""

from fractions import Fraction

import pytest

from exactirl import InputError, example, load, solve
from exactirl.formats.additions import load_policies, load_rewards

CLEAN = """\
state,action,next state,probability,designed,learnt
start,walk,start,0.5,-0.1,0
start,walk,café,0.5,-0.1,1.5
start,jump,café,0.9,0,1.5
start,jump,pit,0.1,-5,0
café,stay,café,1,1,1
"""
SAME = {
    "transitions": {
        "start": {"walk": {"start": "1/2", "café": "1/2"}, "jump": {"café": "9/10", "pit": "1/10"}},
        "café": {"stay": "café"},
        "pit": {},
    },
    "rewards": {
        "designed": {
            "start": {"walk": {"start": "-1/10", "café": "-1/10"}, "jump": {"pit": -5}},
            "café": {"stay": {"café": 1}},
        },
        "learnt": {
            "start": {"walk": {"café": "3/2"}, "jump": {"café": "3/2"}},
            "café": {"stay": {"café": 1}},
        },
    },
}
LINES = CLEAN.splitlines()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("é", "e\u0301", 1),
        CLEAN.replace("\n", ",Remarks\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "\n".join(
            ",".join(f'"{cell}"' for cell in line.replace(",", "|").replace(".", ",").split("|"))
            for line in LINES
        ),
        CLEAN.replace("state,action,next state,probability", " STATE ,Action,Next_State,Prob"),
        CLEAN.replace("state,action,next state,probability", "s,a,s′,p"),
        "My model, state, of 2026\n,,,\n\n" + CLEAN.replace("\n", ",,\n\n,,,,,\n# a remark\n"),
        CLEAN.replace("0.9", "90%").replace("0.5", "1/2").replace("-5,0", "−5e0,").replace("-0.1,0", "-0.1"),
        "\n".join(f"{k - 1 if k else ''},{line}" for k, line in enumerate(LINES)),
        "\n".join(",".join(line.split(",")[k] for k in (3, 4, 2, 0, 5, 1)) for line in LINES),
        "\n".join(LINES[k] for k in (0, 1, 5, 3, 2, 4)) + "\npit,,,,,\n",
    ],
)
def test_a_table_as_people_save_it(written, text):
    assert load(written("m.csv", text), "9/10") == load(SAME, "9/10")


def test_repeated_rows_add_up_and_keep_the_expected_reward(written):
    rows = "s,a,s',p,r\n0,go,0,1/4,8\n0,go,0,3/4,0\n0,go,1,0,5\n0,go,1,0,7\n"
    model = load(written("m.tsv", rows), "1/2", initial="0")
    assert (model.reward()(0, "go", 0), model.reward()(0, "go", 1)) == (2, 6)
    assert solve(model).to_json()["return"] == "4"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("probability", "probabilty", "unknown heading 'probabilty'; did you mean 'probability'?"),
        ("probability", "odds", "no column is headed 'probability'"),
        ("learnt", "designed", "the heading 'designed' is given twice"),
        ("learnt", "done", "'done' would be read as a reward"),
        (",designed,", ",,", "column 5 has no heading"),
        ("jump,café", "jump,cafe", "line 4: unknown state 'cafe'; did you mean 'café'?"),
        ("walk,start", "walk,strat", "line 2: unknown state 'strat'; did you mean 'start'?"),
        ("start,jump", "strat,jump", "line 4: unknown state 'strat'; did you mean 'start'?"),
        ("walk,start", "walk,START", "did you mean 'start'?"),
        ("0.9,0,", "0,9,0,", "line 4 has more cells than the 6 headings"),
        ("0.9", '"0,9"', "line 4 has '0,9' and line 2 has"),
        ("0.9", "", "line 4, column 'probability': expected a number, but found nothing"),
        ("0.9", "0.8", "state 'start', action 'jump': the probabilities sum to 9/10"),
        ("-5", "N/A", "line 5, column 'designed': 'N/A' is not a number"),
        ("café,1,1,1", "café,2,1,1\ncafé,stay,café,-1,1,1", "line 7: the probability is negative"),
        ("start,jump,pit", ",jump,pit", "line 5: the state is missing"),
        ("1,1,1\n", "1,1,1\nSource: the lab\n", "line 7: 'Source: the lab' stands alone"),
        (CLEAN, "s;a;next;p;r\n0;a;0;1;1,234\n", "may mark decimals or thousands"),
        (CLEAN, "s;a;next;p;r\n1;a;1.0;1;1\n", "unknown state '1.0'; did you mean '1'?"),
        (CLEAN, "s;a;next;p;r\n0;a;0;1;1.234\n", "may mark decimals or thousands"),
        (CLEAN, LINES[0], "no rows under the headings"),
        (LINES[0], "", "found no headings"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(refusal, old, new, said):
    assert old in CLEAN and said in refusal("m.csv", CLEAN.replace(old, new))


def ring(*changes, size=11):
    """States s0, s1, … that go round or stay, with some text changed."""
    text = "s,a,next,p\n" + "".join(f"s{k},go,s{(k + 1) % size},1\ns{k},stay,s{k},1\n" for k in range(size))
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("meant", "typed"),
    [
        *(("s10", typed) for typed in ("s1O", "sl0", "s100", "s10.", "s010")),
        *(("s3", typed) for typed in ("S3", "s33", "s 3", "s03", "s3x", "d3", "3s", "ss3")),
        ("s1", "s11"),
    ],
)
def test_a_mistyped_next_state_is_refused_with_the_way_out(written, refusal, meant, typed):
    text, line = ring(f"go,{meant},", f"go,{typed},"), 2 * int(meant[1:])
    said = refusal("m.csv", text)
    assert f"line {line}: unknown state '{typed}'; did you mean" in said and "-o terminal=" in said
    declared = load(written("m.csv", f"{text}{typed}\n"), "1/2")
    assert declared.actions(typed) == ()
    for terminal in (typed, [typed], "any"):
        model = load(written("m.csv", text), "1/2", terminal=terminal)
        assert model == declared and not model.notes


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (ring("go,s3,", "go,s33,", "stay,s3,", "stay,s33,"), "line 6: unknown state 's33'"),
        (ring("go,s3,", "go,s777,"), "line 6: unknown state 's777'"),
        (ring("go,s3,", "go,s4,", "stay,s3,", "stay,s0,", size=4), "'s4'; did you mean 's3'?"),
        (ring("go,s3,", "go,goal,", "go,s5,", "go,gaol,"), "unknown state 'gaol'; did you mean 'goal'?"),
        (ring("s3,stay", "s33,stay"), "line 9: unknown state 's33'; did you mean 's3'?"),
        (ring("s3,stay", "s3,Stay"), "line 9: unknown action 'Stay'; did you mean 'stay'?"),
        (ring("s3,stay", "s3,sty"), "line 9: unknown action 'sty'; did you mean 'stay'?"),
        (ring("s3,go", "s34,go", "s3,stay", "s34,stay"), "line 6: unknown state 's3'; did you mean 's34'?"),
        (ring("s10,go", "s1O,go"), "line 22: unknown state 's1O'; did you mean 's10'?"),
    ],
)
def test_other_slips_are_refused(refusal, text, said):
    assert said in refusal("m.csv", text)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        (ring("go,s0,", "go,s4,", size=4), ["s4"]),
        (ring("go,s3,", "go,pit,", "go,s5,", "go,goal,"), ["pit", "goal"]),
        (ring("go,s3,", "go,hole 1,", "go,s5,", "go,hole 2,"), ["hole 1", "hole 2"]),
        (ring("go,s3,", "go,t1,", "go,s5,", "go,t1,"), ["t1"]),
        (ring("s5,go,s6,1\ns5,stay,s5,1\n", ""), ["s5"]),
        (ring("s3,stay,s3,1", "s3,stray,s3,1\ns3,stray,s3,0"), []),
        ("s,a,next,p\nA,go,B,1\nB,stay,C,1\nC,go,B,1\nC,stay,C,1\n", []),
        (ring("s0,go", "s11,begin,s0,1\ns0,go"), []),
        ("s,a,next,p\n" + "".join(f"{k // 2},{k % 2},{k},1\n" for k in range(2, 16)), range(8, 16)),
        ("s,a,next,p\nr0c0,down,r1c0,1\nr0c0,right,r0c1,1\nr0c1,down,r1c1,1\n", ["r1c0", "r1c1"]),
    ],
)
def test_real_terminal_states_need_no_rows(written, text, ends):
    model = load(written("m.csv", text), "1/2")
    assert [state for state in model.states if not model.actions(state)] == list(map(str, ends))


def test_lines_are_counted_through_long_files_and_cells_with_line_breaks(refusal):
    rows = [f'{k},go,0,1,"a\nremark"' if k % 700 == 0 else f"{k},go,0,1," for k in range(3000)]
    text = "s,a,next,p,note\n\n" + "\n".join(rows).replace("2500,go,0,1", "2500,go,0,one")
    assert "line 2507, column 'probability'" in refusal("m.csv", text)


def test_a_list_of_terminal_states_is_the_whole_list(refusal):
    text = ring("go,s3,", "go,pit,", "go,s5,", "go,goal,")
    assert "line 10: unknown state 'goal'" in refusal("m.csv", text, terminal="pit")
    assert "terminal: unknown state 'gaol'" in refusal("m.csv", text, terminal="pit, gaol")
    assert "terminal: 's1' has actions" in refusal("m.csv", text, terminal="pit,goal,s1")


@pytest.mark.parametrize(
    ("name", "text", "table"),
    [
        ("r.csv", "state,mine\n14,2\n15,0\n", {14: 2}),
        ("r.csv", "Next State;mine\n15;0,5\n", {"on_arrival": {15: "1/2"}}),
        ("r.tsv", "state\taction\tmine\n14\tup\t2\n15\tup\t9\n", {14: {"up": 2}}),
        ("r.csv", "state,action,target,mine\n14,up,3,2\n", {14: {"up": 2}}),
        ("r.csv", "s,a,s',mine\n14,up,3,2\n", {14: {"up": {3: 2}}}),
        ("mine.yaml", "{copy_of: goal, scale_by: 2}", {"on_arrival": {15: 2}}),
        ("r.json", '{"rewards": {"mine": {"copy_of": "other"}, "other": {"0": 0.1}}}', {0: "1/10"}),
        ("mine.json", str([1] + [0] * 15), {0: 1}),
    ],
)
def test_rewards_from_a_file_of_their_own(written, name, text, table):
    model = load_rewards(example("frozenlake"), written(name, text))
    assert model.rewards["mine"] == model.reward(table)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("state,mine\n16,2\n", "line 2: unknown state '16'"),
        ("state,action,mine\n0,up,1\n0,upp,2\n", "line 3: unknown action 'upp'; did you mean 'up'?"),
        ("state,action,mine\n0,up,1\n0,up,2\n", "line 3 repeats the entry of line 2"),
        ("state,acton,mine\n0,1,1\n", "did you mean 'action'?"),
        ("state,mine\n15,1\n", "pays only where no step starts"),
        ("state,goal\n0,1\n", "already has 'goal'"),
        ("action,mine\nup,1\n", "expected the columns"),
    ],
)
def test_bad_rewards_are_refused(written, text, said):
    with pytest.raises(InputError) as caught:
        load_rewards(example("frozenlake"), path := written("r.csv", text))
    assert str(caught.value).startswith(f"{path}: ") and said in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text", "chance"),
    [
        ("mine.csv", "state,action\nstart,walk\n", 1),
        ("mine.csv", "state,action,probability\nstart,walk,0.3333333\nstart,jump,0.6666666\n", "1/3"),
        ("p.csv", "state,action,mine,yours\nstart,walk,25%,\nstart,jump,75%,1\npit,any,1,1\n", "1/4"),
        ("mine.yaml", "start: {walk: 0.1, jump: 0.9}", "1/10"),
        ("p.yaml", "policies: {mine: {start: walk}}", 1),
    ],
)
def test_policies_from_a_file_of_their_own(written, name, text, chance):
    policy = load_policies(load(SAME, "1/2"), written(name, text)).policies["mine"]
    assert policy["start"]["walk"] == Fraction(chance) and policy["café"] == {"stay": 1}


def test_every_command_takes_rewards_and_policies(cli, written):
    pytest.importorskip("gymnasium")
    paid = written("r.csv", "next state,reward\n15,3\n")
    lake = "gym:FrozenLake-v1", "--discount", "0.9", "--json", "--rewards", f"mine={paid}"
    assert cli("compare", *lake, "reward", "mine").json["scale"] == "3"
    down = written("down.csv", "state,action\n" + "".join(f"{state},1\n" for state in range(16)))
    sure = cli(
        "evaluate", *lake, "-o", "is_slippery=no", "--reward", "mine", "--policies", down, "--policy", "down"
    )
    assert set(sure.json["values"].values()) == {"0"}

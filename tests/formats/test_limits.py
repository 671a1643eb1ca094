"""Inputs past the limits, and damaged files of every format."""

import io
import random
import re
import subprocess
import sys

import numpy as np
import pytest

from exactirl import InputError, example, load, save, solve
from exactirl.formats.model_file import as_json
from tests.formats.test_cassandra import MDP, random_file
from tests.formats.test_checkers import DRN, JOINED, PRISM, ROWS, STORM
from tests.formats.test_model_file import GOOD, KEPT
from tests.formats.test_tables import CLEAN

LOOP = "discount: 0.5\ntransitions: {s: {a: s}}\n"
HUGE = 10**12
TOO_MUCH = {
    "exponent.yaml": LOOP + "rewards: {r: {s: 1e999999999999}}",
    "power.yaml": LOOP + "parameters: {p: [0, 1]}\nrewards: {r: {s: (1+p)**9**9**9}}",
    "exponents.csv": "s,a,next,p,r\n" + "".join(f"0,{k},0,1,{k}e99999\n" for k in range(20_000)),
    "scaled.yaml": LOOP
    + "rewards:\n r0: {s: 1}\n"
    + "".join(f" r{k + 1}: {{copy_of: r{k}, scale_by: 1e99999}}\n" for k in range(999)),
    "digits.csv": "s,a,next,p,r\n0,0,0,1," + "7" * 1_000_001,
    "cell.csv": "s,a,next,p,r\n0,0,0,1," + "7" * 3_000_000,
    "short.csv": "s,a,next,p," + ",".join(f"r{k}" for k in range(20_000)) + "\n0,0,0,1" * 20_000,
    "aliases.yaml": "a0: &a0 [x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60)),
    "merges.yaml": "a0: &a0 {x: 1}\n"
    + "".join(f"a{k + 1}: &a{k + 1} {{<<: [*a{k}, *a{k}]}}\n" for k in range(60)),
    "long-alias.yaml": f"a: &a {'7' * 999_999}\nb: [{'*a, ' * 1000}]",
    "nested.yaml": "a: " + "[" * 100,
    "nested.json": "[" * 100_000,
    "states.drn": DRN.replace("\n3\n", f"\n{HUGE}\n"),
    "states.tra": f"{HUGE} 1 1\n0 0 0 1\n",
    "choices.tra": "mdp\n0 49999999 0 1\n1 49999999 0 1\n",
    "states.mdp": f"states: {HUGE} actions: 1",
    "digits.mdp": f"states: {'9' * 5000} actions: 1",
    "pairs.mdp": "states: 100000 actions: 100000",
    "identities.mdp": "states: 100000 actions: 500 T: * identity"
    + "".join(f" T: {k} identity" for k in range(500)),
    "uniform.mdp": "states: 100000 actions: 2 T: * uniform",
}
CAPPED = """
import resource, sys, exactirl
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
for path in sys.argv[1:]:
    try:
        exactirl.load(path, "1/2")
    except exactirl.LimitError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_what_is_past_a_limit_is_refused_under_a_memory_cap(written):
    paths = [str(written(name, text)) for name, text in TOO_MUCH.items()]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=False)
    assert [line.partition(": ")[0] for line in done.stdout.splitlines()] == paths, done.stderr


def test_numbers_of_100_000_digits_load_solve_and_read_back(written, tmp_path):
    row = f"0,a,0,0.{'3' * 100_000},{'7' * 100_000}\n0,a,1,0.{'6' * 99_999}7,0\n"
    model, third = load(written("m.csv", "s,a,next,p,r\n" + row), "1/2"), (10**100_000 - 1) // 3
    assert solve(model).values["0"] * (2 * 10**100_000 - third) == 2 * third * (7 * third // 3)
    save(model, tmp_path / "m.yaml")
    assert load(tmp_path / "m.yaml") == model


def test_an_interruption_leaves_the_old_file_and_no_traceback(cli, written, tmp_path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez_compressed", interrupted)
    done = cli("convert", "example:detour", path := written("m.npz", "old"))
    assert (done.status, done.err.strip()) == (130, "interrupted")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


SPLINTERS = [
    *("", "", "- ", "&a", "*a", "<<", "-1", "99", "1e9", "1/0", "nan", "9" * 30),
    *' \n\r\x00:,;*#"[]{}-012²٣é',
    *("null", "uniform", "identity", "reset", "start", "T:", "R:", "O:", "state", "action", "@model"),
    *("init", "#END", "mdp", "copy_of", "any_other", "$0"),
]


def damaged(text, draw):
    """Drop, repeat, move or replace a few words or lines, or cut the text short."""
    for _ in range(draw.randint(1, 3)):
        parts = text.splitlines(keepends=True) if draw.random() < 0.3 else re.findall(r"\w+|\W", text)
        if parts:
            place, part = (
                draw.randrange(len(parts)),
                draw.choice([draw.choice(parts), *draw.sample(SPLINTERS, 2)]),
            )
            parts[place : place + draw.choice([0, 1, 1, 1, 2, 99])] = [part]
            text = "".join(parts)
    return text


def seeds():
    yield from ({"m.yaml": GOOD}, {"m.json": as_json(example("detour"))}, {"m.csv": CLEAN}, {"m.drn": DRN})
    yield from ({"m.mdp": MDP}, {"m.pomdp": random_file(1)[0]}, PRISM, STORM, ROWS, JOINED)
    yield {"m.yaml": KEPT.read_text(encoding="utf-8")}


def fuzz(folder, rounds, seed=0):
    """Return how many damaged files were refused. The others must be MDPs, and nothing else may be raised."""
    draw, refused = random.Random(seed), 0
    for number, files in enumerate(seeds()):
        (here := folder / str(number)).mkdir(exist_ok=True)
        for _ in range(rounds):
            victim = draw.choice(list(files))
            for name, text in files.items():
                (here / name).write_text(damaged(text, draw) if name == victim else text, encoding="utf-8")
            try:
                model = load(here / next(iter(files)), "1/2")
            except InputError:
                refused += 1
            else:
                assert all(total == 1 for total in model.transitions.entries.sums(model.transitions.starts))
    return refused


def test_a_damaged_text_file_loads_or_is_refused(tmp_path):
    assert 200 < fuzz(tmp_path, 40) < 440


def test_a_damaged_array_file_loads_or_is_refused(written):
    draw, refused, plain, packed = random.Random(0), 0, io.BytesIO(), io.BytesIO()
    np.save(plain, np.eye(2))
    np.savez_compressed(packed, P=np.eye(2), R=[1, 2])
    for name, content in [("m.npy", plain.getvalue()), ("m.npz", packed.getvalue())] * 200:
        content = bytearray(content)
        content[draw.randrange(len(content))] = draw.choice([0, 1, 12, 14, 255, *b"(,'9-O"])
        try:
            load(written(name, bytes(content)), "1/2")
        except InputError:
            refused += 1
    assert 200 < refused < 400

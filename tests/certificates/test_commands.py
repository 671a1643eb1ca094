"""Certificates as a user meets them."""

import json
from fractions import Fraction

import pytest

import exactirl
from exactirl.errors import CheckFailed, InputError
from exactirl.formats.certificates import ranks
from exactirl.formats.certificates.verification import verify
from exactirl.formats.certificates.writing import certify
from exactirl.mdp.layout import ByState
from exactirl.mdp.solving.solution import Solution
from tests.certificates.samples import KEPT, certificate, kept, rational, statements

MODEL, LAKE = KEPT / "model.yaml", "example:frozenlake"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "certificate.json"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("solve --reward goal", "return under 'goal' is 4348890/63127201"),
        ("solve --reward goal --actions-only", "'left', 'right'"),
        ("compare goal shaped", "order all policies alike"),
        ("compare goal careless", "optimal under 'goal' but not under 'careless'"),
        ("distance goal hurried", "≈ 0.341841607628173"),
        ("distance goal goal --metric range", "by the range of returns is 0"),
        ("distance", "'goal' and 'shaped' is √((1 − x)/2) ≈ 0,"),
        ("regret goal hurried", "following 'hurried' is 1"),
        ("ambiguity --observe boltzmann", f"dimension is {44 * 16 - 44 + 11} "),
        ("ambiguity --observe order --within state-action", "dimension is 12 "),
    ],
)
def test_a_command_writes_what_verify_accepts(line, said, cli, file):
    command, *rest = line.split()
    plain = cli(command, LAKE, *rest, "--json")
    assert cli(command, LAKE, *rest, "--json", "--certificate", file).json == plain.json
    done = cli("verify", file, "--model", LAKE, "--json")
    assert done.status == 0 and done.json["valid"] and said in " ".join(done.json["statements"])
    assert cli("verify", file, "--model", LAKE, "--discount", "0.91").status == 1


def test_a_counterexample_is_confirmed_against_its_saved_models(cli, file, tmp_path):
    saved = [tmp_path / "source.yaml", tmp_path / "target.yaml"]
    options = ["--target-discount", "1/3", "--reward", "R", "--save", saved[0], "--save", saved[1]]
    assert cli("counterexample", "transfer", MODEL, *options, "--certificate", file).status == 0
    done = cli("verify", file, "--model", saved[0], "--model", saved[1], "--json")
    assert done.json["valid"] and "It is at least" in done.json["statements"][-1]
    assert "'target' is not yours" in cli("verify", file, "--model", saved[0], "--json").json["reason"]
    confirmed = cli("verify", file, "--model", MODEL, "--discounts", "1/2,1/3", "--json").json["confirmed"]
    assert "The reward 'true' is your 'R'." in confirmed


def test_what_is_left_out_is_named(cli, file):
    assert "leaves this out: The MCE" in cli("counterexample", "mce", MODEL, "--certificate", file).err
    assert "MCE" not in cli("verify", file).out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"distance {LAKE} goal hurried --metric epic", "not 'epic'"),
        (f"distance {LAKE} --metric val-l1-l1", "not 'val-l1-l1'"),
        (f"ambiguity {LAKE} --observe v-optimal", "'v-optimal' has no certificate"),
        (f"ambiguity {LAKE} --observe mce --within state+next-state", "one of the spaces"),
        (f"compare {LAKE} goal shaped --all-dynamics", "has no certificate"),
        ("counterexample transfer", "has parameters"),
        ("counterexample proposition-16", "has no certificate"),
    ],
)
def test_a_refusal_prints_no_answer_and_keeps_the_old_file(line, cause, cli, file):
    file.write_text("old")
    done = cli(*line.split(), "--certificate", file)
    assert (done.status, done.out) == (2, "") and cause in done.err
    assert file.read_text() == "old" and list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    "line",
    ["solve --reward R", "solve --reward R --actions-only", "compare R other", "compare R double",
     "distance R other", "distance", "ambiguity --observe mce"],
)  # fmt: skip
def test_parameters_need_values(line, cli, file, tmp_path):
    text = MODEL.read_text().replace("discount: 1/2", 'parameters: {g: "(0, 1)"}\ndiscount: g')
    (model := tmp_path / "symbolic.yaml").write_text(text)
    command, *rest = line.split()
    done = cli(command, model, *rest, "--certificate", file)
    assert (done.status, done.out) == (2, "") and "--set" in done.err
    assert cli(command, model, *rest, "--set", "g=1/2", "--certificate", file).status == 0
    assert cli("verify", file, "--model", model, "--set", "g=1/2").status == 0


def test_a_certificate_never_replaces_its_model(cli, file):
    exactirl.save(exactirl.load(MODEL), file)
    before = file.read_bytes()
    assert cli("solve", file, "--reward", "R", "--certificate", file).status == 2
    assert file.read_bytes() == before


def test_a_wrong_answer_gets_no_certificate(file):
    right = exactirl.solve(model := exactirl.load(MODEL), "R")
    values = ByState(model.layout, right.values.vector * 2)
    with pytest.raises(CheckFailed):
        certify(Solution(model, right.reward, "R", values, right.optimal_actions), file)
    assert not list(file.parent.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("discount: 1/2", "discount: 1/3", "the discount differs"),
        ("initial: {a: 1}", "initial: {b: 1}", "initial distribution"),
        ("stay: {island: 1}", "stay: {b: 1}", "'stay' in 'island'"),
        ("island", "isle", "state number 4"),
        ("R: {a: {stay: 1,", "R: {a: {stay: {a: 1, b: 1},", "'R' differs"),
        ("  R: {a:", "  S: {a:", "'R' is none of yours"),
    ],
)
def test_another_model_is_not_confirmed(old, new, cause, tmp_path):
    (other := tmp_path / "other.yaml").write_text(MODEL.read_text().replace(old, new))
    done = verify(KEPT / "values.json", exactirl.load(other))
    assert not done and done.exit_status == 1 and cause in done.reason


def test_the_users_model_cannot_be_a_decoy(file):
    model = exactirl.load(MODEL)
    data = certificate(exactirl.solve(model.with_discount("1/3"), "R"))
    data["models"]["model "] = kept("values")["models"]["model"]
    file.write_text(json.dumps(data))
    assert verify(file).valid and not verify(file, model).valid


def test_names_are_harmless(cli, file):
    name = "a\x1b[2J\n  Valid.\u202e\ud800"
    model = exactirl.load({"discount": "1/2", "transitions": {"X": {"X": {"X": 1}}}, "rewards": {"X": {}}})
    data = certificate(exactirl.solve(model))
    data["models"], data["facts"][0]["model"] = {"X": data["models"]["model"]}, "X"
    text = json.dumps(data).replace('"X"', json.dumps(name))
    file.write_text(text)
    done = cli("verify", file)
    assert done.status == 0 and all(line.isprintable() for line in done.out.split("\n"))
    sentence, row = statements(json.loads(text))[0].split("\n")
    assert sentence.isprintable() and row.isprintable()


def test_numbers_may_pass_pythons_limit_on_digits(file):
    gamma = 1 - Fraction(1, 10**900)
    ring = {str(k): {"on": {str((k + 1) % 6): 1}} for k in range(6)}
    model = exactirl.load({"discount": gamma, "transitions": ring, "rewards": {"R": {"0": {"on": 1}}}})
    assert "V* is about 1.66666666666667e+899" in certify(exactirl.solve(model), file).statements[0]
    values = json.loads(file.read_text())["facts"][0]["values"]
    top, bottom = rational(values["numerators"][0]), rational(values["denominator"])
    assert top / bottom == 1 / (1 - gamma**6) and top > 10**4300
    assert verify(file, model).valid


@pytest.mark.parametrize(("reward", "slip"), [("terrain", "1/5"), ("goal", "1/5"), ("goal", 0)])
def test_actions_in_a_large_model_need_only_a_few_digits(reward, slip):
    model = exactirl.example("gridworld", size=15, slip=slip)
    data = certificate(exactirl.optimal_actions(model, reward))
    [fact] = data["facts"]
    assert statements(data) and fact["fact"] == "optimal-actions"
    assert fact["actions"] == list(exactirl.solve(model, reward).optimal_actions.values())
    assert rational(fact["estimate"]["denominator"]) < 2**300


def test_a_tie_by_coincidence_falls_back_on_exact_values():
    # "left" and "right" reach one long ring, and pay the same in all by different steps.
    ring = {str(k): {"on": {str((k + 1) % 300): "1/3", str(k * 3 % 300): "2/3"}} for k in range(300)}
    fork = {"s": {"left": {"l": 1}, "right": {"r": 1}}, "l": {"on": {"0": 1}}, "r": {"on": {"0": 1}}}
    paid = {"s": {"left": 1}, "r": {"on": 2}} | {s: {"on": int(s) % 7} for s in ring}
    model = exactirl.load({"discount": "1/2", "transitions": fork | ring, "rewards": {"R": paid}})
    data = certificate(exactirl.optimal_actions(model))
    assert data["facts"][0]["fact"] == "optimal-values" and "'left', 'right'" in statements(data)[0]


def test_a_large_model_is_ranked_by_estimates():
    model = exactirl.example("gridworld", size=15)
    data = certificate(exactirl.compare(model, "terrain", "goal"))
    assert "do not order policies alike" in statements(data)[0]
    assert rational(data["facts"][0]["estimates"][0][0]["denominator"]) < 2**300


def test_a_prime_that_loses_rank_is_passed_over():
    prime, model = 2**30 - 35, exactirl.load(MODEL)
    found = exactirl.ambiguity_of(model, "reward", features=[model.reward("R") * prime])
    data = certificate(found)
    assert statements(data) and data["facts"][0]["ranks"][0]["modulus"] < prime


def test_a_rank_past_the_limit_is_refused(monkeypatch, file):
    monkeypatch.setattr(ranks, "MOST_WORK", 5)
    with pytest.raises(InputError, match="multiplications"):
        certify(exactirl.ambiguity_of(exactirl.load(MODEL), "mce"), file)


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_only_a_file_can_be_verified(name, cli, tmp_path):
    assert cli("verify", tmp_path / name).status == 2


def test_a_dimension_is_certified_from_python(file):
    lake = exactirl.load(LAKE)
    written = certify(exactirl.ambiguity_of(lake, "boltzmann", "state-action"), file)
    assert repr(written) == "<Verification: valid>"
    assert verify(file, lake).statements[0].startswith("The dimension is 11 for the rewards R(s, a) that")

"""Every command and public function, as a call on a model and as a command line.

The model has the rewards `reward`, `shaped` and `noisy`. Both forms run in a folder that has it as
model.json, and with a symbolic discount as symbolic.json.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import exactirl as e

TWO = "reward", "noisy"


class Question(NamedTuple):
    call: Callable
    command: str | None = None
    prepare: Callable = lambda model: model  # not timed; `call` takes its result


def symbolic(model):
    return e.parametrise(model, {"g": "(0, 1)"}, discount="g")


def _certified(model):
    e.certify(e.compare(model, *TWO), "certificate.json")
    return model


def _written(name, write):
    def prepare(model):
        write(model, name)
        return model

    return prepare


def _write_rewards(model, name):
    np.save(name, np.arange(len(model.states)) % 7 * (model.layout.position >= 0))


def _write_policy(model, name):
    rows = (f"{state},{action},1" for state in model.states for action in model.actions(state)[:1])
    Path(name).write_text("\n".join(["state,action,probability", *rows]), encoding="utf-8")


def _tables(model):
    """Two finite tables and a partition, with as many rewards as the model has states."""
    names = range(len(model.states))
    return [{f"R{k}": f"v{k // width}" for k in names} for width in (4, 2, 8)]


def _metric(name):
    return Question(
        lambda m: e.distance(m, *TWO, name).summary(), f"distance model.json reward noisy --metric {name}"
    )


def _behaviour(name):
    return Question(
        lambda m: e.policy(m, "reward", name), f"policy model.json --reward reward --behaviour {name}"
    )


def _picture(kind, *names):
    return Question(
        lambda m: e.draw(kind, m, *names).save("picture.svg"),
        f"draw {kind} model.json {' '.join(names)} picture.svg",
    )


def _counterexample(kind):
    return Question(lambda m: e.counterexample(kind, m), f"counterexample {kind} model.json")


QUESTIONS = {
    "load": Question(lambda m: e.load("model.json")),
    "save": Question(lambda m: e.save(m, "copy.json"), "convert model.json copy.json"),
    "show": Question(e.show, "show model.json"),
    "to_arrays": Question(lambda m: e.to_arrays(m, sparse=True) and None),
    "from_arrays": Question(
        lambda arrays: e.from_arrays(arrays["transitions"], arrays["reward_reward"], "19/20", layout="seals"),
        prepare=lambda m: e.to_arrays(m, sparse=True),
    ),
    "load_rewards": Question(
        lambda m: e.load_rewards(m, "more.npy"),
        "show model.json --rewards more.npy",
        _written("more.npy", _write_rewards),
    ),
    "load_policies": Question(
        lambda m: e.load_policies(m, "first.csv"),
        "show model.json --policies first.csv",
        _written("first.csv", _write_policy),
    ),
    "parametrise": Question(symbolic, "show symbolic.json"),
    "specialise": Question(lambda m: e.specialise(m, g="1/2"), "show symbolic.json --set g=1/2", symbolic),
    "solve": Question(lambda m: e.solve(m, "reward"), "solve model.json --reward reward"),
    "solve --json": Question(
        lambda m: e.solve(m, "reward").to_json() and None, "solve model.json --reward reward --json"
    ),
    "solve --explain": Question(
        lambda m: e.solve(m, "reward").explain(), "solve model.json --reward reward --explain text"
    ),
    "solve, symbolic": Question(
        lambda m: e.solve(m, "reward"), "solve symbolic.json --reward reward", symbolic
    ),
    "optimal_actions": Question(
        lambda m: e.optimal_actions(m, "reward"), "solve model.json --reward reward --actions-only"
    ),
    "evaluate": Question(lambda m: e.evaluate(m, "uniform", "reward"), "evaluate model.json --reward reward"),
    "occupancy": Question(lambda m: e.occupancy(m)),
    "regions": Question(lambda m: e.regions(m, "reward"), "regions model.json --reward reward"),
    "compare, yes": Question(lambda m: e.compare(m, "reward", "shaped"), "compare model.json reward shaped"),
    "compare, no": Question(lambda m: e.compare(m, *TWO), "compare model.json reward noisy"),
    "compare --explain": Question(
        lambda m: e.compare(m, *TWO).explain().render("latex"),
        "compare model.json reward noisy --explain latex",
    ),
    "order_under_all_dynamics": Question(
        lambda m: e.order_under_all_dynamics(m, *TWO), "compare model.json reward noisy --all-dynamics"
    ),
    "distance": _metric("starc"),
    "distance, range": _metric("range"),
    "distance, val-l1-l1": _metric("val-l1-l1"),
    "distance, occupancy-l2-l2": _metric("occupancy-l2-l2"),
    "distance, EPIC": _metric("epic"),
    "distance, DARD": _metric("dard"),
    "distance_matrix": Question(e.distance_matrix, "distance model.json"),
    "canonical_form": Question(
        lambda m: e.canonical_form(m, "reward"), "canonical model.json --reward reward"
    ),
    "regret": Question(lambda m: e.regret(m, *TWO), "regret model.json reward noisy"),
    "regret_constants": Question(e.regret_constants, "regret model.json reward noisy --metric starc"),
    "subspace": Question(lambda m: m.reward("shaped") in e.subspace(m, "shaping + redistribution")),
    "span": Question(lambda m: e.span(m, list(m.rewards.values())).dimension),
    "transformations": Question(lambda m: e.transformations(m, "shaping", "redistribution", "scaling")),
    "transform": Question(
        lambda m: e.transform(m, "reward", "shaping", "redistribution", "scaling"),
        "transform model.json shaping redistribution scaling --reward reward",
    ),
    "transform, optimality": Question(
        lambda m: e.transform(m, "reward", "optimality-preserving"),
        "transform model.json optimality-preserving --reward reward",
    ),
    "policy, Boltzmann": _behaviour("boltzmann"),
    "policy, MCE": _behaviour("mce"),
    "infer": Question(
        lambda m: e.infer(m, "uniform", "mce"), "infer model.json --policy uniform --behaviour mce"
    ),
    "ambiguity_of": Question(
        lambda m: e.ambiguity_of(m, "boltzmann"), "ambiguity model.json --observe boltzmann"
    ),
    "two discounts": Question(
        lambda m: e.ambiguity_of(m, "mce", "state-action", discounts=["1/2", "9/10"]),
        "ambiguity model.json --observe mce --within state-action --discount 1/2 --discount 9/10",
    ),
    "linear_object": Question(lambda m: e.ambiguity_of(m, e.linear_object([m.reward("reward")]))),
    "lattice": Question(e.lattice, "lattice model.json"),
    "diameter": Question(
        lambda m: e.diameter(m, "boltzmann", target=m.with_discount("1/2")),
        "diameter model.json --observe boltzmann --target-discount 1/2",
    ),
    "optimal_policy_diameter": Question(
        e.optimal_policy_diameter, "diameter model.json --observe optimal-policy"
    ),
    "robustness": Question(
        lambda m: e.robustness(m, assumed_discount="1/2"), "robustness model.json --assumed-discount 1/2"
    ),
    "learnable": Question(
        lambda m: e.learnable(m, "reward", assumed_discount="1/2"),
        "robustness model.json --assumed-discount 1/2 --reward reward",
    ),
    "finite_robustness": Question(
        lambda tables: e.finite_robustness(*tables[:2], partition=tables[2]), prepare=_tables
    ),
    "finite_ambiguity": Question(
        lambda tables: e.finite_ambiguity(tables[1], partition=tables[2]), prepare=_tables
    ),
    "counterexample, transfer": Question(
        lambda m: e.counterexample("transfer", m, m.with_discount("1/2")),
        "counterexample transfer model.json --target-discount 1/2",
    ),
    "counterexample, order": _counterexample("order"),
    "counterexample, perturbation": _counterexample("perturbation"),
    "counterexample, mce": _counterexample("mce"),
    "check 26": Question(lambda m: e.check("26", model=m), "check 26 --model model.json"),
    "certify": Question(_certified, "compare model.json reward noisy --certificate certificate.json"),
    "verify": Question(lambda m: e.verify("certificate.json"), "verify certificate.json", _certified),
    "draw graph": _picture("graph", "reward"),
    "draw angle": _picture("angle", *TWO),
    "draw heatmap": _picture("heatmap"),
    "report": Question(
        lambda m: e.report(m, *TWO).html(), "report model.json --reward reward --reward noisy page.html"
    ),
}

WITHOUT_A_MODEL = {
    "example": Question(lambda _: e.example("frozenlake"), "show example:frozenlake"),
    "list_claims": Question(lambda _: e.list_claims(), "check --list"),
    "check, every claim": Question(lambda _: e.check(jobs=1), "check --jobs 1"),
    "check_report": Question(lambda found: e.check_report(found).html(), prepare=lambda _: e.check(jobs=1)),
    "counterexample, symbolic": Question(
        lambda _: e.counterexample("transfer").explain().render("latex"),
        "counterexample transfer --explain latex",
    ),
    "search": Question(lambda _: e.search(lambda model, reward: len(model.states) < 3, jobs=1)),
}

"""CPU seconds of every question, with its printed summary, on every family at one size.

    python -m tests.benchmarks.survey STATES [SECONDS [FAMILY or QUESTION ...]]

A question is stopped after SECONDS (default 10), and a refusal or an undecided answer is marked.
"""

import multiprocessing
import resource
import sys
import time

import exactirl
from tests.benchmarks.families import FAMILIES, with_relatives
from tests.benchmarks.timing import show

QUESTIONS = {
    "solve": lambda m: exactirl.solve(m, "reward"),
    "solve --json": lambda m: exactirl.solve(m, "reward").to_json(),
    "solve --explain": lambda m: exactirl.solve(m, "reward").explain(),
    "optimal_actions": lambda m: exactirl.optimal_actions(m, "reward"),
    "evaluate": lambda m: exactirl.evaluate(m, "uniform", "reward"),
    "compare, yes": lambda m: exactirl.compare(m, "reward", "shaped"),
    "compare, no": lambda m: exactirl.compare(m, "reward", "noisy"),
    "distance": lambda m: exactirl.distance(m, "reward", "noisy").summary(),
    "distance, EPIC": lambda m: exactirl.distance(m, "reward", "noisy", "epic").summary(),
    "regret": lambda m: exactirl.regret(m, "reward", "noisy"),
    "policy, Boltzmann": lambda m: exactirl.policy(m, "reward", "boltzmann"),
    "policy, MCE": lambda m: exactirl.policy(m, "reward", "mce"),
    "infer": lambda m: exactirl.infer(m, "uniform", "mce"),
    "ambiguity": lambda m: exactirl.ambiguity_of(m, "boltzmann"),
    "two discounts": lambda m: exactirl.ambiguity_of(m, "mce", "state-action", discounts=["1/2", "9/10"]),
    "lattice": exactirl.lattice,
    "diameter": lambda m: exactirl.diameter(m, "optimal-policy"),
    "robustness": lambda m: exactirl.robustness(m, assumed_discount="1/2"),
    "counterexample": lambda m: exactirl.counterexample("transfer", m, m.with_discount("1/2")),
    "check 26": lambda m: exactirl.check("26", model=m),
}


def _ask(question, model, limit, pipe):
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    start = time.process_time()
    try:
        answer = QUESTIONS[question](model)
        str(answer)
        mark = " (undecided)" * (getattr(answer, "exit_status", 0) == 3)
    except exactirl.ExactIRLError:
        mark = " (declined)"
    pipe.send(f"{time.process_time() - start:.2g}{mark}")


def cpu_seconds(question, model, limit):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_ask, args=(question, model, limit, theirs))
    process.start()
    process.join()
    return ours.recv() if ours.poll() else "crashed" if process.exitcode == 1 else f"over {limit}"


def main(size, limit="10", *chosen):
    families = [name for name in FAMILIES if name in chosen] or list(FAMILIES)
    questions = [name for name in QUESTIONS if name in chosen] or list(QUESTIONS)
    # Imports are not what is measured.
    for name in exactirl.__all__:
        getattr(exactirl, name)
    exactirl.lattice(exactirl.example("detour"))
    exactirl.solve(FAMILIES["banded"](300))
    columns = []
    for family in families:
        model = with_relatives(FAMILIES[family](int(size)))
        columns.append([cpu_seconds(question, model, int(limit)) for question in questions])
        print(family, columns[-1], file=sys.stderr)
    show(["question", *families], zip(questions, *columns, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])

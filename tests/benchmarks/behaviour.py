"""Soft policies and robustness at about 1,000 states, against an exact solve of the same model."""

from exactirl.ambiguity.inverse.inference import infer
from exactirl.ambiguity.robustness.learnt import learnable
from exactirl.ambiguity.robustness.verdict import robustness
from exactirl.mdp.behaviour.standard import policy
from exactirl.mdp.examples import example
from exactirl.mdp.solving.solution import solve
from tests.benchmarks.timing import seconds, show

TASKS = {
    "exact V*": lambda m, r: solve(m, r),
    "Boltzmann policy, 20 digits": lambda m, r: policy(m, r).to_json(),
    "MCE policy, 20 digits": lambda m, r: policy(m, r, "mce").to_json(),
    "MCE policy, 300 digits": lambda m, r: policy(m, r, "mce", digits=300).to_json(),
    "invert an MCE policy": lambda m, r: infer(m, policy(m, r, "mce")).to_json(),
    "robustness, wrong γ": lambda m, r: robustness(m, assumed_discount="0.8"),
    "robustness, Boltzmann for MCE": lambda m, r: robustness(m, "boltzmann", "mce"),
    "learnable, wrong γ": lambda m, r: learnable(m, r, assumed_discount="0.8").to_json(),
    "learnable, Boltzmann for MCE": lambda m, r: learnable(m, r, "boltzmann", "mce").to_json(),
}

if __name__ == "__main__":
    models = example("gridworld", size=32), example("random", states=1000)
    rows = [
        [name, *(seconds(lambda task=task, m=m: task(m, next(iter(m.rewards)))) for m in models)]
        for name, task in TASKS.items()
    ]
    show(["task, in seconds", "grid, 1,024 states", "random, 1,000 states"], rows)

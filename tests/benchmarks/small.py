"""What a small question costs: from the shell against bare imports, and in a loop against SymPy.

python -m tests.benchmarks.small
"""

import subprocess
import sys
from functools import partial

import sympy

import exactirl
from tests.benchmarks.families import fresh
from tests.benchmarks.timing import seconds, show

COMMANDS = [
    "solve example:frozenlake --reward goal",
    "compare example:frozenlake goal shaped",
    "compare example:frozenlake goal hurried",
    "distance example:frozenlake goal hurried",
    "regret example:frozenlake goal hurried",
    "ambiguity example:frozenlake --observe boltzmann",
    "lattice example:detour",
    "counterexample transfer example:slippery-torus example:torus",
    "regions example:detour --reward R1",
    "check 26 --model example:detour",
    "counterexample transfer --explain latex",
]


def python_seconds(*arguments):
    run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return seconds(run, budget=0)


def against_imports(command):
    """Take turns with the imports, so that a slow spell of the machine falls on both."""
    imports = "-c", "import flint, scipy.sparse.linalg"
    turns = [(python_seconds("-m", "exactirl", *command.split()), python_seconds(*imports)) for _ in range(5)]
    ours, theirs = map(min, zip(*turns, strict=True))
    return [command, ours, ours / theirs]


def textbook(model):
    """Project both rewards, in the space of triples, on the complement of shaping and redistribution."""
    states, gamma = model.states, sympy.sympify(model.discount)
    choices = [(s, a) for s in states for a in model.actions(s)]
    triples = [(s, a, t) for s, a in choices for t in states]
    chances = {choice: model.successors(*choice) for choice in choices}
    means = sympy.Matrix([[chances[c].get(t, 0) * (c == (s, a)) for s, a, t in triples] for c in choices])
    shapings = sympy.Matrix([[gamma * int(t == u) - int(s == u) for u in states] for s, _, t in triples])
    rewards = sympy.Matrix([[model.reward(name)(*t) for name in ("first", "second")] for t in triples])

    def cosine():
        basis = sympy.Matrix.hstack(shapings, *means.nullspace())
        rest = rewards - basis * (basis.T * basis).solve(basis.T * rewards)
        gram = rest.T * rest
        return gram[0, 1] ** 2 / (gram[0, 0] * gram[1, 1])

    return cosine


def main():
    show(["command", "seconds", "÷ imports"], list(map(against_imports, COMMANDS)))
    model = exactirl.example("random", states=5)
    peer, rows = seconds(textbook(model)), []
    for name, second, prepare in [
        ("no, one model", "second", lambda: [model]),
        ("yes, one model", "shaped", lambda: [model]),
        ("no, a new model each time", "second", lambda: [fresh(model)]),
    ]:
        ours = seconds(lambda m, other=second: exactirl.compare(m, "first", other).starc.decimal(), prepare)
        rows.append([name, 1000 * ours, peer / ours])
    show(["compare on 5 states, with the distance", "ms", "SymPy ÷ exactirl"], rows)


if __name__ == "__main__":
    main()

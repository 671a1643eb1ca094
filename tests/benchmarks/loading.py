"""Loading and saving against solving, from 10⁴ to 10⁶ transitions, and a million states from sparse arrays.

The model is a slippery grid with a seeded cost in every cell. `rough` gives it random 17-digit probabilities
and rewards, which are the worst case for the rule on rounded numbers. Pass `quick` to leave out the million.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import exactirl
from exactirl import example, load, optimal_actions, save, solve
from tests.benchmarks.timing import seconds, show

SIDES = {"10⁴": 29, "10⁵": 91, "10⁶": 289}
SOLVE = "solve --actions-only"


def sparse_arrays(side, rough=False):
    """The grid as one sparse matrix for each action, made without the engine."""
    random, cells, matrices = np.random.default_rng(0), np.arange(side * side), []
    moves = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
    for action in range(4):
        steps = moves[(action + np.array([-1, 0, 1])) % 4]
        row, column = (
            (part[:, None] + steps[:, k]).clip(0, side - 1) for k, part in enumerate(divmod(cells, side))
        )
        chances = (
            random.dirichlet([1, 8, 1], len(cells)) if rough else np.tile([0.1, 0.8, 0.1], (len(cells), 1))
        )
        matrices.append(csr_array((chances.ravel(), (cells.repeat(3), (row * side + column).ravel()))))
    costs = random.random((len(cells), 4)) if rough else random.integers(1, 100, (len(cells), 4)) / 1000
    return {"P": matrices, "R": -costs}


def write_files(arrays, folder):
    """Write the model in every format, and return the paths."""
    size, paid = arrays["P"][0].shape[0], arrays["R"].tolist()
    rows = sorted(
        (s, a, t, p)
        for a, matrix in enumerate(matrix.tocoo() for matrix in arrays["P"])
        for s, t, p in zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True)
    )
    pairs = [(s, a) for s in range(size) for a in range(4)]
    texts = {
        "m.csv": ["state,action,next state,probability,reward"]
        + [f"{s},{a},{t},{p},{paid[s][a]}" for s, a, t, p in rows],
        "m.mdp": [f"states: {size} actions: 4"]
        + [f"T: {a} : {s} : {t} {p}" for s, a, t, p in rows]
        + [f"R: {a} : {s} : * {paid[s][a]}" for s, a in pairs],
        "m.tra": [f"{size} {4 * size} {len(rows)}"] + [f"{s} {a} {t} {p}" for s, a, t, p in rows],
        "m.trew": [f"{size} {4 * size} {len(rows)}"] + [f"{s} {a} {t} {paid[s][a]}" for s, a, t, _ in rows],
    }
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines))
    for name in ("m.drn", "m.json", "m.yaml"):
        save(load(arrays, "19/20"), folder / name)
    return [folder / f"m.{ending}" for ending in ("csv", "mdp", "tra", "drn", "json", "yaml")]


def measure(side, rough):
    arrays, timed = sparse_arrays(side, rough), partial(seconds, budget=0.5)
    model = load(arrays, "19/20")
    times = {"load sparse arrays": timed(partial(load, arrays, "19/20"))}
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(arrays, Path(folder))
        times |= {f"load {path.suffix}": timed(partial(load, path, "19/20")) for path in paths}
        times |= {f"save {path.suffix}": timed(partial(save, model, path)) for path in paths[3:]}
    times["show"] = timed(lambda fresh: str(exactirl.show(fresh)), lambda: [replace(model)])
    return times | {SOLVE: timed(optimal_actions, lambda: [replace(model)])}


def measure_examples(side):
    """Each with about 12 × side² transitions."""
    options = {
        "gridworld": {"size": side},
        "random": {"states": side**2, "actions": 4},
        "slippery-torus": {"size": side},
    }
    return {name: seconds(partial(example, name, **given), budget=0.5) for name, given in options.items()}


def measure_commands(side):
    with tempfile.TemporaryDirectory() as folder:
        write_files(sparse_arrays(side), Path(folder))

        def run(words):
            command = [sys.executable, "-m", "exactirl", *words.split(), "--discount", "19/20"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        commands = (
            "solve m.drn --actions-only",
            "solve m.yaml --actions-only",
            "show m.csv",
            "convert m.csv out.json",
        )
        return {words: seconds(partial(run, words), budget=0.5) for words in commands}


def show_sizes(title, measured, against=None):
    """Print the seconds at each size, and for the largest their ratio to the row `against`."""
    columns = list(map(measured, SIDES.values()))
    show(
        [title, *(f"{size} transitions, s" for size in SIDES), *[f"÷ {against}"] * bool(against)],
        [
            [name, *(times[name] for times in columns), *([time / columns[-1][against]] if against else [])]
            for name, time in columns[-1].items()
        ],
    )


def main():
    show_sizes("short decimals", partial(measure, rough=False), SOLVE)
    show_sizes("17-digit floats", partial(measure, rough=True), SOLVE)
    show_sizes("example", measure_examples)
    show_sizes("command, short decimals", measure_commands)
    exact = seconds(solve, lambda: [load(sparse_arrays(SIDES["10⁵"]), "19/20")], 0)
    show(["10⁵ transitions, short decimals", "s"], [("solve, with exact values", exact)])
    if "quick" not in sys.argv:
        build = partial(load, sparse_arrays(1000), "19/20")
        show(
            ["1,000,000 states, 1.2 × 10⁷ transitions", "s"],
            [
                ("load sparse arrays", seconds(build, budget=0)),
                (SOLVE, seconds(optimal_actions, lambda: [build()], 0)),
            ],
        )


if __name__ == "__main__":
    main()

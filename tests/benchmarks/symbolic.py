"""Symbolic discounts: evaluating a policy beside SymPy and Storm's parametric mode, and `regions`.

Every engine starts from a loaded model and ends with values in its own representation, which are compared at
one discount. Run as `python -m tests.benchmarks.symbolic [SECONDS]`, the time that a peer is given.
"""

import multiprocessing
import sys
import tempfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import exactirl
from tests.benchmarks.families import FAMILIES, fresh
from tests.benchmarks.timing import seconds, show

CHECKED_AT = Fraction(2, 3)
CHAINS = {
    "random, 30": lambda: exactirl.example("random", states=30, actions=1, successors=5),
    "random, 50": lambda: exactirl.example("random", states=50, actions=1, successors=5),
    "random, 100": lambda: exactirl.example("random", states=100, actions=1, successors=5),
    "grid, 25": lambda: exactirl.example("gridworld", size=5),
    "grid, 100": lambda: exactirl.example("gridworld", size=10),
}


def chain_of(model, reward):
    """The rows of P and the rewards under the uniform policy, as fractions. A terminal state stays, for 0."""
    rows, paid, expected = [], [], iter(model.expected(reward))
    for state in model.states:
        actions, row = model.actions(state), {}
        for action in actions:
            for arrival, chance in model.successors(state, action).items():
                row[int(arrival)] = row.get(int(arrival), 0) + chance / len(actions)
        rows.append(row or {int(state): Fraction(1)})
        paid.append(sum((Fraction(str(next(expected))) / len(actions) for _ in actions), Fraction(0)))
    return rows, paid


def with_sympy(rows, paid):
    """Solve (I − gP)V = r by `solve_den`, over the integer polynomials."""
    from sympy import QQ, Rational, Symbol
    from sympy.polys.matrices import DomainMatrix

    ring, size = QQ[Symbol("g")], len(rows)
    [g] = ring.gens
    table = [
        [ring(int(i == j)) - g * ring(Rational(row.get(j, 0))) for j in range(size)]
        + [ring(Rational(paid[i]))]
        for i, row in enumerate(rows)
    ]
    _, whole = DomainMatrix(table, (size, size + 1), ring).clear_denoms_rowwise(convert=True)

    def first(answer):
        top, bottom = (
            whole.domain.to_sympy(x).subs("g", CHECKED_AT) for x in (answer[0][0, 0].element, answer[1])
        )
        return Fraction(str(top / bottom))

    return lambda: whole[:, :size].solve_den(whole[:, size]), first


def with_storm(rows, paid):
    """Storm has no discounts for parametric models, so each step ends the episode with probability 1 − g."""
    import stormpy

    size = len(rows)
    lines = ["@type: DTMC", "@parameters", "g", "@reward_models", "r", f"@nr_states\n{size + 1}"]
    lines += [f"@nr_choices\n{size + 1}", "@model"]
    for state, row in enumerate(rows):
        lines += [f"state {state} [{paid[state]}]" + " init" * (state == 0), "\taction 0"]
        lines += [*(f"\t\t{k} : ({chance})*g" for k, chance in sorted(row.items())), f"\t\t{size} : 1-g"]
    lines += [f"state {size} [0] end", "\taction 0", f"\t\t{size} : 1"]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "chain.drn").write_text("\n".join(lines) + "\n")
        chain = stormpy.build_model_from_drn[stormpy.RationalFunction](str(path))
    [query] = stormpy.parse_properties('R=? [F "end"]')
    [g] = chain.collect_probability_parameters()

    def first(answer):
        value = answer.get_finite_value_vector()[0]
        return Fraction(str(value.evaluate({g: stormpy.RationalFunctionCoefficient(str(CHECKED_AT))})))

    return lambda: stormpy.model_checking(chain, query), first


PEERS = {"SymPy's solve_den": with_sympy, "Storm": with_storm}


def _time(peer, problem, pipe):
    call, first = PEERS[peer](*problem)
    answers = []
    pipe.send(None)
    pipe.send(seconds(lambda: answers.append(call()), budget=0.3))
    pipe.send(first(answers[0]))


def peer_seconds(peer, problem, value, limit):
    """A peer cannot be interrupted, so it has a process of its own. None means that it did not finish."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_time, args=(peer, problem, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        if not ours.poll(limit):
            return None
        elapsed = ours.recv()
        assert ours.recv() == value, peer
        return elapsed
    finally:
        process.kill()


def evaluation(name, limit):
    plain = CHAINS[name]()
    reward = "terrain" if plain.grid else "first"
    model = exactirl.parametrise(plain, {"g": "(0, 1)"}, discount="g")

    def timed(finish):
        from sympy.core.cache import clear_cache

        return seconds(
            lambda new: finish(exactirl.evaluate(new, "uniform", reward)),
            lambda: [clear_cache() or fresh(model)],
        )

    ours, converted = timed(lambda result: result), timed(lambda result: dict(result.values))
    value = exactirl.evaluate(model, "uniform", reward).values["0"].subs("g", CHECKED_AT)
    times = [peer_seconds(peer, chain_of(plain, reward), Fraction(str(value)), limit) for peer in PEERS]
    ratios = [f"over {int(limit / ours):,}" if theirs is None else theirs / ours for theirs in times]
    return [name, 1000 * ours, 1000 * converted, *ratios]


def slippery(size):
    """The gridworld with its slip as the parameter. A reward on arrival does not depend on it."""
    sure, astray = (exactirl.example("gridworld", size=size, slip=slip) for slip in (0, 1))
    model = exactirl.parametrise(sure, {"p": "[0, 1]"})
    p = model.parameters.read("p")
    return replace(model, transitions=sure.transitions * (1 - p) + astray.transitions * p)


def regions():
    for parameter, model, rewards in [
        ("5 × 5 grid: discount", exactirl.example("gridworld", size=5), ["goal", "terrain"]),
        ("5 × 5 grid: slip", slippery(5), ["goal", "terrain"]),
        ("banded, 100: discount", FAMILIES["banded"](100), ["reward"]),
    ]:
        for reward in rewards:
            found = []
            elapsed = seconds(lambda: found.append(exactirl.regions(model, reward)))  # noqa: B023
            yield [parameter, reward, len(found[0].breakpoints), elapsed]


def main(limit=60.0):
    header = [
        "chain, states",
        "exactirl, ms",
        "with SymPy output, ms",
        *(f"{peer} ÷ exactirl" for peer in PEERS),
    ]
    show(header, [evaluation(name, limit) for name in CHAINS])
    show(["model: parameter", "reward", "breakpoints", "regions, s"], regions())


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))

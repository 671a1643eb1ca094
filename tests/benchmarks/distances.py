"""The exact STARC distance against its normal equations in dense FLINT; regret and the other metrics."""

from flint import fmpz_mat

import exactirl
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.vectors import Vector, objects
from exactirl.rewards.distances.canonical import least_squares
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.regret.worst_case import regret
from tests.benchmarks.timing import seconds, show


def dense_equations(model, names):
    """The normal equations, with each row scaled to short integers and a column for each reward."""
    squares = least_squares(model)
    rows, scales = squares.system._integer_rows
    targets = [(-(squares.adjoint @ model.expected(name)) * scales).reduced().flattened() for name in names]
    right = fmpz_mat([list(row) for row in zip(*(target.tops for target in targets), strict=True)])
    return squares.system._dense[0], right, targets, rows.height


def against_dense(size, names=("goal", "terrain")):
    """Our time covers everything after loading. FLINT's covers one solve for both rewards, and no more."""
    model = exactirl.example("gridworld", size=size)
    matrix, right, targets, count = dense_equations(model, names)
    solved = []
    dense = seconds(lambda: solved.append(matrix.solve(right)))
    ours, digits = (
        seconds(
            lambda fresh, read=read: read(distance(fresh, *names)),
            lambda: [exactirl.example("gridworld", size=size)],
        )
        for read in (lambda found: found.value, float)
    )

    squares, (tops, bottom) = least_squares(model), solved[0].numer_denom()
    rewards = [model.expected(name) for name in names]
    potentials = [
        Vector(objects([tops[k, i] for k in range(count)]), bottom * targets[i].bottom) for i in (0, 1)
    ]
    forms = [r + model.process.shaping @ phi for r, phi in zip(rewards, potentials, strict=True)]
    products = (squares.inner(forms[i], rewards[j]) for i, j in ((0, 0), (0, 1), (1, 1)))
    assert distance(model, *names) == Chord.between(*products)
    return f"slippery grid, {size * size:,}", dense, ours, dense / ours, digits


def other_questions():
    models = [
        ("gridworld", {"size": 32}, ("terrain", "goal")),
        ("random", {"states": 1000, "actions": 4}, ("first", "second")),
    ]

    def timed(question):
        return [
            seconds(
                lambda model, names=names: str(question(model, *names).summary()),
                lambda n=name, o=options: [exactirl.example(n, **o)],
            )
            for name, options, names in models
        ]

    yield "regret", *timed(regret)
    for metric in ("range", "val-l1-l1", "val-l2-l2", "epic", "dard"):
        yield metric, *timed(lambda *pair, metric=metric: distance(*pair, metric))


if __name__ == "__main__":
    show(
        ["model", "dense FLINT (s)", "exactirl (s)", "times as fast", "digits alone (s)"],
        map(against_dense, (10, 20, 32)),
    )
    show(["question", "slippery grid, 1,024 (s)", "random, 1,000 (s)"], other_questions())

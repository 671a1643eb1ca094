"""Learners that pick one reward for each observation (Definitions 75, 76 and 78), on a few points."""

from collections.abc import Hashable, Iterator
from itertools import product

lazy from sympy import Interval

from exactirl.ambiguity.finite.definitions import class_diameters, partition_robust, refines
from proofs_checks.claims import EXHAUSTIVE, Claim, Run
from proofs_checks.claims.tools.finite import (
    Map,
    Matrix,
    partition_shapes,
    partitions,
    partners,
    pseudometrics,
    searched,
    sections,
)

_ON_THE_IMAGE = "I is defined on Im f; as printed, Definition 75 gives no bias to an f that is not onto"


def _biased(points: int) -> Iterator[tuple[Map, dict[Hashable, int]]]:
    return ((f, bias) for f in partitions(points) for bias in sections(f))


def _learnt(run: Run) -> Iterator[tuple[Map, Matrix, list[int], int]]:
    """Yield f, a pseudometric, the reward I(f(R)) learnt from each R, and the upper diameter of Am(f)."""
    points = searched(run, 4, "f, biases I and pseudometrics")
    for d, (f, bias) in product(pseudometrics(points), _biased(points)):
        yield f, d, [bias[value] for value in f], max(class_diameters(f, d))


@Claim(
    "theorem-77", "A.3", EXHAUSTIVE,
    "g tolerates the ambiguity of f under an inductive bias I exactly when Am(f) ⪯ Am(g).",
    reading=_ON_THE_IMAGE,
    false="it does so exactly when Am(f) = Am(g)",
)  # fmt: skip
def theorem_77(run: Run) -> None:
    points = searched(run, 5, "f, g and biases I")
    for (f, bias), g in product(_biased(points), partitions(points)):
        tolerates = all(g[bias[f[point]]] == g[point] for point in range(points))
        run.expect(tolerates == run.vary(refines(f, g), f == g), f=f, g=g, I=bias)


@Claim(
    "theorem-79", "A.3", EXHAUSTIVE,
    "f is P-robust with g under an inductive bias I exactly when it is P-robust with g.",
    reading=_ON_THE_IMAGE,
    false="the same with condition 3 left out of Definition 78",
)  # fmt: skip
def theorem_79(run: Run) -> None:
    points = searched(run, 4, "f, g, P and biases I")
    for P, (f, bias) in product(partition_shapes(points), _biased(points)):
        faithful = run.false or tuple(P[bias[value]] for value in f) == P
        for g in partners(f):
            robust = faithful and f != g and set(g) <= set(f) and tuple(P[bias[value]] for value in g) == P
            run.expect(robust == partition_robust(f, g, P), f=f, g=g, P=P, I=bias)


@Claim(
    "remark-a3-half-diameter", "A.3", EXHAUSTIVE,
    "Under any inductive bias, some reward is learnt with an error of at least half the upper diameter.",
    needs="two rewards attain the upper diameter; or else bound the supremum of the errors",
    false="some error is the whole upper diameter",
)  # fmt: skip
def half_diameter(run: Run) -> None:
    for f, d, learnt, upper in _learnt(run):
        error = max(d[point][guess] for point, guess in enumerate(learnt))
        run.expect(run.vary(2, 1) * error >= upper, f=f, d=d, learnt=learnt, error=error, diameter=upper)
    cell = Interval.open(-1, 1)
    diameter = cell.sup - cell.inf
    run.printed(
        not cell.is_subset(Interval.open(-diameter / 2, diameter / 2)),
        "f merges the open interval (−1, 1) of a line, and I picks 0. Every error is below half the "
        "diameter.",
        diameter=int(diameter),
    )


@Claim(
    "remark-footnote-13", "A.3", EXHAUSTIVE,
    "If f(R₁) = g(R₂), then under any inductive bias R₂ is learnt with an error of at least ε − δ.",
    given="d(R₁, R₂) = ε, and Am(f) has upper diameter δ",
    false="the error is at least ε",
)  # fmt: skip
def footnote_13(run: Run) -> None:
    for f, d, learnt, upper in _learnt(run):
        # g matters only through g(R₂) = f(R₁), so the learner returns what it would for R₁.
        gain = max(
            d[first][second] - d[guess][second]
            for first, guess in enumerate(learnt)
            for second in range(len(f))
        )
        run.expect(
            gain <= run.vary(upper, 0),
            **{"f": f, "d": d, "learnt": learnt, "δ": upper, "largest ε − error": gain},
        )

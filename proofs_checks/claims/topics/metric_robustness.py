"""ε-robustness (Definition 8) and perturbations (Definitions 68 to 70), on a few points."""

from collections.abc import Iterator
from itertools import combinations, pairwise, product

from flint import fmpq

from exactirl.ambiguity.finite.definitions import (
    class_diameters,
    metric_breaches,
    metric_robust,
    partition_robust,
)
from proofs_checks.claims import EXHAUSTIVE, WITNESS, Claim, Run
from proofs_checks.claims.tools.finite import (
    DISTANCES,
    Map,
    Matrix,
    compose,
    line,
    maps,
    metric_settings,
    pairs,
    partitions,
    partners,
    pseudometrics,
    searched,
    submatrix,
)

_ON_A_LINE = "ε is the unit of length, and away from the named rewards f = g is injective, with fresh values"


def _settings(run: Run, what: str = "f, g") -> Iterator[tuple[Map, Map, Matrix, int]]:
    points = searched(run, 3, f"{what}, ε and pseudometrics")
    return ((f, g, d, epsilon) for d, epsilon in metric_settings(points) for f, g in pairs(points))


def _objects(run: Run) -> Iterator[tuple[Map, Matrix, int]]:
    points = searched(run, 3, "f, g, t, ε and pseudometrics")
    return ((f, d, epsilon) for d, epsilon in metric_settings(points) for f in partitions(points))


def _moved(f: Map, d: Matrix, epsilon: int) -> set[Map]:
    """Return the maps f∘t ≠ f in which t moves no point by more than ε."""
    near = [[j for j, length in enumerate(row) if length <= epsilon] for row in d]
    return {compose(f, t) for t in product(*near)} - {f}


def _tolerated(f: Map, d: Matrix, epsilon: int) -> set[Map]:
    return {g for g in partners(f) if metric_robust(f, g, d, epsilon)}


@Claim(
    "proposition-9", "3.2", EXHAUSTIVE,
    "P-robustness is the same as 0-robustness.",
    given="the classes of P are the sets of rewards at distance 0",
    false="P-robustness is the same as 1-robustness",
)  # fmt: skip
def proposition_9(run: Run) -> None:
    points = searched(run, 3, "f, g and pseudometrics")
    for d, (f, g) in product(pseudometrics(points), pairs(points)):
        P = [row.index(0) for row in d]
        run.expect(partition_robust(f, g, P) == metric_robust(f, g, d, run.vary(0, 1)), f=f, g=g, d=d, P=P)


@Claim(
    "proposition-10", "3.2", EXHAUSTIVE,
    "If f is ε-robust with g, then it is δ-robust with g for every δ > ε.",
    false="the same for δ < ε",
)  # fmt: skip
def proposition_10(run: Run) -> None:
    for f, g, d, epsilon in _settings(run):
        if metric_robust(f, g, d, epsilon):
            for delta in run.vary(range(epsilon + 1, len(DISTANCES) + 1), range(epsilon)):
                run.expect(metric_robust(f, g, d, delta), f=f, g=g, d=d, ε=epsilon, δ=delta)


@Claim(
    "proposition-16", "3.3", WITNESS,
    "f can be ε-robust with a g that merges two rewards more than ε apart.",
    reading=_ON_A_LINE,
    false="the g of the witness merges rewards more than 2ε apart",
)  # fmt: skip
def proposition_16(run: Run) -> None:
    run.scope = "the rewards at 0, ε and 2ε on a line"
    f, g, d = "xyz", "yyy", line(0, 1, 2)
    spread = max(class_diameters(g, d))
    run.show("g sends all three rewards to the middle value of f.", f=list(f), g=list(g), spread=spread)
    run.expect(metric_robust(f, g, d, 1) and spread > run.vary(1, 2), f=list(f), g=list(g), spread=spread)


@Claim(
    "lemma-17", "3.3", EXHAUSTIVE,
    "If f is ε-robust with g, then rewards that g merges are within 2ε.",
    false="they are within ε",
)  # fmt: skip
def lemma_17(run: Run) -> None:
    for f, g, d, epsilon in _settings(run):
        if metric_robust(f, g, d, epsilon):
            run.expect(max(class_diameters(g, d)) <= run.vary(2, 1) * epsilon, f=f, g=g, d=d, ε=epsilon)


@Claim(
    "proposition-18", "3.3", WITNESS,
    "f can be ε-robust with g, and have the same image, while g is not ε-robust with f.",
    reading=_ON_A_LINE,
    false="the g of the witness is not even 2ε-robust with f",
)  # fmt: skip
def proposition_18(run: Run) -> None:
    run.scope = "the rewards at 0, ε/2, ε, 3ε/2 and 2ε on a line"
    f, g, d = "wwxyz", "xwyzx", line(*(fmpq(k, 2) for k in range(5)))
    failing = [breach.condition for breach in metric_breaches(g, f, d, run.vary(1, 2))]
    run.show(
        "g merges the two ends, so it breaks a condition as a model.", f=list(f), g=list(g), failing=failing
    )
    run.expect(metric_robust(f, g, d, 1) and set(f) == set(g) and failing, f=list(f), g=list(g))


@Claim(
    "proposition-19", "3.3", WITNESS,
    "f can merge only rewards within ε, and t move no reward by more than ε, while f is not ε-robust with "
    "f∘t ≠ f.",
    reading=_ON_A_LINE,
    false="the f of the witness is not even 2ε-robust with f∘t",
)  # fmt: skip
def proposition_19(run: Run) -> None:
    run.scope = "the rewards at 0, ε and 2ε on a line"
    f, t, d = tuple("xyy"), (1, 1, 2), line(0, 1, 2)
    g = compose(f, t)
    small = max(class_diameters(f, d)) <= 1 and all(d[i][j] <= 1 for i, j in enumerate(t))
    run.show("t moves the first reward into a class that reaches to 2ε.", f=f, t=t, g=g)
    run.expect(small and g != f and not metric_robust(f, g, d, run.vary(1, 2)), f=f, t=t, g=g)


@Claim(
    "remark-2eps-sufficient", "3.3", EXHAUSTIVE,
    "If f merges only rewards within ε, and t moves no reward by more than ε, then f is 2ε-robust with f∘t.",
    given="f∘t ≠ f",
    false="f is ε-robust with f∘t",
)  # fmt: skip
def twice_epsilon_suffices(run: Run) -> None:
    for f, d, epsilon in _objects(run):
        if max(class_diameters(f, d)) <= epsilon:
            for g in _moved(f, d, epsilon):
                run.expect(metric_robust(f, g, d, run.vary(2, 1) * epsilon), f=f, g=g, d=d, ε=epsilon)


@Claim(
    "remark-not-expressible", "3.3", EXHAUSTIVE,
    "f can be ε-robust with a g that is not f∘t for an f of upper diameter at most ε and a t that moves "
    "no reward by more than ε.",
    reading="ε as printed; with 2ε-robust in its place the remark is true",
    repair="every g that f is ε-robust with has that form",
    false="every g that f is 2ε-robust with has that form",
)  # fmt: skip
def not_expressible(run: Run) -> None:
    robust = exceptions = 0
    for f, d, epsilon in _objects(run):
        expressible = _moved(f, d, epsilon) if max(class_diameters(f, d)) <= epsilon else set()
        for g in _tolerated(f, d, run.vary(1, 2) * epsilon):
            robust += 1
            exceptions += g not in expressible
            run.expect(g in expressible, f=f, g=g, d=d, ε=epsilon)
    run.printed(
        exceptions,
        "The search finds no such g. Nor can one exist on any space: condition 2 gives a t with f∘t = g, "
        "condition 1 bounds its moves, and condition 3 bounds the diameter.",
        robust=robust,
        inexpressible=exceptions,
    )


@Claim(
    "lemma-20", "3.3", EXHAUSTIVE,
    "The g that f is ε-robust with are the maps f∘t ≠ f in which t moves no reward by more than ε.",
    given="Am(f) has upper diameter 0",
    false="the same when Am(f) has upper diameter at most ε",
)  # fmt: skip
def lemma_20(run: Run) -> None:
    for f, d, epsilon in _objects(run):
        if max(class_diameters(f, d)) <= run.vary(0, epsilon):
            tolerated = _tolerated(f, d, epsilon)
            run.expect(tolerated == _moved(f, d, epsilon), f=f, d=d, ε=epsilon, tolerated=len(tolerated))


@Claim(
    "proposition-21", "3.3", EXHAUSTIVE,
    "If f is not ε-robust with g, then h∘f is not ε-robust with h∘g, whatever h is.",
    given="Im g ⊆ Im f",
    false="the same without Im g ⊆ Im f",
)  # fmt: skip
def proposition_21(run: Run) -> None:
    for f, g, d, epsilon in _settings(run, "f, g, h"):
        if (run.false or set(g) <= set(f)) and not metric_robust(f, g, d, epsilon):
            for h in partitions(max(f + g) + 1):
                robust = metric_robust(compose(h, f), compose(h, g), d, epsilon)
                run.expect(not robust, f=f, g=g, h=h, d=d, ε=epsilon)


def _perturbations(f: Map, policy_distances: Matrix, delta: int) -> list[Map]:
    """Return the δ-perturbations of f whose image lies in that of f."""
    near = [[other for other in set(f) if policy_distances[policy][other] <= delta] for policy in f]
    return [g for g in product(*near) if g != f]


def _separating(f: Map, d: Matrix, epsilon: int, policy_distances: Matrix, delta: int) -> bool:
    far = (pair for pair in combinations(range(len(f)), 2) if d[pair[0]][pair[1]] > epsilon)
    return all(policy_distances[f[i]][f[j]] > delta for i, j in far)


def _distinct_settings(points: int) -> list[tuple[Matrix, int]]:
    """Return one setting for each pattern of distances within the threshold, which is all that is read."""
    settings = reversed(list(metric_settings(points)))
    return list({tuple(x <= e for row in d for x in row): (d, e) for d, e in settings}.values())


@Claim(
    "theorem-71", "7.2", EXHAUSTIVE,
    "f is ε-robust to δ-perturbation exactly when it is ε/δ-separating.",
    needs="f has a δ-perturbation into its own image; or else add that Am(f) has upper diameter at most ε",
    false="f is ε-robust to δ-perturbation exactly when Am(f) has upper diameter at most ε",
)  # fmt: skip
def theorem_71(run: Run) -> None:
    points = searched(run, 3, "f into 3 policies, perturbations, ε, δ and pairs of pseudometrics")
    rewards, policies = _distinct_settings(points), _distinct_settings(3)
    for (d, epsilon), (dp, delta), f in product(rewards, policies, maps(points, range(3))):
        perturbations = _perturbations(f, dp, delta)
        robust = all(metric_robust(f, g, d, epsilon) for g in perturbations)
        narrow = max(class_diameters(f, d)) <= epsilon
        separating = run.vary(_separating(f, d, epsilon, dp, delta), narrow)
        case = {"f": f, "d": d, "ε": epsilon, "policy distances": dp, "δ": delta}
        run.printed(
            robust == separating, "f has no perturbation, so it is robust, but it is not separating.", **case
        )
        run.expect((robust and narrow) == separating and (robust == separating or not perturbations), **case)


@Claim(
    "remark-a4-continuous", "A.4", WITNESS,
    "By Theorem 72, no continuous behavioural model is robust to perturbation.",
    reading="the repair is topological; only its step from not separating to not robust is checked",
    needs="f is not constant",
    false="an f that is not separating is never robust to perturbation, even if it is constant",
)  # fmt: skip
def continuous_models(run: Run) -> None:
    points = run.size(4, 5)
    run.scope = f"all f from {points} rewards in a row to a row of policies that step by at most δ"
    d = submatrix(line(*range(points)), range(points))
    # A continuous image of a connected space is connected: neighbours go to policies within δ = 1.
    for f, epsilon in product(maps(points), range(points - 1)):
        if all(abs(x - y) <= 1 for x, y in pairwise(f)) and not _separating(f, d, epsilon, d, 1):
            robust = all(metric_robust(f, g, d, epsilon) for g in _perturbations(f, d, 1))
            run.printed(
                not robust, "A constant f is continuous, and has no perturbation to fail on.", f=f, ε=epsilon
            )
            if run.false or len(set(f)) > 1:
                run.expect(not robust, f=f, ε=epsilon)

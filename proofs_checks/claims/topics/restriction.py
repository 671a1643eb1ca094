"""What survives when reward space is cut down to a subset, on a few points."""

from collections.abc import Iterator
from itertools import product

from exactirl.ambiguity.finite.definitions import class_diameters, metric_robust, partition_robust, refines
from proofs_checks.claims import EXHAUSTIVE, Claim, Run
from proofs_checks.claims.tools.finite import (
    Map,
    compose,
    maps,
    metric_settings,
    partition_shapes,
    partitions,
    partners,
    pseudometrics,
    searched,
    submatrix,
    subsets,
)

_LEAVES_THE_IMAGE = (
    "f is robust with g, but on the subset g takes a value that f does not, against condition 2."
)


def _smallest_first(points: int) -> range:
    """Go through the sizes in order, so that the first counterexample is a smallest one."""
    return range(1, points + 1)


def _restrictions(f: Map, tolerated: list[Map], subset: Map) -> Iterator[tuple[Map, Map, bool]]:
    """Yield each g that differs from f on the subset, its part there, and whether condition 2 survives."""
    f_part = compose(f, subset)
    for g in tolerated:
        if (g_part := compose(g, subset)) != f_part:
            yield g, g_part, set(g_part) <= set(f_part)


@Claim(
    "proposition-80", "A.5", EXHAUSTIVE,
    "If P ⪯ Q, then P ⪯ Q on every subset of rewards.",
    false="if P ⪯ Q on a subset, then P ⪯ Q",
)  # fmt: skip
def proposition_80(run: Run) -> None:
    points = searched(run, 5, "P, Q and subsets")
    for P, Q, subset in product(partition_shapes(points), partitions(points), subsets(points)):
        whole, part = refines(P, Q), refines(compose(P, subset), compose(Q, subset))
        if run.vary(whole, part):
            run.expect(run.vary(part, whole), P=P, Q=Q, subset=subset)


@Claim(
    "proposition-81", "A.5", EXHAUSTIVE,
    "On a subset of rewards, neither the upper nor the lower diameter of Am(f) is larger.",
    reading="classes that miss the subset are dropped; if they are kept, with diameter 0, the statement "
    "is true",
    repair="the upper diameter is never larger, and the lower one is not if the subset meets every class",
    false="the lower diameter is unchanged if the subset meets every class",
)  # fmt: skip
def proposition_81(run: Run) -> None:
    for points in _smallest_first(searched(run, 3, "f, subsets and pseudometrics")):
        for d, f, subset in product(pseudometrics(points), partitions(points), subsets(points)):
            f_part = compose(f, subset)
            whole, part = class_diameters(f, d), class_diameters(f_part, submatrix(d, subset))
            case = {"f": f, "d": d, "subset": subset, "diameters": whole, "on the subset": part}
            run.printed(min(part) <= min(whole), "The subset misses the narrowest class.", **case)
            lower = run.vary(min(part) <= min(whole), min(part) == min(whole))
            run.expect(max(part) <= max(whole) and (lower or set(f_part) != set(f)), **case)


@Claim(
    "theorem-82", "A.5", EXHAUSTIVE,
    "If f is P-robust with g, it is so on any subset where they differ. If it is so on a subset, and "
    "Am(f) ⪯ P, then it is P-robust with some extension of g.",
    repair="the first part needs g(subset) ⊆ f(subset), which holds for a union of P-classes; the second "
    "stands",
    false="the second part without Am(f) ⪯ P",
)  # fmt: skip
def theorem_82(run: Run) -> None:
    for points in _smallest_first(searched(run, 4, "f, g, P and subsets")):
        for P, f in product(partition_shapes(points), partitions(points)):
            tolerated = [g for g in partners(f) if partition_robust(f, g, P)]
            for subset in subsets(points):
                f_part, P_part = compose(f, subset), compose(P, subset)
                whole_classes = sum(label in P_part for label in P) == len(subset)
                case = {"f": f, "P": P, "subset": subset}
                extendable = set()
                for g, g_part, inside in _restrictions(f, tolerated, subset):
                    extendable.add(g_part)
                    robust = partition_robust(f_part, g_part, P_part)
                    run.printed(robust, _LEAVES_THE_IMAGE, **case, g=g)
                    if inside or whole_classes:
                        run.expect(robust, "robustness restricts", **case, g=g)
                for g_part in maps(len(subset), set(f_part)) if run.false or refines(f, P) else ():
                    if partition_robust(f_part, g_part, P_part):
                        run.expect(g_part in extendable, "robustness extends", **case, g=g_part)


@Claim(
    "theorem-83", "A.5", EXHAUSTIVE,
    "If f is ε-robust with g, it is so on any subset where they differ. If it is so on a subset, and Am(f) "
    "has upper diameter δ ≤ 2ε, then it is 2ε-robust with some extension of g.",
    repair="the first part needs g(subset) ⊆ f(subset), and the second gives ε + δ in place of 2ε",
    false="the second part gives the larger of ε and δ",
)  # fmt: skip
def theorem_83(run: Run) -> None:
    for points in _smallest_first(searched(run, 3, "f, g, ε, subsets and pseudometrics")):
        for (d, epsilon), f in product(metric_settings(points), partitions(points)):
            delta = max(class_diameters(f, d))
            tolerated, at_twice, at_sum = (
                [g for g in partners(f) if metric_robust(f, g, d, bound)]
                for bound in (epsilon, 2 * epsilon, run.vary(epsilon + delta, max(epsilon, delta)))
            )
            for subset in subsets(points):
                f_part, d_part = compose(f, subset), submatrix(d, subset)
                case = {"f": f, "d": d, "ε": epsilon, "δ": delta, "subset": subset}
                for g, g_part, inside in _restrictions(f, tolerated, subset):
                    robust = metric_robust(f_part, g_part, d_part, epsilon)
                    run.printed(robust, _LEAVES_THE_IMAGE, **case, g=g)
                    if inside:
                        run.expect(robust, "robustness restricts", **case, g=g)
                printed, repaired = ({compose(g, subset) for g in maps_} for maps_ in (at_twice, at_sum))
                for g_part in maps(len(subset), set(f_part)):
                    if metric_robust(f_part, g_part, d_part, epsilon):
                        extends = g_part in printed or delta > 2 * epsilon
                        run.printed(
                            extends, "g is given on the subset; no extension is 2ε-robust.", **case, g=g_part
                        )
                        run.expect(g_part in repaired, "robustness extends", **case, g=g_part)

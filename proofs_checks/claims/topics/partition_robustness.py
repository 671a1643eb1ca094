"""Refinement and P-robustness (Definitions 3 and 7), on finite stand-ins for reward space."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from flint import fmpq

from exactirl.ambiguity.finite.definitions import (
    metric_breaches,
    partition_breaches,
    partition_robust,
    refines,
)
from proofs_checks.claims import EXHAUSTIVE, WITNESS, Claim, Run
from proofs_checks.claims.tools.finite import (
    compose,
    line,
    maps,
    pairs,
    partition_shapes,
    partitions,
    partners,
    searched,
)


@Claim(
    "lemma-4", "3.1", EXHAUSTIVE,
    "Whatever is computed from f is at least as ambiguous as f: Am(f) ⪯ Am(h∘f).",
    false="Am(h∘f) ⪯ Am(f)",
)  # fmt: skip
def lemma_4(run: Run) -> None:
    for f in partitions(searched(run, 5, "f and h")):
        for h in partitions(max(f) + 1):
            g = compose(h, f)
            run.expect(refines(*run.vary((f, g), (g, f))), f=f, h=h, g=g)


@Claim(
    "remark-lattice", "3.1", EXHAUSTIVE,
    "⪯ is a partial order on partitions; so if f ⪯ g, and f does not refine h, then neither does g.",
    false="if f ⪯ g, and g does not refine h, then neither does f",
)  # fmt: skip
def lattice(run: Run) -> None:
    every = partitions(searched(run, 4, "triples of partitions"))
    below = {(p, q): refines(p, q) for p, q in product(every, repeat=2)}
    for f, g in below:
        run.expect((below[f, g] and below[g, f]) == (f == g), "⪯ is reflexive and antisymmetric", f=f, g=g)
        for h in every if below[f, g] else ():
            finer, coarser = run.vary((f, g), (g, f))
            if not below[finer, h]:
                run.expect(not below[coarser, h], "⪯ is transitive", f=f, g=g, h=h)


@Claim(
    "lemma-11", "3.3", EXHAUSTIVE,
    "If f is not P-robust with g, then h∘f is not P-robust with h∘g, whatever h is.",
    given="Im g ⊆ Im f",
    false="the same without Im g ⊆ Im f",
)  # fmt: skip
def lemma_11(run: Run) -> None:
    points = searched(run, 4, "f, g, h and P")
    for P, (f, g) in product(partition_shapes(points), pairs(points)):
        if (run.false or set(g) <= set(f)) and not partition_robust(f, g, P):
            for h in partitions(max(f + g) + 1):
                run.expect(not partition_robust(compose(h, f), compose(h, g), P), f=f, g=g, h=h, P=P)


@Claim(
    "lemma-12", "3.3", EXHAUSTIVE,
    "If f is P-robust with g, then g itself identifies the P-class: Am(g) ⪯ P.",
    false="Am(g) ⪯ Am(f)",
)  # fmt: skip
def lemma_12(run: Run) -> None:
    points = searched(run, 4, "f, g and P")
    for P, (f, g) in product(partition_shapes(points), pairs(points)):
        if partition_robust(f, g, P):
            run.expect(refines(g, run.vary(P, f)), f=f, g=g, P=P)


@Claim(
    "proposition-13", "3.3", EXHAUSTIVE,
    "If f is P-robust with g, then g is P-robust with f.",
    given="Im f = Im g",
    false="the same without Im f = Im g",
)  # fmt: skip
def proposition_13(run: Run) -> None:
    points = searched(run, 4, "f, g and P")
    for P, (f, g) in product(partition_shapes(points), pairs(points)):
        if (run.false or set(f) == set(g)) and partition_robust(f, g, P):
            run.expect(partition_robust(g, f, P), f=f, g=g, P=P)


@Claim(
    "lemma-14", "3.3", EXHAUSTIVE,
    "f is P-robust with no g at all exactly when Am(f) = P.",
    given="Am(f) ⪯ P",
    false="f is P-robust with no g exactly when f is constant",
)  # fmt: skip
def lemma_14(run: Run) -> None:
    points = searched(run, 4, "f, g and P")
    for P, f in product(partition_shapes(points), partitions(points)):
        if refines(f, P):
            tolerated = sum(partition_robust(f, g, P) for g in partners(f))
            rigid = run.vary(refines(P, f), len(set(f)) == 1)
            run.expect((tolerated == 0) == rigid, f=f, P=P, tolerated=tolerated)


@Claim(
    "lemma-15", "3.3", EXHAUSTIVE,
    "The g that f is P-robust with are the maps f∘t ≠ f in which t keeps every reward in its P-class.",
    given="Am(f) ⪯ P",
    false="the same with t a bijection",
)  # fmt: skip
def lemma_15(run: Run) -> None:
    points = searched(run, 4, "f, g, t and P")
    for P, f in product(partition_shapes(points), partitions(points)):
        if refines(f, P):
            moves = [t for t in maps(points) if compose(P, t) == P and run.vary(True, len(set(t)) == points)]
            tolerated = {g for g in partners(f) if partition_robust(f, g, P)}
            run.expect(tolerated == {compose(f, t) for t in moves} - {f}, f=f, P=P, tolerated=tolerated)


def _argmax(values: Sequence[Any]) -> frozenset[int]:
    return frozenset(action for action, value in enumerate(values) if value == max(values))


@Claim(
    "theorem-56", "6.1", EXHAUSTIVE,
    "f is OPT-robust with exactly the other members of F, the models whose policies give every action some "
    "weight, and the optimal actions the most.",
    given="f is in F, and onto the policies that give every action some weight",
    false="the same for an f that is not onto",
)  # fmt: skip
def theorem_56(run: Run) -> None:
    # With one state, the optimal actions are those that pay most.
    rewards = [(1, 0), (2, 0), (0, 0), (0, 1), (0, 2), *run.size([], [(3, 0)])]
    policies = [(p, 1 - p) for p in (fmpq(1), fmpq(3, 4), fmpq(2, 3), fmpq(1, 2), fmpq(1, 3))]
    run.scope = (
        f"all f and g from {len(rewards)} rewards to {len(policies)} policies, with one state and two actions"
    )
    OPT = tuple(map(_argmax, rewards))
    favoured = [_argmax(policy) if min(policy) > 0 else None for policy in policies]
    positive = {index for index, actions in enumerate(favoured) if actions}
    every = list(maps(len(rewards), range(len(policies))))
    F = [f for f in every if compose(favoured, f) == OPT]
    run.show(
        "f and g give the index of a policy for each reward.",
        {"rewards": rewards, "policies": policies, "F": F},
    )
    for f in F:
        for g in every if run.false or set(f) == positive else ():
            run.expect(partition_robust(f, g, OPT) == (g in F and g != f), f=f, g=g)


@Claim(
    "example-a1", "A.1", WITNESS,
    "Conditions 1, 2 and 4 of robustness can all hold while condition 3 fails, in Definitions 7 and 8 alike.",
    false="the example meets all four conditions",
)  # fmt: skip
def example_a1(run: Run) -> None:
    run.scope = "the four rewards of the example"
    f, g, P, positions = "xyyz", "xxzz", "ppqq", (0, 1, 10, 11)
    run.show(
        "Two close pairs lie far apart, and f merges their inner ends.", f=list(f), g=list(g), at=positions
    )
    for definition, breaches in (
        (7, partition_breaches(f, g, P)),
        (8, metric_breaches(f, g, line(*positions), 2)),
    ):
        failing = [breach.condition for breach in breaches]
        run.expect(
            failing == run.vary([3], []),
            f"only condition 3 of Definition {definition} fails",
            failing=failing,
        )

"""The witness of a dimension. The kernel writes out the equations; their ranks are found here."""

from collections import defaultdict
from heapq import heapify, heappop, heappush
from typing import Any

from flint import fmpz

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.blocks import compressed
from exactirl.algebra.ranks.kernels import Kernel
from exactirl.errors import LimitError
from exactirl.formats.certificates.draft import Draft, number
from proofs_checks.kernel import check, setting
from proofs_checks.kernel.dimension import Equations, Question
from proofs_checks.kernel.reading import Node

MOST_WORK = 30_000_000
"""The most multiplications that the steps of one rank may take, here and again in the kernel."""


def dimension(draft: Draft, within: str | list[str], conditions: list[dict[str, str]], found: int) -> None:
    """Add that the rewards `within` a space that meet the conditions have the dimension `found`."""
    context, facts = setting(Node(draft.data))
    for fact in facts.items():
        if fact.value["fact"].startswith("optimal"):
            check(context, fact)
    ranks = [_rank(rows) for rows in Question(context, Node(within), Node(conditions)).systems]
    draft.add("dimension", within=within, conditions=conditions, dimension=found, ranks=ranks)


def _rank(rows: Equations) -> dict[str, Any]:
    # Below 2³⁰ a residue is one digit of a Python integer. Only finitely many primes lose rank.
    primes = (n for n in range(2**30 - 1, 2, -2) if fmpz(n).is_prime())
    steps, solutions = _steps(rows, prime := next(primes)), []
    if len(steps) < len(used := {j for row in rows for j in row}):
        columns, [matrix] = compressed(Matrix.of(rows, max(used) + 1))
        basis = Kernel(matrix).basis.dicts()
        solutions = [[[int(columns[j]), number(x)] for j, x in vector.items()] for vector in basis]
    while len(steps) + len(solutions) < len(used):
        steps = _steps(rows, prime := next(primes))
    return {"modulus": prime, "steps": steps, "solutions": solutions}


def _steps(equations: Equations, prime: int) -> list[Any]:
    """Eliminate modulo a prime, emptiest column first, and return how each pivot row comes about."""
    rows = [{j: x % prime for j, x in row.items() if x % prime} for row in equations]
    sums, steps, work = [[[i, 1]] for i in range(len(rows))], list[Any](), 0
    holders: dict[int, set[int]] = defaultdict(set)
    for i, row in enumerate(rows):
        for j in row:
            holders[j].add(i)
    pending = [(len(held), j) for j, held in holders.items()]
    heapify(pending)
    while pending:
        count, pivot = heappop(pending)
        if not (held := holders[pivot]) or count != len(held):
            continue
        row = rows[chosen := min(held, key=lambda i: len(rows[i]))]
        if (work := work + count * len(row)) > MOST_WORK:
            raise LimitError(f"the certificate of this rank would take over {MOST_WORK:,} multiplications")
        progress.report(f"eliminating for the certificate: {len(steps):,} pivots")
        for j in row:
            holders[j].discard(chosen)
        inverse = pow(-row[pivot], -1, prime)
        for i in list(held):
            other, factor = rows[i], rows[i][pivot] * inverse % prime
            sums[i].append([len(rows) + len(steps), factor])
            for j, x in row.items():
                if value := (other.get(j, 0) + factor * x) % prime:
                    other[j] = value
                    holders[j].add(i)
                else:
                    del other[j]
                    holders[j].discard(i)
        steps.append([pivot, sums[chosen]])
        for j in row:
            heappush(pending, (len(holders[j]), j))
    return steps

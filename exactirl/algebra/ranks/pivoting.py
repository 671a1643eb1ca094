"""Exact elimination of a whole sparse matrix, in an order that keeps it sparse."""

from collections import defaultdict
from heapq import heapify, heappop, heappush

from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import SMALL
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.functions import unrecorded

Row = dict[int, Scalar]


def eliminate(rows: list[Row], whole: bool) -> tuple[dict[int, Row], list[Scalar]]:
    """Pivot in Markowitz's order: to the end if `whole`, and else while the matrix gets no fuller.

    Return, for each pivot column in turn, its row scaled to 1 there and without that entry; and the pivots.
    """
    holders: dict[int, set[int]] = defaultdict(set)
    for i, row in enumerate(rows):
        for column in row:
            holders[column].add(i)

    def cheapest(i: int) -> tuple[int, int, int]:
        # Dividing by a constant puts no condition on the parameters.
        row = rows[i]
        varies, count, column = min((type(x) is not fmpq, len(holders[j]), j) for j, x in row.items())
        return varies << 40 | (len(row) - 1) * (count - 1), i, column

    pending = [cheapest(i) for i, row in enumerate(rows) if row]
    heapify(pending)
    steps: dict[int, Row] = {}
    divisors = []
    while pending:
        before, i, _ = heappop(pending)
        while pending and pending[0][:2] == (before, i):  # or else the copies would pile up
            heappop(pending)
        if not (row := rows[i]):
            continue
        cost, _, pivot = now = cheapest(i)
        if cost > before:
            heappush(pending, now)
            continue
        if not whole and cost > len(row) + len(holders[pivot]) - 1:
            continue
        if len(steps) % 1024 == 1023 or cost >> 40:
            progress.report(f"eliminating: {len(steps):,} pivots")
        divisors.append(row.pop(pivot))
        rows[i], inverse = {}, 1 / divisors[-1]
        steps[pivot] = row = {column: entry * inverse for column, entry in row.items()}
        changed = holders.pop(pivot) - {i}
        # Only the pivots bear on the rank, so an entry that may vanish puts no condition on the parameters.
        with unrecorded():
            for k in changed:
                _subtract(rows[k], rows[k].pop(pivot), row)
                for column in row:
                    (holders[column].add if column in rows[k] else holders[column].discard)(k)
        for column in row:
            holders[column].discard(i)
            if len(holders[column]) == 1:
                changed |= holders[column]
        for k in changed:
            # A long row waits, at a cost that it may not have, rather than be searched after every pivot.
            if rows[k]:
                heappush(pending, cheapest(k) if len(rows[k]) < SMALL else (len(rows[k]), k, 0))
    return steps, divisors


def substitute(steps: dict[int, Row], values: list[Row]) -> None:
    """Fill in each pivot's `values`, one for each of several solutions, from those of the other columns."""
    with unrecorded():
        for pivot, row in reversed(steps.items()):
            for column, entry in row.items():
                _subtract(values[pivot], entry, values[column])


def _subtract(row: Row, factor: Scalar, other: Row) -> None:
    for column, entry in other.items():
        if value := row.get(column, 0) - factor * entry:
            row[column] = value
        else:
            row.pop(column, None)

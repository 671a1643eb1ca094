"""Square linear systems whose entries are rational functions or algebraic numbers.

Both kinds are solved over a ring of polynomials, as an adjugate over a determinant. So the only thing
assumed of the parameters is that the determinant is not 0.
"""

from collections import defaultdict
from heapq import heappop, heappush
from itertools import chain, count
from math import prod
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.solving import pencils
from exactirl.algebra.symbolic.functions import RationalFunction, assume_nonzero, quotient
from exactirl.algebra.symbolic.number_fields import AlgebraicElement, value_at
from exactirl.algebra.symbolic.parameters import parameters_of
from exactirl.algebra.symbolic.signs import univariate, variables
from exactirl.algebra.vectors import objects
from exactirl.errors import Undecided

MAX_DENSE = 600
MAX_TERMS, MAX_WORK = 2_000_000, 60_000_000
"""Terms that one product may have, and all the products of one elimination."""

Rows = list[dict[int, fmpq_mpoly]]
Columns = list[list[fmpq_mpoly]]


def solve_symbolic(rows: list[dict[int, Scalar]], columns: list[list[Scalar]]) -> list[list[Scalar]]:
    """Return the solution x of Ax = b for each b in `columns`. A singular A raises `ZeroDivisionError`.

    >>> from exactirl.algebra.symbolic.parameters import Parameters
    >>> g = Parameters.declare({"g": "(0, 1)"}).read("g")
    >>> solve_symbolic([{0: 1, 1: -g}, {0: -g, 1: 1}], [[1, 0]])
    [[1/(1 - g**2), g/(1 - g**2)]]
    """
    entries = list(chain(*(row.values() for row in rows), *columns))
    parameters = parameters_of(entries)
    ring = parameters.ring if parameters else fmpq_mpoly_ctx.get(("x", 1), "lex")
    one = ring.constant(1)

    def fraction(scalar: Scalar) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if isinstance(scalar, RationalFunction):
            scalar = scalar.over(parameters)
            return scalar.top, scalar.bottom
        if isinstance(scalar, AlgebraicElement):
            return _in_variable(scalar.polynomial, ring, 0), one
        return ring.constant(scalar), one

    cleared = [_clear(list(map(fraction, row.values())), one) for row in rows]
    matrix = [
        {k: entry for k, entry in zip(row, tops, strict=True) if entry}
        for row, (tops, _) in zip(rows, cleared, strict=True)
    ]
    sides = [_clear(list(map(fraction, column)), one) for column in columns]
    scaled = [[top * scale for top, (_, scale) in zip(tops, cleared, strict=True)] for tops, _ in sides]
    tops, determinant = _adjugate(matrix, scaled, ring)
    if parameters:
        assume_nonzero(quotient(parameters, determinant, one))
        return [
            [quotient(parameters, top, determinant * scale) for top in column]
            for column, (_, scale) in zip(tops, sides, strict=True)
        ]
    root = next((entry.root for entry in entries if isinstance(entry, AlgebraicElement)), None)

    def value(polynomial: fmpq_mpoly) -> Scalar:
        return polynomial(fmpq(0)) if root is None else value_at(univariate(polynomial), root)

    inverse = 1 / value(determinant)
    return [[value(top) * inverse for top in column] for column in tops]


def _clear(fractions: list[tuple[Any, Any]], one: fmpq_mpoly) -> tuple[list[fmpq_mpoly], fmpq_mpoly]:
    """Put fractions over their least common denominator."""
    common = one
    for _, bottom in fractions:
        if not bottom.is_one() and bottom != common:
            common = common * (bottom / common.gcd(bottom))
    return [top if bottom == common else top * (common / bottom) for top, bottom in fractions], common


def _in_variable(polynomial: fmpq_poly, ring: fmpq_mpoly_ctx, position: int) -> fmpq_mpoly:
    before, after = (0,) * position, (0,) * (ring.nvars() - position - 1)
    return ring.from_dict({(*before, k, *after): c for k, c in enumerate(polynomial.coeffs())})


def _adjugate(rows: Rows, columns: Columns, ring: fmpq_mpoly_ctx) -> tuple[Columns, fmpq_mpoly]:
    """Return adj(A)·b for each b, and det A, all up to one constant factor."""
    entries = [entry for row in rows for entry in row.values()]
    used = set().union(*map(variables, entries))
    # With one successor to a state there is no fill, so elimination beats any dense method.
    dense = 2 * len(rows) < len(entries) and len(rows) <= MAX_DENSE
    if dense and len(used) <= 1 and all(entry.total_degree() <= 1 for entry in entries):
        return _by_characteristic_polynomial(rows, columns, ring, min(used, default=0))
    return _by_elimination(rows, columns, ring)


def _by_characteristic_polynomial(
    rows: Rows, columns: Columns, ring: fmpq_mpoly_ctx, position: int
) -> tuple[Columns, fmpq_mpoly]:
    """Solve (A + tB)x = b, of which I − γP is the chief case.

    Move t to a point where A is regular, and divide by A to get I − uN. With its rows scaled to integers,
    that is a pencil in 1/u.
    """
    size = len(rows)
    base, slope = fmpq_mat(size, size), fmpq_mat(size, size)
    for i, row in enumerate(rows):
        for j, entry in row.items():
            for exponents, coefficient in entry.terms():
                (slope if exponents[position] else base)[i, j] = coefficient
    # Each monomial of each right-hand side is a rational column of its own.
    places: dict[tuple[int, tuple], int] = defaultdict(count().__next__)
    cells = [
        (i, places[k, e], c) for k, b in enumerate(columns) for i, p in enumerate(b) for e, c in p.terms()
    ]
    sides = fmpq_mat(size, len(places))
    for i, j, coefficient in cells:
        sides[i, j] = coefficient
    origin = 0
    if not base.numer_denom()[0].is_one() or base[0, 0] != 1:
        origin = next((t for t in range(size + 1) if (base + t * slope).det()), -1)
        if origin < 0:
            raise ZeroDivisionError("the matrix is singular")
        inverse = (base + origin * slope).inv()
        slope, sides = inverse * slope, inverse * sides
    cleared = [fmpq_poly(row) for row in (-slope).tolist()]
    scales = objects([row.denom() for row in cleared])
    step = Matrix.of(({j: x for j, x in enumerate(row.numer().coeffs()) if x} for row in cleared), size)
    determinant, (start, scale) = pencils.determinant(scales, step), sides.numer_denom()

    def in_u(polynomial: fmpz_poly, degree: int) -> fmpq_mpoly:
        reflected = fmpq_poly(polynomial.coeffs()[::-1]).left_shift(degree - polynomial.degree())
        return _in_variable(reflected(fmpq_poly([-origin, 1])) if origin else reflected, ring, position)

    tops = [[ring.constant(0)] * size for _ in columns]
    for (k, exponents), j in places.items():
        monomial = ring.term(exp_vec=exponents)
        side = [determinant * (scales[i] * start[i, j]) for i in range(size)]
        for i, top in enumerate(pencils.divided(scales, step, side)):
            tops[k][i] = tops[k][i] + monomial * in_u(top, size - 1)
    return tops, in_u(determinant * scale, size)


def _by_elimination(rows: Rows, columns: Columns, ring: fmpq_mpoly_ctx) -> tuple[Columns, fmpq_mpoly]:
    """Bareiss's fraction-free elimination on sparse rows, pivoting in a shortest row.

    A row that a step does not touch is not rescaled; it remembers the last pivot that did touch it.
    """
    size, zero, previous = len(rows), ring.constant(0), ring.constant(1)
    active = {i: row | {size + k: b[i] for k, b in enumerate(columns) if b[i]} for i, row in enumerate(rows)}
    divisors = dict.fromkeys(active, previous)
    holders: dict[int, set[int]] = defaultdict(set)
    for i, row in active.items():
        for j in row:
            holders[j].add(i)
    finished: list[tuple] = []
    work = 0

    def times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
        nonlocal work
        terms = len(a) * len(b)
        if terms > 1_000:
            terms = min(terms, prod(x + y + 1 for x, y in zip(a.degrees(), b.degrees(), strict=True)))
        work += terms
        if terms > MAX_TERMS or work > MAX_WORK:
            raise Undecided(f"the formulas that solve these {size:,} equations are too long; set a parameter")
        return a * b

    shortest = sorted((len(row), i) for i, row in active.items())
    while active:
        progress.report(f"eliminating unknown {len(finished) + 1:,} of {size:,}")
        length, i = heappop(shortest)
        if i not in active or len(active[i]) != length:
            continue
        lead = active.pop(i)
        for k in lead:
            holders[k].remove(i)
        j = min((k for k in lead if k < size), key=lambda k: (len(holders[k]), len(lead[k])), default=-1)
        if j < 0:
            raise ZeroDivisionError("the matrix is singular")
        if divisors[i] is not previous:
            lead = {k: times(entry, previous) / divisors[i] for k, entry in lead.items()}
        previous = lead.pop(j)
        for i in holders.pop(j):
            row, factor = active[i], active[i].pop(j)
            crossed = {
                k: times(previous, row.get(k, zero)) - times(factor, lead.get(k, zero)) for k in row | lead
            }
            for k, entry in crossed.items():
                (holders[k].add if entry else holders[k].discard)(i)
            active[i], divisors[i] = (
                {k: entry / divisors[i] for k, entry in crossed.items() if entry},
                previous,
            )
            heappush(shortest, (len(active[i]), i))
        finished.append((j, previous, lead))
    tops = [[zero] * size for _ in columns]
    for k, top in enumerate(tops):
        for j, pivot, lead in reversed(finished):
            known = sum((times(entry, top[i]) for i, entry in lead.items() if i < size), zero)
            top[j] = (times(previous, lead.get(size + k, zero)) - known) / pivot
    return tops, previous

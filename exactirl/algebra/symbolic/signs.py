"""Which signs a polynomial takes on a box that is cut down by polynomial constraints.

The answer is exact in one variable and for linear problems. Otherwise it comes from factors and Bernstein
coefficients, and may hold a sign too many, but never one too few.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from math import prod
from random import Random

from flint import fmpq, fmpq_mpoly, fmpq_poly, fmpz_poly

from exactirl.algebra.scalars import sign
from exactirl.algebra.symbolic.number_fields import value_at
from exactirl.algebra.symbolic.ranges import Range
from exactirl.algebra.symbolic.roots import Algebraic, Point, real_roots

type Signs = frozenset[int]
type Constraint = tuple[fmpq_mpoly, Signs]
"""A polynomial, with the signs that it may have."""

ANY, ZERO, NONZERO = frozenset({-1, 0, 1}), frozenset({0}), frozenset({-1, 1})
POSITIVE, NONNEGATIVE = frozenset({1}), frozenset({0, 1})
NEGATIVE, NONPOSITIVE = frozenset({-1}), frozenset({-1, 0})

MAX_COEFFICIENTS = 20_000
MAX_BOXES = 24
MAX_INEQUALITIES = 2_000
MAX_SAMPLES = 200


def times(left: Signs, right: Signs) -> Signs:
    """Return the signs that a product may have."""
    return frozenset(a * b for a in left for b in right)


def variables(polynomial: fmpq_mpoly) -> set[int]:
    """Return the positions of the variables that occur."""
    return {position for position, degree in enumerate(polynomial.degrees()) if degree > 0}


def univariate(polynomial: fmpq_mpoly) -> fmpq_poly:
    """Convert a polynomial in which at most one variable occurs."""
    if len(polynomial) == polynomial.total_degree() + 1:  # every power occurs, highest first
        return fmpq_poly(polynomial.coeffs()[::-1])
    coefficients = [fmpq(0)] * (polynomial.total_degree() + 1)
    for exponents, coefficient in polynomial.terms():
        coefficients[sum(exponents)] = coefficient
    return fmpq_poly(coefficients)


def sign_at(polynomial: fmpq_poly, point: Point) -> int:
    """Return the sign of a polynomial's value."""
    return sign(value_at(polynomial, point) if isinstance(point, Algebraic) else polynomial(point))


def sign_above(polynomial: fmpz_poly, point: Point) -> tuple[int, bool]:
    """Return the sign just above a point, and whether the point is a root."""
    irrational = isinstance(point, Algebraic)
    rising = point.polynomial * -point.sign_below if irrational else fmpz_poly([-point.p, point.q])
    rest = fmpq_poly(polynomial)
    while not (parts := divmod(rest, rising))[1]:
        rest = parts[0]
    return sign_at(rest, point), rest.degree() < polynomial.degree()


def sign_near(polynomial: fmpq_mpoly, point: Sequence[fmpq]) -> int:
    """Return the sign at a point or, if that is 0, an infinitesimal step above it in each variable."""
    # FLINT evaluates a polynomial in one variable far faster, with no gcd at each power.
    if value := univariate(polynomial)(point[0]) if len(point) == 1 else polynomial(*point):
        return sign(value)
    moved = polynomial.compose(*(x + at for x, at in zip(polynomial.context().gens(), point, strict=True)))
    return sign(moved.coeffs()[-1])


@dataclass(frozen=True, eq=False)
class Domain:
    """The points of a box that meet every constraint."""

    box: tuple[Range, ...]
    constraints: tuple[Constraint, ...] = ()
    _known: dict[str, Signs] = field(default_factory=dict, init=False, repr=False)

    def signs(self, polynomial: fmpq_mpoly) -> Signs:
        """Return a set that holds every sign that the polynomial takes here."""
        if polynomial.is_constant():
            return frozenset({sign(polynomial.leading_coefficient())})
        used = variables(polynomial)
        if len(used) == 1 and all(variables(other) == used for other, _ in self._bearing_on(used)):
            return self._signs_on_line(polynomial)
        if (key := polynomial.str()) not in self._known:
            self._known[key] = self._signs_of_product(polynomial)
        return self._known[key]

    def _signs_of_product(self, polynomial: fmpq_mpoly) -> Signs:
        content, factors = polynomial.factor()
        found = frozenset({sign(content)})
        for factor, power in factors:
            found = times(found, frozenset(each**power for each in self._signs_of_irreducible(factor)))
        return found

    def parts(self, position: int, *cuts: fmpq_poly) -> list[Range]:
        """Cut one variable's range at the roots of `cuts`, and keep what its own constraints allow."""
        own = [(univariate(p), signs) for p, signs in self.constraints if variables(p) == {position}]
        whole = self.box[position]
        every = prod((*cuts, *(p for p, _ in own)), start=fmpq_poly(1)).numer()
        parts = whole.split(real_roots(every, whole.low, whole.high))
        return [part for part in parts if all(sign_at(p, part.sample()) in signs for p, signs in own)]

    def is_empty(self) -> bool:
        """Return whether the domain is known to hold no point."""
        if not all(self.parts(position) for position in range(len(self.box))):
            return True
        if not self.constraints or next(self.samples(3), None) is not None:
            return False
        return any(
            not signs & Domain(self.box, self.constraints[:k] + self.constraints[k + 1 :]).signs(polynomial)
            for k, (polynomial, signs) in enumerate(self.constraints)
        )

    def samples(self, attempts: int = MAX_SAMPLES) -> Iterator[list[fmpq]]:
        """Yield rational points of the domain, the simplest first, and the same ones in every run."""
        stages = self._eliminate(self.constraints)
        if stages is None:
            return
        random = Random(0)
        for attempt in range(attempts):
            point = [fmpq(0)] * len(self.box)
            for position, rows in enumerate(stages):
                allowed = self.box[position]
                for row, strict in rows:
                    rest = row[-1] + sum(a * x for a, x in zip(row[:position], point, strict=False))
                    allowed &= _half_line(-rest / row[position], row[position] > 0, strict)
                if allowed.is_empty:
                    break
                point[position] = _draw(allowed, random, min(attempt, 2 + attempt // 8, 12))
            else:
                if all(sign(polynomial(*point)) in signs for polynomial, signs in self.constraints):
                    yield point

    @cached_property
    def _probes(self) -> list[list[fmpq]]:
        """A few points, at which most polynomials that change sign are caught doing so."""
        return list(self.samples(16))

    def _bearing_on(self, used: set[int]) -> list[Constraint]:
        while True:
            found = [constraint for constraint in self.constraints if variables(constraint[0]) & used]
            reached = used.union(*(variables(polynomial) for polynomial, _ in found))
            if reached == used:
                return found
            used = reached

    def _signs_on_line(self, polynomial: fmpq_mpoly) -> Signs:
        [position], line = variables(polynomial), univariate(polynomial)
        return frozenset(sign_at(line, part.sample()) for part in self.parts(position, line))

    def _signs_of_irreducible(self, polynomial: fmpq_mpoly) -> Signs:
        used = variables(polynomial)
        constraints = self._bearing_on(used)
        found = self._signs_on_line(polynomial) if len(used) == 1 else ANY
        for other, signs in constraints:
            ratio, rest = divmod(other, polynomial)
            if not rest and ratio.is_constant():
                found &= times(signs, self.signs(ratio))
        if polynomial.total_degree() == 1:
            trials = {each: [*constraints, (polynomial, frozenset({each}))] for each in found}
            return frozenset(each for each in found if self._eliminate(trials[each]) is not None)
        if {sign(polynomial(*point)) for point in self._probes} >= NONZERO:
            return found
        if len(found) > 1 and constraints:
            found &= _bernstein(*_straighten(polynomial, list(self.box), constraints))
        return found & _bernstein(polynomial, self.box) if len(found) > 1 and len(used) > 1 else found

    def _eliminate(self, constraints: Sequence[Constraint]) -> list[list[tuple[tuple, bool]]] | None:
        """Run Fourier–Motzkin elimination on the linear constraints. `None` means that they have no solution.

        A row (a, strict) says a·(x, 1) ≥ 0, or > 0. Stage k holds the rows whose last variable is k.
        """
        size = len(self.box)
        rows: dict[tuple, bool] = {}

        def add(row: Sequence[fmpq], strict: bool) -> None:
            scale = next((abs(a) for a in row if a), 1)
            key = tuple(a / scale for a in map(fmpq, row))
            rows[key] = strict or rows.get(key, False)

        units = [(0,) * k + (1,) + (0,) * (size - k - 1) for k in range(size)] + [(0,) * size]
        for polynomial, signs in constraints:
            for side in (1, -1):
                if polynomial.total_degree() <= 1 and -side not in signs:
                    add([side * polynomial[unit] for unit in units], 0 not in signs)
        for position in set().union(*(variables(polynomial) for polynomial, _ in constraints)):
            unit, whole = units[position], self.box[position]
            if whole.low is not None:
                add([*unit, -whole.low], not whole.low_closed)
            if whole.high is not None:
                add([*(-a for a in unit), whole.high], not whole.high_closed)
        stages = []
        for k in reversed(range(size)):
            stage = [(row, rows.pop(row)) for row in list(rows) if row[k]]
            pairs = product((each for each in stage if each[0][k] > 0), (e for e in stage if e[0][k] < 0))
            # Dropping rows past the limit only widens the set, so "no solution" stays sound.
            for (lower, strict), (upper, also) in islice(pairs, MAX_INEQUALITIES):
                add([b * lower[k] - a * upper[k] for a, b in zip(lower, upper, strict=True)], strict or also)
            stages.append(stage)
        holds = all(row[-1] > 0 if strict else row[-1] >= 0 for row, strict in rows.items())
        return stages[::-1] if holds else None


def _half_line(end: fmpq, upwards: bool, strict: bool) -> Range:
    return Range(end, None, not strict) if upwards else Range(None, end, False, not strict)


def _draw(interval: Range, random: Random, depth: int) -> fmpq:
    """Walk `depth` random steps down the Stern–Brocot tree of an interval."""
    for _ in range(0 if interval.is_point else random.randint(0, depth)):
        middle = interval.sample()
        interval = Range(interval.low, middle) if random.getrandbits(1) else Range(middle, interval.high)
    return interval.sample()


def _straighten(
    polynomial: fmpq_mpoly, box: list[Range], constraints: list[Constraint]
) -> tuple[fmpq_mpoly, list[Range]]:
    """Change variables so that a box covers the domain more closely: p + q ≤ 1 gives q = t·(1 − p)."""
    pending = sorted(constraints, key=lambda constraint: -constraint[0].total_degree())
    changed: set[int] = set()
    while pending:
        bound, signs = pending.pop()
        if 1 in signs and -1 in signs:
            continue
        bound = -bound if -1 in signs else bound
        for position in sorted(variables(bound) - changed, reverse=True):
            slope, whole = bound.derivative(position), box[position]
            if not slope.is_constant():
                continue
            rate = slope.leading_coefficient()
            end, closed = (whole.low, whole.low_closed) if rate < 0 else (whole.high, whole.high_closed)
            if end is None:
                continue
            # The variable lies between `end` and the place where the constraint is tight.
            room, images = bound.subs({position: end}), list(bound.context().gens())
            images[position] = end - images[position] * room / rate
            polynomial = polynomial.compose(*images)
            pending = [(other.compose(*images), allowed) for other, allowed in pending]
            pending.append((room, NONNEGATIVE if closed and 0 in signs else POSITIVE))
            box[position] = Range(fmpq(0), fmpq(1), closed, 0 in signs)
            changed.add(position)
            break
    return polynomial, box


def _bernstein(polynomial: fmpq_mpoly, box: Sequence[Range]) -> Signs:
    """Bound the signs on a box by those of the Bernstein coefficients, halving it where they differ."""
    degrees, used = polynomial.degrees(), sorted(variables(polynomial))
    if not used:
        return frozenset({sign(polynomial.leading_coefficient())})
    if prod(degree + 1 for degree in degrees) > MAX_COEFFICIENTS:
        return ANY
    found: set[int] = set()
    witnessed = set()
    pending = [(list(box), 0)]
    for _ in range(MAX_BOXES):
        part, depth = pending.pop()
        witnessed.add(sign(polynomial(*(side.sample() for side in part))))
        if witnessed >= NONZERO:
            break
        if signs := _coefficient_signs(polynomial, part):
            found |= signs
        else:
            position = used[depth % len(used)]
            middle = part[position].sample()
            for upwards in (True, False):
                half = part[position] & _half_line(middle, upwards, strict=False)
                pending.append(([*part[:position], half, *part[position + 1 :]], depth + 1))
        if not pending:
            return frozenset(found)
    return ANY


def _coefficient_signs(polynomial: fmpq_mpoly, box: Sequence[Range]) -> Signs | None:
    """Map the box to the positive orthant. Coefficients of one sign there give the polynomial that sign."""
    context, degrees = polynomial.context(), polynomial.degrees()
    stretches, shifts, flips, corners = [], [], [], []
    for x, side, degree in zip(context.gens(), box, degrees, strict=True):
        bounded = side.low is not None and side.high is not None
        if bounded:  # x = low + (high − low)/(1 + y), so y = 0 is the upper end
            stretches.append(side.low + (side.high - side.low) * x)
            ends = [0] * side.high_closed + [degree] * side.low_closed
        elif degree and side.low is None and side.high is None:
            return None
        else:
            stretches.append(x if not degree else side.high - x if side.low is None else side.low + x)
            ends = [0] * (side.low_closed or side.high_closed)
        shifts.append(x + int(bounded))
        flips.append(degree if bounded else 0)
        corners.append(ends if degree else [])
    terms = polynomial.compose(*stretches).terms()
    flipped = {tuple(abs(f - e) for f, e in zip(flips, powers, strict=True)): c for powers, c in terms}
    image = context.from_dict(flipped).compose(*shifts)
    signs = frozenset(map(sign, image.coeffs()))
    if len(signs) != 1:
        return None if signs else ZERO
    # On a closed face only the terms with that end's exponent survive.
    closed = [position for position, ends in enumerate(corners) if ends]
    present = {tuple(powers[position] for position in closed) for powers in image.monoms()}
    strict = all(corner in present for corner in product(*(corners[position] for position in closed)))
    return signs if strict else signs | ZERO

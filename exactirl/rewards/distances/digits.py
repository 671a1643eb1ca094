"""Certified digits of any STARC metric, from canonical forms that are known only within a radius."""

from functools import partial
from typing import NamedTuple

from flint import arb, ctx, fmpq

from exactirl.algebra.numbers.deferred import Deferred
from exactirl.algebra.numbers.enclosures import places, sum_ball
from exactirl.algebra.numbers.reals import dyadic, within
from exactirl.algebra.scalars import Number, public
from exactirl.algebra.vectors import Vector
from exactirl.mdp.solving.chain import Chain
from exactirl.rewards.distances.canonicalisations import Canonicalisation, Form
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.norms import Range
from exactirl.rewards.distances.occupancies import Occupancy
from exactirl.rewards.distances.radicals import radicands, turn
from exactirl.rewards.pair import Alignment


class _Box(NamedTuple):
    """The vectors that are within `radius` of `middle` in every entry."""

    middle: Vector
    radius: arb

    def scaled(self, factor: arb) -> _Box:
        spread = factor.rad() * self.middle.bound() + abs(factor) * self.radius
        return _Box(self.middle * dyadic(factor.mid()), spread)

    def plus(self, other: _Box, sign: int) -> _Box:
        return _Box(self.middle + other.middle * sign, self.radius + other.radius)


def _rounded(vector: Vector, radius: arb | fmpq | int = 0) -> _Box:
    bits = places(vector, ctx.prec + 32)
    return _Box(vector.floored(bits), radius + arb(2) ** -bits)


def _read(name: str, form: Form) -> _Box:
    """Enclose what a norm reads of a canonical form."""
    if name == "range":
        return _Box(form.expected, arb(0))
    estimate = form.estimate()
    return _rounded(estimate.advantages, estimate.radius)


def _norm(how: Canonicalisation, name: str, box: _Box) -> arb:
    """Enclose a norm on a box. It moves by at most the radius times its greatest value on the unit cube."""
    part, x = how.part, box.middle
    if name == "range":
        policies = map(part.process.best, Range(part).extremes(x))
        best, worst = (Occupancy(Chain(part.process, each), part.initial).earned(x) for each in policies)
        return best - worst + within(2 * box.radius / (1 - part.process.discount))
    if name == "l1":
        return sum_ball(how.sums * abs(x)) + within(box.radius * how.sums.bound() * len(x))
    if name == "l2":
        slack = box.radius * arb(how.squares.bound() * len(x)).sqrt()
        return sum_ball(how.squares * (x * x)).nonnegative_part().sqrt() + within(slack)
    sizes, lost = _rounded(how.peaks * abs(x))
    return arb(sizes[int(sizes.tops.argmax())]) + within(lost + box.radius * how.peaks.bound())


def length(form: Form, name: str) -> arb:
    """Enclose a norm of a canonical form."""
    return _norm(form.canonicalisation, name, _read(name, form))


def mean_at(form: Form, choice: int) -> Deferred:
    """Return one entry of a canonical form's mean."""
    return Deferred(
        lambda: form.estimate().advantages[choice] + within(form.estimate().radius), lambda: form.mean[choice]
    )


def potential_at(form: Form, state: int) -> Deferred:
    """Return one entry of a canonical form's potential."""
    return Deferred(
        lambda: form.estimate().values[state] + within(form.estimate().radius), lambda: form.potential[state]
    )


def _ball(ruler: Starc, forms: tuple[Form, Form], trivial: tuple[bool, bool]) -> arb:
    norm, measure = ("l2", "l2") if ruler.turning else (ruler.norm, ruler.measure)
    factors = [arb(0) if flat else 1 / length(form, norm) for form, flat in zip(forms, trivial, strict=True)]
    if not all(factor.is_finite() for factor in factors):
        return arb.nan()
    one, two = (_read(measure, form).scaled(factor) for form, factor in zip(forms, factors, strict=True))
    gap = _norm(ruler.canonicalisation, measure, one.plus(two, -1))
    if ruler.measure == "angle":
        return 2 * arb.atan2(gap, _norm(ruler.canonicalisation, measure, one.plus(two, 1)))
    return gap / (1 + ruler.halved)


def deferred(ruler: Starc, first: Form, second: Form, alignment: Alignment) -> Number:
    """Return the distance between two rational rewards: exactly where their alignment gives it away."""
    if not alignment.oblique:
        own, both, other = alignment.gram()
        if ruler.turning:
            return turn(own, both, other, ruler.turning)
        if ruler.norm == ruler.measure or own == both == other:
            return public(own + other - 2 * max(both, 0))
    return Deferred(
        lambda: _ball(ruler, (first, second), alignment.trivial),
        lambda: ruler.between(first, second),
        partial(radicands, ruler.turning or ""),
    )

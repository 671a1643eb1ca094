"""Explicit constants for soundness and completeness (Definitions 28 and 29, Theorems 36 and 37).

docs/distances.md proves those of the range metric, which alone are the best possible. For the others, let
n be the normalising norm, and d = κ·p(s₁ − s₂) for a norm p, with κ = 1/2 for "starc" and else 1. Suppose
that aₙ·n ≤ range ≤ bₙ·n and aₚ·p ≤ range ≤ bₚ·p on canonical forms. Regret is range(s₁ − λs₂)/range(s₁) at
the best λ, and aₙ ≤ range(s₁) ≤ bₙ.

- Comparing with λ = 1 gives regret ≤ bₚ·p(s₁ − s₂)/aₙ. So U = bₚ/(κ·aₙ).
- Let e = range(s₁ − λs₂) ≤ bₙ·regret. If s₂ ≠ 0, then |1 − λ| ≤ n(s₁ − λs₂) ≤ e/aₙ. So p(s₁ − s₂) is at most
  e/aₚ + P·e/aₙ, where P bounds p(s₂): it is 1 if n = p, and else bₙ/aₚ. So L = 1/(κ·bₙ·(1/aₚ + P/aₙ)).
- An angle lies between the L2 distance of the unit vectors and π/2 times that. With the a and b of L2,
  U = b/a and L = 7a/(22b).

These are rounded outwards to short fractions. If R₁ is trivial, the definitions hold with any constants.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from exactirl.algebra.numbers.deferred import TELLING_BITS, Deferred
from exactirl.algebra.numbers.rationals import Rational, up
from exactirl.algebra.numbers.reals import within
from exactirl.algebra.scalars import public
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Result, exact
from exactirl.errors import InputError, needs_numbers
from exactirl.mdp.model import Model, require_model
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain
from exactirl.rewards.conditions import symbolic
from exactirl.rewards.distances.canonicalisations import Canonicalisation, Levelling
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.metrics import Metric, MetricLike
from exactirl.rewards.distances.occupancies import Occupancy, waits
lazy from exactirl.rewards.regret.explanations import explain_constants

ABOVE_PI = fmpq(22, 7)


class Sandwich(NamedTuple):
    """low·‖c‖ ≤ range(c) ≤ high·‖c‖ for every canonical form c."""

    low: fmpq
    high: fmpq


@dataclass(frozen=True, eq=False, repr=False)
class Constants(Result):
    """L·d(R₁, R₂) ≤ regret ≤ U·d(R₁, R₂) for all rewards of one model, if R₁ is not trivial.

    U is `soundness` and L is `completeness`. `rarest` is None if neither depends on the model.
    """

    ruler: Starc
    soundness: Rational
    completeness: Rational
    rarest: fmpq | None
    normaliser: Sandwich
    measure: Sandwich

    def to_json(self) -> dict[str, Any]:
        return {
            "metric": self.ruler.metric.name,
            "soundness": exact(self.soundness),
            "completeness": exact(self.completeness),
        }

    def summary(self) -> Document:
        quality = (
            "hold in every model, and are the best that do"
            if self.ruler.by_range
            else "hold for all rewards of this model"
        )
        return Document(
            f"Regret and the {self.ruler.metric.title}",
            [
                Paragraph(f"L·d ≤ regret ≤ U·d whenever R₁ is not trivial. These constants {quality}."),
                Table(
                    ["constant", "value"],
                    [("soundness U", self.soundness), ("completeness L", self.completeness)],
                ),
            ],
        )

    def explain(self) -> Derivation:
        return explain_constants(self)


def regret_constants(model: Model, metric: MetricLike = "starc") -> Constants:
    """Return proved constants U and L that bound regret by a STARC metric, on this model.

    >>> from exactirl.mdp.examples import example
    >>> found = regret_constants(example("torus"), "range")
    >>> found.soundness, found.completeness
    (1, 1/2)
    """
    require_model(model)
    chosen = Metric.of(metric)
    if chosen.pearson:
        raise InputError(
            f"{chosen.name.upper()} is no STARC metric, and has no such constants: it tells apart "
            "rewards that differ by S′-redistribution, whose regret is 0. Choose 'range' or 'starc', say"
        )
    ruler = Starc(model, chosen)
    how, angle = ruler.canonicalisation, ruler.measure == "angle"
    if not ruler.by_range and symbolic(model):
        raise needs_numbers(f"a constant of the metric {chosen.name}")
    rarest = None if ruler.by_range else _rarest(model)
    n, p = (_sandwich(how, "l2" if angle else name, rarest) for name in (ruler.norm, ruler.measure))
    if angle:
        sound, complete = p.high / p.low, p.low / (ABOVE_PI * p.high)
    else:
        scale, longest = fmpq(1, 1 + ruler.halved), 1 if ruler.norm == ruler.measure else n.high / p.low
        sound, complete = p.high / (n.low * scale), 1 / (scale * n.high * (1 / p.low + longest / n.low))
    return Constants(ruler, public(_above(sound)), public(1 / _above(1 / complete)), rarest, n, p)


def _rarest(model: Model) -> fmpq:
    """Bound from below the uniform policy's occupancy of each reachable choice that has an alternative."""
    part, process = model.reachable, model.reachable.process
    occupancy = Occupancy(Chain.uniform(process), part.initial)
    if not (counted := np.diff(process.starts)[process.owner] > 1).any():
        return fmpq(1)

    def least(occupancies: Vector) -> fmpq:
        flat = occupancies.flattened()
        return flat[int(flat.tops.argmin())]

    def ball() -> arb:
        visits, error = occupancy.visits()
        return arb(least((occupancy.chain.mixing.T @ visits)[counted])) + within(error)

    def upstream() -> fmpq:
        """Solve for the states that lead to a choice that may be the rarest. No other visits count."""
        with ctx.workprec(TELLING_BITS):
            visits, error = occupancy.visits()
        near = occupancy.chain.mixing.T @ visits
        rare = counted & (-near).at_least(-least(near[counted]) - 2 * error)
        inflows = process.shaping.T.relabelled(process.owner, process.size)
        backwards = Process(np.arange(process.size + 1), inflows, process.discount)
        states = backwards.reach(np.flatnonzero(process.count(rare)))
        kept = np.flatnonzero(states[process.owner])
        return least(Chain.uniform(process.keeping(kept)).occupancy(part.initial[states])[rare[kept]])

    if not waits(process, part.initial):
        return 1 / _above(1 / least(occupancy.exact[counted]))
    rarest = Deferred(ball, upstream)
    return 1 / _above(1 / (fmpq(*rarest.enclosure()[0].as_integer_ratio()) if rarest.long else rarest.exact))


def _sandwich(how: Canonicalisation, norm: str, rarest: fmpq | None) -> Sandwich:
    """Bound the range by a norm.

    An occupancy measure has mass at most 1/(1 − γ), so range ≤ 2‖c‖∞/(1 − γ). For the lower bound, R has the
    canonical form of its optimal advantages A*. The uniform policy falls short of the optimum by Σ η·|A*|,
    which is at most the range, and A* is 0 in states with one action. So Σ |A*| ≤ range/`rarest`. A minimal
    form is no longer than the shortest reward with mean A*. Under the reward A*, every value of every policy
    lies between −max |A*|/(1 − γ) and 0, which bounds every entry of a VAL form.
    """
    if norm == "range" or rarest is None or not len(how.part.choices):
        return Sandwich(fmpq(1), fmpq(1))
    horizon = 1 / (1 - how.model.gamma)
    if isinstance(how, Levelling):
        # Every advantage is at most horizon·range/rarest in size.
        spread = {"l1": how.sums.sum(), "l2": _root_above(how.squares.sum()), "linf": fmpq(1)}[norm]
        stretch = horizon * spread
    else:
        # The L2 norm is at most √(max squares)·range/rarest; the other two follow by Cauchy–Schwarz.
        ratio = 1 / how.least_weight if norm == "linf" else fmpq(1)
        if norm == "l1":
            ratio = (how.sums * how.sums / how.squares).sum()
        stretch = _root_above(max(how.squares) * ratio)
    high = 2 * horizon * (_root_above(1 / how.least_weight) if norm == "l2" else 1)
    return Sandwich(1 / _above(stretch / rarest), _above(high))


def _above(number: fmpq) -> fmpq:
    """Return a positive number if it is short, and else a short one at most 1% above it."""
    return number if number.height_bits() <= 10 else up(number, 3)


def _root_above(square: fmpq) -> fmpq:
    """Return a number at least √square, and equal to it if that is rational."""
    scaled = square.numerator * square.denominator << 40
    return fmpq(scaled.isqrt() + (not scaled.is_square()), square.denominator << 20)

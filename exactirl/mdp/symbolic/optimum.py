"""The optimum of one case, with just the signs that prove it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from exactirl.algebra.indices import Mask
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.functions import RationalFunction, guide, substitute
from exactirl.algebra.symbolic.number_fields import AlgebraicElement
from exactirl.algebra.symbolic.roots import Algebraic, Point
from exactirl.algebra.symbolic.signs import univariate
from exactirl.algebra.vectors import Vector
from exactirl.mdp.model import Model
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.optimality import iterate, optimal_choices

EXPLICIT_DEGREE = 4
"""At a breakpoint of higher degree, values stay formulas in the parameter: as numbers they are far longer."""


class CaseOptimum(NamedTuple):
    """V* on the live states, A* on the choices, and which choices are optimal."""

    values: Vector
    advantages: Vector
    optimal: Mask


def optimum_in_case(process: Process, expected: Vector) -> CaseOptimum:
    """Return the optimum of one case, and record just the signs that prove it: those of its advantages."""
    point = guide()

    def near(scalar: Scalar) -> Scalar:
        return scalar.near() if isinstance(scalar, AlgebraicElement) else substitute(scalar, point or {})

    with recording(point):
        shaping = replace(process.shaping, entries=Vector.of(map(near, process.shaping.entries)))
        nearby = Process(process.starts, shaping, near(process.discount))
        policy = process.best(optimal_choices(nearby, Vector.of(map(near, expected))))
        values = Chain(process, policy).values(expected)
        advantages = expected + process.shaping @ values
        if (advantages.signs() > 0).any():  # a tie at the nearby point broke the other way
            values = iterate(process, expected, policy).values
            advantages = expected + process.shaping @ values
    return CaseOptimum(values, advantages, advantages.signs() == 0)


def is_explicit(point: Point) -> bool:
    """Tell whether the values at a point are given as numbers."""
    return not isinstance(point, Algebraic) or point.polynomial.degree() <= EXPLICIT_DEGREE


def continued(answer: tuple[Model, CaseOptimum], point: Point) -> tuple[Model, CaseOptimum] | None:
    """Carry an optimum to an end of its cell. A* is continuous, and its zeros are the optimal actions."""
    if is_explicit(point):
        return None
    model, optimum = answer
    ties = [
        not (univariate(gap.top) % point.polynomial if isinstance(gap, RationalFunction) else gap)
        for gap in optimum.advantages
    ]
    return model, optimum._replace(optimal=np.array(ties))

"""Backward induction, for a model that can stay in a state but never return to it."""

import numpy as np

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.solving.substitution import LONGEST, Substitution, peeled
from exactirl.algebra.vectors import Vector, objects
from exactirl.mdp.model import Model
from exactirl.mdp.solving.optimality import Optimum
from exactirl.mdp.solving.paths import Paths

_BITS = 40


class Induction:
    """One sweep in fixed point leaves the choices that may be optimal, and an exact one needs only those."""

    def __init__(self, model: Model, expected: Vector, owner: Indices, order: list[int]) -> None:
        self._layout, gamma, firsts = model.layout, model.gamma, model.layout.offsets.tolist()
        self._equations = Substitution(model.transitions, owner, int(gamma.denominator), int(gamma.numerator))
        self._target = target = expected * (self._equations.scales * gamma.denominator)
        steps = [(state, choices) for state in order if (choices := range(firsts[state], firsts[state + 1]))]
        rounded, unit = (target, 1 << _BITS) if target.local is None else (target.floored(_BITS), 1)
        # A state's weights on later ones sum to under 1, so each adds only its own two roundings.
        error = 2 * len(order)
        self._steps = self._equations.sweep(steps, rounded.tops.tolist(), [0] * len(order), unit, error)

    @staticmethod
    def of(model: Model, expected: Vector) -> Induction | Paths | None:
        """Start on a model and a reward without parameters, or return None if there is a cycle."""
        transitions, layout = model.transitions, model.layout
        owner = layout.state_of[transitions.rows]
        order = peeled(transitions, owner, transitions.starts[layout.offsets])
        if len(order) < transitions.width:
            return None
        return Paths.of(model, expected, order) or Induction(model, expected, owner, order)

    def optimal(self) -> Mask | None:
        """Return every optimal choice, unless that needs values that may be very long."""
        choices = [choice for _, choices in self._steps for choice in choices]
        if len(choices) == len(self._steps):
            return self._mask(choices)
        optimum = self.optimum()
        return None if optimum is None else optimum.optimal

    def optimum(self) -> Optimum | None:
        """Return V* and every optimal choice, unless the values may be very long."""
        steps, target = self._steps, self._target
        if target.local is not None:
            target = target.reduced()
            if target.local is not None and sum(x.bit_length() for x in set(target.local)) > LONGEST:
                return None
            target = target.flattened()
        totals, values = target.tops.tolist(), [0] * len(self._layout.states)
        if (bottom := self._equations.denominator(steps, totals, len(values))) is None:
            return None
        optimal = [c for _, choices in self._equations.sweep(steps, totals, values, bottom) for c in choices]
        return Optimum(
            Vector(objects(values)[self._layout.live], bottom * target.bottom), self._mask(optimal)
        )

    def _mask(self, choices: list[int]) -> Mask:
        mask = np.zeros(self._layout.size, dtype=bool)
        mask[choices] = True
        return mask

"""The maximal causal entropy policy, enclosed to any number of digits.

In units of α, the soft values solve log Σₐ exp (r + MV)(s, a) = 0. The left side is TV − V for a
γ-contraction T, so any V is within ‖TV − V‖∞/(1 − γ) of the solution. Newton's method (soft policy iteration)
proposes V; only that bound, in ball arithmetic, says how good it is.
"""

from contextlib import suppress

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.numbers.rationals import magnitude
from exactirl.algebra.solving.guesses import Stalled, float_solver
from exactirl.algebra.solving.systems import Approximation
from exactirl.algebra.vectors import Vector
from exactirl.errors import Undecided
from exactirl.mdp.behaviour.boltzmann import softmax
from exactirl.mdp.process import Process
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.greedy import Guesser
from exactirl.mdp.solving.optimality import optimise

_MOST_GAIN = 256
"""The most bits that one step tries to gain. More would lengthen the entries of its linear system."""

_FLOAT_STEPS = 30


class SoftValues:
    """The soft values V/α, and log π = (r + MV)/α, of a rational reward. Digits are found on demand."""

    def __init__(self, process: Process, expected: Vector, weight: fmpq) -> None:
        self.process, self._gap = process, 1 - process.discount
        self._horizon = _bits_of(1 / self._gap)
        scaled = expected / weight
        # The hard values are within log|A|/(1 − γ) of the soft ones, however large the rewards are.
        if process.size > 300 and _bits_of(scaled.bound()) + 2 * self._horizon < 36:
            rewards, exponent = scaled.floats()
            self._start = Vector.near(Guesser(process).values(rewards), exponent)
        else:
            self._start = optimise(process, scaled).values
        self._shaped = scaled + process.shaping @ self._start
        self._correction, self._known = _guess(process, self._shaped), -1

    def values(self, bits: int) -> Vector:
        """Return V/α within 2⁻ᵇⁱᵗˢ."""
        self._refine(bits + 1)
        return self._start.floored(bits + 1) + self._correction

    def logarithms(self, bits: int) -> Vector:
        """Return log π within 2⁻ᵇⁱᵗˢ; ‖M‖∞ < 2."""
        self._refine(bits + 2)
        return self._logits(bits + 1)

    def _logits(self, bits: int) -> Vector:
        return self._shaped.floored(bits) + self.process.shaping @ self._correction

    def _refine(self, bits: int) -> None:
        """Go on until the contraction bound shows that the values are within 2⁻ᵇⁱᵗˢ."""
        horizon, allowance = self._horizon, 500 + 8 * self._horizon + self.process.size + bits // 16
        while self._known < bits:
            if not (allowance := allowance - 1):
                raise Undecided("soft policy iteration does not settle the MCE policy of this model")
            progress.report(f"enclosing the MCE policy: {max(self._known, 0):,} of {bits:,} bits")
            gain = min(max(self._known, 48), _MOST_GAIN, bits - self._known + 8) + horizon
            places = max(self._known, 0) + 2 * gain + 16
            residual, policy = softmax(self.process.starts, self._logits(places), places)
            error = (residual.bound() + fmpq(2, 2**places)) / self._gap
            self._known = max(_bits_of(1 / error) - 2, -1)
            if self._known < bits:
                step = self._step(policy.floored(gain + horizon + 8), residual, gain)
                self._correction = (self._correction + step).floored(places)

    def _step(self, policy: Vector, residual: Vector, gain: int) -> Vector:
        """Solve (I − γP)·x = residual, to about `gain` bits."""
        system, enough = Chain(self.process, policy).system, residual.bound() / 2**gain
        step = Vector.zeros(self.process.size)
        while residual.bound() > enough:
            part = Approximation(system, residual)
            step, residual = step + part.solution, part.residual
        return step


def _guess(process: Process, logits: Vector) -> Vector:
    """Take the first steps in floats, which cost a small part of those in balls."""
    starts, owner = process.starts[:-1], process.owner
    best, least = np.zeros(process.size), np.inf
    if process.size <= SMALL or _bits_of(1 / (1 - process.discount)) > 30:
        return Vector.zeros(process.size)
    with suppress(Stalled), np.errstate(all="ignore"):
        values, shaping, rewards = best, process.shaping.guess, np.ldexp(*logits.floats())
        mixing = Matrix.selecting(owner, process.size).T
        for _ in range(_FLOAT_STEPS):
            shaped = rewards + shaping @ values
            residual = np.logaddexp.reduceat(shaped, starts)
            if (size := np.abs(residual).max(initial=0)) < least:
                best, least = values, size
            if not 1e-13 * (1 + np.abs(values).max(initial=0)) < size < np.inf:
                break
            values = values - float_solver(mixing.holding(np.exp(shaped - residual[owner])) @ shaping)(
                residual
            )
    return Vector.near(best)


def _bits_of(number: fmpq) -> int:
    """Return b with number < 2ᵇ, and 2ᵇ⁻² < number unless it is 0."""
    return magnitude(number) + 1

"""MDPs, policies and rewards whose entries are symbols, so that an identity holds for all of a size."""

from collections.abc import Callable
from typing import Any

from flint import fmpq

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.cells import piecewise
from exactirl.algebra.symbolic.parameters import Parameters
from proofs_checks.claims.run import Run
from proofs_checks.claims.tools.linear import Row
from proofs_checks.claims.tools.tabular import MDP

UNIT, POSITIVE, REAL = "(0, 1)", "(0, oo)", "(-oo, oo)"


class Generic:
    """The MDP of a size with symbols for γ, τ and μ₀, and with it a `policy`, a `reward` and a `potential`.

    Each keyword declares one more symbol by its range, or a list of them by a count and a range. There can be
    64 symbols in all.

    >>> one = Generic(1, 2, c=POSITIVE, w=(2, UNIT))
    >>> one.policy, one.mdp.visits(one.policy), one["c"], one["w"]
    ([π0_0, 1 - π0_0], [1/(1 - γ)], c, [w0, w1])
    """

    def __init__(self, states: int, actions: int, **more: str | tuple[int, str]) -> None:
        groups: dict[str, str | tuple[int, str]] = {"γ": UNIT, "μ": (states - 1, UNIT), "Φ": (states, REAL)}
        for s in range(states):
            groups[f"π{s}_"] = actions - 1, UNIT
            for a in range(actions):
                groups |= {f"τ{s}{a}_": (states - 1, UNIT), f"R{s}{a}_": (states, REAL)}
        self._groups = groups | more
        self.parameters = Parameters.declare(
            {
                name: kind if isinstance(kind, str) else kind[1]
                for group, kind in self._groups.items()
                for name in self._names(group)
            }
        )
        tau = [[completed(self[f"τ{s}{a}_"]) for a in range(actions)] for s in range(states)]
        self.mdp = MDP.of(tau, self["γ"], completed(self["μ"]))
        self.policy = [chance for s in range(states) for chance in completed(self[f"π{s}_"])]
        self.reward = [paid for s in range(states) for a in range(actions) for paid in self[f"R{s}{a}_"]]
        self.potential: Row = self["Φ"]

    def _names(self, group: str) -> list[str]:
        kind = self._groups[group]
        return [group] if isinstance(kind, str) else [f"{group}{k}" for k in range(kind[0])]

    def __getitem__(self, group: str) -> Any:
        found = list(map(self.parameters.variable, self._names(group)))
        return found[0] if isinstance(self._groups[group], str) else found


def completed(chances: Row) -> Row:
    """Add the probability that makes a distribution."""
    return [*chances, fmpq(1) - sum(chances)]


def shapes_text(shapes: list[tuple[int, int]]) -> str:
    return "states × actions = " + ", ".join(f"{states} × {actions}" for states, actions in shapes)


def generic_models(run: Run, **more: str | tuple[int, str]) -> list[Generic]:
    """Return the symbolic MDPs of the run's size level, the smallest first, and set its scope."""
    shapes = run.size([(1, 2), (1, 3), (2, 1), (2, 2)], [(1, 2), (1, 3), (2, 1), (2, 2), (2, 3), (3, 2)])
    run.scope = f"all MDPs with {shapes_text(shapes)}"
    return [Generic(states, actions, **more) for states, actions in shapes]


def for_every_discount(answer: Callable[[Scalar], Any]) -> list[Any]:
    """Return the answers that arise as γ runs through (0, 1), exceptional values included.

    >>> for_every_discount(lambda gamma: gamma < 1), for_every_discount(lambda gamma: 2 * gamma == 1)
    ([True], [False, True, False])
    """
    return [cell.answer for cell in piecewise(Parameters.declare({"γ": UNIT}), answer)]

"""Stationary policies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.lowest_terms import written
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.vectors import Vector
from exactirl.derivations.document import Document, Part, Table
from exactirl.derivations.result import Displayed, exact
from exactirl.mdp.layout import ByChoice, Layout


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Displayed, ByChoice):
    """State → action → probability, for the actions that are taken. `vector` has every choice's."""

    @staticmethod
    def taking(layout: Layout, choices: Indices) -> Policy:
        """Return the deterministic policy that takes these choices, one for each live state."""
        return Policy(layout, Vector.full(len(choices), 1).placed(choices, layout.size))

    def __getitem__(self, state: str) -> dict[str, Number]:
        return {action: chance for action, chance in super().__getitem__(state).items() if chance != 0}

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Policy):
            return self.layout == other.layout and self.vector == other.vector
        return Mapping.__eq__(self, other)

    def differences(self, other: Policy) -> Indices:
        """Return the states where the two policies differ."""
        return np.unique(self.layout.state_of[(self.vector - other.vector).nonzero()])

    def describe(self, state: str) -> Part:
        """Return what the policy does in a state, as a table cell."""
        row = self[state]
        if len(row) == 1:
            return next(iter(row))
        return tuple(part for action, chance in row.items() for part in (", ", action, ": ", chance))[1:]

    def table(self, write: Callable[[Scalar], str]) -> dict[str, dict[str, str]]:
        """Return state → action → probability as text, for the actions that are taken."""
        taken = self.vector.nonzero()
        table: dict[str, dict[str, str]] = {}
        for (state, action), chance in zip(
            compress(self.layout.labels(), taken), written(self.vector[taken], write), strict=True
        ):
            table.setdefault(state, {})[action] = chance
        return table

    def to_json(self) -> dict[str, dict[str, str]]:
        return self.table(exact)

    def summary(self) -> Document:
        names = (self.layout.states[state] for state in self.layout.live)
        rows = ((name, self.describe(name)) for name in names)
        return Document("", [Table(["state", "actions"], rows, total=len(self.layout.live))])

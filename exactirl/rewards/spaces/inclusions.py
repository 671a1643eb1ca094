"""Containment among a family of subspaces, where earlier answers settle most later questions."""

from collections.abc import Sequence

import numpy as np

from exactirl.rewards.spaces.subspaces import Subspace


class Inclusions:
    """Answers whether one of the `spaces` lies in another, and computes only what does not follow."""

    def __init__(self, spaces: Sequence[Subspace]) -> None:
        self._spaces, self._inside = spaces, np.identity(len(spaces), dtype=bool)
        self._outside = np.zeros_like(self._inside)

    def holds(self, first: int, second: int) -> bool:
        """Tell whether the space with the first number lies in that with the second."""
        inside, one, two = self._inside, self._spaces[first], self._spaces[second]
        if inside[first, second]:
            return True
        if self._outside[np.ix_(inside[:, first], inside[second])].any():
            return False
        if not one <= two:
            self._outside[first, second] = True
            return False
        for low, high in [(first, second), (second, first)][: 1 + (one.dimension == two.dimension)]:
            inside |= np.outer(inside[:, low], inside[high])
        return True

"""The labels of a subspace's basis vectors, and tables by label whose entries are made on demand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from exactirl.errors import UnknownName
lazy from exactirl.rewards.spaces.subspaces import Subspace

type Label = str | tuple[str, str, str]
"""A generator's name, or the triple at which a basis vector of the block is 1."""


class Labelled[Entry](Mapping[Label, Entry]):
    """One entry for each basis vector of a subspace: first the generators, then the block."""

    def __init__(
        self, space: Subspace, of_generator: Callable[[int], Entry], of_triple: Callable[[int], Entry]
    ) -> None:
        self._space, self._of_generator, self._of_triple = space, of_generator, of_triple
        self._numbers = {name: k for k, name in enumerate(space.names)}

    def __len__(self) -> int:
        return self._space.dimension

    def __iter__(self) -> Iterator[Label]:
        space = self._space
        yield from space.names
        if (equations := space.equations) is not None:
            yield from (space.frame.label(k) for k in range(space.frame.triples) if not equations.is_pivot(k))

    def __getitem__(self, label: Label) -> Entry:
        space = self._space
        if isinstance(label, str) and label in self._numbers:
            return self._of_generator(self._numbers[label])
        triple = space.frame.triple(*label) if isinstance(label, tuple) and len(label) == 3 else None
        if triple is None or space.equations is None or space.equations.is_pivot(triple):
            raise UnknownName("basis vector", label, space.names)
        return self._of_triple(triple)

    def __repr__(self) -> str:
        shown = ", ".join(f"{label!r}: {entry!r}" for label, entry in islice(self.items(), 12))
        return "{" + shown + (", …}" if len(self) > 12 else "}")


def distinct(names: Sequence[str]) -> list[str]:
    """Add primes to the names that repeat an earlier one."""
    seen: dict[str, None] = {}
    for name in names:
        while name in seen:
            name += "′"
        seen[name] = None
    return list(seen)

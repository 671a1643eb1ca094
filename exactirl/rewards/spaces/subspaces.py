"""Linear subspaces of rewards, held by their structure.

A subspace is B ⊕ span(G). The *block* B is either 0 or the solutions of sparse equations, as for
S′-redistribution, and may have nearly C·S dimensions. The *generators* G are few, as for shaping. Sums,
intersections and membership are worked out modulo B, where only the generators are left.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, islice, repeat
from random import Random
from typing import NamedTuple

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import SMALL, Matrix
from exactirl.algebra.ranks.blocks import ascending, beside, between, one_row
from exactirl.algebra.ranks.kernels import Kernel
from exactirl.algebra.ranks.subspaces import Equations
from exactirl.algebra.ranks.tall import Relations, Tall
from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.solving.systems import System
from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.functions import assume_nonzero
from exactirl.algebra.vectors import Vector, objects
from exactirl.derivations.document import Document
from exactirl.derivations.result import Displayed
from exactirl.mdp.layout import Layout
from exactirl.mdp.reading.numbers import read_scalar
from exactirl.mdp.reward import Reward
from exactirl.rewards.spaces.frames import Frame
from exactirl.rewards.spaces.labels import Label, Labelled, distinct
lazy from exactirl.derivations.derivation import Derivation
lazy from exactirl.rewards.spaces.views import explain_subspace, summarise


class Origin(NamedTuple):
    """How generators were found: as a "span", "kernel", "sum", "intersection" or "section", by a rank."""

    operation: str
    kernel: Kernel
    parts: tuple[Subspace, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Subspace(Displayed):
    """A subspace of the rewards. `+` is the sum, `&` the intersection, `<=` containment, `in` membership.

    Two subspaces may come from models that differ in τ, γ and μ₀, but not in states or actions. A basis
    vector's label is a name such as "Φ(0)", or the triple at which it is 1.

    `equations` define the block, which is 0 if they are None. There is one generator for each of `names`,
    and they are independent modulo the block. `find` makes them, since a dimension may not need them.
    With parameters, it is the generic subspace; `assumed` are further numbers that were taken not to be 0.
    `relations`, where known, are what the forms of the `equations` satisfy just on the members.
    """

    frame: Frame
    name: str
    equations: Equations | None
    names: Sequence[str]
    find: Callable[[], Matrix]
    origin: Origin | None = None
    assumed: tuple[Scalar, ...] = ()
    relations: Relations | None = None

    @staticmethod
    def solving(frame: Frame, name: str, forms: Matrix) -> Subspace:
        """Return the rewards at which these linear forms vanish."""
        return Subspace(frame, name, Equations(forms), (), lambda: Matrix.zeros(0, frame.width))

    @staticmethod
    def spanning(
        frame: Frame, name: str, rows: Matrix, names: Sequence[str], equations: Equations | None = None
    ) -> Subspace:
        """Return the span of some rewards and of a block. Those that the others span are dropped."""
        kernel = Kernel(frame.read(frame.probes(rows) if equations is None else equations.matrix, rows))
        kept = [names[k] for k in kernel.pivots.tolist()]
        return Subspace(
            frame, name, equations, kept, lambda: rows.take(kernel.pivots), Origin("span", kernel)
        )

    @staticmethod
    def satisfying(
        frame: Frame, forms: Matrix, terms: Indices, relations: Matrix, name_of: Callable[[int], str]
    ) -> Subspace:
        """Return the rewards R for which some y makes `relations`·(`forms`·R, y) vanish.

        Form k is 1, and the others are 0, at the reward that has just the frame's column `terms[k]`. The
        relations must leave y no freedom once R is given. `name_of` names their columns.
        """
        kernel, halves = (
            Kernel(relations),
            (between(relations, 0, forms.height), between(relations, forms.height)),
        )

        def find() -> Matrix:
            return between(kernel.basis, 0, forms.height).relabelled(terms, frame.width)

        names = distinct(list(map(name_of, kernel.free.tolist())))
        origin = Origin("kernel", kernel)
        return Subspace(frame, "kernel", Equations(forms), names, cache(find), origin, (), Relations(*halves))

    @property
    def layout(self) -> Layout:
        return self.frame.layout

    @cached_property
    def generators(self) -> Matrix:
        return self.find()

    @property
    def dimension(self) -> int:
        return len(self.names) + (0 if self.equations is None else self.equations.nullity)

    @property
    def codimension(self) -> int:
        return self.frame.triples - self.dimension

    @property
    def conditions(self) -> list[str]:
        """Conditions on the parameters, beyond their domain, that are enough for this dimension."""
        with recording() as record:
            for divisor in self._divisors():
                assume_nonzero(divisor)
        return list(map(str, record.conditions()))

    def _divisors(self) -> Iterator[Scalar]:
        yield from self.assumed
        yield from self.equations.divisors if self.equations else ()
        if self.origin:
            yield from self.origin.kernel.divisors
            for part in self.origin.parts:
                yield from part._divisors()

    def named(self, name: str) -> Subspace:
        """Return the same subspace under another name."""
        return replace(self, name=name, find=lambda: self.generators)

    def through(self, reward: Reward) -> Subspace:
        """Return the least subspace that also holds a reward. If that is larger, R is its last generator."""
        return self if reward in self else self.extended(lambda: reward)

    def extended(self, outsider: Callable[[], Reward]) -> Subspace:
        """Return the span with a reward that is known to be no member, and is made only if it is needed."""

        def find() -> Matrix:
            return Matrix.stacked([self.generators, self.frame.rows([outsider()])])

        return Subspace(self.frame, f"{self.name} + ⟨R⟩", self.equations, distinct([*self.names, "R"]), find)

    def scale(self, first: Reward, second: Reward) -> Scalar | None:
        """Return a c > 0 for which second − c·first is a member, or None if there is none."""
        tall, (one, two) = self._tests(first, second)
        if tall.solvable(one):
            return fmpq(1) if tall.solvable(two) else None
        factor = tall.ratio(one, two)
        return factor if factor is not None and factor > 0 else None

    def __add__(self, other: Subspace) -> Subspace:
        return self._sum(other)[0]

    def _sum(self, other: Subspace) -> tuple[Subspace, Kernel, Equations | None]:
        """Return the sum, the relations among the generators modulo it, and the equations of both blocks."""
        self.layout.require_same(other.layout, "one subspace")
        mine, theirs, both = self.equations, other.equations, None
        shared = mine or theirs
        if mine and theirs and self._same_block(other):
            both = mine
        elif mine and theirs:
            # The sum of two blocks satisfies the equations that follow from each.
            both = Equations(Matrix.stacked([mine.matrix, theirs.matrix]))
            shared = Equations(between(both.relations, 0, mine.matrix.height) @ mine.matrix)
        rows = Matrix.stacked([self.generators, other.generators])
        names = distinct([*self.names, *other.names])
        total = Subspace.spanning(self.frame, f"{self.name} + {other.name}", rows, names, shared)
        assert total.origin is not None
        origin = Origin("sum", total.origin.kernel, (self, other))
        return (
            replace(total, origin=origin, assumed=tuple(both.divisors if both else ())),
            origin.kernel,
            both,
        )

    def _same_block(self, other: Subspace) -> bool:
        """Tell whether the blocks have the very same rational equations, which then need no elimination."""
        if not (self.equations and other.equations):
            return False
        mine, theirs = self.equations.matrix, other.equations.matrix
        return mine.entries.rational and theirs.entries.rational and (mine is theirs or mine == theirs)

    def __and__(self, other: Subspace) -> Subspace:
        self.layout.require_same(other.layout, "one subspace")
        if not (self.codimension and other.codimension):
            return self if self.codimension else other
        if self.equations and not other.equations:
            return other & self
        if other.equations and other.relations and not self.equations and self.frame.states > SMALL:
            # The other's relations serve as they are, which spares finding and reading its generators.
            seen = other.relations.known @ self.frame.read(other.equations.matrix, self.generators)
            operation, kernel, both = "section", Kernel(beside(seen, other.relations.hidden)), None
        else:
            operation, (_, kernel, both) = "intersection", self._sum(other)

        def find() -> Matrix:
            # A relation says that G₁x + G₂y lies in B₁ + B₂. Its part in B₁, taken from G₁x, leaves a
            # reward in both subspaces.
            first = between(kernel.basis, 0, len(self.names)) @ self.generators
            if both is None or self.equations is None:
                return _normalised(first)
            second = between(kernel.basis, len(self.names)) @ other.generators
            new = np.arange(self.equations.matrix.height, both.matrix.height)
            excess = self.frame.read(both.matrix.take(new), first + second)
            return first - self.frame.on_triples(excess.T @ both.inverse.take(new))

        name = " ∩ ".join(f"({part.name})" if " + " in part.name else part.name for part in (self, other))
        names = [f"X{k + 1}" for k in range(len(kernel.free))]
        return Subspace(self.frame, name, both, names, find, Origin(operation, kernel, (self, other)))

    def __le__(self, other: Subspace) -> bool:
        self.layout.require_same(other.layout, "one subspace")
        if self is other or not self.dimension or not other.codimension:
            return True
        if self.dimension > other.dimension:
            return False
        if self.frame.states > SMALL and (verdict := self._cheaply_within(other)) is not None:
            return verdict
        return (other + self).dimension == other.dimension

    def _cheaply_within(self, other: Subspace) -> bool | None:
        """Decide containment by less than the rank of the sum, if that can be done."""
        mine, theirs = self.equations, other.equations
        same = self._same_block(other)
        if same and self._solves(other):
            return True
        if mine and theirs and (same or mine.imply(theirs)):
            alike = not self.names or self.generators == other.generators
            return (
                alike or Subspace(self.frame, self.name, None, self.names, lambda: self.generators) <= other
            )
        if self.dimension == 1:
            return next(iter(self.basis.values())) in other
        return None if self._specimen in other else False

    def _solves(self, other: Subspace) -> bool:
        """Tell whether both have relations in the same unknowns, and the other's follow from these."""
        mine, theirs = self.relations, other.relations
        if not (mine and theirs and mine.hidden.width == theirs.hidden.width):
            return False
        if mine == theirs:
            return True
        solved = self.origin and beside(theirs.known, theirs.hidden) @ self.origin.kernel.basis.T
        return solved is not None and not len(solved.columns)

    @cached_property
    def _specimen(self) -> Reward:
        return self.sample()

    def __lt__(self, other: Subspace) -> bool:
        return self.dimension < other.dimension and self <= other

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Subspace) and self.layout == other.layout):
            return False
        return self.dimension == other.dimension and self <= other

    def __contains__(self, reward: Reward) -> bool:
        tall, [target] = self._tests(reward)
        return tall.solvable(target)

    def _tests(self, *rewards: Reward) -> tuple[Tall, list[Vector]]:
        """Return equations, with a target for each reward, that can be solved just for the members."""
        if not (self.equations and self.relations):
            return self._problems(*rewards)
        values = (self.frame.values(self.equations.matrix, reward) for reward in rewards)
        return self.relations.tall, [self.relations.known @ each for each in values]

    def _problems(self, *rewards: Reward) -> tuple[Tall, list[Vector]]:
        """Return the equations that make each reward a combination of the generators, modulo the block."""
        frame = self.frame
        if self.equations:
            forms, tall = self.equations.matrix, self._modulo_block
        else:
            forms = frame.probes(Matrix.stacked([self.generators, frame.rows(rewards)]))
            tall = Tall(frame.read(forms, self.generators))
        return tall, [frame.values(forms, reward) for reward in rewards]

    @cached_property
    def _modulo_block(self) -> Tall:
        assert self.equations is not None
        return Tall(self.frame.read(self.equations.matrix, self.generators))

    @property
    def basis(self) -> Labelled[Reward]:
        """Label → basis vector. The vectors are made when they are asked for."""

        def generator(k: int) -> Reward:
            return self.frame.reward(self.generators.take(np.array([k])))

        def in_block(triple: int) -> Reward:
            assert self.equations is not None
            return self.frame.reward(Matrix.of([self.equations.solution(triple)], self.frame.width))

        return Labelled(self, generator, in_block)

    def coordinates(self, reward: Reward) -> Labelled[Number] | None:
        """Return label → coordinate of a reward in the basis, or None if it is not a member."""
        tall, [target] = self._problems(reward)
        weights, remainder = tall.fit(target)
        if not remainder.is_zero():
            return None
        rest = reward - self.frame.reward(one_row(weights) @ self.generators)
        return Labelled(self, lambda k: public(weights[k]), lambda triple: rest(*self.frame.label(triple)))

    def member(self, coordinates: Mapping[Label, Number]) -> Reward:
        """Return the member with these coordinates; those left out are 0."""
        basis = self.basis
        rows = self.frame.rows(basis[label] for label in coordinates)
        return self.frame.reward(one_row(Vector.of(map(read_scalar, coordinates.values()))) @ rows)

    def project(self, reward: Reward) -> Reward:
        """Return the nearest member, in the L2 norm over all triples."""
        row, frame = self.frame.rows([reward]), self.frame
        if not self.dimension:
            return Reward.of(self.layout)
        if self.equations is None:
            return frame.reward(one_row(frame.nearest(self.generators, row)) @ self.generators)
        forms = self.equations.orthogonal
        weights = (forms.entries * forms.entries).sums(forms.starts).reciprocal()
        seen, excess = frame.read(forms, self.generators), frame.values(forms, reward)
        if self.names:
            adjoint = (seen * weights).T
            excess -= seen @ System(adjoint, seen).solve(adjoint @ excess)
        return reward - frame.reward(frame.on_triples(one_row(excess * weights) @ forms))

    def sample(self, seed: int | Random = 0, size: int = 9) -> Reward:
        """Return a seeded random member, made of integers from −size to size. No member is out of reach."""
        random, frame = seed if isinstance(seed, Random) else Random(seed), self.frame

        def draw(count: int) -> Vector:
            # These are the draws of `randint`, without its three calls for each.
            tries = map(random.getrandbits, repeat((2 * size + 1).bit_length()))
            return Vector(objects(list(islice(filter((2 * size).__ge__, tries), count))) - size)

        row = one_row(draw(len(self.names))) @ self.generators
        if self.equations and self.equations.nullity:
            forms, choices = self.equations.matrix, self.layout.size
            extra = [c * frame.states + random.randrange(frame.states) for c in range(choices)]
            places = ascending(np.concatenate([forms.columns, extra]))
            noise = one_row(draw(len(places))) @ Matrix.selecting(places, frame.width)
            noise += frame.on_choices(one_row(draw(choices + frame.states)))
            row += noise - frame.on_triples(frame.read(forms, noise).T @ self.equations.inverse)
        return frame.reward(row)

    def outside(self, other: Subspace) -> Reward | None:
        """Return a member that `other` lacks, a basis vector if one comes early; or None if there is none."""
        basis, random = self.basis, Random(0)
        # The block's vectors are the simplest, and can be tried before any generator is found.
        mine, theirs = self.equations, other.equations
        triples = (
            mine.breaking(theirs)[:3].tolist() if mine and theirs and not self._same_block(other) else []
        )
        for reward in (basis[self.frame.label(triple)] for triple in triples):
            if reward not in other:
                return reward
        if self <= other:
            return None
        candidates = chain(islice(basis.values(), 8), iter(lambda: self.sample(random), None))
        return next(reward for reward in candidates if reward not in other)

    def __repr__(self) -> str:
        return f"<Subspace {self.name}: dimension {self.dimension:,}>"

    def summary(self) -> Document:
        return summarise(self)

    def explain(self) -> Derivation:
        """Return how the basis and the dimension arise."""
        return explain_subspace(self)


def _normalised(rows: Matrix) -> Matrix:
    """Scale a lone row so that it starts with 1."""
    return rows * (1 / rows.entries[0]) if rows.height == 1 else rows

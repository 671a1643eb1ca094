"""The witnesses on a few points of a line: Propositions 16, 18 and 19, and appendix A.1.

Off those points, each reward object gives every reward a value of its own, and they all agree.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from flint import fmpq

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.finite.definitions import Breach, class_diameters, metric_breaches
from exactirl.counterexamples.facts import Fact
from exactirl.counterexamples.result import Counterexample
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part, Table
from exactirl.derivations.result import exact
from exactirl.derivations.statements import chain
from exactirl.derivations.terms import Term, sym
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward


def _point(k: int) -> Term:
    return sym("R", sub=k + 1)


@dataclass(frozen=True, eq=False)
class _OnALine(Fact):
    """A fact about `tables` of values at the rewards, which differ in just one entry."""

    tables: Mapping[str, Sequence[Any]]
    epsilon: Scalar

    @property
    def distances(self) -> list[list[Scalar]]:
        places = [reward.on_choice[0] for reward in self.rewards.values()]
        return [[abs(one - other) for other in places] for one in places]

    def _compared(self, i: int, j: int) -> Term:
        gap = self.distances[i][j]
        relation = ">" if gap > self.epsilon else "≤"
        return chain(sym("d")(_point(i), _point(j)), "=", gap, relation, self.epsilon)

    def _sharing(self, one: Sequence[Any], other: Sequence[Any]) -> list[Term]:
        """Compare with ε each two different points at which the tables agree."""
        places = range(len(one))
        pairs = {(min(i, j), max(i, j)) for i in places for j in places if i != j and one[i] == other[j]}
        return [self._compared(i, j) for i, j in sorted(pairs)]

    def witness(self) -> dict[str, Any]:
        return {
            "tables": {name: list(row) for name, row in self.tables.items()},
            "epsilon": exact(self.epsilon),
        }


@dataclass(frozen=True, eq=False)
class Robust(_OnALine):
    """For the first table against the second, just the conditions of Definition 8 in `failing` fail."""

    failing: tuple[int, ...]

    def _breaches(self) -> list[Breach]:
        f, g = self.tables.values()
        return list(metric_breaches(f, g, self.distances, self.epsilon))

    def holds(self) -> bool:
        return tuple(breach.condition for breach in self._breaches()) == self.failing

    def sentence(self) -> Part:
        (f, g), failing = self.tables, " and ".join(map(str, self.failing))
        why = (
            f": conditions {failing} fail" if len(self.failing) > 1 else f": condition {failing} alone fails"
        )
        return f"{f} is {'not ' * bool(failing)}ε-robust to misspecification with {g}{why * bool(failing)}."

    def witness(self) -> dict[str, Any]:
        return super().witness() | {"failing": list(self.failing)}

    def derive(self, proof: Derivation) -> None:
        (f, mine), (g, theirs) = self.tables.items()
        demands: tuple[tuple[str, list[Term]], ...] = (
            (f"rewards with {f}(R) = {g}(R′) are within ε", self._sharing(mine, theirs)),
            (f"every value of {g} is a value of {f}", []),
            (f"rewards with {f}(R) = {f}(R′) are within ε", self._sharing(mine, mine)),
            (f"{f} and {g} differ", []),
        )
        proof.section(f"{f} against {g}")
        for number, (demand, pairs) in enumerate(demands, 1):
            verdict = "fails" if number in self.failing else "holds"
            listed = " These are the pairs of different rewards in question." * bool(pairs)
            proof.step(
                f"Condition {number}, that {demand}, {verdict}.{listed}", *pairs, reference="Definition 8"
            )


@dataclass(frozen=True, eq=False)
class Spread(_OnALine):
    """The rewards that one table merges are at most `multiple`·ε apart, and some two are that far."""

    multiple: int

    def holds(self) -> bool:
        [table] = self.tables.values()
        return max(class_diameters(table, self.distances)) == self.multiple * self.epsilon

    def sentence(self) -> Part:
        [name] = self.tables
        return f"The furthest rewards that {name} merges are ", self.multiple * self.epsilon, " apart."

    def derive(self, proof: Derivation) -> None:
        [table] = self.tables.values()
        proof.step(self.sentence(), *self._sharing(table, table), reference="Definition 6")


@dataclass(frozen=True, eq=False)
class SmallChange(_OnALine):
    """g = f∘t, where t takes each reward to the one numbered in `images`, which is within ε of it."""

    images: tuple[int, ...]

    def holds(self) -> bool:
        f, g = self.tables.values()
        return all(g[i] == f[j] and self.distances[i][j] <= self.epsilon for i, j in enumerate(self.images))

    def _moves(self) -> list[tuple[int, int]]:
        return [(i, j) for i, j in enumerate(self.images) if i != j]

    def sentence(self) -> Part:
        moves = [("takes ", _point(i), " to ", _point(j), ", ") for i, j in self._moves()]
        return "g = f∘t, where t ", *moves, "which is within ε of it, and fixes every other reward."

    def derive(self, proof: Derivation) -> None:
        proof.step(self.sentence(), *(self._compared(i, j) for i, j in self._moves()))


class Witness(NamedTuple):
    """Points at these `halves` of ε, the values of f and g there, and facts as (class, tables, datum)."""

    title: str
    reference: str
    halves: tuple[int, ...]
    f: str
    g: str
    facts: tuple[tuple[Any, str, Any], ...]
    conclusion: str

    def on(self, model: Model, epsilon: Scalar) -> Counterexample:
        """Put the points on the first action of a model with one state."""
        places, tables = [epsilon * fmpq(half, 2) for half in self.halves], {"f": self.f, "g": self.g}
        rewards = {
            f"R{k}": Reward.of(model.layout, Vector.sparse(model.layout.size, {0: place}))
            for k, place in enumerate(places, 1)
        }
        rows = [(_point(k), *row) for k, row in enumerate(zip(places, self.f, self.g, strict=True))]
        return Counterexample(
            self.title,
            self.reference,
            {"given": model},
            [
                fact("given", model, rewards, {name: tables[name] for name in names}, epsilon, datum)
                for fact, names, datum in self.facts
            ],
            self.conclusion,
            rewards,
            [
                (
                    "Let d be the L2 distance",
                    (", and let ε = ", epsilon) if isinstance(epsilon, fmpq) else "",
                    ". Each reward below pays for the first action alone, and x, y and z are different "
                    "values. On all other rewards, f and g agree, and give each a new value.",
                ),
                Table(["reward", "payment", "f", "g"], rows),
            ],
            details={"tables": {name: list(row) for name, row in tables.items()}},
        )


WITNESSES = {
    "proposition-16": Witness(
        "A tolerated g that merges distant rewards",
        "Proposition 16",
        (0, 2, 4),
        "xyz",
        "yyy",
        ((Robust, "fg", ()), (Spread, "g", 2)),
        "f is ε-robust to misspecification with g, although g merges rewards that are more than ε apart.",
    ),
    "proposition-18": Witness(
        "ε-robustness is not symmetric",
        "Proposition 18",
        (0, 1, 2, 3, 4),
        "xxyzz",
        "yxyzy",
        ((Robust, "fg", ()), (Robust, "gf", (3,))),
        "f and g have the same image, and f is ε-robust to misspecification with g, but g is not with f.",
    ),
    "proposition-19": Witness(
        "A small change that is not tolerated",
        "Proposition 19",
        (0, 2, 4),
        "xxy",
        "xxx",
        ((Spread, "f", 1), (SmallChange, "fg", (0, 1, 1)), (Robust, "fg", (1,))),
        "f merges only rewards within ε, and t moves none further than ε, yet f is not ε-robust to "
        "misspecification with f∘t.",
    ),
    "appendix-a1": Witness(
        "The third condition of robustness is independent",
        "Appendix A.1",
        (0, 1, 5, 6),
        "xyyz",
        "xxzz",
        ((Robust, "fg", (3,)),),
        "Data from g always lead f to within ε of the true reward, but data from f itself may not. The "
        "same holds for Definition 7, with the first two rewards in one class and the last two in another.",
    ),
}

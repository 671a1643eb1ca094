"""The order of reward objects by ambiguity, computed for one model (section 3.1 and Figure 5)."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

lazy import networkx

from exactirl import progress
from exactirl.ambiguity.classes import RewardClass
from exactirl.ambiguity.objects import ALL_DYNAMICS, OBJECTS, ObjectLike, RewardObject
from exactirl.ambiguity.partitions import Affine, OptimalValues, Partition
from exactirl.ambiguity.refinement import Refinement, placeable, refinement
from exactirl.ambiguity.settings import Setting
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document
from exactirl.derivations.result import Result
from exactirl.errors import UnknownName, counted
from exactirl.mdp.model import Model, PolicyLike
from exactirl.rewards.spaces.inclusions import Inclusions
from exactirl.rewards.spaces.named import trivial
lazy from exactirl.ambiguity.lattice_views import dot, explain_lattice, graphml, summarise


class Meet(NamedTuple):
    """What observing two objects together leaves: classes whose generic `dimension` is this.

    `node` is the listed partition that it is known to equal, if any. `below` are the coarsest listed
    partitions that refine both.
    """

    node: str | None
    dimension: int
    below: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Lattice(Result):
    """`nodes` are lists of objects with one partition; `edges` go from finer to coarser, by first names."""

    setting: Setting
    _known: dict[tuple[str, str], Refinement] = field(default_factory=dict)

    @cached_property
    def _sources(self) -> dict[str, tuple[RewardObject, Partition]]:
        return {each.name: (each, partition) for each, partition in self.setting.sources}

    def _source(self, name: str) -> tuple[RewardObject, Partition]:
        if name not in self._sources:
            raise UnknownName("object", name, self._sources)
        return self._sources[name]

    @cached_property
    def _inclusions(self) -> Inclusions:
        return Inclusions([partition.invariant for _, partition in self._sources.values()])

    def refines(self, first: str, second: str) -> Refinement:
        """Say whether the first object determines the second, with the reason or a `witness` against."""
        if (names := (first, second)) not in self._known:
            progress.report(f"comparing {first} with {second}")
            partitions = [self._source(name)[1] for name in names]
            nested = self._inclusions.holds(*map(list(self._sources).index, names))
            self._known[names] = refinement(names, partitions[0], partitions[1], nested)
        return self._known[names]

    @cached_property
    def _groups(self) -> list[list[str]]:
        nodes: list[list[str]] = []
        for name in self._sources:
            alike = (node for node in nodes if self._size(node[0]) == self._size(name))
            equal = (node for node in alike if self.refines(name, node[0]) and self.refines(node[0], name))
            if node := next(equal, None):
                node.append(name)
            else:
                nodes.append([name])
        return nodes

    def _size(self, name: str) -> int:
        return self._sources[name][1].invariant.dimension

    @cached_property
    def order(self) -> set[tuple[str, str]]:
        """The pairs of nodes where the first is strictly finer. What transitivity settles is not computed."""
        names = sorted((node[0] for node in self._groups), key=self._size)
        known: dict[tuple[str, str], bool] = {}
        for a, b in sorted(permutations(names, 2), key=lambda pair: -names.index(pair[0])):
            if any(known.get((a, c)) and known.get((c, b)) for c in names):
                known[a, b] = True
            elif known.get((b, a)) or any(known.get((b, c)) and known.get((a, c)) is False for c in names):
                known[a, b] = False
            else:
                known[a, b] = bool(self.refines(a, b))
        return {pair for pair, finer in known.items() if finer}

    @cached_property
    def nodes(self) -> list[list[str]]:
        """Finer partitions come first."""
        return sorted(self._groups, key=lambda node: sum(coarser == node[0] for _, coarser in self.order))

    @cached_property
    def edges(self) -> list[tuple[str, str]]:
        names, order = [node[0] for node in self.nodes], self.order
        return [
            (a, b)
            for a, b in permutations(names, 2)
            if (a, b) in order and not any((a, c) in order and (c, b) in order for c in names)
        ]

    def node(self, name: str) -> list[str]:
        """Return the objects that have this one's partition."""
        self._source(name)
        return next(node for node in self.nodes if name in node)

    def _generic(self, *names: str) -> RewardClass:
        setting = replace(self.setting, objects=tuple(self._source(name)[0] for name in names))
        vars(setting)["sources"] = [self._source(name) for name in names]
        return RewardClass.of(setting)

    @cached_property
    def classes(self) -> dict[str, RewardClass]:
        """The generic class of each node."""
        return {node[0]: self._generic(node[0]) for node in self.nodes}

    def meet(self, first: str, second: str) -> Meet:
        """Return the coarsest partition that refines both: what the two objects show together."""
        first, second = self.node(first)[0], self.node(second)[0]
        order = self.order | {(name, name) for name in self.classes}
        lower = [name for name in self.classes if {(name, first), (name, second)} <= order]
        below = [a for a in lower if not any((a, b) in self.order for b in lower)]
        if below in ([first], [second]):
            return Meet(below[0], self.classes[below[0]].bounds[0], below)
        both = self._generic(first, second)
        # Translates of one subspace equal a finer partition of their kind and dimension.
        flat = both.linear or (
            {type(partition) for partition in both.partitions} == {Affine, OptimalValues}
            and both.outer <= trivial(self.setting.models[0], everywhere=True)
        )
        sizes = {name: self.classes[name].lines.dimension for name in below} if flat else {}
        equal = (name for name, size in sizes.items() if size == both.bounds[0])
        return Meet(next(equal, None), both.bounds[0], below)

    @cached_property
    def graph(self) -> networkx.DiGraph:
        """The Hasse diagram. Nodes have `objects`, `shape` and `dimension`; edges have `reason`."""
        graph = networkx.DiGraph()
        for node, generic in zip(self.nodes, self.classes.values(), strict=True):
            graph.add_node(node[0], objects=list(node), shape=generic.shape, dimension=generic.bounds[0])
        graph.add_edges_from((*edge, {"reason": self.refines(*edge).reason}) for edge in self.edges)
        return graph

    def graphml(self) -> str:
        """Return the diagram as GraphML, with a node's objects on one line each."""
        return graphml(self)

    def dot(self) -> str:
        """Return the diagram in Graphviz's language."""
        return dot(self)

    @cached_property
    def verdict(self) -> dict[str, Any]:
        dimensions = {name: each.bounds[0] for name, each in self.classes.items()}
        return {"nodes": self.nodes, "edges": list(map(list, self.edges)), "dimensions": dimensions}

    @property
    def headline(self) -> str:
        merged = "; ".join(" = ".join(node) for node in self.nodes if len(node) > 1)
        return f"{counted(len(self.nodes), 'partition')} and {counted(len(self.edges), 'edge')}: {merged}"

    @property
    def pair(self) -> tuple[str, str] | None:
        """The two objects, if just two were asked about."""
        names = list(self._sources)
        return (names[0], names[1]) if len(names) == 2 else None

    def to_json(self) -> dict[str, Any]:
        answer = dict(self.verdict)
        if pair := self.pair:
            answer["meet"] = self.meet(*pair)._asdict()
            answer["comparisons"] = [
                {
                    "objects": list(each.names),
                    "refines": bool(each),
                    "reason": each.reason,
                    "witness": each.witness and [reward.to_json() for reward in each.witness],
                }
                for each in (self.refines(*pair), self.refines(*pair[::-1]))
            ]
        return answer

    def summary(self) -> Document:
        return summarise(self)

    def explain(self) -> Derivation:
        return explain_lattice(self)


def _arrange(setting: Setting) -> Lattice:
    found = Lattice(setting)
    found.verdict  # noqa: B018 (a case of the parameters must make its tests while they are recorded)
    return found


def lattice(
    model: Model, objects: Iterable[ObjectLike] | None = None, policy: PolicyLike = "uniform"
) -> Lattice:
    """Return the order of some objects, or of all the built-in ones. `policy` is the π of Q^π, V^π and A^π.

    >>> from exactirl.mdp.examples import example
    >>> lattice(example("detour"), ["order", "mce", "boltzmann"]).edges
    [('mce', 'order')]
    """
    if objects is None:
        objects = [*OBJECTS, *[ALL_DYNAMICS] * (isinstance(model, Model) and placeable(model))]
    objects = [objects] if isinstance(objects, str | RewardObject) else objects
    objects = [ALL_DYNAMICS if str(each).lower() == ALL_DYNAMICS.name else each for each in objects]
    return Setting.of(model, objects, policy).answer(_arrange)

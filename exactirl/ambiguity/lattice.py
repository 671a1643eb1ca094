"""The order of reward objects by ambiguity, computed for one model (section 3.1 and Figure 5)."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import TYPE_CHECKING, Any, NamedTuple

from exactirl import progress
from exactirl.ambiguity.classes import RewardClass
from exactirl.ambiguity.objects import ALL_DYNAMICS, OBJECTS, ObjectLike, RewardObject
from exactirl.ambiguity.partitions import Affine, OptimalValues, Partition
from exactirl.ambiguity.refinement import Refinement, placeable, refinement
from exactirl.ambiguity.settings import Setting
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Result
from exactirl.errors import UnknownName
from exactirl.mdp.model import Model, PolicyLike
from exactirl.rewards.spaces.named import trivial
from exactirl.rewards.spaces.views import counted

if TYPE_CHECKING:
    import networkx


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

    def refines(self, first: str, second: str) -> Refinement:
        """Say whether the first object determines the second, with the reason or a `witness` against."""
        if (names := (first, second)) not in self._known:
            progress.report(f"comparing {first} with {second}")
            self._known[names] = refinement(names, self._source(first)[1], self._source(second)[1])
        return self._known[names]

    @cached_property
    def _groups(self) -> list[list[str]]:
        nodes: list[list[str]] = []
        for name, (_, partition) in self._sources.items():
            size = partition.invariant.dimension
            alike = (node for node in nodes if self._sources[node[0]][1].invariant.dimension == size)
            if node := next(
                (n for n in alike if self.refines(name, n[0]) and self.refines(n[0], name)), None
            ):
                node.append(name)
            else:
                nodes.append([name])
        return nodes

    @cached_property
    def _order(self) -> set[tuple[str, str]]:
        """The pairs of nodes where the first is strictly finer. What transitivity settles is not computed."""
        names = sorted(
            (node[0] for node in self._groups), key=lambda n: self._sources[n][1].invariant.dimension
        )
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
        return sorted(self._groups, key=lambda node: sum(coarser == node[0] for _, coarser in self._order))

    @cached_property
    def edges(self) -> list[tuple[str, str]]:
        names, order = [node[0] for node in self.nodes], self._order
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
    def _classes(self) -> dict[str, RewardClass]:
        return {node[0]: self._generic(node[0]) for node in self.nodes}

    def meet(self, first: str, second: str) -> Meet:
        """Return the coarsest partition that refines both: what the two objects show together."""
        first, second = self.node(first)[0], self.node(second)[0]
        order = self._order | {(name, name) for name in self._classes}
        lower = [name for name in self._classes if {(name, first), (name, second)} <= order]
        below = [a for a in lower if not any((a, b) in self._order for b in lower)]
        if below in ([first], [second]):
            return Meet(below[0], self._classes[below[0]].bounds[0], below)
        both = self._generic(first, second)
        # Translates of one subspace equal a finer partition of their kind and dimension.
        flat = both.linear or (
            {type(partition) for partition in both.partitions} == {Affine, OptimalValues}
            and both.outer <= trivial(self.setting.models[0], everywhere=True)
        )
        sizes = {name: self._classes[name].lines.dimension for name in below} if flat else {}
        equal = (name for name, size in sizes.items() if size == both.bounds[0])
        return Meet(next(equal, None), both.bounds[0], below)

    @cached_property
    def graph(self) -> "networkx.DiGraph":
        """The Hasse diagram. Nodes have `objects`, `shape` and `dimension`; edges have `reason`."""
        import networkx

        graph = networkx.DiGraph()
        for node, generic in zip(self.nodes, self._classes.values(), strict=True):
            graph.add_node(node[0], objects=list(node), shape=generic.shape, dimension=generic.bounds[0])
        graph.add_edges_from((*edge, {"reason": self.refines(*edge).reason}) for edge in self.edges)
        return graph

    def graphml(self) -> str:
        """Return the diagram as GraphML, with a node's objects on one line each."""
        import networkx

        graph = self.graph.copy()
        for _, data in graph.nodes(data=True):
            data["objects"] = "\n".join(data["objects"])
        return "\n".join(networkx.generate_graphml(graph)) + "\n"

    def dot(self) -> str:
        """Return the diagram in Graphviz's language."""

        def text(*lines: str) -> str:
            return '"' + "\\n".join(line.replace("\\", "\\\\").replace('"', '\\"') for line in lines) + '"'

        nodes = (f"  {text(node[0])} [label={text(*node)}];\n" for node in self.nodes)
        edges = (f"  {text(finer)} -> {text(coarser)};\n" for finer, coarser in self.edges)
        return "".join(["digraph ambiguity {\n  node [shape=box];\n", *nodes, *edges, "}\n"])

    @cached_property
    def verdict(self) -> dict[str, Any]:
        dimensions = {name: each.bounds[0] for name, each in self._classes.items()}
        return {"nodes": self.nodes, "edges": list(map(list, self.edges)), "dimensions": dimensions}

    @property
    def headline(self) -> str:
        merged = "; ".join(" = ".join(node) for node in self.nodes if len(node) > 1)
        return f"{counted(len(self.nodes), 'partition')} and {counted(len(self.edges), 'edge')}: {merged}"

    def _pair(self) -> tuple[str, str] | None:
        """The two objects, if just two were asked about."""
        names = list(self._sources)
        return (names[0], names[1]) if len(names) == 2 else None

    def to_json(self) -> dict[str, Any]:
        answer = dict(self.verdict)
        if pair := self._pair():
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
        numbers = {node[0]: number for number, node in enumerate(self.nodes, 1)}
        rows = (
            (
                numbers[node[0]] if name == node[0] else "",
                name,
                *(self._row(node[0], numbers) if name == node[0] else ("", "", "")),
            )
            for node in self.nodes
            for name in node
        )
        header = ["node", "objects", "generic class", "dimension", "refines"]
        blocks: list[Any] = [Table(header, rows), self.setting.models[0].reachable.note() and _UNREACHABLE]
        if pair := self._pair():
            blocks += (*self.refines(*pair).summary().blocks, *self.refines(*pair[::-1]).summary().blocks)
            blocks.append(Paragraph(f"Together they leave dimension {self.meet(*pair).dimension:,}."))
        return Document("Reward objects, from the least ambiguous", blocks)

    def _row(self, name: str, numbers: dict[str, int]) -> tuple[Any, ...]:
        generic = self._classes[name]
        return (
            generic.shape,
            generic.bounds[0],
            ", ".join(str(numbers[b]) for a, b in self.edges if a == name),
        )

    def explain(self) -> Derivation:
        proof = Derivation("The order of the reward objects")
        proof.section("What can be added to a reward")
        for each, partition in self._sources.values():
            size = f"That leaves dimension {partition.invariant.dimension:,}."
            proof.step(f"{each.name}. {each.reason} {size}", reference=each.reference)
        if len(self.nodes) < len(self._sources):
            proof.section("Equal partitions")
        for first, *others in self.nodes:
            for other in others:
                reasons = dict.fromkeys(self.refines(*pair).reason for pair in permutations((first, other)))
                proof.step(f"{first} and {other} refine each other. {' '.join(reasons)}")
        if self.edges:
            proof.section("Edges")
        for finer, coarser in self.edges:
            proof.step(
                f"{finer} refines {coarser}. {self.refines(finer, coarser).reason}",
                *self.refines(coarser, finer).summary().blocks,
            )
        apart = [pair for pair in permutations(self._classes, 2) if not {pair, pair[::-1]} & self._order]
        if apart:
            proof.section("Objects that cannot be compared")
            for pair in (shown := few(apart)):
                proof.step("{} against {}.".format(*pair), *self.refines(*pair).summary().blocks)
            if len(apart) > len(shown):
                proof.say(f"… and likewise for {len(apart) - len(shown):,} more pairs (--all shows them).")
        return proof


_UNREACHABLE = Paragraph(
    "Some states are unreachable: a policy is observed there, but J, ORD and OPT ignore them."
)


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
    elif not isinstance(objects, str | RewardObject):
        objects = [ALL_DYNAMICS if each == ALL_DYNAMICS.name else each for each in objects]
    return Setting.of(model, objects, policy).answer(_arrange)

"""The lattice for people and for graph tools: its table, its derivation, DOT and GraphML."""

from itertools import permutations
from typing import Any

lazy import networkx

from exactirl.ambiguity.lattice import Lattice
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Document, Paragraph, Table

_UNREACHABLE = "Some states are unreachable: a policy is observed there, but J, ORD and OPT ignore them."


def summarise(found: Lattice) -> Document:
    numbers, rows = {node[0]: number for number, node in enumerate(found.nodes, 1)}, list[Any]()
    for first, *others in found.nodes:
        generic, coarser = found.classes[first], (str(numbers[b]) for a, b in found.edges if a == first)
        rows.append((numbers[first], first, generic.shape, generic.bounds[0], ", ".join(coarser)))
        rows += (("", name, "", "", "") for name in others)
    header = ["node", "objects", "generic class", "dimension", "refines"]
    blocks: list[Any] = [Table(header, iter(rows))]
    if found.setting.models[0].reachable.left_out:
        blocks.append(Paragraph(_UNREACHABLE))
    if pair := found.pair:
        blocks += (*found.refines(*pair).summary().blocks, *found.refines(*pair[::-1]).summary().blocks)
        blocks.append(Paragraph(f"Together they leave dimension {found.meet(*pair).dimension:,}."))
    return Document("Reward objects, from the least ambiguous", blocks)


def explain_lattice(found: Lattice) -> Derivation:
    proof = Derivation("The order of the reward objects")
    proof.section("What can be added to a reward")
    for each, partition in found.setting.sources:
        size = f"That leaves dimension {partition.invariant.dimension:,}."
        proof.step(f"{each.name}. {each.reason} {size}", reference=each.reference)
    if len(found.nodes) < len(found.setting.sources):
        proof.section("Equal partitions")
    for first, *others in found.nodes:
        for other in others:
            reasons = dict.fromkeys(found.refines(*pair).reason for pair in permutations((first, other)))
            proof.step(f"{first} and {other} refine each other. {' '.join(reasons)}")
    if found.edges:
        proof.section("Edges")
    for finer, coarser in found.edges:
        proof.step(
            f"{finer} refines {coarser}. {found.refines(finer, coarser).reason}",
            *found.refines(coarser, finer).summary().blocks,
        )
    apart = [pair for pair in permutations(found.classes, 2) if not {pair, pair[::-1]} & found.order]
    if apart:
        proof.section("Objects that cannot be compared")
        for pair in (shown := few(apart)):
            proof.step("{} against {}.".format(*pair), *found.refines(*pair).summary().blocks)
        if len(apart) > len(shown):
            proof.say(f"… and likewise for {len(apart) - len(shown):,} more pairs (--all shows them).")
    return proof


def graphml(found: Lattice) -> str:
    graph = found.graph.copy()
    for _, data in graph.nodes(data=True):
        data["objects"] = "\n".join(data["objects"])
    return "\n".join(networkx.generate_graphml(graph)) + "\n"


def dot(found: Lattice) -> str:
    def text(*lines: str) -> str:
        return '"' + "\\n".join(line.replace("\\", "\\\\").replace('"', '\\"') for line in lines) + '"'

    nodes = (f"  {text(node[0])} [label={text(*node)}];\n" for node in found.nodes)
    edges = (f"  {text(finer)} -> {text(coarser)};\n" for finer, coarser in found.edges)
    return "".join(["digraph ambiguity {\n  node [shape=box];\n", *nodes, *edges, "}\n"])

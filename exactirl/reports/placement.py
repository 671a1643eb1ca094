"""Where the nodes of a diagram go: on the cells of a grid, or in layers."""

from collections.abc import Sequence
from itertools import combinations, pairwise, product
from math import ceil, sqrt
from typing import Any

import numpy as np

from exactirl.algebra.vectors import Floats

_SWEEPS = 40
_CROSSING, _GRAZING, _FORBIDDEN = 5, 40, 1e6


def _grazes(edge: Any, seen: Any) -> Any:
    """Tell whether an edge runs through a point. `seen` is conj(edge) times the way from its start there."""
    square = edge.real**2 + edge.imag**2
    return (seen.real > 0) & (seen.real < square) & (seen.imag**2 < 0.15 * square)


def on_grid(count: int, edges: Sequence[tuple[int, int]], leftmost: int) -> Floats:
    """Give each node a cell, with short edges that seldom cross and run through no node.

    It is seeded annealing, in which each node in turn weighs all cells at once. Points are complex numbers,
    so conj(u)·v holds the dot and the cross product of u and v.
    """
    rows = ceil(sqrt(count * 1.6))
    cells = np.array([complex(*cell) for cell in product(range(2 * rows), range(rows))])
    links = np.unique(np.sort(edges), axis=0)
    random = np.random.default_rng(0)
    places = random.permutation(cells)[:count]
    owns = [(links == node).any(axis=1) for node in range(count)]
    near = [links[own].sum(axis=1) - node for node, own in enumerate(owns)]
    far = [links[~own].T for own in owns]

    def costs(node: int) -> Floats:
        ends, (starts, stops), others = places[near[node]], far[node], np.arange(count) != node
        # Every node as seen from the new edges, and every cell and neighbour as seen from the old ones.
        new, old = cells - ends[:, None], places[stops, None] - places[starts, None]
        nodes = new.conjugate() * (places[:, None, None] - ends[:, None])
        here, there = (old.conjugate() * (points - places[starts, None]) for points in (cells, ends))
        sides = np.sign(nodes.imag).astype(np.int8)
        apart = np.sign(there.imag).astype(np.int8)[:, :, None] * np.sign(here.imag).astype(np.int8)[:, None]
        crossing = ((sides[starts] * sides[stops] < 0) & (apart < 0)).sum((0, 1))
        grazing = _grazes(new, nodes)[others].sum((0, 1)) + _grazes(old, here).sum(axis=0)
        length = ((new.real**2 + 1.15 * new.imag**2) ** 0.75).sum(axis=0)
        taken = (cells == places[others, None]).any(axis=0)
        pull = 0.05 * abs(cells - places.mean())
        if node == leftmost:
            pull = pull + 0.3 * (cells.real > places[others, None].real).sum(axis=0)
        return _CROSSING * crossing + _GRAZING * grazing + length + _FORBIDDEN * taken + pull

    for heat in np.geomspace(4, 0.05, max(_SWEEPS, 1200 // count)):
        for node in range(count):
            places[node] = cells[np.argmin(costs(node) - heat * random.gumbel(size=len(cells)))]
    if places[leftmost].real > places.real.mean():
        places = -places.conjugate()
    places -= places[leftmost]
    return np.column_stack([places.real, places.imag])


def isotonic(values: np.ndarray) -> np.ndarray:
    """Return the nearest sequence that never falls. Importing SciPy's takes longer than a picture does.

    Each entry is the greatest, over the runs' starts, of the least mean of a run that holds it.

    >>> isotonic(np.array([1, 4, 2, 6])).tolist()
    [1.0, 3.0, 3.0, 6.0]
    """
    sums, places = values.cumsum(), np.arange(len(values))
    lengths = places - places[:, None] + 1
    means = (sums - (sums - values)[:, None]) / lengths.clip(1)
    least = np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
    return least.max(axis=0, where=lengths > 0, initial=-np.inf)


def in_layers(
    widths: dict[Any, float], edges: Sequence[tuple[Any, Any]], gap: float
) -> dict[Any, tuple[float, int]]:
    """Return the middle and the layer of each node of an order; `widths` lists lower nodes first.

    An edge that skips layers gets a node (edge, layer) of no width in each of them.
    """
    depth: dict[Any, int] = {}
    for node in widths:
        depth[node] = max((depth[a] + 1 for a, b in edges if b == node), default=0)
    links = []
    for a, b in edges:
        bends = {((a, b), level): level for level in range(depth[a] + 1, depth[b])}
        links += list(pairwise([a, *bends, b]))
        depth |= bends
    layers = [[node for node in depth if depth[node] == level] for level in range(max(depth.values()) + 1)]
    near = {node: [a if b == node else b for a, b in links if node in (a, b)] or [node] for node in depth}
    alongside = [(e, f) for e, f in combinations(links, 2) if depth[e[0]] == depth[f[0]]]

    def settled(random: np.random.Generator) -> dict[Any, float]:
        x = dict(zip(depth, random.normal(0, 1000, len(depth)).tolist(), strict=True))
        for sweep in range(24):
            for layer in layers[:: (-1) ** sweep]:
                wish = {node: sum(x[other] for other in near[node]) / len(near[node]) for node in layer}
                row = sorted(layer, key=wish.__getitem__)
                room = np.array([widths.get(node, 0) + gap for node in row])
                packed = room.cumsum() - room / 2
                shifts = isotonic([wish[node] for node in row] - packed)
                x |= dict(zip(row, (packed + shifts).tolist(), strict=True))
        return x

    def clutter(x: dict[Any, float]) -> tuple[int, float]:
        crossings = sum((x[a] - x[c]) * (x[b] - x[d]) < 0 for (a, b), (c, d) in alongside)
        return crossings, sum(abs(x[a] - x[b]) for a, b in links)

    best = min((settled(np.random.default_rng(seed)) for seed in range(12)), key=clutter)
    return {node: (best[node] - best[layers[0][0]], depth[node]) for node in depth}

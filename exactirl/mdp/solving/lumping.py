"""Merge states that behave alike (a bisimulation quotient), so that ties among them need no solve."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices, numbered, starts_of
from exactirl.algebra.numbers.rationals import magnitude
from exactirl.algebra.vectors import Vector
from exactirl.mdp.process import Process

_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Quotient:
    """A process with the same optimal values. `state` and `choice` map the original's into it."""

    process: Process
    expected: Vector
    state: Indices
    choice: Indices


def clusters(near: Vector, grain: fmpq, gap: fmpq) -> Indices:
    """Number the runs of entries that may lie within `gap` of their neighbours, reading them to `grain`."""
    bits = max(-magnitude(grain), 0)
    values, width = near.floored(bits).tops, 2 + int((gap * 2**bits).ceil())
    if np.abs(values).max() < 1 << 62:
        values = values.astype(np.int64)
    order = values.argsort()
    blocks = np.empty(len(values), dtype=np.int64)
    blocks[order] = np.concatenate([[0], np.cumsum(np.diff(values[order]) > width)])
    return blocks


def lump(process: Process, expected: Vector, blocks: Indices) -> Quotient:
    """Split guessed blocks of states until they are a bisimulation, checked exactly, and merge them.

    In a bisimulation the states of a block offer the same set of (reward, distribution over blocks).
    """
    if len(expected) == process.size == blocks.max() + 1:
        return Quotient(process, expected, np.arange(process.size), np.arange(process.size))
    rewards = expected.classes()
    for attempt in range(_ROUNDS + 1):
        if attempt == _ROUNDS:
            blocks = np.arange(process.size)
        count = int(blocks.max()) + 1
        merged = process.shaping.relabelled(blocks, count)
        rows = _segments(merged.columns * len(merged.columns) + merged.entries.classes(), merged.starts)
        kinds = np.unique(rows * len(rows) + rewards, return_inverse=True)[1]
        offers = np.unique(process.owner * len(rows) + kinds)
        menus = _segments(
            offers % len(rows), np.searchsorted(offers, np.arange(process.size + 1) * len(rows))
        )
        split = np.unique(blocks * process.size + menus, return_inverse=True)[1]
        if split.max() + 1 == count:
            break
        blocks = split
    _, chosen, choice = np.unique(
        blocks[process.owner] * len(rows) + kinds, return_index=True, return_inverse=True
    )
    starts = starts_of(np.bincount(blocks[process.owner[chosen]]))
    return Quotient(Process(starts, merged.take(chosen), process.discount), expected[chosen], blocks, choice)


def _segments(codes: Indices, starts: Indices) -> Indices:
    """Number the segments of an array so that equal ones get equal numbers."""
    data = codes.tobytes()
    return numbered([data[start:end] for start, end in pairwise((starts * codes.itemsize).tolist())])

"""A model from one of Cassandra's .mdp and .pomdp files.

Wildcards, rows, matrices, `uniform`, `identity`, `reset` and every form of `start` are read, and the last
entry wins. So are common departures from the grammar: `values: rewards`, no `discount`, four indices after
`R:` in an MDP, and several states after `start:`. In a POMDP, R(s, a, s′) = Σₒ O(o | a, s′)·R(a, s, s′, o).
"""

from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.formats.cassandra_syntax import ParsedFile
from exactirl.formats.listings import UNDERLYING
from exactirl.formats.patterns import ANY
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, assemble
from exactirl.mdp.reward import Reward


def read_cassandra(text: str, discount: Any) -> Model:
    """Read an MDP, or the MDP that underlies a POMDP."""
    file = ParsedFile(text)
    states, actions = file.names["states"], file.names["actions"]
    layout, reader = Layout(states, (actions,) * len(states)), file.reader
    cells, chances = file.table("T").support()
    transitions = Matrix.at(_choices(cells, layout), cells[:, 2], chances, (layout.size, len(states)))
    if file.observed:
        reader.remark(UNDERLYING)
    if file.costs:
        reader.remark("The file gives costs; the reward is their negative.")
    rewards = {"reward": _reward(file, layout) * (-1 if file.costs else 1)}
    discount = file.discount if discount is None else discount
    return assemble(layout, transitions, discount, file.initial, reader, rewards=rewards)


def _choices(cells: Indices, layout: Layout) -> Indices:
    return layout.offsets[cells[:, 1]] + cells[:, 0]


def _reward(file: ParsedFile, layout: Layout) -> Reward:
    """Split R into a part by choice, a part by next state, and the triples where those two do not add up."""
    table, size = file.table("R"), len(layout.states)
    index, wild = table.index, table.index == ANY

    def where(count: int, *columns: Any) -> Vector:
        return table.at(np.stack([np.broadcast_to(column, count) for column in columns], axis=1))

    choices = np.arange(layout.size)
    on_choice = where(layout.size, choices - layout.offsets[layout.state_of], layout.state_of, ANY, ANY)
    on_arrival = where(size, ANY, ANY, np.arange(size), ANY) - where(size, ANY, ANY, ANY, ANY)
    any_choice, any_outcome = wild[:, :2].all(axis=1), wild[:, 2:].all(axis=1)
    arriving = any_choice & wild[:, 3] & ~any_outcome
    leaving, arrivals = index[any_outcome & ~any_choice, :2], index[arriving, 2]
    require_room(transitions=len(leaving) * len(arrivals), noun="reward entries")
    crossings = np.column_stack([leaving.repeat(len(arrivals), axis=0), np.tile(arrivals, len(leaving))])
    triples = table.covered(np.concatenate([index[~any_outcome & ~arriving, :3], crossings]))
    if wild[:, 3].all():
        paid = where(len(triples), *triples.T, ANY)
    else:
        seen = file.observations()
        rows = triples[:, 0] * size + triples[:, 2]
        require_room(transitions=int(np.diff(seen.starts)[rows].sum()), noun="reward entries")
        seen = seen.take(rows)
        paid = (where(len(seen.columns), *triples[seen.rows].T, seen.columns) * seen.entries).sums(
            seen.starts
        )
    rows, columns = _choices(triples, layout), triples[:, 2]
    extra = Matrix.at(rows, columns, paid - on_choice[rows] - on_arrival[columns], (layout.size, size))
    return Reward(layout, on_choice, on_arrival, extra)

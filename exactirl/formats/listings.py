"""What the formats that list transitions one by one have in common."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices, starts_of
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector, objects
from exactirl.errors import InputError, listed, quoted
from exactirl.formats.slices import Slices
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, assemble
from exactirl.mdp.reading.distributions import require_nonnegative
from exactirl.mdp.reading.entries import layout_of, numerals
from exactirl.mdp.reading.numbers import Place, Reader
from exactirl.mdp.reward import Reward

UNDERLYING = "The file is a POMDP; this is its underlying MDP, in which the state is observed."
INTERVALS = "probabilities given as intervals describe a set of MDPs, not one"


def read_count(text: str, noun: str) -> int:
    """Read a count that a header claims, and refuse one past the limits."""
    if not (text.isascii() and text.isdigit()):
        raise InputError(f"expected the number of {noun}, but found {quoted(text)}")
    count = int(text.lstrip("0")[:30] or 0)
    require_room(count if noun == "states" else 0, count, noun)
    return count


def require_count(claimed: int | None, found: int, noun: str) -> None:
    if claimed not in (None, found):
        raise InputError(f"the header promises {claimed:,} {noun}, but there are {found:,}")


def read_indices(words: Slices, bound: int, noun: str) -> Indices:
    """Read whole numbers below `bound`."""
    indices = words.wholes()
    for wrong in np.flatnonzero((indices < 0) | (indices >= bound))[:1]:
        raise InputError(
            f"{words.line(wrong)}: expected {noun} below {bound:,}, but found {quoted(words[wrong])}"
        )
    return indices


def read_numbers(words: Slices, reader: Reader) -> Vector:
    return reader.numbers(words.column(), words.line)


def require_once(keys: Indices, place: Place) -> None:
    """Refuse two entries for the same thing."""
    if np.diff(np.sort(keys)).all():
        return
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    for again in np.flatnonzero(first[group] != np.arange(len(keys)))[:1].tolist():
        raise InputError(f"{place(again)} repeats the entry of {place(first[group[again]])}")


def distinct_names(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Name things by their labels, and by their position where a label is missing or repeated.

    >>> distinct_names(("go", "", "stay", "go"))
    ('go#0', '1', 'stay', 'go#3')
    """
    counts = Counter(labels)
    names = tuple(
        str(k) if not label else label if counts[label] == 1 else f"{label}#{k}"
        for k, label in enumerate(labels)
    )
    return names if len(set(names)) == len(names) else tuple(f"{label}#{k}" for k, label in enumerate(labels))


def starting_in(states: Sequence[int] | Indices, size: int) -> Vector:
    """Return the uniform distribution on a set of states."""
    chosen = np.unique(states)
    return Vector.full(len(chosen), 1).placed(chosen, size) / len(chosen)


def merged(
    layout: Layout,
    choices: Indices,
    arrivals: Indices,
    chances: Vector,
    paid: Mapping[str, Vector],
    place: Place,
) -> tuple[Matrix, dict[str, Reward]]:
    """Return the transitions and the rewards of a list in which a transition may come more than once.

    The reward of repeats is the weighted mean, which keeps expected returns.
    """
    shape = layout.size, len(layout.states)
    transitions = summed(choices, arrivals, chances, shape, place)
    keys = choices * shape[1] + arrivals
    if paid and not np.diff(np.sort(keys)).all():
        _, group, repeats = np.unique(keys, return_inverse=True, return_counts=True)
        totals = transitions.lookup(choices, arrivals)
        # Where every repeat has probability 0, they count alike.
        impossible = Vector.integers(~totals.nonzero())
        weights = ((chances + impossible) / (totals + impossible * Vector.integers(repeats[group]))).reduced()
        paid = {name: values * weights for name, values in paid.items()}
    return transitions, {
        name: Reward.of(layout, on_triple=Matrix.at(choices, arrivals, values, shape))
        for name, values in paid.items()
    }


@dataclass(frozen=True)
class Explicit:
    """A model as model checkers list it. State s has `counts[s]` choices, whose `labels` follow in order."""

    counts: Indices
    labels: list[str]
    transitions: Matrix
    starts: Sequence[int] | Indices
    rewards: Mapping[str, tuple[Vector, Vector, Matrix]]
    """What each reward pays by state, by choice and by transition."""

    def model(self, discount: Any, reader: Reader) -> Model:
        """A state with no choice is terminal. If it pays, it gets the loop that PRISM would give it."""
        size, stuck, pays = len(self.counts), self.counts == 0, np.zeros(len(self.counts), dtype=bool)
        for on_state, _, _ in self.rewards.values():
            pays |= on_state.nonzero()
        loops = np.flatnonzero(stuck & pays)
        for states, what in (
            (np.flatnonzero(stuck & ~pays), "are terminal"),
            (loops, "loop, since they pay"),
        ):
            if len(states):
                reader.remark(f"States with no choice {what}: {listed(states.tolist(), 6)}.")
        if len(set(self.starts)) > 1:
            reader.remark(f"Each of the {len(set(self.starts)):,} initial states is taken to be as likely.")
        before = starts_of(self.counts)[loops]
        labels = np.insert(objects(self.labels), before, "loop").tolist()
        order = np.insert(np.arange(len(self.labels)), before, len(self.labels) + np.arange(len(loops)))
        layout = layout_of(numerals(size), self.counts + (stuck & pays), labels, distinct_names)
        rewards = {
            name: Reward.of(
                layout,
                on_state[layout.state_of] + Vector.joined([on_choice, Vector.zeros(len(loops))])[order],
                on_triple=Matrix.stacked([on_triple, Matrix.zeros(len(loops), size)]).take(order),
            )
            for name, (on_state, on_choice, on_triple) in self.rewards.items()
        }
        transitions = Matrix.stacked([self.transitions, Matrix.selecting(loops, size)]).take(order)
        initial = starting_in(self.starts if len(self.starts) else [0], size) if size else None
        return assemble(layout, transitions, discount, initial, reader, rewards=rewards)


def reward_names(labels: Sequence[str]) -> tuple[str, ...]:
    """Name a model checker's rewards, which may have no label."""
    return distinct_names(tuple(label or "reward" for label in labels))


def summed(
    choices: Indices, arrivals: Indices, chances: Vector, shape: tuple[int, int], place: Place
) -> Matrix:
    """Return the matrix of a list of transitions, in which repeats add up."""
    require_room(transitions=len(choices))
    require_nonnegative(chances, lambda index: f"{place(index)}: the probability")
    return Matrix.at(choices, arrivals, chances, shape)

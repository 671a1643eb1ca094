"""Built-in models: the paper's two in appendix B.2, a frozen lake, gridworlds and random models."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Number
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, located, quoted
from exactirl.mdp.layout import Layout
from exactirl.mdp.limits import require_room
from exactirl.mdp.model import Model, assemble
from exactirl.mdp.reading.entries import numerals
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reading.structure import model_from_data
from exactirl.mdp.reward import Reward

MOVES = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
_STEPS = np.array(list(MOVES.values()))


def _count(name: str, value: Any, least: int = 1) -> int:
    with located(name):
        number = Reader().number(value)
        if number.denominator != 1 or number < least:
            raise InputError(f"{quoted(value)} is not a whole number from {least} up")
    return int(number.numerator)


def _grid(height: int, width: int, ends: Sequence[int], slip: Number, discount: Number) -> Model:
    """A move goes to each side with probability slip/2, and a wall leaves the agent where it is."""
    with located("slip"):
        if not 0 <= (sideways := Reader().number(slip)) <= 1:
            raise InputError(f"{quoted(slip)} is not a probability")
    size, moves = height * width, tuple(MOVES)
    layout = Layout(numerals(size), tuple(() if cell in ends else moves for cell in range(size)))
    choices = np.arange(layout.size).repeat(3)
    turns = np.tile([-1, 0, 1], layout.size)
    steps, (row, column) = _STEPS[(choices + turns) % 4], np.divmod(layout.state_of[choices], width)
    arrivals = (row + steps[:, 0]).clip(0, height - 1) * width + (column + steps[:, 1]).clip(0, width - 1)
    chances = Vector.of([sideways / 2, 1 - sideways, sideways / 2])[turns + 1]
    transitions = Matrix.at(choices, arrivals, chances, (layout.size, size))
    return assemble(
        layout, transitions, discount, Vector.sparse(size, {0: 1}), Reader(), grid=(height, width)
    )


def _nearness(model: Model) -> Vector:
    """Return minus the number of steps from each cell to the last; 0 at terminal cells."""
    height, width = model.grid or (0, 0)
    row, column = np.divmod(np.arange(height * width), width)
    return Vector.integers((row + column + 2 - height - width) * (model.layout.position >= 0))


def frozenlake(slip: Number = "2/3", discount: Number = "9/10") -> Model:
    """The 4 × 4 frozen lake: reach cell 15 without falling into 5, 7, 11 or 12.

    `goal` pays 1 on arrival. `shaped` is twice that, shaped by nearness to the goal. `careless` is shaped by
    a potential that is not 0 at the holes, and `hurried` adds a cost to every step.
    """
    model = _grid(4, 4, (5, 7, 11, 12, 15), slip, discount)
    goal = Reward.of(model.layout, on_arrival=Vector.sparse(16, {15: 1}))
    everywhere = Vector.integers(np.add(*np.divmod(np.arange(16), 4)) - 6) / 10
    return model.with_rewards(
        goal=goal,
        shaped=2 * goal + Reward.shaping(model.layout, _nearness(model) / 10, model.gamma),
        careless=goal + Reward.shaping(model.layout, everywhere, model.gamma),
        hurried=goal - fmpq(1, 10),
    )


def gridworld(
    size: int = 5, width: int | None = None, slip: Number = "1/5", seed: int = 0, discount: Number = "19/20"
) -> Model:
    """A slippery grid of `size` rows and `width` columns, from the first cell to the last.

    `goal` pays 1 on arrival. `shaped` is twice that, shaped by nearness. `terrain` adds a seeded cost to
    every cell, which breaks the ties.
    """
    height = _count("size", size)
    width = height if width is None else _count("width", width)
    require_room(height * width, 12 * height * width)
    model = _grid(height, width, (last := height * width - 1,), slip, discount)
    goal = Reward.of(model.layout, on_arrival=Vector.sparse(last + 1, {last: 1}))
    costs = np.random.default_rng(_count("seed", seed, 0)).integers(1, 100, last + 1)
    return model.with_rewards(
        goal=goal,
        shaped=2 * goal + Reward.shaping(model.layout, _nearness(model) / 10, model.gamma),
        terrain=goal - Reward.of(model.layout, on_arrival=Vector.integers(costs) / 1000),
    )


def random_model(
    states: int = 5, actions: int = 2, successors: int = 3, seed: int = 0, discount: Number = "9/10"
) -> Model:
    """A seeded random model with the rewards `first` and `second`, and `shaped`, which orders as `first`."""
    size, width, fan = _count("states", states), _count("actions", actions), _count("successors", successors)
    require_room(size, size * width * fan)
    random = np.random.default_rng(_count("seed", seed, 0))
    layout = Layout(numerals(size), (tuple(f"a{action}" for action in range(width)),) * size)
    choices, weights = np.arange(layout.size).repeat(fan), random.integers(1, 10, (layout.size, fan))
    chances = Vector.integers(weights.ravel()) / Vector.integers(weights.sum(axis=1))[choices]
    transitions = Matrix.at(choices, random.integers(0, size, len(choices)), chances, (layout.size, size))
    model = assemble(layout, transitions, discount, None, Reader())

    def draw(count: int) -> Vector:
        return Vector.integers(random.integers(-9, 10, count))

    first, second = Reward.of(layout, draw(layout.size)), Reward.of(layout, draw(layout.size))
    shaped = 3 * first + Reward.shaping(layout, draw(size), model.gamma)
    return model.with_rewards(first=first, second=second, shaped=shaped)


def _torus(size: int, spread: Sequence[int], discount: Number) -> Model:
    side = _count("size", size, 3)
    require_room(side * side, 36 * side * side)
    layout = Layout(numerals(side * side), (tuple(MOVES),) * (side * side))

    def matrix(choices: Indices, offsets: Indices, entries: Vector) -> Matrix:
        cells = (np.stack(np.divmod(layout.state_of[choices], side), axis=1) + offsets) % side
        return Matrix.at(choices, cells @ [side, 1], entries, (layout.size, side * side))

    choices = np.arange(layout.size).repeat(len(spread))
    offsets = _STEPS[choices % 4] + _STEPS[(choices + 1) % 4] * np.tile(spread, layout.size)[:, None]
    transitions = matrix(choices, offsets, Vector.full(len(choices), fmpq(1, len(spread))))
    around, choices = np.tile(np.arange(9), layout.size), np.arange(layout.size).repeat(9)
    schemas = {"R1": [-1, 0, 1, -1, 0, 1, -1, 0, 1], "R2": [-2, 0, 2, 1, 0, -1, -2, 0, 2]}
    offsets = np.stack(np.divmod(around, 3), axis=1) - 1
    rewards = {
        name: Reward.of(layout, on_triple=matrix(choices, offsets, Vector.of(schema)[around]))
        for name, schema in schemas.items()
    }
    return assemble(layout, transitions, discount, None, Reader(), rewards=rewards, grid=(side, side))


def slippery_torus(size: int = 3, discount: Number = "9/10") -> Model:
    """Appendix B.2's torus where a move may slip diagonally. `R1` and `R2` agree in expectation."""
    return _torus(size, (-1, 0, 1), discount)


def torus(size: int = 3, discount: Number = "9/10") -> Model:
    """Appendix B.2's torus with sure moves. The same `R1` and `R2` are now opposite."""
    return _torus(size, (0,), discount)


def detour(x: Number = 8, shaped_for: Number = "1/2", discount: Number = "1/2") -> Model:
    """Appendix B.2's three states. `R2` moves x between two steps, which is harmless at one discount only."""
    amount, gamma = Reader().number(x), Reader().number(shaped_for)
    onward = {"detour": {"s2": 1}, "direct": {"s2": 1}}
    return model_from_data(
        {
            "discount": discount,
            "initial": "s0",
            "transitions": {"s0": {"detour": {"s1": 1}, "direct": {"s2": 1}}, "s1": onward, "s2": onward},
            "rewards": {
                "R1": {"s0": {"detour": {"s1": 1}}},
                "R2": {
                    "s0": {"detour": {"s1": 1 + gamma * amount}},
                    "s1": {a: {"s2": -amount} for a in onward},
                },
            },
        }
    )


EXAMPLES: dict[str, Callable[..., Model]] = {
    "frozenlake": frozenlake,
    "gridworld": gridworld,
    "random": random_model,
    "slippery-torus": slippery_torus,
    "torus": torus,
    "detour": detour,
}


def example(name: str, /, **options: Any) -> Model:
    """Return a built-in model.

    >>> example("gridworld", size=2, width=3)
    <Model: 6 states, 20 choices, rewards ['goal', 'shaped', 'terrain']>
    """
    if (make := EXAMPLES.get(name.lower().replace("_", "-"))) is None:
        raise UnknownName("example", name, EXAMPLES)
    known = inspect.signature(make).parameters
    for option in options.keys() - known:
        raise UnknownName("option", option, known)
    return make(**options)

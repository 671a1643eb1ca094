"""Seeded families of models with about a given number of states. Each has one reward."""

from dataclasses import replace

import numpy as np
from flint import fmpq

import exactirl
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.mdp.layout import Layout
from exactirl.mdp.model import assemble
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reward import Reward

DISCOUNT = "19/20"


def fresh(model):
    """The model without the work that earlier questions left on it."""
    return replace(model, transitions=replace(model.transitions))


def with_relatives(model):
    """Add `shaped`, which has the order of the model's reward, and `noisy`, which does not."""
    reward, layout = model.reward(), model.layout
    potential = Vector.integers(np.arange(len(model.states)) % 97 * (layout.position >= 0)) / 100
    noise = Vector.integers(np.arange(1, layout.size + 1) ** 2 % 101) / 10**4
    return model.with_rewards(
        shaped=reward * "3/7" + Reward.shaping(layout, potential, model.gamma),
        noisy=reward + Reward.of(layout, noise),
    )


def _example(name, reward, discount=DISCOUNT, **options):
    model = exactirl.example(name, discount=discount, **options)
    return replace(model, rewards={"reward": model.reward(reward)})


def _drawn(size, targets, actions=4, fan=3, greatest=9, paid=9, ending=False):
    """`targets(random, states)` draws a next state for each entry."""
    random, names = np.random.default_rng(size), tuple(f"a{k}" for k in range(actions))
    layout = Layout(tuple(map(str, range(size))), (names,) * (size - 1) + (() if ending else names,))
    choices, weights = (
        np.arange(layout.size).repeat(fan),
        random.integers(1, greatest + 1, (layout.size, fan)),
    )
    chances = Vector.integers(weights.ravel()) / Vector.integers(weights.sum(axis=1))[choices]
    transitions = Matrix.at(choices, targets(random, layout.state_of[choices]), chances, (layout.size, size))
    reward = Reward.of(layout, Vector.integers(random.integers(0, paid + 1, layout.size)) * fmpq(9, paid))
    return assemble(layout, transitions, DISCOUNT, None, Reader(), rewards={"reward": reward})


def _near(size, low=-5, high=5):
    return lambda random, states: (states + random.integers(low, high + 1, len(states))).clip(0, size - 1)


def _anywhere(size):
    return lambda random, states: random.integers(0, size, len(states))


def _shuffled(size, targets):
    """The same graph, with all states but the last numbered at random."""
    names = np.append(np.random.default_rng(size).permutation(size - 1), size - 1)
    return lambda random, states: names[targets(random, names.argsort()[states])]


def _side(size):
    return round(size**0.5)


FAMILIES = {
    "slippery grid": lambda n: _example("gridworld", "terrain", size=_side(n)),
    "symmetric grid": lambda n: _example("gridworld", "goal", size=_side(n)),
    "random": lambda n: _drawn(n, _anywhere(n), fan=5),
    "banded": lambda n: _drawn(n, _near(n)),
    "deterministic": lambda n: _drawn(n, _anywhere(n), fan=1),
    "acyclic": lambda n: _drawn(n, _near(n, 1, 20), ending=True),
    "acyclic, shuffled": lambda n: _drawn(n, _shuffled(n, _near(n, 1, 20)), ending=True),
    "acyclic, deterministic": lambda n: _drawn(n, _near(n, 1, 20), fan=1, ending=True),
    "dense": lambda n: _drawn(n, _anywhere(n), actions=2, fan=n),
    "many actions": lambda n: _drawn(n, _near(n), actions=50),
    "many ties": lambda n: _example("gridworld", "goal", size=_side(n), slip=0),
    "17 digits": lambda n: _drawn(n, _near(n), greatest=10**17, paid=10**17),
    "discount 0.9999": lambda n: _example("gridworld", "terrain", "9999/10000", size=_side(n)),
}

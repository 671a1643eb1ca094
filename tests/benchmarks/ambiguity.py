"""Dimension, membership and identifiability at about 1,000 states, and against dense bases where they fit."""

from flint import fmpq_mat

from exactirl import example, lattice, robustness
from exactirl.ambiguity.identifiability import ambiguity_of
from exactirl.rewards.spaces.named import subspace
from tests.benchmarks.timing import seconds, show


def grids(size):
    return example("gridworld", size=size), example("gridworld", size=size, slip="1/3"), "goal"


def randoms(states):
    return *(example("random", states=states, actions=4, seed=seed) for seed in (0, 1)), "first"


def questions(first, second, name):
    reward = first.reward(name)
    return {
        "dimension": lambda: ambiguity_of(first, "boltzmann"),
        "a member": lambda: 3 * reward in ambiguity_of(first, "order", reward="shaped"),
        "no member": lambda: reward in subspace(first, "shaping + redistribution"),
        "two environments": lambda: ambiguity_of([first, second], "boltzmann"),
        "two, state-action": lambda: ambiguity_of([first, second], "boltzmann", "state-action"),
        "two discounts": lambda: ambiguity_of(first, "mce", "state-action", discounts=["1/2", "9/10"]),
        "transfer": lambda: ambiguity_of(first, "mce", "state-action", target=second),
        "lattice": lambda: lattice(first),
        "robustness, ε = 0.9": lambda: str(robustness(first, assumed_discount="1/2", epsilon="0.9")),
    }


def dense_basis(model):
    """A spanning set of shaping and redistribution, written over all triples."""
    layout, size = model.layout, len(model.states)
    basis = [*subspace(model, "shaping").basis.values(), *subspace(model, "redistribution").basis.values()]
    matrix = fmpq_mat(len(basis), layout.size * size)
    for row, reward in enumerate(basis):
        for choice, (paid, exceptions) in enumerate(
            zip(reward.on_choice, reward.on_triple.dicts(), strict=True)
        ):
            for state in range(size) if row < len(layout.live) else exceptions:
                matrix[row, choice * size + state] = (
                    paid + reward.on_arrival[state] + exceptions.get(state, 0)
                )
    return matrix


def main():
    large = {"grid, 1,024 states": grids(32), "random, 1,000 states": randoms(1000)}
    columns = [{name: seconds(call) for name, call in questions(*each).items()} for each in large.values()]
    show(["seconds", *large], [[name, *(column[name] for column in columns)] for name in columns[0]])
    rows = []
    for states in (4, 8, 16):
        model = randoms(states)[0]
        matrix = dense_basis(model)
        assert matrix.rank() == ambiguity_of(model, "boltzmann").dimension
        ours, dense = seconds(lambda model=model: ambiguity_of(model, "boltzmann")), seconds(matrix.rank)
        rows.append([states, ours, dense, dense / ours])
    show(["states", "dimension", "rank of the dense basis", "ratio"], rows)


if __name__ == "__main__":
    main()

"""The smallest environments that have a counterexample, and families of environments made from one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.algebra.vectors import Vector
from exactirl.errors import UnknownName
from exactirl.mdp.model import Model
from exactirl.mdp.reading.structure import model_from_data
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.symbolic.parametric import parametrise

UNIT = "(0, 1)"
VARIED = ("discount", "dynamics")


def _small(transitions: dict[str, Any], discount: str, ranges: dict[str, str]) -> Model:
    ranges = ({discount: UNIT} if discount.isidentifier() else {}) | ranges
    data = {"discount": discount, "initial": "s0", "transitions": transitions}
    return model_from_data(data | ({"parameters": ranges} if ranges else {}))


def bandit(actions: int, discount: str = "gamma", **ranges: str) -> Model:
    """One state with some actions."""
    return _small({"s0": {f"a{k}": {"s0": 1} for k in range(actions)}}, discount, ranges)


def two_states(discount: str = "gamma", slip: str | None = None) -> Model:
    """Stay in s0, or leave it for good; leaving fails with the probability named `slip`."""
    moves = {"stay": {"s0": 1}, "leave": {"s0": slip, "s1": f"1 - {slip}"} if slip else {"s1": 1}}
    absorbed = {action: {"s1": 1} for action in moves}
    return _small({"s0": moves, "s1": absorbed}, discount, {slip: UNIT} if slip else {})


def names(model: Model) -> Sequence[str]:
    """Return the names of a model's parameters."""
    return (model.parameters or Parameters()).names


def variable(model: Model, name: str) -> Scalar:
    """Return one of a model's parameters."""
    return (model.parameters or Parameters()).variable(name)


def _unused(model: Model, letter: str) -> Iterator[str]:
    """Yield the letter with each index that the model's own parameters leave free."""
    return (name for index in count(1) if (name := f"{letter}{index}") not in names(model))


def varied(model: Model | None, vary: str) -> tuple[Model, Model]:
    """Return a model under two symbolic discounts; or as it is, and with a chance p of a random action."""
    if vary not in VARIED:
        raise UnknownName("thing to vary", vary, VARIED)
    if vary == "discount":
        model = model or two_states("1/2")
        first, second = islice(_unused(model, "gamma"), 2)
        model = parametrise(model, {first: UNIT, second: UNIT})
        return model.with_discount(first), model.with_discount(second)
    if model is None:
        return two_states(slip="p1"), two_states(slip="p2")
    p = next(_unused(model, "p")) if "p" in names(model) else "p"
    model, process = parametrise(model, {p: "(0, 1]"}), model.process
    slip = variable(model, p)
    mixed = (Chain.uniform(process).mixing @ model.transitions).take(process.owner)
    kept, lost = (Vector.full(model.layout.size, share) for share in (1 - slip, slip))
    note = (
        f"In the second environment, each action is replaced by a uniformly random one with probability {p}."
    )
    # A mixture of distributions is one, so there is nothing to validate.
    return model, replace(model, transitions=model.transitions * kept + mixed * lost, notes=(note,))

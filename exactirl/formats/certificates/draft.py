"""A certificate as it is put together: the engine's objects, written as the format wants them."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from flint import fmpq

from exactirl.algebra.indices import Mask
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.blocks import one_row
from exactirl.algebra.vectors import Integer, Vector
from exactirl.errors import InputError
from exactirl.mdp.layout import ActionSets, Layout
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from proofs_checks.kernel import FORMAT, VERSION


def needs_numbers() -> InputError:
    return InputError(
        "certificates are for rational models; give one, or give each parameter a value (--set NAME=VALUE)"
    )


def integer(value: Integer) -> str:
    """Write an integer: in decimal if short, and else in hexadecimal, which takes linear time."""
    return str(value) if value.bit_length() <= 128 else hex(int(value))


def fraction(top: Integer, bottom: Integer) -> str:
    return integer(top) if bottom == 1 or not top else f"{integer(top)}/{integer(bottom)}"


def number(value: Any) -> str:
    if not isinstance(value, fmpq | int):
        raise needs_numbers()
    return fraction(value.numerator, value.denominator)


def values(model: Model, vector: Vector, reachable: bool = False) -> dict[str, Any]:
    """Write a vector over the live states, or the reachable ones, as one over all. No entry is reduced."""
    live = model.layout.live[model.reachable.live] if reachable else model.layout.live
    vector = vector.reduced().placed(live, len(model.states))
    tops = (
        map(integer, vector.tops)
        if vector.local is None
        else map(fraction, vector.tops, vector.local, strict=True)
    )
    return {"numerators": list(tops), "denominator": integer(vector.bottom)}


def action_set(layout: Layout, mask: Mask) -> list[list[str]]:
    return list(ActionSets(layout, mask).values())


def _rows(layout: Layout, matrix: Matrix) -> list[dict[str, str]]:
    names = (layout.states[state] for state in matrix.columns.tolist())
    entries = list(zip(names, matrix.entries.mapped(number), strict=True))
    return [dict(entries[start:end]) for start, end in pairwise(matrix.starts.tolist())]


def _row(layout: Layout, vector: Vector) -> dict[str, str]:
    return _rows(layout, one_row(vector))[0]


@dataclass
class Draft:
    """The `data` of a certificate. `omitted` names what the answer says and its facts do not."""

    data: dict[str, Any] = field(default_factory=lambda: {"format": FORMAT, "version": VERSION})
    omitted: list[str] = field(default_factory=list)

    def model(self, model: Model, name: str = "model") -> str:
        """Include a model, and return its name."""
        if name not in self.data.get("models", ()):
            layout = model.layout
            for key, start in {
                "states": list(layout.states),
                "actions": list(map(list, layout.actions)),
                "models": {},
                "rewards": {},
                "facts": [],
            }.items():
                self.data.setdefault(key, start)
            self.data["models"][name] = {
                "discount": number(model.gamma),
                "initial": _row(layout, model.initial),
                "transitions": _rows(layout, model.transitions),
            }
        return name

    def reward(self, model: Model, reward: Reward, name: str) -> str:
        """Include a reward, and return its name, which gets primes if it belongs to another."""
        written = {
            "on_choice": reward.on_choice.mapped(number),
            "on_arrival": _row(model.layout, reward.on_arrival),
            "on_triple": _rows(model.layout, reward.on_triple),
        }
        while (
            ((known := model.rewards.get(name, reward)) is not reward and known != reward)
            or self.data["rewards"].setdefault(name, written) != written
        ):  # fmt: skip
            name += "′"
        return name

    def add(self, fact: str, **keys: Any) -> None:
        if (entry := {"fact": fact, **keys}) not in self.data["facts"]:
            self.data["facts"].append(entry)

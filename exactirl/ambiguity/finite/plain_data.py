"""Definitions 7 and 8 on the plain data of a file of finite tables."""

from collections.abc import Hashable
from typing import Any

from exactirl.ambiguity.finite.results import FiniteRobustness
from exactirl.ambiguity.finite.tables import finite_robustness
from exactirl.errors import InputError, UnknownName, located, quoted
from exactirl.mdp.reading.entries import named

KEYS = ("f", "g", "partition", "distance", "epsilon")


def robustness_of_tables(data: Any, epsilon: Any = None) -> FiniteRobustness:
    """Decide robustness from `f`, `g`, and either `partition` or `distance` (name → name → number).

    An `epsilon` given here overrides that of the data, and chooses the distance if there is a partition too.
    """
    given = named(data, "f, g, and partition or distance")
    for key in given.keys() - KEYS:
        raise UnknownName("key", key, KEYS)
    f, g = _labels(given, "f"), _labels(given, "g")
    if (epsilon := given.get("epsilon") if epsilon is None else epsilon) is None:
        if "partition" not in given:
            raise InputError("give a `partition`, or a `distance` and an `epsilon` (--epsilon)")
        return finite_robustness(f, g, partition=_labels(given, "partition"))
    with located("distance"):
        rows = named(given.get("distance"), "reward: reward: distance")
        distance = {
            (one, other): x
            for one, row in rows.items()
            for other, x in named(row, "reward: distance").items()
        }
        for name in (name for pair in distance for name in pair if name not in f):
            raise UnknownName("reward", name, f)
    return finite_robustness(f, g, distance=distance, epsilon=epsilon)


def _labels(given: dict[str, Any], key: str) -> dict[str, Hashable]:
    with located(key):
        table = named(given.get(key), "reward: value")
        for name, value in table.items():
            if not isinstance(value, str | int):
                raise InputError(
                    f"the value of {quoted(name)} must be one word or number; values are compared as text"
                )
        return table

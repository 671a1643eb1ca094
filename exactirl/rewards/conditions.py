"""Answers on models with parameters: the conditions that a formula carries."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.functions import UndecidedSign
from exactirl.algebra.vectors import Vector
from exactirl.derivations.conditions import typeset
from exactirl.derivations.document import Paragraph
from exactirl.errors import SET_VALUES, Undecided
from exactirl.mdp.model import Model


def symbolic(model: Model, *vectors: Vector) -> bool:
    """Tell whether the dynamics, the start or any of these vectors depends on a parameter."""
    used = model.process.shaping.entries, model.transitions.entries, model.initial, *vectors
    return not all(vector.rational or vector.reduced().rational for vector in used)


@contextmanager
def stating(model: Model | None = None) -> Iterator[list[Any]]:
    """Yield a list that, after the block, holds the conditions under which its tests came out as they did.

    With a model, they include that no probability vanishes, since that may change what is reachable.
    """
    conditions: list[Any] = []
    try:
        with recording() as record:
            if model and model.parameters:
                Vector.joined([model.transitions.entries, model.initial]).nonzero()
            yield conditions
    except UndecidedSign as error:
        raise Undecided(f"{error}; {SET_VALUES}") from None
    conditions += record.conditions()


def proviso(model: Model, conditions: tuple[Any, ...]) -> Paragraph | None:
    """Say where a formula holds."""
    if not model.parameters:
        return None
    rest = " This holds where ", typeset(map(str, conditions), " and "), f". Elsewhere, {SET_VALUES}."
    return Paragraph("Domain: ", typeset(model.parameters.statements()), ".", rest if conditions else None)


def statements(model: Model, conditions: tuple[Any, ...]) -> list[str]:
    """Return, for JSON, all the conditions under which a formula holds: the domain, and then its own."""
    return [*(model.parameters.statements() if model.parameters else ()), *map(str, conditions)]

"""A model as it was read, so that its author can check it."""

from dataclasses import dataclass
from typing import Any

from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document
from exactirl.derivations.result import Result
from exactirl.derivations.statements import eq
from exactirl.derivations.terms import num, sum_over, sym, total
from exactirl.formats.model_file import model_data
from exactirl.mdp.model import Model, require_model


@dataclass(frozen=True, repr=False)
class Description(Result):
    """What a model holds, which of its states no policy reaches, and what loading changed."""

    model: Model

    def summary(self) -> Document:
        document = self.model.summary()
        return Document(document.title, [*document.blocks, self.model.reachable.note()])

    def to_json(self) -> dict[str, Any]:
        model, layout = self.model, self.model.layout
        return {
            "states": len(layout.states),
            "choices": layout.size,
            "transitions": len(model.transitions.columns),
            "terminal": [
                name for name, actions in zip(layout.states, layout.actions, strict=True) if not actions
            ],
            "unreachable": list(model.reachable.left_out),
            "notes": list(model.notes),
            "model": model_data(model),
        }

    def explain(self) -> Derivation:
        model, derivation = self.model, Derivation("The model is an MDP")
        for note in model.notes:
            derivation.say(note)

        def row_sum(choice: int) -> Any:
            state, action = model.layout.label(choice)
            row = model.transitions.row(choice)
            return eq(sum_over(after, tau(after, state, action)), total(map(num, row.values())), 1)

        tau, after = sym("τ", given=True), sym("s′")
        derivation.each(
            "Every action leads to a distribution.", range(model.layout.size), row_sum, noun="choices"
        )
        return derivation


def show(model: Model) -> Description:
    """Describe a model as it was read."""
    require_model(model)
    return Description(model)

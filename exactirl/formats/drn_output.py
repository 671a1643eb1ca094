"""Write a model as one of Storm's DRN files."""

import json
import re

from exactirl.algebra.lowest_terms import written
from exactirl.algebra.vectors import Vector
from exactirl.formats.drn import END
from exactirl.formats.listings import (
    distinct_names,
    reward_names,
)
from exactirl.mdp.model import Model


def _word(name: str) -> str:
    return re.sub(r"[^!-~]|[][\"]", "_", name).replace("__", "_").lstrip("@/")


def as_drn(model: Model) -> str:
    """Return the model as a DRN file, with expected rewards."""
    layout, transitions = model.layout, model.transitions

    def texts(vector: Vector) -> list[str]:
        return written(vector, lambda number: str(number).replace("**", "^"))

    chances, paid = texts(transitions.entries), [texts(model.expected(name)) for name in model.rewards]
    brackets = [f" [{', '.join(row)}]" for row in zip(*paid, strict=True)] or [""] * layout.size
    parameters = model.parameters.names if model.parameters else ()
    lines = [
        f"// Written by exactirl. The discount was {model.gamma}.",
        "@type: MDP",
        f"@value_type: {'parametric' if parameters else 'rational'}",
        f"@parameters\n{' '.join(parameters)}",
        f"@reward_models\n{' '.join(reward_names(list(map(_word, model.rewards))))}",
        f"@nr_states\n{len(layout.states)}",
        f"@nr_choices\n{layout.size + len(layout.states) - len(layout.live)}",
        "@model",
    ]
    steps = [f"\t\t{to} : {p}" for to, p in zip(transitions.columns.tolist(), chances, strict=True)]
    starts, offsets, initial = transitions.starts.tolist(), layout.offsets.tolist(), model.initial.nonzero()
    words = {actions: distinct_names(tuple(map(_word, actions))) for actions in set(layout.actions)}
    for state, (name, actions) in enumerate(zip(layout.states, layout.actions, strict=True)):
        lines.append(f"state {state}{' init' * bool(initial[state])}{' end' * (not actions)}")
        if name != str(state):
            lines.append(f"// {json.dumps(name)}")
        for choice, action in enumerate(words[actions], offsets[state]):
            lines += f"\taction {action}{brackets[choice]}", *steps[starts[choice] : starts[choice + 1]]
        if not actions:
            lines.append(f"\taction {END}\n\t\t{state} : 1")
    return "\n".join(lines) + "\n"


def lost_in_drn(model: Model) -> list[str]:
    """Name what the model has and a DRN file cannot hold."""
    starts = model.initial[model.initial.nonzero()]
    parts = {
        "the discount": True,
        "how rewards depend on the next state (their means are kept)": any(
            len(r.on_triple.columns) or not r.on_arrival.is_zero() for r in model.rewards.values()
        ),
        "the unequal probabilities of the initial states": starts.classes().any(),
        "the ranges of the parameters": model.parameters,
        "the policies": model.policies,
    }
    return [part for part, present in parts.items() if present]

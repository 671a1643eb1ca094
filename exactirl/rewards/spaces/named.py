"""The named subspaces: linear transformations (section 3.4) and restricted rewards (appendix A.5)."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.blocks import identity, one_row
from exactirl.algebra.ranks.kernels import Kernel
from exactirl.algebra.ranks.subspaces import Equations
from exactirl.algebra.ranks.tall import Relations
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.errors import UnknownName
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reward import Reward
from exactirl.rewards.spaces.frames import Frame
from exactirl.rewards.spaces.labels import distinct
from exactirl.rewards.spaces.subspaces import Subspace


def _independent(model: Model, name: str, rows: Matrix, names: Sequence[str]) -> Subspace:
    return Subspace(Frame(model.layout), name, None, names, lambda: rows)


def _on_support(model: Model, space: Subspace) -> Subspace:
    """Note that a subspace depends on which transitions and starts are possible."""
    return replace(space, assumed=tuple(symbolic_chances(model)))


def symbolic_chances(model: Model) -> Iterator[Scalar]:
    """Yield the probabilities that depend on parameters."""
    for chances in (model.transitions.entries, model.initial):
        yield from () if chances.rational else chances


def live_names(model: Model, pattern: str, live: Indices | None = None) -> list[str]:
    """Put the name of each live state, or of some, in a pattern."""
    states = model.layout.live if live is None else model.layout.live[live]
    return [pattern.format(model.states[state]) for state in states.tolist()]


def means(model: Model, choices: Indices | None = None) -> Matrix:
    """Return the forms that give the expected reward, of every choice or of some, in order."""
    table = model.transitions
    forms = Frame(model.layout).forms(table)
    return forms if choices is None or len(choices) == table.height else forms.take(choices)


def _leaving(model: Model) -> Matrix:
    """Return the N × C matrix that marks each live state's choices."""
    return Matrix.selecting(model.process.owner, model.process.size).T


def _shapings(model: Model) -> Matrix:
    frame = Frame(model.layout)
    arriving = Matrix.selecting(model.layout.live, frame.states) * model.gamma
    return frame.on_arrivals(arriving) - frame.on_choices(_leaving(model))


def shaping(model: Model) -> Subspace:
    """γΦ(s′) − Φ(s), with Φ = 0 at terminal states (Definition 22)."""
    return _independent(model, "shaping", _shapings(model), live_names(model, "Φ({})"))


def centred_shaping(model: Model) -> Subspace:
    """Shaping by a potential whose mean under μ₀ is 0. It changes no policy's return (Lemma 99)."""
    kernel = Kernel(one_row(model.initial[model.layout.live]))
    names = live_names(model, "Φ({})", kernel.free)
    return _on_support(model, _independent(model, "centred-shaping", kernel.basis @ _shapings(model), names))


def redistribution(model: Model, choices: Indices | None = None) -> Subspace:
    """The rewards whose mean over s′ is 0 at every choice (Definition 23), or at some."""
    return Subspace.solving(Frame(model.layout), "redistribution", means(model, choices))


def shift(model: Model) -> Subspace:
    """The constant rewards."""
    ones = one_row(Vector.full(model.layout.size, 1))
    return _independent(model, "shift", Frame(model.layout).on_choices(ones), ["1"])


def possible_triples(model: Model, choices: Indices | None = None) -> Indices:
    """Return the triples of positive probability, of all choices or of some."""
    return means(model, choices).columns


def _mask(model: Model, name: str, choices: Indices | None) -> Subspace:
    frame = Frame(model.layout)
    forms = Matrix.selecting(possible_triples(model, choices), frame.triples)
    return _on_support(model, Subspace.solving(frame, name, forms))


def impossible(model: Model) -> Subspace:
    """The rewards that are 0 on every transition of positive probability."""
    return _mask(model, "impossible", None)


def unreachable(model: Model) -> Subspace:
    """The rewards that are 0 on every transition that some policy makes."""
    return _mask(model, "unreachable", model.reachable.choices)


def trivial(model: Model, everywhere: bool = False) -> Subspace:
    """The rewards under which all policies tie: shaping, redistribution and the unreachable mask.

    With `everywhere` they tie from every state, which leaves the mask out.
    """
    part = model.reachable
    process, choices, live = (
        (model.process, None, None) if everywhere else (part.process, part.choices, part.live)
    )

    def find() -> Matrix:
        # The shapings stay independent, since I − γP is invertible.
        return _shapings(model) if live is None else _shapings(model).take(live)

    equations, names = Equations(means(model, choices)), live_names(model, "Φ({})", live)
    relations = Relations(identity(len(process.owner)), process.shaping)
    return _on_support(
        model, Subspace(Frame(model.layout), "trivial", equations, names, find, relations=relations)
    )


def everything(model: Model) -> Subspace:
    """All functions of (s, a, s′)."""
    frame = Frame(model.layout)
    return Subspace.solving(frame, "all", Matrix.zeros(0, frame.triples))


def nothing(model: Model) -> Subspace:
    """The reward 0 alone."""
    return _independent(model, "zero", Matrix.zeros(0, Frame(model.layout).width), ())


def state_action(model: Model, choices: Indices | None = None) -> Subspace:
    """The rewards that do not depend on s′; with `choices`, those that are 0 elsewhere."""
    layout, labels = model.layout, list(model.layout.labels())
    choices = np.arange(layout.size) if choices is None else choices
    names = distinct(["R({}, {})".format(*labels[choice]) for choice in choices.tolist()])
    rows = Frame(layout).on_choices(Matrix.selecting(choices, layout.size))
    return _independent(model, "state-action", rows, names)


def state(model: Model) -> Subspace:
    """The rewards that depend on s alone."""
    rows = Frame(model.layout).on_choices(_leaving(model))
    return _independent(model, "state", rows, live_names(model, "R({})"))


def next_state(model: Model) -> Subspace:
    """The rewards that depend on s′ alone."""
    frame = Frame(model.layout)
    rows = frame.on_arrivals(identity(frame.states))
    return _independent(model, "next-state", rows, [f"R(→ {name})" for name in model.states])


SPACES: dict[str, Callable[[Model], Subspace]] = {
    "shaping": shaping,
    "centred-shaping": centred_shaping,
    "redistribution": redistribution,
    "shift": shift,
    "impossible": impossible,
    "unreachable": unreachable,
    "trivial": trivial,
    "all": everything,
    "state-action": state_action,
    "state": state,
    "next-state": next_state,
    "zero": nothing,
}


def subspace(model: Model, name: str) -> Subspace:
    """Return a named subspace of a model's rewards, or a sum such as "shaping + redistribution"."""
    require_model(model)
    parts = []
    for part in map(str.strip, str(name).split("+")):
        if part not in SPACES:
            raise UnknownName("subspace", part, SPACES)
        parts.append(SPACES[part](model))
    return sum(parts[1:], parts[0])


def labelled(model: Model, features: Iterable[RewardLike] | Mapping[str, RewardLike]) -> dict[str, Reward]:
    """Return some rewards by label. They are given by label already, or in a list."""
    if isinstance(features, Mapping):
        return {str(name): model.reward(reward) for name, reward in features.items()}
    rewards = [features] if isinstance(features, str | Reward) else list(features)
    names = [model.reward_name(reward, f"feature {k + 1}") for k, reward in enumerate(rewards)]
    return dict(zip(distinct(names), map(model.reward, rewards), strict=True))


def span(model: Model, features: Iterable[RewardLike] | Mapping[str, RewardLike]) -> Subspace:
    """Return the span of some rewards, given in a list or by label."""
    require_model(model)
    frame, rewards = Frame(model.layout), labelled(model, features)
    return Subspace.spanning(frame, "features", frame.rows(rewards.values()), list(rewards))

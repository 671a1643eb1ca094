"""Decide whether one partition refines another (Definition 3), with a reason or two rewards against it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise

import numpy as np
from flint import fmpq

from exactirl.algebra.indices import Indices, Mask
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.partitions import (
    Affine,
    AllDynamicsOrder,
    OptimalActions,
    OptimalValues,
    Partition,
    Rays,
)
from exactirl.derivations.document import Document, Paragraph
from exactirl.derivations.result import Displayed
from exactirl.errors import CheckFailed, Undecided
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.rewards.all_dynamics.verdict import dead_ends, decisions, live_starts, paying_on
from exactirl.rewards.spaces import named as spaces
from exactirl.rewards.spaces.views import in_brief

type Pairs = Callable[[], Iterable[tuple[Reward, Reward]]]
"""Pairs of which one is a witness. They are made when a witness is asked for."""


@dataclass(frozen=True, eq=False, repr=False)
class Refinement(Displayed):
    """Whether the first of two named partitions refines the second. It is true or false as that is."""

    names: tuple[str, str]
    partitions: tuple[Partition, Partition]
    reason: str
    candidates: Pairs | None

    def __bool__(self) -> bool:
        return self.candidates is None

    @cached_property
    def witness(self) -> tuple[Reward, Reward] | None:
        """Two rewards that the first partition joins and the second parts, checked; None if it refines."""
        if self.candidates is None:
            return None
        finer, coarser = self.partitions
        for pair in self.candidates():
            if finer.same(*pair) and not coarser.same(*pair):
                return pair
        raise CheckFailed("no two rewards show that {} does not refine {}".format(*self.names))

    def summary(self) -> Document:
        first, second = self.names
        blocks = [Paragraph(f"{first} {'refines' if self else 'does not refine'} {second}. {self.reason}")]
        if self.witness:
            blocks.append(Paragraph(f"These have the same {first}, but not the same {second}:"))
            blocks += (
                Paragraph(name, in_brief(r)) for name, r in zip(("R₁: ", "R₂: "), self.witness, strict=True)
            )
        return Document("", blocks)


def refinement(names: tuple[str, str], first: Partition, second: Partition, nested: bool) -> Refinement:
    """Compare two partitions of one model's rewards. `nested`: the first's invariant lies in the second's."""
    return Refinement(names, (first, second), *_decide(first, second, nested))


def _decide(f: Partition, g: Partition, nested: bool) -> tuple[str, Pairs | None]:
    model = f.model
    if not nested:

        def moved() -> Iterator[tuple[Reward, Reward]]:
            zero, direction = Reward.of(model.layout), f.invariant.outside(g.invariant)
            assert direction is not None
            yield from ((zero, direction), (zero, -direction))

        return "Something can be added that keeps the first and changes the second.", moved
    inside = (
        f"All that can be added under the first (dimension {f.invariant.dimension:,}) can be added under the "
        f"second (dimension {g.invariant.dimension:,})."
    )
    if not g.invariant.codimension:
        return "The second has one class.", None
    if isinstance(f, Affine) or not f.invariant.codimension:
        return inside, None
    if isinstance(f, OptimalValues):
        return _from_values(model, g)
    if not g.conic:

        def scaled() -> Iterator[tuple[Reward, Reward]]:
            reward = spaces.everything(model).outside(g.invariant)
            assert reward is not None
            yield from ((reward, 2 * reward), (-reward, -2 * reward))

        return "Positive scaling keeps the first and changes the second.", scaled
    if isinstance(f, AllDynamicsOrder):
        return _from_all_dynamics(model, g)
    if isinstance(f, Rays):
        return f"{inside} Positive scaling keeps both.", None
    assert isinstance(f, OptimalActions)
    return _between_scopes(f, g) if isinstance(g, OptimalActions) else _to_rays(model, g)


def _losing(model: Model, choices: Mask | Indices) -> Reward:
    """Return the reward −1 at these choices. Where each state keeps a 0, it is its own A*."""
    losses = np.zeros(model.layout.size, dtype=np.int64)
    losses[choices] = -1
    return Reward.of(model.layout, Vector.integers(losses))


def _from_values(model: Model, g: Partition) -> tuple[str, Pairs | None]:
    if isinstance(g, OptimalValues):
        return "Both are V*.", None
    # Rewards with one V* differ only in the means of states that have several actions.
    process, zero = model.process, Reward.of(model.layout)
    choices = _reachable_first(model, np.flatnonzero(np.diff(process.starts)[process.owner] > 1))
    if _losing(model, choices[:1]) in g.invariant and spaces.state_action(model, choices) <= g.invariant:
        return "V* fixes the mean of each state's only action, and the second ignores all other states.", None
    reason = "Lowering one of several optimal actions keeps V*, and changes the second."
    return reason, lambda: ((zero, _losing(model, np.array([choice]))) for choice in choices)


def _reachable_first(model: Model, choices: Indices) -> Indices:
    return choices[np.argsort(~np.isin(choices, model.reachable.choices), kind="stable")]


def placeable(model: Model) -> bool:
    """Tell whether ≡_Ω can be compared with o*: not if the model's single decision is unreachable."""
    process = model.reachable.process
    return decisions(model) != 1 or len(process.owner) > process.size


def _from_all_dynamics(model: Model, g: Partition) -> tuple[str, Pairs | None]:
    """Compare ≡_Ω with a partition that ignores scaling and shaping."""
    if (
        isinstance(g, AllDynamicsOrder)
        or spaces.redistribution(model, model.reachable.choices) <= g.invariant
    ):
        return "The first fixes the order under the model's own τ, which determines the second.", None
    if isinstance(g, Rays):

        def tilted() -> Iterator[tuple[Reward, Reward]]:
            rows = ((c, list(model.transitions.row(c))) for c in model.reachable.choices.tolist())
            for choice, arrivals in chain([(0, [0, 1])], rows):
                for one, two in pairwise(arrivals):
                    yield paying_on(model, choice, {one: tilt}), paying_on(model, choice, {two: tilt})

        # So steep a tilt outweighs any shaping that pays on one choice alone.
        tilt = 4 / (1 - model.gamma) if isinstance(model.gamma, fmpq) else 1000
        return (
            "Positive payments on one choice order policies alike, whichever next state they favour.",
            tilted,
        )
    choice = int(model.layout.offsets[live_starts(model)[0]])
    dead, whole = dead_ends(model, choice), paying_on(model, choice, {})
    if dead[list(model.transitions.row(choice))].all() and whole not in g.invariant:
        pair = whole, paying_on(model, choice, dict.fromkeys(np.flatnonzero(dead).tolist(), -1))
        reason = "The start meets no decision, so what it pays matters only at unreachable states."
        return reason, partial(iter, [pair])
    if not placeable(model):
        raise Undecided("≡_Ω is not compared with o* when the model's single decision is unreachable")
    return "Under the model's own τ, the rewards of a class are positive multiples up to shaping.", None


def _to_rays(model: Model, g: Partition) -> tuple[str, Pairs | None]:
    if g.invariant.codimension == 1:
        return "One comparison of two actions is all there is to order, and optimality gives its sign.", None

    def deepened() -> Iterator[tuple[Reward, Reward]]:
        others = np.delete(np.arange(model.layout.size), model.process.starts[:-1])
        reward = _losing(model, others)
        for choice in _reachable_first(model, others):
            yield reward, reward + _losing(model, np.array([choice]))

    return "Making one bad action worse keeps the optimal actions, and changes the order.", deepened


def _between_scopes(f: OptimalActions, g: OptimalActions) -> tuple[str, Pairs | None]:
    if f.scope != "visited" or g.scope == "visited":
        return "The first shows the optimal actions of every state with a choice that the second shows.", None
    model, process = f.model, f.model.process
    for state in model.reachable.live[np.diff(model.reachable.process.starts) > 1]:
        if (safe := _avoiding(model, state)) is not None:
            # The first action of each state that can go on avoiding it, and anywhere else the first action.
            worse = ~np.isin(np.arange(model.layout.size), process.best(safe.astype(np.int64)))
            pair = _losing(model, worse), _losing(model, worse & (process.owner != state))
            return "An optimal policy can avoid a state that has several actions.", partial(iter, [pair])
    return "Every policy visits every reachable state that has several actions.", None


def _avoiding(model: Model, state: int) -> Mask | None:
    """Return the choices after which some policy never visits a live state; None if all visit it from μ₀."""
    process, entering = model.process, model.process.shaping.T
    safe, left, doomed = process.owner != state, np.diff(process.starts), [state]
    initial = model.initial.nonzero()[model.layout.live]
    for target in doomed:
        if initial[target]:
            return None
        for choice in entering.columns[entering.starts[target] : entering.starts[target + 1]].tolist():
            if safe[choice]:
                safe[choice], owner = False, process.owner[choice]
                left[owner] -= 1
                if not left[owner]:
                    doomed.append(owner)
    return safe

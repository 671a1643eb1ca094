"""What optimal actions leave open: the order (Proposition 49), and if ties are broken, more (Theorem 51)."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np

from exactirl import progress
from exactirl.algebra.indices import Mask
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.robustness.misspecification import freedom
from exactirl.counterexamples.alike import FewAlternatives
from exactirl.counterexamples.facts import INDICES, Fact, at_choice, letter
from exactirl.counterexamples.opposed import Baseline, DifferentOrder
from exactirl.counterexamples.result import Counterexample, listing
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Part, Table
from exactirl.errors import InputError, Undecided, located
from exactirl.mdp.layout import ActionSets
from exactirl.mdp.letters import Letters
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimal_choices

type Selection = Callable[[Model, Reward], Mapping[str, Collection[str]]]
"""Gives, for a model and a reward, some of the optimal actions of each state."""

RULES = {"first": -1, "last": 1}
"""The built-in selections, by the sign with which an action's place counts."""

MOST_TRIED = 500
"""How many patterns of optimal actions a user's selection is tried on."""


def costing(model: Model, costs: dict[int, Any]) -> Reward:
    """Return the reward that charges for some choices, whatever the next state."""
    return Reward.of(model.layout, -Vector.sparse(model.layout.size, costs))


def _free(reward: Reward) -> Mask:
    return ~reward.on_choice.nonzero()


def alternatives(model: Model) -> list[int]:
    """Return the reachable choices that are not their state's first."""
    part = model.reachable
    return np.delete(part.choices, part.process.starts[:-1]).tolist()


@dataclass(frozen=True, eq=False)
class OptimalSet(Fact):
    """One reward's mean is 0 on the choices of `mask`, which has one in every state, and negative elsewhere.

    So V* = 0, and these are the optimal choices.
    """

    mask: Mask

    def holds(self) -> bool:
        [expected], process = map(self.model.expected, self.rewards.values()), self.model.process
        solved = not process.rational or np.array_equal(optimal_choices(process, expected), self.mask)
        covering = bool(process.count(self.mask).all())
        return solved and covering and np.array_equal(expected.signs(), self.mask - 1)

    def sentence(self) -> Part:
        [name], worse = self.rewards, np.flatnonzero(~self.mask).tolist()
        some = " and ".join(at_choice(self.model, choice) for choice in worse[:3])
        rest = f" but {some}" + f" and {len(worse) - 3:,} more" * (len(worse) > 3) if worse else ""
        return f"Under {letter(name)}, every action is optimal{rest}."

    def witness(self) -> dict[str, Any]:
        return {"optimal_actions": dict(ActionSets(self.model.layout, self.mask))}

    def derive(self, proof: Derivation) -> None:
        [(name, reward)], letters = self.rewards.items(), Letters(self.model)
        gain = letters.by_choice("A", self.model.expected(reward), sub=INDICES[name], sup="*")
        worse = np.flatnonzero(~self.mask).tolist()
        proof.step(
            (
                f"{letter(name)} is never positive, and every state with actions has one at which it is 0. "
                "So the optimal values are 0, and the optimal advantage is the reward itself. ",
                self.sentence(),
            ),
            *[letters.choice_table(worse, len(worse), gain)] if worse else [],
            reference="Section 2.1",
        )


def charged(model: Model, rewards: Mapping[str, Reward]) -> list[Fact]:
    """State the optimal actions of rewards made by `costing`."""
    return [OptimalSet("given", model, {name: reward}, _free(reward)) for name, reward in rewards.items()]


def same_optima(model: Model) -> Counterexample:
    """Charge for two actions, in two different proportions."""
    heading = "The same optimal policies, with a different order", "Proposition 49", {"given": model}
    if len(spare := alternatives(model)[:2]) < 2:
        return Counterexample(
            *heading,
            [FewAlternatives("given", model, {}, 1)],
            "There is no counterexample: up to trivial rewards, all rewards are multiples of one, and the "
            "optimal actions give the sign.",
        )
    rewards = {
        name: costing(model, dict(zip(spare, costs, strict=True)))
        for name, costs in (("first", (1, 2)), ("second", (2, 1)))
    }
    places = tuple(np.searchsorted(model.reachable.choices, spare).tolist())
    order = DifferentOrder("given", model, rewards, Baseline.of(model, *rewards.values()), places)
    return Counterexample(
        *heading,
        [*charged(model, rewards), order],
        "R₁ and R₂ have the same optimal actions in every state, but they order policies differently.",
        rewards,
        listing(rewards),
        "charges for " + " and ".join(at_choice(model, choice) for choice in spare),
    )


def selected(model: Model, reward: Reward, select: str | Selection) -> Mask:
    """Return the choices that a selection takes under a reward made by `costing`."""
    layout, taken, free = model.layout, np.zeros(model.layout.size, dtype=bool), _free(reward)
    if isinstance(select, str):
        places = np.arange(layout.size)
        taken[model.process.best(np.where(free, RULES[select] * places, -layout.size))] = True
        return taken
    answer = select(model, reward)
    with located("the selection"):
        if not isinstance(answer, Mapping) or any(isinstance(actions, str) for actions in answer.values()):
            raise InputError("it must return state → list of actions")
        for state, actions in answer.items():
            taken[[layout.choice(layout.state(state), action) for action in actions]] = True
        for choice in np.flatnonzero(taken & ~free).tolist():
            raise InputError(f"it takes {at_choice(model, choice)}, which is not optimal")
        if not model.process.count(taken).all():
            raise InputError("it must take an action in every state that has one")
    return taken


@dataclass(frozen=True, eq=False)
class SameSelection(Fact):
    """The selection takes the same actions under both rewards."""

    select: str | Selection

    def _taken(self, name: str) -> ActionSets:
        return ActionSets(self.model.layout, selected(self.model, self.rewards[name], self.select))

    def holds(self) -> bool:
        return dict(self._taken("first")) == dict(self._taken("second"))

    def sentence(self) -> Part:
        rule = f"Taking the {self.select} optimal action" if isinstance(self.select, str) else "The selection"
        return f"{rule} gives the same actions under {self.both}."

    def witness(self) -> dict[str, Any]:
        return {"selected": dict(self._taken("first"))}

    def derive(self, proof: Derivation) -> None:
        taken = self._taken("first")
        rows = [(state, ", ".join(actions)) for state, actions in taken.items() if actions]
        proof.step(self.sentence(), Table(["state", "selected"], rows))


def _patterns(model: Model) -> Iterator[Reward]:
    """Yield a reward for each choice of optimal actions, those with the fewest charges first."""
    process, choices = model.process, model.reachable.choices
    counts = np.diff(process.starts)
    open_ = choices[counts[process.owner[choices]] > 1].tolist()
    for dear in (*combinations(open_, count) for count in range(len(open_))):
        if (np.bincount(process.owner[list(dear)], minlength=process.size) < counts).all():
            yield costing(model, dict.fromkeys(dear, 1))


def _confused(model: Model, reward: Reward, select: str | Selection) -> tuple[Reward, Reward, int] | None:
    """Charge for actions that are optimal but not selected, until that leaves the selection as it was."""
    reachable, taken = (
        np.isin(np.arange(model.layout.size), model.reachable.choices),
        selected(model, reward, select),
    )
    while len(dropped := np.flatnonzero(_free(reward) & ~taken & reachable).tolist()):
        for dear in (dropped[:1], np.flatnonzero(_free(reward) & ~taken).tolist()):
            other = reward + costing(model, dict.fromkeys(dear, 1))
            if np.array_equal(now := selected(model, other, select), taken):
                return reward, other, dropped[0]
        reward, taken = other, now
    return None


def selection(model: Model, select: str | Selection) -> Counterexample:
    """Return two rewards with different optimal actions, from which the same ones are selected."""
    heading = "A selection of optimal actions", "Theorem 51", {"given": model}
    if not freedom(model.reachable.process):
        conclusion = "There is no counterexample: all rewards have the same optimal policies."
        return Counterexample(*heading, [FewAlternatives("given", model, {}, 0)], conclusion)
    for tried, start in enumerate(islice(_patterns(model), MOST_TRIED), 1):
        progress.report(f"trying pattern {tried:,} of optimal actions")
        if found := _confused(model, start, select):
            rewards, lost = {"first": found[0], "second": found[1]}, at_choice(model, found[2])
            return Counterexample(
                *heading,
                [*charged(model, rewards), SameSelection("given", model, rewards, select)],
                f"The selection is the same for R₁ and R₂, yet {lost} is optimal under R₁ alone. So it does "
                "not determine the optimal policies.",
                rewards,
                listing(rewards),
                f"a charge for {lost}",
            )
    raise Undecided(
        f"the selection gave no counterexample on {tried:,} patterns of optimal actions; if it always keeps "
        "them all, it is o*, which has none"
    )

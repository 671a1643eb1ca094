"""The witnesses of the facts about one model: found here, so that the kernel need only multiply."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from exactirl import progress
from exactirl.algebra.indices import Mask
from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.vectors import Vector
from exactirl.formats.certificates.draft import Draft, action_set, number, values
from exactirl.mdp.model import Model
from exactirl.mdp.policy import Policy
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.mdp.solving.lumping import clusters, lump
from exactirl.mdp.solving.optimality import optimal_choices, optimise
from exactirl.rewards.distances.canonical import least_squares
from exactirl.rewards.pair import Pair


def optimal_values(draft: Draft, model: Model, about: dict[str, str], best: Vector, optimal: Mask) -> None:
    draft.add(
        "optimal-values", **about, values=values(model, best), actions=action_set(model.layout, optimal)
    )


def about_one(draft: Draft, model: Model, reward: Reward, name: str, role: str = "model") -> dict[str, str]:
    """Include a model and a reward, and return the keys by which a fact refers to them."""
    return {"model": draft.model(model, role), "reward": draft.reward(model, reward, name)}


def optimal_actions(
    draft: Draft, model: Model, about: dict[str, str], expected: Vector, optimal: Mask
) -> None:
    """Certify by a few digits of V*, unless some tie is one that only exact values show."""
    process, layout = model.process, model.layout
    chain = Chain(process, process.best(optimal))
    estimate = Estimate(chain, expected)
    while estimate.radius:
        margin = 2 * estimate.advantages.maxima(process.starts).bound() / (1 - process.discount)
        if not estimate.advantages[~optimal].at_least(-margin).any():
            radius, kept = estimate.radius, np.flatnonzero(optimal)
            guess = clusters(estimate.values, radius, radius)
            quotient = lump(process.keeping(kept), expected[kept], guess)
            if len(quotient.expected) > quotient.process.size:
                break
            blocks = np.zeros(len(layout.states), dtype=np.int64)
            blocks[layout.live] = quotient.state
            rough, actions = values(model, estimate.values), action_set(layout, optimal)
            draft.add("optimal-actions", **about, actions=actions, estimate=rough, blocks=blocks.tolist())
            return
        estimate.refine()
    best = optimise(process, expected).values if estimate.radius else estimate.values
    optimal_values(draft, model, about, best, optimal)


@dataclass(frozen=True)
class PairFacts:
    """Adds facts about a `pair` to a draft. `about` has the keys that name its model and rewards."""

    draft: Draft
    pair: Pair
    about: dict[str, Any]

    @staticmethod
    def of(draft: Draft, pair: Pair, role: str = "model") -> PairFacts:
        model = draft.model(pair.model, role)
        named = zip((pair.first, pair.second), pair.names, strict=True)
        return PairFacts(
            draft, pair, {"model": model, "rewards": [draft.reward(pair.model, *x) for x in named]}
        )

    def _values(self, vector: Vector) -> dict[str, Any]:
        return values(self.pair.model, vector, reachable=True)

    def _chains(self, policies: Iterable[Policy]) -> list[Chain]:
        part = self.pair.model.reachable
        return [Chain(part.process, policy.vector[part.choices]) for policy in policies]

    def _range(self, expected: Vector) -> tuple[fmpq, list[dict[str, Any]]]:
        """Return the range of J, and its witness."""
        part = self.pair.model.reachable
        best, worst = (optimise(part.process, signed).values for signed in (expected, -expected))
        return part.initial @ best + part.initial @ worst, [self._values(best), self._values(worst)]

    def scaling(self, scale: fmpq, potential: Vector, scope: str) -> None:
        """Add that R₂ = scale·R₁ + M·potential, with the potential over all live states."""
        phi = values(self.pair.model, potential)
        self.draft.add("scaling", **self.about, scale=number(scale), potential=phi, scope=scope)

    def different_order(self, policies: tuple[Policy, Policy]) -> None:
        initial, chains, estimates = self.pair.model.reachable.initial, self._chains(policies), []
        for expected in self.pair.expected:
            one, two = (Estimate(chain, expected) for chain in chains)
            while (error := one.radius + two.radius) and abs(initial @ (one.values - two.values)) <= error:
                progress.report("ranking two policies for the certificate")
                one.refine()
                two.refine()
            estimates.append([self._values(one.values), self._values(two.values)])
        tables = [policy.vector.mapped(number) for policy in policies]
        self.draft.add("different-order", **self.about, policies=tables, estimates=estimates)

    def same_optimal_actions(self, same: bool) -> None:
        model = self.pair.model
        for reward, name in zip((self.pair.first, self.pair.second), self.about["rewards"], strict=True):
            about, expected = {"model": self.about["model"], "reward": name}, model.expected(reward)
            optimal_actions(self.draft, model, about, expected, optimal_choices(model.process, expected))
        self.draft.add("same-optimal-actions", **self.about, same=same)

    def starc(self, distance: Chord, bound: fmpq | int = 0) -> None:
        potentials = map(least_squares(self.pair.model).potential, self.pair.expected)
        self.draft.add(
            "starc",
            **self.about,
            cosine=number(distance.signed_square),
            bound=number(bound),
            potentials=list(map(self._values, potentials)),
        )

    def range_distance(self, distance: fmpq) -> None:
        sizes, ranges = zip(*map(self._range, self.pair.expected), strict=True)
        one, two = (r * (1 / size if size else 0) for r, size in zip(self.pair.expected, sizes, strict=True))
        extremes = self._range(one - two)[1]
        self.draft.add(
            "range-distance", **self.about, distance=number(distance), ranges=ranges, extremes=extremes
        )

    def regret(self, share: fmpq, policies: tuple[Policy, Policy], multiplier: fmpq) -> None:
        (one, two), chains = self.pair.expected, self._chains(policies)
        self.draft.add(
            "regret",
            **self.about,
            share=number(share),
            policies=[policy.vector.mapped(number) for policy in policies],
            values=[[self._values(chain.values(expected)) for chain in chains] for expected in (one, two)],
            multiplier=number(multiplier),
            extremes=self._range(one - two * multiplier)[1],
            span=self._range(one)[1],
        )

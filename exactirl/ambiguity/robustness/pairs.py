"""How far apart can two rewards be, when one agent under the first behaves as another under the second?

Condition 1 of Definitions 7 and 8 asks this of f and g, and condition 3 of f and f. The answer is a reason,
the supremum of the distance where it is known, and pairs of rewards that come near it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, permutations, product, starmap
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.inverse.members import Advantage, Observation
from exactirl.ambiguity.robustness.misspecification import Agent, freedom, is_steerable, steerable_states
from exactirl.ambiguity.robustness.real_rewards import HALF, ONE, ZERO, RealReward
from exactirl.mdp.behaviour.boltzmann import Logits, optimal_advantages
from exactirl.mdp.behaviour.standard import Behaviour
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.optimality import SMALL
from exactirl.rewards.distances.canonical import least_squares

type Pairs = Iterator[tuple[RealReward, RealReward]]

_TRIED = 8
"""How many states or choices a search for a distant pair starts from."""

_MOST_POLICIES = 256
_GROWTH = [2 ** (2**n - 1) for n in range(20)]


@dataclass(frozen=True)
class Confusion:
    """Why, and how far, rewards with the same behaviour may differ. `supremum` is None where not known.

    `pairs(far)` yields such rewards. Unless `same_optima`, some pair has different optimal actions; with
    `far`, the pairs are chosen for their distance instead. `measure` bounds a supremum that is costly.
    """

    reason: str
    reference: str
    supremum: Real | None
    pairs: Callable[[bool], Pairs] = lambda far: iter(())
    same_optima: bool = False
    measure: Callable[[], tuple[Real, Real]] | None = None


def confusion(one: Agent, two: Agent) -> Confusion:
    """Describe the pairs R₁, R₂ with one(R₁) = two(R₂)."""
    if not freedom(one.judge.reachable.process):
        return _harmless("no reachable state has two actions, so every reward is trivial", "Section 2.1")
    if one.behaviour.soft != two.behaviour.soft:
        return _all_tied(one, two) if one.behaviour.soft else _all_taken(one, two)
    if one.blind_spot or two.blind_spot:
        return _blind(one, two)
    if not one.behaviour.soft:
        return _cones(one)
    if one.behaviour.kind == two.behaviour.kind:
        return _proportional("")
    if not is_steerable(one.judge.reachable.process):
        return _proportional("no policy changes how often a state with several actions is visited, so ")
    return _entropy_bonus(one, two)


def _harmless(reason: str, reference: str) -> Confusion:
    return Confusion(reason, reference, ZERO, same_optima=True)


def _proportional(since: str) -> Confusion:
    reason = f"{since}rewards with the same behaviour differ by a positive factor and a trivial reward"
    return _harmless(reason, "Theorem 26")


def _as_logits(judge: Model, expected: Vector, bits: int = 24) -> Vector:
    """Return logits, with greatest entry 0 in each state, that differ from a reward by a trivial one.

    In a large model those are as long as V*, so they are rounded to some `bits` of the reward's size.
    """
    part, process = judge.reachable, judge.reachable.process
    if process.size > SMALL:
        bits += (1 / expected.bound()).ceil().bit_length()
        near = Logits(process, expected, fmpq(1)).near(bits).floored(bits)
        logits = near - near.maxima(process.starts)[process.owner]
    else:
        logits = optimal_advantages(process, expected)
    return logits.reduced().placed(part.choices, judge.layout.size)


def _explaining(agent: Agent, logits: Vector) -> Advantage:
    """Return the reward with values 0 whose policy is the softmax of the logits, or else their maximisers."""
    layout = agent.model.layout
    return (
        Observation.softmax(layout, logits).simplest(agent.behaviour)
        if agent.behaviour.soft
        else Advantage.of(layout, logits)
    )


def _blind(one: Agent, two: Agent) -> Confusion:
    blind = one if one.blind_spot else two
    spot, judge = blind.blind_spot, one.judge
    assert spot is not None

    def showing(logits: Vector, size: int) -> tuple[RealReward, RealReward]:
        """Return two rewards that give these logits; the blind agent's has twice the spot added."""
        shift = spot * (2 * size * blind.behaviour.temperature)
        first, second = (
            RealReward.of(_explaining(agent, logits * size), shift if agent is blind else None)
            for agent in (one, two)
        )
        return first, second

    def pairs(far: bool) -> Pairs:
        if one is two:
            yield RealReward.of(None, spot), RealReward.of(None, -spot)
            return
        if judge.reachable.process.size > SMALL:
            # The uniform policy has shorter rewards that differ, though they are not opposite.
            yield showing(Vector.zeros(judge.layout.size), 1)
        # Both agents show the policy of the reward −spot.
        against = -judge.expected(spot)[judge.reachable.choices]
        yield from (showing(_as_logits(judge, against, 16 + 4 * size.bit_length()), size) for size in _GROWTH)

    reason = (
        f"{blind.letter} ignores shaping and S′-redistribution in its own environment, and some such change "
        "reorders policies where rewards are judged"
    )
    return Confusion(reason, "Theorems 52 to 55", ONE, pairs)


def _penalty(judge: Model, amounts: dict[int, fmpq | int]) -> Vector:
    """Return a vector over all choices that is negative at some reachable ones."""
    return -Vector.sparse(judge.layout.size, {int(judge.reachable.choices[k]): x for k, x in amounts.items()})


def _spare_choices(judge: Model) -> list[int]:
    """Return the reachable choices that are not the first of their state."""
    process = judge.reachable.process
    return np.delete(np.arange(len(process.owner)), process.starts[:-1]).tolist()


def _all_taken(one: Agent, two: Agent) -> Confusion:
    """The learner assumes optimality, and the agent takes every action."""
    judge, spot = one.judge, one.blind_spot

    def pairs(far: bool) -> Pairs:
        if spot:
            yield RealReward.of(None, spot), RealReward.of(None, -spot)
        else:
            paid = Reward.of(judge.layout, _penalty(judge, {_spare_choices(judge)[0]: 1}))
            yield RealReward.of(None, Reward.of(judge.layout)), RealReward.of(None, paid)

    reason = "g takes every action whatever the reward is, so f concludes that all actions are optimal"
    return Confusion(reason, "Theorem 58", ONE if spot else HALF, pairs)


def _all_tied(one: Agent, two: Agent) -> Confusion:
    """The learner assumes a softmax, and the agent is optimal. They meet only in the uniform policy."""
    judge = one.judge
    zero, uniform = Reward.of(judge.layout), _explaining(one, Vector.zeros(judge.layout.size))
    sides = [bool(one.blind_spot) or not RealReward.of(uniform).known_trivial(judge), bool(two.blind_spot)]
    if not any(sides):
        reason = "they agree only on the uniform policy, which both give to trivial rewards alone"
        return _harmless(reason, "Section 3.5")

    def pairs(far: bool) -> Pairs:
        mine, theirs = one.blind_spot or zero, two.blind_spot or zero
        for size in (0, 1, 2**40):
            for sign in (0, 1, -1):
                yield RealReward.of(uniform, mine * size), RealReward.of(None, theirs * sign)

    reason = "they agree on the uniform policy, and one of them gives it to a reward that is not trivial"
    return Confusion(reason, "Section 3.5", None if all(sides) else HALF, pairs)


def _cones(agent: Agent) -> Confusion:
    """Both are optimal, and their advantages agree where it matters."""
    judge, spare = agent.judge, _spare_choices(agent.judge)
    if len(spare) == 1:
        reason = (
            "only one reachable state has a choice, between two actions, so the optimal actions fix the order"
        )
        return _harmless(reason, "Proposition 49")

    def pair(*penalties: Vector) -> tuple[RealReward, RealReward]:
        first, second = (RealReward.of(Advantage.of(judge.layout, penalty)) for penalty in penalties)
        return first, second

    def pairs(far: bool) -> Pairs:
        yield pair(*(_penalty(judge, {i: 1, j: fmpq(1, 2)}) for i, j in permutations(spare[:2])))
        for places in (1, 2, 6, 30, 300) if agent.diameter.exact else (6,):
            rewards = agent.diameter.within(fmpq(int(agent.diameter.exact), 10**places)).rewards
            yield pair(*(reward.on_choice for reward in rewards))

    def measure() -> tuple[Any, Any]:
        return agent.diameter.at_least, agent.diameter.at_most

    reason = "the optimal actions do not tell how much worse the other actions are"
    return Confusion(reason, "Propositions 49 and 67", None, pairs, same_optima=True, measure=measure)


def _entropy_bonus(one: Agent, two: Agent) -> Confusion:
    """One is Boltzmann-rational and the other MCE. Their rewards differ by a reward for being in a state."""
    judge = one.judge
    process, zero = judge.reachable.process, Vector.zeros(judge.layout.size)
    bonus = RealReward.of(Observation.softmax(judge.layout, zero).simplest(Behaviour("mce", fmpq(1))))
    uneven = not bonus.known_trivial(judge)

    def logits(far: bool) -> Iterator[Vector]:
        if uneven:
            # Near the uniform policy the MCE reward stays near the bonus, and the other points anywhere.
            yield zero
            for places in (2**n for n in range(12)):
                against = -judge.expected(bonus.rounded(places))[judge.reachable.choices]
                yield _as_logits(judge, against, 24 + 4 * places) / 10**places
            return
        for state in islice(steerable_states(process), _TRIED if far else None):
            first = int(process.starts[state])
            yield from (_penalty(judge, {choice: 1}) for choice in (first, first + 1))
            if far:
                here = Vector.integers(process.owner == state)
                shapes = [_as_logits(judge, here * sign) for sign in (1, -1)]
                shapes += [_penalty(judge, dict.fromkeys(range(first + 1, process.starts[state + 1]), 1))]
                shapes += [_penalty(judge, {choice: 1}) for choice in (first, first + 1)]
                yield from (shape / 1000 for shape in shapes)

    def pairs(far: bool) -> Pairs:
        for shared in logits(far):
            yield RealReward.of(_explaining(one, shared)), RealReward.of(_explaining(two, shared))

    reason = (
        "an MCE agent also values the entropy of later states, and the policy affects which states it visits"
    )
    if uneven:
        return Confusion(reason, "Theorems 57 and 59", ONE, pairs)
    return Confusion(reason, "Theorems 57 and 59", None, pairs, measure=lambda: (ZERO, _entropy_bound(judge)))


def _entropy_bound(judge: Model) -> Real:
    """Bound the distance between the two explanations of a policy, when that of the uniform one is trivial.

    Take logits z with greatest entry 0. The explanations are z and z − w, up to trivial rewards, where w(s)
    lies between the mean of z(s, ·) and 0. That mean is a linear form in c(z) once the maximisers are fixed.
    So ‖c(w)‖ ≤ κ‖c(z)‖, where κ² multiplies the greatest eigenvalues of two Gram matrices; and sin θ ≤ κ.
    """
    process, squares = judge.reachable.process, least_squares(judge)
    if prod(np.diff(process.starts).tolist()) > _MOST_POLICIES:
        return ONE
    states = [Vector.integers(process.owner == state) for state in steerable_states(process)]
    means = [here * process.uniform() for here in states]

    def spread(policy: tuple[int, ...]) -> fmpq:
        chain = Chain(process, np.array(policy))
        forms = [mean + chain.occupancy(process.shaping.T @ mean) for mean in means]
        return max(sum(abs(one @ (other / squares.weights)) for other in forms) for one in forms)

    # Row sums bound the eigenvalues. All w(s) have one sign, so negative inner products only help.
    square = max(sum(max(entry, 0) for entry in row) for row in squares.gram(states))
    square *= max(map(spread, product(*starmap(range, pairwise(process.starts.tolist())))))
    return Chord(1 - square) if square < 1 else ONE

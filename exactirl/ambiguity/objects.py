"""Reward objects (Definition 1): the built-in ones, and linear ones that users define.

Fragments include the empty one. β and α change no partition. J, ORD and OPT concern the reachable states. The
policies that maximise J from μ₀ alone have the partition of `optimal-trajectories`, which can be coarser than
OPT. A generic cone of optimal actions has the dimension of the whole space.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.blocks import ascending, one_row
from exactirl.ambiguity import relations
from exactirl.ambiguity.partitions import (
    Affine,
    AllDynamicsOrder,
    OptimalActions,
    OptimalValues,
    Partition,
    Rays,
)
from exactirl.errors import InputError, LimitError, UnknownName
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.policy import Policy
from exactirl.mdp.reward import Reward
from exactirl.rewards.all_dynamics.verdict import decisions
from exactirl.rewards.spaces import named as spaces
from exactirl.rewards.spaces.frames import Frame
from exactirl.rewards.spaces.subspaces import Subspace

MAX_WEIGHTS = 10_000_000


@dataclass(frozen=True)
class RewardObject:
    """A function of the reward.

    `invariances` says in words what keeps it, and `reason` why `kernel` finds what may be added to a reward.
    `kernel` takes the model, then the policy if the object `uses_policy`, then any `weights`. `shape` makes
    the partition from the model and that subspace.
    """

    name: str
    title: str
    invariances: str
    reason: str
    reference: str
    kernel: Callable[..., Subspace]
    shape: Callable[[Model, Subspace], Partition] = Affine
    uses_policy: bool = False
    weights: tuple[Any, ...] = ()

    def invariant(self, model: Model, policy: Policy) -> Subspace:
        return self.kernel(model, *[policy] * self.uses_policy, *map(model.reward, self.weights))

    def partition(
        self, model: Model, policy: Policy, where: str = "", invariant: Subspace | None = None
    ) -> Partition:
        space = invariant or self.invariant(model, policy)
        return self.shape(model, space.named(f"K({self.name}{where})"))

    def __repr__(self) -> str:
        return f"<RewardObject {self.name}: {self.title}>"


type ObjectLike = str | RewardObject


def _optimal_values(model: Model, kernel: Subspace) -> Partition:
    # With no choice to make, V* is the value of the only policy.
    return (OptimalValues if model.layout.size > model.process.size else Affine)(model, kernel)


def _all_dynamics(model: Model, kernel: Subspace) -> Partition:
    # With one state there is one τ.
    return (AllDynamicsOrder if decisions(model) and len(model.states) > 1 else Rays)(model, kernel)


def _optimal_actions(scope: Any) -> Callable[[Model, Subspace], Partition]:
    return lambda model, kernel: OptimalActions(model, kernel, scope)


_MEANS = "S′-redistribution"
_SHAPED = "potential shaping and S′-redistribution"
_UNSEEN = "any change to transitions that no policy makes"
_IMPOSSIBLE = "any change to transitions of probability 0"
_LEVEL = "shaping by a potential that is constant on the initial states"
_FIXED_Q = "Q determines V, and Q = r + γτV. So equal Q means Δr + γτΔV = 0 and ΔV = 0; and r determines Q."
_FIXED_A = (
    "A* = r + MV*, and it is the only shaping of r whose greatest entry in each state is 0. So equal A* "
    "means Δr + MΔV = 0."
)
_FIXED_LOG = (
    "α log π = r + MV for the soft values V, and it is the only shaping of r that is α times the logarithm "
    "of a policy. So equal policies means Δr + MΔV = 0."
)
_SUPPORTED = (
    "The policy takes every action, so its trajectories show it at the reachable states and nowhere else. "
    "There, equal policies means Δr + MΔV = 0."
)
_CONE = "Adding X keeps the optimal actions of every reward exactly when X ties all actions: Δr + MΔV = 0"
_PATHS = (
    "If all trajectories' returns move alike, so do those from each state: ΔG(s) = ΔR + γΔG(s′) at each step"
)
_FRAGMENTS = "One possible step is a fragment, and its return is its reward; longer ones add nothing."

# fmt: off
# A node of the lattice is named after its first object, so the best known come first.
OBJECTS = {each.name: each for each in [
    RewardObject("reward", "the reward R", "nothing", "Only 0 can be added.", "", spaces.nothing),
    RewardObject("q-optimal", "the optimal Q-function Q*", _MEANS, _FIXED_Q, "Lemma 109",
                 relations.q_optimal),
    RewardObject("q-policy", "the Q-function of the policy π", _MEANS,
                 "Q is linear in R. It is 0 when r + γτV = 0, where V solves Π(r + MV) = 0.", "Lemma 108",
                 relations.q_policy, uses_policy=True),
    RewardObject("q-soft", "the soft Q-function", _MEANS, _FIXED_Q, "Lemma 110", relations.q_optimal),
    RewardObject("v-optimal", "the optimal values V*",
                 "any change that keeps r + MV* ≤ 0, with an equality in each state",
                 "Each action is optimal for some reward, so adding X keeps every V* only if Δr = 0.", "",
                 relations.q_optimal, _optimal_values),
    RewardObject("v-policy", "the values of the policy π", "any change whose mean under π is 0 in each state",
                 "V is linear in R, and solves Π(r + MV) = 0. Put V = 0.", "", relations.v_policy,
                 uses_policy=True),
    RewardObject("evaluation", "the return J of every policy",
                 f"{_MEANS}, shaping by a potential of mean 0 under μ₀, and {_UNSEEN}",
                 "J is linear in R, and J(π) = μ₀·V + Σ d(s, a)·(r + MV)(s, a) for any V, with d the "
                 "occupancy of π. It is 0 for every π when, for some V, r + MV = 0 on the reachable choices "
                 "and μ₀·V = 0.", "Lemma 99", relations.evaluation),
    RewardObject("boltzmann", "the Boltzmann-rational policy", _SHAPED,
                 f"The policy and A* determine each other. {_FIXED_A}", "Theorem 45", relations.advantages),
    RewardObject("mce", "the maximal causal entropy policy", _SHAPED, _FIXED_LOG, "Theorem 46",
                 relations.advantages),
    RewardObject("advantage-optimal", "the optimal advantages A*", _SHAPED, _FIXED_A, "Lemma 112",
                 relations.advantages),
    RewardObject("advantage-policy", "the advantages of the policy π", _SHAPED,
                 "A is linear in R. It is 0 when r + MV = 0, where V solves Π(r + MV) = 0.", "Lemma 111",
                 relations.advantage_policy, uses_policy=True),
    RewardObject("boltzmann-trajectories", "the trajectories of the Boltzmann-rational policy",
                 f"potential shaping, {_MEANS}, and {_UNSEEN}", _SUPPORTED, "",
                 relations.reachable_advantages),
    RewardObject("mce-trajectories", "the trajectories of the maximal causal entropy policy",
                 f"potential shaping, {_MEANS}, and {_UNSEEN}", _SUPPORTED, "",
                 relations.reachable_advantages),
    RewardObject("order-star", "the order of all lotteries, possible or not (ORD*)",
                 "positive scaling and potential shaping",
                 "A shaping moves the returns of all trajectories from a state alike, and nothing else does.",
                 "Proposition 86", spaces.shaping, Rays),
    RewardObject("order", "the order of policies (ORD)",
                 f"positive scaling, potential shaping, {_MEANS}, and {_UNSEEN}",
                 "Adding X keeps every order exactly when all policies tie under X: Δr + MΔV = 0 on the "
                 "reachable choices.", "Theorem 26", relations.reachable_advantages, Rays),
    RewardObject("optimal-policy", "the optimal actions of every state (o*)", "optimality-preserving maps",
                 f"{_CONE}.", "Theorem 47", relations.advantages, _optimal_actions("all")),
    RewardObject("opt", "the set of optimal policies (OPT)",
                 "any change that keeps the optimal actions of the reachable states",
                 f"{_CONE} on the reachable choices.", "Theorem 27", relations.reachable_advantages,
                 _optimal_actions("reachable")),
    RewardObject("optimal-trajectories", "the trajectories of the policy that takes every optimal action",
                 "any change that keeps the optimal actions of the states that optimal policies visit",
                 f"{_CONE} on the reachable choices.", "", relations.reachable_advantages,
                 _optimal_actions("visited")),
    RewardObject("fragment-return", "the return of every possible fragment", _IMPOSSIBLE, _FRAGMENTS, "",
                 spaces.impossible),
    RewardObject("fragment-comparisons", "Boltzmann comparisons of fragments", _IMPOSSIBLE,
                 f"Comparing with the empty fragment gives each return. {_FRAGMENTS}", "", spaces.impossible),
    RewardObject("return", "the return G of every possible trajectory",
                 f"shaping by a potential that is 0 on the initial states, and {_UNSEEN}",
                 f"{_PATHS}, and ΔG = 0 at the initial states.", "", relations.returns),
    RewardObject("trajectory-comparisons", "Boltzmann comparisons of trajectories",
                 f"{_LEVEL}, and {_UNSEEN}",
                 f"Comparisons give differences of returns. {_PATHS}, and ΔG is one number at the initial "
                 "states.", "", relations.return_differences),
    RewardObject("lotteries", "the order of lotteries over trajectories",
                 f"positive scaling, {_LEVEL}, and {_UNSEEN}",
                 f"The order of lotteries fixes G up to a positive affine map. {_PATHS}, and ΔG is one "
                 "number at the initial states.", "", relations.return_differences, Rays),
]}

ALL_DYNAMICS = RewardObject(
    "order-all-dynamics", "the order of policies under every τ (≡_Ω)",
    "positive scaling and potential shaping",
    "Only a shaping ties all policies under every τ, unless no episode has a decision.", "Appendix A.7",
    lambda model: (spaces.shaping if decisions(model) else spaces.everything)(model),
    _all_dynamics)
"""No data show this one, so only the lattice has it."""
# fmt: on


def linear_object(
    weights: Iterable[RewardLike], name: str = "linear", expected: bool = False
) -> RewardObject:
    """Return the object that gives Σ w(s, a, s′)·R(s, a, s′) for each w, which is written as a reward is.

    With `expected`, each term is also multiplied by τ(s′ | s, a).
    """
    if isinstance(weights, str | dict | Reward):
        raise InputError("the weights of a linear object are a list of rewards, names or tables")

    def kernel(model: Model, *resolved: Reward) -> Subspace:
        frame = Frame(model.layout)
        forms = [_form(model, each, expected) for each in resolved]
        return Subspace.solving(frame, name, Matrix.stacked([Matrix.zeros(0, frame.triples), *forms]))

    words, reason = "any change whose weighted sums are 0", "Each weighted sum is one linear equation."
    return RewardObject(name, f"the weighted sums {name}", words, reason, "", kernel, weights=tuple(weights))


def _form(model: Model, weights: Reward, expected: bool) -> Matrix:
    frame = Frame(model.layout)
    if expected:
        triples = spaces.possible_triples(model)
    else:
        choices, arrivals = (
            np.flatnonzero(part.nonzero()) for part in (weights.on_choice, weights.on_arrival)
        )
        if len(choices) * frame.states + len(arrivals) * model.layout.size > MAX_WEIGHTS:
            raise LimitError(f"a linear object may weigh at most {MAX_WEIGHTS:,} triples at a time")
        rows = np.add.outer(choices * frame.states, np.arange(frame.states))
        columns = np.add.outer(np.arange(model.layout.size) * frame.states, arrivals)
        triples = ascending(np.concatenate([rows.ravel(), columns.ravel(), frame.numbers(weights.on_triple)]))
    values = weights.at(*np.divmod(triples, frame.states))
    row = one_row(values * model.transitions.entries if expected else values)
    return Matrix(row.starts, triples[row.columns], row.entries, frame.triples)


def find_objects(model: Model, given: ObjectLike | Iterable[ObjectLike]) -> tuple[RewardObject, ...]:
    """Return the objects that names stand for, with their weights read.

    `weighted:A,B` and `expected:A,B` are the linear objects whose weights are the model's rewards A and B.
    """

    def find(each: ObjectLike) -> RewardObject:
        if isinstance(each, RewardObject):
            return replace(each, weights=tuple(map(model.reward, each.weights)))
        kind, colon, names = str(each).partition(":")
        if colon and kind in ("weighted", "expected"):
            return find(linear_object(names.split(","), each, expected=kind == "expected"))
        name = str(each).lower()
        name = "optimal-policy" if name == "optimal" else name  # as a model of behaviour is named
        if name not in OBJECTS:
            raise UnknownName("object", each, OBJECTS)
        return OBJECTS[name]

    found: dict[str, RewardObject] = {}
    for each in [given] if isinstance(given, str | RewardObject) else given:
        new = find(each)
        if new.name in found and not isinstance(each, str):
            raise InputError(f"two objects are named {new.name!r}")
        found[new.name] = new
    if not found:
        raise InputError("name at least one object")
    return tuple(found.values())

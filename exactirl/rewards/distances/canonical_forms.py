"""A reward's canonical form, as a reward that can be used and saved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from exactirl.algebra.indices import positions
from exactirl.algebra.numbers.deferred import Deferred, shown
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.symbolic.cases import assume_some_nonzero
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Part, Table
from exactirl.derivations.result import Result, exact, exact_and_decimal
from exactirl.errors import InputError, UnknownName, quoted
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model, PolicyLike, RewardLike, require_model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain, Estimate
from exactirl.rewards.conditions import proviso, statements, stating
from exactirl.rewards.distances.canonicalisations import Form
from exactirl.rewards.distances.digits import length, mean_at, potential_at
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.metrics import CANONICALISATIONS, Metric
from exactirl.rewards.distances.radicals import radicands, root
lazy from exactirl.rewards.distances.metric_explanations import explain_canonical


@dataclass(frozen=True, eq=False, repr=False)
class CanonicalForm(Result):
    """c(R) is `reward`. On the reachable choices, its mean is that of R shaped by `potential`."""

    ruler: Starc
    original: Reward
    name: str
    form: Form
    conditions: tuple[Any, ...]

    @cached_property
    def reward(self) -> Reward:
        return self.ruler.canonicalisation.reward(self.form.mean)

    @property
    def potential(self) -> ByState:
        model = self.ruler.model
        return ByState(model.layout, self.form.potential.placed(model.reachable.live, len(model.layout.live)))

    @property
    def length(self) -> Number:
        """The L2 norm of c(R)."""
        return root(self.form.square)

    @cached_property
    def trivial(self) -> bool:
        """Whether all policies tie under R."""
        if not self.form.waits:
            return self.form.mean.is_zero()
        return Estimate(Chain.uniform(self.form.part.process), self.form.expected).witness() is None

    def added(self, name: str | None = None) -> Model:
        """Return the model with c(R) as one more reward, ready to be saved."""
        name = f"{self.name}-canonical" if name is None else name
        if name in self.ruler.model.rewards:
            raise InputError(
                f"the model already has a reward named {quoted(name)}; choose another name (--name)"
            )
        return self.ruler.model.with_rewards({name: self.reward})

    def _terms(self) -> Iterator[tuple[int, tuple[str, str, str | None], Scalar]]:
        """Yield the profile: a reachable choice, its (s, a, s′) with None for any s′, and k there."""
        model, (choices, arrivals, factors) = self.ruler.model, self.form.canonicalisation.profile
        for k, choice in enumerate(choices.tolist()):
            arrival = None if arrivals is None else model.states[arrivals[k]]
            yield choice, (*model.layout.label(self.form.part.choices[choice]), arrival), factors[k]

    def to_json(self) -> dict[str, Any]:
        model, table = self.ruler.model, dict[str, dict[str, Any]]()
        # Each long mean is put in lowest terms once, and serves all its next states.
        means = list(self.form.mean)
        for choice, (state, action, arrival), factor in self._terms():
            if not means[choice]:
                continue
            paid, row = exact(means[choice] * factor), table.setdefault(state, {})
            if arrival is None:
                row[action] = paid
            else:
                row.setdefault(action, {})[arrival] = paid
        return {
            "canonicalisation": self.ruler.kind,
            "reward": table,
            "potential": self.potential.to_json(),
            "length": exact_and_decimal(self.length),
            "trivial": self.trivial,
            "conditions": statements(model, self.conditions),
            "unreachable": list(model.reachable.left_out),
        }

    def summary(self) -> Document:
        if self.form.waits:
            paid, size, potential = self._digits()
        else:
            paid, size = list(self.reward.summary().blocks), self.length
            potential = self.potential.items()
        model = self.ruler.model
        return Document(
            f"The canonical form of {self.name}",
            [
                Paragraph(f"c({self.name}) is {self.ruler.conventions['canonical form']}."),
                Paragraph("The reward is trivial: all policies tie.") if self.trivial else None,
                *paid,
                Paragraph("Its L2 norm is ", size, f". In expectation it is {self.name} + γΦ(s′) − Φ(s):"),
                Table(["state", "Φ"], potential, total=len(model.states)),
                proviso(model, self.conditions),
                model.reachable.note(),
            ],
        )

    def _digits(self) -> tuple[list[Block], Part, Iterable[tuple[str, Part]]]:
        """Return the form, its length and the potential, with digits in place of long numbers."""
        form, model = self.form, self.ruler.model
        place = positions(model.layout.live[form.part.live], len(model.states)).tolist()
        potential = (
            (state, 0 if k < 0 else shown(potential_at(form, k)))
            for state, k in zip(model.states, place, strict=True)
        )
        if self.trivial:
            return [Paragraph("The reward is 0 everywhere.")], 0, potential
        rows = (
            [state, action, "(any)" if arrival is None else arrival, shown(mean_at(form, choice) * factor)]
            for choice, (state, action, arrival), factor in self._terms()
        )
        caption = "The digits are certified; --json has the long exact numbers"
        count = len(form.canonicalisation.profile[0])
        table = Table(["state", "action", "next state", "reward"], rows, caption, count)
        size = Deferred(lambda: length(form, "l2"), lambda: self.length, partial(radicands, ""))
        return [table], shown(size), potential

    def explain(self) -> Derivation:
        return explain_canonical(self)


def canonical_form(
    model: Model,
    reward: RewardLike = None,
    method: str = "minimal",
    policy: PolicyLike | None = None,
    weights: RewardLike = None,
) -> CanonicalForm:
    """Return the canonical form of a reward (Definition 32), by the method "minimal", "occupancy" or "val".

    `policy` is that of VAL, and uniform by default. `weights` is a positive reward that weights the L2 norm.

    >>> from exactirl.mdp.examples import example
    >>> canonical_form(example("torus"), "R1", "val").reward("0", "right", "1")
    1
    """
    require_model(model)
    if method not in CANONICALISATIONS:
        raise UnknownName("canonicalisation", method, CANONICALISATIONS)
    ruler, paid = Starc(model, Metric(f"{method}-l2-l2", policy, weights)), model.reward(reward)
    form = ruler.form(paid)
    # The equations have one solution wherever the model is an MDP, so the conditions come from what is
    # reachable, and from the verdict that the reward is not trivial.
    with stating(model) as conditions:
        if not (form.waits or form.mean.rational):
            assume_some_nonzero(list(form.mean))
    return CanonicalForm(ruler, paid, model.reward_name(reward), form, tuple(conditions))

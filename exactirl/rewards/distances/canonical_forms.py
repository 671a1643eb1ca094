"""A reward's canonical form, as a reward that can be used and saved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactirl.algebra.scalars import Number
from exactirl.algebra.symbolic.cases import assume_some_nonzero
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Result, exact, exact_and_decimal
from exactirl.errors import InputError, UnknownName, quoted
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model, PolicyLike, RewardLike
from exactirl.mdp.reward import Reward
from exactirl.rewards.conditions import proviso, statements, stating
from exactirl.rewards.distances.canonicalisations import Form
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.metrics import CANONICALISATIONS, Metric
from exactirl.rewards.distances.radicals import root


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

    @property
    def trivial(self) -> bool:
        """Whether all policies tie under R."""
        return self.form.mean.is_zero()

    def added(self, name: str | None = None) -> Model:
        """Return the model with c(R) as one more reward, ready to be saved."""
        name = f"{self.name}-canonical" if name is None else name
        if name in self.ruler.model.rewards:
            raise InputError(
                f"the model already has a reward named {quoted(name)}; choose another name (--name)"
            )
        return self.ruler.model.with_rewards({name: self.reward})

    def to_json(self) -> dict[str, Any]:
        layout, listed = self.reward.layout, self.reward.on_triple
        table: dict[str, dict[str, Any]] = {}
        for (state, action), paid, row in zip(
            layout.labels(), self.reward.on_choice, listed.dicts(), strict=True
        ):
            if row or paid:
                entry = {layout.states[to]: exact(value) for to, value in row.items()}
                table.setdefault(state, {})[action] = entry or exact(paid)
        return {
            "canonicalisation": self.ruler.kind,
            "reward": table,
            "potential": self.potential.to_json(),
            "length": exact_and_decimal(self.length),
            "trivial": self.trivial,
            "conditions": statements(self.ruler.model, self.conditions),
            "unreachable": list(self.ruler.model.reachable.left_out),
        }

    def summary(self) -> Document:
        potential = self.potential
        return Document(
            f"The canonical form of {self.name}",
            [
                Paragraph(f"c({self.name}) is {self.ruler.conventions['canonical form']}."),
                Paragraph("The reward is trivial: all policies tie.") if self.trivial else None,
                *self.reward.summary().blocks,
                Paragraph(
                    "Its L2 norm is ", self.length, f". In expectation it is {self.name} + γΦ(s′) − Φ(s):"
                ),
                Table(["state", "Φ"], potential.items(), total=len(potential)),
                proviso(self.ruler.model, self.conditions),
                self.ruler.model.reachable.note(),
            ],
        )

    def explain(self) -> Derivation:
        from exactirl.rewards.distances.metric_explanations import explain_canonical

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
    if method not in CANONICALISATIONS:
        raise UnknownName("canonicalisation", method, CANONICALISATIONS)
    ruler, paid = Starc(model, Metric(f"{method}-l2-l2", policy, weights)), model.reward(reward)
    form = ruler.form(paid)
    # The equations have one solution wherever the model is an MDP, so the conditions come from what is
    # reachable, and from the verdict that the reward is not trivial.
    with stating(model) as conditions:
        if not form.mean.rational:
            assume_some_nonzero(list(form.mean))
    return CanonicalForm(ruler, paid, model.reward_name(reward), form, tuple(conditions))

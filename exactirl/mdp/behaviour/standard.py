"""The three standard behavioural models (Section 3.5): optimal, Boltzmann-rational and MCE policies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import fmpq
lazy from sympy import exp

from exactirl.algebra.numbers.enclosures import Enclosed, Near, entry_ball, read_digits, remembered
from exactirl.algebra.numbers.rationals import DIGITS, Rational
from exactirl.algebra.scalars import Number, public
from exactirl.derivations.conditions import typeset
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Part, Table
from exactirl.derivations.numerals import rounded
from exactirl.derivations.result import Result, exact
from exactirl.errors import InputError, Undecided, UnknownName, located, needs_numbers, quoted
from exactirl.mdp.behaviour.boltzmann import Logits, probabilities
from exactirl.mdp.behaviour.entropy import SoftValues
from exactirl.mdp.layout import ByChoice, ByName, Layout
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reading.numbers import read_scalar
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.solution import optimal_actions
lazy from exactirl.mdp.behaviour.explanations import explain_policy

KINDS = {"optimal": None, "boltzmann": "beta", "mce": "alpha"}
"""Each model of behaviour, and the name of its parameter."""


@dataclass(frozen=True)
class Behaviour:
    """A kind of behaviour, and its `temperature` in units of reward: 1/β, or α, or 1 for optimality."""

    kind: str
    temperature: fmpq

    @staticmethod
    def of(behaviour: BehaviourLike | None, beta: Any = None, alpha: Any = None) -> Behaviour:
        """Read "optimal", "boltzmann" or "mce", perhaps with its parameter, which is 1 by default.

        None stands for Boltzmann rationality, or for MCE if `alpha` is given.

        >>> print(Behaviour.of("boltzmann,beta=2.5"), "and", Behaviour.of("mce", alpha="1/3"))
        Boltzmann (β = 5/2) and MCE (α = 1/3)
        """
        given = [(name, value) for name, value in (("beta", beta), ("alpha", alpha)) if value is not None]
        if behaviour is None:
            behaviour = "boltzmann" if alpha is None else "mce"
        kind, *settings = (part.strip() for part in _spelling(behaviour).split(","))
        if (kind := {"optimal-policy": "optimal"}.get(kind.lower(), kind.lower())) not in KINDS:
            raise UnknownName("model of behaviour", kind, KINDS)
        given += [(name.strip(), value) for name, _, value in (text.partition("=") for text in settings)]
        for name, _ in given:
            if name != KINDS[kind]:
                takes = f"{KINDS[kind]}=NUMBER" if KINDS[kind] else "no parameter"
                raise InputError(f"the model of behaviour {quoted(kind)} takes {takes}, not {quoted(name)}")
        if len(given) > 1:
            raise InputError(f"{KINDS[kind]} is given twice")
        with located(str(KINDS[kind])):
            value = read_scalar(given[0][1]) if given else fmpq(1)
            if not isinstance(value, fmpq) or value <= 0:
                raise InputError(f"{quoted(value)} is not a positive number")
        return Behaviour(kind, 1 / value if kind == "boltzmann" else value)

    @property
    def soft(self) -> bool:
        """Whether every action is taken."""
        return self.kind != "optimal"

    @property
    def parameter(self) -> fmpq:
        """β or α."""
        return 1 / self.temperature if self.kind == "boltzmann" else self.temperature

    def describe(self) -> Part:
        if not self.soft:
            return "optimal"
        return "Boltzmann (β = " if self.kind == "boltzmann" else "MCE (α = ", self.parameter, ")"

    def __str__(self) -> str:
        return "".join(map(str, self.describe()))

    def to_json(self) -> dict[str, str]:
        name = KINDS[self.kind]
        return {"kind": self.kind} | ({name: exact(self.parameter)} if name else {})


type BehaviourLike = str | Behaviour


def _spelling(behaviour: BehaviourLike) -> str:
    if isinstance(behaviour, Behaviour):
        return behaviour.kind + f",{KINDS[behaviour.kind]}={behaviour.parameter}" * behaviour.soft
    if not isinstance(behaviour, str):
        raise InputError(f"a model of behaviour is a name such as 'mce', not a {type(behaviour).__name__}")
    return behaviour


@dataclass(frozen=True, eq=False, repr=False)
class SoftPolicy(Result, ByName[dict[str, Number]]):
    """State → action → probability, under Boltzmann rationality or maximal causal entropy.

    `logarithms` is log π. Only a Boltzmann policy has exact `logits`, βA*; only an MCE policy has `soft`.
    """

    model: Model
    reward: Reward
    name: str
    behaviour: Behaviour
    logarithms: Near
    boltzmann: Logits | None
    soft: SoftValues | None
    digits: int | None

    @property
    def layout(self) -> Layout:  # type: ignore[override]
        return self.model.layout

    @cached_property
    def logits(self) -> ByChoice | None:
        return None if self.boltzmann is None else ByChoice(self.layout, self.boltzmann.exact)

    @property
    def _symbolic(self) -> bool:
        return self.boltzmann is not None and not (self.boltzmann.waiting or self.boltzmann.exact.rational)

    def __getitem__(self, state: str) -> dict[str, Number]:
        layout = self.model.layout
        if (place := layout.position[layout.state(state)]) < 0:
            return {}
        if self._symbolic and self.logits is not None:
            powers = {action: exp(logit) for action, logit in self.logits[state].items()}
            return {action: power / sum(powers.values()) for action, power in powers.items()}
        chances = probabilities(self.model.process.starts, place, self.logarithms, self.boltzmann)
        return dict(zip(self.model.actions(state), map(public, chances), strict=True))

    @cached_property
    def soft_values(self) -> dict[str, Number]:
        """State → the soft value α·log Σ exp(Q/α), for an MCE policy. It is 0 in terminal states."""
        if (soft := self.soft) is None:
            raise InputError("only an MCE policy has soft values; `solve` gives the values of this one")
        values, weight = remembered(soft.values), self.behaviour.temperature

        def value(place: int) -> Number:
            return Enclosed(lambda: entry_ball(values, place) * weight) if place >= 0 else Rational(0)

        return dict(zip(self, map(value, self.model.layout.position.tolist()), strict=True))

    def decimals(self, state: str, digits: int) -> dict[str, str]:
        """Return certified digits of a state's probabilities; with parameters, their formulas."""
        return {action: rounded(chance, digits) or exact(chance) for action, chance in self[state].items()}

    def to_json(self) -> dict[str, Any]:
        digits = self.digits or DIGITS
        answer = {
            "behaviour": self.behaviour.to_json(),
            "policy": {state: self.decimals(state, digits) for state in self},
        }
        if self.logits is not None:
            return answer | {"logits": self.logits.to_json()}
        return answer | {"soft_values": {state: v.decimal(digits) for state, v in self.soft_values.items()}}

    def summary(self) -> Document:
        digits, logits = self.digits or 10, self.boltzmann

        def rows() -> Iterator[list[Part]]:
            for state in self:
                for action, chance in self.decimals(state, digits).items():
                    choice = self.layout.choice(self.layout.state(state), action)
                    yield [state, action, chance, *([] if logits is None else [logits.shown(choice, digits)])]

        header = ["state", "action", "probability", *([] if logits is None else ["logit βA*"])]
        accuracy = "Each decimal is off by less than one unit in its last place."
        exactly = "" if logits is None else " Exactly, the policy is the softmax of the logits."
        exactly += " --json has those as fractions." * bool(logits and logits.waiting)
        return Document(
            f"{'MCE' if logits is None else 'Boltzmann'} policy under the reward {self.name}",
            [
                Paragraph("Behaviour: ", self.behaviour.describe(), ". Discount γ = ", self.model.gamma, "."),
                Table(header, rows(), total=self.model.layout.size),
                Paragraph("Domain: ", typeset(parameters.statements()), ".")
                if self._symbolic and (parameters := self.model.parameters)
                else Paragraph(f"{accuracy}{exactly}"),
            ],
        )

    def explain(self) -> Derivation:
        return explain_policy(self)


def policy(
    model: Model,
    reward: RewardLike = None,
    behaviour: BehaviourLike | None = None,
    *,
    beta: Any = None,
    alpha: Any = None,
    digits: int | None = None,
) -> Any:
    """Return how an agent with this reward behaves: a `SoftPolicy`, or for "optimal" the optimal actions.

    `digits` sets how many are printed; each probability's own `decimal(n)` gives any number of them.
    Past 500 states the summary prints digits of the logits, and JSON still has the fractions.
    """
    require_model(model)
    kind = Behaviour.of(behaviour, beta, alpha)
    digits = None if digits is None else read_digits(digits)
    if not kind.soft:
        return optimal_actions(model, reward)
    paid, name, process = model.reward(reward), model.reward_name(reward), model.process
    expected = model.expected(paid)
    if kind.kind == "mce":
        if not (process.rational and expected.rational):
            raise needs_numbers("an MCE policy has no closed form, so it")
        soft = SoftValues(process, expected, kind.temperature)
        return SoftPolicy(model, paid, name, kind, remembered(soft.logarithms), None, soft, digits)
    logits = Logits(process, expected, kind.temperature)
    try:
        logits.near(0)
    except Undecided:
        raise needs_numbers("the optimal actions may change with the parameters, so the policy") from None
    return SoftPolicy(model, paid, name, kind, remembered(logits.logarithms), logits, None, digits)

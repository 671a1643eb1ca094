"""The upper and lower diameter of an invariance partition (Definition 6), under the standard STARC metric."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from exactirl.algebra.scalars import Number, public
from exactirl.ambiguity.diameters.optimal import is_numeric, optimal_policy_diameter
from exactirl.ambiguity.diameters.widest_class import OptimalDiameter, extent_json
from exactirl.ambiguity.objects import ObjectLike
from exactirl.ambiguity.partitions import OptimalActions, OptimalValues
from exactirl.ambiguity.settings import Setting
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Part
from exactirl.derivations.result import Result
from exactirl.errors import InputError
from exactirl.mdp.model import Model, PolicyLike
from exactirl.mdp.reward import Reward
from exactirl.rewards.spaces.named import trivial
from exactirl.rewards.spaces.views import derive_dimension, in_brief


class Extent(NamedTuple):
    """Bounds on a diameter, which are equal if it is known; and why they hold."""

    low: Number
    high: Number
    reason: Part

    @staticmethod
    def exactly(value: Number, reason: Part) -> Extent:
        return Extent(public(value), public(value), reason)

    @property
    def value(self) -> Number | None:
        return self.low if self.low == self.high else None

    def words(self) -> Part:
        return ("undecided, between ", self.low, " and ", self.high) if self.value is None else self.value

    def to_json(self) -> dict[str, Any]:
        return extent_json(self.low, self.high)


@dataclass(frozen=True, eq=False, repr=False)
class Diameter(Result):
    """`upper` and `lower` are numbers, or None where only their `extents` are known.

    `direction` can be added to any reward unseen, and changes the order of policies, if there is one such.
    For optimal actions, `cones` has the widest class, and two rewards in it.
    """

    setting: Setting
    extents: tuple[Extent, Extent]
    direction: Reward | None = None
    cones: OptimalDiameter | None = None

    @property
    def upper(self) -> Number | None:
        return self.extents[0].value

    @property
    def lower(self) -> Number | None:
        return self.extents[1].value

    @property
    def exit_status(self) -> int:
        return 3 if self.upper is None or self.lower is None else 0

    @property
    def verdict(self) -> dict[str, Any]:
        return {"upper": self.extents[0].to_json(), "lower": self.extents[1].to_json()}

    @property
    def headline(self) -> Part:
        return "upper: ", self.extents[0].words(), "; lower: ", self.extents[1].words()

    def to_json(self) -> dict[str, Any]:
        widest = {"widest_class": self.cones.witness_json()} if self.cones else {}
        return self.verdict | {"direction": self.direction and self.direction.to_json()} | widest

    def summary(self) -> Document:
        upper, lower = self.extents
        return Document(
            f"STARC diameter of {self.setting.objects[0].name}"
            + ", in the target" * bool(self.setting.target),
            [
                Paragraph("Upper: ", upper.words()),
                Paragraph("Lower: ", lower.words()),
                Paragraph(upper.reason),
                *(self.cones.witness() if self.cones else ()),
                None if lower is upper else Paragraph(lower.reason),
                self.direction and Paragraph("X: ", in_brief(self.direction)),
                (self.setting.target or self.setting.models[0]).reachable.note(),
            ],
        )

    def explain(self) -> Derivation:
        [(observed, partition)] = self.setting.sources
        proof, harmless = Derivation(self.summary().title), trivial(self.setting.target or partition.model)
        proof.step(
            f"K({observed.name}) is what can be added unseen. {observed.reason}", reference=observed.reference
        )
        proof.step("STARC ignores just scaling and the trivial rewards.", reference="Proposition 30")
        derive_dimension(proof, harmless + partition.invariant)
        if self.direction is None:
            proof.step("The sum is no larger than the trivial rewards, so all that can be added is trivial.")
        else:
            proof.step(
                ("The sum is larger than the trivial rewards. It holds X: ", in_brief(self.direction), ".")
            )
        if self.cones:
            proof.add(self.cones.explain())
        upper, lower = self.extents
        for extent in [upper] if lower is upper else self.extents:
            proof.step(extent.reason)
        proof.say("So, ", self.headline, ".")
        return proof


def _measure(setting: Setting) -> Diameter:
    [(_, partition)] = setting.sources
    model = partition.model
    harmless = trivial(setting.target or model)

    def both(value: int, reason: str, direction: Reward | None = None) -> Diameter:
        extent = Extent.exactly(value, reason)
        return Diameter(setting, (extent, extent), direction)

    if (direction := partition.invariant.outside(harmless)) is not None:
        reason = "Each class holds R + tX and R − tX, which tend to opposite orders as t grows."
        return both(1, reason, direction)
    if not harmless.codimension:
        return both(0, "All policies tie under every reward.")
    if isinstance(partition, OptimalValues):
        return both(1, "V* leaves A* free, so each class holds rewards that tend to opposite orders.")
    if not isinstance(partition, OptimalActions):
        return both(0, "All rewards of a class order the policies alike.")
    lower = Extent.exactly(0, "The rewards under which all actions tie form a class, and all are trivial.")
    own = setting.target is None or trivial(model) == harmless
    if own and harmless.codimension == 1:
        return both(0, "There is one comparison of two actions to make, and optimality gives its sign.")
    if not (own and is_numeric(judge := setting.target or model)):
        why = "The cones are measured only in their own environment, and once parameters have values (--set)."
        return Diameter(setting, (Extent(public(0), public(1), why), lower))
    cones = optimal_policy_diameter(judge)
    upper = Extent(cones.at_least, cones.at_most, cones.headline().parts)
    if partition.scope == "visited":
        upper = Extent(
            cones.at_least, public(1), "Its classes are unions of those of o*, which give the bound."
        )
    return Diameter(setting, (upper, lower), cones=cones)


def diameter(
    model: Model, observe: ObjectLike, *, target: Model | None = None, policy: PolicyLike = "uniform"
) -> Diameter:
    """Return the diameters of an object's classes, under the STARC metric of `target` or of the model.

    >>> from exactirl.mdp.examples import example
    >>> str(diameter(example("slippery-torus"), "boltzmann", target=example("torus")).lower)
    '1'
    """
    setting = Setting.of(model, observe, policy, target)
    if len(setting.models) * len(setting.objects) > 1:
        raise InputError("a diameter is that of one object in one model")
    return setting.answer(_measure)

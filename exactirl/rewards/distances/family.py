"""The STARC family (Definition 34): canonicalise, normalise, measure."""

from functools import cache, cached_property

from flint import fmpq

from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.vectors import Vector
from exactirl.errors import needs_numbers
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.rewards.distances.canonicalisations import Form, Levelling, canonicalisation
from exactirl.rewards.distances.metrics import CANONICALISATIONS, MEASURES, NORMS, Metric
from exactirl.rewards.distances.norms import Norm, Peak, Range, Sum
from exactirl.rewards.distances.radicals import nested_root, root, turn


class Starc:
    """One STARC metric on one model."""

    def __init__(self, model: Model, metric: Metric) -> None:
        self.model, self.metric = model, metric
        self.kind, self.norm, self.measure = metric.parts
        self.halved = metric.name == "starc"
        self.canonicalisation = canonicalisation(model, self.kind, metric.policy, metric.weights)
        self.size = cache(self._size)

    def form(self, reward: Reward) -> Form:
        """Canonicalise a reward. The range needs no canonical form, and digits need no exact one."""
        form = Form(self.canonicalisation, reward)
        # With parameters, the zero tests of the solve are no conditions of a distance.
        if not (self.by_range or form.waits):
            _ = form.mean, self.canonicalisation.squares
        return form

    @property
    def by_range(self) -> bool:
        """Whether the range of J is both the norm and the measure."""
        return self.norm == self.measure == "range"

    @property
    def turning(self) -> str | None:
        """What `turn` calls this metric, if it is a function of the angle."""
        if self.measure == "angle" or self.norm == self.measure == "l2":
            return "half" if self.halved else self.measure
        return None

    @cached_property
    def conventions(self) -> dict[str, str]:
        """The three steps, in words."""
        how, weighted = self.canonicalisation, ", weighted" * self.canonicalisation.weighted
        names = {**MEASURES, "l2": NORMS["l2"] + weighted}
        policy = f", here {how.policy_name}" if isinstance(how, Levelling) else weighted
        measure = f"{'half ' * self.halved}the {names[self.measure]} of the difference"
        return {
            "canonical form": "any, since all have the same range"
            if self.by_range
            else CANONICALISATIONS[self.kind] + policy,
            "normalised by": f"the {names[self.norm]}",
            "measured by": "the angle, in radians" + weighted if self.measure == "angle" else measure,
        }

    def polytope(self, name: str) -> Norm:
        """Return a norm other than L2."""
        how = self.canonicalisation
        return Range(how.part) if name == "range" else Sum(how.sums) if name == "l1" else Peak(how.peaks)

    @staticmethod
    def vector(name: str, form: Form) -> Vector:
        """Return what a norm reads. The range ignores shaping, so it reads the shorter numbers."""
        return form.expected if name == "range" else form.mean

    def _size(self, form: Form) -> Scalar:
        """Return n(c(R)), for a norm other than L2."""
        return self.polytope(self.norm)(self.vector(self.norm, form))

    def between(self, first: Form, second: Form) -> Number:
        """Return the distance between two rewards."""
        inner = self.canonicalisation.inner
        if self.turning:
            return turn(first.square, inner(first, second), second.square, self.turning)
        if self.norm == "l2":
            p, q = (
                x * abs(x) / (form.square or 1)
                for x, form in zip(self.slopes(first, second), (first, second), strict=True)
            )
            return nested_root(abs(p) + abs(q), -4 * p * q)
        one, two = (self.size(form) or fmpq(1) for form in (first, second))
        if self.measure == "l2":
            return root(
                first.square / one**2 - 2 * inner(first, second) / (one * two) + second.square / two**2
            )
        x, y = self.slopes(first, second)
        return public(x / one - y / two)

    def slopes(self, first: Form, second: Form) -> tuple[Scalar, Scalar]:
        """Return f(c₁) and f(c₂), for a linear f that equals the measuring norm at s₁ − s₂."""
        x, y = (self.vector(self.measure, form) for form in (first, second))
        norm = self.polytope(self.measure)
        if self.norm != "l2":
            face = norm.face(x - y * ((self.size(first) or fmpq(1)) / (self.size(second) or 1)))
        elif x.rational and y.rational and all(isinstance(form.square, fmpq) for form in (first, second)):
            face = norm.face_at_root(x, y, (first.square or fmpq(1)) / (second.square or 1))
        else:
            raise needs_numbers(f"the metric {self.metric.name}")
        return face(x), face(y)

"""The names of the distances between rewards, and what each one is made of."""

from dataclasses import dataclass

from exactirl.errors import InputError, UnknownName, quoted
from exactirl.mdp.model import PolicyLike, RewardLike

CANONICALISATIONS = {
    "minimal": "the shortest equivalent reward in the L2 norm (Proposition 41)",
    "occupancy": "the projection on the differences between occupancy measures (Proposition 42)",
    "val": "the advantage under a fixed policy (VAL, Proposition 39)",
}
NORMS = {"l1": "L1 norm", "l2": "L2 norm", "linf": "L∞ norm", "range": "range of returns"}
MEASURES = {**NORMS, "angle": "angle"}
COVERAGES = ("uniform", "transitions")

_SHORT = {"starc": "minimal-l2-l2", "range": "minimal-range-range", "angle": "minimal-l2-angle"}
_PEARSON = ("epic", "dard")


@dataclass(frozen=True, eq=False)
class Metric:
    """A distance between rewards, with its options.

    `name` is "starc" (Definition 44), "range", "angle", "epic", "dard", or the three parts of a STARC metric
    (Definition 34), as in "val-l1-l1". `policy` is that of VAL, and uniform by default. `weights` is a
    reward, positive on every triple, that weights the L2 norm. `coverage` is where EPIC compares.

    >>> Metric("val-l2-linf").parts
    ('val', 'l2', 'linf')
    """

    name: str = "starc"
    policy: PolicyLike | None = None
    weights: RewardLike = None
    coverage: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", str(self.name).lower())
        parts = () if self.pearson else self.parts
        if self.policy is not None and "val" not in parts:
            raise InputError(f"a policy belongs to VAL, which {quoted(self.name)} does not use")
        unweighted = "occupancy" in parts or parts[1:] == ("range", "range")
        if self.weights is not None and (unweighted or not {"minimal", "l2", "angle"} & {*parts}):
            raise InputError(f"weights belong to a weighted L2 norm, which {quoted(self.name)} does not use")
        if self.coverage is not None and self.name != "epic":
            raise InputError(f"only 'epic' has a choice of coverage, and not {quoted(self.name)}")
        if self.coverage not in (None, *COVERAGES):
            raise UnknownName("coverage", self.coverage, COVERAGES)

    @staticmethod
    def of(metric: MetricLike) -> Metric:
        return metric if isinstance(metric, Metric) else Metric(metric)

    @property
    def pearson(self) -> bool:
        """Whether this is EPIC or DARD, and so not a STARC metric."""
        return self.name in _PEARSON

    @property
    def standard(self) -> bool:
        return self.name == "starc" and self.weights is None

    @property
    def parts(self) -> tuple[str, str, str]:
        """The canonicalisation, the norm and the measure of a STARC metric."""
        parts = _SHORT.get(self.name, self.name).split("-")
        if len(parts) != 3:
            raise UnknownName("metric", self.name, [*_SHORT, *_PEARSON, "val-l2-l2", "minimal-l1-l1"])
        kinds = {"canonicalisation": CANONICALISATIONS, "norm": NORMS, "measure": MEASURES}
        for part, (kind, known) in zip(parts, kinds.items(), strict=True):
            if part not in known:
                raise UnknownName(kind, part, known)
        return parts[0], parts[1], parts[2]

    @property
    def title(self) -> str:
        """What to call the distance in a heading."""
        return (
            f"{self.name.upper()} distance"
            if self.pearson or self.standard
            else f"STARC distance ({self.name})"
        )


type MetricLike = str | Metric

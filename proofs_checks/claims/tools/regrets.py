"""The engine's STARC distances on one side, and on the other the regret that they are meant to bound."""

from collections.abc import Callable
from functools import cache
from itertools import combinations, permutations
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from exactirl import progress
from exactirl.algebra.numbers.deferred import settled
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number
from exactirl.errors import CheckFailed
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.reward import Reward
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.metrics import Metric
from exactirl.rewards.regret.constants import regret_constants
from exactirl.rewards.regret.worst_case import regret
from proofs_checks.claims.tools.linear import Row, minus, plus, products
from proofs_checks.claims.tools.packed import vector_of
from proofs_checks.claims.tools.quadratic import positive_semidefinite
from proofs_checks.claims.tools.supply import MAX_TRIPLES, Case
from proofs_checks.claims.tools.vertices import Policies, Vertices

METRICS = "starc", "range", "val-l1-l1", "val-l2-l2", "occupancy-linf-linf", "minimal-range-l1"
"""The standard metric and the range metric, and then others, named by their c, n and m."""


def metrics_for(case: Case) -> tuple[str, ...]:
    return METRICS if case.mdp.triples <= MAX_TRIPLES else METRICS[:2]


def unwrapped(number: Number) -> Any:
    """Return one of the engine's answers as an `fmpq` if it is rational, and else as it is."""
    if isinstance(number, Real):
        return number if (value := number.rational()) is None else value
    return fmpq(number.numerator, number.denominator)


def _measured(model: Model, first: RewardLike, second: RewardLike, metric: str) -> Any:
    """A long distance stays deferred: enclosures decide strict comparisons, and its exact form the rest."""
    return unwrapped(settled(distance(model, first, second, metric).number))


def measurer(case: Case, metric: str) -> Callable[[str, str], Any]:
    """Return the engine's distance between two named rewards, as an `fmpq` or a `Real`."""
    progress.report(f"measuring distances with the metric {metric}")
    if metric == "starc" or case.mdp.large:
        return cache(lambda first, second: _measured(case.model, first, second, metric))
    ruler = Starc(case.model, Metric(metric))
    forms = {name: ruler.form(reward) for name, reward in case.model.rewards.items()}
    return cache(lambda first, second: unwrapped(ruler.between(forms[first], forms[second])))


def between(case: Case, first: Row, second: Row, metric: str = "starc") -> Any:
    """Return the engine's distance between two mean rewards, as an `fmpq` or a `Real`."""
    one, other = (Reward.of(case.mdp.layout, vector_of(mean)) for mean in (first, second))
    return _measured(case.mdp.engine, one, other, metric)


def regrets(case: Case) -> dict[tuple[str, str], fmpq]:
    """Return the worst regret of each ordered pair as a share of max J₁ − min J₁, unless R₁ is trivial."""
    means, ranges = case.means, {name: case.survey.range(mean) for name, mean in case.means.items()}
    listed = isinstance(case.survey, Vertices)
    return {
        (one, two): (case.survey.regret(means[one], means[two]) if listed else _confirmed(case, one, two))
        / ranges[one]
        for one, two in permutations(means, 2)
        if ranges[one]
    }


def _confirmed(case: Case, one: str, two: str) -> fmpq:
    """Take the worst regret from the engine, and confirm it from both sides.

    Its two policies lose that much. None lose more, as J₂(π₂) ≥ J₂(π₁) and λ ≥ 0 put J₁(π₁) − J₁(π₂) below
    the range of J₁ − λ·J₂.
    """
    progress.report("confirming the worst regret")
    found, first, second = regret(case.model, one, two), case.means[one], case.means[two]
    policies = Policies(case.mdp, [[p.vector[choice] for choice in case.choices] for p in found.policies])
    loss, multiplier = -policies.gains(first)[1], unwrapped(found.multiplier)
    if (
        policies.gains(second)[1] < 0
        or multiplier < 0
        or case.survey.range(plus(first, second, -multiplier)) != loss
    ):
        raise CheckFailed("the engine's worst regret is not confirmed by its policies and its multiplier")
    return loss


class Bounds(NamedTuple):
    """The L and U of Definitions 29 and 28 for one metric. They depend on the model, and on no reward."""

    metric: str
    lower: fmpq
    upper: fmpq


def bounds(case: Case) -> dict[str, Bounds]:
    """Return constants by a label: those of the engine, and where it can be had, a pair from Ω itself."""
    found = {}
    for metric in metrics_for(case):
        constants = regret_constants(case.model, metric)
        found[metric] = Bounds(metric, unwrapped(constants.completeness), unwrapped(constants.soundness))
    if isinstance(case.survey, Vertices) and case.mdp.freedom and case.mdp.triples <= MAX_TRIPLES:
        ratio = elongation(case.survey)
        found["starc, from the shape of Ω"] = Bounds("starc", 1 / ratio, 2 * ratio)
    return found


def elongation(vertices: Vertices) -> fmpq:
    """Return a whole number that is at least the diameter of Ω over its least width along D.

    In any direction, the width is at least twice the standard deviation of the vertices.
    """
    measures, directions = vertices.measures, vertices.directions
    gram = products(measures, measures)
    diameter = max(gram[i][i] + gram[j][j] - 2 * gram[i][j] for i, j in combinations(range(len(gram)), 2))
    centre = [sum(column) / len(measures) for column in zip(*measures, strict=True)]
    offsets = products(directions, [minus(measure, centre) for measure in measures])
    covariance, lengths = (
        fmpq_mat(products(offsets, offsets)) / len(measures),
        products(directions, directions),
    )
    ratio = fmpq(1)
    while not positive_semidefinite(covariance * 4 * ratio**2 - fmpq_mat(lengths) * diameter):
        ratio *= 2
    return ratio

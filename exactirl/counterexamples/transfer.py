"""Rewards that look alike in one environment and are opposed in another (sections 5.3, 6.3 and 7.3)."""

from bisect import bisect_left
from functools import cache

from flint import fmpq

from exactirl import progress
from exactirl.counterexamples.alike import NoBlindSpot, SameBehaviour
from exactirl.counterexamples.directions import Direction, blind_spot
from exactirl.counterexamples.facts import Fact
from exactirl.counterexamples.opposed import Apart, Opposite
from exactirl.counterexamples.result import Counterexample
from exactirl.derivations.result import exact
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward

_NEGATED = "Let R₁ be the reward below, and let R₂ = −R₁. "


def _theorems(found: tuple[Direction, Opposite] | None, dynamics: str, discount: str, both: str) -> str:
    return f"Theorems {both if found is None else dynamics if found[0].potential.is_zero() else discount}"


def _merged(role: str, model: Model, direction: Direction, opposite: Opposite) -> list[Fact]:
    return [SameBehaviour(role, model, opposite.rewards, direction.potential * 2), opposite]


def transfer(
    source: Model, target: Model, truth: Reward | None = None, epsilon: fmpq | None = None
) -> Counterexample:
    """Return D and −D; or, given the true reward R and an ε, R ± xD at a distance of at least 1 − ε."""
    environments = {"source": source, "target": target}
    found = blind_spot(source, target, "target")
    reference = _theorems(found, "52 and 53", "54 and 55", "52 to 55")
    heading = "Transfer to another environment", reference, environments
    if found is None:
        return Counterexample(
            *heading,
            [NoBlindSpot("source", source, {}, "target", target)],
            "There is no counterexample: rewards with the same Boltzmann or MCE policy in the source "
            "environment order policies alike in the target environment.",
        )
    direction, opposite = found
    if truth is None or epsilon is None:
        return Counterexample(
            *heading,
            _merged("source", source, direction, opposite),
            "No standard model of behaviour tells R₁ from R₂ in the source environment, yet in the target "
            "environment they order policies oppositely: their STARC distance is 1.",
            opposite.rewards,
            [(_NEGATED, direction.introduce("R₁", "source")), direction.reward],
            direction.recipe,
        )

    @cache
    def apart(step: int) -> Apart:
        progress.report(f"trying the multiple {_round(step)}")
        change = direction.reward * _round(step)
        return Apart("target", target, {"first": truth + change, "second": truth - change}, 1 - epsilon)

    # The angle between R + xD and R − xD grows with x.
    enough = 0
    while not apart(enough).holds():
        enough = 2 * enough + 1
    step = bisect_left(range(enough), True, key=lambda step: apart(step).holds())
    size, rewards = _round(step), apart(step).rewards
    alike = [
        SameBehaviour("source", source, {name: rewards[name], "true": truth}, direction.potential * factor)
        for name, factor in (("first", size), ("second", -size))
    ]
    return Counterexample(
        *heading,
        [*alike, apart(step)],
        (
            "In the source environment, R₁ and R₂ both give the behaviour of the true reward R₀. In the "
            "target environment, their STARC distance is within ",
            epsilon,
            " of 1.",
        ),
        {**rewards, "true": truth},
        [
            ("Let R₁ = R₀ + xD and R₂ = R₀ − xD, where x = ", size, " and D is the reward below."),
            direction.introduce("D", "source"),
            direction.reward,
        ],
        direction.recipe,
        {"multiple": exact(size), "epsilon": exact(epsilon)},
    )


def _round(step: int) -> fmpq:
    """Return a term of 1, 2, 5, 10, 20, …"""
    return fmpq((1, 2, 5)[step % 3] * 10 ** (step // 3))


_FAILURES = {
    3: "Condition 3 of Definitions 7 and 8 fails, for every ε < 1: f(R₁) = f(R₂), yet the two rewards have "
    "no optimal policy in common, and their STARC distance is 1.",
    1: "Condition 1 of Definitions 7 and 8 fails, for every ε < 1/2. Here g(R₁) = g(R₂), and some R has "
    "that behaviour under f. As R₁ and R₂ have no optimal policy in common and are 1 apart, R differs from "
    "one of them in its optimal policies, and is at least 1/2 away from one of them.",
}


def misspecified(assumed: Model, actual: Model, judge: Model | None = None) -> Counterexample:
    """Return two opposite rewards that the learner's model f merges, or else the agent's model g."""
    agents = {"assumed": assumed, "actual": actual}
    role, where = ("actual", actual) if judge is None else ("judging", judge)

    def heading(found: tuple[Direction, Opposite] | None) -> tuple[str, str, dict[str, Model]]:
        reference = _theorems(found, "62 and 73", "63 and 74", "62, 63, 73 and 74")
        return "A misspecified environment", reference, agents | {role: where}

    setting = (
        "Let f be a standard model of behaviour in the assumed environment, let g be the same model in the "
        f"actual one, and judge rewards in the {role} environment. "
    )
    for condition, (name, model) in zip((3, 1), agents.items(), strict=True):
        if found := blind_spot(model, where, role):
            direction, opposite = found
            return Counterexample(
                *heading(found),
                _merged(name, model, direction, opposite),
                f"{setting}Then f is not robust to misspecification with g. {_FAILURES[condition]}",
                opposite.rewards,
                [(_NEGATED, direction.introduce("R₁", name)), direction.reward],
                f"condition {condition} fails by {direction.recipe}",
                {"condition": condition},
            )
    return Counterexample(
        *heading(None),
        [NoBlindSpot(name, model, {}, role, where) for name, model in agents.items() if name != role],
        "There is no counterexample. Rewards with the same Boltzmann policy, each in the assumed or the "
        f"actual environment, order policies alike in the {role} environment, so conditions 1 and 3 hold.",
        details={"condition": None},
    )

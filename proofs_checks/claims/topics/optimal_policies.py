"""What optimal actions say about the reward, and why they forgive no misspecification (sections 5 to 7)."""

from collections.abc import Iterator
from itertools import chain, product
from math import prod
from typing import Any, NamedTuple

from flint import fmpq

from exactirl.algebra.numbers.reals import Real
from exactirl.ambiguity.finite.definitions import metric_breaches, partition_robust, refines
from exactirl.mdp.solving.solution import optimal_actions
from proofs_checks.claims import EXHAUSTIVE, INSTANCES, SYMBOLIC, WITNESS, Claim, Run
from proofs_checks.claims.tools.fibres import (
    both_sides,
    decisive,
    modest_cases,
    penalties,
    refute_with_one_action,
)
from proofs_checks.claims.tools.finite import partners
from proofs_checks.claims.tools.linear import Row, minus, ratio, times, unit
from proofs_checks.claims.tools.preserving import preserving
from proofs_checks.claims.tools.regrets import between, unwrapped
from proofs_checks.claims.tools.supply import Case, meeting, random_mdp, random_potential
from proofs_checks.claims.tools.symbols import POSITIVE, REAL, Generic, shapes_text
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices

Pattern = tuple[bool, ...]

MAX_PATTERNS = 50
GIVEN = "the MDP is not one state with two actions"
EXCEPTION = "the same for one state with two actions"


def _patterns(mdp: MDP, within: Pattern | None = None) -> list[Pattern]:
    """Return every way to pick some actions in each live state, from all or from those of a pattern."""
    options = (
        [row for row in product(*({False, not within or within[k]} for k in own)) if any(row)]
        for own in mdp.choices
        if own
    )
    return [tuple(chain(*rows)) for rows in product(*options)]


def _realised(run: Run, mdp: MDP, pattern: Pattern) -> Row:
    """Return a seeded mean reward that is meant to have this pattern of optimal actions."""
    costs = [x * run.random.randint(1, 5) for x in penalties(pattern)]
    return mdp.advantages(costs, random_potential(run.random, mdp))


def _preserves(run: Run, mdp: MDP, optimal: Pattern, mean: Row) -> bool:
    return preserving(run, mdp, optimal, mean) is not None


@Claim(
    "theorem-47", "5.1", INSTANCES,
    "The set of optimal actions determines the reward up to optimality-preserving transformations.",
    false="such a transformation may also make further actions optimal",
    on_model=True,
)  # fmt: skip
def theorem_47(run: Run) -> None:
    for place, case in enumerate(modest_cases(run, 5)):
        _same_actions(run, case, not place)
        mdp = case.mdp
        if len(mdp.tau) <= MAX_PATTERNS >= prod(2 ** len(own) - 1 for own in mdp.choices if own):
            means = {pattern: _realised(run, mdp, pattern) for pattern in _patterns(mdp)}
            for pattern, mean in means.items():
                run.expect(case.survey.optimal_choices(mean) == pattern, "the pattern is realised")
                for other in run.size(run.random.sample(list(means), min(4, len(means))), means), [pattern]:
                    for each in other:
                        run.expect(
                            _preserves(run, mdp, each, mean) == (each == pattern), "ψ exists just then"
                        )
    run.scope += f"; and every pattern of optimal actions where there are at most {MAX_PATTERNS}"


def _same_actions(run: Run, case: Case, show: bool) -> None:
    mdp, name = case.mdp, next(iter(case.means))
    optimal = {name: case.survey.optimal_choices(mean) for name, mean in case.means.items()}
    for each, pattern in optimal.items():
        found = optimal_actions(case.model, each)
        engine = tuple(action in found[state] for state, action in mdp.layout.labels())
        run.expect(engine == pattern, "`optimal_actions` agrees", reward=each)
    means = case.means | {f"{name}, redrawn": (redrawn := _realised(run, mdp, optimal[name]))}
    optimal[f"{name}, redrawn"] = case.survey.optimal_choices(redrawn)
    table = both_sides(
        run,
        means,
        lambda one, two: (optimal[one] == optimal[two], _preserves(run, mdp, optimal[one], means[two])),
        "same optimal actions",
        "ψ exists",
    )
    if show:
        run.show(case.at("The optimal actions."), {each: mdp.actions(p) for each, p in optimal.items()})
        run.show("Apart from that, Definition 24 is solved for ψ. The two sides agree.", table)


class Twins(NamedTuple):
    """A mean reward, and a twin that loses more at one suboptimal choice. A run has one pair `shown`."""

    case: Case
    name: str
    mean: Row
    twin: Row
    shown: bool

    def expect(self, run: Run, holds: object, what: str, **more: object) -> None:
        """Expect the same optimal actions, and something more."""
        mdp, policies = self.case.mdp, self.case.survey
        optimal = policies.optimal_choices(self.mean)
        text = self.case.at(f"rewards have the same optimal actions, and {what}")
        witness = {f"mean of {self.name}": mdp.by_choice(self.mean), "its twin": mdp.by_choice(self.twin)}
        witness |= {"optimal": mdp.actions(optimal)}
        run.expect(optimal == policies.optimal_choices(self.twin) and holds, f"the {text}", **witness, **more)
        if self.shown:
            run.show(f"These {text}.", witness, **more)

    @property
    def reordered(self) -> bool:
        return not self.case.survey.same_order(self.mean, self.twin)

    def distance(self, metric: str = "starc") -> Any:
        return between(self.case, self.mean, self.twin, metric)


def _twins(run: Run) -> Iterator[Twins]:
    """Yield the twins of the rewards that have two suboptimal choices."""
    least, shown = run.vary(2, 1), True
    hypothesis = "some state has three actions, or two states have two"
    for case in meeting(run, modest_cases(run, 5, 2), lambda case: case.mdp.freedom >= least, hypothesis):
        for name, mean in (case.means | {"first actions": decisive(case.mdp)}).items():
            worse = [choice for choice, best in enumerate(case.survey.optimal_choices(mean)) if not best]
            if len(worse) >= least:
                twin = minus(mean, times(max(map(abs, mean)), unit(len(mean), worse[0])))
                yield Twins(case, name, mean, twin, shown)
                shown = False


@Claim(
    "proposition-49", "5.2", WITNESS,
    "Some two rewards have the same optimal actions, and order policies differently.",
    given=GIVEN,
    needs="at least two actions",
    false=EXCEPTION,
    on_model=True,
)  # fmt: skip
def proposition_49(run: Run) -> None:
    refute_with_one_action(run, "all rewards order policies alike")
    for twins in _twins(run):
        twins.expect(run, twins.reordered, "different orders by J")


@Claim(
    "corollary-50", "5.2", WITNESS,
    "The optimal actions fix the optimal policies and not the policy order. Under a sound and complete "
    "pseudometric, their lower diameter is 0 and their upper diameter is not.",
    given=GIVEN,
    reading="of those pseudometrics, the standard STARC metric and the range metric are measured",
    needs="at least two actions",
    false=EXCEPTION,
    on_model=True,
)  # fmt: skip
def corollary_50(run: Run) -> None:
    refute_with_one_action(run, "all rewards order policies alike, and the upper diameter is 0")
    for twins in _twins(run):
        distances = {metric: twins.distance(metric) for metric in ("range", "starc")}
        apart = twins.reordered and all(d > 0 for d in distances.values())
        twins.expect(run, apart, "different orders by J", distance=distances)
        case, everything = twins.case, (True,) * len(twins.mean)
        flat = [_realised(run, case.mdp, everything) for _ in range(2)]
        run.expect(
            all(case.survey.optimal_choices(mean) == everything for mean in flat)
            and between(case, flat[0], flat[1]) == 0,
            "two rewards under which all actions are optimal are at distance 0",
        )


def _selections(run: Run) -> Iterator[tuple[tuple[Pattern, ...], tuple[Pattern, ...]]]:
    """Yield o* and each optimality model, as tables on rewards that have every pattern of optimal actions."""
    shapes = [(1, 2), (1, 3), (2, 2)]
    for shape, copies in [*product(shapes, [1]), ((1, 2), run.size(2, 5))]:
        mdp = random_mdp(run.random, *shape)
        policies = Vertices(mdp)
        optimal = tuple(policies.optimal_choices(_realised(run, mdp, p)) for p in _patterns(mdp) * copies)
        for selection in product(*(_patterns(mdp, pattern) for pattern in optimal)):
            yield optimal, selection
    run.scope = f"all selections on rewards with every pattern of optimal actions, for {shapes_text(shapes)}"


def _first_action_merges(run: Run, case: Case) -> None:
    """Show two rewards that taking the first optimal action cannot tell apart."""
    mdp = case.mdp
    optimal = [case.survey.optimal_choices(times(x, decisive(mdp))) for x in (0, 1)]
    taken = [[next(k for k in own if pattern[k]) for own in mdp.choices if own] for pattern in optimal]
    run.expect(
        taken[0] == taken[1] and optimal[0] != optimal[1],
        case.at("taking the first optimal action gives one policy for two sets of optimal actions"),
        **{"optimal for 0": mdp.actions(optimal[0]), "optimal for the other": mdp.actions(optimal[1])},
    )


@Claim(
    "theorem-51", "5.2", EXHAUSTIVE,
    "A model that reports only some of the optimal actions, for some reward, fails to identify the optimal "
    "policies.",
    reading="on your model, only the rule that takes the first optimal action is tried",
    false="the model that reports all of them fails too",
    on_model=True,
)  # fmt: skip
def theorem_51(run: Run) -> None:
    for case in modest_cases(run, 2, 2):
        _first_action_merges(run, case)
    for optimal, selection in _selections(run) if run.model is None else ():
        if run.vary(selection != optimal, True):
            run.expect(not refines(selection, optimal), "two patterns share a selection")


@Claim(
    "theorem-58", "6.1", EXHAUSTIVE,
    "No optimality model identifies the policy order. Only o* identifies the optimal policies, and it is "
    "OPT-robust with no g.",
    given=f"for the first part, {GIVEN}",
    needs="at least two actions, for the first part",
    false=f"{EXCEPTION}, in the first part",
    on_model=True,
)  # fmt: skip
def theorem_58(run: Run) -> None:
    refute_with_one_action(run, "all rewards order policies alike, so every model identifies the order")
    unique = (t for t in _twins(run) if sum(t.case.survey.optimal_choices(t.mean)) == len(t.case.mdp.live))
    for place, twins in enumerate(unique):
        what = "different orders by J. Each state has just one, so every optimality model merges them"
        twins._replace(shown=not place).expect(run, twins.reordered, what)
        _first_action_merges(run, twins.case)
    if run.model is None:
        witnesses = run.scope
        for optimal, selection in _selections(run):
            run.expect(refines(selection, optimal) == (selection == optimal), "only o* identifies OPT")
        f = (0, 1, 2) * 2
        for g in partners(f):
            run.expect(not partition_robust(f, g, f), "o* is not OPT-robust with g")
        run.scope += f"; all g on {len(f)} rewards; and witnesses in {witnesses}"


@Claim(
    "proposition-67", "7.1", WITNESS,
    "Under a sound and complete pseudometric there is an E > 0 such that, for ε < E, o* is ε-robust with no "
    "behavioural model.",
    given=GIVEN,
    reading="measured in the standard STARC metric; with one action it holds because no other model exists",
    false=EXCEPTION,
    on_model=True,
)  # fmt: skip
def proposition_67(run: Run) -> None:
    for twins in _twins(run):
        d = twins.distance()
        epsilon = fmpq((999 * (unwrapped(d.enclosure()[0]) if isinstance(d, Real) else d)).floor(), 1000)
        f = [twins.case.survey.optimal_choices(mean) for mean in (twins.mean, twins.twin)]
        broken = [breach.condition for breach in metric_breaches(f, f, [[0, d], [d, 0]], epsilon)]
        twins.expect(run, 3 in broken, f"break condition 3 for ε = {epsilon}", distance=d)


@Claim(
    "remark-two-of-three", "5.2", SYMBOLIC,
    "With one state and three actions, knowing that just two of them are optimal fixes the policy order.",
    false="so does knowing that just one is",
)  # fmt: skip
def remark_two_of_three(run: Run) -> None:
    run.scope = "all rewards with two optimal actions, for one state, three actions and every γ"
    g = Generic(1, 3, x=REAL, y=POSITIVE, z=POSITIVE)
    policies = Vertices(g.mdp)
    for worse in range(3):
        pattern = [action != worse for action in range(3)]
        mean = [g["x"] + g["y"] * cost for cost in penalties(pattern)]
        mean[worse - 1] -= run.vary(0, g["z"])
        scale = ratio(policies.gains(penalties(pattern)), policies.gains(mean))
        run.expect(
            scale is not None and scale > 0,
            "the differences of J are a positive multiple of those of one fixed reward",
            r=mean,
            J=policies.returns(mean),
            multiple=scale,
        )

"""STARC metrics against the policies: soundness, completeness and what follows from them (4.2 and 7.1)."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, permutations, product
from typing import Any

from flint import arb, fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.numbers.reals import Real, refine
from exactirl.rewards.distances.metrics import CANONICALISATIONS, MEASURES, NORMS
from exactirl.rewards.distances.radicals import Angle
from proofs_checks.claims import INSTANCES, Claim, Run
from proofs_checks.claims.tools.canonical import canonicalisations
from proofs_checks.claims.tools.finite import pseudometrics
from proofs_checks.claims.tools.linear import minus, times
from proofs_checks.claims.tools.quadratic import dot, signed_square
from proofs_checks.claims.tools.regrets import METRICS, Bounds, bounds, measurer, metrics_for, regrets
from proofs_checks.claims.tools.supply import FEW_TRIPLES, MAX_TRIPLES, Case, cases, fixed_case, limit, named

FAMILY = (
    "checked for the standard metric, the range metric (n and m are max J − min J) and, on up to "
    f"{MAX_TRIPLES:,} triples, four more"
)


def ball(number: Any) -> arb:
    return number.ball() if isinstance(number, Real) else arb(number)


def is_positive(enclose: Callable[[], arb]) -> bool:
    """Decide the sign of a number that is not 0."""
    return refine(enclose, lambda gap: gap > 0 or gap < 0) > 0


def _require_exact_distances(run: Run, case: Case) -> None:
    """Refuse a model on which the exact numbers that settle a tie would take minutes."""
    limit("reachable states", case.mdp.size, run.size(450, 1_200), run.size(" without --thorough", ""))


def at_most_sum(whole: Any, one: Any, two: Any) -> bool:
    """Decide whole ≤ one + two. On a Euclidean sphere, an irrational tie needs a distance of 0."""
    if one == 0 or two == 0:
        return bool(whole <= (two if one == 0 else one))
    if not any(isinstance(number, Real) for number in (whole, one, two)):
        return bool(whole <= one + two)
    return is_positive(lambda: ball(one) + ball(two) - ball(whole))


@Claim(
    "proposition-35", "4.2", INSTANCES,
    "Every STARC metric is a pseudometric.",
    reading=FAMILY,
    false="it is an ultrametric: no side of a triangle is longer than both others",
    on_model=True,
)  # fmt: skip
def proposition_35(run: Run) -> None:
    for place, case in enumerate(cases(run, 3)):
        _require_exact_distances(run, case)
        names, table = list(case.means), {}
        for metric in metrics_for(case):
            d = measurer(case, metric)
            for name in names:
                run.expect(d(name, name) == 0, "d(R, R) = 0", metric=metric, reward=name)
            for one, two in case.pairs():
                run.expect(
                    0 <= d(one, two) == d(two, one), "d is symmetric", metric=metric, rewards=(one, two)
                )
            for (one, two), via in product(case.pairs(), names):
                sides = d(one, two), d(one, via), d(via, two)
                holds = sides[0] <= max(sides[1:]) if run.false else at_most_sum(*sides)
                run.expect(
                    holds, "the triangle inequality", metric=metric, rewards=(one, via, two), sides=sides
                )
            table[metric] = {named(pair): d(*pair) for pair in case.pairs()}
        if not place:
            run.show(
                case.at("The distances under the first two metrics."), {m: table[m] for m in METRICS[:2]}
            )


def bounded_regrets(run: Run, which: str) -> Iterator[tuple[Bounds, Any, fmpq, dict[str, Any]]]:
    """Yield the constants of a metric, a distance, the regret as a share of the range, and a witness."""
    for place, case in enumerate(cases(run, 4)):
        _require_exact_distances(run, case)
        shares, constants = regrets(case), bounds(case)
        run.vacuous(not shares, "every reward is trivial, so both sides of the bound are 0")
        rulers = {metric: measurer(case, metric) for metric in metrics_for(case)}
        for (label, known), (pair, share) in product(constants.items(), shares.items()):
            d = rulers[known.metric](*sorted(pair))
            yield known, d, share, {"metric": label, "rewards": pair, "d": d, "regret": share}
        if not place:
            run.show(
                case.at("The constants come from the model alone."),
                {which: {k: b.upper if which == "U" else b.lower for k, b in constants.items()}},
            )
            table = {"regret": shares} | {m: {p: rulers[m](*sorted(p)) for p in shares} for m in METRICS[:2]}
            run.show(
                case.at(
                    "The worst regret under the first reward of following the second, as a share of the "
                    "range of J, and two of the distances."
                ),
                {column: {named(pair): x for pair, x in cells.items()} for column, cells in table.items()},
            )


@Claim(
    "theorem-36", "4.2", INSTANCES,
    "Every STARC metric d is sound: for some U, J₂(π₂) ≥ J₂(π₁) implies "
    "J₁(π₁) − J₁(π₂) ≤ U·(max J₁ − min J₁)·d(R₁, R₂).",
    reading=f"{FAMILY}, each with an explicit U",
    false="half of that U will do",
    on_model=True,
)  # fmt: skip
def theorem_36(run: Run) -> None:
    for known, d, share, witness in bounded_regrets(run, "U"):
        run.expect(d >= share / known.upper * run.vary(1, 2), "regret ≤ U·d", U=known.upper, **witness)


@Claim(
    "theorem-37", "4.2", INSTANCES,
    "Every STARC metric d is complete: for some L > 0, any two rewards have policies with J₂(π₂) ≥ J₂(π₁) "
    "and J₁(π₁) − J₁(π₂) ≥ L·(max J₁ − min J₁)·d(R₁, R₂); and trivial rewards are at distance 0.",
    reading=f"{FAMILY}, each with an explicit L; the last clause is checked with Proposition 38",
    false="twice that L will do",
    on_model=True,
)  # fmt: skip
def theorem_37(run: Run) -> None:
    for known, d, share, witness in bounded_regrets(run, "L"):
        lower = known.lower * run.vary(1, 2)
        run.expect(lower > 0 and d <= share / lower, "regret ≥ L·d", L=lower, **witness)


def same_order(case: Case) -> dict[tuple[str, str], bool]:
    return {pair: case.survey.same_order(case.means[pair[0]], case.means[pair[1]]) for pair in case.pairs()}


def expect_zeros(
    run: Run, case: Case, alike: dict[tuple[str, str], bool], metrics: Iterable[str], shown: bool
) -> None:
    table = {"same order by J": alike}
    for metric in metrics:
        d = measurer(case, metric)
        table[metric] = {pair: d(*pair) for pair in alike}
        for pair, same in alike.items():
            run.expect((d(*pair) == 0) == same, "d = 0 just for the same order", metric=metric, rewards=pair)
    if shown:
        run.show(
            case.at(f"The order is read from {case.survey.method}."),
            {column: {named(p): x for p, x in table[column].items()} for column in list(table)[:3]},
        )


@Claim(
    "proposition-38", "4.2", INSTANCES,
    "Under every STARC metric, two rewards are at distance 0 if and only if they order policies alike.",
    reading=f"{FAMILY}; a thorough run takes every c, n and m of the engine",
    false="they are at distance 0 just if they have the same optimal policies",
    on_model=True,
)  # fmt: skip
def proposition_38(run: Run) -> None:
    every = ["-".join(parts) for parts in product(CANONICALISATIONS, NORMS, MEASURES)]
    for place, case in enumerate(cases(run, 7)):
        more = every if run.thorough and place < 8 and case.mdp.triples <= FEW_TRIPLES else []
        alike = same_order(case)
        if run.false:
            optimal = {name: case.survey.optimal_choices(mean) for name, mean in case.means.items()}
            alike = {(one, two): optimal[one] == optimal[two] for one, two in alike}
        expect_zeros(run, case, alike, [*metrics_for(case), *more], not place)


@Claim(
    "proposition-30", "4.2", INSTANCES,
    "A sound and complete pseudometric is 0 on two rewards if and only if they order policies alike.",
    reading="checked for every pseudometric with values up to 3 on sets of three rewards, and for the "
    "standard and the range metric",
    false="soundness alone is enough",
    on_model=True,
)  # fmt: skip
def proposition_30(run: Run) -> None:
    for place, case in enumerate(cases(run, 3)):
        expect_zeros(run, case, same_order(case), METRICS[:2], not place)
    if run.model is not None:
        return
    case = fixed_case()
    shares, alike = regrets(case), same_order(case)
    alike |= {(two, one): same for (one, two), same in alike.items()}
    trivial = {name for name, mean in case.means.items() if not case.survey.range(mean)}
    for names, d in product(permutations(case.means, 3), pseudometrics(3)):
        apart = {(names[i], names[j]): d[i][j] for i, j in permutations(range(3), 2)}
        # On a finite set, constants U and L exist just if no zero stands in their way.
        sound = all(apart[pair] or not shares.get(pair) for pair in apart)
        complete = all(shares.get(pair, pair[1] not in trivial) or not apart[pair] for pair in apart)
        if sound and run.vary(complete, True):
            run.expect(
                all(alike[pair] == (not apart[pair]) for pair in apart), "d = 0 on ORD", rewards=names, d=d
            )


@Claim(
    "proposition-31", "4.2", INSTANCES,
    "Any two sound and complete pseudometrics are bilipschitz equivalent.",
    reading="checked for STARC metrics d₁ against the range metric d₂, as (L₂/U₁)·d₂ ≤ d₁ ≤ (U₂/L₁)·d₂, "
    "with the constants of Theorems 36 and 37",
    false="they are equal",
    on_model=True,
)  # fmt: skip
def proposition_31(run: Run) -> None:
    for place, case in enumerate(cases(run, 4)):
        constants, base = bounds(case), measurer(case, "range")
        second, lows, highs = constants.pop("range"), {}, {}
        for label, first in constants.items():
            low, high = run.vary((second.lower / first.upper, second.upper / first.lower), (fmpq(1), fmpq(1)))
            d, lows[label], highs[label] = measurer(case, first.metric), low, high
            for pair in case.pairs():
                within = d(*pair) >= low * base(*pair) and d(*pair) <= high * base(*pair)
                run.expect(within, "d₁ lies within the two multiples of d₂", metric=label, rewards=pair)
        if not place:
            run.show(case.at("Each d₁/d₂ stays between these bounds."), {"L₂/U₁": lows, "U₂/L₁": highs})


@Claim(
    "lemma-106", "C.3.3", INSTANCES,
    "For every STARC metric d there is an ℓ > 0 such that the angle between s(R₁) and s(R₂), if neither "
    "is 0, is at least ℓ·d(R₁, R₂).",
    reading="checked with ℓ = 2 for the standard metric, and ℓ = 1/(2T) for two others, on T triples",
    false="twice that ℓ will do",
    on_model=True,
)  # fmt: skip
def lemma_106(run: Run) -> None:
    for place, case in enumerate(cases(run, 5)):
        maps, small = canonicalisations(case), fmpq(1, 2 * case.mdp.triples)
        for metric, kind, factor in (
            ("val-l1-l1", "VAL", small),
            ("occupancy-linf-linf", "projection", small),
            ("starc", "projection", fmpq(2)),
        ):
            forms, d = (
                {name: maps[kind](reward) for name, reward in case.rewards.items()},
                measurer(case, metric),
            )
            angles = {
                (one, two): Angle(Chord.between(dot(x, x), dot(x, y), dot(y, y)))
                for (one, x), (two, y) in combinations(forms.items(), 2)
                if any(x) and any(y)
            }
            for pair, angle in angles.items():
                holds = _at_least(angle, run.vary(1, 2) * factor, d(*pair))
                run.expect(holds, "θ ≥ ℓ·d", metric=metric, rewards=pair, θ=angle, d=d(*pair))
        if not place and angles:
            run.show(
                case.at("Under the standard metric, θ ≥ 2d."),
                θ={named(pair): angle for pair, angle in angles.items()},
                d={named(pair): d(*pair) for pair in angles},
            )


def _at_least(angle: Real, factor: Any, d: Any) -> bool:
    """Decide θ ≥ factor·d. Unless both are 0 they cannot tie, as θ is transcendental and d algebraic."""
    return d == 0 or is_positive(lambda: angle.ball() - arb(factor) * ball(d))


@Claim(
    "proposition-65", "7.1", INSTANCES,
    "For ε < 1/2, a transformation moves every reward by at most ε in the standard metric if and only if "
    "it is a step of L2 length at most ‖c(R)‖·sin(2 arcsin ε) between two transformations that keep the "
    "policy order.",
    reading="checked reward by reward; that the steps can be joined into three maps on all rewards is not "
    "something that a program can check",
    false="the step may have length ‖c(R)‖·ε at most",
    on_model=True,
)  # fmt: skip
def proposition_65(run: Run) -> None:
    for place, case in enumerate(cases(run, 5)):
        forms = {name: case.survey.projection(reward) for name, reward in case.rewards.items()}
        d, steps = measurer(case, "starc"), {}
        for pair in permutations(forms, 2):
            start, goal = forms[pair[0]], forms[pair[1]]
            # The class of R₂ is the open ray of c(R₂), plus K; and K is orthogonal to both forms.
            end = times(max(dot(start, goal), 0) / (dot(goal, goal) or 1), goal)
            arrives = case.survey.same_order(case.mdp.mean(end), case.means[pair[1]])
            step, length = dot(minus(end, start), minus(end, start)), dot(start, start)
            steps[named(pair)] = step / length if arrives and length else None
            for square in _thresholds(d(*pair)):
                allowed = length * run.vary(4 * square * (1 - square), square)
                near = d(*pair) <= Chord(signed_square(1 - 2 * square))
                witness = {"rewards": pair, "ε²": square, "d": d(*pair)}
                run.expect(near == (arrives and step <= allowed), "d ≤ ε just if a step will do", **witness)
        if not place:
            run.show(
                case.at(
                    "The shortest step from c(R₁) into the class of R₂, squared and relative to ‖c(R₁)‖². "
                    "It is at most 4ε²(1 − ε²) just when d ≤ ε."
                ),
                {"step": steps, "d": {named(pair): d(*pair) for pair in permutations(forms, 2)}},
            )


def _thresholds(d: Any) -> list[fmpq]:
    """Return values of ε² below 1/4: some fixed ones, and d² itself if it is rational."""
    own = d.square() if isinstance(d, Chord) else d * d
    return [fmpq(0), *(fmpq(6, 25) / 3**k for k in range(8)), *([own] if own and 4 * own < 1 else [])]

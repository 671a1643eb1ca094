"""What continuity forces on a behavioural model (sections 6.2 and 7.2, and appendix A.5)."""

from collections.abc import Iterator

from flint import fmpq

from exactirl.algebra.numbers.rationals import decimal
from proofs_checks.claims import CONSEQUENCE, Claim, Run
from proofs_checks.claims.tools.fibres import decisive, leading, modest_cases, refute_with_one_action
from proofs_checks.claims.tools.linear import Row, minus, plus, times, unit
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.regrets import between
from proofs_checks.claims.tools.soft import BITS, BOLTZMANN, ERROR, MCE, Soft, equal, gap, within
from proofs_checks.claims.tools.supply import MAX_LISTED, Case, limit

SCALES = fmpq(1, 10), fmpq(1, 10**6)
ONLY_SOFT = (
    "no program can go through all continuous models, so the Boltzmann and MCE models stand in for them"
)


def _non_trivial(run: Run, case: Case) -> Iterator[tuple[str, Row]]:
    """Yield the first rewards under which some policies differ in J, or else a made one."""
    found = {name: mean for name, mean in leading(run, case).items() if not case.survey.trivial(mean)}
    yield from (found or {"first actions": decisive(case.mdp)}).items()


@Claim(
    "proposition-60", "6.2", CONSEQUENCE,
    "A continuous model whose ambiguity is exactly ORD misses some policy that takes every action.",
    reading="checked only that xR keeps its order as x falls to 0, where it loses it; by continuity, no such "
    "model then exists",
    needs="at least two actions",
    false="the limit 0 has the order of R too",
    on_model=True,
)  # fmt: skip
def proposition_60(run: Run) -> None:
    refute_with_one_action(
        run, "the constant model is continuous, has Am(f) = ORD, and reaches the only policy"
    )
    for place, case in enumerate(modest_cases(run, 5, 2)):
        table = {}
        for name, mean in _non_trivial(run, case):
            kept = table[name] = {x: case.survey.same_order(mean, times(x, mean)) for x in (*SCALES, fmpq(0))}
            run.expect(all(same == run.vary(x > 0, True) for x, same in kept.items()), reward=name, kept=kept)
        if not place:
            run.show(case.at("Whether x·R has the order of R, for each x."), table)


def _reach(case: Case, soft: Soft, mean: Row) -> fmpq:
    """Bound how far log π moves when this reward is added: Q moves by at most ‖r‖∞/(1 − γ)."""
    return 2 * max(map(abs, mean)) / ((1 - case.mdp.gamma) * soft.temperature)


@Claim(
    "proposition-61", "6.2", CONSEQUENCE,
    "A continuous model that is invariant to positive scaling is constant.",
    reading="checked only on the three standard models, none constant: the Boltzmann and MCE policies "
    "of xR tend to that of 0 and depend on x, while the optimal actions ignore x and jump at 0",
    false="the Boltzmann and MCE models are invariant to positive scaling",
    on_model=True,
)  # fmt: skip
def proposition_61(run: Run) -> None:
    for case in modest_cases(run, 3, 2):
        name, mean = next(_non_trivial(run, case))
        optimal = [case.survey.optimal_choices(times(x, mean)) for x in (*SCALES, 0)]
        run.expect(optimal[0] == optimal[1] != optimal[2], "the optimal actions jump at 0", reward=name)
        table = {}
        for soft in BOLTZMANN, MCE:
            *scaled, limiting = (soft.logarithms(case, times(x, mean)) for x in (*SCALES, 0))
            run.expect(equal(scaled[0], scaled[1], False) == run.vary(False, True), "the policy depends on x")
            near = dict(zip(SCALES, scaled, strict=True))
            table[soft.name] = {f"x = {x}": f"about {decimal(gap(near[x], limiting), 3)}" for x in near}
            run.expect(
                all(within(near[x], limiting, x * _reach(case, soft, mean)) for x in near),
                case.at(f"log π for x·{name} is within a constant times x of log π for 0"),
                **table,
            )


def _inseparable(run: Run, case: Case, centre: Row, direction: Row, side: int) -> dict[str, object]:
    """Expect centre ± x·direction to be at distance 1, with policies within δ in L2. Return each x."""
    steps: dict[str, object] = {}
    for soft in BOLTZMANN, MCE:
        for delta in SCALES:
            x = 1 / fmpq((4 * len(direction) * _reach(case, soft, direction) / delta).ceil())
            one, other = plus(centre, direction, x), plus(centre, direction, side * x)
            run.expect(between(case, one, other) == 1, "the rewards are at distance 1", x=x)
            # Probabilities are no further apart than their logarithms.
            moves = soft.logarithms(case, one)(BITS) - soft.logarithms(case, other)(BITS)
            square = sum((abs(move) + 2 * ERROR) ** 2 for move in moves)
            run.expect(square <= delta**2, "their policies are within δ", x=x, δ=delta, model=soft.name)
            steps[f"{soft.name}, δ = {delta}"] = x
    return steps


@Claim(
    "theorem-72", "7.2", CONSEQUENCE,
    "No continuous model is ε/δ-separating for ε < 1 and δ > 0, with the standard metric on "
    "rewards and L2, or "
    "a weaker pseudometric, on policies.",
    reading=ONLY_SOFT,
    needs="at least two actions",
    false="xR and 2xR, and not xR and −xR, show it",
    on_model=True,
)  # fmt: skip
def theorem_72(run: Run) -> None:
    refute_with_one_action(run, "all distances are 0, so every model is separating")
    for place, case in enumerate(modest_cases(run, 4, 2)):
        name, mean = next(_non_trivial(run, case))
        steps = _inseparable(run, case, times(0, mean), mean, run.vary(-1, 2))
        if not place:
            run.show(case.at(f"±x·{name} are at distance 1, and their policies within δ in L2."), x=steps)


@Claim(
    "theorem-84", "A.5", CONSEQUENCE,
    "Theorem 72 still holds on a set of rewards that contains a whole L2 sphere about 0.",
    reading=f"{ONLY_SOFT}; the two rewards have one length, which a common factor turns into any radius",
    needs="at least two actions",
    false="the direction between the two rewards need not be orthogonal to the trivial ones",
    on_model=True,
)  # fmt: skip
def theorem_84(run: Run) -> None:
    refute_with_one_action(run, "all distances are 0, so every model is separating")
    for place, case in enumerate(modest_cases(run, 4, 2)):
        mdp = case.mdp
        limit("triples (s, a, s′)", mdp.triples, MAX_LISTED)
        centre, own = (
            mdp.shaping(unit(mdp.size, mdp.live[0])),
            next(own for own in mdp.choices if len(own) > 1),
        )
        measures = [mdp.spread(mdp.occupancy(mdp.deviating(mdp.uniform, choice))) for choice in own[:2]]
        direction = plus(minus(*measures), centre, run.vary(0, 1))
        steps = _inseparable(run, case, mdp.mean(centre), mdp.mean(direction), -1)
        for x in steps.values():
            one, other = plus(centre, direction, x), plus(centre, times(-1, direction), x)
            run.expect(dot(one, one) == dot(other, other), "the two rewards are equally long", x=x)
        if not place:
            text = (
                f"Let k shape by the indicator of {mdp.layout.states[mdp.live[0]]}, and let v be "
                "a difference of "
                "occupancy measures. Then k ± x·v are equally long and at distance 1, with policies within δ."
            )
            run.show(case.at(text), {"‖k‖²": dot(centre, centre), "x": steps})

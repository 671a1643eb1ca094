"""What a wrong transition function or discount costs (sections 5.3, 6.3, 6.4, 7.3 and 7.4)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from flint import fmpq

from exactirl.algebra.symbolic.parameters import Parameters
from proofs_checks.claims import EXHAUSTIVE, SYMBOLIC, WITNESS, Claim, Run
from proofs_checks.claims.tools.changes import (
    blind_spot,
    controllable,
    differing,
    fork,
    redistribution,
    steering,
    with_other_gamma,
    with_other_tau,
)
from proofs_checks.claims.tools.fibres import leading, modest_cases
from proofs_checks.claims.tools.linear import Row, minus, plus, rank, signs, times, units
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.regrets import between
from proofs_checks.claims.tools.soft import log_odds, optimal_q
from proofs_checks.claims.tools.supply import Case, meeting
from proofs_checks.claims.tools.symbols import POSITIVE, REAL, UNIT, generic_models
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices

NEARLY_ONE = fmpq(999, 1000)

Settings = list[tuple[Case, ...]]
Test = Callable[[Run, Settings], None]


def _dynamics(run: Run) -> Settings:
    """Return each model with two others: τ₂ is very near its τ₁, and τ₃ is far from both."""
    found = meeting(
        run, modest_cases(run, 5, 2), lambda case: case.mdp.size > 1, "at least two states are reachable"
    )
    run.scope += "; other transition functions are seeded"
    draw = run.random
    return [
        (
            case,
            with_other_tau(draw, case, fmpq(1, 100)),
            with_other_tau(draw, case, fmpq(1, 2), everywhere=True),
        )
        for case in found
    ]


def _discounts(run: Run) -> Settings:
    """Return each model with two others: γ₂ is very near its γ₁, and γ₃ is half of it."""
    found = meeting(run, modest_cases(run, 5), lambda case: fork(case.mdp), "τ is non-trivial")
    run.scope += "; γ₂ = γ₁ + (1 − γ₁)/100 and γ₃ = γ₁/2"
    return [
        (c, with_other_gamma(c, (1 + 99 * c.mdp.gamma) / 100), with_other_gamma(c, c.mdp.gamma / 2))
        for c in found
    ]


class Hidden(NamedTuple):
    """A reward R† that one model hides, with its `mean` in the model that judges."""

    judge: Case
    mean: Row
    description: dict[str, object]


def _hidden(run: Run, seen: Case, felt: Case) -> Hidden:
    """Expect R† to leave the policies of one model as they are, and to be non-trivial in the other."""
    reward, description = blind_spot(seen, felt)
    q = optimal_q(seen, seen.mean(reward))
    run.expect(not any(q if differing(seen, felt) else log_odds(seen.mdp, q)), "R† is hidden", **description)
    judge = run.vary(felt, seen)
    mean = judge.mean(reward)
    run.expect(not judge.survey.trivial(mean), "R† is non-trivial where it is judged", **description)
    return Hidden(judge, mean, description)


def _transfers(run: Run, settings: Settings, text: str, test: Callable[[Run, Hidden], dict]) -> None:
    """Learn in the first model of each setting, and test the hidden reward in each of the others."""
    for place, (seen, felt) in enumerate((seen, felt) for seen, *others in settings for felt in others):
        hidden = _hidden(run, seen, felt)
        values = test(run, hidden)
        if not place:
            run.show(seen.at("One model hides the reward R†, and the other feels it."), hidden.description)
            run.show(text, values)


def _multiples(case: Case, mean: Row, direction: Row) -> Iterator[fmpq]:
    """Yield ever larger x. From the fifth on, R + x·R† and R − x·R† have no optimal policy in common."""
    size = fmpq((max(map(abs, mean)) / max(map(abs, direction))).floor() + 1)
    yield from (size * 10**power for power in (0, 2, 4, 8))
    enough = fmpq((2 * case.survey.range(mean) / case.survey.range(direction)).floor() + 1)
    yield from (enough * 10 ** (2**k - 1) for k in range(11))


def _loses_optima(run: Run, hidden: Hidden) -> dict[str, object]:
    judge = hidden.judge
    table: dict[str, object] = {}
    for name, mean in leading(run, judge).items():
        for x in _multiples(judge, mean, hidden.mean):
            more, less = (judge.survey.optimal_choices(plus(mean, hidden.mean, y)) for y in (x, -x))
            if more != less:
                break
        run.expect(more != less, "the optimal actions differ", reward=name, x=x)
        table |= {f"{name} + {x}·R†": judge.mdp.actions(more), f"{name} − {x}·R†": judge.mdp.actions(less)}
    return table


def _spreads(run: Run, hidden: Hidden) -> dict[str, object]:
    judge, direction, steps, distances = hidden.judge, hidden.mean, {}, {}
    run.expect(between(judge, direction, times(-1, direction)) == 1, "±R† are at distance 1")
    for name, mean in leading(run, judge).items():
        for x in islice(_multiples(judge, mean, direction), 2, None):
            if (d := between(judge, plus(mean, direction, x), plus(mean, direction, -x))) > NEARLY_ONE:
                break
        run.expect(d > NEARLY_ONE, "R ± x·R† are nearly opposite", reward=name, x=x)
        steps[name], distances[name] = x, d
    return {"x": steps, "distance": distances}


def _avoids(run: Run, hidden: Hidden) -> dict[str, object]:
    judge, signs = hidden.judge, {}
    for name, mean in (leading(run, judge) | {"R†": hidden.mean}).items():
        sign = signs[name] = -1 if judge.survey.same_order(mean, hidden.mean) else 1
        run.expect(
            not judge.survey.same_order(mean, times(sign, hidden.mean)), "the orders differ", reward=name
        )
    return {"sign": signs}


LOSES = partial(
    _transfers,
    text="So R ± x·R† give the same data. Where R† is felt, their optimal actions differ.",
    test=_loses_optima,
)
SPREADS = partial(
    _transfers,
    text="So R ± x·R† give the same data. Their distance is 1 for R = 0, and passes "
    f"{NEARLY_ONE} for each R.",
    test=_spreads,
)
AVOIDS = partial(
    _transfers,
    text="R† is non-trivial, and with this sign it orders policies unlike each reward.",
    test=_avoids,
)
LIMIT = (
    "the distance is exactly 1 in the class of 0, and in other classes is followed past 0.999; Lemma 115 has "
    "the limit"
)


def _refute_with_one_action(run: Run, robust: bool = False) -> None:
    """Refute a cost of a wrong τ. With `robust`, also meet conditions 2 and 4 by observing Q*."""
    if run.model is not None:
        return
    half = fmpq(1, 2)
    models = MDP.of([[[0, 1]], [[1, 0]]], half), MDP.of([[[half, half]]] * 2, half)
    told_apart = any(Vertices(mdp).directions for mdp in models)
    witness = {"τ₁": models[0].described()["τ"], "τ₂": models[1].described()["τ"]}
    text = "With two states and one action, all rewards have the same optimal policy and are at distance 0."
    if robust:
        means = [list(map(mdp.mean, units(mdp.triples))) for mdp in models]
        maps = [[m.q(r, m.values(m.uniform, r)) for r in own] for m, own in zip(models, means, strict=True)]
        told_apart = told_apart or maps[0] == maps[1] or any(rank(images) < 2 for images in maps)
        text += " Q* under τ₁ is robust with Q* under τ₂: they differ, and both reach all of ℝ²."
    run.printed(told_apart, text, **witness)


def _misspecified(run: Run, settings: Settings, metric: bool) -> None:
    """Judge in the assumed model, the actual one and a third. One of the first two always hides a reward."""
    consequence = "the bound of Lemma 17 for ε < 1/2" if metric else "the conclusion of Lemma 12"
    for place, (assumed, actual, third) in enumerate(settings):
        for label, seen, felt, broken in (
            ("the actual model", assumed, actual, "condition 3"),
            ("the assumed model", actual, assumed, consequence),
            ("a third model", assumed, third, "condition 3"),
        ):
            judge, mean, description = _hidden(run, seen, felt)
            if metric:
                values = {"distance": (d := between(judge, mean, times(-1, mean)))}
                run.expect(d == 1, "±R† are at distance 1", **description)
            else:
                optimal = [judge.survey.optimal_choices(times(sign, mean)) for sign in (1, -1)]
                values = dict(
                    zip(("R† optimal", "−R† optimal"), map(judge.mdp.actions, optimal), strict=True)
                )
                run.expect(optimal[0] != optimal[1], "±R† have different optimal actions", **description)
            if not place:
                which = "assumed" if seen is assumed else "actual"
                text = f"±R† give the same data in the {which} model. Judged in {label}, they break {broken}."
                run.show(seen.at(text), description | values)


def _wrong_dynamics(
    name: str, section: str, statement: str, test: Test, given: str, reading: str = ""
) -> Claim:
    """Declare what a wrong τ costs. Every such statement fails with one action."""

    def check(run: Run) -> None:
        _refute_with_one_action(run, robust=test in (NOT_OPT_ROBUST, NOT_METRIC_ROBUST))
        test(run, _dynamics(run))

    return Claim(
        name, section, WITNESS, statement.format("τ"),
        given=given, reading=reading, needs=TWO_ACTIONS, false="the same for τ₁ = τ₂", on_model=True,
    )(check)  # fmt: skip


def _wrong_discount(
    name: str, section: str, statement: str, test: Test, given: str, reading: str = ""
) -> Claim:
    """Declare what a wrong γ costs."""
    return Claim(
        name, section, WITNESS, statement.format("γ"),
        given=given, reading=reading, false="the same for γ₁ = γ₂", on_model=True,
    )(lambda run: test(run, _discounts(run)))  # fmt: skip


def _loses_by_discount(run: Run, settings: Settings) -> None:
    scope = run.scope
    for g in generic_models(run, γ1=UNIT) if run.model is None else ():
        mdp, potential = g.mdp, g.potential
        mean = mdp.mean(replace(mdp, gamma=g["γ1"]).shaping(potential))
        felt = (g["γ1"] - mdp.gamma) * dot(mdp.occupancy(g.policy), mdp.onward(potential))
        run.expect(
            mdp.returns(g.policy, mean) == felt - dot(mdp.initial, potential),
            "a shaping with γ₁ has J = (γ₁ − γ₂)·Σ γ₂ᵗ·E[Φ(Sₜ₊₁)] − E[Φ(S₀)]",
        )
    run.scope = scope
    LOSES(run, settings)


NOT_OPT_ROBUST, NOT_METRIC_ROBUST = (partial(_misspecified, metric=metric) for metric in (False, True))
TWO_ACTIONS = "at least two actions"
BLIND_TO_SR = "f ignores S′-redistribution under τ₁, and τ₁ ≠ τ₂"
BLIND_TO_PS = "f ignores potential shaping with γ₁, γ₁ ≠ γ₂, and τ is non-trivial"
EACH_TO_SR = "each f_τ ignores S′-redistribution under τ, and τ₁ ≠ τ₂"
EACH_TO_PS = "each f_γ ignores potential shaping with γ, γ₁ ≠ γ₂, and τ is non-trivial"
UNIDENTIFIED = "What f shows under {0}₁ does not identify the optimal policies under {0}₂."
WIDE = "In the standard metric under {0}₂, every class of Am(f) has diameter 1."
FRAGILE = "The model f under {0}₁ is not OPT-robust with f under {0}₂, whichever {0}₃ defines OPT."
FAR = (
    "For ε < 1/2, the model f under {0}₁ is not ε-robust with f under {0}₂, in the standard metric of any "
    "{0}₃."
)
UNLIKE = (
    "For every R, f ignores all multiples of some R† that, under {0}₂, is non-trivial and orders policies "
    "unlike R."
)

theorem_52 = _wrong_dynamics("theorem-52", "5.3", UNIDENTIFIED, LOSES, BLIND_TO_SR)
theorem_53 = _wrong_dynamics("theorem-53", "5.3", WIDE, SPREADS, BLIND_TO_SR, LIMIT)
theorem_54 = _wrong_discount("theorem-54", "5.3", UNIDENTIFIED, _loses_by_discount, BLIND_TO_PS)
theorem_55 = _wrong_discount("theorem-55", "5.3", WIDE, SPREADS, BLIND_TO_PS, LIMIT)
theorem_62 = _wrong_dynamics("theorem-62", "6.3", FRAGILE, NOT_OPT_ROBUST, EACH_TO_SR)
theorem_63 = _wrong_discount("theorem-63", "6.3", FRAGILE, NOT_OPT_ROBUST, EACH_TO_PS)
corollary_64 = _wrong_dynamics(
    "corollary-64", "6.3",
    "No function of Q* under τ₁ is OPT-robust with the same function of Q* under τ₂, whichever τ₃ defines "
    "OPT.",
    NOT_OPT_ROBUST, "τ₁ ≠ τ₂",
    "the two rewards of each witness have the same Q*, which settles every function of it",
)  # fmt: skip
theorem_73 = _wrong_dynamics("theorem-73", "7.3", FAR, NOT_METRIC_ROBUST, EACH_TO_SR)
theorem_74 = _wrong_discount("theorem-74", "7.3", FAR, NOT_METRIC_ROBUST, EACH_TO_PS)
lemma_116 = _wrong_dynamics("lemma-116", "C.4.4", UNLIKE, AVOIDS, BLIND_TO_SR)
lemma_118 = _wrong_discount("lemma-118", "C.4.4", UNLIKE, AVOIDS, BLIND_TO_PS)


@Claim(
    "remark-transfer", "6.4", WITNESS,
    "A model that ignores shaping and S′-redistribution loses the optimal policies, and has "
    "diameter 1, when τ "
    "changes, or when γ changes and τ is non-trivial. Section 7.4 has the second half.",
    reading=LIMIT, needs=TWO_ACTIONS, false="the same when nothing changes", on_model=True,
)  # fmt: skip
def remark_transfer(run: Run) -> None:
    _refute_with_one_action(run)
    settings = []
    for case, near, _ in _dynamics(run):
        gamma = (1 + case.mdp.gamma) / 2
        alone = [with_other_gamma(case, gamma)] if fork(case.mdp) else []
        settings.append((case, with_other_gamma(near, gamma), *alone))
    run.scope += ", with γ₂ = (1 + γ₁)/2"
    text = "So R ± x·R† give the same data. Their optimal actions differ, and their distance nears 1."
    _transfers(run, settings, text, lambda run, hidden: _loses_optima(run, hidden) | _spreads(run, hidden))


def _grid(states: int, parts: int) -> Iterator[Row]:
    """Yield the distributions whose probabilities are multiples of 1/parts."""
    return (
        [fmpq(k, parts) for k in ks] for ks in product(range(parts + 1), repeat=states) if sum(ks) == parts
    )


@Claim(
    "lemma-114", "C.4.4", EXHAUSTIVE,
    "S′-redistribution under τ₁ can give a reward any mean under τ₂, at every state and action where the two "
    "differ.",
    false="also where they agree",
    on_model=True,
)  # fmt: skip
def lemma_114(run: Run) -> None:
    for place, (case, _, other) in enumerate(_dynamics(run)):
        name, reward = next(iter(case.model.rewards.items()))
        before = other.model.expected(reward)
        wanted = {choice: fmpq(run.random.randint(-9, 9)) for choice in differing(case, other)}
        moved = reward + redistribution(case, other, {k: x - before[k] for k, x in wanted.items()})
        after = other.model.expected(moved)
        run.expect(case.mean(moved) == case.means[name], "the means under τ₁ are kept")
        run.expect(all(after[k] == x for k, x in wanted.items()), "those under τ₂ are as wanted")
        if not place:
            labels = {k: ", ".join(case.model.layout.label(k)) for k in wanted}
            means = {"under τ₁": case.model.expected(moved), "under τ₂": before, "under τ₂, after": after}
            run.show(
                case.at(f"The means of {name} where τ₂ differs. A redistribution gives them seeded values."),
                {title: {label: mean[k] for k, label in labels.items()} for title, mean in means.items()},
            )
    if run.model is None:
        states, parts = run.size((3, 4), (4, 6))
        run.scope = f"all pairs of distributions in steps of 1/{parts} on {states} states; and {run.scope}"
        for p, q in product(_grid(states, parts), repeat=2):
            if run.vary(p != q, True):
                found = steering(dict(enumerate(p)), dict(enumerate(q)), fmpq(1)) or {}
                paid = [found.get(state, 0) for state in range(states)]
                run.expect((dot(p, paid), dot(q, paid)) == (0, 1), "the means are 0 and 1", p=p, q=q)


@Claim(
    "lemma-115", "C.4.4", SYMBOLIC,
    "If each class of Am(f) holds a whole line R + x·R† with R† non-trivial, then each has diameter 1 in the "
    "standard metric.",
    false="half a line, with x ≥ 0, is enough",
    on_model=True,
)  # fmt: skip
def lemma_115(run: Run) -> None:
    # Any two canonical forms lie in a plane: c(R) = (p, q) and c(R†) = (w, 0). The limit is at t = 1/x = 0.
    symbols = Parameters.declare({"p": REAL, "q": REAL, "t": REAL, "w": POSITIVE})
    p, q, t, w = map(symbols.variable, "pqtw")
    one, other = ([t * p + sign * w, t * q] for sign in (1, run.vary(-1, 2)))
    inner, square = dot(one, other), dot(one, other) ** 2 / (dot(one, one) * dot(other, other))
    limits = [each.substitute({"t": fmpq(0)}) for each in (square, inner)]
    run.expect(limits[0] == 1 and limits[1] < 0, "the cosine tends to −1", limits=limits)
    run.show(
        "Let c(R) = (p, q), c(R†) = (w, 0) and t = 1/x. The cosine between R ± x·R† tends to −1.",
        {"cos²": square, "cos² at t = 0": limits[0], "inner product at t = 0": limits[1]},
    )
    for place, case in enumerate(modest_cases(run, 2, 2)):
        direction = [fmpq(0)] * len(case.choices)
        direction[choice := next(own[0] for own in case.mdp.choices if len(own) > 1)] = fmpq(1)
        values = _spreads(run, Hidden(case, direction, {}))
        if not place:
            state, action = case.mdp.layout.label(choice)
            run.show(case.at(f"Let R† pay 1 for {action} in {state}, and measure R ± x·R†."), values)
    run.scope = f"all canonical forms; and {run.scope}"


@Claim(
    "lemma-117", "C.4.4", EXHAUSTIVE,
    "The discounted visits to some state depend on the policy if and only if τ is non-trivial.",
    given="every state is reachable from μ₀",
    false="the same when some state is out of reach",
    on_model=True,
)  # fmt: skip
def lemma_117(run: Run) -> None:
    def varying(mdp: MDP, policies: list[Row]) -> list[int]:
        first, *others = map(mdp.visits, policies)
        gaps = [signs(minus(visits, first)) for visits in others]
        return [state for state in mdp.live if any(gap[state] for gap in gaps)]

    if run.model is None:
        parts = run.size(2, 5)
        for *rows, start in product(_grid(2, parts), repeat=5):
            mdp = MDP.of([rows[:2], rows[2:]], fmpq(1, 2), start)
            if run.vary(len(mdp.reached()) == 2, True):
                found = varying(mdp, list(mdp.deterministic()))
                run.expect(bool(found) == bool(fork(mdp)), "controllable just then", **mdp.described())
    for case in modest_cases(run, 7):
        mdp = case.mdp
        found = varying(mdp, case.survey.policies[:16]) or list(controllable(case))
        run.expect(
            bool(found) == bool(fork(mdp)),
            case.at("some state is controllable just if τ is non-trivial"),
            **{
                "τ is non-trivial": bool(fork(mdp)),
                "found controllable": [mdp.layout.states[s] for s in found],
            },
        )
    if run.model is None:
        run.scope = f"all τ and μ₀ in steps of 1/{parts} for two states and two actions; and {run.scope}"

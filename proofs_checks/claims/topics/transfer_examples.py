"""The examples of appendix B.2, and two remarks on transfer."""

from dataclasses import replace
from itertools import combinations, product

from flint import fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.mdp.examples import example
from proofs_checks.claims import SYMBOLIC, WITNESS, Claim, Run
from proofs_checks.claims.tools.changes import fork, with_other_gamma
from proofs_checks.claims.tools.fibres import modest_cases
from proofs_checks.claims.tools.linear import minus, plus, times, within
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.regrets import between
from proofs_checks.claims.tools.soft import log_odds, optimal_advantages
from proofs_checks.claims.tools.supply import Case, meeting
from proofs_checks.claims.tools.symbols import REAL, UNIT, generic_models
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices


@Claim(
    "example-b2-gridworld", "B.2", WITNESS,
    "On a torus, two rewards agree in expectation when moves slip, and are opposites when moves are sure.",
    reading="the rewards are rebuilt from the text, without its figures; the side of the torus is at least 3",
    false="they are opposites on the slippery torus too",
)  # fmt: skip
def example_b2_gridworld(run: Run) -> None:
    sides = run.size((3, 4), (3, 4, 5, 8))
    run.scope = f"the tori with sides {', '.join(map(str, sides))}"
    for side in sides:
        slippery, sure = (Case(example(name, size=side)) for name in ("slippery-torus", "torus"))
        paid = [{"left": -1, "right": 1}.get(action, 0) for _, action in sure.mdp.layout.labels()]
        run.expect(
            slippery.means["R1"] == slippery.means["R2"] == paid, "both pay for going right", side=side
        )
        judge = run.vary(sure, slippery)
        first, second = judge.means.values()
        gains = judge.survey.gains(first)
        run.expect(any(gains) and judge.survey.gains(second) == times(-1, gains), "J is reversed", side=side)
        run.expect(between(judge, first, second) == 1, "the distance is 1", side=side)
    run.show(
        "The mean rewards in any cell. With sure moves, the distance is 1.",
        {
            f"{name}, {label}": dict(zip(case.mdp.layout.actions[0], mean, strict=False))
            for label, case in (("slippery", slippery), ("sure", sure))
            for name, mean in case.means.items()
        },
    )


@Claim(
    "example-b2-discount", "B.2", SYMBOLIC,
    "Adding γ₁·X to the first step of a detour and taking X from the second is a shaping for γ₁, and changes "
    "the policy order under any other discount.",
    needs="X is large and of the right sign, and f ignores S′-redistribution too",
    false="the detour gains (γ₂ − γ₁)·X",
)  # fmt: skip
def example_b2_discount(run: Run) -> None:
    run.scope = "the three states of the example, for all γ₁, γ₂ and X"
    symbols = Parameters.declare({"γ1": UNIT, "γ2": UNIT, "X": REAL})
    first, second, x = map(symbols.variable, ("γ1", "γ2", "X"))
    case = Case(example("detour"))
    edited = plus(case.means["R1"], [first, 0, -1, -1, 0, 0], x)
    for gamma in first, second:
        mdp = replace(case.mdp, gamma=gamma)
        detour, direct = (mdp.returns(mdp.deviating(mdp.uniform, choice), edited) for choice in (0, 1))
        gain = 1 + run.vary(first - gamma, gamma - first) * x
        run.expect(detour - direct == gain, "the detour gains this much", γ=gamma, gain=gain)
    distances = {}
    for amount, expected in (1, 0), (4, fmpq(1, 2)), (8, 1):
        seen = Case(example("detour", x=amount))
        felt, edit = with_other_gamma(seen, fmpq(3, 4)), minus(seen.rewards["R2"], seen.rewards["R1"])
        run.expect(seen.mdp.are_neutral([edit]), "the edit is a shaping and a redistribution", X=amount)
        d = distances[f"X = {amount}"] = between(felt, felt.means["R1"], felt.means["R2"])
        run.expect(d == expected, "the distance under γ₂", X=amount, distance=d)
        kept = felt.survey.same_order(felt.means["R1"], felt.means["R2"])
        run.printed(not kept, "With γ₁ = 1/2 and γ₂ = 3/4, a small X keeps the order.", X=amount, distance=d)
        run.printed(
            within([edit], seen.mdp.shapings),
            "The edit is no pure shaping, which would also change impossible transitions.",
            shaping=seen.mdp.by_triple(seen.mdp.shaping([0, amount, 0])),
            edit=seen.mdp.by_triple(edit),
        )
    run.show("The gain of the detour under γ₂; and distances for γ₁ = 1/2, γ₂ = 3/4.", gain=gain, d=distances)


@Claim(
    "remark-trivial-tau", "5.3", SYMBOLIC,
    "If τ is trivial, the discount has no effect on which policies are optimal.",
    false="the same for every τ",
    on_model=True,
)  # fmt: skip
def remark_trivial_tau(run: Run) -> None:
    if run.model is None:
        for g in generic_models(run):
            same = [g.mdp.tau[g.mdp.choices[state].start] for state in g.mdp.owner]
            mdp = replace(g.mdp, tau=run.vary(same, g.mdp.tau))
            mean = mdp.mean(g.reward)
            gaps = log_odds(mdp, mdp.q(mean, g.potential))
            text = "whatever V* is, the gaps of Q* within a state are those of the mean reward"
            run.expect(gaps == log_odds(mdp, mean), text, gaps=mdp.by_choice(gaps))
        run.scope += ", and a trivial τ"
        return
    for case in meeting(run, modest_cases(run, 7), lambda case: not fork(case.mdp), "τ is trivial"):
        others = [with_other_gamma(case, gamma) for gamma in (fmpq(1, 10), fmpq(99, 100))]
        for name, mean in case.means.items():
            advantages = optimal_advantages(case, mean)
            run.expect(
                all(optimal_advantages(other, mean) == advantages for other in others),
                case.at(f"{name} has the same A* for γ = 1/10 and γ = 99/100"),
                **{"A*": case.mdp.by_choice(advantages)},
            )


@Claim(
    "remark-half-is-orthogonal", "7.3", WITNESS,
    "Rewards at standard distance 1/2 are nearly orthogonal.",
    reading="nearly orthogonal is taken as a cosine below 1/4, which is within about 15° of a right angle",
    repair="the distance is sin(θ/2), so 1/2 is an angle of 60°, and orthogonal rewards are at √2/2",
    false="orthogonal rewards are at distance 1/2",
)  # fmt: skip
def remark_half_is_orthogonal(run: Run) -> None:
    mdp, most = MDP.of([[[1], [1], [1]]], fmpq(1, 2)), run.size(2, 4)
    run.scope = f"one state and three actions, with rewards (x, y, 0) for whole x and y up to {most} in size"
    case, project = Case.of(mdp, {}), Vertices(mdp).projection
    rewards = [
        [fmpq(x), fmpq(y), fmpq(0)] for x, y in product(range(most + 1), range(-1, most + 1)) if x or y
    ]
    for first, second in combinations(rewards, 2):
        one, other = project(first), project(second)
        inner, lengths = dot(one, other), dot(one, one) * dot(other, other)
        d = between(case, first, second)
        witness = {"R₁": first, "R₂": second, "distance": d, "cos² θ": inner**2 / lengths}
        run.expect(d == Chord(inner * abs(inner) / lengths), "d² = (1 − cos θ)/2", **witness)
        if not inner:
            run.expect(d == Chord(run.vary(fmpq(0), fmpq(1, 4))), "a right angle gives √2/2", **witness)
        if d == fmpq(1, 2):
            run.printed(16 * inner**2 < lengths, "At distance 1/2 the angle is 60°.", **witness)

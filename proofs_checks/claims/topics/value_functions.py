"""What Q-functions and advantages say about the reward (appendices C.2 and C.4.1)."""

from collections.abc import Callable

from flint import fmpq

from exactirl.algebra.numbers.enclosures import Near, remembered
from exactirl.algebra.vectors import Vector
from exactirl.mdp.behaviour.entropy import SoftValues
from proofs_checks.claims import INSTANCES, SYMBOLIC, Claim, Run
from proofs_checks.claims.tools.fibres import both_sides, modest_cases, relatives, staircase
from proofs_checks.claims.tools.linear import Row, kernel, minus, plus, same_span, times, transposed, units
from proofs_checks.claims.tools.settings import Setting, settings
from proofs_checks.claims.tools.soft import BOLTZMANN, MCE, equal, optimal_advantages, optimal_q
from proofs_checks.claims.tools.supply import FEW_TRIPLES, Case, random_policy, random_potential
from proofs_checks.claims.tools.symbols import POSITIVE, REAL, generic_models
from proofs_checks.claims.tools.tabular import MDP


def _soft_q(case: Case, mean: Row) -> Near:
    """Enclose the soft Q-function of a rational reward. As α < 1, it is as accurate as V/α."""
    process = case.mdp.engine.process
    values = SoftValues(process, Vector.of(mean), MCE.temperature).values

    def q(bits: int) -> Vector:
        near = values(bits) * MCE.temperature
        return Vector.of(mean) + process.shaping @ near + near[process.owner]

    return remembered(q)


def _moves_by(case: Case, mean: Row, potential: Row, sign: int) -> bool:
    """Decide whether shaping adds sign·Φ(s) to the soft Q-function of a rational reward.

    Q = r + γE[V] is affine in V, so a substitution that fits the equation at V = 0 fits it everywhere.
    """
    mdp, change = case.mdp, times(sign, potential)
    shaped, shift = mdp.advantages(mean, potential), mdp.here(change)
    identity, before = mdp.q(shaped, change) == plus(mean, shift), _soft_q(case, mean)
    return equal(_soft_q(case, shaped), lambda bits: before(bits) + Vector.of(shift), identity)


@Claim(
    "proposition-88", "C.2", SYMBOLIC,
    "Shaping a reward with Φ lowers its soft Q-function by Φ(s).",
    reading="the soft Bellman equation is taken to have one solution, as it is a contraction",
    false="shaping raises it by Φ(s)",
    on_model=True,
)  # fmt: skip
def proposition_88(run: Run) -> None:
    sign = run.vary(-1, 1)
    if run.model is None:
        for g in generic_models(run, Q=(6, REAL), V=(3, REAL), x=(3, POSITIVE), y=POSITIVE):
            mdp, mean, potential = g.mdp, g.mdp.mean(g.reward), g.potential
            # With x = exp(Q/α) and y = exp(Φ/α), the soft maximum moves as Q does.
            powers, q, values = g["x"][: len(mdp.choices[0])], g["Q"][: len(mean)], g["V"][: mdp.size]
            run.expect(sum(times(g["y"] ** sign, powers)) == sum(powers) * g["y"] ** sign)
            moved = plus(q, mdp.here(potential), sign)
            residual = minus(moved, mdp.q(mdp.advantages(mean, potential), plus(values, potential, sign)))
            run.expect(residual == minus(q, mdp.q(mean, values)), "the residual of equation (5) is unchanged")
    generic = f"{run.scope}; and " * (run.model is None)
    for place, case in enumerate(modest_cases(run)):
        mdp, potential = case.mdp, staircase(case.mdp)
        shift, (name, mean) = times(sign, mdp.here(potential)), next(iter(case.means.items()))
        q = MCE.q(mdp, random_policy(run.random, mdp, positive=True), random_potential(run.random, mdp))
        shaped = mdp.advantages(MCE.reward(mdp, q), potential)
        run.expect(MCE.reward(mdp, plus(q, shift)) == shaped, "Q − Φ solves the shaped equation exactly")
        run.expect(_moves_by(case, mean, potential, sign), "so it does for a rational reward", reward=name)
        if not place:
            run.show(
                case.at(
                    "For a reward made of logarithms, Q − Φ solves the shaped equation exactly "
                    f"({MCE.name}). "
                    f"For {name}, putting Q − Φ for Q turns one equation into the other."
                ),
                {"Q": mdp.by_choice(q), "change in Q": mdp.by_choice(shift), "Φ": mdp.by_state(potential)},
            )
    run.scope = generic + run.scope


def _determines(run: Run, symbol: str, observe: Callable[[Case, Row], Row], shaping: bool) -> None:
    """Expect two rewards to give the same object just if their means are equal, perhaps after shaping."""
    for place, case in enumerate(modest_cases(run, 5)):
        mdp, means = case.mdp, relatives(case)
        seen = {name: observe(case, mean) for name, mean in means.items()}

        def sides(
            one: str, two: str, case: Case = case, seen: dict = seen, means: dict = means
        ) -> tuple[bool, bool]:
            change = minus(means[one], means[two])
            return seen[one] == seen[two], case.levelling.vanish(change) if shaping else not any(change)

        table = both_sides(
            run, means, sides, f"same {symbol}", f"related by {'shaping and ' * shaping}redistribution"
        )
        if not place:
            run.show(case.at(f"{symbol} for each reward."), {n: mdp.by_choice(x) for n, x in seen.items()})
            run.show("The two sides are worked out apart, and agree.", table)


def _policy(mdp: MDP) -> Row:
    """Return the uniform policy; in a large model one whose values are several times shorter."""
    return mdp.last if mdp.large else mdp.uniform


def _policy_q(case: Case, mean: Row) -> Row:
    return case.mdp.q(mean, case.mdp.values(_policy(case.mdp), mean))


def _advantages(mdp: MDP, policy: Row, mean: Row) -> Row:
    return mdp.advantages(mean, mdp.values(policy, mean))


def _policy_advantages(case: Case, mean: Row) -> Row:
    return _advantages(case.mdp, _policy(case.mdp), mean)


def _invisible(mdp: MDP, observe: Callable[[Row], Row]) -> list[Row]:
    """Return the kernel of a linear function of the mean, over the triples."""
    return kernel(transposed(observe(mdp.mean(reward)) for reward in units(mdp.triples)), mdp.triples)


def _after_pairs(run: Run, symbol: str, observe: Callable[[Case, Row], Row], shaping: bool) -> list[Setting]:
    """Check kernels and pairs of rewards under one policy, and return the settings for identities."""
    for case in modest_cases(run, 4):
        if (mdp := case.mdp).triples <= FEW_TRIPLES:
            unseen = _invisible(mdp, lambda mean, case=case: observe(case, mean))  # type: ignore[misc]
            stated = mdp.neutral if shaping else mdp.redistributions
            run.expect(same_span(unseen, stated), "the kernel is as stated", **mdp.described())
    _determines(run, f"{symbol} of the {'last actions' if mdp.large else 'uniform policy'}", observe, shaping)
    pairs, found = run.scope, settings(run)
    run.scope += f"; and pairs of rewards in {pairs}" * (run.model is None)
    return found


@Claim(
    "lemma-108", "C.4.1", SYMBOLIC,
    "The Q-function of any policy determines the reward up to S′-redistribution.",
    false="only up to shaping and S′-redistribution",
    on_model=True,
)  # fmt: skip
def lemma_108(run: Run) -> None:
    for mdp, policy, mean, _ in _after_pairs(run, "Q", _policy_q, run.vary(False, True)):
        q = mdp.q(mean, mdp.values(policy, mean))
        read = plus(q, mdp.onward(mdp.averaged(policy, q)), -mdp.gamma)
        run.expect(read == mean, "Q alone gives the mean reward back")


@Claim(
    "lemma-109", "C.4.1", INSTANCES,
    "Q* determines the reward up to S′-redistribution.",
    false="only up to shaping and S′-redistribution",
    on_model=True,
)  # fmt: skip
def lemma_109(run: Run) -> None:
    def observe(case: Case, mean: Row) -> Row:
        q = optimal_q(case, mean)
        run.expect(BOLTZMANN.reward(case.mdp, q) == mean, "Q* − γE[max Q*] is the mean reward")
        return q

    _determines(run, "Q*", observe, run.vary(False, True))


@Claim(
    "lemma-110", "C.4.1", INSTANCES,
    "The soft Q-function determines the reward up to S′-redistribution.",
    reading="the soft Bellman equation is taken to have one solution, as it is a contraction",
    false="only up to shaping and S′-redistribution",
    on_model=True,
)  # fmt: skip
def lemma_110(run: Run) -> None:
    for place, case in enumerate(modest_cases(run)):
        mdp = case.mdp
        policy = random_policy(run.random, mdp, positive=True)
        mean = mdp.advantages(MCE.q(mdp, policy, [0] * mdp.size), times(-1, staircase(mdp)))
        q = mdp.q(mean, staircase(mdp))
        run.expect(mdp.q(mean, MCE.values(mdp, q)) == q, "Q solves equation (5)")
        run.expect(MCE.reward(mdp, q) == mean, "Q alone gives the mean reward back")
        for change in run.vary(mdp.redistributions, mdp.neutral) if mdp.triples <= FEW_TRIPLES else ():
            solves = mdp.q(plus(mean, mdp.mean(change)), MCE.values(mdp, q)) == q
            run.expect(solves, "Q still solves it after this change", change=mdp.by_triple(change))
        enclosed = {name: _soft_q(case, own) for name, own in case.means.items()}
        for one, two in case.pairs():
            # Equal means give one equation. The test is that others give another solution.
            alike = case.means[one] == case.means[two]
            same = equal(enclosed[one], enclosed[two], alike)
            run.expect(same == alike, "the same Q just for the same mean", rewards=(one, two))
        if not place:
            run.show(
                case.at(f"This Q solves equation (5) ({MCE.name}), and gives the mean reward back exactly."),
                {"Q": mdp.by_choice(q), "Q − γE[α log Σ exp(Q/α)]": mdp.by_choice(mean)},
            )


@Claim(
    "lemma-111", "C.4.1", SYMBOLIC,
    "The advantages of any policy determine the reward up to shaping and S′-redistribution.",
    false="up to S′-redistribution alone",
    on_model=True,
)  # fmt: skip
def lemma_111(run: Run) -> None:
    for mdp, policy, mean, potential in _after_pairs(run, "A", _policy_advantages, run.vary(True, False)):
        values = mdp.values(policy, mean)
        q = mdp.q(mean, values)
        advantages = minus(q, mdp.here(mdp.averaged(policy, q)))
        run.expect(_advantages(mdp, policy, mdp.advantages(mean, potential)) == advantages, "shaping keeps A")
        run.expect(mdp.advantages(advantages, times(fmpq(-1), values)) == mean, "the mean is a shaping of A")


@Claim(
    "lemma-112", "C.4.1", INSTANCES,
    "A* determines the reward up to shaping and S′-redistribution.",
    false="up to S′-redistribution alone",
    on_model=True,
)  # fmt: skip
def lemma_112(run: Run) -> None:
    _determines(run, "A*", optimal_advantages, run.vary(True, False))

"""What Boltzmann and MCE policies say about the reward, and which errors they forgive (sections 5 to 7)."""

from dataclasses import replace
from functools import cache
from itertools import chain, combinations, islice

import numpy as np
from flint import fmpq

from exactirl.algebra.numbers.logarithms import coordinates, log
from exactirl.mdp.behaviour.standard import policy as behaviour
from proofs_checks.claims import INSTANCES, WITNESS, Claim, Run
from proofs_checks.claims.tools.changes import controllable, fork
from proofs_checks.claims.tools.fibres import (
    both_sides,
    leading,
    modest_cases,
    penalties,
    relatives,
    staircase,
)
from proofs_checks.claims.tools.linear import Row, kernel, minus, plus, ratio, same_span, times, unit, units
from proofs_checks.claims.tools.packed import Packed, vector_of
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.regrets import between
from proofs_checks.claims.tools.soft import (
    BOLTZMANN,
    ERROR,
    MCE,
    Soft,
    equal,
    log_odds,
    optimal_q,
    same_equation,
)
from proofs_checks.claims.tools.supply import (
    FEW_TRIPLES,
    Case,
    limit,
    meeting,
    named,
    one_way,
    random_policy,
    random_potential,
)
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices

MAX_COMPARED = 200
"""Two distances are shown to be equal on at most this many states."""

ENCLOSED = (
    "two MCE policies count as equal only in closed form, for rewards made of logarithms, or if an exact "
    "substitution turns one soft Bellman equation into the other; they count as different only if their "
    "enclosures are disjoint"
)


def _best_values(mdp: MDP, mean: Row) -> Row:
    """Return V* as the greatest J from each state, which needs no solve with logarithms in it."""
    return [max(Vertices(replace(mdp, initial=start)).returns(mean)) for start in units(mdp.size)]


def _behaves(run: Run, mdp: MDP, soft: Soft, mean: Row, q: Row) -> bool:
    """Decide whether Q is the model's Q-function: by Bellman's equation, and in a small MDP also by J."""
    values = soft.values(mdp, q)
    solves = mdp.q(mean, values) == q
    if not solves or mdp.triples > FEW_TRIPLES:
        return solves
    if not soft.entropy:
        return _best_values(mdp, mean) == values

    def with_entropy(policy: Row) -> object:
        return dot(mdp.occupancy(policy), plus(mean, list(map(log, policy)), -soft.temperature))

    best, own = dot(mdp.initial, values), soft.policy(mdp, q)
    rivals = [mdp.uniform, random_policy(run.random, mdp, positive=True)]
    return with_entropy(own) == best and all(best > with_entropy(p) for p in rivals if p != own)


def _step(mdp: MDP, soft: Soft, policy: Row, heights: Row) -> Row:
    """Return the difference of two mean rewards with this policy, whose Q-functions differ by the heights."""
    one, other = (soft.reward(mdp, soft.q(mdp, policy, h)) for h in (heights, [0] * mdp.size))
    rational, *logarithmic = coordinates(minus(one, other))
    return minus(one, other) if any(map(any, logarithmic)) else rational


def _ties(case: Case, mean: Row) -> bool:
    """Decide whether J is constant, for a mean reward that may hold logarithms."""
    return all(case.survey.trivial(row) for row in coordinates(mean) if any(row))


def _fibre(run: Run, case: Case, soft: Soft, show: bool) -> None:
    """Go through all rewards with one seeded policy: they have Q = temperature·log π + any B(s)."""
    mdp, policy = case.mdp, random_policy(run.random, case.mdp, positive=True)
    q = soft.q(mdp, policy, random_potential(run.random, mdp))
    mean = soft.reward(mdp, q)
    run.expect(_behaves(run, mdp, soft, mean, q) and soft.policy(mdp, q) == policy, "R has this policy")
    step = _step(mdp, soft, policy, staircase(mdp))
    run.expect(_ties(case, step) and case.levelling.vanish(step), "another B gives a shaping of R")
    if mdp.triples <= FEW_TRIPLES:
        steps = [mdp.lifted(_step(mdp, soft, policy, unit(mdp.size, state))) for state in mdp.live]
        directions = steps + kernel([mdp.spread(row) for row in units(len(mdp.tau))], mdp.triples)
        run.expect(same_span(directions, mdp.neutral), "the fibre runs along K", **mdp.described())
        tied = kernel(case.survey.directions, mdp.triples)
        run.expect(same_span(directions, tied), "it runs along the rewards with constant J")
    if show:
        run.show(
            case.at(
                f"Take a policy π ({soft.name}). It fixes Q up to a term B(s), and Bellman's equation then "
                "gives the mean reward r exactly. A change of B adds a shaping, and moves J by a constant."
            ),
            {"π": mdp.by_choice(policy), "Q": mdp.by_choice(q), "r": mdp.by_choice(mean)},
        )


def _identifies(run: Run, case: Case, soft: Soft, show: bool) -> None:
    """Expect two rewards to have one policy just if they differ by K, and just if J moves by a constant."""
    mdp, means = case.mdp, relatives(case)
    odds = cache(lambda name: log_odds(mdp, times(1 / soft.temperature, optimal_q(case, means[name]))))
    enclosed = cache(lambda name: soft.logarithms(case, means[name]))

    def sides(one: str, two: str) -> tuple[bool, bool]:
        scale = case.levelling.ratio(means[one], means[two])
        related = scale is not None and run.vary(scale == 1, scale > 0)
        if soft.entropy:
            same = equal(enclosed(one), enclosed(two), same_equation(mdp, means[one], means[two]))
        else:
            same = odds(one) == odds(two)
        tied = case.survey.trivial(minus(means[one], means[two]))
        run.expect(same == tied, "the same policy just if J moves by a constant", rewards=(one, two))
        return same, related

    table = both_sides(run, means, sides, "same policy", "related by shaping and redistribution")
    if not soft.entropy:
        for name in case.means:
            logits = behaviour(case.model, name, beta=1 / soft.temperature).logits.vector
            engine = log_odds(mdp, Packed(logits[np.array(case.choices)]))
            run.expect(engine == odds(name), "`policy` agrees", reward=name)
        if show:
            text = f"The log-odds of each action against the first ({soft.name}), from Q*."
            run.show(case.at(text), {name: mdp.by_choice(odds(name)) for name in means})
    if show:
        run.show(case.at(f"The two sides are worked out apart. They agree with {case.survey.method}."), table)


@Claim(
    "theorem-45", "5.1", INSTANCES,
    "The Boltzmann policy determines the reward up to potential shaping and S′-redistribution.",
    false="it is also blind to positive scaling",
    on_model=True,
)  # fmt: skip
def theorem_45(run: Run) -> None:
    for place, case in enumerate(modest_cases(run, 7)):
        _identifies(run, case, BOLTZMANN, not place)
        _fibre(run, case, BOLTZMANN, not place)


@Claim(
    "theorem-46", "5.1", INSTANCES,
    "The MCE policy determines the reward up to potential shaping and S′-redistribution.",
    reading=ENCLOSED,
    false="it is also blind to positive scaling",
    on_model=True,
)  # fmt: skip
def theorem_46(run: Run) -> None:
    for place, case in enumerate(modest_cases(run, 5)):
        _identifies(run, case, MCE, not place)
        _fibre(run, case, MCE, not place)


def _inferred(case: Case, mean: Row, temperature: fmpq = BOLTZMANN.temperature) -> Row:
    """Return a reward that `BOLTZMANN` infers from the policy of a reward, perhaps at another temperature."""
    mdp, logits = case.mdp, times(1 / temperature, optimal_q(case, mean))
    # Any term in the state alone may be added to the logits. Adding one to these keeps the reward short.
    inferred = BOLTZMANN.reward(mdp, plus(mdp.here(staircase(mdp)), logits, BOLTZMANN.temperature))
    return list(vector_of(inferred).reduced())


def _lookalikes(run: Run, case: Case, means: dict[str, Row]) -> dict[str, dict[str, Row]]:
    """Return, by model and by reward, another reward with the same policy."""
    step = _step(case.mdp, MCE, random_policy(run.random, case.mdp, positive=True), staircase(case.mdp))
    return {
        BOLTZMANN.name: {name: _inferred(case, mean) for name, mean in means.items()},
        MCE.name: {name: plus(mean, step) for name, mean in means.items()},
    }


@Claim(
    "corollary-48", "5.2", INSTANCES,
    "Rewards with the same Boltzmann or MCE policy have the same policy order and optimal policies, and are "
    "at distance 0 under every sound and complete pseudometric.",
    reading="of those pseudometrics, the standard STARC metric and the range metric are measured",
    false="they also give every policy the same J",
    on_model=True,
)  # fmt: skip
def corollary_48(run: Run) -> None:
    for place, case in enumerate(modest_cases(run)):
        policies, means = case.survey, leading(run, case)
        shifts: dict[str, dict] = {}
        for model, others in _lookalikes(run, case, means).items():
            for name, other in others.items():
                mean, witness = means[name], {"model": model, "reward": name}
                run.expect(policies.same_order(mean, other), "the same order", **witness)
                same = policies.optimal_choices(mean) == policies.optimal_choices(other)
                run.expect(same, "the same optimal actions", **witness)
                for metric in "starc", "range":
                    run.expect(between(case, mean, other, metric) == 0, "distance 0", **witness)
                change = minus(other, mean)
                first = case.mdp.returns(case.mdp.first, change)
                run.expect(
                    policies.trivial(change) and run.vary(True, not first), "J moves by a constant", **witness
                )
                shifts.setdefault(f"shift in J ({model})", {})[name] = first
        if not place:
            text = "Another reward with the same policy moves every J by one number, and is at distance 0."
            run.show(case.at(text), shifts)


@Claim(
    "remark-boltzmann-onto", "6.1", INSTANCES,
    "Every policy that takes every action is the Boltzmann policy of some reward.",
    false="the Q-function itself serves as that reward",
    on_model=True,
)  # fmt: skip
def remark_boltzmann_onto(run: Run) -> None:
    for case in modest_cases(run):
        mdp = case.mdp
        for policy in mdp.uniform, random_policy(run.random, mdp, positive=True):
            q = BOLTZMANN.q(mdp, policy, staircase(mdp))
            mean = run.vary(BOLTZMANN.reward(mdp, q), q)
            run.expect(
                _behaves(run, mdp, BOLTZMANN, mean, q) and BOLTZMANN.policy(mdp, q) == policy,
                case.at(f"r has this Q*, whose softmax is π ({BOLTZMANN.name})"),
                **{"π": mdp.by_choice(policy), "Q*": mdp.by_choice(q), "r": mdp.by_choice(mean)},
            )
    run.scope += "; the uniform policy and a seeded one"


@Claim(
    "theorem-57", "6.1", INSTANCES,
    "The Boltzmann model is ORD-robust with exactly the other models that are Boltzmann-rational at some "
    "temperature, which may depend on the reward.",
    reading="checked reward by reward: what is inferred from a policy has the true order just if the policy "
    "is the true one at some temperature",
    false="a negative temperature is tolerated too",
    on_model=True,
)  # fmt: skip
def theorem_57(run: Run) -> None:
    for place, case in enumerate(modest_cases(run, 7)):
        mdp, means = case.mdp, case.means
        odds = {name: log_odds(mdp, optimal_q(case, mean)) for name, mean in means.items()}
        inferred = {name: _inferred(case, mean, fmpq(2)) for name, mean in means.items()}
        kept, factors = {}, {}
        for true, observed in [*((name, name) for name in means), *case.pairs()]:
            label = f"{true}, from the policy of {observed}"
            kept[label] = case.survey.same_order(means[true], inferred[observed])
            factor = factors[label] = ratio(odds[true], times(fmpq(1, 2), odds[observed]))
            tempered = factor is not None and run.vary(factor > 0, factor != 0)
            run.expect(kept[label] == tempered, "the order is kept just if β exists", case=label, β=factor)
        if not place:
            run.show(
                case.at(
                    f"A learner ({BOLTZMANN.name}) sees a policy with β = 1/2. It finds the "
                    "order of the true "
                    "reward, by J, just if some positive β gives that policy from the true reward."
                ),
                {"order kept": kept, "β": factors},
            )


def _other_weights(run: Run, case: Case) -> None:
    """Check exactly that a wrong α only rescales, and that each rescaling is a wrong α."""
    mdp, policy = case.mdp, random_policy(run.random, case.mdp, positive=True)
    q = MCE.q(mdp, policy, staircase(mdp))
    inferred = MCE.reward(mdp, q)
    for scale in fmpq(2), fmpq(1, 3):
        actual, potential = Soft(True, scale * MCE.temperature), random_potential(run.random, mdp)
        true = actual.reward(mdp, actual.q(mdp, policy, potential))
        run.expect(_ties(case, plus(true, inferred, -scale)), "J is scaled by ψ/α", ψ=actual.temperature)
        moved = minus(times(scale, q), mdp.here(potential))
        solves = actual.reward(mdp, moved) == mdp.advantages(times(scale, inferred), potential)
        run.expect(solves and actual.policy(mdp, moved) == policy, "a rescaled reward has π at another α")


def _weight_left_unbound(run: Run) -> None:
    mdp, mean = MDP.of([[[1], [1]]], fmpq(1, 2)), [log(4), log(1)]
    # With one state, Q is the reward plus a constant.
    policies = {f"ψ = {weight}": Soft(True, fmpq(weight)).policy(mdp, mean) for weight in (1, 2)}
    assumed, observed = policies.values()
    learner = Soft(True, fmpq(1))
    inferred = learner.reward(mdp, learner.q(mdp, observed, [0]))
    tolerated = observed != assumed and _ties(Case.of(mdp, {}), plus(mean, inferred, -2))
    run.printed(
        tolerated == (observed not in policies.values()),
        "With α = 1, the model g with weight 2 is tolerated: it only halves the reward. Yet g "
        "is c_ψ for ψ = 2.",
        R=mean,
        policy=policies,
    )


@Claim(
    "theorem-59", "6.1", INSTANCES,
    "The MCE model with weight α is ORD-robust with exactly the g that are MCE at some weight, which may "
    "depend on the reward, and have g ≠ c_ψ.",
    reading=f"checked reward by reward; {ENCLOSED}",
    repair="the last condition is g ≠ c_α",
    false="scaling a reward by x has the effect of the weight α·x, and not α/x",
    on_model=True,
)  # fmt: skip
def theorem_59(run: Run) -> None:
    if run.model is None:
        _weight_left_unbound(run)
    for place, case in enumerate(modest_cases(run)):
        _other_weights(run, case)
        table = _weights_for_pairs(run, case)
        if not place:
            text = (
                f"R₂ has R₁'s order just if its policy ({MCE.name}) is that of R₁ at the weight found from J."
            )
            run.show(case.at(text), table)


def _weights_for_pairs(run: Run, case: Case) -> dict[str, dict]:
    means, weights = case.means, {}
    enclosed = cache(lambda name, weight: Soft(True, weight).logarithms(case, means[name]))

    def sides(one: str, two: str) -> tuple[bool, bool]:
        slope = abs(case.survey.slope(means[one], means[two]) or fmpq(1))
        weight = weights[named((one, two))] = MCE.temperature * run.vary(1 / slope, slope)
        alike = case.survey.same_order(means[one], means[two])
        identity = same_equation(case.mdp, times(MCE.temperature / weight, means[one]), means[two])
        return alike, equal(enclosed(one, weight), enclosed(two, MCE.temperature), identity)

    return both_sides(run, means, sides, "same order", "same policy") | {"weight": weights}


@Claim(
    "corollary-66", "7.1", INSTANCES,
    "For ε < 1/2, the Boltzmann or MCE model f is ε-robust with exactly the g = f∘t ≠ f whose t moves no "
    "reward by more than ε in the standard metric.",
    reading="checked reward by reward; Proposition 65 describes those t",
    false="t may move a reward by 2ε",
    on_model=True,
)  # fmt: skip
def corollary_66(run: Run) -> None:
    thresholds = [fmpq(0), *(fmpq(49, 100) / 2**k for k in range(10))]
    for place, case in enumerate(modest_cases(run)):
        limit("states", case.mdp.size, MAX_COMPARED)
        means = case.means
        table: dict[str, dict] = {}
        others = _lookalikes(run, case, means)
        for pair in case.pairs() if run.model is not None else islice(case.pairs(), len(means) - 1):
            moved = table.setdefault("d(R, t(R))", {})[named(pair)] = between(
                case, means[pair[0]], means[pair[1]]
            )
            for model, inferred in others.items():
                error = between(case, means[pair[0]], inferred[pair[1]])
                table.setdefault(f"error ({model})", {})[named(pair)] = error
                agree = all((error <= e) == (moved <= run.vary(e, 2 * e)) for e in thresholds)
                run.expect(agree and error == moved, "the error is the move", rewards=pair, model=model)
        if not place:
            text = (
                "Take the second reward for t(R). What is inferred from its policy is as far from R as it is."
            )
            run.show(case.at(text), table)


def _favours_suboptimal(case: Case) -> dict[str, object] | None:
    """Find a reward with two optimal actions in one state that the MCE policy weighs differently."""
    mdp = case.mdp
    # Less entropy in one state lowers its soft value, which two actions that lead there unequally will feel.
    felt = (mdp.choices[state][0] for state in controllable(case) if len(mdp.choices[state]) > 1)
    for dropped in chain([None], islice(felt, 3)):
        mean = penalties(choice != dropped for choice in range(len(mdp.tau)))
        optimal, logarithms = case.survey.optimal_choices(mean), MCE.logarithms(case, mean)(256)
        for own in mdp.choices:
            for one, two in combinations((k for k in own[:8] if optimal[k]), 2):
                if abs(logarithms[one] - logarithms[two]) > ERROR**6:
                    return {
                        "r": mdp.by_choice(mean),
                        "both optimal": [", ".join(mdp.layout.label(k)) for k in (one, two)],
                        "likelier": mdp.layout.label(max(one, two, key=logarithms.__getitem__))[1],
                    }
    return None


def _argmax(mdp: MDP, scores: Row) -> list[bool]:
    return [x == max(scores[k] for k in mdp.choices[s]) for x, s in zip(scores, mdp.owner, strict=True)]


def _mce_in_f(run: Run, mdp: MDP, policy: Row) -> tuple[bool, dict[str, object]]:
    """Decide exactly whether an MCE policy favours just the optimal actions of its reward log π."""
    soft = Soft(True, fmpq(1))
    q = soft.q(mdp, policy, [0] * mdp.size)
    mean = soft.reward(mdp, q)
    run.expect(_behaves(run, mdp, soft, mean, q), "π is the MCE policy of log π")
    best = mdp.q(mean, _best_values(mdp, mean))
    return _argmax(mdp, policy) == _argmax(mdp, best), {"π": mdp.by_choice(policy), "Q*": mdp.by_choice(best)}


@Claim(
    "remark-mce-not-in-f", "6.1", WITNESS,
    "The MCE model is not in F: for some reward, its likeliest actions are not the optimal ones.",
    needs="τ is non-trivial",
    false="the same for a trivial τ",
    on_model=True,
)  # fmt: skip
def remark_mce_not_in_f(run: Run) -> None:
    if run.model is None:
        single, quarters = MDP.of([[[1], [1]]], fmpq(1, 2)), [[fmpq(k, 4), 1 - fmpq(k, 4)] for k in (1, 2, 3)]
        found = [_mce_in_f(run, single, policy) for policy in quarters]
        text = "With one state, Q* and the soft Q-function differ by a constant, and rank actions alike."
        run.printed(not all(inside for inside, _ in found), text, **found[0][1])
        inside, witness = _mce_in_f(run, one_way(), quarters[1] + quarters[2])
        run.expect(not inside, "the MCE policy ties where Q* does not", **witness)
        run.show(
            "In s0 one may stay, or move to s1 for good. For R = log π, only Q* prefers to move.", witness
        )
    usable = run.vary(lambda case: fork(case.mdp), bool)
    for place, case in enumerate(meeting(run, modest_cases(run, 5, 2), usable, "τ is non-trivial")):
        witness = _favours_suboptimal(case) or {}
        even = len(set(map(len, case.mdp.choices))) == 1
        run.require(witness or even, "all states have the same actions, and none is terminal")
        run.expect(witness, "two optimal actions get different probabilities", **case.mdp.described())
        if not place:
            run.show(case.at(f"Two optimal actions are not equally likely ({MCE.name})."), witness)

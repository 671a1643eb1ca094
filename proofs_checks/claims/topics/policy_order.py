"""When two rewards order policies alike, and when they have the same optimal policies (section 4.1)."""

from dataclasses import replace
from functools import cache

from flint import fmpq

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.cells import piecewise
from exactirl.mdp.model import Model
from exactirl.mdp.symbolic.parametric import substituted
from exactirl.rewards.equivalence.comparison import compare
from proofs_checks.claims import INSTANCES, WITNESS, Claim, Run
from proofs_checks.claims.tools.deviations import Deviations, Sample, survey
from proofs_checks.claims.tools.linear import (
    combined,
    kernel,
    minus,
    plus,
    same_span,
    times,
    units,
)
from proofs_checks.claims.tools.preserving import preserving
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.supply import (
    FEW_TRIPLES,
    Case,
    cases,
    named,
    one_way,
    random_potential,
    symbolic_case,
)
from proofs_checks.claims.tools.vertices import Vertices

MAX_CUT_STATES, MAX_CUT_WORK = 6, 240
"""The range of a parameter is cut into cells up to this many states, and choices times pairs of rewards."""


@Claim(
    "theorem-26", "4.1", INSTANCES,
    "Two rewards order all policies alike if and only if they differ by potential shaping, S′-redistribution "
    "and positive scaling.",
    false="any scaling will do, a negative one too",
    on_model=True,
)  # fmt: skip
def theorem_26(run: Run) -> None:
    found = cases(run, 14)
    if symbolic := symbolic_case(run):
        _order_as_identity(run, symbolic)
        work = len(symbolic.choices) * len(list(symbolic.pairs()))
        small = symbolic.mdp.size <= MAX_CUT_STATES and work <= MAX_CUT_WORK
        if small and len(symbolic.model.parameters or ()) == 1:
            _order_at_every_value(run, symbolic.model)
    for case in found:
        mdp, means = case.mdp, case.means
        if mdp.triples <= FEW_TRIPLES:
            tied = kernel(case.survey.directions, mdp.triples)
            run.expect(same_span(tied, mdp.neutral), "all policies tie just for K", **mdp.described())
        alike, scales, potentials = {}, {}, {}
        for pair in case.pairs():
            first, second = pair
            by_returns = alike[named(pair)] = case.survey.same_order(means[first], means[second])
            # The first actions fix Φ for each c, and the others then fix c.
            scale = case.levelling.ratio(means[first], means[second])
            related = scale is not None and run.vary(scale > 0, scale != 0)
            run.expect(
                by_returns == related, "the same order just if c > 0 and Φ exist", rewards=pair, c=scale
            )
            if related:
                potential = case.levelling.values(minus(times(scale, means[first]), means[second]))
                rebuilt = mdp.advantages(times(scale, means[first]), potential)
                run.expect(rebuilt == means[second], "c and Φ turn one mean into the other", rewards=pair)
                potentials[f"Φ for {named(pair)}"] = mdp.by_state(potential)
            if run.model is not None or first == "R":
                run.expect(compare(case.model, *pair).same_order == related, "`compare` agrees", rewards=pair)
            scales[named(pair)] = scale
        if case is found[0]:
            show_returns(run, case)
            run.show(
                case.at(
                    "The order is read from J alone. Apart from that, r₂ = c·r₁ + γE[Φ(s′)] − Φ(s) is "
                    "solved for c and Φ. The order is the same just where c exists and is positive, and "
                    "`compare` agrees."
                ),
                {"same order by J": alike, "c": scales, **potentials},
            )


def show_returns(run: Run, case: Case) -> None:
    """Show J of every reward at the policies that were solved for."""
    policies = case.survey
    names = list(map(policies.name, range(len(policies.policies))))
    returns = {
        f"J under {name}": dict(zip(names, policies.returns(mean), strict=True))
        for name, mean in case.means.items()
    }
    if run.model is None:
        run.show("Take the first of the models.", case.mdp.described())
    sample = " Here is J itself at two policies." * isinstance(policies, Sample)
    states = ", ".join(case.mdp.actions(policies.policies[0])) if isinstance(policies, Vertices) else ""
    key = states and f" A row lists the actions taken in {states}."
    run.show(case.at(f"Compute {policies.method}.{sample}{key}"), returns)


def _slopes_and_scales(case: Case) -> dict[str, tuple[Scalar, Scalar]]:
    """Return for each pair the c of J₂ = c·J₁ + constant and the c of the transformation, or None."""
    policies = Deviations(case.mdp)
    means = {named(pair): [case.means[name] for name in pair] for pair in case.pairs()}
    return {pair: (policies.slope(*both), case.levelling.ratio(*both)) for pair, both in means.items()}


def _order_as_identity(run: Run, case: Case) -> None:
    """Check the theorem's equations in the field of the user's parameters, where signs may vary."""
    found = _slopes_and_scales(case)
    for pair, (slope, scale) in found.items():
        run.expect(slope == scale, "J₂ = c·J₁ + constant just if Φ exists", rewards=pair, c=scale)
    run.scope += "; the equations also as identities in the parameters"
    run.show(
        "With the parameters as symbols, J₂ = c·J₁ + constant holds identically just where "
        "r₂ = c·r₁ + γE[Φ(s′)] − Φ(s) does, with the same c.",
        c={pair: scale for pair, (_, scale) in found.items()},
    )


def _order_at_every_value(run: Run, model: Model) -> None:
    """Cut the range of the one parameter into cells on which both sides of the theorem are constant."""
    assert model.parameters
    (name,) = model.parameters.names

    def sides(value: Scalar) -> dict[str, list[bool]]:
        case = Case(substituted(model, {name: value}))
        found = _slopes_and_scales(case) if case.choices else {}
        return {pair: [c is not None and c > 0 for c in both] for pair, both in found.items()}

    table = {}
    for cell in piecewise(model.parameters, sides):
        where = cell.interval.describe(name)
        for pair, (by_returns, related) in cell.answer.items():
            run.expect(
                by_returns == related, "the same order just if c > 0 and Φ exist", rewards=pair, at=where
            )
        table[where] = {pair: by_returns for pair, (by_returns, _) in cell.answer.items()}
    run.scope += f"; and the whole statement at every value of {name}"
    run.show(f"At every value of {name} the two sides agree on whether the order is the same.", table)


@Claim(
    "theorem-27", "4.1", INSTANCES,
    "Two rewards have the same optimal policies if and only if some ψ has E[R₂ + γψ(s′)] ≤ ψ(s), with "
    "equality just at the actions that are optimal for R₁.",
    false="equality may also hold at other actions",
    on_model=True,
)  # fmt: skip
def theorem_27(run: Run) -> None:
    for place, case in enumerate(cases(run, 14)):
        mdp = case.mdp
        optimal = {name: case.survey.optimal_choices(mean) for name, mean in case.means.items()}
        same, feasible, witnesses = {}, {}, {}
        for pair in case.pairs():
            first, second = pair
            taken = preserving(run, mdp, optimal[first], case.means[second])
            exists = feasible[named(pair)] = taken is not None
            same[named(pair)] = optimal[first] == optimal[second]
            run.expect(same[named(pair)] == exists, "the same optimal actions just if ψ exists", rewards=pair)
            if run.model is not None or first == "R":
                verdict = compare(case.model, *pair).same_optimal_policies
                run.expect(verdict == exists, "`compare` agrees", rewards=pair)
            if taken is not None and not place:
                witnesses[f"ψ for {named(pair)}"] = mdp.by_state(taken.values(case.means[second]))
        if not place:
            listed = isinstance(case.survey, Vertices)
            how = "comparing all deterministic policies" if listed else "Bellman's equation"
            run.show(
                case.at(f"The optimal actions, by {how}."),
                {name: mdp.actions(choices) for name, choices in optimal.items()},
            )
            run.show(
                case.at("The equalities fix ψ, which then meets the inequalities or not. `compare` agrees."),
                {"same optimal actions": same, "ψ exists": feasible, **witnesses},
            )


@Claim(
    "lemma-99", "C.3.1", INSTANCES,
    "J₁ = J₂ if and only if the rewards differ by S′-redistribution, and by shaping with a potential whose "
    "mean under μ₀ is 0.",
    false="any potential will do",
    on_model=True,
)  # fmt: skip
def lemma_99(run: Run) -> None:
    for place, case in enumerate(cases(run)):
        mdp, policies = case.mdp, case.survey
        start = [mdp.initial[state] for state in mdp.live]
        if mdp.triples <= FEW_TRIPLES:
            centred = [combined(w, mdp.shapings, mdp.triples) for w in kernel([start], len(start))]
            silent = kernel(policies.measures, mdp.triples)
            run.expect(
                same_span(silent, centred + mdp.redistributions), "J = 0 just there", **mdp.described()
            )
        name, mean = next(iter(case.means.items()))
        live = [fmpq(bool(own)) for own in mdp.choices]
        drawn = random_potential(run.random, mdp)
        drawn = plus(drawn, live, -dot(mdp.initial, drawn) / sum(start))
        changes = {named(pair): minus(case.means[pair[1]], case.means[pair[0]]) for pair in case.pairs()}
        for label, potential in {"0": drawn, "not 0": plus(drawn, live)}.items():
            changes[f"{name} and a shaping of it whose mean is {label}"] = minus(
                mdp.advantages(mean, potential), mean
            )
        equal, shifts = {}, {}
        for label, change in changes.items():
            equal[label] = policies.trivial(change) and not mdp.returns(mdp.last, change)
            shaping = case.levelling.vanish(change)
            shifts[label] = shift = -mdp.at_start(case.levelling.values(change)) if shaping else None
            run.expect(
                equal[label] == run.vary(shift == 0, shift is not None), "J₁ = J₂ just then", pair=label
            )
        if not place:
            run.show(
                case.at(f"From {policies.method}, and apart from that the potential, if there is one."),
                {"J₁ = J₂": equal, "E[Φ(S₀)]": shifts},
            )


@Claim(
    "remark-j-maximiser", "2.1", WITNESS,
    "An optimal policy maximises J, but a policy can maximise J without being optimal.",
    false="every policy that maximises J is optimal",
)  # fmt: skip
def remark_j_maximiser(run: Run) -> None:
    run.scope = "all deterministic policies of one model with two states and two actions"
    mdp, mean = one_way(), [1, 0, 1, 0]
    vertices = Vertices(mdp)
    returns, best = vertices.returns(mean), vertices.optimal_choices(mean)
    optimal = [all(best[k] for k, chance in enumerate(policy) if chance) for policy in vertices.policies]
    maximal = [value == max(returns) for value in returns]
    run.expect(all(m for o, m in zip(optimal, maximal, strict=True) if o), "optimal policies maximise J")
    run.expect((optimal != maximal) == run.vary(True, False), "another one does too", J=returns)
    names = list(map(vertices.name, range(len(returns))))
    run.show("A policy that stays in s0 may err in s1 at no cost.", mdp.described(), r=mdp.by_choice(mean))
    run.show(
        "The policies, by their actions in s0 and s1.",
        J=dict(zip(names, returns, strict=True)),
        optimal=dict(zip(names, optimal, strict=True)),
    )


@Claim(
    "remark-ord-refines-opt", "4.1", INSTANCES,
    "Rewards that order policies alike have the same optimal policies.",
    false="rewards with the same optimal policies order policies alike",
    on_model=True,
)  # fmt: skip
def remark_ord_refines_opt(run: Run) -> None:
    for case in cases(run):
        means, policies = case.means, case.survey
        optimal = cache(lambda name, case=case: case.survey.optimal_choices(case.means[name]))
        for first, second in case.pairs():
            order, optima = (
                policies.same_order(means[first], means[second]),
                optimal(first) == optimal(second),
            )
            if run.vary(order, optima):
                actions = {name: case.mdp.actions(optimal(name)) for name in (first, second)}
                run.expect(
                    order and optima, case.at("the same order, and these optimal actions"), optimal=actions
                )


@Claim(
    "remark-footnote-6", "4.1", INSTANCES,
    "Whether two rewards order policies alike does not depend on μ₀.",
    given="every state is reachable from μ₀",
    false="the same for a μ₀ from which some state is out of reach",
    on_model=True,
)  # fmt: skip
def remark_footnote_6(run: Run) -> None:
    found = cases(run)
    if run.model is None:
        found.append(Case.of(one_way(), {}))
    for case in found:
        mdp, means = case.mdp, case.means
        small = mdp.triples <= FEW_TRIPLES
        starts = [*(units(mdp.size) if small else []), [fmpq(1, mdp.size)] * mdp.size]
        for start in starts:
            moved = replace(mdp, initial=start)
            if run.vary(len(moved.reached()) < mdp.size, False):
                continue
            policies, witness = survey(moved), {"other μ₀": mdp.by_state(start)}
            if small:
                same = same_span(policies.directions, case.survey.directions)
                run.expect(same, case.at("both starts give the same span D"), **mdp.described(), **witness)
            if run.model is not None:
                here, there = (
                    {named(pair): each.same_order(means[pair[0]], means[pair[1]]) for pair in case.pairs()}
                    for each in (case.survey, policies)
                )
                verdicts = {"same order from μ₀": here, "same order from the other": there}
                run.expect(
                    here == there, case.at("both starts give the same verdicts"), **verdicts, **witness
                )

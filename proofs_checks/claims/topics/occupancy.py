"""The map from policies to occupancy measures, and the bounds on J that follow (appendix C.3)."""

from itertools import combinations, permutations

from flint import fmpq

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from proofs_checks.claims import CONSEQUENCE, INSTANCES, SYMBOLIC, Claim, Run
from proofs_checks.claims.tools.deviations import Deviations
from proofs_checks.claims.tools.linear import Row, minus, picked, plus, rank, solve, times, transposed, unit
from proofs_checks.claims.tools.packed import vector_of
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.settings import settings
from proofs_checks.claims.tools.supply import (
    MAX_RANKED,
    Case,
    cases,
    cheap_policy,
    fixed_case,
    named,
    random_policy,
)
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Policies, Vertices

DIMENSION = "with uneven actions or terminal states, |S|(|A| − 1) is read as Σ(|A(s)| − 1) over the others"


def by_state_sums(mdp: MDP, by_choice: Row) -> Row:
    return mdp.averaged([1] * len(by_choice), by_choice)


def policy_of(mdp: MDP, occupancy: Row) -> Row:
    """Return η(s, a, ·)/η(s, ·, ·)."""
    visits = by_state_sums(mdp, occupancy)
    return [share / visits[state] for share, state in zip(occupancy, mdp.owner, strict=True)]


def flow_equations(mdp: MDP) -> list[dict[int, Scalar]]:
    """Return, for each state, its outflow less γ times its inflow, as a form on occupancies."""
    forms: list[dict[int, Scalar]] = [dict.fromkeys(own, fmpq(1)) for own in mdp.choices]
    for choice, row in enumerate(mdp.tau):
        for arrival, chance in row.items():
            forms[arrival][choice] = forms[arrival].get(choice, 0) - mdp.gamma * chance
    return forms


@Claim(
    "lemma-95", "C.3.1", INSTANCES,
    "The occupancy measure depends continuously on the policy.",
    reading="a Lipschitz bound is checked, which is stronger: ‖η − η′‖₁ ≤ maxₛ‖π(s) − π′(s)‖₁/(1 − γ)²",
    false="the bound holds without the factor 1/(1 − γ)²",
    on_model=True,
)  # fmt: skip
def lemma_95(run: Run) -> None:
    for case in cases(run):
        mdp, start = case.mdp, case.mdp.first if case.mdp.large else case.mdp.uniform
        occupancy, far = mdp.occupancy(start), mdp.last
        for end, step in (far, 1), (far, fmpq(1, 100)), (cheap_policy(run.random, mdp), 1):
            move = times(step, minus(end, start))
            apart = max(by_state_sums(mdp, list(map(abs, move))))
            gap = abs(vector_of(minus(mdp.occupancy(plus(start, move)), occupancy))).sum()
            bound = apart * run.vary(1 / (1 - mdp.gamma) ** 2, 1)
            witness = {"maxₛ‖π(s) − π′(s)‖₁": apart, "‖η − η′‖₁": gap, "bound": bound}
            run.expect(gap <= bound, case.at("two policies π and π′ have near measures"), **witness)


@Claim(
    "lemma-96", "C.3.1", SYMBOLIC,
    "Among the policies that visit every state, the occupancy measure determines the policy.",
    false="the same among all policies",
    on_model=True,
)  # fmt: skip
def lemma_96(run: Run) -> None:
    for place, (mdp, policy, _, _) in enumerate(settings(run, positive=True)):
        occupancy = mdp.occupancy(policy)
        visits = vector_of(mdp.here(by_state_sums(mdp, occupancy)))
        run.expect(
            visits.nonzero().all() and visits * vector_of(policy) == vector_of(occupancy),
            "π(a | s) = η(s, a, ·)/η(s, ·, ·)",
            π=policy,
        )
        if not place:
            table = {"π": mdp.by_choice(policy), "η(s, a, ·)": mdp.by_choice(occupancy)}
            run.show("Dividing η by its sum over each state gives π back.", table)
    if run.model is None:
        vertices = fixed_case().vertices
        mdp, both = vertices.mdp, zip(vertices.policies, vertices.measures, strict=True)
        kept = [(policy, η) for policy, η in both if run.vary(len(mdp.reached(policy)) == mdp.size, True)]
        for (one, first), (two, second) in combinations(kept, 2):
            run.expect(first != second, "the measures differ", π=mdp.actions(one), other=mdp.actions(two))


@Claim(
    "lemma-97", "C.3.1", SYMBOLIC,
    "The occupancy measures lie in an affine space of dimension at most |S|(|A| − 1).",
    reading=DIMENSION,
    false="the dimension is at most |S|(|A| − 1) − 1",
    on_model=True,
)  # fmt: skip
def lemma_97(run: Run) -> None:
    for mdp, policy, _, _ in settings(run):
        forms, occupancy, live = flow_equations(mdp), mdp.occupancy(policy), mdp.live
        flows = Matrix.of([forms[s] for s in live], len(occupancy)) @ vector_of(occupancy)
        run.expect(flows == vector_of(picked(mdp.initial, live)), "η obeys one flow equation for each state")
        if mdp.size <= MAX_RANKED:
            independent = rank([[forms[s].get(k, 0) for k in range(len(occupancy))] for s in live])
        else:
            independent = len(live) * _dominant(mdp, forms)
        left = len(occupancy) - independent
        run.expect(
            left <= mdp.freedom - run.vary(0, 1),
            "η(s, a, s′) is τ(s′ | s, a)·η(s, a, ·), and the flow equations leave no more freedom than that",
            **{"state-action pairs": len(occupancy), "independent equations": independent, "left": left},
        )


def _dominant(mdp: MDP, forms: list[dict[int, Scalar]]) -> bool:
    """Decide whether the equations, at each state's first choice, have a strictly dominant diagonal."""
    margins = {mdp.choices[state][0]: fmpq(0) for state in mdp.live}
    for state in mdp.live:
        for choice, entry in forms[state].items():
            if choice in margins:
                margins[choice] += abs(entry) if mdp.owner[choice] == state else -abs(entry)
    return min(margins.values()) > 0


@Claim(
    "lemma-98", "C.3.1", CONSEQUENCE,
    "The occupancy measures span an affine space of dimension |S|(|A| − 1), and the policies that take every "
    "action map homeomorphically onto an open set of it.",
    reading="openness is topology; the dimension, the rank of the derivative and the rational inverse are "
    f"checked; {DIMENSION}",
    false="the dimension is |S||A| − 1",
    on_model=True,
)  # fmt: skip
def lemma_98(run: Run) -> None:
    for case in cases(run):
        mdp, wanted = case.mdp, run.vary(case.mdp.freedom, len(case.choices) - 1)
        policies = Deviations(mdp)
        policy = random_policy(run.random, mdp, positive=True)
        occupancy, tangents = mdp.occupancy(policy), _derivative(mdp, policy)
        spans = [
            [minus(η, each.occupancies[0]) for η in each.occupancies] for each in (case.survey, policies)
        ]
        for tangent in tangents[:4]:
            step = min(occupancy) / (2 * max(map(abs, tangent)))
            near = plus(occupancy, tangent, step)
            run.expect(mdp.occupancy(policy_of(mdp, near)) == near, "a point nearby is some policy's measure")
        ranks = {"dimension of Ω": rank(spans[0]), "rank of the derivative": rank(tangents)}
        ranks["rank of single deviations"] = rank(spans[1])
        run.expect(set(ranks.values()) == {wanted} == {rank(spans[0] + tangents)}, "the ranks agree", **ranks)


def _derivative(mdp: MDP, policy: Row) -> list[Row]:
    """Differentiate η as each state shifts probability from its first action to another."""
    visits, system, size = mdp.visits(policy), transposed(mdp.system(policy)), len(policy)
    tangents = []
    for state, own in enumerate(mdp.choices):
        for choice in own[1:]:
            inflow = [mdp.tau[choice].get(t, 0) - mdp.tau[own[0]].get(t, 0) for t in range(mdp.size)]
            more = solve(system, times(mdp.gamma * visits[state], inflow))
            onward = [more[owner] * chance for owner, chance in zip(mdp.owner, policy, strict=True)]
            tangents.append(plus(onward, minus(unit(size, choice), unit(size, own[0])), visits[state]))
    return tangents


MEANS = "L∞ is taken between the expected rewards, where it is no greater, so the bound checked is stronger"


def widest(case: Case, first: str, second: str) -> fmpq:
    return max(map(abs, minus(case.means[first], case.means[second])))


@Claim(
    "lemma-100", "C.3.3", INSTANCES,
    "|J₁(π) − J₂(π)| ≤ L∞(R₁, R₂)/(1 − γ) for every policy.",
    reading=MEANS,
    false="|J₁(π) − J₂(π)| ≤ L∞(R₁, R₂)",
    on_model=True,
)  # fmt: skip
def lemma_100(run: Run) -> None:
    if run.model is None:
        for mdp, policy, _, _ in settings(run):
            run.expect(
                sum(mdp.occupancy(policy)) == 1 / (1 - mdp.gamma), "a constant reward attains the bound"
            )
    for place, case in enumerate(cases(run)):
        gaps, bounds = {}, {}
        for pair in case.pairs():
            change = minus(case.means[pair[0]], case.means[pair[1]])
            gap = gaps[named(pair)] = max(map(abs, case.survey.returns(change)))
            bound = bounds[named(pair)] = widest(case, *pair) / run.vary(1 - case.mdp.gamma, 1)
            run.expect(gap <= bound, "J moves by no more than the bound", rewards=pair, gap=gap, bound=bound)
        if not place:
            count = len(case.survey.policies)
            run.show(
                case.at(f"The greatest gap over {count:,} policies."), {"|J₁ − J₂|": gaps, "bound": bounds}
            )


@Claim(
    "lemma-101", "C.3.3", INSTANCES,
    "For each norm p there is a K with |J₁(π) − J₂(π)| ≤ K·p(R₁, R₂) for all rewards and policies.",
    reading="checked for L1, L2 and L∞, with the greatest dual norm of an occupancy measure as K",
    false="half that K will do",
    on_model=True,
)  # fmt: skip
def lemma_101(run: Run) -> None:
    for place, case in enumerate(cases(run)):
        mdp, rewards = case.mdp, case.tables()
        # A deterministic policy has the greatest norm. Past listing those, the total mass bounds every norm.
        listed = isinstance(case.survey, Vertices)
        measures = case.survey.measures if listed else [times(1 / (1 - mdp.gamma), unit(mdp.triples, 0))]
        returns = Policies(mdp, [*case.survey.policies, random_policy(run.random, mdp)]).returns
        changes = [minus(rewards[first], rewards[second]) for first, second in case.pairs()]
        changes += [measures[0], [fmpq(1)] * mdp.triples]
        gaps = [max(map(abs, returns(mdp.mean(change)))) for change in changes]
        squares = {}
        for name, (norm, dual) in _SQUARED_NORMS.items():
            square = squares[name] = max(map(dual, measures)) / run.vary(1, 4)
            for change, gap in zip(changes, gaps, strict=True):
                run.expect(gap**2 <= square * norm(change), f"K bounds the gap for {name}", gap=gap)
        if not place:
            kind = "The best constants" if listed else "Constants from the total mass of η"
            run.show(case.at(f"{kind}, squared."), {"K²": squares})


def _l1_squared(x: Row) -> fmpq:
    return sum(map(abs, x), fmpq(0)) ** 2


def _l2_squared(x: Row) -> fmpq:
    return dot(x, x)


def _sup_squared(x: Row) -> fmpq:
    return max(map(abs, x)) ** 2


_SQUARED_NORMS = {
    "L1": (_l1_squared, _sup_squared),
    "L2": (_l2_squared, _l2_squared),
    "L∞": (_sup_squared, _l1_squared),
}


@Claim(
    "remark-after-lemma-102", "C.3.3", INSTANCES,
    "If J₂(π₂) ≥ J₂(π₁), then J₁(π₂) − J₁(π₁) ≤ 2·L∞(R₁, R₂)/(1 − γ).",
    reading=MEANS,
    repair="the policies change places: the bound is on J₁(π₁) − J₁(π₂)",
    false="the repaired bound holds with 1 in place of 2",
    on_model=True,
)  # fmt: skip
def remark_after_lemma_102(run: Run) -> None:
    found = cases(run)
    if run.model is None:
        mdp = MDP.of([[[1], [1]]], fmpq(1, 2))
        found.append(case := Case.of(mdp, {"R₁": [1, 0], "R₂": [1, 0], "tied": [fmpq(1, 2)] * 2}))
        second, first = case.vertices.returns(case.means["R₁"])
        bound = 2 * widest(case, "R₁", "R₂") / (1 - mdp.gamma)
        run.printed(
            second - first <= bound,
            "Take one state, γ = 1/2 and R₁ = R₂ = (1, 0), with π₂ on the first action and π₁ on the second.",
            **{"J₁(π₂) − J₁(π₁)": second - first, "bound": bound},
        )
    for case in found:
        for pair in permutations(case.means, 2):
            regret = case.survey.regret(case.means[pair[0]], case.means[pair[1]])
            bound = run.vary(2, 1) * widest(case, *pair) / (1 - case.mdp.gamma)
            run.expect(
                regret <= bound,
                case.at("the regret is within the bound"),
                rewards=pair,
                regret=regret,
                bound=bound,
            )

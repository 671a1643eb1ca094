"""The derivation of how two rewards are related."""

from functools import partial
from itertools import pairwise

import numpy as np

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Paragraph
from exactirl.derivations.statements import Chain, chain, eq, require, worked
from exactirl.derivations.terms import Symbol, Term, brackets, num, sum_over, sym, total
from exactirl.mdp.letters import a, s, s_next
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.evaluation import evaluate, may_be_symbolic, occupancy
from exactirl.mdp.solving.optimality import optimal_choices
from exactirl.mdp.solving.solution import solve
from exactirl.rewards.argument import SPOT_CHECKED, Argument
from exactirl.rewards.bounds import Bounds, TooCoarse, by_bounds
from exactirl.rewards.equivalence.comparison import Comparison, Disagreement
from exactirl.rewards.equivalence.relations import MEANINGS, Relation

_ON_EVERY_TRIPLE = (Relation.EQUAL, Relation.CONSTANT_SHIFT, Relation.SHAPING)
_RANKED = (
    "The rewards rank the two policies differently. So no scaling, shaping and S′-redistribution turns one "
    "reward into the other."
)


def explain_comparison(result: Comparison) -> Derivation:
    """Derive the relation between two rewards from its witness."""
    title, pair = "{} compared with {}", result.pair
    distance = None if may_be_symbolic(pair.model, *pair.expected) else result.starc
    if bounded := by_bounds(title, pair, distance, partial(_differ_by_bounds, result)):
        return bounded
    argument = Argument(title, pair)
    if result.potential is not None:
        _same_order(argument, result, result.potential.vector)
    else:
        r = argument.expected_rewards()
        _different_order(argument, result, r)
        if result.disagreement:
            _different_optima(argument, result.disagreement, r)
        else:
            _same_optima(argument, result, r[2])
    argument.proof.say(f"So the rewards {MEANINGS[result.relation]}.")
    return argument.proof


def _same_order(argument: Argument, result: Comparison, potential: Vector) -> None:
    proof, model = argument.proof, argument.model
    # Only the engine's own functions know the ranges that settle the sign of a symbolic scale.
    scale = model.parameters.read(result.scale) if model.parameters else result.scale
    phi, c = argument.by_state("Φ", potential), sym("c", value=scale)
    shaped, scaled = not potential.is_zero(), result.scale != 1
    r = None if result.relation in _ON_EVERY_TRIPLE else argument.expected_rewards()

    proof.section("The witness")
    if scaled:
        proof.step("Take this positive scale.", eq(c, scale).then(">", 0), reference="Theorem 26")
    if shaped:
        one, two = (sym("V", sub=i, sup="π") for i in (1, 2))
        proof.step(
            (
                "Take this potential. One finds it as ",
                eq(
                    phi,
                    (c * one if scaled else one) - two,
                ),
                ", for any policy π.",
            ),
            argument.state_table(argument.states if r else argument.live(), phi),
            reference="Definition 22, Proposition 87",
        )
    if r is None:
        _on_triples(argument, potential, phi if shaped else None)
    else:
        _in_expectation(argument, r, c if scaled else None, potential, phi if shaped else None)

    proof.section("Why the order is the same")
    if shaped:
        _telescope(argument, phi)

    def returns(policy: Term, values: list[Scalar]) -> tuple[Term, Term]:
        one, two = (sym("J", policy, sub=i, value=value) for i, value in enumerate(values, 1))
        return two, c * one if scaled else one

    offset = sym("k", value=model.initial[model.layout.live] @ potential)
    left, right = returns(sym("π"), [None, None])
    proof.step(
        "A return depends only on the expected rewards"
        + ", and the shaping adds the same −k to every policy's" * shaped
        + (". A positive scale keeps the order." if scaled else ". So the order is kept."),
        *[argument.start_mean(offset, phi)] if shaped else [],
        eq(left, right - offset if shaped else right),
        reference="Proposition 87, Theorem 26" if shaped else "Theorem 26",
    )
    if model.process.size <= SPOT_CHECKED:
        values = [evaluate(model, "uniform", reward).expected_return for reward in argument.rewards.values()]
        left, right = returns(num("uniform"), values)
        proof.step(
            "As a check, evaluate the uniform policy under each reward.",
            worked(left, right - offset if shaped else right),
            reference="Equation 1",
        )


def _on_triples(argument: Argument, potential: Vector, phi: Symbol | None) -> None:
    model, layout, pair = argument.model, argument.layout, argument.pair
    shaping = Reward.shaping(layout, potential.placed(layout.live, len(layout.states)), model.gamma)
    require(pair.first + shaping == pair.second, "R₂ is R₁ shaped by Φ")
    one, two = (sym("R", sub=i, values=reward.scalar) for i, reward in argument.rewards.items())

    def right(state: str | Term, action: str | Term, arrival: str | Term) -> Term:
        paid = one(state, action, arrival)
        return paid + argument.gamma * phi(arrival) - phi(state) if phi else paid

    def case(place: int) -> Chain:
        triple = *layout.label(model.transitions.rows[place]), layout.states[model.transitions.columns[place]]
        return worked(two(*triple), right(*triple))

    argument.proof.each(
        "This equation holds on every triple, the impossible ones included. Here it is on the possible ones.",
        range(len(model.transitions.columns)),
        case,
        eq(two(s, a, s_next), right(s, a, s_next)),
        noun="transitions",
        reference="Definition 22" if phi else "Section 2.1",
    )


def _in_expectation(
    argument: Argument, r: dict[int, Symbol], c: Symbol | None, potential: Vector, phi: Symbol | None
) -> None:
    part, (first, second) = argument.part, argument.pair.expected
    shaping = part.process.shaping @ potential[part.live]
    require((first * c.value if c else first) + shaping == second, "r₂ = c·r₁ + γEΦ(s′) − Φ(s)")

    def sides(choice: int | None) -> tuple[Term, Term]:
        state, action = (s, a) if choice is None else argument.layout.label(choice)
        paid = c * r[1](state, action) if c else r[1](state, action)
        return r[2](state, action), paid + argument.onward(phi, choice) - phi(state) if phi else paid

    argument.proof.each(
        "This equation holds at every reachable state and action. What else differs between the rewards has "
        "mean 0 over the next state, which is an S′-redistribution.",
        argument.choices,
        lambda choice: worked(*sides(choice)),
        eq(*sides(None)),
        noun="pairs",
        reference="Definition 23",
    )


def _path(argument: Argument, steps: int = 3) -> list[str]:
    """Return the states of a possible episode's first steps, which goes somewhere new when it can."""
    model, layout = argument.model, argument.layout
    starts = layout.live[model.initial[layout.live].nonzero()]
    path = starts[:1].tolist()
    while 0 < len(path) <= steps and layout.actions[path[-1]]:
        rows = map(model.transitions.row, range(*layout.offsets[path[-1] : path[-1] + 2]))
        path.append(
            min((state for row in rows for state in row), key=lambda x: (x in path, not layout.actions[x]))
        )
    return [layout.states[state] for state in path]


def _telescope(argument: Argument, phi: Symbol) -> None:
    gamma, t, n = argument.gamma, sym("t"), sym("n")

    def at(time: Term | int) -> Term:
        return phi(sym("s", sub=time))

    def discounted(time: int, term: Term) -> Term:
        return term if not time else (gamma if time == 1 else gamma**time) * term

    general = eq(
        sum_over(chain(t, "<", n), gamma**t * brackets(gamma * at(t + 1) - at(t))), gamma**n * at(n) - at(0)
    )
    example = []
    if len(path := _path(argument)) > 1:
        pairs = enumerate(pairwise(path))
        written = total(
            brackets(discounted(k + 1, phi(to)) - discounted(k, phi(here))) for k, (here, to) in pairs
        )
        ends = discounted(len(path) - 1, phi(path[-1])) - phi(path[0])
        example = [Paragraph("For instance, along ", " → ".join(path), ":"), worked(written, ends)]
    argument.proof.step(
        "Along any path the shaping telescopes: what one step pays on arrival, the next "
        "takes back. As n grows "
        "γⁿ vanishes, so only −Φ(s₀) is left, whatever the actions.",
        general,
        *example,
        reference="Proposition 87",
    )


def _different_order(argument: Argument, result: Comparison, r: dict[int, Symbol]) -> None:
    assert result.policies and result.trivial
    proof, model = argument.proof, argument.model
    proof.section("The policy order")
    proof.step(
        "Take these two policies.",
        argument.policy_table([sym("π", sub=1), sym("π", sub=2)], result.policies),
        reference="Theorem 26",
    )
    returns: dict[tuple[int, int], Term] = {}
    sums = []
    for k, policy in enumerate(result.policies, 1):
        visits = occupancy(model, policy).vector
        inner = Derivation(("The occupancy measure ", sym("η", sub=k), " of ", sym("π", sub=k)))
        eta = argument.visits(inner, policy, visits, k)
        proof.add(inner)
        for i, reward in argument.rewards.items():
            terms = visits * model.expected(reward)
            returns[i, k] = sym("J", sym("π", sub=k), sub=i, value=terms.sum())
            sums.append(argument.return_by_visits(returns[i, k], eta, r[i], terms))
    proof.step("A return is the occupancy measure times the expected reward.", *sums, reference="Section 2.1")
    gaps = (returns[i, 1] - returns[i, 2] for i in (1, 2))
    ranks = zip(gaps, result.trivial, "><", strict=True)
    proof.step(
        _RANKED,
        *(eq(gap, 0) if trivial else eq(gap, gap.value).then(rank, 0) for gap, trivial, rank in ranks),
        reference="Theorem 26",
    )


def _different_optima(argument: Argument, found: Disagreement, r: dict[int, Symbol]) -> None:
    proof, layout = argument.proof, argument.layout
    solutions = {i: solve(argument.model, reward) for i, reward in argument.rewards.items()}
    symbols = {i: argument.action_values(solution, "*", i) for i, solution in solutions.items()}
    proof.section("The optimal policies")
    proof.step(
        "Solve the optimality equation of each reward; the explanation of the solve command shows how.",
        argument.state_table(argument.states, symbols[1][0], symbols[2][0]),
        reference="Equation 3",
    )
    for i, optimal in ((1, found.first), (2, found.second)):
        require(solutions[i].optimal_actions[found.state] == optimal, "the optimal actions are as stated")
    action = next(x for x in found.first + found.second if (x in found.first) != (x in found.second))
    choice = layout.choice(layout.state(found.state), action)
    proof.step(
        f"An action is optimal when it is worth as much as its state. In the reachable state {found.state}, "
        f"{action} is optimal under {'R₁' if action in found.first else 'R₂'} alone.",
        *(argument.against_value(q, r[i], v, choice) for i, (v, q, _) in symbols.items()),
        reference="Equation 4",
    )


def _differ_by_bounds(result: Comparison, bounds: Bounds) -> None:
    assert result.policies
    bounds.proof.section("The policy order")
    bounds.opposed(result.policies, "π", _RANKED, "Theorem 26")
    if result.disagreement:
        _different_optima_by_bounds(bounds, result.disagreement)
    else:
        _same_optima(bounds, result, bounds.r[2])
    bounds.proof.say(f"So the rewards {MEANINGS[result.relation]}.")


def _different_optima_by_bounds(bounds: Bounds, found: Disagreement) -> None:
    proof, layout, state = bounds.proof, bounds.layout, found.state
    optimal, number = {1: found.first, 2: found.second}, layout.state(state)
    # Bounds can rule an action out, and so show it optimal only if it is alone. A tie takes exact values.
    disputed = ((i, x) for i, own in optimal.items() for x in own if x not in optimal[3 - i])
    keeper, action = min(disputed, key=lambda each: len(optimal[each[0]]))
    name, tied, lines = "R₁" if keeper == 1 else "R₂", len(optimal[keeper]) > 1, []
    proof.section("The optimal policies")
    for i, expected in enumerate(bounds.pair.expected, 1):
        if i == keeper and tied:
            continue
        v, error, *_ = bounds.enclose(sym("J", sub=i, sup="*"), bounds.r[i], expected)
        for worse in [x for x in layout.actions[number] if x != action] if i == keeper else [action]:
            ahead = bounds.r[i](state, worse) + bounds.onward(v, layout.choice(number, worse))
            upper, lower = ahead + error, v(state) - error
            if upper.value >= lower.value:
                raise TooCoarse
            q, best = sym("Q", state, worse, sub=i, sup="*"), sym("V", state, sub=i, sup="*")
            lines.append(chain(q, "≤", upper, "=", upper.value, "<", lower.value, "=", lower, "≤", best))
    effect = f"leaves only {action} under {name}, and rules it out under the other"
    if tied:
        solution = solve(bounds.model, bounds.rewards[keeper])
        require(solution.optimal_actions[state] == optimal[keeper], "the optimal actions are as stated")
        v, q = (
            bounds.by_state("V", solution.values.vector, sub=keeper, sup="*"),
            sym("Q", sub=keeper, sup="*"),
        )
        proof.step(
            f"Bounds cannot show a tie, so solve the optimality equation of {name} exactly; the explanation "
            f"of the solve command shows how. In {state}, {action} is worth as much as the state, and so "
            "is optimal.",
            bounds.state_table(bounds.states, v),
            bounds.lookahead(q, bounds.r[keeper], v, layout.choice(number, action)).then("=", v(state)),
            reference="Equation 3, Equation 4",
        )
        effect = f"rules out {action} under the other reward"
    proof.step(
        f"An action that is worth less than its state is not optimal. In the reachable state {state}, that "
        f"{effect}.",
        *lines,
        reference="Equation 4",
    )


def _same_optima(argument: Argument, result: Comparison, r: Symbol) -> None:
    assert result.psi is not None
    proof, part, (first, second) = argument.proof, argument.part, argument.pair.expected
    psi, optimal = argument.by_state("ψ", result.psi.vector), optimal_choices(part.process, first)
    signs = (second + part.process.shaping @ result.psi.vector[part.live]).signs()
    require((signs == np.where(optimal, 0, -1)).all(), "ψ witnesses an optimality-preserving transformation")
    proof.section("The optimal policies")
    proof.step("Take this function ψ.", argument.state_table(argument.states, psi), reference="Definition 24")

    def case(place: int) -> Chain:
        choice = argument.choices[place]
        state = argument.layout.label(choice)[0]
        return argument.lookahead(None, r, psi, choice).then("=" if optimal[place] else "<", psi(state))

    general = r(s, a) + argument.onward(psi)
    for wanted, relation, reason in (
        (True, "=", "At each action that is optimal under R₁, one step of R₂ keeps ψ."),
        (False, "<", "At every other action it falls short."),
    ):
        if places := np.flatnonzero(optimal == wanted).tolist():
            rule = chain(general, relation, psi(s))
            proof.each(reason, places, case, rule, noun="pairs", reference="Definition 24")
    proof.step(
        "So ψ solves the optimality equation of R₂, and the same actions attain the maximum.",
        eq(psi(s), sym("V", sub=2, sup="*")(s)),
        reference="Theorem 27",
    )

"""Derivations of a policy's values and occupancy, and of the optimal values.

They show the equations that define an answer, with the answer put in. How the solver found it plays no part.
"""

import numpy as np

from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Paragraph, Table
from exactirl.derivations.statements import eq, require
from exactirl.derivations.terms import Symbol, brackets, max_over, sym
from exactirl.mdp.letters import Letters, a, s
from exactirl.mdp.policy import Policy
from exactirl.mdp.solving.evaluation import Evaluation, evaluate
from exactirl.mdp.solving.solution import Solution

BY_HAND = 6
"""Policy iteration is shown round by round for at most this many live states."""


def explain_evaluation(result: Evaluation) -> Derivation:
    """Derive a policy's values, advantages, occupancy measure and return."""
    letters, policy, size = Letters(result.model), result.policy, result.model.layout.size
    proof = Derivation(f"The value of a policy under the reward {result.name}")
    proof.add(letters.setting({"R": result.name}), Paragraph("The policy π is:"), *policy.summary().blocks)

    proof.section("Values")
    r = letters.expected_reward(proof, result.reward)
    letters.bellman(proof, policy, result.reward, result.values.vector, r)
    v, q, advantage = letters.action_values(result, "π")
    proof.each(
        "An action's value takes that action first, and follows π after it.",
        range(size),
        lambda choice: letters.lookahead(q, r, v, choice),
        eq(q(s, a), r(s, a) + letters.onward(v)),
        noun="pairs",
        reference="Equation 2",
    )
    proof.step(
        "Its advantage is what it gains over following π at once.",
        eq(advantage(s, a), q(s, a) - v(s)),
        letters.choice_table(range(size), size, q, advantage),
        reference="Section 2.1",
    )
    j = sym("J", sym("π"), value=result.expected_return)
    proof.step(
        "The return is the mean value of the first state.", letters.start_mean(j, v), reference="Section 2.1"
    )

    proof.section("Occupancy")
    occupancy = result.occupancy.vector
    eta = letters.visits(proof, policy, occupancy)
    proof.step(
        "The return is linear in the occupancy measure, which gives the same number by a second route.",
        letters.return_by_visits(j, eta, r, occupancy * result.model.expected(result.reward)),
        reference="Section 2.1",
    )
    return proof


def _improve(proof: Derivation, letters: Letters, result: Solution, r: Symbol) -> Policy:
    """Add the rounds of policy iteration that change the policy, and return the policy that they end at."""
    model, layout, process = result.model, result.model.layout, result.model.process
    choices, rounds = process.starts[:-1].copy(), 0
    while True:
        policy = Policy.taking(layout, choices)
        current = evaluate(model, policy, result.reward)
        gains = current.advantages.vector
        best = [max(range(*process.starts[i : i + 2]), key=gains.__getitem__) for i in range(process.size)]
        if not (better := [choice for choice in best if gains[choice] > 0]):
            return policy
        rounds += 1
        proof.section(f"Round {rounds}")
        proof.step(
            "Take the improved policy as π."
            if rounds > 1
            else "Start from any policy π: here, the first actions.",
            *policy.summary().blocks,
            reference="policy iteration",
        )
        letters.bellman(proof, policy, result.reward, current.values.vector, r)
        v, q, _ = letters.action_values(current, "π")
        proof.step(
            "Where an action is worth more than its state, switch to the best one. No value "
            "falls, and these rise.",
            *(letters.against_value(q, r, v, choice) for choice in better),
            reference="policy improvement; Equation 2",
        )
        choices[process.owner[better]] = better


def explain_solution(result: Solution) -> Derivation:
    """Derive the optimal values: evaluate a policy, and show that no action improves on it."""
    model, size = result.model, result.model.layout.size
    letters = Letters(model)
    states = letters.live()
    proof = Derivation(f"Optimal values under the reward {result.name}")
    proof.add(letters.setting({"R": result.name}))
    r = letters.expected_reward(proof, result.reward)

    by_hand = model.process.size <= BY_HAND and result.advantages.vector.rational
    before = len(proof.items)
    policy = _improve(proof, letters, result, r) if by_hand else result.policy
    proof.section("A policy that cannot be improved")
    proof.step(
        "Take the improved policy as π."
        if len(proof.items) > before + 1
        else "Take this policy π. How it was found does not matter: the next steps show that it is optimal.",
        *policy.summary().blocks,
        reference="Section 2.1",
    )
    v = letters.bellman(proof, policy, result.reward, result.values.vector, r)
    _, q, _ = letters.action_values(result, "π")
    signs = result.advantages.vector.signs()
    require((signs <= 0).all(), "no action improves on the policy")
    require(((signs == 0) == result.optimal_actions.mask).all(), "the optimal actions have advantage 0")
    others = np.flatnonzero(~policy.vector.nonzero()).tolist()
    proof.each(
        "Try every other action for one step, and follow π after it. None is worth more than its state."
        if others
        else "There is no other action to try.",
        others,
        lambda choice: letters.against_value(q, r, v, choice),
        eq(q(s, a), r(s, a) + letters.onward(v)),
        noun="pairs",
        reference="Equation 2",
    )

    proof.section("The answer")
    best, best_q, advantage = letters.action_values(result, "*")
    proof.step(
        ("So ", v, " satisfies Bellman's optimality equation, which has one solution."),
        eq(v(s), max_over(a, brackets(r(s, a) + letters.onward(v))), best(s)),
        reference="Equation 3",
    )
    rows = ((state, result.values.scalar(state), result.optimal_actions.describe(state)) for state in states)
    proof.step(
        (
            "An action is optimal exactly when ",
            eq(advantage(s, a), best_q(s, a) - best(s), 0),
            f". That holds for {(signs == 0).sum():,} of the {size:,} pairs.",
        ),
        Table(["state", best(s), "optimal actions"], rows, total=len(states)),
        reference="Equation 4",
    )
    proof.step(
        "The optimal return is the mean value of the first state.",
        letters.start_mean(sym("J", sup="*", value=result.scalar_return), best),
        reference="Section 2.1",
    )
    return proof

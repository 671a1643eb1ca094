"""The derivation of a verdict on ≡_Ω."""

from collections.abc import Callable

import numpy as np

from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Table
from exactirl.derivations.statements import Chain, chain, eq, require, worked
from exactirl.derivations.terms import Symbol, Term, num, sum_over, sym
from exactirl.mdp.layout import ByState
from exactirl.mdp.letters import Letters, a, s, s_next, tau
from exactirl.mdp.reward import Reward
from exactirl.rewards.all_dynamics.answer import AllDynamics, Reason, transition_table
from exactirl.rewards.all_dynamics.verdict import dead_ends
from exactirl.rewards.equivalence.unshaped import payments

PAGE = "order-under-all-dynamics.md"


def explain_all_dynamics(result: AllDynamics) -> Derivation:
    """Show why the rewards order policies alike under every τ, or a τ under which they do not."""
    pair = result.pair
    proof, letters = Derivation(result.summary().title), Letters(pair.model)
    proof.add(letters.setting(dict(zip(("R₁", "R₂"), pair.names, strict=True))))
    if found := result.counterexample:
        proof.step("Take this transition function.", transition_table(found.pair.model))
        proof.add(found.explain())
    elif result.reason == Reason.SCALING:
        _scaling(proof, letters, result)
    elif result.reason == Reason.ONE_CHOICE:
        _one_choice(proof, letters, result)
    elif result.reason == Reason.DOMINANCE:
        _dominance(proof, result)
    elif result.reason == Reason.ONE_POLICY:
        proof.step("No state has two actions, or every episode ends at once. So all policies always tie.")
    proof.add(result.headline())
    return proof


def _shaping(result: AllDynamics, potential: ByState) -> Reward:
    layout = potential.layout
    return Reward.shaping(
        layout, potential.vector.placed(layout.live, len(potential)), result.pair.model.gamma
    )


def _on_triples(
    proof: Derivation, letters: Letters, reason: str, rule: Callable[..., tuple[Term, Term]]
) -> None:
    """State a rule in general, and work it out on triples."""
    layout, size = letters.layout, len(letters.layout.states)

    def case(triple: int) -> Chain:
        return worked(*rule(*layout.label(triple // size), layout.states[triple % size]))

    proof.each(reason, range(layout.size * size), case, eq(*rule(s, a, s_next)), noun="triples")


def _scaling(proof: Derivation, letters: Letters, result: AllDynamics) -> None:
    pair, [potential] = result.pair, result.potentials
    first, second = sym("R", sub=1, values=pair.first.scalar), sym("R", sub=2, values=pair.second.scalar)
    scale, phi = sym("c", value=result.scale), letters.by_state("Φ", potential.vector)
    require(
        pair.second == pair.first * result.scale + _shaping(result, potential), "it holds on every triple"
    )
    proof.step(
        "Take this scale and potential.",
        chain(scale, "=", result.scale, ">", 0),
        Table(["state", "Φ"], potential.items(), total=len(potential)),
    )
    _on_triples(
        proof,
        letters,
        "They relate the rewards on every triple, possible or not.",
        lambda x, y, to: (second(x, y, to), scale * first(x, y, to) + letters.gamma * phi(to) - phi(x)),
    )
    proof.step(
        "So under any τ the returns differ by a positive scale and a constant, which keeps their order.",
        eq(
            sym("J", sub=2)(sym("π")),
            scale * sym("J", sub=1)(sym("π")) - sum_over(s, sym("μ", sub=0)(s) * phi(s)),
        ),
        reference="Proposition 86",
    )


def _one_choice(proof: Derivation, letters: Letters, result: AllDynamics) -> None:
    pair, layout, choice = result.pair, letters.layout, result.choice
    assert choice is not None
    label = layout.label(choice)

    def rest(index: int, reward: Reward, potential: ByState, paid: Vector) -> Symbol:
        left = reward - _shaping(result, potential)
        require(np.flatnonzero(left.support()).tolist() == [choice], "nothing is left on other actions")
        require(payments(left, choice) == paid, "this is what is left")
        whole, phi = (
            sym("R", sub=index, values=reward.scalar),
            letters.by_state("Φ", potential.vector, sub=index),
        )
        u = sym("u", sub=index, values=lambda to: paid[layout.state(to)])
        proof.each(
            (
                "Take the shaping by ",
                phi,
                " from ",
                whole,
                ". That leaves 0 on every other action, and here:",
            ),
            layout.states,
            lambda to: worked(u(to), whole(*label, to) - letters.gamma * phi(to) + phi(label[0])),
            noun="states",
        )
        return u

    proof.step("Take these potentials.", *result.witness()[1:])
    parts = zip((1, 2), (pair.first, pair.second), result.potentials, result.payments, strict=True)
    u, _ = (rest(*part) for part in parts)
    proof.step(
        "Under any τ, each return is then a constant plus the occupancy of that one action times its mean.",
        eq(
            sym("J", sub=1)(sym("π")),
            sym("k", sub=1) + sym("η", sup=sym("π"))(s, a) * sum_over(s_next, tau * u(s_next)),
        ),
    )
    one, two = (paid.signs() for paid in result.payments)
    require((one == two)[~dead_ends(pair.model, choice)].all(), "the signs agree")
    proof.step(
        "All that is paid has one sign, and both rewards are 0 in the same states. So the means' signs agree."
        if (one == two).all()
        else "All that is paid has one sign. A mean is 0 only if the episode stays at its start until it "
        "ends, and then it meets no decision.",
        reference=f"Lemma 3 of {PAGE}",
    )


def _dominance(proof: Derivation, result: AllDynamics) -> None:
    proof.step(
        "One state has two actions and no other has a choice, so the order is that of these two actions.",
        reference=f"Lemma 4 of {PAGE}",
    )
    if result.margins:
        proof.step(
            "Solve the MDP whose actions are the successors. Under each reward, the least value of always "
            "taking the one action, over all τ, exceeds the greatest value of always taking the other.",
            *(chain(num(floor), ">", ceiling) for floor, ceiling in result.margins),
        )
        return
    model = result.pair.model
    proof.step(
        "Their gap has the sign of det[M r], which is affine in each row of τ. It was computed for both "
        f"rewards at all {len(model.states) ** model.layout.size:,} deterministic τ: it never changes sign, "
        "and the two vanish together wherever the decision can be reached.",
        reference=f"Theorem B of {PAGE}",
    )

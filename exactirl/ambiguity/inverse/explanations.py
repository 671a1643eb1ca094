"""The derivation of the set of rewards that explain a policy."""

from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.inverse.inference import Inference
from exactirl.ambiguity.inverse.members import Advantage
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.statements import Chain, chain, eq, worked
from exactirl.derivations.terms import Term, max_over, maximum, num, sum_over, sym, total
from exactirl.mdp.behaviour.explanations import b, exponential, logarithm
from exactirl.mdp.letters import Letters, a, pi, s

THEOREMS = {"boltzmann": "Theorem 45", "mce": "Theorem 46", "optimal": "Theorem 47"}


def explain_inference(result: Inference) -> Derivation:
    """Find one explanation, check it, and show that the others are its shapings and redistributions."""
    letters, behaviour = Letters(result.model), result.behaviour
    proof = Derivation("Rewards that explain the policy", [letters.setting({})])
    if result.simplest is None:
        state, action = result.untaken[0]
        proof.step(
            "A softmax is a ratio of exponentials, so it is never 0. But the observed policy has a 0.",
            eq(pi(action, state), 0),
            reference="Section 2.2",
        )
        proof.say(result.verdict())
        return proof
    simplest_member(proof, letters, result, result.simplest)

    v, phi = sym("V"), sym("Φ")
    soft = "soft " * (behaviour.kind == "mce")
    proof.section("Every explanation")
    proof.step(
        f"Let R be any reward, with {soft}optimal values V. Its {soft}advantage is its mean, shaped by V. "
        "So R differs from its advantage by a shaping and an S′-redistribution.",
        eq(sym("A")(s, a), sym("r")(s, a) + letters.onward(v) - v(s)),
        reference="Definitions 22 and 23",
    )
    proof.step(
        (
            "Shaping by Φ turns V into ",
            v - phi,
            " and leaves A as it is, and redistribution changes neither. ",
            "The policy determines A. So R explains it exactly when A is the reward above."
            if behaviour.soft
            else "An action is optimal exactly when A is 0. So R explains the policy exactly when A is 0 on "
            "the actions taken, and negative on the others.",
        ),
        reference=THEOREMS[behaviour.kind],
    )
    layout = result.model.layout
    choices, states = sym("C", value=layout.size), sym("S", value=len(layout.states))
    count: Term = choices * (states - 1) + sym("N", value=len(layout.live))
    proof.step(
        "Redistribution has S − 1 dimensions at each of the C state-action pairs, and shaping one at each of "
        "the N states that have actions."
        + " Each of the U actions not taken adds one."
        * bool(result.penalised),
        worked(
            sym("dim", value=result.dimension),
            count + sym("U", value=len(result.penalised)) if result.penalised else count,
        ),
        reference="Lemma 98",
    )
    proof.say(result.verdict(), " ", result.membership().replace("below", "above"))
    return proof


def simplest_member(proof: Derivation, letters: Letters, result: Inference, simplest: Advantage) -> None:
    """Add the steps that read the simplest reward off the policy, and check that it has values 0."""
    behaviour, layout, seen = result.behaviour, letters.layout, result.observation
    known = simplest.vector if simplest.vector is not None else Vector.zeros(0)
    r = letters.by_choice("r", known) if len(known) else sym("r")
    alpha, beta = sym("α", value=behaviour.parameter), sym("β", value=behaviour.parameter)
    proof.section("One explanation")
    if not behaviour.soft:
        proof.step("Pay 0 for each action that is taken, and −1 for the others.", simplest.table("r(s, a)"))
    else:
        mce = behaviour.kind == "mce"
        rule = alpha * logarithm(pi(a, s)) if mce else logarithm(pi(a, s) / max_over(b, pi(b, s))) / beta
        proof.step(
            ("With ", eq(alpha if mce else beta, behaviour.parameter), ", read a reward off the policy."),
            eq(r(s, a), rule),
            simplest.table("r(s, a)"),
        )

    def backup(state: str) -> Chain:
        paid = [r(state, action) for action in layout.actions[layout.state(state)]]
        if behaviour.kind != "mce":
            return eq(maximum(paid), maximum(paid).filled(), 0)
        soft = alpha * logarithm(total(exponential(x / alpha) for x in paid))
        return eq(soft, alpha * logarithm(total(exponential(x / alpha).value for x in paid)), 0)

    general = (
        alpha * logarithm(sum_over(a, exponential(r(s, a) / alpha)))
        if behaviour.kind == "mce"
        else max_over(a, r(s, a))
    )
    proof.each(
        "V = 0 solves its Bellman equation, which has one solution. So Q = r, whatever τ and γ are.",
        letters.live() if len(known) else [],
        backup,
        eq(general, 0),
        noun="states",
        reference="Equation 5" if behaviour.kind == "mce" else "Equation 3",
    )
    if not behaviour.soft:
        proof.step("So the optimal actions are exactly those that pay 0.", reference="Equation 4")
        return

    def power(term: Term) -> Term:
        return exponential(term / alpha if behaviour.kind == "mce" else beta * term)

    def chance(choice: int) -> Chain:
        assert seen.chances is not None
        state, action = layout.label(choice)
        powers = {other: power(r(state, other)).value for other in layout.actions[layout.state(state)]}
        observed = pi(action, state, value=seen.chances[choice])
        return chain(num(powers[action]) / total(powers.values()), "=", seen.chances[choice], "=", observed)

    proof.each(
        "The softmax of Q gives back the observed policy.",
        range(0 if seen.chances is None else layout.size),
        chance,
        eq(power(r(s, a)) / sum_over(b, power(r(s, b))), pi(a, s)),
        noun="pairs",
        reference="Section 2.2",
    )

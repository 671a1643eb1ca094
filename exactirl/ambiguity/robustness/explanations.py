"""Derivations of a robustness verdict, and of what could be learnt from one true reward."""

from flint import fmpq

from exactirl.algebra.numbers.deferred import Deferred
from exactirl.algebra.numbers.enclosures import Enclosed
from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number, public
from exactirl.ambiguity.inverse.members import shown
from exactirl.ambiguity.robustness.conditions import Condition, Robustness, Witness
from exactirl.ambiguity.robustness.learnt import Learnable
from exactirl.ambiguity.robustness.misspecification import Agent, Misspecification
from exactirl.ambiguity.robustness.real_rewards import RealReward
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Paragraph
from exactirl.derivations.statements import Chain, chain, eq, require, worked
from exactirl.derivations.terms import Symbol, num, sqrt, sym
from exactirl.mdp.behaviour.standard import policy
from exactirl.mdp.letters import Letters, a, s
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.optimality import optimise
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.equivalence.comparison import compare
from exactirl.rewards.spaces.named import trivial
from exactirl.rewards.spaces.views import in_brief

NORMAL_FORM = (
    "A reward's advantage (for MCE, its soft advantage) is the reward plus a shaping and an "
    "S′-redistribution, and it alone fixes the behaviour. So each model is blind to exactly those changes, "
    "taken in its own environment; and optimality also to how negative the advantages are."
)


def explain_robustness(result: Robustness) -> Derivation:
    """Go through the four conditions, and work out each witness."""
    setting = result.setting
    proof = Derivation("Robustness to misspecification", [setting.describe()])
    proof.step(NORMAL_FORM, reference="Theorems 45 to 47")
    _blindness(proof, setting)
    for condition in result.conditions:
        proof.section(f"Condition {condition.number}: {result.demand(condition.number)}")
        proof.step(("It ", condition.outcome(result.epsilon is not None)), reference=condition.reference)
        if condition.reward is not None:
            proof.step("This reward shows it.", *condition.reward.summary().blocks)
            for agent in (setting.assumed, setting.actual)[condition.number == 2 :]:
                acted = policy(agent.model, condition.reward, agent.behaviour)
                proof.step(f"Under {agent.letter} it gives:", *acted.summary().blocks)
        if condition.witness:
            _witness(proof, result, condition, condition.witness)
        elif (
            condition.number == 1
            and condition.holds
            and setting.assumed.behaviour.soft
            and setting.actual.behaviour.soft
        ):
            _factor(proof, setting, condition)
    proof.section("The answer")
    proof.step(result.verdict(), reference=f"Definition {7 if result.epsilon is None else 8}")
    return proof


def _blindness(proof: Derivation, setting: Misspecification) -> None:
    """Add whether each agent ignores only trivial rewards: a reward against that, or ranks for it."""
    proof.step(
        "Let N be the subspace of those changes, and T that of the rewards that are trivial where rewards "
        "are judged. A model is blind to something that matters exactly when N does not lie in T.",
        reference="Theorem 26",
    )
    harmless, dim, t = trivial(setting.judge), sym("dim"), sym("T")
    for agent in (setting.assumed, setting.actual):
        if agent.blind_spot:
            proof.step(
                (f"For {agent.letter}, N holds a reward that T lacks: ", in_brief(agent.blind_spot), ".")
            )
            continue
        both = (harmless + trivial(agent.model, everywhere=True)).dimension
        total = dim(t + sym("N", sub=agent.letter), value=both)
        proof.step(
            f"For {agent.letter}, N adds nothing to the dimension of T.",
            eq(total, both, dim(t, value=harmless.dimension)),
        )


def _factor(proof: Derivation, setting: Misspecification, condition: Condition) -> None:
    """Add the factor between the rewards that two softmax agents need for one policy."""
    if condition.supremum != 0:
        return
    mine, theirs = (agent.behaviour.temperature for agent in (setting.assumed, setting.actual))
    first, second, c = sym("t", sub="f", value=mine), sym("t", sub="g", value=theirs), sym("c")
    proof.step(
        "Write t for 1/β or α. Up to a trivial reward, the policy π comes from t·log π alone. So R₁ is c·R₂ "
        "plus a trivial reward.",
        worked(c, first / second).then(">", 0),
        reference="Theorems 57 and 59",
    )


def _witness(proof: Derivation, result: Robustness, condition: Condition, witness: Witness) -> None:
    setting, rewards = result.setting, (witness.first, witness.second)
    agents = setting.assumed, setting.actual if condition.number == 1 else setting.assumed
    for index, (agent, reward) in enumerate(zip(agents, rewards, strict=True), 1):
        proof.step(("Take this reward as ", sym("R", sub=index), "."), *reward.summary().blocks)
        _behaviour(proof, agent, reward, index)
    proof.step(f"So {agents[0].letter}(R₁) = {agents[1].letter}(R₂). That was also checked exactly.")

    gap = sym("d")(sym("R", sub=1), sym("R", sub=2))
    if all(reward.rational for reward in rewards):
        pair = witness.first.rounded(), witness.second.rounded()
        proof.add((compare if result.epsilon is None else distance)(setting.judge, *pair).explain())
    if witness.disputed or condition.holds is None:
        proof.step(("But ", witness.describe(), "."), reference="Section 4")
    else:
        limit = num(0) if result.epsilon is None else sym("ε", value=result.epsilon)
        far = chain(gap, *_at_least(witness.distance, limit.value), ">", limit)
        proof.step(("But ", witness.describe(), "."), far, reference="Definition 44")


def _at_least(number: Real, floor: Number) -> tuple[str, Number]:
    """Return "= number", or if its text is long or lacking, "≥" a rational above the floor."""
    if not isinstance(number, Enclosed | Deferred):
        return "=", number
    bounds = (number.enclosure(2**n)[0] for n in range(5, 12))
    return "≥", next(low for low in bounds if low > public(floor))


def _advantages(proof: Derivation, agent: Agent, reward: Reward, index: int, reason: str) -> Symbol:
    """Add the step from a rational reward to its optimal advantages, in an agent's environment."""
    letters, process, expected = Letters(agent.model), agent.model.process, agent.model.expected(reward)
    values = optimise(process, expected).values
    advantages = expected + process.shaping @ values
    require(advantages.maxima(process.starts).is_zero(), "Bellman's optimality equation")
    r, v = letters.by_choice("r", expected, sub=index), letters.by_state("V", values, sub=index)
    gain = letters.by_choice("A", advantages, sub=index)

    def worked_out(choice: int) -> Chain:
        label = letters.layout.label(choice)
        term = r(*label) + letters.onward(v, choice) - v(label[0])
        return eq(gain(*label), term.filled(), advantages[choice])

    proof.each(
        (
            f"In the environment of {agent.letter}, where ",
            eq(letters.gamma, agent.model.gamma),
            f", {reason}",
        ),
        range(letters.layout.size),
        worked_out,
        letters.state_table(letters.live(), v),
        eq(gain(s, a), r(s, a) + letters.onward(v) - v(s)),
        noun="pairs",
        reference="Equation 3",
    )
    return gain


def _behaviour(proof: Derivation, agent: Agent, reward: RealReward, index: int) -> None:
    """Add the steps that find an agent's behaviour under one reward of a witness."""
    behaviour, letters = agent.behaviour, Letters(agent.model)
    if behaviour.kind != "mce":
        reason = "these values are optimal, since each state's greatest advantage is 0."
        gain = _advantages(proof, agent, reward.rounded(), index, reason)
        if behaviour.soft:
            size, scale = letters.layout.size, behaviour.parameter
            logits = sym("z", sub=index, values=lambda state, action: gain(state, action).value * scale)
            rule = eq(logits(s, a), sym("β") * gain(s, a))
            proof.step(
                ("With β = ", scale, ", the policy is the softmax of these logits."),
                rule,
                letters.choice_table(range(size), size, logits),
            )
        else:
            proof.step("The optimal actions are those whose advantage is 0.", reference="Equation 4")
        return
    if reward.shift.support().any():
        part = "the reward" if reward.rational else "the second part"
        _advantages(
            proof, agent, reward.shift, index, f"{part} has these advantages. If all are 0, it is ignored."
        )
    if not reward.rational:
        proof.step(
            ("The first table is α·log π for a policy π, with α = ", behaviour.parameter,
             ". Then 0 solves the soft Bellman equation, and the MCE policy is π."),
            reference="Equation 5",
        )  # fmt: skip


def explain_learnable(result: Learnable) -> Derivation:
    """Find what g does, every reward that explains it under f, and the angles to the truth."""
    setting, extremes = result.setting, result.extremes
    proof = Derivation(result.summary().title, [setting.describe()])
    proof.add(policy(setting.actual.model, result.reward, setting.actual.behaviour).explain())
    proof.extend(result.rewards.explain())
    if extremes is None:
        return proof
    proof.section("Distance from the truth")
    extremes = extremes.exactly() if extremes.exactly else extremes
    truth, square = sym("c")(sym("R")), extremes.square
    if square is None:
        proof.step(
            ("All that f ignores is trivial where rewards are judged. So all members are at distance ",
             shown(result.distance), "."),
            reference="Definition 44",
        )  # fmt: skip
    elif not square:
        proof.step(
            "The true reward is trivial: at distance 0 from trivial rewards, and 1/2 from the others.",
            reference="Definition 44",
        )
    else:
        proof.step(
            (
                "Only the angle θ between canonical forms matters. Let n be the squared length of ",
                truth,
                ".",
            ),
            eq(sym("d"), sqrt((1 - sym("cos θ")) / 2)),
            eq(sym("n"), square),
            reference="Definition 44",
        )
        _side(proof, "least", 1, extremes.least, extremes.towards, square)
        _side(proof, "greatest", -1, extremes.greatest, extremes.against, square)
    proof.add(
        result.distances(), Paragraph(f"The {result.representative_name} reward is the one shown above.")
    )
    return proof


def _side(
    proof: Derivation, word: str, sign: int, extreme: Real, projection: fmpq | None, square: fmpq
) -> None:
    """Add the step from the projection of ±c(R) on the class to one extreme of the distance."""
    lead = f"For the {word} distance, project {'−' * (sign < 0)}c(R) on the cone that the class spans"
    if projection is None:
        proof.step((f"{lead}. Ball arithmetic gives ", shown(extreme), "."))
    elif not projection:
        proof.step(
            (f"{lead}. The projection is 0, so the extreme is at an edge or a trivial member: ", extreme, ".")
        )
    else:
        p, n = sym("p", value=projection), sym("n", value=square)
        angle = sqrt((1 - sqrt(p / n) if sign > 0 else 1 + sqrt(p / n)) / 2)
        capped = sign > 0 and 4 * projection < square and extreme == fmpq(1, 2)
        proof.step(
            f"{lead}; p is the squared length of the projection."
            + " A trivial member is nearer still." * capped,
            eq(p, projection),
            chain(angle, ">" if capped else "=", extreme),
        )

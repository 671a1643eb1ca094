"""Whether two agents, each under its own reward, behave alike. A yes is exact; enclosures only give a no.

An MCE policy is transcendental, so its equality rests on two identities. The reward α·log π has soft values
0, and so the policy π. And just the neutral rewards of the agent's environment keep its policy (Theorem 46).
"""

from flint import fmpq

from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.inverse.members import is_neutral
from exactirl.ambiguity.robustness.misspecification import Agent
from exactirl.ambiguity.robustness.real_rewards import RealReward
from exactirl.mdp.behaviour.boltzmann import optimal_advantages
from exactirl.mdp.behaviour.entropy import SoftValues

_BITS = 96


def behave_alike(one: Agent, two: Agent, first: RealReward, second: RealReward) -> bool | None:
    """Compare the two behaviours as the first agent would. None means that they agree only to many digits."""
    model = one.model
    if one is two and one.behaviour.kind == "mce" and first.rational and second.rational:
        return is_neutral(model.process, model.expected(first.rounded() - second.rounded()))
    mine, slack = _logits(one, first)
    if two.behaviour.soft and not one.behaviour.soft:
        return mine.is_zero()
    theirs, more = _logits(two, second)
    if not one.behaviour.soft:
        return bool((mine.nonzero() == theirs.nonzero()).all())
    if not (two.behaviour.soft or theirs.is_zero()):
        return False
    # Two softmaxes agree when their logits differ by a function of the state.
    gaps, process = mine - theirs, model.process
    gaps -= gaps.maxima(process.starts)[process.owner]
    if not gaps.at_least(-2 * (slack + more)).all():
        return False
    return None if slack or more else True


def _logits(agent: Agent, reward: RealReward) -> tuple[Vector, fmpq]:
    """Return an agent's logits, and a bound on their error. Only those of MCE may be irrational."""
    process, weight, base = agent.model.process, agent.behaviour.temperature, reward.base
    shifted = agent.model.expected(reward.shift)
    if agent.behaviour.kind != "mce":
        assert base.vector is not None and base.rational
        return optimal_advantages(process, base.vector + shifted) / weight, fmpq(0)
    if base.softmax and base.softmax[0] == weight and is_neutral(process, shifted):
        return base.softmax[1], fmpq(0)
    # An error of δ in a reward moves no logit by more than 2δ/(α(1 − γ)).
    more = (2 / (weight * (1 - process.discount))).ceil().bit_length()
    values = SoftValues(process, base.near(_BITS + more) + shifted, weight)
    return values.logarithms(_BITS), fmpq(2, 2**_BITS)

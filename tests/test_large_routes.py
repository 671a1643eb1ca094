"""The methods for large models, run on small ones against the definitions."""

from contextlib import ExitStack, contextmanager
from fractions import Fraction
from unittest.mock import patch

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactirl
from exactirl.algebra.ranks import kernels, tall
from exactirl.algebra.solving import systems
from exactirl.rewards.spaces import subspaces
from proofs_checks.claims.tools import tabular
from proofs_checks.claims.tools.deviations import Sample
from proofs_checks.claims.tools.supply import Case
from tests import strategies
from tests.brute import Brute

NAMES = "R1", "R2"


@contextmanager
def all_large():
    with ExitStack() as stack:
        for module in (kernels, tall, systems, subspaces, tabular):
            stack.enter_context(patch.object(module, "SMALL", 0))
        yield stack.enter_context(patch.object(kernels, "_LARGE", 0))


def is_trivial(brute, reward):
    return len({brute.returns(reward, policy) for policy in brute.deterministic}) == 1


@given(st.booleans().flatmap(strategies.shaped_models), st.data())
@settings(max_examples=50)
def test_substitution_and_lifting_give_the_values_and_the_occupancy(data, draw):
    brute, policy = Brute(data), draw.draw(strategies.policies(data))
    with all_large():
        found = exactirl.evaluate(exactirl.load(data), policy, "R")
        earned = sum(found.occupancy[s][a] * brute.mean("R", s, a) for s, a in brute.choices)
    assert found.values == brute.values("R", policy) and earned == brute.returns("R", policy)


@given(strategies.models(states=3))
@settings(max_examples=50)
def test_digits_decide_membership_of_the_trivial_rewards(data):
    brute, model = Brute(data), exactirl.load(data)
    one, two = (data["rewards"][name] for name in NAMES)
    gap = strategies.tabulated(data, lambda s, a, t: one[s][a][t] - two[s][a][t])
    plain = exactirl.subspace(model, "state-action") & exactirl.subspace(model, "trivial")
    with all_large():
        trivial = exactirl.subspace(model, "trivial")
        for table in (one, two, gap):
            assert (model.reward(table) in trivial) == is_trivial(brute, table)
        assert (exactirl.subspace(model, "state-action") & trivial) == plain


@given(strategies.models(states=3))
@settings(max_examples=50)
def test_the_enclosures_of_the_checks_agree_with_the_definitions(data):
    brute = Brute(data)
    with all_large():
        case = Case(exactirl.load(data))
        assume(case.choices)
        survey = Sample(case.mdp)
        assert survey.same_order(*case.means.values()) == brute.same_order(*NAMES)
        for name, mean in case.means.items():
            returns = [brute.returns(name, policy) for policy in brute.deterministic]
            assert Fraction(str(survey.range(mean))) == max(returns) - min(returns)
            assert survey.trivial(mean) == is_trivial(brute, name)
            best = brute.optimal_actions(name)
            wanted = {state: ", ".join(best[state]) for state in brute.reachable if best[state]}
            assert case.mdp.actions(survey.optimal_choices(mean)) == wanted

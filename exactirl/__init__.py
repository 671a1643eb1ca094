"""Exact answers about reward functions. Each public name loads on first use."""

lazy from exactirl.algebra.numbers.logarithms import LogSum
lazy from exactirl.algebra.numbers.rationals import Rational
lazy from exactirl.ambiguity.diameters.diameter import diameter
lazy from exactirl.ambiguity.diameters.optimal import optimal_policy_diameter
lazy from exactirl.ambiguity.finite.tables import finite_ambiguity, finite_robustness
lazy from exactirl.ambiguity.identifiability import ambiguity_of
lazy from exactirl.ambiguity.inverse.inference import infer
lazy from exactirl.ambiguity.lattice import lattice
lazy from exactirl.ambiguity.objects import linear_object
lazy from exactirl.ambiguity.robustness.learnt import learnable
lazy from exactirl.ambiguity.robustness.verdict import robustness
lazy from exactirl.cli.commands.check import check, check_report, list_claims
lazy from exactirl.counterexamples.kinds import counterexample
lazy from exactirl.counterexamples.result import Counterexample
lazy from exactirl.counterexamples.search import Search, search
lazy from exactirl.derivations.derivation import Derivation
lazy from exactirl.derivations.document import showing
lazy from exactirl.errors import CheckFailed, ExactIRLError, InputError, LimitError, Undecided
lazy from exactirl.formats.additions import load_policies, load_rewards
lazy from exactirl.formats.array_output import to_arrays
lazy from exactirl.formats.arrays import from_arrays
lazy from exactirl.formats.certificates.verification import Verification, verify
lazy from exactirl.formats.certificates.writing import certify
lazy from exactirl.formats.description import show
lazy from exactirl.formats.sources import load, save
lazy from exactirl.mdp.behaviour.standard import policy
lazy from exactirl.mdp.examples import example
lazy from exactirl.mdp.model import Model
lazy from exactirl.mdp.policy import Policy
lazy from exactirl.mdp.reward import Reward
lazy from exactirl.mdp.solving.evaluation import evaluate, occupancy
lazy from exactirl.mdp.solving.solution import optimal_actions, solve
lazy from exactirl.mdp.symbolic.parametric import parametrise, specialise
lazy from exactirl.mdp.symbolic.regions import regions
lazy from exactirl.reports.drawing import draw
lazy from exactirl.reports.picture import Picture
lazy from exactirl.reports.report import report
lazy from exactirl.rewards.all_dynamics.verdict import order_under_all_dynamics
lazy from exactirl.rewards.distances.canonical_forms import canonical_form
lazy from exactirl.rewards.distances.distance import distance
lazy from exactirl.rewards.distances.matrix import distance_matrix
lazy from exactirl.rewards.distances.metrics import Metric
lazy from exactirl.rewards.equivalence.comparison import compare
lazy from exactirl.rewards.regret.constants import regret_constants
lazy from exactirl.rewards.regret.worst_case import regret
lazy from exactirl.rewards.spaces.named import span, subspace
lazy from exactirl.rewards.spaces.subspaces import Subspace
lazy from exactirl.rewards.spaces.transformations import Transformation, transformations
lazy from exactirl.rewards.spaces.transformed import transform

__all__ = [
    "CheckFailed",
    "Counterexample",
    "Derivation",
    "ExactIRLError",
    "InputError",
    "LimitError",
    "LogSum",
    "Metric",
    "Model",
    "Picture",
    "Policy",
    "Rational",
    "Reward",
    "Search",
    "Subspace",
    "Transformation",
    "Undecided",
    "Verification",
    "ambiguity_of",
    "canonical_form",
    "certify",
    "check",
    "check_report",
    "compare",
    "counterexample",
    "diameter",
    "distance",
    "distance_matrix",
    "draw",
    "evaluate",
    "example",
    "finite_ambiguity",
    "finite_robustness",
    "from_arrays",
    "infer",
    "lattice",
    "learnable",
    "linear_object",
    "list_claims",
    "load",
    "load_policies",
    "load_rewards",
    "occupancy",
    "optimal_actions",
    "optimal_policy_diameter",
    "order_under_all_dynamics",
    "parametrise",
    "policy",
    "regions",
    "regret",
    "regret_constants",
    "report",
    "robustness",
    "save",
    "search",
    "show",
    "showing",
    "solve",
    "span",
    "specialise",
    "subspace",
    "to_arrays",
    "transform",
    "transformations",
    "verify",
]

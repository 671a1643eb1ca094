"""Optimal actions and values over the whole domain of a model's parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

from flint import fmpq

from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.symbolic.cases import Case
from exactirl.algebra.symbolic.functions import RationalFunction
from exactirl.algebra.symbolic.number_fields import Ratio
from exactirl.algebra.symbolic.roots import Point
from exactirl.algebra.symbolic.signs import sign_at, univariate
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document
from exactirl.derivations.numerals import exact, exact_and_decimal, rounded
from exactirl.derivations.result import Result
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.solution import OptimalActions, Solution
from exactirl.mdp.symbolic.by_cases import ByCases, plain_or_none
from exactirl.mdp.symbolic.case_solutions import solved_cases
from exactirl.mdp.symbolic.parametric import focused, parametrise
lazy from exactirl.mdp.symbolic.region_views import explain_regions, overview, summarise


def _return_of(solution: Solution) -> Scalar:
    return solution.scalar_return


def _value_of(solution: Solution, state: str) -> Scalar:
    return solution.values.scalar(state)


def at_case(case: Case, scalar: Scalar) -> Any:
    """A scalar of a case's solution, as a number if the case is one point."""
    if not (isinstance(scalar, RationalFunction) and case.interval and case.is_point):
        return scalar
    return Ratio(univariate(scalar.top), univariate(scalar.bottom), case.interval.low)


@dataclass(frozen=True, eq=False, repr=False)
class Regions(ByCases, Result):
    """The `Solution` of each case: of each cell and each breakpoint, if there is one parameter.

    `values` and `expected_return` are single formulas, piecewise where they must be.
    """

    model: Model
    name: str

    @cached_property
    def breakpoints(self) -> list[Number]:
        """With one parameter, its values where the optimal actions change, in increasing order."""
        line = self.cases if len(self.parameters) == 1 else []
        cells: list[Any] = [(case.interval, case.answer.optimal_actions.mask.tobytes()) for case in line]
        found: list[Point] = []
        for (left, before), (right, after) in pairwise(cells):
            if before != after and left.high == right.low and found[-1:] != [left.high]:
                found.append(left.high)
        return list(map(public, found))

    @cached_property
    def values(self) -> dict[str, Number]:
        """State → V*."""
        return {s: self.formula(partial(_value_of, state=s), True) for s in self.model.states}

    @cached_property
    def expected_return(self) -> Number:
        """J*, the mean of V* over the start distribution."""
        return self.formula(_return_of, continuous=True)

    @cached_property
    def optimal_actions(self) -> ActionRegions:
        """State → its optimal actions, or a `Varying` if they depend on the parameters."""
        return ActionRegions(self)

    @cached_property
    def blackwell(self) -> OptimalActions | None:
        """If the discount is the parameter, the actions that are optimal for all discounts near 1."""
        model, gamma = self.model, self.model.gamma
        if len(self.parameters) > 1 or not model.transitions.entries.rational:
            return None
        if not isinstance(gamma, RationalFunction):
            return None
        top, bottom = univariate((gamma - 1).top), univariate(gamma.bottom)

        def nears_one(end: Point) -> bool:
            return top.degree() < bottom.degree() if end is None else not sign_at(top, end)

        for case in self.cases:
            cell: Any = case.interval
            if any(nears_one(end) for end in (cell.low, cell.high)):
                return case.answer.optimal_actions
        # The declared range stops short of 1.
        expected = Vector.of(model.expected("0"))
        if not expected.rational:
            return None
        plain = replace(model, initial=Vector.sparse(len(model.states), {0: 1}))
        return split(_with_free_discount(plain, Reward.of(model.layout, expected)), self.name).blackwell

    def to_json(self) -> dict[str, Any]:
        def describe(case: Case) -> dict[str, Any]:
            solution, states = case.answer, self.model.states
            described = {
                "optimal_actions": dict(solution.optimal_actions),
                "values": {state: exact(solution.values.scalar(state)) for state in states},
                "return": exact(solution.scalar_return),
            }
            if case.is_point:
                described["decimals"] = {s: rounded(at_case(case, solution.values.scalar(s))) for s in states}
            return described

        values = {s: self.formula_text(partial(_value_of, state=s), True) for s in self.model.states}
        return {
            **self.optimal_actions.to_json(),
            "values": values,
            "return": self.formula_text(_return_of, continuous=True),
            **self.cases_json(describe),
        }

    def summary(self) -> Document:
        return summarise(self)

    def explain(self) -> Derivation:
        return explain_regions(self)


@dataclass(frozen=True, eq=False, repr=False)
class ActionRegions(Result, Mapping[str, Any]):
    """State → its optimal actions, or a `Varying` if they depend on the parameters."""

    regions: Regions

    def __getitem__(self, state: str) -> Any:
        return self.regions.common(lambda solution: solution.optimal_actions[state])

    def __iter__(self) -> Iterator[str]:
        return iter(self.regions.model.states)

    def __len__(self) -> int:
        return len(self.regions.model.states)

    def __repr__(self) -> str:
        return repr(dict(self))

    def to_json(self) -> dict[str, Any]:
        regions = self.regions
        return {
            "breakpoints": list(map(exact_and_decimal, regions.breakpoints)),
            "optimal_actions": {state: plain_or_none(actions) for state, actions in self.items()},
            "blackwell": None if regions.blackwell is None else dict(regions.blackwell),
            **regions.cases_json(lambda case: {"optimal_actions": dict(case.answer.optimal_actions)}),
        }

    def summary(self) -> Document:
        return Document(f"Optimal actions under the reward {self.regions.name}", overview(self.regions))

    def explain(self) -> Derivation:
        return self.regions.explain()


def split(model: Model, name: str) -> Regions:
    """Solve a model that `focused` has left with one reward and some parameters."""
    assert model.parameters
    cases, complete = solved_cases(model, name)
    return Regions(model.parameters, cases, complete, model, name)


def regions(model: Model, reward: RewardLike = None) -> Regions:
    """Cut the domain where the optimal actions change. If no parameter occurs, the discount is made one, `g`.

    >>> from exactirl.mdp.examples import example
    >>> regions(example("detour"), "R2").breakpoints
    [5/8]
    """
    require_model(model)
    paid = model.reward(reward)
    return split(focused(model, [paid]) or _with_free_discount(model, paid), model.reward_name(reward))


def _with_free_discount(model: Model, reward: Reward) -> Model:
    bare = replace(model, rewards={"0": reward}, policies={}, parameters=None, gamma=fmpq(1, 2))
    return parametrise(bare, {"g": "(0, 1)"}, discount="g")


def solve_by_cases(model: Model, reward: RewardLike) -> Any:
    """Solve a model that may have parameters: a `Solution` if one serves the whole domain, else `Regions`."""
    paid, name = model.reward(reward), model.reward_name(reward)
    if (focus := focused(model, [paid])) is None:
        return None
    found = split(focus, name)
    return found.cases[0].answer if found.is_uniform else found

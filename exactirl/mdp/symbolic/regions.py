"""Optimal actions and values over the whole domain of a model's parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from exactirl.algebra.scalars import Number, Scalar, public
from exactirl.algebra.symbolic.cases import Case, Splitter, Values
from exactirl.algebra.symbolic.functions import RationalFunction, guide, recording, substitute, unrecorded
from exactirl.algebra.symbolic.number_fields import AlgebraicElement, Ratio
from exactirl.algebra.symbolic.roots import Algebraic, Point
from exactirl.algebra.symbolic.signs import sign_at, univariate
from exactirl.algebra.vectors import Mask, Vector
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Block, Document, Heading, Paragraph, Table
from exactirl.derivations.numerals import exact, exact_and_decimal, rounded
from exactirl.derivations.result import Result
from exactirl.derivations.statements import eq
from exactirl.derivations.terms import sym
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model, RewardLike
from exactirl.mdp.process import Process
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.optimality import iterate, optimal_choices
from exactirl.mdp.solving.solution import OptimalActions, Solution
from exactirl.mdp.symbolic.by_cases import READABLE, ByCases, label, plain_or_none, readable
from exactirl.mdp.symbolic.parametric import focused, parametrise, substituted

EXPLICIT_DEGREE = 4
"""At a breakpoint of higher degree, values stay formulas in the parameter: as numbers they are far longer."""


class CaseOptimum(NamedTuple):
    """V* on the live states, A* on the choices, and which choices are optimal."""

    values: Vector
    advantages: Vector
    optimal: Mask


def optimum_in_case(process: Process, expected: Vector) -> CaseOptimum:
    """Return the optimum of one case, and record just the signs that prove it: those of its advantages."""
    point = guide()

    def near(scalar: Scalar) -> Scalar:
        return scalar.near() if isinstance(scalar, AlgebraicElement) else substitute(scalar, point or {})

    with recording(point):
        shaping = replace(process.shaping, entries=Vector.of(map(near, process.shaping.entries)))
        nearby = Process(process.starts, shaping, near(process.discount))
        policy = process.best(optimal_choices(nearby, Vector.of(map(near, expected))))
        values = Chain(process, policy).values(expected)
        advantages = expected + process.shaping @ values
        if (advantages.signs() > 0).any():  # a tie at the nearby point broke the other way
            values = iterate(process, expected, policy).values
            advantages = expected + process.shaping @ values
    return CaseOptimum(values, advantages, advantages.signs() == 0)


def _continued(answer: tuple[Model, CaseOptimum], point: Point) -> tuple[Model, CaseOptimum] | None:
    """Carry an optimum to an end of its cell. A* is continuous, and its zeros are the optimal actions."""
    if not isinstance(point, Algebraic) or point.polynomial.degree() <= EXPLICIT_DEGREE:
        return None
    model, optimum = answer
    ties = [
        not (univariate(gap.top) % point.polynomial if isinstance(gap, RationalFunction) else gap)
        for gap in optimum.advantages
    ]
    return model, optimum._replace(optimal=np.array(ties))


def _return(solution: Solution) -> Scalar:
    return solution.model.initial[solution.model.layout.live] @ solution.values.vector


def _value(solution: Solution, state: str) -> Scalar:
    layout = solution.model.layout
    place = layout.position[layout.state(state)]
    return solution.values.vector[place] if place >= 0 else 0


def _at(case: Case, scalar: Scalar) -> Any:
    """A scalar of a case's solution, as a number if the case is one point."""
    if not (isinstance(scalar, RationalFunction) and case.interval and case.is_point):
        return scalar
    return Ratio(univariate(scalar.top), univariate(scalar.bottom), case.interval.low)


def _shown(case: Case, scalar: Scalar) -> Any:
    number = _at(case, scalar)
    return f"≈ {number.decimal(10)}" if isinstance(number, Ratio) else readable(number)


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
        cells: list[Any] = [(case.interval, case.answer.optimal_actions.mask.tolist()) for case in line]
        found: list[Point] = []
        for (left, before), (right, after) in pairwise(cells):
            if left.high == right.low and before != after and found[-1:] != [left.high]:
                found.append(left.high)
        return list(map(public, found))

    @cached_property
    def values(self) -> dict[str, Number]:
        """State → V*."""
        return {s: self.formula(partial(_value, state=s), True) for s in self.model.states}

    @cached_property
    def expected_return(self) -> Number:
        """J*, the mean of V* over the start distribution."""
        return self.formula(_return, continuous=True)

    @cached_property
    def optimal_actions(self) -> "ActionRegions":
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
                "values": {state: exact(_value(solution, state)) for state in states},
                "return": exact(_return(solution)),
            }
            if case.is_point:
                described["decimals"] = {s: rounded(_at(case, _value(solution, s))) for s in states}
            return described

        values = {s: self.formula_text(partial(_value, state=s), True) for s in self.model.states}
        return {
            **self.optimal_actions.to_json(),
            "values": values,
            "return": self.formula_text(_return, continuous=True),
            **self.cases_json(describe),
        }

    def overview(self) -> Iterator[Block]:
        """Yield the blocks that say where the optimal actions change, and how."""
        yield self.domain()
        if self.breakpoints:
            rows = (
                (point if len(str(point)) < READABLE else _long_root(point),) for point in self.breakpoints
            )
            yield Table([f"breakpoints of {self.parameters.names[0]}"], rows, total=len(self.breakpoints))
        first, line = self.cases[0].answer.optimal_actions, len(self.parameters) == 1
        others = [case.answer.optimal_actions for case in self.cases[1:]]
        varying = dict.fromkeys(s for s in first if any(other[s] != first[s] for other in others))

        def changes(k: int) -> str:
            now, before = (self.cases[j].answer.optimal_actions for j in (k, max(k - 1, 0)))
            states = [s for s in varying if not (line and k) or now[s] != before[s]]
            return "; ".join(f"{state}: {now.describe(state)}" for state in states)

        if varying:
            lines = ((label(case), changes(k)) for k, case in enumerate(self.cases))
            caption = (
                "Each row lists the states that differ from the row above"
                if line and len(varying) > 1
                else ""
            )
            yield Table(["where", "optimal actions"], lines, caption, len(self.cases))
        if steady := [state for state in first if first[state] and state not in varying]:
            yield Table(
                ["state", "optimal in every case"],
                ((s, first.describe(s)) for s in steady),
                total=len(steady),
            )
        if (best := self.blackwell) is not None:
            choices = "; ".join(f"{state}: {best.describe(state)}" for state in best if best[state])
            yield Paragraph(f"Blackwell-optimal, that is for all discounts close enough to 1: {choices}.")

    def summary(self) -> Document:
        title, blocks = f"Optimal actions and values under the reward {self.name}", list(self.overview())
        if any(isinstance(readable(_return(case.answer)), str) for case in self.cases):
            blocks.append(Paragraph("The values are long formulas, which --all and --json show."))
            return Document(title, blocks)
        for case in (shown := few(self.cases)):
            solution = case.answer
            rows = (
                (state, _shown(case, _value(solution, state)), solution.optimal_actions.describe(state))
                for state in self.model.states
            )
            blocks += [
                Heading(label(case)),
                Paragraph("Optimal return J* = ", _shown(case, _return(solution))),
                Table(["state", "V*", "optimal actions"], rows, total=len(self.model.states)),
            ]
        if more := len(self.cases) - len(shown):
            blocks.append(Paragraph(f"… and the values of {more:,} more cases (--all shows them)."))
        return Document(title, blocks)

    def explain(self) -> Derivation:
        proof = Derivation(f"Where each action is optimal under the reward {self.name}")
        proof.add(self.domain())
        proof.say(
            "A policy is optimal just where none of its advantages is positive. They are rational functions "
            "of the parameters, and change sign only at their zeros. So each case is checked at one point; "
            "no advantage has a zero inside it, unless it is 0 throughout."
        )
        self.explain_each(proof, lambda case: _explain_case(proof, case))
        return proof


def _explain_case(proof: Derivation, case: Case) -> None:
    solution: Solution = case.answer
    if not (case.is_point and solution.model.parameters):
        proof.add(solution.explain())
        return
    advantages, layout = solution.advantages.vector, solution.model.layout

    def vanishes(choice: int) -> Any:
        return eq(sym("A")(*layout.label(choice), value=_at(case, advantages[choice])), 0)

    ties = [k for k in np.flatnonzero(solution.optimal_actions.mask).tolist() if advantages[k]]
    proof.say("Values are continuous, so the formulas of the cell below hold here too.")
    if ties:
        reason = "The minimal polynomial of this point divides the numerators of these advantages."
        proof.each(reason, ties, vanishes, noun="actions")


def _long_root(point: Number) -> str:
    kind = f", a root of degree {point.polynomial.degree()}" if isinstance(point, Algebraic) else ""
    return f"{point.decimal()}…{kind} (exact in --json)"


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
        return Document(f"Optimal actions under the reward {self.regions.name}", self.regions.overview())

    def explain(self) -> Derivation:
        return self.regions.explain()


def split(model: Model, name: str) -> Regions:
    """Solve a model that `focused` has left with one reward and some parameters."""
    assert model.parameters

    def run(values: Values) -> tuple[Model, CaseOptimum]:
        special = substituted(model, values)
        with unrecorded():
            process, expected = special.process, special.expected("0")
        return special, optimum_in_case(process, expected)

    found = Splitter(model.parameters, run, lambda answer: answer[1].optimal.tolist(), _continued)
    bare = ByCases(model.parameters, found.cases, found.complete)

    def solved(case: Case) -> Case[Solution]:
        (special, optimum), conditions = case.answer, bare.conditions_of(case)
        layout, about = model.layout, (special, special.reward("0"), name)
        actions = OptimalActions(layout, optimum.optimal, *about, conditions=conditions)
        solution = Solution(*about, ByState(layout, optimum.values), actions, conditions=conditions)
        return replace(case, answer=solution)

    return Regions(model.parameters, list(map(solved, found.cases)), found.complete, model, name)


def regions(model: Model, reward: RewardLike = None) -> Regions:
    """Cut the domain where the optimal actions change. If no parameter occurs, the discount is made one, `g`.

    >>> from exactirl.mdp.examples import example
    >>> regions(example("detour"), "R2").breakpoints
    [5/8]
    """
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

"""The `Solution` of each case. Its values and the text of its conditions wait until they are asked for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from exactirl.algebra.indices import Mask
from exactirl.algebra.symbolic.cases import Case, Splitter, Values
from exactirl.algebra.symbolic.cells import merge
from exactirl.algebra.symbolic.functions import unrecorded
from exactirl.algebra.symbolic.number_fields import adjoin
from exactirl.algebra.symbolic.parameters import Parameters
from exactirl.algebra.vectors import Vector
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model
from exactirl.mdp.solving.chain import Chain
from exactirl.mdp.solving.solution import OptimalActions, Solution
from exactirl.mdp.symbolic.by_cases import ByCases
from exactirl.mdp.symbolic.optimum import CaseOptimum, continued, is_explicit, optimum_in_case
from exactirl.mdp.symbolic.parametric import substituted
from exactirl.mdp.symbolic.sweep import Sweep, TooDense


class _Lazy:
    """A field that may be given as a `partial`, which is called when the field is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, holder: Any, value: Any) -> None:
        vars(holder)[self._name] = value

    def __get__(self, holder: Any, owner: type) -> Any:
        if holder is None:
            return self
        if isinstance(value := vars(holder)[self._name], partial):
            with unrecorded():
                value = vars(holder)[self._name] = value()
        return value


class CaseValues(ByState):
    vector: Any = _Lazy()


class CaseActions(OptimalActions):
    conditions: Any = _Lazy()


class CaseSolution(Solution):
    conditions: Any = _Lazy()


class _Found(NamedTuple):
    model: Model
    values: ByState
    optimal: Mask


def solved_cases(model: Model, name: str) -> tuple[list[Case[Solution]], bool]:
    """Return the cases of a model with one reward and some parameters, and whether they are complete."""
    assert model.parameters
    with unrecorded():
        swept = _swept(model, model.parameters)
    cases, complete = (swept, True) if swept else _split(model, model.parameters)
    stated = ByCases(model.parameters, (), complete).conditions_of

    def solved(case: Case) -> Case[Solution]:
        special, values, optimal = case.answer
        about = special, special.reward("0"), name
        conditions: Any = partial(stated, replace(case, answer=None))
        actions = CaseActions(model.layout, optimal, *about, conditions=conditions)
        return replace(case, answer=CaseSolution(*about, values, actions, conditions=conditions))

    return list(map(solved, cases)), complete


def _split(model: Model, parameters: Parameters) -> tuple[Sequence[Case], bool]:
    def run(values: Values) -> tuple[Model, CaseOptimum]:
        special = substituted(model, values)
        with unrecorded():
            process, expected = special.process, special.expected("0")
        return special, optimum_in_case(process, expected)

    def kept(special: Model, optimum: CaseOptimum) -> Any:
        return _Found(special, ByState(model.layout, optimum.values), optimum.optimal)

    found = Splitter(parameters, run, lambda answer: answer[1].optimal.tobytes(), continued)
    return [replace(case, answer=kept(*case.answer)) for case in found.cases], found.complete


def _swept(model: Model, parameters: Parameters) -> list[Case] | None:
    """Find the cases by a sweep, if the discount is the one parameter and nothing else depends on it."""
    name = parameters.names[0]
    if len(parameters) > 1 or model.gamma != parameters.variable(name) or not model.layout.size:
        return None
    if not (model.transitions.entries.rational and (expected := Vector.of(model.expected("0"))).rational):
        return None
    with suppress(TooDense):
        sweep, general = Sweep(model, expected), substituted(model, {name: model.gamma})
        cells = (cell for part in parameters.domain.parts(0) for cell in sweep.cells(part))
        cases: list[Any] = []
        for cell in merge(name, cells, lambda optimal: optimal.tobytes()):
            interval, point = cell.interval, {name: adjoin(cell.interval.sample())}
            touches = cases and cases[-1].interval.high == interval.low
            if interval.is_point and touches and not is_explicit(interval.low):
                found = cases[-1].answer._replace(optimal=cell.answer)
            else:
                special = substituted(model, point) if interval.is_point else general
                values: Any = partial(_values, special, cell.answer)
                found = _Found(special, CaseValues(model.layout, values), cell.answer)
            cases.append(Case(found, point, interval=interval))
        return cases
    return None


def _values(model: Model, optimal: Mask) -> Vector:
    return Chain(model.process, model.process.best(optimal)).values(model.expected("0"))

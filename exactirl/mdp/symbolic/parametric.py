"""Models with parameters: the domain on which they are MDPs, and values put in for the parameters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.symbolic.conditions import Condition
from exactirl.algebra.symbolic.functions import RationalFunction, guide, quotient, substitute, unrecorded
from exactirl.algebra.symbolic.parameters import Parameters, parameters_of
from exactirl.algebra.vectors import Vector
from exactirl.errors import InputError, UnknownName, located, quoted
from exactirl.mdp.model import Model, require_model
from exactirl.mdp.policy import Policy
from exactirl.mdp.reading.numbers import Reader
from exactirl.mdp.reward import Reward


def _functions(*vectors: Vector) -> Iterator[RationalFunction]:
    for vector in vectors:
        yield from () if vector.rational else (x for x in vector if isinstance(x, RationalFunction))


def _chances(model: Model) -> list[Vector]:
    return [model.transitions.entries, model.initial, *(policy.vector for policy in model.policies.values())]


def _every_function(model: Model) -> list[RationalFunction]:
    paid = (part for r in model.rewards.values() for part in (r.on_choice, r.on_arrival, r.on_triple.entries))
    return list(_functions(Vector.of([model.gamma]), *_chances(model), *paid))


def _mapped(model: Model, image: Callable[[RationalFunction], Scalar], parameters: Parameters) -> Model:
    """Replace every function in the model. Transitions whose probability becomes 0 are dropped."""
    image = cache(image)

    def vector(old: Vector) -> Vector:
        return (
            old
            if old.rational
            else Vector.of(image(x) if isinstance(x, RationalFunction) else x for x in old)
        )

    def matrix(old: Matrix) -> Matrix:
        return (
            old if old.entries.rational else Matrix.at(old.rows, old.columns, vector(old.entries), old.shape)
        )

    def reward(old: Reward) -> Reward:
        return Reward(old.layout, vector(old.on_choice), vector(old.on_arrival), matrix(old.on_triple))

    with unrecorded():
        return replace(
            model,
            transitions=matrix(model.transitions),
            gamma=vector(Vector.of([model.gamma]))[0],
            initial=vector(model.initial),
            rewards={name: reward(old) for name, old in model.rewards.items()},
            policies={name: Policy(old.layout, vector(old.vector)) for name, old in model.policies.items()},
            parameters=parameters or None,
        )


def on_its_domain(model: Model) -> Model:
    """Narrow the domain to where no probability is negative, 0 < γ < 1, and no number has a pole."""
    with unrecorded():
        functions = _every_function(model)
        declared = model.parameters or Parameters()
        parameters = declared | parameters_of(functions)
        for name, allowed in parameters.ranges:
            if name not in declared.names and allowed.low is None and allowed.high is None:
                raise UnknownName("parameter", name, declared.names)
        one = parameters.ring.constant(1)
        poles = dict.fromkeys(
            quotient(parameters, factor, one)
            for function in dict.fromkeys(functions)
            for factor, _ in function.over(parameters).bottom.factor()[1]
        )
        parameters = parameters.assuming(*(Condition.of(pole, "!=") for pole in poles))
        if isinstance(gamma := model.gamma, RationalFunction):
            with located("discount"):
                parameters = parameters.assuming(Condition.of(gamma, ">"), Condition.of(gamma - 1, "<"))
        with located("probabilities must not be negative"):
            chances = dict.fromkeys(_functions(*_chances(model)))
            parameters = parameters.assuming(*(Condition.of(chance, ">=") for chance in chances))
        if all(function.parameters is parameters for function in functions):
            return model if model.parameters is parameters else replace(model, parameters=parameters or None)
        return _mapped(model, lambda function: function.over(parameters), parameters)


def parametrise(model: Model, parameters: Mapping[Any, Any], discount: Number = None) -> Model:
    """Return the model with more parameters, for use in new rewards or policies or in a new `discount`.

    >>> from exactirl.mdp.examples import example
    >>> parametrise(example("detour"), {"g": "(0, 1)"}, discount="g").discount
    g
    """
    require_model(model)
    model = replace(model, parameters=(model.parameters or Parameters()) | Parameters.declare(parameters))
    return on_its_domain(model) if discount is None else model.with_discount(discount)


def substituted(model: Model, values: Mapping[str, Scalar]) -> Model:
    """Put scalars in for parameters, unchecked. They may be algebraic numbers, or any functions."""
    given = parameters_of(values.values())
    kept = [name for name in (model.parameters or Parameters()).names if name not in values]
    parameters = given | model.parameters.restricted(kept) if model.parameters and kept else given

    def image(function: RationalFunction) -> Scalar:
        value = function.substitute(values)
        return value.over(parameters) if isinstance(value, RationalFunction) else value

    return _mapped(model, image, parameters)


def read_values(parameters: Parameters, values: Mapping[Any, Number]) -> dict[str, Scalar]:
    """Read values for some parameters: numbers, or expressions in the other parameters."""
    read = {}
    for symbol, value in values.items():
        name = parameters.variable(str(symbol)).names[0]
        with located(f"parameter {quoted(name)}"):
            read[name] = Reader(parameters).discount(value)
    for name, value in read.items():
        if isinstance(value, RationalFunction) and (both := read.keys() & value.names):
            raise InputError(
                f"the value of {quoted(name)} uses {quoted(min(both))}, which is itself being set"
            )
    return read


def specialise(model: Model, values: Mapping[Any, Number] | None = None, /, **named: Number) -> Model:
    """Return the model with values for some or all of its parameters. They must lie in its domain.

    A value is a number, or an expression in the parameters that remain.
    """
    require_model(model)
    if not (values := {**(values or {}), **named}):
        return model
    if not model.parameters:
        raise InputError(f"the model has no parameters, so {quoted(next(iter(values)))} cannot be set")
    read = read_values(model.parameters, values)
    rest = model.parameters.substituted(read)
    free = {name: rest.variable(name) for name in rest.names}
    special = substituted(model, free | substitute(read, free))
    return on_its_domain(special) if rest else special


def focused(model: Model, rewards: Sequence[Reward] = (), policies: Sequence[Policy] = ()) -> Model | None:
    """Return the model with just these rewards and policies, named "0", "1", …, and the parameters they need.

    None means that the ordinary algorithms go ahead: no parameter occurs, or a case is already being run.
    """
    if guide() is not None:
        return None
    named: list[Any] = [{str(k): each for k, each in enumerate(given)} for given in (rewards, policies)]
    model = replace(model, rewards=named[0], policies=named[1])
    if not (functions := _every_function(model)):
        return None
    model = on_its_domain(model)
    assert model.parameters
    used = model.parameters.linked({name for function in functions for name in function.names})
    if len(used) == len(model.parameters):
        return model
    parameters = model.parameters.restricted(used)
    return _mapped(model, lambda function: function.over(parameters), parameters)

"""The kinds of counterexample, and the one function that builds any of them."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from flint import fmpq

from exactirl.counterexamples import (
    appendix,
    entropy,
    environments,
    finite,
    optimality,
    perturbation,
    transfer,
)
from exactirl.counterexamples.result import Counterexample, Family, on_the_domain
from exactirl.errors import InputError, UnknownName, located, needs_numbers, quoted
from exactirl.mdp.behaviour.standard import Behaviour, BehaviourLike
from exactirl.mdp.model import Model, RewardLike, require_model
from exactirl.mdp.reading.numbers import read_scalar
from exactirl.mdp.symbolic.parametric import specialise

Answer = Counterexample | Family

CLOSE = "1/100"
"""The default ε and δ, where they must be numbers."""


def _positive(name: str, value: Any) -> fmpq:
    with located(name):
        if not isinstance(number := read_scalar(value), fmpq) or number <= 0:
            raise InputError(f"{quoted(value)} is not a positive number")
    return number


def _numeric(task: str, *models: Model) -> None:
    if not all(m.process.rational and m.transitions.entries.rational and m.initial.rational for m in models):
        raise needs_numbers(task)


def _two(models: tuple[Model, ...], vary: str | None, target_discount: Any) -> tuple[Model, ...]:
    """Complete the environments: the second has the target discount, or else something is varied."""
    if vary is not None and (len(models) > 1 or target_discount is not None):
        raise InputError(
            "--vary makes the second environment, so give neither a second model nor its discount"
        )
    if target_discount is None:
        return (
            models if len(models) > 1 else environments.varied(next(iter(models), None), vary or "discount")
        )
    first, *rest = models or (environments.two_states("1/2"),)
    with located("target"):
        return first, (rest or [first])[0].with_discount(target_discount), *rest[1:]


def _with_a_true_reward(vary: str | None) -> tuple[Model, ...]:
    """Return the smallest two environments, with numbers for their parameters and a reward."""
    values = {"gamma": "1/2", "gamma1": "1/2", "gamma2": "9/10", "p1": "1/10", "p2": "1/5"}
    return tuple(
        specialise(model, {name: values[name] for name in environments.names(model)}).with_rewards(
            true={"s0": {"leave": 1}, "s1": {"stay": 1}}
        )
        for model in environments.varied(None, vary or "discount")
    )


def _transfer(
    *models: Model,
    vary: str | None = None,
    target_discount: Any = None,
    reward: RewardLike = None,
    epsilon: Any = None,
) -> Answer:
    if reward is None and epsilon is None:
        return on_the_domain(transfer.transfer, *_two(models, vary, target_discount))
    if not models:
        models, vary = _with_a_true_reward(vary), None
    if len(models) == 1 and target_discount is None:
        raise InputError("with a true reward, give a second model or --target-discount")
    source, target = _two(models, vary, target_discount)
    _numeric(task := "a counterexample for a true reward", source, target)
    truth = source.reward(reward)
    if not all(model.expected(truth).rational for model in (source, target)):
        raise needs_numbers(task)
    return transfer.transfer(
        source, target, truth, _positive("epsilon", CLOSE if epsilon is None else epsilon)
    )


def _misspecified(*models: Model, vary: str | None = None, target_discount: Any = None) -> Answer:
    return on_the_domain(transfer.misspecified, *_two(models, vary, target_discount))


def _order(model: Model | None = None) -> Answer:
    return on_the_domain(optimality.same_optima, model or environments.bandit(3))


def _selection(model: Model | None = None, *, select: str | optimality.Selection = "first") -> Answer:
    if not callable(select) and select not in optimality.RULES:
        raise UnknownName("rule of selection", select, optimality.RULES)
    return on_the_domain(partial(optimality.selection, select=select), model or environments.bandit(2))


def _soft(behaviour: BehaviourLike) -> Behaviour:
    if not (found := Behaviour.of(behaviour)).soft:
        raise InputError("optimal behaviour is not continuous in the reward; choose boltzmann or mce")
    return found


def _perturbation(
    model: Model | None = None, *, delta: Any = None, behaviour: BehaviourLike = "boltzmann"
) -> Answer:
    if model is None and delta is None:
        model = environments.bandit(2, delta="(0, oo)")
        return perturbation.near_zero(model, _soft(behaviour), environments.variable(model, "delta"))
    bound = _positive("delta", CLOSE if delta is None else delta)
    build = partial(perturbation.near_zero, behaviour=_soft(behaviour), delta=bound)
    return on_the_domain(build, model or environments.bandit(2))


def _sphere(
    model: Model | None = None, *, delta: Any = CLOSE, radius: Any = 1, behaviour: BehaviourLike = "boltzmann"
) -> Answer:
    _numeric("a counterexample on a sphere", model := model or environments.bandit(2, "1/2"))
    return perturbation.on_a_sphere(
        model, _soft(behaviour), _positive("delta", delta), _positive("radius", radius)
    )


def _mce(model: Model | None = None, *, alpha: Any = 1) -> Answer:
    _numeric("an MCE policy has no closed form, so it", model := model or environments.two_states("1/2"))
    return entropy.favoured(model, Behaviour.of("mce", alpha=alpha))


def _finite(witness: finite.Witness, *, epsilon: Any = None) -> Answer:
    if epsilon is not None:
        return witness.on(environments.bandit(2, "1/2"), _positive("epsilon", epsilon))
    model = environments.bandit(2, "1/2", epsilon="(0, oo)")
    return witness.on(model, environments.variable(model, "epsilon"))


def _all_dynamics(model: Model | None = None) -> Answer:
    return appendix.unscaled(model or environments.two_states())


class Kind(NamedTuple):
    """`build` takes up to `models` models, and the options that it names."""

    build: Callable[..., Answer]
    models: int


KINDS: Mapping[str, Kind] = {
    "transfer": Kind(_transfer, 2),
    "misspecified": Kind(_misspecified, 3),
    "order": Kind(_order, 1),
    "selection": Kind(_selection, 1),
    "perturbation": Kind(_perturbation, 1),
    "sphere": Kind(_sphere, 1),
    "mce": Kind(_mce, 1),
    **{name: Kind(partial(_finite, witness), 0) for name, witness in finite.WITNESSES.items()},
    "appendix-a7": Kind(_all_dynamics, 1),
    "appendix-b2-dynamics": Kind(appendix.tori, 0),
    "appendix-b2-discount": Kind(appendix.detours, 0),
}


_RESULTS = {
    "transfer": "52 53 54 55",
    "misspecified": "62 63 73 74",
    "order": "49",
    "selection": "51",
    "perturbation": "72",
    "sphere": "84",
}


def _kind_for(result: str) -> str | None:
    """Help someone who names the paper's result, where a kind is wanted."""
    number = re.sub(r"^[a-z]*[ .-]?", "", result.lower())
    kinds = [kind for kind, numbers in _RESULTS.items() if number in numbers.split()]
    return f"the kind for that result is {quoted(kinds[0])}" if kinds else None


def counterexample(kind: str, *models: Model, **options: Any) -> Answer:
    """Build a counterexample for these models, or for the smallest that has one; or say why there is none.

    The smallest is among those that the paper allows: no terminal state, and the same actions everywhere.
    Given models may have terminal and unreachable states, uneven actions and parameters. Counting policies
    on the reachable states, there is no counterexample of the kind:

    - "transfer", if all that the source hides is trivial in the target;
    - "misspecified", if all that either environment hides is trivial where rewards are judged. Otherwise
      it breaks condition 3 of robustness, or else condition 1;
    - "order", with at most two deterministic policies;
    - "selection", "perturbation" and "sphere", with one policy;
    - "mce", if no policy changes the visits to a state with several actions;
    - "appendix-a7", with one state.

    The `options` are those of `exactirl counterexample --help`. `select` may also be a function of a model
    and a reward that returns state → some optimal actions; past 500 patterns of optimal actions, the answer
    is then undecided. With no model, `vary="dynamics"` makes two that slip with `p1` and `p2`. If a model
    already uses a parameter's name, the next free one is taken.

    >>> found = counterexample("transfer")
    >>> found.first("s0", "stay", "s0"), found.conditions[-1]
    (gamma1 - 1, 'gamma2 != gamma1')
    """
    if not isinstance(kind, str) or options.keys() & {"model", "models"}:
        raise InputError('give a kind and then any models, as in counterexample("transfer", model)')
    if kind not in KINDS:
        raise UnknownName("kind of counterexample", kind, KINDS, _kind_for(kind))
    build, most = KINDS[kind]
    for model in models:
        require_model(model)
    if len(models) > most:
        limit = ("no model", "at most one model", "at most two models", "at most three models")[most]
        raise InputError(f"{quoted(kind)} takes {limit}")
    for number, model in enumerate(models[1:], 2):
        models[0].layout.require_same(model.layout, "model 1", f"model {number}")
    given = {name: value for name, value in options.items() if value is not None}
    require_options(kind, build, given)
    return build(*models, **given)


def require_options(kind: str, build: Callable[..., Any], given: Mapping[str, Any]) -> None:
    """Refuse an option that a kind would ignore."""
    known = [name for name in inspect.signature(build).parameters if name not in ("models", "model")]
    for name in sorted(given.keys() - set(known)):
        takes = ", ".join(known).replace("_", "-") or "none"
        raise InputError(f"{quoted(kind)} has no option {quoted(name.replace('_', '-'))}; it takes {takes}")

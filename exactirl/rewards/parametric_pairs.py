"""A pair of rewards on the parameters that it uses, and with values put in for them."""

from exactirl.algebra.scalars import Scalar
from exactirl.algebra.symbolic.cases import Values, assume_some_nonzero
from exactirl.algebra.symbolic.conditions import recording
from exactirl.algebra.symbolic.functions import guide, unrecorded
from exactirl.mdp.model import Model
from exactirl.mdp.symbolic.parametric import focused, substituted
from exactirl.rewards.pair import Pair


def _pair_of(model: Model, names: tuple[str, str]) -> Pair:
    return Pair(model, model.reward("0"), model.reward("1"), names)


def focused_pair(pair: Pair) -> Pair | None:
    """Return the pair with just the parameters that it needs, or None if the ordinary algorithms will do."""
    model = focused(pair.model, [pair.first, pair.second])
    return None if model is None else _pair_of(model, pair.names)


def substituted_pair(pair: Pair, values: Values) -> Pair:
    """Put values in, and record what keeps the reachable states the same."""
    special = _pair_of(substituted(pair.model, values), pair.names)
    with unrecorded():  # this tests every transition, where one into each state is enough
        _ = special.expected
    _assume_reached(special.model)
    return special


def _assume_reached(model: Model) -> None:
    """Give each reachable state a way in from an earlier one, taking first the ways that never vanish."""
    layout, reached = model.layout, set()
    with unrecorded():
        ways = {state: [chance] for state, chance in enumerate(model.initial) if chance}
    while ways:
        for state in [state for state, chances in ways.items() if not _may_vanish(chances)] or [min(ways)]:
            reached.add(state)
            chances = ways.pop(state)
            if layout.position[state] >= 0:
                assume_some_nonzero(chances)
            for choice in range(layout.offsets[state], layout.offsets[state + 1]):
                for arrival, chance in model.transitions.row(choice).items():
                    if arrival not in reached:
                        ways.setdefault(arrival, []).append(chance)


def _may_vanish(chances: list[Scalar]) -> bool:
    with recording(guide()) as record:
        assume_some_nonzero(chances)
    return bool(record.conditions())

"""The facts about one model. Each function checks a witness, and returns in words what it has shown.

Its arguments after the model are the keys of the fact.
docs/appendix/certificate-format.md says why the conditions suffice.
"""

from collections import Counter
from decimal import localcontext
from fractions import Fraction

from .models import Context, Model, Reward, Row, Values, dot
from .reading import DECIMALS, Node, Number, decimal, shown

_LISTED = 10


def _bellman(model: Model, mean: list[Number], node: Node, choices: range | list[int]) -> tuple[Values, Row]:
    """Read V, require that it is V* on the states of these choices, and return it with the gains."""
    gains = model.gains(mean, values := model.layout.values(node), choices)
    if (better := next((c for c, gain in gains.items() if gain > 0), None)) is not None:
        node.require(False, f"{model.layout.label(better)} gains more than these values allow")
    node.require(not any(map(all, model.by_state(gains))), "in some state no action attains the value")
    return values, gains


def _range(model: Model, mean: list[Number], node: Node) -> Fraction:
    """Return max J − min J, from the optimal values of r and of −r."""
    ends = zip((mean, [-r for r in mean]), node.items(2), strict=True)
    best, worst = (_bellman(model, signed, end, model.reachable)[0] for signed, end in ends)
    return model.start(best) / best.bottom + model.start(worst) / worst.bottom


def _gap(model: Model, reward: Reward, policies: list[list[Number]], node: Node) -> tuple[Fraction, Fraction]:
    """Return J(π₁) − J(π₂) and a bound on its error, from estimates of the two policies' values."""
    mean, gap, residual = model.mean(reward), Fraction(0), Fraction(0)
    for sign, chances, estimate in zip((1, -1), policies, node.items(2), strict=True):
        values = model.layout.values(estimate)
        gains = model.gains(mean, values, (c for c in model.reachable if chances[c]))
        rows = model.by_state({c: (chances[c], gain) for c, gain in gains.items()})
        gap += sign * model.start(values) / values.bottom
        residual += Fraction(max((abs(dot(row)) for row in rows), default=0), values.bottom)
    return gap, residual / (1 - model.discount)


def _listing(model: Model, optimal: set[int], values: Values | None = None) -> str:
    layout, lines = model.layout, [""]
    for state in layout.live[:_LISTED]:
        names = ", ".join(repr(name) for name, c in layout.choices[state].items() if c in optimal)
        value = f"V* is {shown(values.tops[state], values.bottom)}; " if values else ""
        lines.append(f"in {layout.states[state]!r}: {value}{names}")
    more = len(layout.live) - _LISTED
    return "\n  ".join(lines + [f"and so on for {more:,} more"] * (more > 0))


def optimal_values(context: Context, model: Model, reward: Node, values: Node, actions: Node) -> str:
    paid, listed = reward.among(context.rewards), model.layout.action_set(actions)
    best, gains = _bellman(model, model.mean(paid), values, model.every)
    actions.require(listed == {c for c, gain in gains.items() if not gain}, "they are not the optimal ones")
    context.optimal[model, paid] = listed
    return (
        f"the optimal return under {paid.name} is {shown(model.start(best), best.bottom)}, and these are "
        f"the optimal values and all optimal actions:{_listing(model, listed, best)}"
    )


def optimal_actions(
    context: Context, model: Model, reward: Node, actions: Node, estimate: Node, blocks: Node
) -> str:
    layout, mean = model.layout, model.mean(paid := reward.among(context.rewards))
    listed, block = layout.action_set(actions), [each.index() for each in blocks.items(len(layout.states))]
    gains = model.gains(mean, layout.values(estimate), model.every)
    floor = Fraction(-2 * max(abs(max(row)) for row in model.by_state(gains)), 1 - model.discount)
    left_out = (gain for c, gain in gains.items() if c not in listed)
    estimate.require(all(gain < floor for gain in left_out), "it does not rule out every other action")
    seen: dict[int, tuple[Number, Row]] = {}
    for choice in listed:
        onward: Row = {}
        for state, chance in model.transitions[choice].items():
            if layout.choices[state]:
                onward[block[state]] = onward.get(block[state], 0) + chance
        alike = seen.setdefault(block[layout.owner[choice]], (mean[choice], onward)) == (mean[choice], onward)
        blocks.require(alike, "two listed actions of one block differ, so they need not tie")
    context.optimal[model, paid] = listed
    return f"these are all the optimal actions under {paid.name}:{_listing(model, listed)}"


def same_optimal_actions(context: Context, model: Model, rewards: Node, same: Node) -> str:
    one, two = (context.optimal_choices(model, name) for name in rewards.items(2))
    odd = next((c for c in model.reachable if (c in one) != (c in two)), None)
    same.require(same.flag() == (odd is None), "the optimal actions of the reachable states say otherwise")
    first, second = (reward.name for reward in context.pair(rewards))
    if odd is None:
        return f"{first} and {second} have the same optimal actions in every reachable state."
    only, other = (first, second) if odd in one else (second, first)
    return f"{model.layout.label(odd)}, a reachable state, is optimal under {only} but not under {other}."


def scaling(context: Context, model: Model, rewards: Node, scale: Node, potential: Node, scope: Node) -> str:
    (first, second), factor, phi = context.pair(rewards), scale.number(), model.layout.values(potential)
    choices, where = scope.among({
        "reachable": (model.reachable, "in expectation, at every reachable state-action pair"),
        "choices": (model.every, "in expectation, at every state-action pair"),
        "triples": (model.every, "on every transition, possible or not"),
    })  # fmt: skip
    scale.require(factor, "it is 0")
    rest = [factor * x - y for x, y in zip(model.mean(first), model.mean(second), strict=True)]
    potential.require(not any(model.gains(rest, phi, choices).values()), "the expected rewards differ")
    if scope.value == "triples":
        potential.require(_on_triples(model, first, second, factor, phi), "the rewards differ on some triple")
    return (
        f"{second.name} = c·{first.name}{' + γΦ(s′) − Φ(s)' * any(phi.tops)} {where}, where c is "
        f"{shown(factor)}. So they order all policies {'alike' if factor > 0 else 'oppositely'}."
    )


def _on_triples(model: Model, first: Reward, second: Reward, factor: Number, phi: Values) -> bool:
    """Tell whether the gap, whose mean is 0 at each choice, is the same for all next states, and so is 0."""

    def gap(one: Row, two: Row, state: int) -> Number:
        return (factor * one.get(state, 0) - two.get(state, 0)) * phi.bottom

    base = [gap(first.on_arrival, second.on_arrival, t) + model.discount * x for t, x in enumerate(phi.tops)]
    counts = Counter(base)
    for one, two in zip(first.on_triple, second.on_triple, strict=True):
        listed = {t: base[t] + gap(one, two, t) for t in one.keys() | two.keys()}
        level = next(iter(listed.values()), base[0])
        others = counts[level] - sum(base[t] == level for t in listed)
        if others + sum(x == level for x in listed.values()) < len(base):
            return False
    return True


def different_order(context: Context, model: Model, rewards: Node, policies: Node, estimates: Node) -> str:
    views, chances = [], [model.layout.policy(node) for node in policies.items(2)]
    for reward, node in zip(pair := context.pair(rewards), estimates.items(2), strict=True):
        gap, error = _gap(model, reward, chances, node)
        node.require(not error or abs(gap) > error, "the estimates are too rough to rank the policies")
        views.append("prefers the first" if gap > 0 else "prefers the second" if gap else "ties them")
    policies.require(views[0] != views[1], "both rewards rank them alike")
    return (
        f"{pair[0].name} and {pair[1].name} do not order policies alike: of the two in the certificate, "
        f"{pair[0].name} {views[0]} and {pair[1].name} {views[1]}."
    )


def starc(context: Context, model: Model, rewards: Node, potentials: Node, cosine: Node, bound: Node) -> str:
    weights = {c: 1 / dot((p, p) for p in model.transitions[c].values()) for c in model.reachable}
    means, products = [model.mean(reward) for reward in context.pair(rewards)], []
    for mean, node in zip(means, potentials.items(2), strict=True):
        gains = model.gains(mean, phi := model.layout.values(node), model.reachable)
        form, pulls = {c: weights[c] * gain for c, gain in gains.items()}, [Fraction(0)] * len(phi.tops)
        for choice, x in form.items():
            scale, row = model.shaping[choice]
            for state, entry in row.items():
                pulls[state] += x * Fraction(entry, scale)
        node.require(not any(pulls), "it does not lead to the shortest equivalent reward")
        products += [dot((x, r[c]) for c, x in form.items()) / phi.bottom for r in means]
    own, both, _, other = products
    # A trivial reward has the form 0, which lies at 1/2 from every unit vector, as if cos θ were 1/2.
    square = both * abs(both) / (own * other) if own and other else Fraction(1, 4 if own or other else 1)
    cosine.require(cosine.number() == square, f"the witness gives {shown(square)}")
    most = Fraction(1 - 2 * (least := bound.number()) ** 2)
    bound.require(square <= most * abs(most), "the distance is less")
    with localcontext(DECIMALS):
        larger = 1 + decimal(abs(square)).sqrt()
        value = ((decimal(1 - square) / larger if square > 0 else larger) / 2).sqrt().normalize()
    return (
        f"the standard STARC distance of {' and '.join(r.name for r in context.pair(rewards))} is "
        f"√((1 − x)/2) ≈ {value:.15g}, where x·|x| is {shown(square)}."
    ) + f" It is at least {shown(least)}." * (least > 0)


def range_distance(
    context: Context, model: Model, rewards: Node, ranges: Node, extremes: Node, distance: Node
) -> str:
    (first, second), units = context.pair(rewards), []
    for reward, node in zip((first, second), ranges.items(2), strict=True):
        size = _range(model, mean := model.mean(reward), node)
        units.append([r / size if size else 0 for r in mean])
    found = _range(model, [x - y for x, y in zip(*units, strict=True)], extremes)
    distance.require(distance.number() == found, f"the witness gives {shown(found)}")
    return f"the STARC distance of {first.name} and {second.name} by the range of returns is {shown(found)}."


def regret(
    context: Context, model: Model, rewards: Node, share: Node, policies: Node, values: Node,
    multiplier: Node, extremes: Node, span: Node,
) -> str:  # fmt: skip
    (first, second), factor = context.pair(rewards), multiplier.number()
    chances = [model.layout.policy(node) for node in policies.items(2)]
    gaps = (_gap(model, r, chances, node) for r, node in zip((first, second), values.items(2), strict=True))
    (loss, error), (drop, other_error) = gaps
    values.require(not error and not other_error, "they are not the values of the policies")
    policies.require(drop <= 0, f"the second is worse under {second.name}")
    multiplier.require(factor >= 0, "it is negative")
    one, two = model.mean(first), model.mean(second)
    most = _range(model, [x - factor * y for x, y in zip(one, two, strict=True)], extremes)
    policies.require(loss == most, f"they lose {shown(loss)}, but the bound on all losses is {shown(most)}")
    size = _range(model, one, span)
    share.require(share.number() == (found := loss / (size or 1)), f"the witness gives {shown(found)}")
    return (
        f"the worst-case regret under {first.name} of following {second.name} is {shown(found)}: a move to "
        f"a policy that is at least as good under {second.name} can lose {shown(loss)} and no more, of a "
        f"range of {shown(size)}."
    )

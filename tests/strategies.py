"""Random small models, as the plain data of a model file. They lean towards ties, trivial rewards,
terminal states and unreachable states."""

from fractions import Fraction

from hypothesis import strategies as st

SMALL = st.sampled_from([0, 0, 0, 1, 1, -1, 2, -3, Fraction(1, 2), Fraction(-2, 3)])
DISCOUNTS = st.sampled_from([Fraction(1, 2), Fraction(9, 10), Fraction(1, 3), 1 - Fraction(1, 10**30)])


@st.composite
def distributions(draw, names):
    weights = draw(st.dictionaries(st.sampled_from(names), st.integers(1, 3), min_size=1, max_size=3))
    return {name: Fraction(weight, sum(weights.values())) for name, weight in weights.items()}


@st.composite
def dynamics(draw, states=4, actions=3, terminal=True):
    """A model without rewards."""
    names = [f"s{k}" for k in range(draw(st.integers(1, states)))]
    counts = st.sampled_from([2, actions, 1, 2, *([0] if terminal else [])])
    transitions = {
        name: {f"a{k}": draw(distributions(names)) for k in range(draw(counts) or int(name == "s0"))}
        for name in names
    }
    initial = draw(st.just({"s0": Fraction(1)}) | distributions(names))
    return {"discount": draw(DISCOUNTS), "initial": initial, "transitions": transitions}


def tabulated(data, function):
    """The reward table of a function of (state, action, next state)."""
    states = data["transitions"]
    return {s: {a: {t: function(s, a, t) for t in states} for a in states[s]} for s in states if states[s]}


@st.composite
def rewards(draw, data):
    """A full table, which may be 0, or depend on the action alone."""
    kind = draw(st.sampled_from(["triple", "choice", "choice", "zero"]))
    if kind == "triple":
        return tabulated(data, lambda s, a, t: draw(SMALL))
    paid = {(s, a): draw(SMALL) * (kind != "zero") for s, row in data["transitions"].items() for a in row}
    return tabulated(data, lambda s, a, t: paid[s, a])


@st.composite
def relatives(draw, data, table):
    """A reward made from another by any of scaling, shaping, redistribution, a shift and a nudge."""
    states = data["transitions"]
    scale, shift = (
        draw(st.sampled_from([1, 1, 1, 2, Fraction(1, 3), -1, 0])),
        draw(st.sampled_from([0, 0, 0, 5])),
    )
    shaped, moved = draw(st.booleans()), draw(st.booleans())
    potential = {s: draw(SMALL) * (shaped and bool(states[s])) for s in states}
    noise = tabulated(data, lambda s, a, t: draw(SMALL) if moved else 0)
    choices = [(s, a) for s in states for a in states[s]]
    nudged, nudge = draw(st.sampled_from(choices)), draw(st.sampled_from([0, 0, -1, Fraction(-1, 10**60)]))

    def paid(s, a, t):
        centred = noise[s][a][t] - sum(p * noise[s][a][u] for u, p in states[s][a].items())
        shaping = data["discount"] * potential[t] - potential[s]
        return scale * table[s][a][t] + shaping + centred + shift + nudge * ((s, a) == nudged)

    return tabulated(data, paid)


@st.composite
def models(draw, states=4, actions=3, terminal=True):
    """A model with the rewards R1 and R2, which are often related."""
    data = draw(dynamics(states, actions, terminal))
    first = draw(rewards(data))
    return data | {"rewards": {"R1": first, "R2": draw(relatives(data, first) | rewards(data))}}


@st.composite
def shaped_models(draw, acyclic, states=5, deterministic=False):
    """A model with the reward R: acyclic, or else with one other successor for each choice."""
    names = [f"s{k}" for k in range(draw(st.integers(1, states)))]
    order = draw(st.just(names) | st.permutations(names))

    def row(name):
        ahead = order[order.index(name) :] if acyclic else [name, draw(st.sampled_from(names))]
        return draw(distributions([draw(st.sampled_from(ahead))] if deterministic else ahead))

    counts = st.sampled_from([2, 3, 1, 0])
    transitions = {s: {f"a{k}": row(s) for k in range(draw(counts) or int(s == "s0"))} for s in names}
    data = {"discount": draw(DISCOUNTS), "initial": {"s0": Fraction(1)}, "transitions": transitions}
    return data | {"rewards": {"R": draw(relatives(data, draw(rewards(data))))}}


@st.composite
def policies(draw, data):
    return {s: draw(distributions(list(row))) for s, row in data["transitions"].items() if row}

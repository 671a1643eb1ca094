"""Subspaces as dense bases over all triples, from the definitions."""

from fractions import Fraction

from hypothesis import strategies as st

from exactirl import load
from tests import strategies
from tests.brute import Brute, dot, echelon, linear_solve


def kernel(rows, width):
    rows = echelon(rows)
    pivots = [next(k for k, x in enumerate(row) if x) for row in rows]
    solved = dict(zip(pivots, rows, strict=True))
    return [
        [-solved[k][free] if k in solved else int(k == free) for k in range(width)]
        for free in range(width)
        if free not in solved
    ]


def meet(first, second, width):
    return echelon(kernel(kernel(first, width) + kernel(second, width), width))


def project(basis, vector):
    weights = linear_solve([[dot(x, y) for y in basis] for x in basis], [dot(x, vector) for x in basis])
    return [dot(weights, [x[k] for x in basis]) for k in range(len(vector))]


def one_state(actions):
    transitions = {"s": {f"a{k}": {"s": 1} for k in range(actions)}}
    return {"discount": Fraction(1, 2), "initial": {"s": 1}, "transitions": transitions}


def bandit(actions):
    return load(one_state(actions))


@st.composite
def two_models(draw):
    data = draw(strategies.models(states=3))
    rows = strategies.distributions(list(data["transitions"]))
    moved = {
        s: {a: draw(st.just(row) | rows) for a, row in acts.items()}
        for s, acts in data["transitions"].items()
    }
    return data, data | {
        "transitions": moved,
        "discount": draw(st.just(data["discount"]) | strategies.DISCOUNTS),
    }


class Dense(Brute):
    def of(self, function):
        return [Fraction(function(*triple)) for triple in self.triples]

    def flat(self, reward):
        return self.of(lambda *triple: str(reward(*triple)))

    def nested(self, vector):
        table = {}
        for (s, a, t), value in zip(self.triples, vector, strict=True):
            table.setdefault(s, {}).setdefault(a, {})[t] = value
        return table

    def rows(self, space):
        return [self.flat(reward) for reward in space.basis.values()]

    def units(self, wanted=lambda s, a, t: True):
        return [[int(x == y) for y in self.triples] for x in self.triples if wanted(*x)]

    def shapings(self, potentials):
        return [self.of(lambda s, a, t, p=p: self.gamma * p.get(t, 0) - p.get(s, 0)) for p in potentials]

    def space(self, name):
        live, tau, width = [s for s in self.states if self.tau[s]], self.tau, len(self.triples)
        match name:
            case "shaping":
                rows = self.shapings({s: 1} for s in live)
            case "centred-shaping":
                centred = kernel([[self.data["initial"].get(s, 0) for s in live]], len(live))
                rows = self.shapings(dict(zip(live, row, strict=True)) for row in centred)
            case "redistribution":
                means = [
                    self.of(lambda s, a, t, c=c: tau[s][a].get(t, 0) * ((s, a) == c)) for c in self.choices
                ]
                rows = kernel(means, width)
            case "shift":
                rows = [[1] * width]
            case "impossible":
                rows = self.units(lambda s, a, t: t not in tau[s][a])
            case "unreachable":
                rows = self.units(lambda s, a, t: t not in tau[s][a] or s not in self.reachable)
            case "trivial":
                rows = kernel(self.directions, width)
            case "all":
                rows = self.units()
            case "state-action":
                rows = [[x[:2] == c for x in self.triples] for c in self.choices]
            case "state":
                rows = [[x[0] == s for x in self.triples] for s in live]
            case "next-state":
                rows = [[x[2] == s for x in self.triples] for s in self.states]
            case "zero":
                rows = []
        return echelon(rows)

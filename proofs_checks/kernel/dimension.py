"""The dimension of the rewards X that meet some linear conditions, by ranks that need only be multiplied out.

The unknowns are the coordinates of X, and after them what each condition brings: a potential, and a scale.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from math import gcd
from typing import Any

from .models import Context, Model, Row, cleared
from .reading import Node

MOST_TRIPLES = 1_000_000
"""A condition on every triple is written out, so it has this limit."""

Equations = list[dict[int, int]]

CONDITIONS = {
    "zero": "are 0",
    "impossible": "are 0 on every possible transition",
    "redistribution": "are an S′-redistribution",
    "shaping": "are a shaping plus an S′-redistribution",
    "trivial": "tie all policies",
    "no-return": "give every policy the return 0",
    "multiple": "are a multiple of {} plus a reward that ties all policies",
    "optimal": "tie the optimal actions of {} in every state",
    "optimal-reachable": "tie the optimal actions of {} in every reachable state",
}


class Question:
    """The `systems` whose ranks give the dimension, and the rewards that they describe in `words`."""

    def __init__(self, context: Context, within: Node, conditions: Node) -> None:
        self.context, self.within, layout = context, within, context.layout
        states, size = len(layout.states), len(layout.owner)
        place = {state: k for k, state in enumerate(layout.live)}
        self.at: Callable[[int, int], Any]
        if by_features := isinstance(within.value, list):
            features = [name.among(context.rewards) for name in within.items()]
            self.size, self.at = len(features), lambda c, t: {k: f.at(c, t) for k, f in enumerate(features)}
            space = f"combinations of {', '.join(feature.name for feature in features) or 'nothing'}"
        else:
            space, self.size, self.at = within.among({
                "all": ("rewards R(s, a, s′)", size * states, lambda c, t: {c * states + t: 1}),
                "state-action": ("rewards R(s, a)", size, lambda c, t: {c: 1}),
                "state": ("rewards R(s)", len(place), lambda c, t: {place[layout.owner[c]]: 1}),
                "next-state": ("rewards R(s′)", states, lambda c, t: {t: 1}),
            })  # fmt: skip
        self.words, self.scaled, rows = f"the {space} that", False, []
        for k, node in enumerate(conditions.items() or conditions.refuse("there is none")):
            self.words += ", and" * (k > 0)
            rows += [cleared(row)[1] for row in self._equations(node, self.size + k * (states + 1))]
        # The dimension is what the rank gains when X = 0 is added to the equations.
        extra = [{j: x for j, x in row.items() if j >= self.size} for row in rows]
        if by_features:
            self.known, self.systems = 0, [rows, rows + [cleared(row)[1] for row in self._zero()]]
        elif self.scaled:
            self.known, self.systems = self.size, [rows, extra]
        else:  # the columns of M are independent
            self.known, self.systems = self.size + len({j for row in extra for j in row}), [rows]

    def _zero(self) -> Iterator[Row]:
        size, states = len(self.context.layout.owner), len(self.context.layout.states)
        if size * states * max(len(self.at(0, 0)), 1) > MOST_TRIPLES:
            self.within.refuse(f"a condition on every triple may have at most {MOST_TRIPLES:,} terms")
        return (self.at(c, t) for c, t in product(range(size), range(states)))

    def _equations(self, node: Node, offset: int) -> Iterator[Row]:
        """Yield one condition's equations. Φ(s) is the unknown `offset` + s, and the scale comes after."""
        context = self.context
        name, kind, *reward = node.fields("model", "is", *node.entries().keys() & {"reward"})
        model, words, what = name.among(context.models), kind.among(CONDITIONS), kind.text()
        if bool(reward) != ("{}" in words):
            node.refuse(f"this condition takes {'no' if reward else 'a'} reward")
        paid = [each.among(context.rewards) for each in reward]
        self.words += f" {words.format(*(each.name for each in paid))} in {model.name}"
        if what == "zero":
            yield from self._zero()
        elif what == "impossible":
            yield from (self.at(c, t) for c in model.every for t in model.transitions[c])
        elif what == "redistribution":
            yield from (self._mean(model, c) for c in model.every)
        else:
            choices = model.every if what in ("shaping", "optimal") else model.reachable
            if what.startswith("optimal"):
                choices = sorted(context.optimal_choices(model, *reward).intersection(choices))
            mean = model.mean(*paid) if what == "multiple" else None
            self.scaled |= mean is not None
            for choice in choices:
                scale, row = model.shaping[choice]
                terms: Row = {offset + state: Fraction(x, scale) for state, x in row.items()}
                multiple = {offset + len(model.layout.states): mean[choice]} if mean else {}
                yield self._mean(model, choice) | terms | multiple
            if what == "no-return":
                yield {offset + s: p for s, p in model.initial.items() if model.layout.choices[s]}

    def _mean(self, model: Model, choice: int) -> Row:
        row: Row = defaultdict(int)
        for state, chance in model.transitions[choice].items():
            for j, x in self.at(choice, state).items():
                row[j] += chance * x
        return dict(row)


def _rank(rows: Equations, node: Node) -> int:
    """Return the rank: triangular `steps` bound it from below, and independent `solutions` from above."""
    given, steps, solutions = node.fields("modulus", "steps", "solutions")
    given.require((modulus := given.index()) > 1, "it is less than 2")
    known, pivots = list(rows), set[int]()
    for step in steps.items():
        pivot, terms = step.items(2)
        total: dict[int, int] = defaultdict(int)
        for which, factor in (term.items(2) for term in terms.items()):
            times = factor.index()
            for j, x in known[which.index(len(known))].items():
                total[j] += times * x
        known.append(row := {j: x % modulus for j, x in total.items() if x % modulus})
        step.require(gcd(row.get(pivot.index(), 0), modulus) == 1, "its pivot is not a unit")
        step.require(pivots.isdisjoint(row), "it is not 0 at an earlier pivot")
        pivots.add(pivot.index())
    columns: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for i, row in enumerate(rows):
        for j, x in row.items():
            columns[j].append((i, x))
    pairs = ([term.items(2) for term in solution.items()] for solution in solutions.items())
    vectors = [cleared({j.index(): x.number() for j, x in terms})[1] for terms in pairs]
    uses = Counter(j for vector in vectors for j in vector)
    solutions.require(uses.keys() <= columns.keys(), "they use an unknown that is in no equation")
    for solution, vector in zip(solutions.items(), vectors, strict=True):
        solution.require(any(uses[j] == 1 for j in vector), "it has no unknown of its own")
        image: dict[int, int] = defaultdict(int)
        for j, value in vector.items():
            for i, x in columns.get(j, ()):
                image[i] += x * value
        solution.require(not any(image.values()), "it does not solve the equations")
    node.require(len(pivots) + len(vectors) == len(columns), "the two bounds on the rank do not meet")
    return len(pivots)


def dimension(context: Context, within: Node, conditions: Node, dimension: Node, ranks: Node) -> str:
    question = Question(context, within, conditions)
    plain, *at_zero = map(_rank, question.systems, ranks.items(len(question.systems)), strict=True)
    found = question.known + sum(at_zero) - plain
    dimension.require(dimension.index() == found, f"the witness gives {found}")
    return f"The dimension is {found:,} for {question.words}."

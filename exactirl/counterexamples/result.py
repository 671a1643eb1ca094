"""A counterexample is data: environments, rewards, and facts about them, checked when it is made."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.symbolic.functions import unrecorded
from exactirl.algebra.vectors import Vector
from exactirl.ambiguity.casewise import Casewise
from exactirl.ambiguity.settings import Setting
from exactirl.counterexamples.facts import Fact, letter, named
from exactirl.derivations.conditions import typeset
from exactirl.derivations.derivation import Derivation, Step
from exactirl.derivations.document import Block, Bullets, Document, Heading, Paragraph, Part, Table, row_limit
from exactirl.derivations.result import Result, exact
from exactirl.derivations.terms import sym
from exactirl.derivations.writers.base import plain
from exactirl.errors import CheckFailed, InputError, LimitError, UnknownName
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from exactirl.mdp.symbolic.by_cases import short_point

MOST_ZEROS = 100_000
"""Past this many triples, a table in JSON leaves out its zeros unless all rows are asked for."""

MOST_ENTRIES = 20_000_000

SMALL = 16
"""A summary shows an environment that has no more transitions than this."""


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample(Result):
    """Some `rewards` in some `environments`, and the `facts` that lead to the `conclusion`.

    With no rewards there is no counterexample, and the facts say why. `construction` introduces the rewards,
    as sentences, tables and rewards. With parameters, answers with the same `recipe` share one formula.
    """

    title: str
    reference: str
    environments: Mapping[str, Model]
    facts: Sequence[Fact]
    conclusion: Part
    rewards: Mapping[str, Reward] = field(default_factory=dict)
    construction: Sequence[Part | Reward | Table] = ()
    recipe: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for fact in self.facts:
            # The construction has already recorded where its facts hold.
            with unrecorded():
                if not fact.holds():
                    raise CheckFailed(f"the counterexample fails its check: {plain(fact.sentence())}")

    @property
    def exists(self) -> bool:
        return bool(self.rewards)

    def __bool__(self) -> bool:
        return self.exists

    def __repr__(self) -> str:
        return f"<Counterexample: {self.title}; {self.headline}>"

    @property
    def first(self) -> Reward | None:
        return self.rewards.get("first")

    @property
    def second(self) -> Reward | None:
        return self.rewards.get("second")

    @property
    def verdict(self) -> dict[str, Any]:
        return {"exists": self.exists, "recipe": self.recipe}

    @property
    def headline(self) -> str:
        return self.recipe or ("there is one" if self.exists else "there is none")

    def model(self, role: str | None = None) -> Model:
        """Return an environment, by default the first, with the rewards added: ready for `save`."""
        if not self.exists:
            raise InputError("there is no counterexample, so there is nothing to save")
        if (role := role or next(iter(self.environments))) not in self.environments:
            raise UnknownName("environment", role, self.environments)
        return replace(self.environments[role], rewards={}, policies={}).with_rewards(self.rewards)

    @property
    def conditions(self) -> list[str]:
        """Where the parameters must lie."""
        parameters = next(iter(self.environments.values())).parameters
        return parameters.statements() if parameters else []

    def to_json(self) -> dict[str, Any]:
        tables = {"first": None, "second": None} | {name: full_table(r) for name, r in self.rewards.items()}
        return {
            "exists": self.exists,
            "reference": self.reference,
            "conclusion": plain(self.conclusion),
            **tables,
            **self.details,
            "facts": [fact.to_json() for fact in self.facts],
            "conditions": self.conditions,
        }

    def _stage(self, most: float) -> Iterator[Block]:
        """Describe the environments, with their transitions if there are at most `most`."""
        models, lone = self.environments, len(self.environments) == 1
        for role, model in models.items():
            [start, *more] = np.flatnonzero(model.initial.nonzero())
            starts = f"one of {len(more) + 1:,} states" if more else named(model.states[start])
            name = "The environment" if lone else f"The {role} environment"
            yield Paragraph(f"{name} has the discount ", model.gamma, f", and starts in {starts}.")
        yield from map(Paragraph, dict.fromkeys(note for model in models.values() for note in model.notes))
        first, *others = (model.transitions for model in models.values())
        columns = {f"τ ({role})": model.transitions for role, model in models.items()}
        columns = {"τ": first} if all(other == first for other in others) else columns
        places, layout = possible(*columns.values()), next(iter(models.values())).layout
        if len(places.columns) <= most:
            chances = [matrix.lookup(places.rows, places.columns) for matrix in columns.values()]
            rows = (
                [*layout.label(choice), layout.states[state], *(column[k] for column in chances)]
                for k, (choice, state) in enumerate(zip(places.rows, places.columns, strict=True))
            )
            yield Table(["state", "action", "next state", *columns], rows, total=len(places.columns))

    def _rewards(self) -> Iterator[Block]:
        for item in self.construction:
            if isinstance(item, Reward):
                [block] = item.summary().blocks
                plainly = isinstance(block, Table) and _is_disjoint(item)
                yield (
                    Table(block.header, block.rows, "The entries that are not 0", block.total)
                    if plainly
                    else block
                )
            else:
                yield item if isinstance(item, Table) else Paragraph(item)

    def blocks(self) -> list[Block]:
        """Return the summary without its title and its conditions."""
        return [
            Paragraph(self.conclusion),
            *self._stage(SMALL),
            *self._rewards(),
            Paragraph("Checked exactly:"),
            Bullets(fact.sentence() for fact in self.facts),
        ]

    def summary(self) -> Document:
        return Document(f"{self.title} ({self.reference})", [_where(self.conditions), *self.blocks()])

    def derivation(self, conditions: Sequence[str]) -> Derivation:
        """Return the derivation, stated under these conditions on the parameters."""
        proof = Derivation(f"{self.title} ({self.reference})")
        proof.add(_where(conditions), *self._stage(row_limit() or np.inf), *self._rewards())
        for fact in self.facts:
            fact.derive(proof)
        proof.section("Conclusion")
        proof.say(self.conclusion)
        return Derivation(proof.title, map(_italic, proof.items))

    def explain(self) -> Derivation:
        return self.derivation(self.conditions)


class Family(Casewise):
    """One formula that is a counterexample under `conditions`; the `special` cases are solved afresh.

    It has the attributes of the generic `Counterexample`.
    """

    def __bool__(self) -> bool:
        return bool(self.generic.answer)

    def __repr__(self) -> str:
        return f"{self.generic.answer!r} where {' and '.join(self.conditions)}"

    def _elsewhere(self) -> list[Block]:
        rows = [
            (
                typeset(self._own(case, short_point)),
                ("another: " * case.answer.exists, case.answer.headline),
            )
            for case in self.special
        ]
        return [
            Table(["where", "counterexample"], rows, "Other values of the parameters") if rows else None,
            None if self.complete else self.domain(),
        ]

    def summary(self) -> Document:
        answer = self.generic.answer
        with self._guided():
            blocks = [_where(self.conditions), *answer.blocks(), *self._elsewhere()]
        return Document(f"{answer.title} ({answer.reference})", blocks)

    def explain(self) -> Derivation:
        with self._guided():
            proof = self.generic.answer.derivation(self.conditions)
        proof.add(*self._elsewhere())
        return proof


def _italic(item: Any) -> Any:
    """Set R₁ in running text as it is set in formulas."""
    if isinstance(item, Step):
        return replace(item, reason=_italic(item.reason))
    if isinstance(item, Paragraph | Heading):
        return type(item)(*_italic(item.parts))
    if isinstance(item, str):
        pieces = re.split("R([₀₁₂])", item)
        return tuple(sym("R", sub="₀₁₂".index(text)) if k % 2 else text for k, text in enumerate(pieces))
    return tuple(map(_italic, item)) if isinstance(item, tuple) else item


def _where(conditions: Sequence[str]) -> Paragraph | None:
    return Paragraph("Suppose that ", typeset(conditions), ".") if conditions else None


def _is_disjoint(reward: Reward) -> bool:
    """Tell whether no two rows of a reward's table add."""
    return reward.on_arrival.is_zero() and reward.on_choice[reward.on_triple.rows].is_zero()


def listing(rewards: Mapping[str, Reward]) -> list[Part | Reward]:
    """Introduce rewards one by one."""
    return [
        item for name, reward in rewards.items() for item in (f"Let {letter(name)} be as follows.", reward)
    ]


def on_the_domain(build: Callable[..., Counterexample], *models: Model) -> Counterexample | Family:
    """Return `build(*models)`; if their dynamics have parameters, for each case of the domain."""
    setting = Setting(models, (), models[0].policy("uniform"))
    answer = setting.answer(lambda case: build(*case.models))
    return (
        Family(answer.parameters, answer.cases, answer.complete) if isinstance(answer, Casewise) else answer
    )


def possible(*matrices: Matrix) -> Matrix:
    """Return a matrix with an entry wherever any of these has one."""
    rows, columns = (np.concatenate([getattr(m, part) for m in matrices]) for part in ("rows", "columns"))
    return Matrix.at(rows, columns, Vector.full(len(rows), 1), matrices[0].shape)


def _require_few_entries(reward: Reward) -> None:
    """A payment for an action, or for an arrival, fills a whole row or column of the table."""
    layout, rows = reward.layout, int(reward.on_choice.nonzero().sum())
    columns = len(layout.states) if row_limit() is None else int(reward.on_arrival.nonzero().sum())
    if (entries := rows * len(layout.states) + (layout.size - rows) * columns) > MOST_ENTRIES:
        raise LimitError(
            f"a reward's table in JSON would have {entries:,} entries, past the limit of {MOST_ENTRIES:,}; "
            "--save writes the rewards in short"
        )


def full_table(reward: Reward) -> dict[str, dict[str, dict[str, str]]]:
    """Return state → action → next state → reward, with no shorthand."""
    layout, triples = reward.layout, reward.on_triple
    zeros = row_limit() is None or layout.size * len(layout.states) <= MOST_ZEROS
    paid = reward.at(triples.rows, triples.columns).mapped(exact)
    _require_few_entries(reward)
    bases: dict[str, dict[str, str]] = {}
    table: dict[str, dict[str, dict[str, str]]] = {}
    for choice, ((state, action), base) in enumerate(
        zip(layout.labels(), reward.on_choice.mapped(exact), strict=True)
    ):
        if base not in bases:
            row = reward.on_arrival + Vector.full(len(layout.states), reward.on_choice[choice])
            entries = zip(layout.states, row.mapped(exact), strict=True)
            bases[base] = {name: value for name, value in entries if zeros or value != "0"}
        places = range(triples.starts[choice], triples.starts[choice + 1])
        table.setdefault(state, {})[action] = bases[base] | {
            layout.states[triples.columns[k]]: paid[k] for k in places
        }
    return table

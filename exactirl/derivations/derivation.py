"""A derivation: steps, each with its reason and the result that it rests on.

>>> from exactirl.derivations.statements import worked
>>> from exactirl.derivations.terms import sym
>>> proof = Derivation("Doubling")
>>> proof.step("Put in x.", worked(2 * sym("x", value=3)), reference="arithmetic")
>>> print(proof)
Doubling
========
<BLANKLINE>
1. Put in x. [arithmetic]
     2x = 2·3 = 6
<BLANKLINE>
2 relations between numbers were checked exactly.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from exactirl.derivations.document import (
    Block,
    Document,
    Fold,
    Formula,
    Heading,
    Numbered,
    Paragraph,
    Part,
    Table,
    row_limit,
)
from exactirl.derivations.result import Displayed
from exactirl.derivations.statements import Chain
from exactirl.derivations.terms import Term


def few[Item](items: Sequence[Item]) -> Sequence[Item]:
    """Return the cases to write out: all of a short list, and the first of a long one."""
    limit = row_limit()
    return items if limit is None or len(items) <= max(limit * 3 // 10, 1) else items[: max(limit // 10, 1)]


@dataclass(frozen=True)
class Step:
    """What is stated (terms and blocks), why it holds, and the number of the result that says so."""

    statement: Any
    reason: Part
    reference: str = ""

    @property
    def statements(self) -> tuple[Any, ...]:
        """The terms and blocks, one by one."""
        return self.statement if isinstance(self.statement, tuple) else (self.statement,)


class Derivation(Displayed):
    """Steps under a title, built in order. As a block of a document it is a fold."""

    def __init__(self, title: Part, items: Iterable[Step | Block] = ()) -> None:
        self.title = title
        self.items = list(items)

    def section(self, *title: Part) -> None:
        """Start a section."""
        self.add(Heading(*title))

    def say(self, *parts: Part) -> None:
        """Add a paragraph that is no step."""
        self.add(Paragraph(*parts))

    def add(self, *blocks: Step | Block) -> None:
        """Add blocks. Another derivation is nested, with its own numbering."""
        self.items += blocks

    def extend(self, other: Derivation) -> None:
        """Go on with the steps of another derivation."""
        self.add(*other.items)

    def step(self, reason: Part, *statements: Term | Block, reference: str = "") -> None:
        """Add a step that states formulas, tables or other blocks."""
        self.add(Step(statements, reason, reference))

    def each[Item](
        self,
        reason: Part,
        cases: Sequence[Item],
        statement: Callable[[Item], Any],
        *before: Term | Block,
        noun: str = "cases",
        reference: str = "",
    ) -> None:
        """Add a step with a statement, or a list of them, for each case; of many cases, only the first.

        The cases left out are counted, and are not checked here. `before` comes first: the general rule.
        """
        shown = few(cases)
        made = [statement(case) for case in shown]
        lines = [line for one in made for line in (one if isinstance(one, list) else [one])]
        if more := len(cases) - len(shown):
            lines.append(Paragraph(f"… and likewise for the other {more:,} {noun} (--all shows them)."))
        self.step(reason, *before, *lines, reference=reference)

    @property
    def steps(self) -> list[Step]:
        """The steps in order, those of nested derivations among them."""
        return [
            step
            for item in self.items
            for step in (item.steps if isinstance(item, Derivation) else [item])
            if isinstance(step, Step)
        ]

    @property
    def checks(self) -> int:
        """How many equalities and inequalities in the steps were checked."""
        stated = (statement for step in self.steps for statement in step.statements)
        return sum(statement.checks for statement in stated if isinstance(statement, Chain | Derivation))

    def _blocks(self) -> Iterator[Block]:
        def displayed(item: Any) -> Block:
            if isinstance(item, Table) and item.left_out:  # what cannot be shown whole is only a sample
                return Table(item.header, item.rows[:10], item.caption, item.total)
            return Formula(item) if isinstance(item, Term) else item

        numbers = count(1)
        for item in self.items:
            if isinstance(item, Step):
                yield Numbered(next(numbers), item.reason, item.reference, map(displayed, item.statements))
            else:
                yield displayed(item)

    def as_block(self) -> Fold:
        """Return the derivation as a part of a larger document."""
        return Fold(self.title, self._blocks())

    def summary(self) -> Document:
        """Return the derivation as a document."""
        checks = self.checks
        terms = (str(term) for step in self.steps for term in step.statements if isinstance(term, Term))
        cut = " Digits that end in … stand for a long fraction." * any(
            re.search(r"\d…", term) for term in terms
        )
        counted = (
            "1 relation between numbers was" if checks == 1 else f"{checks:,} relations between numbers were"
        )
        return Document(
            self.title, [*self._blocks(), Paragraph(f"{counted} checked exactly.", cut) if checks else None]
        )

    def render(self, format: str = "text") -> str:
        """Write the derivation as "text", "markdown", "latex", "latex-fragment" or "html"."""
        return self.summary().render(format)

    def __repr__(self) -> str:
        return str(self)

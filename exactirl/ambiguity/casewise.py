"""An answer about ambiguity that depends on parameters: the generic one, and the cases where it changes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import fmpq

from exactirl.algebra.symbolic.cases import Case
from exactirl.algebra.symbolic.conditions import recording
from exactirl.derivations.conditions import typeset
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Table
from exactirl.derivations.result import Result
from exactirl.mdp.symbolic.by_cases import ByCases, short_point


@dataclass(frozen=True, eq=False, repr=False)
class Casewise(ByCases, Result):
    """Has the attributes of the `generic` case's answer, which holds under `conditions`.

    `special` are the cases with another answer. Answers have a `verdict` to compare and a `headline` to show.
    """

    @cached_property
    def generic(self) -> Case:
        return min(self.cases, key=lambda case: len(case.fixed) + case.is_point)

    @cached_property
    def special(self) -> list[Case]:
        return [case for case in self.cases if case.answer.verdict != self.generic.answer.verdict]

    @property
    def conditions(self) -> list[str]:
        """Conditions that are enough for the generic answer."""
        if not self.complete:
            return [*self.parameters.statements(), *self.generic.statements()]
        if len(self.parameters) == 1 and not all(case.is_point for case in self.special):
            return self.generic.statements()
        conditions, pending = self.parameters.statements(), list(map(self._own, self.special))
        # One equation often holds in several special cases, and ruling it out is enough.
        while equations := Counter(each for case in pending for each in case if " = " in each):
            [(equation, _)] = equations.most_common(1)
            conditions.append(equation.replace(" = ", " != "))
            pending = [case for case in pending if equation not in case]
        return [*conditions, *(f"not ({' and '.join(case)})" for case in pending)]

    def _own(self, case: Case, write: Any = str) -> list[str]:
        """Describe a case, without repeating the domain."""
        return [each for each in case.statements(write) if each not in self.parameters.statements()]

    def _guided(self) -> Any:
        return recording({name: x for name, x in self.generic.point.items() if isinstance(x, fmpq)})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("generic", "cases"):
            raise AttributeError(name)
        with self._guided():
            return getattr(self.generic.answer, name)

    def __contains__(self, reward: Any) -> bool:
        with self._guided():
            return reward in self.generic.answer

    @property
    def exit_status(self) -> int:
        return max(case.answer.exit_status for case in self.cases)

    def to_json(self) -> dict[str, Any]:
        with self._guided():
            answer = self.generic.answer.to_json()
        return answer | self.cases_json(lambda case: case.answer.verdict)

    def summary(self) -> Document:
        with self._guided():
            document = self.generic.answer.summary()
        rows = [
            (typeset(self._own(case, short_point), " and "), case.answer.headline) for case in self.special
        ]
        return Document(
            document.title,
            [
                Paragraph("Where ", typeset(self.conditions, " and "), ":"),
                *document.blocks,
                Table(["where", "answer"], rows, "Special values") if rows else None,
                None if self.complete else self.domain(),
            ],
        )

    def explain(self) -> Derivation:
        proof = Derivation("Case by case")
        proof.add(self.domain())
        proof.say("A rank can drop only where a pivot vanishes, so each such value was solved afresh.")
        shown = ByCases(self.parameters, [self.generic, *self.special], self.complete)
        shown.explain_each(proof, lambda case: proof.add(case.answer.explain()))
        return proof

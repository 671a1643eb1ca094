"""What every answer has in common: one object, of which text, JSON and notebook display are views."""

from abc import ABC, abstractmethod
from typing import Any
lazy from pickle import loads

from exactirl.derivations.document import Document
from exactirl.derivations.numerals import exact, exact_and_decimal
lazy from exactirl.derivations.derivation import Derivation
lazy from exactirl.derivations.pickling import pickled

__all__ = ["Displayed", "Result", "exact", "exact_and_decimal"]


class Displayed(ABC):
    """Something that prints, and shows in a notebook, as its summary."""

    __slots__ = ()

    @abstractmethod
    def summary(self) -> Document:
        """Return what a person wants to see."""

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _repr_markdown_(self) -> str:
        return self.summary()._repr_markdown_()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


class Result(Displayed):
    """The answer to one question: the verdict, its witness, and on demand its derivation."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return loads, (pickled(self),)

    @property
    def exit_status(self) -> int:
        """The command's exit status: 0 for an answer, whether yes or no."""
        return 0

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return the answer whole, with exact numbers as strings."""

    @abstractmethod
    def explain(self) -> Derivation:
        """Return the steps that lead to the answer, each checked exactly."""

"""Have the kernel check a certificate, and confirm that it is about the user's model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flint import fmpq

from exactirl import progress
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Bullets, Document, Paragraph
from exactirl.derivations.result import Result
from exactirl.errors import CheckFailed, InputError, quoted
from exactirl.formats.certificates.draft import needs_numbers
from exactirl.mdp.layout import Layout
from exactirl.mdp.model import Model
from exactirl.mdp.reward import Reward
from proofs_checks import kernel
from proofs_checks.kernel import models as certified

_CONSTRUCTED = ("first", "second", "generic")
"""The names of the rewards that a counterexample or a generic class brings along."""


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Result):
    """Whether a certificate is valid. If so, `statements` say what it shows; if not, `reason` says why.

    `confirmed` says how its models and rewards match the user's, if those were given. Just after `certify`,
    `omitted` has the parts of the answer that the certificate leaves out.
    """

    reason: str | None = None
    models: tuple[str, ...] = ()
    statements: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        return self.reason is None

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        return "<Verification: valid>" if self.valid else f"<Verification: not valid; {self.reason}>"

    @property
    def exit_status(self) -> int:
        return 0 if self.valid else 1

    def to_json(self) -> dict[str, Any]:
        keys = ("models", "statements", "confirmed") if self.valid else ("reason",)
        return {"valid": self.valid} | {key: getattr(self, key) for key in keys}

    def _blocks(self) -> list[Block]:
        if not self.valid:
            return [Paragraph(f"NOT VALID. {self.reason}")]
        unconfirmed = (
            "The model and rewards are as the file states them; --model confirms that they are yours."
        )
        said = ["Valid.", *self.models, *self.statements, " ".join(self.confirmed) or unconfirmed]
        return [block for text in said for block in _statement(text)]

    def summary(self) -> Document:
        return Document("", self._blocks())

    def explain(self) -> Derivation:
        proof = Derivation("What the certificate shows")
        proof.add(*self._blocks())
        return proof


def _statement(text: str) -> list[Block]:
    sentence, *rows = text.split("\n  ")
    return [Paragraph(sentence), Bullets(rows) if rows else None]


def _vector(numbers: Iterable[Any]) -> Vector:
    return Vector.of(fmpq(x.numerator, x.denominator) for x in numbers)


def _matrix(layout: Layout, rows: Iterable[certified.Row]) -> Matrix:
    table = ({j: fmpq(x.numerator, x.denominator) for j, x in row.items()} for row in rows)
    return Matrix.of(table, len(layout.states))


def _by_state(layout: Layout, row: certified.Row) -> Vector:
    return _vector(row.get(state, 0) for state in range(len(layout.states)))


def _difference(stated: certified.Model, model: Model) -> str | None:
    layout = model.layout
    if fmpq(stated.discount.numerator, stated.discount.denominator) != model.gamma:
        return "the discount differs"
    if _by_state(layout, stated.initial) != model.initial:
        return "the initial distribution differs"
    if len(rows := (_matrix(layout, stated.transitions) - model.transitions).rows):
        return "the transitions of {1} in {0} differ".format(*map(quoted, layout.label(rows[0])))
    return None


def _confirm(context: certified.Context, given: Sequence[Model]) -> Iterator[str]:
    """Find each model and reward of a certificate among the given ones, or raise `CheckFailed`."""
    layout = Layout(tuple(context.layout.states), tuple(map(tuple, context.layout.choices)))
    for model in given:
        try:
            layout.require_same(model.layout, "the certificate", "your model")
        except InputError as error:
            raise CheckFailed(str(error)) from None
    for stated in context.models.values():
        if all(differences := [_difference(stated, model) for model in given]):
            hint = " (repeat --model, or use --discounts)" * (len(given) < len(context.models))
            raise CheckFailed(
                f"{stated.name} is not {'among ' * (len(given) > 1)}yours: {differences[0]}{hint}"
            )
        number = f" (number {differences.index(None) + 1})" * (len(given) > 1)
        yield f"The model {stated.name} is yours{number}."
    known = [named for model in given for named in model.rewards.items()]
    for name, paid in context.rewards.items():
        parts = _vector(paid.on_choice), _by_state(layout, paid.on_arrival), _matrix(layout, paid.on_triple)
        yield f"The reward {paid.name} {_whose(name, Reward(layout, *parts), known)}."


def _whose(name: str, reward: Reward, known: list[tuple[str, Reward]]) -> str:
    """Match a reward by name. Only a few fixed names are exempt, so none can pose as one of the user's."""
    if namesakes := [mine for other, mine in known if other == name]:
        if reward not in namesakes:
            raise CheckFailed(f"the reward {quoted(name)} differs from yours")
        return "is yours"
    if (role := name.rstrip("′")) in _CONSTRUCTED:
        return "is not one of yours: the certificate brings it"
    if role == "true" and (same := [other for other, mine in known if mine == reward]):
        return f"is your {same[0]!r}"
    raise CheckFailed(f"the reward {quoted(name)} is none of yours")


def checked(path: Path, given: Sequence[Model] = ()) -> Verification:
    """Do as `verify` does, but let the kernel's `Malformed` through."""
    progress.report("checking the certificate")
    try:
        context, statements = kernel.verify(kernel.read(path))
        confirmed = tuple(_confirm(context, given)) if given else ()
    except kernel.Rejected as error:
        return Verification(str(error))
    except CheckFailed as error:
        return Verification(f"Its facts hold, but it is not about your model: {error}.")
    return Verification(None, tuple(map(str, context.models.values())), tuple(statements), confirmed)


def verify(path: str | os.PathLike[str], model: Model | list[Model] | None = None) -> Verification:
    """Re-check a certificate. With a `model`, or several, it is valid only if it is about those.

    Each of its models must then be one of those, with states and actions in the same order, and each of its
    rewards must equal the given one of that name on every triple. Counterexamples and generic classes bring
    their own `first`, `second` and `generic`, and a counterexample's `true` must equal some given reward.

    A false certificate gives a result that is not `valid`. A file that is none raises `InputError`.
    """
    given: list[Any] = [] if model is None else list(model) if isinstance(model, list | tuple) else [model]
    if not all(isinstance(each, Model) for each in given):
        raise InputError("expected a model, as `exactirl.load` returns it, or a list of them")
    if not all(each.process.rational and each.initial.rational for each in given):
        raise needs_numbers()
    try:
        return checked(Path(path), given)
    except kernel.Malformed as error:
        raise InputError(f"{path}: {error}") from None

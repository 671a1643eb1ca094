"""One run of one check: what the check is given, what it reports, and the verdict that follows."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from typing import Any, NamedTuple

from flint import fmpq_mat, fmpz_mat

from exactirl.algebra.numbers.deferred import shown
from exactirl.errors import CheckFailed, LimitError, Undecided
from proofs_checks.claims.claim import CONSEQUENCE, INSTANCES, Claim, Evidence
from proofs_checks.claims.tools.packed import Named, Packed


class Verdict(StrEnum):
    HOLDS = "holds"
    NEEDS_HYPOTHESIS = "needs-hypothesis"
    ERRATUM = "erratum"
    NOT_APPLICABLE = "not-applicable"
    FAILED = "failed"


class Shown(NamedTuple):
    """A sentence of a check's argument, with the values that it speaks of."""

    text: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    """What a check found.

    `scope` says what was covered, and `legend` how to read the values. `counterexamples` refute the printed
    statement. `failure` is a case that breaks the statement which was meant to hold. `undecided` means that
    the model is past the check's limits.
    """

    claim: Claim
    verdict: Verdict
    evidence: Evidence
    cases: int
    scope: str
    legend: str
    reason: str
    shown: tuple[Shown, ...]
    counterexamples: tuple[Shown, ...]
    failure: Shown | None
    undecided: bool

    @property
    def id(self) -> str:
        return self.claim.id


class _Stop(Exception):
    """Ends a check early, with its verdict and the reason."""


class Run:
    """The argument of every check. It counts cases and keeps witnesses; the check names no verdict."""

    def __init__(
        self, claim: Claim, *, model: Any = None, thorough: bool = False, seed: int = 0, false: bool = False
    ) -> None:
        self.claim = claim
        self.model = model if claim.on_model else None
        self.thorough = thorough
        self.false = false
        # Seeded per claim, so that a finding does not depend on what else is checked, or in what order.
        self.random = Random(f"{seed} {claim.id}")
        self.evidence = claim.evidence if self.model is None or claim.evidence is CONSEQUENCE else INSTANCES
        self.scope = "" if self.model is None else "your model"
        self.legend = ""
        self._cases = 0
        self._vacuous = ""
        self._shown: list[Shown] = []
        self._last: tuple[str, Mapping[str, Any]] | None = None
        self._counterexamples: dict[str, Shown] = {}
        self._failure: Shown | None = None

    def size[T](self, default: T, thorough: T) -> T:
        """Choose by the size level."""
        return thorough if self.thorough else default

    def vary[T](self, true: T, false: T) -> T:
        """Choose between the claim and its deliberately false variant."""
        return false if self.false else true

    def expect(self, holds: object, what: str = "", /, **witness: Any) -> None:
        """Count a case that meets the hypothesis. If the conclusion does not hold, the check fails."""
        self._cases += 1
        if not holds:
            self._failure = _shown(what, witness)
            raise _Stop(Verdict.FAILED, f"not so: {what}" if what else "a case breaks the statement")
        if witness:
            self._last = what, witness

    def printed(self, holds: object, what: str = "", /, **witness: Any) -> None:
        """Test a case of a statement as the paper prints it. For each `what`, the first to fail is kept."""
        if not holds and what not in self._counterexamples:
            self._counterexamples[what] = _shown(what, witness)

    def show(self, text: str, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Add a sentence and its numbers to the derivation."""
        self._shown.append(_shown(text, {**(values or {}), **more}))

    def require(self, met: object, hypothesis: str) -> None:
        """Stop unless the user's model meets a hypothesis."""
        if not met:
            raise _Stop(Verdict.NOT_APPLICABLE, f"the model misses a hypothesis: {hypothesis}")

    def vacuous(self, shown: object, why: str) -> None:
        """Excuse the lack of cases, if the check has shown that none can exist."""
        if shown:
            self._vacuous = f"vacuous: {why}"

    def finding(self) -> Finding:
        """Run the check."""
        assert self.claim.check is not None
        undecided = False
        try:
            self.claim.check(self)
            verdict, reason = self._verdict()
        except _Stop as stop:
            verdict, reason = stop.args
        except CheckFailed as error:
            verdict, reason = Verdict.FAILED, str(error)
        except (Undecided, LimitError) as error:
            verdict, reason, undecided = Verdict.NOT_APPLICABLE, f"undecided: {error}", True
        if verdict is Verdict.NOT_APPLICABLE and self.model is None:
            verdict, undecided = Verdict.FAILED, False
        if self._last and not (self._shown or self._counterexamples or self._failure):
            what, witness = self._last
            self.show(f"The last case checked{': ' * bool(what)}{what}.", witness)
        return Finding(
            self.claim,
            verdict,
            self.evidence,
            self._cases,
            self.scope,
            self.legend,
            reason,
            tuple(self._shown),
            tuple(self._counterexamples.values()),
            self._failure,
            undecided,
        )

    def _verdict(self) -> tuple[Verdict, str]:
        claim = self.claim
        if not self._cases and not self._vacuous:
            if self.model is not None:
                return Verdict.NOT_APPLICABLE, "the model has no case that meets the hypothesis"
            return Verdict.FAILED, "no case met the hypothesis"
        if not self._counterexamples:
            if (claim.needs or claim.repair) and self.model is None:
                return Verdict.FAILED, "the counterexample to the printed statement was not confirmed"
            if claim.repair:
                return Verdict.HOLDS, f"on this model, and as repaired: {claim.repair}"
            if claim.needs:
                return Verdict.HOLDS, f"on this model; in general it needs a hypothesis: {claim.needs}"
            return Verdict.HOLDS, "" if self._cases else self._vacuous
        if claim.repair:
            return Verdict.ERRATUM, claim.repair
        if claim.needs:
            return Verdict.NEEDS_HYPOTHESIS, claim.needs
        return Verdict.FAILED, "the printed statement has a counterexample, and no repair is known"


def _shown(text: str, values: Mapping[str, Any]) -> Shown:
    return Shown(text, _plain(values))


def _plain(value: Any) -> Any:
    """Copy a value with users' numbers in it. FLINT's own types neither pickle nor compare with them."""
    if isinstance(value, bool | str | Named) or value is None:
        return value
    if isinstance(value, fmpq_mat | fmpz_mat):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, list | tuple | range | Packed):
        return list(map(_plain, value))
    return shown(value)

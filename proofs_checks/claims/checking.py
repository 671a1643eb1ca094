"""Checking claims, and listing them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

lazy from joblib import Parallel, cpu_count, delayed

from exactirl import progress
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Bullets, Document, Heading, Paragraph, Table, showing
from exactirl.derivations.result import Result
from exactirl.errors import InputError, UnknownName, counted
from exactirl.mdp.model import Model, require_model
from proofs_checks.claims import views
from proofs_checks.claims.claim import Claim
from proofs_checks.claims.registry import claims, find, select
from proofs_checks.claims.run import Finding, Run, Verdict

IN_FULL = 3
"""Up to this many findings are printed with their numbers, and more as a table."""

CLAIMS_PER_PROCESS = 25
"""Fewer quick checks than this do not repay the start of a process."""


@dataclass(frozen=True, repr=False)
class Findings(Result):
    """What `check` found. Index it by any name of a claim."""

    claims: tuple[Finding, ...]
    seed: int
    thorough: bool
    on_model: bool

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.claims)

    def __getitem__(self, name: str | int) -> Finding:
        wanted = find(str(name))
        for finding in self:
            if finding.claim == wanted:
                return finding
        raise UnknownName("checked claim", name, (finding.id for finding in self))

    def __repr__(self) -> str:
        return f"<{self._counts()}>"

    @property
    def passed(self) -> bool:
        """Whether no check failed."""
        return all(finding.verdict is not Verdict.FAILED for finding in self)

    @property
    def exit_status(self) -> int:
        return 1 if not self.passed else 3 if all(finding.undecided for finding in self) else 0

    def summary(self) -> Document:
        if len(self.claims) <= IN_FULL:
            return self.explain().summary()
        with showing():
            table = Table(("claim", "verdict", "evidence", "cases"), map(_row, self))
        return Document("", [table, *self._notes(), Paragraph(f"{self._counts()}.")])

    def _notes(self) -> Iterator[Block]:
        alike: dict[str, list[str]] = {}
        for finding in self:
            if finding.reason:
                alike.setdefault(views.reason(finding), []).append(finding.id)
        if alike:
            yield Bullets(f"{', '.join(ids)}. {reason}" for reason, ids in alike.items())
        yield from self._unused_model()
        starred = "* Under a stated reading. " if any(finding.claim.reading for finding in self) else ""
        yield Paragraph(
            starred,
            "Cases are those that met the hypothesis. A check that passes is no proof for models of every "
            "size. Name one claim to see its statement, reading and numbers.",
        )

    def _unused_model(self) -> Iterator[Block]:
        if self.on_model and (ids := [finding.id for finding in self if not finding.claim.on_model]):
            yield Paragraph(f"Checked on built-in cases, since they take no model: {', '.join(ids)}.")

    def _counts(self) -> str:
        counts = Counter(finding.verdict for finding in self)
        listed = ", ".join(f"{counts[v]} {v}" for v in Verdict if counts[v] or v is Verdict.FAILED)
        return f"{counted(len(self.claims), 'claim')}: {listed}"

    def to_json(self) -> dict[str, Any]:
        return {
            "claims": list(map(views.finding_json, self)),
            "passed": self.passed,
            "seed": self.seed,
            "thorough": self.thorough,
        }

    def explain(self) -> Derivation:
        each = [views.derivation(finding, self.on_model and finding.claim.on_model) for finding in self]
        whole = each[0] if len(each) == 1 else Derivation(self._counts(), each)
        whole.add(*self._unused_model())
        return whole


def _row(finding: Finding) -> tuple[str, ...]:
    if finding.verdict is Verdict.NOT_APPLICABLE:
        return finding.id, finding.verdict, "", ""
    starred = finding.verdict + "*" * bool(finding.claim.reading)
    return finding.id, starred, str(finding.evidence), f"{finding.cases:,}"


@dataclass(frozen=True, repr=False)
class Catalogue(Result):
    """Claims, unchecked."""

    claims: tuple[Claim, ...]

    def summary(self) -> Document:
        blocks: list[Block] = []
        for own, title in (False, "The paper"), (True, "Results of exactirl"):
            if entries := [_entry(claim) for claim in self.claims if claim.own == own]:
                blocks += [Heading(title), Bullets(entries)]
        return Document("", blocks)

    def to_json(self) -> dict[str, Any]:
        return {"claims": list(map(views.claim_json, self.claims))}

    def explain(self) -> Derivation:
        return Derivation("Claims", self.summary().blocks)


def _entry(claim: Claim) -> str:
    given = f" Given: {views.sentence(claim.given)}" if claim.given else ""
    return f"{claim.id} (§{claim.section}{', takes a model' * claim.on_model}). {claim.statement}{given}"


def _selected(names: tuple[object, ...]) -> tuple[Claim, ...]:
    if not all(isinstance(name, str | Real) for name in names):
        raise InputError('name claims one by one, and a model by keyword: check(26, "4.2", model=model)')
    return select(map(str, names))


def list_claims(*names: str | int) -> Catalogue:
    """Return the named claims, or all, without checking them."""
    return Catalogue(_selected(names) or claims())


def check(
    *names: str | int,
    model: Model | None = None,
    thorough: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> Findings:
    """Check claims, named by id, number or section.

    With no name, check them all, or with a `model` all that take one. `jobs` is the most processes to
    use; -1 is every core, the default in a long run. The findings do not depend on it, and a `seed` gives
    a claim the same cases whatever else is checked.

    On a `model`, a statement with an erratum is checked as repaired, and its verdict is `erratum` only if
    the model refutes it too. Checks on behaviour use β = 3 and α = 1/2. Checks on transfer make a second
    model, by diverting 1/100 or 1/2 of an action's probability or by moving the discount. The order of
    policies is read from J at all deterministic policies, if there are at most 256; else at those that leave
    the uniform policy in one state; and past 64 states or 300 choices, from their advantages.

    >>> finding = check("Lemma 17")[17]
    >>> print(finding.verdict, "by", finding.evidence)
    holds by exhaustive search
    """
    if model is not None:
        require_model(model)
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs is {jobs}, but must be at least 1, or -1 for all cores")
    chosen = _selected(names) or tuple(c for c in claims() if c.on_model or model is None)
    if jobs is None or jobs == -1:
        jobs = len(chosen) if thorough or jobs else len(chosen) // CLAIMS_PER_PROCESS

    def finding(claim: Claim) -> Finding:
        return Run(claim, model=model, thorough=thorough, seed=seed).finding()

    found = []
    progress.report(f"checking {chosen[0].id}")
    for done, one in enumerate(_mapped(finding, chosen, min(jobs, len(chosen))), 1):
        found.append(one)
        if done < len(chosen):
            progress.report(f"checking {chosen[done].id} ({done} of {len(chosen)} done)")
    return Findings(tuple(found), seed, thorough, model is not None)


def _mapped(finding: Callable[[Claim], Finding], chosen: Iterable[Claim], jobs: int) -> Iterable[Finding]:
    if jobs <= 1:
        return map(finding, chosen)
    parallel = Parallel(min(jobs, cpu_count()), return_as="generator", batch_size=1)
    return parallel(map(delayed(finding), chosen))

"""How a claim is declared: its words and its check, in one place."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum

lazy from proofs_checks.claims.registry import find
lazy from proofs_checks.claims.run import Run


class Evidence(StrEnum):
    """How much a check shows. None of these is a proof for models of every size."""

    SYMBOLIC = "symbolic identity"
    EXHAUSTIVE = "exhaustive search"
    WITNESS = "exact witness"
    INSTANCES = "exact instances"
    CONSEQUENCE = "consequence only"


SYMBOLIC, EXHAUSTIVE, WITNESS, INSTANCES, CONSEQUENCE = Evidence


@dataclass(frozen=True)
class Claim:
    """A statement with the check that tests it. An instance is a decorator for its check.

    `false` says in words what the check tests when `run.false` is set. `needs` (a hypothesis that the
    paper leaves out) or `repair` (a corrected statement) obliges the check to refute the printed
    statement. `on_model` says that the check uses the user's model, and `own` marks a result of this
    project, which is not in the paper.

    Put it in any module of `topics`, where it is found. In the check, `run.expect` counts a case and
    `run.vary` switches to the false variant; `Run` documents the rest.
    """

    id: str
    section: str
    evidence: Evidence
    statement: str
    _: KW_ONLY
    false: str
    given: str = ""
    reading: str = ""
    needs: str = ""
    repair: str = ""
    on_model: bool = False
    own: bool = False
    check: Callable[[Run], None] | None = field(default=None, repr=False, compare=False)

    def __call__(self, check: Callable[[Run], None]) -> Claim:
        return replace(self, check=check)

    def __reduce__(self) -> tuple[Callable[[str], Claim], tuple[str]]:
        # The decorator has taken over the check's name, so a claim travels between processes by its id.
        return find, (self.id,)

    @property
    def number(self) -> int | None:
        """The number that the paper gives the result, if any."""
        tail = self.id.partition("-")[2]
        return int(tail) if tail.isdecimal() else None

    @property
    def title(self) -> str:
        """The name in prose, such as "Theorem 26"."""
        return self.id.replace("-", " ").capitalize() if self.number else self.id

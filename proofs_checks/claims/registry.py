"""All claims, found in the topic modules, and the ways to name some of them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from exactirl.errors import InputError, UnknownName, listed, quoted
from proofs_checks.claims import topics
from proofs_checks.claims.claim import Claim

_KINDS = {
    "lemma": "lemma|lem|l",
    "proposition": "proposition|prop|p",
    "theorem": "theorem|thm|th|t",
    "corollary": "corollary|cor|c",
}
_SECTION = "section|sec|appendix|app|§"
_PREFIX = re.compile(rf"({'|'.join(_KINDS.values())}|{_SECTION})\.?", re.IGNORECASE)


@cache
def claims() -> tuple[Claim, ...]:
    """Return every claim: numbered results, then examples and remarks, then this project's own."""
    found: dict[str, Claim] = {}
    for module in iter_modules(topics.__path__, f"{topics.__name__}."):
        for claim in vars(import_module(module.name)).values():
            if isinstance(claim, Claim) and found.setdefault(claim.id, claim) is not claim:
                raise ValueError(f"{claim.id} is declared twice")
    return tuple(sorted(found.values(), key=lambda c: (c.own, not c.number, c.number or 0, c.section, c.id)))


def select(names: Iterable[str]) -> tuple[Claim, ...]:
    """Return the named claims, each once, in the order asked for."""
    return tuple(dict.fromkeys(claim for name in _joined(names) for claim in _named(name)))


def find(name: str) -> Claim:
    """Return the one claim with this id or number."""
    (claim,) = _named(name)
    return claim


def _joined(words: Iterable[str]) -> Iterator[str]:
    """A shell splits `Theorem 26` into two words."""
    remaining = iter(words)
    for word in remaining:
        yield f"{word} {next(remaining, '')}".strip() if _PREFIX.fullmatch(word) else word


def _named(name: str) -> list[Claim]:
    text = re.sub(r"[\s_-]+", "-", name.strip().casefold())
    if exact := [claim for claim in claims() if claim.id == text]:
        return exact
    if match := re.fullmatch(rf"(?:({_SECTION})\.?-?)?([a-c]|[0-9])((?:\.[0-9]){{0,2}})", text):
        prefix, head, tail = match.groups()
        if prefix or tail or head.isalpha():
            return _section(head.upper() + tail)
    if match := re.fullmatch(r"([a-z]*)\.?-?([0-9]{1,4})", text):
        return [_numbered(name, match[1], int(match[2]))]
    raise UnknownName("claim", name, (claim.id for claim in claims()), _mentioning(name))


def _mentioning(word: str) -> str | None:
    """Help someone who knows a result's subject, and not its number."""
    word = word.strip().casefold()
    ids = [claim.id for claim in claims() if len(word) > 2 and word in claim.statement.casefold()]
    return f"these mention it: {listed(ids)}; --list prints their statements" if ids else None


def _section(section: str) -> list[Claim]:
    if inside := [claim for claim in claims() if f"{claim.section}.".startswith(f"{section}.")]:
        return inside
    known = ", ".join(sorted({claim.section for claim in claims()}))
    raise InputError(f"section {section} states no claim; these do: {known}")


def _numbered(name: str, kind: str, number: int) -> Claim:
    for claim in claims():
        if claim.number == number:
            if kind and not re.fullmatch(_KINDS[claim.id.partition("-")[0]], kind):
                raise InputError(f"unknown claim {quoted(name)}; number {number} is {claim.title}")
            return claim
    if not 1 <= number <= max(claim.number or 0 for claim in claims()):
        raise InputError(f"unknown claim {quoted(name)}; the paper has no result {number}")
    hint = f"; for the section, write 'section {number}'" if number < 9 else ""
    raise InputError(f"unknown claim {quoted(name)}; number {number} is a definition{hint}")

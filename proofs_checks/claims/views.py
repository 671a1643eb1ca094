"""Claims and findings in words, and as JSON."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

from exactirl.algebra.lowest_terms import written
from exactirl.algebra.numbers.reals import Real
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Bullets, Paragraph, Part, Table, row_limit
from exactirl.derivations.numerals import exact, is_sympy
from exactirl.derivations.terms import matrix, num
from exactirl.errors import counted
from proofs_checks.claims.claim import CONSEQUENCE, EXHAUSTIVE, INSTANCES, SYMBOLIC, WITNESS, Claim
from proofs_checks.claims.run import Finding, Shown, Verdict
from proofs_checks.claims.tools.packed import Named

STRENGTH = {
    SYMBOLIC: "true for all values of the symbols, at the sizes checked",
    EXHAUSTIVE: "true throughout a finite space",
    WITNESS: "an example that settles a statement of existence, or refutes a general one",
    INSTANCES: "true in the cases checked, which is no proof for all",
    CONSEQUENCE: "the statement is topological, and only something that follows from it is checked",
}

_REASON = {Verdict.ERRATUM: "Repair: ", Verdict.NEEDS_HYPOTHESIS: "Missing hypothesis: "}


def sentence(text: str) -> str:
    return text if not text or text.endswith((".", ":")) else f"{text}."


def reason(finding: Finding) -> str:
    """Say why the verdict is what it is, unless the claim simply holds."""
    text = _REASON.get(finding.verdict, "") + finding.reason
    return sentence(text[:1].upper() + text[1:])


def _labelled(**texts: str) -> Iterator[Block]:
    return (Paragraph(f"{label}: {sentence(text)}") for label, text in texts.items() if text)


def derivation(finding: Finding, on_model: bool) -> Derivation:
    """Return the statement, the steps that the check showed, and the verdict."""
    claim = finding.claim
    place = "a result of exactirl, not in the paper" if claim.own else f"section {claim.section}"
    steps = Derivation(f"{claim.title} ({place}): {finding.verdict}{' on your model' * on_model}")
    steps.say(claim.statement)
    steps.add(*_labelled(Given=claim.given, Reading=claim.reading, Notation=finding.legend))
    for shown in finding.counterexamples:
        steps.step(("As printed, this fails. ", sentence(shown.text)), *_blocks(shown.values))
    for shown in finding.shown:
        steps.step(sentence(shown.text), *_blocks(shown.values))
    if finding.failure:
        steps.step("The check fails on this case.", *_blocks(finding.failure.values))
    if finding.reason:
        steps.say(reason(finding))
    if finding.verdict is not Verdict.NOT_APPLICABLE:
        which = " of the repaired statement" if finding.verdict in _REASON else ""
        cases = f"{counted(finding.cases, 'case')} met the hypothesis{which}"
        evidence = f"{finding.evidence} ({STRENGTH[finding.evidence]})"
        steps.add(*_labelled(Evidence=evidence, Covered=f"{finding.scope}; {cases}"))
    return steps


def _is_number(value: Any) -> bool:
    return isinstance(value, Fraction | Real) or is_sympy(value)


def _blocks(values: Mapping[str, Any]) -> Iterator[Block]:
    """List the values. Those that are given name by name, for the same names, share a table."""
    tables: dict[tuple[str, ...], dict[str, Any]] = {}
    listed = []
    for name, value in values.items():
        if isinstance(value, Mapping) and value:
            tables.setdefault(tuple(value), {})[name] = value
        else:
            listed.append((name, " = ", value if _is_number(value) else _part(value)))
    if listed:
        yield Bullets(listed)
    for keys, columns in tables.items():
        rows = ((key, *(_part(column[key]) for column in columns.values())) for key in keys)
        yield Table(("", *columns), rows, total=len(keys))


def _part(value: Any) -> Part:
    if _is_number(value):
        return num(value)
    if isinstance(value, Mapping):
        return _joined("{}", ((key, ": ", _part(item)) for key, item in value.items()), len(value))
    if isinstance(value, list):
        return matrix(value) if _is_small_matrix(value) else _joined("()", map(_part, value), len(value))
    return value if isinstance(value, bool) else "none" if value is None else str(value)


def _is_small_matrix(rows: list[Any]) -> bool:
    return 1 < len(rows) <= 8 and all(
        isinstance(row, list) and 1 < len(row) == len(rows[0]) <= 8 and all(map(_is_number, row))
        for row in rows
    )


def _joined(brackets: str, parts: Iterator[Part], total: int) -> Part:
    kept = list(islice(parts, row_limit()))
    if len(kept) < total:
        kept.append(f"… and {total - len(kept):,} more")
    return brackets[0], tuple((", " * bool(index), part) for index, part in enumerate(kept)), brackets[1]


def claim_json(claim: Claim) -> dict[str, Any]:
    return {
        "id": claim.id,
        "source": "exactirl" if claim.own else "paper",
        "section": claim.section,
        "statement": claim.statement,
        "hypotheses": claim.given or None,
        "reading": claim.reading or None,
        "evidence": str(claim.evidence),
        "uses_model": claim.on_model,
        "false_variant": claim.false,
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "verdict": str(finding.verdict),
        **claim_json(finding.claim),
        "evidence": str(finding.evidence),
        "cases": finding.cases,
        "scope": finding.scope,
        "reason": finding.reason or None,
        "undecided": finding.undecided,
        "counterexamples": list(map(_shown_json, finding.counterexamples)),
        "failure": finding.failure and _shown_json(finding.failure),
        "shown": list(map(_shown_json, finding.shown)),
    }


def _shown_json(shown: Shown) -> dict[str, Any]:
    return {"text": shown.text, "values": _json(shown.values)}


def _json(value: Any) -> Any:
    if isinstance(value, Named):
        return dict(zip(value.names, written(value.vector, exact), strict=True))
    if isinstance(value, dict):
        return {key: _json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_json, value))
    if _is_number(value):
        return exact(value)
    return value if value is None or isinstance(value, bool) else str(value)

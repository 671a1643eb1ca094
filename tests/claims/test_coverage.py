"""Every result of the paper has a claim with the expected verdict, and the manual is in step.

Run this file to rewrite the table in docs/appendix/claims.md.
"""

from pathlib import Path

from proofs_checks.claims.registry import claims

DOCS = Path(__file__).parents[2] / "docs" / "appendix"
HEADING = "## All claims\n"

DEFINITIONS = {1, 2, 3, 5, 6, 7, 8, 22, 23, 24, 25, 28, 29, 32, 33, 34, 40, 44, 68, 69, 70, 75, 76, 78}
LEMMAS = {4, 11, 12, 14, 15, 17, 20, 85, *range(95, 113), *range(114, 119)}
COROLLARIES = {48, 50, 64, 66}
THEOREMS = {26, 27, 36, 37, 45, 46, 47, *range(51, 60), 62, 63, 71, 72, 73, 74, 77, 79, 82, 83, 84}

NUMBERED = {
    "needs-hypothesis": {49, 50, 52, 53, 58, 60, 62, 64, 71, 72, 73, 84, 116},
    "erratum": {59, 81, 82, 83, 91, 92, 94},
}
UNNUMBERED = {
    "holds": """
        example-a1 example-a7 example-b2-gridworld remark-j-maximiser remark-lattice remark-2eps-sufficient
        remark-ord-refines-opt remark-footnote-6 remark-angle-metric remark-two-of-three remark-trivial-tau
        remark-boltzmann-onto remark-footnote-13 remark-a5-state-action remark-b1-dimension
        remark-c2-inclusions""",
    "needs-hypothesis": """
        example-b2-discount remark-mce-not-in-f remark-transfer remark-a3-half-diameter remark-a4-continuous
        remark-a5-single-transition remark-after-lemma-103""",
    "erratum": """
        remark-not-expressible remark-footnote-8 remark-half-is-orthogonal remark-c2-groups
        remark-after-lemma-102""",
}


def expected_verdicts():
    verdicts = {name: verdict for verdict, names in UNNUMBERED.items() for name in names.split()}
    kinds = {"lemma": LEMMAS, "corollary": COROLLARIES, "theorem": THEOREMS}
    for number in set(range(1, 119)) - DEFINITIONS:
        kind = next((kind for kind, numbers in kinds.items() if number in numbers), "proposition")
        verdicts[f"{kind}-{number}"] = next((v for v, ns in NUMBERED.items() if number in ns), "holds")
    return verdicts


def verdict(claim):
    """Return the verdict that test_every_claim.py requires of the claim's check."""
    return "erratum" if claim.repair else "needs-hypothesis" if claim.needs else "holds"


def table():
    verdicts = "holds", "needs-hypothesis", "erratum"
    lines = ["", f"| Topic | {' | '.join(verdicts)} |", "|---" * 4 + "|"]
    for name, members in grouped(claims(), topic).items():
        found = grouped(members, verdict)
        lines.append(f"| {name} | {' | '.join(cell(found.get(each, ())) for each in verdicts)} |")
    return "\n".join(lines) + "\n"


def topic(claim):
    return claim.check.__module__.rpartition(".")[2].replace("_", " ").replace("starc", "STARC")


def cell(members):
    return "; ".join(
        f"{', '.join(str(claim.number or f'`{claim.id}`') for claim in alike)} ({evidence})"
        for evidence, alike in grouped(members, lambda claim: claim.evidence.name.lower()).items()
    )


def grouped(members, key):
    groups = {}
    for claim in members:
        groups.setdefault(key(claim), []).append(claim)
    return groups


def test_the_whole_paper_is_covered():
    expected = expected_verdicts()
    assert len(expected) == 94 + 28
    assert {claim.id: verdict(claim) for claim in claims() if not claim.own} == expected


def test_the_manual_lists_every_claim():
    written = (DOCS / "claims.md").read_text("utf-8").partition(HEADING)[2]
    assert written == table(), "run: python tests/claims/test_coverage.py"


def test_the_errata_explain_every_claim_that_fails_as_printed():
    errata = (DOCS / "errata.md").read_text("utf-8")
    assert {c.id for c in claims() if f"`{c.id}`" in errata} == {
        c.id for c in claims() if verdict(c) != "holds"
    }


if __name__ == "__main__":
    page = DOCS / "claims.md"
    page.write_text(page.read_text("utf-8").partition(HEADING)[0] + HEADING + table(), "utf-8")

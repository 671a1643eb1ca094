import os
import re

import click

from exactirl.cli.options import Loader, answering, loading
from exactirl.cli.terminal import announce
from exactirl.derivations.result import Result
from exactirl.errors import InputError, quoted
from exactirl.reports.page import require_html
from proofs_checks.claims import check, list_claims
from proofs_checks.claims.page import check_report


@click.command("check")
@click.argument("claims", nargs=-1, metavar="[CLAIM]...")
@click.option("--model", metavar="MODEL", help="Check on this model and its rewards.")
@click.option("--list", "listing", is_flag=True, help="Show the claims without checking them.")
@click.option("--thorough", is_flag=True, help="Go to larger sizes; the whole paper then takes minutes.")
@click.option("--seed", default=0, show_default=True, metavar="N", help="The seed of the random instances.")
@click.option(
    "--jobs", "-j", type=int, metavar="N", help="The most processes; -1 for all cores, as in a long run."
)
@click.option("--report", metavar="FILE", help="Also write one HTML page, with every claim's numbers.")
@loading
@answering
def command(
    claims: tuple[str, ...],
    model: str | None,
    listing: bool,
    thorough: bool,
    seed: int,
    jobs: int | None,
    report: str | None,
    load: Loader,
) -> Result:
    """Check the paper's results by exact computation.

    CLAIM is an id (theorem-26), a number (26, thm26, Theorem 26) or a section (4.2, A.5, section 5).
    With none, every claim is checked; with --model, every claim that takes a model.

    \b
    Examples:
      exactirl check
      exactirl check --report paper.html
      exactirl check theorem-83
      exactirl check 26 --model example:detour --explain latex
      exactirl check section 5 --thorough --seed 7
    """
    for name in claims:
        if re.match("(example|gym):", name) or (
            os.path.splitext(name)[1][1:].isalpha() and os.path.isfile(name)
        ):
            raise InputError(f"{quoted(name)} is no claim; to check on a model, write --model {name}")
    if listing and report:
        raise InputError("--list checks nothing, so it has no --report")
    if listing:
        return list_claims(*claims)
    if model is None:
        load.refuse("--model")
    if report:
        require_html(report)
    findings = check(
        *claims, model=None if model is None else load(model), thorough=thorough, seed=seed, jobs=jobs
    )
    if report:
        check_report(findings).save(report)
        announce(f"wrote {report}")
    return findings

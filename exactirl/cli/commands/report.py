import json
from contextlib import nullcontext
from pathlib import PurePath

import click

from exactirl.cli.options import Loader, loading
from exactirl.cli.terminal import say
from exactirl.derivations.document import showing
lazy from exactirl.reports.page import require_html
lazy from exactirl.reports.report import report


@click.command("report")
@click.argument("model")
@click.argument("output", default="report.html")
@click.option(
    "--reward", "rewards", metavar="NAME", multiple=True, help="A reward to cover; may be repeated."
)
@click.option("--title", help="The title of the page.")
@loading
@click.option("--all", "everything", is_flag=True, help="Show every row of long tables.")
@click.option("--json", "as_json", is_flag=True, help="Print the name of the file written, as a JSON object.")
def command(
    model: str,
    output: str,
    rewards: tuple[str, ...],
    title: str | None,
    everything: bool,
    as_json: bool,
    load: Loader,
) -> None:
    """Write one HTML page about a model.

    It has the model, its solutions, the comparison of its rewards, its ambiguity and its lattice, with
    pictures and folding derivations, and it needs no network. OUTPUT is report.html by default.

    \b
    Examples:
      exactirl report example:frozenlake
      exactirl report gym:Taxi-v4 taxi.html --discount 0.9
    """
    require_html(output)
    with showing() if everything else nullcontext():
        report(load(model), *rewards, title=title or f"Report on {PurePath(model).name}").save(output)
    if as_json:
        click.echo(json.dumps({"written": output}))
    else:
        say(f"wrote {output}")

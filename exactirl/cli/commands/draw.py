import json

import click

from exactirl.cli.observing import policy_option
from exactirl.cli.options import Loader, loading
from exactirl.cli.terminal import say
lazy from exactirl.reports.drawing import draw
lazy from exactirl.reports.picture import format_of


@click.command("draw")
@click.argument("kind")
@click.argument("model")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.argument("output")
@click.option("--reward", metavar="NAME", help="The same as giving the reward as NAME.")
@click.option("--metric", metavar="NAME", help="The metric of a heat map, as in `distance`.")
@click.option("--state", "states", metavar="NAME", multiple=True, help="A state to plot; may be repeated.")
@policy_option
@click.option("--bare", is_flag=True, help="Leave out the title and the note, for a caption of your own.")
@loading
@click.option(
    "--json", "as_json", is_flag=True, help="Print the file's name, title and note as a JSON object."
)
def command(
    kind: str,
    model: str,
    names: tuple[str, ...],
    output: str,
    reward: str | None,
    bare: bool,
    as_json: bool,
    load: Loader,
    **options: object,
) -> None:
    """Draw a picture. OUTPUT ends in .svg, .pdf or .png.

    \b
    Kinds, with the names that each takes (by default the first rewards):
      graph [R]            states, actions and transitions
      grid [R]             a gridworld's rewards, values and optimal actions
      lattice [OBJECT]...  reward objects, ordered by ambiguity
      polytope [R1 R2]     occupancy measures, level sets and the regret pair
      angle [R1 R2]        the STARC distance
      values [R]           V* against a parameter or the discount
      heatmap [R]...       the distances between rewards

    \b
    Examples:
      exactirl draw grid example:frozenlake goal lake.pdf
      exactirl draw lattice example:frozenlake lattice.svg
      exactirl draw polytope example:random first second regret.png
    """
    format_of(output)
    given = {key: value for key, value in options.items() if value not in (None, (), "uniform")}
    picture = draw(kind, load(model), *names, *([] if reward is None else [reward]), **given)
    picture.save(output, captioned=not bare)
    if as_json:
        click.echo(json.dumps({"written": output, "title": picture.title, "note": picture.note}))
    else:
        say(f"wrote {output}")

import json

import click

from exactirl.cli.options import Loader, loading


@click.command("convert")
@click.argument("model")
@click.argument("output")
@loading
@click.option("--json", "as_json", is_flag=True, help="Print the name of the file written, as a JSON object.")
def command(model: str, output: str, as_json: bool, load: Loader) -> None:
    """Write a model to a file, in any of four formats.

    OUTPUT ends in .yaml or .json (a model file), .drn (for Storm) or .npz (arrays).

    \b
    Examples:
      exactirl convert gym:FrozenLake-v1 lake.yaml --discount 0.9
      exactirl convert example:gridworld grid.json -o size=8
      exactirl convert tiger.pomdp tiger.npz --layout pymdptoolbox
    """
    load.save(load(model), output)
    if as_json:
        click.echo(json.dumps({"written": output}))

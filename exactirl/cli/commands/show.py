import click

from exactirl.cli.options import Loader, answering, loading
from exactirl.derivations.result import Result
from exactirl.formats.description import show


@click.command("show")
@click.argument("model")
@loading
@answering
def command(model: str, load: Loader) -> Result:
    """A model's states, transitions and rewards, as read.

    \b
    Examples:
      exactirl show example:frozenlake --all
      exactirl show gym:FrozenLake-v1 --discount 0.9 -o desc=SFF,HFG -o is_slippery=false
      exactirl show robot.tra --discount 0.95 --json
    """
    return show(load(model))

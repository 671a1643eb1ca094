import click

from exactirl.cli.options import Loader, answering, loading, reward_option
from exactirl.derivations.result import Result
lazy from exactirl.mdp.symbolic.regions import regions


@click.command("regions")
@click.argument("model")
@reward_option
@loading
@answering
def command(model: str, reward: str | None, load: Loader) -> Result:
    """Where the optimal actions change with a parameter.

    Cuts the range at exact breakpoints, and solves each cell and each breakpoint. In a model with no
    parameter, the discount is the parameter, and need not be given.

    \b
    Examples:
      exactirl regions example:frozenlake --reward goal
      exactirl regions gym:FrozenLake-v1
      exactirl regions slippery.yaml --set g=9/10 --json
    """
    return regions(load.without_discount(model), reward)

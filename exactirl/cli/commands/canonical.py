import click

from exactirl.cli.metric_options import policy_option, weights_option
from exactirl.cli.options import Loader, answering, loading, reward_option
from exactirl.derivations.result import Result
from exactirl.errors import InputError
lazy from exactirl.rewards.distances.canonical_forms import canonical_form


@click.command("canonical")
@click.argument("model")
@reward_option
@click.option("--method", default="minimal", metavar="NAME", help="minimal (the default), occupancy or val.")
@policy_option
@weights_option
@click.option("--save", "output", metavar="FILE", help="Write the model with the canonical form added.")
@click.option("--name", metavar="NAME", help="What to call it there; REWARD-canonical by default.")
@loading
@answering
def command(
    model: str,
    reward: str | None,
    method: str,
    output: str | None,
    name: str | None,
    load: Loader,
    **options: str | None,
) -> Result:
    """A reward with its shaping and redistribution removed.

    \b
    Examples:
      exactirl canonical example:detour --reward R2
      exactirl canonical example:frozenlake --reward goal --method val
      exactirl canonical example:frozenlake --reward goal --save lake.yaml
    """
    if name is not None and output is None:
        raise InputError("--name names the saved reward, so it needs --save")
    result = canonical_form(load(model), reward, method, **options)
    if output is not None:
        load.save(result.added(name), output)
    return result

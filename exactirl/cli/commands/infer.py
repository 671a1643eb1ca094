import click

from exactirl.cli.commands.policy import behaving
from exactirl.cli.options import Loader, answering, loading
from exactirl.derivations.result import Result
lazy from exactirl.ambiguity.inverse.inference import infer


@click.command("infer")
@click.argument("model")
@click.option("--policy", metavar="NAME", help="The observed policy; needed when the model has several.")
@behaving
@loading
@answering
def command(
    model: str, policy: str | None, behaviour: str | None, beta: str | None, alpha: str | None, load: Loader
) -> Result:
    """Every reward that explains an observed policy.

    \b
    Examples:
      exactirl infer mine.yaml --policy expert --behaviour optimal
      exactirl infer mine.yaml --policies seen.yaml --policy seen --beta 2
      exactirl infer example:detour --policy uniform --behaviour mce --explain
    """
    return infer(load(model), policy, behaviour, beta=beta, alpha=alpha)

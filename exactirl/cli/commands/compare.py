import click

from exactirl.cli.certifying import certifying
from exactirl.cli.options import Loader, answering, loading
from exactirl.cli.terminal import say
from exactirl.derivations.result import Result
from exactirl.errors import InputError
from exactirl.rewards.equivalence.comparison import compare
lazy from exactirl.rewards.all_dynamics.verdict import order_under_all_dynamics


@click.command("compare")
@click.argument("model")
@click.argument("first", metavar="R1")
@click.argument("second", metavar="R2")
@click.option("--all-dynamics", is_flag=True, help="Ask only if the order is the same under every τ.")
@click.option("--save", "output", metavar="FILE", help="With that: write a model whose τ shows a no.")
@loading
@answering
@certifying
def command(
    model: str, first: str, second: str, all_dynamics: bool, output: str | None, load: Loader
) -> Result:
    """The finest relation between two rewards, with its witness.

    \b
    Examples:
      exactirl compare example:frozenlake goal shaped
      exactirl compare example:frozenlake goal careless --explain text
      exactirl compare mine.yaml designed learnt --json
      exactirl compare mine.yaml designed learnt --all-dynamics --save other.yaml
    """
    if output is not None and not all_dynamics:
        raise InputError("--save writes the dynamics that --all-dynamics finds, so it needs that option")
    if not all_dynamics:
        return compare(load(model), first, second)
    found = order_under_all_dynamics(load(model), first, second)
    if output is not None and found.model:
        load.save(found.model, output)
    elif output is not None:
        say("note: there is no counterexample, so nothing was saved")
    return found

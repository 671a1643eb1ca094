import click

from exactirl.cli.options import Command, Loader, answering, loading, reward_option
from exactirl.derivations.result import Result
lazy from exactirl.mdp.behaviour.standard import policy


def behaving(command: Command) -> Command:
    """Add the options that choose a model of behaviour."""
    for flag, metavar, text in (
        ("--alpha", "NUMBER", "The weight α of the entropy.  [default: 1]"),
        ("--beta", "NUMBER", "The β of Boltzmann rationality.  [default: 1]"),
        ("--behaviour", "KIND", "optimal, boltzmann or mce.  [default: boltzmann; mce with --alpha]"),
    ):
        command = click.option(flag, metavar=metavar, help=text)(command)
    return command


@click.command("policy")
@click.argument("model")
@reward_option
@behaving
@click.option("--digits", type=int, metavar="N", help="The number of certified digits.")
@loading
@answering
def command(
    model: str,
    reward: str | None,
    behaviour: str | None,
    beta: str | None,
    alpha: str | None,
    digits: int | None,
    load: Loader,
) -> Result:
    """The optimal, Boltzmann or MCE policy of a reward.

    MCE is maximal causal entropy.

    \b
    Examples:
      exactirl policy example:frozenlake --reward goal --beta 50
      exactirl policy example:detour --reward R1 --behaviour mce --alpha 1/10 --digits 60
    """
    return policy(load(model), reward, behaviour, beta=beta, alpha=alpha, digits=digits)

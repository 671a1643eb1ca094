import click

from exactirl.cli.observing import OBJECTS_HELP, Environments, policy_option, targeting
from exactirl.cli.options import answering, loading
from exactirl.derivations.result import Result
from exactirl.errors import InputError
lazy from exactirl.ambiguity.diameters.diameter import diameter
lazy from exactirl.ambiguity.diameters.optimal import optimal_policy_diameter
lazy from exactirl.mdp.solving.solution import optimal_actions


@click.command("diameter", epilog=OBJECTS_HELP)
@click.argument("model")
@click.option("--observe", required=True, metavar="OBJECT", help="The data.")
@click.option("--reward", metavar="NAME", help="With optimal-policy: only the class of this reward.")
@click.option(
    "--observed", metavar="NAME", help="Or only the class where just this policy's actions are optimal."
)
@policy_option
@loading
@targeting
@answering
def command(
    model: str,
    observe: str,
    reward: str | None,
    observed: str | None,
    policy: str,
    load: Environments,
) -> Result:
    """How far apart rewards with the same data can be, in STARC.

    \b
    Examples:
      exactirl diameter example:frozenlake --observe boltzmann
      exactirl diameter example:frozenlake --observe boltzmann --target-discount 0.91
      exactirl diameter example:detour --observe optimal-policy
      exactirl diameter example:detour --observe optimal-policy --reward R1
    """
    [loaded], target = load(model)
    if reward is None and observed is None:
        return diameter(loaded, observe, target=target, policy=policy)
    if (
        observe.lower() not in ("optimal-policy", "optimal", "opt")
        or target
        or None not in (reward, observed)
    ):
        raise InputError("give one of --reward and --observed, with --observe optimal-policy and no target")
    return optimal_policy_diameter(loaded, optimal_actions(loaded, reward) if observed is None else observed)

import click

from exactirl.cli.certifying import certifying
from exactirl.cli.observing import OBJECTS_HELP, Environments, listed, policy_option, targeting
from exactirl.cli.options import answering, loading
from exactirl.derivations.result import Result
lazy from exactirl.ambiguity.identifiability import ambiguity_of


@click.command("ambiguity", epilog=OBJECTS_HELP)
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--observe", multiple=True, required=True, metavar="OBJECT", help="The data; may be repeated.")
@click.option("--within", default="all", metavar="SPACE", help="state-action, state, next-state, or a sum.")
@click.option("--features", multiple=True, metavar="A,B", help="Stay within the span of these rewards.")
@click.option("--reward", metavar="NAME", help="Give this reward's class, not a generic one's.")
@click.option("--discounts", multiple=True, metavar="X,Y", help="In each model, an expert for each discount.")
@policy_option
@loading
@targeting
@answering
@certifying
def command(
    models: tuple[str, ...],
    observe: tuple[str, ...],
    within: str,
    features: tuple[str, ...],
    reward: str | None,
    discounts: tuple[str, ...],
    policy: str,
    load: Environments,
) -> Result:
    """What some data can never tell about the reward.

    \b
    Examples:
      exactirl ambiguity example:frozenlake --observe boltzmann
      exactirl ambiguity example:frozenlake --observe optimal-policy --reward goal
      exactirl ambiguity example:random --observe mce --within state-action --discounts 1/2,0.9
      exactirl ambiguity example:slippery-torus --observe mce --target example:torus
    """
    loaded, target = load(*models)
    return ambiguity_of(
        loaded,
        observe,
        within,
        features=listed(features) or None,
        reward=reward,
        discounts=listed(discounts),
        target=target,
        policy=policy,
    )

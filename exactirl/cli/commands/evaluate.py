import click

from exactirl.cli.options import Loader, answering, loading, reward_option
from exactirl.derivations.result import Result
from exactirl.mdp.solving.evaluation import evaluate


@click.command("evaluate")
@click.argument("model")
@click.option(
    "--policy", default="uniform", show_default=True, metavar="NAME", help="One of the model's policies."
)
@reward_option
@loading
@answering
def command(model: str, policy: str, reward: str | None, load: Loader) -> Result:
    """V, Q, A, the return and the occupancy of a policy.

    \b
    Examples:
      exactirl evaluate example:frozenlake --reward goal
      exactirl evaluate mine.yaml --policy expert --reward designed --json
    """
    return evaluate(load(model), policy, reward)

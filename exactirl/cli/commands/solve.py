import click

from exactirl.cli.certifying import certifying
from exactirl.cli.options import Loader, answering, loading, reward_option
from exactirl.derivations.result import Result
from exactirl.mdp.solving.solution import optimal_actions, solve


@click.command("solve")
@click.argument("model")
@reward_option
@click.option("--actions-only", is_flag=True, help="Decide the optimal actions without the exact values.")
@loading
@answering
@certifying
def command(model: str, reward: str | None, actions_only: bool, load: Loader) -> Result:
    """Optimal values and every optimal action.

    \b
    Examples:
      exactirl solve gym:Taxi-v4 --discount 0.9
      exactirl solve example:frozenlake --reward goal --json
      exactirl solve example:gridworld -o size=300 --reward terrain --actions-only
    """
    return (optimal_actions if actions_only else solve)(load(model), reward)

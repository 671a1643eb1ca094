import click

from exactirl.cli.certifying import certifying
from exactirl.cli.metric_options import policy_option, weights_option
from exactirl.cli.options import Loader, answering, loading
from exactirl.derivations.result import Result
from exactirl.errors import InputError
lazy from exactirl.rewards.distances.metrics import Metric
lazy from exactirl.rewards.regret.worst_case import regret


@click.command("regret")
@click.argument("model")
@click.argument("first", metavar="R1")
@click.argument("second", metavar="R2")
@click.option("--metric", metavar="NAME", help="Also bound regret by this STARC metric, as in `distance`.")
@policy_option
@weights_option
@loading
@answering
@certifying
def command(
    model: str, first: str, second: str, metric: str | None, load: Loader, **options: str | None
) -> Result:
    """The most that R1 can lose when R2 is followed.

    That is the worst-case regret of Definition 28, as a share of the range of R1's returns, with two
    policies that attain it. It also says whether the pair is hackable.

    \b
    Examples:
      exactirl regret example:frozenlake goal careless
      exactirl regret example:frozenlake goal hurried --metric range
      exactirl regret mine.yaml designed learnt --explain
    """
    if metric is None and any(options.values()):
        raise InputError("--policy and --weights describe a metric, so they need --metric")
    return regret(load(model), first, second, None if metric is None else Metric(metric, **options))

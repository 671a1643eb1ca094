import click

from exactirl.cli.certifying import certifying
from exactirl.cli.metric_options import policy_option, weights_option
from exactirl.cli.options import Loader, answering, loading
from exactirl.derivations.result import Result
from exactirl.errors import InputError
lazy from exactirl.rewards.distances.distance import distance
lazy from exactirl.rewards.distances.matrix import distance_matrix
lazy from exactirl.rewards.distances.metrics import Metric


@click.command("distance")
@click.argument("model")
@click.argument("first", metavar="[R1", required=False)
@click.argument("second", metavar="R2]", required=False)
@click.option(
    "--metric", default="starc", metavar="NAME", help="The metric; see above. The default is starc."
)
@policy_option
@weights_option
@click.option("--coverage", metavar="NAME", help="Where EPIC compares: uniform (the default) or transitions.")
@loading
@answering
@certifying
def command(
    model: str, first: str | None, second: str | None, metric: str, load: Loader, **options: str | None
) -> Result:
    """The exact distance between two rewards, or between all.

    \b
    Metrics:
      starc   the standard STARC metric, from 0 to 1 (Definition 44)
      range   STARC by the range of J; regret lies between d/2 and d
      angle   the angle between the standard canonical forms
      C-N-M   any STARC metric: C is minimal, occupancy or val;
              N is l1, l2, linf or range; M is one of those, or angle
      epic, dard

    \b
    Examples:
      exactirl distance example:torus R1 R2
      exactirl distance example:frozenlake goal hurried --metric val-l1-l1
      exactirl distance example:frozenlake --metric epic --json
    """
    chosen = Metric(metric, **options)
    if first is None:
        return distance_matrix(load(model), chosen)
    if second is None:
        raise InputError("name two rewards for their distance, or none for the distances between all")
    return distance(load(model), first, second, chosen)

import click

from exactirl.cli.options import Loader, answering, loading, reward_option
from exactirl.derivations.result import Result
lazy from exactirl.rewards.spaces.transformed import transform


@click.command("transform")
@click.argument("model")
@click.argument("steps", metavar="STEP...", nargs=-1, required=True)
@reward_option
@click.option("--seed", default=0, show_default=True, metavar="N", help="The seed of the random steps.")
@click.option(
    "--name", default="transformed", show_default=True, metavar="NAME", help="What to call the new reward."
)
@click.option("--save", "output", metavar="FILE", help="Write the model, with the new reward added.")
@loading
@answering
def command(
    model: str,
    steps: tuple[str, ...],
    reward: str | None,
    seed: int,
    name: str,
    output: str | None,
    load: Loader,
) -> Result:
    """Apply transformations to a reward, in order.

    \b
    A random member of a set:
      shaping, centred-shaping, redistribution, shift, impossible,
      unreachable, trivial, scaling, optimality-preserving
    A given map:
      scaling=2, shift=-1/10, shaping=STATE:VALUE,STATE:VALUE,
      add=REWARD, project=SUBSPACE

    \b
    Examples:
      exactirl transform example:frozenlake shaping redistribution --reward goal --save lake.yaml
      exactirl transform example:detour scaling=2 shaping=s1:5 --reward R1
    """
    result = transform(load(model), reward, *steps, seed=seed, name=name)
    if output is not None:
        load.save(result.model, output)
    return result

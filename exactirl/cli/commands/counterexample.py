import runpy
from pathlib import Path
from typing import Any

import click

from exactirl.cli.certifying import certifying
from exactirl.cli.options import Loader, answering, loading
from exactirl.cli.terminal import say
from exactirl.derivations.result import Result
from exactirl.errors import ExactIRLError, InputError, located
from exactirl.formats.files import read_text
from exactirl.mdp.model import Model
lazy from exactirl.counterexamples.kinds import counterexample, require_options
lazy from exactirl.counterexamples.search import search


@click.command("counterexample")
@click.argument("kind")
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@click.option(
    "--vary", metavar="WHAT", help="With fewer than two models: discount (the default) or dynamics."
)
@click.option("--target-discount", metavar="NUMBER", help="The discount of the second environment.")
@click.option("--reward", metavar="NAME", help="The true reward, which both rewards must look like.")
@click.option(
    "--epsilon",
    metavar="NUMBER",
    help="With --reward, how near to 1 the distance must be (1/100 by default); or the ε of Definition 8.",
)
@click.option(
    "--delta", metavar="NUMBER", help="How near the two policies must be, in the L2 norm: 1/100, or a symbol."
)
@click.option("--radius", metavar="NUMBER", help="The L2 norm of both rewards.  [default: 1]")
@click.option(
    "--behaviour", metavar="KIND", help="boltzmann[,beta=B] or mce[,alpha=A].  [default: boltzmann]"
)
@click.option("--alpha", metavar="NUMBER", help="The weight α of the entropy.  [default: 1]")
@click.option("--select", metavar="RULE", help="Which optimal action is taken: first (the default) or last.")
@click.option("--predicate", metavar="FILE", help="Search: run this Python file, which defines `conjecture`.")
@click.option("--states", type=int, metavar="N", help="Search: the most states.  [default: 3]")
@click.option("--actions", type=int, metavar="N", help="Search: the most actions.  [default: 3]")
@click.option("--exhaustive", type=int, metavar="N", help="Search: the most listed cases.  [default: 5000]")
@click.option("--draws", type=int, metavar="N", help="Search: the random cases.  [default: 1000]")
@click.option("--seed", type=int, metavar="N", help="Search: their seed.  [default: 0]")
@click.option("--jobs", "-j", type=int, metavar="N", help="Search: the most processes; -1 for all cores.")
@click.option(
    "--save",
    "outputs",
    metavar="FILE",
    multiple=True,
    help="Write the model with its rewards; repeat for each.",
)
@loading
@answering
@certifying
def command(
    kind: str, models: tuple[str, ...], outputs: tuple[str, ...], load: Loader, **options: Any
) -> Result:
    """A checked counterexample, or the reason why there is none.

    With no MODEL it is built on the smallest model that has one, and is symbolic where it can be.

    \b
    Kinds:
      transfer [SOURCE [TARGET]]  alike in one environment, opposite in another
      misspecified [ASSUMED [ACTUAL [JUDGE]]]  a wrong discount or dynamics
      order [MODEL]           the same optimal policies, a different order
      selection [MODEL]       breaking ties loses the optimal policies
      perturbation [MODEL]    policies within --delta, opposite rewards
      sphere [MODEL]          the same, for rewards whose norm is --radius
      mce [MODEL]             an MCE policy favours a suboptimal action
      proposition-16          a tolerated g merges rewards 2ε apart
      proposition-18          ε-robustness is not symmetric
      proposition-19          a small change to an accurate f breaks it
      appendix-a1             condition 3 does not follow from the others
      appendix-a7 [MODEL]     one order under all dynamics, without shaping
      appendix-b2-dynamics    the torus with and without slipping
      appendix-b2-discount    the detour under two discounts
      search --predicate FILE  a counterexample to your own conjecture

    \b
    Examples:
      exactirl counterexample transfer --explain latex
      exactirl counterexample transfer example:slippery-torus example:torus --json
      exactirl counterexample transfer example:frozenlake --target-discount 0.91 --reward goal
      exactirl counterexample mce example:frozenlake --save lake.yaml
    """
    if not models:
        load.refuse("a MODEL")
    given = {name: value for name, value in options.items() if value is not None}
    result: Any
    if kind == "search":
        result, saved = _search(models, given)
    else:
        result = counterexample(kind, *load.together(*models), **given)
        if load.discount and len(models) == 1 and _varies_the_discount(kind, given):
            say("note: both discounts are symbols; with --target-discount, the first is the one given")
        roles = result.environments if outputs and result.exists else ()
        saved = {f"the {role} environment": result.model(role) for role in roles}
    if outputs and not saved:
        say("note: there is no counterexample, so nothing was saved")
    elif len(outputs) > len(saved):
        raise InputError(f"--save is given {len(outputs)} times, but there is only {' and '.join(saved)}")
    for output, (name, model) in zip(outputs, saved.items(), strict=False):
        load.save(model, output, name)
    return result


def _varies_the_discount(kind: str, options: dict[str, Any]) -> bool:
    numbers = "target_discount" in options or options.get("vary") == "dynamics"
    return kind in ("transfer", "misspecified") and not numbers


def _search(models: tuple[str, ...], options: dict[str, Any]) -> tuple[Result, dict[str, Model]]:
    """Run the user's own Python file, and search with the function `conjecture` that it defines."""
    require_options("search", search, options)
    if models or "predicate" not in options:
        raise InputError("search takes no MODEL, and needs --predicate FILE")
    path = options.pop("predicate")
    with located(path):
        read_text(Path(path))  # refuses a bad file as every reader does, and protects it from --save
    try:
        names = runpy.run_path(path)
        if "conjecture" not in names:
            raise InputError(f"{path} defines no function `conjecture`")
        result = search(names["conjecture"], **options)
    except ExactIRLError:
        raise
    except Exception as error:
        raise InputError(f"{path}: {type(error).__name__}: {error}") from None
    return result, {"the model": result.model} if result.model else {}

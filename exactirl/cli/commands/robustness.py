from pathlib import Path
from typing import Any

import click

from exactirl.cli.options import Loader, answering, loading
from exactirl.derivations.result import Result
from exactirl.errors import InputError, located
lazy from exactirl.ambiguity.finite.plain_data import robustness_of_tables
lazy from exactirl.ambiguity.robustness.learnt import learnable
lazy from exactirl.ambiguity.robustness.verdict import robustness
lazy from exactirl.formats.files import read_text
lazy from exactirl.formats.trees import parse_yaml


@click.command("robustness")
@click.argument("model", required=False)
@click.option(
    "--assumed",
    metavar="KIND",
    help="What the learner assumes: optimal, boltzmann[,beta=B] or mce[,alpha=A].  [default: boltzmann]",
)
@click.option("--actual", metavar="KIND", help="How the agent behaves.  [default: as assumed]")
@click.option("--assumed-discount", metavar="NUMBER", help="The discount that the learner believes in.")
@click.option("--assumed-model", metavar="MODEL", help="The environment that the learner believes in.")
@click.option("--judged-in", metavar="WHERE", help="actual, assumed, or a MODEL.  [default: actual]")
@click.option("--criterion", metavar="NAME", help="order or optimal-policy.  [default: order]")
@click.option("--epsilon", metavar="NUMBER", help="Allow this STARC distance, in place of a criterion.")
@click.option("--reward", metavar="NAME", help="Show what could be learnt when this is the true reward.")
@click.option("--tables", metavar="FILE", help="In place of MODEL: your own finite tables of f and g.")
@loading
@answering
def command(model: str | None, tables: str | None, load: Loader, **given: Any) -> Result:
    """Is a learner robust to a wrong model of behaviour?

    MODEL is the actual environment.

    \b
    Examples:
      exactirl robustness example:detour --actual boltzmann,beta=5
      exactirl robustness example:detour --assumed mce --assumed-discount 0.6 --epsilon 0.9
      exactirl robustness example:detour --actual mce --reward R1
      exactirl robustness --tables tables.yaml
    """
    given = {name: value for name, value in given.items() if value is not None}
    if (model is None) == (tables is None):
        raise InputError("give either a MODEL or --tables FILE")
    if tables is not None:
        load.refuse("a MODEL")
        return _on_tables(tables, given)
    assert model is not None
    others = [
        key for key in ("assumed_model", "judged_in") if given.get(key) not in (None, "actual", "assumed")
    ]
    actual, *loaded = load.together(model, *(given[key] for key in others))
    given.update(zip(others, loaded, strict=True))
    if "reward" not in given:
        return robustness(actual, **given)
    _refuse(given.keys() & {"criterion", "epsilon"}, "--reward, which gives the distances themselves")
    return learnable(actual, **given)


def _refuse(names: set[str], other: str) -> None:
    if names:
        raise InputError(f"--{min(names).replace('_', '-')} cannot be given with {other}")


def _on_tables(path: str, given: dict[str, str]) -> Result:
    _refuse(given.keys() - {"epsilon"}, "--tables")
    with located(path):
        return robustness_of_tables(parse_yaml(read_text(Path(path))), given.get("epsilon"))

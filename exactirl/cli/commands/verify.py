import click

from exactirl.cli.observing import listed
from exactirl.cli.options import Loader, answering, loading
from exactirl.derivations.result import Result
from exactirl.errors import InputError
lazy from exactirl.formats.certificates.verification import verify


@click.command("verify")
@click.argument("certificate")
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="MODEL",
    help="Confirm that it is about this; repeat for each.",
)
@click.option(
    "--discounts", multiple=True, metavar="X,Y", help="Take each model with each of these discounts."
)
@loading
@answering
def command(certificate: str, models: tuple[str, ...], discounts: tuple[str, ...], load: Loader) -> Result:
    """Re-check a certificate, and say what it shows.

    `python -m proofs_checks.kernel CERTIFICATE` makes the same check with Python's standard library alone.

    \b
    Examples:
      exactirl solve example:frozenlake --reward goal --certificate lake.json
      exactirl verify lake.json
      exactirl verify lake.json --model example:frozenlake --json
    """
    if not models:
        load.refuse("--model")
    if discounts and not models:
        raise InputError("--discounts needs --model")
    given = load.together(*models)
    return verify(
        certificate, [model.with_discount(x) for model in given for x in listed(discounts)] or given
    )

"""The `--certificate` option."""

from functools import wraps
from typing import Any

import click

from exactirl.cli.options import Command
from exactirl.cli.terminal import announce
from exactirl.derivations.result import Result
lazy from exactirl.formats.certificates.writing import certify


def certifying(command: Command) -> Command:
    """Add `--certificate FILE`. Put it below `answering`, so that a refusal leaves no file and no output."""

    @click.option("--certificate", metavar="FILE", help="Also write a certificate, for `exactirl verify`.")
    @wraps(command)
    def with_certificate(certificate: str | None, **rest: Any) -> Result:
        if certificate is None:
            return command(**rest)
        result: Result = command(**rest)
        for sentence in certify(result, certificate).omitted:
            announce(f"note: the certificate leaves this out: {sentence}")
        announce(f"wrote {certificate}")
        return result

    return with_certificate

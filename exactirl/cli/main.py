"""The `exactirl` command: finds the subcommand, and turns each failure into a message and a status."""

import io
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from exactirl import progress
from exactirl.cli import commands
from exactirl.cli.terminal import ProgressLine, say
from exactirl.errors import ExactIRLError, UnknownName
from exactirl.formats.files import protecting

EXAMPLES = """\b
Examples:
  exactirl solve gym:Taxi-v4 --discount 0.9
  exactirl compare example:frozenlake goal shaped
  exactirl distance mine.yaml designed learnt --json

\b
MODEL is a model file, another tool's file, example:NAME or gym:ID.
The examples are frozenlake, gridworld, random, detour, torus and
slippery-torus. A model file looks like this:
  discount: 9/10
  initial: home
  transitions:
    home: {rest: home, go: {work: 9/10, home: 1/10}}
    work: {stay: work}
  rewards:
    designed: {work: 1}
    learnt: {home: {go: 1}}

\b
`exactirl COMMAND --help` gives a command's options, with examples.
Exit status: 0 answered (yes or no), 1 a check failed, 2 bad input, 3 undecided."""


class Commands(click.Group):
    """Every module of `commands` is one subcommand, imported when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (known := self.list_commands(ctx)):
            raise UnknownName("command", cmd_name, known)
        return import_module(f"{commands.__name__}.{cmd_name}").command


@click.group(cls=Commands, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="exactirl")
def exactirl() -> None:
    """Exact answers about reward functions, each with its witness."""


def _show_misuse(error: click.ClickException) -> None:
    """Word a wrong command line as any other error, and show some right ones."""
    context = getattr(error, "ctx", None)
    if context is None or context.parent is None:
        error.show()
        return
    message = error.format_message()
    say(f"error: {message[:1].lower()}{message[1:]}")
    examples = re.findall(r"^ +(exactirl .*)", context.command.help or "", re.MULTILINE)
    for line in context.get_usage(), "Examples:", *(f"  {example}" for example in examples):
        say(line)
    say(f"`{context.command_path} --help` has the options.")


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:
        with ProgressLine() as line, progress.listening(line.show), protecting():
            return exactirl.main(arguments, prog_name="exactirl", standalone_mode=False) or 0
    except click.ClickException as error:
        _show_misuse(error)
        return 2
    except ExactIRLError as error:
        say(f"{'undecided' if error.exit_status == 3 else 'error'}: {error}")
        return error.exit_status
    except MemoryError:
        say("undecided: out of memory")
        return 3
    except click.Abort, KeyboardInterrupt:
        say("interrupted")
        return 130


def main() -> None:
    # BLAS threads cost more to start than they give back on the small products that we make.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run())

"""The options that commands share: how a model is loaded, and how an answer is shown."""

import json
import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import click

from exactirl.cli.terminal import announce, announcing_afterwards, clear, say
from exactirl.derivations.document import showing
from exactirl.derivations.result import Result
from exactirl.errors import InputError, NoDiscount, UnknownName, located, quoted
from exactirl.formats.additions import load_policies, load_rewards
from exactirl.formats.files import all_or_none
from exactirl.formats.sources import load, save
from exactirl.mdp.model import Model
lazy from exactirl.mdp.symbolic.parametric import specialise

Command = Callable[..., Any]

reward_option = click.option(
    "--reward", metavar="NAME", help="The reward; needed when the model has several."
)


def assignments(flag: str, given: tuple[str, ...]) -> dict[str, str]:
    """Read the values of a repeated NAME=VALUE option."""
    values = {}
    for text in given:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            output = "; -o is not for output: give the file as OUTPUT if the command has one, or use > FILE"
            advice = output if flag == "--option" and os.path.splitext(text)[1] else ""
            raise InputError(f"{flag} takes NAME=VALUE, not {quoted(text)}{advice}")
        if name in values:
            raise InputError(f"{flag} gives {quoted(name)} twice")
        values[name] = value
    return values


def _named_file(text: str) -> tuple[str, str | None]:
    """Split [NAME=]FILE into the file and the name."""
    name, equals, path = text.partition("=")
    return (path, name.strip()) if equals and not os.path.exists(text) else (text, None)


@dataclass(frozen=True)
class Loader:
    """Loads any MODEL argument under the shared options, and reports what loading changed."""

    discount: str | None
    options: dict[str, str]
    values: dict[str, str]
    rewards: tuple[str, ...]
    policies: tuple[str, ...]
    layout: str | None

    def __call__(self, source: str) -> Model:
        [model] = self.together(source)
        return model

    def together(self, *sources: str) -> list[Model]:
        """Load the models of one question."""
        return self.settle(*map(self.read, sources))

    def without_discount(self, source: str) -> Model:
        """Load a model whose discount will become a parameter, so that its source need not have one."""
        try:
            return self(source)
        except NoDiscount:
            one, other = (replace(self, discount=any_one).read(source) for any_one in ("1/2", "1/3"))
            [model] = self.settle(one)
            if model.parameters or one.rewards != other.rewards:  # then the discount does matter
                raise
            return model

    def read(self, source: str) -> Model:
        """Return a model before --set."""
        if reserved := self.options.keys() & {"source", "discount"}:
            raise InputError(f"{quoted(reserved.pop())} cannot be given with --option")
        model = load(source, self.discount, **{"layout": self.layout, **self.options})
        for text in self.rewards:
            if text in model.rewards and not os.path.exists(text):
                raise InputError(f"--rewards adds those of a file, and the model already has {quoted(text)}")
            model = load_rewards(model, *_named_file(text), layout=self.layout)
        for text in self.policies:
            model = load_policies(model, *_named_file(text))
        return model

    def settle(self, *models: Model) -> list[Model]:
        """Give each model the values of those parameters that it has, and print the notes."""
        settled = list(models)
        if self.values:
            names = [model.parameters.names if model.parameters else () for model in models]
            known = dict.fromkeys(name for own in names for name in own)
            with located("--set"):
                if unknown := [name for name in self.values if name not in known]:
                    raise UnknownName("parameter", unknown[0], known)
                settled = [
                    specialise(model, {name: x for name, x in self.values.items() if name in own})
                    for model, own in zip(models, names, strict=True)
                ]
        for model in settled:
            for note in model.notes:
                say(f"note: {note}")
        return settled

    def refuse(self, needed: str) -> None:
        """Refuse every option on loading, for a command line that has no model."""
        if any(vars(self).values()):
            raise InputError(f"options on loading, such as --discount and --set, need {needed}")

    def save(self, model: Model, path: str, what: str = "") -> None:
        """Write a model, and say so, with whatever its format could not hold."""
        for note in save(model, path, self.layout):
            announce(f"note: {note}")
        announce(f"wrote {what} to {path}" if what else f"wrote {path}")


def loading(command: Command) -> Command:
    """Add the options on loading. The command receives them as one `Loader`, named `load`."""

    def repeated(*names: str, metavar: str, help: str) -> Callable[[Command], Command]:
        return click.option(*names, multiple=True, metavar=metavar, help=help)

    @click.option("--discount", metavar="NUMBER", help="Set or override the discount, such as 0.9 or 19/20.")
    @repeated("--option", "-o", metavar="NAME=VALUE", help="An option of the example, environment or format.")
    @repeated("--set", "fixed", metavar="NAME=VALUE", help="Give a parameter of the model a value.")
    @repeated("--rewards", "reward_files", metavar="[NAME=]FILE", help="Add rewards: .csv, .npy or .yaml.")
    @repeated("--policies", "policy_files", metavar="[NAME=]FILE", help="Add policies: .csv, .npy or .yaml.")
    @click.option(
        "--layout",
        type=click.Choice(["pymdptoolbox", "seals"]),
        help="Whether arrays put the action or the state first.",
    )
    @wraps(command)
    def with_loader(
        discount: str | None,
        option: tuple[str, ...],
        fixed: tuple[str, ...],
        reward_files: tuple[str, ...],
        policy_files: tuple[str, ...],
        layout: str | None,
        **rest: Any,
    ) -> Any:
        options, values = assignments("--option", option), assignments("--set", fixed)
        return command(load=Loader(discount, options, values, reward_files, policy_files, layout), **rest)

    return with_loader


def _shown(result: Result, as_json: bool, explain: str | None) -> str:
    explanation = result.explain().render(explain) if explain else None
    if as_json:
        return json.dumps(result.to_json() | ({"explanation": explanation} if explanation else {}))
    return explanation or result.summary().render()


def answering(command: Command) -> Command:
    """Add the options on output. The command returns a `Result`, which is shown here.

    Its files take their places only once all of them, and the text to print, have been made.
    """

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every number whole.")
    @click.option(
        "--explain",
        type=click.Choice(["text", "markdown", "latex", "latex-fragment", "html"], case_sensitive=False),
        is_flag=False,
        flag_value="text",
        help="Print the derivation; as text, if no format follows.",
    )
    @click.option("--all", "everything", is_flag=True, help="Show every row of long tables.")
    @wraps(command)
    def with_output(as_json: bool, explain: str | None, everything: bool, **rest: Any) -> int:
        with announcing_afterwards(), all_or_none():
            result: Result = command(**rest)
            with showing() if everything else nullcontext():
                text = _shown(result, as_json, explain)
        clear()
        click.echo(text)
        return result.exit_status

    return with_output

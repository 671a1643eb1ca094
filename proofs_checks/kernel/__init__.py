"""Re-check a certificate, with the standard library alone. Nothing is solved: it multiplies and compares.

Read in this order: reading.py, models.py, facts.py, dimension.py.
docs/appendix/certificate-format.md specifies the format.
"""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import NamedTuple

from . import facts
from .dimension import dimension
from .models import Context, Layout, Model, Reward
from .reading import Malformed, Node, Rejected

__all__ = ["Malformed", "Rejected", "Verified", "read", "verify"]

FORMAT, VERSION = "exactirl-certificate", 1
MOST_BYTES = 4_000_000_000

FACTS: dict[str, Callable[..., str]] = {
    "optimal-values": facts.optimal_values,
    "optimal-actions": facts.optimal_actions,
    "same-optimal-actions": facts.same_optimal_actions,
    "scaling": facts.scaling,
    "different-order": facts.different_order,
    "starc": facts.starc,
    "range-distance": facts.range_distance,
    "regret": facts.regret,
    "dimension": dimension,
}


class Verified(NamedTuple):
    """The models and rewards of a valid certificate, and a sentence for each of its facts."""

    context: Context
    statements: list[str]


def read(path: Path) -> Node:
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise Malformed(f"there is no such regular file of at most {MOST_BYTES:,} bytes")
        return Node.parse(path.read_bytes())
    except OSError as error:
        raise Malformed(f"cannot read the file: {error.strerror}") from None


def setting(root: Node) -> tuple[Context, Node]:
    """Read everything but the facts, and return those as they stand."""
    if (header := root.entries()).get("format", root).value != FORMAT:
        root.refuse(f"its 'format' is not '{FORMAT}'")
    if header.get("version", root).value != VERSION or header["version"].index() != VERSION:
        root.refuse(f"its 'version' is not {VERSION}, the only one that this release reads")
    *_, states, actions, models, rewards, claims = root.fields(
        "format", "version", "states", "actions", "models", "rewards", "facts"
    )
    layout = Layout(states, actions)
    named = {name: Model(name, layout, node) for name, node in models.entries().items()}
    paid = {name: Reward(name, layout, node) for name, node in rewards.entries().items()}
    return Context(layout, named, paid, {}), claims


def check(context: Context, fact: Node) -> str:
    """Check one fact. Its keys are "fact", and the names of its function's arguments."""
    function = (fact.entries().get("fact") or fact.refuse("the key 'fact' is missing")).among(FACTS)
    _, *keys = signature(function).parameters
    _, *nodes = fact.fields("fact", *keys)
    if keys[0] != "model":
        return function(context, *nodes)
    model = nodes[0].among(context.models)
    return f"In {model.name}, {function(context, model, *nodes[1:])}"


def verify(root: Node) -> Verified:
    """Return what a certificate shows, or raise `Malformed` or `Rejected`."""
    context, claims = setting(root)
    return Verified(
        context, [check(context, fact) for fact in claims.items() or claims.refuse("it is empty")]
    )

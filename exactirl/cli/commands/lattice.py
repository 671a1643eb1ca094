import click

from exactirl.cli.observing import OBJECTS_HELP, policy_option
from exactirl.cli.options import Loader, answering, loading
from exactirl.cli.terminal import announce
from exactirl.derivations.result import Result
from exactirl.formats.files import write_text
lazy from exactirl.ambiguity.lattice import lattice


@click.command("lattice", epilog=OBJECTS_HELP)
@click.argument("model")
@click.argument("objects", metavar="[OBJECT]...", nargs=-1)
@click.option("--dot", metavar="FILE", help="Write the diagram for Graphviz.")
@click.option("--graphml", metavar="FILE", help="Write the diagram as GraphML.")
@policy_option
@loading
@answering
def command(
    model: str, objects: tuple[str, ...], dot: str | None, graphml: str | None, policy: str, load: Loader
) -> Result:
    """Order reward objects by how ambiguous they are.

    With no OBJECT it takes them all. With two, it also says why each does or does not refine the other.
    Here order-all-dynamics, the order under every τ, is an object too.

    \b
    Examples:
      exactirl lattice example:frozenlake --dot lattice.dot
      exactirl lattice example:detour v-optimal boltzmann
    """
    found = lattice(load(model), objects or None, policy)
    for path, text in (dot, found.dot), (graphml, found.graphml):
        if path is not None:
            write_text(path, text())
            announce(f"wrote {path}")
    return found

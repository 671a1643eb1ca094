"""A subspace for people: its basis as a table, and the derivation of its dimension."""

from functools import reduce
from itertools import islice
from operator import add
from typing import Any

import numpy as np

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Document, Paragraph, Part, Table, row_limit
from exactirl.derivations.statements import Chain, eq
from exactirl.derivations.terms import num, sym, total
from exactirl.errors import counted
from exactirl.mdp.reward import Reward
from exactirl.rewards.spaces.subspaces import Subspace

MAX_PRINTED = 20_000


def label_text(label: str | tuple[str | None, ...]) -> str:
    return label if isinstance(label, str) else f"({', '.join('·' if x is None else x for x in label)})"


def in_brief(reward: Reward) -> Part:
    """Return a reward's first terms, as a table cell."""
    most = None if row_limit() is None else 3
    terms = reward.terms()
    parts = [
        part for value, place in islice(terms, most) for part in (", ", value, f" at {label_text(place)}")
    ]
    return (*parts[1:], ", …" if next(terms, None) else "") if parts else 0


def basis_table(space: Subspace) -> Table | Paragraph | None:
    """Return the first generators, and the first vectors of the block."""
    if not space.dimension:
        return None
    if (
        row_limit() is not None
        and space.origin
        and space.origin.operation != "sum"
        and space.origin.kernel.costly
    ):
        return Paragraph("The basis needs a long exact solve (--all shows it).")
    if row_limit() is None and space.dimension > MAX_PRINTED:
        return Paragraph(
            f"A basis is printed whole up to {MAX_PRINTED:,} vectors; in Python, `basis` makes each."
        )
    basis, count = space.basis, len(space.names)
    labels: Any = basis
    if row_limit() is not None and space.dimension > 12:
        labels = [*islice(space.names, 4), *islice(basis, count, count + 4)]
    rows = ((label_text(label), in_brief(basis[label])) for label in labels)
    caption = "Basis; terms add, and · stands for any"
    return Table(["label", "reward at (s, a, s′)"], rows, caption, space.dimension)


def summarise(space: Subspace) -> Document:
    where = f", where {' and '.join(conditions)}" if (conditions := space.conditions) else ""
    size = Paragraph(f"Dimension {space.dimension:,}, of {space.frame.triples:,} for all rewards{where}.")
    return Document(f"Subspace: {space.name}", [size, basis_table(space)])


def explain_subspace(space: Subspace) -> Derivation:
    proof = Derivation(f"The subspace {space.name}")
    derive_dimension(proof, space)
    derive_basis(proof, space)
    return proof


_OVERLAP = "The conditions for a combination of both parts' generators to lie in the sum of their blocks"
_MATRICES = {
    "kernel": "Its defining equations",
    "span": "The conditions for a combination of the given rewards to vanish",
    "sum": _OVERLAP,
    "intersection": _OVERLAP,
    "section": "The conditions for a combination of the first part's generators to lie in the second",
}


def derive_dimension(proof: Derivation, space: Subspace) -> None:
    """Add the steps that count a subspace's dimensions, after those of the subspaces it is made from."""
    words, checks = f"It has {counted(len(space.names), 'independent generator')}.", []
    terms = [num(len(space.names))]
    if origin := space.origin:
        for part in origin.parts:
            derive_dimension(proof, part)
        kernel, (height, width) = origin.kernel, origin.kernel.matrix.shape
        free = origin.operation not in ("span", "sum")
        terms = [num(width), -num(kernel.rank)] if free else terms
        words = (
            f"{_MATRICES[origin.operation]} form a {height:,} × {width:,} matrix of rank {kernel.rank:,} "
            f"({kernel.evidence}). Each {'free' if free else 'pivot'} column gives a generator."
        )
        if free and len(kernel.free) and not kernel.costly:
            checks = _substituted(kernel.matrix, kernel.basis.row(0))
    if space.equations is not None:
        count = space.equations.matrix.height
        words += f" Its block is cut from the C·S triples by {counted(count, 'independent equation')}."
        terms = [num(space.layout.size) * space.frame.states, -num(count), *terms]
    sides = [reduce(add, terms)] * (len(terms) > 1) + [num(space.dimension)]
    proof.step(f"{space.name}. {words}", eq(sym("dim", value=space.dimension), *sides))
    if checks:
        proof.step("The first kernel vector, put into the first equations that read it, gives 0.", *checks)


def _substituted(forms: Matrix, vector: dict[int, Scalar]) -> list[Chain]:
    rows = np.unique(forms.rows[np.isin(forms.columns, list(vector))])
    return [
        eq(total([num(entry) * vector[j] for j, entry in forms.row(k).items() if j in vector]), 0)
        for k in rows[: None if row_limit() is None else 3].tolist()
    ]


def derive_basis(proof: Derivation, space: Subspace) -> None:
    """Add the basis, and put the first vectors of its block back into their equations."""
    if (table := basis_table(space)) is None:
        return
    block = ", and for each triple left free, the solution that is 1 there and 0 at the rest"
    proof.step(f"A basis: the generators{block * bool(space.equations)}.", table)
    if equations := space.equations:
        read = (j for j in equations.matrix.columns.tolist() if not equations.is_pivot(j))
        vectors = map(equations.solution, islice(read, 3))
        if lines := [line for vector in vectors for line in _substituted(equations.matrix, vector)]:
            proof.step("The first such solutions that an equation reads do satisfy it.", *lines)

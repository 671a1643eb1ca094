"""How the regions of a model are shown and explained."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from exactirl.algebra.indices import Mask
from exactirl.algebra.scalars import Number, Scalar
from exactirl.algebra.symbolic.cases import Case
from exactirl.algebra.symbolic.number_fields import Ratio
from exactirl.algebra.symbolic.roots import Algebraic
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Block, Document, Heading, Paragraph, Table
from exactirl.derivations.statements import eq
from exactirl.derivations.terms import sym
from exactirl.mdp.solving.solution import Solution
from exactirl.mdp.symbolic.by_cases import READABLE, label, readable
from exactirl.mdp.symbolic.regions import Regions, at_case


def _shown(case: Case, scalar: Scalar) -> Any:
    number = at_case(case, scalar)
    return f"≈ {number.decimal(10)}" if isinstance(number, Ratio) else readable(number)


def overview(found: Regions) -> Iterator[Block]:
    """Yield the blocks that say where the optimal actions change, and how."""
    yield found.domain()
    if found.breakpoints:
        rows = ((point if len(str(point)) < READABLE else _long_root(point),) for point in found.breakpoints)
        yield Table([f"breakpoints of {found.parameters.names[0]}"], rows, total=len(found.breakpoints))
    first, line = found.cases[0].answer.optimal_actions, len(found.parameters) == 1
    layout, differs = first.layout, np.zeros_like(first.mask)
    for case in found.cases:
        differs |= case.answer.optimal_actions.mask != first.mask

    def states_of(choices: Mask) -> dict[str, None]:
        return dict.fromkeys(layout.states[k] for k in layout.state_of[choices])

    varying = states_of(differs)

    def changes(k: int) -> str:
        now, before = (found.cases[j].answer.optimal_actions for j in (k, max(k - 1, 0)))
        states = states_of(now.mask != before.mask) if line and k else varying
        return "; ".join(f"{state}: {now.describe(state)}" for state in states)

    if varying:
        lines = ((label(case), changes(k)) for k, case in enumerate(found.cases))
        caption = (
            "Each row lists the states that differ from the row above" if line and len(varying) > 1 else ""
        )
        yield Table(["where", "optimal actions"], lines, caption, len(found.cases))
    if steady := [state for state in first if first[state] and state not in varying]:
        yield Table(
            ["state", "optimal in every case"],
            ((s, first.describe(s)) for s in steady),
            total=len(steady),
        )
    if (best := found.blackwell) is not None:
        choices = "; ".join(f"{state}: {best.describe(state)}" for state in best if best[state])
        yield Paragraph(f"Blackwell-optimal, that is for all discounts close enough to 1: {choices}.")


def summarise(found: Regions) -> Document:
    """Show the overview, and the values of each case if they are short."""
    title, blocks = f"Optimal actions and values under the reward {found.name}", list(overview(found))
    if any(isinstance(readable(case.answer.scalar_return), str) for case in found.cases):
        blocks.append(Paragraph("The values are long formulas, which --all and --json show."))
        return Document(title, blocks)
    for case in (shown := few(found.cases)):
        solution = case.answer
        rows = (
            (state, _shown(case, solution.values.scalar(state)), solution.optimal_actions.describe(state))
            for state in found.model.states
        )
        blocks += [
            Heading(label(case)),
            Paragraph("Optimal return J* = ", _shown(case, solution.scalar_return)),
            Table(["state", "V*", "optimal actions"], rows, total=len(found.model.states)),
        ]
    if more := len(found.cases) - len(shown):
        blocks.append(Paragraph(f"… and the values of {more:,} more cases (--all shows them)."))
    return Document(title, blocks)


def explain_regions(found: Regions) -> Derivation:
    """Check each case at one point."""
    proof = Derivation(f"Where each action is optimal under the reward {found.name}")
    proof.add(found.domain())
    proof.say(
        "A policy is optimal just where none of its advantages is positive. They are rational functions "
        "of the parameters, and change sign only at their zeros. So each case is checked at one point; "
        "no advantage has a zero inside it, unless it is 0 throughout."
    )
    found.explain_each(proof, lambda case: _explain_case(proof, case))
    return proof


def _explain_case(proof: Derivation, case: Case) -> None:
    solution: Solution = case.answer
    if not (case.is_point and solution.model.parameters):
        proof.add(solution.explain())
        return
    advantages, layout = solution.advantages.vector, solution.model.layout

    def vanishes(choice: int) -> Any:
        return eq(sym("A")(*layout.label(choice), value=at_case(case, advantages[choice])), 0)

    ties = [k for k in np.flatnonzero(solution.optimal_actions.mask).tolist() if advantages[k]]
    proof.say("Values are continuous, so the formulas of the cell below hold here too.")
    if ties:
        reason = "The minimal polynomial of this point divides the numerators of these advantages."
        proof.each(reason, ties, vanishes, noun="actions")


def _long_root(point: Number) -> str:
    kind = f", a root of degree {point.polynomial.degree()}" if isinstance(point, Algebraic) else ""
    return f"{point.decimal()}…{kind} (exact in --json)"

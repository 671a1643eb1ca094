"""A class of rewards for people: its summary and its derivation."""

from collections.abc import Iterator

import numpy as np

from exactirl.ambiguity.identifiability import Ambiguity
from exactirl.ambiguity.inequalities import Inequalities, Inequality
from exactirl.ambiguity.partitions import OptimalActions, OptimalValues, Rays
from exactirl.ambiguity.settings import Setting
from exactirl.derivations.derivation import Derivation, few
from exactirl.derivations.document import Block, Bullets, Document, Paragraph, Part, Table
from exactirl.derivations.statements import chain, eq
from exactirl.derivations.terms import num, sym, total
from exactirl.errors import counted
from exactirl.mdp.solving.chain import Chain
from exactirl.rewards.spaces.named import unreachable
from exactirl.rewards.spaces.views import basis_table, derive_basis, derive_dimension, in_brief

_WORDS = {True: "yes", False: "no", None: "undecided"}

_SHAPES = {
    Rays: "The class of R is {cR + X : c > 0, X in K}, which spans K and R.",
    OptimalActions: "The class of R is the cone where, for some ψ, r + Mψ is 0 at the choices seen to be "
    "optimal and negative elsewhere. Strict inequalities cost no dimension, so the equations give its span.",
    OptimalValues: "The class of R has r + MV* ≤ 0, with an equality in each state: a cone for each "
    "deterministic policy, in which the means of that policy's choices are fixed.",
}


def _size(answer: Ambiguity) -> str:
    low, high = answer.rewards.bounds
    size = f"{low:,}" if low == high else f"between {low:,} and {high:,} (undecided)"
    return f"{'an' if answer.shape[0] == 'a' else 'a'} {answer.shape} of dimension {size}"


def _identified(answer: Ambiguity) -> str:
    if not answer.identified:
        return _WORDS[answer.identified]
    return "yes, up to a constant" if answer.dimension else "yes, exactly"


def headline(answer: Ambiguity) -> str:
    transfer = f"; transfers: {_WORDS[answer.transfers]}" if answer.rewards.setting.target else ""
    chosen = [
        f"{state}: {'/'.join(actions)}"
        for table in answer.verdict.get("optimal_actions", ())
        for state, actions in table.items()
        if actions
    ]
    optimal = f"; optimal at {', '.join(chosen)}" if 0 < len(chosen) <= 12 else ""
    return f"{_size(answer)}; identified: {_identified(answer)}{transfer}{optimal}"


def _condition(row: Inequality) -> Part:
    psi = sym("ψ")
    terms = [
        -psi(state) if weight == -1 else num(weight) * psi(state) for state, weight in row.potential.items()
    ]
    return chain(total([sym("r")(row.state, row.action), *terms]), row.relation, row.bound)


def _inequalities(answer: Ambiguity) -> Table | None:
    if not (rows := Inequalities(answer.rewards)):
        return None
    several, drawn = len(answer.rewards.partitions) > 1, answer.rewards.setting.reward is None
    rules = {
        "for some ψ" + " in each source" * several
        if isinstance(p, OptimalActions)
        else "with an equality in each state"
        for _, p in rows.sources
    }
    caption = f"Conditions on the mean r, {', and '.join(sorted(rules))}" + " (for a random reward)" * drawn
    cells = ([*[row.source] * several, _condition(row)] for row in map(rows.at, few(range(len(rows)))))
    return Table([*["source"] * several, "condition"], cells, caption, len(rows))


def _transfer(answer: Ambiguity) -> Iterator[Block]:
    yield Paragraph(f"Transfers to the target: {_WORDS[answer.transfers]}.")
    if answer.direction is not None:
        yield Paragraph(
            "This direction is unseen, and changes the target's order: ", in_brief(answer.direction)
        )
    elif answer.transfers is None:
        yield Paragraph("No direction near the reward changes the order there, but a far one may.")


def _title(setting: Setting) -> str:
    count, names = len(setting.models), " and ".join(each.name for each in setting.objects)
    return f"Ambiguity of {names}" + f", in {count} environments" * (count > 1)


def summarise(answer: Ambiguity) -> Document:
    setting = answer.rewards.setting
    space, count = setting.space, len(setting.models)
    whose = (
        "Each class"
        if answer.rewards.linear
        else "The reward's class"
        if setting.reward
        else "A generic class"
    )
    among = "all rewards" if not space.codimension else f"the subspace {space.name}"
    blocks: list[Block] = [
        Paragraph(f"{whose} is {_size(answer)}, in {among} (dimension {space.dimension:,})."),
        Paragraph(f"Identified: {_identified(answer)}."),
        *(_transfer(answer) if setting.target else ()),
        Bullets(
            f"{each.title[0].upper()}{each.title[1:]}: kept by {each.invariances}."
            for each in setting.objects
        ),
    ]
    model = setting.models[0]
    if (
        count == 1
        and model.reachable.left_out
        and all(unreachable(model) <= p.invariant for _, p in setting.sources)
    ):
        blocks.append(model.reachable.note())
    if not (inequalities := _inequalities(answer)):
        blocks.append(basis_table(answer.space))
    return Document(_title(setting), [*blocks, inequalities])


def explain_ambiguity(answer: Ambiguity) -> Derivation:
    rewards, setting = answer.rewards, answer.rewards.setting
    proof = Derivation(_title(setting))
    proof.say(
        "Write r for the mean of R over s′, M for the matrix with rows γτ(·|s,a) − e_s, Π for the policy's "
        "average, and Δ for the difference between two rewards. K(f) is what can be added unseen by f."
    )
    proof.section("What each source leaves")
    for each, partition in setting.sources:
        where = f"{partition.invariant.name}, at discount ", partition.model.gamma
        proof.step((*where, f". {each.reason}"), reference=each.reference)
        if shape := _SHAPES.get(type(partition)):
            proof.step(shape)
    if not rewards.linear and setting.reward is None:
        proof.step(
            "The reward is generic. Finitely many cones of optimal actions cover the rewards, so its own is "
            "open. For orders and V*, a reward was drawn at random, and what follows is exact for it."
        )
    if table := _inequalities(answer):
        proof.step("Solving for the reward gives the inequalities.", table)
    proof.section("The dimension")
    derive_dimension(proof, rewards.inner)
    if rewards.graph is not None:
        states = setting.models[0].process.size
        proof.step(
            "After any other change, exactly one reward of the state alone restores V*. So V* takes one "
            f"dimension from each of the {counted(states, 'state')} with an action.",
            eq(sym("dim", value=answer.dimension), num(rewards.graph + states) - states),
        )
    derive_basis(proof, rewards.inner)
    proof.say(f"So the class is {_size(answer)}. Identified: {_identified(answer)}.")
    if setting.target:
        _derive_transfer(proof, answer)
    return proof


def _derive_transfer(proof: Derivation, answer: Ambiguity) -> None:
    target = answer.rewards.setting.target
    assert target is not None
    proof.section("Transfer")
    proof.step(
        "Two rewards order the target's policies alike exactly when one is a positive multiple of the other "
        "plus a reward under which all its policies tie.",
        reference="Theorem 26",
    )
    if (direction := answer.direction) is None:
        if answer.transfers:
            proof.step("Adding the class's directions to those rewards, and to R for a cone, raises no rank.")
    else:
        part = target.reachable
        means = target.expected(direction)[part.choices]
        gains = means + part.process.shaping @ Chain.uniform(part.process).values(means)
        place = np.flatnonzero(gains.nonzero())[0]
        proof.step(("The class holds the direction X: ", in_brief(direction), "."))
        proof.step(
            "Policies do not tie under X in the target: under the uniform policy it has an advantage."
            + " Nor is X such a reward plus a multiple of R." * (direction not in answer.rewards.lines),
            chain(
                sym("A", sub="X")(*target.layout.label(part.choices[place]), value=gains[place]),
                "=",
                gains[place],
                "≠",
                0,
            ),
        )
    proof.say(f"Transfers: {_WORDS[answer.transfers]}.")

"""What potential shaping and S′-redistribution are as subspaces, and what they do (A.5, A.7 and C.2)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from flint import fmpq

from exactirl.algebra.scalars import Scalar
from proofs_checks.claims import SYMBOLIC, Claim, Run
from proofs_checks.claims.tools.lassos import lassos_from, random_lasso, trajectory_returns
from proofs_checks.claims.tools.linear import (
    Row,
    coordinates,
    kernel,
    minus,
    plus,
    rank,
    ratio,
    same_span,
    times,
    transposed,
    unit,
    units,
    within,
)
from proofs_checks.claims.tools.settings import settings
from proofs_checks.claims.tools.supply import MAX_RANKED, Case, cases, limit, named
from proofs_checks.claims.tools.symbols import (
    POSITIVE,
    REAL,
    Generic,
    for_every_discount,
    generic_models,
    shapes_text,
)
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import worst_regret

LASSOS = (
    "trajectories from one state that end in a loop are compared, which is enough to force the shaping; a "
    "trajectory may also end at a terminal state, where Φ is 0"
)


def at_every_discount(run: Run, what: str, holds: Callable[[MDP], bool]) -> None:
    """Expect something that τ has no part in, of each small shape and at every γ in (0, 1)."""
    shapes = run.size(
        [(1, 1), (1, 2), (2, 1), (2, 2)], [(1, 1), (1, 2), (1, 3), (2, 1), (2, 2), (2, 3), (3, 2)]
    )
    for states, actions in shapes:
        run.expect(_answers(states, actions, holds) == [True], what, states=states, actions=actions)
    run.scope = f"all rewards and discounts, with {shapes_text(shapes)}"
    run.show(f"By ranks, at every γ in (0, 1): {what}.")


def _answers(states: int, actions: int, answer: Callable[[MDP], Any]) -> list[Any]:
    tau = [[[fmpq(1, states)] * states] * actions] * states
    return for_every_discount(lambda gamma: answer(MDP.of(tau, gamma)))


def unshaped(mdp: MDP, reward: Row) -> tuple[Row, Row]:
    """Split a reward into a shaping, given by Φ, and a rest that is 0 on each first action's loop."""
    loops = (reward[own[0] * mdp.size + state] if own else fmpq(0) for state, own in enumerate(mdp.choices))
    potential = [paid / (mdp.gamma - 1) for paid in loops]
    return potential, minus(reward, mdp.shaping(potential))


def relatives(case: Case) -> dict[str, Row]:
    """Return the rewards of a case, and shapings of the first with and without a scale or Φ at the start."""
    mdp, rewards = case.mdp, case.tables()
    name, reward = next(iter(rewards.items()))
    ranks = {state: fmpq(place) for place, state in enumerate(mdp.live)}
    anchored, raised = ([ranks.get(s, -lift) + lift for s in range(mdp.size)] for lift in (0, 1))
    return rewards | {
        f"{name} with a shaping": plus(mdp.shaping(raised), reward),
        f"3·{name} with a shaping": plus(mdp.shaping(anchored), reward, 3),
        f"−{name} with a shaping": plus(mdp.shaping(anchored), reward, -1),
    }


def lasso_pairs(run: Run) -> Iterator[tuple[str, MDP, tuple[Row, Row], tuple[Row, Row]]]:
    """Yield pairs of rewards, named, with their returns on lassos from the first live state."""
    scope = run.scope if run.model is None else ""
    for case in cases(run, 4):
        mdp, rewards = case.mdp, relatives(case)
        weights = [lasso.weights(mdp) for lasso in lassos_from(mdp, mdp.live[0])]
        returns = {name: trajectory_returns(weights, reward) for name, reward in rewards.items()}
        for one, two in combinations(rewards, 2):
            yield case.at(named((one, two))), mdp, (rewards[one], rewards[two]), (returns[one], returns[two])
    run.scope = f"{scope}; and pairs of rewards in {run.scope}" if scope else run.scope


def _forms(mdp: MDP) -> list[Row]:
    return [lasso.form(mdp) for lasso in lassos_from(mdp, 0)]


def _constant_just_for_shapings(mdp: MDP) -> bool:
    first, *others = _forms(mdp)
    return same_span(kernel([minus(form, first) for form in others], mdp.triples), mdp.shapings)


def _show_pairs(run: Run, text: str, rows: dict[str, dict[str, Any]]) -> None:
    """Show name → column → value for the user's pairs of rewards."""
    if run.model is not None:
        columns = next(iter(rows.values()))
        run.show(text, {column: {name: row[column] for name, row in rows.items()} for column in columns})


@Claim(
    "proposition-86", "A.7", SYMBOLIC,
    "Two rewards rank all lotteries over trajectories from each state alike if and only if they differ by "
    "potential shaping and positive scaling.",
    reading=LASSOS,
    false="any scaling will do, a negative one too",
    on_model=True,
)  # fmt: skip
def proposition_86(run: Run) -> None:
    if run.model is None:
        at_every_discount(
            run, "G₂ − c·G₁ is constant just if R₂ − c·R₁ is a shaping", _constant_just_for_shapings
        )
    rows: dict[str, dict[str, Any]] = {}
    for name, mdp, rewards, returns in lasso_pairs(run):
        # A regret among a few of the trajectories is one among all, and is mostly there to be found.
        parts = [[each[:: len(each) // 100 + 1] for each in returns]] * (len(returns[0]) > 100) + [
            list(returns)
        ]
        regrets = (worst_regret(*part[::way]) for part in parts for way in (1, -1))
        scale, alike = ratio(*(unshaped(mdp, reward)[1] for reward in rewards)), not any(regrets)
        related = scale is not None and run.vary(scale > 0, scale != 0)
        run.expect(alike == related, "ranked alike just if c > 0 and Φ exist", pair=name, c=scale)
        rows[name] = {"lotteries ranked alike": alike, "c": scale}
    _show_pairs(
        run, "Lotteries are compared by G alone; apart from that, R₂ = c·R₁ + shaping is solved.", rows
    )


@Claim(
    "proposition-87", "C.2", SYMBOLIC,
    "Shaping by Φ lowers G, Q and V by Φ at the first state and J by the mean of Φ under μ₀, and leaves "
    "the advantages as they are.",
    reading="G is checked on trajectories that end in a loop",
    false="it raises them instead",
    on_model=True,
)  # fmt: skip
def proposition_87(run: Run) -> None:
    for place, (mdp, policy, mean, potential) in enumerate(settings(run)):

        def paid(triple: int, mdp: MDP = mdp, potential: Row = potential) -> Scalar:
            choice, arrival = divmod(triple, mdp.size)
            return mdp.gamma * potential[arrival] - potential[mdp.owner[choice]]

        drop = times(run.vary(1, -1), potential)
        for start in mdp.live[:3] * 3:
            lasso = random_lasso(run.random, mdp, start)
            change = sum(count * paid(triple) for triple, count in lasso.weights(mdp).items())
            run.expect(
                change == -drop[start], "G₂ = G₁ − Φ(s₀)", stem=lasso.stem, loop=lasso.loop, change=change
            )
        extra = [sum(p * paid(k * mdp.size + t) for t, p in row.items()) for k, row in enumerate(mdp.tau)]
        shaped = plus(mean, extra)
        before, after = mdp.values(policy, mean), mdp.values(policy, shaped)
        run.expect(after == minus(before, drop), "V₂ = V₁ − Φ")
        run.expect(mdp.q(shaped, after) == minus(mdp.q(mean, before), mdp.here(drop)), "Q₂ = Q₁ − Φ")
        run.expect(mdp.advantages(shaped, after) == mdp.advantages(mean, before), "A₂ = A₁")
        run.expect(mdp.returns(policy, extra) == -mdp.at_start(drop), "J₂ = J₁ − E[Φ(S₀)]")
        if not place:
            table = {"Φ": potential, "V₁": before, "V₂": after}
            run.show("The values before and after.", {name: mdp.by_state(row) for name, row in table.items()})


@Claim(
    "proposition-89", "C.2", SYMBOLIC,
    "G₂ = G₁ + k on all trajectories from a state s if and only if R₂ is R₁ shaped by a Φ with Φ(s) = −k.",
    reading=LASSOS,
    false="Φ(s) = k",
    on_model=True,
)  # fmt: skip
def proposition_89(run: Run) -> None:
    if run.model is None:
        at_every_discount(
            run, "G₂ − G₁ is constant just if R₂ − R₁ is a shaping", _constant_just_for_shapings
        )
    rows: dict[str, dict[str, Any]] = {}
    for name, mdp, (first, second), returns in lasso_pairs(run):
        changes = minus(returns[1], returns[0])
        shift = changes[0] if min(changes) == max(changes) else None
        potential, rest = unshaped(mdp, minus(second, first))
        at_start = None if any(rest) else potential[mdp.live[0]]
        wanted = None if shift is None else run.vary(-shift, shift)
        run.expect(
            at_start == wanted, "Φ exists just if k does, and Φ(s) = −k", pair=name, k=shift, Φ=at_start
        )
        rows[name] = {"k": shift, "Φ(s)": at_start}
    _show_pairs(run, "With s the first state that has an action, k comes from G and Φ from R.", rows)


@Claim(
    "proposition-90", "C.2", SYMBOLIC,
    "G₂ = c·G₁ on all trajectories from a state s if and only if R₂ is c·R₁ shaped by a Φ with Φ(s) = 0.",
    reading=f"c > 0; {LASSOS}",
    false="Φ(s) may be anything",
    on_model=True,
)  # fmt: skip
def proposition_90(run: Run) -> None:
    if run.model is None:
        at_every_discount(
            run,
            "G₂ − c·G₁ is 0 just if R₂ − c·R₁ is a shaping with Φ(s) = 0",
            lambda mdp: same_span(kernel(_forms(mdp), mdp.triples), mdp.shapings[1:]),
        )
    rows: dict[str, dict[str, Any]] = {}
    for name, mdp, rewards, returns in lasso_pairs(run):
        parts = (unshaped(mdp, reward) for reward in rewards)
        kept = [[*rest, run.vary(potential[mdp.live[0]], 0)] for potential, rest in parts]
        row = {"c from G": ratio(*returns), "c from R": ratio(*kept)}
        run.expect(row["c from G"] == row["c from R"], "both sides give one c, or none", pair=name, **row)
        rows[name] = row
    _show_pairs(run, "The scale, if there is one, with s the first state that has an action.", rows)


@Claim(
    "proposition-91", "C.2", SYMBOLIC,
    "The shapings, which are the rewards γΦ(s) − Φ(s′), and the rewards of mean 0 are subspaces of "
    "dimensions |S| and |S||A|(|S| − 1) that meet only in 0.",
    reading="terminal states, where Φ is 0, do not count in the first dimension",
    repair="the shapings are the rewards γΦ(s′) − Φ(s), as in Definition 22",
    false="the two subspaces together fill the space of rewards",
    on_model=True,
)  # fmt: skip
def proposition_91(run: Run) -> None:
    if run.model is None:
        _refute_printed_shaping(run)
    for mdp, _, _, _ in settings(run):
        limit("states", mdp.size, MAX_RANKED)
        # A reward's mean at one choice depends on that choice's own triples alone.
        silent = sum(len(kernel([[row.get(t, 0) for t in range(mdp.size)]], mdp.size)) for row in mdp.tau)
        means = [mdp.advantages([0] * len(mdp.tau), unit(mdp.size, state)) for state in mdp.live]
        found = {"dimension of the shapings, and of their means": rank(means), "dimension of mean 0": silent}
        wanted = [run.vary(len(mdp.live), len(mdp.tau)), len(mdp.tau) * (mdp.size - 1)]
        run.expect(
            list(found.values()) == wanted, "no shaping but 0 has mean 0, and the dimensions fit", **found
        )


def _refute_printed_shaping(run: Run) -> None:
    stay, leave = fmpq(3, 4), fmpq(1, 4)
    mdp = MDP.of([[[stay, leave]], [[leave, stay]]], fmpq(1, 2))

    def printed(potential: Row) -> Row:
        return mdp.tabulated(lambda choice, t: mdp.gamma * potential[mdp.owner[choice]] - potential[t])

    one, other = printed([1, 0]), printed([1, -1])
    run.printed(
        within([one], mdp.shapings),
        "With two states, one action, γ = 1/2 and Φ = (1, 0), the printed formula gives no shaping.",
        R=mdp.by_triple(one),
    )
    run.printed(
        any(mdp.mean(other)) or not any(other),
        "If each state stays put with probability 3/4, then for Φ = (1, −1) it gives a reward of mean 0.",
        R=mdp.by_triple(other),
    )


@Claim(
    "example-a7", "A.7", SYMBOLIC,
    "Paying (1, 1/2) or (1/2, 1) for the two next states of one action gives the same policy order under "
    "every τ, yet the two rewards do not differ by shaping and scaling.",
    false="they differ by shaping and scaling",
)  # fmt: skip
def example_a7(run: Run) -> None:
    run.scope = "all MDPs and policies with two states and two actions"
    generic, half = Generic(2, 2, p="[0, 1]"), fmpq(1, 2)
    mdp = replace(generic.mdp, tau=[{0: generic["p"], 1: 1 - generic["p"]}, *generic.mdp.tau[1:]])
    first, second = ([*paid, *[fmpq(0)] * 6] for paid in ([fmpq(1), half], [half, fmpq(1)]))
    one, two = (mdp.returns(generic.policy, mdp.mean(reward)) for reward in (first, second))
    scale = two / one
    run.expect(scale.names == ("p",) and scale > 0, "J₂/J₁ is positive and free of the policy", scale=scale)
    related = _answers(2, 2, lambda mdp: coordinates([first, *mdp.shapings], second) is not None)
    run.expect(related == [run.vary(False, True)], "at no γ is R₂ = c·R₁ + shaping", related=related)
    run.show(
        "Let the action lead to the first state with probability p. Then J₂/J₁ is positive and the same for "
        "every policy, but R₂ = c·R₁ + γΦ(s′) − Φ(s) has no solution at any γ.",
        {"J₂/J₁": scale},
    )


@Claim(
    "remark-a5-state-action", "A.5", SYMBOLIC,
    "No two rewards that ignore the next state differ by S′-redistribution.",
    reading="also checked: two such rewards differ by shaping only if Φ is constant",
    false="no two of them differ by shaping either",
)  # fmt: skip
def remark_a5_state_action(run: Run) -> None:
    def blind(mdp: MDP) -> list[Row]:
        return list(map(mdp.lifted, units(len(mdp.tau))))

    def constants_alone(mdp: MDP) -> bool:
        shared = len(mdp.tau) + mdp.size - rank(blind(mdp) + mdp.shapings)
        return shared == run.vary(1, 0) and within([mdp.shaping([1] * mdp.size)], blind(mdp))

    for mdp, _, _, _ in settings(run):
        run.expect(list(map(mdp.mean, blind(mdp))) == units(len(mdp.tau)), "such a reward is its own mean")
    at_every_discount(run, "the only shapings that ignore the next state are the constants", constants_alone)


@Claim(
    "remark-a5-single-transition", "A.5", SYMBOLIC,
    "No two rewards that each pay on a single transition differ by potential shaping.",
    needs="at least two states, or at least three actions",
    false="no shaping but 0 is confined to three transitions",
)  # fmt: skip
def remark_a5_single_transition(run: Run) -> None:
    def spread_out(mdp: MDP) -> bool:
        """Decide whether every shaping but 0 is seen outside any two triples."""
        rows = transposed(mdp.shapings)
        hidden = combinations(range(mdp.triples), min(run.vary(2, 3), mdp.triples))
        return all(rank([r for k, r in enumerate(rows) if k not in pair]) == mdp.size for pair in hidden)

    shapes = run.size(
        [(1, 3), (1, 4), (2, 1), (2, 2)], [(1, 3), (1, 4), (2, 1), (2, 2), (2, 3), (3, 1), (3, 2)]
    )
    run.scope = f"all pairs of transitions and all discounts, with {shapes_text(shapes)}"
    for states, actions in shapes:
        found = _answers(states, actions, spread_out)
        run.expect(found == [True], "a shaping touches three transitions", states=states, actions=actions)
    mdp = MDP.of([[[1], [1]]], fmpq(1, 2))
    first, second = [1, 0], [0, -1]
    potential = coordinates(mdp.shapings, minus(second, first))
    run.printed(
        potential is None,
        "With one state, two actions and γ = 1/2, these rewards differ by a constant, which is a shaping.",
        **{"R₁": first, "R₂": second, "Φ": potential},
    )


@Claim(
    "remark-c2-inclusions", "C.2", SYMBOLIC,
    "A constant shift by k is the shaping with Φ = k/(γ − 1). Shaping, S′-redistribution, positive scaling "
    "and constant shift all preserve optimality in the sense of Definition 24.",
    false="Φ = k/(1 − γ)",
)  # fmt: skip
def remark_c2_inclusions(run: Run) -> None:
    for g in generic_models(run, k=REAL, c=POSITIVE, V=(3, REAL)):
        mdp, shift, scale, values = g.mdp, g["k"], g["c"], g["V"][: g.mdp.size]
        constant, level = [shift] * mdp.triples, [shift / run.vary(mdp.gamma - 1, 1 - mdp.gamma)] * mdp.size
        run.expect(mdp.shaping(level) == constant, "the constant is a shaping", Φ=level[0])
        advantages = mdp.advantages(mdp.mean(g.reward), values)
        images = {
            "shaping": (plus(g.reward, mdp.shaping(g.potential)), minus(values, g.potential), 1),
            "redistribution": (mdp.lifted(mdp.mean(g.reward)), values, 1),
            "scaling": (times(scale, g.reward), times(scale, values), scale),
            "constant shift": (plus(g.reward, constant), minus(values, level), 1),
        }
        for name, (reward, psi, factor) in images.items():
            run.expect(
                mdp.advantages(mdp.mean(reward), psi) == times(factor, advantages), f"ψ serves for {name}"
            )
    run.show(
        "With V for the optimal values of R₁, each ψ makes E[R₂ + γψ(s′)] − ψ(s) a positive multiple of A*.",
        {"ψ(s0)": {name: psi[0] for name, (_, psi, _) in images.items()}},
    )

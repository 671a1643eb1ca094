"""Two questions that the paper leaves open. The proofs are in docs/; these checks try them on instances."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

from flint import fmpq

from exactirl.algebra.numbers.chords import Chord
from exactirl.algebra.scalars import public
from exactirl.mdp.reward import Reward
from proofs_checks.claims import INSTANCES, Claim, Run
from proofs_checks.claims.tools.linear import Row, plus, times, unit
from proofs_checks.claims.tools.quadratic import dot
from proofs_checks.claims.tools.supply import distribution, random_mdp, random_potential, small_numbers
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices
lazy from exactirl.ambiguity.diameters.optimal import optimal_policy_diameter
lazy from exactirl.ambiguity.diameters.widest_class import TOLERANCE
lazy from exactirl.rewards.all_dynamics.answer import Reason
lazy from exactirl.rewards.all_dynamics.verdict import order_under_all_dynamics

_HALF = fmpq(1, 2)


def _apart(vertices: Vertices, first: Row, second: Row) -> Chord:
    """Return the STARC distance of two means, by projecting on the occupancy measures."""
    x, y = (vertices.projection(vertices.mdp.lifted(mean)) for mean in (first, second))
    return Chord.between(dot(x, x), dot(x, y), dot(y, y))


def _mean(mdp: MDP, reward: Reward) -> Row:
    return list(reward.mean(mdp.model({}).transitions))


@Claim(
    "result-optimal-diameter", "5.2", INSTANCES,
    "The upper diameter of Am(o*), the best E of Proposition 67, is the algebraic number that a widest angle "
    "in simplicial cones gives. It is approached, and attained only if it is 0. With one state the least "
    "cosine is −1/2 for three actions, and −1/√3 for four.",
    given="the standard STARC metric",
    reading="of the limit, only that two rewards come within 2/10⁶ of it is checked; the proof is in "
    "docs/appendix/optimal-policy-diameter.md",
    false="it is the greatest distance between two rewards that each penalise one action",
    own=True,
)  # fmt: skip
def optimal_diameter(run: Run) -> None:
    known = {3: fmpq(-1, 4), 4: fmpq(-1, 3)}
    shapes = [(2, 2), (2, 3), (3, 2)] * run.size(1, 10)
    mdps = [MDP.of([[[1]] * actions], _HALF) for actions in known]
    mdps += [random_mdp(run.random, *shape) for shape in shapes]
    run.scope = (
        f"one state with 3 and 4 actions, and {len(shapes)} random models, with random pairs in each class"
    )
    for mdp in mdps:
        vertices, size = Vertices(mdp), len(mdp.tau)
        found = optimal_policy_diameter(mdp.model({}))
        assert found.value is not None
        others = [[choice for choice in range(size) if not policy[choice]] for policy in vertices.policies]
        edges = {pair for choices in others for pair in combinations(choices, 2)}
        value = run.vary(found.value, max(_apart(vertices, unit(size, i), unit(size, j)) for i, j in edges))
        one, two = (_mean(mdp, reward) for reward in found.rewards)
        reached = _apart(vertices, one, two)
        run.expect(
            vertices.optimal_choices(one) == vertices.optimal_choices(two), "one class", r1=one, r2=two
        )
        run.expect(
            reached < value < reached.enclosure()[1] + 2 * public(TOLERANCE), "they approach it", d=reached
        )
        for choices, _ in product(others, range(3)):
            pair = (
                [-fmpq(run.random.choice((1, 1, 10, 1000)) * (c in choices)) for c in range(size)]
                for _ in "12"
            )
            run.expect(_apart(vertices, *pair) < value, "no two members are further apart")
        if mdp.size == 1:
            run.expect(value == Chord(known[size]), "the closed form", D=value)
            run.show(f"One state with {size} actions.", D=value, r1=one, r2=two)


def _pairs(run: Run, mdp: MDP) -> Iterator[tuple[Row, Row]]:
    """Yield shaped rewards that are proportional, unrelated, or live on one choice."""
    random, size = run.random, mdp.size

    def living(choice: int, paid: Row) -> Row:
        return mdp.tabulated(lambda other, to: fmpq(paid[to] * (other == choice)))

    def signed() -> Row:
        return [random.choice((0, 1, 1, 2, 3, -1)) for _ in range(size)]

    reward, choice = small_numbers(random, mdp.triples), random.randrange(len(mdp.tau))
    for pair in [
        (living(0, [2, *[1] * (size - 1)]), living(0, [1, *[2] * (size - 1)])),
        (living(0, [0, *[1] * (size - 1)]), living(0, [1] * size)),
        (living(choice, signed()), living(choice, signed())),
        (reward, times(random.choice((3, 0, -1)), reward)),
        (reward, small_numbers(random, mdp.triples)),
    ]:
        yield plus(pair[0], mdp.shaping(random_potential(random, mdp))), pair[1]


@Claim(
    "result-all-dynamics", "A.7", INSTANCES,
    "Two rewards order policies alike under every τ exactly when, up to shaping, they are positive "
    "multiples, or pay on one state-action pair only, with means that have one sign whenever it matters. A "
    "model with a single decision has a third case, in which one action is never the worse.",
    reading="γ and μ₀ are fixed, and τ may leave states unreached; "
    "see docs/appendix/order-under-all-dynamics.md",
    false="they do so only if they differ by positive scaling and shaping",
    own=True,
)  # fmt: skip
def all_dynamics(run: Run) -> None:
    layouts, tries = [(2, 2), (1, 3), (2, 1), (2, 0, 2), (3,)] * run.size(1, 8), run.size(10, 40)
    run.scope = (
        f"5 pairs on each of {len(layouts)} layouts; a no by its witness, a yes under {tries} random τ"
    )
    for actions in layouts:
        size = len(actions)
        mdp = MDP.of([[unit(size, 0)] * count for count in actions], _HALF, unit(size, 0))
        for first, second in _pairs(run, mdp):
            found = order_under_all_dynamics(mdp.model({"1": first, "2": second}), "1", "2")
            same, shown = run.vary(bool(found), found.reason == Reason.SCALING), {"R₁": first, "R₂": second}
            if model := found.model:
                other = replace(mdp, tau=model.transitions.dicts())
                one, two = (list(policy.vector) for policy in model.policies.values())
                gaps = [
                    other.returns(one, r) - other.returns(two, r) for r in map(other.mean, (first, second))
                ]
                run.expect(
                    gaps[0] * gaps[1] <= 0 and any(gaps), "the policies are ranked differently", **shown
                )
                continue
            for _ in range(tries):
                rows = (distribution(run.random, size) for _ in mdp.tau)
                other = replace(mdp, tau=[{to: p for to, p in enumerate(row) if p} for row in rows])
                alike = Vertices(other).same_order(other.mean(first), other.mean(second))
                run.expect(alike and same, "the order is the same, as was decided", **shown)
            if actions == (2, 2) and not run.thorough and found.reason == Reason.ONE_CHOICE:
                run.show("Scaling and shaping do not relate these, yet they order policies alike.", shown)

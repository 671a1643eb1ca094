"""Canonicalisation functions, the norms on their images, and their bounds (4.2, B.1 and C.3.3)."""

from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, product

from flint import fmpq, fmpq_mat

from exactirl.algebra.vectors import Vector
from exactirl.rewards.distances.canonical import least_squares
from proofs_checks.claims import INSTANCES, SYMBOLIC, WITNESS, Claim, Run
from proofs_checks.claims.tools.canonical import Map, canonicalisations, levelling, norms, shortening
from proofs_checks.claims.tools.linear import Row, basis, minus, plus, products, rank, times, unit, units
from proofs_checks.claims.tools.quadratic import dot, identity, positive_semidefinite
from proofs_checks.claims.tools.settings import settings
from proofs_checks.claims.tools.supply import (
    FEW_TRIPLES,
    Case,
    cases,
    disguised,
    random_policy,
    small_numbers,
)
from proofs_checks.claims.tools.symbols import POSITIVE, Generic, generic_models, shapes_text
from proofs_checks.claims.tools.tabular import MDP
from proofs_checks.claims.tools.vertices import Vertices


def neutral_sample(run: Run, mdp: MDP) -> list[Row]:
    """Return vectors that span K, or a few seeded members of it if it is large."""
    if mdp.triples <= FEW_TRIPLES:
        return mdp.neutral
    return [disguised(run.random, mdp, [fmpq(0)] * mdp.triples) for _ in range(4)]


def expect_canonicalisation(run: Run, mdp: MDP, canonical: Map, rewards: list[Row]) -> None:
    """Check Definition 32. As c(R) − R lies in K, no more than K can be sent to 0."""
    rewards = [*rewards, *(units(mdp.triples) if mdp.triples <= FEW_TRIPLES else [])]
    forms = list(map(canonical, rewards))
    mixed = canonical(plus(rewards[0], rewards[-1], -3))
    run.expect(mixed == plus(forms[0], forms[-1], -3), "c is linear", R=rewards[0])
    moves = list(map(minus, forms, rewards, strict=True))
    run.expect(mdp.are_neutral(moves), "c only shapes and redistributes", **mdp.described())
    for neutral in neutral_sample(run, mdp):
        run.expect(not any(canonical(neutral)), "c sends shapings and redistributions to 0", R=neutral)


def show_forms(run: Run, case: Case, text: str, canonical: Map) -> None:
    forms = {name: case.mdp.by_choice(case.mdp.mean(canonical(r))) for name, r in case.tables().items()}
    run.show(case.at(text), forms)


@Claim(
    "proposition-39", "4.2", SYMBOLIC,
    "For any policy, VAL, which sends R to E[R(s, a, S′) + γV(S′) − V(s)], is a canonicalisation function.",
    false="the same without the term γV(S′)",
    on_model=True,
)  # fmt: skip
def proposition_39(run: Run) -> None:
    if run.model is None:
        for g in generic_models(run):
            val = levelling(g.mdp, g.policy)
            expect_canonicalisation(run, g.mdp, run.vary(val, _short_sighted(g.mdp, g.policy)), [g.reward])
        run.show("With one state and two actions.", {"VAL(R)": _smallest_form()})
        return
    for place, case in enumerate(cases(run)):
        rewards = list(case.tables().values())
        for policy in random_policy(run.random, case.mdp), case.mdp.uniform:
            expect_canonicalisation(run, case.mdp, val := levelling(case.mdp, policy), rewards)
        if not place:
            show_forms(run, case, "VAL of each reward, for the uniform policy.", val)


def _short_sighted(mdp: MDP, policy: Row) -> Map:
    def without_future(reward: Row) -> Row:
        values = mdp.values(policy, mean := mdp.mean(reward))
        return mdp.lifted(minus(mean, mdp.here(values)))

    return without_future


def _smallest_form() -> Row:
    g = Generic(1, 2)
    return levelling(g.mdp, g.policy)(g.reward)


def _weighted_settings(run: Run) -> Iterator[tuple[MDP, list[Row], Row, list[Row]]]:
    """Yield MDPs, each with a basis of D, weights and rewards."""
    scope = ""
    if run.model is None:
        shapes = run.size([(1, 2), (1, 3), (2, 1)], [(1, 2), (1, 3), (1, 4), (2, 1), (3, 1)])
        scope = f"all weights and MDPs with {shapes_text(shapes)}; and seeded weights in "
        for states, actions in shapes:
            g = Generic(states, actions, w=(states * actions * states, POSITIVE))
            yield g.mdp, Vertices(g.mdp).directions, g["w"], [g.reward]
    for place, case in enumerate(cases(run, 5)):
        if case.where and not place:
            run.legend = f"values are shown at {case.where}"
        rewards = list(case.rewards.values())
        weights = [fmpq(run.random.randint(1, 4)) for _ in range(case.mdp.triples)]
        yield case.mdp, case.survey.directions, weights, rewards
    run.scope = scope + run.scope


@Claim(
    "proposition-41", "4.2", SYMBOLIC,
    "Each weighted L2 norm has exactly one minimal canonicalisation function.",
    false="it is the plain orthogonal projection, whatever the weights",
    on_model=True,
)  # fmt: skip
def proposition_41(run: Run) -> None:
    for place, (mdp, directions, weights, rewards) in enumerate(_weighted_settings(run)):
        canonical = shortening(directions, run.vary(weights, [1] * len(weights)))
        expect_canonicalisation(run, mdp, canonical, rewards)
        forms, neutral = list(map(canonical, rewards)), neutral_sample(run, mdp)
        weighted = [[w * x for w, x in zip(weights, form, strict=True)] for form in forms]
        for crossed in products(weighted, neutral):
            run.expect(not any(crossed), "c(R) is orthogonal to K in the weighted product", products=crossed)
        if not place:
            run.show(
                "For k in K the cross term is 0, so ‖c(R) + k‖² = ‖c(R)‖² + Σ w·k², and every other member "
                "of the class is longer than c(R).",
                {
                    "w": mdp.by_triple(weights),
                    "R": mdp.by_triple(rewards[0]),
                    "c(R)": mdp.by_triple(forms[0]),
                },
            )


@Claim(
    "proposition-42", "4.2", INSTANCES,
    "The orthogonal projection on the directions of the set of occupancy measures is a canonicalisation "
    "function.",
    reading="also checked: it is the engine's L2-minimal canonicalisation",
    false="so is the projection on the linear span of the occupancy measures",
    on_model=True,
)  # fmt: skip
def proposition_42(run: Run) -> None:
    for place, case in enumerate(cases(run)):
        mdp, rewards, projection = case.mdp, list(case.rewards.values()), case.survey.projection
        if run.false:
            projection = shortening(basis(case.survey.measures), [1] * mdp.triples)
        expect_canonicalisation(run, mdp, projection, rewards)
        for name, reward in case.rewards.items():
            engine = least_squares(case.model).canonical(Vector.of(case.means[name])).expected
            run.expect(list(engine) == mdp.mean(projection(reward)), "the engine's c agrees", reward=name)
        if not place:
            show_forms(
                run, case, "The mean of each reward's projection, built from occupancies alone.", projection
            )


def images(mdp: MDP, canonical: Map, choices: Iterable[int]) -> list[Row]:
    """Canonicalise, for each of some choices, the reward that pays 1 for it."""
    return [canonical(mdp.lifted(unit(len(mdp.tau), choice))) for choice in choices]


@Claim(
    "proposition-43", "4.2", INSTANCES,
    "max J − min J is a norm on the image of any canonicalisation function.",
    reading="checked for VAL and for the projection of Proposition 42; homogeneity is read with |α|",
    false="it is a norm on all rewards",
    on_model=True,
)  # fmt: skip
def proposition_43(run: Run) -> None:
    for place, case in enumerate(cases(run, 5)):
        mdp, rewards, size = case.mdp, case.rewards, norms(case)["range"]
        for label, canonical in canonicalisations(case).items():
            # Shaping can clear every state's first action, so the other actions reach the whole image.
            image = images(mdp, canonical, (choice for own in mdp.choices for choice in own[1:]))
            spanning = list(map(mdp.mean, units(mdp.triples) if run.false else image))
            seen = rank(list(map(case.survey.gains, spanning)))
            run.expect(seen == len(spanning), "only 0 has range 0", c=label, vectors=len(spanning), rank=seen)
            forms = {name: canonical(reward) for name, reward in rewards.items()}
            sizes = {name: size(form) for name, form in forms.items()}
            for name, form in forms.items():
                run.expect(size(times(fmpq(-3, 2), form)) == sizes[name] * 3 / 2, "homogeneity", reward=name)
            for one, two in case.pairs():
                total = size(plus(forms[one], forms[two]))
                run.expect(total <= sizes[one] + sizes[two], "the triangle inequality", rewards=(one, two))
        if not place:
            run.show(
                case.at("The differences of J have full rank on the image, so only 0 has range 0."),
                rank=seen,
                range=sizes,
            )


@Claim(
    "lemma-104", "C.3.3", INSTANCES,
    "J(π₁) − J(π₂) is n(c(R)) times the same difference for the standardised reward s(R).",
    reading="checked for VAL and the projection of Proposition 42, with L1, L∞ and max J − min J",
    false="the factor is n(R)",
    on_model=True,
)  # fmt: skip
def lemma_104(run: Run) -> None:
    if run.model is None:
        for mdp, policy, mean, _ in settings(run):
            change = minus(mdp.mean(levelling(mdp, policy)(mdp.lifted(mean))), mean)
            run.expect(not any(Vertices(mdp).gains(change)), "VAL moves J by a constant, at symbols")
    for place, case in enumerate(cases(run, 5)):
        factors: dict[str, dict[str, fmpq]] = {}
        for (name, reward), (label, canonical) in product(
            case.rewards.items(), canonicalisations(case).items()
        ):
            form, gains = canonical(reward), case.survey.gains(case.means[name])
            for kind, norm in norms(case).items():
                size = factors.setdefault(f"{kind} of {label}", {})[name] = norm(form)
                standard = case.survey.gains(case.mdp.mean(times(1 / size, form) if size else form))
                factor = norm(reward) if run.false else size
                run.expect(
                    gains == times(factor, standard), "the differences scale", reward=name, c=label, n=kind
                )
        if not place:
            run.show(case.at(f"These factors n(c(R)) fit every difference of {case.survey.method}."), factors)


@Claim(
    "remark-b1-dimension", "B.1", INSTANCES,
    "The image of a canonicalisation function has dimension |S|(|A| − 1).",
    reading="checked for VAL and for the projection of Proposition 42; with uneven actions or terminal "
    "states, the dimension is Σ(|A(s)| − 1) over the others",
    false="the dimension is |S||A|",
    on_model=True,
)  # fmt: skip
def remark_b1_dimension(run: Run) -> None:
    for case in cases(run):
        mdp = case.mdp
        for label, canonical in canonicalisations(case).items():
            killed = not any(x for neutral in neutral_sample(run, mdp) for x in canonical(neutral))
            image = images(mdp, canonical, range(len(mdp.tau)))
            # A canonical form is fixed by its mean, which is far shorter.
            found = rank(image if mdp.triples <= FEW_TRIPLES else list(map(mdp.mean, image)))
            wanted = run.vary(mdp.freedom, len(mdp.tau))
            witness = {
                "states with actions": len(mdp.live),
                "state-action pairs": len(mdp.tau),
                "rank": found,
            }
            run.expect(killed and found == wanted, f"the image of the {label} map has this rank", **witness)


def bandit(actions: int) -> MDP:
    return MDP.of([[[1]] * actions], fmpq(1, 2))


def sup(reward: Row) -> fmpq:
    return max(map(abs, reward))


def shortest_shifts(reward: Row) -> list[Row]:
    """Return the ends of the segment of L∞-minimal rewards R + k.

    The norm is convex and piecewise linear in k, and bends only where two entries have opposite values.
    """
    bends = {-(x + y) / fmpq(2) for x, y in combinations_with_replacement(reward, 2)}
    shifted = [[x + shift for x in reward] for shift in sorted(bends)]
    return [each for each in shifted if sup(each) == min(map(sup, shifted))]


@Claim(
    "remark-footnote-8", "4.2", WITNESS,
    "Every class of rewards under shaping and S′-redistribution has several members of least L∞ norm, so a "
    "canonicalisation that is minimal for L∞ is not unique.",
    repair="a canonicalisation that is minimal for L∞ may be unique, missing, or one of many",
    false="with one state and three actions there is one",
)  # fmt: skip
def remark_footnote_8(run: Run) -> None:
    run.scope = "three models, one for each possibility"
    minimal = shortest_shifts([1, 0])
    run.printed(
        len(minimal) > 1,
        "With one state and two actions, the class of (1, 0) has a single member of least L∞ norm.",
        member=minimal[0],
    )
    two = Vertices(bandit(2)).projection
    for reward in product(range(-2, 3), repeat=2):
        run.expect(shortest_shifts(list(reward)) == [two(list(reward))], "two actions: the projection alone")
    (first,), (second,), (third,) = map(shortest_shifts, units(3))
    (whole,), total = shortest_shifts([1, 1, 1]), plus(plus(first, second), third)
    run.expect(
        (total == whole) == run.vary(False, True), "three actions: linearity fails", sum=total, least=whole
    )
    run.show(
        "With three actions the minimal members are unique but not linear in R, so no canonicalisation is "
        "minimal.",
        {"sum of those for the unit rewards": total, "that for their sum": whole},
    )
    _several_minimal(run)


def _several_minimal(run: Run) -> None:
    mdp = MDP.of([[[0, 1]] * 2, [[1, 0]] * 2], fmpq(1, 2))
    vertices = Vertices(mdp)
    choices = {"VAL": levelling(mdp, mdp.uniform), "projection": vertices.projection}
    swaps = [minus(vertices.measures[place], vertices.measures[0]) for place in (1, 2)]
    rewards = [small_numbers(run.random, mdp.triples) for _ in range(run.size(10, 100))]
    for label, canonical in choices.items():
        expect_canonicalisation(run, mdp, canonical, rewards)
        for reward in rewards:
            # A difference y of measures has one product with the whole class, and |y·R| ≤ ‖y‖₁·‖R‖∞.
            least = max(abs(dot(swap, reward)) / sum(map(abs, swap)) for swap in swaps)
            run.expect(sup(canonical(reward)) == least, f"{label} attains the least L∞ norm", R=reward)
    forms = {label: mdp.by_triple(c(unit(mdp.triples, 1))) for label, c in choices.items()}
    run.expect(forms["VAL"] != forms["projection"], "the two differ")
    run.show("With two states that every action exchanges, two different maps are both minimal.", forms)


@Claim(
    "remark-after-lemma-103", "C.3.3", INSTANCES,
    "If c is an orthogonal projection, then n(c(R)) ≤ n(R): the constant of Lemma 103 is 1.",
    needs="n is the L2 norm",
    false="the same for VAL, which is not orthogonal",
    on_model=True,
)  # fmt: skip
def remark_after_lemma_103(run: Run) -> None:
    for case in cases(run):
        rewards, canonical = case.rewards, canonicalisations(case)[run.vary("projection", "VAL")]
        if (size := case.mdp.triples) <= FEW_TRIPLES:
            columns = list(map(canonical, units(size)))
            slack = identity(size) - fmpq_mat(products(columns, columns))
            run.expect(positive_semidefinite(slack), "no reward grows in L2", **case.mdp.described())
        forms = {name: canonical(reward) for name, reward in rewards.items()}
        before, after = ({name: dot(x, x) for name, x in each.items()} for each in (rewards, forms))
        run.expect(
            all(after[n] <= before[n] for n in before),
            case.at("L2 does not grow"),
            **{"‖R‖²": before, "‖c(R)‖²": after},
        )
    if run.model is None:
        reward = [1, -1, -1]
        image = Vertices(bandit(3)).projection(reward)
        run.printed(
            sup(image) <= sup(reward),
            "With one state and three actions, the orthogonal projection lengthens this reward in L∞.",
            **{"R": reward, "c(R)": image},
        )

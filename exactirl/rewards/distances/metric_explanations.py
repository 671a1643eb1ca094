"""Derivations of canonical forms, of the STARC family, and of EPIC and DARD."""

from typing import Any

from exactirl.algebra.numbers.deferred import resolved
from exactirl.algebra.scalars import Scalar
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Table
from exactirl.derivations.numerals import is_sympy
from exactirl.derivations.statements import Chain, eq, require, worked
from exactirl.derivations.terms import (
    Symbol,
    Term,
    brackets,
    max_over,
    maximum,
    min_over,
    num,
    sqrt,
    sum_over,
    sym,
)
from exactirl.mdp.letters import LONGEST_SUM, Letters, a, pi, s, s_next, summed, tau
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.evaluation import may_be_symbolic
from exactirl.rewards.argument import Argument
from exactirl.rewards.conditions import proviso, stating
from exactirl.rewards.distances.canonical_forms import CanonicalForm
from exactirl.rewards.distances.canonicalisations import Form, Levelling, Minimal
from exactirl.rewards.distances.distance import Measurement, setting
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.metrics import NORMS
from exactirl.rewards.distances.norms import Range
from exactirl.rewards.distances.pearson import Centred, Epic, Pearson
from exactirl.rewards.distances.starc_explanations import explain_starc


def returns_range(letter: Term, part: Any, expected: Vector, index: Any = None) -> Chain:
    """Return letter = max J − min J, worked out for an expected reward."""
    norm = Range(part)
    best, worst = (norm.occupancy(part.process.best(mask)) @ expected for mask in norm.extremes(expected))
    j = sym("J", sym("π"), sub=index)
    return worked(letter, max_over("π", j, best) - brackets(min_over("π", j, worst)))


class _Steps(Letters):
    """The three steps of one STARC metric."""

    def __init__(self, ruler: Starc, proof: Derivation) -> None:
        super().__init__(ruler.model)
        self.ruler, self.proof, self.how, self.part = (
            ruler,
            proof,
            ruler.canonicalisation,
            ruler.model.reachable,
        )
        self.choices = self.part.choices.tolist()

    def reached(self, letter: str, values: Vector, index: int | None = None) -> Symbol:
        return self.by_choice(letter, values.placed(self.part.choices, self.layout.size), sub=index)

    def canonicalise(self, rewards: dict[Any, tuple[Reward, Form]]) -> None:
        proof, how, part, states = self.proof, self.how, self.part, self.live(self.part.live)
        proof.section("Canonicalise")
        r = {i: self.expected_reward(proof, reward, i, part.choices) for i, (reward, _) in rewards.items()}
        u, phi, c = sym("u"), sym("Φ"), sym("c", sym("R"))
        shaped = eq(u(s, a), sym("r")(s, a) + self.onward(phi) - phi(s))
        if isinstance(how, Levelling):
            equations, reference = how.chain.mixing, "Proposition 39"
            proof.step(
                ("Shape by the values Φ of ", how.policy_name, ", so that the mean u is the advantage. ", c,
                 " pays u(s, a) whatever the next state. Φ is fixed by one equation for each state."),
                shaped, eq(sum_over(a, pi(a, s) * u(s, a)), 0), reference=reference,
            )  # fmt: skip
        else:
            assert isinstance(how, Minimal)
            equations, reference, w = how.problem.adjoint, "Proposition 41", sym("w")
            weight = sym("ω")(s, a, s_next)
            leaning, square = (tau / weight, tau**2 / weight) if how.weighted else (tau, tau**2)
            if self.ruler.kind == "occupancy":
                proof.say(
                    "The differences between occupancy measures are orthogonal to exactly the trivial "
                    "rewards. So the projection on them (Proposition 42) is the shortest equivalent reward."
                )
            proof.step(
                "By Cauchy–Schwarz, the shortest reward with mean u is this c"
                + ", where ω are the weights of the norm" * how.weighted
                + ". Its squared length Σ w·u² is least where its derivative by each Φ(s′) is 0.",
                eq(sym("c")(s, a, s_next), w(s, a) * u(s, a) * leaning),
                eq(w(s, a), 1 / sum_over(s_next, square)),
                shaped,
                eq(
                    sum_over(a, w(s_next, a) * u(s_next, a)),
                    self.gamma * sum_over((s, a), tau * w(s, a) * u(s, a)),
                ),
                reference=reference,
            )
        potentials, means = {}, {}
        for i, (_, form) in rewards.items():
            require((equations @ form.mean).is_zero(), "the potential solves its equations")
            potentials[i] = self.by_state("Φ", form.potential.placed(part.live, len(self.layout.live)), sub=i)
            means[i] = self.reached("u", form.mean, i)
        proof.step(
            "These equations have one solution.",
            self.state_table(states, *potentials.values()),
            reference=reference,
        )

        def shape(i: Any, choice: int) -> Chain:
            label = self.layout.label(choice)
            return worked(
                means[i](*label), r[i](*label) + self.onward(potentials[i], choice) - potentials[i](label[0])
            )

        proof.step(
            "Shape by it. The first pair is worked out, and the table has the rest.",
            *(shape(i, choice) for choice in self.choices[:1] for i in rewards),
            self.choice_table(self.choices, len(self.choices), *means.values()),
            reference="Definition 22",
        )

    def legend(self, names: set[str]) -> None:
        """Tabulate the factors that turn norms over triples into sums over pairs."""
        factors = {
            "l2": ("w", "squares", "its squared L2 length is w·u²"),
            "l1": ("k", "sums", "its entries sum to k·u"),
            "linf": ("h", "peaks", "its largest entry in size is h·u"),
        }
        if used := [factor for name, factor in factors.items() if name in names]:
            facts = " and ".join(words for *_, words in used)
            columns = (self.reached(letter, getattr(self.how, vector)) for letter, vector, _ in used)
            self.proof.step(
                f"At one pair (s, a), a canonical form with mean u has one sign, and {facts}.",
                self.choice_table(self.choices, len(self.choices), *columns),
            )

    def product(self, i: int, j: int, forms: dict[int, Form]) -> tuple[Term, Chain]:
        """Return the inner product of two canonical forms, and its calculation."""
        left = sym("g", sub=10 * i + j, value=self.how.inner(forms[i], forms[j]))
        factors = self.reached("w", self.how.squares), *(self.reached("u", forms[k].mean, k) for k in (i, j))

        def term(*at: Any) -> Term:
            w, x, y = (factor(*at) for factor in factors)
            return w * x**2 if i == j else w * x * y

        return left, summed(
            left, sum_over((s, a), term(s, a)), self.choices, lambda c: term(*self.layout.label(c)).filled()
        )

    def length(self, left: Term, name: str, vector: Vector, letter: str, index: int | None = None) -> Chain:
        """Return the calculation of a norm other than L2."""
        if name == "range":
            return returns_range(left, self.part, vector, index or letter)
        x = self.reached(letter, vector, index)
        factor = self.reached("k", self.how.sums) if name == "l1" else self.reached("h", self.how.peaks)

        def term(choice: int) -> Term:
            label = self.layout.label(choice)
            return (factor(*label) * abs(x(*label))).filled()

        if name == "l1":
            return summed(left, sum_over((s, a), factor(s, a) * abs(x(s, a))), self.choices, term)
        written = [maximum(map(term, self.choices))] if 0 < len(self.choices) <= LONGEST_SUM else []
        return eq(left, max_over((s, a), factor(s, a) * abs(x(s, a))), *written, left.value)

    def normalise(self, forms: dict[int, Form]) -> dict[int, Term]:
        """Add the norms, and return what each form is divided by."""
        ruler, lines, sizes = self.ruler, [], {}
        for i, form in forms.items():
            if ruler.norm == "l2" or ruler.measure == "angle":
                square, line = self.product(i, i, forms)
                sizes[i] = sqrt(square) if form.square else num(1)
            else:
                size = sym("n", sub=i, value=ruler.size(form))
                line = self.length(size, ruler.norm, ruler.vector(ruler.norm, form), "u", i)
                sizes[i] = size if ruler.size(form) else num(1)
            lines.append(line)
        how = (
            "An angle ignores lengths, so take the L2 norm."
            if ruler.measure == "angle"
            else f"Divide each canonical form by its {NORMS[ruler.norm]}."
        )
        self.proof.step(
            f"{how} A trivial reward is left at 0.",
            *lines,
            *(eq(sym("s", sym("R", sub=i)), sym("c", sym("R", sub=i)) / size) for i, size in sizes.items()),
            reference="Definition 34",
        )
        return sizes

    def measure(self, forms: dict[int, Form], n: dict[int, Term], value: Any) -> None:
        ruler, proof = self.ruler, self.proof
        if ruler.measure in ("l2", "angle"):
            g = {i: sym("g", sub=11 * i, value=form.square) for i, form in forms.items()}
            both, line = self.product(1, 2, forms)
            own = [
                self.product(i, i, forms)[1] for i in forms if ruler.norm != "l2" and ruler.measure == "l2"
            ]
            proof.step("Take the inner products of the canonical forms.", *own, line)
            if ruler.measure == "l2":
                length = sqrt(g[1] / n[1] ** 2 - 2 * both / (n[1] * n[2]) + g[2] / n[2] ** 2)
                reason = "Expand the L2 norm of s(R₁) − s(R₂)" + (", and halve it." if ruler.halved else ".")
                proof.step(
                    reason, _result(length / 2 if ruler.halved else length, value), reference="Definition 34"
                )
            elif g[1].value and g[2].value:
                cosine = both / sqrt(g[1] * g[2])
                lines = [eq(sym("cos θ"), cosine)]
                if not is_sympy(value):
                    lines.append(eq(sym("sin(θ/2)"), sqrt((1 - cosine.filled()) / 2), value.chord))
                    lines.append(eq(_D, value).approximately(value))
                proof.step("The distance is the angle θ.", *lines, reference="Section 4.2")
            else:
                proof.step(
                    "The form 0 is at a right angle to every other, and at 0 to itself.",
                    eq(_D, value),
                    reference="Section 4.2",
                )
        elif ruler.norm == "l2":
            x, y = (
                sym("f", sym("c", sub=i), value=slope)
                for i, slope in enumerate(ruler.slopes(*forms.values()), 1)
            )
            chosen = {
                "l1": "Σ k·u, each term with the sign that s(R₁) − s(R₂) has there",
                "linf": "±h·u at the pair where s(R₁) − s(R₂) is largest in size",
                "range": "J(π) − J(π′), for the best policy π and the worst π′ of s(R₁) − s(R₂)",
            }[ruler.measure]
            proof.step(
                f"At s(R₁) − s(R₂), the {NORMS[ruler.measure]} equals the linear function f = {chosen}.",
                eq(x, x.value),
                eq(y, y.value),
                _result(x / n[1] - y / n[2], value),
                reference="Definition 34",
            )
        else:
            one, two = (
                ruler.vector(ruler.measure, form) / (ruler.size(form) or 1) for form in forms.values()
            )
            proof.step(
                f"Let x be the mean of s(R₁) − s(R₂), and take the {NORMS[ruler.measure]}.",
                self.length(sym("d", value=value), ruler.measure, one - two, "x").approximately(value),
                reference="Definition 34",
            )


_D = sym("d", sym("R", sub=1), sym("R", sub=2))


def _result(formula: Term, value: Any) -> Chain:
    """Return d = formula = its numbers = value. With parameters, the formula is the answer as it stands."""
    if is_sympy(value):
        return eq(_D, formula)
    return eq(_D, formula, formula.filled(), value).approximately(value)


def explain_canonical(result: CanonicalForm) -> Derivation:
    """Derive a canonical form from the equations that define it."""
    proof = Derivation(f"The canonical form of {result.name}")
    steps = _Steps(result.ruler, proof)
    proof.add(steps.setting({"R": result.name}), proviso(steps.model, result.conditions), steps.part.note())
    steps.canonicalise({None: (result.original, result.form)})
    mean = result.reward.mean(steps.model.transitions)[steps.part.choices]
    require(mean == result.form.mean, "the canonical form has the mean u")
    proof.step(
        "Spread each mean over the next states.", *result.reward.summary().blocks, reference="Definition 32"
    )
    return proof


def explain_measurement(result: Measurement) -> Derivation:
    """Derive a distance: canonicalise, normalise, measure."""
    ruler, pair = result.ruler, result.pair
    with stating():
        if isinstance(ruler, Pearson):
            return _explain_pearson(result, ruler)
        if ruler.metric.standard and not may_be_symbolic(pair.model, *pair.expected):
            return explain_starc(pair, result.value)
        proof = Argument(ruler.metric.title + " between {} and {}", pair).proof
        forms = dict(enumerate(result.forms, 1))
        steps = _Steps(ruler, proof)
        proof.add(proviso(pair.model, result.conditions))
        if ruler.by_range:
            proof.section("Canonicalise")
            proof.say(
                "Shaping and S′-redistribution add one constant to every return, so the range needs no "
                "canonical form. Below, R stands in for c(R)."
            )
        else:
            steps.canonicalise({1: (pair.first, forms[1]), 2: (pair.second, forms[2])})
        proof.section("Normalise")
        steps.legend({"l2"} if ruler.measure == "angle" else {ruler.norm, ruler.measure})
        sizes = steps.normalise(forms)
        proof.section("Measure")
        steps.measure(forms, sizes, result.value)
        return proof


def _explain_pearson(result: Measurement, ruler: Pearson) -> Derivation:
    pair, model, letters = result.pair, ruler.model, Letters(ruler.model)
    forms: dict[int, Centred] = dict(enumerate(result.forms, 1))
    proof = Derivation("{} between {} and {}".format(ruler.metric.title, *pair.names))
    proof.add(
        letters.setting(dict(zip(("R₁", "R₂"), pair.names, strict=True))),
        *setting(ruler),
        proviso(pair.model, result.conditions),
    )
    R, gamma, E, A, onto = sym("R"), letters.gamma, sym("E"), sym("A"), sym("S′")
    proof.section("Canonicalise")
    if isinstance(ruler, Epic):
        psi, live = sym("ψ"), model.layout.live
        rewards = enumerate((pair.first, pair.second), 1)
        means = (letters.by_state("ψ", ruler.averages(reward)[live], sub=i) for i, reward in rewards)
        proof.step(
            "Average each reward over the moves from a state.",
            eq(psi(s), E(R(s, A, onto))),
            letters.state_table(letters.live(), *means),
        )
        change = gamma * psi(s_next) - psi(s) - gamma * E(psi(sym("S")))
    else:
        change = E(gamma * R(s_next, A, sym("S″")) - R(s, A, onto) - gamma * R(onto, A, sym("S″")))
    chances = model.transitions

    def row(place: int) -> list[Any]:
        at = chances.rows[place : place + 1], chances.columns[place : place + 1]
        rewards = pair.first, pair.second, forms[1].reward, forms[2].reward
        return [
            *model.layout.label(at[0][0]),
            model.states[at[1][0]],
            *(reward.at(*at)[0] for reward in rewards),
        ]

    count = len(chances.columns)
    proof.step(
        "Add means of R that cancel any shaping in it.",
        eq(sym("C")(s, a, s_next), R(s, a, s_next) + change),
        Table(
            ["state", "action", "next state", "R₁", "R₂", "C₁", "C₂"],
            map(row, range(count)),
            "The possible transitions",
            count,
        ),
    )
    C = {i: sym("C", sub=i) for i in forms}

    def spread(i: int, j: int, value: Scalar) -> tuple[Term, Chain]:
        left = (
            sym("Var", C[i], value=resolved(value))
            if i == j
            else sym("Cov", C[i], C[j], value=resolved(value))
        )
        moment = E(
            C[i] ** 2 if i == j else C[i] * C[j],
            value=resolved(ruler.moment(forms[i].reward, forms[j].reward)),
        )
        one, two = (E(C[k], value=resolved(forms[k].mean)) for k in (i, j))
        return left, worked(left, moment - (one**2 if i == j else one * two))

    proof.section("Normalise")
    (own, first), (other, second) = (spread(i, i, form.variance) for i, form in forms.items())
    proof.step("Take the variances under the coverage.", first, second)
    if result.value is None:
        proof.say(f"So the distance is undefined: {result.undefined}.")
        return proof
    proof.section("Measure")
    both, line = spread(1, 2, ruler.covariance(*result.forms))
    ratio = both / sqrt(own * other)
    rho = sym("ρ", value=ratio.filled())
    proof.step(
        "Take the Pearson correlation.",
        line,
        eq(sym("ρ"), ratio, *[ratio.filled()] * (not is_sympy(result.value))),
    )
    proof.step("Turn it into a distance.", _result(sqrt((1 - rho) / 2), result.value))
    return proof

"""Derivations of canonical forms, and of the STARC family."""

from typing import Any

from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.numerals import is_sympy
from exactirl.derivations.statements import Chain, eq, require, worked
from exactirl.derivations.terms import (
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
from exactirl.mdp.letters import LONGEST_SUM, a, pi, s, s_next, summed, tau
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.evaluation import may_be_symbolic
from exactirl.rewards.argument import Argument, Reached
from exactirl.rewards.conditions import proviso
from exactirl.rewards.distances.canonical_forms import CanonicalForm
from exactirl.rewards.distances.canonicalisations import Form, Levelling, Minimal
from exactirl.rewards.distances.distance import Measurement
from exactirl.rewards.distances.family import Starc
from exactirl.rewards.distances.metrics import NORMS
from exactirl.rewards.distances.norms import Range
from exactirl.rewards.distances.starc_explanations import explain_starc


def returns_range(letter: Term, part: Any, expected: Vector, index: Any = None) -> Chain:
    """Return letter = max J − min J, worked out for an expected reward."""
    norm = Range(part)
    best, worst = (norm.occupancy(part.process.best(mask)) @ expected for mask in norm.extremes(expected))
    j = sym("J", sym("π"), sub=index)
    return worked(letter, max_over("π", j, best) - brackets(min_over("π", j, worst)))


class _Steps(Reached):
    """The three steps of one STARC metric."""

    def __init__(self, ruler: Starc, proof: Derivation) -> None:
        super().__init__(ruler.model)
        self.ruler, self.proof, self.how = ruler, proof, ruler.canonicalisation

    def canonicalise(self, rewards: dict[Any, tuple[Reward, Form]]) -> None:
        proof, how, part, states = self.proof, self.how, self.part, self.states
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
            means[i] = self.on_reachable("u", form.mean, i)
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
            columns = (self.on_reachable(letter, getattr(self.how, vector)) for letter, vector, _ in used)
            self.proof.step(
                f"At one pair (s, a), a canonical form with mean u has one sign, and {facts}.",
                self.choice_table(self.choices, len(self.choices), *columns),
            )

    def product(self, i: int, j: int, forms: dict[int, Form]) -> tuple[Term, Chain]:
        """Return the inner product of two canonical forms, and its calculation."""
        left = sym("g", sub=10 * i + j, value=self.how.inner(forms[i], forms[j]))
        factors = (
            self.on_reachable("w", self.how.squares),
            *(self.on_reachable("u", forms[k].mean, k) for k in (i, j)),
        )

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
        x = self.on_reachable(letter, vector, index)
        factor = (
            self.on_reachable("k", self.how.sums) if name == "l1" else self.on_reachable("h", self.how.peaks)
        )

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
                    reason,
                    distance_line(length / 2 if ruler.halved else length, value),
                    reference="Definition 34",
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
                distance_line(x / n[1] - y / n[2], value),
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


def distance_line(formula: Term, value: Any) -> Chain:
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


def explain_measurement(result: Measurement, ruler: Starc) -> Derivation:
    """Derive a distance: canonicalise, normalise, measure."""
    pair = result.pair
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

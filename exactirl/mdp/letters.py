"""A model's quantities as terms, and the steps about them that many derivations share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from exactirl.algebra.indices import Indices
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.scalars import Scalar, sign
from exactirl.algebra.vectors import Vector
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Paragraph, Table
from exactirl.derivations.statements import Chain, eq, require, worked
from exactirl.derivations.terms import Symbol, Term, brackets, num, sum_over, sym, total
from exactirl.mdp.layout import ByState
from exactirl.mdp.model import Model
from exactirl.mdp.policy import Policy
from exactirl.mdp.reward import Reward
from exactirl.mdp.solving.chain import Chain as MarkovChain
from exactirl.mdp.solving.evaluation import Valuation

LONGEST_SUM = 500
SIGNS = {-1: "<", 0: "=", 1: ">"}

s, a, s_next = sym("s"), sym("a"), sym("s′")
tau, pi, mu = sym("τ", given=True)(s_next, s, a), sym("π", given=True), sym("μ", sub=0)


def weighted(pairs: Iterable[tuple[Scalar, Any]]) -> Term:
    """Return Σ weight·term, written without weights of 1 and terms of weight 0."""
    return total(term if weight == 1 else num(weight) * term for weight, term in pairs if weight != 0)


def summed(left: Term, general: Term, cases: Sequence[Any], term: Callable[[Any], Term]) -> Chain:
    """Return left = general = a term for each case = their numbers = the value; or its ends, if too long."""
    if len(cases) > LONGEST_SUM:
        return eq(left, general, left.value)
    return worked(left, general, total(map(term, cases)))


class Letters:
    """A model's quantities as terms. States are named, and choices are numbered."""

    def __init__(self, model: Model) -> None:
        self.model, self.layout = model, model.layout
        self.gamma = sym("γ", value=model.gamma)
        self._stated: set[str] = set()

    def _first(self, rule: str) -> bool:
        """Tell whether a general rule is used for the first time, so that it is stated only once."""
        first = rule not in self._stated
        self._stated.add(rule)
        return first

    def by_state(self, letter: str, values: Vector, **scripts: Any) -> Symbol:
        """Return a function of states, from its values on the live ones. It is 0 at the others."""
        return sym(letter, values=ByState(self.layout, values).scalar, **scripts)

    def by_choice(self, letter: str, values: Vector, **scripts: Any) -> Symbol:
        """Return a function of a state and an action."""
        layout = self.layout
        return sym(
            letter, values=lambda state, action: values[layout.choice(layout.state(state), action)], **scripts
        )

    def live(self, places: Indices | None = None) -> list[str]:
        """Return the names of the live states, or of those at these places among them."""
        numbers = self.layout.live if places is None else self.layout.live[places]
        return [self.layout.states[number] for number in numbers.tolist()]

    def mean(self, row: dict[int, Scalar], function: Callable[[str], Any]) -> Term:
        """Return the mean of a function of states under a distribution."""
        return weighted((chance, function(self.layout.states[state])) for state, chance in row.items())

    def onward(self, function: Symbol, choice: int | None = None) -> Term:
        """Return γ Σ τ(s′ | s, a) f(s′): for one choice, or in general."""
        if choice is None:
            return self.gamma * sum_over(s_next, tau * function(s_next))
        return self.gamma * self.mean(self.model.transitions.row(choice), function)

    def setting(self, rewards: dict[str, str]) -> Paragraph:
        """Say what the letters stand for."""
        ends = len(self.layout.live) < len(self.layout.states)
        ending = " The episode ends at a terminal state, so values and potentials are 0 there." * ends
        named = ", and ".join(
            f"{letter} is the reward “{name}”" for letter, name in rewards.items() if name != letter
        )
        discount = self.gamma if str(self.gamma.filled()) == "γ" else eq(self.gamma, self.model.gamma)
        domain = f" Throughout, {self.model.parameters}." if self.model.parameters else ""
        return Paragraph(named and f"{named}. ", "The discount is ", discount, ".", domain, ending)

    def expected_reward(
        self, proof: Derivation, reward: Reward, index: int | None = None, choices: Indices | None = None
    ) -> Symbol:
        """Add the step from R(s, a, s′) to its expectation r(s, a), and return r."""
        expected = self.model.expected(reward)
        r, paid = self.by_choice("r", expected, sub=index), sym("R", sub=index, values=reward.scalar)
        choices = np.arange(self.layout.size) if choices is None else choices
        paying = choices[expected[choices].nonzero()].tolist()

        def averaged(choice: int) -> Chain:
            label = self.layout.label(choice)
            mean = self.mean(self.model.transitions.row(choice), lambda to: paid(*label, to))
            return worked(r(*label), mean if first and choice == paying[0] else mean.filled())

        first, zeros = self._first("mean"), len(choices) - len(paying)
        why = ("Values depend on ", paid, " only through its mean over the next state.")
        rest = f" It is 0 at {zeros:,} of the {len(choices):,} state-action pairs; the others follow." * bool(
            zeros
        )
        proof.each(
            (
                why if first else ("Take the mean of ", paid, " likewise."),
                rest if paying else " Here it is always 0.",
            ),
            paying,
            averaged,
            *[eq(r(s, a), sum_over(s_next, tau * paid(s, a, s_next)))] if first else [],
            noun="pairs",
            reference="Section 2.1",
        )
        return r

    def lookahead(self, q: Symbol | None, r: Symbol, values: Symbol, choice: int) -> Chain:
        """Return Q(s, a) = r(s, a) + γ Σ τ V, worked out for one choice."""
        label = self.layout.label(choice)
        return worked(*[q(*label)] if q else [], r(*label) + self.onward(values, choice))

    def state_table(self, states: list[str], *columns: Symbol) -> Table:
        """Tabulate functions of states."""
        rows = ([state, *(column(state).value for column in columns)] for state in states)
        return Table(["state", *(column(s) for column in columns)], rows, total=len(states))

    def choice_table(self, choices: Iterable[int], count: int, *columns: Symbol) -> Table:
        """Tabulate functions of a state and an action."""
        labels = map(self.layout.label, choices)
        rows = ([*label, *(column(*label).value for column in columns)] for label in labels)
        return Table(["state", "action", *(column(s, a) for column in columns)], rows, total=count)

    def mixing(self, policy: Policy) -> Matrix:
        """Return the matrix that averages over a policy's choices in each live state."""
        return MarkovChain(self.model.process, policy.vector).mixing

    def bellman(self, proof: Derivation, policy: Policy, reward: Reward, values: Vector, r: Symbol) -> Symbol:
        """Add a policy's Bellman system and its solution, and return V."""
        states, mixing, expected = self.live(), self.mixing(policy), self.model.expected(reward)
        v, paid = self.by_state("V", values, sub=r.sub, sup="π"), mixing @ expected
        require(
            (mixing @ (expected + self.model.process.shaping @ values)).is_zero(), "the Bellman equations"
        )

        def backup(place: int) -> Term:
            onward = self.mean((mixing.take(np.array([place])) @ self.model.transitions).row(0), v)
            discounted = num(self.model.gamma) * onward
            return num(paid[place]) + discounted if paid[place] != 0 else discounted

        first = self._first("Bellman")
        proof.each(
            "A state's value is the next reward plus the discounted value of the next state. "
            "Collecting terms "
            "gives one linear equation for each state that has actions."
            if first
            else "Write its Bellman system.",
            range(len(states)),
            lambda place: eq(v(states[place]), backup(place)),
            *[eq(v(s), sum_over(a, pi(a, s) * brackets(r(s, a) + self.onward(v))))] if first else [],
            noun="states",
            reference="Equation 1",
        )
        proof.step(
            "As γ < 1, the right side is a contraction, so the system has one solution. These values satisfy "
            "every equation; the first is worked below."
            if first
            else "Solve it.",
            self.state_table(states, v),
            *[worked(v(states[0]), backup(0))] if first else [],
            reference="Section 2.1",
        )
        return v

    def start_mean(self, left: Term, function: Symbol) -> Chain:
        """Return left = Σ μ₀(s) f(s), worked out."""
        initial, states = self.model.initial, self.layout.states
        return summed(
            left,
            sum_over(s, mu(s) * function(s)),
            np.flatnonzero(initial.nonzero()).tolist(),
            lambda state: weighted([(initial[state], function(states[state]))]),
        )

    def visits(
        self, proof: Derivation, policy: Policy, occupancy: Vector, index: int | None = None
    ) -> Symbol:
        """Add the equations of a policy's occupancy measure and their solution, and return η(s, a)."""
        model, states = self.model, self.live()
        visits, initial = occupancy.sums(model.process.starts), model.initial[self.layout.live]
        require((model.process.shaping.T @ occupancy + initial).is_zero(), "the flow equations")
        require(visits[model.process.owner] * policy.vector == occupancy, "η(s, a) = η(s)π(a | s)")
        count, eta = self.by_state("η", visits, sub=index), self.by_choice("η", occupancy, sub=index)
        inflow, chance = (self.mixing(policy) @ model.transitions).T, sym("π", sub=index, given=True)(a, s)

        def flow(place: int) -> Chain:
            sources = inflow.row(self.layout.live[place]).items()
            arriving = weighted((share, count(states[source])) for source, share in sources)
            parts = [initial[place]] * (initial[place] != 0)
            parts += [num(model.gamma) * arriving] * any(share != 0 for _, share in sources)
            return eq(count(states[place]), total(parts))

        proof.each(
            (
                "Let ",
                count(s),
                " count the visits to s, with weight γᵗ at time t. A visit is either the start, or follows a "
                "visit one step before.",
            ),
            range(len(states)),
            flow,
            eq(count(s_next), mu(s_next) + self.gamma * sum_over((s, a), count(s) * chance * tau)),
            noun="states",
            reference="Section 2.1",
        )
        taken = np.flatnonzero(occupancy.nonzero())
        proof.step(
            "Solve this system, and share each state's visits among its actions. That is the "
            "occupancy measure; "
            "pairs that are never taken are left out.",
            eq(eta(s, a), count(s) * chance),
            self.choice_table(taken, len(taken), eta),
            reference="Section 2.1",
        )
        return eta

    def return_by_visits(self, left: Term, eta: Symbol, r: Symbol, terms: Vector) -> Chain:
        """Return left = Σ η r, worked out over the choices where the vector of these `terms` is not 0."""
        label = self.layout.label
        choices = np.flatnonzero(terms.nonzero()).tolist()
        return summed(
            left, sum_over((s, a), eta(s, a) * r(s, a)), choices, lambda c: eta(*label(c)) * r(*label(c))
        )

    def action_values(
        self, result: Valuation, star: str, index: int | None = None
    ) -> tuple[Symbol, Symbol, Symbol]:
        """Return V, Q and A."""
        return (
            self.by_state("V", result.values.vector, sub=index, sup=star),
            self.by_choice("Q", result.q.vector, sub=index, sup=star),
            self.by_choice("A", result.advantages.vector, sub=index, sup=star),
        )

    def against_value(self, q: Symbol, r: Symbol, v: Symbol, choice: int) -> Chain:
        """Return Q(s, a) worked out, and compared with V(s)."""
        state, action = self.layout.label(choice)
        gap = q(state, action).value - v(state).value
        return self.lookahead(q, r, v, choice).then(SIGNS[sign(gap)], v(state))

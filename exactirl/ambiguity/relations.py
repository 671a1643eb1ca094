"""The linear equations that say when two rewards give one object the same value. Their kernel is the answer.

The unknowns are the differences r of the expected rewards, and then the differences V of some values.
"""

import numpy as np

from exactirl.algebra.indices import Indices, positions
from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.blocks import beside, identity, one_row
from exactirl.mdp.model import Model
from exactirl.mdp.policy import Policy
from exactirl.mdp.solving.chain import Chain
from exactirl.rewards.spaces.frames import Frame
from exactirl.rewards.spaces.named import means, possible_triples
from exactirl.rewards.spaces.subspaces import Subspace
from exactirl.rewards.spaces.views import label_text


class Bellman:
    """Linear forms in (r, V), on all choices or on some that lead only to each other's states."""

    def __init__(self, model: Model, choices: Indices | None = None) -> None:
        self.model = model
        self.choices = np.arange(model.layout.size) if choices is None else choices
        self.process = process = model.process.keeping(self.choices)
        size = len(self.choices)
        self.advantages = beside(identity(size), process.shaping)
        self.values = Matrix.selecting(size + np.arange(process.size), size + process.size)

    @property
    def action_values(self) -> Matrix:
        return self.advantages + self.values.take(self.process.owner)

    def under(self, policy: Policy, forms: Matrix) -> Subspace:
        """Return the kernel of one form for each choice, where V is the value of a policy."""
        # Subtracting the forms' own means is a row operation that leaves each r in one equation.
        return self.kernel(forms, self.mixing(policy) @ (self.advantages - forms))

    def mixing(self, policy: Policy) -> Matrix:
        return Chain(self.process, policy.vector[self.choices]).mixing

    def kernel(self, *relations: Matrix) -> Subspace:
        """Return the rewards at which these forms vanish, for the V that they determine."""
        model, frame = self.model, Frame(self.model.layout)
        choices, states = self.choices, model.layout.state_of[self.choices[self.process.starts[:-1]]]

        def name_of(k: int) -> str:
            if k < len(choices):
                return "r" + label_text(model.layout.label(choices[k]))
            return f"V({model.states[states[k - len(choices)]]})"

        forms = means(model, choices)
        return Subspace.satisfying(frame, forms, frame.triples + choices, Matrix.stacked(relations), name_of)


def q_policy(model: Model, policy: Policy) -> Subspace:
    forms = Bellman(model)
    return forms.under(policy, forms.action_values)


def v_policy(model: Model, policy: Policy) -> Subspace:
    forms = Bellman(model)
    return forms.kernel(forms.values, forms.mixing(policy) @ forms.advantages)


def advantage_policy(model: Model, policy: Policy) -> Subspace:
    forms = Bellman(model)
    return forms.under(policy, forms.advantages)


def q_optimal(model: Model) -> Subspace:
    forms = Bellman(model)
    return forms.kernel(forms.action_values, forms.values)


def advantages(model: Model, choices: Indices | None = None) -> Subspace:
    forms = Bellman(model, choices)
    return forms.kernel(forms.advantages)


def reachable_advantages(model: Model) -> Subspace:
    return advantages(model, model.reachable.choices)


def evaluation(model: Model) -> Subspace:
    forms = Bellman(model, model.reachable.choices)
    return forms.kernel(forms.advantages, one_row(model.reachable.initial) @ forms.values)


def returns(model: Model, up_to_a_constant: bool = False) -> Subspace:
    """Return the rewards under which every trajectory returns 0, or all return the same.

    The unknowns are R on the reachable transitions, and the one return G(s) of the paths from each state.
    """
    frame, layout = Frame(model.layout), model.layout
    triples = possible_triples(model, model.reachable.choices)
    choices, arrivals = np.divmod(triples, frame.states)
    steps = Matrix.selecting(arrivals, frame.states) * model.gamma
    steps -= Matrix.selecting(layout.state_of[choices], frame.states)
    starts = np.flatnonzero(model.initial.nonzero())
    initial = Matrix.selecting(starts, frame.states)
    if up_to_a_constant:
        initial -= Matrix.selecting(np.roll(starts, 1), frame.states)
    live, count = layout.live[model.reachable.live], len(triples)
    on_states = Matrix.stacked([steps, initial]).relabelled(positions(live, frame.states), len(live))
    relations = beside(Matrix.stacked([identity(count), Matrix.zeros(len(starts), count)]), on_states)

    def name_of(k: int) -> str:
        return (
            "R" + label_text(frame.label(triples[k])) if k < count else f"G({model.states[live[k - count]]})"
        )

    return Subspace.satisfying(frame, Matrix.selecting(triples, frame.triples), triples, relations, name_of)


def return_differences(model: Model) -> Subspace:
    return returns(model, up_to_a_constant=True)

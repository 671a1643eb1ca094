"""Why two rewards that were probably meant to be equivalent are not."""

from collections.abc import Iterator

from flint import ctx, fmpq

from exactirl.algebra.matrices import Matrix
from exactirl.algebra.ranks.elimination import Echelon
from exactirl.algebra.scalars import Scalar
from exactirl.derivations.document import Paragraph
from exactirl.errors import quoted
from exactirl.rewards.distances.canonical import GramBalls
from exactirl.rewards.equivalence.relations import constant_on
from exactirl.rewards.pair import Pair

_FLOATS = {64: fmpq(1, 2**48), 32: fmpq(1, 2**22)}
_IN_EXPECTATION = 100
_ONE, _SCALE = 0, 1


def constant_shift(pair: Pair) -> Paragraph | None:
    """Remark on a constant shift, which is no shaping once episodes end."""
    if not (shift := constant_on(pair.second - pair.first, pair.model.reachable.choices)):
        return None
    return Paragraph(
        "They differ by the constant ",
        shift,
        ". With terminal states that is no equivalence: it pays for every step, and so for a longer episode.",
    )


def rounding(gram: GramBalls) -> Paragraph | None:
    """Remark if the best scaling and shaping leave no more than a float's rounding of the entries."""
    with ctx.workprec(128):
        own, both, other = gram.balls()
        sizes = gram.plain()[::2]
        left = [own * other - both**2] * (both > 0)
        for bits, ulp in _FLOATS.items():
            small = [
                square <= ulp**2 * size for square, size in zip((own, other), sizes, strict=True) if size > 0
            ]
            near = any(x <= ulp**2 * (sizes[0] * other + sizes[1] * own) for x in left)
            # A reward that is all but trivial is near a tiny multiple of any other, and that means nothing.
            if all(small) if any(small) else near:
                return Paragraph(
                    f"After scaling and shaping, what is left is no larger than the rounding of a {bits}-bit "
                    "float. If they were computed in floats, they were probably meant to be equivalent."
                )
    return None


def terminal_potential(pair: Pair) -> Paragraph | None:
    """Remark if the rewards would have the same order, were a potential allowed to be non-zero at the end.

    This is looked for on each possible transition and, up to 100 reachable states, also in expectation,
    unless any two rewards would fit.
    """
    model = pair.model
    if len(model.layout.live) == len(model.states):
        return None
    found = _fit(pair, in_expectation=False)
    if found is None and model.reachable.process.size <= _IN_EXPECTATION:
        found = _fit(pair, in_expectation=True)
    scale, potential = found or (0, {})
    ends = [state for state in sorted(potential) if model.layout.position[state] < 0 and potential[state]]
    if not ends or scale <= 0:
        return None
    return Paragraph(
        "They differ only by ",
        "" if scale == 1 else ("the scale ", scale, " and "),
        f"a potential that is not 0 at a terminal state: at {quoted(model.states[ends[0]])} it is ",
        potential[ends[0]],
        ". Shaping keeps the order when Φ is 0 wherever the episode ends.",
    )


def _fit(pair: Pair, in_expectation: bool) -> tuple[Scalar, dict[int, Scalar]] | None:
    """Solve R₂ = c·R₁ + γΦ(s′) − Φ(s) for c, and for Φ at all states."""
    unknowns: dict[int, int] = {}
    equations, spare = Echelon(), False
    for potentials, first, second in _equations(pair, in_expectation):
        row = {unknowns.setdefault(state, len(unknowns) + 2): entry for state, entry in potentials.items()}
        if (pivot := equations.add({**row, _SCALE: first, _ONE: -second})) == _ONE:
            return None
        spare |= pivot is None
    if in_expectation and not spare:  # any two rewards would fit
        return None
    solution = equations.solution({_ONE: fmpq(1), _SCALE: fmpq(1)})
    return solution[_SCALE], {state: solution.get(column, 0) for state, column in unknowns.items()}


def _equations(pair: Pair, in_expectation: bool) -> Iterator[tuple[dict[int, Scalar], Scalar, Scalar]]:
    """Yield the coefficients of Φ in γΦ(s′) − Φ(s), with R₁ and R₂.

    There is one for each choice, in expectation; or one for each possible transition, which keeps the
    elimination sparse. They come a block at a time, since most pairs fail at once.
    """
    model = pair.model
    choices, state_of = model.reachable.choices, model.layout.state_of
    for start in range(0, len(choices), 2048):
        block = choices[start : start + 2048]
        onward = model.transitions.take(block)
        if in_expectation:
            paid = [expected[start : start + 2048] for expected in pair.expected]
        else:
            block, arrivals = block[onward.rows], onward.columns
            paid = [reward.at(block, arrivals) for reward in (pair.first, pair.second)]
            onward = Matrix.selecting(arrivals, onward.width)
        rows = onward * model.gamma - Matrix.selecting(state_of[block], onward.width)
        yield from zip(map(rows.row, range(rows.height)), *paid, strict=True)

"""The report on a model: its solutions, the comparison of its rewards, its ambiguity and its lattice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations, takewhile
from typing import Any

from exactirl import progress
from exactirl.ambiguity.identifiability import ambiguity_of
from exactirl.ambiguity.lattice import lattice
from exactirl.derivations.document import Block, Document, Fold, Heading, Paragraph, Table, row_limit, showing
from exactirl.derivations.result import Result
from exactirl.errors import InputError, Undecided, listed
from exactirl.formats.description import show
from exactirl.mdp.model import Model, require_model
from exactirl.mdp.solving.solution import optimal_actions, solve
from exactirl.reports.drawing import draw
from exactirl.reports.hasse import hasse
from exactirl.reports.page import Report
from exactirl.reports.picture import style
from exactirl.rewards.conditions import symbolic
from exactirl.rewards.distances.distance import distance
from exactirl.rewards.equivalence.comparison import compare
from exactirl.rewards.regret.worst_case import regret

MAX_REWARDS, OPEN_ROWS, MOST_BASIS_ROWS = 6, 10, 1000
SMALL, LARGE = 64, 1200
"""Up to `SMALL` states a report has everything, and past `LARGE` no exact values, derivations or lattice."""
MEDIUM = 300
"""Past this, the exact numbers in the derivations of distance and regret cost more than all the rest."""

SMALL_SYMBOLIC, LARGE_SYMBOLIC = 6, 25

MAIN_OBJECTS = ("reward", "q-optimal", "boltzmann", "mce", "order", "optimal-policy")


def _folded(blocks: Iterable[Block]) -> Iterator[Block]:
    """Fold away long tables and the cases under headings, so that the verdicts stay in view."""
    rest = list(blocks)
    while rest:
        if isinstance(block := rest.pop(0), Heading):
            case = list(takewhile(lambda each: not isinstance(each, Heading), rest))
            del rest[: len(case)]
            yield Fold(block.parts, case)
        elif isinstance(block, Table) and len(block.rows) > OPEN_ROWS:
            columns = tuple((", " * bool(k), each) for k, each in enumerate(block.header))
            yield Fold((f"Table of {block.total:,} rows: ", columns), [block])
        else:
            yield block


@dataclass(frozen=True)
class _Chapters:
    """Each method yields the blocks of one chapter. A part that cannot be computed leaves its reason."""

    model: Model
    names: Sequence[str]

    @property
    def small(self) -> bool:
        return self.model.process.size <= (SMALL_SYMBOLIC if self.model.parameters else SMALL)

    @property
    def large(self) -> bool:
        return self.model.process.size > (LARGE_SYMBOLIC if self.model.parameters else LARGE)

    def _numeric(self, *names: str) -> bool:
        return not symbolic(self.model, *map(self.model.expected, names))

    def _picture(self, kind: str, *names: str) -> Block:
        """Return a picture, or None where `draw` refuses: the tables say the same."""
        with suppress(InputError, Undecided):
            return draw(kind, self.model, *names).as_block()

    def _answer(
        self,
        what: str,
        find: Callable[[], Result],
        picture: Callable[[Any], Block] = lambda _: None,
        derived: bool = True,
    ) -> list[Block]:
        """Return an answer under its title, with its picture and its folded derivation."""
        progress.report(f"reporting on {what}")
        blocks: list[Block] = []
        try:
            summary = (result := find()).summary()
            blocks += [Heading(summary.title), picture(result), *_folded(summary.blocks)]
            if derived and not self.large:
                steps = result.explain().summary()
                blocks.append(Fold(("Derivation: ", steps.title), steps.blocks))
        except (InputError, Undecided) as error:
            blocks.append(Paragraph(f"Left out: {'the derivation of ' * bool(blocks)}{what}, since {error}."))
        return blocks

    def description(self) -> Iterator[Block]:
        yield Heading("The model", chapter=True)
        yield self._picture("graph", *self.names[:1])
        yield from _folded(show(self.model).summary().blocks)
        yield from (Paragraph(f"On loading: {note}.") for note in self.model.notes)
        if not self.names:
            yield Paragraph("The model has no reward, so there is nothing to solve or compare.")
        if self.large:
            yield Paragraph(
                "The model is too large for a report in symbols. Give its parameters values with --set."
                if self.model.parameters
                else f"Past {LARGE:,} states a report leaves out exact values, regret, derivations and the "
                "lattice. The commands solve, regret and lattice give them."
            )

    def solutions(self) -> Iterator[Block]:
        if self.names:
            yield Heading("Solutions", chapter=True)
        for name in self.names:
            yield from self._solution(name)

    def _solution(self, name: str) -> list[Block]:
        kind = "grid" if self._numeric(name) else "values"
        return self._answer(
            f"the solution under {listed([name])}",
            lambda: (optimal_actions if self.large else solve)(self.model, name),
            lambda _: None if self.large else self._picture(kind, name),
        )

    def comparisons(self) -> Iterator[Block]:
        if len(self.names) < 2:
            return
        yield Heading("Comparison of the rewards", chapter=True)
        pairs = list(combinations(self.names, 2))
        if len(self.names) > 2 and not self.large and self._numeric(*self.names):
            yield self._picture("heatmap", *self.names)
        if len(self.names) > 3 or (len(self.names) > 2 and not self.small):
            pairs = pairs[: len(self.names) - 1]
            yield Paragraph(f"Each reward is compared in detail with the first, {listed(self.names[:1])}.")
        for pair in pairs:
            yield from self._comparison(*pair)

    def _comparison(self, *pair: str) -> Iterator[Block]:
        model, both, differ = self.model, listed(pair), True

        def compared() -> Result:
            nonlocal differ
            differ = (found := compare(model, *pair)).same_order is not True
            return found

        yield from self._answer(f"the comparison of {both}", compared)
        if not differ or self.large or not (self.small or self._numeric(*pair)):
            return
        derived = model.process.size <= MEDIUM
        blocks = self._answer(
            f"the distance of {both}",
            lambda: distance(model, *pair),
            lambda _: self._picture("angle", *pair),
            derived,
        )
        if self._numeric(*pair):
            blocks += self._answer(
                f"the regret of {both}",
                lambda: regret(model, *pair),
                lambda _: self._picture("polytope", *pair) if self.small else None,
                derived,
            )
        if not derived:
            blocks.append(
                Paragraph("At this size, `distance --explain` and `regret --explain` give the derivations.")
            )
        yield Fold(f"Distance{' and regret' * self._numeric(*pair)}: {' and '.join(pair)}", blocks)

    def ambiguity(self) -> Iterator[Block]:
        yield Heading("Ambiguity", chapter=True)
        for each in ("boltzmann",) if self.large else ("boltzmann", "optimal-policy"):
            # A basis has a row for nearly every triple, which is too many for any page.
            with showing(row_limit() or MOST_BASIS_ROWS):
                blocks = self._answer(f"the ambiguity of {each}", partial(ambiguity_of, self.model, each))
            yield from blocks

    def order(self) -> Iterator[Block]:
        if self.large:
            return
        yield Heading("The lattice", chapter=True)
        if not self.small:
            yield Paragraph("At this size only the main objects are ordered. The command lattice takes all.")

        def picture(found: Any) -> Block:
            with style():
                return hasse(found).as_block()

        objects = None if self.small else MAIN_OBJECTS
        yield from self._answer("the lattice", partial(lattice, self.model, objects), picture)


def report(model: Model, *rewards: str, title: str = "Report on the model") -> Report:
    """Return one page about a model and some of its rewards, by default the first six.

    With more than three rewards, each is compared in detail with the first. Inside `showing()` tables keep
    every row, but a basis at most 1,000. A larger model is abridged, by its non-terminal states:

    - Past 64, or 6 with parameters, there is no polytope or symbolic distance, rewards are compared with the
      first only, and the lattice has six objects.
    - Past 300 there is no derivation of distance or regret.
    - Past 1,200 there are only the model, the optimal actions, the comparisons and the Boltzmann ambiguity,
      with no derivations. Past 25 with parameters there is only the model.

    >>> from exactirl.mdp.examples import example
    >>> "Comparison of the rewards" in report(example("detour")).html()
    True
    """
    require_model(model)
    for name in rewards:
        if not isinstance(name, str):
            raise InputError("a report takes the names of rewards; `with_rewards` gives a reward one")
        model.reward(name)
    names = list(dict.fromkeys(rewards)) or list(model.rewards)[:MAX_REWARDS]
    chapters, rest = _Chapters(model, names), [] if rewards else list(model.rewards)[MAX_REWARDS:]
    blocks = list(chapters.description())
    if rest:
        blocks.append(Paragraph(f"Left out, unless they are named: the rewards {listed(rest)}."))
    if not (chapters.large and model.parameters):
        blocks += [*chapters.solutions(), *chapters.comparisons(), *chapters.ambiguity(), *chapters.order()]
    return Report(Document(title, blocks))

"""Look for a counterexample to a user's conjecture: among all the simplest models, and then at random."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from random import Random
from typing import Any, NamedTuple

lazy from joblib import Parallel, delayed, effective_n_jobs

from exactirl import progress
from exactirl.counterexamples.candidates import ORDER, Candidate, blocks, drawn
from exactirl.counterexamples.result import full_table
from exactirl.counterexamples.shrinking import shrink
from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import Block, Document, Paragraph, Table
from exactirl.derivations.result import Result, exact
from exactirl.errors import CheckFailed, InputError, LimitError, Undecided, counted, quoted
from exactirl.mdp.model import Model

type Predicate = Callable[..., Any]
"""Takes a model and some rewards. True: the conjecture holds. False: it fails. None: it does not apply."""

LARGEST = 8
"""The most states, actions and rewards that a search takes."""

OUTCOMES = ("held", "skipped", "undecided", "failed")
_BATCH = 50


class Covered(NamedTuple):
    """A family of models, and how often each outcome arose in it. It is `complete` if all were tried."""

    family: str
    complete: bool
    held: int
    skipped: int
    undecided: int
    failed: int


@dataclass(frozen=True, eq=False, repr=False)
class Search(Result):
    """A counterexample `model` with the rewards R1, R2, …, or None; and what was `covered` on the way."""

    model: Model | None
    covered: tuple[Covered, ...]
    steps: int = 0

    @property
    def exists(self) -> bool:
        """Whether one was found."""
        return self.model is not None

    def __bool__(self) -> bool:
        return self.exists

    def __repr__(self) -> str:
        return f"<Search: {self.model!r} after {self.tried:,} cases>"

    @property
    def tried(self) -> int:
        return sum(sum(row[2:]) for row in self.covered)

    @property
    def exit_status(self) -> int:
        return 0 if self.exists or any(row.held for row in self.covered) else Undecided.exit_status

    def _verdict(self) -> str:
        if self.exists:
            return (
                f"The conjecture is false. Case {self.tried:,} refuted it, and was shrunk in "
                f"{counted(self.steps, 'step')}. No further step keeps it false and makes it simpler, "
                f"counting in this order: {ORDER}."
            )
        if self.exit_status:
            return f"Nothing was learnt: the predicate was never true or false, in {self.tried:,} cases."
        return f"No counterexample was found in {self.tried:,} cases. That is no proof of the conjecture."

    def _blocks(self) -> Iterator[Block]:
        yield Paragraph(self._verdict())
        if self.model is not None:
            yield from self.model.summary().blocks
            for name, reward in self.model.rewards.items():
                # The model's table has only the possible transitions.
                triples = reward.on_triple
                if not self.model.transitions.lookup(triples.rows, triples.columns).nonzero().all():
                    yield Paragraph(f"{name} pays on impossible transitions too:")
                    yield from reward.summary().blocks
        yield Table(["models", "all tried", *OUTCOMES], self.covered, "What was covered")
        yield Paragraph(
            "Every state can be reached from s0, and has the same actions. The listed shapes have sure "
            "moves and γ = 1/2, and the rewards' entries are ±1 on a state and an action."
        )

    def summary(self) -> Document:
        return Document("Search for a counterexample", self._blocks())

    def explain(self) -> Derivation:
        return Derivation("Search for a counterexample", self._blocks())

    def to_json(self) -> dict[str, Any]:
        found = self.model and {
            "discount": exact(self.model.gamma),
            "initial": self.model.states[0],
            "transitions": {
                state: {
                    action: {to: exact(chance) for to, chance in self.model.successors(state, action).items()}
                    for action in self.model.actions(state)
                }
                for state in self.model.states
            },
            "rewards": {name: full_table(reward) for name, reward in self.model.rewards.items()},
        }
        covered = [row._asdict() for row in self.covered]
        return {"exists": self.exists, "model": found, "steps": self.steps, "covered": covered}


def _outcome(predicate: Predicate, candidate: Candidate) -> str:
    model = candidate.model()
    try:
        answer = predicate(model, *model.rewards.values())
        return "skipped" if answer is None else "held" if answer else "failed"
    except Undecided:
        return "undecided"
    except Exception as error:
        error.add_note(f"The predicate was given this model.\n{model}")
        raise


def _outcomes(predicate: Predicate, batch: Sequence[Candidate]) -> list[str]:
    """Try a batch, as far as its first failure."""
    found = []
    for candidate in batch:
        found.append(_outcome(predicate, candidate))
        if found[-1] == "failed":
            break
    return found


def _sweep(
    predicate: Predicate, candidates: Iterable[Candidate], jobs: int | None
) -> Iterator[tuple[Candidate, str]]:
    """Yield outcomes in order, so that the answer does not depend on the number of jobs."""
    rest, workers = iter(candidates), effective_n_jobs(jobs)
    batches = iter(lambda: list(islice(rest, _BATCH)), [])
    with Parallel(jobs, batch_size=1) as parallel:
        while wave := list(islice(batches, 4 * workers if workers > 1 else 1)):
            answers = parallel(delayed(_outcomes)(predicate, batch) for batch in wave)
            for batch, outcomes in zip(wave, answers, strict=True):
                yield from zip(batch, outcomes, strict=False)


def _whole(name: str, value: Any, least: int, most: float = float("inf")) -> None:
    if not isinstance(value, int) or value < least:
        raise InputError(f"{name}: {quoted(value)} is not a whole number from {least} up")
    if value > most:
        raise LimitError(f"{name}: a search takes at most {most}")


def _arity(predicate: Predicate) -> int:
    """Count the rewards that a predicate needs."""
    given = inspect.signature(predicate).parameters.values() if callable(predicate) else ()
    needed = [p for p in given if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    if not needed or any(p.kind in (p.VAR_POSITIONAL, p.KEYWORD_ONLY) for p in needed):
        raise InputError(
            "the predicate must be a function of a model, and then of one argument for each reward"
        )
    return len(needed) - 1


def search(
    predicate: Predicate,
    *,
    states: int = 3,
    actions: int = 3,
    exhaustive: int = 5000,
    draws: int = 1000,
    seed: int = 0,
    jobs: int | None = None,
) -> Search:
    """Look for a model, and rewards, for which `predicate(model, reward, …)` is false; and shrink them.

    Models have at most these `states` and `actions`. Whole families are tried, up to `exhaustive` cases,
    and then `draws` random cases. `jobs` is joblib's `n_jobs`, and never changes the answer. Inside
    `joblib.parallel_config(backend="dask")`, the cases go to a Dask cluster whose workers have exactirl.

    The families have sure moves, γ = 1/2 and a few entries ±1; the random cases have other discounts, chance
    moves and related rewards. Every state can be reached, and has the same actions. In shrinking, simpler
    means fewer states, then actions, possible transitions and non-zero entries, then smaller denominators
    and numerators.

    >>> search(lambda model, reward: len(model.states) < 2).model
    <Model: 2 states, 2 choices, rewards ['R1']>
    """
    rewards = _arity(predicate)
    for name, value, least in ("states", states, 1), ("actions", actions, 1), ("rewards", rewards, 0):
        _whole(name, value, least, LARGEST)
    for name, value in ("exhaustive", exhaustive), ("draws", draws), ("seed", seed):
        _whole(name, value, 0)
    if jobs not in (None, -1):
        _whole("jobs", jobs, 1)

    families: list[tuple[str, bool, Iterable[Candidate]]] = []
    for shape, group in groupby(blocks(states, actions, rewards, exhaustive), lambda block: block[:2]):
        listed = list(group)
        name = f"{counted(shape[0], 'state')}, {counted(shape[1], 'action')}, entries ≤ {listed[-1].entries}"
        families.append((name, True, chain(*(block.candidates(rewards) for block in listed))))
    random = Random(seed)
    sample = (drawn(random, states, actions, rewards) for _ in range(draws))
    families += [(f"random, up to {states} × {actions}, seed {seed}", False, sample)] * bool(draws)

    covered: list[Covered] = []
    for name, finite, candidates in families:
        counts, found = Counter[str](), None
        for candidate, outcome in _sweep(predicate, candidates, jobs):
            counts[outcome] += 1
            progress.report(f"searching {name}: {counts.total():,} cases")
            if outcome == "failed":
                found = candidate
                break
        covered.append(Covered(name, finite and not found, *(counts[outcome] for outcome in OUTCOMES)))
        if found:
            simplest, steps = shrink(found, lambda other: _outcome(predicate, other) == "failed")
            if _outcome(predicate, simplest) != "failed":
                raise CheckFailed("the predicate gave two different answers for one model")
            return Search(simplest.model(), tuple(covered), steps)
    return Search(None, tuple(covered))

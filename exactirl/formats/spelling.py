"""Names that may be mistyped forms of others, for the formats in which using a name is what declares it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

_LONGEST = 100
_NUMBER = re.compile(r"\d{1,18}")
_IDLE_ZEROS = re.compile(r"\.0*$|0(?<!\d0)0*(?=\d)")
_SEPARATORS = re.compile(r"[\W_](?<=[^\W\d].)|[\s_]")
_CONFUSED = str.maketrans("oil", "011")

Forms = Callable[[str], Iterable[str]]
"""Two names look alike if they share a form. Later forms are at most one character shorter than the first."""


def _plain(name: str) -> str:
    """Drop case, spaces, the punctuation after a word, and zeros that do not change a number."""
    return _SEPARATORS.sub("", _IDLE_ZEROS.sub("", name.casefold()))


def respelt(name: str) -> Iterator[str]:
    """The forms that join `S3` and `s03`, `s1O` and `s10`, and words that are one letter apart."""
    yield (plain := _plain(name))
    yield plain.translate(_CONFUSED)
    if len(plain) <= _LONGEST and sum(map(str.isalpha, plain)) >= 3:
        yield from (plain[:k] + plain[k + 1 :] for k, character in enumerate(plain) if character.isalpha())


def slipped(name: str) -> Iterator[str]:
    """The forms that join names in which any one character is added, dropped, changed or moved."""
    yield (plain := name.casefold())
    if len(plain) <= _LONGEST:
        yield from (plain[:k] + plain[k + 1 :] for k in range(len(plain)))


def doubled(name: str) -> list[str]:
    """The form that joins names that differ only by a key struck twice."""
    return [re.sub(r"(.)\1+", r"\1", name)]


def renumbered(name: str) -> list[str]:
    """The form that joins names that differ only in their numbers."""
    return [_NUMBER.sub("0", name)]


def lookalikes(odd: Collection[str], others: Iterable[str], forms: Forms) -> Iterator[tuple[str, str]]:
    """Yield pairs of an odd name and another that it may stand for.

    >>> list(lookalikes(["s34", "pit"], ["s1", "s3"], slipped))
    [('s34', 's3')]
    """
    table = defaultdict(list)
    for name in odd:
        for form in forms(name):
            table[form].append(name)
    lengths = {len(form) + more for form in table for more in (0, 1)}
    for other in others if odd else ():
        for form in forms(other):
            if len(form) not in lengths:
                break
            for name in table.get(form, ()):
                if name != other:
                    yield name, other


def in_sequence(odd: Collection[str], others: Iterable[str]) -> dict[str, bool]:
    """Say of the odd names that are numbered as some others are whether they carry that on with no gap.

    >>> in_sequence(["s2", "s3", "s33", "pit", "end 1"], ["s0", "s1"])
    {'s2': True, 's3': True, 's33': False}
    """

    def numbers(name: str) -> list[tuple[tuple[str, int], int]]:
        (family,) = renumbered(name)
        return [((family, place), int(number)) for place, number in enumerate(_NUMBER.findall(name))]

    given, joined = {name: own for name in odd if (own := numbers(name))}, defaultdict(set)
    for key, number in chain.from_iterable(map(numbers, others if given else ())):
        joined[key].add(number)
    given = {name: own for name, own in given.items() if own[0][0] in joined}
    for step in (1, -1):
        for key, number in sorted(chain.from_iterable(given.values()), reverse=step < 0):
            if number - step in joined[key]:
                joined[key].add(number)
    return {name: all(number in joined[key] for key, number in own) for name, own in given.items()}

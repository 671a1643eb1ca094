"""Slices of one long text, with the methods of `str` applied to all of them at once.

A file of a million lines is then cut up by a few dozen NumPy calls, and only its distinct words become
Python strings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from exactirl.algebra.indices import Indices, Mask, owners, starts_of
from exactirl.mdp.reading.columns import Column

_PIECE, _PIECES, _WHOLE_DIGITS = 8, 4, 17
_LOW_BYTES = np.array([256**count - 1 for count in range(_PIECE + 1)], dtype=np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio, for multiplicative hashing."""

_INK = bytes(not (code < 128 and chr(code).isspace()) for code in range(256))


def _padded(text: str) -> bytes:
    return b"".join([b" ", text.encode(), b"\n", b" " * _PIECE * _PIECES])


class Text:
    """A text as bytes, and where its words start and end. A last, empty word stands after them."""

    def __init__(self, text: str) -> None:
        self.data = plain = _padded(text)
        if not text.isascii():
            plain = _padded(re.sub(r"[^\S\0-\x7f]", lambda space: " " * len(space[0].encode()), text))
        self.bytes = np.frombuffer(self.data, np.uint8)
        self.pieces = np.ndarray(len(self.data) - _PIECE + 1, "<u8", self.data, strides=(1,))
        """The eight bytes from each place on, as one integer."""
        ink, end = np.frombuffer(plain.translate(_INK), bool), len(self.data) - _PIECE * _PIECES
        edges = np.append(np.flatnonzero(ink[1:] != ink[:-1]) + 1, [end, end])
        self.starts, self.ends = edges[::2].copy(), edges[1::2].copy()
        self._places: dict[str, Indices] = {}

    def places(self, mark: str) -> Indices:
        """Return where an ASCII character occurs."""
        if mark not in self._places:
            self._places[mark] = np.flatnonzero(self.bytes == ord(mark))
        return self._places[mark]

    def words(self) -> Slices:
        return Slices(self, self.starts[:-1], self.ends[:-1])

    def lines(self) -> Slices:
        """Return the lines that are not blank, stripped."""
        bounds = np.append(0, self.starts.searchsorted(self.places("\n")))
        bounds = bounds[np.diff(bounds, prepend=-1) > 0]
        first, last = bounds[:-1], bounds[1:]
        return Slices(self, self.starts[first], self.ends[last - 1], (first, last))


@dataclass(eq=False)
class Slices:
    """Slice k is `starts[k]:ends[k]`, in bytes.

    >>> lines = Text("go 1:0.5\\n\\n  stay \\ngo").lines()
    >>> sorted(lines.word(0).column().texts), lines.rest(1).partition(":")[2].tolist(), lines.line(1)
    (['go', 'stay'], ['0.5', '', ''], 'line 3')
    """

    text: Text
    starts: Indices
    ends: Indices
    _words: tuple[Indices, Indices] | None = None

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, which: int | np.integer) -> str: ...

    @overload
    def __getitem__(self, which: Indices | Mask | slice) -> Slices: ...

    def __getitem__(self, which: Any) -> Any:
        if not isinstance(which, np.ndarray | slice):
            return self.text.data[self.starts[which] : self.ends[which]].decode()
        words = self._words and (self._words[0][which], self._words[1][which])
        return Slices(self.text, self.starts[which], self.ends[which], words)

    def tolist(self) -> list[str]:
        data, pairs = self.text.data, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [data[start:end].decode() for start, end in pairs]

    def line(self, index: int | np.integer) -> str:
        """Say where a slice starts."""
        breaks = self.text.places("\n")
        return f"line {1 + breaks.searchsorted(self.starts[index])}"

    def filled(self) -> Mask:
        return self.ends > self.starts

    def begin_with(self, characters: str) -> Mask:
        """Tell which slices begin with one of these ASCII characters."""
        wanted = np.zeros(256, dtype=bool)
        wanted[list(characters.encode())] = True
        return wanted[self.text.bytes[self.starts]] & self.filled()

    def startswith(self, word: str) -> Mask:
        """Compare with a word of at most 32 bytes."""
        same = self.ends - self.starts >= len(spelt := word.encode())
        for offset in range(0, len(spelt), _PIECE):
            part = spelt[offset : offset + _PIECE]
            pieces = self.text.pieces[offset:][self.starts] & _LOW_BYTES[len(part)]
            same &= pieces == int.from_bytes(part, "little")
        return same

    def equal(self, word: str) -> Mask:
        return self.startswith(word) & (self.ends - self.starts == len(word.encode()))

    def wholes(self) -> Indices:
        """Read whole numbers of up to 17 digits. Anything else gives −1."""
        sizes, numbers = self.ends - self.starts, np.zeros(len(self), dtype=np.int64)
        sound = (sizes > 0) & (sizes <= _WHOLE_DIGITS)
        for offset in range(min(int(sizes.max(initial=0)), _WHOLE_DIGITS)):
            digits, inside = self.text.bytes[offset:][self.starts] - np.uint8(ord("0")), sizes > offset
            sound &= (digits < 10) | ~inside
            numbers = np.where(inside, 10 * numbers + digits, numbers)
        return np.where(sound, numbers, -1)

    def find(self, mark: str, last: bool = False) -> tuple[Mask, Indices]:
        """Return which slices hold an ASCII character, and its first or last place; else their end."""
        places = np.append(self.text.places(mark), len(self.text.data))
        places = places[places.searchsorted(self.ends) - 1 if last else places.searchsorted(self.starts)]
        found = (self.starts <= places) & (places < self.ends)
        return found, np.where(found, places, self.ends)

    def partition(self, mark: str, last: bool = False) -> tuple[Slices, Mask, Slices]:
        """Return what stands before the first or last mark, whether there is one, and what follows it."""
        found, places = self.find(mark, last)
        return Slices(self.text, self.starts, places), found, Slices(self.text, places + found, self.ends)

    def count(self, mark: str) -> Indices:
        places = self.text.places(mark)
        return places.searchsorted(self.ends) - places.searchsorted(self.starts)

    def fields(self, mark: str, count: int) -> Iterator[Slices]:
        """Yield the `count` parts of slices that each hold the mark one time fewer."""
        places, starts = self.text.places(mark), self.starts
        first = places.searchsorted(starts)
        for number in range(count):
            ends = places[first + number] if number < count - 1 else self.ends
            yield Slices(self.text, starts, ends)
            starts = ends + 1

    def _span(self) -> tuple[Indices, Indices]:
        """Each slice meets the words `first:last` of the text."""
        if self._words is None:
            first = self.text.ends[:-1].searchsorted(self.starts, "right")
            self._words = first, np.where(self.filled(), self.text.starts.searchsorted(self.ends), first)
        return self._words

    def word_counts(self) -> Indices:
        """Return the number of words in each slice."""
        first, last = self._span()
        return last - first

    def _between(self, first: Indices, last: Indices) -> Slices:
        """Cut each slice down to the words `first:last`, of which there may be none."""
        some = first < last
        starts = np.where(some, np.maximum(self.text.starts[first], self.starts), self.ends)
        ends = np.where(some, np.minimum(self.text.ends[last - 1], self.ends), self.ends)
        return Slices(self.text, starts, ends, (first, last))

    def word(self, number: int | Indices) -> Slices:
        """Return this word of each slice, from 0; it is empty where there are too few."""
        first, last = self._span()
        return self._between(np.minimum(first + number, last), np.minimum(first + number + 1, last))

    def rest(self, number: int) -> Slices:
        """Return each slice from this word on, stripped."""
        first, last = self._span()
        return self._between(np.minimum(first + number, last), last)

    def strip(self) -> Slices:
        return self.rest(0)

    def split(self) -> tuple[Slices, Indices]:
        """Return the words of all the slices, and the slice that each came from."""
        owner = owners(bounds := starts_of(self.word_counts()))
        words = np.arange(len(owner)) + (self._span()[0] - bounds[:-1])[owner]
        return self[owner]._between(words, words + 1), owner

    def column(self) -> Column:
        """Return the slices as strings. A hash table finds most repeats first, and bytes confirm them."""
        sizes, rows = self.ends - self.starts, np.arange(len(self))
        hashes, pieces = np.zeros(len(self), dtype=np.uint64), [sizes]
        for offset in range(0, min(int(sizes.max(initial=0)), _PIECE * _PIECES), _PIECE):
            low = _LOW_BYTES.take(sizes - offset, mode="clip")
            pieces.append(self.text.pieces[offset:][self.starts] & low)
            hashes = (hashes + pieces[-1]) * _MIX
        bits = len(self).bit_length() + 1
        slots, table = (hashes >> np.uint64(64 - bits)).view(np.int64), np.empty(1 << bits, dtype=np.int64)
        table[slots] = rows
        twin, same = table[slots], sizes <= _PIECE * _PIECES
        for piece in pieces:
            same &= piece[twin] == piece
        twin = np.where(same, twin, rows)
        kept = Column.of(self[own := twin == rows].tolist())
        return Column(kept.texts, kept.codes[own.cumsum() - 1][twin])

"""Slices of a text, against the methods of `str` on each."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from exactirl.formats.slices import Text

PARTS = [" ", " ", "\n", "\t", "\xa0", "\u2003", "\x1c", "\x00", ":", ":", "0", "12", "9" * 17, "é", "state"]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
def test_slices_behave_as_their_strings_do(text):
    numbered = [(k, line.strip()) for k, line in enumerate(text.split("\n"), 1) if line.strip()]
    lines = Text(text).lines()
    assert [(lines.line(k), lines[k]) for k in range(len(lines))] == [(f"line {k}", s) for k, s in numbered]
    assert Text(text).words().tolist() == text.split()
    before, found, after = lines.partition(":")
    assert list(zip(before.tolist(), found, after.tolist(), strict=True)) == [
        (a, bool(mark), b) for a, mark, b in (line.partition(":") for line in lines.tolist())
    ]
    last = lines.partition(":", last=True)[2]
    assert last[found].tolist() == [line.rpartition(":")[2] for line in lines[found].tolist()]
    for slices in (lines, before, after):
        texts, (words, owner) = slices.tolist(), slices.split()
        assert slices.strip().tolist() == [s.strip() for s in texts]
        assert slices.word(1).tolist() == ["".join(s.split()[1:2]) for s in texts]
        assert slices.rest(1).tolist() == ["".join(s.strip().split(maxsplit=1)[1:]) for s in texts]
        assert list(zip(owner, words.tolist(), strict=True)) == [
            (k, word) for k, s in enumerate(texts) for word in s.split()
        ]
        assert list(slices.count(":")) == [s.count(":") for s in texts]
        assert list(slices.equal("state")) == [s == "state" for s in texts]
        assert list(slices.wholes()) == [int(s) if s.isdigit() and len(s) < 18 else -1 for s in texts]
        assert list(slices.column()) == texts


def test_a_column_tells_apart_words_that_differ_in_any_one_byte():
    words = ["a" * k + mark + "a" * rest for k in range(45) for rest in (0, 1, 9) for mark in "ab\x00"]
    words = random.Random(0).choices(words, k=5000)
    column = Text(" ".join(words)).words().column()
    assert list(column) == words and sorted(column.texts) == sorted(set(words))
    assert column.first_rows() == {word: words.index(word) for word in column.texts}

"""Sums, extremes, inner products and norms, each with the rule that evaluates it."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from exactirl.derivations import values
from exactirl.derivations.terms.tree import Fenced, Indexed, Matrix, Sum, Term, ends, num
from exactirl.derivations.values import Value


class Series(Sum):
    def _shown(self) -> Iterable[Term]:
        return ends(self.parts, "⋯")


def _entries(matrix: Value) -> list[Value]:
    return [entry for row in matrix for entry in row]


def total(terms: Iterable[Any]) -> Term:
    """Return the sum of the terms, written out. A long sum shows its ends, and is evaluated whole."""
    every = list(terms)
    return Series(*every) if len(every) > 1 else num(every[0] if every else 0)


def sum_over(index: Any, body: Any, value: Any = None) -> Term:
    """Return Σ with an index under it: a letter, a term, or a tuple of these."""
    return Indexed("∑", index, body, value)


def max_over(index: Any, body: Any, value: Any = None) -> Term:
    """Return max with an index under it."""
    return Indexed("max", index, body, value)


def min_over(index: Any, body: Any, value: Any = None) -> Term:
    """Return min with an index under it."""
    return Indexed("min", index, body, value)


def _extreme(word: str, relation: str, terms: Iterable[Any]) -> Term:
    def best(*known: Value) -> Value:
        return reduce(lambda x, y: x if values.holds(x, relation, y) else y, known)

    every = list(terms)
    return Fenced("{}", every, best, word) if len(every) > 1 else num(every[0])


def maximum(terms: Iterable[Any]) -> Term:
    """Return max{…}."""
    return _extreme("max", "≥", terms)


def minimum(terms: Iterable[Any]) -> Term:
    """Return min{…}."""
    return _extreme("min", "≤", terms)


def brackets(term: Any) -> Term:
    """Return the term in square brackets."""
    return Fenced("[]", [term], lambda known: known)


def matrix(rows: Iterable[Iterable[Any]]) -> Term:
    """Return a matrix. Multiply matrices and vectors with `*`."""
    return Matrix(rows)


def dot(left: Any, right: Any) -> Term:
    """Return the inner product ⟨u, v⟩ of two vectors."""
    return Fenced("⟨⟩", [left, right], lambda u, v: values.inner(_entries(u), _entries(v)))


def norm(term: Any) -> Term:
    """Return the Euclidean length ‖v‖ of a vector."""
    return Fenced("‖‖", [term], lambda v: values.square_root(values.inner(_entries(v), _entries(v))))

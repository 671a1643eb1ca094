"""Chains of equalities and inequalities. Each is checked exactly when it is made.

>>> from exactirl.derivations.terms import sqrt, sym
>>> x = sym("x", value=8)
>>> chain(sqrt(x), "=", 2 * sqrt(2), "<", 3)
√x = 2√2 < 3
>>> eq(x + 1, 10)
Traceback (most recent call last):
exactirl.errors.CheckFailed: a step of the derivation is false: x + 1 = 10, that is, 9 = 10
"""

from copy import copy
from itertools import pairwise
from typing import Any

from exactirl.derivations import numerals, values
from exactirl.derivations.notation import Notation
from exactirl.derivations.terms.tree import RELATION, Mark, Numeral, Term, Written, num
from exactirl.errors import CheckFailed


def _joined(first: str | None, second: str) -> str | None:
    """Return what x `first` y and y `second` z say about x and z."""
    if first is None or "=" in (first, second):
        return first and (second if first == "=" else first)
    for strict, weak in ("<≤", ">≥"):
        if {first, second} <= {strict, weak}:
            return strict if strict in (first, second) else weak
    return None


class Chain(Term):
    """Terms with a relation between each and the next.

    A term without a value, such as a general formula, is passed over, and its neighbours are compared
    with each other. `checks` counts the comparisons made.
    """

    def __init__(self, *links: Any) -> None:
        self.parts, self.relations = tuple(map(num, links[::2])), links[1::2]
        if len(links) % 2 == 0 or not set(self.relations) <= set(values.RELATIONS):
            raise ValueError(f"a chain is terms with one of {' '.join(values.RELATIONS)} between them")
        self.checks = 0
        self.about: Term | None = None
        left, between = self.parts[0], "=" if self.parts[0].value is not None else None
        for relation, right in zip(self.relations, self.parts[1:], strict=True):
            between = _joined(between, relation)
            if right.value is None:
                continue
            if between is not None:
                if not values.holds(left.value, between, right.value):
                    raise CheckFailed(
                        f"a step of the derivation is false: {left} {between} {right}, "
                        f"that is, {num(left.value)} {between} {num(right.value)}"
                    )
                self.checks += 1
            left, between = right, "="

    def then(self, relation: str, term: Any) -> Chain:
        """Return the chain with one more link."""
        links = (x for link in zip(self.relations, self.parts[1:], strict=True) for x in link)
        return Chain(self.parts[0], *links, relation, term)

    def approximately(self, number: Any) -> Chain:
        """Return the chain with the decimal of `number`, which must equal its last term, at the end."""
        last, longer = self.parts[-1], copy(self)
        eq(last, number)
        vars(longer).pop("_plain", None)
        sign, _, digits = numerals.beside(number).strip().partition(" ")
        if sign == "≈" and not (isinstance(last, Numeral) and "…" in str(last)):
            mantissa, _, exponent = digits.lstrip("-").partition("e")
            about = Mark(mantissa) * num(10) ** int(exponent) if exponent else Mark(mantissa)
            longer.about = -about if digits[0] == "-" else about
        return longer

    def sides(self, notation: Notation) -> list[str]:
        """Write the first term, and then each relation with the term after it."""
        links = zip(self.relations, self.parts[1:], strict=True)
        sides = [self.parts[0].write(notation), *(notation.infix(r) + t.write(notation) for r, t in links)]
        if self.about:
            sides[-1] += notation.infix("≈") + self.about.write(notation)
        return sides

    def _write(self, notation: Notation) -> Written:
        return "".join(self.sides(notation)), RELATION


chain = Chain


def eq(first: Any, *rest: Any) -> Chain:
    """Return the chain a = b = …, without any term that reads just like the one before it."""
    terms = list(map(num, (first, *rest)))
    whole = Chain(terms[0], *(link for term in terms[1:] for link in ("=", term)))
    kept = [term for before, term in pairwise(terms) if str(term) != str(before)]
    whole.parts = (terms[0], *(kept or terms[1:2]))
    whole.relations = ("=",) * (len(whole.parts) - 1)
    whole.checks = min(whole.checks, len(whole.relations))
    return whole


def worked(*terms: Any) -> Chain:
    """Return a = b = …, then the last term with its numbers put in, then the result.

    >>> from exactirl.derivations.terms import sym
    >>> worked(sym("y", value=7), 2 * sym("x", value=3) + 1)
    y = 2x + 1 = 2·3 + 1 = 7
    """
    last = num(terms[-1])
    result = [] if last.value is None else [last.value]  # first, so that the filled copy inherits it
    return eq(*terms, last.filled(), *result)


def require(holds: object, claim: str) -> None:
    """Check a claim about more cases than are written out."""
    if not holds:
        raise CheckFailed(f"a step of the derivation is false: {claim}")

"""Conditions on parameters, set in mathematical type."""

import re
from collections.abc import Iterable

from exactirl.derivations.document import Part
from exactirl.derivations.statements import chain
from exactirl.derivations.terms.irrationals import LONGEST_EXPRESSION, read_expression

_RELATION = re.compile(r" ([!<>]=|[<>=]) ")
_SIGNS = {"!=": "≠", "<=": "≤", ">=": "≥"}


def typeset(conditions: Iterable[str], between: str = ", ") -> Part:
    """Set statements that the engine wrote, such as `0 < g <= sqrt(2)/2`.

    >>> from exactirl.derivations.writers.base import plain
    >>> plain(typeset(["0 < gamma1 <= sqrt(2)/2", "lambda**2 != 1 - p", "any q", "not (p = 0 and q > 1)"]))
    '0 < γ₁ ≤ √2/2, λ² ≠ 1 − p, any q, not (p = 0 and q > 1)'
    """
    return tuple(part for condition in conditions for part in (between, _statement(condition)))[1:]


def _statement(text: str) -> Part:
    if denied := re.fullmatch(r"not \((.*)\)", text):
        return "not (", typeset(denied[1].split(" and "), " and "), ")"
    if text.startswith("any "):
        return "any ", _side(text.removeprefix("any "))
    links = [_SIGNS.get(each, each) if k % 2 else _side(each) for k, each in enumerate(_RELATION.split(text))]
    if any(isinstance(side, str) for side in links[::2]):
        return tuple(f" {link} " if k % 2 else link for k, link in enumerate(links))
    return chain(*links)


def _side(text: str) -> Part:
    if "…" in text or len(text) > LONGEST_EXPRESSION:
        return text
    # A parameter may have the name of a keyword.
    return read_expression(re.sub(r"\b[^\W\d]\w*\b(?!\()", r"Symbol('\g<0>')", text))

"""Real numbers and functions of the parameters, as terms in the shape of their exact text."""

import ast
import re
import unicodedata
from functools import cached_property
from typing import ClassVar

from flint import fmpz

from exactirl.algebra.numbers.reals import Real
from exactirl.algebra.scalars import Number
from exactirl.derivations import numerals
from exactirl.derivations.document import row_limit
from exactirl.derivations.notation import Notation
from exactirl.derivations.terms.tree import (
    Fenced,
    Mark,
    Name,
    Numeral,
    Quotient,
    Term,
    Written,
    num,
    sqrt,
    sym,
    unknown,
)
from exactirl.derivations.values import Value

LONGEST_EXPRESSION = 1200


class Irrational(Term):
    """A real number or a function of the parameters, written in the shape of its exact text."""

    def __init__(self, number: Number) -> None:
        self.number = number

    @cached_property
    def _text(self) -> str:
        return numerals.as_python(self.number)

    @cached_property
    def _shape(self) -> Term:
        if len(numerals.abridged_text(self._text)) > LONGEST_EXPRESSION:
            cut = f"{self._text[:80]}… ({len(self._text):,} characters)"
            return Name(self._text if row_limit() is None else cut)
        return read_expression(self._text)

    @cached_property
    def value(self) -> Value:
        # A real number built from square roots is opened up, so that arithmetic on it stays decidable.
        if isinstance(self.number, Real) and self._shape.value is not None:
            return self._shape.value
        return self.number

    def _unsigned(self) -> Term | None:
        return self._shape._unsigned()

    def _write(self, notation: Notation) -> Written:
        return self._shape._write(notation)


def parameter(name: str) -> Term:
    """Return a model's parameter as a letter: `gamma` is γ, and `p1` is p₁."""
    stem, digits = re.fullmatch(r"(.+?)_?(\d*)", name, re.DOTALL).groups()  # type: ignore[union-attr]
    size = "CAPITAL" if stem.istitle() else "SMALL"
    try:
        stem = unicodedata.lookup(f"GREEK {size} LETTER {stem.upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        if len(stem) > 1:
            return Name(name)
    return sym(stem, sub=Mark(digits) if digits else None)


class _Reader(ast.NodeVisitor):
    """Turns the syntax of an exact number's text into a term. Nothing is executed."""

    OPERATORS: ClassVar = {
        ast.Add: "add",
        ast.Sub: "sub",
        ast.Mult: "mul",
        ast.Div: "truediv",
        ast.Pow: "pow",
    }

    def visit_BinOp(self, node: ast.BinOp) -> Term:
        if type(node.op) not in self.OPERATORS:
            return self.generic_visit(node)
        left, right = self.visit(node.left), self.visit(node.right)
        term = getattr(left, f"__{self.OPERATORS[type(node.op)]}__")(right)
        return (
            num(term.value)
            if isinstance(left, Numeral) and isinstance(right, Numeral) and isinstance(term, Quotient)
            else term
        )

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Term:
        return -self.visit(node.operand)

    def visit_Constant(self, node: ast.Constant) -> Term:
        return num(node.value) if isinstance(node.value, int) else parameter(str(node.value))

    def visit_Name(self, node: ast.Name) -> Term:
        if node.id[0] == "_" and node.id[1:].isdigit():
            return num(fmpz(node.id[1:]))
        return sym("∞") if node.id == "oo" else parameter(node.id)

    def visit_Call(self, node: ast.Call) -> Term:
        word, arguments = ast.unparse(node.func), list(map(self.visit, node.args))
        if word == "Symbol":
            return arguments[0]
        return sqrt(*arguments) if word == "sqrt" else Fenced("()", arguments, unknown, word)

    def generic_visit(self, node: ast.AST) -> Term:
        return Name(ast.unparse(node))


def read_expression(text: str) -> Term:
    # Python will not parse a long integer, so each is passed as a name.
    return _Reader().visit(ast.parse(re.sub(r"\b\d{100,}\b", r"_\g<0>", text), mode="eval").body)

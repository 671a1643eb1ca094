"""Mathematics as trees that can be both written and evaluated, so that what is printed is what was checked.

>>> from flint import fmpq
>>> gamma, V = sym("γ", value=fmpq(9, 10)), sym("V", sup="π", values={"goal": 10})
>>> backup = 1 + gamma * V("goal")
>>> print(backup, "=", backup.filled(), "=", backup.value)
1 + γV^π(goal) = 1 + (9/10)·10 = 10
"""

from exactirl.derivations.terms.irrationals import parameter
from exactirl.derivations.terms.operators import (
    brackets,
    dot,
    matrix,
    max_over,
    maximum,
    min_over,
    minimum,
    norm,
    sum_over,
    total,
)
from exactirl.derivations.terms.tree import Fenced, Symbol, Term, num, sqrt, sym, vector

__all__ = [
    "Fenced",
    "Symbol",
    "Term",
    "brackets",
    "dot",
    "matrix",
    "max_over",
    "maximum",
    "min_over",
    "minimum",
    "norm",
    "num",
    "parameter",
    "sqrt",
    "sum_over",
    "sym",
    "total",
    "vector",
]

"""Declared parameters: their names, their ranges, and further conditions on their domain."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import or_
from typing import Any
from zlib import crc32

from flint import fmpq, fmpq_mpoly_ctx

from exactirl.algebra.scalars import Scalar, sign
from exactirl.algebra.symbolic.conditions import RELATIONS, Condition
from exactirl.algebra.symbolic.expressions import NAME, read_expression, shortest_decimal
from exactirl.algebra.symbolic.functions import RationalFunction, unrecorded
from exactirl.algebra.symbolic.ranges import Range
from exactirl.algebra.symbolic.signs import (
    NEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Constraint,
    Domain,
    Signs,
    times,
)
from exactirl.errors import InputError, LimitError, UnknownName, located, quoted

MAX_PARAMETERS = 64
MAX_PRUNED = 12
"""Among this many conditions, one that later ones imply is dropped too."""

_RANGE = re.compile(r"([(\[])([^,]*),([^,]*)([)\]])")
_INFINITY = re.compile(r"([-−+]?)\s*(?:oo|\.?inf|infinity|∞)", re.IGNORECASE)
_RELATION = re.compile("(<=|>=|!=|==|[<>=≤≥≠])")
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}


@dataclass(frozen=True)
class Parameters:
    """Named real parameters, each with a range. Their *domain* is where the ranges and conditions all hold.

    >>> both = Parameters.declare({"p": "[0, 1]", "q": "(0, 1)"}).assuming("p + q <= 1")
    >>> both.read("(1 - p**2) / (1 + p)"), both.read("p + q - q - p"), both.read("1 - p") > 0
    (1 - p, 0, True)
    """

    ranges: tuple[tuple[str, Range], ...] = ()
    conditions: tuple[Condition, ...] = ()

    @classmethod
    def declare(cls, declaration: Mapping[Any, Any]) -> Parameters:
        """Read names with ranges such as `"(0, 1]"` or `"[0, oo)"`. A list of two ends is a closed range."""
        if not isinstance(declaration, Mapping):
            raise InputError('parameters are names with ranges, such as {g: "(0, 1)"}')
        if len(declaration) > MAX_PARAMETERS:
            raise LimitError(f"there are {len(declaration):,} parameters; the limit is {MAX_PARAMETERS}")
        ranges = {}
        for symbol, given in declaration.items():
            name = str(symbol)
            with located(f"parameter {quoted(name)}"):
                if not (re.fullmatch(NAME, name) and name.isidentifier()):
                    raise InputError("a name is a letter followed by letters, digits or underscores")
                ranges[name] = _read_range(given)
        return cls(tuple(ranges.items()))

    def declaration(self) -> dict[str, str]:
        """Return the ranges in the form that `declare` reads."""
        return {name: str(interval) for name, interval in self.ranges}

    def __reduce__(self) -> tuple[Any, ...]:
        return Parameters, (self.ranges, self.conditions)

    def __len__(self) -> int:
        return len(self.ranges)

    def __hash__(self) -> int:
        return hash(self.order)

    def __str__(self) -> str:
        return ", ".join(self.statements()) or "no parameters"

    def statements(self) -> list[str]:
        """Describe the domain: each range, then each condition."""
        return [*(interval.describe(name) for name, interval in self.ranges), *map(str, self.conditions)]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names, as they were declared."""
        return tuple(name for name, _ in self.ranges)

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The names of the variables of `ring`. They are sorted, so a function has one form in every ring."""
        return tuple(sorted(self.names))

    @cached_property
    def ring(self) -> fmpq_mpoly_ctx:
        """FLINT's ring of polynomials in the parameters."""
        return fmpq_mpoly_ctx.get(("x", len(self)), "lex")

    @cached_property
    def fingerprint(self) -> list[fmpq]:
        """A point that depends on the names alone, at which functions are hashed."""
        return [fmpq(crc32(name.encode())) for name in self.order]

    @cached_property
    def domain(self) -> Domain:
        """The set of allowed points, with coordinates in the order of `order`."""
        constraints: list[Constraint] = []
        for condition in self.conditions:
            function = condition.function.over(self)
            constraints.append((function.top * function.bottom, condition.signs))
            if not function.bottom.is_one():
                constraints.append((function.bottom, NONZERO))
        return Domain(tuple(map(dict(self.ranges).__getitem__, self.order)), tuple(constraints))

    def samples(self) -> Iterator[dict[str, fmpq]]:
        """Yield rational points of the domain, the simplest first."""
        return (dict(zip(self.order, point, strict=True)) for point in self.domain.samples())

    def variable(self, name: str) -> RationalFunction:
        """Return one parameter as a function."""
        if name not in self.names:
            raise UnknownName("parameter", name, self.names)
        return RationalFunction(self, self.ring.gen(self.order.index(name)), self.ring.constant(1))

    def read(self, value: Any, floats: Callable[[float], fmpq] = shortest_decimal) -> Scalar:
        """Read text, a SymPy expression or a number. A constant gives an `fmpq`; `floats` reads floats."""
        if isinstance(value, RationalFunction):
            for name in value.names:
                self.variable(name)
            return value.over(self)
        with unrecorded():
            return read_expression(value, self.variable, floats)

    def assuming(self, *conditions: Any) -> Parameters:
        """Narrow the domain by `Condition`s, SymPy relations or text such as `p + q <= 1`.

        What the domain already implies is left out. Functions read earlier keep the wider domain.
        """
        narrowed, box = self, Parameters(self.ranges)
        with unrecorded():
            for given in conditions:
                for condition in box._read_conditions(given):
                    if condition not in narrowed.conditions and not narrowed.implies(condition):
                        narrowed = Parameters(self.ranges, (*narrowed.conditions, condition))
            if narrowed is self:
                return self
            kept = narrowed._inhabited().conditions
            for condition in kept[:-1] if len(kept) <= MAX_PRUNED else ():
                others = tuple(other for other in kept if other is not condition)
                kept = others if Parameters(self.ranges, others).implies(condition) else kept
            return Parameters(self.ranges, kept)

    def linked(self, names: Iterable[str]) -> set[str]:
        """Return these names, with all that a chain of conditions ties to them."""
        found = set(names)
        for _ in self.conditions:
            found.update(*(c.function.names for c in self.conditions if found.intersection(c.function.names)))
        return found

    def restricted(self, names: Iterable[str]) -> Parameters:
        """Return some of the parameters, with the conditions that are on them alone."""
        kept = set(names)
        box = Parameters(tuple(each for each in self.ranges if each[0] in kept))
        own = (c for c in self.conditions if kept.issuperset(c.function.names))
        return Parameters(box.ranges, tuple(Condition(c.function.over(box), c.signs) for c in own))

    def substituted(self, values: Mapping[str, Scalar]) -> Parameters:
        """Return the domain of the other parameters, given numbers or functions of them for these."""
        wanted = [(self.variable(name), allowed) for name, allowed in self.ranges if name in values]
        tests = [(c.function, c.signs, str(c)) for c in self.conditions]
        for variable, allowed in wanted:
            text = allowed.describe(str(variable))
            if allowed.low is not None:
                tests.insert(0, (variable - allowed.low, RELATIONS[">" + "=" * allowed.low_closed], text))
            if allowed.high is not None:
                tests.insert(0, (variable - allowed.high, RELATIONS["<" + "=" * allowed.high_closed], text))
        remaining = []
        with unrecorded():
            for function, signs, text in tests:
                try:
                    value = function.substitute(values)
                except ZeroDivisionError:
                    value = None
                if isinstance(value, RationalFunction):
                    remaining.append(Condition(value, signs))
                elif value is None or sign(value) not in signs:
                    given = ", ".join(
                        f"{name} = {quoted(values[name])[1:-1]}" for name in function.names if name in values
                    )
                    raise InputError(f"{given} is outside the domain, which needs {text}")
        return Parameters(tuple(each for each in self.ranges if each[0] not in values)).assuming(*remaining)

    def implies(self, condition: Condition) -> bool:
        """Return whether the condition is known to hold on the whole domain."""
        function = condition.function.over(self)
        return function.signs() <= condition.signs and not self.domain.signs(function.bottom) & ZERO

    def _read_conditions(self, given: Any) -> Iterator[Condition]:
        if isinstance(given, Condition):
            yield self._cleared(self.read(given.function), given.signs)
            return
        parts = (
            [given.lhs, given.rel_op, given.rhs] if hasattr(given, "rel_op") else _RELATION.split(str(given))
        )
        if len(parts) < 3:
            raise InputError(f"{quoted(given)} is not a condition such as p + q <= 1")
        for left, relation, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            gap, signs = self.read(left) - self.read(right), RELATIONS[_SPELLINGS.get(relation, relation)]
            if isinstance(gap, RationalFunction):
                yield self._cleared(gap, signs)
            elif sign(gap) not in signs:
                raise InputError(f"the condition {quoted(given)} never holds")

    def _cleared(self, function: RationalFunction, signs: Signs) -> Condition:
        """Multiply a condition through by its denominator, if that has one sign."""
        below = self.domain.signs(function.bottom)
        if below in (POSITIVE, NEGATIVE) and not function.top.is_constant():
            return Condition(RationalFunction(self, function.top, self.ring.constant(1)), times(signs, below))
        return Condition(function, signs)

    def _inhabited(self) -> Parameters:
        if self.domain.is_empty():
            raise InputError(f"no values of the parameters satisfy {self}")
        return self

    def __or__(self, other: Parameters) -> Parameters:
        """Return the parameters of both. A shared name is one parameter, and must lie in both ranges."""
        with unrecorded():
            return _union(self, other)


@lru_cache(maxsize=256)
def _union(first: Parameters, second: Parameters) -> Parameters:
    ranges = dict(first.ranges)
    for name, interval in second.ranges:
        ranges[name] = interval & ranges.get(name, interval)
        if ranges[name].is_empty:
            raise InputError(f"the two ranges of parameter {quoted(name)} have no value in common")
    both = Parameters(tuple(ranges.items()), tuple(dict.fromkeys(first.conditions + second.conditions)))
    return first if both == first else second if both == second else both._inhabited()


def parameters_of(scalars: Iterable[Scalar]) -> Parameters:
    """Return the parameters of all the functions among some scalars. It is false if there are none."""
    found = {id(each.parameters): each.parameters for each in scalars if isinstance(each, RationalFunction)}
    return reduce(or_, found.values()) if found else Parameters()


def _read_range(given: Any) -> Range:
    if isinstance(given, Range):
        return given
    if isinstance(given, list | tuple) and len(given) == 2:
        opening, (low, high), closing = "[", given, "]"
    elif isinstance(given, str) and (match := _RANGE.fullmatch(given.strip())):
        opening, low, high, closing = match.groups()
    else:
        raise InputError('a range is written "(0, 1)", "[0, 1/2]" or "(0, oo)", in quotes')
    low, high = _read_end(low, lower=True), _read_end(high, lower=False)
    interval = Range(low, high, opening == "[" and low is not None, closing == "]" and high is not None)
    if interval.is_empty:
        raise InputError(f"the range {quoted(interval)} is empty")
    return interval


def _read_end(given: Any, lower: bool) -> fmpq | None:
    if isinstance(given, list | dict):
        raise InputError("an end of a range is a number")
    if match := _INFINITY.fullmatch(str(given).strip()):
        if (match[1] in ("-", "−")) != lower:
            raise InputError("the range is empty")
        return None
    return Parameters().read(given)

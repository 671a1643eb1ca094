"""Pickle a result whole. Its parts that wait are closures, and what they have found so far may be FLINT's."""

import pickle
from functools import _lru_cache_wrapper, cache
from io import BytesIO
from operator import getitem
from types import LazyImportType
from typing import Any

import cloudpickle
from flint import arb, fmpq_mat, fmpq_poly, fmpz_mat, fmpz_poly

from exactirl.algebra.numbers.deferred import Deferred
from exactirl.derivations.result import Result


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, Result):
            return object.__reduce_ex__(part, pickle.HIGHEST_PROTOCOL)
        if isinstance(part, Deferred):  # on its own it would be made exact first
            return object.__new__, (type(part),), vars(part)
        if isinstance(part, LazyImportType):  # a closure's global that has not been used yet
            return getitem, ([part.resolve()], 0)
        if isinstance(part, arb):
            return arb, (part.mid().man_exp(), part.rad().man_exp()) if part.is_finite() else ("nan",)
        if isinstance(part, fmpz_poly | fmpq_poly):
            return type(part), (part.coeffs(),)
        if isinstance(part, fmpz_mat | fmpq_mat):
            return type(part), (part.nrows(), part.ncols(), part.entries())
        if isinstance(part, _lru_cache_wrapper):
            return cache, (part.__wrapped__,)
        return super().reducer_override(part)


def pickled(result: Result) -> bytes:
    """Return what `pickle.loads` turns into a copy, under the same versions of Python and exactirl."""
    _Pickler(stream := BytesIO()).dump(result)
    return stream.getvalue()

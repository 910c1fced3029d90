"""What `values` and `op` mean to `group_reduce`."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.groups.words import mapped
from pycompute.compiler.dtypes import FLOAT16, FLOAT32, FLOAT64, UINT64, DType, tuple_dtype
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Zipped, read_as
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.arguments.key_words import reinterpreted

_OPERATORS = {"sum": np.add, "mean": np.add, "min": np.minimum, "max": np.maximum}
# Functions of a whole column, which pandas takes, and the names for them here.
_NAMES = ((np.sum, "sum"), (sum, "sum"), (np.mean, "mean"), (np.min, "min"), (np.max, "max"), (len, "count"))
# Nanoseconds fill 64 bits in 292 years, so a mean sums timedeltas in 128: the high word, the low word, and
# whether any is NaT. Each term is raised by 2^63, so that none is negative.
_TIME_SUM = tuple_dtype((UINT64,) * 3)
_BIAS = np.uint64(1 << 63)
_KEPT = 256


def paired(values: Any, op: Any) -> tuple[list[Any], list[Any], bool]:
    """The ranges, an operator for each, and whether the results make a tuple."""
    has_ops = isinstance(op, tuple | list)
    # A tuple of numbers is one range.
    has_ranges = isinstance(values, tuple) and any(
        isinstance(each, Sized) and not isinstance(each, tuple | np.generic) for each in values
    )
    ranges = list(values) if has_ranges else [values] * (len(op) if has_ops else 1)
    ops = list(op) if has_ops else [op] * len(ranges)
    if len(ranges) != len(ops):
        raise InvalidValueError(f"each range needs an operator, but there are {len(ranges)} and {len(ops)}")
    for each in ops:
        if isinstance(each, str) and each not in (*_OPERATORS, "count"):
            raise InvalidValueError(
                f'op must be a function, "sum", "mean", "min", "max" or "count", not {each!r}'
            )
        for function, name in _NAMES:
            if each is function:
                raise InvalidTypeError(
                    f'op combines two values, which {each.__name__} does not: pass "{name}"'
                )
    return ranges, ops, has_ops or has_ranges


class Aggregate(NamedTuple):
    """A result of `dtype`: the fold by `op` of `terms` read as `working`, or the count, or their quotient."""

    op: Any  # None for a count
    terms: DType
    working: DType
    dtype: DType
    is_mean: bool = False

    @classmethod
    def of(cls, op: Any, element: DType, widest_float: DType = FLOAT64) -> Aggregate:
        return (_known if type(op) in (str, np.ufunc) else cls._new)(op, element, widest_float)

    @classmethod
    def _new(cls, op: Any, element: DType, widest_float: DType) -> Aggregate:
        name = op if isinstance(op, str) else None
        if name == "count":
            return cls(None, element, element, np.dtype(np.int64))
        if name != "mean":
            op = _OPERATORS[name] if name else op
            fold = Fold(op, element, None)
            return cls(op, fold.dtype, fold.working, fold.dtype)
        if element.kind in "biu":
            # A sum of 64-bit integers could wrap.
            working = widest_float if element.itemsize == 8 else np.dtype(np.int64)
            return cls(np.add, working, working, widest_float, True)
        if element.kind == "m":
            return cls(_add_time_sums, element, _TIME_SUM, element, True)
        if element.kind not in "fc":
            raise InvalidTypeError(f'"mean" takes numbers or timedeltas, not {element}')
        return cls(np.add, element, FLOAT32 if element == FLOAT16 else element, element, True)

    @property
    def needs_counts(self) -> bool:
        return self.op is None or self.is_mean

    def inputs(self, values: Range) -> Range:
        if self.op is _add_time_sums:
            return mapped(values, _as_time_sum)
        return read_as(read_as(values, self.terms), self.working)

    def result(self, total: int | None, count: int | None) -> Result:
        """From the places among the folds of its own and of the count, where it needs them."""
        fold = count if self.op is None else total
        assert fold is not None
        return Result(fold, self.dtype, count if self.is_mean else None)


_known = lru_cache(maxsize=_KEPT)(Aggregate._new)


class Result(NamedTuple):
    """One of the folds as `dtype`. With `divisor` it is a mean: the quotient by the fold in that place."""

    fold: int
    dtype: DType
    divisor: int | None = None

    def view(self, folds: Sequence[Range]) -> Range:
        if self.divisor is None:
            return read_as(folds[self.fold], self.dtype)
        return mapped(Zipped(folds[self.fold], folds[self.divisor]), _mean, self.dtype)

    def value(self, folds: Sequence[Any]) -> Any:
        """As `view`, for one group in a traced function."""
        if self.divisor is None:
            return folds[self.fold].astype(self.dtype)
        return _mean((folds[self.fold], folds[self.divisor]), self.dtype)


def _as_time_sum(time: Any) -> Any:
    low = reinterpreted(time, UINT64) ^ _BIAS
    return np.uint64(0), low, (low == 0).astype(UINT64)


def _add_time_sums(a: Any, b: Any) -> Any:
    low = a[1] + b[1]
    return a[0] + b[0] + (low < a[1]).astype(UINT64), low, a[2] | b[2]


def _mean_time(total: Any, count: Any, dtype: DType) -> Any:
    """Long division by 16 bits at a time, for counts below 2^48. It rounds towards zero, as NumPy does."""
    rest, low, has_nat = total
    quotient = np.uint64(0)
    for shift in (48, 32, 16, 0):
        rest = rest << 16 | low >> shift & 0xFFFF
        quotient, rest = quotient | rest // count << shift, rest % count
    quotient = quotient + ((quotient < _BIAS) & (rest != 0)).astype(UINT64)
    return reinterpreted(np.where(has_nat != 0, _BIAS, quotient ^ _BIAS), dtype)


def _mean(pair: Any, dtype: DType) -> Any:
    total, count = pair
    if dtype.kind == "m":
        return _mean_time(total, count.astype(UINT64), dtype)
    total = total.astype(dtype) if total.dtype.kind == "i" else total
    return (total / count.astype(total.real.dtype)).astype(dtype)

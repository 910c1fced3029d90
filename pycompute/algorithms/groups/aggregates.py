"""What `values` and `op` mean to `group_reduce`."""

from __future__ import annotations

from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.groups.words import mapped
from pycompute.compiler.dtypes import FLOAT16, FLOAT32, FLOAT64, DType
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Zipped, read_as
from pycompute.runtime.arguments.folding import Fold

_OPERATORS = {"sum": np.add, "mean": np.add, "min": np.minimum, "max": np.maximum}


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
        if element.kind not in "fcm":
            raise InvalidTypeError(f'"mean" takes numbers or timedeltas, not {element}')
        return cls(np.add, element, FLOAT32 if element == FLOAT16 else element, element, True)

    @property
    def needs_counts(self) -> bool:
        return self.op is None or self.is_mean

    def inputs(self, values: Range) -> Range:
        return read_as(read_as(values, self.terms), self.working)

    def result(self, totals: Any, counts: Any) -> Range:
        """From the ranges of each group's fold and count, where it needs them."""
        if self.op is None:
            return counts
        return (
            mapped(Zipped(totals, counts), _mean, self.dtype) if self.is_mean else read_as(totals, self.dtype)
        )


def _mean(pair: Any, dtype: DType) -> Any:
    total, count = pair
    if dtype.kind == "m":
        return total / count
    total = total.astype(dtype) if total.dtype.kind == "i" else total
    return (total / count.astype(total.real.dtype)).astype(dtype)

"""Reads and checks the size and the parameters of a draw."""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.folds.reduction import reduce
from pycompute.compiler import cast, element_type
from pycompute.compiler.dtypes import BOOL
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.ranges.base import Range, as_integer, as_length, common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Zipped, read_as
from pycompute.ranges.makers import constant, transformed
from pycompute.runtime.outputs import Output

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_THRESHOLD = np.dtype(np.uint64)


def count_of(size: Any, output: Output) -> int | None:
    """How many values are asked for. None stands for one that goes to the host."""
    if isinstance(size, tuple | list):
        if len(size) > 1:
            raise InvalidValueError(
                f"a range has one dimension, so size cannot be {size}: draw their product"
            )
        size = size[0] if size else None
    if size is not None:
        return as_length(size, "size")
    return None if output._range is None else output._range._length


def returned(output: Output, count: int | None) -> Any:
    return output.result(1)[0] if count is None else output.result(count)


def result_type(dtype: DTypeLike | None, output: Output, default: type) -> np.dtype[Any]:
    """`dtype`, else that of `out`, else the default."""
    if dtype is None:
        dtype = default if output.dtype is None else output.dtype
    return element_type(dtype)


class DrawParameters:
    """The two parameters of a distribution, each one number or a range with a number for every value.

    The methods check them and give the ranges that the kernel reads. Checking a range blocks.
    """

    def __init__(self, size: Any, output: Output, on: Any, wait_for: Any, **given: Any) -> None:
        self._where = {"on": on, "wait_for": wait_for}
        self._values = {name: _number_or_range(value, name) for name, value in given.items()}
        # A list has no type of its own, so the host converts it, and the device needs no float64.
        self._lists = {name: value for name, value in given.items() if isinstance(value, list | tuple)}
        ranges = {name: value for name, value in self._values.items() if isinstance(value, Range)}
        self._varies = bool(ranges)
        self.count = count_of(size, output)
        if ranges and size is None:
            self.count = common_length(**ranges)
        elif ranges:
            common_length(size=constant(self.count or 0, 0), **ranges)
        self.length = 1 if self.count is None else self.count

    def uniform(self, dtype: np.dtype[Any]) -> tuple[Range, Range]:
        rule = f"uniform needs low <= high, with a difference that is finite in {dtype}"
        return self._reals(dtype, lambda low, high: (low <= high) & (high - low < math.inf), rule)

    def normal(self, dtype: np.dtype[Any]) -> tuple[Range, Range]:
        return self._reals(dtype, lambda _, scale: scale >= 0, "normal needs scale >= 0")

    def bernoulli(self) -> tuple[Range, Range]:
        """The number of words that count as success, out of 2**32."""
        p, rule = self._values["p"], "bernoulli needs 0 <= p <= 1"
        if "p" in self._lists:
            chances = np.asarray(self._lists["p"], np.float64)
            if not np.all((chances >= 0) & (chances <= 1)):
                raise InvalidValueError(f"{rule}, at every position")
            threshold: Range = as_input(np.rint(chances * 2.0**32).astype(_THRESHOLD))
        elif isinstance(p, Range):
            p = read_as(p, p.dtype if p.dtype == np.float64 else np.dtype(np.float32))
            self._require(transformed(p, lambda chance: (chance >= 0) & (chance <= 1)), rule)
            threshold = transformed(p, lambda chance: np.rint(chance * 2.0**32), _THRESHOLD)
        elif 0 <= p <= 1:
            threshold = constant(self.length, round(p * 2**32), _THRESHOLD)
        else:
            raise InvalidValueError(f"{rule}, not {p}")
        return threshold, constant(self.length, 0, _THRESHOLD)

    def integers(self, dtype: np.dtype[Any], endpoint: bool) -> tuple[Range, Range, int]:
        """The lowest and the highest value, and a bound on their difference."""
        if dtype.kind not in "biu":
            raise InvalidTypeError(f"integers draws integers or bools, not {dtype}")
        least, most = (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
        rule = f"integers needs low {'<=' if endpoint else '<'} high, and values that fit {dtype}"
        low, high = (_whole(value, name) for name, value in self._values.items())
        excluded = 0 if endpoint else 1
        if not isinstance(high, Range):
            high, excluded = high - excluded, 0
        fixed = [bound for bound in (low, high) if not isinstance(bound, Range)]
        if not all(least <= bound <= most for bound in fixed) or fixed != sorted(fixed):
            raise InvalidValueError(rule)
        first, second = self._spread(low, dtype), self._spread(high, dtype)
        if not self._varies:
            return first, second, high - low

        def valid(a: Any, b: Any) -> Any:
            return (a >= least) & (b <= most + excluded) & (a < b if excluded else a <= b)

        self._require(transformed(Zipped(first, second), valid), rule)
        last = transformed(second, lambda b: cast(b, np.int64) - excluded, dtype)
        return read_as(first, dtype), last, most - least

    def _reals(self, dtype: np.dtype[Any], valid: Any, rule: str) -> tuple[Range, Range]:
        if dtype not in (np.float32, np.float64):
            raise InvalidTypeError(f"this distribution draws float32 or float64, not {dtype}")
        with np.errstate(over="ignore"):
            listed = {name: as_input(np.array(value, dtype)) for name, value in self._lists.items()}
        values = (self._values | listed).values()
        first, second = (read_as(self._spread(value, dtype), dtype) for value in values)
        if self._varies:
            self._require(transformed(Zipped(first, second), valid), rule)
            return first, second
        with np.errstate(over="ignore", invalid="ignore"):
            if not valid(*map(dtype.type, self._values.values())):
                raise InvalidValueError(rule)
        return first, second

    def _spread(self, value: Any, dtype: np.dtype[Any]) -> Range:
        return value if isinstance(value, Range) else constant(self.length, value, dtype)

    def _require(self, holds: Range, rule: str) -> None:
        if not reduce(holds, np.logical_and, dtype=BOOL, **self._where):
            raise InvalidValueError(f"{rule}, at every position")


def _number_or_range(value: Any, name: str) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 and value.dtype.kind in "biuf":
        return value.item()
    if isinstance(value, numbers.Real):
        return value
    if isinstance(value, str) or not hasattr(value, "__len__"):
        raise InvalidTypeError(f"{name} must be a real number or a range of them, not {type(value).__name__}")
    values = as_input(value)
    if values.dtype.kind not in "biuf":
        raise InvalidTypeError(f"{name} must hold real numbers, not {values.dtype}")
    return values


def _whole(bound: Any, name: str) -> Any:
    if not isinstance(bound, Range):
        # NumPy takes a bound such as 1e6.
        return int(bound) if isinstance(bound, float) and bound.is_integer() else as_integer(bound, name)
    if bound.dtype.kind == "f":
        raise InvalidTypeError(f"{name} must hold integers, not {bound.dtype}")
    return bound

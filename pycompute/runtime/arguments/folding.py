"""What `op`, `init` and `dtype` mean to reductions and scans."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.compiler import bind_operator, element_type, identity, scalar_bytes
from pycompute.errors import InvalidValueError
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Uniform, read_as
from pycompute.ranges.view_layouts import ConstantLayout, interned

_HALF = np.dtype(np.float16)
_SINGLE = np.dtype(np.float32)

# Folded in parallel, these would give an answer that depends on the device.
_NOT_ASSOCIATIVE = frozenset(
    {"subtract", "divide", "floor_divide", "remainder", "fmod", "power", "float_power", "arctan2"}
    | {"left_shift", "right_shift", "nextafter", "heaviside"}
    | {"less", "less_equal", "greater", "greater_equal"}
)


class Fold:
    """An operator bound to its accumulator. `dtype` is the type of the results, `working` the kernel's.

    `is_doubtful` says that the kernels must check that it is associative.
    """

    __slots__ = ("_op", "dtype", "function", "init", "is_doubtful", "working")

    def __init__(self, op: Any, element: np.dtype[Any], dtype: Any, init: Any = None) -> None:
        function = bind_operator(op, element, None if dtype is None else element_type(dtype))
        builtin = function._code.builtin
        # A ufunc is not seen as a builtin if it works lane by lane, or if its result is cast.
        name = op.__name__ if type(op) is np.ufunc else builtin
        if name in _NOT_ASSOCIATIVE:
            raise InvalidValueError(f"the operator must be associative, and {name} is not")
        self._op = op
        # A function with no statements gives a constant or one of its operands.
        self.is_doubtful = name is None and bool(function._code.body)
        self.dtype = function.dtype
        self.init = None if init is None else scalar_bytes(init, self.dtype)
        if builtin == "add" and self.dtype == _HALF:
            # As np.sum does: a float16 total stops growing at 2048 ones.
            function = bind_operator(np.add, _SINGLE, _SINGLE)
        self.function = function
        self.working = function.dtype

    def start_from_identity(self, why: str) -> None:
        if self.init is None:
            self.init = identity(self._op, self.dtype)
        if self.init is None:
            raise InvalidValueError(f"{why} needs init=, since the operator has no known identity")

    def inputs(self, source: Range) -> Range:
        source = read_as(source, self.dtype)
        return source if self.working is self.dtype else read_as(source, self.working)

    def first(self) -> Range:
        """`init` as a range of one element, which kernels ignore when there is none."""
        if self.init is None:
            return _unused_first(self.working)
        return self.inputs(Uniform(interned(ConstantLayout, self.dtype), (self.init,), 1))


@lru_cache(maxsize=256)
def _unused_first(dtype: np.dtype[Any]) -> Range:
    return Uniform(interned(ConstantLayout, dtype), (bytes(dtype.itemsize),), 1)

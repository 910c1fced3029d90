"""Sorts. All are stable, in reverse too; NaN and NaT go last, and no element's bits change."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from pycompute.algorithms.call import Call
from pycompute.algorithms.functions import same_value
from pycompute.algorithms.outputs import LENGTH, Output
from pycompute.algorithms.primitives.copy import copy_range
from pycompute.algorithms.primitives.radix_sort import KEY_KINDS, radix_sort
from pycompute.errors import InvalidTypeError, public
from pycompute.lang import Function
from pycompute.ranges.adopt import as_input
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.lazy import Transformed, read_as
from pycompute.ranges.makers import bind_over, counting

_K = TypeVar("_K")
_V = TypeVar("_V")


@public
def sort(x: _K, *, key: Any = None, reverse: bool = False, on: Any = None, wait_for: Any = None) -> _K:
    """Sort `x` in place by its elements or by `key` of them, and return it.

    Does not block. Takes one more copy of the data and at most 15% beside.
    """
    keys = as_input(x)
    order = _order(keys, key)
    with Call(on, wait_for, (keys, order)) as call:
        radix_sort(call, call.update(keys), None, call.function(order), bool(reverse))
    return x


@public
def sort_by_key(
    keys: _K, values: _V, *, key: Any = None, reverse: bool = False, on: Any = None, wait_for: Any = None
) -> tuple[_K, _V]:
    """Sort `keys` in place as `sort` does, move `values` with them, and return both.

    Does not block. Takes one more copy of both and at most 15% beside.
    """
    left, right = as_input(keys), as_input(values)
    common_length(keys=left, values=right)
    order = _order(left, key)
    with Call(on, wait_for, (left, right, order)) as call:
        radix_sort(call, call.update(left), call.update(right), call.function(order), bool(reverse))
    return keys, values


@public
def argsort(
    x: Any, *, key: Any = None, reverse: bool = False, out: Any = None, on: Any = None, wait_for: Any = None
) -> Any:
    """The int64 positions that would sort `x`, which is left as it is.

    Does not block. Takes two copies each of the keys and of 32-bit positions (64-bit past 2**32 elements).
    """
    source, output = as_input(x), Output(out)
    source, n = Transformed(source, _order(source, key)), source._length
    output.require_integers(n - 1)
    narrow = np.dtype(np.uint32) if n <= 1 << 32 else LENGTH
    with Call(on, wait_for, (source,), (output,)) as call:
        target = output.open(call, n, LENGTH)
        keys, positions = call.vector(n, source.dtype), call.vector(n, narrow)
        copy_range(call, call.read(source, in_step=True), keys)
        copy_range(call, counting(n, dtype=narrow), positions)
        radix_sort(call, keys, positions, same_value(keys.dtype), bool(reverse))
        copy_range(call, read_as(positions, LENGTH), target)
    return output.result(n)


def _order(source: Range, key: Any) -> Function:
    order = same_value(source.dtype) if key is None else bind_over(source, key)
    if order.dtype.kind not in KEY_KINDS:
        raise InvalidTypeError(f"cannot sort by {order.dtype}: give a key= that returns a number or a time")
    return order

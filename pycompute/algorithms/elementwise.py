"""Algorithms whose every output element depends on one position of the input."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pycompute.algorithms.call import Call
from pycompute.algorithms.outputs import Output
from pycompute.algorithms.primitives.copy import copy_range
from pycompute.errors import public
from pycompute.lang import bind, element_type
from pycompute.ranges.adopt import as_input, as_range
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.host import host_elements
from pycompute.ranges.lazy import Transformed, Zipped
from pycompute.ranges.makers import constant, discarding, transformed

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_R = TypeVar("_R")


@public
def copy(x: Any, *, out: Any = None, on: Any = None, wait_for: Any = None) -> Any:
    """The elements of `x`, in `out` or a new range. Does not block."""
    return store(as_input(x), out, on, wait_for)


@public
def transform(
    x: Any, f: Any, *, dtype: DTypeLike | None = None, out: Any = None, on: Any = None, wait_for: Any = None
) -> Any:
    """`f` of each element of `x`, cast to `dtype` if that is given. Does not block."""
    source = transformed(as_input(x), f, None if dtype is None else element_type(dtype))
    return store(source, out, on, wait_for)


@public
def for_each(x: _R, f: Any, *, on: Any = None, wait_for: Any = None) -> _R:
    """Call `f` once on each element of `x`, in no set order, for its `pc.atomic` updates. Returns `x`.

    What `f` returns is ignored: `transform(x, f, out=x)` changes the elements. Does not block.
    """
    source = as_input(x)
    function = bind(f, (source.dtype,), spread=type(source) is Zipped)
    with Call(on, wait_for, (source, function)) as call:
        bound = call.effects(function)
        copy_range(call, Transformed(call.read(source), bound), discarding(source._length, function.dtype))
    return x


@public
def fill(x: _R, value: Any, *, on: Any = None, wait_for: Any = None) -> _R:
    """Set every element of `x` to `value`, which must fit its type, and return `x`. Does not block."""
    target = as_range(x)
    store(constant(target._length, value, target.dtype), target, on, wait_for)
    return x


def store(source: Range, out: Any, on: Any, wait_for: Any) -> Any:
    """Evaluate a range into `out`, or into a new range."""
    output, n = Output(out), source._length
    with Call(on, wait_for, (source,), (output,)) as call:
        target = output.open(call, n, source._code.dtype)
        copy_range(call, call.read(source, in_step=True), target)
    return output.result(n)


def assign(target: Range, value: Any) -> None:
    """`target[:] = value`, for one value or a range of them."""
    is_struct = isinstance(value, tuple) and target.dtype.kind == "V"
    if is_struct or isinstance(value, str | np.void) or not hasattr(value, "__len__") or _is_0d(value):
        fill(target, value)
        return
    source = as_input(host_elements(value, target.dtype) if isinstance(value, list | tuple) else value)
    common_length(slice=target, value=source)
    store(source, target, None, None)


def _is_0d(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 0

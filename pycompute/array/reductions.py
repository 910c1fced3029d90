"""Reductions and scans along axes. None blocks: a result of no dimensions stays on the device too."""

from __future__ import annotations

import builtins
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute.algorithms.along_axis import last_of_lines, reduce_lines, scan_lines
from pycompute.algorithms.folds.extremes import max_element
from pycompute.array.conversion import as_array, as_arrays, asarray
from pycompute.array.core import Array, wrap
from pycompute.array.creation import empty, full
from pycompute.array.elementwise import isclose, sqrt, where
from pycompute.array.manipulation import broadcast_to, concat, diagonal
from pycompute.array.shapes import Shape, as_axes, as_axis, inverse, picked
from pycompute.array.values.fusion import Value, elements, memory_order
from pycompute.array.values.placement import Placement
from pycompute.array.values.steps import mapped, on_device
from pycompute.compiler.dtypes import BOOL, INT64, DType
from pycompute.errors import InvalidValueError, public
from pycompute.memory.waiting import lock
from pycompute.ranges.base import Range, as_length
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class _Lines(NamedTuple):
    """A value as (outer, n, inner), where n covers some of its axes. `order` is that of all the axes."""

    elements: Range
    extents: Shape
    order: Shape

    def array(self, vector: Vector, shape: Shape) -> Array:
        """`vector`, whose axes are in `order`, as an array of this shape."""
        place = Placement.over(vector, picked(shape, self.order))
        return wrap(place if self.order == tuple(range(len(shape))) else place.permuted(inverse(self.order)))


def _lines(value: Value, axes: Shape, commutes: bool) -> _Lines:
    """The value as lines along `axes`, read in memory order as far as possible. Hold the lock."""
    shape, natural = value.shape, tuple(range(len(value.shape)))
    order = memory_order(value) or natural
    own = [axis for axis in order if axis in axes] if commutes else sorted(axes)
    end = builtins.max([order.index(axis) for axis in axes if shape[axis] > 1], default=len(order))
    groups = [a for a in order[:end] if a not in axes], own, [a for a in order[end:] if a not in axes]
    order = (*groups[0], *groups[1], *groups[2])
    extents = tuple([math.prod(picked(shape, group)) for group in groups])
    return _Lines(elements(value, None if order == natural else order), extents, order)


def _reduced(lines: _Lines, vector: Vector, shape: Shape, axes: Shape, keepdims: bool) -> Array:
    result = lines.array(vector, tuple([1 if axis in axes else n for axis, n in enumerate(shape)]))
    if keepdims:
        return result
    place, kept = result._place, [axis for axis in range(len(shape)) if axis not in axes]
    return wrap(place.viewed(picked(shape, kept), picked(place.strides, kept)))


def fold(
    x: Any,
    op: Any,
    axis: Any,
    keepdims: bool = False,
    init: Any = None,
    dtype: DTypeLike | None = None,
    f: Any = None,
    wait_for: Any = None,
) -> Array:
    """`pc.transform_reduce` along some axes, or all."""
    value = as_array(x)._value
    axes = as_axes(axis, len(value.shape))
    with lock:
        lines = _lines(value, axes, commutes=isinstance(op, np.ufunc))
        totals = reduce_lines(
            lines.elements, lines.extents, op, init, dtype, f, on=value.queue, wait_for=wait_for
        )
    return _reduced(lines, totals, value.shape, axes, keepdims)


def scan(
    x: Any,
    op: Any,
    axis: int,
    init: Any = None,
    dtype: DTypeLike | None = None,
    exclusive: bool = False,
    wait_for: Any = None,
) -> Array:
    value = as_array(x)._value
    axes = (as_axis(axis, len(value.shape)),)
    with lock:
        lines = _lines(value, axes, commutes=False)
        totals = scan_lines(
            lines.elements, lines.extents, op, init, dtype, exclusive, on=value.queue, wait_for=wait_for
        )
    return lines.array(totals, value.shape)


def extreme_places(
    x: Any,
    axis: Any,
    reverse: bool,
    keepdims: bool = False,
    key: Any = None,
    less: Any = None,
    wait_for: Any = None,
) -> Array:
    """`pc.max_element` along an axis, or of the flattened array."""
    value = as_array(x)._value
    axes = as_axes(axis if axis is None else (axis,), len(value.shape))
    if 0 in picked(value.shape, axes):
        raise InvalidValueError("an empty axis has no least or greatest element")
    with lock:
        lines, options = _lines(value, axes, commutes=False), {"on": value.queue, "wait_for": wait_for}
        if lines.extents[1] == value.size:
            places = empty(1, INT64, device=value.queue)._as_vector()
            max_element(lines.elements, key=key, less=less, reverse=reverse, result=places, **options)
        else:
            places = last_of_lines(lines.elements, lines.extents, key, less, reverse, **options)
    return _reduced(lines, places, value.shape, axes, keepdims)


@public
def sum(
    x: Any,
    /,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
) -> Array:
    """The sums along some axes, or of all the elements. Small integers are summed in 64 bits."""
    return fold(x, np.add, axis, keepdims, initial, dtype)


@public
def prod(
    x: Any,
    /,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
) -> Array:
    """The products along some axes, or of all the elements."""
    return fold(x, np.multiply, axis, keepdims, initial, dtype)


def _extreme(x: Any, op: np.ufunc, axis: Any, keepdims: bool, initial: Any) -> Array:
    array = as_array(x)
    if initial is None and 0 in picked(array.shape, as_axes(axis, array.ndim)):
        raise InvalidValueError(f"an empty axis has no {op.__name__}: pass initial=")
    return fold(array, op, axis, keepdims, initial)


@public
def max(x: Any, /, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Array:
    """The greatest elements along some axes, or of all. A NaN propagates."""
    return _extreme(x, np.maximum, axis, keepdims, initial)


@public
def min(x: Any, /, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Array:
    """The least elements along some axes, or of all. A NaN propagates."""
    return _extreme(x, np.minimum, axis, keepdims, initial)


@public
def nanmax(x: Any, /, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Array:
    """As `max`, but NaNs are ignored unless every element is one."""
    return _extreme(x, np.fmax, axis, keepdims, initial)


@public
def nanmin(x: Any, /, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Array:
    """As `min`, but NaNs are ignored unless every element is one."""
    return _extreme(x, np.fmin, axis, keepdims, initial)


@public
def ptp(x: Any, /, axis: Any = None, *, keepdims: bool = False) -> Array:
    """The range of the values: `max` minus `min`."""
    array = as_array(x)
    return max(array, axis, keepdims=keepdims) - min(array, axis, keepdims=keepdims)


@public
def argmax(x: Any, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first maximum or NaN, along an axis or in the flattened array."""
    return extreme_places(x, axis, False, keepdims)


@public
def argmin(x: Any, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first minimum or NaN, along an axis or in the flattened array."""
    return extreme_places(x, axis, True, keepdims)


@public
def all(x: Any, /, axis: Any = None, *, keepdims: bool = False) -> Array:
    """Whether every element is true, along some axes or in the whole array."""
    return fold(asarray(x, BOOL), np.bitwise_and, axis, keepdims)


@public
def any(x: Any, /, axis: Any = None, *, keepdims: bool = False) -> Array:
    """Whether any element is true, along some axes or in the whole array."""
    return fold(asarray(x, BOOL), np.bitwise_or, axis, keepdims)


@public
def count_nonzero(x: Any, /, axis: Any = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero, along some axes or in the whole array."""
    return sum(asarray(x, BOOL), axis, keepdims=keepdims)


def _mean_types(array: Array, dtype: DTypeLike | None) -> tuple[DType, DType]:
    """The type of a mean, and that in which it is computed."""
    if dtype is not None:
        return np.dtype(dtype), np.dtype(dtype)
    if array.dtype == np.float16:
        return array.dtype, np.dtype(np.float32)
    chosen = on_device(float, array.device) if array.dtype.kind in "biu" else array.dtype
    return chosen, chosen


def _count(array: Array, axis: Any) -> int:
    return math.prod(picked(array.shape, as_axes(axis, array.ndim)))


@public
def mean(x: Any, /, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Array:
    """The means along some axes, or of all the elements."""
    array = as_array(x)
    result, working = _mean_types(array, dtype)
    total = sum(array, axis, None if working == array.dtype and dtype is None else working, keepdims=keepdims)
    return asarray(total / _count(array, axis), result)


@public
def nansum(x: Any, /, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Array:
    """`sum` of the elements that are not NaN."""
    array = as_array(x)
    terms = where(array != array, 0, array) if array.dtype.kind in "fc" else array
    return sum(terms, axis, dtype, keepdims=keepdims)


@public
def nanmean(x: Any, /, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Array:
    """`mean` of the elements that are not NaN."""
    array = as_array(x)
    if array.dtype.kind not in "fc":
        return mean(array, axis, dtype, keepdims=keepdims)
    result, working = _mean_types(array, dtype)
    counts = asarray(sum(array == array, axis, keepdims=keepdims), working)
    return asarray(nansum(array, axis, working, keepdims=keepdims) / counts, result)


def _squared_size(value: Any) -> Any:
    return value.real * value.real + value.imag * value.imag if value.dtype.kind == "c" else value * value


def squared(array: Array) -> Array:
    """The square of each element's absolute value."""
    return wrap(mapped(_squared_size, array._value))


@public
def var(
    x: Any,
    /,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The variances along some axes, or of all, in two passes. `ddof` is NumPy's name for `correction`."""
    if correction and ddof:
        raise InvalidValueError("ddof and correction mean the same: pass one")
    array = as_array(x)
    result, working = _mean_types(array, dtype)
    squares = squared(array - mean(array, axis, working, keepdims=True))
    freedom = builtins.max(_count(array, axis) - float(correction or ddof), 0.0)
    total = sum(squares, axis, None if dtype is None else working, keepdims=keepdims)
    return asarray(total / freedom, total.dtype if result.kind == "c" else result)


@public
def std(
    x: Any,
    /,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The square root of `var`."""
    return sqrt(var(x, axis, dtype, correction=correction, keepdims=keepdims, ddof=ddof))


@public
def trace(
    x: Any, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    """The sum of a diagonal between two axes."""
    return sum(diagonal(x, offset, axis1, axis2), -1, dtype)


def _cumulative(
    x: Any, op: np.ufunc, axis: int | None, dtype: DTypeLike | None, with_identity: bool
) -> Array:
    array = as_array(x)
    if axis is None and array.ndim > 1:
        raise InvalidValueError(f"an array of {array.ndim} dimensions needs axis=")
    totals = scan(array if array.shape else array.reshape(1), op, axis or 0, dtype=dtype)
    if not with_identity:
        return totals
    place = as_axis(axis or 0, totals.ndim)
    shape = (*totals.shape[:place], 1, *totals.shape[place + 1 :])
    return concat([full(shape, op.identity, totals.dtype, device=totals.device), totals], place)


@public
def cumulative_sum(
    x: Any, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """The running sums along an axis. With `include_initial` they start with zero."""
    return _cumulative(x, np.add, axis, dtype, include_initial)


@public
def cumulative_prod(
    x: Any, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """The running products along an axis. With `include_initial` they start with one."""
    return _cumulative(x, np.multiply, axis, dtype, include_initial)


def _scan_or_flatten(x: Any, op: np.ufunc, axis: int | None, dtype: DTypeLike | None) -> Array:
    if axis is None and np.ndim(x) != 1:
        x = as_array(x).reshape(-1)
    return scan(x, op, axis or 0, dtype=dtype)


@public
def cumsum(x: Any, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sums along an axis, or of the flattened array."""
    return _scan_or_flatten(x, np.add, axis, dtype)


@public
def cumprod(x: Any, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running products along an axis, or of the flattened array."""
    return _scan_or_flatten(x, np.multiply, axis, dtype)


@public
def diff(x: Any, /, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    """The differences of neighbours along an axis, taken `n` times, after joining `prepend` and `append`."""
    array, count = as_array(x), as_length(n, "n")
    axis = as_axis(axis, array.ndim)
    if count and (prepend is not None or append is not None):
        edge = (*array.shape[:axis], 1, *array.shape[axis + 1 :])
        parts = as_arrays(*[each for each in (prepend, array, append) if each is not None])
        array = concat([part if part.shape else broadcast_to(part, edge) for part in parts], axis)
    lead = (slice(None),) * axis
    for _ in range(builtins.min(count, array.shape[axis])):
        later, earlier = array[(*lead, slice(1, None))], array[(*lead, slice(-1))]
        array = later != earlier if array.dtype == BOOL else later - earlier
    return array


@public
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds for every pair. Blocks."""
    return bool(all(isclose(a, b, rtol, atol, equal_nan)))


@public
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and equal elements. Blocks."""
    x, y = as_arrays(a1, a2)
    return x.shape == y.shape and bool(all((x == y) | ((x != x) & (y != y)) if equal_nan else x == y))

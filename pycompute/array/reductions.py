"""Reductions and scans along axes. None blocks: a result of no dimensions stays on the device too."""

from __future__ import annotations

import builtins
import math
from functools import lru_cache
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
from pycompute.array.values.fusion import Value, compute, elements, memory_order
from pycompute.array.values.placement import Placement
from pycompute.array.values.row_reductions import lazy_reduction
from pycompute.array.values.steps import mapped, on_device, scalar, step
from pycompute.compiler.dtypes import BOOL, INT64, DType
from pycompute.compiler.ir.code import Code
from pycompute.errors import InvalidValueError, public
from pycompute.memory.waiting import lock
from pycompute.primitives.axis import LONGEST_HELD_ROW
from pycompute.ranges.base import Range, as_length
from pycompute.ranges.lazy import Uniform
from pycompute.ranges.region import SHAPES_KEPT
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class _Lines(NamedTuple):
    """A shape as (outer, n, inner), where n covers some of its axes.

    `order` is that of all the axes, or None for their own. `kept` is the shape with 1 for those of n.
    """

    extents: Shape
    order: Shape | None
    kept: Shape

    def array(self, vector: Vector, shape: Shape) -> Array:
        """`vector`, whose axes are in `order`, as an array of this shape."""
        if self.order is None:
            return wrap(Placement.over(vector, shape))
        return wrap(Placement.over(vector, picked(shape, self.order)).permuted(inverse(self.order)))

    def reduced(self, vector: Vector, axes: Shape, keepdims: bool) -> Array:
        """`vector`, which has an element for each line, as an array."""
        if keepdims:
            return self.array(vector, self.kept)
        others = [axis for axis in range(len(self.kept)) if axis not in axes]
        if self.order is None:
            return wrap(Placement.over(vector, picked(self.kept, others)))
        place = self.array(vector, self.kept)._place
        return wrap(place.viewed(picked(self.kept, others), picked(place.strides, others)))


@lru_cache(maxsize=SHAPES_KEPT)
def _lines_of(shape: Shape, in_memory: Shape | None, axes: Shape, commutes: bool) -> _Lines:
    natural = tuple(range(len(shape)))
    order = in_memory or natural
    own = [axis for axis in order if axis in axes] if commutes else sorted(axes)
    end = builtins.max([order.index(axis) for axis in axes if shape[axis] > 1], default=len(order))
    groups = [a for a in order[:end] if a not in axes], own, [a for a in order[end:] if a not in axes]
    order = (*groups[0], *groups[1], *groups[2])
    extents = tuple([math.prod(picked(shape, group)) for group in groups])
    kept = tuple([1 if axis in axes else n for axis, n in enumerate(shape)])
    return _Lines(extents, None if order == natural else order, kept)


def _lines(value: Value, axes: Shape, commutes: bool) -> tuple[Range, _Lines]:
    """The value as lines along `axes`, read in memory order as far as possible. Hold the lock."""
    lines = _lines_of(value.shape, memory_order(value), axes, commutes)
    return elements(value, lines.order), lines


def _axes(axis: Any, rank: int) -> Shape:
    """`as_axes`, and quicker for one axis."""
    return (axis % rank,) if type(axis) is int and -rank <= axis < rank else as_axes(axis, rank)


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
    value = (x if type(x) is Array else asarray(x))._value
    shape, is_ufunc = value.shape, isinstance(op, np.ufunc)
    axes = _axes(axis, len(shape))
    with lock:
        if axes == (len(shape) - 1,) and 1 < shape[-1] < value.size and shape[-1] <= LONGEST_HELD_ROW:
            is_plain = is_ufunc and init is None and f is None and wait_for is None
            if is_plain and (lazy := lazy_reduction(value, op, dtype, keepdims)) is not None:
                return wrap(lazy)
        terms, lines = _lines(value, axes, commutes=is_ufunc)
        totals = reduce_lines(terms, lines.extents, op, init, dtype, f, on=value.queue, wait_for=wait_for)
    return lines.reduced(totals, axes, keepdims)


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
        terms, lines = _lines(value, axes, commutes=False)
        totals = scan_lines(
            terms, lines.extents, op, init, dtype, exclusive, on=value.queue, wait_for=wait_for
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
        (terms, lines), options = (
            _lines(value, axes, commutes=False),
            {"on": value.queue, "wait_for": wait_for},
        )
        if lines.extents[1] == value.size:
            places = empty(1, INT64, device=value.queue)._as_vector()
            max_element(terms, key=key, less=less, reverse=reverse, result=places, **options)
        else:
            places = last_of_lines(terms, lines.extents, key, less, reverse, **options)
    return lines.reduced(places, axes, keepdims)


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
    if initial is None and not array._value.size and 0 in picked(array.shape, as_axes(axis, array.ndim)):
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
    own = array._value.dtype
    if own.kind in "biu":
        own = on_device(float, array.device)
    return own, np.dtype(np.float32) if own.char == "e" else own


def _count(array: Array, axis: Any) -> int:
    """The length of a line, after `fold` has checked the axes."""
    shape = array._value.shape
    return shape[axis] if type(axis) is int else math.prod(picked(shape, as_axes(axis, len(shape))))


@lru_cache(maxsize=SHAPES_KEPT)
def _division(dtype: DType, count: float) -> tuple[Code, Uniform]:
    """Equal counts are one operand, so that a kernel finds two means of the same rows to be one."""
    return step(_quotient, (dtype, dtype)), scalar(count, dtype)


def _quotient(total: Any, count: Any) -> Any:
    return total / count


def _divided(total: Array, count: float, result: DType) -> Array:
    if total.dtype.char == "e":  # float16 cannot hold every count
        total = asarray(total, np.float32)
    value = total._value
    if value.dtype.kind != "f" or value.dtype != result:
        return asarray(total / count, result)
    code, divisor = _division(result, count)
    return wrap(compute(code, (value, divisor), value.queue))


def _mean(array: Array, axis: Any, dtype: DTypeLike | None, keepdims: bool) -> Array:
    result, working = _mean_types(array, dtype)
    total = fold(
        array, np.add, axis, keepdims, None, None if dtype is None and working == array.dtype else working
    )
    return _divided(total, _count(array, axis), result)


@public
def mean(x: Any, /, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Array:
    """The means along some axes, or of all the elements."""
    return _mean(as_array(x), axis, dtype, keepdims)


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
    squares = squared(array - _mean(array, axis, working, True))
    freedom = builtins.max(_count(array, axis) - float(correction or ddof), 0.0)
    total = fold(squares, np.add, axis, keepdims, None, None if dtype is None else working)
    return _divided(total, freedom, total.dtype if result.kind == "c" else result)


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

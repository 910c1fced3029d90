"""Sorts, searches and sets."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.along_axis import first_of_lines, sort_lines, sorted_lines
from pycompute.algorithms.groups import aggregation, joins
from pycompute.algorithms.ordered import ranking, sorting
from pycompute.algorithms.searches.bisection import lower_bound, upper_bound
from pycompute.array.conversion import array_over, as_array, as_arrays, asarray, copied
from pycompute.array.core import Array, wrap
from pycompute.array.creation import arange
from pycompute.array.elementwise import operands_of, where, writable
from pycompute.array.manipulation import concat, expand_dims, moveaxis
from pycompute.array.reductions import count_nonzero, cumsum, mean
from pycompute.array.shapes import as_axes, as_axis, picked
from pycompute.array.values.fusion import elements
from pycompute.array.values.placement import Placement
from pycompute.array.values.steps import common_type
from pycompute.errors import InvalidTypeError, InvalidValueError, public
from pycompute.memory.waiting import lock
from pycompute.opencl.base.hook import is_recording
from pycompute.ranges.base import as_length

# A shorter line is sorted in less time than the blocking reads of a selection would take.
_SHORTEST_SELECTED = 1 << 18


def _as_rows(array: Array, axis: int) -> Array:
    return array if as_axis(axis, array.ndim) == array.ndim - 1 else moveaxis(array, axis, -1)


def sort_in_place(
    array: Array,
    payload: Array | None,
    axis: int,
    key: Any = None,
    less: Any = None,
    reverse: bool = False,
    wait_for: Any = None,
) -> None:
    """`pc.sort_by_key` along an axis, or `pc.sort` without a payload."""
    if payload is not None and payload.shape != array.shape:
        raise InvalidValueError(f"the keys have shape {array.shape}, and the values have {payload.shape}")
    given = [wrap(writable(_as_rows(each, axis))) for each in (array, payload) if each is not None]
    if payload is not None and array._place.overlaps(payload._place):
        raise InvalidValueError("two ranges that this call writes overlap in memory")
    rows = [each if each._place.vector is not None else copied(each._value) for each in given]
    keys, values, *_ = [each._place.vector for each in rows] + [None]
    shape = math.prod(rows[0].shape[:-1]), rows[0].shape[-1]
    sort_lines(keys, values, shape, key, less, bool(reverse), on=array.device, wait_for=wait_for)  # type: ignore[arg-type]
    for target, own in zip(given, rows, strict=True):
        target[...] = own


def first_along(
    array: Array,
    k: int | None,
    axis: int,
    key: Any = None,
    less: Any = None,
    reverse: bool = False,
    wait_for: Any = None,
) -> tuple[Array, Array]:
    """The first `k` elements, or all, that a stable sort would give each line; and their places in it."""
    rows = _as_rows(array, axis)
    if rows is not array:
        rows = copied(rows._value)
    *outer, n = rows.shape
    count = n if k is None else min(as_length(k, "k"), n)
    options = {"on": array.device, "wait_for": wait_for}
    with lock:
        source = elements(rows._value)
        if rows.size == n and k is not None:
            found = ranking.top_k(source, count, key=key, less=less, reverse=not reverse, **options)
        else:
            found = first_of_lines(source, (math.prod(outer), n, count), key, less, bool(reverse), **options)
    values, places = (moveaxis(array_over(each, (*outer, count)), -1, axis) for each in found)
    return values, places


@public
def sort(
    x: Any, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True, kind: Any = None
) -> Array:
    """A sorted copy, along an axis or flattened.

    Every sort is stable, and NaN goes last in both directions.
    """
    array = as_array(x).reshape(-1) if axis is None else as_array(x)
    rows = _as_rows(array, axis or 0)
    value, n = rows._value, rows.shape[-1]
    if type(value) is Placement and value.vector is not None and n < value.size:
        made = sorted_lines(value.vector, (value.size // n, n), bool(descending), on=value.queue)
        rows = array_over(made, rows.shape)
    else:
        rows = copied(value)
        sort_in_place(rows, None, -1, reverse=descending)
    return moveaxis(rows, -1, axis or 0)


@public
def argsort(
    x: Any, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True, kind: Any = None
) -> Array:
    """The indices that would sort the array along an axis, as `sort` does."""
    array = as_array(x)
    array = array.reshape(-1) if axis is None or not array.shape else array
    if array.shape[as_axis(axis or 0, array.ndim)] != array.size:
        return first_along(array, None, axis or 0, reverse=descending)[1]
    with lock:
        return array_over(
            sorting.argsort(elements(array._value), reverse=bool(descending), on=array.device), array.shape
        )


@public
def median(x: Any, /, axis: Any = None, *, keepdims: bool = False) -> Array:
    """The medians along some axes, or of all the elements. A NaN propagates.

    A single median of many elements is found by selection, which blocks. Any other is found by sorting.
    """
    array = as_array(x)
    axes = as_axes(axis, array.ndim)
    n, lines = math.prod(picked(array.shape, axes)), moveaxis(array, axes, range(-len(axes), 0))
    rows, below = lines.reshape(*lines.shape[: array.ndim - len(axes)], n), 0
    if n == array.size >= _SHORTEST_SELECTED and array.dtype.kind in "iufm" and not is_recording():
        near, below = _near_middle(rows.reshape(n))
        rows = near.reshape(*rows.shape[:-1], near.size)
    rows = sort(rows)
    middle = mean(rows[..., max(n - 1, 0) // 2 - below : n // 2 + 1 - below], -1)
    if n and array.dtype.kind in "fcm":
        last = rows[..., -1]
        middle = wrap(where(last != last, last, middle)._place)  # computed now, to let the rows go
    return expand_dims(middle, axes) if keepdims else middle


def _near_middle(line: Array) -> tuple[Array, int]:
    """Some elements that include the middle ones and every NaN, and how many others lie below them.

    A sample gives the bounds, as in Floyd and Rivest's selection. If it misleads, all elements are kept.
    """
    n = line.size
    sample = sort(line[:: n // round(n ** (2 / 3)) | 1])
    centre, margin = sample.size // 2, 2 * math.isqrt(sample.size)  # four standard deviations
    low, high = sample[centre - margin : centre + margin + 1 : 2 * margin].to_numpy()
    count, near = count_nonzero(line < low), line[~((line < low) | (line > high))]
    below = int(count)
    return (near, below) if below <= (n - 1) // 2 and n // 2 < below + near.size else (line, 0)


def _in_one_type(x1: Any, x2: Any) -> list[Array]:
    operands, queue = operands_of((x1, x2))
    # A Python number that does not fit the other's type still has a place among its values.
    operands = [np.asarray(each) if type(each) in (float, complex) else each for each in operands]
    exact = [np.asarray(each) if type(each) is int else each for each in operands]
    is_integral = all(np.dtype(getattr(each, "dtype", type(each))).kind in "biu" for each in exact)
    dtype = common_type(exact if is_integral else operands, queue)
    if is_integral and dtype.kind == "f" and int in map(type, operands):
        dtype = common_type(operands, queue)
    return [asarray(each, dtype, device=queue) for each in (x1, x2)]


def _sorted_by(table: Array, sorter: Any) -> Array:
    order = as_arrays(table, sorter)[1]
    if order.dtype.kind not in "iu":
        raise InvalidTypeError(f"sorter must hold integers, not {order.dtype}")
    if order.shape != table.shape:
        raise InvalidValueError(f"the array has shape {table.shape}, and its sorter has {order.shape}")
    return table[order]


@public
def searchsorted(x1: Any, x2: Any, /, side: str = "left", sorter: Any = None) -> Array:
    """The index at which each of `x2` would be inserted in the sorted 1-D `x1`.

    It lies before any equal elements, or after them with `side="right"`.
    """
    if side not in ("left", "right"):
        raise InvalidValueError(f'side is "left" or "right", not {side!r}')
    if type(x2) is int and (x1 := as_array(x1)).dtype.kind in "iu":
        limits = np.iinfo(x1.dtype)
        if not limits.min <= x2 <= limits.max:  # it lies before or after every element
            x2, side = (limits.min, "left") if x2 < 0 else (limits.max, "right")
        x2 = x1.dtype.type(x2)
    table, values = _in_one_type(x1, x2)
    if table.ndim != 1:
        raise InvalidValueError(f"the sorted array must have one dimension, not the shape {table.shape}")
    search = lower_bound if side == "left" else upper_bound
    ordered = (table if sorter is None else _sorted_by(table, sorter))._as_vector()
    with lock:
        return array_over(search(ordered, elements(values._value), on=table.device), values.shape)


def _without_huge_integers(given: Any, other: Any) -> Any:
    """Python integers that no 64-bit type holds, as the values of `other`'s type that equal them."""
    items = [given] if type(given) is int else given
    if not (isinstance(items, list | tuple) and all(type(each) is int for each in items)):
        return given
    if all(-(2**63) <= each < 2**63 for each in items):
        return given
    dtype = as_array(other).dtype
    if dtype.kind in "iu":
        return np.array([each for each in items if np.iinfo(dtype).min <= each <= np.iinfo(dtype).max], dtype)
    return np.array([each for each in items if each.bit_length() < 1024 and float(each) == each], float)


@public
def isin(x1: Any, x2: Any, /, *, invert: bool = False, assume_unique: bool = False) -> Array:
    """Whether each element of `x1` is among those of `x2`. A NaN never is. Blocks."""
    x2 = _without_huge_integers(x2, x1)
    sought, among = [e if type(e) is Array else as_arrays(o, e)[1] for e, o in ((x1, x2), (x2, x1))]
    if {sought.dtype.kind, among.dtype.kind} - {*"iu"}:
        sought, among = _in_one_type(x1, x2)
    vectors = (each.reshape(-1)._as_vector() for each in (sought, among))
    found = array_over(joins.isin(*vectors, on=sought.device), sought.shape)
    return ~found if invert else found


@public
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Array:
    """How often each integer from 0 occurs in a vector, or the sum of its weights. Blocks."""
    array = as_array(x)
    terms = None if weights is None else as_arrays(array, weights)[1]._as_vector()
    return array_over(aggregation.bincount(array._as_vector(), terms, minlength, on=array.device))


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def _nans(flat: Array, distinct: Array) -> Array | None:
    """A mask of the NaNs, or None if there are none. Grouping has made them one last distinct value."""
    return flat != flat if flat.dtype.kind in "fcmM" and flat.size and distinct[-1] != distinct[-1] else None


def _factorized(x: Any, equal_nan: bool) -> UniqueInverseResult:
    array = as_array(x)
    flat = array.reshape(-1)
    codes, values = map(array_over, aggregation.factorize(flat._as_vector(), on=array.device))
    if not equal_nan and (is_nan := _nans(flat, values)) is not None:
        codes, values = where(is_nan, codes + cumsum(is_nan) - 1, codes), concat([values[:-1], flat[is_nan]])
    return UniqueInverseResult(values, codes.reshape(array.shape))


def _counted(x: Any, equal_nan: bool) -> UniqueCountsResult:
    flat = as_array(x).reshape(-1)
    values, counts = map(array_over, aggregation.group_count(flat._as_vector(), on=flat.device))
    if not equal_nan and (is_nan := _nans(flat, values)) is not None:
        nans = flat[is_nan]
        values, counts = concat([values[:-1], nans]), concat([counts[:-1], np.ones(nans.size, counts.dtype)])
    return UniqueCountsResult(values, counts)


def _all_of(x: Any, equal_nan: bool) -> UniqueAllResult:
    values, codes = _factorized(x, equal_nan)
    keys, places = codes.reshape(-1)._as_vector(), arange(codes.size, device=codes.device)._as_vector()
    _, (first, counts) = aggregation.group_reduce(keys, places, ("min", "count"), on=codes.device)
    # The first of the two zeros stands for both.
    return UniqueAllResult(
        as_array(x).take(array_over(first)) if values.dtype.kind in "fc" else values,
        array_over(first),
        codes,
        array_over(counts),
    )


@public
def unique_values(x: Any, /) -> Array:
    """The distinct elements in ascending order. Each NaN is distinct. Blocks."""
    return _counted(x, False).values


@public
def unique_counts(x: Any, /) -> UniqueCountsResult:
    """`unique_values`, and how often each occurs. Blocks."""
    return _counted(x, False)


@public
def unique_inverse(x: Any, /) -> UniqueInverseResult:
    """`unique_values`, and each element's index among them. Blocks."""
    return _factorized(x, False)


@public
def unique_all(x: Any, /) -> UniqueAllResult:
    """`unique_values`, where each first occurs, each element's index among them, and their counts. Blocks."""
    return _all_of(x, False)


@public
def unique(
    x: Any,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Any:
    """As `np.unique` of the flattened array. Blocks."""
    if not (return_index or return_inverse):
        counted = _counted(x, equal_nan)
        return tuple(counted) if return_counts else counted.values
    wanted = True, return_index, return_inverse, return_counts
    return tuple(each for each, is_wanted in zip(_all_of(x, equal_nan), wanted, strict=True) if is_wanted)

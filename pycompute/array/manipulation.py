"""Rearranges arrays. Results are views wherever the strides allow it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.groups import repetition
from pycompute.array.conversion import array_over, as_array, as_arrays, copied
from pycompute.array.core import Array, wrap
from pycompute.array.creation import arange, empty, zeros
from pycompute.array.shapes import (
    Shape,
    as_axes,
    as_axis,
    as_shape,
    broadcast,
    broadcast_strides,
    integers,
    merged,
    picked,
    within_limits,
)
from pycompute.array.values.fusion import reshaped_rows
from pycompute.array.values.placement import Placement
from pycompute.array.values.steps import common_type
from pycompute.errors import InvalidTypeError, InvalidValueError, OutOfMemoryError, public
from pycompute.ranges.base import as_integer
from pycompute.ranges.region import SHAPES_KEPT, c_strides
from pycompute.ranges.vector import native_type, whole_elements

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

# A view takes about 700 bytes of the host's memory, so this many take about 50 GB.
MAX_PARTS = 1 << 26


@public
def reshape(x: Any, /, shape: Any, *, copy: bool | None = None) -> Array:
    """The same elements in C order, in a shape of which one extent may be -1.

    A view if the strides allow it.
    """
    array = as_array(x)
    wanted = _completed(integers(shape, "an extent"), array.size)
    if not copy and (lazy := reshaped_rows(array._value, wanted)) is not None:
        return wrap(lazy)
    place = copied(array._value)._place if copy else array._place
    strides = _strides_for(place, wanted)
    if strides is not None:
        return wrap(place.viewed(wanted, strides))
    if copy is False:
        raise InvalidValueError(f"an array with these strides has to be copied to take the shape {wanted}")
    return reshape(array, wanted, copy=True)


@lru_cache(maxsize=SHAPES_KEPT)
def _completed(shape: Shape, size: int) -> Shape:
    known = math.prod(extent for extent in shape if extent != -1)
    whole = tuple([size // known if extent == -1 and known else extent for extent in shape])
    if shape.count(-1) > 1 or min(whole, default=0) < 0 or math.prod(whole) != size:
        raise InvalidValueError(f"cannot reshape an array of {size} elements to {shape}")
    return within_limits(whole)


def _strides_for(place: Placement, shape: Shape) -> Shape | None:
    if place.vector is not None:
        return c_strides(shape, place.dtype.itemsize)
    # Each new axis must lie within one run of evenly spaced elements.
    runs, strides, (left, stride) = merged(place.shape, place.strides), [], (1, 0)
    for extent in reversed(shape):
        if left == 1 and runs:
            left, stride = runs.pop()
        if left % extent:
            return None
        strides.append(stride)
        left, stride = left // extent, stride * extent
    return tuple(reversed(strides))


@public
def ravel(x: Any, /) -> Array:
    """The elements in one dimension. A view if they are contiguous."""
    array = as_array(x)
    return reshape(array, -1, copy=array._place.vector is None)


def view_as(array: Array, dtype: DTypeLike) -> Array:
    place, wanted = array._place, native_type(dtype)
    shape, strides = place.shape, place.strides
    if wanted.itemsize != place.dtype.itemsize:
        if not shape or (shape[-1] > 1 and strides[-1] != place.dtype.itemsize):
            raise InvalidValueError(f"viewing {place.dtype} as {wanted} needs a contiguous last axis")
        shape = (*shape[:-1], whole_elements(shape[-1] * place.dtype.itemsize, wanted))
        strides = (*strides[:-1], wanted.itemsize)
    return wrap(place.viewed(shape, strides, 0, wanted))


@public
def permute_dims(x: Any, /, axes: Any = None) -> Array:
    """A view with the axes in this order, or reversed."""
    array = as_array(x)
    order = as_axes(axes, array.ndim)[:: -1 if axes is None else 1]
    if len(order) != array.ndim:
        raise InvalidValueError(f"{axes} is no order of the {array.ndim} axes of this array")
    return wrap(array._place.permuted(order))


transpose = permute_dims


@public
def swapaxes(x: Any, /, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    array = as_array(x)
    first, second = as_axis(axis1, array.ndim), as_axis(axis2, array.ndim)
    return permute_dims(array, [{first: second, second: first}.get(axis, axis) for axis in range(array.ndim)])


@public
def matrix_transpose(x: Any, /) -> Array:
    """A view with the last two axes swapped."""
    array = as_array(x)
    if array.ndim < 2:
        raise InvalidValueError(f"a matrix has two dimensions, and this array has shape {array.shape}")
    return swapaxes(array, -1, -2)


@public
def moveaxis(x: Any, /, source: Any, destination: Any) -> Array:
    """A view with some axes in new positions, and the others in their order."""
    array = as_array(x)
    moved, places = as_axes(source, array.ndim), as_axes(destination, array.ndim)
    if len(moved) != len(places):
        raise InvalidValueError(f"source has {len(moved)} axes, and destination has {len(places)}")
    order = [axis for axis in range(array.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return permute_dims(array, order)


@public
def expand_dims(x: Any, /, axis: Any = 0) -> Array:
    """A view with new axes of extent 1 at these positions in the result."""
    array = as_array(x)
    ndim = array.ndim + len(integers(axis, "an axis"))
    new, old = as_axes(axis, ndim), iter(array.shape)
    return reshape(array, [1 if place in new else next(old) for place in range(ndim)])


@public
def squeeze(x: Any, /, axis: Any = None) -> Array:
    """A view without these axes, which have extent 1; or without all such axes."""
    array = as_array(x)
    axes = [k for k in as_axes(axis, array.ndim) if axis is not None or array.shape[k] == 1]
    if any(array.shape[k] != 1 for k in axes):
        raise InvalidValueError(f"cannot squeeze axis {axis} of the shape {array.shape}: its extent is not 1")
    return reshape(array, [extent for k, extent in enumerate(array.shape) if k not in axes])


@public
def flip(x: Any, /, axis: Any = None) -> Array:
    """A view that is reversed along these axes, or all."""
    array = as_array(x)
    axes = as_axes(axis, array.ndim)
    return array[tuple([slice(None, None, -1 if k in axes else 1) for k in range(array.ndim)]) or ...]


@public
def broadcast_shapes(*shapes: Any) -> tuple[int, ...]:
    """The shape that these broadcast to."""
    return broadcast(*map(as_shape, shapes))


@public
def broadcast_to(x: Any, /, shape: Any) -> Array:
    """A read-only view in which axes of extent 1, and new first axes, repeat."""
    array, wanted = as_array(x), as_shape(shape)
    if broadcast(array.shape, wanted) != wanted:
        raise InvalidValueError(f"the shape {array.shape} does not broadcast to {wanted}")
    place = array._place
    return wrap(place.viewed(wanted, broadcast_strides(place.shape, place.strides, wanted)))


@public
def broadcast_arrays(*arrays: Any) -> tuple[Array, ...]:
    """Views of the arrays in the shape that they broadcast to."""
    taken = as_arrays(*arrays)
    shape = broadcast(*[each.shape for each in taken])
    return tuple(broadcast_to(each, shape) for each in taken)


@public
def diagonal(x: Any, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A view of a diagonal between two axes. The diagonal becomes the last axis."""
    array, k = as_array(x), as_integer(offset, "offset")
    if array.ndim < 2:
        raise InvalidValueError(f"a diagonal needs two dimensions, and this array has shape {array.shape}")
    place = moveaxis(array, (axis1, axis2), (-2, -1))._place
    (*batch, rows, columns), (*strides, down, across) = place.shape, place.strides
    length = max(min(rows + min(k, 0), columns - max(k, 0)), 0)
    return wrap(place.viewed((*batch, length), (*strides, down + across), k * across if k > 0 else -k * down))


@public
def diag(x: Any, /, k: int = 0) -> Array:
    """A diagonal of a matrix, or the matrix that has a vector as that diagonal."""
    array = as_array(x)
    if array.ndim not in (1, 2):
        raise InvalidValueError(f"diag takes one or two dimensions, not the shape {array.shape}")
    if array.ndim == 2:
        return diagonal(array, k)
    matrix = zeros((len(array) + abs(k),) * 2, array.dtype, device=array.device)
    diagonal(matrix, k)[...] = array
    return matrix


def _along(axis: int, key: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, key, ...)


def _some(arrays: Sequence[Any]) -> list[Array]:
    if not hasattr(arrays, "__len__"):
        raise InvalidTypeError(f"expected a list or tuple of arrays, not a {type(arrays).__name__}")
    if not len(arrays):
        raise InvalidValueError("need at least one array to join")
    return as_arrays(*arrays)


@public
def concat(arrays: Sequence[Any], /, axis: int | None = 0) -> Array:
    """The arrays joined along an axis, or flattened and joined."""
    parts = [reshape(each, -1) if axis is None else each for each in _some(arrays)]
    first = parts[0]
    if not first.shape:
        raise InvalidValueError("arrays of no dimensions have no axis to be joined along: use stack")
    axis = as_axis(axis or 0, first.ndim)
    others = [k for k in range(first.ndim) if k != axis]
    for part in parts:
        if part.ndim != first.ndim or picked(part.shape, others) != picked(first.shape, others):
            raise InvalidValueError(
                f"the shapes {first.shape} and {part.shape} differ other than in axis {axis}"
            )
    shape = (*first.shape[:axis], sum(part.shape[axis] for part in parts), *first.shape[axis + 1 :])
    whole, start = empty(shape, common_type(parts, first.device), device=first.device), 0
    for part in parts:
        whole[_along(axis, slice(start, start := start + part.shape[axis]))] = part
    return whole


concatenate = concat


@public
def stack(arrays: Sequence[Any], /, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    parts = _some(arrays)
    first = parts[0]
    axis = as_axis(axis, first.ndim + 1)
    for part in parts:
        if part.shape != first.shape:
            raise InvalidValueError(
                f"arrays to be stacked have one shape, not {first.shape} and {part.shape}"
            )
    shape = (*first.shape[:axis], len(parts), *first.shape[axis:])
    whole = empty(shape, common_type(parts, first.device), device=first.device)
    for place, part in enumerate(parts):
        whole[_along(axis, place)] = part
    return whole


def _at_least(array: Array, ndim: int) -> Array:
    return array if array.ndim >= ndim else reshape(array, (1,) * (ndim - array.ndim) + array.shape)


@public
def hstack(arrays: Sequence[Any], /) -> Array:
    """The arrays joined along their second axis, or their only one."""
    parts = [_at_least(each, 1) for each in _some(arrays)]
    return concat(parts, min(parts[0].ndim - 1, 1))


@public
def vstack(arrays: Sequence[Any], /) -> Array:
    """The arrays joined along their first axis. A vector is a row."""
    return concat([_at_least(each, 2) for each in _some(arrays)])


@public
def column_stack(arrays: Sequence[Any], /) -> Array:
    """The arrays joined along their second axis. A vector is a column."""
    return concat([each if each.ndim > 1 else reshape(each, (each.size, 1)) for each in _some(arrays)], 1)


def _part_numbers(count: int) -> range:
    if count > MAX_PARTS:
        raise OutOfMemoryError(f"an array is split into at most {MAX_PARTS:,} views, not {count:,}")
    return range(count)


@public
def array_split(x: Any, /, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Views of the parts of an axis, which is cut at these indices or into this many near-equal parts."""
    array, cuts = as_array(x), integers(indices_or_sections, "a place or a number of parts")
    axis = as_axis(axis, array.ndim)
    if not np.ndim(indices_or_sections):
        if cuts[0] < 1:
            raise InvalidValueError(f"an array is split into at least one part, not {cuts[0]}")
        least, longer = divmod(array.shape[axis], cuts[0])
        cuts = tuple(k * least + min(k, longer) for k in _part_numbers(cuts[0])[1:])
    return [array[_along(axis, slice(*ends))] for ends in pairwise((0, *cuts, None))]


@public
def split(x: Any, /, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """As `array_split`, but a number of parts has to divide the axis."""
    parts = array_split(x, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise InvalidValueError(f"the axis has no {len(parts)} equal parts: use array_split")
    return parts


@public
def unstack(x: Any, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along an axis."""
    array = as_array(x)
    axis = as_axis(axis, array.ndim)
    return tuple(array[_along(axis, place)] for place in _part_numbers(array.shape[axis]))


@public
def roll(x: Any, /, shift: Any, axis: Any = None) -> Array:
    """A copy that is rotated along some axes, or as if it were flat."""
    array = as_array(x)
    if axis is None:
        return reshape(roll(reshape(array, -1), shift, 0), array.shape)
    shifts, axes = integers(shift, "a shift"), integers(axis, "an axis")
    (count,) = broadcast((len(shifts),), (len(axes),))
    result = array
    for k in range(count):
        place, source = as_axis(axes[k % len(axes)], array.ndim), result
        cut = -shifts[k % len(shifts)] % (array.shape[place] or 1)
        result = concat([source[_along(place, slice(cut, None))], source[_along(place, slice(cut))]], place)
    return copied(array._value) if result is array else result


@public
def tile(x: Any, repetitions: Any, /) -> Array:
    """The whole array, repeated along each axis."""
    counts = as_shape(repetitions)
    array = _at_least(as_array(x), len(counts))
    place, counts = array._place, (1,) * (array.ndim - len(counts)) + counts
    pairs = list(zip(counts, array.shape, strict=True))
    strides = tuple(each for stride in place.strides for each in (0, stride))
    shape = within_limits(tuple(count * extent for count, extent in pairs))
    return reshape(copied(place.viewed(sum(pairs, ()), strides)), shape)


@public
def repeat(x: Any, repeats: Any, /, axis: int | None = None) -> Array:
    """Each slice along an axis, or each element, repeated. Blocks if `repeats` is an array."""
    array = reshape(x, -1) if axis is None else as_array(x)
    axis = as_axis(axis or 0, array.ndim)
    if np.ndim(repeats) and np.size(repeats) != 1:
        counts = as_arrays(array, repeats)[1]
        if array.ndim == 1:
            return array_over(repetition.repeat(array._as_vector(), counts._as_vector(), on=array.device))
        positions = arange(array.shape[axis], device=array.device)._as_vector()
        return array.take(
            array_over(repetition.repeat(positions, counts._as_vector(), on=array.device)), axis
        )
    (count,) = as_shape(np.asarray(repeats).reshape(1))
    place, end = array._place, axis + 1
    result = within_limits((*array.shape[:axis], count * array.shape[axis], *array.shape[end:]))
    shape, strides = (
        (*own[:end], new, *own[end:]) for own, new in ((place.shape, count), (place.strides, 0))
    )
    return reshape(copied(place.viewed(shape, strides)), result)

"""`a[key]` and `a[key] = value`, as NumPy has them, and the functions that index."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.elementwise import copy
from pycompute.algorithms.folds.reduction import reduce
from pycompute.algorithms.ordered.sorting import sort_by_key
from pycompute.algorithms.selection import copy_if
from pycompute.array.conversion import array_over, as_array, as_arrays, asarray, copied
from pycompute.array.core import Array, wrap
from pycompute.array.creation import arange
from pycompute.array.elementwise import operands_of, where, writable
from pycompute.array.shapes import Shape, as_axis, broadcast, merged, picked, within_limits
from pycompute.array.values.fusion import (
    Value,
    apart_from,
    assign,
    combine,
    compute,
    elements,
    reshaped_rows,
    stored,
)
from pycompute.array.values.placement import Placement
from pycompute.array.values.steps import VALUES, cast, copying, either, mapped, scalar, step
from pycompute.compiler.dtypes import BOOL, INT64, field_name
from pycompute.errors import InvalidIndexError, InvalidValueError, public
from pycompute.memory.waiting import lock
from pycompute.opencl.base.hook import is_recording
from pycompute.ranges.base import MAX_LENGTH, Range, slice_range
from pycompute.ranges.interop.foreign import array_parts
from pycompute.ranges.interop.host import holds_values, host_array
from pycompute.ranges.lazy import Permuted, Uniform
from pycompute.ranges.makers import counting
from pycompute.ranges.vector import allocate

# A lazy copy of one element keeps its array's memory alive, so above this many bytes it is made at once.
_LARGEST_HELD = 1 << 16
_WINDOW_KEYS = frozenset({slice, type(None)})


class _Selection(NamedTuple):
    """A view, and the integer arrays that go on to index some of its axes.

    In the result, the index arrays' axes come after the first `place` others.
    """

    view: Placement
    indices: dict[int, Any]
    place: int
    is_element: bool


def get_item(array: Array, key: Any) -> Array:
    if isinstance(key, str):
        return wrap(_field(array._place, key))
    keys = _keys_of(array, key)
    if (mask := _whole_mask(array, keys)) is not None:
        with lock:
            return array_over(copy_if(elements(array._value), mask=elements(mask._value), on=array.device))
    if keys and keys[-1] is None and (column := _as_column(array._value, keys[:-1])) is not None:
        return wrap(column)
    view, indices, place, is_element = _select(array._place, keys)
    # NumPy gives a scalar, which later writes do not change; but a struct is a view, to have its fields set.
    if is_element and view.dtype.kind != "V":
        if view.storage.nbytes > _LARGEST_HELD:
            return copied(view)
        return wrap(compute(copying(view.dtype), (view,), view.queue))
    if not indices:
        return wrap(view)
    positions = _spread(view, _positions(view, indices), list(indices), place)
    with lock:
        taken = Permuted(view.span.vector, elements(positions._value))
        return array_over(copy(taken, on=view.queue), positions.shape)


def _as_column(value: Value, keys: list[Any]) -> Value | None:
    """`value[*keys, None]`, if it is still lazy and has one element for each row, and the keys take all."""
    is_whole = len(keys) == len(value.shape) and all(
        type(key) is slice and key == slice(None) for key in keys
    )
    return (
        reshaped_rows(value, (*value.shape, 1)) if is_whole or (len(keys) == 1 and keys[0] is ...) else None
    )


def set_item(array: Array, key: Any, value: Any) -> None:
    target = writable(array)
    if isinstance(key, str):
        return set_item(wrap(_field(target, key)), ..., value)
    keys, source = _keys_of(array, key), _source(array, value)
    if (mask := _whole_mask(array, keys)) is not None and (isinstance(source, Uniform) or not source.shape):
        with lock:
            operands = [
                e if isinstance(e, Uniform) else apart_from(e, target) for e in (mask._value, source, target)
            ]
            return assign(target, combine(step(either, (BOOL, *[target.dtype] * 2)), operands, target.queue))
    view, indices, place, _ = _select(target, keys)
    if indices:
        return _scatter(view, indices, place, source, are_distinct=all(map(_is_mask, _arrays_among(keys))))
    if isinstance(source, Uniform):
        if view.size:
            filling = source._part(0, view.size)
            copy(filling, out=view.as_range(view.shape)[0], on=view.queue)
        return None
    with lock:
        source = apart_from(_fitted(source, view.shape), view)
        # `a[key] += x` ends by assigning the view to itself.
        if not (isinstance(source, Placement) and _is_same(source, view)):
            assign(view, source)
    return None


def _is_same(a: Placement, b: Placement) -> bool:
    return a.storage is b.storage and (a.offset, a.shape, a.strides) == (b.offset, b.shape, b.strides)


def _source(array: Array, value: Any) -> Value | Uniform:
    """The value to assign, in the array's type."""
    dtype = array.dtype
    if dtype.kind == "V" and isinstance(value, tuple):
        return scalar(value, dtype)
    if type(value) is Array:
        return cast(value._value, dtype)
    if type(value) in (int, float):
        return scalar(value, dtype)
    if holds_values(value):
        return asarray(value, dtype, device=array.device)._value
    source = operands_of((array, value))[0][1]
    if type(source) not in VALUES:
        # NumPy wraps its own integers only where they come in an array.
        is_checked = isinstance(source, np.integer | np.floating) and dtype.kind in "iu"
        return scalar(source.item() if is_checked else source, dtype)
    return cast(source, dtype)


def _fitted(value: Value, shape: Shape) -> Value:
    """`value`, without any first axes of extent 1 that the shape has no room for."""
    if value.shape == shape:
        return value
    extra = max(len(value.shape) - len(shape), 0)
    kept = value.shape[extra:]
    fits = all(own in (1, extent) for own, extent in zip(kept[::-1], shape[::-1], strict=False))
    if not fits or any(extent != 1 for extent in value.shape[:extra]):
        raise InvalidValueError(f"a value of shape {value.shape} does not broadcast to the shape {shape}")
    return stored(value).viewed(kept, stored(value).strides[extra:]) if extra else value


def _field(place: Placement, name: str) -> Placement:
    fields: Any = place.dtype.fields or {}
    name = field_name(place.dtype, name)
    if name not in fields:
        raise (InvalidValueError if fields else InvalidIndexError)(f"no field {name!r} in {place.dtype}")
    dtype, shift = fields[name][:2]
    inner = np.empty((), dtype)
    return place.viewed(
        within_limits(place.shape + inner.shape), place.strides + inner.strides, shift, inner.dtype
    )


def _keys_of(array: Array, key: Any) -> list[Any]:
    """The parts of an index, each as None, `...`, a slice, an int, or a host or device array."""
    keys = list(key) if isinstance(key, tuple) else [key]
    for place, each in enumerate(keys):
        if not (each is None or each is ... or type(each) in (slice, int)):
            keys[place] = _index_array(array, each)
    return keys


def _index_array(array: Array, key: Any) -> Any:
    if isinstance(key, Array | Range) or array_parts(key) is not None:
        index: Any = as_arrays(array, key)[1]
    elif isinstance(key, bool | np.generic | np.ndarray | float | complex | str):
        index = np.asarray(key)
    elif hasattr(key, "__index__"):
        return operator.index(key)
    elif holds_values(key):
        index = np.asarray(key) if len(key) else np.zeros(0, INT64)
        index = index if index.size else index.astype(INT64)
    elif hasattr(key, "__len__"):
        index = host_array(key)
    else:
        index = np.asarray(key)
    if index.dtype.kind not in "biu":
        raise InvalidIndexError(
            "an index is an integer, a slice, `...`, None, or an array of integers or bools; not "
            f"{index.dtype}"
        )
    return int(key) if isinstance(key, np.integer) else index


def _arrays_among(keys: list[Any]) -> list[Any]:
    return [each for each in keys if isinstance(each, Array | np.ndarray)]


def _is_mask(index: Any) -> bool:
    return isinstance(index, (Array, np.ndarray)) and index.dtype.kind == "b"


def _whole_mask(array: Array, keys: list[Any]) -> Array | None:
    is_whole = len(keys) == 1 and _is_mask(keys[0]) and keys[0].shape == array.shape
    return as_arrays(array, keys[0])[1] if is_whole else None


def _select(source: Placement, keys: list[Any]) -> _Selection:
    if len(keys) == 1 and keys[0] is ...:
        return _Selection(source, {}, 0, False)
    if (
        keys
        and _WINDOW_KEYS.issuperset(map(type, keys))
        and len(keys) - keys.count(None) <= len(source.shape)
    ):
        return _Selection(_window(source, keys), {}, 0, False)
    if len(keys) == 1 and source.shape and type(keys[0]) is Array and keys[0].dtype.kind != "b":
        return _Selection(source, {0: keys[0]}, 0, False)
    ndim, ellipses = len(source.shape), sum([each is ... for each in keys])
    used = sum([each.ndim if _is_mask(each) else each is not None and each is not ... for each in keys])
    if ellipses > 1:
        raise InvalidIndexError("an index can have only one `...`")
    if used > ndim:
        raise InvalidIndexError(f"too many indices: the array has {ndim} dimensions, and {used} were indexed")
    axes, shift, axis = [], 0, 0
    indices: dict[int, Any] = {}
    advanced = []  # for each integer or array, its place among the keys and among the view's axes
    for number, key in enumerate(keys if ellipses else [*keys, ...]):
        if key is None:
            axes.append((1, 0))
        elif key is ...:
            axes += zip(source.shape[axis : axis + ndim - used], source.strides[axis:], strict=False)
            axis += ndim - used
        elif type(key) is slice:
            places, stride = slice_range(key, source.shape[axis]), source.strides[axis]
            axes.append((len(places), places.step * stride if len(places) > 1 else stride))
            shift, axis = shift + places.start * stride, axis + 1
        elif type(key) is int:
            advanced.append((number, len(axes)))
            extent = source.shape[axis]
            if not -extent <= key < extent:
                raise _outside(key, extent)
            shift, axis = shift + key % extent * source.strides[axis], axis + 1
        else:
            advanced.append((number, len(axes)))
            count = key.ndim if _is_mask(key) else 1
            covered = list(zip(source.shape[axis : axis + count], source.strides[axis:], strict=False))
            lines = _true_places(key, source.shape[axis : axis + count]) if _is_mask(key) else (key,)
            indices.update(enumerate(lines, len(axes)))
            axes, axis = axes + (covered or [(1, 0)]), axis + count
    shape, strides = zip(*axes, strict=True) if axes else ((), ())
    is_run = advanced and advanced[-1][0] - advanced[0][0] < len(advanced)
    view = source.viewed(within_limits(shape), strides, shift)
    return _Selection(view, indices, advanced[0][1] if is_run else 0, not (axes or ellipses))


def _window(source: Placement, keys: list[slice | None]) -> Placement:
    """`_select` for slices and new axes alone, of which a stencil takes several at every step."""
    shape, strides, shift = list(source.shape), list(source.strides), 0
    for axis, key in enumerate(keys):
        if key is None:
            shape.insert(axis, 1)
            strides.insert(axis, 0)
            within_limits(tuple(shape))
        else:
            places = slice_range(key, shape[axis])
            shape[axis], shift = len(places), shift + places.start * strides[axis]
            if shape[axis] > 1:
                strides[axis] *= places.step
    return source.viewed(tuple(shape), tuple(strides), shift)


def _outside(index: Any, extent: int) -> InvalidIndexError:
    return InvalidIndexError(f"index {index} is out of range for an axis of {extent} elements")


def _true_places(mask: Any, extents: Shape) -> tuple[Any, ...]:
    if any(own not in (extent, 0) for own, extent in zip(mask.shape, extents, strict=True)):
        raise InvalidIndexError(f"a mask of shape {mask.shape} cannot index axes of shape {extents}")
    return tuple((mask if mask.ndim else mask.reshape(1)).nonzero())


def _positions(view: Placement, indices: dict[int, Any]) -> Array:
    """Where in the view's span each selected block starts. An index that is out of range is an error."""
    try:
        shape = broadcast(*[index.shape for index in indices.values()])
    except InvalidValueError as error:
        raise InvalidIndexError(f"as indices, {error}") from None
    total: Any = view.span.first
    for axis, index in indices.items():
        extent = view.shape[axis]
        checked = _from_zero(index, extent, view) if all(shape) else asarray(index, INT64, device=view.queue)
        stride = view.span.strides[axis]
        is_plain = len(indices) == len(view.shape) == stride == 1 and not total
        total = checked if is_plain else checked * stride + total
    return total


def _from_zero(index: Any, extent: int, view: Placement) -> Array:
    if isinstance(index, Array) and is_recording():  # a graph cannot block, so a bad index is a fault
        with lock:
            return array_over(
                copy(Permuted(counting(extent), elements(index._value), True), on=view.queue), index.shape
            )
    is_signed = index.dtype.kind == "i"
    if extent < 1 << (8 * index.dtype.itemsize - is_signed) and _any_outside(index, extent):
        raise _outside(index[_is_outside(index, extent)][0].item(), extent)
    places = asarray(index, INT64, device=view.queue)
    return wrap(mapped(_wrapped, places._value, scalar(extent, INT64))) if is_signed else places


def _any_outside(index: Any, extent: int) -> bool:
    if not isinstance(index, Array):
        return bool(_is_outside(index, extent).any())
    queue, test = index.device, step(_is_outside, (index.dtype, INT64))
    with lock:
        flags = elements(combine(test, (index._value, scalar(extent, INT64)), queue))
        found = reduce(flags, np.bitwise_or, result=allocate(queue, 1, BOOL), on=queue)
    return bool(found._download()[0])


def _is_outside(index: Any, extent: Any) -> Any:
    return (index < -extent) | (index >= extent)


def _wrapped(index: Any, extent: Any) -> Any:
    return np.where(index < 0, index + extent, index)


def _spread(view: Placement, starts: Array, indexed: list[int], place: int) -> Array:
    """The position of each selected element. The axes of `starts` go among the view's others."""
    if len(indexed) == len(view.shape):
        return starts
    others = [axis for axis in range(len(view.shape)) if axis not in indexed]
    before, after = others[:place], others[place:]
    total = starts.reshape(starts.shape + (1,) * len(after)) if after else starts
    for axes, trailing in ((after, 0), (before, starts.ndim + len(after))):
        if axes:
            offsets = _offsets(picked(view.shape, axes), picked(view.span.strides, axes), view)
            total = total + offsets.reshape(offsets.shape + (1,) * trailing)
    return total


def _offsets(shape: Shape, strides: Shape, view: Placement) -> Array:
    lines = [
        arange(extent, device=view.queue) * stride for extent, stride in merged(shape, strides) or [(1, 0)]
    ]
    total = lines[0]
    for line in lines[1:]:
        total = total[..., None] + line
    return total.reshape(shape)


def _scatter(
    view: Placement, indices: dict[int, Any], place: int, source: Value | Uniform, are_distinct: bool
) -> None:
    starts = _positions(view, indices)
    if not (are_distinct or isinstance(source, Uniform) or source.size == 1 or starts.size < 2):
        starts = _last_of_equal(starts)
    positions = _spread(view, starts, list(indices), place)
    with lock:
        if isinstance(source, Uniform):
            values: Range = source._part(0, positions.size)
        else:
            values = elements(apart_from(_fitted(source, positions.shape), view), None, positions.shape)
        if positions.size:
            target = Permuted(view.span.vector, elements(apart_from(positions._value, view)))
            copy(values, out=target, on=view.queue)


def _last_of_equal(starts: Array) -> Array:
    """Keep only the last of equal positions, since in NumPy the last value assigned wins.

    The others get a position at which nothing is written.
    """
    queue, ordered = starts.device, starts.flatten()
    order, result = arange(starts.size, device=queue), copied(starts._value)
    sort_by_key(ordered._as_vector(), order._as_vector(), on=queue)
    kept = where(ordered[:-1] == ordered[1:], MAX_LENGTH, ordered[:-1])
    copy(
        elements(kept._value),
        out=Permuted(result.reshape(-1)._as_vector(), order[:-1]._as_vector()),
        on=queue,
    )
    return result


@public
def nonzero(x: Any, /) -> tuple[Array, ...]:
    """For each axis, the coordinates of the elements that are not zero, in C order. Blocks."""
    array = as_array(x)
    if not array.shape:
        raise InvalidValueError("an array of no dimensions has no coordinates: reshape it to (1,)")
    rest, coordinates = flatnonzero(array), []
    for extent in array.shape[:0:-1]:
        coordinates.append(rest % (extent or 1))
        rest = rest // (extent or 1)
    return (rest, *coordinates[::-1])


@public
def flatnonzero(x: Any, /) -> Array:
    """The positions in C order of the elements that are not zero. Blocks."""
    array = as_array(x)
    flags = cast(array._value, BOOL)
    with lock:
        return array_over(copy_if(counting(array.size), mask=elements(flags), on=array.device))


@public
def take(x: Any, indices: Any, /, axis: int | None = None) -> Array:
    """The elements at `indices` along an axis, or in the flattened array.

    Blocks to check indices on the device.
    """
    array = as_array(x).reshape(-1) if axis is None else as_array(x)
    index = _index_array(array, indices)
    index = np.asarray(index) if type(index) is int else index.astype(INT64) if _is_mask(index) else index
    return array[(*[slice(None)] * as_axis(axis or 0, array.ndim), index)]


@public
def take_along_axis(x: Any, indices: Any, /, axis: int | None = -1) -> Array:
    """As `np.take_along_axis`: each 1-D slice of `indices` indexes the matching slice of `x`.

    Blocks to check the indices.
    """
    array, index = as_arrays(x, indices)
    array = array.reshape(-1) if axis is None else array
    axis = as_axis(axis or 0, array.ndim)
    if index.dtype.kind not in "iu":
        raise InvalidIndexError(f"indices must be integers, not {index.dtype}")
    if index.ndim != array.ndim:
        raise InvalidValueError(f"the array has {array.ndim} dimensions, and the indices have {index.ndim}")
    lines = [
        np.arange(extent).reshape((extent,) + (1,) * (array.ndim - 1 - k)) if k != axis else index
        for k, extent in enumerate(array.shape)
    ]
    return array[tuple(lines)]

"""Turns users' data into arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute.algorithms.creation import new_copy, uploaded
from pycompute.array.core import Array, wrap
from pycompute.array.shapes import MAX_DIMENSIONS, Shape, numpy_errors
from pycompute.array.values.fusion import Value, new_packed
from pycompute.array.values.placement import Placement
from pycompute.array.values.steps import cast, on_device
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import DType
from pycompute.compiler.scalars import as_scalar
from pycompute.errors import InvalidTypeError, InvalidValueError, public
from pycompute.opencl.base.memory import other_context
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import Range
from pycompute.ranges.interop import dlpack
from pycompute.ranges.interop.columns import table_columns
from pycompute.ranges.interop.foreign import ArrayParts, array_parts
from pycompute.ranges.interop.host import holds_values, host_array
from pycompute.ranges.vector import Vector, native_type

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.opencl import Queue


@public
def asarray(
    obj: Any, /, dtype: DTypeLike | None = None, *, device: Any = None, copy: bool | None = None
) -> Array:
    """`obj` as an array. Device memory is shared, unless `copy`, `dtype` or another context asks for a copy.

    Host data is uploaded, and may be changed once this returns.
    """
    if type(obj) is Array and device is None and (dtype is None or dtype is obj._value.dtype):
        return copied(obj._value) if copy else obj
    wanted = None if dtype is None else element_type(dtype)
    shared = obj if type(obj) is Array else _shared(obj)
    if shared is None:
        if copy is False:
            raise InvalidValueError("this data has to be copied to become an array: leave out copy=False")
        return _copy_of(obj, wanted, device)
    value = shared._value
    queue = value.queue if device is None else resolve_queue(device)
    converts = wanted is not None and wanted != value.dtype
    moves = queue._context_ptr != value.queue._context_ptr
    if copy is False and (converts or moves):
        raise InvalidValueError("another type or context needs a copy: leave out copy=False")
    if moves:
        return _copy_of(shared.to_numpy(), wanted, queue)
    if queue is not value.queue and queue != value.queue:
        place = shared._place
        shared = wrap(Placement(place.storage, queue, place.dtype, place.shape, place.strides, place.offset))
    if wanted is not None and converts:
        return wrap(cast(shared._value, wanted))
    return copied(shared._value) if copy else shared


@public
def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> Array:
    """An array of what another library exports. OpenCL memory is shared, and the host's is uploaded."""
    shared = x if type(x) is Array else _shared(x)
    kind = dlpack.device_type_of(x) if shared is None else dlpack.DLDeviceType.OPENCL
    if kind == dlpack.DLDeviceType.OPENCL:
        shared = _over(dlpack.imported(x, device, copy)) if shared is None else shared
        if copy is False and device is not None and resolve_queue(device).context != shared.device.context:
            raise dlpack.CopyNeededError("memory of another context has to be copied: leave out copy=False")
        return asarray(shared, device=device, copy=copy)
    if copy is False:
        raise dlpack.CopyNeededError("memory that is not OpenCL's has to be copied: leave out copy=False")
    with numpy_errors():
        host = np.from_dlpack(x) if kind == dlpack.DLDeviceType.CPU else np.from_dlpack(x, device="cpu")
    return asarray(host, device=device)


@public
def evaluate(*arrays: Array) -> None:
    """Compute any of these arrays that is still a lazy expression, and give it memory. Does not block."""
    for each in arrays:
        if type(each) is Array:
            each._place  # noqa: B018
        elif not isinstance(each, Vector):
            raise InvalidTypeError(f"evaluate takes arrays, not a {type(each).__name__}")


def copied(value: Value) -> Array:
    return wrap(new_packed(value))


def array_over(vector: Vector, shape: Shape | None = None) -> Array:
    """An array over a vector that no user holds, and that therefore cannot grow."""
    return wrap(Placement.over(vector, (vector._length,) if shape is None else shape))


def as_array(data: Any) -> Array:
    return data if type(data) is Array else asarray(data)


def seen_from(data: Any, on: Any) -> Array:
    """`asarray` for an algorithm's `on=`, which uploads host data but copies nothing between contexts."""
    shared = data if type(data) is Array else _shared(data)
    if shared is None:
        return _copy_of(data, None, on)
    if on is not None and resolve_queue(on)._context_ptr != shared.device._context_ptr:
        raise other_context("this vector or array")
    return asarray(shared, device=on)


def as_arrays(*data: Any) -> list[Array]:
    """Each argument as an array. Host data is uploaded to the queue of the first device argument."""
    if set(map(type, data)) == {Array}:
        return list(data)
    shared = [each if type(each) is Array else _shared(each) for each in data]
    queue = next((each.device for each in shared if each is not None), None)
    return [
        _copy_of(given, None, queue) if own is None else own for given, own in zip(data, shared, strict=True)
    ]


def _shared(data: Any) -> Array | None:
    if isinstance(data, Vector):
        return array_over(data._part(0, data._length))
    parts = array_parts(data)
    return None if parts is None else _over(parts)


def _over(parts: ArrayParts) -> Array:
    return wrap(Placement(parts.storage, parts.queue, native_type(parts.dtype), *parts[3:]))


def _copy_of(data: Any, dtype: DType | None, device: Any) -> Array:
    if type(data) is np.ndarray and data.dtype.kind in "biuf" and (dtype is None or dtype.kind in "biuf"):
        host = np.ascontiguousarray(data, element_type(data.dtype) if dtype is None else dtype)
        return array_over(uploaded(host.reshape(-1), resolve_queue(device)), data.shape)
    if isinstance(data, Range):
        return array_over(new_copy(data, dtype, device))
    if isinstance(data, np.ndarray | np.generic):
        return _uploaded(host_array(data) if data.ndim else np.asarray(data), dtype, resolve_queue(device))
    if (columns := table_columns(data)) is not None:
        table = _stacked([host_array(column, dtype) for column in columns], 1, dtype)
        return _uploaded(table, dtype, resolve_queue(device))
    is_one = type(as_scalar(data)) in (bool, int, float, complex) or isinstance(as_scalar(data), np.generic)
    if not (is_one or holds_values(data)):
        return _uploaded(host_array(data, dtype), dtype, resolve_queue(device))
    items, shape = ([data], ()) if is_one else _flattened(data, dtype is not None and dtype.kind == "V")
    if any(type(item) is Array or isinstance(item, Vector) for item in items):
        if _is_integer(dtype):
            queue = next(item.queue for item in items if type(item) is Array or isinstance(item, Vector))
            items = [asarray(item, dtype, device=queue) for item in items]
        stacked = upward.array.stack(items)
        return asarray(stacked.reshape(shape + stacked.shape[1:]), dtype, device=device)
    queue = resolve_queue(device)
    if items and isinstance(items[0], np.ndarray):
        with numpy_errors():
            host = _stacked([host_array(item) if np.ndim(item) else item for item in items], 0, dtype)
        return _uploaded(host.reshape(shape + host.shape[1:]), dtype, queue)
    host = host_array(items, dtype)
    return _uploaded(host.reshape(shape), on_device(host.dtype, queue) if dtype is None else dtype, queue)


def _is_integer(dtype: DType | None) -> bool:
    """Parts go straight to such a type, since their common type may be a float that rounds them."""
    return dtype is not None and dtype.kind in "iu"


def _stacked(parts: list[Any], axis: int, dtype: DType | None) -> np.ndarray[Any, Any]:
    with numpy_errors():
        return np.stack(parts, axis, dtype=dtype if _is_integer(dtype) else None, casting="unsafe")


def _flattened(nested: Sequence[Any], has_structs: bool) -> tuple[Sequence[Any], Shape]:
    """The items of nested sequences. With `has_structs`, a tuple is one item."""
    items = nested
    shape: Shape = (len(nested),)
    while items and holds_values(items[0]) and not (has_structs and isinstance(items[0], tuple)):
        extent = len(items[0])
        if not all(hasattr(item, "__len__") and len(item) == extent for item in items):
            raise InvalidValueError(f"the sequences at depth {len(shape)} have different lengths")
        items, shape = list(chain.from_iterable(items)), (*shape, extent)
        if len(shape) > MAX_DIMENSIONS:
            raise InvalidValueError(f"an array has at most {MAX_DIMENSIONS} dimensions")
    return items, shape


def _uploaded(host: np.ndarray[Any, Any], dtype: DType | None, queue: Queue) -> Array:
    return array_over(new_copy(host.reshape(math.prod(host.shape)), dtype, queue), host.shape)

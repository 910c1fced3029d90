"""Makes vectors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.elementwise import copy
from pycompute.compiler import element_type
from pycompute.errors import InvalidTypeError, InvalidValueError, public
from pycompute.memory.storage import Storage
from pycompute.opencl import SVM, Buffer
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import Range, as_length
from pycompute.ranges.interop.adopt import as_input, foreign_vector, raw_memory
from pycompute.ranges.interop.host import host_array, host_elements, require_one_dimension
from pycompute.ranges.interop.sequences import integer_type
from pycompute.ranges.lazy import read_as
from pycompute.ranges.makers import constant, counting
from pycompute.ranges.region import DeviceRegion, first_queue
from pycompute.ranges.vector import Vector, allocate, native_type, vector_over, whole_elements

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.opencl import Queue


@public
def asvector(data: Any, dtype: DTypeLike | None = None, *, on: Any = None) -> Vector:
    """`data` as a vector.

    Host data is uploaded, and may be changed once this returns. A vector, a pyopencl array, or a buffer with
    a `dtype` is wrapped with no copy. Device data is copied if it is a view, if `dtype` differs (cast as by
    `astype`), or if `on` is in another context (through the host, which blocks).
    """
    memory = raw_memory(data)
    if memory is not None:
        # pyopencl's pool rounds a size up to any number of bytes.
        return _over_memory(memory, dtype, on, exact=not is_pyopencl(data, "PooledBuffer", "pyopencl.tools"))
    vector = data if isinstance(data, Vector) else foreign_vector(data, dtype)
    if vector is None or (dtype is not None and element_type(dtype) != vector.dtype):
        return new_copy(data, dtype, on)
    queue, old = vector.queue if on is None else resolve_queue(on), vector._regions[0]
    if queue is old.queue:
        return vector
    if queue.context != old.queue.context:
        return new_copy(vector, None, queue)
    return vector_over(
        DeviceRegion(old.storage, queue, old.offset, old.stride, old.length, old.itemsize), vector.dtype
    )


@public
def mapped_view(array: Any, *, on: Any = None) -> Vector:
    """A vector over the memory of a contiguous host array, which it keeps alive. Does not block.

    A CPU device works on that memory itself. Another device may keep a copy, so the array is sure to show
    the vector's values only after `to_numpy`, and must not be changed while the vector is in use.

    Intel's CPU driver avoids a copy only if the array starts at a multiple of 128 bytes.
    """
    array = host_array(array)
    require_one_dimension(array.shape)
    dtype, queue = native_type(array.dtype), resolve_queue(on)
    if not array.flags.c_contiguous:
        raise InvalidValueError("mapped_view needs a contiguous array: map the whole and slice the vector")
    if not array.size:
        return allocate(queue, 0, dtype)
    return _over_storage(
        Storage.over_host(queue.context, array, array.flags.writeable), queue, len(array), dtype
    )


@public
def empty(n: int, dtype: DTypeLike = np.float64, *, on: Any = None) -> Vector:
    """A vector of `n` elements with uninitialised values. Does not block.

    Raises OutOfMemoryError at once if it does not fit.
    """
    return allocate(resolve_queue(on), as_length(n), element_type(dtype))


@public
def zeros(n: int, dtype: DTypeLike = np.float64, *, on: Any = None) -> Vector:
    """A vector of `n` zeros. Does not block."""
    dtype = element_type(dtype)
    return full(n, np.zeros((), dtype), dtype, on=on)


@public
def full(n: int, value: Any, dtype: DTypeLike | None = None, *, on: Any = None) -> Vector:
    """A vector of `n` copies of `value`. Does not block."""
    return new_copy(constant(n, value, dtype), None, on)


@public
def arange(
    start: Any, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None, *, on: Any = None
) -> Vector:
    """The values of `np.arange` for integers or floats, as a vector. Does not block."""
    if stop is None:
        start, stop = 0, start
    if dtype is None and type(start) is type(stop) is type(step) is int and (start, step) == (0, 1):
        return new_copy(counting(max(stop, 0)), None, on)
    kinds = {np.asarray(bound).dtype.kind for bound in (start, stop, step)}
    if not kinds <= set("biuf"):
        raise InvalidTypeError(f"arange takes integers and floats, not {(start, stop, step)!r}")
    if "f" in kinds:
        start, stop, step = float(start), float(stop), float(step)
    else:
        start, stop, step = int(start), int(stop), int(step)
    if step == 0 or not all(map(math.isfinite, (start, stop, step))):
        raise InvalidValueError(f"arange cannot count from {start} to {stop} in steps of {step}")
    length = max(math.ceil((stop - start) / step) if "f" in kinds else -((start - stop) // step), 0)
    if dtype is None:
        ends = sorted((start, start + max(length - 1, 0) * step))
        dtype = np.float64 if "f" in kinds else integer_type(ends[0], ends[1], "arange")
    dtype = element_type(dtype)
    if dtype.kind == "f":
        # NumPy steps by the difference of the first two values, as the type rounds them.
        first, second = np.array([start, start + step], dtype).astype(np.promote_types(dtype, np.float32))
        start, step = first, second - first
    return new_copy(counting(length, start, step, dtype), None, on)


def new_copy(data: Any, dtype: DTypeLike | None, on: Any) -> Vector:
    """A new vector with the elements of any range."""
    wanted = None if dtype is None else element_type(dtype)
    source = data if isinstance(data, Range) else foreign_vector(data, wanted)
    if source is None:
        return uploaded(host_elements(data, wanted), resolve_queue(on))
    source = read_as(as_input(source), source.dtype if wanted is None else wanted)
    home = first_queue(source._regions)
    queue = resolve_queue(home if on is None else on)
    if home is not None and home.context != queue.context:
        return uploaded(np.asarray(source), queue)
    made: Vector = copy(source, out=allocate(queue, source._length, source.dtype), on=queue)
    return made


def uploaded(array: np.ndarray[Any, Any], queue: Queue) -> Vector:
    vector = allocate(queue, len(array), array.dtype)
    if len(array):
        vector._regions[0].storage.upload(queue, array, 0, [])
    return vector


def _over_memory(memory: Buffer | SVM, dtype: DTypeLike | None, on: Any, exact: bool) -> Vector:
    if dtype is None:
        dtype = getattr(memory, "dtype", None)
    if dtype is None:
        raise InvalidTypeError("a buffer has no element type: pass dtype=")
    storage = Storage.over(memory, None if on is None else resolve_queue(on).context)
    queue = resolve_queue(storage.context if on is None else on)
    if queue.context != storage.context:
        raise InvalidValueError("the buffer belongs to another context than on=")
    dtype = native_type(dtype)
    length = whole_elements(storage.nbytes, dtype) if exact else storage.nbytes // dtype.itemsize
    return _over_storage(storage, queue, length, dtype)


def _over_storage(storage: Storage, queue: Queue, length: int, dtype: np.dtype[Any]) -> Vector:
    return vector_over(DeviceRegion(storage, queue, 0, dtype.itemsize, length, dtype.itemsize), dtype)

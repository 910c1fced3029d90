"""The one place that turns an argument into a range."""

from __future__ import annotations

import math
import weakref
from functools import partial
from operator import attrgetter
from typing import Any, cast

import numpy as np

from pycompute._native import register
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import is_vector
from pycompute.errors import InvalidTypeError, public
from pycompute.opencl import SVM, Buffer
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.ranges.base import Range, ShapedData
from pycompute.ranges.interop import foreign
from pycompute.ranges.interop.host import host_range, require_one_dimension
from pycompute.ranges.region import DeviceRegion
from pycompute.ranges.vector import Vector, native_type, vector_over

# The vectors of pyopencl arrays, by id: arrays compare element-wise, and would pickle an attribute of ours.
_adopted: dict[int, tuple[Vector, object, object, object, object]] = {}
_geometry = attrgetter("shape", "strides", "offset", "dtype")


def as_range(data: Any) -> Range:
    if isinstance(data, Range):
        return data
    if type(data) is not np.ndarray:
        vector = foreign_vector(data)
        if vector is not None:
            return vector
        if raw_memory(data) is not None:
            raise InvalidTypeError(f"a {type(data).__name__} is not a range: use pc.asvector(it, dtype)")
    return host_range(data)


def as_input(data: Any) -> Range:
    """`as_range`, for a range that will be read."""
    source = data if isinstance(data, Range) else as_range(data)
    if not source._code.readable:
        raise InvalidTypeError("a discard view cannot be read")
    return source


def foreign_vector(data: Any, wanted: Any = None) -> Vector | None:
    """A vector over one of our arrays or pyopencl's, or None for anything else.

    Rows become a `wanted` vector type.
    """
    if isinstance(data, ShapedData):
        return cast(Vector, data._as_vector())
    if wanted is None and (vector := adopt_range(data)) is not None:
        return vector
    parts = foreign.array_parts(data)
    if parts is None:
        return None
    if wanted is not None and _has_rows_of(parts, element_type(wanted)):
        parts = parts._replace(dtype=element_type(wanted), shape=parts.shape[:1])
    require_one_dimension(parts.shape, "reshape(-1), if it is contiguous")
    return _vector_of(parts)


def adopt_range(data: Any) -> Vector | None:
    """The vector of a pyopencl array of one dimension; None for anything else."""
    vector = adopt_memory(data)
    return vector if vector is not None and len(data.shape) == 1 else None


def adopt_memory(data: Any) -> Vector | None:
    """The vector of a pyopencl array that is 1-D or contiguous. It is kept while the array lives."""
    known = _adopted.get(id(data))
    if known is not None:
        vector, buffer, queue, geometry, _ = known
        if data.base_data is buffer and data.queue is queue and _geometry(data) == geometry:
            return vector
    parts = foreign.array_parts(data)
    if parts is None or not (len(parts.shape) == 1 or data.flags.forc):
        return None
    if len(parts.shape) != 1:
        parts = parts._replace(shape=(math.prod(parts.shape),), strides=(parts.dtype.itemsize,))
    vector, forget = _vector_of(parts), weakref.ref(data, partial(_adopted.pop, id(data)))
    _adopted[id(data)] = vector, data.base_data, data.queue, _geometry(data), forget
    return vector


def _vector_of(parts: foreign.ArrayParts) -> Vector:
    dtype, (length,) = native_type(parts.dtype), parts.shape
    stride = parts.strides[0] if length > 1 else dtype.itemsize
    region = DeviceRegion(parts.storage, parts.queue, parts.offset, stride, length, dtype.itemsize)
    return vector_over(region, dtype)


def _has_rows_of(parts: foreign.ArrayParts, dtype: np.dtype[Any]) -> bool:
    """Whether each row has the very bytes of one element. Three lanes do not: their type is padded."""
    lanes, size = len(dtype.names or ()), parts.dtype.itemsize
    packed = parts.shape[1:] == (lanes,) and parts.strides[1:] == (size,) and lanes * size == dtype.itemsize
    return packed and is_vector(dtype) and dtype[0] == parts.dtype


def raw_memory(data: Any) -> Buffer | SVM | None:
    """Our wrapper of a buffer or of SVM, ours or pyopencl's; None for anything else."""
    if is_pyopencl(data, "MemoryObjectHolder") or is_pyopencl(data, "SVMPointer"):
        data = foreign.from_pyopencl(data)
    return data if isinstance(data, Buffer | SVM) else None


@public
def from_pyopencl(obj: Any) -> Any:
    """Our wrapper of a pyopencl object, sharing its handle; a `Vector` for an `Array`. Does not block."""
    vector = foreign_vector(obj)
    return foreign.from_pyopencl(obj) if vector is None else vector


register(adopt_range=adopt_range, adopt_memory=adopt_memory)

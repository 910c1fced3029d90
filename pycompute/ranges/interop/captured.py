"""NumPy's and pyopencl's arrays as the ranges that a function indexes."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler import element_type
from pycompute.compiler.symbolic import SYMBOLIC, NoPlanError
from pycompute.errors import InvalidValueError
from pycompute.ranges.interop.adopt import adopt_memory
from pycompute.ranges.interop.foreign import array_parts
from pycompute.ranges.interop.host import HostRange
from pycompute.ranges.region import DeviceRegion, HostRegion, reach
from pycompute.ranges.vector import native_type, vector_over


def captured_range(array: Any) -> HostRange:
    """The elements of a NumPy array in C order, where they lie if they can."""
    if type(array) in SYMBOLIC:
        raise NoPlanError
    region = HostRegion(np.ascontiguousarray(array).reshape(-1), element_type(array.dtype), None)
    region.is_captured = True
    return HostRange(region)


def pyopencl_parts(array: Any) -> tuple[Any, ...]:
    """What `_captured` gives for our own objects."""
    make, vector = upward.strided_table, adopt_memory(array)
    if not array.shape:
        return upward.only_element, vector
    if vector is not None and (len(array.shape) == 1 or array.flags.c_contiguous):
        return make, vector, tuple(map(int, array.shape)), None, 0
    parts = array_parts(array)
    assert parts is not None
    size = parts.dtype.itemsize
    if any(stride % size for stride in parts.strides):
        raise InvalidValueError("a function cannot index a pyopencl array whose strides split its elements")
    strides = tuple(int(stride) // size for stride in parts.strides)
    low, high = reach([max(extent, 1) for extent in parts.shape], strides)
    length = int(high - low + 1) if all(parts.shape) else 0
    region = DeviceRegion(parts.storage, parts.queue, int(parts.offset + low * size), size, length, size)
    return (
        make,
        vector_over(region, native_type(parts.dtype)),
        tuple(map(int, parts.shape)),
        strides,
        int(-low),
    )

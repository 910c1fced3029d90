"""Brings blocks to the device that works on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pycompute.algorithms.creation import new_copy
from pycompute.algorithms.elementwise import store
from pycompute.compiler.dtypes import DType
from pycompute.errors import Error
from pycompute.opencl import Queue
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.interop.host import HostRange
from pycompute.ranges.layout import WIDEST_ACCESS
from pycompute.ranges.region import DeviceRegion, HostRegion, Region
from pycompute.ranges.vector import Vector, allocate
from pycompute.runtime.staging import Staging

_BYTE = np.dtype(np.uint8)
_PREFIX = "on device "


@contextmanager
def blaming(queue: Queue) -> Iterator[None]:
    """Put the device's name on an error that has none yet."""
    try:
        yield
    except Error as error:
        if not error.args[0].startswith(_PREFIX):
            error.args = (f"{_PREFIX}{queue.device._summary()}: {error.args[0]}",)
        raise


def local(block: Any, queue: Queue) -> Range:
    """A block as a range that `queue` can read, copied only where it has to be."""
    staging = Staging(queue, [])

    def relocate(region: Region, use: int) -> DeviceRegion:
        if isinstance(region, HostRegion):
            return staging.place(region, stored=False, needs_values=True)
        assert isinstance(region, DeviceRegion)
        return region if region.queue.context == queue.context else _imported(region, queue)

    return as_input(block)._relocated(relocate, 0)


def owned(block: Any, queue: Queue) -> Vector:
    """A copy of a block, which a task may change."""
    source = as_input(block)
    return new_copy(
        source._regions[0].array if type(source) is HostRange else local(source, queue), None, queue
    )


def joined(parts: Sequence[Any], dtype: DType, queue: Queue) -> Vector:
    """Contiguous arrays and vectors from anywhere, end to end in a new vector."""
    whole, start = allocate(queue, sum(map(len, parts)), dtype), 0
    for part in filter(len, parts):
        if isinstance(part, Vector) and part.queue.context == queue.context:
            store(part, whole._part(start, len(part)), queue, None)
        else:
            whole._regions[0].storage.upload(queue, on_host(part), start * dtype.itemsize, [])
        start += len(part)
    return whole


def on_host(part: Any) -> np.ndarray[Any, Any]:
    if not isinstance(part, Vector):
        return np.asarray(part)
    with blaming(part.queue):
        return part.to_numpy()


def concatenated(arrays: Sequence[np.ndarray[Any, Any]]) -> np.ndarray[Any, Any]:
    # Left to itself, NumPy would drop the padding of structs.
    return np.concatenate(arrays, dtype=arrays[0].dtype)


def _imported(region: DeviceRegion, queue: Queue) -> DeviceRegion:
    """A copy from another context, with the strides and alignment that kernels were specialised for."""
    low, high = region.extent() if region.length else (region.start, region.start)
    shift, host = low % WIDEST_ACCESS, np.empty(high - low, _BYTE)
    with blaming(region.queue):
        region.storage.download(region.queue, host, region.offset + low - region.start, [])
    storage = queue.context.pool._allocate(queue, shift + host.size)
    storage.upload(queue, host, shift, [])
    offset = shift + region.start - low
    return DeviceRegion(storage, queue, offset, region.stride, region.length, region.itemsize)

"""Decides whether a plain call on host data has to be streamed."""

from __future__ import annotations

from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import MAX_ELEMENT_BYTES
from pycompute.execution.declarations import SPLITTABLE
from pycompute.execution.devices.group import DeviceGroup, free_memory
from pycompute.opencl import Queue
from pycompute.opencl.target import Target
from pycompute.ranges.base import Range
from pycompute.ranges.interop.host import host_array
from pycompute.ranges.region import HostRegion
from pycompute.runtime.dispatch import operands

# A result may be wider than the input, as a scan of bytes is. Guessing high costs little: the group knows
# the real types, and makes one block of what fits.
_RESULT_BYTES = 16
_SORT_COPIES = 2.2


def streaming_target(
    algorithm: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], queue: Queue
) -> Target | None:
    """A group of the queue's device if the call may not fit on it and can be split, and otherwise None."""
    if algorithm.__name__ not in SPLITTABLE or kwargs.get("result") is not None:
        return None
    arrays = [array for value in operands(args, kwargs) for array in _host_arrays(value)]
    length = max((array.size for array in arrays), default=0)
    widest = max((array.itemsize for array in arrays), default=0)
    nbytes = sum(array.nbytes for array in arrays)
    fits_buffer = length * max(widest, _RESULT_BYTES) <= queue.context._shared.largest_buffer
    if fits_buffer and nbytes * _SORT_COPIES + length * _RESULT_BYTES <= free_memory(queue):
        return None
    return DeviceGroup(queue)


def _host_arrays(value: Any) -> list[np.ndarray[Any, Any]]:
    if isinstance(value, Range):
        return [region.array for region in value._regions if isinstance(region, HostRegion)]
    if type(value) is tuple and len(value) <= MAX_ELEMENT_BYTES:  # several columns
        return [array for each in value for array in _host_arrays(each)]
    if isinstance(value, np.ndarray):
        return [value]
    # A sequence longer than any element is a range: a pandas column, a buffer or a list.
    return [host_array(value)] if isinstance(value, Sized) and len(value) > MAX_ELEMENT_BYTES else []

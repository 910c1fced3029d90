"""Decides whether a plain call on host data has to be streamed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute.core import Queue
from pycompute.core.target import Target
from pycompute.execution.group import DeviceGroup, free_memory
from pycompute.execution.split.table import ALGORITHMS
from pycompute.ranges.base import Range
from pycompute.ranges.region import HostRegion

# A result may be wider than the input, as a scan of bytes is. Guessing high costs little: the group knows
# the real types, and makes one block of what fits.
_RESULT_BYTES = 16
_SORT_COPIES = 2.2


def streaming_target(
    algorithm: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], queue: Queue
) -> Target | None:
    """A group of the queue's device if the call may not fit on it and can be split, and otherwise None."""
    length = widest = nbytes = 0
    for value in (*args, *kwargs.values()):
        if isinstance(value, Range):
            arrays = [leaf.array for leaf in value._leaves if isinstance(leaf, HostRegion)]
        elif isinstance(value, np.ndarray):
            arrays = [value]
        else:
            continue
        for array in arrays:
            length, widest, nbytes = (
                max(length, array.size),
                max(widest, array.itemsize),
                nbytes + array.nbytes,
            )
    fits_buffer = length * max(widest, _RESULT_BYTES) <= queue.context._shared.largest_buffer
    if fits_buffer and nbytes * _SORT_COPIES + length * _RESULT_BYTES <= free_memory(queue):
        return None
    if algorithm.__name__ not in ALGORITHMS or kwargs.get("result") is not None:
        return None
    return DeviceGroup(queue)

"""Where a range's elements lie in memory, and whether two such places meet."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.compiler.dtypes import slots
from pycompute.compiler.symbolic import pinned
from pycompute.errors import InvalidValueError

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage
    from pycompute.opencl import Queue
    from pycompute.ranges.interop.sequences import ListSource

SHAPES_KEPT = 4096


class Region:
    """Evenly spaced elements. `start` is the first one's byte position in `root`; root 0 is the host."""

    __slots__ = ("itemsize", "length", "queue", "root", "start", "stride")

    itemsize: int
    length: int
    queue: Queue | None
    root: int
    start: int
    stride: int

    def places(self) -> list[tuple[Storage, Queue]]:
        """The device memory that it lies in, each part with its queue."""
        return []

    def extent(self) -> tuple[int, int]:
        """The first byte touched and the one after the last."""
        last = (self.length - 1) * self.stride
        return self.start + min(last, 0), self.start + max(last, 0) + self.itemsize

    def overlaps(self, other: Region) -> bool:
        if self.root != other.root or not (self.length and other.length):
            return False
        (low, high), (other_low, other_high) = self.extent(), other.extent()
        if high <= other_low or other_high <= low:
            return False
        if self.start == other.start:
            return True
        if abs(self.stride) == self.itemsize and abs(other.stride) == other.itemsize:
            return True
        # Interleaved slices and the fields of one struct share an extent but no byte.
        return bool(np.shares_memory(self._outline(), other._outline()))

    def aliases_elementwise(self, other: Region) -> bool:
        """Whether element i of one can only meet element i of the other."""
        low = min(self.start, other.start)
        high = max(self.start + self.itemsize, other.start + other.itemsize)
        return self.root == other.root and self.stride == other.stride and high - low <= abs(self.stride)

    def _outline(self) -> np.ndarray[Any, Any]:
        return outline(pinned(self.start), (pinned(self.length),), (pinned(self.stride),), self.itemsize)


def first_queue(regions: Iterable[Region]) -> Queue | None:
    """The queue of the first region that lies on a device."""
    return next((region.queue for region in regions if region.queue), None)


def require_disjoint(written: Iterable[Region], may_be_same: bool) -> None:
    """Refuse outputs that overlap. With `may_be_same`, they may coincide element for element."""
    for first, second in combinations(written, 2):
        if first.overlaps(second) and not (may_be_same and first.aliases_elementwise(second)):
            raise InvalidValueError("two ranges that this call writes overlap in memory")


@lru_cache(maxsize=SHAPES_KEPT)
def c_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    strides = []
    for extent in reversed(shape):
        strides.append(itemsize)
        itemsize *= extent or 1
    return tuple(reversed(strides))


def reach(shape: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """How far the lowest element and the highest are from the first. The array is not empty."""
    ends = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum([end for end in ends if end < 0]), sum([end for end in ends if end > 0])


def byte_bounds(shape: Sequence[int], strides: Sequence[int], offset: int, itemsize: int) -> tuple[int, int]:
    """The first byte of an array that is not empty, and the one after its last."""
    low, high = reach(shape, strides)
    return offset + low, offset + high + itemsize


def outline(
    start: int, shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int
) -> np.ndarray[Any, Any]:
    """An array of this geometry that is never read. NumPy refuses address 0."""
    interface = {
        "version": 3,
        "data": (start + 1, True),
        "shape": shape,
        "strides": strides,
        "typestr": f"|V{itemsize}",
        "descr": [("", f"|V{itemsize}")],  # NumPy 2.1.0 crashes without it
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


class DeviceRegion(Region):
    """Elements in a storage, the first at byte `offset`."""

    __slots__ = ("offset", "storage")

    queue: Queue

    def __init__(
        self, storage: Storage, queue: Queue, offset: int, stride: int, length: int, itemsize: int
    ) -> None:
        self.storage = storage
        self.queue = queue
        self.offset = offset
        self.root = storage.root
        self.start = storage.origin + offset
        self.stride = stride
        self.length = length
        self.itemsize = itemsize

    def places(self) -> list[tuple[Storage, Queue]]:
        return [(self.storage, self.queue)]


class HostRegion(Region):
    """Elements of a NumPy array, which reach a device as `dtype` for the length of one call.

    `source` is the user's list, if the array was made from one. `is_result` marks an array that the call
    itself has made, and that the user cannot see until it returns. An array that `is_captured` by a function
    does not decide whether the call's result is host data.
    """

    __slots__ = ("array", "dtype", "is_captured", "is_result", "source")

    def __init__(self, array: np.ndarray[Any, Any], dtype: np.dtype[Any], source: ListSource | None) -> None:
        self.is_result = self.is_captured = False
        self.array = array
        self.dtype = dtype
        self.source = source
        self.queue = None
        self.root = 0
        self.start = array.__array_interface__["data"][0]
        self.stride = array.strides[0]
        self.length = len(array)
        self.itemsize = array.itemsize

    def skips_fields(self) -> bool:
        """Whether the gaps of its structs may be other fields, as they are in `records[["a", "c"]]`."""
        dtype = self.array.dtype
        if dtype.names is None or getattr(self.array.base, "dtype", dtype) == dtype:
            return False
        return any(position is None for position, _ in slots(dtype))

    def prepare_for_writing(self) -> None:
        if not self.array.flags.writeable:
            raise InvalidValueError(
                "cannot write to read-only host data: pass a writable copy, such as np.array(it)"
            )
        if self.source is not None:
            self.source.prepare_for_writing()

    def update_source(self) -> None:
        """Put the array's values into the user's list, if it was made from one."""
        if self.source is not None:
            self.source.put_back(self.array)

"""Gives host data a place on the device for one call, and brings back what the call wrote."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pycompute.core import commands
from pycompute.core.hook import is_recording
from pycompute.core.memory import host_bytes
from pycompute.core.storage import Storage
from pycompute.core.svm import HostRegion as RawMemory
from pycompute.errors import InvalidValueError
from pycompute.kernels.loader import has_host_compiler
from pycompute.lang import alignment
from pycompute.ranges.region import DeviceRegion, HostRegion

if TYPE_CHECKING:
    from pycompute.core import Event, Queue

# Below this, wrapping an array in a buffer costs more than copying it.
LEND_BYTES = 1 << 16
# Intel's driver copies host memory that does not start at a multiple of this. No element needs more.
_LENT_ALIGNMENT = 128


class Staging:
    """A CPU device works on a large array of aligned elements where it lies. Anything else is copied."""

    def __new__(cls, queue: Queue, waits: list[Event], deferred: bool = False) -> Staging:
        return object.__new__(RecordedStaging if is_recording() else cls)

    def __init__(self, queue: Queue, waits: list[Event], deferred: bool = False) -> None:
        self._wait_for(waits)
        self.stored: list[HostRegion] = []
        self._queue = queue
        self._deferred = deferred
        self._lent: list[tuple[HostRegion, DeviceRegion]] = []
        self._returns: list[tuple[HostRegion, DeviceRegion]] = []

    def place(self, host: HostRegion, stored: bool, needs_values: bool) -> DeviceRegion:
        if stored:
            host.prepare_for_writing()
        elif self._deferred and host.array.nbytes >= LEND_BYTES:
            return self._snapshot(host)
        placed = self._lend(host, stored) or self._copy(host, needs_values)
        if stored:
            self.stored.append(host)
            self._returns.append((host, placed))
        return placed

    def finish(self, last: Event, succeeded: bool) -> None:
        """Blocks until the device has let go of the host's memory, and the host shows what was written."""
        for host, placed in self._returns if succeeded else ():
            self._bring_back(host, placed)
        if self._lent:
            last.wait()

    def _wait_for(self, events: list[Event]) -> None:
        """One of these may be a transfer that is still filling the host data."""
        for event in events:
            event.wait()

    def _lend(self, host: HostRegion, stored: bool) -> DeviceRegion | None:
        queue = self._queue
        if not (queue.device._is_cpu and host.array.nbytes >= LEND_BYTES and _has_device_elements(host)):
            return None
        for other, placed in self._lent:
            if host.overlaps(other):
                # OpenCL leaves two buffers over the same host memory undefined.
                same = host.extent() == other.extent() and _steps(host) == _steps(other)
                return placed if same and not stored else None
        low, high = host.extent()
        # Only a driver that never copies may be lent bytes between or before the elements.
        if has_host_compiler(queue.device):
            low -= low % _LENT_ALIGNMENT
        elif host.stride != host.itemsize:
            return None
        if high - low > queue.context._shared.largest_buffer:
            return None
        storage = Storage.over_host(
            queue.context, RawMemory(low, high - low, host.array, stored).array(), stored
        )
        placed = DeviceRegion(storage, queue, host.start - low, host.stride, host.length, host.itemsize)
        self._lent.append((host, placed))
        return placed

    def _copy(self, host: HostRegion, needs_values: bool) -> DeviceRegion:
        storage = self._queue.context.pool._allocate(self._queue, host.length * host.dtype.itemsize)
        if needs_values and host.length:
            storage.upload(self._queue, np.ascontiguousarray(host.array, host.dtype), 0, [])
        return self._region(storage, host)

    def _snapshot(self, host: HostRegion) -> DeviceRegion:
        """A private copy, since lending and a large upload would both wait for the queue."""
        nbytes = host.length * host.dtype.itemsize
        room = np.empty(nbytes + _LENT_ALIGNMENT, np.uint8)
        copy = room[-room.ctypes.data % _LENT_ALIGNMENT :][:nbytes].view(host.dtype)
        copy[...] = host.array
        return self._region(Storage.over_host(self._queue.context, copy, writable=False), host)

    def _region(self, storage: Storage, host: HostRegion) -> DeviceRegion:
        size = host.dtype.itemsize
        return DeviceRegion(storage, self._queue, 0, size, host.length, size)

    def _bring_back(self, host: HostRegion, placed: DeviceRegion) -> None:
        if any(placed is lent for _, lent in self._lent):
            placed.storage.sync_host(self._queue, [])
        elif host.length and _is_plain(host):
            placed.storage.download(self._queue, host.array, 0, [])
        elif host.length:
            packed = np.empty(host.length, host.dtype)
            placed.storage.download(self._queue, packed, 0, [])
            host.array[...] = packed
        host.update_source()


class RecordedStaging(Staging):
    """For a graph, whose runs copy from and to the arrays themselves, with no Python in between."""

    def _wait_for(self, events: list[Event]) -> None:
        """The runs follow these events anyway."""

    def _lend(self, host: HostRegion, stored: bool) -> None:
        if host.array.dtype != host.dtype:
            raise InvalidValueError(
                f"a graph cannot convert {host.array.dtype} at each run: pass an array of {host.dtype}"
            )
        if stored and host.length and (host.source is not None or not _is_plain(host)):
            raise InvalidValueError("a graph writes host data only to a contiguous array")

    def _copy(self, host: HostRegion, needs_values: bool) -> DeviceRegion:
        if host.array.flags.c_contiguous:
            return super()._copy(host, needs_values)
        low, high = host.extent()
        storage = self._queue.context.pool._allocate(self._queue, high - low)
        storage.upload(self._queue, RawMemory(low, high - low, host.array, writable=False).array(), 0, [])
        return DeviceRegion(storage, self._queue, host.start - low, host.stride, host.length, host.itemsize)

    def _bring_back(self, host: HostRegion, placed: DeviceRegion) -> None:
        queue, storage = self._queue, placed.storage
        if storage._memory is not None:
            waits: list[Event] = []
            storage.order(queue, False, waits)
            event = commands.read(queue, storage._memory, 0, host_bytes(host.array, writable=True), waits)
            storage.record(queue, False, event)


def _steps(host: HostRegion) -> tuple[int, int]:
    return host.stride, host.itemsize


def _is_plain(host: HostRegion) -> bool:
    """Whether the array has the very bytes that a device expects."""
    return host.stride == host.itemsize and _has_device_elements(host)


def _has_device_elements(host: HostRegion) -> bool:
    """Whether a kernel can load and store each element where it lies."""
    return (
        abs(host.stride) >= host.itemsize
        and host.array.dtype == host.dtype
        and (host.start | host.stride) % alignment(host.dtype) == 0
        and not host.skips_fields()
    )

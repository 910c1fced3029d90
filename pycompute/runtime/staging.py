"""Gives host data a place on the device for one call, and brings back what the call wrote."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import has_open_user_event
from pycompute.compiler import alignment
from pycompute.errors import InvalidValueError
from pycompute.memory import hazards
from pycompute.memory.storage import Storage
from pycompute.opencl.base.hook import is_recording
from pycompute.opencl.base.interrupts import run_to_completion
from pycompute.opencl.base.memory import host_bytes
from pycompute.opencl.enqueue import commands
from pycompute.opencl.svm import RawMemory
from pycompute.ranges.region import DeviceRegion, HostRegion

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pycompute.opencl import Event, Queue

# Below this, wrapping an array in a buffer costs more than copying it.
ZERO_COPY_BYTES = 1 << 16
# Intel's driver copies host memory that does not start at a multiple of this. No element needs more.
_ZERO_COPY_ALIGNMENT = 128


class Staging:
    """A CPU device works on a large array of aligned elements where it lies. Anything else is copied."""

    def __new__(cls, *args: Any) -> Staging:
        return object.__new__(RecordedStaging if is_recording() else cls)

    def __init__(
        self, queue: Queue, waits: list[Event], deferred: bool = False, over_host: Sequence[Storage] = ()
    ) -> None:
        """`over_host` are the call's buffers that already use host memory."""
        self._wait_for(waits)
        self.stored: list[HostRegion] = []
        self._queue = queue
        self._deferred = deferred
        self._over_host = over_host
        self._zero_copy: list[Storage] = []
        self._returns: list[tuple[HostRegion, DeviceRegion]] = []

    def place(self, host: HostRegion, stored: bool, needs_values: bool) -> DeviceRegion:
        if stored:
            host.prepare_for_writing()
        elif self._deferred and host.array.nbytes >= ZERO_COPY_BYTES:
            return self._snapshot(host)
        placed = self._wrap(host, stored) or self._copy(host, needs_values)
        if stored:
            self.stored.append(host)
            self._returns.append((host, placed))
        return placed

    def finish(self, send: Callable[[], Event]) -> None:
        """Have `send` enqueue the call, and block until the host shows what it wrote.

        After Ctrl-C the user's data is all old or all new.
        """
        if any(placed.storage in self._zero_copy and not host.is_result for host, placed in self._returns):
            run_to_completion(lambda: self._write_back(self._fetch(send())))
        else:
            run_to_completion(partial(self._write_back, self._fetch(send())))

    def _fetch(self, last: Event) -> list[NDArray[Any] | None]:
        """Wait for the call and change nothing. Gives the values of each output that needs a packed copy."""
        fetched: list[NDArray[Any] | None] = []
        for host, placed in self._returns:
            packed = None
            if placed.storage in self._zero_copy:
                placed.storage.sync_host(self._queue, [])
            elif host.array.nbytes < ZERO_COPY_BYTES or not _is_plain(host):
                packed = np.empty(host.length, host.dtype)
                placed.storage.download(self._queue, packed, 0, [])
            fetched.append(packed)
        if self._zero_copy or any(packed is None for packed in fetched):
            last.wait()
        for _, placed in self._returns:
            hazards.report(placed.storage)
        return fetched

    def _write_back(self, fetched: list[NDArray[Any] | None]) -> None:
        for (host, placed), packed in zip(self._returns, fetched, strict=True):
            if packed is not None:
                host.array[...] = packed
            elif placed.storage not in self._zero_copy:
                placed.storage.download(self._queue, host.array, 0, [])
            host.update_source()

    def _wait_for(self, events: list[Event]) -> None:
        """Wait for the events, since one may be a transfer that is still filling the host data."""
        for event in events:
            event.wait()

    def _wrap(self, host: HostRegion, stored: bool) -> DeviceRegion | None:
        queue = self._queue
        if not (queue.device._is_cpu and host.array.nbytes >= ZERO_COPY_BYTES and _has_device_elements(host)):
            return None
        if stored and not host.is_result and has_open_user_event():
            return None  # the queue may be held for good, and Ctrl-C must then leave the array as it was
        low, high = host.extent()
        # Only a driver that never copies may be given bytes between or before the elements.
        if not (queue.device._quirks.uses_host_memory_in_place or host.stride == host.itemsize):
            return None
        storage = self._buffer_over(host, low, high, stored)
        if storage is None:
            return None
        return DeviceRegion(
            storage, queue, host.start - storage.origin, host.stride, host.length, host.itemsize
        )

    def _buffer_over(self, host: HostRegion, low: int, high: int, stored: bool) -> Storage | None:
        """A zero-copy buffer over these host bytes, or None. OpenCL leaves overlapping ones undefined."""
        for storage in self._zero_copy:
            if storage.origin <= low and high <= storage.origin + storage.nbytes:
                return None if stored and storage.readonly else storage
        queue = self._queue
        if queue.device._quirks.uses_host_memory_in_place:
            low -= low % _ZERO_COPY_ALIGNMENT
        taken = any(storage.meets(low, high) for storage in (*self._zero_copy, *self._over_host))
        if taken or high - low > queue.context._shared.largest_buffer:
            return None
        memory = RawMemory(low, high - low, host.array, stored).array()
        self._zero_copy.append(Storage.over_host(queue.context, memory, stored))
        return self._zero_copy[-1]

    def _copy(self, host: HostRegion, needs_values: bool) -> DeviceRegion:
        storage = self._queue.context.pool._allocate(
            self._queue, host.length * host.dtype.itemsize, "temporary"
        )
        if needs_values and host.length:
            storage.upload(self._queue, np.ascontiguousarray(host.array, host.dtype), 0, [])
        return self._region(storage, host)

    def _snapshot(self, host: HostRegion) -> DeviceRegion:
        """A private copy, since a zero-copy buffer and a large upload would both wait for the queue."""
        nbytes = host.length * host.dtype.itemsize
        room = np.empty(nbytes + _ZERO_COPY_ALIGNMENT, np.uint8)
        copy = room[-room.ctypes.data % _ZERO_COPY_ALIGNMENT :][:nbytes].view(host.dtype)
        copy[...] = host.array
        return self._region(Storage.over_host(self._queue.context, copy, writable=False), host)

    def _region(self, storage: Storage, host: HostRegion) -> DeviceRegion:
        size = host.dtype.itemsize
        return DeviceRegion(storage, self._queue, 0, size, host.length, size)


class RecordedStaging(Staging):
    """For a graph, whose runs copy from and to the arrays themselves, with no Python in between."""

    def _wait_for(self, events: list[Event]) -> None:
        """The runs follow these events anyway."""

    def _wrap(self, host: HostRegion, stored: bool) -> None:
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
        storage = self._queue.context.pool._allocate(self._queue, high - low, "temporary")
        storage.upload(self._queue, RawMemory(low, high - low, host.array, writable=False).array(), 0, [])
        return DeviceRegion(storage, self._queue, host.start - low, host.stride, host.length, host.itemsize)

    def finish(self, send: Callable[[], Event]) -> None:
        send()
        queue = self._queue
        for host, placed in self._returns:
            storage = placed.storage
            if storage._memory is not None:
                waits: list[Event] = []
                storage.order(queue, False, waits)
                event = commands.read(queue, storage._memory, 0, host_bytes(host.array, writable=True), waits)
                storage.record(queue, False, event)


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

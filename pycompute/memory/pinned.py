"""Mapped and page-locked host memory, and transfers through it."""

import os
from _thread import allocate_lock
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pycompute._native import lib, register
from pycompute.errors import Error, OutOfMemoryError
from pycompute.opencl.base import hook
from pycompute.opencl.base.memory import Bytes, Memory
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.enqueue import commands
from pycompute.opencl.enqueue.commands import Linear
from pycompute.opencl.event import Event
from pycompute.opencl.svm import RawMemory

if TYPE_CHECKING:
    from pycompute.opencl.queue import Queue

# A GPU reads page-locked memory ten times faster than ordinary memory, and one thread cannot copy into it
# at that rate.
CHUNK_BYTES = 8 << 20
STAGED_BYTES = 2 * CHUNK_BYTES
MAX_THREADS = 8
SLOT_BYTES = 512
_SLOTS_PER_PAGE = 256


class Mapped(RawMemory):
    """A mapped region, which is unmapped at the latest when the last array over it is dropped."""

    _open = False

    def __init__(
        self, queue: "Queue", memory: Memory, flags: int, enqueue: Callable[[], tuple[int, int, Event]]
    ) -> None:
        """`enqueue` maps the region, and gives its address, its bytes and the event."""
        hook.current().need_host()
        # Cloned, since the user may release the queue or the memory while the array is in use.
        self._queue, self._memory = queue._clone(), memory._clone()
        self._start, nbytes, self.event = enqueue()
        self._open = True
        super().__init__(self._start, nbytes, None, writable=flags != lib.CL_MAP_READ)
        self.event.wait()

    @staticmethod
    def linear(
        queue: "Queue", memory: Linear, offset: int, nbytes: int, flags: int, waits: list[Event]
    ) -> "Mapped":
        return Mapped(queue, memory, flags, partial(_map_linear, queue, memory, offset, nbytes, flags, waits))

    def unmap(self) -> Event:
        self._open = False
        return commands.unmap(self._queue, self._memory, self._start, [self.event])

    def __del__(self, suppress: type[suppress] = suppress, error: type[Error] = Error) -> None:
        if self._open:
            with suppress(error, TypeError, AttributeError):  # after a fork, or while Python shuts down
                self.unmap()


def _map_linear(
    queue: "Queue", memory: Linear, offset: int, nbytes: int, flags: int, waits: list[Event]
) -> tuple[int, int, Event]:
    start, event = commands.map_region(queue, memory, offset, nbytes, flags, waits)
    return start, nbytes, event


class Pinned(Mapped):
    """Page-locked host memory."""

    def __init__(self, queue: "Queue", nbytes: int) -> None:
        flags = lib.CL_MEM_READ_WRITE | lib.CL_MEM_ALLOC_HOST_PTR
        buffer = Buffer.__new__(Buffer)._create(queue.context, flags, nbytes)
        # On a queue of its own, mapping does not wait for the user's commands.
        private = type(queue)(queue.context, queue.device)
        both = lib.CL_MAP_READ | lib.CL_MAP_WRITE
        enqueue = partial(_map_linear, private, buffer, 0, nbytes, both, [])
        hook.unhooked(super().__init__, private, buffer, both, enqueue)
        # A context keeps such memory until its last wrapper is dropped, so this queue must not hold one.
        self._queue._let_go()

    def unmap(self) -> Event:
        event: Event = hook.unhooked(super().unmap)
        return event


class PinnedChunks:
    """A context's page-locked chunks, one for each copying thread. One transfer uses them at a time."""

    def __init__(self, queue: "Queue") -> None:
        self.lock = allocate_lock()
        threads = min(MAX_THREADS, os.cpu_count() or 1)
        self.chunks = np.split(Pinned(queue, threads * CHUNK_BYTES).array(), threads)


def _staging_for(queue: "Queue", memory: Linear, host: Bytes) -> PinnedChunks | None:
    if host.size < STAGED_BYTES or queue.device._is_cpu or not isinstance(memory, Buffer):
        return None
    if hook.is_recording():
        return None
    base: object = host
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, Pinned):
        return None
    if not queue._ptr:
        raise queue._released()
    shared = queue.context._shared
    if shared.staging is None:
        with suppress(OutOfMemoryError):  # a plain transfer works without pinned memory
            shared.staging = PinnedChunks(queue)
    return shared.staging


def read(queue: "Queue", memory: Linear, offset: int, host: Bytes, waits: list[Event]) -> Event:
    """As `commands.read`, for a caller that will wait: a large transfer from a GPU blocks here."""

    def move(start: int, part: Bytes, chunk: Bytes) -> None:
        commands.read(queue, memory, offset + start, chunk, []).wait()
        np.copyto(part, chunk)

    staging = _staging_for(queue, memory, host)
    if staging is None:
        return commands.read(queue, memory, offset, host, waits)
    return _in_chunks(queue, staging, host, move, waits)


def take_slot(queue: "Queue") -> Bytes:
    """`SLOT_BYTES` of host memory to read into. A GPU's driver may block in a read to ordinary memory."""
    spare = queue._state.host_slots
    while True:
        try:
            return spare.pop()
        except IndexError:
            if queue.device._is_cpu:
                return np.zeros(SLOT_BYTES, np.uint8)
            spare.extend(Pinned(queue, _SLOTS_PER_PAGE * SLOT_BYTES).array().reshape(-1, SLOT_BYTES))


def write(queue: "Queue", memory: Linear, offset: int, host: Bytes, waits: list[Event]) -> Event:
    """As `commands.write`, for a caller that will wait."""

    def move(start: int, part: Bytes, chunk: Bytes) -> None:
        np.copyto(chunk, part)
        commands.write(queue, memory, offset + start, chunk, []).wait()

    staging = _staging_for(queue, memory, host)
    if staging is None:
        return commands.write(queue, memory, offset, host, waits)
    return _in_chunks(queue, staging, host, move, waits)


def _in_chunks(
    queue: "Queue",
    staging: PinnedChunks,
    host: Bytes,
    move: Callable[[int, Bytes, Bytes], None],
    waits: list[Event],
) -> Event:
    from concurrent.futures import ThreadPoolExecutor

    # Smaller pieces keep every thread busy on a transfer of only a few chunks.
    step = min(CHUNK_BYTES, -(-host.size // (len(staging.chunks) * 4096)) * 4096)
    starts = iter(range(0, host.size, step))

    def work(chunk: Bytes) -> None:
        for start in starts:
            part = host[start : start + step]
            move(start, part, chunk[: part.size])

    if waits or queue._in_order:
        queue._marker(waits).wait()  # outside the lock, so a stalled queue blocks no other transfer
    with staging.lock, ThreadPoolExecutor(len(staging.chunks)) as threads:
        list(threads.map(work, staging.chunks))
    return queue._marker(waits)


register(take_slot=take_slot, slot_bytes=SLOT_BYTES)

"""A context's cache of device memory."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pycompute._native import lib
from pycompute.core import commands, hook, huge_pages, lifetime
from pycompute.core.buffer import Buffer, check_size
from pycompute.core.event import Event
from pycompute.core.hook import installed
from pycompute.core.storage import Storage, Use, has_ended
from pycompute.errors import Error, OutOfMemoryError, Status, public

if TYPE_CHECKING:
    from pycompute.core.queue import Queue

T = TypeVar("T")
# An idle buffer, with the `_home`, `_last` and `_others` of the storage that had it.
Block = tuple[Any, "Queue | None", Event | None, tuple[Use, ...]]

MAX_IDLE_BLOCKS = 1024
_SMALLEST = 512
_TOUCH = np.zeros(4, np.uint8)
_NO_ROOM = (
    Status.MEM_OBJECT_ALLOCATION_FAILURE,
    Status.OUT_OF_RESOURCES,
    Status.OUT_OF_HOST_MEMORY,
    Status.INVALID_BUFFER_SIZE,
)


class Pool:
    """Keeps the memory of dropped vectors for the next ones, up to a quarter of the device's."""

    # Storages come back from `__del__`, in any thread and at any moment, so there is no lock: a block belongs
    # to whoever pops it from its list. csrc/resend.c takes and returns a replay's blocks in the same way.

    def __init__(self, device_bytes: int, largest: int) -> None:
        self._limit = device_bytes // 4
        self._largest = largest
        self._idle: dict[int, list[Block]] = {}
        # Without this, the garbage collector would free a buffer along with a storage in a reference cycle.
        self._buffers: dict[int, Buffer] = {}
        self._idle_bytes = self._idle_blocks = 0
        self._in_use = self._peak = 0

    @public
    def trim(self) -> None:
        """Give all idle memory back to the driver. Does not block."""
        for size in list(self._idle):
            self._drop(size)

    def _drop(self, size: int) -> None:
        self._drain(self._idle.pop(size, []), size)

    def _drain(self, blocks: list[Block], size: int) -> None:
        while block := self._pop(blocks, size):
            self._buffers.pop(id(block[0]), None)

    def _pop(self, blocks: list[Block], size: int) -> Block | None:
        try:
            block = blocks.pop()
        except IndexError:
            return None
        self._idle_bytes -= size
        self._idle_blocks -= 1
        return block

    def _push(self, block: Block, size: int) -> None:
        self._idle_bytes += size
        self._idle_blocks += 1
        blocks = self._idle.setdefault(size, [])
        blocks.append(block)
        if self._idle.get(size) is not blocks:  # another thread dropped this size in between
            self._drain(blocks, size)

    def _allocate(self, queue: "Queue", nbytes: int) -> Storage:
        """Storage whose first use is ordered after the last command on its memory."""
        if installed and hook.is_hooked():
            return hook.current().allocate(self, queue, nbytes)
        if nbytes <= _SMALLEST:
            if not nbytes:
                return Storage(queue.context, None, 0)
            size = _SMALLEST
        else:
            # 64 sizes for each power of two waste at most 1.6%.
            step = (_SMALLEST - 1) | ((1 << (nbytes.bit_length() - 7)) - 1)
            size = (nbytes + step) & ~step
            if size > self._largest:
                size = nbytes

        block = self._pop(self._idle.get(size) or [], size)
        if block is None or block[1] is not queue or block[3] or not queue._in_order:
            block = self._find(queue, size, block) or self._grow(queue, size)
        storage = Storage(queue.context, block[0], nbytes)
        storage._home, storage._last = queue, block[2]
        if queue._in_order:
            storage._only = queue
        storage._pool = self
        self._in_use += size
        if self._in_use > self._peak:
            self._peak = self._in_use
        return storage

    def _find(self, queue: "Queue", size: int, block: Block | None) -> Block | None:
        """An idle block that needs no wait on another queue's work, starting from one already popped."""
        busy, found = [], None
        while block is not None and found is None:
            buffer, home, last, others = block
            same_order = queue._in_order and home == queue
            if all(has_ended(event) for _, event in others) and (same_order or not last or has_ended(last)):
                found = buffer, queue, last if same_order else None, ()
            else:
                busy.append(block)
                block = self._pop(self._idle.get(size) or [], size)
        for block in reversed(busy):
            self._push(block, size)
        return found

    def _grow(self, queue: "Queue", size: int) -> Block:
        check_size(queue.context, size)
        try:
            block = self._with_room(_new_block, queue, size)
        except Error as error:
            if error.code not in _NO_ROOM:
                raise
            raise OutOfMemoryError(
                f"{queue.device.name} has no room for {size:,} bytes beside the {self._in_use:,} in vectors; "
                "drop some, or work in parts",
                call=error.call,
            ) from None
        self._buffers[id(block[0])] = block[0]
        return block

    def _with_room(self, allocate: Callable[..., T], *args: object) -> T:
        """Allocate, and if the device is full, give up all idle memory and try once more."""
        try:
            return allocate(*args)
        except Error as error:
            if error.code not in _NO_ROOM:
                raise
        gc.collect()  # vectors in reference cycles
        lifetime.sweep(len(lifetime.held))
        self.trim()
        return allocate(*args)

    def _forget(self, buffer: Any) -> None:
        """A buffer that was handed out will not come back."""
        self._in_use -= buffer._nbytes
        del self._buffers[id(buffer)]

    def _take_back(self, storage: Storage) -> None:
        buffer: Any = storage._memory
        size = buffer._nbytes
        if size > self._limit:
            self._forget(buffer)
            return
        self._in_use -= size
        if self._idle_bytes + size > self._limit or self._idle_blocks >= MAX_IDLE_BLOCKS:
            self._make_room(size)
        self._push((buffer, storage._home, storage._last, storage._others), size)

    def _make_room(self, size: int) -> None:
        """Drop whole sizes, those first seen longest ago first."""
        for oldest in list(self._idle):
            self._drop(oldest)
            if self._idle_bytes + size <= self._limit and self._idle_blocks < MAX_IDLE_BLOCKS:
                return


def _new_block(queue: "Queue", size: int) -> Block:
    buffer = Buffer.__new__(Buffer)._create(queue.context, lib.CL_MEM_READ_WRITE, size)
    if queue.device._is_cpu:
        return buffer, queue, huge_pages.advise(queue, buffer), ()
    # GPU drivers allocate at the first use. This is one, so that a failure comes before any data changes.
    return buffer, queue, commands.fill(queue, buffer, 0, _TOUCH.size, _TOUCH, []), ()

"""A context's cache of device memory. csrc/pool.c keeps the idle blocks, and this file makes new ones."""

import gc
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from pycompute._native import NativePool, allocate, lib, sweep
from pycompute.errors import Error, OutOfMemoryError, Status, public
from pycompute.errors.user_calls import observers
from pycompute.memory import huge_pages
from pycompute.memory.storage import Storage
from pycompute.opencl.base import hook
from pycompute.opencl.base.hook import Purpose
from pycompute.opencl.buffer import Buffer, check_size
from pycompute.opencl.enqueue import commands
from pycompute.opencl.event import Event

if TYPE_CHECKING:
    from pycompute.opencl.queue import Queue

T = TypeVar("T")

_TOUCH = np.zeros(4, np.uint8)
_NO_ROOM = (
    Status.MEM_OBJECT_ALLOCATION_FAILURE,
    Status.OUT_OF_RESOURCES,
    Status.OUT_OF_HOST_MEMORY,
    Status.INVALID_BUFFER_SIZE,
)


class Pool(NativePool):
    """Keeps the memory of dropped vectors for the next ones.

    It holds at most about three times the recent peak of use, and keeps at most a quarter of the device's
    memory idle.
    """

    def __init__(self, device_bytes: int, largest: int) -> None:
        self._limit, self._largest = device_bytes // 4, largest

    @public
    def trim(self) -> None:
        """Give all idle memory back to the driver. Does not block."""
        self._trim()

    def _allocate(self, queue: "Queue", nbytes: int, purpose: Purpose = "user") -> Storage:
        """Storage whose first use is ordered after the last command on its memory."""
        if nbytes > self._largest:
            check_size(queue.context, nbytes)
        storage: Storage = (
            hook.current().allocate(queue, nbytes, purpose) if observers else allocate(queue, nbytes)
        )
        return storage

    def _new_block(self, queue: "Queue", size: int) -> tuple[Buffer, Event | None]:
        """For csrc/pool.c: a new buffer, and the event of the command that first touched it."""
        check_size(queue.context, size)
        try:
            return hook.unhooked(lambda: self._with_room(_touched_buffer, queue, size))
        except Error as error:
            if error.code not in _NO_ROOM:
                raise
            raise OutOfMemoryError(
                f"{queue.device.name} has no room for {size:,} bytes beside the {self._in_use:,} in vectors; "
                "drop some, or work in parts",
                call=error.call,
            ) from None

    def _with_room(self, allocate: Callable[..., T], *args: object) -> T:
        """Allocate, and if the device is full, give up all idle memory and try once more."""
        try:
            return allocate(*args)
        except Error as error:
            if error.code not in _NO_ROOM:
                raise
        gc.collect()  # vectors in reference cycles
        sweep(sys.maxsize)
        self._trim()
        return allocate(*args)

    def _forget(self, storage: Storage) -> None:
        """Stop counting a block whose handle was given to the user, since it never returns to the pool."""
        self._in_use -= storage._block_bytes


def _touched_buffer(queue: "Queue", size: int) -> tuple[Buffer, Event | None]:
    buffer = Buffer.__new__(Buffer)._create(queue.context, lib.CL_MEM_READ_WRITE, size)
    if queue.device._is_cpu:
        return buffer, huge_pages.advise(queue, buffer)
    # GPU drivers allocate at a buffer's first use. This fill forces that, so a failure precedes any write.
    return buffer, commands.fill(queue, buffer, 0, _TOUCH.size, _TOUCH, [])

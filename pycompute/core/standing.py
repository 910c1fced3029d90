"""A buffer of each in-order queue, which each of the library's kernels leaves ready for the next."""

import weakref
from contextlib import suppress

import numpy as np

from pycompute._native import ffi, lib
from pycompute.core import hook
from pycompute.core.buffer import Buffer
from pycompute.core.queue import Queue
from pycompute.errors import Error

STANDING_BYTES = 1 << 19
# The front, for group/slots.cl. The histogram has the rest.
STANDING_SLOT_BYTES = 1 << 18


class Standing:
    """Zeros at first. Only its queue's kernels touch it, one at a time, so it needs no events."""

    __slots__ = ("_buffer", "_queue", "handle")

    def __init__(self, queue: Queue) -> None:
        zeros, flags = np.zeros(STANDING_BYTES, np.uint8), lib.CL_MEM_READ_WRITE | lib.CL_MEM_COPY_HOST_PTR
        self._buffer = Buffer.__new__(Buffer)._create(
            queue.context, flags, zeros.size, ffi.from_buffer(zeros)
        )
        self.handle = self._buffer._ptr
        library, key = queue._library, (Standing, id(queue))
        self._queue = weakref.ref(queue, lambda _: library.pop(key, None))


def known_standing(queue: Queue) -> Standing | None:
    standing: Standing | None = queue._library.get((Standing, id(queue)))
    return standing


def standing_of(queue: Queue) -> Standing | None:
    """None if the queue is out of order, a graph is recording, or the driver refuses."""
    if hook.installed and hook.is_recording():
        return None
    standing = known_standing(queue)
    if standing is not None or not queue._in_order:
        return standing
    with suppress(Error):
        standing = queue._library.setdefault((Standing, id(queue)), Standing(queue))
    return standing

"""A scratch buffer for each in-order queue. Kernels leave it ready for the next, so none has to clear it."""

from contextlib import suppress

import numpy as np

from pycompute._native import ffi, lib
from pycompute.errors import Error
from pycompute.opencl.base import hook
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.queue import Queue

PERSISTENT_BYTES = 1 << 19
# The first bytes hold the look-back's slots (group/slots.cl), and the rest the histogram's counters.
PERSISTENT_SLOT_BYTES = 1 << 18

_making = new_lock()


def persistent_scratch(queue: Queue) -> int:
    """The buffer's handle; or 0 if the queue is out of order, a graph is recording, or the driver refuses.

    It starts as zeros. Only its queue's kernels touch it, one at a time, so it needs no events.
    """
    if not queue._in_order or hook.is_recording():
        return 0
    with _making, suppress(Error):
        if queue._scratch is None:
            zeros = np.zeros(PERSISTENT_BYTES, np.uint8)
            flags = lib.CL_MEM_READ_WRITE | lib.CL_MEM_COPY_HOST_PTR
            queue._scratch = Buffer.__new__(Buffer)._create(
                queue.context, flags, zeros.size, ffi.from_buffer(zeros)
            )
    return 0 if queue._scratch is None else queue._scratch._ptr

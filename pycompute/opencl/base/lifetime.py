"""Keeps host memory and foreign owners alive while commands use them, and ends the process quietly."""

import atexit
import sys
import time
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from pycompute._native import keep_until as keep_until, lib, sweep as sweep

if TYPE_CHECKING:
    from pycompute.opencl.queue import Queue

IMPORTED_AT = time.time()
EXIT_SECONDS = 3.0

queues: WeakValueDictionary[int, "Queue"] = WeakValueDictionary()
# Finalisers ask `exiting is False`, since a late one finds every global of the package set to None.
exiting = False


def keep_for_good(owner: object) -> None:
    """Leak `owner`, whose memory a command may still be using. Not even the interpreter's exit frees it."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(owner))


def keep_until_idle(owner: object) -> None:
    """Hold `owner` until all commands so far, of every queue, have ended."""
    for queue in list(queues.values()):
        if queue._ptr:
            queue._hold_until_idle(owner)


@atexit.register
def _shut_down() -> None:
    """Drivers crash if they are unloaded while they compile or copy, so let what is enqueued end."""
    global exiting
    exiting = True
    if lib.pc_forked():
        return
    keep_until_idle(None)
    # The limit is for commands behind a user event that nobody will complete.
    deadline = time.monotonic() + EXIT_SECONDS
    while sweep(sys.maxsize) and time.monotonic() < deadline:
        time.sleep(0.001)
    lib.pc_close()

"""Keeps host memory and foreign owners alive while commands use them, and ends the process quietly."""

import atexit
import time
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from pycompute._native import ffi, lib

if TYPE_CHECKING:
    from pycompute.core.queue import Queue

EXIT_SECONDS = 3.0
_FEW = 16

# An event's handle, a reference to it (the user may release theirs), and the owner.
held: dict[int, tuple[int, object, object]] = {}
queues: WeakValueDictionary[int, "Queue"] = WeakValueDictionary()
# Work that needs the drivers, and is best done once all commands have ended.
last_jobs: list[Callable[[], None]] = []
# Finalisers ask `exiting is False`, since a late one finds every global of the package set to None.
exiting = False
_tickets = count()
_sweep_at = _FEW


def keep_until(event: int, owner: object) -> None:
    """Hold `owner` until the event with this handle has ended."""
    global _sweep_at
    if len(held) >= _sweep_at:
        sweep(len(held))
        _sweep_at = max(_FEW, 2 * len(held))
    handle = ffi.cast("cl_event", event)
    if not lib.clRetainEvent(handle):
        held[next(_tickets)] = event, ffi.gc(handle, lib.clReleaseEvent), owner
    elif lib.pc_wait(event):  # with no reference, this is the only way left to see the end
        keep_for_good(owner)


def keep_for_good(owner: object) -> None:
    """For memory that a command may still be using. Not even the interpreter's exit frees it."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(owner))


def sweep(patience: int = _FEW) -> None:
    """Drop the owners whose commands have ended, oldest first, until `patience` others have been passed."""
    global _sweep_at
    for ticket, entry in held.copy().items():
        if lib.pc_event_ended(entry[0]):
            held.pop(ticket, None)
        elif (patience := patience - 1) <= 0:
            break
    _sweep_at = min(_sweep_at, max(_FEW, 2 * len(held)))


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
    sweep()
    while held and time.monotonic() < deadline:
        time.sleep(0.001)
        sweep()
    if held:
        keep_for_good(list(held.values()))
    else:
        for job in last_jobs:
            job()
    lib.pc_close()

"""Blocking calls that Ctrl-C can get through.

A wait inside the driver cannot be left early, and every other way to wait is slower. So the main thread
waits in a way that it can leave, except in a tight loop of short waits, where only the speed is noticed.
"""

import threading
from itertools import count
from time import monotonic
from typing import TYPE_CHECKING, Any

from pycompute._native import lib
from pycompute.core import lifetime
from pycompute.core.calls import failure
from pycompute.core.context import shared_by_handle

if TYPE_CHECKING:
    from pycompute.core.event import Event
    from pycompute.core.queue import Queue

# A tight loop is this many waits in a row, each short, with no pause between them.
LOOP_WAITS = 3
SHORT_SECONDS = 0.05
PAUSE_SECONDS = 1.0
_SIGNAL_CHECK_MILLISECONDS = 20

open_user_events: set[int] = set()
_tokens = count(1)
_short_waits = 0
_last_end = 0.0


def expect_long_wait() -> None:
    """Something new has come up, so past waits say nothing about the next."""
    global _short_waits
    _short_waits = 0


def block(awaited: "Event | Queue", name: str, function: Any, *args: object) -> None:
    """Call a C function that blocks until `awaited` is done, and raise for its code."""
    global _short_waits, _last_end
    start = monotonic()
    if start - _last_end > PAUSE_SECONDS:
        _short_waits = 0
    if (
        _short_waits < LOOP_WAITS or open_user_events
    ) and threading.current_thread() is threading.main_thread():
        _sleep_until(awaited._end())
    code = function(*args)
    _last_end = monotonic()
    _short_waits = _short_waits + 1 if _last_end - start < SHORT_SECONDS else 0
    if lifetime.held:
        lifetime.sweep()
    if code:
        raise failure(code, name)


def _sleep_until(event: "Event") -> None:
    """Python handles signals between these C calls."""
    handle, status = event.int_ptr, lib.pc_event_status
    lib.pc_flush_event(handle)
    shared = shared_by_handle.get(lib.pc_event_context(handle))
    if shared is not None and not any(device._is_cpu for device in shared.devices):
        # A GPU's callbacks come late, and spinning takes no core from it.
        deadline = monotonic() + SHORT_SECONDS
        while status(event._ptr) > 0 and monotonic() < deadline:
            pass
    token = next(_tokens)
    if status(event._ptr) <= 0 or lib.pc_watch(event._ptr, lib.PC_FOR_MAIN_THREAD, token):
        return
    while lib.pc_next_ended(lib.PC_FOR_MAIN_THREAD, _SIGNAL_CHECK_MILLISECONDS) != token:
        if status(event._ptr) <= 0:  # PoCL calls nothing back for a failed command
            return

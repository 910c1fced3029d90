"""Blocking calls that Ctrl-C can get through.

A wait inside the driver cannot be left early. Some thread must still wait there, because Intel's CPU driver
gives that thread a share of the kernel. So the main thread hands its waits to a helper thread. That takes
tens of microseconds, which is noticed only in a tight loop of short waits, and there csrc/waits.c leaves
it out.
"""

import _thread
from typing import TYPE_CHECKING, Any

from pycompute._native import block as block, expect_long_wait as expect_long_wait, lib, register
from pycompute.opencl.base import lifetime
from pycompute.opencl.base.calls import failure

if TYPE_CHECKING:
    from pycompute.opencl.event import Event
    from pycompute.opencl.queue import Queue

_SIGNAL_CHECK_SECONDS = 0.1

# While this has a member, launches release the GIL: a full queue may be waiting for another thread.
open_user_events: set[int] = set()
_UNSEEN = frozenset({0})


class _Deputy:
    """A thread that waits for one event at a time. The two locks are used as signals."""

    def __init__(self) -> None:
        self._asked, self._answered = _thread.allocate_lock(), _thread.allocate_lock()
        self._asked.acquire()
        self._answered.acquire()
        self._event: Event | None = None
        self._abandoned = False
        _thread.start_new_thread(self._serve, ())

    def _serve(self) -> None:
        while not self._abandoned:
            self._asked.acquire()
            event, self._event = self._event, None
            lib.pc_wait(event._ptr if event else 0)
            del event
            self._answered.release()

    def wait(self, event: "Event") -> None:
        self._event = event._clone()  # the user may release theirs after an interrupt
        try:
            self._asked.release()
            # On Windows a wait for a lock is not interrupted either.
            while not self._answered.acquire(timeout=_SIGNAL_CHECK_SECONDS):
                pass
        except BaseException:
            self._abandoned = True
            raise


_idle_deputies: list[_Deputy] = []


def forget_user_event(key: int, lifetime: Any = lifetime) -> None:
    """A user event that is dropped unfinished may stall its queue for ever, so keep waits interruptible."""
    if lifetime.exiting is False and key in open_user_events:
        open_user_events.discard(key)
        expect_long_wait()


def expect_unseen_user_events() -> None:
    """A handle is shared with other code, whose user events may stall a queue without our knowing."""
    open_user_events.update(_UNSEEN)


def _raise_for_wait(awaited: "Event | Queue", code: int, name: str) -> None:
    raise failure(code, name) if awaited._ptr else awaited._released()


def _wait_interruptibly(awaited: "Event | Queue") -> None:
    import threading

    main = threading.main_thread()
    # Only the main thread handles signals, and no thread can start while Python exits.
    if _thread.get_ident() != main.ident or not main.is_alive():
        return
    event = awaited._end()
    if lib.pc_event_status(event._ptr) > 0:
        deputy = _idle_deputies.pop() if _idle_deputies else _Deputy()
        deputy.wait(event)
        _idle_deputies.append(deputy)


register(
    open_user_events=open_user_events, wait_interruptibly=_wait_interruptibly, raise_for_wait=_raise_for_wait
)

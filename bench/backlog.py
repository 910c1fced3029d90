"""Calls that are kept pending, on a queue that is held behind a user event."""

import ctypes
from collections.abc import Callable

import pycompute as pc

HOLD_SECONDS = 2


class Backlog:
    """Keeps from `depth` to twice as many calls pending while a round of more calls is timed.

    A driver may block the enqueuing thread when its queue is full. So `timer`, the plain C library, ends
    a hold that lasts too long, and the next hold has a smaller depth.
    """

    def __init__(self, queue: pc.Queue, depth: int = 0, timer: ctypes.CDLL | None = None) -> None:
        self.queue, self.depth, self.timer = queue, depth, timer
        self._gate: pc.UserEvent | None = None
        self._pending = 0

    def __enter__(self) -> "Backlog":
        return self

    def __exit__(self, *_: object) -> None:
        self.drain()

    def make_ready(self, enqueue: Callable[[], None], calls: int) -> None:
        """Prepare for a round of so many calls. `enqueue` makes the same number."""
        while True:
            if self._gate is not None and self._gate.done:
                self.depth = min(self._pending, self.depth) // 3 // calls * calls
                self.drain()
                if not self.depth:
                    raise TimeoutError("the calls block on a held queue")
            elif self._gate is None or self._pending + calls > max(2 * self.depth, calls):
                self._hold_anew()
            elif self._pending < self.depth:
                enqueue()
                self._pending += calls
            else:
                self._pending += calls
                return

    def _hold_anew(self) -> None:
        self.drain()
        self._gate = pc.UserEvent(self.queue.context)
        if self.timer:
            assert self.timer.start_timer(ctypes.c_void_p(self._gate.int_ptr), HOLD_SECONDS) == 0
        self.queue.barrier(wait_for=[self._gate])

    def drain(self) -> None:
        if self._gate is not None:
            if self.timer:
                assert self.timer.stop_timer() == 0
            if not self._gate.done:
                self._gate.complete()
        self._gate, self._pending = None, 0
        self.queue.finish()

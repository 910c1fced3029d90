"""The future of a submitted algorithm."""

from __future__ import annotations

import concurrent.futures
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from pycompute._native import lib
from pycompute.errors import Error, public
from pycompute.memory import hazards
from pycompute.opencl import Event, Queue
from pycompute.opencl.base import callbacks
from pycompute.runtime.call_context import CallContext, DeferredResult

_Base = concurrent.futures.Future


class Future(concurrent.futures.Future[Any]):
    """A `concurrent.futures.Future` that can also be awaited, and passed in `wait_for=`.

    It runs from the start, so it cannot be cancelled.
    """

    def __init__(self) -> None:
        super().__init__()
        self._events: list[Event] = []
        self._refusal: Exception | None = None
        self._hazard: hazards.Hazard | None = None
        # The result that is still to be read. `list.pop` is atomic, so only one thread takes it.
        self._unread: list[tuple[Any, Queue | None]] = []
        self.set_running_or_notify_cancel()

    @public
    def result(self, timeout: float | None = None) -> Any:
        """What the algorithm returns. Blocks, and reports the algorithm's error by the error policy."""
        self._help(timeout)
        return super().result(timeout)

    @public
    def exception(self, timeout: float | None = None) -> BaseException | None:
        """The algorithm's error, or None. Blocks."""
        self._help(timeout)
        return super().exception(timeout)

    @public
    def add_done_callback(self, fn: Callable[[Any], object]) -> None:
        """Call `fn(future)` once it has ended. `fn` may block, also on other futures."""
        super().add_done_callback(callbacks.deferred(fn))

    cancel = public(_Base.cancel)
    cancelled = public(_Base.cancelled)
    done = public(_Base.done)
    running = public(_Base.running)
    set_exception = public(_Base.set_exception)
    set_result = public(_Base.set_result)
    set_running_or_notify_cancel = public(_Base.set_running_or_notify_cancel)

    def __await__(self) -> Generator[Any, None, Any]:
        yield from callbacks.woken_by(super().add_done_callback).__await__()
        return self.result()

    def __iter__(self) -> Iterator[Event]:
        """The events behind it, for `wait_for=`. What waits for a call that was never enqueued fails too."""
        if self._refusal is not None:
            raise self._refusal
        return iter(self._events)

    def _fail(self, error: Exception) -> None:
        self._refusal = error
        self.set_exception(error)

    def _follow(self, outcome: Any, context: CallContext, waits: list[Event]) -> None:
        queue = context.queue
        if queue is not None:
            self._events = [context.last._clone() if context.last else queue._marker(waits)]
            self._hazard = getattr(context.last, "_hazard", None)
            self._events[0]._cause = self._hazard
            self._events += [event._clone() for event in self._hazard.events] if self._hazard else []
        else:
            self._events = [event._clone() for event in waits]
        self._unread.append((outcome, queue))
        self._settle_if_ended()
        try:
            for event in self._events if self._unread else ():
                callbacks.notice(event, self._settle_if_ended)
        except Exception:
            # The caller will fail the future, unless another thread is already settling it.
            with suppress(IndexError):
                self._unread.pop()
                raise

    def _help(self, timeout: float | None) -> None:
        """Wait and read the result on this thread, which is quicker than the event watcher's thread."""
        if timeout is None and self._unread:
            for event in self._events:
                with suppress(Error):  # `_settle_if_ended` stores the error in the future
                    event.wait()
        self._settle_if_ended()

    def _settle_if_ended(self, _: Event | None = None) -> None:
        if not (self._unread and all(map(_has_ended, self._events))):
            return
        try:
            outcome, queue = self._unread.pop()
        except IndexError:
            return
        try:
            for event in self._events:
                event.wait()
            if self._hazard is not None:
                self._hazard.settle()
                self._hazard.raise_error()
            value = outcome if queue is None else _resolved(outcome, queue)
        except BaseException as error:
            self.set_exception(error)
            if not isinstance(error, Exception):
                raise
        else:
            self.set_result(value)


def _has_ended(event: Event) -> bool:
    """Also true if the driver cannot tell, so that the future gets an answer from a wait."""
    return bool(lib.pc_event_status(event._ptr) <= 0)


def _resolved(outcome: Any, queue: Queue) -> Any:
    if isinstance(outcome, DeferredResult):
        region = outcome.vector._regions[0]
        array = np.empty(region.length, outcome.vector.dtype)
        region.storage.download(_reading_queue(queue), array, region.offset, [])
        return _resolved(outcome.finish(array), queue)
    if type(outcome) is tuple and len(outcome) == 2:
        return tuple(_resolved(part, queue) for part in outcome)
    return outcome


def _reading_queue(queue: Queue) -> Queue:
    """On the user's queue a read would wait for later commands, which may be waiting for this future."""
    state = queue._state
    if state.reading_queue is None:
        state.reading_queue = Queue(queue.context, queue.device)
    return state.reading_queue

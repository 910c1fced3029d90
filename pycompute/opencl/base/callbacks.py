"""Runs Python code when events end, on two threads of our own.

The watcher runs the library's code, which waits for no other event. The runner runs the user's, which may
wait for anything, a future that the watcher must settle included.
"""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import count
from queue import SimpleQueue
from typing import Any

from pycompute._native import lib
from pycompute.errors import Failure, InvalidTypeError
from pycompute.opencl.base import lifetime
from pycompute.opencl.base.calls import failure
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.event import Event

Callback = Callable[[Any], object]

_POLL_MILLISECONDS = 100

_watched: dict[int, tuple[Callback, Event]] = {}
_due: SimpleQueue[tuple[Callback, object]] = SimpleQueue()
_tokens = count(1)
_lock = new_lock()
_watcher: threading.Thread | None = None


def watch(event: Event, callback: Callback) -> None:
    """Have the runner call the user's `callback(event)` when the event ends."""
    notice(event, deferred(callback))


def deferred(callback: Callback) -> Callback:
    """A function that calls the user's `callback` on the right thread. A bad callback is refused at once."""
    if isinstance(callback, Failure):
        raise callback.error
    if not callable(callback):
        raise InvalidTypeError(f"the callback must be callable, not {type(callback).__name__}")
    return partial(call_back, callback)


def notice(event: Event, action: Callback) -> None:
    """Have the watcher call the library's `action(event)` when the event ends."""
    global _watcher
    own, token = event._clone(), next(_tokens)
    with _lock:
        if code := lib.pc_watch(own._ptr, token):
            raise failure(code, "clSetEventCallback")
        _watched[token] = action, own
        _start_runner()
        _watcher = _watcher or _started(_watch_events, "pycompute events")
    lib.pc_flush_event(own._ptr)


def call_back(callback: Callback, argument: object) -> None:
    """Call the user's code now or, from the watcher, as soon as the runner is free."""
    if threading.current_thread() is _watcher:
        _due.put((callback, argument))
    else:
        callback(argument)


def _started(serve: Callable[[], None], name: str) -> threading.Thread:
    thread = threading.Thread(target=serve, name=name, daemon=True)
    thread.start()
    return thread


@cache
def _start_runner() -> None:
    _started(_run_callbacks, "pycompute callbacks")


def _run_callbacks() -> None:
    while True:
        _run(*_due.get())


def _watch_events() -> None:
    global _watcher
    polled = time.monotonic()
    while not lifetime.exiting:
        token = lib.pc_next_ended(_POLL_MILLISECONDS)
        with _lock:
            if not token and not _watched:
                _watcher = None
                return
            ended = [token]
            # PoCL calls nothing back for a failed command, so all events are polled, even while others end.
            if not token or time.monotonic() - polled > _POLL_MILLISECONDS / 1000:
                ended += [t for t in _watched if lib.pc_event_ended(_watched[t][1]._ptr)]
                polled = time.monotonic()
        for token in ended:
            _finish(token)


def _finish(token: int) -> None:
    if token in _watched:
        action, event = _watched.pop(token)
        lib.pc_wait(event._ptr)  # a driver may call back just before the status shows it
        lifetime.sweep(None)
        _run(action, event)


def _run(callback: Callback, argument: object) -> None:
    try:
        if not lifetime.exiting:
            callback(argument)
    except BaseException:
        threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), threading.current_thread())))


def woken_by(subscribe: Callable[[Callback], None]) -> Any:
    """A future of the running loop, which gets its result when any thread calls what `subscribe` is given."""
    import asyncio

    loop = asyncio.get_running_loop()
    future = loop.create_future()

    def resolve() -> None:
        if not future.done():
            future.set_result(None)

    def wake(source: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(resolve)

    subscribe(wake)
    return future

"""Runs Python code when events end, on one thread of our own."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from pycompute._native import lib
from pycompute.core import lifetime
from pycompute.core.calls import failure
from pycompute.core.event import Event
from pycompute.errors import InvalidTypeError

_POLL_MILLISECONDS = 100

_watched: dict[int, tuple[Event, Callable[[Event], object]]] = {}
_tokens = count(1)
_lock = threading.RLock()
_running = False


def watch(event: Event, callback: Callable[[Event], object]) -> None:
    global _running
    if not callable(callback):
        raise InvalidTypeError(f"the callback must be callable, not {type(callback).__name__}")
    own, token = event._clone(), next(_tokens)
    with _lock:
        if code := lib.pc_watch(own._ptr, token):
            raise failure(code, "clSetEventCallback")
        _watched[token] = own, callback
        if not _running:
            threading.Thread(target=_serve, name="pycompute callbacks", daemon=True).start()
            _running = True
    lib.pc_flush_event(own._ptr)


def _serve() -> None:
    global _running
    while not lifetime.exiting:
        token = lib.pc_next_ended(_POLL_MILLISECONDS)
        with _lock:
            if not token and not _watched:
                _running = False
                return
            # PoCL calls nothing back for a failed command, so in a quiet moment all are looked at.
            due = [token] if token else [t for t in _watched if lib.pc_event_status(_watched[t][0]._ptr) < 0]
        for token in due:
            _run(token)


def _run(token: int) -> None:
    if token not in _watched or lifetime.exiting:
        return
    event, callback = _watched.pop(token)
    lib.pc_wait(event._ptr)  # a driver may call back just before the status shows it
    lifetime.sweep()
    try:
        callback(event)
    except BaseException:
        threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), threading.current_thread())))


def ended(event: Event) -> Any:
    """A future of the running loop, which gets its result when the event ends."""
    import asyncio

    loop = asyncio.get_running_loop()
    future = loop.create_future()

    def resolve() -> None:
        if not future.done():
            future.set_result(None)

    def notify(event: Event) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(resolve)

    watch(event, notify)
    return future

"""Lazy expressions, listed by the memory that they read.

Whatever writes to that memory computes them first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakSet, ref

from pycompute.opencl.base.locks import new_lock

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage

# Held from the look at an expression's inputs until its kernel is enqueued, or a new expression waits on
# them, so that another thread's write cannot come between.
lock = new_lock()
_awaited: WeakSet[Storage] = WeakSet()


def first_waiting(storage: Storage) -> set[ref[Any]]:
    """A new `storage.waiting`. Its members have `evaluate()`, and are dropped from it when they die."""
    waiting: set[ref[Any]] = set()
    storage.waiting = waiting
    _awaited.add(storage)
    return waiting


def evaluate_waiting(storage: Storage) -> None:
    with lock:
        for link in list(storage.waiting or ()):
            if (expression := link()) is not None:
                expression.evaluate()
            storage.waiting.discard(link)


def evaluate_all(recording: object = None) -> None:
    """Compute every lazy expression; or with a `recording`, those that were made during it."""
    with lock:
        links = [link for storage in list(_awaited) for link in list(storage.waiting or ())]
        for expression in [link() for link in links]:
            if expression is not None and (recording is None or expression.recording is recording):
                expression.evaluate()

"""Carries the failure of a command to every read of what was computed from its output.

A driver may run the commands after a failed one, on memory that nothing has written. So a storage keeps the
hazard of the calls behind its contents until they are known to have ended well, and a read checks it.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pycompute._native import lib, register
from pycompute.opencl.base.calls import failure
from pycompute.opencl.enqueue.plan import NEW, OVERWRITES, READS, WRITES

if TYPE_CHECKING:
    from pycompute.errors import Error
    from pycompute.memory.storage import Storage
    from pycompute.opencl.event import Event
    from pycompute.opencl.queue import Queue


class Hazard:
    """What may spoil one call's results: its own commands, or those of its `causes`."""

    __slots__ = ("causes", "error", "events", "is_settled")

    def __init__(self, events: list[Event], causes: list[Hazard]) -> None:
        self.events, self.causes = events, causes
        self.error: Error | None = None
        self.is_settled = False

    def settle(self) -> None:
        """Find `error`, once the call has ended. A chain of calls may be too long for recursion."""
        stack = [self]
        while stack:
            hazard = stack[-1]
            open_causes = [cause for cause in hazard.causes if not cause.is_settled]
            stack += open_causes
            if not open_causes:
                stack.pop()._settle_own()

    def _settle_own(self) -> None:
        causes, events = self.causes, self.events
        if self.is_settled:
            return
        errors = [cause.error for cause in causes if cause.error is not None]
        errors += [failure(code, "clWaitForEvents") for event in events if (code := lib.pc_wait(event._ptr))]
        self.error, self.is_settled = next(iter(errors), None), True
        self.causes, self.events = [], []

    def settle_if_ended(self) -> bool:
        events = self.events
        if not self.is_settled and all(lib.pc_event_ended(event._ptr) for event in events):
            self.settle()
        return self.is_settled

    @property
    def is_harmless(self) -> bool:
        return self.settle_if_ended() and self.error is None


def pass_on(
    queue: Queue,
    event: Event,
    storages: Sequence[Storage],
    uses: Sequence[int],
    waits: list[Event] | None,
    fault: Any = None,
) -> None:
    """Note a call that ends with `event`, which nobody else may release. `waits` are the user's."""
    for storage in storages:
        if storage.hazard is not None and storage.hazard.is_harmless:
            storage.hazard = None
    causes = [s.hazard for s, use in zip(storages, uses, strict=True) if use & READS and s.hazard is not None]
    # A driver need not fail a command for an event that had failed before.
    doubtful = [wait for wait in waits or () if lib.pc_event_status(wait._ptr)]
    failed = [wait._clone() for wait in doubtful if lib.pc_event_status(wait._ptr) < 0]
    hazard = _new(queue, [event, *failed], causes) if doubtful else _joined(queue, event, causes)
    for storage, use in zip(storages, uses, strict=True):
        if use & OVERWRITES and (use & NEW or not use & READS):
            storage.hazard, storage.reports_once = hazard, False
        elif use & WRITES and hazard is not None:
            old = storage.hazard
            storage.reports_once = old is None or storage.reports_once
            storage.hazard = hazard if old is None or use & READS else _joined(queue, event, [old, hazard])


def _joined(queue: Queue, event: Event, causes: list[Hazard]) -> Hazard | None:
    distinct = list(dict.fromkeys(causes))
    return _new(queue, [event], distinct) if len(distinct) > 1 else next(iter(distinct), None)


def _new(queue: Queue, events: list[Event], causes: list[Hazard]) -> Hazard:
    """Settling a queue's older hazards keeps the chain behind a new one as short as the pending work."""
    pending = queue._hazards
    try:
        while pending[0].settle_if_ended():
            pending.popleft()
    except IndexError:
        pass
    pending.append(hazard := Hazard(events, causes))
    return hazard


def report(storage: Storage) -> None:
    """Raise what has spoilt a storage that was just read. Memory changed in place reports it once."""
    hazard: Hazard | None = storage.hazard
    if hazard is None:
        return
    hazard.settle()
    if hazard.error is None or storage.reports_once:
        storage.hazard = None
    if hazard.error is not None:
        if storage.reports_once and storage.written is not None and lib.pc_wait(storage.written._ptr):
            storage.written = None  # a read would report the failed command again
        raise copy.copy(hazard.error)  # each raise gets a traceback of its own


register(pass_on_hazards=pass_on)

"""Carries a command's failure, or a work-item's fault, to every read of what was computed from its output.

A driver may run the commands after a failed one, on memory that nothing has written. So a storage keeps the
hazard of the calls behind its contents until they are known to have ended well, and a read checks it.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pycompute._native import lib, register
from pycompute.memory.faults import FaultReading, FaultWord
from pycompute.opencl.base.calls import failure
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.enqueue.plan import NEW, OVERWRITES, READS, WRITES

if TYPE_CHECKING:
    from pycompute.errors import Error
    from pycompute.memory.storage import Storage
    from pycompute.opencl.event import Event
    from pycompute.opencl.queue import Queue

_MOST_FAULTS_KEPT = 16
_settling = new_lock()


class Hazard:
    """What may spoil one call's results: its own commands, or those of its `causes`."""

    __slots__ = ("causes", "error", "events", "fault", "is_settled", "last", "origin")

    def __init__(self, events: list[Event], causes: list[Hazard], fault: FaultReading | None = None) -> None:
        self.events, self.causes, self.fault = events, causes, fault
        self.last = events[0]._ptr
        self.origin: FaultReading | None = None  # the fault behind `error`, if that is one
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
        failures = [failure(code, "clWaitForEvents") for event in events if (code := lib.pc_wait(event._ptr))]
        with _settling:
            if self.is_settled:
                return
            own = None if failures or self.fault is None else self.fault.settle()
            spoilt = next((cause for cause in causes if cause.error is not None), None)
            if spoilt is not None:
                self.error, self.origin = spoilt.error, spoilt.origin
            elif failures or own:
                self.error, self.origin = own or failures[0], self.fault if own else None
            self.is_settled, self.causes, self.events = True, [], []

    def raise_error(self) -> None:
        if self.origin is not None:
            self.origin.is_seen = True
        if self.error is not None:
            raise copy.copy(self.error)  # each raise gets a traceback of its own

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
    fault: FaultWord | None = None,
) -> None:
    """Note a call that ends with `event`, which nobody else may release. `waits` are the user's."""
    for storage in storages:
        if storage.hazard is not None and storage.hazard.is_harmless:
            storage.hazard = None
    causes = [s.hazard for s, use in zip(storages, uses, strict=True) if use & READS and s.hazard is not None]
    # A driver need not fail a command for an event that had failed before.
    doubtful = [wait for wait in waits or () if lib.pc_event_status(wait._ptr)]
    failed = [wait._clone() for wait in doubtful if lib.pc_event_status(wait._ptr) < 0]
    if fault is not None:
        reading = FaultReading(queue, fault, event)
        hazard: Hazard | None = _new(queue, [event, reading.event, *failed], causes, reading)
    else:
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


def _new(
    queue: Queue, events: list[Event], causes: list[Hazard], fault: FaultReading | None = None
) -> Hazard:
    """Settling a queue's older hazards keeps the chain behind a new one as short as the pending work."""
    _retire(queue)
    queue._hazards.append(hazard := Hazard(events, causes, fault))
    return hazard


def _retire(queue: Queue) -> None:
    """Drop a queue's hazards that have ended, but note their faults.

    Those of others are reported in their place.
    """
    pending, faults = queue._hazards, queue._faults
    with suppress(IndexError):
        while pending[0].settle_if_ended():
            hazard = pending.popleft()
            if not hazard.is_settled:  # another thread took the first
                pending.appendleft(hazard)
            elif hazard.fault is not None and hazard.origin is hazard.fault:
                faults[:] = [each for each in faults if not each.is_seen]
                faults += [hazard.fault] * (len(faults) < _MOST_FAULTS_KEPT)


def of_call(queue: Queue, last: Event) -> Hazard | None:
    """The hazard of the call that has just ended with this event, if that call has one."""
    return next((each for each in reversed(queue._hazards.copy()) if each.last == last._ptr), None)


def report_unseen(queue: Queue) -> None:
    """Raise the first of a finished queue's faults that nobody has been told of. It names the others."""
    _retire(queue)
    unseen = [each for each in queue._faults if not each.is_seen]
    queue._faults.clear()
    for each in unseen:
        each.is_seen = True
    if unseen:
        error: Any = copy.copy(unseen[0].error)
        others = dict.fromkeys(str(each.error) for each in unseen[1:] if str(each.error) != str(error))
        error.args = ("; later, ".join([str(error), *others]),)
        raise error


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
        hazard.raise_error()


register(pass_on_hazards=pass_on)

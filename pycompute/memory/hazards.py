"""Carries a command's failure, or a work-item's fault, to every read of what was computed from its output.

A driver may run the commands after a failed one, on memory that nothing has written. So a storage keeps the
hazard of the calls behind its contents until they are known to have ended well, and a read checks it.
csrc/hazards.c makes the hazards and passes them on.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

from pycompute._native import close_hazard, lib, pass_on_hazards, register, retire_hazards
from pycompute.opencl.base.calls import failure
from pycompute.opencl.base.hook import is_recording
from pycompute.opencl.base.locks import new_lock

if TYPE_CHECKING:
    from pycompute.errors import Error
    from pycompute.memory.faults import FaultWord, Sites
    from pycompute.memory.storage import Storage
    from pycompute.opencl.event import Event
    from pycompute.opencl.queue import Queue

_settling = new_lock()
# The algorithm that is running, if it is more than one plan. Its faults take this name, as plans are shared.
outermost_algorithm: ContextVar[str | None] = ContextVar("pycompute.algorithm", default=None)


class Unseen:
    """Counts a queue's faults with one message that nobody has been told of."""

    __slots__ = ("count", "error")

    def __init__(self, error: Error) -> None:
        self.error, self.count = error, 0


class Hazard:
    """What may spoil one call's results: its own commands, or those of its `causes`."""

    __slots__ = (
        "call",
        "causes",
        "error",
        "events",
        "is_settled",
        "origin",
        "sites",
        "spare_words",
        "unseen",
        "word",
    )

    call: str | None  # the algorithm that this call was a step of
    causes: Sequence[Hazard]
    error: Error | None
    events: Sequence[Event]
    is_settled: bool
    origin: list[Unseen]  # counts the error until it is seen; dependent hazards share it
    sites: Sites
    spare_words: list[FaultWord] | None
    unseen: dict[str, Unseen]  # the queue's
    word: FaultWord | None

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
        causes, word = self.causes, self.word
        codes = [code for event in self.events if (code := lib.pc_wait(event._ptr))]
        with _settling:
            # C may settle a harmless hazard and reuse its word at any time, so the number is read first.
            number = int(word.copy[0]) if word else 0
            spoilt = next((cause for cause in causes if cause.error is not None), None)
            if self.is_settled:
                return
            if spoilt is not None:  # its own fault may only follow from that one
                self.origin, self.error = spoilt.origin, spoilt.error
            elif codes:
                self.origin, self.error = [], failure(codes[0], "clWaitForEvents")
            elif number:
                self._note_fault(number)
            close_hazard(self, not (codes or number))

    def _note_fault(self, number: int) -> None:
        step, site = self.sites[number - 1]
        call = self.call or step
        error = site.kind(f"{call}: {site.message}", call=call)
        unseen = self.unseen.setdefault(str(error), Unseen(error))
        unseen.count += 1
        self.origin, self.error = [unseen], error

    def raise_error(self) -> None:
        if self.error is None:
            return
        with _settling:
            while self.origin:
                self.origin.pop().count -= 1
        raise copy.copy(self.error)  # each raise gets a traceback of its own

    def fail(self, code: int, function: str) -> NoReturn:
        raise failure(code, function)


def pass_on(
    queue: Queue,
    event: Event,
    uses: dict[Storage, int],
    waits: list[Event] | None,
    word: FaultWord | None = None,
    sites: Sites | None = None,
) -> None:
    """Note a call that ends with `event`. `waits` are the user's. A recorded one changes nothing."""
    if not is_recording():
        pass_on_hazards(queue, event, list(uses), bytes(uses.values()), waits or [], word, sites)


def report_unseen(queue: Queue) -> None:
    """Raise the first of a finished queue's faults that nobody has been told of. It names the others."""
    retire_hazards(queue._hazards)
    if not queue._unseen_faults:
        return
    with _settling:
        errors = [each.error for each in queue._unseen_faults.values() if each.count]
        queue._unseen_faults.clear()
    if errors:
        error: Any = copy.copy(errors[0])
        error.args = ("; later, ".join(map(str, errors)),)
        raise error


def report(storage: Storage) -> None:
    """Raise what has spoilt a storage that was just read. Memory changed in place reports it once."""
    hazard: Hazard | None = storage.hazard
    if hazard is None:
        return
    hazard.settle()
    if storage.hazard is hazard and (hazard.error is None or storage.reports_once):
        storage.hazard = None
    if hazard.error is not None:
        if storage.reports_once and storage.written is not None and lib.pc_wait(storage.written._ptr):
            storage.written = None  # a read would report the failed command again
        hazard.raise_error()


register(hazard_type=Hazard, outermost_algorithm=outermost_algorithm.get)

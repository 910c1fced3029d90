"""What the profiler found: a table of calls, and a trace of commands."""

from __future__ import annotations

import os
from collections import deque
from time import perf_counter_ns
from typing import Any, NamedTuple, Self

from pycompute._native import lib
from pycompute.errors import InvalidValueError, Status, public
from pycompute.execution.profiling.profiler import PROFILER, Tally
from pycompute.memory.storage import has_ended
from pycompute.opencl import Event, Queue
from pycompute.opencl.base import waiting
from pycompute.opencl.base.locks import new_lock

MAX_TRACED = 1_000_000
_FEW_PENDING = 256
_HEADINGS = ("call", "count", "commands", "device ms", "bytes", "GB/s", "builds", "build ms")


class Row:
    """The totals of the calls of one name. `seconds` is device time.

    A call is charged for all that it does. `commands` counts launches, transfers, fills and maps. `nbytes` is
    the size of the call's inputs and results, and not its memory traffic. `builds` leaves out cache hits.
    """

    __slots__ = ("build_seconds", "builds", "calls", "commands", "name", "nbytes", "seconds")

    def __init__(self, name: str) -> None:
        self.name = name
        self.calls = self.commands = self.nbytes = self.builds = 0
        self.seconds = self.build_seconds = 0.0

    def __repr__(self) -> str:
        return f"<{self.calls} calls of {self.name!r}: {self.seconds:.6f} s>"


class _Track:
    """A line of the trace. `shift` takes its device's clock to the host's."""

    def __init__(self, number: int, name: str) -> None:
        self.number, self.name = number, name
        self.shift: int | None = None


class _Pending(NamedTuple):
    row: Row
    name: str
    track: _Track
    enqueued: int
    event: Event


class _TraceEvent(NamedTuple):
    call: str
    name: str
    track: int
    start: int
    end: int


class Profile:
    """The commands of a `with profile()` block. Reading it blocks until they have ended."""

    def __init__(self) -> None:
        self._lock = new_lock()
        self._start: int | None = None
        self._rows: dict[str, Row] = {}
        self._tracks: dict[tuple[int, int], _Track] = {}
        self._pending: deque[_Pending] = deque()
        self._spans: list[_TraceEvent] = []

    def __enter__(self) -> Self:
        if self._start is not None:
            raise InvalidValueError("a profile is taken once: call profile() again", Status.INVALID_OPERATION)
        self._start = perf_counter_ns()
        PROFILER.open(self)
        return self

    def __exit__(self, *exception: object) -> None:
        PROFILER.close(self)

    @property
    def rows(self) -> list[Row]:
        """The table's rows, the most device time first. Blocks."""
        self._settle()
        return sorted(self._rows.values(), key=lambda row: -row.seconds)

    @public
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Chrome trace, which Perfetto opens, of the first million commands and builds. Blocks."""
        import json

        self._settle()
        events: list[dict[str, Any]] = [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": track.number, "args": {"name": track.name}}
            for track in list(self._tracks.values())
        ]
        for call, name, track, start, end in self._spans:
            label = call if name == call else f"{call}: {name}"
            times = {"ts": (start - (self._start or 0)) / 1000, "dur": (end - start) / 1000}
            events.append({"ph": "X", "name": label, "cat": call, "pid": 1, "tid": track, **times})
        with open(os.fspath(path), "w", encoding="utf-8") as file:
            json.dump({"traceEvents": events}, file)

    def __str__(self) -> str:
        rows, total = self.rows, Row("total")
        for field in Row.__slots__:
            if field != "name":
                setattr(total, field, sum(getattr(row, field) for row in rows))
        lines = [_HEADINGS, *map(_cells, [*rows, total])]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines
        )

    def __repr__(self) -> str:
        return f"<pycompute profile of {sum(row.commands for row in list(self._rows.values()))} commands>"

    def _add_command(
        self, tally: Tally, nbytes: int, name: str, queue: Queue, now: int, event: Event
    ) -> None:
        with self._lock:
            row = self._row(tally)
            row.commands += 1
            row.nbytes += nbytes
            key = queue._ptr, queue.device._ptr
            track = self._tracks.get(key) or self._new_track(key, f"queue on {queue.device.name}")
            self._pending.append(_Pending(row, name, track, now, event))
            while len(self._pending) > _FEW_PENDING and has_ended(self._pending[0].event):
                self._measure(self._pending.popleft())

    def _add_build(self, tally: Tally, thread: int, start: int, end: int) -> None:
        with self._lock:
            row = self._row(tally)
            row.builds += 1
            row.build_seconds += (end - start) * 1e-9
            track = self._tracks.get((thread, 0)) or self._new_track((thread, 0), "builds")
            self._trace(_TraceEvent(row.name, "build", track.number, start, end))

    def _row(self, tally: Tally) -> Row:
        row = self._rows.setdefault(tally.name, Row(tally.name))
        if self not in tally.seen_by:
            tally.seen_by.append(self)
            row.calls += 1
        return row

    def _new_track(self, key: tuple[int, int], name: str) -> _Track:
        return self._tracks.setdefault(key, _Track(len(self._tracks) + 1, name))

    def _settle(self) -> None:
        with self._lock:
            events = [command.event for command in self._pending]
        for event in events:  # unlocked, since these may be waiting for another thread's command
            if not has_ended(event):
                waiting.block(event, "clWaitForEvents", _wait_for_any_end)
        with self._lock:
            while self._pending and has_ended(self._pending[0].event):
                self._measure(self._pending.popleft())

    def _measure(self, command: _Pending) -> None:
        row, name, track, enqueued, event = command
        if lib.pc_event_status(event._ptr) < 0:  # a failed command has no times
            return
        start, end = event.start, event.end
        if track.shift is None:
            track.shift = enqueued - event.queued
        row.seconds += (end - start) * 1e-9
        self._trace(_TraceEvent(row.name, name, track.number, start + track.shift, end + track.shift))

    def _trace(self, span: _TraceEvent) -> None:
        if len(self._spans) < MAX_TRACED:
            self._spans.append(span)


def _wait_for_any_end(event: int) -> int:
    lib.pc_wait(event)
    return 0


def _cells(row: Row) -> tuple[str, ...]:
    rate = f"{row.nbytes / row.seconds / 1e9:.2f}" if row.nbytes and row.seconds else "-"
    times = f"{row.seconds * 1e3:.3f}", f"{row.build_seconds * 1e3:.0f}"
    return (
        row.name,
        str(row.calls),
        str(row.commands),
        times[0],
        f"{row.nbytes:,}",
        rate,
        str(row.builds),
        times[1],
    )


@public
def profile() -> Profile:
    """`with profile() as p:` times the commands of every thread and queue, and counts builds from source.

    `print(p)` gives a table of the calls, `p.rows` its numbers, and `p.save(path)` a Chrome trace. Those
    block until the commands have ended; leaving the block does not.

    Profiles may nest. Inside one, each command takes the host about 0.1 ms more, and a queue without
    `profiling=True` runs its commands on a second queue that has it. Commands that are enqueued through
    `pycompute.cl` or pyopencl are not seen.
    """
    return Profile()

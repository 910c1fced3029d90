"""The hook that times commands.

Only a queue made with profiling on gives times, and it makes each launch dearer. So a command for any other
queue runs on a profiling twin, tied into the order of its own queue by a marker on each side.
"""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from time import perf_counter_ns
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import lib, run_plan
from pycompute.errors.user_calls import call_in_progress, observers
from pycompute.execution.graphs.steps import TRANSFERS
from pycompute.memory.storage import Storage, in_order
from pycompute.opencl import SVM, Buffer, Event, Queue, UserEvent
from pycompute.opencl.base import hook
from pycompute.opencl.base.hook import Purpose
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.enqueue.bound import BoundLaunch
from pycompute.opencl.enqueue.plan import Plan
from pycompute.ranges.base import Range

if TYPE_CHECKING:
    from pycompute.execution.profiling.profile import Profile

_MAX_QUEUES = 64


class Tally:
    """What is known of one call while it lasts. Profiles add its changes to their rows."""

    __slots__ = ("counted", "launched", "moved", "name", "ranges", "seen_by")

    def __init__(self, name: str, ranges: int) -> None:
        self.name, self.ranges = name, ranges
        self.moved = self.counted = 0
        self.launched = False
        self.seen_by: list[Profile] = []

    def new_bytes(self) -> int:
        """The growth of the call's bytes: those of its ranges if it has run a kernel, else those it moved."""
        total = self.ranges if self.launched else self.moved
        change, self.counted = total - self.counted, total
        return change


class TimedQueue:
    """A queue, and where its commands are timed."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue._clone()  # so that no other queue takes its address
        self.twin: Queue | None = None
        self._nothing: list[Event] = []
        if not queue.properties & lib.CL_QUEUE_PROFILING_ENABLE:
            self.twin = Queue(queue.context, queue.device, profiling=True, out_of_order=not queue._in_order)
        if not queue._in_order:
            # A marker with an empty list would wait for all the commands before it.
            ended = UserEvent(queue.context)
            ended.complete()
            self._nothing = [ended]

    def send(self, send: Callable[[Queue, list[Event]], Event], waits: list[Event]) -> Event:
        queue, twin = self.queue, self.twin
        if twin is None:
            return send(queue, waits)
        turn = queue._marker(waits or self._nothing)
        queue._flush()
        event = send(twin, [turn])
        twin._flush()
        queue._marker([event])
        return event


class Profiler(hook.Hook):
    """The one hook behind all profiles. It is installed while any is open, and sees every thread."""

    def __init__(self) -> None:
        self._lock = new_lock()
        self._profiles: tuple[Profile, ...] = ()
        self._queues: dict[int, TimedQueue] = {}

    def open(self, profile: Profile) -> None:
        with self._lock:
            if not self._profiles:
                observers.append(self)
            self._profiles += (profile,)

    def close(self, profile: Profile) -> None:
        with self._lock:
            self._profiles = tuple(other for other in self._profiles if other is not profile)
            if not self._profiles:
                observers.remove(self)
                self._queues = {}

    def command(
        self, queue: Queue, function: Any, args: Sequence[Any], waits: list[Event], keep: object
    ) -> Event:
        def send(where: Queue, events: list[Event]) -> Event:
            return where._send(function, args, events, keep)

        name = function.__name__
        moved = int(TRANSFERS[name](args)) if name in TRANSFERS else 0
        return self.timed(queue, waits, send, name.removeprefix("clEnqueue"), moved)

    def plan(self, plan: Plan, queue: Queue, storages: list[Storage], waits: list[Event]) -> Event:
        def send_all(events: list[Event]) -> Event:
            last: list[Event] = []
            for command in plan.commands:
                last = [self.timed(queue, events + last, partial(_send_one, command), command.name)]
            return last[0]

        return in_order(plan, queue, storages, waits, send_all)

    def timed(
        self,
        queue: Queue,
        waits: list[Event],
        send: Callable[[Queue, list[Event]], Event],
        name: str,
        moved: int | None = None,
    ) -> Event:
        """Enqueue one command with `send`. `moved` is None for a kernel."""
        timed, tally, now = self._timed_queue(queue), _tally(name), perf_counter_ns()
        event = timed.send(send, waits)
        tally.launched |= moved is None
        tally.moved += moved or 0
        nbytes = tally.new_bytes()
        for profile in self._profiles:
            profile._add_command(tally, nbytes, name, queue, now, event._clone())
        return event

    def allocate(self, queue: Queue, nbytes: int, purpose: Purpose) -> Storage:
        if purpose != "temporary":
            _tally("allocation").ranges += nbytes
        return super().allocate(queue, nbytes, purpose)

    def built(self, start: int, end: int) -> None:
        tally = _tally("build")
        for profile in self._profiles:
            profile._add_build(tally, get_ident(), start, end)

    def _timed_queue(self, queue: Queue) -> TimedQueue:
        with self._lock:
            if queue.int_ptr not in self._queues:
                if len(self._queues) >= _MAX_QUEUES:
                    del self._queues[next(iter(self._queues))]
                self._queues[queue._ptr] = TimedQueue(queue)
            return self._queues[queue._ptr]


PROFILER = Profiler()


def _send_one(command: Any, queue: Queue, waits: list[Event]) -> Event:
    event: Event = run_plan(Plan((command,), b"", recorded=getattr(command, "words", b"")), queue, [], waits)
    return event


def _tally(otherwise: str) -> Tally:
    call = call_in_progress(otherwise)
    with PROFILER._lock:  # a group's threads share the call, and must agree on its tally
        if call.tally is None:
            call.tally = Tally(call.name, sum(dict(_sizes(call.arguments)).values()))
    tally: Tally = call.tally
    return tally


def _sizes(values: Sequence[Any], nested: bool = False) -> Iterator[tuple[object, int]]:
    """The bytes of each piece of memory among a call's arguments, under a key that tells it from the rest."""
    for value in values:
        if isinstance(value, Range):
            for region in value._regions:
                yield (
                    (region.root, region.start, region.stride, region.length),
                    region.length * region.itemsize,
                )
        elif isinstance(value, np.ndarray | Buffer | SVM) or is_pyopencl(value, "Array", "pyopencl.array"):
            yield id(value), int(value.nbytes)
        elif isinstance(value, tuple) and not nested:
            yield from _sizes(value, nested=True)
        elif isinstance(value, BoundLaunch):
            sources = [argument.source for argument in value._fixed]
            yield from _sizes(sources, nested=True)

"""Commands that are recorded once and run many times."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import groupby
from types import TracebackType
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from pycompute._native import run_plan
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, Status, public
from pycompute.errors.user_calls import observers
from pycompute.execution.graphs.recorder import GraphCapture, Preparation, Use
from pycompute.memory import waiting
from pycompute.memory.storage import Storage, has_ended, in_order
from pycompute.opencl import Event, Queue
from pycompute.opencl.base import hook, lifetime
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.enqueue.plan import ORDERS_ONLY, OVERWRITES, READS, WRITES, Plan, Recorded, enqueue_plan
from pycompute.opencl.event import WaitFor, wait_list
from pycompute.opencl.target import resolve_queue, use
from pycompute.ranges.base import as_length
from pycompute.ranges.vector import Vector

_NOT_READY = {
    "new": "this graph is not recorded yet: record it in a `with` block",
    "recording": "this graph is still being recorded: end its `with` block first",
    "failed": "an error ended this graph's recording: record a new one",
    "released": "this Graph has been released",
}


class _GraphBranch(NamedTuple):
    """A branch between two graphs. With no flag, `then` always runs."""

    flag: Vector | None
    then: Graph
    otherwise: Graph | None


class _Section(NamedTuple):
    """The commands between two branches, as one bound plan over all the graph's storages."""

    preparations: list[Callable[[], None]]
    plan: Plan


class Graph(metaclass=PublicType):
    """`with Graph(queue) as g:` records this thread's copies, kernels and algorithms, and runs none of them.

    `queue` is a queue, context or device, by default the one in use. Numbers are frozen, while vectors and
    host arrays are read at each run. A call that needs a value on the host is an error: give it `result=`.
    The graph keeps its vectors, arrays and temporaries until it is dropped or released.
    """

    def __init__(self, queue: Any = None) -> None:
        self._queue: Queue = resolve_queue(queue)
        if not self._queue._ptr:
            raise self._queue._released()
        self._state = "new"
        self._lock = new_lock()
        self._recorder = GraphCapture(self._queue)
        self._parts: list[_Section | _GraphBranch] = []
        self._others: list[Graph] = []
        self._storages: list[Storage] = []
        self._last: Event | None = None
        self._whole: Plan | None = None  # if one plan is all that a run takes

    def __enter__(self) -> Self:
        if self._state != "new":
            raise InvalidValueError("a graph is recorded once: make a new one", Status.INVALID_OPERATION)
        waiting.evaluate_all()
        self._state = "recording"
        self._block = ExitStack()
        self._block.enter_context(use(self._queue))
        self._block.callback(hook.chosen.reset, hook.chosen.set(self._recorder))
        observers.append(self._recorder)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        recorder = self._recorder
        is_whole = False
        try:
            if kind is None:
                waiting.evaluate_all(recorder)
                is_whole = True
        finally:
            observers.remove(recorder)
            self._block.close()
            recorder.close()
            if not is_whole:
                self._discard("failed")
        if not is_whole:
            return
        self._storages = list(recorder.uses)
        for is_branch, items in groupby(recorder.items, lambda entry: isinstance(entry[1], _GraphBranch)):
            if is_branch:
                self._add_branches([item for _, item in items if isinstance(item, _GraphBranch)])
            else:
                self._parts.append(_section([item for _, item in items], recorder))
        recorder.items = []
        if self._queue._in_order and len(self._parts) == 1 and not recorder.owners:
            (part,) = self._parts
            if isinstance(part, _Section) and part.plan.commands and not part.preparations:
                self._whole = part.plan
        self._last, self._state = recorder.last, "ready"

    @public
    def run(self, wait_for: WaitFor = None) -> Event:
        """Enqueue the commands, after `wait_for`, the previous run and the vectors' other uses.

        It blocks only to read a branch's flag. Host arrays are in use until the event has ended. While
        another graph is being recorded, this one becomes a part of it.
        """
        if wait_for is None and self._whole is not None and not observers:
            with self._lock:
                if self._whole is not None and self._queue._ptr:
                    event: Event = run_plan(self._whole, self._queue, self._storages, [])
                    return event._clone()
        waits = wait_list(wait_for)
        if observers and isinstance(outer := hook.current(), GraphCapture):
            self._require_runnable()
            self._require_context(outer.queue)
            outer.add(_GraphBranch(None, self, None))
            return outer.mark(waits)
        return self._run(waits)._clone()

    @public
    def branch(self, flag: Vector, then: Graph, otherwise: Graph | None = None) -> None:
        """Record, after the commands so far, a choice between two recorded graphs of this context.

        Each run blocks there to read `flag`, a vector of one element, and takes `then` unless it is zero.
        """
        if self._state != "recording":
            self._require_runnable()
        branch = _GraphBranch(self._checked_flag(flag, "flag"), then, otherwise)
        for graph in (then,) if otherwise is None else (then, otherwise):
            if not isinstance(graph, Graph):
                raise InvalidTypeError(f"a branch chooses between graphs, not {type(graph).__name__}")
            if self in graph._family():
                raise InvalidValueError("a graph cannot branch to itself: use repeat for a loop")
            graph._require_runnable()
            graph._require_context(self._queue)
        if self._state == "recording":
            self._recorder.add(branch)
        else:
            with self._lock:
                self._add_branches([branch])

    @public
    def repeat(self, times: int, until: Vector | None = None, *, wait_for: WaitFor = None) -> int:
        """Run up to `times` times, and return the number of runs made.

        `until` is a vector of one element. It is read after each run, which blocks, and ends the loop unless
        it is zero. Without it this blocks no more than `run` does.
        """
        times, waits = as_length(times, "times"), wait_list(wait_for)
        self._require_runnable()
        if until is not None:
            until = self._checked_flag(until, "until")
            hook.current().need_host()
        for done in range(1, times + 1):
            event = self.run(waits)
            waits = []
            if until is not None and self._is_set(until, [event]):
                return done
        return times

    @public
    def release(self) -> None:
        """Let go of the graph's memory and kernels now. Runs that are enqueued still end. Does not block."""
        if self._state == "recording":
            raise InvalidValueError(_NOT_READY[self._state], Status.INVALID_OPERATION)
        with self._lock:
            self._discard("released")

    def __reduce__(self) -> NoReturn:
        raise InvalidTypeError("a Graph belongs to its driver and cannot be copied or pickled")

    def __repr__(self) -> str:
        commands = sum(len(part.plan.commands) for part in self._parts if isinstance(part, _Section))
        return (
            f"<pycompute.Graph {f'of {commands} commands' if self._state == 'ready' else f'({self._state})'}>"
        )

    def _discard(self, state: str) -> None:
        self._state, self._recorder, self._last = state, GraphCapture(self._queue), None
        self._parts, self._others, self._storages, self._whole = [], [], [], None

    def _add_branches(self, branches: list[_GraphBranch]) -> None:
        self._parts += branches
        self._whole = None
        named = [graph for branch in branches for graph in (branch.then, branch.otherwise) if graph]
        self._others = list(dict.fromkeys(self._others + named))

    def _family(self) -> Iterator[Graph]:
        """This graph and each that it may run."""
        found = [self]
        for graph in found:
            yield graph
            found += [other for other in graph._others if other not in found]

    def _require_runnable(self) -> None:
        for graph in self._family() if self._others else (self,):
            if graph._state != "ready":
                raise InvalidValueError(_NOT_READY[graph._state], Status.INVALID_OPERATION)
            if not graph._queue._ptr:
                raise graph._queue._released()

    def _require_context(self, queue: Queue) -> None:
        if queue._context_ptr != self._queue._context_ptr:
            raise InvalidValueError("a graph and its parts must share one context", Status.INVALID_CONTEXT)

    def _checked_flag(self, flag: Any, name: str) -> Vector:
        if not isinstance(flag, Vector) or flag.dtype.kind not in "biuf":
            given = f"one of {flag.dtype}" if isinstance(flag, Vector) else type(flag).__name__
            raise InvalidTypeError(f"{name} must be a Vector of bools or real numbers, not {given}")
        if len(flag) != 1:
            raise InvalidValueError(f"{name} must have one element, not {len(flag)}")
        self._require_context(flag.queue)
        return flag[:]  # the user's own may grow and move

    def _is_set(self, flag: Vector, waits: list[Event]) -> bool:
        value, region = np.empty(1, flag.dtype), flag._regions[0]
        region.storage.download(self._queue, value, region.offset, [] if self._queue._in_order else waits)
        return bool(value[0])

    def _run(self, waits: list[Event]) -> Event:
        """As `run`, but the event is the library's own, and must not be released."""
        queue = self._queue
        with self._lock:
            self._require_runnable()
            if not queue._in_order and self._last is not None and not has_ended(self._last):
                waits = [*waits, self._last]
            if not self._parts:
                waits = [queue._marker(waits)]
            for part in self._parts:
                waits = [
                    self._run_branch(part, waits)
                    if isinstance(part, _GraphBranch)
                    else self._run_section(part, waits)
                ]
            self._last = waits[0]
            return waits[0]

    def _run_branch(self, branch: _GraphBranch, waits: list[Event]) -> Event:
        queue = self._queue
        reached = queue._marker(waits)
        graph = (
            branch.then if branch.flag is None or self._is_set(branch.flag, [reached]) else branch.otherwise
        )
        if graph is None:
            return reached
        queue._flush()  # the other graph may have a queue of its own
        event = graph._run([reached])
        graph._queue._flush()
        return queue._marker([event])

    def _run_section(self, section: _Section, waits: list[Event]) -> Event:
        queue, plan, owners = self._queue, section.plan, self._recorder.owners
        for prepare in section.preparations:
            prepare()
        if not plan.commands:
            return in_order(plan, queue, self._storages, waits, queue._marker)
        try:
            event = enqueue_plan(plan, queue, self._storages, waits)
        except BaseException:
            queue._hold_until_idle(owners)  # the commands before the one that failed still run
            raise
        if plan.fault_word and not queue._in_order:
            event = queue._marker([])  # the next run must find the fault word cleared
        if owners:
            lifetime.keep_until(event._ptr, owners)
        return event


def _section(items: list[object], recorder: GraphCapture) -> _Section:
    """Memory that a section overwrites before it reads it carries no hazard over from an earlier run."""
    flags: dict[Storage | None, int] = {}
    for item in items:
        if isinstance(item, Use):
            old = flags.get(item.storage(), 0)
            flags[item.storage()] = old if old & OVERWRITES and not old & READS else old | item.flags
    # Temporaries share memory across sections, so each is ordered with all that the graph writes.
    uses = bytearray()
    for storage, is_written in recorder.uses.items():
        own = flags.get(storage, 0)
        uses.append(own if own & WRITES else own | ORDERS_ONLY | WRITES * is_written)
    commands = tuple(item for item in items if isinstance(item, Recorded))
    word, sites = recorder.faults or (None, None)
    plan = Plan(commands, bytes(uses), word, sites, recorded=b"".join(each.words for each in commands))
    return _Section([item.action for item in items if isinstance(item, Preparation)], plan)

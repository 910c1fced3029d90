"""The hook that records a graph.

A marker takes each command's place on the queue. So callers get real events, and vectors keep a true order
with whatever other threads do meanwhile.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from weakref import ref

from pycompute.errors import InvalidValueError, Status
from pycompute.errors.user_calls import UserCall, call_in_progress
from pycompute.execution.graphs.arena import Arena
from pycompute.execution.graphs.steps import TRANSFERS, blocking_if_reused, recorded_command, recorded_launch
from pycompute.memory.faults import FaultWord, Sites, new_fault_word
from pycompute.memory.storage import Storage, in_order
from pycompute.opencl import Event, Queue
from pycompute.opencl.base.hook import Hook, Purpose
from pycompute.opencl.enqueue.arguments import Argument
from pycompute.opencl.enqueue.plan import NEW, OVERWRITES, READS, WRITES, Launch, Plan

# A migration is only a hint, and a finaliser may unmap at any moment.
_RUN_AT_ONCE = (
    "clEnqueueMigrateMemObjects",
    "clEnqueueSVMMigrateMem",
    "clEnqueueUnmapMemObject",
    "clEnqueueSVMUnmap",
)


class Preparation(NamedTuple):
    action: Callable[[], None]


class Use(NamedTuple):
    """A command's use of a storage. The reference is weak, so a dropped temporary can serve a later call."""

    storage: "ref[Storage]"
    flags: int


class GraphCapture(Hook):
    """`items` are commands, their uses of memory, preparations and branches, each with its call."""

    records = True

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.items: list[tuple[UserCall, object]] = []
        self.uses: dict[Storage, bool] = {}  # whether it is written
        self.handles: list[object] = []  # these must live as long as the graph
        self.owners: list[object] = []  # and these until its last run has ended, too
        self.last: Event | None = None
        self.faults: tuple[FaultWord, Sites] | None = None
        self._arena = Arena(queue.context.pool)

    def close(self) -> None:
        self.uses.update(dict.fromkeys(self._arena.close(), True))
        self.handles += self._arena.escaped
        if self.queue.device._quirks.reads_uploads_early:
            everything = [item for _, item in self.items]
            self.items = [(caller, blocking_if_reused(item, everything)) for caller, item in self.items]

    def add(self, item: object) -> None:
        self.items.append((call_in_progress("command"), item))

    def mark(self, waits: list[Event]) -> Event:
        """The event of a recorded command. Runs follow the last, and so all that any command waited for."""
        event = self.queue._marker([*waits, self.last] if self.last and not self.queue._in_order else waits)
        self.last = event._clone()
        return event

    def refuse(self, why: str) -> InvalidValueError:
        """The error for the call in progress, which is left out of the graph altogether."""
        caller = call_in_progress("command")
        while self.items and self.items[-1][0] is caller:
            self.items.pop()
        return InvalidValueError(f"a graph cannot record this {caller.name}: {why}", Status.INVALID_OPERATION)

    def command(
        self, queue: Queue, function: Any, args: Sequence[Any], waits: list[Event], keep: object
    ) -> Event:
        if function.__name__ in _RUN_AT_ONCE:
            return super().command(queue, function, args, waits, keep)
        if function.__name__ not in TRANSFERS:
            raise self.refuse("it maps memory on the host")
        self._require_recordable(queue)
        event = self.mark(waits)
        self.add(recorded_command(function.__name__, args, call_in_progress("command").name))
        if keep is not None:
            self.owners.append(keep)
        return event

    def plan(self, plan: Plan, queue: Queue, storages: list[Storage], waits: list[Event]) -> Event:
        self._require_recordable(queue)
        name = call_in_progress("launch").name
        launches = [recorded_launch(each, name) for each in plan.commands if isinstance(each, Launch)]
        event = in_order(plan, queue, storages, waits, self.mark)
        for launch in filter(None, launches):
            self.add(launch)
        return event

    def allocate(self, queue: Queue, nbytes: int, purpose: Purpose) -> Storage:
        # The user may fill a vector from `empty` between runs, so that must share its memory with nothing.
        if not nbytes or queue._ptr != self.queue._ptr or purpose == "user":
            return super().allocate(queue, nbytes, purpose)
        storage = self._arena.track(self._arena.reuse(nbytes) or super().allocate(queue, nbytes, purpose))
        self.used(storage, WRITES | OVERWRITES | NEW)
        return storage

    def fault_word(self, queue: Queue) -> tuple[FaultWord, Sites]:
        self.faults = self.faults or (new_fault_word(queue)._replace(address=0, copy=None), [])
        return self.faults

    def used(self, storage: Storage, use: int) -> None:
        self.add(Use(ref(storage), use & ~READS if use & NEW else use))
        if storage._pool is not self._arena:
            self.uses[storage] = bool(use & WRITES) or self.uses.get(storage, False)

    def passed(self, argument: Argument) -> None:
        if argument.storage is not None:
            self.used(argument.storage, READS | WRITES * argument.write)
        if argument.source is not None:
            self.handles.append(argument.source._clone())
        if argument.owner() is not None:
            self.owners.append(argument.owner())

    def need_host(self) -> None:
        raise self.refuse(
            "it needs a value on the host, and nothing runs while recording. "
            "Pass result=, a vector, to leave the value on the device, or make the call outside the graph"
        )

    def before_each_run(self, action: Callable[[], None]) -> None:
        self.add(Preparation(action))

    def _require_recordable(self, queue: Queue) -> None:
        if queue.int_ptr != self.queue.int_ptr:
            raise self.refuse("it runs on another queue than the graph's; name the graph's with on=")

"""The memory behind vectors. csrc/storage.c keeps the order of the commands that use it."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import NativeStorage, ffi, lib, read_small, register
from pycompute.errors import InvalidValueError
from pycompute.errors.user_calls import observers
from pycompute.memory import hazards, pinned, waiting
from pycompute.opencl.base import hook
from pycompute.opencl.base.calls import address
from pycompute.opencl.base.memory import host_bytes, other_context
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.context import Context
from pycompute.opencl.enqueue import commands
from pycompute.opencl.enqueue.commands import Linear
from pycompute.opencl.enqueue.plan import OVERWRITES, READS, WRITES, Plan
from pycompute.opencl.event import Event
from pycompute.opencl.svm import SVM

if TYPE_CHECKING:
    from pycompute.opencl.queue import Queue

# Up to this size, an upload takes a copy of the host data, which is quicker than waiting for the queue.
_COPIED_BYTES = 1 << 16
_from_buffer = ffi.from_buffer


class Storage(NativeStorage):
    """Two storages can overlap only if `root` is equal; byte b then lies at `origin + b` of the root."""

    # The pool makes storages in C and runs no __init__, so the rarer attributes have class defaults.
    __slots__ = ("__dict__", "__weakref__")

    context: Context
    written: Event | None
    _memory: Linear | None
    mappings = 0  # how many are open, through which the host can write
    passed: tuple[Event, object] | None = None  # a write, and a check that its contents passed
    _foreign_queues: tuple["Queue", ...] = ()  # the queues of the pyopencl arrays over this memory
    _placeholder: Buffer | None = None  # what `escape` gives if there is no memory
    _foreign_buffer: object = None
    _foreign_event_type: Any = None

    def __init__(self, context: Context, memory: Linear | None, nbytes: int) -> None:
        self.context, self._context_ptr, self.nbytes = context, context._ptr, nbytes
        if memory is not None:
            self._memory, self._owner = memory, memory._owner
            self.handle = self.root = memory._ptr

    @staticmethod
    def over(memory: Linear, context: Context | None = None) -> "Storage":
        """The storage of a Buffer or SVM. `context` is for SVM that does not know its own."""
        if memory._storage is None:
            own = memory._clone()
            storage = Storage(context or memory.context, own, own._nbytes)
            if isinstance(own, SVM):
                storage.svm, storage.root, storage.origin = True, 0, own._ptr
            else:
                flags = own.flags
                storage.readonly = bool(flags & lib.CL_MEM_READ_ONLY)
                if flags & lib.CL_MEM_USE_HOST_PTR:
                    storage.root, storage.origin = 0, own._host_address()
                else:
                    storage.root, storage.origin = own._root
            memory._storage = storage
        return memory._storage

    @staticmethod
    def over_host(context: Context, array: np.ndarray[Any, Any], writable: bool) -> "Storage":
        """Storage that uses a contiguous array's own memory."""
        if not array.nbytes:
            storage = Storage(context, None, 0)
        else:
            buffer = Buffer(context, array.nbytes, access="rw" if writable else "r", host=array)
            storage = Storage(context, buffer, array.nbytes)
            storage.root, storage.origin = 0, address(_from_buffer(buffer._owner))
        storage.readonly = not writable
        return storage

    @property
    def is_sub_buffer(self) -> bool:
        """False for one over host memory, which has no root."""
        return self.root not in (0, self.handle)

    @property
    def sees_all_writes(self) -> bool:
        """Others can write unseen to any memory but the pool's, and to that while it is mapped."""
        return self._pool is not None and type(self) is Storage and not self.mappings

    def meets(self, low: int, high: int) -> bool:
        """Whether the storage overlaps the bytes from `low` to `high` of its root buffer."""
        return max(low, self.origin) < min(high, self.origin + self.nbytes)

    def record(self, queue: "Queue", write: bool, event: Event, use: int = 0) -> None:
        """Note a transfer that was ordered with `order`. `use` has a plan's flags, if they say more."""
        if observers:
            hook.current().used(self, use or READS | WRITES * write)
        self._record(queue, write, event)

    def record_write(
        self, queue: "Queue", event: Event, nbytes: int, waits: list[Event] | None = None
    ) -> None:
        """As `record`, for a transfer of `nbytes` from the host. `waits` are the user's."""
        use = WRITES | OVERWRITES * (nbytes == self.nbytes)
        self.record(queue, True, event, use)
        if waits or self.hazard is not None:
            hazards.pass_on(queue, event, {self: use}, waits)

    def count_mapping(self, change: int) -> None:
        """Count an open mapping. While the host can write to the memory, no expression over it stays lazy."""
        with waiting.lock:
            self._evaluate_waiting()
            self.mappings, self.waiting = self.mappings + change, None

    def _evaluate_waiting(self) -> None:
        waiting.evaluate_waiting(self)

    def _refuse(self, queue: "Queue") -> None:
        if not queue._ptr:
            raise queue._released()
        if queue._context_ptr != self._context_ptr:
            raise other_context("this vector or array")
        raise InvalidValueError("this memory is read-only")

    def _before_use(self, queue: "Queue", write: bool, waits: list[Event]) -> None:
        """pyopencl's kernels leave no event on an array, so only its whole queue tells when they are done."""
        waits += [theirs._marker([]) for theirs in self._unordered_with(queue)]

    def _after_use(self, queue: "Queue", event: Event) -> None:
        """pyopencl's kernels do not wait for an array's events, so its queues get a barrier."""
        for theirs in self._unordered_with(queue):
            theirs.barrier(wait_for=event)

    def _unordered_with(self, queue: "Queue") -> list["Queue"]:
        return [each for each in self._foreign_queues if each._ptr and (each != queue or not queue._in_order)]

    def last_write(self, queue: "Queue") -> Event:
        """An event that ends with the last write. With none recorded, with the commands on `queue`."""
        own = queue._marker([]) if self.written is None else self.written._clone()
        theirs = [each._marker([]) for each in self._foreign_queues if each._ptr]
        theirs += map(Event._coerce, self._foreign_events or ())
        return queue._marker([own, *theirs]) if theirs else own

    def upload(
        self, queue: "Queue", array: np.ndarray[Any, Any], offset: int, waits: list[Event] | None
    ) -> None:
        """Copy a contiguous array to a byte offset. Returns once the array may be changed."""
        if self._memory is None or not array.nbytes:
            return
        if type(self) is not Storage and hook.is_recording():
            # A SyncedStorage uploads in `_before_use`, which each run of the graph calls, so record nothing.
            return hook.unhooked(Storage.upload, self, queue, array, offset, waits)
        host = host_bytes(array, writable=False)
        waits = list(waits or ())
        self.order(queue, True, waits)
        if hook.is_recording():  # each run of the graph reads the user's array, not a copy
            self.record_write(queue, commands.write(queue, self._memory, offset, host, waits), host.size)
        elif host.size <= _COPIED_BYTES:
            self.record_write(
                queue, commands.write(queue, self._memory, offset, host.copy(), waits), host.size
            )
        else:
            event = pinned.write(queue, self._memory, offset, host, waits)
            self.record_write(queue, event, host.size)
            event.wait()

    def download(
        self, queue: "Queue", array: np.ndarray[Any, Any], offset: int, waits: list[Event] | None
    ) -> None:
        """Fill a contiguous array from a byte offset. Blocks."""
        memory, written = self._memory, self.written
        if memory is None or not array.nbytes:
            return
        if waits or not read_small(self, queue, array, offset):
            if observers:
                hook.current().need_host()
            if not (self.root or self.svm) and written is not None:
                # A mapped view's array shows what a device wrote only once it has been mapped.
                self.sync_host(queue, waits)
            waits = list(waits or ())
            self.order(queue, False, waits)
            event = pinned.read(queue, memory, offset, host_bytes(array, writable=True), waits)
            self.record(queue, False, event)
            event.wait()
        if self.hazard is not None:
            hazards.report(self)
        if written is not None and lib.pc_wait(written._ptr):  # some drivers carry on after a failure
            written.wait()

    def sync_host(self, queue: "Queue", waits: list[Event] | None) -> None:
        """Block until the array behind host-backed storage shows the device's writes."""
        if self._memory is None:
            return
        waits = list(waits or ())
        self.order(queue, False, waits)
        start, mapped = commands.map_region(queue, self._memory, 0, self.nbytes, lib.CL_MAP_READ, waits)
        event = commands.unmap(queue, self._memory, start, [mapped])
        self.record(queue, False, event)
        event.wait()
        hazards.report(self)

    def escape(self) -> Linear:
        """The memory as a public object. Its uses can no longer be seen, so it never returns to the pool."""
        if self._memory is None:
            # OpenCL has no empty buffer. This one is kept, since its handle must last as long as the vector.
            if self._placeholder is None:
                vars(self).setdefault("_placeholder", Buffer(self.context, 1))  # one thread's wins
            assert self._placeholder is not None
            return self._placeholder._clone()
        with waiting.lock:
            self._evaluate_waiting()
            pool, self._pool = self._pool, None
        if pool is not None:
            pool._forget(self)
        memory = self._memory._clone()
        memory._storage = self
        return memory

    def _link(self, events: list[Any], queue: "Queue") -> None:
        """Share the order of commands with pyopencl arrays that have this `events` list and this queue."""
        self._foreign_events, self._foreign_event_type = events, sys.modules["pyopencl"].Event
        if queue not in self._foreign_queues:
            self._foreign_queues += (queue,)
            is_enough = not self._watched and queue._in_order
            self._watched, self._unwatched_on = True, queue._ptr if is_enough else 0

    def _uses(self) -> list[tuple["Queue", Event]]:
        """The queues and events of the latest uses. Once these have ended, all uses of the memory have."""
        return [*([(self._home, self._last)] if self._home and self._last else []), *(self._others or ())]


def in_order(
    plan: Plan,
    queue: "Queue",
    storages: list[Storage],
    waits: list[Event],
    send: Callable[[list[Event]], Event],
) -> Event:
    """Order and record the storages' uses as csrc/plan.c does, but have `send` enqueue the commands."""
    events, uses = waits.copy(), dict(zip(storages, plan.uses, strict=True))
    for storage, use in uses.items():
        storage.order(queue, bool(use & WRITES), events)
    event = send(events)
    for storage, use in uses.items():
        storage.record(queue, bool(use & WRITES), event, use)
    hazards.pass_on(queue, event, uses, waits, plan.fault_word, plan.fault_sites)
    return event


def has_ended(event: Event) -> bool:
    return bool(lib.pc_event_ended(event._ptr))


register(storage_type=Storage)

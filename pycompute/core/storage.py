"""The memory behind vectors, together with the order of the commands that use it."""

import sys
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from pycompute._native import ffi, lib
from pycompute.core import commands, hook, lifetime, pinned
from pycompute.core.buffer import Buffer
from pycompute.core.calls import address
from pycompute.core.commands import Linear
from pycompute.core.context import Context
from pycompute.core.event import Event, UserEvent
from pycompute.core.hook import installed
from pycompute.core.info import number
from pycompute.core.locks import new_lock
from pycompute.core.memory import host_bytes, other_context
from pycompute.core.svm import SVM
from pycompute.core.waiting import block
from pycompute.errors import InvalidValueError

if TYPE_CHECKING:
    from pycompute.core.queue import Queue

Use = tuple["Queue", Event]

# An upload up to this size is copied aside, which is quicker than waiting for the queue.
_COPIED_BYTES = 1 << 16
_tracking = new_lock()
_from_buffer = ffi.from_buffer
_read_small = lib.pc_read_small


class Lender(Protocol):
    """Where a storage's memory goes back to."""

    def _take_back(self, storage: "Storage") -> None: ...

    def _forget(self, buffer: Any) -> None: ...


class _WeaklyHeld:
    __slots__ = ("__weakref__",)


class Storage(_WeaklyHeld):
    """Two storages can overlap only if `root` is equal; byte b then lies at `origin + b` of the root.

    `_home` is the queue of the last write, and `_last` the last use there (that write, if the queue is out of
    order). `_others` are the reads since then that `_last` does not cover. `_only` is `_home` while that
    queue's own order is all that is needed, which makes the common case one comparison.
    """

    __slots__ = (
        "_foreign_events",
        "_home",
        "_last",
        "_memory",
        "_only",
        "_others",
        "_pool",
        "_settled",
        "context",
        "handle",
        "nbytes",
        "origin",
        "readonly",
        "root",
        "svm",
        "written",
    )

    def __init__(self, context: Context, memory: Linear | None, nbytes: int) -> None:
        self._pool: Lender | None = None
        self._memory = memory
        self.context = context
        self.nbytes = nbytes
        self.handle = self.root = memory._ptr if memory is not None else 0
        self.origin = 0
        self.svm = self.readonly = False
        # Whether a replay has written and waited, with no event. It counts while `written` is None.
        self._settled = False
        self.written: Event | None = None
        self._last: Event | None = None
        self._home: Queue | None = None
        self._only: Queue | None = None
        self._others: tuple[Use, ...] = ()
        # The `events` list of the pyopencl arrays over this memory.
        self._foreign_events: list[Any] | None = None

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
                    storage.root, storage.origin = 0, number(own._query(lib.CL_MEM_HOST_PTR))
                else:
                    storage.root, storage.origin = own._root()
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

    def meets(self, low: int, high: int) -> bool:
        """Whether it has any of these bytes of its root."""
        return max(low, self.origin) < min(high, self.origin + self.nbytes)

    def order(self, queue: "Queue", write: bool, waits: list[Event]) -> None:
        """Append the events that a use on `queue` must wait for."""
        if self._only is queue:
            return
        if queue._context_ptr != self.context.int_ptr:
            raise other_context("this vector or array")
        if write and self.readonly:
            raise InvalidValueError("this memory is read-only")
        with _tracking:
            latest = self._last if write else self.written
            uses = [(self._home, latest)] if self._home and latest else []
            if write:
                uses += self._others
        for other, event in uses:
            if other._ptr != queue._ptr or not queue._in_order:
                # The user may have released an event that `vector.event` gave them.
                waits.append(event if event._ptr else other._marker([]))
                other._flush()
        if self._foreign_events:
            waits.extend(Event._from_pyopencl(event) for event in self._foreign_events)

    def record(self, queue: "Queue", write: bool, event: Event) -> None:
        """Note a use that was ordered with `order`."""
        if installed:
            hook.current().used(self, write)
        if self._only is queue:
            self._last = event
            if write:
                self.written = event
            return
        with _tracking:
            if write:
                self._home, self._last, self.written, self._others = queue, event, event, ()
            elif queue._in_order and self._home in (queue, None):
                self._home, self._last = queue, event
            else:
                self._only = None
                # On an in-order queue, this read covers the earlier ones.
                covered = queue if queue._in_order else None
                kept = [use for use in self._others if use[0] != covered and not has_ended(use[1])]
                self._others = (*kept, (queue, event))
            owner = self._memory._owner if self._memory is not None else None
            simple = owner is None and self._foreign_events is None and not (self.readonly or self.svm)
            self._only = queue if simple and queue._in_order and not self._others else None
        if owner is not None:
            lifetime.keep_until(event._ptr, owner)
        if self._foreign_events is not None:
            _add_foreign_event(self._foreign_events, queue, event)

    def last_write(self, queue: "Queue") -> Event:
        """An event that ends with the last write. One that was not seen is taken to be on `queue`."""
        if self.written is not None:
            return self.written
        if not self._settled:
            return queue._marker([])
        # A marker would wait for later commands too.
        ended = UserEvent(self.context)
        ended.complete()
        return ended

    def upload(
        self, queue: "Queue", array: np.ndarray[Any, Any], offset: int, waits: list[Event] | None
    ) -> None:
        """Copy a contiguous array to a byte offset. Returns once the array may be changed."""
        if self._memory is None or not array.nbytes:
            return
        if type(self) is not Storage and hook.is_recording():
            # It mirrors a host array from `order`, which every run of the graph calls for itself.
            with hook.unhooked():
                return Storage.upload(self, queue, array, offset, waits)
        host = host_bytes(array, writable=False)
        waits = list(waits or ())
        self.order(queue, True, waits)
        if hook.is_recording():  # each run reads the array itself
            self.record(queue, True, commands.write(queue, self._memory, offset, host, waits))
        elif host.size <= _COPIED_BYTES:
            self.record(queue, True, commands.write(queue, self._memory, offset, host.copy(), waits))
        else:
            event = pinned.write(queue, self._memory, offset, host, waits)
            self.record(queue, True, event)
            event.wait()

    def download(
        self, queue: "Queue", array: np.ndarray[Any, Any], offset: int, waits: list[Event] | None
    ) -> None:
        """Fill a contiguous array from a byte offset. Blocks."""
        nbytes, written = array.nbytes, self.written
        if self._only is queue and not (waits or installed or self.svm) and 0 < nbytes <= _COPIED_BYTES:
            read_small(queue, self.handle, offset, array)
        elif self._memory is not None and nbytes:
            hook.current().need_host()
            if not (self.root or self.svm) and self.written is not None:
                # A mapped view's array shows what a device wrote only once it has been mapped.
                self.sync_host(queue, waits)
            waits = list(waits or ())
            self.order(queue, False, waits)
            event = pinned.read(queue, self._memory, offset, host_bytes(array, writable=True), waits)
            self.record(queue, False, event)
            event.wait()
        # Some drivers carry on along a queue after a command has failed.
        if written is not None and written._ptr and nbytes and lib.pc_wait(written._ptr):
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

    def escape(self) -> Linear:
        """The memory as a public object. Its uses can no longer be seen, so it never returns to the pool."""
        if self._memory is None:
            return Buffer(self.context, 1)  # OpenCL has no empty buffer
        with _tracking:
            pool, self._pool = self._pool, None
        if pool is not None:
            pool._forget(self._memory)
        memory = self._memory._clone()
        memory._storage = self
        return memory

    def _link(self, events: list[Any]) -> None:
        """Share the order of commands with pyopencl arrays that have this `events` list."""
        self._foreign_events, self._only = events, None

    def _uses(self) -> list[Use]:
        """Commands whose end is the end of all that used the memory."""
        return [*([(self._home, self._last)] if self._home and self._last else []), *self._others]

    def __del__(self, lifetime: Any = lifetime) -> None:
        if self._pool is not None and lifetime.exiting is False:
            self._pool._take_back(self)


def read_small(queue: "Queue", handle: int, offset: int, array: np.ndarray[Any, Any]) -> None:
    """Fill `array` from a buffer once the queue's commands so far have ended, with the least delay."""
    # A GPU's driver reports any failure from a blocking call, and its events are dear.
    checked = queue.device._is_cpu
    host = _from_buffer(array)
    block(queue, "clEnqueueReadBuffer", _read_small, queue._ptr, handle, offset, array.nbytes, host, checked)


def has_ended(event: Event) -> bool:
    return bool(lib.pc_event_ended(event._ptr))


def _add_foreign_event(events: list[Any], queue: "Queue", event: Event) -> None:
    """`Array.add_event` would block once the list is long, so ended events are dropped here instead."""
    while events and lib.pc_event_status(events[0].int_ptr) == lib.CL_COMPLETE:
        del events[0]
    events.append(sys.modules["pyopencl"].Event.from_int_ptr(event._ptr))
    queue._flush()  # pyopencl may wait for it from another queue

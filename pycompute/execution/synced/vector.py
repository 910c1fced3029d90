"""A host array and its copy on a device, each brought up to date only when it is used."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np

from pycompute.errors import InvalidTypeError, InvalidValueError, public
from pycompute.errors.user_calls import user_call
from pycompute.execution.synced.array_locks import is_writable, lock_of
from pycompute.memory.storage import Storage
from pycompute.opencl.base import hook
from pycompute.opencl.base.calls import is_forked
from pycompute.opencl.base.locks import new_lock
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.forked import without_memory
from pycompute.ranges.interop.host import holds_values, host_array, require_one_dimension
from pycompute.ranges.pickling import published_in
from pycompute.ranges.region import DeviceRegion
from pycompute.ranges.vector import Vector, native_type, vector_over

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pycompute.opencl import Event, Queue
    from pycompute.opencl.enqueue.commands import Linear


class SyncedStorage(Storage):
    """Every use on a device starts with `_before_use`, so slices, views and kernels see fresh data."""

    __slots__ = (
        "_array",
        "_array_lock",
        "_device_newer",
        "_escaped",
        "_host_newer",
        "_lock",
        "_moving",
        "_opened",
        "_queue",
        "_siblings",
    )

    def __init__(self, queue: Queue, array: NDArray[Any]) -> None:
        super().__init__(queue.context, None, 0)
        queue.context.pool._allocate(queue, array.nbytes)._move_to(self)
        self._watched = True
        self.readonly = not is_writable(array)
        self._array_lock = lock_of(array, not self.readonly)
        with self._unlocked():
            self._array = np.asarray(array).view()  # a view made while unlocked stays writable
        self._queue, self._lock = queue, new_lock()
        # Other synced vectors over the same memory, such as the one that this will replace.
        self._siblings = WeakSet([other for other in _living if np.may_share_memory(other._array, array)])
        self._host_newer, self._device_newer = True, False
        self._escaped = self._moving = False
        self._opened: list[bool] = []  # for each open `host` block, whether it writes
        for other in self._siblings:
            other._siblings.add(self)
            self._lock = other._lock
        _living.add(self)

    def _before_use(self, queue: Queue, write: bool, waits: list[Event]) -> None:
        super()._before_use(queue, write, waits)
        with self._lock:
            if self._moving:
                return
            opened = [writes for each in (self, *self._siblings) for writes in each._opened]
            if any(opened) or (write and opened):
                raise InvalidValueError(
                    "this SyncedVector is open on the host: use it on the device after the `with` block"
                )
            self._push(queue)
            self._device_newer |= write

    def download(self, queue: Queue, array: NDArray[Any], offset: int, waits: list[Event] | None) -> None:
        hook.current().need_host()
        with self._lock:
            self._pull_siblings()
            if waits or (self._is_stale() and array.nbytes < self.nbytes):
                return super().download(queue, array, offset, waits)
            self._pull()
            array.reshape(-1).view(np.uint8)[:] = self._array.view(np.uint8)[offset : offset + array.nbytes]

    def escape(self) -> Linear:
        """Uses of a shared handle cannot be seen, so from now on the device's copy counts as the newer."""
        with self._lock:
            self._push(self._queue)
            self._escaped = True
        return super().escape()

    def _pull_all(self) -> None:
        self._pull_siblings()
        self._pull()

    @contextmanager
    def opened(self, write: bool) -> Iterator[NDArray[Any]]:
        with self._lock:
            user_call("SyncedVector.host", (), self._pull_all)
            self._opened.append(write)
            for each in (self, *self._siblings):
                each._host_newer |= write
        view = self._array.view()
        if not write:
            view.flags.writeable = False
        try:
            with self._unlocked() if write else nullcontext():
                yield view
        finally:
            # A later write through the view would never reach the device.
            view.flags.writeable = False
            with self._lock:
                self._opened.remove(write)
                if self._escaped and not any(self._opened):
                    self._push(self._queue)

    def _unlocked(self) -> AbstractContextManager[None]:
        return nullcontext() if self._array_lock is None or self.readonly else self._array_lock.lifted()

    def _pull_siblings(self) -> None:
        for other in self._siblings:
            other._pull()

    def _is_stale(self) -> bool:
        return not self._host_newer and (self._device_newer or self._escaped)

    def _push(self, queue: Queue) -> None:
        self._pull_siblings()
        if self._host_newer:
            with self._transfer():
                self.upload(queue, self._array, 0, [])
            self._host_newer = False

    def _pull(self) -> None:
        if self._is_stale() and not self.readonly:
            with self._transfer():
                super().download(self._queue, self._array, 0, [])
            self._device_newer = False
            for other in self._siblings:
                other._host_newer = True

    @contextmanager
    def _transfer(self) -> Iterator[None]:
        readonly, self.readonly, self._moving = self.readonly, False, True
        try:
            yield
        finally:
            self.readonly, self._moving = readonly, False


_living: WeakSet[SyncedStorage] = WeakSet()


@published_in("pycompute")
class SyncedVector(Vector):
    """A vector of fixed length that is linked to a contiguous host array.

    Data moves only when one side is used after the other has changed, and then the whole of it moves, which
    may block. While the vector lives, the array is read-only outside `host`, and so is an array that it is a
    view of.
    """

    __slots__ = ("_synced",)

    def __init__(self, array: Any, *, on: Any = None) -> None:
        given, array = array, host_array(array)
        if isinstance(given, np.ndarray) and given.dtype.kind != "O":
            array = given  # the user's own object is the one to lock
        elif not (holds_values(given) or isinstance(given, bytes)):
            raise InvalidTypeError(
                f"a SyncedVector cannot see changes to a {type(given).__name__}: link a NumPy array"
            )
        require_one_dimension(array.shape)
        if is_forked():  # unpickling calls this constructor
            without_memory(self, len(array), native_type(array.dtype))
            return
        dtype, queue = native_type(array.dtype), resolve_queue(on)
        if not array.flags.c_contiguous:
            raise InvalidValueError("a SyncedVector needs a contiguous array: link the whole and slice it")
        self._synced = SyncedStorage(queue, array)
        region = DeviceRegion(self._synced, queue, 0, dtype.itemsize, len(array), dtype.itemsize)
        self._take_over(vector_over(region, dtype))
        del self._owner

    @public
    def host(self, write: bool = True) -> AbstractContextManager[NDArray[Any]]:
        """The array, up to date, for a `with` block. Blocks if the device has written since it last was.

        With `write=False` the array is read-only, and the device's copy stays current. Inside the block the
        device may not write the vector, nor, if the block writes, read it.
        """
        if write and self._synced.readonly:
            raise InvalidValueError("this SyncedVector's array is read-only: pass write=False")
        return self._synced.opened(bool(write))

    def __reduce__(self) -> tuple[Any, ...]:
        return SyncedVector, (self.to_numpy(),)

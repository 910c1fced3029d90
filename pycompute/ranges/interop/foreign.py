"""pyopencl's objects and arrays as ours, and ours as its arrays. Nothing is copied."""

from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from pycompute.compiler.dtypes import from_cltypes, is_vector
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.memory.storage import Storage
from pycompute.opencl.base import lifetime
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.peer import import_pyopencl, is_pyopencl
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.context import Context
from pycompute.opencl.device import Device
from pycompute.opencl.event import Event, UserEvent
from pycompute.opencl.image import Image
from pycompute.opencl.kernel import Kernel
from pycompute.opencl.pipe import Pipe
from pycompute.opencl.platform import Platform
from pycompute.opencl.program import Program
from pycompute.opencl.queue import Queue
from pycompute.opencl.sampler import Sampler
from pycompute.opencl.svm import SVM
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.region import byte_bounds

# Subclasses come before their bases.
_CLASSES: tuple[type[Handle], ...] = (
    Platform, Device, Context, Queue, SVM, Image, Pipe, Sampler, Program, Kernel, UserEvent, Event,
)  # fmt: skip


# An array's slices share its buffer and its list of events, and so one storage.
_storages: WeakValueDictionary[tuple[int, int], Storage] = WeakValueDictionary()


class ArrayParts(NamedTuple):
    storage: Storage
    queue: Queue
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int


def from_pyopencl(obj: Any) -> Any:
    """Our wrapper of one of pyopencl's OpenCL objects. Ours are returned as they are."""
    if isinstance(obj, Handle):
        return obj
    for kind in _CLASSES:
        if is_pyopencl(obj, kind._PYOPENCL):
            return kind._from_pyopencl(obj)
    if is_pyopencl(obj, "MemoryObjectHolder"):
        # A pooled buffer is no pyopencl.Buffer, and a pipe that came from us is no pyopencl.Pipe.
        return (Pipe if obj.type in Pipe._TYPES else Buffer)._from_pyopencl(obj)
    raise InvalidTypeError(f"expected one of pyopencl's objects or arrays, not {type(obj).__name__}")


def _is_their_memory(obj: object) -> bool:
    return is_pyopencl(obj, "MemoryObjectHolder") or is_pyopencl(obj, "SVMPointer")


def array_parts(obj: Any) -> ArrayParts | None:
    """What a pyopencl Array is made of, or None for anything else."""
    if not is_pyopencl(obj, "Array", "pyopencl.array"):
        return None
    shape, strides = tuple(map(int, obj.shape)), tuple(map(int, obj.strides))
    return ArrayParts(
        array_storage(obj), _queue_of(obj), from_cltypes(obj.dtype), shape, strides, int(obj.offset)
    )


def value_of(array: Any) -> np.ndarray[Any, Any]:
    """A host copy of a pyopencl Array of no dimensions, as its reductions give. Blocks."""
    value = np.empty(1, array.dtype)
    array_storage(array).download(_queue_of(array), value, int(array.offset), None)
    return value.reshape(())


def _queue_of(array: Any) -> Queue:
    return resolve_queue(array.context if array.queue is None else array.queue)


def array_storage(array: Any) -> Storage:
    """The memory of a pyopencl Array, linked to its events."""
    data, queue = array.base_data, _queue_of(array)
    if data is None:
        return _holding(array, Storage(queue.context, None, 0))
    # An array from `make_array` goes back to the storage that it came from.
    loan: _Loan | None = getattr(data, "_pycompute_loan", None)
    is_ours = loan is not None and loan.storage._foreign_events is array.events
    storage = loan.storage if loan is not None and is_ours else _storages.get((id(data), id(array.events)))
    if storage is None:
        storage = Storage.over(from_pyopencl(data), queue.context)
        storage._foreign_buffer = data  # keeps `data` alive, so that its id is not reused
        _storages[id(data), id(array.events)] = storage
    storage._link(array.events, queue)
    return _holding(array, storage)


def _holding(array: Any, storage: Storage) -> Storage:
    """`storage`, if the array lies within it. pyopencl checks neither `Array`'s arguments nor its slices."""
    shape, strides = tuple(map(int, array.shape)), tuple(map(int, array.strides))
    low, high = byte_bounds(shape, strides, int(array.offset), array.dtype.itemsize)
    if min(array.shape, default=1) < 0 or (0 not in array.shape and (low < 0 or high > storage.nbytes)):
        raise InvalidValueError(
            f"this pyopencl array, of shape {array.shape}, covers bytes {low} to {high} of a buffer of "
            f"{storage.nbytes}. pyopencl gives a slice that ends before it starts a wrong length"
        )
    return storage


class _Loan:
    """Attached to the buffer of an Array from `make_array`, and so dropped with that Array's last slice.

    pyopencl's commands keep nothing alive, so a host array or SVM behind them is held here until they end.
    """

    owner: object = None

    def __init__(self, storage: Storage, queue: Queue, owner: object) -> None:
        self.storage, self.queue = storage, queue._clone()  # the user may release the queue
        self.owner = None if _is_their_memory(owner) else owner  # pyopencl manages its own memory

    def __del__(self, lifetime: Any = lifetime) -> None:
        if self.owner is not None and lifetime.exiting is False:
            self.queue._hold_until_idle(self.owner)  # `events` has the writes, but not the reads
            for event in self.storage._foreign_events or ():
                lifetime.keep_until(event.int_ptr, self.owner)


def make_array(
    storage: Storage,
    queue: Queue,
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    offset: int,
) -> Any:
    """A pyopencl Array over the storage. `strides` and `offset` count bytes."""
    pyopencl = import_pyopencl("pyopencl.array")
    if is_vector(dtype):  # pyopencl's kernels know only its own
        theirs = import_pyopencl("pyopencl.cltypes").cltypes.vec_types.get((dtype[0], len(dtype.names or ())))
        dtype = theirs if theirs is not None and from_cltypes(theirs) == dtype else dtype
    if storage._memory is None:
        return pyopencl.array.Array(queue.to_pyopencl(), shape, dtype)
    data = storage.escape().to_pyopencl()
    data._pycompute_loan = _Loan(storage, queue, storage._memory._owner)
    events = []
    for other, event in storage._uses():
        events.append(event)
        other._flush()
        if other != queue or not queue._in_order:
            queue.barrier(wait_for=events[-1])  # pyopencl's arithmetic does not wait for an array's events
    shared = storage._foreign_events
    storage._link([event.to_pyopencl() for event in events] if shared is None else shared, queue)
    theirs = queue.to_pyopencl()
    return pyopencl.array.Array(
        theirs,
        shape,
        dtype,
        # pyopencl cannot copy from SVM into the buffer that it would allocate otherwise.
        allocator=pyopencl.tools.SVMAllocator(theirs.context, queue=theirs) if storage.svm else None,
        data=data,
        offset=offset,
        strides=strides,
        events=storage._foreign_events,
    )

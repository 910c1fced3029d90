"""pyopencl's objects and arrays as ours, and ours as its arrays. Nothing is copied."""

from typing import Any, NamedTuple

import numpy as np

from pycompute.core.buffer import Buffer
from pycompute.core.calls import is_pyopencl
from pycompute.core.context import Context
from pycompute.core.device import Device
from pycompute.core.event import Event, UserEvent
from pycompute.core.handle import Handle
from pycompute.core.image import Image
from pycompute.core.kernel import Kernel
from pycompute.core.pipe import Pipe
from pycompute.core.platform import Platform
from pycompute.core.program import Program
from pycompute.core.queue import Queue
from pycompute.core.sampler import Sampler
from pycompute.core.storage import Storage
from pycompute.core.svm import SVM
from pycompute.core.target import resolve_queue
from pycompute.errors import InvalidTypeError

# Subclasses come before their bases.
_CLASSES: tuple[type[Handle], ...] = (
    Platform, Device, Context, Queue, SVM, Image, Pipe, Sampler, Program, Kernel, UserEvent, Event,
)  # fmt: skip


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


def adopt_memory(obj: object) -> Buffer | SVM | None:
    """A Buffer or SVM, from ours or pyopencl's, or None for anything else."""
    if is_pyopencl(obj, "MemoryObjectHolder") or is_pyopencl(obj, "SVMPointer"):
        obj = from_pyopencl(obj)
    return obj if isinstance(obj, (Buffer, SVM)) else None


def array_parts(obj: Any) -> ArrayParts | None:
    """What a pyopencl Array is made of, or None for anything else."""
    if not is_pyopencl(obj, "Array", "pyopencl.array"):
        return None
    shape, strides = tuple(map(int, obj.shape)), tuple(map(int, obj.strides))
    return ArrayParts(array_storage(obj), _queue_of(obj), obj.dtype, shape, strides, int(obj.offset))


def _queue_of(array: Any) -> Queue:
    return resolve_queue(array.context if array.queue is None else array.queue)


def array_storage(array: Any) -> Storage:
    """The memory of a pyopencl Array, linked to its events."""
    data, context = array.base_data, _queue_of(array).context
    if data is None:
        return Storage(context, None, 0)
    # An array from `make_array` goes back to the storage that it came from.
    storage = getattr(data, "_pycompute_storage", None)
    if storage is None or storage._foreign_events is not array.events:
        storage = Storage.over(from_pyopencl(data), context)
        storage._link(array.events)
    return storage


def make_array(
    storage: Storage, queue: Queue, dtype: np.dtype[Any], length: int, stride: int, offset: int
) -> Any:
    """A pyopencl Array over the storage. `stride` and `offset` count bytes."""
    import pyopencl.array

    if storage._memory is None:
        return pyopencl.array.Array(queue.to_pyopencl(), (length,), dtype)
    data = storage.escape().to_pyopencl()
    if not storage.svm:
        data._pycompute_storage = storage
    if storage._foreign_events is None:
        events = []
        for other, event in storage._uses():
            events.append((event if event._ptr else other._marker([])).to_pyopencl())
            other._flush()
        storage._link(events)
    return pyopencl.array.Array(
        queue.to_pyopencl(),
        (length,),
        dtype,
        data=data,
        offset=offset,
        strides=(stride,),
        events=storage._foreign_events,
    )

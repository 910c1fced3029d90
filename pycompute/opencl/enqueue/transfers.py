"""The methods of `Queue` that move linear memory.

Device memory is a Buffer, SVM or contiguous Vector, or pyopencl's buffer or array. Offsets count bytes.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute._native import lib
from pycompute.errors import InvalidTypeError, InvalidValueError, Status
from pycompute.opencl.base.checks import choice, device_dtype
from pycompute.opencl.base.memory import host_bytes
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.enqueue import commands
from pycompute.opencl.enqueue.span import Span, span_of
from pycompute.opencl.event import Event, WaitFor, wait_list
from pycompute.opencl.svm import SVM

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.opencl.queue import Queue

MAP_FLAGS = {"rw": lib.CL_MAP_READ | lib.CL_MAP_WRITE, "r": lib.CL_MAP_READ, "w": lib.CL_MAP_WRITE}


def _use(
    queue: "Queue", span: Span, write: bool, wait_for: WaitFor, command: Callable[..., Event], *args: object
) -> Event:
    """Run one of `commands` on a span, in order with its other uses."""
    waits = wait_list(wait_for)
    if span.memory is None:
        return queue._marker(waits)
    given = waits.copy()
    span.order(queue, write, waits)
    event = command(queue, span.memory, span.offset, *args, waits)
    if write and span.storage is not None:
        span.storage.record_write(queue, event, span.nbytes, given)
        return event
    return span.record(queue, write, event)


def _transfer(
    queue: "Queue",
    command: Callable[..., Event],
    write: bool,
    buffer: Any,
    host: Any,
    offset: int,
    wait_for: WaitFor,
) -> Event:
    array = host_bytes(host, writable=not write)
    return _use(queue, span_of(buffer, queue).part(offset, array.size), write, wait_for, command, array)


def read(self: "Queue", buffer: Any, host: Any, offset: int = 0, *, wait_for: WaitFor = None) -> Event:
    """Fill the contiguous array `host` from device memory, starting `offset` bytes in. Blocks.

    From a GPU, 16 MiB or more go through 64 MiB of page-locked memory that the context keeps.
    """
    event = _transfer(self, upward.pinned.read, False, buffer, host, offset, wait_for)
    event.wait()
    span_of(buffer, self).report()
    return event


def write(self: "Queue", buffer: Any, host: Any, offset: int = 0, *, wait_for: WaitFor = None) -> Event:
    """Copy the contiguous array `host` into device memory, starting `offset` bytes in. Blocks.

    To a GPU, 16 MiB or more go through 64 MiB of page-locked memory that the context keeps.
    """
    event = _transfer(self, upward.pinned.write, True, buffer, host, offset, wait_for)
    event.wait()
    return event


def read_async(self: "Queue", buffer: Any, host: Any, offset: int = 0, *, wait_for: WaitFor = None) -> Event:
    """As `read`, but does not block. `host` is kept alive, and is filled once the event has ended."""
    return _transfer(self, commands.read, False, buffer, host, offset, wait_for)


def write_async(self: "Queue", buffer: Any, host: Any, offset: int = 0, *, wait_for: WaitFor = None) -> Event:
    """As `write`, but does not block. `host` is kept alive, and must not change until the event has ended."""
    return _transfer(self, commands.write, True, buffer, host, offset, wait_for)


def copy(
    self: "Queue",
    source: Any,
    target: Any,
    nbytes: int | None = None,
    *,
    source_offset: int = 0,
    target_offset: int = 0,
    wait_for: WaitFor = None,
) -> Event:
    """Copy `nbytes`, by default the rest of `source`, on the device. Does not block. Overlap is an error."""
    reading = span_of(source, self).part(source_offset, nbytes)
    writing = span_of(target, self).part(target_offset, reading.nbytes)
    waits = wait_list(wait_for)
    if isinstance(reading.memory, Buffer) and reading.memory._is_alias_of(writing.memory):
        # A copy between a buffer and its sub-buffer is undefined, and a driver need not find their overlap.
        reading, writing = reading.in_root(), writing.in_root()
    if reading.memory is None or writing.memory is None:
        return self._marker(waits)
    if reading.memory == writing.memory and abs(reading.offset - writing.offset) < reading.nbytes:
        raise InvalidValueError(
            "the source and target overlap; copy through another buffer", Status.MEM_COPY_OVERLAP
        )
    given = waits.copy()
    reading.order(self, False, waits)
    writing.order(self, True, waits)
    event = commands.copy(
        self, reading.memory, reading.offset, writing.memory, writing.offset, reading.nbytes, waits
    )
    return writing.record_copy(self, reading, event, given)


def fill(
    self: "Queue",
    buffer: Any,
    pattern: Any,
    offset: int = 0,
    nbytes: int | None = None,
    *,
    wait_for: WaitFor = None,
) -> Event:
    """Repeat `pattern` over `nbytes` of device memory, by default to its end. Does not block.

    The pattern is a NumPy scalar, an array or bytes, of a size that divides `nbytes`. A Python number has no
    size, so only 0 is accepted.
    """
    span = span_of(buffer, self).part(offset, nbytes)
    if type(pattern) in (int, float):
        if pattern != 0:
            raise InvalidTypeError(f"give the pattern a type, as in np.float32({pattern})")
        pattern = bytes(4 if (span.offset | span.nbytes) % 4 == 0 else 1)
    repeated = host_bytes(pattern, writable=False)
    if not repeated.size or span.nbytes % repeated.size:
        raise InvalidValueError(f"a pattern of {repeated.size} bytes does not divide {span.nbytes} bytes")
    return _use(self, span, True, wait_for, commands.fill, span.nbytes, repeated)


def migrate(self: "Queue", buffers: Any, *, to_host: bool = False, wait_for: WaitFor = None) -> Event:
    """Move device memory, one object or a list, to this queue's device or the host. Does not block."""
    spans = [
        span_of(buffer, self) for buffer in (buffers if isinstance(buffers, (list, tuple)) else [buffers])
    ]
    waits = wait_list(wait_for)
    events = []
    for span in spans:
        if span.memory is not None:
            span.order(self, False, waits)
            event = commands.migrate(
                self, span.memory, lib.CL_MIGRATE_MEM_OBJECT_HOST if to_host else 0, waits
            )
            events.append(span.record(self, False, event))
    return events[0] if len(events) == 1 else self._marker(events or waits)


def map(
    self: "Queue",
    buffer: Any,
    dtype: "DTypeLike | None" = None,
    *,
    offset: int = 0,
    nbytes: int | None = None,
    access: str = "rw",
    wait_for: WaitFor = None,
) -> AbstractContextManager[np.ndarray[Any, Any]]:
    """For `with`: device memory as a NumPy array, until the block ends. Blocks at both ends.

    `dtype` is by default the memory's own, or bytes. With `access="r"` nothing is written back. Do not use
    the array, or views of it, after the block. Within the block, no command may use any part of the memory,
    except that commands may read it with `access="r"`.
    """
    flags = choice(access, "access", MAP_FLAGS)
    span = span_of(buffer, self).part(offset, nbytes)
    element = device_dtype(dtype if dtype is not None else span.dtype if span.dtype is not None else np.uint8)
    if span.nbytes % element.itemsize:
        raise InvalidValueError(f"{span.nbytes} bytes are no whole number of {element} elements")
    waits, write = wait_list(wait_for), flags != lib.CL_MAP_READ
    if span.memory is None:
        return MapBlock(np.empty(0, element), None)
    span.order(self, write, waits)
    region = upward.pinned.Mapped.linear(self, span.memory, span.offset, span.nbytes, flags, waits)
    region.owner = span.storage  # keeps a vector's block out of the pool
    span.report()
    whole_svm = isinstance(buffer, SVM) and dtype is None and span.nbytes == buffer.nbytes
    array = buffer._shaped(region.array()) if whole_svm else region.array().view(element)
    written = span.storage if write else None
    if written is not None:
        written.count_mapping(1)

    def unmap() -> Event:
        event = span.record(self, write, region.unmap())
        if written is not None:
            written.count_mapping(-1)
        return event

    return MapBlock(array, unmap)


class MapBlock:
    """The `with` block of a mapped array."""

    def __init__(self, array: np.ndarray[Any, Any], unmap: Callable[[], Event] | None) -> None:
        self.array, self._unmap, self._ended = array, unmap, False

    def __enter__(self) -> np.ndarray[Any, Any]:
        if self._ended:
            raise InvalidValueError("this mapping has ended; map the memory again")
        return self.array

    def __exit__(self, *exception: object) -> None:
        self._ended = True
        self.array.flags.writeable = False
        if self._unmap is not None:
            self._unmap().wait()

"""The methods of `Queue` that move rectangles of buffers, which they see as arrays.

Shapes and origins are in NumPy's order, and count elements.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import ffi, lib
from pycompute.errors import InvalidTypeError, InvalidValueError, UnsupportedError
from pycompute.opencl.base.checks import device_dtype, sizes_argument
from pycompute.opencl.base.memory import Bytes, host_bytes
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.enqueue import commands
from pycompute.opencl.enqueue.span import Span, span_of
from pycompute.opencl.event import Event, WaitFor, wait_list

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.opencl.queue import Queue

Shape = int | Sequence[int]
Sizes = tuple[int, ...]


class StridesError(InvalidValueError, TypeError):
    """No row and slice pitch describe a host array."""


def checked_box(whole: Sizes, origin: Shape | None, shape: Shape | None) -> tuple[Sizes, Sizes]:
    """A user's origin and shape, checked against the whole. By default they cover it to its end."""
    start = (0,) * len(whole) if origin is None else sizes_argument(origin, "origin")
    rest = tuple(size - first for size, first in zip(whole, start, strict=False))
    extent = rest if shape is None else sizes_argument(shape, "shape")
    same_rank = len(whole) == len(start) == len(extent) <= 3
    if (
        not whole
        or not same_rank
        or not all(0 < size <= room for size, room in zip(extent, rest, strict=True))
    ):
        raise InvalidValueError(
            f"a region of shape {extent} at {start} is empty, or is out of bounds for shape {whole} "
            "(which may have up to three dimensions)"
        )
    return start, extent


def xyz(sizes: Sizes, padding: int, itemsize: int = 1) -> list[int]:
    """OpenCL's form: three numbers, the fastest axis first, which for buffers counts bytes."""
    return [sizes[-1] * itemsize, *sizes[-2::-1], padding, padding][:3]


def host_window(host: np.ndarray[Any, Any], ndim: int, writable: bool) -> tuple[Bytes, int, int]:
    """The bytes from the first to the last of a part of a larger array, and its row and slice pitches.

    Axes after the first `ndim` are a pixel's channels.
    """
    first_row = host[(0,) * (ndim - 1)]
    (slices, rows), (slice_pitch, row_pitch) = (
        (1, 1, *each[: ndim - 1])[-2:] for each in (host.shape, host.strides)
    )
    row_pitch = row_pitch if rows > 1 else first_row.nbytes
    if slices == 1:
        slice_pitch = row_pitch * rows
    elif rows == 1:
        row_pitch = slice_pitch
    if (
        not first_row.flags.c_contiguous
        or row_pitch < first_row.nbytes
        or slice_pitch < row_pitch * rows
        or slice_pitch % row_pitch
    ):
        raise StridesError(
            "the host array must be in C order, or a window of such an array as in a[2:5, 3:9], and this has "
            f"strides {host.strides}; np.ascontiguousarray makes a copy that is"
        )
    nbytes = (slices - 1) * slice_pitch + (rows - 1) * row_pitch + first_row.nbytes
    raw = np.lib.stride_tricks.as_strided(host_bytes(first_row, writable), (nbytes,), (1,))
    return raw, row_pitch, slice_pitch


def finished(event: Event, blocking: bool) -> Event:
    if blocking:
        event.wait()
    return event


def buffer_of(span: Span) -> Buffer:
    if not isinstance(span.memory, Buffer):
        raise UnsupportedError("OpenCL has no rectangular transfers for SVM; map it and use NumPy")
    return span.memory


class _Grid:
    """A rectangle in device memory that holds a C-ordered array of shape `whole`."""

    def __init__(
        self,
        queue: "Queue",
        buffer: Any,
        whole: Shape,
        itemsize: int,
        origin: Shape | None,
        shape: Shape | None,
    ) -> None:
        sizes = sizes_argument(whole, "the buffer's shape")
        start, self.shape = checked_box(sizes, origin, shape)
        self.span = span_of(buffer, queue).part(0, math.prod(sizes) * itemsize)
        self.memory = buffer_of(self.span)
        self.origin, self.region = xyz(start, 0, itemsize), xyz(self.shape, 1, itemsize)
        self.origin[0] += self.span.offset
        row, rows, _ = xyz(sizes, 1, itemsize)
        self.pitches = row, row * rows

    def move_to_copy(self, queue: "Queue", waits: list[Event]) -> Event:
        """Enqueue a copy of the array into a new buffer, in which the rectangle then lies."""
        original, self.memory = self.memory, Buffer(queue.context, self.span.nbytes)
        self.origin[0] -= self.span.offset
        return commands.copy(queue, original, self.span.offset, self.memory, 0, self.span.nbytes, waits)


def _transfer_rect(
    queue: "Queue",
    write: bool,
    buffer: Any,
    host: Any,
    buffer_shape: Shape,
    origin: Shape | None,
    wait_for: WaitFor,
) -> Event:
    if not isinstance(host, np.ndarray):
        raise InvalidTypeError("host must be a NumPy array with the rectangle's shape")
    grid = _Grid(queue, buffer, buffer_shape, host.itemsize, origin, host.shape)
    raw, *pitches = host_window(np.asarray(host), host.ndim, writable=not write)
    waits = wait_list(wait_for)
    grid.span.order(queue, write, waits)
    function = lib.clEnqueueWriteBufferRect if write else lib.clEnqueueReadBufferRect
    args = (
        grid.memory.native_handle,
        0,
        grid.origin,
        [0, 0, 0],
        grid.region,
        *grid.pitches,
        *pitches,
        ffi.from_buffer(raw),
    )
    return grid.span.record(queue, write, queue._enqueue(function, args, waits, (raw, grid.memory._owner)))


def read_rect(
    self: "Queue",
    buffer: Any,
    host: np.ndarray[Any, Any],
    buffer_shape: Shape,
    origin: Shape | None = None,
    *,
    blocking: bool = True,
    wait_for: WaitFor = None,
) -> Event:
    """Fill `host` from the rectangle of its shape at `origin`. Blocks if `blocking`.

    The buffer is seen as a C-ordered array of `buffer_shape`, with the elements of `host`. That is a
    contiguous array, or a window of one, such as `a[2:5, 3:9]`.
    """
    event = finished(_transfer_rect(self, False, buffer, host, buffer_shape, origin, wait_for), blocking)
    if blocking:
        span_of(buffer, self).report()
    return event


def write_rect(
    self: "Queue",
    buffer: Any,
    host: np.ndarray[Any, Any],
    buffer_shape: Shape,
    origin: Shape | None = None,
    *,
    blocking: bool = True,
    wait_for: WaitFor = None,
) -> Event:
    """The reverse of `read_rect`: copy `host` into the rectangle at `origin`. Blocks if `blocking`."""
    return finished(_transfer_rect(self, True, buffer, host, buffer_shape, origin, wait_for), blocking)


def copy_rect(
    self: "Queue",
    source: Any,
    target: Any,
    shape: Shape,
    dtype: "DTypeLike",
    *,
    source_shape: Shape,
    target_shape: Shape,
    source_origin: Shape | None = None,
    target_origin: Shape | None = None,
    wait_for: WaitFor = None,
) -> Event:
    """Copy a rectangle of `shape` between two buffers, each seen as a C-ordered array. Does not block."""
    itemsize = device_dtype(dtype).itemsize
    reading = _Grid(self, source, source_shape, itemsize, source_origin, shape)
    writing = _Grid(self, target, target_shape, itemsize, target_origin, shape)
    waits = wait_list(wait_for)
    given = waits.copy()
    reading.span.order(self, False, waits)
    writing.span.order(self, True, waits)
    if reading.memory._is_alias_of(writing.memory):  # a copy between a buffer and its sub-buffer is undefined
        waits = [reading.move_to_copy(self, waits)]
    handles = reading.memory.native_handle, writing.memory.native_handle
    args = *handles, reading.origin, writing.origin, reading.region, *reading.pitches, *writing.pitches
    event = self._enqueue(
        lib.clEnqueueCopyBufferRect, args, waits, (reading.memory._owner, writing.memory._owner)
    )
    return writing.span.record_copy(self, reading.span, event, given, is_dense=False)

"""The methods of `Queue` that move rectangles: parts of images, and of buffers seen as arrays.

Shapes and origins are in NumPy's order, and count pixels or elements.
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute._native import ffi, lib
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, UnsupportedError
from pycompute.opencl.base.checks import choice, device_dtype, sizes_argument
from pycompute.opencl.base.memory import Bytes, host_bytes
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.enqueue import commands
from pycompute.opencl.enqueue.span import Span, span_of
from pycompute.opencl.enqueue.transfers import MAP_FLAGS, MapBlock
from pycompute.opencl.event import Event, WaitFor, wait_list
from pycompute.opencl.image import Image, packed_pixels

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.opencl.queue import Queue

Shape = int | Sequence[int]
Sizes = tuple[int, ...]


class StridesError(InvalidValueError, TypeError):
    """No row and slice pitch describe a host array."""


def _box(whole: Sizes, origin: Shape | None, shape: Shape | None) -> tuple[Sizes, Sizes]:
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


def _xyz(sizes: Sizes, padding: int, itemsize: int = 1) -> list[int]:
    """OpenCL's form: three numbers, the fastest axis first, which for buffers counts bytes."""
    return [sizes[-1] * itemsize, *sizes[-2::-1], padding, padding][:3]


def _image(queue: "Queue", image: Any, write: bool = False) -> Image:
    adopted = Image._coerce(image)
    adopted._check_context(queue._context_ptr)
    if write and isinstance(adopted._owner, Buffer):
        span_of(adopted._owner, queue).require_writable()
    return adopted


def _window(host: np.ndarray[Any, Any], ndim: int, writable: bool) -> tuple[Bytes, int, int]:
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


def _host_pixels(host: Any, image: Image, extent: Sizes, writable: bool) -> tuple[Bytes, int, int]:
    """As `_window`, with the pitches as the calls on images take them."""
    size, ndim = image.element_size, len(extent)
    is_window = isinstance(host, np.ndarray) and not host.flags.c_contiguous and host.shape[:ndim] == extent
    if not is_window or host.nbytes != math.prod(extent) * size:
        return packed_pixels(host, extent, size, writable), 0, 0
    raw, row_pitch, slice_pitch = _window(np.asarray(host), ndim, writable)
    # The rows of an array of one-dimensional images count as its slices.
    return raw, row_pitch, slice_pitch if ndim == 3 else row_pitch * image.is_array


def _transfer_image(
    queue: "Queue",
    function: Any,
    image: Any,
    host: Any,
    origin: Shape | None,
    shape: Shape | None,
    wait_for: WaitFor,
) -> Event:
    write = function is lib.clEnqueueWriteImage
    image = _image(queue, image, write)
    start, extent = _box(image.shape, origin, shape)
    raw, *pitches = _host_pixels(host, image, extent, writable=not write)
    args = image.native_handle, 0, _xyz(start, 0), _xyz(extent, 1), *pitches, ffi.from_buffer(raw)
    return queue._enqueue(function, args, wait_list(wait_for), (raw, image._owner))


def _finished(event: Event, blocking: bool) -> Event:
    if blocking:
        event.wait()
    return event


def read_image(
    self: "Queue",
    image: Image,
    host: Any,
    origin: Shape | None = None,
    shape: Shape | None = None,
    *,
    blocking: bool = True,
    wait_for: WaitFor = None,
) -> Event:
    """Fill `host` from a region of an image, by default all. Blocks if `blocking`.

    `host` is a contiguous array, or a window of one, such as `a[2:5, 3:9]`.
    """
    return _finished(
        _transfer_image(self, lib.clEnqueueReadImage, image, host, origin, shape, wait_for), blocking
    )


def write_image(
    self: "Queue",
    image: Image,
    host: Any,
    origin: Shape | None = None,
    shape: Shape | None = None,
    *,
    blocking: bool = True,
    wait_for: WaitFor = None,
) -> Event:
    """The reverse of `read_image`: copy `host` into a region of an image. Blocks if `blocking`."""
    return _finished(
        _transfer_image(self, lib.clEnqueueWriteImage, image, host, origin, shape, wait_for), blocking
    )


def map_image(
    self: "Queue",
    image: Image,
    origin: Shape | None = None,
    shape: Shape | None = None,
    *,
    access: str = "rw",
    wait_for: WaitFor = None,
) -> AbstractContextManager[np.ndarray[Any, Any]]:
    """For `with`: a region of an image as a NumPy array, whose rows may be padded. Blocks at both ends.

    With `access="r"` nothing is written back. Do not use the array, or views of it, after the block.
    """
    flags = choice(access, "access", MAP_FLAGS)
    image = _image(self, image, flags != lib.CL_MAP_READ)
    start, extent = _box(image.shape, origin, shape)
    pixel, waits, strides = image.dtype, wait_list(wait_for), [image.element_size]

    def enqueue() -> tuple[int, int, Event]:
        box = _xyz(start, 0), _xyz(extent, 1)
        first, row_pitch, slice_pitch, event = commands.map_image(self, image, *box, flags, waits)
        # The rows of an array of one-dimensional images count as its slices.
        pitches = [slice_pitch] if image.is_array and len(extent) == 2 else [slice_pitch, row_pitch]
        strides[:] = [*pitches, *strides][-len(extent) :]
        last = sum((size - 1) * stride for size, stride in zip(extent, strides, strict=True))
        return first, last + pixel.itemsize, event

    region = upward.pinned.Mapped(self, image, flags, enqueue)
    channels = [pixel.base.itemsize] * pixel.ndim
    array: Any = np.ndarray((*extent, *pixel.shape), pixel.base, region.array(), 0, (*strides, *channels))
    return MapBlock(array, region.unmap)


def fill_image(
    self: "Queue",
    image: Image,
    pixel: Any,
    origin: Shape | None = None,
    shape: Shape | None = None,
    *,
    wait_for: WaitFor = None,
) -> Event:
    """Set a region of an image to one pixel, given as the host would read it back. Does not block."""
    image = _image(self, image)
    start, extent = _box(image.shape, origin, shape)
    # A row is written and then copied onward. This works on OpenCL 1.1, and for every format.
    row_shape = (1,) * (len(extent) - 1) + extent[-1:]
    row = np.empty(row_shape, image.dtype)
    try:
        row[...] = pixel
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidValueError(f"{pixel!r} is no pixel of type {image.dtype}: {error}") from None
    event = write_image(self, image, row, start, row_shape, blocking=False, wait_for=wait_for)
    done = list(row_shape)
    for axis in reversed(range(len(extent) - 1)):
        while done[axis] < extent[axis]:
            target, step = list(start), list(done)
            target[axis] += done[axis]
            step[axis] = min(done[axis], extent[axis] - done[axis])
            args = (
                image.native_handle,
                image.native_handle,
                _xyz(start, 0),
                _xyz(tuple(target), 0),
                _xyz(tuple(step), 1),
            )
            event = self._enqueue(lib.clEnqueueCopyImage, args, [event], image._owner)
            done[axis] += step[axis]
    return event


def copy_image(
    self: "Queue",
    source: Any,
    target: Any,
    shape: Shape | None = None,
    *,
    source_origin: Shape | None = None,
    target_origin: Shape | None = None,
    wait_for: WaitFor = None,
) -> Event:
    """Copy a region between two images of one format, or between an image and a buffer. Does not block.

    In a buffer the pixels lie packed in C order, and its origin is an offset in bytes.
    """
    waits = wait_list(wait_for)
    if not Image._accepts(source):
        return _copy_with_buffer(self, True, target, target_origin, source, source_origin, shape, waits)
    if not Image._accepts(target):
        return _copy_with_buffer(self, False, source, source_origin, target, target_origin, shape, waits)
    source, target = _image(self, source), _image(self, target, True)
    start, extent = _box(source.shape, source_origin, shape)
    end, _ = _box(target.shape, target_origin, extent)
    if source.format != target.format:
        raise InvalidTypeError(f"{source} and {target} differ in format", Status.IMAGE_FORMAT_MISMATCH)
    args = source.native_handle, target.native_handle, _xyz(start, 0), _xyz(end, 0), _xyz(extent, 1)
    return self._enqueue(lib.clEnqueueCopyImage, args, waits, (source._owner, target._owner))


def _copy_with_buffer(
    queue: "Queue",
    to_image: bool,
    image: Any,
    origin: Shape | None,
    buffer: Any,
    offset: Any,
    shape: Shape | None,
    waits: list[Event],
) -> Event:
    image = _image(queue, image, to_image)
    start, extent = _box(image.shape, origin, shape)
    span = span_of(buffer, queue).part(offset or 0, math.prod(extent) * image.element_size)
    memory, box = _buffer_of(span), (_xyz(start, 0), _xyz(extent, 1))
    if to_image:
        function = lib.clEnqueueCopyBufferToImage
        args = [memory.native_handle, image.native_handle, span.offset, *box]
    else:
        function = lib.clEnqueueCopyImageToBuffer
        args = [image.native_handle, memory.native_handle, *box, span.offset]
    span.order(queue, not to_image, waits)
    return span.record(
        queue, not to_image, queue._enqueue(function, args, waits, (image._owner, memory._owner))
    )


def _buffer_of(span: Span) -> Buffer:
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
        start, self.shape = _box(sizes, origin, shape)
        self.span = span_of(buffer, queue).part(0, math.prod(sizes) * itemsize)
        self.memory = _buffer_of(self.span)
        self.origin, self.region = _xyz(start, 0, itemsize), _xyz(self.shape, 1, itemsize)
        self.origin[0] += self.span.offset
        row, rows, _ = _xyz(sizes, 1, itemsize)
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
    raw, *pitches = _window(np.asarray(host), host.ndim, writable=not write)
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
    event = _finished(_transfer_rect(self, False, buffer, host, buffer_shape, origin, wait_for), blocking)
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
    return _finished(_transfer_rect(self, True, buffer, host, buffer_shape, origin, wait_for), blocking)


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

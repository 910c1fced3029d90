"""The methods of `Queue` that move parts of images.

Shapes and origins are in NumPy's order, and count pixels.
"""

import math
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute._native import ffi, lib
from pycompute.errors import InvalidTypeError, InvalidValueError, Status
from pycompute.opencl.base.checks import choice
from pycompute.opencl.base.memory import Bytes
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.enqueue import commands
from pycompute.opencl.enqueue.rectangles import (
    Shape,
    Sizes,
    buffer_of,
    checked_box,
    finished,
    host_window,
    xyz,
)
from pycompute.opencl.enqueue.span import span_of
from pycompute.opencl.enqueue.transfers import MAP_FLAGS, MapBlock
from pycompute.opencl.event import Event, WaitFor, wait_list
from pycompute.opencl.image import Image, packed_pixels

if TYPE_CHECKING:
    from pycompute.opencl.queue import Queue


def _image(queue: "Queue", image: Any, write: bool = False) -> Image:
    adopted = Image._coerce(image)
    adopted._check_context(queue._context_ptr)
    if write and isinstance(adopted._owner, Buffer):
        span_of(adopted._owner, queue).require_writable()
    return adopted


def _host_pixels(host: Any, image: Image, extent: Sizes, writable: bool) -> tuple[Bytes, int, int]:
    """As `host_window`, with the pitches as the calls on images take them."""
    size, ndim = image.element_size, len(extent)
    is_window = isinstance(host, np.ndarray) and not host.flags.c_contiguous and host.shape[:ndim] == extent
    if not is_window or host.nbytes != math.prod(extent) * size:
        return packed_pixels(host, extent, size, writable), 0, 0
    raw, row_pitch, slice_pitch = host_window(np.asarray(host), ndim, writable)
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
    start, extent = checked_box(image.shape, origin, shape)
    raw, *pitches = _host_pixels(host, image, extent, writable=not write)
    args = image.native_handle, 0, xyz(start, 0), xyz(extent, 1), *pitches, ffi.from_buffer(raw)
    return queue._enqueue(function, args, wait_list(wait_for), (raw, image._owner))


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
    return finished(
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
    return finished(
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
    start, extent = checked_box(image.shape, origin, shape)
    pixel, waits, strides = image.dtype, wait_list(wait_for), [image.element_size]

    def enqueue() -> tuple[int, int, Event]:
        box = xyz(start, 0), xyz(extent, 1)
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
    start, extent = checked_box(image.shape, origin, shape)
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
                xyz(start, 0),
                xyz(tuple(target), 0),
                xyz(tuple(step), 1),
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
    start, extent = checked_box(source.shape, source_origin, shape)
    end, _ = checked_box(target.shape, target_origin, extent)
    if source.format != target.format:
        raise InvalidTypeError(f"{source} and {target} differ in format", Status.IMAGE_FORMAT_MISMATCH)
    args = source.native_handle, target.native_handle, xyz(start, 0), xyz(end, 0), xyz(extent, 1)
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
    start, extent = checked_box(image.shape, origin, shape)
    span = span_of(buffer, queue).part(offset or 0, math.prod(extent) * image.element_size)
    memory, box = buffer_of(span), (xyz(start, 0), xyz(extent, 1))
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

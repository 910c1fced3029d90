"""Changes the length of a vector that owns its memory. A failure leaves the vector as it was."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.algorithms.elementwise import store
from pycompute.compiler import scalar_bytes
from pycompute.containers.fitting import fitted
from pycompute.errors import InvalidValueError, OutOfMemoryError, Status
from pycompute.opencl.base.hook import is_recording
from pycompute.ranges.base import Range, is_one_value
from pycompute.ranges.interop.host import HostRange
from pycompute.ranges.lazy import Permuted
from pycompute.ranges.makers import constant, counting, transformed
from pycompute.ranges.vector import Vector, allocate

_GROWTH = 2
_SMALLEST_BYTES = 512


def append(vector: Vector, value: Any) -> None:
    n, element = vector._length, np.frombuffer(scalar_bytes(value, vector.dtype), np.uint8)
    grown = _with_room(vector, n + 1, n)
    grown._regions[0].storage.upload(vector.queue, element, n * element.size, None)
    vector._take_over(grown)


def extend(vector: Vector, values: Any) -> None:
    _replace_tail(vector, vector._length, [fitted(values, vector.dtype, vector.queue)])


def insert(vector: Vector, place: int, value: Any) -> None:
    values = fitted([value] if is_one_value(value, vector.dtype) else value, vector.dtype, vector.queue)
    if values._length:
        _replace_tail(vector, place, [values, vector._part(place, vector._length - place)])


def delete(vector: Vector, start: int, count: int, step: int) -> None:
    """Remove the elements that `vector._part(start, count, step)` shows."""
    if not count:
        return
    if step < 0:
        start, step = start + (count - 1) * step, -step
    moved, gap = vector._length - start - count, step - 1
    if gap:
        # Each run of `gap` survivors has one more removed element ahead of it.
        places = transformed(counting(moved), lambda k: start + k + np.minimum(k // gap + 1, count))
        _replace_tail(vector, start, [Permuted(vector, places)])
    else:
        _replace_tail(vector, start, [vector._part(start + count, moved)])


def resize(vector: Vector, n: int, value: Any) -> None:
    kept, dtype = min(n, vector._length), vector.dtype
    _replace_tail(vector, kept, [constant(n - kept, np.zeros((), dtype) if value is None else value, dtype)])


def reserve(vector: Vector, n: int) -> None:
    if n > vector.capacity:
        vector._take_over(_moved(vector, n, vector._length)._part(0, vector._length))


def shrink_to_fit(vector: Vector) -> None:
    if vector.capacity > vector._length:
        vector._take_over(_moved(vector, vector._length, vector._length))


def _replace_tail(vector: Vector, kept: int, pieces: list[Range]) -> None:
    """Make the vector its first `kept` elements and then the pieces, which may be parts of it."""
    pieces = [piece for piece in pieces if piece._length]
    added = sum(piece._length for piece in pieces)
    grown = _with_room(vector, kept + added, kept)
    tail = grown._part(kept, added)
    if len(pieces) > 1 and grown._regions[0].storage is vector._regions[0].storage:
        # One piece would overwrite the next, and a failure between them would lose elements.
        pieces = [_joined(pieces, allocate(vector.queue, added, vector.dtype))]
    _joined(pieces, tail)
    vector._take_over(grown)


def _joined(pieces: list[Range], target: Vector) -> Vector:
    start = 0
    for piece in pieces:
        part = target._part(start, piece._length)
        if isinstance(piece, HostRange):
            region = part._regions[0]
            array = np.ascontiguousarray(piece._regions[0].array, part.dtype)
            region.storage.upload(region.queue, array, region.offset, None)
        else:
            store(piece, part, target.queue, None)
        start += piece._length
    return target


def _with_room(vector: Vector, n: int, kept: int) -> Vector:
    """`n` elements that start with the vector's first `kept`: in its own memory if they fit there."""
    if n > vector.capacity:
        roomy = max(n, _GROWTH * vector.capacity, _SMALLEST_BYTES // vector.dtype.itemsize)
        try:
            vector = _moved(vector, roomy, kept)
        except OutOfMemoryError:
            vector = _moved(vector, n, kept)
    return vector._part(0, n)


def _moved(vector: Vector, capacity: int, kept: int) -> Vector:
    if kept and is_recording():
        # The vector would point to the new memory now, but its elements be copied only when the graph runs.
        raise InvalidValueError(
            "a graph cannot record a vector's move into new memory: reserve or shrink it before the graph",
            Status.INVALID_OPERATION,
        )
    block = allocate(vector.queue, capacity, vector.dtype)
    store(vector._part(0, kept), block, None, None)
    block._regions[0].storage.reports_once = vector._regions[0].storage.reports_once
    return block

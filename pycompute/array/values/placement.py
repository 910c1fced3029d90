"""Where an array's elements lie in device memory, and the ranges through which kernels reach them."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute._native import make_vector
from pycompute.array.shapes import Shape, broadcast_strides, merged, picked
from pycompute.compiler import alignment
from pycompute.compiler.dtypes import DType
from pycompute.ranges.base import Range
from pycompute.ranges.layout import layout_at
from pycompute.ranges.region import SHAPES_KEPT, DeviceRegion, c_strides, outline, reach
from pycompute.ranges.shaped import (
    LONG_ROW,
    PACKED,
    REPEATED,
    SHORT_LENGTH,
    SPACED,
    Shaped,
    ShapedLayout,
    divisor_args,
)
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import interned

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage
    from pycompute.opencl import Queue


class Placement:
    """An immutable strided view of a storage.

    Offsets and strides count bytes. `vector` has the elements if they lie in C order, and is None otherwise.
    """

    __slots__ = (
        "_span",
        "dtype",
        "offset",
        "queue",
        "shape",
        "size",
        "storage",
        "strides",
        "vector",
    )

    vector: Vector | None
    _span: ElementSpan

    def __init__(
        self, storage: Storage, queue: Queue, dtype: DType, shape: Shape, strides: Shape, offset: int
    ) -> None:
        self.size, self.vector = math.prod(shape), None
        if not self.size:
            strides, offset = c_strides(shape, dtype.itemsize), 0
        self.storage, self.queue, self.dtype = storage, queue, dtype
        self.shape, self.strides, self.offset = shape, strides, offset
        if not self.size or _is_packed(shape, strides, dtype.itemsize):
            self.vector = self._line(0, dtype.itemsize, self.size)

    @staticmethod
    def over(vector: Vector, shape: Shape) -> Placement:
        """The placement of a vector that will not grow, in a shape with as many elements."""
        self, region, dtype = object.__new__(Placement), vector._regions[0], vector._code.dtype
        self.storage, self.queue, self.offset = region.storage, region.queue, region.offset
        self.dtype, self.shape, self.size = dtype, shape, vector._length
        self.strides = c_strides(shape, region.stride)
        self.vector = vector if region.stride == region.itemsize else None
        return self

    def viewed(self, shape: Shape, strides: Shape, shift: int = 0, dtype: DType | None = None) -> Placement:
        kind = self.dtype if dtype is None else dtype
        return Placement(self.storage, self.queue, kind, shape, strides, self.offset + shift)

    def permuted(self, order: Shape) -> Placement:
        return self.viewed(picked(self.shape, order), picked(self.strides, order))

    def extent(self) -> tuple[int, int]:
        """The first byte of the root buffer that it touches, and the one after the last."""
        (low, high), start = reach(self.shape, self.strides), self.storage.origin + self.offset
        return start + low, start + high + self.dtype.itemsize

    def may_overlap(self, other: Placement) -> bool:
        if self.storage.root != other.storage.root:
            return False
        if self is other and self.size:
            return True
        (low, high), (other_low, other_high) = self.extent(), other.extent()
        return low < other_high and other_low < high

    def overlaps(self, other: Placement) -> bool:
        """An exact test: interleaved slices share an extent but no byte."""
        if not (self.size and other.size and self.may_overlap(other)):
            return False
        both = [
            outline(e.storage.origin + e.offset, e.shape, e.strides, e.dtype.itemsize) for e in (self, other)
        ]
        return bool(np.shares_memory(both[0], both[1]))

    @property
    def repeats(self) -> bool:
        """Whether it is broadcast, so that several elements share memory."""
        axes = zip(self.shape, self.strides, strict=True)
        return self.vector is None and any(extent > 1 and not stride for extent, stride in axes)

    @property
    def span(self) -> ElementSpan:
        if not hasattr(self, "_span"):
            self._span = self._new_span()
        return self._span

    def _new_span(self) -> ElementSpan:
        if self.vector is not None:
            return ElementSpan(self.vector, c_strides(self.shape, 1), 0)
        moving = [stride * (extent > 1) for extent, stride in zip(self.shape, self.strides, strict=True)]
        size = self.dtype.itemsize
        step = size if all(stride % size == 0 for stride in moving) else math.gcd(*moving)
        low, high = reach(self.shape, moving) if self.size else (0, -step)
        vector = self._line(low, step, (high - low) // step + 1)
        return ElementSpan(vector, tuple([stride // step for stride in moving]), -low // step)

    def as_range(self, shape: Shape, order: Shape | None = None) -> tuple[Range, Shape | None]:
        """The elements, broadcast to a shape that is not empty, with the axes in this order.

        Also returns the extents by which a kernel must divide a position, or None if it need not.
        """
        if shape == self.shape and order is None and self.vector is not None:
            return self.vector, None
        walk = _walk(self.shape, self.strides, shape, order, self.dtype)
        if len(walk.extents) == 1 and walk.rows != REPEATED:
            return self._line(0, walk.geometry[1], walk.length), None
        storage, size = self.storage, self.dtype.itemsize
        is_aligned = walk.is_aligned and (storage.origin + self.offset) % alignment(self.dtype) == 0
        has_long_rows = walk.has_long_rows and self.queue.device._is_cpu
        traits = len(walk.extents), walk.rows, is_aligned, walk.length < SHORT_LENGTH, has_long_rows
        layout = interned(ShapedLayout, self.dtype, storage.svm, *traits)
        region = DeviceRegion(storage, self.queue, self.offset + walk.low, 1, walk.high - walk.low + size, 1)
        divisors = walk.extents if len(walk.extents) > 1 else None
        return Shaped(layout, region, walk.geometry, walk.length), divisors

    def _line(self, shift: int, stride: int, length: int) -> Vector:
        storage, offset, size = self.storage, self.offset + shift, self.dtype.itemsize
        layout, takes_stride = layout_at(self.dtype, storage.svm, storage.origin + offset, stride, size)
        line: Vector = make_vector(
            storage, self.queue, layout, offset, stride, length, size, takes_stride, False
        )
        return line


class ElementSpan(NamedTuple):
    """A vector that has all of an array's elements, and the array's strides and first position in that."""

    vector: Vector
    strides: Shape
    first: int


class _Walk(NamedTuple):
    extents: Shape
    length: int
    low: int
    high: int
    rows: int
    is_aligned: bool
    has_long_rows: bool
    geometry: tuple[Any, ...]


@lru_cache(maxsize=SHAPES_KEPT)
def _is_packed(shape: Shape, strides: Shape, itemsize: int) -> bool:
    return [stride for _, stride in merged(shape, strides)] in ([], [itemsize])


@lru_cache(maxsize=SHAPES_KEPT)
def _walk(own: Shape, strides: Shape, shape: Shape, order: Shape | None, dtype: DType) -> _Walk:
    strides = broadcast_strides(own, strides, shape)
    if order is not None:
        shape, strides = picked(shape, order), picked(strides, order)
    extents, strides = zip(*merged(shape, strides) or [(1, dtype.itemsize)], strict=True)
    low, high = reach(extents, strides)
    rows = {dtype.itemsize: PACKED, 0: REPEATED}.get(strides[-1], SPACED)
    divisors = [each for extent in extents[1:] for each in divisor_args(extent)]
    is_aligned = math.gcd(*strides) % alignment(dtype) == 0
    has_long_rows = len(extents) > 1 and extents[-1] >= LONG_ROW
    geometry = -low, *strides, *divisors
    return _Walk(extents, math.prod(extents), low, high, rows, is_aligned, has_long_rows, geometry)

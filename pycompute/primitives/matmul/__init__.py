"""Multiplies batches of matrices."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler import bind
from pycompute.opencl import Device
from pycompute.primitives.axis import chunk_count, is_chunked, split_tasks
from pycompute.primitives.common import divide_up, round_up
from pycompute.primitives.copy import copy_range
from pycompute.primitives.reduce_axis import Weights, reduce_axis
from pycompute.ranges.base import Range
from pycompute.ranges.layout import Contiguous
from pycompute.ranges.lazy import read_as, written_from
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# The values of NUMBER_KIND in matmul/numbers.cl, by NumPy's kind.
_NUMBER_KINDS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_UNSIGNED = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}
_QUAD = 4

# Products with no more terms, and with no more rows or columns on their narrower side, share no loads.
_DIRECT_TERMS = 8
_DIRECT_SIDE = 4

_LARGEST_SIDE = 16  # work-items
_DEPTHS = (16, 8, 4)
_LARGE_TILE = (16, 16, 2, 2)
# With 8 x 4 sums each, its work-items read local memory less than the square tile of that size would.
_MIDDLE_TILE = (8, 16, 2, 1, 16, 1)
# The deeper slab of a large tile takes 33 KiB, and OpenCL promises only 32.
_AMPLE_LOCAL_BYTES = 40 << 10
_MOST_FETCHED_BYTES = 80  # by a work-item, for each slab
_GROUPS_PER_UNIT = 4
_SHORTEST_PART = 128
# Rounding errors grow with the terms of one sum.
_LONGEST_PART = 1 << 13
# Large matrices get longer parts, so that the partial products stay a small share of the input.
_TERMS_PER_SIDE = 16

_CPU_HEIGHT = 6
_CPU_DEPTH = 256
_CPU_BLOCK_BYTES = 1 << 19
_CPU_LONGEST_PART = 1 << 16
# This many multiplications take about as long as moving one element.
_CPU_TERMS_PER_ELEMENT = 16


class _Tiling(NamedTuple):
    """The macros of the same names in matmul/gpu.cl."""

    down: int
    across: int
    row_quads: int
    column_quads: int
    depth: int
    buffers: int

    @property
    def threads(self) -> int:
        return self.down * self.across

    @property
    def height(self) -> int:
        return _QUAD * self.down * self.row_quads

    @property
    def width(self) -> int:
        return _QUAD * self.across * self.column_quads

    def local_bytes(self, itemsize: int) -> int:
        """For one tile."""
        return self.buffers * self.depth * (self.height + self.width + 2 * _QUAD) * itemsize


class _Blocking(NamedTuple):
    """The macros of the same names in matmul/cpu.cl."""

    scalars: int
    vectors: int
    height: int = _CPU_HEIGHT
    depth: int = _CPU_DEPTH


class _MatmulVariant(NamedTuple):
    a_transposed: bool
    b_transposed: bool
    method: _Tiling | _Blocking | None  # None multiplies directly


class _Matmul(Primitive):
    name = "matmul"
    roles = ("a", "b", "out")

    def needs(self, codes: dict[str, Any], options: _MatmulVariant) -> Needs:
        tiling, size = options.method, codes["a"].dtype.itemsize
        if not isinstance(tiling, _Tiling):
            return Needs("matmul", size, size, lambda _: 0)
        # The table gives the work-group and its registers. With this width, a vector is a quad.
        return Needs(
            "matmul",
            min(size, 8),
            1,
            lambda geometry: max(geometry.group // tiling.threads, 1) * tiling.local_bytes(size),
            odd_rows=False,
            widest_vector=_QUAD,
        )

    def constants(self, codes: dict[str, Any], options: _MatmulVariant) -> dict[str, int | str]:
        dtype = codes["a"].dtype
        size = _scalar_size(dtype)
        method = {} if options.method is None else options.method._asdict()
        return {
            "NUMBER_KIND": _NUMBER_KINDS[dtype.kind],
            "SCALAR": _UNSIGNED[size] if dtype.kind in "biu" else "float" if size == 4 else "double",
            "A_TRANSPOSED": options.a_transposed,
            "B_TRANSPOSED": options.b_transposed,
            "DIRECT": options.method is None,
            **{name.upper(): value for name, value in method.items()},
        }


_MATMUL = _Matmul()


def matmul_range(
    call: Call,
    a: Range,
    b: Range,
    target: Range,
    shape: tuple[int, int, int, int],
    a_transposed: bool,
    b_transposed: bool,
    a_batch_step: int,
    b_batch_step: int,
) -> None:
    """`target` gets the (batch, m, n) products of (m, k) matrices of `a` and (k, n) matrices of `b`.

    No extent is 0. The three have one type of number, and `target` overlaps neither input. A matrix lies in C
    order, or its transpose does, and starts a batch step after the one before.
    """
    batch, m, k, n = shape
    fold = Fold(np.add, target.dtype, target.dtype)
    # As in NumPy, a sum starts from +0, so that no product is -0.
    fold.start_from_identity("a product")
    a, b, target = read_as(a, fold.working), read_as(b, fold.working), written_from(target, fold.working)
    # A vector is its own transpose.
    a_transposed, b_transposed = a_transposed and m > 1 and k > 1, b_transposed and n > 1 and k > 1
    if batch > 1 and b_batch_step == 0 and a_batch_step == m * k and not a_transposed:
        batch, m = 1, batch * m
    product = _Product(call, a, b, target, fold, (batch, m, k, n), a_transposed, b_transposed)
    if n == 1 and (batch == 1 or a_batch_step == m * k):
        product.with_vectors(a, m, not a_transposed, b, b_batch_step)
    elif m == 1 and (batch == 1 or b_batch_step == k * n):
        product.with_vectors(b, n, b_transposed or n == 1, a, a_batch_step)
    elif k <= _DIRECT_TERMS and min(m, n) <= _DIRECT_SIDE:
        product.directly(a_batch_step, b_batch_step)
    elif is_chunked(call):
        product.in_blocks(a_batch_step, b_batch_step)
    else:
        product.in_tiles(a_batch_step, b_batch_step)


class _Product(NamedTuple):
    call: Call
    a: Range
    b: Range
    target: Range
    fold: Fold
    shape: tuple[int, int, int, int]
    a_transposed: bool
    b_transposed: bool

    def with_vectors(self, matrices: Range, lines: int, along_k: bool, vectors: Range, step: int) -> None:
        """A weighted sum along an axis of the matrices, which are consecutive."""
        call, fold, (batch, _, k, _) = self.call, self.fold, self.shape
        times = bind(np.multiply, (fold.working, fold.working))
        weights = Weights(vectors, times, lines if along_k else 1, step if batch > 1 else 0)
        shape = (batch * lines, k, 1) if along_k else (batch, k, lines)
        reduce_axis(call, matrices, shape, fold.function, fold.first(), True, self.target, weights)

    def directly(self, a_step: int, b_step: int) -> None:
        batch, m, k, n = self.shape
        kernels = self._kernels(self.target, None)
        if kernels.module.chunked:
            chunks, each = split_tasks(self.call, batch * m, batch * m * k * n)
            kernels.launch("multiply_small", chunks, *self.shape, a_step, b_step, each)
        else:
            groups = divide_up(batch * m * n, kernels.module.group)
            kernels.launch("multiply_directly", groups, *self.shape, a_step, b_step)

    def in_tiles(self, a_step: int, b_step: int) -> None:
        call, (batch, m, k, n) = self.call, self.shape
        device = call.queue.device
        limit = min(device.max_work_group_size, _LARGEST_SIDE**2)
        longest = max(_LONGEST_PART, _TERMS_PER_SIDE * min(m, n))
        while True:
            tiling = _tiling(self.shape, self.a.dtype.itemsize, limit, device)
            tiles = batch * divide_up(m, tiling.height) * divide_up(n, tiling.width)
            busy = device.max_compute_units * _GROUPS_PER_UNIT * limit // tiling.threads
            span = min(max(divide_up(k, max(busy // tiles, 1)), _SHORTEST_PART), longest, k)
            span = round_up(span, tiling.depth)
            parts = divide_up(k, span)
            sums = self.target if parts == 1 else call.vector(batch * parts * m * n, self.a.dtype)
            kernels = self._kernels(sums, tiling)
            if kernels.module.group >= tiling.threads:
                break
            limit = kernels.module.group
        groups = divide_up(tiles * parts, kernels.module.group // tiling.threads)
        kernels.launch("multiply_tiles", groups, *self.shape, a_step, b_step, span, parts)
        self._finish(sums, parts)

    def in_blocks(self, a_step: int, b_step: int) -> None:
        call, dtype, (batch, m, k, n) = self.call, self.a.dtype, self.shape
        blocking = _blocking(dtype, n, 4 * call.queue.device.native_vector_width_float)
        width = blocking.vectors * blocking.scalars * _scalar_size(dtype) // dtype.itemsize
        widest = max(_CPU_BLOCK_BYTES // (_CPU_DEPTH * dtype.itemsize), width)
        wide = round_up(divide_up(n, divide_up(n, widest)), width)
        work = batch * (m * n * k // _CPU_TERMS_PER_ELEMENT + (m + n) * k)
        blocks = batch * divide_up(n, wide)
        # Cutting the rows packs `b` again for each cut, and cutting k adds to the output.
        cuts = divide_up(chunk_count(call, work), blocks)
        high = round_up(divide_up(m, cuts if m >= k // 2 else 1), _CPU_HEIGHT)
        span = min(round_up(divide_up(k, 1 if m >= k // 2 else cuts), _CPU_DEPTH), _CPU_LONGEST_PART, k)
        parts = divide_up(k, span)
        in_place = parts == 1 and isinstance(self.target._code, Contiguous)
        sums = self.target if in_place else call.vector(batch * parts * m * n, dtype)
        chunks, each = split_tasks(call, blocks * parts * divide_up(m, high), work)
        packed = call.scratch(chunks * min(span, _CPU_DEPTH) * wide * dtype.itemsize)
        self._kernels(sums, blocking).launch(
            "multiply_blocks", chunks, packed, *self.shape, a_step, b_step, span, high, wide, each
        )
        self._finish(sums, parts)

    def _kernels(self, sums: Range, method: _Tiling | _Blocking | None) -> Kernels:
        variant = _MatmulVariant(self.a_transposed, self.b_transposed, method)
        return self.call.kernels(_MATMUL, (self.a, self.b, sums), variant)

    def _finish(self, sums: Range, parts: int) -> None:
        fold, (batch, m, _, n) = self.fold, self.shape
        if parts > 1:
            reduce_axis(
                self.call, sums, (batch, parts, m * n), fold.function, fold.first(), False, self.target
            )
        elif sums is not self.target:
            copy_range(self.call, sums, self.target)


def _scalar_size(dtype: np.dtype[Any]) -> int:
    return dtype.itemsize // 2 if dtype.kind == "c" else dtype.itemsize


def _tiling(shape: tuple[int, int, int, int], itemsize: int, group: int, device: Device) -> _Tiling:
    """The largest tile that the matrices fill, made by at most `group` work-items."""
    batch, m, k, n = shape
    large_depth = _DEPTHS[0 if device.local_mem_size >= _AMPLE_LOCAL_BYTES else 1]
    large = _Tiling(*_LARGE_TILE, large_depth, 2 if itemsize <= 4 else 1)
    middle = _Tiling(*_MIDDLE_TILE)
    for tiling, most_bytes in (large, 8), (middle, 4):
        is_filled = 4 * m > 3 * tiling.height and 4 * n > 3 * tiling.width
        if itemsize <= most_bytes and group >= large.threads and is_filled:
            tiles = batch * divide_up(m, tiling.height) * divide_up(n, tiling.width)
            if (
                tiles * divide_up(k, 4 * _SHORTEST_PART) * tiling.threads
                >= device.max_compute_units * large.threads
            ):
                return tiling
    down, across = _threads_along(m), _threads_along(n)
    while down * across > group:
        down, across = (down // 2, across) if down >= across else (down, across // 2)
    term_bytes = _QUAD * (down + across) * itemsize
    fitting = (depth for depth in _DEPTHS if depth * term_bytes <= _MOST_FETCHED_BYTES * down * across)
    return _Tiling(down, across, 1, 1, next(fitting, _QUAD), 1)


def _threads_along(extent: int) -> int:
    side = 2
    while side < _LARGEST_SIDE and _QUAD * side < extent:
        side *= 2
    return side


def _blocking(dtype: np.dtype[Any], n: int, vector_bytes: int) -> _Blocking:
    """Processors with vectors of 64 bytes have 32 registers for them, and others may have 16."""
    scalars = min(max(vector_bytes // _scalar_size(dtype), 4), 16)
    lanes = scalars * _scalar_size(dtype) // dtype.itemsize
    most = 4 if vector_bytes >= 64 and dtype.kind != "c" else 2
    return _Blocking(scalars, 1 if n <= lanes else 2 if n <= 2 * lanes else most)

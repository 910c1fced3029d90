"""Copies a batch of matrices, and turns rows into columns."""

from __future__ import annotations

from math import isqrt
from typing import Any, NamedTuple

from pycompute.primitives.axis import expected_geometry, is_chunked, split_tasks
from pycompute.primitives.common import divide_up, is_streamed
from pycompute.primitives.copy import asks_for_vector_calls, copy_range
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

_CPU_TILE_BYTES = 1 << 14


class _TransposeOptions(NamedTuple):
    row_bits: int = 0
    column_bits: int = 0
    streams: bool = False
    vector_calls: bool = False


class _Transpose(Primitive):
    name = "transpose"
    roles = ("in", "out")

    def needs(self, codes: dict[str, Any], options: _TransposeOptions) -> Needs:
        size = codes["in"].dtype.itemsize

        def local_bytes(geometry: Geometry) -> int:
            places = 1 << _tile_bits(geometry.group, geometry.items)
            return int((places + places // 32) * size)

        return Needs("transpose", size, size, local_bytes, in_vectors=False, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: _TransposeOptions) -> dict[str, int | str]:
        return {
            **{name.upper(): value for name, value in options._asdict().items()},
            "CACHED_PLACES": _cached_places(codes["in"].dtype.itemsize),
        }


_TRANSPOSE = _Transpose()


def transpose_range(call: Call, source: Range, shape: tuple[int, int, int], target: Range) -> None:
    """target[b, c, r] = source[b, r, c]. No extent is 0, and the two have one type and do not overlap."""
    batch, rows, columns = shape
    if rows == 1 or columns == 1:
        copy_range(call, source, target)
    elif is_chunked(call):
        places = _cached_places(source.dtype.itemsize)
        side = 1 << isqrt(places).bit_length() - 1
        wide = min(columns, places // min(rows, side))
        high = min(rows, max(places // wide // side, 1) * side)
        stacked = places // (rows * columns) if rows * columns <= places else 1
        tiles = divide_up(batch, stacked) * divide_up(rows, high) * divide_up(columns, wide)
        chunks, each = split_tasks(call, tiles, source._length)
        kernels = call.kernels(
            _TRANSPOSE,
            (source, target),
            _TransposeOptions(0, 0, is_streamed(call.queue, target), asks_for_vector_calls(call, source)),
        )
        kernels.launch("transpose_chunks", chunks, batch, rows, columns, stacked, high, wide, each)
    else:
        _transpose_tiles(call, source, shape, target)


def _transpose_tiles(call: Call, source: Range, shape: tuple[int, int, int], target: Range) -> None:
    batch, rows, columns = shape
    expected = expected_geometry(call, _TRANSPOSE.needs({"in": source._code}, _TransposeOptions()))
    bits = _tile_bits(expected.group, expected.items)
    # A tile's extents are compiled in, which saves most of the arithmetic.
    column_bits = _covering_bits(columns, bits - _covering_bits(rows, bits - bits // 2))
    row_bits = _covering_bits(rows, bits - column_bits)
    kernels = call.kernels(_TRANSPOSE, (source, target), _TransposeOptions(row_bits, column_bits))
    module = kernels.module
    bits = _tile_bits(module.group, module.tile // module.group)
    column_bits = min(column_bits, bits)
    row_bits = min(row_bits, bits - column_bits)
    groups = divide_up(rows, 1 << row_bits) * divide_up(columns, 1 << column_bits)
    groups *= divide_up(batch, 1 << bits - row_bits - column_bits)
    kernels.launch("transpose", groups, batch, rows, columns)


def _covering_bits(extent: int, most: int) -> int:
    """The bits that number `extent` places, up to `most`. It stays an `int` in a plan."""
    return next((bits for bits in range(most) if extent <= 1 << bits), most)


def _tile_bits(group: int, items: int) -> int:
    return group.bit_length() + items.bit_length() - 2


def _cached_places(itemsize: int) -> int:
    return max(_CPU_TILE_BYTES // itemsize, 1)

"""Writes the elements that pass a test, in order."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.primitives.common import (
    across_tiles,
    cleared,
    divide_up,
    is_streamed,
    is_wide,
    prefetch_constants,
    split_chunks,
    tiles_ahead,
    write_counted,
)
from pycompute.primitives.copy import copy_range
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.makers import constant
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

_COUNT_BYTES = 4
_FEW = 512
# The two blocks that a core has packed, on its stack. Other devices have little such memory.
_PACKED_BYTES = 1 << 18
_PORTABLE_PACKED_BYTES = 1 << 12


class _SelectOptions(NamedTuple):
    wide: bool
    streams: bool
    packed: int


class _Select(Primitive):
    name = "select"
    built_early = ("select_few",)
    roles = ("in", "keep", "pick", "out", "length")

    def needs(self, codes: dict[str, Any], options: _SelectOptions) -> Needs:
        size, width, index_size = codes["out"].dtype.itemsize, codes["in"].width, 8 if options.wide else 4

        def local_bytes(geometry: Geometry) -> int:
            return max(geometry.tile_scan_bytes(index_size), geometry.group * geometry.items * size)

        return Needs("select", max(size, width), width, local_bytes)

    def constants(self, codes: dict[str, Any], options: _SelectOptions) -> dict[str, int | str]:
        return {
            "WIDE_INDEX": options.wide,
            "STREAMS": options.streams,
            "PACKED": options.packed,
            "OUT_BYTES": codes["out"].dtype.itemsize,
            **prefetch_constants(codes, "in"),
        }


_SELECT = _Select()


def select_range(
    call: Call, source: Range, keep: Operand, pick: Operand, target: Range, length: Range
) -> None:
    """Writes `pick(x)` where `keep(x)`. If `target` is too short for them, only `length` is written."""
    n, capacity = source._length, target._length
    if not n:
        copy_range(call, constant(1, 0, length.dtype), length)
        return

    room = _PACKED_BYTES if call.queue.device._quirks.host_compiler else _PORTABLE_PACKED_BYTES
    packed = divide_up(room, 2 * target.dtype.itemsize)
    options = _SelectOptions(is_wide(n), is_streamed(call.queue, target), packed)

    def run(length: Range, needed: int) -> None:
        kernels = call.kernels(_SELECT, (source, keep, pick, target, length), options)
        if not kernels.module.chunked:
            ahead = tiles_ahead(call, kernels, source)
            across_tiles(call, kernels, "select_kept", n, 8 if is_wide(n) else 4, needed, capacity, ahead)
            return
        if n <= _FEW:
            kernels.launch("select_few", 1, n, needed, capacity)
            return
        chunks, span = split_chunks(kernels.module, n)
        cores, span = min(chunks, kernels.module.units), min(span, packed)
        status = cleared(call, kernels, (1 + divide_up(n, span)) * _COUNT_BYTES) if cores > 1 else 0
        kernels.launch("select_kept", cores, status, n, span, needed, capacity)

    write_counted(call, n, capacity, length, run)

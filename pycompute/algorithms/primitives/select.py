"""Writes the elements that pass a test, in order."""

from __future__ import annotations

from typing import Any

from pycompute.algorithms.call import Call
from pycompute.algorithms.primitives.common import across_tiles, is_wide, split_chunks, write_counted
from pycompute.algorithms.primitives.copy import copy_range
from pycompute.kernels.geometry import Geometry, Needs
from pycompute.kernels.loader import Primitive
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.layout import Contiguous
from pycompute.ranges.makers import constant

_COUNT_BYTES = 8


class _Select(Primitive):
    name = "select"
    roles = ("in", "keep", "pick", "out", "length")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        size, width, index_size = codes["out"].dtype.itemsize, codes["in"].width, 8 if options else 4

        def local_bytes(geometry: Geometry) -> int:
            return max(geometry.tile_scan_bytes(index_size), geometry.group * geometry.each * size)

        return Needs("select", max(size, width), width, local_bytes)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        words = isinstance(codes["out"], Contiguous) and codes["out"].width == 4
        return {"WIDE_INDEX": options, "CONTIGUOUS_WORDS": words}


_SELECT = _Select()


def select_range(
    call: Call, source: Range, keep: Operand, pick: Operand, target: Range, length: Range
) -> None:
    """Writes `pick(x)` where `keep(x)`. If `target` is too short for them, only `length` is written."""
    n, capacity = source._length, target._length
    if not n:
        copy_range(call, constant(1, 0, length.dtype), length)
        return

    def run(length: Range, needed: int) -> None:
        kernels = call.kernels(_SELECT, (source, keep, pick, target, length), is_wide(n))
        if not kernels.module.chunked:
            across_tiles(call, kernels, "select_kept", n, 8 if is_wide(n) else 4, needed, capacity)
            return
        chunks, span = split_chunks(kernels.module, n)
        counts = call.scratch(chunks * _COUNT_BYTES)
        kernels.launch("count_kept", chunks, counts, n, span)
        kernels.launch("select_kept", chunks, counts, n, span, needed, capacity)

    write_counted(call, n, capacity, length, run)

"""Writes the running fold of a range."""

from __future__ import annotations

from typing import Any

from pycompute.algorithms.call import Call
from pycompute.algorithms.primitives.common import (
    across_tiles,
    fold_constants,
    is_streamed,
    split_chunks,
    sum_constants,
)
from pycompute.kernels.geometry import Needs
from pycompute.kernels.loader import Primitive
from pycompute.ranges.base import Operand, Range


class _Scan(Primitive):
    name = "scan"
    roles = ("in", "op", "init", "out")

    def needs(self, codes: dict[str, Any], options: tuple[bool, ...]) -> Needs:
        # The accumulator alone sets the shape, so float bits do not depend on the ranges' layouts.
        size = codes["in"].dtype.itemsize
        return Needs("scan", size, size, lambda geometry: geometry.tile_scan_bytes(size))

    def constants(self, codes: dict[str, Any], options: tuple[bool, ...]) -> dict[str, int | str]:
        flags: dict[str, int] = dict(zip(("HAS_INIT", "EXCLUSIVE", "STREAMS"), options, strict=True))
        op = codes["op"]
        small_sum = op.builtin == "add" and op.dtype.kind in "iu" and op.dtype.itemsize <= 2
        flags["SMALL_SUM_BYTES"] = op.dtype.itemsize if small_sum else 0
        return {**flags, **fold_constants(op), **sum_constants(op)}


_SCAN = _Scan()


def scan_range(
    call: Call, source: Range, op: Operand, init: Range, has_init: bool, exclusive: bool, target: Range
) -> None:
    """All three ranges have the operator's type. An exclusive scan has an `init`."""
    n, size = source._length, source.dtype.itemsize
    if not n:
        return
    options = (has_init, exclusive, is_streamed(call.queue, target))
    kernels = call.kernels(_SCAN, (source, op, init, target), options)
    if not kernels.module.chunked:
        across_tiles(call, kernels, "scan", n, size)
        return
    chunks, span = split_chunks(kernels.module, n)
    totals = 0
    if chunks > 1:
        totals = call.scratch(chunks * size)
        kernels.launch("total_chunks", chunks - 1, totals, n, span)
    kernels.launch("scan", chunks, totals, n, span)

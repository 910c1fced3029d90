"""Writes the running fold of a range."""

from __future__ import annotations

from typing import Any

from pycompute.compiler import Source
from pycompute.primitives.associativity import check_operator, operator_check
from pycompute.primitives.common import (
    CHUNK_MULTIPLE,
    across_tiles,
    cleared,
    divide_up,
    fold_constants,
    is_streamed,
    prefetch_constants,
    round_up,
    split_chunks,
    sum_constants,
    tiles_ahead,
)
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# A core keeps two blocks in its cache: the one that it scans, and the one that it fetches.
_BLOCK_BYTES = 1 << 17
_FLAG_BYTES = 4


class _Scan(Primitive):
    name = "scan"
    roles = ("in", "op", "init", "out")

    def needs(self, codes: dict[str, Any], options: tuple[bool, ...]) -> Needs:
        # The accumulator alone sets the shape, so float bits do not depend on the ranges' layouts.
        size = codes["in"].dtype.itemsize
        return Needs("scan", size, size, lambda geometry: geometry.tile_scan_bytes(size))

    def constants(self, codes: dict[str, Any], options: tuple[bool, ...]) -> dict[str, int | str]:
        flags: dict[str, int] = dict(zip(("HAS_INIT", "EXCLUSIVE", "STREAMS"), options[:3], strict=True))
        op = codes["op"]
        small_sum = op.builtin == "add" and op.dtype.kind in "iu" and op.dtype.itemsize <= 4
        flags["SMALL_SUM_BYTES"] = op.dtype.itemsize if small_sum else 0
        flags["OUT_ADDRESSABLE"] = codes["out"].addressable
        return {**flags, **fold_constants(op), **sum_constants(op), **prefetch_constants(codes, "in")}

    def generated(
        self, source: Source, codes: dict[str, Any], options: tuple[bool, ...]
    ) -> dict[str, int | str]:
        return operator_check(source, codes["op"], options[3])


_SCAN = _Scan()


def scan_range(
    call: Call,
    source: Range,
    op: Operand,
    init: Range,
    has_init: bool,
    exclusive: bool,
    target: Range,
    checks: bool,
) -> None:
    """Scan `source` into `target`.

    Those and `init` have the operator's type. An exclusive scan has an `init`.
    """
    n, size = source._length, source.dtype.itemsize
    if not n:
        return
    options = (has_init, exclusive, is_streamed(call.queue, target), checks)
    kernels = call.kernels(_SCAN, (source, op, init, target), options)
    check_operator(kernels, n + has_init)
    if kernels.module.chunked:
        one_pass = call.queue.device._quirks.host_compiler and _can_fold_late(source, op, target)
        _scan_blocks(call, kernels, n, size, one_pass)
    else:
        across_tiles(call, kernels, "scan", n, size, tiles_ahead(call, kernels, source))


def _can_fold_late(source: Range, op: Operand, target: Range) -> bool:
    """A late block may be half overwritten, and a user's function need not be safe on such values."""
    if op._code.builtin and source._code.addressable:
        return True
    return not any(read.overlaps(written) for read in source._regions for written in target._regions)


def _scan_blocks(call: Call, kernels: Kernels, n: int, size: int, one_pass: bool) -> None:
    chunks, span = split_chunks(kernels.module, n)
    if chunks == 1:
        kernels.launch("scan", 1, 0, 0, n, span)
        return
    span = min(span, round_up(divide_up(_BLOCK_BYTES, size), CHUNK_MULTIPLE))
    blocks = divide_up(n, span)
    status_bytes, totals = (1 + blocks) * _FLAG_BYTES, call.scratch(blocks * size)
    if one_pass:
        status = cleared(call, kernels, status_bytes)
    else:
        status = call.scratch(status_bytes)
        kernels.launch("post_totals", blocks - 1, status, totals, span)
    kernels.launch("scan", min(chunks, kernels.module.units), status, totals, n, span)

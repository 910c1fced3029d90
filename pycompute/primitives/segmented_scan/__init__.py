"""Writes the running fold of the elements between each two offsets."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.compiler import Source, alignment
from pycompute.primitives.associativity import check_operator, operator_check
from pycompute.primitives.common import OffsetCheck, across_tiles, divide_up, round_up
from pycompute.primitives.merge import launch_searches
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

_PLACE_BYTES = 8
_HEAD_BYTES = 4
# A CPU sums a block from its own start, so this bounds the rounding error of a long segment.
_BLOCK_LENGTH = 1 << 14
# Up to these lengths, every work-group reads all the offsets in less time than two launches take. In a longer
# input it may read one for each work-item.
_FEW_OFFSETS, _LONGEST_FOR_FEW = 1 << 11, 1 << 22


class ScanKind(NamedTuple):
    has_init: bool
    exclusive: bool  # then it has an `init`
    checks_op: bool


def _item_size(dtype: Any) -> int:
    """The size of `item_t` in segmented_scan/common.cl."""
    return round_up(dtype.itemsize + _HEAD_BYTES, max(alignment(dtype), _HEAD_BYTES))


class _SegmentedScan(Primitive):
    name = "segmented_scan"
    table = "scan"
    roles = ("in", "offsets", "op", "init", "out", "bad", "faults")

    def needs(self, codes: dict[str, Any], options: ScanKind) -> Needs:
        # The accumulator alone sets the shape, so float bits do not depend on the ranges' layouts.
        dtype = codes["in"].dtype

        def local_bytes(shape: Geometry) -> int:
            return shape.tile_scan_bytes(_item_size(dtype)) + divide_up(shape.group * shape.items, 8)

        return Needs(self.table, dtype.itemsize, dtype.itemsize, local_bytes)

    def constants(self, codes: dict[str, Any], options: ScanKind) -> dict[str, int | str]:
        return {"HAS_INIT": options.has_init, "EXCLUSIVE": options.exclusive}

    def generated(self, source: Source, codes: dict[str, Any], options: ScanKind) -> dict[str, int | str]:
        return operator_check(source, codes["op"], options.checks_op)


_SEGMENTED_SCAN = _SegmentedScan()


def scan_segments(
    call: Call,
    source: Range,
    offsets: Range,
    check: OffsetCheck,
    op: Operand,
    init: Range,
    kind: ScanKind,
    target: Range,
) -> None:
    """Nothing is written if any offset is bad.

    Elements outside all segments are copied. `target` may be `source`, element by element.
    """
    n, count, item_size = source._length, offsets._length, _item_size(source.dtype)
    if not n:
        check.run()
        return
    operands = source, offsets, op, init, target, check.bad, check.faults
    kernels = call.kernels(_SEGMENTED_SCAN, operands, kind)
    if count > 1:
        check_operator(kernels, n + kind.has_init, count - 1)
    span = _BLOCK_LENGTH if kernels.module.chunked else kernels.module.tile
    spans = divide_up(n, span)
    few = _FEW_OFFSETS if n <= _LONGEST_FOR_FEW else kernels.module.group
    if not kernels.module.chunked and count <= few:
        across_tiles(call, kernels, "scan", n, item_size, 0, count)
        return
    check.run()
    firsts = call.scratch((spans + 1) * _PLACE_BYTES)
    launch_searches(kernels, "locate", spans + 1, firsts, spans, span, count)
    if not kernels.module.chunked:
        across_tiles(call, kernels, "scan", n, item_size, firsts, count)
        return
    totals = call.scratch(spans * item_size)
    if spans > 1:
        kernels.launch("fold_tails", spans - 1, totals, n, span, firsts, count)
        kernels.launch("scan_tails", 1, totals, spans - 1)
    kernels.launch("scan", spans, totals, n, span, firsts, count)

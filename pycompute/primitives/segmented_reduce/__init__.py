"""Folds the elements between each two offsets."""

from __future__ import annotations

from typing import Any

from pycompute.compiler import Source
from pycompute.primitives.associativity import check_operator, operator_check
from pycompute.primitives.common import (
    MOST_CHECKED,
    OffsetCheck,
    divide_up,
    fold_constants,
    fresh_slots,
    held_in_fold,
    prefetch_constants,
    split_chunks,
    split_tiles,
    sum_constants,
    term_constants,
)
from pycompute.primitives.copy import copy_range
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.inner_views import Guarded, can_fault
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

_PLACE_BYTES = 8
# About as many work-items as a compute unit runs at once.
_ITEMS_PER_UNIT = 1024
# Work-groups differ in speed with their segments, so long spans would leave the device idle at the end.
_LONGEST_SPAN_BYTES = 1 << 17
_CHECKED_AT_ONCE = 8
# In segmented_reduce/gpu_short_parts.cl a work-item stages half of its items, up to this many. Each has a
# byte for its mark, and the marks are padded.
_MOST_STAGED = 17
_MARK_PADDING = 7


class _SegmentedReduce(Primitive):
    name = "segmented_reduce"
    roles = ("in", "offsets", "op", "init", "out", "bad", "faults")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool]) -> Needs:
        size, width = codes["in"].dtype.itemsize, codes["in"].width

        def local_bytes(shape: Geometry) -> int:
            staged = min(shape.items // 2 | 1, _MOST_STAGED)
            return shape.group_scan_bytes(size) + shape.group * (staged * (size + 1) + _MARK_PADDING)

        return Needs("segmented", held_in_fold(codes["in"], codes["op"]), width, local_bytes, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool]) -> dict[str, int | str]:
        op = codes["op"]
        own = {"HAS_INIT": options[0], "COMMUTES": op.commutes, "CHECKED_AT_ONCE": _CHECKED_AT_ONCE}
        own["TERMS_CAN_FAULT"] = can_fault(codes["in"])
        own |= {"MOST_STAGED": _MOST_STAGED, **prefetch_constants(codes, "in")}
        return {**own, **fold_constants(op), **sum_constants(op), **term_constants(op, codes["in"])}

    def generated(
        self, source: Source, codes: dict[str, Any], options: tuple[bool, bool]
    ) -> dict[str, int | str]:
        return operator_check(source, codes["op"], options[1])


_SEGMENTED_REDUCE = _SegmentedReduce()


def reduce_segments(
    call: Call,
    source: Range,
    offsets: Range,
    op: Operand,
    init: Range,
    has_init: bool,
    target: Range,
    check: OffsetCheck,
    checks_op: bool,
) -> None:
    """An empty segment gets `init` in any case. If any offset is bad, no segment is written."""
    n, segments, size = source._length, target._length, source.dtype.itemsize
    if not n or not segments:
        check.run()
        copy_range(call, init._part(0, segments), Guarded(target, check.faults, segments))
        return
    operands = (source, offsets, op, init, target, check.bad, check.faults)
    kernels = call.kernels(_SEGMENTED_REDUCE, operands, (has_init, checks_op))
    check_operator(kernels, n + has_init, segments)
    module = kernels.module
    if module.chunked:
        groups, span = split_chunks(module, n)
    else:
        most_tiles = divide_up(_LONGEST_SPAN_BYTES, module.tile * (source._code.width or size))
        groups, span = split_tiles(module, n, divide_up(_ITEMS_PER_UNIT, module.group), most_tiles)
    if module.ptx:
        _fold_at_once(call, kernels, n, groups, span, offsets._length, size)
        return

    checked = offsets._length if offsets._length <= MOST_CHECKED else 0
    if not checked:
        check.run()
    owned, totals = call.scratch((groups + 1) * _PLACE_BYTES), call.scratch(groups * 2 * size)
    searchers = divide_up(groups + 1, module.group) + bool(checked)
    kernels.launch("locate", searchers, owned, n, span, offsets._length, checked)
    kernels.launch("fold_segments", groups, owned, totals, n, span)
    if groups > 1:
        kernels.launch("join_spans", 1 if module.chunked else groups, owned, totals, n, span)


def _fold_at_once(
    call: Call, kernels: Kernels, n: int, groups: int, span: int, boundaries: int, item_size: int
) -> None:
    """One launch checks and folds. Each checking work-group's count takes the room of one slot."""
    module = kernels.module
    checking = min(divide_up(boundaries, _CHECKED_AT_ONCE), module.units * _ITEMS_PER_UNIT)
    checkers = divide_up(checking, module.group)
    state = fresh_slots(call, kernels, checkers + groups, item_size)
    kernels.launch("fold_at_once", checkers + groups, state, n, span, boundaries, checkers)

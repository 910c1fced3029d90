"""Sorts by a comparison, stably and in place: a whole range, or each of its segments."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.common import cleared, divide_up, split_chunks
from pycompute.primitives.merge import (
    element_constants,
    launch_searches,
    merging_needs,
    room_for_cuts,
)
from pycompute.primitives.radix_sort import is_bare_integer, key_constants
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.lazy import Zipped
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# The sizes of `Plan` and `Head` in merging/pieces.cl, and of one work-item's share of `Segments`.
_PLAN_BYTES = 16
_HEAD_BYTES = 24
_SEGMENTS_BYTES = 8
_GROUPS_PER_UNIT = 16


class _MergeSort(Primitive):
    name = "merge_sort"
    roles = ("less", "keys", "spare_keys", "offsets", "sort_key")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        table, extra = ("segmented_sort", _SEGMENTS_BYTES) if "offsets" in codes else ("merge_sort", 0)
        size = codes["keys"].dtype.itemsize
        return merging_needs(table, size, lambda geometry, tile: tile + geometry.group * extra)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        flags = element_constants(codes["keys"], codes["spare_keys"])
        flags |= {"SEGMENTED": "offsets" in codes, "RADIX": "sort_key" in codes}
        if "sort_key" in codes:
            flags |= key_constants(codes["sort_key"], options)
            flags |= {"HAS_VALUES": False, "WIDE_INDEX": True}
            dtype = codes["keys"].dtype
            flags["BARE_BYTES"] = dtype.itemsize == 1 and is_bare_integer(dtype, codes["sort_key"])
        return flags


_MERGE_SORT = _MergeSort()


def merge_sort(call: Call, keys: Range, less: Operand) -> None:
    """All memory is taken before the first kernel that moves anything, as in `radix_sort`."""
    if keys._length > 1:
        kernels = call.kernels(_MERGE_SORT, (less, keys, _spare_for(call, keys)), False)
        _sort(call, kernels, keys._length, 0, 0)


def sort_segments(
    call: Call, keys: Range, offsets: Range, faults: Range, less: Operand, key: Operand | None, reverse: bool
) -> None:
    """Sorts between the int64 `offsets`, unless the one int64 in the new vector `faults` is nonzero.

    Where `key` and `reverse` give the same order as `less`, a CPU sorts its pieces by radix.
    """
    if keys._length < 2:
        return
    operands: tuple[Operand, ...] = (less, keys, call.vector(keys._length, keys.dtype), offsets)
    if key is not None:
        operands += (key,)
    kernels = call.kernels(_MERGE_SORT, operands, reverse)
    _sort(call, kernels, keys._length, faults._args[0], offsets._length)


def _spare_for(call: Call, keys: Range) -> Range:
    """A zip's members stay apart, which saves the padding of their tuple."""
    if type(keys) is Zipped:
        return Zipped(*[_spare_for(call, member) for member in keys._members])
    return call.vector(keys._length, keys.dtype)


def _sort(call: Call, kernels: Kernels, n: int, faults: int, offset_count: int) -> None:
    module = kernels.module
    tiles, span = split_chunks(module, n) if module.chunked else (divide_up(n, module.tile), module.tile)
    cuts = 0 if module.chunked else room_for_cuts(call, kernels, tiles)
    plan, groups = 0, tiles
    if offset_count:
        plan = cleared(call, kernels, _PLAN_BYTES + (tiles + 1) * _HEAD_BYTES)
        groups = min(2 * tiles, module.units * _GROUPS_PER_UNIT)
        launch_searches(kernels, "plan_tiles", tiles + 1, plan, tiles, span, faults, offset_count)
        if not module.chunked:
            kernels.launch("check_order", min(groups, tiles), plan, faults, offset_count)
    kernels.launch("sort_tiles", tiles, plan, n, span, faults, offset_count)
    if offset_count and module.ptx and not cuts and tiles > 1:
        kernels.launch("merge_all_passes", groups, plan, n)
        return
    for number in range((tiles - 1).bit_length()):
        if module.chunked:
            kernels.launch("merge_chunks", tiles, plan, n, span, number)
            continue
        if cuts:
            launch_searches(kernels, "cut_tiles", tiles, plan, cuts, n, number)
        kernels.launch("merge_tiles", groups, plan, cuts, n, number)

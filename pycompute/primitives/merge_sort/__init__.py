"""Sorts by a comparison, stably and in place: a whole range, or each of its segments."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.primitives.common import MOST_CHECKED, OffsetCheck, cleared, divide_up, split_chunks
from pycompute.primitives.merge import (
    START_BYTES,
    element_constants,
    launch_searches,
    merging_needs,
    room_for_cuts,
)
from pycompute.primitives.radix_sort import (
    LongSegments,
    is_bare_integer,
    key_constants,
    sort_long_segments,
    spare_for,
)
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# The sizes of `Plan` and `Head` in merging/pieces.cl, and of one work-item's share of `Segments`.
_PLAN_BYTES = 24 + 64 * 4
_HEAD_BYTES = 24
_SEGMENT_BYTES = 16
_SEGMENTS_BYTES = 8
_GROUPS_PER_UNIT = 16
# One work-group plans this many tiles in less time than two more launches take. On NVIDIA it has this size.
_MOST_PLANNED_AT_ONCE = 8192
_PLANNERS = 512
# Up to this many tiles for each compute unit, the passes' launches would cost more than the searches.
_MERGED_AT_ONCE_PER_UNIT = 64
# By the size of the key: from this power of two on, a GPU sorts a segment sooner by radix than by merging.
_LONG_BITS = {4: 17, 8: 19}
# A shorter input would feel the radix sort's launches, which are idle if no segment is long.
_FEWEST_FOR_LONG = 1 << 22
_FEWEST_FOR_LONG_CHUNKED = 1 << 19


class _MergeOptions(NamedTuple):
    is_proven: bool  # whether `less` is known to be a strict weak order
    reverse: bool = False


class _MergeSort(Primitive):
    name = "merge_sort"
    roles = ("less", "keys", "spare_keys", "offsets", "bad", "sort_key")

    def needs(self, codes: dict[str, Any], options: _MergeOptions) -> Needs:
        table, extra = ("segmented_sort", _SEGMENTS_BYTES) if "offsets" in codes else ("merge_sort", 0)
        size = codes["keys"].dtype.itemsize
        extra += 0 if options.is_proven else START_BYTES
        return merging_needs(table, size, lambda geometry, tile: tile + geometry.group * extra)

    def constants(self, codes: dict[str, Any], options: _MergeOptions) -> dict[str, int | str]:
        flags = element_constants(codes["keys"], codes["spare_keys"])
        flags |= {"SEGMENTED": "offsets" in codes, "RADIX": "sort_key" in codes}
        flags["CHECKS_CUTS"] = not options.is_proven
        if "sort_key" in codes:
            flags |= key_constants(codes["sort_key"], options.reverse)
            flags |= {"HAS_VALUES": False, "WIDE_INDEX": True}
            dtype = codes["keys"].dtype
            flags["BARE_BYTES"] = dtype.itemsize == 1 and is_bare_integer(dtype, codes["sort_key"])
        return flags


_MERGE_SORT = _MergeSort()


def merge_sort(call: Call, keys: Range, less: Operand, is_proven: bool) -> None:
    """All memory is taken before the first kernel that moves anything, as in `radix_sort`.

    Unless `less` `is_proven` to be an order, the kernels see to it that no element is lost.
    """
    if keys._length > 1:
        kernels = call.kernels(_MERGE_SORT, (less, keys, spare_for(call, keys)), _MergeOptions(is_proven))
        _sort(call, kernels, keys._length, None, 0, is_proven, LongSegments())


def sort_segments(
    call: Call,
    keys: Range,
    offsets: Range,
    longest: int,
    check: OffsetCheck,
    less: Operand,
    is_proven: bool,
    key: Operand | None,
    reverse: bool,
) -> None:
    """Sorts between the int64 `offsets`, unless any is bad. `check.faults` is a new vector of one int64.

    No segment is longer than `longest`. Where `key` and `reverse` give the same order as `less`, the radix
    sort takes the long segments, and a CPU sorts its pieces by radix too.
    """
    if keys._length < 2:
        check.run()
        return
    n, spare = keys._length, call.vector(keys._length, keys.dtype)
    operands: tuple[Operand, ...] = (less, keys, spare, offsets, check.bad)
    if key is not None:
        operands += (key,)
    kernels = call.kernels(_MERGE_SORT, operands, _MergeOptions(is_proven, reverse))
    long = LongSegments() if key is None else _room_for_long(call, kernels, n, longest, key)
    _sort(call, kernels, n, check, offsets._length, is_proven, long)
    if key is not None and long.slots:
        sort_long_segments(call, keys, spare, key, reverse, long)


def _room_for_long(call: Call, kernels: Kernels, n: int, longest: int, key: Operand) -> LongSegments:
    """An empty table, if any segment could be so long that a radix sort by the whole device would pay."""
    module = kernels.module
    if n < (_FEWEST_FOR_LONG_CHUNKED if module.chunked else _FEWEST_FOR_LONG):
        return LongSegments()
    if module.chunked:
        slot_bits = split_chunks(module, n)[1].bit_length() - 1
    else:
        slot_bits = _LONG_BITS[max(key._code.dtype.itemsize, 4)]
    if not longest >> slot_bits:
        return LongSegments()
    slots = (n >> slot_bits) + 2
    return LongSegments(call.scratch(slots * _SEGMENT_BYTES), slot_bits, slots)


def _sort(
    call: Call,
    kernels: Kernels,
    n: int,
    check: OffsetCheck | None,
    offset_count: int,
    is_proven: bool,
    long: LongSegments,
) -> None:
    module = kernels.module
    tiles, span = split_chunks(module, n) if module.chunked else (divide_up(n, module.tile), module.tile)
    at_once = check is not None and module.ptx and 1 < tiles <= module.units * _MERGED_AT_ONCE_PER_UNIT
    cuts = 0 if module.chunked or at_once else room_for_cuts(call, kernels, tiles)
    may_stop = not (is_proven or module.chunked) and tiles > 1
    plan, groups = call.scratch(_PLAN_BYTES) if may_stop and not offset_count else 0, tiles
    faults = 0 if check is None else check.faults._args[0]
    if check is not None:
        plan_bytes = _PLAN_BYTES + (tiles + 1) * _HEAD_BYTES
        planned = tiles, span, faults, offset_count, long.slot_bits
        if offset_count <= MOST_CHECKED and tiles <= _MOST_PLANNED_AT_ONCE:
            plan = call.scratch(plan_bytes)
            kernels.launch("plan_at_once", 1, plan, *planned, group=_PLANNERS if module.ptx else module.group)
        else:
            check.run()
            plan = cleared(call, kernels, plan_bytes)
            launch_searches(kernels, "plan_tiles", tiles + 1, plan, *planned)
        groups = min(2 * tiles, module.units * _GROUPS_PER_UNIT)
        if not module.chunked:
            kernels.launch("check_order", min(groups, tiles), plan, faults, offset_count)
    if long.slots:
        found = plan, long.table, long.slots, faults, offset_count, not module.chunked
        launch_searches(kernels, "find_long_segments", long.slots, *found)
    kernels.launch("sort_tiles", tiles, plan, n, span, faults, offset_count)
    # How many tiles after its first a segment can reach, if it is merged.
    passes = (min(tiles - 1, divide_up(1 << long.slot_bits, span)) if long.slots else tiles - 1).bit_length()
    if at_once:
        kernels.launch("merge_all_passes", groups, plan, n)
    for number in range(0 if at_once else passes):
        if module.chunked:
            kernels.launch("merge_chunks", tiles, plan, n, span, number)
            continue
        if cuts:
            launch_searches(kernels, "cut_tiles", tiles, plan, cuts, n, number)
        kernels.launch("merge_tiles", groups, plan, cuts, n, number)
    if may_stop:
        kernels.launch("undo_pass", min(tiles, module.units), plan, n, passes)

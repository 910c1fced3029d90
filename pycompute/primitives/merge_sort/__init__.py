"""Sorts by a comparison, stably and in place: a whole range, or each of its segments."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.primitives.common import cleared, divide_up, split_chunks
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
# By the size of the key: from this power of two on, a GPU sorts a segment sooner by radix than by merging.
_LONG_BITS = {4: 17, 8: 19}
# A shorter input would feel the radix sort's launches, which are idle if no segment is long.
_FEWEST_FOR_LONG = 1 << 22
_FEWEST_FOR_LONG_CHUNKED = 1 << 19


class _Options(NamedTuple):
    is_proven: bool  # whether `less` is known to be a strict weak order
    reverse: bool = False


class _MergeSort(Primitive):
    name = "merge_sort"
    roles = ("less", "keys", "spare_keys", "offsets", "sort_key")

    def needs(self, codes: dict[str, Any], options: _Options) -> Needs:
        table, extra = ("segmented_sort", _SEGMENTS_BYTES) if "offsets" in codes else ("merge_sort", 0)
        size = codes["keys"].dtype.itemsize
        extra += 0 if options.is_proven else START_BYTES
        return merging_needs(table, size, lambda geometry, tile: tile + geometry.group * extra)

    def constants(self, codes: dict[str, Any], options: _Options) -> dict[str, int | str]:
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
        kernels = call.kernels(_MERGE_SORT, (less, keys, spare_for(call, keys)), _Options(is_proven))
        _sort(call, kernels, keys._length, 0, 0, is_proven, LongSegments())


def sort_segments(
    call: Call,
    keys: Range,
    offsets: Range,
    longest: int,
    faults: Range,
    less: Operand,
    is_proven: bool,
    key: Operand | None,
    reverse: bool,
) -> None:
    """Sorts between the int64 `offsets`, unless the one int64 in the new vector `faults` is nonzero.

    No segment is longer than `longest`. Where `key` and `reverse` give the same order as `less`, the radix
    sort takes the long segments, and a CPU sorts its pieces by radix too.
    """
    if keys._length < 2:
        return
    n, spare = keys._length, call.vector(keys._length, keys.dtype)
    operands: tuple[Operand, ...] = (less, keys, spare, offsets)
    if key is not None:
        operands += (key,)
    kernels = call.kernels(_MERGE_SORT, operands, _Options(is_proven, reverse))
    long = LongSegments() if key is None else _room_for_long(call, kernels, n, longest, key)
    _sort(call, kernels, n, faults._args[0], offsets._length, is_proven, long)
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
    call: Call, kernels: Kernels, n: int, faults: int, offset_count: int, is_proven: bool, long: LongSegments
) -> None:
    module = kernels.module
    tiles, span = split_chunks(module, n) if module.chunked else (divide_up(n, module.tile), module.tile)
    cuts = 0 if module.chunked else room_for_cuts(call, kernels, tiles)
    may_stop = not (is_proven or module.chunked) and tiles > 1
    plan, groups = call.scratch(_PLAN_BYTES) if may_stop and not offset_count else 0, tiles
    if offset_count:
        plan = cleared(call, kernels, _PLAN_BYTES + (tiles + 1) * _HEAD_BYTES)
        groups = min(2 * tiles, module.units * _GROUPS_PER_UNIT)
        launch_searches(
            kernels, "plan_tiles", tiles + 1, plan, tiles, span, faults, offset_count, long.slot_bits
        )
        if not module.chunked:
            kernels.launch("check_order", min(groups, tiles), plan, faults, offset_count)
    if long.slots:
        found = plan, long.table, long.slots, faults, offset_count, not module.chunked
        launch_searches(kernels, "find_long_segments", long.slots, *found)
    kernels.launch("sort_tiles", tiles, plan, n, span, faults, offset_count)
    # How many tiles after its first a segment can reach, if it is merged.
    passes = (min(tiles - 1, divide_up(1 << long.slot_bits, span)) if long.slots else tiles - 1).bit_length()
    at_once = offset_count and module.ptx and not cuts and tiles > 1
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

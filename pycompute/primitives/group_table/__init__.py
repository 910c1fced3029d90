"""Counts, sums and maxima for each distinct key, in a hash table or a directly indexed one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler.composition import same_value
from pycompute.compiler.dtypes import UINT64
from pycompute.primitives.common import divide_up, split_chunks
from pycompute.primitives.group_table.buckets import fill_by_buckets
from pycompute.primitives.group_table.cells import (
    ROW_ROLES,
    STATUS_WORDS,
    FilledTable,
    TableShape,
    cached_slots,
    cell_constants,
    groups_at_once,
    local_bytes,
    row_needs,
)
from pycompute.primitives.radix_sort import radix_sort
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Module, Primitive
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

_SLOT = np.dtype(np.uint32)
_PLACES_PER_ITEM = 4
# The rows that claim their slots ahead of the others, if they are a small part of all.
_CLAIMED_PER_SLOT, _ROWS_PER_CLAIMED = 4, 16
# So few work-groups list the slots that each can add up the counts of all.
_MOST_LISTING_GROUPS = 2048
# A hash table's keys are merged, which needs no other program: first by comparing all pairs in a run, and
# then so many runs at once. A CPU takes only the first step, since its radix sort is quicker for more keys.
_FIRST_RUN, _WAYS, _MOST_CHUNKED_MERGED = 256, 8, 512
# A CPU's hash table of this many slots may well have only a few keys.
_ROOMY_SLOTS = 4096


class _TableOptions(NamedTuple):
    kinds: tuple[int, ...]
    cache_bytes: int
    is_hashed: bool
    holds_all: bool
    is_sliced: bool


class _GroupTable(Primitive):
    name = "group_table"
    roles = ROW_ROLES

    def needs(self, codes: dict[str, Any], options: _TableOptions) -> Needs:
        return row_needs(codes, options.cache_bytes)

    def constants(self, codes: dict[str, Any], options: _TableOptions) -> dict[str, int | str]:
        return {
            **cell_constants(codes["keys"].dtype, options.kinds),
            "CACHE_BYTES": options.cache_bytes,
            "HASHED": options.is_hashed,
            "HOLDS_ALL": options.holds_all,
            "SLICED": options.is_sliced,
        }


_GROUP_TABLE = _GroupTable()


def fill_table(
    call: Call, rows: Sequence[Range], kinds: tuple[int, ...], shape: TableShape, origin: int
) -> tuple[FilledTable, FilledTable, int]:
    """The table, the same with its slots in the keys' order, and the most groups for which that holds.

    `rows` has the keys and then the columns. For more groups, pass the first table to `sort_table`.
    """
    device, n, slots, word = call.queue.device, rows[0]._length, shape.slots, rows[0].dtype
    is_tiled = choose_strategy(device) != CHUNKED
    holds_all = is_tiled and slots < cached_slots(device, shape.cells)
    options = _TableOptions(kinds, local_bytes(device), shape.bits > 0, holds_all, shape.slices > 0)
    kernels = call.kernels(_GROUP_TABLE, tuple(rows), options)
    module = kernels.module
    if module.chunked:
        # A chunk must be worth the cells that it clears.
        span = max(split_chunks(module, n, per_core=1)[1], shape.size)
        length, cleared = divide_up(n, span) * shape.size, 0
    else:
        # All the work-groups that share rows run at once.
        spans = max(groups_at_once(module) // max(shape.slices, 1), 1)
        span = module.tile * divide_up(divide_up(n, module.tile), spans)
        # The one copy of the cells is followed by a bit for each slot.
        length = cleared = shape.size + divide_up(slots, 64)
    word_count = (slots + 1) * (word.itemsize // 4 if shape.bits else 1)
    status, cells = call.vector(STATUS_WORDS, _SLOT), call.vector(max(length, 1), UINT64)
    memory = call.scratch(4 * word_count), status._args[0], cells._args[0]
    kernels.launch("clear_table", _groups_for(module, slots + cleared), *memory, word_count, cleared)

    groups, header = divide_up(n, span), (origin, slots, shape.bits, shape.most_keys)
    layout = *shape.packed(), n, span, *(shape.strides(module) if is_tiled else ())
    if shape.is_partitioned:
        fill_by_buckets(call, rows, kinds, memory, shape, origin)
    elif shape.slices:
        slicing = shape.slices, shape.slice_size
        kernels.launch("aggregate_slices", groups * shape.slices, *memory, origin, slots, *layout, *slicing)
    else:
        claimed = _CLAIMED_PER_SLOT * slots
        if shape.bits and is_tiled and claimed * _ROWS_PER_CLAIMED <= n:
            kernels.launch("claim_sample", divide_up(claimed, module.group), *memory[:2], *header, n, claimed)
        kernels.launch("aggregate", groups, *memory, *header, *layout)

    table = FilledTable(
        status, cells, call.vector(slots + 1, _SLOT), call.vector(slots + 1 if shape.bits else 1, word)
    )
    _list_used(call, kernels, memory[0], table, slots)
    return table, *(_merged(call, kernels, table, shape) if shape.bits else (table, slots))


def _list_used(call: Call, kernels: Kernels, words: int, table: FilledTable, slots: int) -> None:
    module, places = kernels.module, slots + 1
    if module.chunked:
        run = split_chunks(module, places)[1]
    else:
        run = max(divide_up(places, module.group * _MOST_LISTING_GROUPS), _PLACES_PER_ITEM)
    groups = divide_up(places, run * module.group)
    counting = words, slots, run, call.scratch(4 * (groups - 1))
    if groups > 1:
        kernels.launch("count_used", groups - 1, *counting)
    kernels.launch(
        "list_used", groups, *counting, table.status._args[0], table.used._args[0], table.listed._args[0]
    )


def _merged(call: Call, kernels: Kernels, table: FilledTable, shape: TableShape) -> tuple[FilledTable, int]:
    """A hash table in the keys' order, and the most groups for which that holds."""
    module, capacity, run, ways = kernels.module, shape.most_keys + 1, 1, _FIRST_RUN
    if module.chunked:
        if shape.slots > _ROOMY_SLOTS:
            return table, 0
        capacity, ways = min(capacity, _MOST_CHUNKED_MERGED), _MOST_CHUNKED_MERGED
    other = table._replace(
        used=call.vector(capacity, _SLOT), listed=call.vector(capacity, table.listed.dtype)
    )
    while run < capacity:
        lists = (each._args[0] for each in (table.status, table.listed, table.used, other.listed, other.used))
        groups = 1 if module.chunked else divide_up(capacity, module.group)
        kernels.launch("merge_listed", groups, *lists, capacity, run, ways)
        table, other, run, ways = other, table, run * ways, _WAYS
    return table, capacity


def sort_table(call: Call, table: FilledTable, groups: int) -> None:
    """Orders a hash table's keys and their slots."""
    listed = table.listed._part(0, groups)
    radix_sort(call, listed, table.used._part(0, groups), [same_value(listed.dtype)], False)


def _groups_for(module: Module, places: int) -> int:
    if module.chunked:
        return split_chunks(module, places)[0]
    return divide_up(places, module.group * _PLACES_PER_ITEM)

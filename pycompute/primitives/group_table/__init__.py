"""Counts, sums and maxima for each distinct key, in a hash table or a directly indexed one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler.composition import member, same_value
from pycompute.compiler.dtypes import BOOL, INT64, UINT64
from pycompute.primitives.common import divide_up, split_chunks, split_tiles
from pycompute.primitives.radix_sort import radix_sort
from pycompute.primitives.select import select_range
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.makers import bind_over, counting
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Module, Primitive

# What a column of unsigned words gives for a group, as in group_table/common.cl.
COUNT, INTEGER_SUM, MAX32, MAX64, FLOAT_SUM, DOUBLE_SUM = range(6)
MOST_COLUMNS = 8
# Counts have 32 bits.
MOST_ROWS = 1 << 31
# A double's significand is added in two pieces of at most this many bits.
PIECE_BITS = 27

SLOT = np.dtype(np.uint32)
_STATUS_LENGTH = 2 + MOST_COLUMNS
_CACHE_BYTES = 44 << 10
_LOCAL_MARGIN = 1 << 10
# Each work-group has a cache to clear and to add to the table.
_ITEMS_PER_UNIT = 2048
_PLACES_PER_ITEM = 4
# The rows that claim their slots ahead of the others, if they are a small part of all.
_CLAIMED_PER_SLOT, _ROWS_PER_CLAIMED = 4, 16


class TableShape(NamedTuple):
    """A table, less its origin. With `bits` it is hashed, and is full with more than `most_keys`."""

    slots: int
    bits: int
    most_keys: int
    radix: int
    # For each column, its cells in a slot and the lowest biased exponent of a float sum.
    cells: tuple[int, ...]
    lowest: tuple[int, ...]

    def packed(self) -> tuple[int, ...]:
        """The kernels' `shapes0` to `shapes3`, and `radix`."""
        halves = [cells | lowest << 16 for cells, lowest in zip(self.cells, self.lowest, strict=True)]
        halves += [0] * (MOST_COLUMNS - len(halves))
        return *(halves[c] | halves[c + 1] << 32 for c in range(0, MOST_COLUMNS, 2)), self.radix


class TableStatus(NamedTuple):
    groups: int
    claimed: int
    # For each column, the least and greatest exponent that its window missed, if any.
    missed: list[tuple[int, int] | None]

    @classmethod
    def of(cls, status: np.ndarray[Any, Any]) -> TableStatus:
        groups, _, claimed, _, *ends = status.view(np.uint32).tolist()
        pairs = zip(ends[::2], ends[1::2], strict=True)
        return cls(groups, claimed, [(~low & 0xFFFFFFFF, high) if high else None for high, low in pairs])


class _Options(NamedTuple):
    kinds: tuple[int, ...]
    atomics64: bool
    cache_bytes: int


class _GroupTable(Primitive):
    name = "group_table"
    built_early = ("clear_table", "claim_sample", "aggregate", "list_keys", "finish")
    roles = ("keys", *(f"column{c}" for c in range(MOST_COLUMNS)))

    def needs(self, codes: dict[str, Any], options: _Options) -> Needs:
        size = sum(code.dtype.itemsize for code in codes.values() if code.width) or 4
        width = max(code.width for code in codes.values())
        return Needs("group_table", size, width, lambda _: options.cache_bytes, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: _Options) -> dict[str, int | str]:
        return {
            "WORD_BITS": 8 * codes["keys"].dtype.itemsize,
            "COLUMNS(X)": " ".join(f"X({c}, {kind})" for c, kind in enumerate(options.kinds)),
            "COLUMN_COUNT": len(options.kinds),
            "MOST_COLUMNS": MOST_COLUMNS,
            "PIECE_BITS": PIECE_BITS,
            "ATOMICS64": options.atomics64,
            "CACHE_BYTES": options.cache_bytes,
        }


_GROUP_TABLE = _GroupTable()


def table_kernels(call: Call, keys: Range, columns: tuple[Range, ...], kinds: tuple[int, ...]) -> Kernels:
    """Keys of 64 bits and MAX64 need a device with 64-bit atomics."""
    device = call.queue.device
    cache_bytes = min(_CACHE_BYTES, device.local_mem_size - _LOCAL_MARGIN) // 8 * 8
    options = _Options(kinds, keys.dtype.itemsize == 8 or MAX64 in kinds, cache_bytes)
    return call.kernels(_GROUP_TABLE, (keys, *columns), options)


def sample_rows(call: Call, kernels: Kernels, n: int, count: int, columns: int) -> Vector:
    """`count` keys and then as many words of each column, from the same rows. With `count == n`, from all."""
    samples = call.vector((1 + columns) * count, UINT64)
    kernels.launch("sample", _groups_for(kernels.module, count, 1), samples._args[0], n, count)
    return samples


def fill_table(
    call: Call, kernels: Kernels, keys: Range, shape: TableShape, origin: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """The table's words and cells, the slots that are in use in ascending order, and its `TableStatus`."""
    module, n, slots = kernels.module, keys._length, shape.slots
    size = (slots + 1) * sum(shape.cells)
    if module.chunked:
        # A chunk must be worth the cells that it clears.
        span = max(split_chunks(module, n, per_core=1)[1], size)
        groups = divide_up(n, span)
        length, cleared = max(groups * size, 1), 0
    else:
        groups, span = split_tiles(module, n, max(_ITEMS_PER_UNIT // module.group, 1))
        # The one copy of the cells is followed by a bit for each slot.
        length = cleared = size + divide_up(slots, 64)
    words, cells = call.vector(slots + 1, keys.dtype), call.vector(length, UINT64)
    used, status = call.vector(slots + 1, SLOT), call.vector(_STATUS_LENGTH, INT64)
    memory = words._args[0], status._args[0], cells._args[0]
    kernels.launch("clear_table", _groups_for(module, slots + cleared), *memory, slots, cleared)
    table = origin, slots, shape.bits, shape.most_keys
    claimed = _CLAIMED_PER_SLOT * slots
    if shape.bits and not module.chunked and claimed * _ROWS_PER_CLAIMED <= n:
        kernels.launch("claim_sample", _groups_for(module, claimed, 1), *memory[:2], *table, n, claimed)
    kernels.launch("aggregate", groups, *memory, *table, *shape.packed(), n, span)
    numbered = Zipped(words, counting(slots + 1, dtype=SLOT))
    keep = bind_over(numbered, _is_taken, BOOL)
    select_range(call, numbered, keep, member(numbered.dtype, 1), used, status._part(0, 1))
    return words, cells, used, status


def _is_taken(word: Any, slot: Any) -> Any:
    return ~word != 0


def read_table(
    call: Call, kernels: Kernels, table: tuple[Range, ...], shape: TableShape, origin: int, groups: int
) -> tuple[Vector, Vector]:
    """The keys in ascending order, and each column's totals as 64-bit words, one column after another.

    `table` has the words, cells and used slots of `fill_table`. The last are reordered.
    """
    words, cells, used = table
    keys, totals = call.vector(groups, words.dtype), call.vector(groups * len(shape.cells), UINT64)
    launched, slots = _groups_for(kernels.module, groups, 1), used._args[0]
    table_args = words._args[0], origin, shape.slots, shape.bits
    kernels.launch("list_keys", launched, *table_args, slots, groups, keys._args[0])
    if shape.bits:
        radix_sort(call, keys, used._part(0, groups), [same_value(keys.dtype)], False)
    if shape.cells:
        copies = cells._length // ((shape.slots + 1) * sum(shape.cells))
        layout = shape.slots, copies, *shape.packed()
        kernels.launch("finish", launched, cells._args[0], *layout, slots, groups, totals._args[0])
    return keys, totals


def _groups_for(module: Module, places: int, per_item: int = _PLACES_PER_ITEM) -> int:
    if module.chunked:
        return split_chunks(module, places * _PLACES_PER_ITEM // per_item)[0]
    return divide_up(places, module.group * per_item)

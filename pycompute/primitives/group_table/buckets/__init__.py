"""Fills a direct table of many slices on a GPU, from a partitioned copy of the rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pycompute.primitives.common import divide_up, round_up
from pycompute.primitives.group_table.cells import (
    COUNT,
    ROW_ROLES,
    TableShape,
    cell_constants,
    groups_at_once,
    local_bytes,
)
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

MOST_SLICES = 2048
# With fewer slices, the rows of a tile contend for their counters.
_FEWEST_SLICES = 64
# The copy is made in batches of at most this share of the device's memory.
_MEMORY_SHARE = 64
# Several waves of work-groups even out the load on the compute units.
_WAVES = 3
_FEWEST_LANES, _MOST_LANES = 4, 32


class _BucketOptions(NamedTuple):
    kinds: tuple[int, ...]
    cache_bytes: int


class _GroupBuckets(Primitive):
    name = "group_table/buckets"
    roles = ROW_ROLES

    def needs(self, codes: dict[str, Any], options: _BucketOptions) -> Needs:
        def held_bytes(geometry: Geometry) -> int:
            partition_bytes = 4 * (round_up(geometry.group * geometry.items, 16) + MOST_SLICES + 2)
            return max(partition_bytes, options.cache_bytes)

        width = max(code.width for code in codes.values())
        return Needs("group_buckets", 4, width, held_bytes, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: _BucketOptions) -> dict[str, int | str]:
        kinds, cache_bytes = options
        return {
            **cell_constants(codes["keys"].dtype, kinds),
            "HASHED": False,
            "CACHE_BYTES": cache_bytes,
            "MOST_SLICES": MOST_SLICES,
            "RUNS": 4 if len(kinds) <= 2 else 2,
        }


_GROUP_BUCKETS = _GroupBuckets()


def fill_by_buckets(
    call: Call,
    rows: Sequence[Range],
    kinds: tuple[int, ...],
    memory: tuple[int, int, int],
    shape: TableShape,
    origin: int,
) -> None:
    """`memory` has the handles of a cleared table's marks, status and cells."""
    device, n = call.queue.device, rows[0]._length
    kernels = call.kernels(_GROUP_BUCKETS, tuple(rows), _BucketOptions(kinds, local_bytes(device)))
    module, size = kernels.module, shape._replace(slices=max(shape.slices, _FEWEST_SLICES)).slice_size
    slices = divide_up(shape.slots, size)
    copied = sum(each.dtype.itemsize for each, kind in zip(rows[1:], kinds, strict=True) if kind != COUNT)
    copy_bytes = round_up(module.tile, 16) * (2 + copied)
    room = min(device.global_mem_size // _MEMORY_SHARE, call.queue.context._shared.largest_buffer, 1 << 32)
    batch = min(max(room // (copy_bytes + 4 * slices), 1), divide_up(n, module.tile))
    scratch = call.scratch(batch * copy_bytes), call.scratch(batch * 4 * slices)
    # A mean bucket takes two steps of its lanes, which leaves fewer of them idle than one step would.
    lanes = min(1 << max(module.tile // slices, _FEWEST_LANES).bit_length() - 1, _MOST_LANES, module.group)
    spans = max(_WAVES * groups_at_once(module) // slices, 1)
    table = memory[1], origin, shape.slots, slices, size, divide_up(1 << 38, size)
    layout = *shape.packed(), *shape.strides(module), slices, size
    start = 0
    while start < n:
        end = min(start + batch * module.tile, n)
        tiles = divide_up(end - start, module.tile)
        span = divide_up(tiles, spans)
        kernels.launch("partition", tiles, *table, *scratch, start, end)
        groups = divide_up(tiles, span) * slices
        kernels.launch("aggregate_buckets", groups, *memory, *layout, *scratch, tiles, span, lanes)
        start = end

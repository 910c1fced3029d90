"""The shape of a tile for each primitive, by kind of device and element size."""

from __future__ import annotations

from typing import NamedTuple


class Shape(NamedTuple):
    group: int  # work-items in a work-group
    each: int  # elements that a work-item holds
    registers: int = 0  # NVIDIA's limit per work-item; 0 leaves it to the compiler
    run_bytes: int = 16  # consecutive bytes that a work-item moves


# For each primitive, shapes by the bytes that a work-item holds per element.
Table = dict[str, dict[int, Shape]]

NVIDIA: Table = {
    "copy": {1: Shape(256, 16), 2: Shape(256, 8), 4: Shape(256, 4), 8: Shape(256, 2), 16: Shape(256, 1)},
    "reduce": {1: Shape(256, 80), 2: Shape(256, 40), 4: Shape(256, 20), 8: Shape(256, 10), 16: Shape(256, 5)},
    "scan": {
        1: Shape(256, 48),
        2: Shape(256, 40),
        4: Shape(256, 92, 128),
        8: Shape(256, 46, 128),
        16: Shape(256, 7),
    },
    "select": {
        1: Shape(256, 48),
        2: Shape(256, 40),
        4: Shape(256, 44, 64),
        8: Shape(256, 22, 64),
        16: Shape(256, 7),
    },
    "reduce_by_key": {8: Shape(256, 40, 128, 32), 12: Shape(256, 28, 128), 16: Shape(256, 20, 128, 32)},
    "radix_sort": {4: Shape(256, 32, 64), 8: Shape(256, 18, 64), 16: Shape(256, 8)},
    "radix_sort_pairs": {4: Shape(256, 36, 128), 8: Shape(256, 18, 80), 16: Shape(256, 8)},
    "merge": {4: Shape(256, 23), 8: Shape(256, 11), 16: Shape(256, 5)},
    "merge_sort": {4: Shape(256, 23), 8: Shape(256, 11), 16: Shape(256, 5)},
    "set_operation": {4: Shape(256, 15), 8: Shape(256, 9), 16: Shape(256, 5)},
    "histogram": {
        1: Shape(512, 32),
        2: Shape(512, 16),
        4: Shape(512, 16),
        8: Shape(512, 8),
        16: Shape(512, 4),
    },
    "find": {1: Shape(256, 32), 2: Shape(256, 32), 4: Shape(256, 32), 8: Shape(256, 16), 16: Shape(256, 4)},
    "segmented": {4: Shape(256, 20, 64), 8: Shape(256, 9), 16: Shape(256, 5)},
}

# Any other GPU: smaller tiles, for fewer registers and the 32 KiB of local memory that OpenCL promises.
PORTABLE: Table = {
    **NVIDIA,
    "scan": {1: Shape(256, 48), 2: Shape(256, 24), 4: Shape(256, 20), 8: Shape(256, 10), 16: Shape(256, 3)},
    "select": {1: Shape(256, 48), 2: Shape(256, 24), 4: Shape(256, 20), 8: Shape(256, 10), 16: Shape(256, 3)},
    "reduce_by_key": {8: Shape(256, 12), 16: Shape(256, 6)},
    "radix_sort": {4: Shape(256, 13), 8: Shape(256, 6), 16: Shape(256, 3)},
    "radix_sort_pairs": {4: Shape(256, 13), 8: Shape(256, 6), 16: Shape(256, 3)},
}

# Tile code that is forced on a CPU. Small tiles let a small input cross many edges; a sort's tile holds
# 8 KiB so that its 1 KiB of counts stays within the sort's allowance of memory.
_SMALL = {1: Shape(64, 48), 2: Shape(64, 24), 4: Shape(64, 12), 8: Shape(64, 6), 16: Shape(64, 3)}
_SMALL_SORT = {1: Shape(64, 128), 2: Shape(64, 64), 4: Shape(64, 32), 8: Shape(64, 16), 16: Shape(64, 8)}
CPU: Table = {name: _SMALL_SORT if "radix" in name else _SMALL for name in NVIDIA}
CPU["reduce_by_key"] = {16: Shape(64, 12)}


def look_up(table: Table, name: str, size: int) -> Shape:
    """The shape for the next size up; past the largest, one that holds about as many bytes."""
    shapes = table[name]
    for limit, shape in shapes.items():
        if size <= limit:
            return shape
    return shape._replace(each=max(shape.each * limit // size, 1))

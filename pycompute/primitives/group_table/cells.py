"""The layout of a table of groups, which all its kernels share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pycompute.compiler.dtypes import DType
from pycompute.opencl import Device
from pycompute.primitives.common import divide_up, round_up
from pycompute.ranges.vector import Vector
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Module

# What a column of unsigned words gives for a group, as in group_table/cells.cl.
COUNT, INTEGER_SUM, MAX32, MAX64, FLOAT_SUM, DOUBLE_SUM = range(6)
MOST_COLUMNS = 8
# Counts have 32 bits.
MOST_ROWS = 1 << 31
# A double's significand is added in two pieces of at most this many bits.
PIECE_BITS = 27
STATUS_WORDS = 2 + 2 * MOST_COLUMNS
ROW_ROLES = ("keys", *(f"column{c}" for c in range(MOST_COLUMNS)))
SLICE_MULTIPLE = 64
MOST_SPARE_LIMBS = 63

_MOST_LOCAL_BYTES = 48 << 10
_LOCAL_MARGIN = 1 << 10
_FEWEST_PLANAR_SLOTS = 1 << 17
# No more work-items are launched than run at once, since each work-group clears and flushes its local memory.
_ITEMS_PER_UNIT = 2048
# Every call needs it, and asking the driver takes microseconds.
_local_bytes: WeakKeyDictionary[Device, int] = WeakKeyDictionary()


class TableShape(NamedTuple):
    """A table, less its origin. With `bits` it is hashed, and is full with more than `most_keys`."""

    slots: int
    bits: int
    most_keys: int
    radix: int
    # For each column, its cells in a slot and the lowest biased exponent of a float sum.
    cells: tuple[int, ...]
    lowest: tuple[int, ...]
    # If not 0, a GPU fills a direct table in so many slices, as in group_table/slices.cl.
    slices: int = 0
    is_partitioned: bool = False
    # For each column of a sliced table, the limbs above the one that most floats reach.
    spare: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        """In cells."""
        return (self.slots + 1) * sum(self.cells)

    @property
    def slice_size(self) -> int:
        return round_up(divide_up(self.slots, self.slices), SLICE_MULTIPLE)

    def packed(self) -> tuple[int, ...]:
        """The kernels' `shapes0` to `shapes3`, and `radix`."""
        halves = [cells | lowest << 16 for cells, lowest in zip(self.cells, self.lowest, strict=True)]
        for c, limbs in enumerate(self.spare):
            halves[c] |= limbs << 10
        halves += [0] * (MOST_COLUMNS - len(halves))
        return *(halves[c] | halves[c + 1] << 32 for c in range(0, MOST_COLUMNS, 2)), self.radix

    def strides(self, module: Module) -> tuple[int, int]:
        """From a cell to the next slot's, and to its own slot's next.

        In a short table a slot's cells lie together, which spreads scattered atomics over more cache lines.
        Elsewhere like cells do, so that the limbs that few floats reach take no room in the cache.
        """
        is_long = not self.bits and self.slots >= _FEWEST_PLANAR_SLOTS
        return (1, self.slots + 1) if module.chunked or self.slices or is_long else (sum(self.cells), 1)


class TableStatus(NamedTuple):
    groups: int
    claimed: int
    # By column, the least and greatest exponent that its window missed.
    missed: dict[int, tuple[int, int]]

    @classmethod
    def of(cls, status: np.ndarray[Any, Any]) -> TableStatus:
        groups, claimed, *ends = status.tolist()
        pairs = enumerate(zip(ends[::2], ends[1::2], strict=True)) if any(ends) else ()
        return cls(groups, claimed, {c: (~low & 0xFFFFFFFF, high) for c, (high, low) in pairs if high})


class FilledTable(NamedTuple):
    """A table's `TableStatus`, its cells, the slots in use and, if it is hashed, their keys."""

    status: Vector
    cells: Vector
    used: Vector
    listed: Vector


def local_bytes(device: Device) -> int:
    """The local memory that a work-group has for slots."""
    room = _local_bytes.get(device)
    if room is None:
        room = _local_bytes[device] = (min(_MOST_LOCAL_BYTES, device.local_mem_size) - _LOCAL_MARGIN) // 8 * 8
    return room


def cached_slots(device: Device, cells: Sequence[int]) -> int:
    """How many whole slots a work-group can hold."""
    return local_bytes(device) // (8 * sum(cells) + 4)


def sliced_slots(device: Device, kinds: tuple[int, ...]) -> int:
    """The most slots in a slice. Each has an entry and a bit."""
    entry_bits = sum(32 if kind in (COUNT, MAX32) else 128 if kind == DOUBLE_SUM else 64 for kind in kinds)
    return 8 * local_bytes(device) // (entry_bits + 1) // SLICE_MULTIPLE * SLICE_MULTIPLE


def groups_at_once(module: Module) -> int:
    return module.units * max(_ITEMS_PER_UNIT // module.group, 1)


def row_needs(codes: dict[str, Any], held_bytes: int) -> Needs:
    """For a kernel that holds whole rows, and that much local memory."""
    size = sum(code.dtype.itemsize for code in codes.values() if code.width) or 4
    width = max(code.width for code in codes.values())
    return Needs("group_table", size, width, lambda _: held_bytes, odd_rows=False)


def cell_constants(word: DType, kinds: tuple[int, ...]) -> dict[str, int | str]:
    """Keys of 64 bits and MAX64 need a device with 64-bit atomics."""
    return {
        "WORD_BITS": 8 * word.itemsize,
        "COLUMNS(X)": " ".join(f"X({c}, {kind})" for c, kind in enumerate(kinds)),
        "COLUMN_COUNT": len(kinds),
        "MOST_COLUMNS": MOST_COLUMNS,
        "PIECE_BITS": PIECE_BITS,
        "ATOMICS64": word.itemsize == 8 or MAX64 in kinds,
    }

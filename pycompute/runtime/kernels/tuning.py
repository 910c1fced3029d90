"""The shape of a tile for each primitive: the one saved for the device, else the vendor's or the default."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from pycompute.runtime.kernels.strategy import FIRST_LOOKBACK_CAPABILITY, LOOKBACK, choose_strategy
from pycompute.runtime.kernels.tuning_file import Entry, Shape, Slot, read_saved, read_shipped, saved_path

if TYPE_CHECKING:
    from pycompute.opencl import Device, Queue
    from pycompute.runtime.kernels.geometry import Needs

# Up to this length, tuned tiles are too few to fill an NVIDIA GPU. Smaller ones unroll less, so build sooner.
SHORT_LENGTH = 1 << 21

# Tile code that is forced on a CPU. Small tiles let a small input cross many edges; a sort's tile holds
# 8 KiB so that its 1 KiB of counts stays within the sort's allowance of memory.
_CPU_GROUP = 64
_CPU_HELD_BYTES = 48
_CPU_SORT_HELD_BYTES = 128
_CPU_SIZES = (1, 2, 4, 8, 16)

# For each table that is on trial: its shape, and the builds that have asked for it.
_trials: dict[str, tuple[Shape, list[Needs]]] = {}
# Read once, so that float sums keep their bits within a process while another one tunes.
_saved = lru_cache(maxsize=16)(read_saved)


def uses_ptx(device: Device, strategy: str) -> bool:
    return strategy == LOOKBACK and device._nvidia_capability >= FIRST_LOOKBACK_CAPABILITY


def has_short_shapes(device: Device, table: str) -> bool:
    """Other devices' tiles are small at every length, and a shape on trial is tried at all."""
    is_tuned = bool(device._nvidia_capability) and uses_ptx(device, choose_strategy(device))
    return is_tuned and not _trials and any(slot.table == table for slot in read_shipped("short"))


def shipped(device: Device, strategy: str) -> dict[Slot, Entry]:
    """The default suits any GPU: small tiles, for few registers and the 32 KiB of local memory in OpenCL."""
    default = read_shipped("default")
    if device._is_cpu:
        return {Slot(table, size): _for_cpu(table, size) for table, _ in default for size in _CPU_SIZES}
    vendor = read_shipped("nvidia") if uses_ptx(device, strategy) else {}
    if vendor and "H100" in device.name:
        vendor = vendor | read_shipped("h100")
    covered = {slot.table for slot in vendor}
    return {slot: entry for slot, entry in default.items() if slot.table not in covered} | vendor


def look_up(device: Device, strategy: str, needs: Needs, is_short: bool = False) -> Shape:
    """The shape for the next size up; past the largest, one that holds about as many bytes."""
    if needs.table in _trials:
        shape, asked = _trials[needs.table]
        asked.append(needs)
        return shape
    entries = shipped(device, strategy)
    slots = sorted(slot for slot in entries if slot.table == needs.table)
    slot = next((slot for slot in slots if needs.size <= slot.size), slots[-1])
    if is_short:
        entries = entries | read_shipped("short")
    path = saved_path(device, strategy)
    shape = (_saved(path) if path else {}).get(slot, entries[slot]).shape
    if needs.size <= slot.size:
        return shape
    return shape._replace(items=max(shape.items * slot.size // needs.size, 1))


@contextmanager
def trying(queue: Queue, table: str, shape: Shape) -> Iterator[list[Needs]]:
    """Within it, `table` has this shape for every size. Gives what the builds with that shape needed."""
    asked: list[Needs] = []
    _trials[table] = shape, asked
    queue._state.forget_kernels()
    try:
        yield asked
    finally:
        del _trials[table]
        queue._state.forget_kernels()


def _for_cpu(table: str, size: int) -> Entry:
    if table == "reduce_by_key":
        return Entry(Shape(_CPU_GROUP, 12))
    held = _CPU_SORT_HELD_BYTES if table.startswith("radix_sort") else _CPU_HELD_BYTES
    return Entry(Shape(_CPU_GROUP, held // size))

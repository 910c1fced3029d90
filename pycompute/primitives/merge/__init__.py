"""Merges two sorted ranges, stably."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pycompute.compiler import Source, has_floats
from pycompute.compiler.ir.code import FaultSite
from pycompute.errors import InvalidValueError
from pycompute.primitives.common import divide_up, split_chunks
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.layout import WIDEST_ACCESS, Contiguous, Layout
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

CUT_BYTES = 8
# A work-item's share of what CHECKS_CUTS adds to a `Tile`, at most.
START_BYTES = 6
UNSORTED = FaultSite(
    InvalidValueError, "an input is not sorted: sort both first, with this call's key, less and reverse"
)
# About as many work-groups as run at once, so that all their searches overlap.
_SELF_CUT_PER_UNIT = 6
# A search waits on memory at every step, so small groups spread the searches over all compute units.
_SEARCH_GROUP = 64
# A CPU's shapes for smaller elements give a work-item more than the 32 that it can mark in one word.
_SMALLEST_SIZE = 4


def merging_needs(table: str, size: int, local_bytes: Callable[[Geometry, int], int]) -> Needs:
    """For kernels on group/merge.cl. `local_bytes` also gets the size of its `Tile`."""

    def in_all(geometry: Geometry) -> int:
        return local_bytes(geometry, ((geometry.group + 1) * geometry.items + 2) * size)

    # Cuts fall anywhere, so a vector is one element.
    return Needs(table, max(size, _SMALLEST_SIZE), WIDEST_ACCESS, in_all)


def element_constants(first: Layout, second: Layout) -> dict[str, int | str]:
    """What chunk/choose.cl and group/merge.cl ask about the two ranges that are read."""
    return {
        "HAS_FLOATS": has_floats(first.dtype),
        "CONTIGUOUS": isinstance(first, Contiguous) and isinstance(second, Contiguous),
    }


def room_for_cuts(call: Call, kernels: Kernels, tiles: int) -> int:
    """Scratch for a kernel that cuts all tiles; or 0 for so few tiles that each searches for itself."""
    return call.scratch((tiles + 1) * CUT_BYTES) if tiles > kernels.module.units * _SELF_CUT_PER_UNIT else 0


def launch_searches(kernels: Kernels, name: str, count: int, *args: int) -> None:
    """Run a kernel that has one work-item for each of `count` binary searches."""
    group = min(_SEARCH_GROUP, kernels.module.group)
    kernels.launch(name, divide_up(count, group), *args, group=group)


def two_input_constants(codes: dict[str, Any], checks: bool) -> dict[str, int | str]:
    """For kernels on merging/two_inputs.cl, which may check the order of their inputs."""
    own = {"CHECKS_CUTS": checks, "HAS_BACKUP": "backup" in codes, "SEGMENTED": False}
    return {**own, **element_constants(codes["x"], codes["y"])}


def restore_after_fault(kernels: Kernels, backup: Range | None) -> None:
    if backup is not None:
        kernels.launch("restore", 1 if kernels.module.chunked else kernels.module.units, backup._length)


class _Merge(Primitive):
    name = "merge"
    roles = ("less", "x", "y", "out", "backup")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        extra = START_BYTES * options
        return merging_needs(
            "merge", codes["x"].dtype.itemsize, lambda shape, tile: tile + shape.group * extra
        )

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return two_input_constants(codes, options)

    def generated(self, source: Source, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return {"UNSORTED": source.fault(UNSORTED)} if options else {}


_MERGE = _Merge()


def merge_ranges(
    call: Call, x: Range, y: Range, less: Operand, target: Range, checks: bool, backup: Range | None = None
) -> None:
    """All three have one element type, and `target` is as long as the other two. Ties take `x` first.

    If it `checks`, unsorted input is a fault. After any fault `target` gets the elements of `backup`.
    """
    n = target._length
    if not n:
        return
    kernels = call.kernels(_MERGE, (less, x, y, target, *([] if backup is None else [backup])), checks)
    if kernels.module.chunked:
        chunks, span = split_chunks(kernels.module, n)
        kernels.launch("merge_chunks", chunks, n, span, x._length)
    else:
        tiles = divide_up(n, kernels.module.tile)
        cuts = room_for_cuts(call, kernels, tiles)
        if cuts:
            launch_searches(kernels, "cut_tiles", tiles + 1, cuts, n, x._length)
        kernels.launch("merge_tiles", tiles, cuts, n, x._length)
    restore_after_fault(kernels, backup)

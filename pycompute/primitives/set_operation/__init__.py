"""Pairs the equal elements of two sorted ranges, and writes the chosen kinds in order."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.compiler import Source
from pycompute.primitives.common import (
    across_tiles,
    divide_up,
    is_wide,
    split_chunks,
    write_counted,
)
from pycompute.primitives.copy import copy_range
from pycompute.primitives.merge import (
    CUT_BYTES,
    START_BYTES,
    UNSORTED,
    launch_searches,
    merging_needs,
    restore_after_fault,
    two_input_constants,
)
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.makers import constant, discarding
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

# The bits of `keeps`, as in merging/sets.cl.
PAIRED, ONLY_X, ONLY_Y = 1, 2, 4

# A chunk's three `Lane`s in set_operation/cpu.cl.
_CHUNK_PLAN_BYTES = 3 * 40


class _SetOptions(NamedTuple):
    is_wide: bool
    checks: bool


class _SetOperation(Primitive):
    name = "set_operation"
    roles = ("less", "x", "y", "out", "length", "backup")

    def needs(self, codes: dict[str, Any], options: _SetOptions) -> Needs:
        index_size = 8 if options.is_wide else 4

        def local_bytes(geometry: Geometry, tile: int) -> int:
            tile += geometry.group * START_BYTES * options.checks
            return max(tile + geometry.group_scan_bytes(index_size), geometry.tile_scan_bytes(index_size))

        return merging_needs("set_operation", codes["x"].dtype.itemsize, local_bytes)

    def constants(self, codes: dict[str, Any], options: _SetOptions) -> dict[str, int | str]:
        return {"WIDE_INDEX": options.is_wide, **two_input_constants(codes, options.checks)}

    def generated(self, source: Source, codes: dict[str, Any], options: _SetOptions) -> dict[str, int | str]:
        return {"UNSORTED": source.fault(UNSORTED)} if options.checks else {}


_SET_OPERATION = _SetOperation()


def most_kept(x: Range, y: Range, keeps: int) -> int:
    """The longest that the result can be."""
    unpaired = (x._length if keeps & ONLY_X else 0) + (y._length if keeps & ONLY_Y else 0)
    return unpaired or (min(x._length, y._length) if keeps & PAIRED else 0)


def set_operation(
    call: Call,
    x: Range,
    y: Range,
    less: Operand,
    keeps: int,
    target: Range | None,
    length: Range,
    checks: bool,
    backup: Range | None = None,
) -> None:
    """`x`, `y` and `target` have one type. With no `target`, or one too short, only `length` is written.

    `checks` and `backup` are as for `merge_ranges`.
    """
    n, most = x._length + y._length, most_kept(x, y, keeps)
    if not most:
        copy_range(call, constant(1, 0, length.dtype), length)
        return
    out = discarding(0, x.dtype) if target is None else target

    def run(length: Range, needed: int) -> None:
        operands = (less, x, y, out, length, *([] if backup is None else [backup]))
        kernels = call.kernels(_SET_OPERATION, operands, _SetOptions(is_wide(n), checks))
        output = (keeps, most, needed, out._length)
        if kernels.module.chunked:
            chunks, span = split_chunks(kernels.module, n)
            plan = call.scratch(chunks * _CHUNK_PLAN_BYTES)
            kernels.launch("count_chunks", chunks, plan, n, span, x._length, keeps)
            kernels.launch("keep_chunks", chunks, plan, *output)
        else:
            borders = divide_up(n, kernels.module.tile) + 1
            cuts = call.scratch(borders * 2 * CUT_BYTES)
            launch_searches(kernels, "cut_tiles", borders, cuts, n, x._length)
            across_tiles(call, kernels, "keep_tiles", n, 8 if is_wide(n) else 4, cuts, *output)
        restore_after_fault(kernels, backup)

    if target is None:
        run(length, 0)
    else:
        write_counted(call, most, target._length, length, run)

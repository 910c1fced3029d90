"""Computes an expression with folds of rows in one pass over memory, by holding each row between phases."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, cast

from pycompute.primitives.axis import LONGEST_HELD_ROW, dividing_width, is_chunked, split_tasks
from pycompute.primitives.common import divide_up, is_streamed
from pycompute.primitives.copy import COSTLY
from pycompute.primitives.fused_rows.steps import RowsLayout
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive
from pycompute.runtime.kernels.strategy import choose_strategy
from pycompute.runtime.kernels.tuning import uses_ptx
from pycompute.runtime.kernels.tuning_file import Shape

if TYPE_CHECKING:
    from pycompute.opencl import Device

# A row's length alone sets the order of its sums, so that their bits do not depend on what else is fused.
# That is why no tuning table has these shapes: a work-group's size, and the most elements of a work-item.
_NVIDIA_SHAPES = (128, 16), (256, 16), (256, 32), (512, 32), (1024, 32)
_OTHER_SHAPES = (256, 16), (256, 32)
_FORCED_SHAPES = ((64, 8),)
_VECTOR_WIDTH = 4
# A work-group with fewer elements would take longer to start than to run.
_FEWEST_IN_GROUP = 2048

# On a CPU, in elements: a row that is too short for vector loops, and a batch of such.
_SHORT_ROW = 64
_SHORT_BATCH = 512
_STACK_BYTES = 1 << 20


class _FusedRowsVariant(NamedTuple):
    group: int = 1
    items: int = 0
    vector_width: int = 16
    short_rows: bool = False
    vector_calls: bool = False
    streams: bool = False
    full: bool = False
    turns: int = 1


class _FusedRows(Primitive):
    name = "fused_rows"
    roles = ("in", "out")

    def needs(self, codes: dict[str, Any], options: _FusedRowsVariant) -> Needs:
        def local_bytes(geometry: Geometry) -> int:
            totals = sum(each.dtype.itemsize for each in codes["in"].folds)
            return int(totals * (geometry.warps if geometry.ptx else geometry.group))

        shape = Shape(options.group, options.items)
        return Needs("", 4, 4, local_bytes, odd_rows=False, widest_vector=options.vector_width, shape=shape)

    def constants(self, codes: dict[str, Any], options: _FusedRowsVariant) -> dict[str, int | str]:
        return {
            "CAPACITY": options.items,
            "SHORT_ROWS": options.short_rows,
            "VECTOR_CALLS": options.vector_calls,
            "STREAMS": options.streams,
            "FULL": options.full,
            "TURNS": options.turns,
        }


_FUSED_ROWS = _FusedRows()


def fused_rows(call: Call, source: Range, shape: tuple[int, int], target: Range) -> bool:
    """Store the `RowSteps` of (rows, n), unless the device cannot hold a row of them.

    n is from 2 to LONGEST_HELD_ROW. `target` overlaps no member.
    """
    return (_in_chunks if is_chunked(call) else _in_groups)(call, source, shape, target)


def _in_chunks(call: Call, source: Range, shape: tuple[int, int], target: Range) -> bool:
    (rows, n), layout = shape, cast(RowsLayout, source._code)
    is_short = n < _SHORT_ROW
    if not is_short and layout.held_bytes * LONGEST_HELD_ROW > _STACK_BYTES:
        return False
    on_request = call.queue.device._quirks.vectorises_calls_on_request
    variant = _FusedRowsVariant(
        items=_SHORT_BATCH if is_short else LONGEST_HELD_ROW,
        short_rows=is_short,
        vector_calls=on_request and layout.straight_line and layout.cost > COSTLY,
        streams=not layout.is_per_row and target._code.addressable and is_streamed(call.queue, target),
    )
    chunks, each = split_tasks(call, rows, rows * n)
    call.kernels(_FUSED_ROWS, (source, target), variant).launch("fused_rows", chunks, rows, n, each)
    return True


def _shapes(device: Device) -> tuple[tuple[int, int], ...]:
    if device._is_cpu:
        return _FORCED_SHAPES
    return _NVIDIA_SHAPES if uses_ptx(device, choose_strategy(device)) else _OTHER_SHAPES


def _in_groups(call: Call, source: Range, shape: tuple[int, int], target: Range) -> bool:
    (rows, n), device = shape, call.queue.device
    group, most = next((each for each in _shapes(device) if n <= each[0] * each[1]), (0, 0))
    if not 0 < group <= device.max_work_group_size:
        return False
    width = dividing_width(_VECTOR_WIDTH, n)
    vectors, bits = n // width, (divide_up(n, most) - 1).bit_length()
    if not bits and width == _VECTOR_WIDTH and vectors > 1:
        bits = 1  # Two neighbours' vectors fill a sector of memory.
    items = width
    while items << bits < n:
        items *= 2
    turns = 1 if items == most else max(_FEWEST_IN_GROUP // (group * items), 1)
    variant = _FusedRowsVariant(group, items, width, full=bool(items << bits == n), turns=turns)
    kernels = call.kernels(_FUSED_ROWS, (source, target), variant)
    if kernels.module.group != group or kernels.module.tile != group * items:
        return False
    kernels.launch("fused_rows", divide_up(rows, (group >> bits) * turns), rows, vectors, bits)
    return True

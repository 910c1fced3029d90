"""What the primitives over an axis share: dividing the lines of an (outer, n, inner) array among workers."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from pycompute.primitives.common import CHUNKS_PER_CORE, SMALLEST_CHUNK, divide_up
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs, fit
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

AxisShape: TypeAlias = tuple[int, int, int]

# A line is cut at multiples of this, so that a part holds whole vectors of any width.
PART_MULTIPLE = 16
# The steps that axis/cpu_levels.cl folds with 32 terms in each sum.
LONGEST_CPU_PART = 1 << 20
# The longest row of fused_rows. A CPU reduces no shorter one in parts, so that both give the same bits.
LONGEST_HELD_ROW = 1 << 15
_STRIP_BYTES = 1 << 13


class GroupShape(NamedTuple):
    """The arrangement of a work-group, as axis/gpu_place.cl takes it."""

    across: int  # work-items on neighbouring columns
    along: int  # work-items that share a line
    stacked: int  # values of the outer index

    def groups(self, outer: int, parts: int, columns: int) -> int:
        return divide_up(outer, self.stacked) * parts * divide_up(columns, self.across)


def shape_group(group: int, wanted_along: int, columns: int, least_across: int) -> GroupShape:
    """Arrange a work-group.

    `least_across` neighbouring columns keep accesses coalesced, and come before `wanted_along`.
    """
    along = min(wanted_along, group // min(columns, least_across, group))
    across = divide_up(columns, divide_up(columns, group // along))
    return GroupShape(across, along, group // (across * along))


def is_chunked(call: Call) -> bool:
    return choose_strategy(call.queue.device) == CHUNKED


def expected_geometry(call: Call, needs: Needs) -> Geometry:
    """The geometry of a build with these needs, unless the compiler then asks for a smaller work-group."""
    device = call.queue.device
    return fit(device, choose_strategy(device), needs, device.max_work_group_size)


def dividing_width(width: int, extent: int) -> int:
    """The widest vector, up to `width`, that divides `extent`."""
    while extent % width:
        width //= 2
    return width


def in_vectors(shape: AxisShape, width: int) -> tuple[int, int]:
    """The steps of a line and the number of columns, as axis/gpu_place.cl counts them."""
    _, n, inner = shape
    return (n // width, 1) if inner == 1 else (n, inner // width)


def strip_length(itemsize: int) -> int:
    """The most columns that a CPU takes at a time."""
    return max(_STRIP_BYTES // itemsize, 1)


def chunk_count(call: Call, elements: int) -> int:
    """How many chunks this much work is worth."""
    return max(min(call.queue.device.max_compute_units * CHUNKS_PER_CORE, elements // SMALLEST_CHUNK), 1)


def split_tasks(call: Call, tasks: int, elements: int) -> tuple[int, int]:
    """The number of chunks, and the tasks in each."""
    each = divide_up(tasks, chunk_count(call, elements))
    return divide_up(tasks, each), each

"""Copies one range to another. With views on either side, that is every element-wise algorithm."""

from __future__ import annotations

from typing import Any

from pycompute.opencl import Queue
from pycompute.primitives.common import SMALLEST_CHUNK, divide_up, is_streamed, split_chunks
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Module, Primitive

# With more operations than this, vectorising them matters more than how the memory is moved.
COSTLY = 8
_COSTLY_GROUP = 512
_GENERATED_GROUP = 8192


class _Copy(Primitive):
    name = "copy"
    roles = ("in", "out")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        width = max(codes["in"].width, codes["out"].width)
        size = max(width, codes["in"].dtype.itemsize)
        return Needs("copy", size, width, lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return {
            "STREAMS": options,
            "ONLY_MOVES": not codes["in"].cost,
            "READS_NOTHING": not codes["in"].width,
            "OUT_ADDRESSABLE": codes["out"].addressable,
        }


_COPY = _Copy()


def copy_range(call: Call, source: Range, target: Range) -> None:
    """The two have the same length and element type."""
    n = source._length
    if not n:
        return
    kernels = call.kernels(_COPY, (source, target), is_streamed(call.queue, target))
    name, groups, group, args = _launch_for(call.queue, kernels.module, source)
    kernels.launch(name, groups, *args, group=group)


def _launch_for(queue: Queue, module: Module, source: Range) -> tuple[str, int, int, tuple[int, ...]]:
    """The kernel, the number and size of its work-groups, and its own arguments."""
    n = source._length
    if not module.chunked:
        return "copy", divide_up(n, module.tile), module.group, (n,)
    generated = (
        not source._regions and n >= SMALLEST_CHUNK and queue.device._quirks.generates_across_work_items
    )
    if source._code.cost > COSTLY or generated:
        group = min(_GENERATED_GROUP if generated else _COSTLY_GROUP, queue.device.max_work_group_size)
        return "copy_each", divide_up(n, group), group, (n,)
    chunks, span = split_chunks(module, n)
    return "copy", chunks, 1, (n, span)

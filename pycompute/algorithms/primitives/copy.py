"""Copies one range to another. With views on either side, that is every element-wise algorithm."""

from __future__ import annotations

from typing import Any

from pycompute.algorithms.call import Call
from pycompute.algorithms.primitives.common import SMALLEST_CHUNK, divide_up, is_streamed, split_chunks
from pycompute.core import Queue
from pycompute.kernels.geometry import Needs
from pycompute.kernels.loader import Module, Primitive, load
from pycompute.kernels.strategy import forced_strategy
from pycompute.lang import Function
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Transformed
from pycompute.ranges.vector import Vector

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


def copy_directly(source: Range, function: Function | None, target: Vector) -> bool:
    """Copy `source`, or `function` of it, if a `Call` would have nothing to do; returns whether that was so.

    It is when all the memory is apart and was last used on one in-order queue. For a small input a `Call` and
    the choice of a launch would take more of the host's time than the driver does, so the last is remembered.
    """
    written, leaves, args, code = target._leaves[0], source._leaves, source._args, None
    queue, n = written.queue, source._length
    if written.storage._only is not queue or target._length != n or not n:
        return False
    if function is not None:
        leaves, args, code = leaves + function._leaves, args + function._args, function._code
    for leaf in leaves:
        if leaf.queue is not queue or leaf.storage._only is not queue or leaf.root == written.root:
            return False

    key = (source._code, code, target._code, forced_strategy())
    last = queue._library.get(key)
    if last is None or last[0] != n:
        whole = source if function is None else Transformed(source, function)
        if whole.dtype != target.dtype:
            return False
        module = load(queue, _COPY, (whole._code, target._code), is_streamed(queue, target))
        name, groups, group, own = _launch_for(queue, module, whole)
        last = queue._library[key] = n, module.kernels[name], groups * group, group, own
    _, kernel, size, group, own = last
    event = kernel.enqueue(queue, size, group, args + target._args + own, None)
    for leaf in leaves:
        leaf.storage.record(queue, False, event)
    written.storage.record(queue, True, event)
    return True


def _launch_for(queue: Queue, module: Module, source: Range) -> tuple[str, int, int, tuple[int, ...]]:
    """The kernel, the number and size of its work-groups, and its own arguments."""
    n = source._length
    if not module.chunked:
        return "copy", divide_up(n, module.tile), module.group, (n,)
    # With nothing to load, Intel's driver is several times quicker across work-items whatever the cost.
    generated = not source._leaves and n >= SMALLEST_CHUNK and queue.device._is_intel_cpu
    if source._code.cost > COSTLY or generated:
        group = min(_GENERATED_GROUP if generated else _COSTLY_GROUP, queue.device.max_work_group_size)
        return "copy_each", divide_up(n, group), group, (n,)
    chunks, span = split_chunks(module, n)
    return "copy", chunks, 1, (n, span)

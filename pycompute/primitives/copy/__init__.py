"""Copies one range to another. With views on either side, that is every element-wise algorithm."""

from __future__ import annotations

from typing import Any

from pycompute.compiler.ir.code import LOOP_COST
from pycompute.opencl import Queue
from pycompute.primitives.common import SMALLEST_CHUNK, divide_up, is_streamed, split_chunks
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

# With more operations than this, vectorising them matters more than how the memory is moved.
COSTLY = 8
_COSTLY_GROUP = 512
_GENERATED_GROUP = 8192
_LOOPING_GROUP = 128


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


class _CopyEach(Primitive):
    name = "copy/each"
    roles = ("in", "out")
    calls_once = True

    def needs(self, codes: dict[str, Any], options: None) -> Needs:
        return _COPY.needs(codes, False)


class _CopyRows(Primitive):
    """For a CPU alone."""

    name = "copy/rows"
    roles = ("in", "out")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool]) -> Needs:
        return _COPY.needs(codes, False)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool]) -> dict[str, int | str]:
        return {**_COPY.constants(codes, options[0]), "VECTOR_CALLS": options[1]}


_COPY, _COPY_EACH, _COPY_ROWS = _Copy(), _CopyEach(), _CopyRows()


def copy_range(call: Call, source: Range, target: Range) -> None:
    """The two have the same length and element type."""
    n = source._length
    if not n:
        return
    has_rows = source._code.is_staged or target._code.is_staged
    if has_rows and source._code.cost < LOOP_COST and choose_strategy(call.queue.device) == CHUNKED:
        streams = target._code.addressable and is_streamed(call.queue, target)
        kernels = call.kernels(_COPY_ROWS, (source, target), (streams, asks_for_vector_calls(call, source)))
        chunks, span = split_chunks(kernels.module, n)
        kernels.launch("copy_rows", chunks, n, span)
        return
    if group := _group_for_each(call.queue, source):
        kernels = call.kernels(_COPY_EACH, (source, target))
        group = min(group, kernels.module.most_group)
        kernels.launch("copy_each", divide_up(n, group), n, group=group)
        return
    kernels = call.kernels(_COPY, (source, target), is_streamed(call.queue, target))
    if kernels.module.chunked:
        chunks, span = split_chunks(kernels.module, n)
        kernels.launch("copy", chunks, n, span)
    else:
        kernels.launch("copy", divide_up(n, kernels.module.tile), n)


def _group_for_each(queue: Queue, source: Range) -> int:
    """The work-group size for one element in each work-item; or 0 if tiles or chunks are quicker."""
    if source._code.cost >= LOOP_COST:
        return _LOOPING_GROUP
    if choose_strategy(queue.device) != CHUNKED:
        return 0
    if (
        not source._regions
        and queue.device._quirks.generates_across_work_items
        and source._length >= SMALLEST_CHUNK
    ):
        return _GENERATED_GROUP
    return _COSTLY_GROUP * (source._code.cost > COSTLY)


def asks_for_vector_calls(call: Call, source: Range) -> bool:
    """VECTOR_CALLS in axis/cpu_loads.cl."""
    layout = source._code
    return (
        call.queue.device._quirks.vectorises_calls_on_request
        and layout.straight_line
        and (layout.cost > COSTLY or layout.is_staged)
    )

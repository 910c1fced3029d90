"""Copies one range to another. With views on either side, that is every element-wise algorithm."""

from __future__ import annotations

from typing import Any

from pycompute.algorithms.call import Call
from pycompute.algorithms.primitives.common import divide_up, is_streamed, split_chunks
from pycompute.kernels.geometry import Needs
from pycompute.kernels.loader import Primitive
from pycompute.ranges.base import Range

# With more operations than this, vectorising them matters more than how the memory is moved.
COSTLY = 8
_COSTLY_GROUP = 512


class _Copy(Primitive):
    name = "copy"
    roles = ("in", "out")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        width = max(codes["in"].width, codes["out"].width)
        return Needs("copy", max(width, codes["in"].dtype.itemsize), width, lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return {"STREAMS": options}


_COPY = _Copy()


def copy_range(call: Call, source: Range, target: Range) -> None:
    """The two have the same length and element type."""
    n = source._length
    if not n:
        return
    kernels = call.kernels(_COPY, (source, target), is_streamed(call, target))
    module = kernels.module
    if not module.chunked:
        kernels.launch("copy", divide_up(n, module.tile), n)
    elif source._code.cost > COSTLY:
        group = min(_COSTLY_GROUP, call.queue.device.max_work_group_size)
        kernels.launch("copy_each", divide_up(n, group), n, group=group)
    else:
        chunks, span = split_chunks(module, n)
        kernels.launch("copy", chunks, n, span)

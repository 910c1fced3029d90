"""Copies the elements that a mask picks, each to its own position. Only CPUs have this kernel."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.common import split_chunks
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive


class _CopyWhere(Primitive):
    name = "copy_where"
    roles = ("in", "mask", "out")

    def needs(self, codes: dict[str, Any], options: None) -> Needs:
        return Needs("copy", codes["in"].dtype.itemsize, codes["in"].width, lambda _: 0)


_COPY_WHERE = _CopyWhere()


def copy_where(call: Call, source: Range, mask: Range, target: Range) -> None:
    """Copy the elements that the mask picks. All three ranges have the same length."""
    if n := source._length:
        kernels = call.kernels(_COPY_WHERE, (source, mask, target))
        chunks, span = split_chunks(kernels.module, n)
        kernels.launch("copy_where", chunks, n, span)

"""Swaps a pivot and reverses what follows it, at positions that only the device knows."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.common import split_chunks, split_tiles
from pycompute.ranges.base import Range
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

_GROUPS_PER_UNIT = 8


class _Permutation(Primitive):
    name = "permutation"
    roles = ("items", "out")

    def needs(self, codes: dict[str, Any], options: None) -> Needs:
        return Needs("permutation", codes["items"].dtype.itemsize, 0, lambda _: 0, odd_rows=False)


_PERMUTATION = _Permutation()


def step_permutation(call: Call, items: Range, places: Vector, target: Range) -> None:
    """`places` is a new vector of the two int64 positions. `target` gets whether there was a pivot."""
    n = items._length
    kernels = call.kernels(_PERMUTATION, (items, target))
    module = kernels.module
    groups, _ = split_chunks(module, n) if module.chunked else split_tiles(module, n, _GROUPS_PER_UNIT)
    kernels.launch("swap_pivot", 1, places._args[0], group=1)
    kernels.launch("reverse_tail", groups, places._args[0], n)

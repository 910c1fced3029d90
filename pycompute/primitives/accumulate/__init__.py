"""Folds a range strictly from left to right."""

from __future__ import annotations

from typing import Any

from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive


class _Accumulate(Primitive):
    name = "accumulate"
    roles = ("in", "op", "init", "out")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        size = codes["in"].dtype.itemsize
        return Needs("accumulate", size, size, lambda shape: shape.group * shape.items * size, False, False)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return {"HAS_INIT": options}


_ACCUMULATE = _Accumulate()


def accumulate_range(
    call: Call, source: Range, op: Operand, init: Range, has_init: bool, target: Range
) -> None:
    """Fold `source` into `target` serially.

    Without an `init`, `source` is not empty and has the type of `target`.
    """
    call.kernels(_ACCUMULATE, (source, op, init, target), has_init).launch("accumulate", 1, source._length)

"""Folds a range into one value."""

from __future__ import annotations

from typing import Any

from pycompute.compiler import Source
from pycompute.primitives.associativity import check_operator, operator_check
from pycompute.primitives.common import (
    fold_constants,
    fresh_slots,
    held_in_fold,
    split_chunks,
    split_tiles,
    sum_constants,
    term_constants,
)
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

GROUPS_PER_UNIT = 16
# A work-item adds its share of one tile after another, and rounding errors grow with their number.
MOST_TILES_PER_GROUP = 32
# A work-group costs about as much as a tile, so each takes a few while that leaves enough groups.
_WORTHWHILE_TILES = 4
_BUSY_GROUPS_PER_UNIT = 4


class _Reduce(Primitive):
    name = "reduce"
    built_early = ("reduce_totals",)
    roles = ("in", "op", "init", "out")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool]) -> Needs:
        size, width, commutes = codes["in"].dtype.itemsize, codes["in"].width, codes["op"].commutes
        local_bytes = Geometry.group_scan_bytes if commutes else Geometry.tile_scan_bytes

        def in_all(geometry: Geometry) -> int:
            return local_bytes(geometry, size) + geometry.ptx * geometry.group_scan_bytes(size)

        return Needs("reduce", held_in_fold(codes["in"], codes["op"]), width, in_all, odd_rows=not commutes)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool]) -> dict[str, int | str]:
        op = codes["op"]
        own = {"HAS_INIT": options[0], "COMMUTES": op.commutes}
        return {**own, **fold_constants(op), **sum_constants(op), **term_constants(op, codes["in"])}

    def generated(
        self, source: Source, codes: dict[str, Any], options: tuple[bool, bool]
    ) -> dict[str, int | str]:
        return operator_check(source, codes["op"], options[1])


_REDUCE = _Reduce()


def reduce_range(
    call: Call, source: Range, op: Operand, init: Range, has_init: bool, target: Range, checks: bool
) -> None:
    """Fold `source`, which is not empty, into `target`. Those and `init` have the operator's type."""
    n = source._length
    kernels = call.kernels(_REDUCE, (source, op, init, target), (has_init, checks))
    check_operator(kernels, n + has_init)
    module = kernels.module
    if module.chunked:
        groups, span = split_chunks(module, n)
    else:
        groups, span = min(
            split_tiles(module, n, GROUPS_PER_UNIT, MOST_TILES_PER_GROUP),
            split_tiles(module, n, _BUSY_GROUPS_PER_UNIT, _WORTHWHILE_TILES),
        )
    if groups == 1:
        kernels.launch("reduce", 1, 0, n, span)
        return
    if module.ptx:
        kernels.launch("reduce", groups, fresh_slots(call, kernels, groups, source.dtype.itemsize), n, span)
        return
    totals = call.scratch(groups * source.dtype.itemsize)
    kernels.launch("reduce", groups, totals, n, span)
    kernels.launch("reduce_totals", 1, totals, groups)

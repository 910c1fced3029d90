"""Folds the values of each run of equal keys."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.compiler import Source, alignment
from pycompute.primitives.associativity import check_operator, operator_check
from pycompute.primitives.common import (
    across_tiles,
    fold_constants,
    is_wide,
    prefetch_constants,
    round_up,
    split_chunks,
    tiles_ahead,
    write_counted,
)
from pycompute.primitives.copy import copy_range
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.makers import constant
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive


def _heads_size(value: np.dtype[Any], wide: bool) -> int:
    return 8 if wide or alignment(value) == 8 else 4


def _item_size(value: np.dtype[Any], wide: bool) -> int:
    """The size of `item_t` in reduce_by_key/gpu.cl."""
    heads_size = _heads_size(value, wide)
    return round_up(value.itemsize, heads_size) + heads_size


class _ReduceByKey(Primitive):
    name = "reduce_by_key"
    roles = ("keys", "values", "same", "op", "unique", "totals", "length")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool]) -> Needs:
        keys, values = codes["keys"], codes["values"]
        item_size = _item_size(values.dtype, options[0])
        size, width = keys.dtype.itemsize + values.dtype.itemsize, max(keys.width, values.width)

        def local_bytes(geometry: Geometry) -> int:
            staged: int = geometry.group * geometry.vector_width * size * 33 // 32
            return geometry.tile_scan_bytes(item_size) + staged

        return Needs("reduce_by_key", size, width, local_bytes)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool]) -> dict[str, int | str]:
        heads = "ulong" if _heads_size(codes["values"].dtype, options[0]) == 8 else "uint"
        return {
            "HEADS_TYPE": heads,
            **fold_constants(codes["op"]),
            **prefetch_constants(codes, "keys", "values"),
        }

    def generated(
        self, source: Source, codes: dict[str, Any], options: tuple[bool, bool]
    ) -> dict[str, int | str]:
        return operator_check(source, codes["op"], options[1])


_REDUCE_BY_KEY = _ReduceByKey()


def reduce_runs(
    call: Call,
    keys: Range,
    values: Range,
    same: Operand,
    op: Operand,
    targets: tuple[Range, Range],
    length: Range,
    checks: bool,
) -> None:
    """`targets` get each run's first key and its total. If one is too short, only `length` is written."""
    n, capacity = keys._length, min(targets[0]._length, targets[1]._length)
    if not n:
        copy_range(call, constant(1, 0, length.dtype), length)
        return

    def run(length: Range, needed: int) -> None:
        kernels = call.kernels(
            _REDUCE_BY_KEY, (keys, values, same, op, *targets, length), (is_wide(n), checks)
        )
        check_operator(kernels, n)
        if not kernels.module.chunked:
            item_size = _item_size(values.dtype, is_wide(n))
            ahead = tiles_ahead(call, kernels, keys, values)
            across_tiles(call, kernels, "reduce_by_key", n, item_size, needed, capacity, ahead)
            return
        chunks, span = split_chunks(kernels.module, n)
        summaries = call.scratch(chunks * round_up(8 + 2 * values.dtype.itemsize, 8))
        kernels.launch("count_heads", chunks, summaries, n, span)
        kernels.launch("reduce_by_key", chunks, summaries, n, span, needed, capacity)
        kernels.launch("join_chunks", 1, summaries, n, span, needed, capacity)

    write_counted(call, n, capacity, length, run)

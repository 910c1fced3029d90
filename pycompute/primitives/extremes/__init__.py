"""Finds the first position of the best key, for one or two meanings of best."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.axis import chunk_count, is_chunked, split_tasks
from pycompute.primitives.common import round_up, split_chunks, split_tiles
from pycompute.primitives.reduce import GROUPS_PER_UNIT
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# For shorter rows, a fold that takes several at once is quicker.
_SHORTEST_SEARCHED_ROW = 64


def _item_size(key_size: int, ends: int) -> int:
    """The size of `item_t` in extremes/common.cl."""
    return 8 * ends + round_up(key_size * ends, 8)


class _Extremes(Primitive):
    name = "extremes"
    built_early = ("join_bests",)
    roles = ("keys", "out", "beaten", "also_beaten")

    def needs(self, codes: dict[str, Any], options: int) -> Needs:
        size, width = codes["keys"].dtype.itemsize, codes["keys"].width
        item_size = _item_size(size, options)
        return Needs("extremes", size, width, lambda shape: shape.group_scan_bytes(item_size), odd_rows=False)

    def constants(self, codes: dict[str, Any], options: int) -> dict[str, int | str]:
        return {"ENDS": options}


_EXTREMES = _Extremes()


def find_extremes(call: Call, keys: Range, target: Range, *tests: Operand) -> None:
    """`keys` is not empty. Each test says whether its second key beats its first."""
    n = keys._length
    kernels = call.kernels(_EXTREMES, (keys, target, *tests), len(tests))
    module = kernels.module
    groups, span = split_chunks(module, n) if module.chunked else split_tiles(module, n, GROUPS_PER_UNIT)
    if groups == 1:
        kernels.launch("find_best", 1, 0, n, span)
        return
    bests = call.scratch(groups * _item_size(keys.dtype.itemsize, len(tests)))
    kernels.launch("find_best", groups, bests, n, span)
    kernels.launch("join_bests", 1, bests, groups)


def searches_rows(call: Call, rows: int, n: int) -> bool:
    """Whether `find_in_rows` suits: on a CPU, with long rows and a row for each chunk."""
    return bool(is_chunked(call) and n >= _SHORTEST_SEARCHED_ROW and rows >= chunk_count(call, rows * n))


def find_in_rows(call: Call, keys: Range, n: int, target: Range, test: Operand) -> None:
    """`target` gets the best key's index in each row of `n`."""
    chunks, each = split_tasks(call, target._length, keys._length)
    call.kernels(_EXTREMES, (keys, target, test), 1).launch("find_in_rows", chunks, target._length, n, each)

"""Finds the first elements of each row of a matrix in a given order, without sorting the rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.primitives.axis import PART_MULTIPLE, chunk_count, is_chunked, split_tasks
from pycompute.primitives.common import divide_up, round_up
from pycompute.primitives.copy import copy_range
from pycompute.primitives.sort_rows import rank_by_network, sort_rows
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Permuted, Zipped, read_as
from pycompute.ranges.makers import constant, counting, transformed
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

_POSITION = np.dtype(np.int64)
_CAPACITIES = (2, 8, 16, 32)
# A list must fit a work-item's registers.
_LARGEST_LIST_BYTES = 512
# Each pass leaves at most this share of its input.
_LEAST_SHRINKAGE = 8
_LISTS_PER_UNIT = 1024
# Places within a part take 32 bits.
_LONGEST_PART = 1 << 30
# So many elements of a row shorter than this many times k join the list that sorting is quicker.
_SORTED_MULTIPLE = 8


class _TopKRows(Primitive):
    name = "top_k_rows"
    roles = ("less", "in", "values", "positions")

    def needs(self, codes: dict[str, Any], options: int) -> Needs:
        size = codes["in"].dtype.itemsize
        return Needs("top_k_rows", size, max(size, codes["in"].width), lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: int) -> dict[str, int | str]:
        return {"CAPACITY": options}


_TOP_K_ROWS = _TopKRows()


def top_k_rows(
    call: Call,
    source: Range,
    shape: tuple[int, int],
    k: int,
    order: Ordering,
    values: Range,
    positions: Range,
) -> None:
    """Writes the first `k` elements that a stable sort would give each row, and their positions in the row.

    `k` is from 1 to n. `values` and the int64 `positions` are (rows, k), and do not overlap `source`.
    """
    rows, n = shape
    chunked = is_chunked(call)
    capacity = next((each for each in _CAPACITIES if k <= each), 0)
    lists_fit = 0 < capacity * source.dtype.itemsize <= _LARGEST_LIST_BYTES
    wants_sort = not lists_fit or n < _SORTED_MULTIPLE * k
    if wants_sort and rank_by_network(call, source, shape, k, order, values, positions):
        return
    if not lists_fit:
        _sort_copy(call, source, shape, k, order, values, positions)
        return

    less, places = call.function(order.less), 0
    while True:
        wanted = (
            chunk_count(call, rows * n) if chunked else call.queue.device.max_compute_units * _LISTS_PER_UNIT
        )
        span = min(max(n // divide_up(wanted, rows), _LEAST_SHRINKAGE * capacity), _LONGEST_PART)
        span = round_up(span, PART_MULTIPLE)
        parts = max(n // span, 1)
        lists, targets = rows * parts, (values, positions)
        if parts > 1:
            targets = call.vector(lists * k, source.dtype), call.vector(lists * k, _POSITION)
        # A CPU's list lies in memory, so one size does for all.
        kernels = call.kernels(
            _TOP_K_ROWS, (less, source, *targets), _CAPACITIES[-1] if chunked else capacity
        )
        if chunked:
            chunks, each = split_tasks(call, lists, rows * n)
            kernels.launch("top_k_chunks", chunks, places, lists, n, span, parts, k, each)
        else:
            kernels.launch(
                "top_k_rows", divide_up(lists, kernels.module.group), places, lists, n, span, parts, k
            )
        if parts == 1:
            return
        source, places, n = targets[0], targets[1]._args[0], parts * k


def _sort_copy(
    call: Call,
    source: Range,
    shape: tuple[int, int],
    k: int,
    order: Ordering,
    values: Range,
    positions: Range,
) -> None:
    rows, n = shape
    narrow = np.dtype(np.uint32) if n <= 1 << 32 else _POSITION
    items, places = call.vector(rows * n, source.dtype), call.vector(rows * n, narrow)
    in_row = transformed(Zipped(counting(rows * n), constant(rows * n, n, _POSITION)), _place_in_row)
    copy_range(call, Zipped(source, read_as(in_row, narrow)), Zipped(items, places))
    sort_rows(call, items, places, shape, order)
    found: Range = Zipped(items, read_as(places, _POSITION))
    if k < n:
        extents = (constant(rows * k, extent, _POSITION) for extent in (k, n))
        found = Permuted(found, transformed(Zipped(counting(rows * k), *extents), _place_in_matrix))
    copy_range(call, found, Zipped(values, positions))


def _place_in_row(i: Any, n: Any) -> Any:
    return i % n


def _place_in_matrix(i: Any, k: Any, n: Any) -> Any:
    return i // k * n + i % k

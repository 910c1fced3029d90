"""Sorts each row of a matrix, stably."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from pycompute.compiler.composition import chained, member, same_value
from pycompute.primitives.axis import is_chunked, split_tasks
from pycompute.primitives.common import OffsetCheck, divide_up, round_up
from pycompute.primitives.copy import copy_range
from pycompute.primitives.merge_sort import sort_segments
from pycompute.primitives.radix_sort import key_constants
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.makers import constant, counting
from pycompute.runtime.arguments.ordering import Ordering, by_first_member
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# The network of sort_rows/cpu.cl: its vectors, and its shortest run.
_VECTOR_BYTES = 64
_LANES = 16
_SHORTEST_RUN = 16
# Beyond these a radix sort is quicker.
_LONGEST_ROW = 4096
_FEWEST_ROWS = 8
# Keys alone take half the room, and gain for longer if there are rows enough to fill the lanes.
_LONGEST_BARE_ROW = 1 << 16
# The network takes about as long over an element as a copy does over this many.
_COST = 8


class _SortRows(Primitive):
    """Only a CPU has kernels of its own. A GPU sorts rows as segments."""

    name = "sort_rows"
    roles = ("sort_key", "keys", "sorted_keys", "sorted_values", "values")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool, bool]) -> Needs:
        size = codes["keys"].dtype.itemsize
        return Needs("segmented_sort", size, size, lambda _: 0)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool, bool]) -> dict[str, int | str]:
        reverse, bare, in_place = options
        own = {"BARE": bare, "IN_PLACE": in_place, "HAS_VALUES": "sorted_values" in codes}
        return {**own, **key_constants(codes["sort_key"], reverse)}


_SORT_ROWS = _SortRows()


def sort_rows(call: Call, keys: Range, values: Range | None, shape: tuple[int, int], order: Ordering) -> None:
    """Sorts in place, and moves `values` alike. All memory is taken before anything moves."""
    rows, n = shape
    if n < 2:
        return
    order = order.packed()
    bare = values is None and order.key._code is same_value(keys.dtype)._code
    if _suits_network(call, shape, order, bare):
        ranges = (keys, keys) if values is None else (keys, keys, values, values)
        _run_network(call, ranges, shape, n, order, bare, in_place=True)
        return
    less, key = order.less, order.key
    if values is not None:
        keys = Zipped(keys, values)
        less, key = by_first_member(keys, less), chained(key, member(keys.dtype, 0))
    no_faults = call.vector(1, np.dtype(np.int64))
    clear = partial(copy_range, call, constant(1, 0, np.int64), no_faults)
    radix_key = call.function(key) if order.radix else None
    sort_segments(
        call,
        keys,
        counting(rows + 1, 0, n),
        n,
        OffsetCheck(constant(rows + 1, False, np.bool_), no_faults, clear),
        call.function(less),
        order.is_proven,
        radix_key,
        order.reverse,
    )


def can_rank_by_network(call: Call, shape: tuple[int, int], order: Ordering) -> bool:
    return _suits_network(call, shape, order, bare=False)


def rank_by_network(
    call: Call,
    source: Range,
    shape: tuple[int, int],
    k: int,
    order: Ordering,
    values: Range,
    positions: Range,
) -> None:
    """Writes the first `k` elements of each sorted row, and their positions in the row."""
    _run_network(call, (source, values, positions), shape, k, order, bare=False, in_place=False)


def _suits_network(call: Call, shape: tuple[int, int], order: Ordering, bare: bool) -> bool:
    rows, n = shape
    fits_word = order.radix and (bare or order.key.dtype.itemsize <= 4)
    if not (fits_word and is_chunked(call)):
        return False
    if bare and order.key.dtype.itemsize <= 4 and n <= _LONGEST_BARE_ROW and rows >= 2 * _LANES:
        return True
    return n <= _LONGEST_ROW and rows >= _FEWEST_ROWS


def _run_network(
    call: Call,
    ranges: tuple[Range, ...],
    shape: tuple[int, int],
    count: int,
    order: Ordering,
    bare: bool,
    in_place: bool,
) -> None:
    rows, n = shape
    kernels = call.kernels(_SORT_ROWS, (call.function(order.key), *ranges), (order.reverse, bare, in_place))
    padded = _SHORTEST_RUN << ((n - 1) // _SHORTEST_RUN).bit_length()
    chunks, each = split_tasks(call, divide_up(rows, _LANES), rows * n * _COST)
    kept_bytes = sum(kept.dtype.itemsize for kept in ranges[::2]) if in_place else 0
    step = round_up(padded * (_VECTOR_BYTES + kept_bytes), _VECTOR_BYTES)
    kernels.launch(
        "sort_rows", chunks, call.scratch(chunks * step), step, rows, n, padded, count, each * _LANES
    )

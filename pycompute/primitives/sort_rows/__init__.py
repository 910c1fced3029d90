"""Sorts each row of a matrix, stably."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler import Function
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
from pycompute.runtime.kernels.tuning_file import Shape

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

# The network of sort_rows/gpu.cl: its work-groups, and by a word's size, the log of a work-item's words.
_GROUPS = (128, 256)
_HELD_BITS = {4: 5, 8: 4}
# It holds the elements that it moves in registers.
_LARGEST_HELD = 16


class _SortRowsVariant(NamedTuple):
    reverse: bool
    bare: bool
    in_place: bool
    group: int = 1
    word_bytes: int = 8
    full: bool = False


class _SortRows(Primitive):
    name = "sort_rows"
    roles = ("sort_key", "keys", "sorted_keys", "sorted_values", "values")

    def needs(self, codes: dict[str, Any], options: _SortRowsVariant) -> Needs:
        size = codes["keys"].dtype.itemsize
        held_bytes = options.word_bytes * ((1 << _HELD_BITS[options.word_bytes]) + 1)
        shape = Shape(options.group, 1)
        return Needs("", size, size, lambda each: each.group * held_bytes, odd_rows=False, shape=shape)

    def constants(self, codes: dict[str, Any], options: _SortRowsVariant) -> dict[str, int | str]:
        return {
            "BARE": options.bare,
            "IN_PLACE": options.in_place,
            "HAS_VALUES": "sorted_values" in codes,
            "FULL": options.full,
            "WORD_BYTES": options.word_bytes,
            "HELD_BITS": _HELD_BITS[options.word_bytes],
            **key_constants(codes["sort_key"], options.reverse),
        }


_SORT_ROWS = _SortRows()


def sort_rows(call: Call, keys: Range, values: Range | None, shape: tuple[int, int], order: Ordering) -> None:
    """Sorts in place, and moves `values` alike. All memory is taken before anything moves."""
    rows, n = shape
    if n < 2:
        return
    order = order.packed()
    if _by_network(call, (keys, keys) if values is None else (keys, keys, values, values), shape, n, order):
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


def copy_sorted_rows(
    call: Call, source: Range, target: Range, shape: tuple[int, int], order: Ordering
) -> None:
    """`target` gets the sorted rows, and does not overlap `source`."""
    if not (shape[1] > 1 and _by_network(call, (source, target), shape, shape[1], order.packed())):
        copy_range(call, source, target)
        sort_rows(call, target, None, shape, order)


def rank_by_network(
    call: Call,
    source: Range,
    shape: tuple[int, int],
    k: int,
    order: Ordering,
    values: Range,
    positions: Range,
) -> bool:
    """Writes the first `k` elements of each sorted row and their positions in it, if a network suits them."""
    return _by_network(call, (source, values, positions), shape, k, order)


def _by_network(
    call: Call, ranges: tuple[Range, ...], shape: tuple[int, int], count: int, order: Ordering
) -> bool:
    """Runs a network if one suits. `ranges` are the primitive's from `keys` on, and three give positions."""
    bare = len(ranges) == 2 and order.key._code is same_value(ranges[0].dtype)._code
    if not (order.radix and (bare or order.key.dtype.itemsize <= 4)):
        return False
    variant = _SortRowsVariant(order.reverse, bare, in_place=ranges[0] is ranges[1])
    return (_in_lanes if is_chunked(call) else _in_tiles)(call, ranges, shape, count, order.key, variant)


def _in_lanes(
    call: Call,
    ranges: tuple[Range, ...],
    shape: tuple[int, int],
    count: int,
    key: Function,
    variant: _SortRowsVariant,
) -> bool:
    rows, n = shape
    is_narrow = variant.bare and key.dtype.itemsize <= 4 and rows >= 2 * _LANES
    if rows < _FEWEST_ROWS or n > (_LONGEST_BARE_ROW if is_narrow else _LONGEST_ROW):
        return False
    kernels = call.kernels(_SORT_ROWS, (call.function(key), *ranges), variant)
    padded = _SHORTEST_RUN << ((n - 1) // _SHORTEST_RUN).bit_length()
    chunks, each = split_tasks(call, divide_up(rows, _LANES), rows * n * _COST)
    kept_bytes = sum(kept.dtype.itemsize for kept in ranges[::2]) if variant.in_place or variant.bare else 0
    step = round_up(padded * (_VECTOR_BYTES + kept_bytes), _VECTOR_BYTES)
    kernels.launch(
        "sort_rows", chunks, call.scratch(chunks * step), step, rows, n, padded, count, each * _LANES
    )
    return True


def _in_tiles(
    call: Call,
    ranges: tuple[Range, ...],
    shape: tuple[int, int],
    count: int,
    key: Function,
    variant: _SortRowsVariant,
) -> bool:
    rows, n = shape
    word_bytes = 4 if key.dtype.itemsize <= (4 if variant.bare else 2) else 8
    held = 1 << _HELD_BITS[word_bytes]
    group = next((each for each in _GROUPS if n <= each * held), 0)
    if not group or max(each.dtype.itemsize for each in ranges) > _LARGEST_HELD:
        return False
    bits = (n - 1).bit_length()
    variant = variant._replace(group=group, word_bytes=word_bytes, full=bool(count == 1 << bits))
    kernels = call.kernels(_SORT_ROWS, (call.function(key), *ranges), variant)
    if kernels.module.group != group:
        return False
    kernels.launch("sort_rows", divide_up(rows, group * held >> bits), rows, n, bits, count)
    return True

"""Sorts each segment of a range on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pycompute.algorithms.offset_checks import offset_check
from pycompute.primitives.copy import copy_range
from pycompute.primitives.merge_sort import sort_segments
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import read_as
from pycompute.runtime.arguments.offsets import as_offsets, checked_once, require_good_offsets
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, ScalarOutput

if TYPE_CHECKING:
    from pycompute.runtime.hints import Kept, On, Operator, WaitFor


@algorithm
def segmented_sort(
    x: Kept,
    offsets: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Kept:
    """Sort each `x[offsets[i]:offsets[i + 1]]` in place as `sort` does, and return `x`.

    Offsets that decrease, or lie outside 0 to `len(x)`, are a ValueError and change nothing. Blocks for that
    check as `segmented_reduce` does, and takes `result` likewise. Needs memory for one more copy of the data.

    Elements before the first offset, and from the last one on, stay where they are.
    """
    keys, bounds, answer = as_input(x), as_offsets(offsets), ScalarOutput(result)
    order = Ordering(keys, key, less, reverse).packed()
    before = order.less
    with Call(on, wait_for, (keys, bounds, before), (answer,)) as call:
        keys, bad_count = call.update(keys), answer.open_length(call, bounds._length)
        bounds = read_as(call.read(bounds), LENGTH)
        faults = bad_count if result is None else call.vector(1, LENGTH)
        bound, radix_key = call.function(before), call.function(order.key) if order.radix else None
        check = offset_check(call, bounds, keys._length, faults)
        sort_segments(
            call, keys, bounds, keys._length, check, bound, order.is_proven, radix_key, order.reverse
        )
        if faults is not bad_count:
            copy_range(call, faults, bad_count)
    return checked_once(call, answer.then(_if_offsets_fit, x, keys._length), offsets, keys._length)


def _if_offsets_fit(x: Kept, n: int, bad: int | None) -> Kept:
    require_good_offsets(bad, n, "sorted")
    return x

"""Sorts. All are stable, in reverse too; NaN and NaT go last, and no element's bits change."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pycompute.primitives.copy import copy_range
from pycompute.primitives.counting_sort import can_count, counting_sort
from pycompute.primitives.merge_sort import merge_sort
from pycompute.primitives.radix_sort import beats_merging, radix_sort
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Transformed, Zipped, read_as
from pycompute.ranges.makers import counting
from pycompute.runtime.arguments.ordering import Ordering, by_first_member
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output

if TYPE_CHECKING:
    from pycompute.runtime.hints import Kept, Kept2, New, On, Operator, Out, Source, WaitFor


@algorithm
def sort(
    x: Kept,
    *,
    axis: int | None = None,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    on: On = None,
    wait_for: WaitFor = None,
) -> Kept:
    """Sort `x` in place by its elements or by `key` of them, and return it.

    `less(a, b)` compares two keys in place of `<`. If it is no strict weak order, `x` keeps its elements, in
    no set order. Does not block. Needs memory for one more copy of the data, plus at most 15%.
    """
    keys = as_input(x)
    order = Ordering(keys, key, less, reverse).packed()
    with Call(on, wait_for, (keys, order.key if order.radix else order.less)) as call:
        sort_range(call, call.update(keys), None, order)
    return x


@algorithm
def sort_by_key(
    keys: Kept,
    values: Kept2,
    *,
    axis: int | None = None,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[Kept, Kept2]:
    """Sort `keys` in place as `sort` does, move `values` with them, and return both.

    Unequal lengths are a ValueError. Does not block. Needs memory for one more copy of both, plus at most
    15%.
    """
    left, right = as_input(keys), as_input(values)
    common_length(keys=left, values=right)
    order = Ordering(left, key, less, reverse).packed()
    with Call(on, wait_for, (left, right, order.key if order.radix else order.less)) as call:
        sort_range(call, call.update(left), call.update(right), order)
    return keys, values


# The STL's names for what every sort here does.
stable_sort = sort
stable_sort_by_key = sort_by_key


@algorithm
def argsort(
    x: Source[New],
    *,
    axis: int | None = None,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The int64 positions that would sort `x` as `sort` does. `x` is left as it is.

    Does not block. Needs memory for two copies each of the keys and of 32-bit positions (64-bit past 2**32
    elements).
    """
    source, output = as_input(x), Output(out)
    order = Ordering(source, key, less, reverse).packed()
    source, n = Transformed(source, order.key), source._length
    output.require_integers(n - 1)
    narrow = np.dtype(np.uint32) if n <= 1 << 32 else LENGTH
    with Call(on, wait_for, (source,) if order.radix else (source, order.key_less), (output,)) as call:
        target = output.open(call, n, LENGTH)
        keys, positions = call.vector(n, source.dtype), call.vector(n, narrow)
        copy_range(call, call.read(source, elementwise=True), keys)
        copy_range(call, counting(n, dtype=narrow), positions)
        sort_range(call, keys, positions, Ordering(keys, None, less, reverse))
        copy_range(call, read_as(positions, LENGTH), target)
    return output.result(n)


def sort_range(call: Call, keys: Range, values: Range | None, order: Ordering) -> None:
    """Sort bound ranges by radix where the order allows it, and else by merging."""
    order = order.packed()
    if order.radix and can_count(call, keys, values, order.key):
        counting_sort(call, keys, order.key, order.reverse)
    elif order.radix:
        radix_sort(call, keys, values, [call.function(order.key)], order.reverse)
    elif order.packed_bytes and beats_merging(call, keys._length, order.packed_bytes):
        radix_sort(call, keys, values, list(map(call.function, order.words())), order.reverse)
    elif values is None:
        merge_sort(call, keys, call.function(order.less), order.is_proven)
    else:
        pairs = Zipped(keys, values)
        merge_sort(call, pairs, call.function(by_first_member(pairs, order.less)), order.is_proven)

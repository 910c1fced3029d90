"""Finds the elements of given ranks without sorting all of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pycompute.algorithms.ordered.sorting import sort_range
from pycompute.errors import InvalidIndexError
from pycompute.primitives.copy import copy_range
from pycompute.primitives.quickselect import settle_rank
from pycompute.primitives.radix_select import room_for_first, split_at_rank
from pycompute.primitives.radix_sort import write_first_if_short
from pycompute.ranges.base import as_integer, as_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Zipped, written_from
from pycompute.ranges.makers import counting
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, output_pair

if TYPE_CHECKING:
    from pycompute.runtime.hints import Kept, New, On, Operator, Out, Out2, Source, WaitFor


@algorithm
def top_k(
    x: Source[New],
    k: int,
    *,
    axis: int | None = None,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: tuple[Out | None, Out2 | None] | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[Out, Out2]:
    """The `k` largest elements, or all if there are fewer, and their int64 positions.

    The largest comes first, or with `reverse` the smallest. Earlier ties come first, and NaN and NaT last.
    Does not block. Needs memory to sort about `k + len(x) / 1024` candidates and their positions; with `less`
    or a struct key of over eight bytes, a copy of all of `x`.
    """
    source, (values, places) = as_input(x), output_pair(out)
    order, n = Ordering(source, key, less, not reverse).packed(), source._length
    k = min(as_length(k, "k"), n)
    places.require_integers(n - 1)
    narrow = np.dtype(np.uint32) if n <= 1 << 32 else LENGTH
    with Call(on, wait_for, (source, order.key if order.radix else order.less), (values, places)) as call:
        targets = values.open(call, k, source.dtype), places.open(call, k, LENGTH)
        if k:
            source, room = call.read(source), room_for_first(call, n, k)
            selects = order.radix and 2 * room < n
            items, positions = (call.vector(room if selects else n, each) for each in (source.dtype, narrow))
            numbered, candidates = Zipped(source, counting(n, dtype=narrow)), Zipped(items, positions)
            firsts = targets[0], written_from(targets[1], narrow)
            if selects:
                sort_key = call.function(order.key)
                split_at_rank(call, source, sort_key, order.reverse, k - 1, numbered, candidates)
            else:
                copy_range(call, numbered, candidates)
            if not (
                selects and write_first_if_short(call, items, positions, sort_key, order.reverse, firsts)
            ):
                sort_range(call, items, positions, order)
                copy_range(call, candidates._part(0, k), Zipped(*firsts))
    return values.result(k), places.result(k)


@algorithm
def nth_element(
    x: Kept,
    n: int,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    on: On = None,
    wait_for: WaitFor = None,
) -> Kept:
    """Rearrange `x` so that `x[n]` is what `sort` would put there, and return `x`.

    No earlier element sorts after it, and no later one sorts before it. A negative `n` counts from the end;
    `len(x)` changes nothing, and beyond that is an IndexError. Does not block. On a GPU it needs memory for
    one more copy of the data. With `less` or a struct key it sorts.
    """
    source, rank = as_input(x), as_integer(n, "n")
    order, length = Ordering(source, key, less, reverse), source._length
    if not -length <= rank <= length:
        raise InvalidIndexError(f"n is {rank}, which is out of range for {length} elements")
    if rank == length:
        return x
    with Call(on, wait_for, (source, order.key if order.radix else order.less)) as call:
        items = call.update(source)
        if order.radix:
            settle_rank(call, items, call.function(order.key), order.reverse, rank % length)
        else:
            sort_range(call, items, None, order)
    return x

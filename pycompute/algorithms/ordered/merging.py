"""Stable merges of sorted ranges. Unsorted input is a ValueError, found on the device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pycompute.errors import InvalidIndexError
from pycompute.primitives.copy import copy_range
from pycompute.primitives.merge import merge_ranges
from pycompute.ranges.base import Range, as_integer, common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Zipped
from pycompute.runtime.arguments.ordering import Ordering, by_first_member
from pycompute.runtime.arguments.promotion import of_one_type
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import Output, output_pair

if TYPE_CHECKING:
    from pycompute.runtime.hints import Kept, New, On, Operator, Out, Out2, Source, WaitFor


@algorithm
def merge(
    x: Source[New],
    y: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The elements of `x` and `y`, which are sorted by this order, as one sorted range. Ties take `x` first.

    Different element types are promoted as by NumPy. Does not block, and needs extra memory of under 1% of
    the inputs' size.
    """
    (first, second), output = of_one_type(x, y), Output(out)
    before, n = Ordering(first, key, less, reverse).less, first._length + second._length
    with Call(on, wait_for, (first, second, before), (output,)) as call:
        target = output.open(call, n, first.dtype)
        backup = backup_of(call, target, (output,), (first, second))
        merge_ranges(call, call.read(first), call.read(second), call.function(before), target, True, backup)
    return output.result(n)


@algorithm
def merge_by_key(
    x_keys: Source[New],
    y_keys: Any,
    x_values: Any,
    y_values: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: tuple[Out | None, Out2 | None] | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[Out, Out2]:
    """The keys merged as `merge` does, and their values in the same order. `out` is a pair.

    Keys and values of unequal lengths are a ValueError. Does not block, and needs extra memory of under 1% of
    the inputs' size.
    """
    return _merge_by_key(
        x_keys, y_keys, x_values, y_values, (key, less, reverse), out, on, wait_for, checks=True
    )


@algorithm
def merge_sorted_by_key(
    x_keys: Any, y_keys: Any, x_values: Any, y_values: Any, *, on: On = None, wait_for: WaitFor = None
) -> Any:
    """`merge_by_key` with no check, for keys that the library has sorted."""
    return _merge_by_key(
        x_keys, y_keys, x_values, y_values, (None, None, False), None, on, wait_for, checks=False
    )


def _merge_by_key(
    x_keys: Any,
    y_keys: Any,
    x_values: Any,
    y_values: Any,
    order: tuple[Any, Any, bool],
    out: Any,
    on: Any,
    wait_for: Any,
    checks: bool,
) -> tuple[Any, Any]:
    (x_keys, y_keys), (x_values, y_values) = of_one_type(x_keys, y_keys), of_one_type(x_values, y_values)
    n = common_length(x_keys=x_keys, x_values=x_values) + common_length(y_keys=y_keys, y_values=y_values)
    first, second, (keys, values) = Zipped(x_keys, x_values), Zipped(y_keys, y_values), output_pair(out)
    before = by_first_member(first, Ordering(x_keys, *order).less)
    with Call(on, wait_for, (first, second, before), (keys, values)) as call:
        target = Zipped(keys.open(call, n, x_keys.dtype), values.open(call, n, x_values.dtype))
        backup = backup_of(call, target, (keys, values), (first, second))
        merge_ranges(call, call.read(first), call.read(second), call.function(before), target, checks, backup)
    return keys.result(n), values.result(n)


@algorithm
def inplace_merge(
    x: Kept,
    middle: int,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    on: On = None,
    wait_for: WaitFor = None,
) -> Kept:
    """Merge the sorted `x[:middle]` and `x[middle:]` into `x`, and return it.

    A `middle` outside 0 to `len(x)` is an IndexError. If a part is not sorted, `x` stays as it was. Does not
    block. Needs memory for one more copy of the data.
    """
    source, middle = as_input(x), as_integer(middle, "middle")
    before, n = Ordering(source, key, less, reverse).less, source._length
    if not 0 <= middle <= n:
        raise InvalidIndexError(f"middle must be between 0 and the length, {n}, not {middle}")
    with Call(on, wait_for, (source, before)) as call:
        target, bound, copy = call.update(source), call.function(before), call.vector(n, source.dtype)
        copy_range(call, target, copy)
        merge_ranges(call, copy._part(0, middle), copy._part(middle, n - middle), bound, target, True, copy)
    return x


def backup_of(
    call: Call, target: Range, outputs: tuple[Output, ...], inputs: tuple[Range, ...]
) -> Range | None:
    """A copy of the bound `target` if it holds some of the inputs, which a fault must not destroy."""
    written = [region for output in outputs for region in output._regions]
    in_place = any(read.overlaps(each) for source in inputs for read in source._regions for each in written)
    if not (in_place and target._code.readable):
        return None
    backup = call.vector(target._length, target.dtype)
    copy_range(call, target, backup)
    return backup

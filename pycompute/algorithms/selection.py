"""Algorithms that keep some elements of a range, in order."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pycompute.algorithms.folds.reduction import count_into
from pycompute.compiler import Function
from pycompute.compiler.composition import (
    chained,
    equal_to,
    member,
    negation,
    only_where,
    same_value,
    starts_run,
)
from pycompute.compiler.dtypes import BOOL
from pycompute.errors import InvalidTypeError
from pycompute.primitives.copy import copy_range
from pycompute.primitives.select import select_range
from pycompute.ranges.base import Operand, Range, common_length
from pycompute.ranges.inner_views import Guarded, Neighbours, Reversed, Unfaulted, needed_where
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Transformed, Zipped
from pycompute.ranges.makers import bind_over, discarding, transformed
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output, ScalarOutput, output_pair

if TYPE_CHECKING:
    from pycompute.runtime.hints import Int, Kept, New, On, Operator, Out, Out2, Source, WaitFor


@algorithm
def copy_if(
    x: Source[New],
    pred: Operator | None = None,
    *,
    mask: Any = None,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The elements of `x` for which `pred` holds or `mask` is true; with both, where `pred(mask[i])` holds.

    `out` needs room only for those. Blocks to read the length, unless `result` is given to receive it. A new
    output is a slice of a vector as long as `x`. Needs little extra memory, for partial counts. With neither
    `pred` nor `mask` it is a TypeError.
    """
    source = as_input(x)
    if mask is None:
        if pred is None:
            raise InvalidTypeError("copy_if needs pred or mask")
        keep, pick = bind_over(source, pred, BOOL), same_value(source.dtype)
    else:
        flags = as_input(mask)
        common_length(x=source, mask=flags)
        flags = flags if pred is None else transformed(flags, pred, BOOL)
        source = Zipped(needed_where(flags, source), flags)
        keep, pick = chained(bool, member(source.dtype, 1)), member(source.dtype, 0)
    return select(source, keep, pick, out, result, on, wait_for)


@algorithm
def transform_if(
    x: Source[New],
    f: Operator,
    pred: Operator,
    *,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`f` of each element of `x` for which `pred` holds, packed as by `copy_if`, and blocking as it does.

    OpenCL C in `f` is run only for those elements. Needs little extra memory, for partial counts.
    """
    source = as_input(x)
    keep = bind_over(source, pred, BOOL)
    return select(source, keep, only_where(keep, bind_over(source, f)), out, result, on, wait_for)


@algorithm
def unique_copy(
    x: Source[New],
    pred: Operator | None = None,
    *,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The first of each run of adjacent equal elements, packed as by `copy_if`, and blocking as it does.

    `pred(x[i - 1], x[i])` stands for `==` if it is given. Needs little extra memory, for partial counts.
    """
    pairs = Neighbours(as_input(x))
    return select(pairs, starts_run(pairs.dtype, pred), member(pairs.dtype, 1), out, result, on, wait_for)


@algorithm
def unique(
    x: Kept, pred: Operator | None = None, *, result: Any = None, on: On = None, wait_for: WaitFor = None
) -> Kept:
    """`unique_copy` into the front of `x`. Returns that part; the rest keeps its old values.

    A fault leaves `x` as it was. Blocks to read the length, unless `result` is given to receive it. Needs
    memory for a copy of `x`.
    """
    source = as_input(x)
    pair = Neighbours(source).dtype
    return _compact(x, source, Neighbours, starts_run(pair, pred), member(pair, 1), result, on, wait_for)


@algorithm
def remove(x: Kept, value: Any, *, result: Any = None, on: On = None, wait_for: WaitFor = None) -> Kept:
    """As `remove_if`, for the elements that equal `value`.

    Blocks to read the length, unless `result` is given. Needs memory for a copy of `x`.
    """
    source = as_input(x)
    keep = negation(equal_to(source.dtype, value))
    return _compact(x, source, as_input, keep, same_value(source.dtype), result, on, wait_for)


@algorithm
def remove_if(
    x: Kept, pred: Operator, *, result: Any = None, on: On = None, wait_for: WaitFor = None
) -> Kept:
    """Move the elements for which `pred` fails to the front of `x`, in order, and return that part.

    The rest keeps its old values, and a fault leaves all of `x` as it was. Blocks to read the length, unless
    `result` is given to receive it. Needs memory for a copy of `x`.
    """
    source = as_input(x)
    keep = negation(bind_over(source, pred, BOOL))
    return _compact(x, source, as_input, keep, same_value(source.dtype), result, on, wait_for)


def _compact(
    x: Any,
    source: Range,
    view: Callable[[Range], Range],
    keep: Function,
    pick: Function,
    result: Any,
    on: Any,
    wait_for: Any,
) -> Any:
    """`select` from `view(source)` into the front of `x`, whose range is `source`."""
    output, answer, n = Output(x), ScalarOutput(result), source._length
    with Call(on, wait_for, (source, keep), (output, answer)) as call:
        target, length = output.open_up_to(call, n, pick.dtype), answer.open_length(call, n)
        old = call.read(source)  # a copy, since it overlaps the target
        select_range(call, view(old), call.function(keep), pick, target, length)
        if (word := call.fault_word()) is not None:
            # An element whose test has faulted is dropped, and the user gets no length to find the others by.
            copy_range(call, old, Guarded(target, Unfaulted(word), n))
    return answer.then(Output.result, output)


@algorithm
def partition_copy(
    x: Source[New],
    pred: Operator,
    *,
    out: tuple[Out | None, Out2 | None] | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[Out, Out2]:
    """The elements for which `pred` holds, and the others, both in order.

    `out` is a pair that needs room only for those. Blocks to read the length of the first, unless `result` is
    given to receive it. A new output is a slice of a vector as long as `x`. Needs little extra memory, for
    partial counts.
    """
    source, (passed, failed), answer = as_input(x), output_pair(out), ScalarOutput(result)
    test, pick, n = bind_over(source, pred, BOOL), same_value(source.dtype), source._length
    with Call(on, wait_for, (source, test), (passed, failed, answer)) as call:
        front, back = passed.open_up_to(call, n, pick.dtype), failed.open_up_to(call, n, pick.dtype)
        length, source, keep = answer.open_length(call, n), call.read(source), call.function(test)
        least, most = n - back._length, front._length
        if least > 0 or most < n:
            total = count_into(call, Transformed(source, keep), call.vector(1, LENGTH))
            short = transformed(total, lambda kept: (kept < least) | (kept > most))
            front, back = Guarded(front, short, n), Guarded(back, short, n)
        select_range(call, source, keep, pick, front, length)
        select_range(call, source, call.function(negation(test)), pick, back, discarding(1, LENGTH))
    return answer.then(_both_parts, passed, failed, n)


def _both_parts(passed: Output, failed: Output, n: int, split: int | None) -> tuple[Any, Any]:
    return passed.result(split), failed.result(None if split is None else n - split)


@algorithm
def stable_partition(
    x: Any, pred: Operator, *, result: Int | None = None, on: On = None, wait_for: WaitFor = None
) -> Int:
    """Move the elements for which `pred` holds before the others, keeping the order of both.

    Returns their number, and blocks for it unless `result` is given to receive it. Needs memory for a copy of
    `x`.
    """
    source, answer = as_input(x), ScalarOutput(result)
    test, pick, n = bind_over(source, pred, BOOL), same_value(source.dtype), source._length
    with Call(on, wait_for, (source, test), (answer,)) as call:
        target, length = call.update(source), answer.open_length(call, n)
        keep, old = call.function(test), call.vector(n, source.dtype)
        rest, drop, pick_rest = _rejected(call, old, test)
        copy_range(call, target, old)
        select_range(call, old, keep, pick, target, length)
        # The rejected elements are written from the back, so their kernel need not know how many passed.
        select_range(call, Reversed(rest), drop, pick_rest, Reversed(target), discarding(1, LENGTH))
    return answer.value(int)


def _rejected(call: Call, source: Range, test: Function) -> tuple[Range, Operand, Operand]:
    """The range, test and pick that select the elements for which `test` fails or faults."""
    if test._code.is_total:
        return source, call.function(negation(test)), same_value(source.dtype)
    # A fault would make the negation false too, and the element would be lost.
    pairs = Zipped(source, call.read(Transformed(source, test)))
    return pairs, negation(member(pairs.dtype, 1)), member(pairs.dtype, 0)


@algorithm
def partition(
    x: Any, pred: Operator, *, result: Int | None = None, on: On = None, wait_for: WaitFor = None
) -> Int:
    """As `stable_partition`, with no promise about the order within each part.

    Blocks, unless `result` is given. Needs memory for a copy of `x`.
    """
    return stable_partition(x, pred, result=result, on=on, wait_for=wait_for)


def select(
    source: Range, keep: Function, pick: Function, out: Any, result: Any, on: Any, wait_for: Any
) -> Any:
    """`pick` of each element for which `keep` holds."""
    output, answer, n = Output(out), ScalarOutput(result), source._length
    with Call(on, wait_for, (source, keep, pick), (output, answer)) as call:
        target, length = output.open_up_to(call, n, pick.dtype), answer.open_length(call, n)
        select_range(call, call.read(source), call.function(keep), call.function(pick), target, length)
    return answer.then(Output.result, output)

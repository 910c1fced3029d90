"""Sorted ranges as multisets, by the STL's rules.

Elements are equal when neither goes before the other. The k-th of several equal elements of `x` is paired
with the k-th of `y`, and a pair is written as its element of `x`. Unsorted input is a ValueError, found
on the device.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.folds.reduction import fold_into
from pycompute.algorithms.ordered.merging import backup_of
from pycompute.algorithms.ordered.sorting import sort_range
from pycompute.compiler.dtypes import BOOL
from pycompute.primitives.copy import copy_range
from pycompute.primitives.set_operation import ONLY_X, ONLY_Y, PAIRED, most_kept, set_operation
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.makers import constant, transformed
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.arguments.promotion import of_one_type
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output, ScalarOutput

if TYPE_CHECKING:
    from pycompute.runtime.hints import Bool, New, On, Operator, Out, Source, WaitFor


@algorithm
def set_union(
    x: Source[New],
    y: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The elements of the sorted `x` and `y`; a value that occurs m and n times is kept `max(m, n)` times.

    `out` needs room only for those. Blocks to read the length, unless `result` is given to receive it. A new
    output is a slice of a vector as long as both inputs together; other extra memory is under 1%.

    Of those equal elements, it keeps the m of `x` and then the last `n - m` of `y`.
    """
    return _combine(PAIRED | ONLY_X | ONLY_Y, x, y, key, less, reverse, out, result, on, wait_for)


@algorithm
def set_intersection(
    x: Source[New],
    y: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The elements in both the sorted `x` and `y`; of m and n equal ones, the first `min(m, n)`.

    Blocks and uses memory as `set_union` does. A new output is a slice of a vector as long as the shorter
    input.
    """
    return _combine(PAIRED, x, y, key, less, reverse, out, result, on, wait_for)


@algorithm
def set_difference(
    x: Source[New],
    y: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The elements of the sorted `x` that are not in the sorted `y`; of m and n equal ones, the last `m - n`.

    Blocks and uses memory as `set_union` does. A new output is a slice of a vector as long as `x`.
    """
    return _combine(ONLY_X, x, y, key, less, reverse, out, result, on, wait_for)


@algorithm
def set_symmetric_difference(
    x: Source[New],
    y: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Out | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """The elements in only one of the sorted `x` and `y`; of m and n equal ones, the last `abs(m - n)`.

    Blocks and uses memory as `set_union` does. A new output is a slice of a vector as long as both inputs.
    """
    return _combine(ONLY_X | ONLY_Y, x, y, key, less, reverse, out, result, on, wait_for)


@algorithm
def includes(
    x: Any,
    y: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether the sorted `x` has every element of the sorted `y`, at least as many times.

    Blocks, unless `result` is given. Needs extra memory of under 1% of the inputs' size.
    """
    return _includes(x, y, (key, less, reverse), result, on, wait_for, checks=True)


@algorithm
def includes_sorted(x: Any, y: Any, *, on: On = None, wait_for: WaitFor = None) -> Any:
    """`includes` with no check, for ranges that the library has sorted."""
    return _includes(x, y, (None, None, False), None, on, wait_for, checks=False)


@algorithm
def combine_sorted(x: Any, y: Any, keeps: int, *, on: On = None, wait_for: WaitFor = None) -> Any:
    """A set operation with no check, for ranges that the library has sorted."""
    return _combine(keeps, x, y, None, None, False, None, None, on, wait_for, checks=False)


def _includes(
    x: Any, y: Any, order: tuple[Any, Any, bool], result: Any, on: Any, wait_for: Any, checks: bool
) -> Any:
    (first, second), answer = of_one_type(x, y), ScalarOutput(result)
    before = Ordering(first, *order).less
    with Call(on, wait_for, (first, second, before), (answer,)) as call:
        target, missing = answer.open_one(call, BOOL), call.vector(1, LENGTH)
        set_operation(
            call, call.read(first), call.read(second), call.function(before), ONLY_Y, None, missing, checks
        )
        copy_range(call, transformed(missing, np.logical_not), target)
    return answer.value(bool)


@algorithm
def is_permutation(
    x: Any,
    y: Any,
    *,
    key: Operator | None = None,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether `y` is `x` in some order, comparing the elements or `key` of them with `==`.

    Neither needs to be sorted. A NaN equals nothing, and unequal lengths give False. Blocks, unless `result`
    is given. Needs memory for three copies of the keys of one input, plus at most 15%.
    """
    (first, second), answer = of_one_type(x, y), ScalarOutput(result)
    if key is not None:
        first, second = transformed(first, key), transformed(second, key)
    with Call(on, wait_for, (first, second), (answer,)) as call:
        target = answer.open_one(call, BOOL)
        if first._length == second._length:
            pairs = Zipped(_sorted_copy(call, first), _sorted_copy(call, second))
            fold_into(call, transformed(pairs, operator.eq, BOOL), Fold(np.logical_and, BOOL, BOOL), target)
        else:
            copy_range(call, constant(1, False), target)
    return answer.value(bool)


def _combine(
    keeps: int,
    x: Any,
    y: Any,
    key: Any,
    less: Any,
    reverse: bool,
    out: Any,
    result: Any,
    on: Any,
    wait_for: Any,
    checks: bool = True,
) -> Any:
    (first, second), output, answer = of_one_type(x, y), Output(out), ScalarOutput(result)
    before, most = Ordering(first, key, less, reverse).less, most_kept(first, second, keeps)
    with Call(on, wait_for, (first, second, before), (output, answer)) as call:
        target, length = output.open_up_to(call, most, first.dtype), answer.open_length(call, most)
        backup = backup_of(call, target, (output,), (first, second))
        set_operation(
            call,
            call.read(first),
            call.read(second),
            call.function(before),
            keeps,
            target,
            length,
            checks,
            backup,
        )
    return answer.then(Output.result, output)


def _sorted_copy(call: Call, source: Range) -> Range:
    copy = call.vector(source._length, source.dtype)
    copy_range(call, call.read(source), copy)
    sort_range(call, copy, None, Ordering(copy, None, None, False))
    return copy

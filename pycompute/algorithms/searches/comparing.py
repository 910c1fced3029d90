"""Questions about whole ranges, which one element can settle. They stop soon after it."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.searches.finding import first_position, flags_of, relation
from pycompute.compiler import Function
from pycompute.compiler.dtypes import BOOL
from pycompute.primitives.find import find_flag
from pycompute.ranges.base import Range
from pycompute.ranges.inner_views import needed_where
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.makers import constant, transformed
from pycompute.ranges.pairs import Paired, without_first
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.arguments.promotion import of_one_type
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import ScalarOutput

if TYPE_CHECKING:
    from pycompute.runtime.hints import Bool, Int, On, Operator, WaitFor


@algorithm
def all_of(
    x: Any,
    pred: Operator | None = None,
    *,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether `pred` holds for every element, or without it every one is true.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return _decide(flags_of(x, pred), False, (False, True), result, on, wait_for)


@algorithm
def any_of(
    x: Any,
    pred: Operator | None = None,
    *,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether `pred` holds for some element, or without it one is true.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return _decide(flags_of(x, pred), True, (True, False), result, on, wait_for)


@algorithm
def none_of(
    x: Any,
    pred: Operator | None = None,
    *,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether `pred` holds for no element, or without it none is true.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return _decide(flags_of(x, pred), True, (False, True), result, on, wait_for)


@algorithm
def equal(
    x: Any,
    y: Any,
    pred: Operator = operator.eq,
    *,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether `x` and `y` have one length and `pred(x[i], y[i])` always holds.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    left, right = as_input(x), as_input(y)
    one_length = left._length == right._length
    if not one_length:
        left, right = left._part(0, 0), right._part(0, 0)
    flags = Paired(left, right, relation(pred, left, right))
    return _decide(flags, False, (False, one_length), result, on, wait_for)


@algorithm
def mismatch(
    x: Any,
    y: Any,
    pred: Operator = operator.eq,
    *,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """The first i at which `pred(x[i], y[i])` does not hold, or the shorter length.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    left, right = as_input(x), as_input(y)
    return first_position(Paired(left, right, relation(pred, left, right)), False, result, on, wait_for)


@algorithm
def lexicographical_compare(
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
    """Whether `x` goes before `y`: at the first elements that do not tie, or else by being shorter.

    Elements are ordered as by `sort`. Blocks, unless `result` is given. Needs almost no extra memory.
    """
    left, right = of_one_type(x, y, only_ordered=True)
    before, answer = Ordering(left, key, less, reverse).less, ScalarOutput(result)
    with Call(on, wait_for, (left, right, before), (answer,)) as call:
        target = answer.open_one(call, BOOL)
        left, right, test = call.read(left), call.read(right), call.function(before)
        ahead = Paired(left, right, test)
        behind: Range = Paired(right, left, test)
        if not before._code.is_total:
            behind = needed_where(transformed(ahead, np.logical_not), behind)
        differs = Paired(ahead, behind, relation(operator.or_, ahead, behind))
        find_flag(call, differs, True, ahead, constant(1, left._length < right._length), target)
    return answer.value(bool)


@algorithm
def is_sorted(
    x: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether `sort` with these arguments would leave `x` as it is.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    source = as_input(x)
    return _in_order(source, Ordering(source, key, less, reverse).less, result, on, wait_for)


@algorithm
def is_partitioned(
    x: Any,
    pred: Operator | None = None,
    *,
    result: Bool | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Bool:
    """Whether the elements for which `pred` holds all come first.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    flags = flags_of(x, pred)
    return _in_order(flags, relation(operator.gt, flags, flags), result, on, wait_for)


def _decide(
    flags: Range, wanted: bool, outcomes: tuple[bool, bool], result: Any, on: Any, wait_for: Any
) -> Any:
    """`outcomes[0]` if some flag equals `wanted`, and else `outcomes[1]`."""
    answer = ScalarOutput(result)
    with Call(on, wait_for, (flags,), (answer,)) as call:
        target = answer.open_one(call, BOOL)
        _store_outcome(call, call.read(flags), wanted, outcomes, target)
    return answer.value(bool)


def _in_order(source: Range, less: Function, result: Any, on: Any, wait_for: Any) -> Any:
    answer = ScalarOutput(result)
    with Call(on, wait_for, (source, less), (answer,)) as call:
        target = answer.open_one(call, BOOL)
        source = call.read(source)
        falls = Paired(without_first(source), source, call.function(less))
        _store_outcome(call, falls, True, (False, True), target)
    return answer.value(bool)


def _store_outcome(
    call: Call, flags: Range, wanted: bool, outcomes: tuple[bool, bool], target: Range
) -> None:
    found, missing = constant(flags._length, outcomes[0], BOOL), constant(1, outcomes[1], BOOL)
    find_flag(call, flags, wanted, found, missing, target)

"""Searches from one end of a range. They stop soon after a hit, and give `len(x)` if there is none."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.folds.reduction import fold_into
from pycompute.compiler import Function, bind
from pycompute.compiler.composition import equal_to
from pycompute.compiler.dtypes import BOOL
from pycompute.errors import InvalidTypeError
from pycompute.primitives.copy import copy_range
from pycompute.primitives.find import Pattern, find_flag
from pycompute.ranges.base import Range, as_length, is_one_value
from pycompute.ranges.inner_views import can_fault
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Permuted, Transformed, Zipped, read_as
from pycompute.ranges.makers import constant, counting, transformed
from pycompute.ranges.pairs import Paired, without_first
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, ScalarOutput

if TYPE_CHECKING:
    from pycompute.runtime.hints import Int, On, Operator, WaitFor


# A longer run is found by a reduction, whose cost does not grow with the run.
_LONGEST_COMPARED_RUN = 32


@algorithm
def find(x: Any, value: Any, *, result: Int | None = None, on: On = None, wait_for: WaitFor = None) -> Int:
    """The first position at which `x == value`, or `len(x)`.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return first_position(_equal_to(as_input(x), value), True, result, on, wait_for)


@algorithm
def find_if(
    x: Any, pred: Operator, *, result: Int | None = None, on: On = None, wait_for: WaitFor = None
) -> Int:
    """The first position at which `pred` holds, or `len(x)`.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return first_position(flags_of(x, pred), True, result, on, wait_for)


@algorithm
def find_if_not(
    x: Any, pred: Operator, *, result: Int | None = None, on: On = None, wait_for: WaitFor = None
) -> Int:
    """The first position at which `pred` does not hold, or `len(x)`.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return first_position(flags_of(x, pred), False, result, on, wait_for)


@algorithm
def adjacent_find(
    x: Any,
    pred: Operator = operator.eq,
    *,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """The first i at which `pred(x[i], x[i + 1])` holds, or `len(x)`.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    source, answer = as_input(x), ScalarOutput(result)
    test, n = relation(pred, source, source), source._length
    with Call(on, wait_for, (source, test), (answer,)) as call:
        target = answer.open_length(call, n)
        source = call.read(source)
        flags = Paired(source, without_first(source), call.function(test))
        find_flag(call, flags, True, counting(n), constant(1, n, LENGTH), target)
    return answer.value(int)


@algorithm
def search(
    x: Any,
    pattern: Any,
    pred: Operator = operator.eq,
    *,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """Where `pattern` first occurs in `x`, or `len(x)`. An empty pattern occurs at 0.

    Elements match where `pred(x[i + k], pattern[k])` holds. Blocks, unless `result` is given. Makes up to
    `len(x) * len(pattern)` comparisons if most positions nearly match. Needs almost no extra memory.
    """
    return _search(as_input(x), as_input(pattern), pred, False, result, on, wait_for)


@algorithm
def find_end(
    x: Any,
    pattern: Any,
    pred: Operator = operator.eq,
    *,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """Where the last occurrence of `pattern` in `x` starts; `len(x)` for none or an empty pattern.

    Otherwise as `search`. Blocks, unless `result` is given. Needs almost no extra memory.
    """
    return _search(as_input(x), as_input(pattern), pred, True, result, on, wait_for)


@algorithm
def search_n(
    x: Any, n: int, value: Any, *, result: Int | None = None, on: On = None, wait_for: WaitFor = None
) -> Int:
    """Where the first `n` consecutive elements that equal `value` start, or `len(x)`; 0 if `n` is 0.

    Blocks, unless `result` is given. For `n` above 32 it reads all of `x` once, unless that can fault. Needs
    almost no extra memory.
    """
    flags, n = _equal_to(as_input(x), value), as_length(n, "n")
    if n <= _LONGEST_COMPARED_RUN or n > flags._length or can_fault(flags._code):
        return _search(flags, constant(n, True), operator.eq, False, result, on, wait_for)
    return _search_long_run(flags, n, result, on, wait_for)


def flags_of(x: Any, pred: Any) -> Range:
    """The truth of `pred` at each element, or with None that of the element."""
    return read_as(as_input(x), BOOL) if pred is None else transformed(as_input(x), pred, BOOL)


def relation(pred: Any, left: Range, right: Range) -> Function:
    """`pred` as a test of one element of each range."""
    return bind(pred, (left.dtype, right.dtype), result=BOOL)


def first_position(flags: Range, wanted: bool, result: Any, on: Any, wait_for: Any) -> Any:
    answer, n = ScalarOutput(result), flags._length
    with Call(on, wait_for, (flags,), (answer,)) as call:
        target = answer.open_length(call, n)
        find_flag(call, call.read(flags), wanted, counting(n), constant(1, n, LENGTH), target)
    return answer.value(int)


def repeated(source: Range, place: int, n: int) -> Range:
    """`source[place]`, n times, read on the device."""
    return Permuted(source, constant(n, place, LENGTH))


def _equal_to(source: Range, value: Any) -> Range:
    if not is_one_value(value, source.dtype):
        raise InvalidTypeError(
            f"expected one value, not a {type(value).__name__}: pc.search finds a sequence"
        )
    return Transformed(source, equal_to(source.dtype, value))


def _search(text: Range, pattern: Range, pred: Any, last: bool, result: Any, on: Any, wait_for: Any) -> Any:
    answer, same = ScalarOutput(result), relation(pred, text, pattern)
    n, m = text._length, pattern._length
    with Call(on, wait_for, (text, pattern, same), (answer,)) as call:
        target = answer.open_length(call, n)
        if 0 < m <= n:
            whole = Pattern(call.read(text), call.read(pattern), call.function(same))
            missing = constant(1, n, LENGTH)
            find_flag(call, _ends_match(whole), True, counting(n), missing, target, last, whole)
        else:
            copy_range(call, constant(1, n if m or last else 0, LENGTH), target)
    return answer.value(int)


def _ends_match(whole: Pattern) -> Range:
    """Whether the pattern's first and last elements match, for each position at which it fits."""
    text, pattern, same = whole
    end = pattern._length - 1
    starts = text._length - end
    first, last = (Paired(text._part(k, starts), repeated(pattern, k, starts), same) for k in (0, end))
    return Paired(first, last, relation(operator.and_, first, last))


def _search_long_run(flags: Range, run: int, result: Any, on: Any, wait_for: Any) -> Any:
    """Find a run of true flags by a reduction.

    Each part of the input is summarised by its first and last false flag, and its first run.
    """
    answer, n = ScalarOutput(result), flags._length

    def span(flag: Any, i: Any) -> Any:
        return np.where(flag, n, i), np.where(flag, -1, i), np.int64(n)

    def join(a: Any, b: Any) -> Any:
        is_run = (a[1] >= 0) & (b[0] < n) & (b[0] - a[1] > run)
        return min(a[0], b[0]), max(a[1], b[1]), min(a[2], np.where(is_run, a[1] + 1, b[2]))

    def first_run(first: Any, last: Any, between: Any) -> Any:
        return np.where(first >= run, 0, min(between, np.where(n - last > run, last + 1, n)))

    spans = transformed(Zipped(flags, counting(n)), span)
    fold = Fold(join, spans.dtype, spans.dtype)
    fold.is_doubtful = False
    with Call(on, wait_for, (spans,), (answer,)) as call:
        target, total = answer.open_length(call, n), call.vector(1, fold.dtype)
        fold_into(call, call.read(spans), fold, total)
        copy_range(call, transformed(total, first_run), target)
    return answer.value(int)

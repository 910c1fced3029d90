"""Algorithms whose every output element depends on one position of the input, or two adjacent ones."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.compiler import Function, as_element, bind, element_type
from pycompute.compiler.composition import chained, chosen, equal_to, member, same_value
from pycompute.compiler.dtypes import BOOL
from pycompute.primitives.copy import copy_range
from pycompute.primitives.for_each import call_each
from pycompute.ranges.base import Range, common_length, is_one_value
from pycompute.ranges.inner_views import Neighbours, Positions
from pycompute.ranges.interop.adopt import as_input, as_range
from pycompute.ranges.interop.host import holds_values
from pycompute.ranges.interop.sequences import exact_array
from pycompute.ranges.lazy import Counting, Transformed, Zipped
from pycompute.ranges.makers import bind_over, constant, counting, transformed
from pycompute.runtime.call import Call
from pycompute.runtime.call_context import refuse_plan
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.runtime.hints import Kept, New, On, Operator, Out, Source, WaitFor


@algorithm
def copy(x: Source[New], *, out: Out | None = None, on: On = None, wait_for: WaitFor = None) -> Out:
    """The elements of `x`, in `out` or a new range.

    Does not block. Needs no extra memory.
    """
    return store(as_input(x), out, on, wait_for)


@algorithm
def transform(
    x: Source[New],
    f: Operator,
    *,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`f` of each element of `x`, cast to `dtype` if that is given.

    Does not block. Needs no extra memory.
    """
    source = as_input(x)
    function = bind_over(source, f, None if dtype is None else element_type(dtype))
    return store(Transformed(source, function), out, on, wait_for)


@algorithm
def for_each(x: Kept, f: Operator, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Call `f` once on each element of `x`, in no set order, for its stores and `pc.atomic` updates.

    Returns `x`.

    What `f` returns is ignored, so one with no effect warns; `transform(x, f, out=x)` changes the elements.
    Does not block. Needs memory for a copy of each input that overlaps a range that `f` stores to.
    """
    source = as_input(x)
    members = source._members if type(source) is Zipped else (source,)
    distinct = tuple(
        place for place, each in enumerate(members) if type(each) is Counting and each._are_positions()
    )
    function = bind(f, (source.dtype,), spread=type(source) is Zipped, distinct=distinct)
    if not (function._writes or function._code.body):
        refuse_plan(on)  # a plan would not warn again
        message = "for_each ignores what f returns: to change the elements, use pc.transform(x, f, out=x)"
        warnings.warn(message, RuntimeWarning, stacklevel=6)
    with Call(on, wait_for, (source, function)) as call:
        bound = call.effects(function)
        call_each(call, call.read(source), bound, sorted(function._writes or ()))
    return x


@algorithm
def fill(x: Kept, value: Any, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Set every element of `x` to `value`, which must fit its type, and return `x`.

    Does not block. Needs no extra memory.
    """
    target = as_range(x)
    store(constant(target._length, value, target.dtype), target, on, wait_for)
    return x


@algorithm
def iota(x: Kept, start: Any = 0, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Set each `x[i]` to `start + i`, and return `x`. Integers wrap.

    Does not block. Needs no extra memory.
    """
    target = as_range(x)
    dtype, n = target.dtype, target._length
    if dtype.kind in "iu":
        first = as_element(start, dtype)
        values = transformed(Positions(n, dtype), lambda i: first + i)
    else:
        values = counting(n, start, 1, dtype)
    store(values, target, on, wait_for)
    return x


@algorithm
def generate(x: Kept, f: Operator, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Set each `x[i]` to `f(i)`, where i is an int64, and return `x`.

    Does not block. Needs no extra memory.
    """
    target = as_range(x)
    store(transformed(Positions(target._length, LENGTH), f), target, on, wait_for)
    return x


@algorithm
def replace(x: Kept, old: Any, new: Any, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Set the elements that equal `old` to `new`, which must fit their type, and return `x`.

    Does not block. Needs no extra memory.
    """
    source = as_input(x)
    store(_replaced(source, equal_to(source.dtype, old), new), source, on, wait_for)
    return x


@algorithm
def replace_if(x: Kept, pred: Operator, new: Any, *, on: On = None, wait_for: WaitFor = None) -> Kept:
    """Set the elements for which `pred` holds to `new`, and return `x`.

    Does not block. Needs no extra memory.
    """
    source = as_input(x)
    store(_replaced(source, bind_over(source, pred, BOOL), new), source, on, wait_for)
    return x


@algorithm
def replace_copy(
    x: Source[New], old: Any, new: Any, *, out: Out | None = None, on: On = None, wait_for: WaitFor = None
) -> Out:
    """The elements of `x`, with `new` in place of each that equals `old`.

    Does not block. Needs no extra memory.
    """
    source = as_input(x)
    return store(_replaced(source, equal_to(source.dtype, old), new), out, on, wait_for)


def _replaced(source: Range, test: Function, new: Any) -> Range:
    value = as_element(new, source.dtype)
    old = same_value(source.dtype)
    if not test._code.is_total:
        # Apart from the choice, a test that faults is false, and its element is kept.
        source = Zipped(Transformed(source, test), source)
        test, old = member(source.dtype, 0), member(source.dtype, 1)
    return Transformed(source, chained(lambda hit, old: np.where(hit, value, old), test, old))


@algorithm
def adjacent_difference(
    x: Source[New],
    op: Operator = np.subtract,
    *,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`x[0]`, cast to the type that `op` returns, then `op(x[i], x[i - 1])` for each later position.

    Does not block. If `out` overlaps `x`, needs memory for a copy of `x`.
    """
    pairs = Neighbours(as_input(x))
    before, here, first = (member(pairs.dtype, place) for place in range(3))
    difference = chained(op, here, before)
    opening = chained(lambda value: value, here, result=difference.dtype)
    if difference._code.is_total:
        choice = chained(lambda is_first, a, b: np.where(is_first, a, b), first, opening, difference)
    else:
        choice = chosen(first, opening, difference)
    return store(Transformed(pairs, choice), out, on, wait_for)


def store(source: Range, out: Any, on: Any, wait_for: Any) -> Any:
    """Evaluate a range into `out`, or into a new range."""
    output, n = Output(out), source._length
    output.require_fit(source)
    with Call(on, wait_for, (source,), (output,)) as call:
        target = output.open(call, n, source._code.dtype)
        copy_range(call, call.read(source, elementwise=True), target)
    return output.result(n)


def assign(target: Range, value: Any) -> None:
    """`target[:] = value`, for one value or a range of them."""
    if is_one_value(value, target.dtype):
        fill(target, value)
        return
    source = as_input(exact_array(value, target.dtype) if holds_values(value) else value)
    common_length(slice=target, value=source)
    store(source, target, None, None)

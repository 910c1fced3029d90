"""Algorithms that fold a range into one value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.compiler import Function, bind, bind_operator, element_type, identity, scalar_bytes
from pycompute.compiler.composition import equal_to
from pycompute.compiler.dtypes import BOOL, DType, is_vector
from pycompute.compiler.scalars import element_of
from pycompute.compiler.symbolic import apply, present
from pycompute.errors import InvalidValueError
from pycompute.primitives.accumulate import accumulate_range
from pycompute.primitives.copy import copy_range
from pycompute.primitives.reduce import reduce_range
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Transformed, Zipped, read_as, written_from
from pycompute.ranges.makers import bind_over, constant, transformed
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, ScalarOutput

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.runtime.hints import Int, On, Operator, WaitFor


@algorithm
def reduce(
    x: Any,
    op: Operator = np.add,
    *,
    axis: int | tuple[int, ...] | None = None,
    init: Any = None,
    dtype: DTypeLike | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """`init` and the elements of `x`, folded by an associative `op`, as a NumPy scalar.

    An empty range gives `init`, else the operator's identity, else a ValueError. Blocks, unless `result` is
    given. Needs little extra memory, for partial results.
    """
    source, answer = as_input(x), ScalarOutput(result)
    fold = Fold(op, source._code.dtype, answer.dtype if dtype is None else dtype, init)
    with Call(on, wait_for, (source, fold.function), (answer,)) as call:
        target = answer.open_one(call, fold.dtype)
        fold_into(call, call.read(source), fold, target)
    return answer.value()


@algorithm
def accumulate(
    x: Any,
    op: Operator = np.add,
    *,
    init: Any = None,
    dtype: DTypeLike | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """As `reduce`, but bit for bit as a left-to-right loop, so `op` need not be associative.

    With `init` and `dtype`, a function may take an accumulator and an element of unrelated types. It is
    parallel for integer and bool sums, products, extremes and bit operations, and serial for all else.
    Blocks, unless `result` is given. Needs little extra memory, for partial results.

    A serial fold, which includes any float sum, is slower on a GPU than on the host. Prefer `reduce`.
    """
    source, answer = as_input(x), ScalarOutput(result)
    if dtype is None:
        dtype = answer.dtype
    total = bind_operator(op, source.dtype, None).dtype if dtype is None else element_type(dtype)
    if dtype is None and total.kind in "biufc" and isinstance(present(init), np.number | float | complex):
        total = element_type(np.result_type(total, present(init)))
    if init is None or isinstance(op, np.ufunc) or np.can_cast(source.dtype, total):
        source = read_as(source, total)
    function = bind(op, (total, source.dtype), result=total)
    if total.kind in "biu" and function._code.commutes:
        return reduce(source, op, init=init, dtype=total, result=result, on=on, wait_for=wait_for)
    has_init = init is not None or not source._length
    if init is not None:
        start: bytes | None = scalar_bytes(init, total)
    else:
        start = identity(op, total) if has_init else bytes(total.itemsize)
    if start is None:
        raise InvalidValueError(
            "folding an empty range needs init=, since the operator has no known identity"
        )
    first = constant(1, apply(element_of, start, total), total)
    with Call(on, wait_for, (source, function), (answer,)) as call:
        target = answer.open_one(call, total)
        accumulate_range(call, call.read(source), call.function(function), first, has_init, target)
    return answer.value()


@algorithm
def transform_reduce(
    x: Any,
    f: Operator,
    op: Operator = np.add,
    *,
    axis: int | tuple[int, ...] | None = None,
    init: Any = None,
    dtype: DTypeLike | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """`reduce` of `f` of each element, in one pass.

    Blocks, unless `result` is given. Needs little extra memory, for partial results.
    """
    terms = transformed(as_input(x), f)
    return reduce(terms, op, init=init, dtype=dtype, result=result, on=on, wait_for=wait_for)


@algorithm
def inner_product(
    x: Any,
    y: Any,
    op: Operator = np.add,
    f: Operator = np.multiply,
    *,
    init: Any = None,
    dtype: DTypeLike | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """`reduce` by `op` of each `f(x[i], y[i])`. Blocks, unless `result` is given.

    The default products are taken in the accumulator's type where that is wider, so they do not wrap early.
    Complex numbers are not conjugated. Unequal lengths are a ValueError. Needs little extra memory, for
    partial results.
    """
    left, right = as_input(x), as_input(y)
    common_length(x=left, y=right)
    product = bind_over(Zipped(left, right), f).dtype
    total = Fold(op, product, ScalarOutput(result).dtype if dtype is None else dtype).dtype
    terms = products(left, right, f, total)
    return reduce(terms, op, init=init, dtype=total, result=result, on=on, wait_for=wait_for)


def products(left: Range, right: Range, f: Any, total: DType) -> Range:
    """The terms of an inner product whose accumulator is `total`."""
    terms = transformed(Zipped(left, right), f)
    is_real = terms.dtype.kind in "biuf" or is_vector(terms.dtype)
    if f is np.multiply and is_real and np.can_cast(terms.dtype, total):
        return transformed(Zipped(read_as(left, total), read_as(right, total)), f)
    return terms


@algorithm
def count(x: Any, value: Any, *, result: Int | None = None, on: On = None, wait_for: WaitFor = None) -> Int:
    """How many elements equal `value`, as an int.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    source = as_input(x)
    return _count(source, equal_to(source.dtype, value), result, on, wait_for)


@algorithm
def count_if(
    x: Any,
    pred: Operator,
    *,
    axis: int | tuple[int, ...] | None = None,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """For how many elements `pred` holds, as an int.

    Blocks, unless `result` is given. Needs almost no extra memory.
    """
    source = as_input(x)
    return _count(source, bind_over(source, pred, BOOL), result, on, wait_for)


def _count(source: Range, test: Function, result: Any, on: Any, wait_for: Any) -> Any:
    flags, answer = Transformed(source, test), ScalarOutput(result)
    with Call(on, wait_for, (flags,), (answer,)) as call:
        target = answer.open_length(call, flags._length)
        count_into(call, call.read(flags), target)
    return answer.value(int)


def count_into(call: Call, flags: Range, target: Range) -> Range:
    """Count the true elements of a bound range into a bound int64 one. Returns a range to read that from."""
    total = target if target._code.readable else call.vector(1, LENGTH)
    narrowest = np.uint32 if flags._length < 1 << 32 else LENGTH
    fold_into(call, flags, Fold(np.add, BOOL, narrowest), total)
    if total is not target:
        copy_range(call, total, target)
    return total


def fold_into(call: Call, source: Range, fold: Fold, target: Range) -> None:
    """Reduce a bound range into a bound range of one element."""
    target = written_from(target, fold.working)
    if source._length:
        op = call.function(fold.function)
        reduce_range(
            call, fold.inputs(source), op, fold.first(), fold.init is not None, target, fold.is_doubtful
        )
    else:
        fold.start_from_identity("reducing an empty range")
        copy_range(call, fold.first(), target)

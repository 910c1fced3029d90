"""What `axis=` and the array functions run.

Each takes a range in C order with its `extents`. In the shape (outer, n, inner), a line is the n elements
that share an outer and an inner index.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.algorithms.folds.extremes import beaten
from pycompute.algorithms.ordered.sorting import sort_range
from pycompute.compiler import bind, tuple_dtype
from pycompute.compiler.composition import composed, member
from pycompute.primitives.associativity.lines import check_lines
from pycompute.primitives.copy import copy_range
from pycompute.primitives.extremes import find_in_rows, searches_rows
from pycompute.primitives.fused_rows import fused_rows
from pycompute.primitives.fused_rows.steps import RowSteps
from pycompute.primitives.matmul import matmul_range
from pycompute.primitives.reduce_axis import reduce_axis
from pycompute.primitives.scan import scan_range
from pycompute.primitives.scan_axis import scan_axis
from pycompute.primitives.sort_rows import copy_sorted_rows, sort_rows
from pycompute.primitives.top_k_rows import top_k_rows
from pycompute.primitives.transpose import transpose_range
from pycompute.ranges.base import Range, as_length
from pycompute.ranges.inner_views import repeated_length
from pycompute.ranges.lazy import Transformed, Zipped, written_from
from pycompute.ranges.makers import counting, transformed
from pycompute.ranges.vector import Vector
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output

Extents = tuple[int, ...]


def _lengths(extents: Extents) -> Any:
    return tuple(map(as_length, extents))


@algorithm
def reduce_lines(
    x: Range,
    extents: Extents,
    op: Any,
    init: Any,
    dtype: Any,
    f: Any = None,
    *,
    on: Any,
    wait_for: Any = None,
) -> Vector:
    """A fold, after `f`, of each line of (outer, n, inner)."""
    source = x if f is None else transformed(x, f)
    (outer, n, inner), fold = _lengths(extents), Fold(op, source.dtype, dtype, init)
    if not n:
        fold.start_from_identity("reducing an empty axis")
    with Call(on, wait_for, (source, fold.function)) as call:
        made = call.vector(outer * inner, fold.dtype, "result")
        target, first = written_from(made, fold.working), fold.first()
        if not n:
            copy_range(call, first._part(0, made._length), target)
        elif made._length:
            inputs, function = fold.inputs(call.read(source)), call.function(fold.function)
            if fold.is_doubtful:
                check_lines(call, inputs, (outer, n, inner), function, first, fold.init is not None)
            reduce_axis(call, inputs, (outer, n, inner), function, first, fold.init is not None, target)
    return made


@algorithm
def computed_rows(x: RowSteps, extents: Extents, out: Any, *, on: Any) -> Vector | None:
    """The result of steps on (rows, n); or None if the device cannot hold a row of them."""
    (rows, n), output = _lengths(extents), Output(out)
    length = rows if x._code.is_per_row else rows * n
    with Call(on, None, (x,), (output,)) as call:
        target = output.open(call, length, x.dtype)
        is_done = fused_rows(call, call.read(x), (rows, n), target)
    return output.result(length) if is_done else None


@algorithm
def scan_lines(
    x: Range,
    extents: Extents,
    op: Any,
    init: Any,
    dtype: Any,
    exclusive: bool,
    *,
    on: Any,
    wait_for: Any = None,
) -> Vector:
    """A scan of each line of (outer, n, inner)."""
    (outer, n, inner), fold = _lengths(extents), Fold(op, x.dtype, dtype, init)
    if exclusive and x._length:
        fold.start_from_identity("an exclusive scan")
    with Call(on, wait_for, (x, fold.function)) as call:
        made = call.vector(x._length, fold.dtype, "result")
        inputs, function = fold.inputs(call.read(x)), call.function(fold.function)
        rest = function, fold.first(), fold.init is not None, exclusive, written_from(made, fold.working)
        if outer * inner == 1:
            scan_range(call, inputs, *rest, fold.is_doubtful)
        elif x._length:
            if fold.is_doubtful:
                check_lines(call, inputs, (outer, n, inner), *rest[:3])
            scan_axis(call, inputs, (outer, n, inner), *rest)
    return made


@algorithm
def last_of_lines(
    x: Range, extents: Extents, key: Any, less: Any, reverse: bool, *, on: Any, wait_for: Any = None
) -> Vector:
    """For each line of (outer, n, inner), the index of its first maximum in the given order."""
    (outer, n, inner), order = _lengths(extents), Ordering(x, key, less, reverse)
    keys = x if key is None else Transformed(x, order.key)
    narrow = np.dtype(np.uint32) if x._length <= 1 << 32 else LENGTH
    pair = tuple_dtype((keys.dtype, narrow))
    is_beaten = beaten(order, less)
    better = composed(_better, (pair, pair), is_beaten)
    with Call(on, wait_for, (keys, better)) as call:
        made = call.vector(outer * inner, LENGTH, "result")
        if inner == 1 and searches_rows(call, outer, n):
            find_in_rows(call, call.read(keys), n, made, call.function(is_beaten))
        elif made._length:
            best = call.vector(outer * inner, pair)
            pairs, unused = Zipped(call.read(keys), counting(x._length, dtype=narrow)), best._part(0, 1)
            reduce_axis(call, pairs, (outer, n, inner), call.function(better), unused, False, best)
            places = Zipped(
                Transformed(best, member(pair, 1)),
                *[repeated_length(each, made._length) for each in (inner, n)],
            )
            copy_range(call, Transformed(places, bind(_in_line, (places.dtype,), spread=True)), made)
    return made


def _better(is_beaten: Any, a: Any, b: Any) -> Any:
    takes = is_beaten(a[0], b[0])
    return np.where(takes, b[0], a[0]), np.where(takes, b[1], a[1])


def _in_line(position: Any, inner: Any, n: Any) -> Any:
    return position // inner % n


@algorithm
def sort_lines(
    x: Vector,
    payload: Any,
    extents: Extents,
    key: Any,
    less: Any,
    reverse: bool,
    *,
    on: Any,
    wait_for: Any = None,
) -> Vector:
    """Sorts each row of (rows, n) in place, and moves `payload` alike."""
    (rows, n), order = _lengths(extents), Ordering(x, key, less, reverse)
    with Call(on, wait_for, (x, order.less)) as call:
        keys, values = call.update(x), None if payload is None else call.update(payload)
        if rows == 1:
            sort_range(call, keys, values, order)
        elif rows:
            sort_rows(call, keys, values, (rows, n), order)
    return x


@algorithm
def sorted_lines(x: Vector, extents: Extents, reverse: bool, *, on: Any) -> Vector:
    """A copy of (rows, n) with each row sorted. It is not empty."""
    order = Ordering(x, None, None, reverse)
    with Call(on, None, (x,)) as call:
        made = call.vector(x._length, x.dtype, "result")
        copy_sorted_rows(call, call.read(x), made, _lengths(extents), order)
    return made


@algorithm
def first_of_lines(
    x: Range, extents: Extents, key: Any, less: Any, reverse: bool, *, on: Any, wait_for: Any = None
) -> tuple[Vector, Vector]:
    """For (rows, n, k): the first k elements of each row's stable order, and their positions in the row."""
    (rows, n, k), order = _lengths(extents), Ordering(x, key, less, reverse)
    with Call(on, wait_for, (x, order.less)) as call:
        values, positions = (call.vector(rows * k, dtype, "result") for dtype in (x.dtype, LENGTH))
        if values._length:
            top_k_rows(call, call.read(x), (rows, n), k, order, values, positions)
    return values, positions


@algorithm
def transposed(x: Range, extents: Extents, out: Any, *, on: Any) -> Vector:
    """A copy of (batch, rows, columns) as (batch, columns, rows). It is not empty."""
    output = Output(out)
    with Call(on, None, (x,), (output,)) as call:
        target = output.open(call, x._length, x.dtype)
        transpose_range(call, call.read(x), _lengths(extents), target)
    return output.result(x._length)


@algorithm
def matrix_products(
    a: Range, b: Range, extents: Extents, a_transposed: bool, b_transposed: bool, *, on: Any
) -> Vector:
    """For (batch, m, k, n, the batch step of `a`, that of `b`), as `matmul_range` takes them."""
    batch, m, k, n, a_step, b_step = _lengths(extents)
    with Call(on, None, (a, b)) as call:
        made = call.vector(batch * m * n, a.dtype, "result")
        a, b = call.read(a), call.read(b)
        matmul_range(call, a, b, made, (batch, m, k, n), a_transposed, b_transposed, a_step, b_step)
    return made

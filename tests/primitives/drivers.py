"""The primitives over shapes as algorithms on flat ranges, so that their calls compile to plans.

A plan takes a number as a parameter only under some names, so the extents go by those.
"""

import numpy as np

from pycompute.primitives.matmul import matmul_range
from pycompute.primitives.reduce_axis import reduce_axis
from pycompute.primitives.scan_axis import scan_axis
from pycompute.primitives.sort_rows import sort_rows
from pycompute.primitives.top_k_rows import top_k_rows
from pycompute.primitives.transpose import transpose_range
from pycompute.ranges.base import as_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import View, written_from
from pycompute.ranges.makers import bind_over
from pycompute.ranges.view_layouts import TransformLayout, interned
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output


class StraightLineLayout(TransformLayout):
    straight_line = True


class StraightLine(View):
    """A view of a function that is known to store nothing."""

    __slots__ = ()

    def __init__(self, x, f):
        function = bind_over(x, f)
        self._code = interned(StraightLineLayout, x._code, function._code)
        self._args, self._regions, self._length = x._args + function._args, x._regions, x._length


@algorithm
def reduce_lines(x, left, n, right, op=np.add, *, init=None, dtype=None, out=None, on=None):
    source, output, shape = as_input(x), Output(out), tuple(map(as_length, (left, n, right)))
    fold, lines = Fold(op, source.dtype, dtype, init), shape[0] * shape[2]
    with Call(on, None, (source, fold.function), (output,)) as call:
        target = written_from(output.open(call, lines, fold.dtype), fold.working)
        inputs, function = fold.inputs(call.read(source)), call.function(fold.function)
        reduce_axis(call, inputs, shape, function, fold.first(), fold.init is not None, target)
    return output.result(lines)


@algorithm
def scan_lines(x, left, n, right, op=np.add, *, init=None, exclusive=False, dtype=None, out=None, on=None):
    source, output, shape = as_input(x), Output(out), tuple(map(as_length, (left, n, right)))
    fold = Fold(op, source.dtype, dtype, init)
    with Call(on, None, (source, fold.function), (output,)) as call:
        target = written_from(output.open(call, source._length, fold.dtype), fold.working)
        inputs, function = fold.inputs(call.read(source, elementwise=True)), call.function(fold.function)
        scan_axis(call, inputs, shape, function, fold.first(), fold.init is not None, exclusive, target)
    return output.result(source._length)


@algorithm
def transpose(x, left, middle, right, *, out=None, on=None):
    source, output = as_input(x), Output(out)
    with Call(on, None, (source,), (output,)) as call:
        target = output.open(call, source._length, source.dtype)
        transpose_range(call, call.read(source), tuple(map(as_length, (left, middle, right))), target)
    return output.result(source._length)


@algorithm
def sort_each_row(x, payload, left, n, *, key=None, less=None, reverse=False, on=None):
    ranges = [as_input(each) for each in (x, payload) if each is not None]
    order = Ordering(ranges[0], key, less, reverse)
    with Call(on, None, (*ranges, order.less)) as call:
        keys, values = (*map(call.update, ranges), None)[:2]
        sort_rows(call, keys, values, (as_length(left), as_length(n)), order)
    return x


@algorithm
def top_of_rows(x, left, n, k, *, key=None, less=None, reverse=False, on=None):
    source, outputs, (rows, n, k) = as_input(x), (Output(None), Output(None)), map(as_length, (left, n, k))
    order = Ordering(source, key, less, not reverse)
    with Call(on, None, (source, order.less), outputs) as call:
        values, positions = (
            outputs[0].open(call, rows * k, source.dtype),
            outputs[1].open(call, rows * k, LENGTH),
        )
        top_k_rows(call, call.read(source), (rows, n), k, order, values, positions)
    return outputs[0].result(rows * k), outputs[1].result(rows * k)


@algorithm
def matmul(
    a, b, start, middle, k, n, left, right, a_transposed=False, b_transposed=False, *, out=None, on=None
):
    """`start` products of (`middle`, k) by (k, n), with the batch steps `left` and `right`."""
    a, b, output = as_input(a), as_input(b), Output(out)
    batch, m, k, n, *steps = map(as_length, (start, middle, k, n, left, right))
    with Call(on, None, (a, b), (output,)) as call:
        target = output.open(call, batch * m * n, a.dtype)
        matmul_range(
            call, call.read(a), call.read(b), target, (batch, m, k, n), a_transposed, b_transposed, *steps
        )
    return output.result(batch * m * n)

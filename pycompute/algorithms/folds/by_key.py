"""Algorithms over runs of adjacent equal keys."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.compiler import Function, alignment, bind
from pycompute.compiler.composition import chained, chosen, equality, member, parameter, starts_run
from pycompute.compiler.dtypes import DType
from pycompute.compiler.symbolic import apply
from pycompute.primitives.reduce_by_key import reduce_runs
from pycompute.primitives.scan import scan_range
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.inner_views import Neighbours
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Transformed, Zipped, read_as, written_from
from pycompute.ranges.makers import constant, discarding, transformed
from pycompute.runtime.arguments.folding import Fold
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output, ScalarOutput, output_pair

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.runtime.hints import New, On, Operator, Out, Out2, Source, WaitFor


@algorithm
def reduce_by_key(
    keys: Source[New],
    values: Any,
    op: Operator = np.add,
    *,
    dtype: DTypeLike | None = None,
    out: tuple[Out | None, Out2 | None] | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[Out, Out2]:
    """The first key of each run of adjacent equal keys, and the fold of its values by `op`.

    Keys are compared with `==`, so each NaN is a run of its own. `out` is a pair that needs room only for the
    results. Blocks to read their length, unless `result` is given to receive it. A new output is a slice of a
    vector as long as `keys`. Unequal lengths are a ValueError. Needs little extra memory, for partial
    results.
    """
    keys, values = as_input(keys), as_input(values)
    n = common_length(keys=keys, values=values)
    (unique, totals), answer = output_pair(out), ScalarOutput(result)
    fold = Fold(op, values.dtype, totals.dtype if dtype is None else dtype)
    with Call(on, wait_for, (keys, values, fold.function), (unique, totals, answer)) as call:
        targets = (
            unique.open_up_to(call, n, keys.dtype),
            written_from(totals.open_up_to(call, n, fold.dtype), fold.working),
        )
        length = answer.open_length(call, n)
        keys, values = call.read(keys), fold.inputs(call.read(values))
        reduce_runs(
            call,
            keys,
            values,
            equality(keys.dtype),
            call.function(fold.function),
            targets,
            length,
            fold.is_doubtful,
        )
    return answer.then(lambda a, b, count: (a.result(count), b.result(count)), unique, totals)


@algorithm
def run_length_encode(
    x: Source[New],
    *,
    out: tuple[Out | None, Out2 | None] | None = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[Out, Out2]:
    """The first element of each run of adjacent equal ones, and the run's length as an int64.

    `out`, `result`, blocking and memory are as for `reduce_by_key`.
    """
    source = as_input(x)
    output_pair(out)[1].require_integers(source._length)
    ones = constant(source._length, 1, LENGTH)
    return reduce_by_key(source, ones, out=out, result=result, on=on, wait_for=wait_for)


@algorithm
def inclusive_scan_by_key(
    keys: Source[New],
    values: Any,
    op: Operator = np.add,
    *,
    init: Any = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`inclusive_scan` of `values`, afresh for each run of adjacent equal keys.

    Does not block. Unequal lengths are a ValueError. Needs little extra memory, for partial results. If `out`
    overlaps `keys`, it copies those too.
    """
    return _scan_by_key(keys, values, op, init, dtype, out, on, wait_for, exclusive=False)


@algorithm
def exclusive_scan_by_key(
    keys: Source[New],
    values: Any,
    op: Operator = np.add,
    *,
    init: Any = None,
    dtype: DTypeLike | None = None,
    out: Out | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Out:
    """`exclusive_scan` of `values`, started afresh for each run of adjacent equal keys.

    Does not block. Needs memory for a copy of an input that `out` overlaps. Unequal lengths are a ValueError.
    """
    return _scan_by_key(keys, values, op, init, dtype, out, on, wait_for, exclusive=True)


def _scan_by_key(
    keys: Any, values: Any, op: Any, init: Any, dtype: Any, out: Any, on: Any, wait_for: Any, exclusive: bool
) -> Any:
    """One scan of pairs: a value, and whether the fold starts afresh with it."""
    keys, values, output = as_input(keys), as_input(values), Output(out)
    n = common_length(keys=keys, values=values)
    fold = Fold(op, values.dtype, output.dtype if dtype is None else dtype, init)
    if exclusive and n:
        fold.start_from_identity("an exclusive scan")
    # A flag as wide as the value's alignment leaves no padding for a kernel to move.
    flag, neighbours = np.dtype(f"u{alignment(fold.working)}"), Neighbours(keys)
    heads = read_as(Transformed(neighbours, starts_run(neighbours.dtype)), flag)
    terms = fold.inputs(values)
    if exclusive:
        terms = transformed(Neighbours(terms), lambda adjacent: adjacent[0])
    pairs: Range = Zipped(terms, heads)
    if fold.init is not None:
        pairs = Transformed(pairs, _starting_from_init(pairs.dtype, fold, exclusive))
    with Call(on, wait_for, (pairs, fold.function), (output,)) as call:
        target = Zipped(written_from(output.open(call, n, fold.dtype), fold.working), discarding(n, flag))
        pairs = call.read(pairs, elementwise=True)
        function = call.function(_restarting(pairs.dtype, fold.function))
        scan_range(call, pairs, function, constant(1, 0, pairs.dtype), False, False, target, fold.is_doubtful)
    return output.result(n)


def _starting_from_init(pair: DType, fold: Fold, exclusive: bool) -> Function:
    """Puts `init` in place of each run's first term, or before it."""
    start = apply(_widened, fold.init, fold.dtype, fold.working)
    term, head = member(pair, 0), member(pair, 1)
    opening = bind(lambda _: start, (pair,))
    if not exclusive:
        opening = chained(fold.function, opening, term)
    if not opening._code.is_total:
        return chained(lambda value, flag: (value, flag), chosen(head, opening, term), head)
    return chained(lambda flag, a, b: (np.where(flag, a, b), flag), head, opening, term)


def _widened(data: bytes, dtype: DType, working: DType) -> Any:
    return np.frombuffer(data, dtype).astype(working)[0]


def _restarting(pair: DType, op: Function) -> Function:
    """`op` on pairs, which drops the earlier value if the later one starts afresh. It is associative."""
    earlier, later = parameter((pair, pair), 0), parameter((pair, pair), 1)
    folded = chained(op, chained(member(pair, 0), earlier), chained(member(pair, 0), later))
    if not op._code.is_total:  # it must not be called on values of two runs
        folded = chosen(chained(member(pair, 1), later), chained(member(pair, 0), later), folded)
    return chained(lambda a, b, both: (np.where(b[1], b[0], both), a[1] | b[1]), earlier, later, folded)

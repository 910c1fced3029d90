"""Algorithms over groups of equal keys, which may lie anywhere.

The two zeros are one key, and all NaNs or NaTs make one last group. A graph cannot record these calls.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.elementwise import copy, fill
from pycompute.algorithms.folds.histograms import histogram
from pycompute.algorithms.groups.aggregates import Aggregate, paired
from pycompute.algorithms.groups.grouping import Terms, grouped, ranked
from pycompute.algorithms.groups.stages import Stages
from pycompute.compiler.dtypes import FLOAT32, FLOAT64, INT64, DType
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.opencl import Queue
from pycompute.ranges.base import Range, as_length, common_length
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.lazy import Permuted, read_as
from pycompute.runtime.call_context import refuse_plan
from pycompute.runtime.dispatch import algorithm

if TYPE_CHECKING:
    from pycompute.runtime.hints import New, On, Operator, Source, WaitFor

_BYTE_VALUES = 256


@algorithm
def group_reduce(
    keys: Source[New],
    values: Any,
    op: Operator | str | Sequence[Operator | str] = np.add,
    *,
    on: On = None,
    wait_for: WaitFor = None,
) -> tuple[New, Any]:
    """The distinct keys in ascending order, and the fold of each one's values by `op`.

    `op` is an associative operator, or "sum", "mean", "min", "max" or "count". With a tuple of ranges, of
    operators or of both, the second result is a tuple too. Float sums repeat bit for bit. Unequal lengths are
    a ValueError. Blocks. Needs memory for a table for the groups, and with thousands of them a GPU may copy a
    part of the data. With very many, or with another operator, it sorts a copy of the data.

    A table has 8 bytes in each slot for a count, an integer sum or an extreme, and about 32 for a float32
    sum. A hash table has two to eight slots for each group, and a CPU has a copy for each core. One pass
    computes up to eight aggregates. Keys of more than 8 bytes take extra passes.
    """
    refuse_plan(on)
    source, (ranges, ops, is_tuple) = as_input(keys), paired(values, op)
    columns = {id(each): as_input(each) for each in ranges}
    for column in columns.values():
        common_length(keys=source, values=column)
    stages = Stages("group_reduce", on, wait_for, source, *columns.values())
    queue, columns = stages.queue, dict(zip(columns, stages.inputs[1:], strict=True))
    inputs, widest = [columns[id(each)] for each in ranges], widest_float(queue)
    aggregates = [Aggregate.of(each, column.dtype, widest) for each, column in zip(ops, inputs, strict=True)]
    folds, places = folds_for(inputs, aggregates)
    wanted = tuple(each.result(*place) for each, place in zip(aggregates, places, strict=True))
    distinct, results = grouped(queue, stages.inputs[0], folds, wanted)
    return stages.finish((distinct, tuple(results) if is_tuple else results[0]))


def widest_float(queue: Queue) -> DType:
    return FLOAT64 if queue.device.supports("fp64") else FLOAT32


def folds_for(
    columns: Sequence[Range], aggregates: Sequence[Aggregate]
) -> tuple[list[Terms], list[tuple[int | None, int | None]]]:
    """The folds that the aggregates need, and for each the places of its own fold and of the count."""
    folds: dict[Any, Terms] = {}
    inputs: dict[Any, Range] = {}
    names = []
    for column, each in zip(columns, aggregates, strict=True):
        terms = id(column), each.terms, each.working
        names.append((terms, id(each.op)))
        if each.op is not None:
            folds[names[-1]] = Terms(inputs.setdefault(terms, each.inputs(column)), each.op)
        if each.needs_counts:
            folds[None] = Terms()
    places = {name: place for place, name in enumerate(folds)}
    return list(folds.values()), [(places.get(name), places.get(None)) for name in names]


@algorithm
def group_count(keys: Source[New], *, on: On = None, wait_for: WaitFor = None) -> tuple[New, New]:
    """The distinct keys in ascending order, and how often each occurs, as an int64.

    Blocks, and needs memory as `group_reduce` does.
    """
    refuse_plan(on)
    stages = Stages("group_count", on, wait_for, as_input(keys))
    distinct, (counts,) = grouped(stages.queue, stages.inputs[0], [Terms()])
    return stages.finish((distinct, counts))


@algorithm
def factorize(keys: Source[New], *, on: On = None, wait_for: WaitFor = None) -> tuple[New, New]:
    """An int64 code for each element, and the distinct keys in ascending order, which the codes index.

    Blocks. Needs memory for two tables for the distinct keys; with very many of them, it sorts a copy of the
    keys.
    """
    refuse_plan(on)
    stages = Stages("factorize", on, wait_for, as_input(keys))
    return stages.finish(ranked(stages.queue, stages.inputs[0]))


@algorithm
def bincount(
    x: Source[New], weights: Any = None, minlength: int = 0, *, on: On = None, wait_for: WaitFor = None
) -> New:
    """How often each integer from 0 up to the greatest occurs in `x`, as `np.bincount` gives it.

    With `weights` it gives their sums instead, in float64, or in float32 on a device that has no float64. The
    result has at least `minlength` elements. A negative element is a ValueError. Blocks, and needs memory as
    `group_reduce` does.
    """
    refuse_plan(on)
    inputs, minlength = [as_integers(x, "x")], as_length(minlength, "minlength")
    if weights is not None:
        inputs.append(as_input(weights))
        common_length(x=inputs[0], weights=inputs[1])
        if inputs[1].dtype.kind not in "biuf":
            raise InvalidTypeError(f"weights must be real numbers, not {inputs[1].dtype}")
    stages = Stages("bincount", on, wait_for, *inputs)
    queue = stages.queue
    if weights is None and inputs[0].dtype == np.uint8:
        counts = histogram(stages.inputs[0], _BYTE_VALUES, (0, _BYTE_VALUES), on=queue)[0]
        used = len(np.trim_zeros(counts.to_numpy(), "b")) if minlength < _BYTE_VALUES else _BYTE_VALUES
        (out,) = stages.allocate(max(used, minlength), [INT64])
        fill(out, 0, on=queue)
        copy(counts._part(0, used), out=out._part(0, used), on=queue)
        return stages.finish(out)
    terms = Terms() if weights is None else Terms(read_as(stages.inputs[1], widest_float(queue)), np.add)
    bins, (totals,) = grouped(queue, stages.inputs[0], [terms])
    least, greatest = (int(bins[0]), int(bins[-1])) if bins._length else (0, -1)
    if least < 0:
        raise InvalidValueError(f"bincount takes no negative elements, but x has {least}")
    (out,) = stages.allocate(max(greatest + 1, minlength), [totals.dtype])
    fill(out, 0, on=queue)
    copy(totals, out=Permuted(out, bins), on=queue)
    return stages.finish(out)


def as_integers(x: Any, name: str) -> Range:
    source = as_input(x)
    if source.dtype.kind in "iu":
        return source
    # NumPy makes floats of an empty list.
    if source.dtype.kind != "b" and source._length:
        raise InvalidTypeError(f"{name} must hold integers, not {source.dtype}")
    return read_as(source, INT64) if source._length else as_input(np.empty(0, INT64))

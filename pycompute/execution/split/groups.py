"""Groups and membership. The groups of all the blocks are grouped again, in the blocks' order."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from pycompute.algorithms.groups.aggregates import Aggregate, paired
from pycompute.algorithms.groups.aggregation import folds_for, widest_float
from pycompute.algorithms.groups.grouping import Terms, grouped
from pycompute.compiler.dtypes import BOOL, INT64, DType
from pycompute.execution.split.blocks import concatenated, local
from pycompute.execution.split.runner import Runner, Task
from pycompute.opencl import Queue
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.interop.host import HostRange
from pycompute.ranges.vector import Vector
from pycompute.runtime.arguments.promotion import matchable


def group_reduce(runner: Runner, algorithm: Task, keys: Any, values: Any, op: Any) -> Any:
    ranges, ops, is_tuple = paired(values, op)
    distinct, *results = _aggregated(runner, keys, ranges, ops)
    return distinct, tuple(results) if is_tuple else results[0]


def group_count(runner: Runner, algorithm: Task, keys: Any) -> Any:
    return _aggregated(runner, keys, [keys], ["count"])


def _aggregated(runner: Runner, keys: Any, ranges: list[Any], ops: list[Any]) -> tuple[Any, ...]:
    """The distinct keys, and a result for each operator."""
    inputs = {id(keys): ("keys", keys)}
    for place, each in enumerate(ranges):
        inputs.setdefault(id(each), (f"values[{place}]" if len(ranges) > 1 else "values", each))
    places = [list(inputs).index(id(each)) for each in ranges]
    key, elements = runner.describe(keys).dtype, [runner.describe(each).dtype for each in ranges]
    working = [Aggregate.of(op, element).working for op, element in zip(ops, elements, strict=True)]
    # At worst a block is copied, sorted with its positions, and has as many groups as rows.
    makes = [key, key, key, INT64, INT64, *working, *working, *working]
    columns = runner.split(dict(inputs.values()), makes, folds=True)
    partials = runner.each(partial(_block_groups, places=places, ops=ops), *columns)
    results = runner.once(partial(_regrouped, ops=ops, elements=elements), partials)
    return runner.deliver(results, [None] * (1 + len(ops)))


def _aggregates(queue: Queue, ops: list[Any], elements: list[DType]) -> list[Aggregate]:
    return [Aggregate.of(op, each, widest_float(queue)) for op, each in zip(ops, elements, strict=True)]


def _block_groups(queue: Queue, *blocks: Any, places: list[int], ops: list[Any]) -> list[Any]:
    """Arrays of the keys, the counts and each fold, with None for what is not needed."""
    sources = [local(block, queue) for block in blocks]
    columns = [sources[place] for place in places]
    aggregates = _aggregates(queue, ops, [column.dtype for column in columns])
    folds, fold_places = folds_for(columns, aggregates)
    keys, totals = grouped(queue, sources[0], folds)
    arrays = [each.to_numpy() for each in totals]
    wanted = fold_places[0][1], *(own for own, _ in fold_places)
    return [keys.to_numpy(), *(None if place is None else arrays[place] for place in wanted)]


def _regrouped(queue: Queue, partials: list[Any], ops: list[Any], elements: list[DType]) -> list[Any]:
    keys, *columns = (
        None if parts[0] is None else local(concatenated(parts), queue)
        for parts in zip(*partials, strict=True)
    )
    assert keys is not None
    aggregates = _aggregates(queue, ops, elements)
    operators = [np.add, *(each.op for each in aggregates)]
    folds = {k: Terms(column, operators[k]) for k, column in enumerate(columns) if column is not None}
    places = {k: place for place, k in enumerate(folds)}
    wanted = tuple(each.result(places.get(1 + k), places.get(0)) for k, each in enumerate(aggregates))
    distinct, results = grouped(queue, keys, list(folds.values()), wanted)
    return [each.to_numpy() for each in (distinct, *results)]


def isin(runner: Runner, algorithm: Task, x: Any, values: Any) -> Any:
    """Every block is tested against all of `values`."""
    if isinstance(values, list | tuple | range | set | frozenset):
        values = list(values)
    else:
        source: Any = as_input(values)
        values = source._regions[0].array.copy() if type(source) is HostRange else source.to_numpy()
    matchable(runner.describe(x), values)  # refuses what one device would
    task = partial(_members, test=algorithm, values=values)
    return runner.emit(task, runner.split({"x": x}, [BOOL]), [None], [BOOL], "each")[0]


def _members(queue: Queue, block: Any, test: Task, values: Any) -> tuple[Vector]:
    source: Range = local(block, queue)
    return (test(source, values, on=queue),)

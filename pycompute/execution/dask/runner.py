"""Writes the tasks of one call into a Dask graph. This module needs Dask, so the first call imports it."""

from __future__ import annotations

import math
import sys
import uuid
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from types import FunctionType
from typing import Any

import cloudpickle  # Dask depends on it
import numpy as np
from dask.array import Array
from dask.highlevelgraph import HighLevelGraph

from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.captures import TEXTS
from pycompute.compiler.frontend.control.source_text import Texts
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.execution.dask.results import DelayedValue
from pycompute.execution.split.blocks import blaming
from pycompute.execution.split.runner import Lengths, Task
from pycompute.opencl import Queue, default_device, default_queue, devices
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import Range
from pycompute.ranges.interop.host import host_range, require_one_dimension


class _TaskResult:
    """The result of a task in the graph."""

    def __init__(self, runner: DaskRunner, key: Any) -> None:
        self.runner, self.key = runner, key

    def __getitem__(self, place: int) -> _TaskResult:
        return self.runner.add(itemgetter(place), self)


class DaskRunner:
    longest = math.inf

    def __init__(self, label: str) -> None:
        self._name = f"pycompute-{label}-{uuid.uuid4().hex}"
        self._tasks: dict[Any, Any] = {}
        self._inputs: list[Any] = []

    def describe(self, x: Any) -> Range:
        if not isinstance(x, Array):
            raise InvalidTypeError(
                f"expected a Dask array, not {type(x).__name__}: use dask.array.from_array"
            )
        require_one_dimension(x.shape)
        return host_range(np.empty(0, x.dtype))

    def split(self, inputs: dict[str, Any], makes: Sequence[DType], folds: bool = False) -> list[list[Any]]:
        first = next(iter(inputs.values()))
        for name, x in inputs.items():
            self.describe(x)
            if math.isnan(x.size) or math.isnan(first.size):
                if x.numblocks != first.numblocks:
                    raise InvalidValueError(f"cannot line up the blocks of {name}: use compute_chunk_sizes()")
            elif x.size != first.size:
                raise InvalidValueError(
                    f"the lengths must be equal, but {name} has {x.size}, not {first.size}"
                )
            else:
                x = x.rechunk(first.chunks)
            self._inputs.append(x)
        return [
            [self.add(partial(_checked, dtype=x.dtype), _TaskResult(self, key)) for key in x.__dask_keys__()]
            for x in self._inputs
        ]

    def each(self, task: Task, *columns: Sequence[Any]) -> list[Any]:
        return [self.once(task, *row) for row in zip(*columns, strict=True)]

    def once(self, task: Task, *values: Any) -> Any:
        return self.add(partial(_on_worker, task), *values)

    def keep(self, task: Task, columns: Sequence[Sequence[Any]], dtypes: Sequence[DType]) -> list[Any]:
        return self.each(partial(_downloaded, task), *columns)

    def emit(
        self,
        task: Task,
        columns: Sequence[Sequence[Any]],
        outs: Sequence[Any],
        dtypes: Sequence[DType],
        lengths: Lengths,
    ) -> tuple[Any, ...]:
        rows = self.keep(task, columns, dtypes)
        chunks = self._inputs[0].chunks if lengths == "each" else ((math.nan,) * len(rows),)
        arrays = []
        for place, dtype in enumerate(dtypes):
            name = f"result-{place}-{self._name}"
            layer = {(name, block): (itemgetter(place), row.key) for block, row in enumerate(rows)}
            arrays.append(Array(self._graph(name, layer), name, chunks, meta=np.empty(0, dtype)))
        return tuple(arrays)

    def deliver(self, arrays: Any, outs: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(arrays[place] for place in range(len(outs)))

    def add(self, function: Task, *values: Any) -> _TaskResult:
        key = (self._name, len(self._tasks))
        self._tasks[key] = (function, *map(_keys, values))
        return _TaskResult(self, key)

    def collection(self, result: Any) -> Any:
        """An algorithm's result as a Dask array or a `Delayed`."""
        if isinstance(result, tuple):
            return tuple(map(self.collection, result))
        if not isinstance(result, _TaskResult):
            return result
        name = f"value-{result.key[1]}-{self._name}"
        return DelayedValue(name, self._graph(name, {name: result.key}))

    def _graph(self, name: str, layer: dict[Any, Any]) -> Any:
        """The inputs' graphs, this call's tasks, and on top the layer of one result."""
        below = HighLevelGraph.from_collections(self._name, self._tasks, self._inputs)
        return HighLevelGraph({**below.layers, name: layer}, {**below.dependencies, name: {self._name}})


def _keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_keys(each) for each in value]
    return value.key if isinstance(value, _TaskResult) else value


def frozen(argument: Any) -> Any:
    """A function with its source text, and the values that it captures now.

    Those may change before tasks run.
    """
    if type(argument) is tuple:
        return tuple(map(frozen, argument))
    if not isinstance(argument, FunctionType):
        return argument
    copy = cloudpickle.loads(cloudpickle.dumps(argument))
    if copy is not argument:  # a worker imports any other, with its text
        setattr(copy, TEXTS, cloudpickle.loads(cloudpickle.dumps(Texts(argument))))
    return copy


def _checked(block: Any, dtype: DType) -> Any:
    """Dask does not hold blocks to their array's dtype, and the tasks were made for that."""
    if not np.can_cast(block.dtype, dtype, "equiv"):
        raise InvalidTypeError(
            f"a Dask array of {dtype} has a block of {block.dtype}: correct its dtype= or meta="
        )
    return block


def _on_worker(task: Task, *values: Any) -> Any:
    queue = _worker_queue()
    with blaming(queue):
        return task(queue, *values)


def _downloaded(task: Task, queue: Queue, *values: Any) -> tuple[Any, ...]:
    return tuple(vector.to_numpy() for vector in task(queue, *values))


def _worker_queue() -> Queue:
    """Numbered workers, as a LocalCluster's are, take turns at the devices that are like the default one."""
    try:
        number = sys.modules["distributed"].get_worker().name
    except (KeyError, ValueError):  # one of Dask's own local schedulers
        return default_queue()
    default = default_device()
    twins = [device for device in devices() if device._identity == default._identity]
    if not isinstance(number, int) or len(twins) < 2:
        return default_queue()
    return resolve_queue(twins[number % len(twins)])

"""A stable sort by regular sampling.

Each block is sorted into a run. Evenly spaced samples of the runs give splitters, which cut every run into
one piece for each block, and each block's pieces are sorted together. Ties are ordered by run and position,
so equal keys spread as evenly as any, and no block grows by much more than a quarter of the longest.
"""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pycompute.algorithms.ordered import sorting
from pycompute.algorithms.searches.bisection import equal_range
from pycompute.compiler.dtypes import DType
from pycompute.errors import OutOfMemoryError
from pycompute.execution.split.blocks import concatenated, joined, local, owned
from pycompute.execution.split.runner import Runner, Task
from pycompute.opencl import Queue
from pycompute.primitives.common import divide_up
from pycompute.ranges.makers import transformed
from pycompute.ranges.vector import Vector
from pycompute.runtime.arguments.ordering import Ordering

_FEWEST_SAMPLES = 64


class _Splitters(NamedTuple):
    """The elements that begin each block but the first: their keys, their runs and their places there."""

    keys: Any
    runs: Any
    places: Any


def sort(runner: Runner, algorithm: Task, x: Any, **order: Any) -> Any:
    return _sort(runner, {"x": x}, order)[0]


def sort_by_key(runner: Runner, algorithm: Task, keys: Any, values: Any, **order: Any) -> tuple[Any, ...]:
    return _sort(runner, {"keys": keys, "values": values}, order)


def _sort(runner: Runner, inputs: dict[str, Any], order: dict[str, Any]) -> tuple[Any, ...]:
    outs = list(inputs.values())
    sources = [runner.describe(each) for each in outs]
    Ordering(sources[0], **order)  # refuses a bad function before any work
    dtypes = [source.dtype for source in sources]
    columns = runner.split(inputs, dtypes * 2)
    count = len(columns[0])
    if count == 1:
        return runner.emit(partial(_run, order=order), columns, outs, dtypes, "each")
    samples = max(4 * count, _FEWEST_SAMPLES)
    if 4 * count * samples > runner.longest:
        raise OutOfMemoryError(f"sorting in {count:,} parts takes more device memory: raise the limit")

    runs = runner.keep(partial(_run, order=order), columns, dtypes)
    keys = runner.each(partial(_sampled, samples=samples, key=order["key"]), runs)
    splitters = runner.once(partial(_splitters, order=order), keys)
    cuts = runner.each(partial(_pieces, count=count, order=order), runs, range(count), [splitters] * count)
    pieces = [[cut[place] for cut in cuts] for place in range(count)]
    return runner.emit(partial(_merged, dtypes=dtypes, order=order), [pieces], outs, dtypes, "total")


def _sorted(queue: Queue, vectors: list[Vector], order: dict[str, Any]) -> tuple[Vector, ...]:
    if len(vectors) == 1:
        return (sorting.sort(vectors[0], on=queue, **order),)
    return sorting.sort_by_key(vectors[0], vectors[1], on=queue, **order)


def _run(queue: Queue, *blocks: Any, order: dict[str, Any]) -> tuple[Vector, ...]:
    return _sorted(queue, [owned(block, queue) for block in blocks], order)


def _sampled(queue: Queue, run: Any, samples: int, key: Any) -> tuple[Any, Any, int]:
    """Evenly spaced keys, their places, and the length of the run."""
    length = len(run[0])
    gap = divide_up(length, samples) or 1
    chosen = local(run[0][::gap], queue)
    keys = Vector(chosen if key is None else transformed(chosen, key), on=queue)
    return keys.to_numpy(), np.arange(0, length, gap), length


def _splitters(queue: Queue, samples: list[Any], order: dict[str, Any]) -> _Splitters | None:
    """Splitters that leave each block about its length, or None if all are empty."""
    keys, places, lengths = zip(*samples, strict=True)
    if not any(lengths):
        return None
    runs = np.repeat(np.arange(len(samples)), [len(own) for own in places])
    weights = np.concatenate([np.diff(own, append=end) for own, end in zip(places, lengths, strict=True)])
    every = concatenated(keys)
    ranked = sorting.argsort(every, less=order["less"], reverse=order["reverse"], on=queue)
    found = np.searchsorted(np.cumsum(weights[ranked]), np.cumsum(lengths)[:-1], "right")
    chosen = ranked[np.minimum(found, len(ranked) - 1)]
    return _Splitters(every[chosen], runs[chosen], np.concatenate(places)[chosen])


def _pieces(
    queue: Queue, run: Any, number: int, splitters: _Splitters | None, count: int, order: dict[str, Any]
) -> list[Any]:
    length = len(run[0])
    if splitters is None or not length:
        return [run] * count
    first, last = equal_range(local(run[0], queue), splitters.keys, on=queue, **order)
    cuts = np.select(
        [splitters.runs > number, splitters.runs < number],
        [np.asarray(last), np.asarray(first)],
        splitters.places,
    )
    # The cuts are made to rise, so each element goes to one piece even if `less` is not an ordering.
    bounds = [0, *np.maximum.accumulate(cuts).tolist(), length]
    return [tuple(column[start:stop] for column in run) for start, stop in pairwise(bounds)]


def _merged(
    queue: Queue, pieces: list[Any], dtypes: list[DType], order: dict[str, Any]
) -> tuple[Vector, ...]:
    columns = zip(*pieces, strict=True)
    vectors = [joined(parts, dtype, queue) for parts, dtype in zip(columns, dtypes, strict=True)]
    return _sorted(queue, vectors, order)

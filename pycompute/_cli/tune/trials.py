"""Builds, checks and times one shape. These run in worker processes."""

import statistics
import time
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

import pycompute as pc
from pycompute._cli.tune.moves import neighbours
from pycompute._cli.tune.workloads import WORKLOADS
from pycompute.errors import Error
from pycompute.runtime.kernels.geometry import Geometry, Needs, fit
from pycompute.runtime.kernels.strategy import choose_strategy
from pycompute.runtime.kernels.tuning import trying
from pycompute.runtime.kernels.tuning_file import Shape, Slot

# Several of the largest tiles, and a part of one.
_CHECKED_LENGTH = 200_003
_FEWEST_RUNS = 3
_MOST_RUNS = 101
_ENOUGH_SECONDS = 0.005
_SLICED_SHARE = 1 / 8


class Built(NamedTuple):
    geometry: Geometry
    neighbours: dict[Geometry, Shape]  # the shapes to try next, by what they come to on this device


class Timing(NamedTuple):
    seconds: float
    checksum: tuple[Any, ...]


def build(slot: Slot, shape: Shape) -> Built:
    """Check the shape against NumPy, which leaves all that `measure` builds in the caches."""
    queue = pc.default_queue()
    results, _, needs = _run(slot, shape, _CHECKED_LENGTH, timed=False)
    expected = WORKLOADS[slot.table].expect(*(x.to_numpy() for x in _data(slot, _CHECKED_LENGTH)[0]))
    for result, wanted in zip(results, _as_tuple(expected), strict=True):
        if not np.array_equal(result.to_numpy() if isinstance(result, pc.Vector) else result, wanted):
            raise Error("the result differs from NumPy's")
    _checksum(results)
    if queue.device._quirks.recompiles_binaries:
        # NVIDIA compiles a cached binary once more, and then keeps that work in a cache of its own.
        queue.context._shared.programs.clear()
        _run(slot, shape, _CHECKED_LENGTH, timed=False)

    geometry = _fitted(needs, shape)
    nearby: dict[Geometry, Shape] = {}
    for other in neighbours(slot.table, shape, geometry):
        fitted = _fitted(needs, other)
        nearby.setdefault(fitted, other._replace(group=fitted.group, items=fitted.items))
    return Built(geometry, nearby)


def measure(slot: Slot, shape: Shape, n: int) -> Timing:
    """The mean time of a call, if some calls are on slices at offset 1. Large tiles can be slow on those."""
    mean = 0.0
    checksum: tuple[Any, ...] = ()
    for offset, share in enumerate((1 - _SLICED_SHARE, _SLICED_SHARE)):
        results, seconds, _ = _run(slot, shape, n, timed=True, offset=offset)
        mean += share * statistics.median(seconds[1:])
        checksum += _checksum(results)
    return Timing(mean, checksum)


def _run(
    slot: Slot, shape: Shape, n: int, timed: bool, offset: int = 0
) -> tuple[tuple[Any, ...], list[float], Needs]:
    """The last run's results, the time of each run, and what the kernel needed of its geometry."""
    workload, queue = WORKLOADS[slot.table], pc.default_queue()
    inputs, copies = ([x[offset:] for x in ranges] for ranges in _data(slot, n))

    def refresh() -> None:
        for original, copy in zip(inputs, copies, strict=True):
            pc.copy(original, out=copy)

    # Otherwise a shape that wrote nothing would pass with the results of the one before.
    refresh()
    seconds: list[float] = []
    with trying(queue, slot.table, shape) as asked:
        while not seconds or (timed and not _is_enough(seconds[1:])):
            if workload.sorts:
                refresh()
            queue.finish()
            start = time.perf_counter()
            results = workload.run(*inputs, *copies)
            queue.finish()
            seconds.append(time.perf_counter() - start)
    for needs in asked:
        if needs.size == slot.size:
            return _as_tuple(results), seconds, needs
    raise Error("the workload does not reach this table and size")


def _is_enough(seconds: list[float]) -> bool:
    return len(seconds) >= (_FEWEST_RUNS if sum(seconds) >= _ENOUGH_SECONDS else _MOST_RUNS)


@lru_cache(maxsize=1)
def _data(slot: Slot, n: int) -> tuple[tuple[Any, ...], list[Any]]:
    """The inputs, and room for a copy of each."""
    inputs = WORKLOADS[slot.table].make(n, slot.size)
    return inputs, [pc.empty(len(x), x.dtype) for x in inputs]


def _fitted(needs: Needs, shape: Shape) -> Geometry:
    queue = pc.default_queue()
    with trying(queue, needs.table, shape):
        return fit(queue.device, choose_strategy(queue.device), needs, queue.device.max_work_group_size)


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _checksum(results: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(_weighted_sum(x) if isinstance(x, pc.Vector) else x for x in results)


def _weighted_sum(x: pc.Vector) -> tuple[int, int]:
    """The length, and a sum that changes with any element's bits or place."""
    words = x.view(f"u{min(x.dtype.itemsize, 8)}")
    places = pc.views.counting(len(words), 1, 2, np.uint64)
    return len(x), int(pc.inner_product(words, places, dtype=np.uint64))

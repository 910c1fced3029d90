"""What an algorithm on host data costs with NumPy and on a device, measured once and kept on disk."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pycompute.algorithms import (
    comparing,
    elementwise,
    extremes,
    histograms,
    reduction,
    scans,
    selection,
    sorting,
)
from pycompute.core import Queue, disk_cache, hook
from pycompute.lang.dtypes import DType

# Part of each entry's key. Raise it when a probe, or the speed of either side, changes much.
VERSION = 1
_ENTRY = struct.Struct("<3d")
# Past these lengths time is taken to grow in proportion, which keeps a measurement under about a second.
_LONGEST = 1 << 24
_LONGEST_SORT = 1 << 20
_ROUNDS = 15
_SECONDS_FOR_ROUNDS = 0.05

Probe = Callable[[NDArray[Any], Any], object]

_PROBES: dict[str, Probe] = {
    "copy": lambda x, on: elementwise.copy(x, on=on),
    "fill": lambda x, on: elementwise.fill(x, 1, on=on),
    "transform": lambda x, on: elementwise.transform(x, lambda a: a * a, on=on),
    "reduce": lambda x, on: reduction.reduce(x, on=on),
    "transform_reduce": lambda x, on: reduction.transform_reduce(x, lambda a: a * a, on=on),
    "count_if": lambda x, on: reduction.count_if(x, lambda a: a > 50, on=on),
    "any_of": lambda x, on: comparing.any_of(x, lambda a: a > 100, on=on),
    "min_element": lambda x, on: extremes.min_element(x, on=on),
    "inclusive_scan": lambda x, on: scans.inclusive_scan(x, on=on),
    "copy_if": lambda x, on: selection.copy_if(x, lambda a: a > 50, on=on),
    "histogram": lambda x, on: histograms.histogram(x, 100, (0, 100), on=on),
    "sort": lambda x, on: sorting.sort(x, on=on),
    "argsort": lambda x, on: sorting.argsort(x, on=on),
}
_COSTS_AS = {
    "count": "count_if",
    "max_element": "min_element",
    "sort_by_key": "argsort",
    **dict.fromkeys(("exclusive_scan", "partial_sum"), "inclusive_scan"),
    **dict.fromkeys(("all_of", "none_of", "find", "find_if", "find_if_not"), "any_of"),
}


class Costs(NamedTuple):
    """Seconds for each element. `operation` is what one more operation in a function adds on the host."""

    host: float
    device: float
    operation: float


def costs_of(queue: Queue, name: str, keyed: bool, dtype: DType, length: int) -> Costs:
    """The costs at the nearest power of two. The first use of each on a device measures it, and blocks."""
    probe = "argsort" if keyed and name == "sort" else _COSTS_AS.get(name, name)
    longest = _LONGEST_SORT if "sort" in probe else _LONGEST
    length = min(1 << round(math.log2(length)), longest)
    place = (Costs, probe, dtype, length)
    known: Costs | None = queue._library.get(place)
    if known is None:
        key = disk_cache.key_of("costs", VERSION, np.__version__, _identity(queue), probe, dtype.str, length)
        known = _stored(key)
        if known is None:
            with hook.unhooked():
                known = _measured(queue, probe, dtype, length)
            disk_cache.store(key, _ENTRY.pack(*known))
        queue._library[place] = known
    return known


def _identity(queue: Queue) -> tuple[object, ...]:
    # A sub-device has its parent's name.
    return queue.device._identity, queue.device.max_compute_units


def _stored(key: str) -> Costs | None:
    entry = disk_cache.load(key)
    if entry is None or len(entry) != _ENTRY.size:
        return None
    costs = Costs(*_ENTRY.unpack(entry))
    return costs if all(0 < cost < math.inf for cost in costs) else None


def _measured(queue: Queue, name: str, dtype: DType, length: int) -> Costs:
    probe, sample = _PROBES[name], _sample(dtype, length, "sort" in name)
    # The user's queue may be busy or held.
    private = Queue(queue.context, queue.device)
    probe(sample.copy(), private)
    device = _time(probe, sample, private, name == "sort")
    host = _time(probe, sample, "host", name == "sort")
    operation = _time(lambda x, _: np.maximum(x, x), sample, None, False)
    return Costs(host / length, device / length, operation / length)


def _sample(dtype: DType, length: int, all_bits: bool) -> NDArray[Any]:
    rng = np.random.default_rng(0)
    if all_bits and dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, length, dtype)
    return np.resize((rng.random(min(length, _LONGEST_SORT)) * 100).astype(dtype), length)


def _time(probe: Probe, sample: NDArray[Any], on: Any, restores: bool) -> float:
    """The median of a few rounds."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < _ROUNDS and sum(times) < _SECONDS_FOR_ROUNDS):
        x = sample.copy() if restores else sample
        start = perf_counter()
        probe(x, on)
        times.append(perf_counter() - start)
    return sorted(times)[(len(times) - 1) // 2]

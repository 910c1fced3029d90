"""What an algorithm on host data costs with NumPy and on a device, measured once and kept on disk."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from statistics import median_low
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pycompute.compiler.dtypes import DType
from pycompute.opencl import Queue
from pycompute.opencl.base import hook
from pycompute.opencl.building import disk_cache

# Part of each entry's key. Raise it when a probe, or the speed of either side, changes much.
VERSION = 3
_ENTRY = struct.Struct("<3d")
# Past these lengths time is taken to grow in proportion, which keeps a measurement under about a second.
_LONGEST = 1 << 24
_LONGEST_SORT = 1 << 20
_ROUNDS = 15
_SECONDS_FOR_ROUNDS = 0.1
# Where one side is within this factor of the other, noise or a length's rounding could turn the choice.
_CLOSE = 2
_PATIENCE_WHEN_CLOSE = 4


class Probe(NamedTuple):
    """The call that is timed for an algorithm: `algorithm(sample, *args)`."""

    algorithm: Callable[..., Any]
    args: tuple[Any, ...] = ()
    sorts: bool = False
    in_place: bool = False  # each round needs a fresh sample


_ONE_OPERATION = Probe(lambda x, on: np.maximum(x, x))


class Costs(NamedTuple):
    """Seconds for each element. `operation` is what one more operation in a function adds on the host."""

    host: float
    device: float
    operation: float

    @property
    def are_close(self) -> bool:
        return max(self.host, self.device) < _CLOSE * min(self.host, self.device)


def costs_of(queue: Queue, probe: Probe, dtype: DType, length: int) -> Costs:
    """The costs at the nearest power of two or, for a close call, between the two around `length`.

    The first use of each on a device measures it, and blocks.
    """
    longest = _LONGEST_SORT if probe.sorts else _LONGEST
    nearest = _costs_at(queue, probe, dtype, min(1 << round(math.log2(length)), longest))
    low = 1 << (length.bit_length() - 1)
    if not (nearest.are_close and low < length < longest):
        return nearest
    # Interpolate total times and not times per element, since a launch costs the same at any length.
    below, above = _costs_at(queue, probe, dtype, low), _costs_at(queue, probe, dtype, 2 * low)
    share = 2 * (length - low) / length
    return Costs(*[a + (b - a) * share for a, b in zip(below, above, strict=True)])


def _costs_at(queue: Queue, probe: Probe, dtype: DType, length: int) -> Costs:
    name = probe.algorithm.__name__
    place = (name, dtype, length)
    known = queue._state.costs.get(place)
    if known is None:
        key = disk_cache.key_of("costs", VERSION, np.__version__, _identity(queue), name, dtype.str, length)
        known = _stored(key)
        if known is None:
            known = hook.unhooked(_measured, queue, probe, dtype, length)
            disk_cache.store(key, _ENTRY.pack(*known))
        queue._state.costs[place] = known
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


def _measured(queue: Queue, probe: Probe, dtype: DType, length: int) -> Costs:
    sample = _sample(dtype, length, probe.sorts)
    # The user's queue may be busy or held.
    private = Queue(queue.context, queue.device)
    _time(probe, sample, private)
    rounds: list[Costs] = []
    start = perf_counter()
    # The sides take turns, so that a busy spell of the machine slows both.
    while True:
        host, device = (_time(probe, sample, on) for on in ("host", private))
        rounds.append(Costs(host, device, _time(_ONE_OPERATION, sample, None)))
        costs = Costs(*map(median_low, zip(*rounds, strict=True)))
        patience = _PATIENCE_WHEN_CLOSE if costs.are_close else 1
        out_of_time = perf_counter() - start > patience * _SECONDS_FOR_ROUNDS
        if len(rounds) >= (2 if out_of_time else patience * _ROUNDS):
            return costs


def _sample(dtype: DType, length: int, all_bits: bool) -> NDArray[Any]:
    rng = np.random.default_rng(0)
    if all_bits and dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, length, dtype)
    return np.resize((rng.random(min(length, _LONGEST_SORT)) * 100).astype(dtype), length)


def _time(probe: Probe, x: NDArray[Any], on: Any) -> float:
    """The seconds for each element."""
    if probe.in_place:
        x = x.copy()
    start = perf_counter()
    probe.algorithm(x, *probe.args, on=on)
    return (perf_counter() - start) / len(x)

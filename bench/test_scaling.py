"""Two sub-devices beside one, and a sort of more than the device may hold."""

import numpy as np
import pytest

import pycompute as pc
from bench import data
from bench.case import assert_same
from bench.lineup import OURS

ROUNDS = 5
MIXES = 96
MIXED_ELEMENTS = 1 << 24


def mixed(x):
    """Enough dependent integer work for each element that memory does not matter."""
    for _ in range(MIXES):
        x = (x ^ (x >> 15)) * np.uint32(0x2C1B3C6D)
    return x


@pytest.fixture(scope="module", params=pc.devices(), ids=lambda device: device.platform.name)
def halves(request):
    """Two equal parts of each device that can be partitioned, which a GPU seldom can."""
    device = request.param
    if not device.supports("sub_devices") or device.max_compute_units < 2:
        pytest.skip("the device cannot be partitioned")
    return device.partition(device.max_compute_units // 2)[:2]


@pytest.mark.parametrize("count", [1, 2])
def test_sub_devices(benchmark, run, halves, count):
    array = data.load(data.words, MIXED_ELEMENTS)
    # One sub-device is used directly, so the group's own costs count against the pair.
    vector = pc.asvector(array, on=halves[0]) if count == 1 else pc.DeviceGroup(halves).shard(array)

    def transform():
        result = pc.transform(vector, mixed)
        if count == 1:
            result.queue.finish()
        return result

    name = f"compute-bound transform, {count} of 2 sub-devices of {halves[0].platform.name}"
    with run.recording(benchmark, name, MIXED_ELEMENTS, OURS):
        result = benchmark.pedantic(transform, rounds=ROUNDS, warmup_rounds=2)
        assert_same(result.to_numpy()[::61].copy(), mixed(array[::61]))


def test_streamed_sort(benchmark, run, size):
    array, pool = data.load(data.words, size), run.queue.context.pool
    limit = array.nbytes // 4
    if limit < 1 << 20:
        pytest.skip("a group takes at least 1 MiB")
    group, keys = pc.DeviceGroup(run.queue, memory=limit), np.empty_like(array)
    pool.trim()
    pool._peak = before = pool._in_use
    with run.recording(benchmark, "sort of host data, 4 times the memory limit", size, OURS):
        benchmark.pedantic(
            lambda: pc.sort(keys, on=group), setup=lambda: np.copyto(keys, array), rounds=3, warmup_rounds=1
        )
        assert_same(keys, np.sort(array))
        benchmark.extra_info["peak_over_limit"] = (pool._peak - before) / limit
        assert pool._peak - before <= limit

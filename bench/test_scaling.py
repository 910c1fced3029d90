"""Two sub-devices beside one, and a sort of more than the device may hold."""

import numpy as np
import pytest

import pycompute as pc
from bench import data
from bench.checks import assert_same, assert_sorted
from bench.results import OURS
from bench.timing import Entrant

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


@pytest.mark.parametrize("who", [OURS, "one of them"])
def test_sub_devices(measure, halves, who):
    array = data.load(data.words, MIXED_ELEMENTS)
    # One sub-device is used directly, so the group's own costs count against the pair.
    alone, sharded = pc.asvector(array, on=halves[0]), pc.DeviceGroup(halves).shard(array)

    def on_one():
        result = pc.transform(alone, mixed)
        result.queue.finish()
        return result

    def check(result):
        assert_same(result.to_numpy()[::61], mixed(array[::61]))

    entrant = Entrant((lambda: pc.transform(sharded, mixed)) if who == OURS else on_one, check)
    name = f"compute-bound transform on two sub-devices of {halves[0].platform.name}"
    measure(name, MIXED_ELEMENTS, entrant, ROUNDS)


@pytest.mark.parametrize("who", [OURS])
def test_streamed_sort(measure, queue, who, size):
    array = data.load(data.words, size)
    limit = array.nbytes // 4
    if limit < 1 << 20:
        pytest.skip("a group takes at least 1 MiB")
    group, keys = pc.DeviceGroup(queue, memory=limit), np.empty_like(array)

    def check(_):
        assert_sorted(array, keys)

    entrant = Entrant(lambda: pc.sort(keys, on=group), check, before=lambda: np.copyto(keys, array))
    measure("sort of host data, 4 times the memory limit", size, entrant)

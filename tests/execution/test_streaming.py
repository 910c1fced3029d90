"""Data larger than a device's memory, and devices that fail."""

import tracemalloc

import numpy as np
import pytest

import pycompute as pc
from tests.execution.groups import MIB
from tests.faults.conftest import on_shim  # noqa: F401
from tests.support import assert_same


@pytest.mark.parametrize("values", [1, 1 << 32])
def test_a_mapped_file_is_sorted_within_the_limit(queue, rng, tmp_path, capsys, values):
    data = rng.integers(0, values, 4 * MIB, np.uint32)
    data.tofile(tmp_path / "keys")
    keys, pool = np.memmap(tmp_path / "keys", np.uint32), queue.context.pool
    group = pc.DeviceGroup(queue, memory=4 * MIB, progress=True)
    pc.sort(data[: 2 * MIB].copy(), on=group)  # builds the programs
    pool._peak = before = pool._in_use
    tracemalloc.start()
    try:
        assert pc.sort(keys, on=group) is keys
        assert tracemalloc.get_traced_memory()[1] < data.nbytes / 4
    finally:
        tracemalloc.stop()
    assert MIB < pool._peak - before <= 4 * MIB
    assert_same(np.fromfile(tmp_path / "keys", np.uint32), np.sort(data))
    assert "pass 1: 100%" in capsys.readouterr().err


def test_a_sort_far_beyond_the_limit_is_refused(queue):
    with pytest.raises(pc.OutOfMemoryError, match="raise the limit"):
        pc.sort(np.zeros(16 * MIB, np.uint32), on=pc.DeviceGroup(queue, memory=MIB))


def test_plain_calls_stream_by_themselves(on_shim):  # noqa: F811
    on_shim(little_memory)


def test_a_failing_device_is_named_and_the_inputs_are_intact(on_shim):  # noqa: F811
    on_shim(failing_device)


def little_memory(shim):
    shim.limit_memory(8 * MIB)
    data = np.random.default_rng(5).integers(0, 1 << 32, 8 * MIB, np.uint32)
    assert pc.default_device().global_mem_size * 4 == data.nbytes
    sums = np.cumsum(data)
    assert_same(pc.inclusive_scan(data), sums)
    assert_same(pc.sort(data.copy()), np.sort(data))
    # So does data that is no ndarray, such as a buffer or a pandas column.
    assert_same(pc.inclusive_scan(memoryview(data)), sums)
    with pytest.raises(pc.OutOfMemoryError):
        pc.argsort(data)


def failing_device(shim):
    data = np.random.default_rng(6).integers(0, 1 << 32, 200_000, np.uint32)
    queue, expected = pc.default_queue(), np.sort(data)
    for memory in (None, MIB):
        group = pc.DeviceGroup([queue, queue], memory=memory)
        assert_same(pc.sort(data.copy(), on=group), expected)
        for make in (np.copy, group.shard):
            failures = 0
            for nth in range(1, 10_000, 5 if memory is None else 23):
                keys = make(data)
                with shim.failing(nth, pc.Status.DEVICE_NOT_AVAILABLE), pc.error_policy("code"):
                    result = pc.sort(keys, on=group)
                if pc.status(result):
                    failures += 1
                    assert queue.device.name in str(result.error), (shim.failed_call, result.error)
                assert_same(keys, data if pc.status(result) else expected)
                if shim.failed_call is None:
                    break
            assert failures > 3

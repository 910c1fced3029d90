"""No kernel waits for a work-group that may not have started. One that did would hang here."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.runtime.kernels import kernel_text
from pycompute.runtime.kernels.strategy import LOOKBACK
from tests.support import assert_same

pytestmark = pytest.mark.parametrize("strategy", [LOOKBACK], indirect=True)

# Drivers start the lowest ids first, so to the kernels the highest now seem to start first.
REVERSED_IDS = "#define get_group_id(axis) (get_num_groups(axis) - 1 - get_group_id(axis))\n"


@pytest.fixture
def keys(strategy, monkeypatch, device, queue, rng):
    """Enough for more work-groups than the device runs at once."""
    read = kernel_text.read
    monkeypatch.setattr(kernel_text, "read", lambda name: REVERSED_IDS * (name == "common.cl") + read(name))
    queue._state.forget_kernels()
    yield rng.integers(0, 1 << 16, 40_000_003 if device._nvidia_capability else 50_003, "u4")
    queue._state.forget_kernels()


def test_look_back(keys):
    assert_same(pc.inclusive_scan(pc.asvector(keys), dtype="u4"), np.cumsum(keys, dtype="u4"))


def test_radix_sort(keys):
    assert_same(pc.sort(pc.asvector(keys)), np.sort(keys))


def test_selection(keys):
    vector, order = pc.asvector(keys), np.argsort(keys.astype("u2"), kind="stable")
    for k in (9, 5000):
        assert_same(pc.top_k(vector, k, reverse=True)[1], order[:k])
    assert pc.nth_element(vector, 777)[777] == keys[order[777]]


def test_find(keys):
    vector = pc.asvector(keys)
    assert pc.find(vector, keys[-1]) == np.argmax(keys == keys[-1])
    assert pc.find(vector, 1 << 16) == len(keys)


def test_segmented_sort(keys):
    front = keys[:3_000_000]
    cut = len(front) // 3
    expected = np.append(np.sort(front[:cut]), np.sort(front[cut:]))
    assert_same(pc.segmented_sort(pc.asvector(front), [0, cut, len(front)]), expected)


def test_folds(keys):
    vector, offsets = pc.asvector(keys), np.append(np.arange(0, len(keys), 777), len(keys))
    assert pc.reduce(vector, dtype="u4") == keys.sum(dtype="u4")
    sums = pc.segmented_reduce(vector, offsets, dtype="u4")
    assert_same(sums, np.add.reduceat(keys, offsets[:-1], dtype="u4"))

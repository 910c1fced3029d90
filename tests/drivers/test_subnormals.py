"""A device that flushes float32 subnormals to zero, for which `-cl-denorms-are-zero` stands in."""

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same

LIMITS = np.finfo(np.float32)


@pytest.fixture
def x(monkeypatch, queue, rng):
    """Subnormals of both signs, zeros, and the smallest normal numbers."""
    monkeypatch.setitem(vars(queue.device), "_exact_options", "-cl-denorms-are-zero")
    queue._state.forget_kernels()
    steps = rng.integers(0, 40, 3000) + (rng.random(3000) < 0.2) * 2**23
    data = steps.astype(np.uint32).view(np.float32) * rng.choice(np.float32([-1, 1]), 3000)
    try:
        if pc.count_if(data, lambda a: a != 0) == np.count_nonzero(data):
            pytest.skip("the driver ignores the option")
        yield data
    finally:
        queue._state.forget_kernels()


def flushed(x):
    return np.where(np.abs(x) < LIMITS.smallest_normal, np.float32(0), x)


def test_a_sort_by_comparisons_takes_them_for_zeros_and_keeps_their_bits(x):
    assert_same(pc.sort(x.copy(), less=lambda a, b: a < b), x[np.argsort(flushed(x), kind="stable")])


def test_keys_and_a_tables_sums_are_exact(x):
    keys, sums = pc.group_reduce(x, x)
    distinct, codes = np.unique(x + np.float32(0), return_inverse=True)
    assert_same(keys, distinct)
    assert_same(sums, np.bincount(codes, x).astype(np.float32))


@pytest.mark.parametrize("end", [64 * LIMITS.smallest_subnormal, 1.5 * LIMITS.smallest_normal])
def test_a_histogram_with_subnormal_bins_counts_each_element(x, end):
    counts, edges = pc.histogram(x, 4, range=(-end, end))
    assert_same(edges, np.histogram_bin_edges(x, 4, (-end, end)))
    assert_same(counts, np.histogram(flushed(x), flushed(edges))[0])

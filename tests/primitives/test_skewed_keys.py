"""Keys for which a CPU's sort and histogram choose another method."""

import numpy as np
import pytest

import pycompute as pc
from tests.support import any_bits, assert_same

N = 200_003


def skewed(rng, dtype):
    """Heavy tails, clusters with a gap, and input that is in order but for one place."""
    most, bits = np.iinfo(dtype).max, any_bits(rng, N, dtype)
    yield bits >> rng.integers(0, 8 * bits.itemsize, N, dtype)
    yield rng.zipf(1.2, N).astype(dtype) + 1000
    yield np.where(bits % 2, most - bits % 5000, bits % 7000)
    yield np.where(bits % 3, bits % 70_000, most)
    yield (1 - bits % 2) * most
    for place in (1, 50_048, N - 1):
        rising = np.arange(N, dtype=dtype)
        rising[place - 1] += 2
        yield rising


@pytest.mark.parametrize("dtype", ["u4", "u8"])
def test_skewed_keys_sort_stably(dtype, rng):
    for x in skewed(rng, dtype):
        assert_same(pc.argsort(pc.asvector(x)), np.argsort(x, kind="stable"))


@pytest.mark.parametrize(("dtype", "reverse"), [("u1", False), ("i1", True), ("?", True), ("i2", False)])
def test_narrow_keys_are_counted(dtype, reverse, rng):
    x = any_bits(rng, 1_100_003, dtype)
    for keys in (x, x[1:8193], np.where(np.arange(len(x)) % 9, x[0], x)):
        assert_same(pc.sort(pc.asvector(keys), reverse=reverse), np.sort(keys)[:: -1 if reverse else 1])


def test_narrow_elements_with_a_key_keep_their_order(rng):
    x = any_bits(rng, 10_000, "u1")
    assert_same(pc.sort(pc.asvector(x), key=lambda a: a >> 6), x[np.argsort(x >> 6, kind="stable")])


@pytest.mark.parametrize("dtype", ["i1", "f4"])
def test_values_on_the_edges_of_bins(dtype, rng):
    x = rng.integers(-128, 128, N).astype(dtype)
    for bins, ends in ((1, (-3, 90)), (31, (-3, 90)), (255, (-128, 127))):
        assert_same(pc.histogram(pc.asvector(x), bins, ends)[0], np.histogram(x, bins, ends)[0])

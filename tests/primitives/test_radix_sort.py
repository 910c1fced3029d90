"""The radix sort on the keys that its shortcuts could get wrong."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers

import pycompute as pc
from pycompute.runtime.kernels import tuning
from pycompute.runtime.kernels.strategy import choose_strategy
from pycompute.runtime.kernels.tuning_file import Shape
from tests.support import any_bits, assert_same, stable_order

N = 300_007


def distributions(rng, dtype):
    bits, top = any_bits(rng, N, dtype), np.iinfo(dtype).max
    yield bits
    yield np.sort(bits)
    yield np.sort(bits)[::-1]
    yield np.full(N, 77, dtype)
    yield rng.choice(bits[:5], N)
    yield np.minimum(rng.zipf(1.2, N), 2**30).astype(dtype)
    # Outliers that a sample misses, and clusters within clusters.
    yield np.where(np.arange(N) % 50_000 == 7, bits, bits % 1000)
    yield bits >> rng.integers(0, 8 * bits.itemsize, N).astype(dtype)
    yield (bits % 7 << (8 * bits.itemsize - 5)) + (bits % 11 << 14) + bits % 3
    # Every odd and even number of digits that vary, and the extremes.
    for mask in (0xFF, 0xFF00, 0xFF00FF, 0xFFFFFF, 1):
        yield bits & mask
    yield rng.choice(np.array([np.iinfo(dtype).min, 0, top], dtype), N)


@pytest.mark.parametrize("dtype", ["i4", "u8"])
def test_distributions(strategy, dtype, rng):
    for keys in distributions(rng, np.dtype(dtype)):
        order = stable_order(keys)
        found = pc.sort_by_key(pc.asvector(keys), pc.arange(N, dtype="u4"))
        assert_same(found[0], keys[order])
        assert_same(found[1], order.astype("u4"))


@pytest.mark.parametrize("each", [22, 25, 36])
def test_tiles_that_are_staged_over_the_counters_or_in_two_rounds(each, device, queue, rng):
    if not tuning.uses_ptx(device, choose_strategy(device)):
        pytest.skip("only NVIDIA's kernels do that")
    shape = Shape(256, each, 128)
    with tuning.trying(queue, "radix_sort", shape), tuning.trying(queue, "radix_sort_pairs", shape):
        every = list(distributions(rng, np.dtype("u8")))
        # The last tile ends at each side of each round.
        ends = [256 * rows + step for rows in (-(-each // 2), each, 2 * each) for step in (-1, 0, 1)]
        for keys in (*every, *(every[0][:end] for end in ends)):
            order = stable_order(keys)
            assert_same(pc.sort(pc.asvector(keys)), keys[order])
            found = pc.sort_by_key(pc.asvector(keys), pc.arange(len(keys), dtype="u4"))
            assert_same(found[0], keys[order])
            assert_same(found[1], order.astype("u4"))


def test_signed_and_float_keys():
    assert pc.sort([3, -1, 2, -5]) == [-5, -1, 2, 3]
    x = np.array([0.77, 0, np.nan, 0.5, -np.nan, -0.0, -2, np.inf, 0, -np.inf])
    assert_same(pc.sort(x.copy()), x[[9, 6, 1, 5, 8, 3, 0, 7, 2, 4]])
    assert_same(pc.sort(x.copy(), reverse=True), x[[7, 0, 3, 1, 5, 8, 6, 9, 2, 4]])


def test_nat_is_last_in_both_directions():
    x = np.array([5, "NaT", -(2**63) + 1, 2**63 - 1], "m8[s]")
    assert pc.argsort(x).tolist() == [2, 0, 3, 1]
    assert pc.argsort(x, reverse=True).tolist() == [3, 0, 2, 1]


def test_ties_keep_their_elements(strategy):
    i = np.arange(1000, dtype="u8")
    x = (i % 3 << 32) + i
    assert_same(pc.sort(pc.asvector(x), key=lambda a: a >> 32), x[np.argsort(i % 3, kind="stable")])


def test_records_sort_by_one_of_their_own_fields(strategy, rng):
    records = any_bits(rng, N, np.dtype([("tag", "u1"), ("key", "i2"), ("weight", "f8")]))
    vector = pc.asvector(records)
    pc.sort_by_key(vector["key"], vector)
    assert_same(vector, records[stable_order(records["key"])])


def test_wide_keys_and_values(rng):
    keys, values = any_bits(rng, N, "i8"), any_bits(rng, N, "f8")
    order = stable_order(keys)
    assert_same(pc.sort_by_key(pc.asvector(keys), pc.asvector(values))[1], values[order])


def test_values_may_be_a_zip(rng):
    keys, a, b = (any_bits(rng, N, dtype) for dtype in ("u2", "f8", "?"))
    order = stable_order(keys)
    expected = a[order], b[order]
    pc.sort_by_key(keys, pc.views.zip(a, b))
    assert_same(a, expected[0])
    assert_same(b, expected[1])


def test_a_key_may_read_the_vector_that_is_sorted(rng):
    x = rng.permutation(N).astype("i4")
    vector = pc.asvector(x)
    pc.sort(vector, key=lambda a: vector[a])
    assert_same(vector, x[np.argsort(x[x])])


@settings(max_examples=60)
@given(arrays("f4", integers(0, 3000)))
def test_any_floats(x):
    assert_same(pc.sort(pc.asvector(x)), x[stable_order(x)])


@pytest.mark.parametrize(("dtype", "reverse"), [("i1", False), ("i1", True), ("?", True)])
def test_bytes_are_written_from_their_counts(dtype, reverse, strategy, rng):
    every = rng.integers(-128, 128, N)
    for keys in (every, every[:300], every & 0x81, np.arange(N) == 9, np.full(N, 5)):
        x = keys.astype(dtype)
        expected = np.sort(x)[:: -1 if reverse else 1]
        for start in (0, 1):
            guarded = pc.asvector(np.concatenate([x[:start], x, x[:1]]))
            pc.sort(guarded[start:-1], reverse=reverse)
            assert_same(guarded, np.concatenate([x[:start], expected, x[:1]]))


@pytest.mark.parametrize(("key", "value"), [("i1", "u8"), ("f4", "?"), ("i2", "f2")])
def test_small_keys_or_values(key, value, rng):
    for n in (65_535, 65_536, 300_017):
        keys, values = any_bits(rng, n + 1, key), any_bits(rng, n, value)
        found, order = pc.sort_by_key(pc.asvector(keys)[1:], pc.asvector(values)), stable_order(keys[1:])
        assert_same(found[0], keys[1:][order])
        assert_same(found[1], values[order])


def test_one_fall_is_found_on_any_edge():
    ordered = np.arange(1 << 16, dtype="i4")
    for place in (1, 128, 129, 130, (1 << 15) - 1, 1 << 15, (1 << 15) + 1, len(ordered) - 1):
        assert_same(pc.sort(np.roll(ordered, place)), ordered)


@pytest.mark.parametrize("dtype", ["i4", "u8"])
def test_short_inputs_on_both_sides_of_the_enumeration_sort(strategy, dtype, rng):
    """Its limit is 8,192 with PTX, and else a work-group's size."""
    for n in (2, 3, 17, 63, 64, 65, 256, 257, 1025, 8191, 8192, 8193):
        keys = rng.choice(any_bits(rng, n // 2 + 1, np.dtype(dtype)), n)
        order = stable_order(keys)
        found = pc.sort_by_key(pc.asvector(keys), pc.arange(n, dtype="u4"))
        assert_same(found[0], keys[order])
        assert_same(found[1], order.astype("u4"))


@pytest.mark.forced
@pytest.mark.parametrize("fused", [True, False])
def test_passes_in_one_launch_or_in_several(fused, device, rng, monkeypatch):
    """Unpatched, NVIDIA's GPUs take the first way at this length, and other devices the second."""
    if device._is_cpu and not fused:
        pytest.skip("test_distributions runs that kernel")
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", "lookback")
    monkeypatch.setattr(tuning, "has_short_shapes", lambda device, table: fused)
    every = list(distributions(rng, np.dtype("i4")))
    # The last digit also pads a tile. Here it is the first key's, or that of all keys but the last.
    every += [np.where(np.arange(N) == place, 0, -1).astype("i4") for place in (1, N - 1)]
    # A tile and a block of tiles end at one of these lengths.
    every += [every[0][: (1 << bits) + step] for bits in range(14, 18) for step in (-1, 0, 1)]
    for keys in every:
        order = stable_order(keys)
        found = pc.sort_by_key(pc.asvector(keys), pc.arange(len(keys), dtype="u4"))
        assert_same(found[0], keys[order])
        assert_same(found[1], order.astype("u4"))


def test_values_so_wide_that_a_work_group_is_one_warp(device, rng):
    if not tuning.uses_ptx(device, choose_strategy(device)):
        pytest.skip("only NVIDIA's kernels depend on that")
    keys, values = any_bits(rng, 20_011, "u4"), any_bits(rng, 20_011, np.dtype([("row", "u8", 96)]))
    assert_same(pc.sort_by_key(pc.asvector(keys), pc.asvector(values))[1], values[stable_order(keys)])

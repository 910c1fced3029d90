"""The conformance table at lengths that a simulator can afford."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.algorithms.groups import sizing, tables
from pycompute.primitives import common
from tests.algorithms.table.groups import folded, scattered
from tests.algorithms.test_conformance import BY_NAME, ENTRIES, TUNED, check, check_slices, compare, over
from tests.oclgrind.conftest import LONG, SMALLEST_CHUNK
from tests.support import any_bits, assert_same, few_values


def under(*strategies):
    """Tiled and lookback share their tile code, and the simulator takes far longer over tiled's passes."""
    return pytest.mark.parametrize("strategy", strategies, indirect=True)


def several(tiles):
    """A length that ends in a third tile, or has four chunks."""
    return max(2 * max(tiles), 4 * SMALLEST_CHUNK) + 37


@over(ENTRIES)
def test_lengths(entry, strategy, rng, tiles):
    for n in (1, 33):
        check(entry, rng, n)
    check(entry, rng, several(tiles))
    if entry.tuned:
        check(entry, rng, max(*tiles, 2 * SMALLEST_CHUNK if strategy == "chunked" else 0))
        check_slices(entry, rng, 1, 1, [several(tiles)])


@over(ENTRIES)
@under("chunked")
def test_strided_slices(entry, strategy, rng):
    for step in (3, -1):
        check_slices(entry, rng, 0, step, [5, 2 * SMALLEST_CHUNK + 37])


@over(TUNED)
@under("chunked", "lookback")
def test_narrowest_and_widest_types(entry, strategy, rng, tiles):
    by_size = sorted(map(np.dtype, entry.dtypes), key=lambda dtype: (dtype.itemsize, dtype.kind == "b"))
    for dtype in dict.fromkeys([by_size[0], by_size[-1]]):
        if dtype != entry.dtypes[0]:
            tiles.clear()
            check(entry, rng, 33, dtype)
            check(entry, rng, several(tiles), dtype)


@over([*TUNED, BY_NAME["count_if"], BY_NAME["inner_product"]])
@under("chunked")
def test_long_chunks(entry, strategy, rng, monkeypatch):
    """Two chunks that are long enough for the kernels' blocks, and an output that bypasses the cache."""
    monkeypatch.setattr(common, "SMALLEST_CHUNK", LONG // 2)
    check(entry, rng, LONG)


@over(TUNED)
@under("lookback")
def test_full_work_groups(entry, strategy, rng, tiles, limit_groups):
    limit_groups(256)
    check(entry, rng, 2)
    check(entry, rng, max(tiles) + 37)


@pytest.mark.parametrize(
    "name", ["reduce", "inclusive_scan", "copy_if", "reduce_by_key", "find", "histogram"]
)
@under("tiled", "lookback")
def test_many_tiles(name, strategy, rng, tiles, limit_groups):
    """Three blocks of the look-back, and several tiles for each work-group that takes a span."""
    limit_groups(2)
    check(BY_NAME[name], rng, 2)
    check(BY_NAME[name], rng, 70 * max(tiles) + 1)


@pytest.mark.parametrize("name", ["copy_if", "sort_by_key", "reduce_by_key"])
def test_wide_counts(name, strategy, rng, monkeypatch):
    monkeypatch.setattr(common, "WIDE_LENGTH", 0)
    check(BY_NAME[name], rng, 700)


@pytest.mark.parametrize("bins", [7, 3000, 5000])
def test_histograms_in_local_and_global_memory(bins, strategy, rng):
    x = np.float32([*rng.normal(0.5, 0.5, 1100), np.nan, np.inf, -np.inf, 0, 1])
    assert_same(pc.histogram(pc.asvector(x), bins, (0, 1))[0], np.histogram(x, bins, (0, 1))[0])


def test_group_tables_that_overflow(strategy, rng, monkeypatch):
    """A small sample misses keys and exponents, and the last table is larger than a work-group's cache."""
    monkeypatch.setattr(tables, "SAMPLED_ROWS", 4)
    keys, values = scattered(rng, 1500, "i8", 700), few_values(rng, 1500, "f8") * 2.0**40
    keys[::2], values[1] = keys[0], np.inf
    values[keys == keys[3]] *= 2.0**-90
    compare(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), folded(keys, values))


@under("lookback")
def test_group_tables_that_are_sparse_or_claimed_ahead(strategy, rng):
    for keys in (rng.integers(0, 3000, 1500, np.int32), scattered(rng, 1500, "i4", 5)):
        values = few_values(rng, 1500, "f4")
        compare(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), folded(keys, values))


@under("lookback")
def test_group_tables_in_slices_and_buckets(strategy, rng, monkeypatch):
    monkeypatch.setattr(sizing, "_MANY_ROWS", 0)
    for groups in 2500, 5000:
        keys, values = rng.integers(0, groups, 1500, np.int32), few_values(rng, 1500, "f8")
        values[:2] = np.inf, 2.0**-20
        compare(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), folded(keys, values))


@under("chunked")
def test_bytes_in_long_segments_and_as_keys(strategy, rng):
    x, offsets = any_bits(rng, LONG, "i1"), [0, 600, LONG]
    assert_same(pc.segmented_sort(pc.asvector(x), offsets), np.append(np.sort(x[:600]), np.sort(x[600:])))
    places = pc.sort_by_key(pc.asvector(x), pc.arange(LONG, dtype="i2"))[1]
    assert_same(places, np.argsort(x, kind="stable").astype("i2"))


def test_large_elements(strategy, rng):
    x = any_bits(rng, 530, [("key", "i2"), ("rest", "u2", 19)])
    ordered = x[np.argsort(x["key"], kind="stable")]
    assert_same(pc.copy_if(x, lambda s: s["key"] > 0), x[x["key"] > 0])
    assert_same(pc.sort(x.copy(), key=lambda s: s["key"]), ordered)
    assert_same(pc.sort(x.copy(), less=lambda s, t: s["key"] < t["key"]), ordered)

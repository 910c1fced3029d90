"""Long segments, which the radix sort takes, among the short ones that are merged."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives import merge_sort
from tests.algorithms.table.merging import sort_segments
from tests.support import any_bits, assert_same


def lower_limits(monkeypatch, bits):
    monkeypatch.setattr(merge_sort, "_LONG_BITS", {4: bits, 8: bits})
    monkeypatch.setattr(merge_sort, "_FEWEST_FOR_LONG", 0)
    monkeypatch.setattr(merge_sort, "_FEWEST_FOR_LONG_CHUNKED", 0)


def layouts(rng, n, long):
    yield [0, n]
    yield [1, n - 1]
    yield np.arange(0, n + 1, long)
    yield np.cumsum([3, long - 1, long, long + 1, 0, 0, 5, 2 * long + 1])
    yield np.sort([*rng.integers(0, n // 9, 50), n // 2, *rng.integers(n - n // 9, n, 50)])
    for count in (3, 9, 30):
        yield np.sort(rng.integers(0, n + 1, count))


def check_layouts(rng, n, long):
    bits = any_bits(rng, n, "u4")
    # An odd number of digits that vary leaves the data in the spares. Zeros and NaNs show an unstable sort.
    tied = rng.choice(np.float32([0, -0.0, np.nan, -np.nan, 1, -1]), n)
    for offsets in map(np.array, layouts(rng, n, long)):
        for x in (bits.view("f4"), (bits >> 8 | 1 << 30).view("f4"), tied):
            found = pc.segmented_sort(pc.asvector(x), offsets)
            assert_same(found, sort_segments(x.copy(), offsets, False))


@pytest.mark.parametrize("long_bits", [12, 15])
def test_long_segments_among_short_ones(strategy, long_bits, monkeypatch, rng):
    lower_limits(monkeypatch, long_bits)
    check_layouts(rng, 200_003, 1 << long_bits)


def test_a_segment_of_more_spans_than_a_work_group_has_items(strategy, monkeypatch, rng):
    lower_limits(monkeypatch, 12)
    monkeypatch.setattr("pycompute.primitives.radix_sort._GROUPS_PER_UNIT", 1000)
    x, offsets = any_bits(rng, 400_000, "f4"), np.array([5, 9000, 200_000, 399_999])
    assert_same(pc.segmented_sort(pc.asvector(x), offsets), sort_segments(x.copy(), offsets, False))


def test_bad_offsets_leave_a_long_segment_as_it_was(strategy, monkeypatch, rng):
    lower_limits(monkeypatch, 12)
    x = any_bits(rng, 200_003, "f4")
    vector = pc.asvector(x)
    with pytest.raises(ValueError, match="offsets"):
        pc.segmented_sort(vector, np.array([0, len(x), 7]))
    assert_same(vector, x)

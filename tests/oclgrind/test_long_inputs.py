"""The courses that only long inputs take, with their limits lowered."""

import numpy as np

import pycompute as pc
from pycompute.primitives import radix_select, segmented_scan
from tests.algorithms.table.merging import sort_segments
from tests.algorithms.test_segment_scans import running_sums
from tests.primitives.test_long_segments import lower_limits
from tests.support import any_bits, assert_same, stable_order


def test_long_segments(strategy, monkeypatch, rng):
    lower_limits(monkeypatch, 9)
    x, offsets = any_bits(rng, 2100, "u1"), np.array([1, 30, 1100, 1500, 2100])
    assert_same(pc.segmented_sort(pc.asvector(x), offsets), sort_segments(x.copy(), offsets, False))


def test_a_shortlist_of_tiles(strategy, monkeypatch, rng):
    monkeypatch.setattr(radix_select, "_FEWEST_FOR_LISTED_TILES", 0)
    monkeypatch.setattr(radix_select, "_KEYS_PER_LISTED_TILE", 1)
    x = np.sort(any_bits(rng, 9000, "i2"))
    assert_same(pc.top_k(pc.asvector(x), 9)[1], stable_order(x, reverse=True)[:9])


def test_segments_that_are_scanned_across_blocks(strategy, monkeypatch, rng):
    monkeypatch.setattr(segmented_scan, "_BLOCK_LENGTH", 100)
    x, offsets = any_bits(rng, 1000, "i8"), np.array([150, 200, 200, 610, 790])
    assert_same(pc.segmented_inclusive_scan(pc.asvector(x), offsets), running_sums(x, offsets))

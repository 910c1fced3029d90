"""Scans that start afresh at given offsets."""

from itertools import pairwise

import numpy as np
import pytest

import pycompute as pc
from tests.support import any_bits, assert_same

N = 70_001


def layouts(rng, n):
    yield from ([0, n], [7], [n, n], [5] * 500 + [n - 1], [n // 2, n // 2 + 1])
    yield from (np.sort(rng.integers(0, n + 1, count)) for count in (2, 9, 300, n // 3))
    yield from (np.arange(0, n + 1, step) for step in (1, 64, 768, 1 << 14))


def running_sums(x, offsets, init=0, exclusive=False):
    sums, found = np.cumsum(np.concatenate([x[:1] * 0, x]), dtype=x.dtype), x.copy()
    starts = np.repeat(offsets[:-1], np.diff(offsets))
    covered = np.arange(offsets[0], offsets[-1])
    found[covered] = sums[covered + (not exclusive)] - sums[starts] + x.dtype.type(init)
    return found


def test_segments_of_every_length(strategy, rng):
    x = any_bits(rng, N, "i8")
    for offsets in map(np.array, layouts(rng, N)):
        assert_same(pc.segmented_inclusive_scan(pc.asvector(x), offsets), running_sums(x, offsets))


def test_an_exclusive_scan_in_place_from_init(strategy, rng):
    x = any_bits(rng, N, "u2")
    for offsets in map(np.array, layouts(rng, N)):
        vector = pc.asvector(x)
        assert pc.segmented_exclusive_scan(vector, offsets, init=5, out=vector) is vector
        assert_same(vector, running_sums(x, offsets, 5, exclusive=True))


def compose(f, g):
    return f[0] * g[0], f[1] * g[0] + g[1]


def test_the_order_of_operands_and_of_init_is_kept(strategy, rng):
    a, b, offsets = any_bits(rng, N, "u4") | 1, any_bits(rng, N, "u4"), [2, 3, 3, 900, 50_000, N - 1]
    expected = list(zip(a.tolist(), b.tolist(), strict=True))
    for start, end in pairwise(offsets):
        total = 3, 4
        for i in range(start, end):
            total = expected[i] = tuple(part % 2**32 for part in compose(total, expected[i]))
    assert pc.segmented_inclusive_scan(pc.views.zip(a, b), offsets, compose, init=(3, 4)).tolist() == expected


def test_bad_offsets_leave_the_output_as_it_was(strategy, rng):
    x, count = any_bits(rng, N, "i8"), pc.zeros(1, "i8")
    vector = pc.asvector(x)
    for offsets in ([-1, 5], [0, N + 1], [0, 900, 899, N], any_bits(rng, 99, "i8"), [*range(3000), 0]):
        with pytest.raises(ValueError, match=r"offsets must .* nothing was written"):
            pc.segmented_inclusive_scan(vector, offsets, out=vector)
    assert pc.segmented_inclusive_scan(vector, [9, 8, 7], out=vector, result=count) is vector
    assert count[0] == 2
    assert_same(vector, x)


def test_no_elements_and_no_identity():
    assert len(pc.segmented_exclusive_scan(np.arange(0), [0, 0])) == 0
    with pytest.raises(ValueError, match="needs init="):
        pc.segmented_exclusive_scan(np.arange(3), [0, 3], max)

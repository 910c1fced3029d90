"""Input that breaks a precondition must not lead a kernel outside its ranges."""

import numpy as np
import pytest

import pycompute as pc
from tests.support import any_bits, few_values

N = 1100


def no_order(a, b):
    return (a * 77 + b) >> 9 & 1 == 0


def test_unsorted_input(strategy, rng):
    for x in (any_bits(rng, N, "i4"), few_values(rng, N, "i4")):
        for call in (pc.merge, pc.set_union, pc.set_intersection):
            assert np.isin(call(x[:400], x[400:]), x).all()


def test_a_comparison_that_is_no_order(strategy, rng):
    x = any_bits(rng, N, "i4")
    assert np.isin(pc.sort(x.copy(), less=no_order), x).all()
    assert np.isin(pc.segmented_sort(x.copy(), [0, 3, 200, N], less=no_order), x).all()
    assert np.isin(pc.lower_bound(x, x[:200], less=no_order), np.arange(N + 1)).all()


@pytest.mark.parametrize("call", [pc.segmented_reduce, pc.segmented_sort])
def test_bad_offsets(call, strategy, rng):
    x = any_bits(rng, N, "i4")
    for offsets in ([-1, 5], [0, N + 1], [0, 900, 899, N], any_bits(rng, 99, "i8")):
        with pytest.raises(pc.Error, match="offsets"):
            call(x, offsets)


def test_indices_out_of_range(strategy):
    x = pc.arange(N)
    for wrong in (N, -N - 1, 2**62):
        places = pc.asvector([*range(N - 1), wrong])
        with pytest.raises(IndexError):
            pc.gather(x, places)
        with pytest.raises(IndexError):
            pc.scatter(x, places, pc.zeros(N, x.dtype))

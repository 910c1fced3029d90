"""Input that breaks a precondition must not lead a kernel outside its ranges."""

import numpy as np
import pytest

import pycompute as pc
from tests.algorithms.test_evaluation import check_case
from tests.algorithms.test_preconditions import FOLDS, squares
from tests.support import any_bits, assert_same, few_values, read_past_fault

N = 1100


def no_order(a, b):
    return (a * 77 + b) >> 9 & 1 == 0


def test_unsorted_input(strategy, rng):
    for x in (any_bits(rng, N, "i4"), few_values(rng, N, "i4")):
        for call in (pc.merge, pc.set_union, pc.set_intersection):
            with pytest.raises(ValueError, match="not sorted"):
                call(x[:400], x[400:])
        vector = pc.inplace_merge(pc.asvector(x), 400)
        assert_same(read_past_fault(vector), x)


def test_an_operator_that_is_not_associative(strategy):
    for name in ("reduce", "reduce_by_key", "segmented_reduce"):
        for n in (3, 300):
            with pytest.raises(ValueError, match="associative"):
                FOLDS[name](np.arange(n, dtype="f4"), squares)


@pytest.mark.parametrize(
    "name", ["scan_by_key", "segmented_reduce", "segmented_scan", "sort-key", "merge", "set_union"]
)
def test_functions_see_only_real_elements(name, strategy):
    """Memory that nothing has written holds no real element here."""
    check_case(name, (1, 333))


def test_a_comparison_that_is_no_order(strategy, rng):
    x = any_bits(rng, N, "i4")
    assert_same(np.sort(pc.sort(x.copy(), less=no_order)), np.sort(x))
    assert_same(np.sort(pc.segmented_sort(x.copy(), [0, 3, 200, N], less=no_order)), np.sort(x))
    assert np.isin(pc.lower_bound(x, x[:200], less=no_order), np.arange(N + 1)).all()


@pytest.mark.parametrize("call", [pc.segmented_reduce, pc.segmented_sort, pc.segmented_inclusive_scan])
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

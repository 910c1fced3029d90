"""What the conformance table leaves out for algorithms that keep or group some elements."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives import common
from tests.support import any_bits, assert_same


def test_unique_compares_with_equals():
    x = np.float32([np.nan, np.nan, -0.0, 0.0, 1, 1])
    assert_same(pc.unique_copy(x), x[[0, 1, 2, 4]])


def test_unique_gives_pred_the_earlier_element_first():
    assert pc.unique_copy([1, 2, 5, 4, 4, 7], lambda before, now: before < now).tolist() == [1, 4, 4]


def test_unique_over_a_zip():
    left, right = pc.asvector(np.int8([1, 1, 1, 2])), pc.asvector(np.float32([5, 5, 6, 6]))
    assert len(pc.unique(pc.views.zip(left, right))) == 3
    assert (left.to_numpy().tolist(), right.to_numpy().tolist()) == ([1, 1, 2, 2], [5, 6, 6, 6])


def test_remove_from_a_list():
    items = [3, 1, 3, 2]
    assert pc.remove(items, 2**70) == [3, 1, 3, 2]
    assert pc.remove(items, 3) == [1, 2]


def test_remove_if_takes_any_truth_and_keeps_nan():
    x = np.float32([np.nan, 2, -1])
    assert_same(pc.remove_if(x.copy(), lambda a: a > 0), x[[0, 2]])
    assert pc.remove_if([2, 4, 6], lambda a: a & 2) == [4]


def test_lengths_stay_on_the_device():
    def positive(a):
        return a > 0

    x, lengths = np.int32([-1, 2, 2, -3, 4]), pc.zeros(3, "i8")
    whole = pc.asvector(x)
    assert pc.unique(whole, result=lengths[:1]) is whole
    assert pc.partition(whole, positive, result=lengths[1:2])[0] == 3
    passed, failed = pc.partition_copy(pc.asvector(x), positive, result=lengths[2:])
    assert lengths.to_numpy().tolist() == [4, 3, 3]
    assert whole.to_numpy().tolist() == [2, 4, 4, -1, -3]
    assert (passed.to_numpy()[:3].tolist(), failed.to_numpy()[:2].tolist()) == ([2, 2, 4], [-1, -3])


def test_partition_reads_a_captured_range_as_it_was(rng):
    before = rng.permutation(70_000).astype("i4")
    x, passed = pc.asvector(before), before[before] % 3 == 0
    assert pc.stable_partition(x, lambda a: x[a] % 3 == 0) == passed.sum()
    assert_same(x, np.concatenate([before[passed], before[~passed]]))


def test_partition_copy_can_discard_one_side(rng):
    x = any_bits(rng, 1000, "i4")
    _, failed = pc.partition_copy(x, lambda a: a > 0, out=(pc.views.discard(1000), None))
    assert_same(failed, x[x <= 0])


def test_read_only_data_is_refused():
    x = np.int32([1, 1, 2])
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        pc.unique(x)
    with pytest.raises(TypeError, match="cannot be written"):
        pc.partition(pc.views.counting(3), lambda a: a > 0)


def test_a_mask_of_bytes_viewed_as_bools(strategy, rng):
    x, flags = rng.random(70_000, np.float32), rng.integers(0, 4, 70_000, np.uint8) * 85
    assert_same(pc.copy_if(x, mask=flags.view(bool)), x[flags != 0])


@pytest.mark.parametrize("dtype", ["i1", "u2", "u4", "u8", "c16"])
def test_many_blocks_of_any_density(dtype, rng):
    n = 700_003
    x = rng.integers(1, 100, n).astype(dtype)
    x[rng.random(n) < np.sin(np.arange(n) / 50_000) * 2] = 0
    kept = x[x != 0]
    for start, room in ((0, n), (1, len(kept))):
        whole = pc.asvector(np.full(n + 2, 7, dtype))
        assert_same(pc.copy_if(pc.asvector(x), lambda a: a != 0, out=whole[start:][:room]), kept)
        assert np.all(np.delete(whole.to_numpy(), np.s_[start : start + len(kept)]) == 7)


@pytest.mark.parametrize("dtype", ["?", "i2", "f4"])
def test_lengths_around_batches_and_blocks(dtype, rng, monkeypatch):
    monkeypatch.setattr(common, "STREAMED_BYTES", 0)
    edges = [128, 256, 384, 1 << 15, 1 << 16, 3 << 15, 1 << 17, 5 << 17]
    for n in (edge + step for edge in edges for step in (-1, 0, 1)):
        for share in (0, 0.01, 0.5, 1):
            x, mask = any_bits(rng, n + 1, dtype), rng.random(n) < share
            whole = pc.asvector(x)
            kept = pc.copy_if(pc.asvector(x)[1:], mask=pc.asvector(mask), out=whole)
            assert_same(kept, x[1:][mask])
            assert_same(whole[len(kept) :], x[len(kept) :])


def test_a_slow_block_holds_up_no_other(rng, capfd):
    """Its predicate takes so long that the other cores count it for themselves."""
    slow = pc.function(
        "bool slow(uint x) { for (uint k = x < 9 ? 20000000 : 0; k; k--) x = x * 5 % 1001; return x % 2; }"
    )
    x = rng.integers(9, 1000, 300_000, "u4")
    x[5] = 0
    assert_same(pc.copy_if(pc.asvector(x), slow), x[x % 2 == 1])
    assert not capfd.readouterr().err, "a loop that cannot be vectorised must build quietly"


def test_opencl_c_is_run_only_for_what_is_kept(strategy, rng):
    """A compiler that sees a division by a rejected zero may delete the test."""
    x, shift, least = rng.integers(0, 4, 300_000, "i4"), 7, 0
    share = pc.function("int share(int v) { return 100 / v; }")
    assert_same(pc.transform_if(pc.asvector(x), share, lambda v: v != 0), 100 // x[x != 0])
    found = pc.transform_if(x, lambda v: share(v) + shift if v < 3 else share(v - 2), lambda v: v > least)
    assert_same(found, np.int32([0, 107, 57, 100])[x[x > 0]])

"""What the conformance table leaves out for element-wise algorithms, and those that move elements."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives import common
from tests.support import any_bits, assert_same, builds

PAIR = np.dtype([("a", "i1"), ("b", "f4")], align=True)


def test_for_each_reads_its_input_as_it_was():
    x = pc.asvector(np.roll(np.arange(100_000, dtype="i4"), -1))
    before = x.to_numpy()
    assert pc.for_each(x, lambda i: pc.atomic.add(x, i, 1)) is x
    assert_same(x, before + 1)


def test_for_each_warns_of_a_function_with_no_effect():
    x = pc.asvector(np.int32([1, 2]))
    with pytest.warns(RuntimeWarning, match="pc.transform") as caught:
        pc.for_each(x, lambda a: a * 2)
    assert caught[0].filename == __file__
    assert x.to_numpy().tolist() == [1, 2]


def test_iota_counts_in_times():
    days = pc.iota(np.zeros(3, "M8[D]"), "2024-02-28")
    assert_same(days, np.arange("2024-02-28", "2024-03-02", dtype="M8[D]"))


def test_generate_fills_a_zip():
    left, right = pc.empty(5, "i4"), pc.empty(5, "f4")
    pc.generate(pc.views.zip(left, right), lambda i: (-i, i * i))
    assert_same(left, -np.arange(5, dtype="i4"))
    assert_same(right, np.arange(5, dtype="f4") ** 2)


def test_replace_builds_nothing_for_new_values():
    x = np.arange(50, dtype="u1")
    pc.replace(x, 300, 0)
    pc.replace(x, 0, 100)
    before = builds()
    for old in (*range(1, 50), -1, 256, 2**70):
        pc.replace(x, old, 100 + old % 50)
    assert builds() == before
    assert_same(x, np.arange(100, 150, dtype="u1"))
    with pytest.raises(ValueError, match="300 does not fit uint8"):
        pc.replace(x, 100, 300)


def test_replace_keeps_the_bits_of_the_rest(rng):
    x = any_bits(rng, 5000, "f4")
    x[:2] = 0.0, -0.0
    assert_same(pc.replace_copy(x, np.nan, 1), x)
    assert_same(pc.replace_copy(x, 0.0, np.nan), np.where(x == 0, np.nan, x))


def test_replace_structs():
    x = np.array([(1, 2), (1, 3), (2, 2)], PAIR)
    assert pc.replace_copy(x, (1, 3), (7, 0.5)).tolist() == [(1, 2), (7, 0.5), (2, 2)]
    assert pc.replace_copy(x, x[0], x[2]).tolist() == [(2, 2), (1, 3), (2, 2)]


def test_replace_if_over_a_zip_with_a_captured_output():
    left, right = pc.asvector(np.int32([2, 0, 1])), pc.asvector(np.int32([1, 5, 1]))
    pc.replace_if(pc.views.zip(left, right), lambda a, b: left[a] == b, (-1, -2))
    assert (left.to_numpy().tolist(), right.to_numpy().tolist()) == ([-1, 0, 1], [-2, 5, 1])


def test_adjacent_difference_takes_the_later_element_first():
    x = pc.asvector(np.int32([1, 2, 3]))
    assert pc.adjacent_difference(x, lambda now, then: 10 * now + then, out=x).to_numpy().tolist() == [
        1,
        21,
        32,
    ]


def test_adjacent_difference_of_times():
    times = np.array([5, 7, 12], "M8[s]")
    assert_same(pc.adjacent_difference(times), np.array([5, 2, 5], "m8[s]"))


@pytest.mark.parametrize("n", [4096, 4097, 4098, 70_000])
def test_reversal_with_and_without_wide_accesses(n, strategy, rng):
    x = any_bits(rng, n, "i4")
    assert_same(pc.reverse(pc.asvector(x)), x[::-1])
    assert_same(pc.reverse_copy(x), x[::-1])


def test_rotate_by_any_integer():
    x = np.arange(7, dtype="i4")
    for n in (-9, -1, 0, 1, 6, 7, 8):
        assert_same(pc.rotate(x.copy(), n), np.roll(x, -n))
        assert_same(pc.rotate_copy(x, n), np.roll(x, -n))
    with pytest.raises(TypeError, match="n must be an integer"):
        pc.rotate(x, 1.5)


def test_swap_ranges_refuses_what_it_cannot_swap():
    x = pc.arange(10, dtype="i4")
    for other, message in ((x[3:8], "overlap"), (x[5:9], "lengths"), (pc.zeros(5, "u4"), "types")):
        with pytest.raises(pc.Error, match=message):
            pc.swap_ranges(x[:5], other)
    assert_same(x, np.arange(10, dtype="i4"))


@pytest.mark.parametrize("mode", ["wrap", "clip"])
@pytest.mark.parametrize("dtype", ["i1", "u8"])
def test_modes_are_numpys(mode, dtype, rng):
    x, indices = any_bits(rng, 200, "i4"), rng.integers(-128 if dtype == "i1" else 0, 900, 999).astype(dtype)
    assert_same(pc.gather(x, indices, mode=mode), np.take(x, indices.astype("i8"), mode=mode))


def test_scatter_wraps():
    out, faults = np.zeros(4, "i4"), pc.full(1, 9)
    pc.scatter(np.int32([1, 2, 3]), np.int32([5, -6, -1]), out, mode="wrap", result=faults)
    assert (out.tolist(), faults[0]) == ([0, 1, 2, 3], 0)


@pytest.mark.parametrize("wrap", [pc.asvector, np.copy])
def test_an_index_out_of_range_changes_nothing(wrap, strategy, rng):
    for n, bad in ((9, 9), (9, -10), (70_000, 2**31 - 1), (70_000, -(2**31))):
        x, old = any_bits(rng, n, "i4"), any_bits(rng, n, "i4")
        indices, out = np.arange(n, dtype="i4"), wrap(old)
        indices[-2] = bad
        with pytest.raises(IndexError, match=f"1 of the indices is out of range for {n} elements"):
            pc.gather(x, indices, out=out)
        with pytest.raises(IndexError, match="out of range"):
            pc.scatter(x, indices, out)
        with pytest.raises(IndexError, match="out of range"):
            pc.scatter_if(x, indices, np.ones(n, bool), out)
        assert_same(out, old)


def test_the_bounds_check_can_stay_on_the_device():
    x, out, faults = pc.asvector(np.int32([4, 5, 6])), pc.zeros(3, "i4"), pc.empty(1, "i4")
    assert pc.gather(x, np.uint64([2**63, 0, 2**64 - 1]), out=out, result=faults) is out
    assert (out.to_numpy().tolist(), faults[0]) == ([0, 0, 0], 2)
    pc.gather(x, np.uint64([2, 0, 1]), out=out, result=faults)
    assert (out.to_numpy().tolist(), faults[0]) == ([6, 4, 5], 0)


def test_empty_ranges_have_no_valid_index():
    none, one = np.zeros(0, "i4"), np.zeros(1, "i4")
    assert_same(pc.gather(none, []), none)
    assert_same(pc.scatter_if(one, one, [False], none), none)
    for mode in ("raise", "wrap"):
        with pytest.raises(IndexError):
            pc.gather(none, one, mode=mode)
        with pytest.raises(IndexError):
            pc.scatter(one, one, none, mode=mode)


def test_scatter_onto_its_own_inputs(rng):
    order = rng.permutation(70_000).astype("i4")
    x = pc.asvector(order)
    assert_same(pc.scatter(x, x, x), np.arange(70_000, dtype="i4"))


def test_a_table_beyond_the_cache(rng):
    x = any_bits(rng, 1 << 20, "i4")
    indices, out = rng.integers(-len(x), len(x), 1000), np.zeros_like(x)
    assert_same(pc.gather(x, indices), x[indices])
    assert_same(pc.scatter(x[indices], indices, out)[indices], x[indices])
    indices[500] = 2**60
    with pytest.raises(IndexError):
        pc.gather(x, indices)


def test_bad_arguments_to_gather_and_scatter():
    x = np.zeros(3, "i4")
    with pytest.raises(TypeError, match="indices must be integers, not float64"):
        pc.gather(x, [0.0])
    with pytest.raises(ValueError, match="mode must be"):
        pc.gather(x, [0], mode="drop")
    with pytest.raises(ValueError, match="x has 3, indices has 1"):
        pc.scatter(x, [0], x)
    with pytest.raises(TypeError, match="cannot write float64"):
        pc.scatter([0.5], [0], x)


@pytest.mark.parametrize("dtype", ["i1", "f4", "u1,u1,u1", "f4,f4,f4,f4"])
def test_streamed_output_at_any_offset(dtype, rng, monkeypatch):
    monkeypatch.setattr(common, "STREAMED_BYTES", 0)
    for n in (1, 15, 64, 79, 2 * common.SMALLEST_CHUNK + 65):
        x, old = any_bits(rng, n, dtype), any_bits(rng, n + 20, dtype)
        for start in range(18):
            whole, expected = pc.asvector(old), old.copy()
            pc.reverse_copy(pc.asvector(x), out=whole[start : start + n])
            expected[start : start + n] = x[::-1]
            assert_same(whole, expected)
